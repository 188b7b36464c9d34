"""The secret lint: a definition is shared and shipped, so it must hold no credential."""

import re
from collections.abc import Iterator
from itertools import pairwise

from wfq.definition.draft import Draft
from wfq.definition.format.steps import CommandStep, JudgmentStep, PromptedStep, Step
from wfq.definition.issues import Place, dotted
from wfq.definition.readings import mappings_of
from wfq.model.references import reference_in
from wfq.model.values import Json

_SHORTEST = 10
_ARMOR = r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY"
_PROVIDER_KEY = (
    r"(?<![A-Za-z0-9])(?:sk-[\w-]{20,}|[sr]k_(?:live|test)_\w{16,}|whsec_\w{20,}"
    r"|gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{20,}|xox[abeprs]-[\w-]{10,}"
    r"|(?:AKIA|ASIA)[A-Z0-9]{16}(?![A-Z0-9])|AIza[\w-]{30,}|(?:hf|npm)_[A-Za-z0-9]{30,}"
    r"|SG\.[\w-]{16,}\.[\w-]{16,}|eyJ[\w-]{8,}\.eyJ[\w-]{8,})"
)
_WORDS = r"sk(?:[-_](?:[A-Za-z][a-z]{0,13}[0-9]{0,4}|[0-9]{1,8}))+|ASIA[A-Z]+[0-9]*"
_BOT_TOKEN = r"[0-9]{6}:AA[\w-]{30,}"
_URL_LOGIN = r"://([^\s/:@?#]*):([^\s/@?#]+)@"
_PLACEHOLDER = (
    r"[$<{\[].*|.*\$[{(].*|%(?:s|\(\w+\)s|\w+%)|[*xX.…]+|[A-Z_]*(?:PASS|PW|SECRET|TOKEN|KEY)[A-Z_]*"
    r"|(?i:(?:(?:your|my|the|db)[_-]?)?(?:pass(?:word|wd)?|pwd?|secret|token)(?:[_-]here)?"
    r"|change[_-]?me|redacted|example|placeholder|x-oauth-basic)"
)
_URL_TO_ITS_QUERY = r"https?://[^\s/?#@]+/[^\s?#&;|'\"]*"
# A webhook's path is its credential.
_SECRET_PATH = r"(?i)hooks?[./]|[/_-](?:token|key|secret)s?[/=]"
_DIGEST = r"(?i)sha256:[0-9a-f]{64}(?![0-9a-z])"
_HEX = r"(?<![A-Za-z0-9])(?:0x)?([0-9a-fA-F]{32,})(?![A-Za-z0-9])"
_BASE64 = r"[A-Za-z0-9+/_-]{40,}"
_COMMIT_LENGTH = 40


def literals_hold_no_secret(draft: Draft) -> None:
    for name, step in draft.steps.items():
        mend = "Keep it in the workers' environment, and list its name under secrets"
        mend += " and in this step's env." if isinstance(step, CommandStep) else "."
        _lint(draft, _linted(step), ("steps", name), mend)
    for index, trigger in draft.triggers.items():
        mend = "An input is stored and shown. Let a step read it from the workflow's secrets."
        _lint(draft, trigger.into, ("triggers", index, "into"), mend)


def _lint(draft: Draft, value: Json, at: Place, mend: str) -> None:
    for place, text in _texts(value, at):
        if len(text) >= _SHORTEST and (shape := secret_in(text)):
            digest = " If it is a SHA-256 digest, write sha256: before it."
            cause = f"{dotted(place)} holds what looks like {shape}."
            full_mend = mend + digest if shape == "a long hex token" else mend
            draft.findings.error(place, "secret-literal", cause, full_mend)
            draft.findings.set_aside(place)  # Another issue about it might quote it.


def _linted(step: Step) -> dict[str, Json]:
    fields = mappings_of(step)
    if isinstance(step, CommandStep):
        argv = [word if isinstance(word, str) else word.mapping for word in step.argv]
        return fields | {"argv": argv, "env": step.env if isinstance(step.env, dict) else {}}
    if isinstance(step, JudgmentStep):
        return fields | {"question": step.question}
    return fields | {"prompt": step.prompt} if isinstance(step, PromptedStep) else fields


def _texts(value: Json, at: Place) -> Iterator[tuple[Place, str]]:
    if isinstance(value, str):
        yield at, value
    elif isinstance(reference_in(value), str):
        yield from _texts(value.get("default"), (*at, "default"))
    elif isinstance(value, dict | list):
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _texts(member, (*at, key))


def secret_in(text: str) -> str | None:
    if re.search(_ARMOR, text):
        return "a private key"
    if not all(re.fullmatch(_WORDS, run) for run in re.findall(_PROVIDER_KEY, text)):
        return "a provider's key"
    if re.search(_BOT_TOKEN, text):
        return "a Telegram bot token"
    if any(_is_password(*login) for login in re.findall(_URL_LOGIN, text)):
        return "a password in a URL"
    text = re.sub(_URL_TO_ITS_QUERY, _without_ids, re.sub(_DIGEST, " ", text))
    if any(len(run) != _COMMIT_LENGTH and not run.isdigit() for run in re.findall(_HEX, text)):
        return "a long hex token"
    if any(map(is_random, re.findall(_BASE64, re.sub(_HEX, " ", text)))):
        return "a long base64 token"
    return None


def _is_password(user: str, password: str) -> bool:
    """One that repeats the user, as in guest:guest, is a published default."""
    return password != user and not re.fullmatch(_PLACEHOLDER, password)


def _without_ids(url: re.Match[str]) -> str:
    return url[0] if re.search(_SECRET_PATH, url[0]) else re.sub(_HEX, " ", url[0])


def is_random(run: str) -> bool:
    """Random text changes between capitals, small letters and digits far more often than a path."""
    classes = [char.isupper() + 2 * char.isdigit() for char in run if char.isalnum()]
    changes = sum(one != other for one, other in pairwise(classes))
    return len(set(classes)) == 3 and changes >= 0.42 * len(classes)
