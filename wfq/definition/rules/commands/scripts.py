"""A shell script, split into the simple commands that it would run."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

_UNQUOTED = re.compile(
    r"""(?P<space>[ \t]+|\\\n)
    | <<-?(?!<)[ \t]*['"\\]?(?P<heredoc>\w+)['"]?
    | (?P<redirect>[0-9]*[<>]+[&|]?(?!\()|&>+)
    | (?P<open>\$?\(|`) | (?P<close>\)) | (?P<end>[;&|\n]) | (?P<quote>")
    | '(?P<single>[^']*)'? | \\(?P<escaped>.)
    | (?P<text>[^\s;&|()<>`$'"\\]+|.)""",
    re.VERBOSE | re.DOTALL,
)
_QUOTED = re.compile(
    r'(?P<quote>")|(?P<open>\$\(|`)|\\(?P<escaped>["`$\\])|(?P<text>[^"`$\\]+|.)', re.DOTALL
)


@dataclass
class _Command:
    """The command being read at one level of substitution."""

    opener: str = ""
    words: list[str] = field(default_factory=list)
    word: list[str] | None = None
    quoted: bool = False
    redirected: bool = False

    def add(self, text: str) -> None:
        self.word = self.word or []
        self.word.append(text)

    def end_word(self) -> None:
        if self.word is not None:
            self.words += [] if self.redirected else ["".join(self.word)]
            self.word, self.redirected = None, False

    def finish(self) -> list[str]:
        self.end_word()
        words, self.words, self.redirected = self.words, [], False
        return words


def commands_in(script: str) -> Iterator[list[str]]:
    """Variables stay as written, and a script that does not parse is read as far as it goes."""
    levels, position = [_Command()], 0
    heredocs: list[str] = []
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
        elif kind == "open" and not text == command.opener == "`":
            levels.append(_Command(text))
        elif kind in ("open", "close") and command.opener:
            yield levels.pop().finish()
            if command.opener != "(":
                levels[-1].add("$()")
        elif kind in ("end", "close"):
            yield command.finish()
            while text == "\n" and heredocs:
                position = _after_line(script, heredocs.pop(0), position)
        else:
            command.end_word()
            command.redirected = command.redirected or kind == "redirect"
            heredocs += [text] if kind == "heredoc" else []
    yield from (command.finish() for command in levels)


def _line_end(script: str, position: int) -> int:
    found = script.find("\n", position)
    return len(script) if found < 0 else found


def _after_line(script: str, line: str, position: int) -> int:
    found = re.compile(rf"^\t*{line}$", re.MULTILINE).search(script, position)
    return found.end() if found else len(script)
