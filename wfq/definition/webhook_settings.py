"""The values of a `[webhooks.<name>]` table. No message quotes a secret."""

import re
from collections.abc import Iterator
from typing import Any, get_args

from wfq.definition.config_values import read_ceiling
from wfq.definition.destinations import VARIABLE
from wfq.definition.phrases import choose, nearest, quoted
from wfq.model.config import FROM_ENVIRONMENT
from wfq.model.webhooks import Identity, Scheme

_MOST_SECRETS = 5
_MOST_PATHS = 20
_NEEDED = {"scheme": '"standard" or "github"', "secret": '"env:HOOK_SECRET"', "event": '"shop"'}
_CHOICES = {"scheme": get_args(Scheme), "deduplicate": get_args(Identity)}


def webhook_mistakes(name: str, written: Any) -> Iterator[str]:
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name):
        yield f"webhooks.{name}: Name a webhook with up to 64 letters, digits, - and _."
    for key, example in _NEEDED.items():
        if isinstance(written, dict) and not nearest(key, written):
            yield f"webhooks.{name} lacks {key}. Add one, such as {key} = {example}."


def read_webhook_setting(place: str, written: Any) -> object:
    """Raises ValueError."""
    key = place.rpartition(".")[2]
    if key == "secret":
        return _variables(written if isinstance(written, list) else [written])
    if key == "key":
        return _paths(written if isinstance(written, list) else [written])
    if key == "per_minute":
        return read_ceiling(place, written)
    text = written.strip() if isinstance(written, str) else ""
    if key in _CHOICES and text not in _CHOICES[key]:
        raise ValueError(f"{quoted(written)} is unknown. {choose(text, _CHOICES[key])}")
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._:/-]{0,63}", text):
        raise ValueError(
            f"{quoted(written)} is not an event's name. Write up to 64 letters, digits and . _ : "
            "/ - in quotes."
        )
    return text


def _paths(entries: list[Any]) -> tuple[str, ...]:
    if not 1 <= len(entries) <= _MOST_PATHS:
        raise ValueError(f"It lists {len(entries):,} paths. Give from 1 to {_MOST_PATHS}.")
    for entry in entries:
        if not (isinstance(entry, str) and re.fullmatch(r"payload(\.[^.\[\]]+)*", entry.strip())):
            raise ValueError(
                f"{quoted(entry)} is not a path in the payload. Write one like "
                '"payload.order.id", with a dot before each field or index.'
            )
    return tuple(entry.strip() for entry in entries)


def _variables(entries: list[Any]) -> tuple[str, ...]:
    if not 1 <= len(entries) <= _MOST_SECRETS:
        raise ValueError(f"It lists {len(entries):,} secrets. Give from 1 to {_MOST_SECRETS}.")
    form = re.compile(rf"\s*{FROM_ENVIRONMENT}\s*({VARIABLE.pattern})\s*")
    found = [form.fullmatch(entry) if isinstance(entry, str) else None for entry in entries]
    if not all(found):
        raise ValueError(
            'It must name a variable, since this file is deployed as it is. Write "env:HOOK_SECRET"'
            " here, and set HOOK_SECRET for each web process."
        )
    return tuple(FROM_ENVIRONMENT + each[1] for each in found if each)
