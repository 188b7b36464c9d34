"""Files that pass between steps."""

from collections.abc import Callable

from wfq.definition.connections.files import gives_a_file
from wfq.definition.connections.origins import origins_of, schemas_at
from wfq.definition.draft import Draft
from wfq.definition.format.steps import CommandStep, ModelStep
from wfq.definition.mappings import references_in
from wfq.model.artifacts import Artifact, names_files


def models_have_no_files(draft: Draft) -> None:
    for name, step in draft.steps_of(ModelStep):
        contract = draft.contracts[name]
        schemas = [("input", contract.input), ("output", contract.output)]
        if not names_files(contract.input):
            given = (str(holder["$ref"]) for _, holder in references_in(step.mapping, ()))
            origins = (origin for each in given for origin in origins_of(draft, each, name))
            schemas += (("with", schema) for origin in origins for schema in schemas_at(origin))
        for side, schema in schemas:
            if names_files(schema):
                cause = f"{name}'s {side} has an artifact-ref, and a model step opens no file."
                mend = "Make it an agent step with file tools, or pass the file's text."
                draft.findings.warn(("steps", name, side), "invalid-artifact-ref", cause, mend)


def defaults_are_no_paths(draft: Draft) -> None:
    """A worker opens no path that stands in for a file, since a caller could have written it."""
    for name, step in draft.steps_of(CommandStep):
        for index, word in step.references.items():
            *_, (place, last) = references_in(word.mapping, ("steps", name, "argv", index))
            is_a_path = "default" in last and not Artifact.parse(str(last["default"]))
            if is_a_path and gives_a_file(draft, word.mapping, name):
                cause = f"{word.path} is a file, and its default is no reference to one."
                mend = "Put it under `with` with default: null, or make one with `wfq upload`."
                draft.findings.error((*place, "default"), "invalid-artifact-ref", cause, mend)


RULES: tuple[Callable[[Draft], None], ...] = (models_have_no_files, defaults_are_no_paths)
