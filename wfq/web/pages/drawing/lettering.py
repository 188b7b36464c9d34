"""How wide text is. SVG cannot cut text to fit, and the visitor's font is unknown here."""

from unicodedata import east_asian_width


def width_of(text: str, size: float, mono: bool = False) -> int:
    return round(size * sum(_ems(letter, mono) for letter in text))


def fitted(text: str, room: float, size: float, mono: bool = False) -> str:
    text, used = " ".join(text[:200].split()), 0.0
    if width_of(text, size, mono) <= room:
        return text
    for at, letter in enumerate(text):
        if (used := used + size * _ems(letter, mono)) > room - size * _ems("…", mono):
            return text[:at].rstrip() + "…"
    return text


def _ems(letter: str, mono: bool) -> float:
    if not letter.isascii() and east_asian_width(letter) in "WF":
        return 1.2
    if mono:
        return 0.605
    if letter in "iljtfrI.,:;/'- ":
        return 0.38
    return 0.98 if letter in "mwMW@%…" else 0.75 if letter.isupper() else 0.63
