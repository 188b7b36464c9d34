"""The destinations of `[alerts]` and `[principal]`. No message quotes one: it may be a secret."""

import re
from collections.abc import Collection

from wfq.model.config import FROM_ENVIRONMENT

MOST_DESTINATIONS = 10

_ALERTERS = "coordinator and clock"
# Nearly every other Apprise scheme has a token, a key or a secret topic somewhere in its URL.
_PLAIN_SCHEMES = ("json", "jsons", "form", "forms", "xml", "xmls", "syslog", "macosx")
VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,99}")
_URL = re.compile(r"([A-Za-z][A-Za-z0-9+.-]{0,20})://(\S{0,2000})")
_PLAIN_REST = re.compile(r"[\w.:\[\]-]*((?:/[\w.-]*)*)", re.ASCII)
_TOKEN = re.compile(r"[A-Za-z0-9]{16}|(?=[\w-]{16})[\w-]*[0-9]")


def read_destinations(written: object, senders: str = _ALERTERS) -> tuple[str, ...]:
    """`senders` are the services that will need the variables. Raises ValueError."""
    entries = written if isinstance(written, list) else [written]
    if len(entries) > MOST_DESTINATIONS:
        raise ValueError(f"It lists {len(entries):,} destinations. Keep to {MOST_DESTINATIONS}.")
    several = len(entries) > 1
    return tuple(
        _read(entry, f"Entry {number}" if several else "It", _PLAIN_SCHEMES, "ALERT_URL", senders)
        for number, entry in enumerate(entries, 1)
    )


def read_heartbeat(written: object) -> str:
    """Raises ValueError."""
    if isinstance(written, list):
        raise ValueError('It takes one URL, not a list. Write it like "env:HEARTBEAT_URL".')
    return _read(written, "It", ("http", "https"), "HEARTBEAT_URL", _ALERTERS)


def _read(
    written: object, subject: str, plain_schemes: Collection[str], example: str, senders: str
) -> str:
    text = written.strip() if isinstance(written, str) else ""
    if text.startswith(FROM_ENVIRONMENT):
        if not VARIABLE.fullmatch(name := text.removeprefix(FROM_ENVIRONMENT).strip()):
            raise ValueError(
                f"{subject} has no variable's name after env:. Write the name alone, in letters, "
                f'digits and underscores, like "env:{example}".'
            )
        return FROM_ENVIRONMENT + name
    if not (url := _URL.fullmatch(text)):
        raise ValueError(
            f'{subject} is neither a variable nor a URL. Write it like "env:{example}", and set '
            f"{example} to the URL for each {senders}."
        )
    rest = _PLAIN_REST.fullmatch(url[2])
    if url[1].lower() not in plain_schemes or not rest or _TOKEN.search(rest[1]):
        raise ValueError(
            f"{subject} is a URL ({url[1]}://) that may hold a password or a token, and this file "
            f'is deployed as it is. Write "env:{example}" here, and set {example} to the URL '
            f"for each {senders}."
        )
    return text
