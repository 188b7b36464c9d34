"""What is allowed by the format, and will most likely not do what its author meant."""

import ast
import json
import platform
import re
from collections.abc import Iterator

from wfq.definition.draft import Draft
from wfq.definition.format.steps import CommandStep
from wfq.definition.issues import Issue, Place, dotted
from wfq.definition.mappings import references_in
from wfq.definition.phrases import as_typed
from wfq.definition.rules.builtin.users import TEMPLATE, written_inputs
from wfq.model.instances import UNDO
from wfq.model.values import Json

_VARIABLE = re.compile(r"\$\{*\s*(?:secrets\.|env\.)?(\w+)")


def mappings_hold_no_templates(draft: Draft) -> None:
    mappings: dict[Place, Json] = {("steps", n, "with"): s.mapping for n, s in draft.steps.items()}
    for name, _, written in written_inputs(draft, TEMPLATE):
        mappings["steps", name, "with"] = written | {"template": ""}
    for at, mapping in (mappings | {("result",): draft.top.result}).items():
        for place, path in _lookalikes(mapping, at, _paths_for(draft, at)):
            cause = f"{dotted(place)} is not a reference, so it is passed on as written."
            draft.findings.warn(place, "invalid-reference", cause, f"Write {{ $ref: {path} }}.")
    for name, step in draft.steps_of(CommandStep):
        for index, word in step.literals.items():
            place = ("steps", name, "argv", index)
            template = re.fullmatch(_template(_paths_for(draft, place)), word)
            if template and ("." in template[1] or template[1] in ("item", "index")):
                cause = f"{dotted(place)} is not a reference, so it is passed on as written."
                mend = f"Write {{ $ref: {template[1]} }}."
                draft.findings.warn(place, "invalid-reference", cause, mend)


def prompts_hold_no_templates(draft: Draft) -> None:
    for name, step in draft.steps.items():
        for key in ("prompt", "question"):
            at = ("steps", name, key)
            for place, path in _lookalikes(getattr(step, key, None), at, _paths_for(draft, at)):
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
    holders = list(references_in(draft.top.result, ("result",)))
    causes = _causes_of_skips(draft) if holders else {}
    for place, holder in holders:
        match str(holder["$ref"]).split("."):
            case ["steps", source, "output", *_] if source in causes and "default" not in holder:
                cause = f"The run fails whenever the `when` of {causes[source]} skips {source}."
                mend = f"Give it a default, as in {{ $ref: {holder['$ref']}, default: null }}, or "
                mend += "leave result out: it then holds what ran."
                draft.findings.warn((*place, "$ref"), "invalid-reference", cause, mend)


def _causes_of_skips(draft: Draft) -> dict[str, str]:
    """For steps that a run can succeed without, the first `when` that skips each.

    Branches with conditions of their own that meet in `join: any` are taken to cover every case.
    """
    causes: dict[str, str] = {}
    for name in draft.certainty.order:
        step = draft.steps[name]
        gates = [causes.get(need) for need in step.step_needs]
        is_passed_on = step.join == "all" or (step.join == "any" and len(set(gates)) == 1)
        if is_passed_on and any(gates):
            causes[name] = next(filter(None, gates))
        elif step.when and not draft.picks_items(name):
            causes[name] = name
    return causes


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


def _paths_for(draft: Draft, at: Place) -> str:
    """Outside a fan-out or a loop, {{ item }} is more likely meant for another program."""
    roots = "input|steps|trigger"
    if at[0] == "steps" and (name := str(at[1]).removesuffix(UNDO)) in draft.steps:
        roots += "|item|index" * (draft.steps[name].for_each is not None)
        roots += "|loop" * (draft.loops.innermost(name) is not None)
    return rf"((?:{roots})(?:\.[\w-]+)*)"


def _template(paths: str) -> str:
    return rf"(?:\$\{{\{{?|\{{\{{) *{paths} *\}}\}}?"


def _lookalikes(mapping: Json, at: Place, paths: str) -> Iterator[tuple[Place, str]]:
    if isinstance(mapping, str) and (template := re.search(_template(paths), mapping)):
        yield at, template[1]
    elif isinstance(mapping, dict) and mapping.keys() == {"ref"}:
        if isinstance(mapping["ref"], str) and re.fullmatch(paths, mapping["ref"]):
            yield at, mapping["ref"]
    elif isinstance(mapping, dict | list):
        for key, member in mapping.items() if isinstance(mapping, dict) else enumerate(mapping):
            yield from _lookalikes(member, (*at, key), paths)
