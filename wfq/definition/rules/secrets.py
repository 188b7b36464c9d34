"""The secret lint: a definition is shared and shipped, so it must hold no credential."""

import re
from collections.abc import Iterator
from itertools import pairwise

from wfq.definition.draft import Draft
from wfq.definition.format.steps import CommandStep, JudgmentStep, PromptedStep, Step
from wfq.definition.issues import Place, dotted
from wfq.model.references import reference_in
from wfq.model.values import Json

_SHORTEST = 16
_ARMOR = r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY"
_PROVIDER_KEY = (
    r"(?<![A-Za-z0-9])(?:sk-[\w-]{20,}|[sr]k_(?:live|test)_\w{16,}|whsec_\w{20,}"
    r"|gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{20,}|xox[abeprs]-[\w-]{10,}"
    r"|(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{30,}|(?:hf|npm)_[A-Za-z0-9]{30,}"
    r"|SG\.[\w-]{16,}\.[\w-]{16,}|eyJ[\w-]{8,}\.eyJ[\w-]{8,})"
)
_DIGEST = r"(?i)sha256:[0-9a-f]{64}(?![0-9a-z])"
_HEX = r"(?<![A-Za-z0-9])(?:0x)?([0-9a-fA-F]{32,})(?![A-Za-z0-9])"
_BASE64 = r"[A-Za-z0-9+/_-]{40,}"
_COMMIT_LENGTH = 40


def literals_hold_no_secret(draft: Draft) -> None:
    for name, step in draft.steps.items():
        for place, text in _texts(_linted(step), ("steps", name)):
            if len(text) >= _SHORTEST and (shape := _secret_in(text)):
                mend = "Keep it in the workers' environment, and list its name under secrets"
                mend += " and in this step's env." if isinstance(step, CommandStep) else "."
                if shape == "a long hex token":
                    mend += " If it is a SHA-256 digest, write sha256: before it."
                cause = f"{dotted(place)} holds what looks like {shape}."
                draft.findings.error(place, "secret-literal", cause, mend)
                draft.findings.set_aside(place)  # Another issue about it might quote it.


def _linted(step: Step) -> dict[str, Json]:
    fields = {"with": step.mapping}
    if isinstance(step, CommandStep):
        return fields | {"argv": step.argv, "env": step.env if isinstance(step.env, dict) else {}}
    if isinstance(step, JudgmentStep):
        return fields | {"question": step.question}
    return fields | {"prompt": step.prompt} if isinstance(step, PromptedStep) else fields


def _texts(value: Json, at: Place) -> Iterator[tuple[Place, str]]:
    if isinstance(value, str):
        yield at, value
    elif isinstance(value, dict | list) and not isinstance(reference_in(value), str):
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _texts(member, (*at, key))


def _secret_in(text: str) -> str | None:
    if re.search(_ARMOR, text):
        return "a private key"
    if not all(map(_is_words, re.findall(_PROVIDER_KEY, text))):
        return "a provider's key"
    text = re.sub(_DIGEST, " ", text)
    if any(len(run) != _COMMIT_LENGTH and not run.isdigit() for run in re.findall(_HEX, text)):
        return "a long hex token"
    if any(map(_is_random, re.findall(_BASE64, re.sub(_HEX, " ", text)))):
        return "a long base64 token"
    return None


def _is_words(run: str) -> bool:
    return re.fullmatch(r"sk(?:-[a-z]{1,14})+", run) is not None


def _is_random(run: str) -> bool:
    """Random text changes between capitals, small letters and digits far more often than a path."""
    classes = [char.isupper() + 2 * char.isdigit() for char in run if char.isalnum()]
    changes = sum(one != other for one, other in pairwise(classes))
    return len(set(classes)) == 3 and changes >= 0.42 * len(classes)
