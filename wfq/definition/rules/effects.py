"""The side-effect rule: nothing is sent, paid or deployed without an approval."""

import json
import re

from wfq.definition.draft import Draft
from wfq.definition.format.steps import ID_PATTERN, CommandStep, Step
from wfq.definition.issues import Place
from wfq.definition.phrases import listed, quoted
from wfq.definition.rules.builtin.users import OWNER, sends_to_anyone
from wfq.definition.rules.commands.programs import programs_in
from wfq.definition.rules.commands.signatures import Signature, signature_of
from wfq.definition.rules.commands.spellings import spellings_of
from wfq.model.config import GATED_EFFECTS, Authority
from wfq.model.instances import UNDO
from wfq.model.values import Json


def commands_declare_effects(draft: Draft) -> None:
    for name, step in draft.steps_of(CommandStep):
        if step.side_effects is None:
            draft.findings.error(
                ("steps", name, "side_effects"),
                "missing-side-effects",
                f"{name} runs a command and does not say what that affects.",
                "Add side_effects: [none], or list read, write, outbound, money or deploy.",
            )


def commands_do_as_declared(draft: Draft) -> None:
    for name, step in draft.steps_of(CommandStep):
        if not draft.findings.readable(("steps", name, "side_effects")):
            continue
        declared = set(step.side_effects or ())
        for label, effects in _signatures(step, draft.steps[name.removesuffix(UNDO)].for_each):
            # A send to the owner needs no approval, so it cannot stand for a push.
            if declared.isdisjoint(effects[:1] if step.recipient else effects):
                draft.findings.error(
                    ("steps", name, "argv"),
                    "undeclared-side-effect",
                    f"{name} runs {label}, and does not declare the effect {effects[0]}.",
                    f"Add {effects[0]} to its side_effects, with the approval that this needs.",
                )


def authorities_exist(draft: Draft) -> None:
    granted = draft.config.authorities
    for name, step in draft.steps.items():
        for index, authority in enumerate(step.authority):
            if authority not in granted:
                mend = f"Add [authorities.{authority}] there, with its workflows and effects."
                draft.findings.error(
                    ("steps", name, "authority", index),
                    "unknown-authority",
                    f"{name} claims the authority {quoted(authority)}, which is not in wfq.toml.",
                    draft.findings.suggest(authority, granted, mend),
                )


def effects_are_approved(draft: Draft) -> None:
    # A step of no known kind is already an error, and may have been meant as the approval.
    humans = draft.graph.group(n for n, step in draft.steps.items() if step.kind in ("human", ""))
    for name, step in draft.steps.items():
        if not (unapproved := left_to_people(draft, step)):
            continue
        loop, whole = draft.loops.innermost(name), name.removesuffix(UNDO)
        if draft.graph.follows_any(name, humans & draft.loops.bodies[loop] if loop else humans):
            continue
        cause = f"{name} has the effect {listed(unapproved)}, and nobody approves it first."
        mend = f"Add a human step to {'its needs' if whole == name else f'the needs of {whole}'}."
        if loop:
            cause = f"{name} has the effect {listed(unapproved)} in each iteration of the loop "
            cause += f"that ends at {loop}, and nobody in that loop approves it first."
            mend = f"Move {whole} after the loop, or have a human step before it in the loop."
        if unapproved == ["outbound"] and not step.authority:
            instead = f"use {OWNER} with" if sends_to_anyone(step) else "write"
            mend += f" If it only ever notifies you, {instead} recipient: principal."
        mend += _how_to_grant(draft, step, unapproved, "step" if whole == name else "undo")
        draft.findings.error(_declared_at(name, step), "missing-human-gate", cause, mend)


def retried_effects_are_idempotent(draft: Draft) -> None:
    for name, step in draft.steps.items():
        gated = [effect for effect in GATED_EFFECTS if effect in draft.effects_of(step)]
        if not gated or not draft.retries_of(step) or draft.is_idempotent(step):
            continue
        if draft.findings.readable(("steps", name, "idempotent")):
            inherited = " by the workflow's defaults" if step.retries is None else ""
            draft.findings.error(
                ("steps", name, "retries"),
                "idempotent-required",
                f"{name} is retried{inherited}, which could repeat its {listed(gated)} effect.",
                "Write idempotent: true if a repeat is harmless, or give it retries: 0.",
            )


def relied_on(draft: Draft, step: Step) -> list[str]:
    """The step's authorities that approve one of its effects in this workflow."""
    granted = draft.config.authorities
    if not all(name in granted for name in step.authority):
        return []
    return [
        name
        for name in step.authority
        if draft.top.name in granted[name].workflows
        and any(effect in granted[name].effects for effect in needing_approval(draft, step))
    ]


def left_to_people(draft: Draft, step: Step) -> list[str]:
    """The effects that need an approval, and that none of the step's authorities covers."""
    granted = (draft.config.authorities[name].effects for name in relied_on(draft, step))
    covered = {effect for effects in granted for effect in effects}
    return [effect for effect in needing_approval(draft, step) if effect not in covered]


def needing_approval(draft: Draft, step: Step) -> list[str]:
    effects = draft.effects_of(step) - ({"outbound"} if step.recipient else set())
    return [effect for effect in GATED_EFFECTS if effect in effects]


def _signatures(step: CommandStep, for_each: Json) -> list[Signature]:
    """Those of the argv as written, and one for each further effect that a filled one has."""
    found: list[Signature] = []
    for argv in spellings_of(step.argv, for_each):
        known = {effects for _, effects in found}
        signatures = filter(None, (signature_of(*program) for program in programs_in(argv)))
        found += (each for each in dict.fromkeys(signatures) if each.effects not in known)
    return found


def _how_to_grant(draft: Draft, step: Step, effects: list[str], noun: str) -> str:
    name = step.authority[0] if step.authority else draft.top.name.replace("/", "-")
    known = draft.config.authorities.get(name, Authority((), ()))
    table = (
        f"[authorities.{name if re.fullmatch(ID_PATTERN, name) else json.dumps(name)}]",
        f"workflows = {json.dumps(list(dict.fromkeys((*known.workflows, draft.top.name))))}",
        f"effects = {json.dumps(list(dict.fromkeys((*known.effects, *effects))))}",
    )
    claim = "" if step.authority else f"write authority: {name} on the {noun}, and "
    return "\n    ".join((f" Or, for a standing authority, {claim}have this in wfq.toml:", *table))


def _declared_at(name: str, step: Step) -> Place:
    by_step = any(effect in GATED_EFFECTS for effect in step.side_effects or ())
    return "steps", name, "side_effects" if by_step else "tools" if step.kind == "agent" else "uses"
