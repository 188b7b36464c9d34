"""A shell script, split into the simple commands that it would run."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

_UNQUOTED = re.compile(
    r"""(?P<space>[ \t]+|\\\n)
    | <<-?(?!<)[ \t]*['"\\]?(?P<heredoc>\w+)['"]?
    | (?P<redirect>[0-9]*[<>]+[&|]?(?!\()|&>+)
    | (?P<function>\([ \t]*\))
    | (?P<open>\$?\(|`) | (?P<close>\)) | (?P<end>[;&|\n]) | (?P<quote>")
    | '(?P<single>[^']*)'? | \\(?P<escaped>.)
    | (?P<text>[^\s;&|()<>`$'"\\]+|.)""",
    re.VERBOSE | re.DOTALL,
)
_QUOTED = re.compile(
    r'(?P<quote>")|(?P<open>\$\(|`)|\\(?P<escaped>["`$\\])|(?P<text>[^"`$\\]+|.)', re.DOTALL
)


class Command(NamedTuple):
    words: list[str]
    fed: list[str]  # the here-documents and here-strings on its stdin


@dataclass
class _Command:
    """The command being read at one level of substitution."""

    opener: str = ""
    words: list[str] = field(default_factory=list)
    word: list[str] | None = None
    quoted: bool = False
    redirect: str = ""  # the operator that the next word belongs to
    fed: list[str] = field(default_factory=list)

    def add(self, text: str) -> None:
        self.word = self.word or []
        self.word.append(text)

    def end_word(self) -> None:
        if self.word is not None:
            if self.redirect in ("", "<<<"):
                (self.fed if self.redirect else self.words).append("".join(self.word))
            self.word, self.redirect = None, ""

    def finish(self) -> Command:
        self.end_word()
        command = Command(self.words, self.fed)
        self.words, self.fed, self.redirect = [], [], ""
        return command


def commands_in(script: str) -> list[Command]:
    """Variables stay as written, and a script that does not parse is read as far as it goes."""
    levels, position = [_Command()], 0
    found: list[Command] = []
    heredocs: list[tuple[str, list[str]]] = []
    while token := (_QUOTED if levels[-1].quoted else _UNQUOTED).match(script, position):
        command, kind, position = levels[-1], str(token.lastgroup), token.end()
        text = token[kind]
        if kind == "text" and text.startswith("#") and command.word is None:
            position = _line_end(script, position)
        elif kind in ("text", "single", "escaped"):
            command.add(text)
        elif kind == "quote":
            command.quoted = not command.quoted
            command.add("")
        elif kind == "function":
            command.finish()  # Its name is not run here, and its body starts a new command.
        elif kind == "open" and not text == command.opener == "`":
            levels.append(_Command(text))
        elif kind in ("open", "close") and command.opener:
            found.append(levels.pop().finish())
            if command.opener != "(":
                levels[-1].add("$()")
        elif kind in ("end", "close"):
            found.append(command.finish())
            if text == "|" and found[-1].words == ["cat"]:
                command.fed = found[-1].fed
            while text == "\n" and heredocs:
                last_line, fed = heredocs.pop(0)
                body, position = _up_to_line(script, last_line, position)
                fed.append(body)
        else:
            command.end_word()
            command.redirect = text if kind == "redirect" else command.redirect
            heredocs += [(text, command.fed)] if kind == "heredoc" else []
    found += (command.finish() for command in levels)
    return [command for command in found if command.words]


def _line_end(script: str, position: int) -> int:
    found = script.find("\n", position)
    return len(script) if found < 0 else found


def _up_to_line(script: str, line: str, position: int) -> tuple[str, int]:
    """The text before that line, and the position after it."""
    found = re.compile(rf"^\t*{line}$", re.MULTILINE).search(script, position)
    start, end = found.span() if found else (len(script), len(script))
    return script[position:start], end
