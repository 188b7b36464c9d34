"""How templates show times, amounts and values."""

import json
import re
from collections.abc import Callable
from functools import cache

import pygments
from lucide.jinja import lucide
from markupsafe import Markup
from pygments.formatters.html import HtmlFormatter
from pygments.lexers.data import JsonLexer

from wfq.definition.phrases import plural
from wfq.model.printable import printable
from wfq.model.times import format_instant
from wfq.web.pages.drawing.lettering import fitted, width_of
from wfq.web.pages.readable import revealed

_COMMAND = re.compile("`([^`]+)`")
_INSTANT = re.compile(r"([0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}\.[0-9]{3}Z)")
_CODE = Markup("<code>{}</code>")
_MOST_SHOWN = 100_000
_MOST_COLOURED = 20_000
_UNITS = ((86_400_000, "d"), (3_600_000, "h"), (60_000, "m"), (1000, "s"))


def when(instant: int | str | None, form: str = "ago") -> Markup:
    """`static/times.js` keeps it current, as `ago`, `countdown`, `elapsed`, `local` or `clock`."""
    if instant is None:
        return Markup()
    text = format_instant(instant) if isinstance(instant, int) else instant
    plain = f"{text[:19].replace('T', ' ')} UTC"
    return Markup('<time datetime="{}" data-form="{}">{}</time>').format(text, form, plain)


def span(milliseconds: float | None) -> str:
    """A duration, to its two largest units."""
    if milliseconds is None:
        return ""
    if milliseconds < 1000:
        return f"{milliseconds:.0f} ms"
    if milliseconds < 60_000:
        return f"{milliseconds / 1000:.1f} s"
    rest = int(milliseconds)
    parts: list[str] = []
    for size, unit in _UNITS:
        count, rest = divmod(rest, size)
        if count or parts:
            parts.append(f"{count}{unit}")
    return " ".join(parts[:2])


def prose(sentence: str) -> Markup:
    """wfq's sentences put commands between backticks."""
    parts = _COMMAND.split(sentence)
    return Markup().join(_CODE.format(part) if n % 2 else part for n, part in enumerate(parts))


def dated(sentence: str) -> Markup:
    """As `prose`, with each instant in the visitor's zone."""
    parts = enumerate(_INSTANT.split(sentence))
    return Markup().join(when(part, "local") if n % 2 else prose(part) for n, part in parts)


def dollars(amount: float | None) -> str:
    return "" if amount is None else f"${amount:,.{4 if 0 < amount < 1 else 2}f}"


def as_json(value: object) -> Markup:
    """A block that can be scrolled by keyboard, and says when it is not the whole."""
    text = json.dumps(value, indent=2, ensure_ascii=False)
    shown: str = text[:_MOST_SHOWN]
    if len(text) <= _MOST_COLOURED:
        shown = Markup(pygments.highlight(text, JsonLexer(), HtmlFormatter(nowrap=True)))
    block = Markup('<pre class="code" tabindex="0">{}</pre>').format(shown)
    if len(text) > _MOST_SHOWN:
        cut = f"These are the first {_MOST_SHOWN:,} of {len(text):,} characters."
        block += Markup('<p class="note warn">{}</p>').format(cut)
    return block


@cache
def icon(name: str, size: int = 16) -> Markup:
    """One of Lucide's."""
    return Markup(lucide(name, size=size, aria_hidden="true", **{"class": "icon"}))


FILTERS: dict[str, Callable[..., object]] = {
    "when": when,
    "span": span,
    "counted": plural,
    "prose": prose,
    "dated": dated,
    "dollars": dollars,
    "printable": printable,
    "as_json": as_json,
    "fitted": fitted,
    "width_of": width_of,
    "revealed": revealed,
    "number": "{:,}".format,
}
GLOBALS = {"icon": icon}
