"""Every reference that a step or the result follows, with what stands round it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from wfq.definition.format.flow import When
from wfq.definition.format.steps import CommandStep, Step, WaitStep
from wfq.definition.issues import Place
from wfq.model.references import reference_in
from wfq.model.values import Json

_GUARDS = ("loop", "trigger")


@dataclass(frozen=True)
class Reading:
    reference: Json  # as written, so it may be no text
    place: Place
    user: str | None = None  # a step or an undo, and None for the result
    optional: bool = False  # it has a default, or is asked whether it exists
    certain: bool = True  # it is followed whenever its field is
    guarded: bool = False  # an earlier test of its condition reads the same root

    @property
    def field(self) -> str:
        return str(self.place[0 if self.user is None else 2])


def mappings_of(step: Step) -> dict[str, Json]:
    """The fields in which references are replaced, other than `argv`."""
    fields = {"with": step.mapping, "for_each": step.for_each}
    return fields | {"until": step.until, "key": step.key} if isinstance(step, WaitStep) else fields


def conditions_of(name: str, step: Step) -> Iterator[tuple[Place, When]]:
    if step.when:
        yield ("steps", name, "when"), step.when
    if step.exit:
        yield ("steps", name, "exit", "when"), step.exit.when


def readings_of(name: str, step: Step) -> Iterator[Reading]:
    for key, mapping in mappings_of(step).items():
        yield from readings_in(mapping, ("steps", name, key), name, must=key == "for_each")
    for index, word in step.references.items() if isinstance(step, CommandStep) else ():
        yield from readings_in(word.mapping, ("steps", name, "argv", index), name, must=True)
    for at, when in conditions_of(name, step):
        tested: set[str] = set()
        for order, (place, test) in enumerate(when.tests(at)):
            root = test.ref.partition(".")[0]
            guarded = root in _GUARDS and root in tested
            yield Reading(
                test.ref, (*place, "ref"), name, test.test == "exists", not order, guarded
            )
            tested.add(root)


def readings_in(
    mapping: Json, at: Place, user: str | None = None, must: bool = False
) -> Iterator[Reading]:
    """With `must`, the value cannot be a mapping, so a `$ref` at its top is a reference."""
    if isinstance(mapping, list):
        for index, member in enumerate(mapping):
            yield from readings_in(member, (*at, index), user)
    elif isinstance(mapping, dict) and (is_reference(mapping) or (must and "$ref" in mapping)):
        yield Reading(mapping["$ref"], (*at, "$ref"), user, "default" in mapping)
        spare = readings_in(mapping.get("default"), (*at, "default"), user, must)
        yield from (replace(each, certain=False) for each in spare)
    elif isinstance(mapping, dict):
        for key, member in mapping.items():
            yield from readings_in(member, (*at, key), user)


def is_reference(mapping: dict[str, Json]) -> bool:
    """Whether it has the form of one, whatever its path."""
    return mapping.keys() == {"$ref"} or reference_in(mapping) is not None


def last_resort(mapping: Json) -> Json:
    """What is left when each reference in a chain of defaults is missing. None if nothing is."""
    while isinstance(reference_in(mapping), str):
        mapping = mapping.get("default")
    return mapping
