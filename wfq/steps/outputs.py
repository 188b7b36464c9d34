"""How to say that a step's output is not JSON without quoting any of it."""

from collections.abc import Iterator

from wfq.model.outcome import Outcome
from wfq.model.values import Json
from wfq.steps.job import Job
from wfq.steps.tail import Tail


def not_json(job: Job, cause: str, place: str, tail: Tail) -> Outcome:
    """`cause` and `place` are a NotJson's. A key may be data, so only declared ones are named."""
    if not place:
        return Outcome("failed", error=f"the output is not JSON: {cause}")
    tail.note(f"output.{place} is not JSON: {cause}")
    declared = set(_property_names(job.step.output_schema))
    field = ".".join(key if key in declared else "*" for key in place.split("."))
    return Outcome("failed", error=f"output.{field} is not JSON: {cause}")


def _property_names(schema: Json) -> Iterator[str]:
    if isinstance(schema, dict):
        if isinstance(properties := schema.get("properties"), dict):
            yield from properties
        if isinstance(required := schema.get("required"), list):
            yield from (name for name in required if isinstance(name, str))
        schema = list(schema.values())
    if isinstance(schema, list):
        for member in schema:
            yield from _property_names(member)
