"""Command steps."""

from collections.abc import Callable

from wfq.definition.connections.classifying import Target
from wfq.definition.connections.files import gives_a_file
from wfq.definition.connections.nesting import moved
from wfq.definition.draft import Draft
from wfq.definition.format.steps import CommandStep
from wfq.definition.issues import dotted
from wfq.model.kinds.command import Command
from wfq.model.values import Json

_FILE = {"type": "string", "format": "artifact-ref"}


def work(draft: Draft, step: CommandStep) -> Command:
    return Command(
        argv=tuple(word if isinstance(word, str) else word.path for word in step.argv),
        env_names=() if isinstance(step.env, dict) else tuple(step.env),
        env_values=step.env if isinstance(step.env, dict) else {},
        references=tuple(step.references),
        dashes=tuple(index for index, each in step.references.items() if each.allow_dash),
        cwd=step.cwd,
        stdout=step.stdout,
        ok_exit_codes=tuple(sorted(set(step.ok_exit_codes))),
    )


def input_of(draft: Draft, name: str) -> tuple[Json, Json]:
    """The mapping and the schema of a step's input, which holds its arguments' values too."""
    step, schema = draft.steps[name], draft.contracts[name].input
    if not isinstance(step, CommandStep) or not step.references:
        return step.mapping, schema
    arguments = {str(index): each.mapping for index, each in step.references.items()}
    files = {key: _FILE for key, each in arguments.items() if gives_a_file(draft, each, name)}
    parts = {
        "with": moved(schema, "#/properties/with"),
        "argv": {"type": "object", "properties": files},
    }
    return {"with": step.mapping, "argv": arguments}, {"type": "object", "properties": parts}


def text_fits_the_output(draft: Draft) -> None:
    for name, step in draft.steps_of(CommandStep):
        if step.stdout != "text":
            continue
        if Target(draft.contracts[name].output).fit({"type": "string"}).verdict == "mismatch":
            place = ("steps", name, "output")
            cause = f"{name} has stdout: text, and {dotted(place)} allows no string."
            mend = "Describe a string there, or remove stdout if the program prints JSON."
            draft.findings.error(place, "type-mismatch", cause, mend)


RULES: tuple[Callable[[Draft], None], ...] = (text_fits_the_output,)
