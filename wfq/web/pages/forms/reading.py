"""From what is in a form's controls to a value. Nothing is rounded, trimmed or guessed."""

import json
import re
from decimal import Decimal, InvalidOperation
from itertools import chain, repeat
from typing import NamedTuple

from wfq.model import values
from wfq.model.errors import one_line
from wfq.model.values import Json
from wfq.web.pages.forms.fields import ABSENT, Field, Texts

_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,4})?")
# Some phones' keypads have no point. In 1,250 the comma may as well part thousands.
_DECIMAL_COMMA = re.compile(r"[0-9]+,([0-9]{1,2}|[0-9]{4,})")
_ZONE = re.compile(r"Z|[+-][0-9]{2}:[0-9]{2}")
_MOST_DIGITS = 4000


class Mark(NamedTuple):
    """What is wrong with a control. `item` counts the rows of a list that are not empty."""

    name: str
    said: str
    item: int | None = None


class Reading:
    def __init__(self, texts: Texts) -> None:
        self.marks: list[Mark] = []
        self._texts = texts

    def value(self, field: Field) -> Json:
        """ABSENT if it is left out. What cannot be read is left out too, and has a mark."""
        if field.kind == "object":
            if field.is_foldable and not self._texts.get(f"{field.name}.given"):
                return self._blank(field)
            members = {key: self.value(member) for key, member in field.members.items()}
            return {key: value for key, value in members.items() if value is not ABSENT}
        zones = chain(self._texts.get(f"{field.name}.zone", ()), repeat(""))
        rows = zip(self._texts.get(field.name, ()), zones, strict=False)
        keeps_spaces = field.kind in ("text", "long")
        filled = [(text, zone) for text, zone in rows if (text if keeps_spaces else text.strip())]
        items = []
        for at, (text, zone) in enumerate(filled):
            try:
                items.append(_item(field, text, zone))
            except ValueError as error:
                self.marks.append(Mark(field.name, str(error), at if field.many else None))
                return ABSENT
        if not items:
            return self._blank(field)
        return items if field.many else items[0]

    def _blank(self, field: Field) -> Json:
        return None if field.offers_null and self._texts.get(f"{field.name}.null") else field.blank


def _item(field: Field, text: str, zone: str) -> Json:
    match field.kind:
        case "number":
            return _number(text.strip())
        case "json":
            return _json(text)
        case "choice":
            if not (text.isdecimal() and len(text) < 9 and int(text) < len(field.options)):
                raise ValueError("This is not one of its options. Load the page again.")
            return field.options[int(text)].value
        case "date-time":
            if not _ZONE.fullmatch(zone := zone.strip().upper()):
                raise ValueError("Give its offset from UTC, like +01:00, or Z for none.")
            return text + ":00" * (text.count(":") == 1) + zone  # Browsers drop 00 seconds.
    return re.sub("\r\n?", "\n", text)


def _number(text: str) -> int | float:
    text = text.replace(",", ".") if _DECIMAL_COMMA.fullmatch(text) else text
    if len(text) > _MOST_DIGITS or not _NUMBER.fullmatch(text):
        raise ValueError("This is not a number. Write it like 1250 or 12.5.")
    return int(text) if text.lstrip("+-").isdigit() else _exactly(text)


def _exactly(text: str) -> float:
    number = float(text)
    try:
        if Decimal(repr(number)) == Decimal(text):
            return number
    except InvalidOperation:  # an exponent of very many digits
        pass
    raise ValueError(
        f"{one_line(text, 60)} would arrive as {number!r}, since a decimal keeps about 15 digits "
        "and an exponent of up to 308. Write one that fits."
    )


def _json(text: str) -> Json:
    try:
        values.parse(text)
    except values.NotJson as error:
        raise ValueError(f"This is not JSON: {error}.") from None
    return json.loads(text, parse_float=_exactly)
