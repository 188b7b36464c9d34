"""What the YAML parser's complaints mean, in terms of what the author probably typed."""

import re
from contextlib import suppress

import yaml

from wfq.definition.issues import CURLY_QUOTES, STRAIGHTEN
from wfq.definition.source import Unreadable, end_of

QUOTE_A_STAR = 'Put text that starts with * in quotes, as in cron: "*/5 * * * *".'

_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]")
_LINE_END = re.compile("\r\n|[\r\n\x85\u2028\u2029]")
# Before a key or after its colon, YAML takes these for text, which silently changes the structure.
_ODD = "([\xa0\u2002\u2003\u202f\u3000])"
_FALSE_SPACE = re.compile(
    rf"(?m)^ *(?:{_ODD}[^\S\n]*(?:-\s|[\w$-]+:\s)|(?:- )?[a-z_$][\w-]*:{_ODD})"
)


def check_characters(text: str) -> None:
    """Raises Unreadable at a character that cannot be seen and would not be understood."""
    if found := _CONTROL.search(text):
        raise Unreadable(
            f"The file holds the control character U+{ord(found[0]):04X}.",
            "Remove it, and save the file as UTF-8.",
            *end_of(text[: found.start()]),
        )
    if not text.isascii() and (found := _FALSE_SPACE.search(text)):
        space = found.start(1 if found[1] else 2)
        raise Unreadable(
            f"This is a no-break or wide space (U+{ord(text[space]):04X}), not an ordinary one.",
            "Delete it and type a space.",
            *end_of(text[:space]),
        )


def explain(error: yaml.MarkedYAMLError, text: str) -> Unreadable:
    problem, context = error.problem or "", error.context or ""
    mark, opening = error.problem_mark, error.context_mark
    if "flow node" in context:  # Its mark is then of the missing item, not of the bracket.
        opening = _open_bracket(text, mark.index if mark else 0) or opening
    if opening and ("simple key" in context or "end of stream" in problem):
        mark = opening
    row, column = (mark.line, mark.column) if mark else (0, 0)
    lines = _LINE_END.split(text, row + 1)
    line = lines[row] if row < len(lines) else ""
    began = f" on line {opening.line + 1}" if opening else ""

    cause = f"The YAML does not parse: {problem}."
    if re.match(r" *\t", line) or line[column : column + 1] == "\t":
        cause, mend = "This line is indented with a tab, which YAML forbids.", "Use spaces."
    elif line.startswith("```"):
        cause, mend = "This line is a Markdown fence, not YAML.", "Remove both fences."
    elif "alias" in context:
        cause, mend = "A * at the start of a value reads as an alias.", QUOTE_A_STAR
    elif any(quote in line for quote in CURLY_QUOTES[:4]):
        mend = STRAIGHTEN
    elif "escape" in problem or "hexdecimal" in problem:
        mend = "A backslash starts an escape in double quotes: double it, or use single quotes."
    elif "quoted scalar" in context:
        mend = f"Close the quote that opens{began}."
    elif "flow" in context:
        mend = f"Close the bracket that opens{began}, and quote items that hold , [ ] {{ }} or :."
    elif "mapping values" in problem:
        mend = "Put text that holds ': ' in quotes, or check the indentation and the line above."
    elif "simple key" in context:
        mend = "Write it as key: value, with a space after the colon."
    elif "cannot start any token" in problem or "anchor" in context or "tag" in context:
        mend = "Put the value in quotes."
    else:
        mend = "Check this line's quotes, and that it is indented like its neighbours."
    return Unreadable(cause, mend, row + 1, column + 1)


def _open_bracket(text: str, before: int) -> yaml.Mark | None:
    """The innermost."""
    opened = []
    with suppress(yaml.YAMLError):
        for token in yaml.scan(text[:before], getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
            if isinstance(token, yaml.FlowSequenceStartToken | yaml.FlowMappingStartToken):
                opened.append(token.start_mark)
            elif isinstance(token, yaml.FlowSequenceEndToken | yaml.FlowMappingEndToken):
                del opened[-1:]
    return opened[-1] if opened else None
