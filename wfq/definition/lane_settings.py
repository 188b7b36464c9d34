"""A `[lanes.<name>]` table. No message quotes a key, url or command: it may hold a secret."""

import math
import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import urlsplit

from wfq.definition.destinations import VARIABLE
from wfq.definition.phrases import choose, quoted
from wfq.model.config import FROM_ENVIRONMENT
from wfq.model.lanes import PROTOCOLS
from wfq.model.needs import is_worker_need

_PRICES = ("usd_per_million_in", "usd_per_million_out")
_OF_ENDPOINTS = ("protocol", "key", "max_tokens", "structured", "flex", "priced_as")
_MOST_TOKENS = 10_000_000


def read_lane_setting(place: str, written: Any) -> object:
    """Raises ValueError."""
    match place.rpartition(".")[2]:
        case "key":
            return _key(written)
        case "url":
            return _url(written)
        case "command":
            if _are_words(written) and written and written[0].strip():
                return _command(written)
            raise ValueError('It is not a list of words in quotes. Write it like ["claude", "-p"].')
        case "env":
            if _are_words(written) and all(map(VARIABLE.fullmatch, written)):
                return tuple(written)
            raise ValueError('It is not a list of variables\' names. Write it like ["CODEX_HOME"].')
        case "structured" | "flex":
            valid, wanted = type(written) is bool, "true or false"
        case "max_tokens":
            valid = type(written) is int and 1 <= written <= _MOST_TOKENS
            wanted = f"a whole number from 1 to {_MOST_TOKENS:,}"
        case "usd_per_million_in" | "usd_per_million_out":
            valid = type(written) in (int, float) and 0 <= written < math.inf
            wanted = "a price in dollars, such as 0.25"
        case setting:
            return _name(setting, written)
    if not valid:
        raise ValueError(f"{quoted(written)} is not {wanted}. Write one with no quotes.")
    return written


def lane_mistakes(name: str, table: Mapping[str, Any]) -> Iterator[str]:
    """What is wrong with the settings together."""
    place = f"lanes.{name}"
    if not is_worker_need(f"mac.subscription:{name}"):
        yield f"{quoted(name)} is not a lane's name. Use up to 64 letters, digits, ., _ and -."
    if (_PRICES[0] in table) != (_PRICES[1] in table):
        yield f"{place} has only one of {' and '.join(_PRICES)}. Give both."
    if "url" in table and "command" in table:
        yield f"{place} has both url and command. Keep one."
    elif "command" in table:
        for setting in filter(table.__contains__, _OF_ENDPOINTS):
            mend = "Name the variable under env." if setting == "key" else "Remove it."
            yield f"{place}.{setting} is for a lane with a url, and this has a command. {mend}"
        if any(map(table.get, _PRICES)):
            yield f"{place} has prices, but a command counts no tokens. Remove them, or write 0."
    elif "url" in table:
        if "model" not in table:
            yield f"{place} lacks model. Name one that its server has."
        if "env" in table:
            yield f'{place}.env is for a lane with a command. Write key = "env:NAME" for a key.'
        if table.get("flex") is True and table.get("protocol") == "anthropic":
            yield f"{place}.flex is true, but the anthropic protocol has no flex tier. Remove it."
    elif table.keys() & {"protocol", "key"}:
        example = "anthropic.com" if table.get("protocol") == "anthropic" else "openai.com/v1"
        yield f'{place} lacks url. Add one, such as url = "https://api.{example}".'


def _name(setting: str, written: Any) -> str:
    if not isinstance(written, str) or not (name := written.strip()):
        raise ValueError(f"{quoted(written)} is not a name. Write one in quotes.")
    if setting == "protocol" and name not in PROTOCOLS:
        raise ValueError(f"{quoted(name)} is not a protocol. {choose(name, PROTOCOLS)}")
    return name


def _key(written: Any) -> str:
    scheme, _, name = str(written).strip().partition(":")
    if f"{scheme}:" != FROM_ENVIRONMENT or not VARIABLE.fullmatch(name.strip()):
        raise ValueError(
            "It is not env: and a variable's name, and this file is deployed as it is. Write it "
            'like "env:OPENAI_API_KEY", and set that variable for each worker.'
        )
    return FROM_ENVIRONMENT + name.strip()


def _url(written: Any) -> str:
    text = written.strip() if isinstance(written, str) else ""
    try:
        url = urlsplit(text)
        valid = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        valid = False
    if not valid or not re.fullmatch(r"[!-~]+", text):
        raise ValueError('It is not an http or https URL. Write one like "http://box:8080/v1".')
    if "@" in url.netloc or "?" in text or "#" in text:
        raise ValueError(
            "It has a login or a query, which may hold a secret, and this file is deployed as it "
            'is. Remove that, and write key = "env:NAME".'
        )
    # Providers' pages give the whole address of the call, and the clients add its end themselves.
    return re.sub(r"/(chat/completions|responses|messages)$", "", text.rstrip("/"))


def _command(words: list[str]) -> tuple[str, ...]:
    if "/" in words[0] and not words[0].startswith("/"):
        raise ValueError("Its program is a relative path. Give the whole path, or a name on PATH.")
    return tuple(words)


def _are_words(written: Any) -> bool:
    return isinstance(written, list) and all(type(w) is str and "\0" not in w for w in written)
