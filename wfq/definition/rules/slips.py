"""What is allowed by the format, and will most likely not do what its author meant."""

import ast
import json
import platform
import re
from collections.abc import Iterator

from wfq.definition.connections.classifying import Target
from wfq.definition.draft import Draft
from wfq.definition.format.steps import CommandStep
from wfq.definition.issues import Issue, Place, dotted
from wfq.definition.mappings import references_in
from wfq.definition.phrases import as_typed, quoted
from wfq.definition.rules.builtin.users import TEMPLATE, written_inputs
from wfq.model.values import Json

_PATH = r"((?:input|steps|trigger)(?:\.[\w-]+)*)"
_TEMPLATE = re.compile(rf"(?:\$\{{\{{?|\{{\{{) *{_PATH} *\}}\}}?")
_VARIABLE = re.compile(r"\$\{*\s*(?:secrets\.|env\.)?(\w+)")


def mappings_hold_no_templates(draft: Draft) -> None:
    mappings: dict[Place, Json] = {("steps", n, "with"): s.mapping for n, s in draft.steps.items()}
    for name, _, written in written_inputs(draft, TEMPLATE):
        mappings["steps", name, "with"] = written | {"template": ""}
    for at, mapping in (mappings | {("result",): draft.top.result}).items():
        for place, path in _lookalikes(mapping, at):
            cause = f"{dotted(place)} is not a reference, so it is passed on as written."
            draft.findings.warn(place, "invalid-reference", cause, f"Write {{ $ref: {path} }}.")
    for name, step in draft.steps_of(CommandStep):
        for index, word in step.literals.items():
            if (template := _TEMPLATE.fullmatch(word)) and "." in template[1]:
                place = ("steps", name, "argv", index)
                cause = f"{dotted(place)} is not a reference, so it is passed on as written."
                mend = f"Write {{ $ref: {template[1]} }}."
                draft.findings.warn(place, "invalid-reference", cause, mend)


def prompts_hold_no_templates(draft: Draft) -> None:
    for name, step in draft.steps.items():
        for key in ("prompt", "question"):
            for place, path in _lookalikes(getattr(step, key, None), ("steps", name, key)):
                cause = f"{dotted(place)} is no template, so {path} is not filled in."
                mend = "Put the value under `with`, which is shown or sent beside it."
                draft.findings.warn(place, "invalid-reference", cause, mend)


def mappings_hold_no_variables(draft: Draft) -> None:
    for name, step in draft.steps.items() if draft.top.secrets else ():
        written = json.dumps(step.mapping)
        for secret in set(draft.top.secrets).intersection(_VARIABLE.findall(written)):
            cause = f"The secret {secret} is not filled in here, and its name would be passed on."
            mend = f"A built-in takes secrets: {{bearer: {secret}}}, an action reads ctx.secrets, "
            mend += "and a command names it in env."
            draft.findings.warn(("steps", name, "with"), "invalid-reference", cause, mend)


def result_needs_no_optional_step(draft: Draft) -> None:
    optional = [name for name, step in draft.steps.items() if step.when]
    for place, holder in references_in(draft.top.result, ("result",)) if optional else ():
        match str(holder["$ref"]).split("."):
            case ["steps", source, *_] if source in draft.steps:
                gates = (n for n in optional if n == source or draft.graph.follows(source, n))
                if gate := next(gates, None):
                    cause = f"The run fails whenever the `when` of {gate} skips {source}."
                    mend = "If that step is optional, leave result out: it then holds what ran."
                    draft.findings.warn((*place, "$ref"), "invalid-reference", cause, mend)


def conditions_can_hold(draft: Draft) -> None:
    for name, step in draft.steps.items():
        if step.when is None or step.when.condition.test != "equals":
            continue
        fit = Target({"const": step.when.equals}).fit(*draft.schema_at(step.when.ref))
        if fit.total:
            subject = dotted((step.when.ref, *fit.path))
            cause = f"{name} is always skipped: {subject} {fit.found}."
            mend = f"Compare it with a value that it can have, not {quoted(step.when.equals)}."
            draft.findings.warn(("steps", name, "when", "equals"), "type-mismatch", cause, mend)


def secrets_reach_a_step(draft: Draft) -> None:
    commands = [step for _, step in draft.steps_of(CommandStep)]
    if len(commands) < len(draft.steps):
        return
    named = {name for step in commands for name in step.env}
    for index, secret in enumerate(draft.top.secrets):
        if secret not in named and secret.isupper() and secret.isidentifier():
            cause = f"No step gets the secret {secret}: a command has only what its env names."
            mend = f"Add env: [{secret}] to the step that uses it."
            draft.findings.warn(("secrets", index), "secret-unused", cause, mend)


def action_code_parses(draft: Draft) -> None:
    for package in draft.actions.values():
        if package.path is None:
            continue
        path = package.path / "action.py"
        try:
            ast.parse(path.read_bytes())
        except SyntaxError as error:
            cause = f"Python {platform.python_version()} cannot parse {package.name}: {error.msg}."
            spot = (error.lineno or 1, error.offset or 1)
            draft.findings.errors.append(Issue(as_typed(path), *spot, "", "invalid", cause))
        except (OSError, ValueError, RecursionError):
            continue  # An absent file has its own issue, and the worker names any other fault.


def _lookalikes(mapping: Json, at: Place) -> Iterator[tuple[Place, str]]:
    if isinstance(mapping, str) and (template := _TEMPLATE.search(mapping)):
        yield at, template[1]
    elif isinstance(mapping, dict) and mapping.keys() == {"ref"}:
        if isinstance(mapping["ref"], str) and re.fullmatch(_PATH, mapping["ref"]):
            yield at, mapping["ref"]
    elif isinstance(mapping, dict | list):
        for key, member in mapping.items() if isinstance(mapping, dict) else enumerate(mapping):
            yield from _lookalikes(member, (*at, key))
