"""Users' values: strict JSON that reaches the next step exactly as it left the last."""

import hashlib
import json
import math
from typing import Any, NoReturn, TypeAlias

import msgspec

Json: TypeAlias = Any

MAX_BYTES = 16 * 1024 * 1024
MAX_DEPTH = 100

TOO_DEEP = f"it is nested more than {MAX_DEPTH} levels deep"
_sorted = json.JSONEncoder(sort_keys=True).encode  # Stored keys rest on its exact text.


class NotJson(ValueError):
    """A value cannot travel. The message is a clause that says why, and quotes no value.

    `place` is the dotted path to the culprit, where there is one. It is made of the value's own
    keys, so it is for the value's owner and stays out of the ledger.
    """

    def __init__(self, cause: str, place: str = "") -> None:
        super().__init__(cause)
        self.place = place


def _as_built_in(value: object) -> object:
    """Of a subclass, such as NumPy's float64."""
    if isinstance(value, str):
        return str.__str__(value)
    return float.__float__(value) if isinstance(value, float) else int.__int__(value)  # type: ignore[arg-type]


# To and from compact JSON, for a value that `parse` or `encode` has already accepted.
dump = msgspec.json.Encoder(enc_hook=_as_built_in).encode
read = msgspec.json.Decoder().decode


def encode(value: object) -> bytes:
    """Compact JSON for a value from outside. Raises NotJson."""
    _check(value, [])
    try:
        data = dump(value)
    except UnicodeEncodeError:
        raise NotJson("it holds text that is not valid Unicode") from None
    except ValueError:
        raise NotJson("it holds an integer with too many digits") from None
    return within_limit(data)


def within_limit(data: bytes) -> bytes:
    """Raises NotJson if the JSON is too large to pass on."""
    if len(data) > MAX_BYTES:
        raise NotJson("it is larger than 16 MB; write it to a file and pass the path")
    return data


def as_json(value: object) -> Json:
    """A value from outside as it will be read back, with tuples as lists. Raises NotJson."""
    return read(encode(value))


def parse(data: bytes | str) -> Json:
    """The value in JSON text from outside. Raises NotJson."""
    value = load(data)
    encode(value)
    return value


def load(data: bytes | str) -> Json:
    """As `parse`, for text that holds several values, each still to be checked."""
    try:
        return json.loads(data, parse_constant=_refuse_constant)
    except json.JSONDecodeError as error:
        cause = error.msg[0].lower() + error.msg[1:].removesuffix(" at")
        raise NotJson(f"{cause} at line {error.lineno}, column {error.colno}") from None
    except UnicodeDecodeError:
        raise NotJson("it is not UTF-8 text") from None
    except RecursionError:
        raise NotJson(TOO_DEEP) from None
    except NotJson:
        raise
    except ValueError:
        raise NotJson("it holds an integer with too many digits") from None


def _refuse_constant(name: str) -> NoReturn:
    raise NotJson(f"it holds {name}, which JSON does not have")


def _check(value: object, path: list[object]) -> None:
    if value is None or isinstance(value, str | int):
        return
    if isinstance(value, float):
        if math.isfinite(value):
            return
        cause = f"it holds {'NaN' if math.isnan(value) else 'Infinity'}, which JSON does not have"
    elif not isinstance(value, dict | list | tuple):
        cause = f"it holds a Python {type(value).__name__}, which JSON does not have"
    elif len(path) >= MAX_DEPTH:
        raise NotJson(TOO_DEEP)
    elif isinstance(value, dict) and not all(isinstance(key, str) for key in value):
        cause = "it has a key that is not a string"
    else:
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            path.append(key)
            _check(member, path)
            path.pop()
        return
    raise NotJson(cause, ".".join(map(str, path)))


def equal(left: Json, right: Json) -> bool:
    """Deep equality by JSON type: 1 equals 1.0, and neither true nor "1"."""
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(equal(v, right[k]) for k, v in left.items())
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(equal, left, right))
    return isinstance(left, bool) == isinstance(right, bool) and bool(left == right)


def digest(value: Json) -> str:
    """`sha256:` and the digest of the value's canonical JSON."""
    return "sha256:" + hashlib.sha256(_canonical(value)).hexdigest()


def fingerprint(value: Json) -> str:
    """Like `digest` it ignores the order of keys, and it is many times faster on a large value."""
    return hashlib.sha256(_sorted(value).encode()).hexdigest()


def canonical(value: Json) -> str:
    """RFC 8785, except that an integer beyond 2^53 keeps its digits, which `rfc8785` refuses."""
    return _canonical(value).decode()


def _canonical(value: Json) -> bytes:
    if isinstance(value, dict):
        keys = sorted(value, key=lambda key: key.encode("utf-16-be"))
        return b"{%b}" % b",".join([dump(key) + b":" + _canonical(value[key]) for key in keys])
    if isinstance(value, list):
        return b"[%b]" % b",".join(map(_canonical, value))
    if isinstance(value, float):
        import rfc8785  # An action's process imports this module, and should start fast.

        return rfc8785.dumps(value)
    return dump(value)
