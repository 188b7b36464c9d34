"""Names that must lead somewhere: to actions, lanes, callers, files, secrets and resources."""

import os
import re
from pathlib import Path

from wfq.definition.actions import MANIFEST, action_names
from wfq.definition.draft import Draft
from wfq.definition.format.steps import ActionStep, AgentStep, JudgmentStep, ModelStep, PromptedStep
from wfq.definition.home import real
from wfq.definition.issues import Place, dotted
from wfq.definition.phrases import as_typed, listed, quoted
from wfq.definition.prompts import markdown_of
from wfq.definition.source import Unreadable, is_file
from wfq.definition.tools import action_tools

_SECRET = re.compile(r"[A-Z_][A-Z0-9_]{0,127}")
_CLOUD_RESOURCE = re.compile(r"(?:d1|queue|do|r2):[A-Za-z0-9_][A-Za-z0-9._-]*")


def actions_exist(draft: Draft) -> None:
    findings = draft.findings
    for used in draft.actions.values():
        findings.errors += used.errors
        findings.warnings += used.warnings
    for name, step in draft.steps_of(ActionStep):
        place, package = ("steps", name, "uses"), draft.actions.get(step.uses)
        if package and package.implementation and not package.errors:
            continue
        folder = as_typed(draft.home.root / "actions" / step.uses)
        if package is None:
            mend = f"Create {folder}/{MANIFEST} and an action.py beside it."
            mend = findings.suggest(step.uses, action_names(draft.home), mend)
            cause = f"There is no action {step.uses}: {folder} holds no {MANIFEST}."
            findings.error(place, "action-unavailable", cause, mend)
        elif package.errors:
            cause = f"{step.uses} has a broken manifest."
            findings.error(place, "action-unavailable", cause, f"Mend {folder}/{MANIFEST}.")
        else:
            mend = f"Create {folder}/action.py with def execute(input, ctx)."
            findings.warn(place, "action-unavailable", f"{step.uses} has no implementation.", mend)


def prompts_exist(draft: Draft) -> None:
    findings = draft.findings
    for name, step in draft.steps_of(PromptedStep):
        place = ("steps", name, "prompt_file")
        if step.prompt and step.prompt_file:
            cause = f"{name} has both prompt and prompt_file."
            findings.error(place, "conflicting-fields", cause, "Keep one.")
        elif step.prompt_file:
            _check_markdown(draft, step.prompt_file, place, "missing-prompt-file")
        elif not step.prompt and findings.readable(place):
            cause, mend = f"{name} has no prompt.", "Add prompt or prompt_file."
            findings.error(("steps", name, "prompt"), "missing-field", cause, mend)


def lanes_exist(draft: Draft) -> None:
    lanes: dict[Place, str] = {
        ("steps", name, "lane"): step.lane
        for name, step in draft.steps.items()
        if isinstance(step, ModelStep | AgentStep)
    }
    if draft.top.evaluate:
        lanes["evaluate", "lane"] = draft.top.evaluate.lane
    for place, lane in lanes.items():
        if lane not in draft.lanes:
            mend = f"Use {listed(draft.lanes, 'or')}, or add [lanes.{lane}] to wfq.toml."
            cause = f"{dotted(place)} is {quoted(lane)}, and there is no such lane."
            mend = draft.findings.suggest(lane, draft.lanes, mend)
            draft.findings.error(place, "invalid-value", cause, mend)


def callers_exist(draft: Draft) -> None:
    for name, step in draft.steps_of(JudgmentStep):
        if step.caller and step.caller not in draft.config.callers:
            cause = f"{name} names the caller {quoted(step.caller)}, which is not in wfq.toml."
            mend = f"Add [callers.{step.caller}] there, with its lane."
            mend = draft.findings.suggest(step.caller, draft.config.callers, mend)
            draft.findings.error(("steps", name, "caller"), "unknown-caller", cause, mend)


def criteria_exist(draft: Draft) -> None:
    if evaluate := draft.top.evaluate:
        _check_markdown(draft, evaluate.criteria, ("evaluate", "criteria"), "missing-criteria-file")


def sop_resolves(draft: Draft) -> None:
    sop = draft.top.sop
    if sop and not is_file(draft.home.root / sop):
        cause = f"The sop {quoted(sop)} is no file in {as_typed(draft.home.root)}."
        draft.findings.warn(("sop",), "unresolved-sop", cause, "Give its path from that folder.")


def secrets_are_names(draft: Draft) -> None:
    for index, name in enumerate(draft.top.secrets):
        if not _SECRET.fullmatch(name):
            # The entry is not quoted back, since it may be the secret itself.
            cause = f"secrets.{index} is not a variable's name in upper case."
            mend = "Write a name such as API_TOKEN, and keep the value in the workers' environment."
            draft.findings.error(("secrets", index), "invalid-secret-name", cause, mend)
        elif not os.environ.get(name):
            cause = f"The secret {name} is not set in this environment."
            mend = "Set it wherever the workflow's steps run."
            draft.findings.warn(("secrets", index), "secret-absent", cause, mend)


def resources_suit_the_host(draft: Draft) -> None:
    for name, step in draft.steps.items():
        for index, resource in enumerate(step.resources):
            _check_resource(draft, resource, ("steps", name, "resources", index), name)
        if manifest := draft.manifest_of(step):
            for resource in manifest.resources:
                _check_resource(draft, resource, ("steps", name, "uses"), f"{name}'s action")
        for tool in filter(None, map(draft.actions.get, action_tools(step))):
            for resource in tool.manifest.resources:
                _check_resource(draft, resource, ("steps", name, "tools"), tool.name)


def _check_resource(draft: Draft, resource: str, place: Place, user: str) -> None:
    if _SECRET.fullmatch(resource):
        return
    if not _CLOUD_RESOURCE.fullmatch(resource):
        cause = f"{user} lists a resource of no known form."
        mend = "Write d1:<name>, queue:<name>, do:<class>, r2:<bucket> or a secret's name."
        draft.findings.error(place, "invalid-resource", cause, mend)
    elif draft.runs_on == "local":
        cause = f"{user} needs {resource}, which a workflow with runs_on: local cannot have."
        mend = "Write runs_on: cloud, or do without it."
        draft.findings.error(place, "cloud-only-resource", cause, mend)


def _check_markdown(draft: Draft, file: str, place: Place, code: str) -> None:
    root = draft.home.root
    subject = f"{dotted(place)} is {quoted(file)}"
    inside = not Path(file).is_absolute() and real(root / file).is_relative_to(real(root))
    if not inside or not file.endswith(".md"):
        cause = f"{subject}, which is not a .md file inside {as_typed(root)}."
        draft.findings.error(place, "invalid-value", cause, "Write a path like prompts/rank.md.")
    elif not is_file(root / file):
        cause = f"{subject}, and there is no {as_typed(root / file)}."
        mend = f"Create it, or correct the path, which starts from {as_typed(root)}."
        draft.findings.error(place, code, cause, mend)
    else:
        try:
            if not markdown_of(draft, file):
                draft.findings.error(place, code, f"{subject}, which is empty.", "Write its text.")
        except Unreadable as error:
            draft.findings.errors.append(error.issue(as_typed(root / file)))
