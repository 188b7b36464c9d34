"""The text of a file that a person wrote."""

import stat
from pathlib import Path

from wfq.definition.issues import Issue

MAX_MEGABYTES = 4
MAX_BYTES = MAX_MEGABYTES * 1024 * 1024


class Unreadable(Exception):
    """A file cannot be turned into data at all."""

    def __init__(self, cause: str, mend: str, line: int = 1, column: int = 1) -> None:
        super().__init__(f"{cause} {mend}")
        self.mend = mend
        self.line = line
        self.column = column

    def issue(self, file: str) -> Issue:
        return Issue(file, self.line, self.column, "", "invalid", str(self), self.mend)


def read_source(path: Path) -> tuple[bytes, str]:
    """The file's bytes and its text. Raises Unreadable."""
    try:
        if not stat.S_ISREG(path.stat().st_mode):  # Opening a pipe would block.
            raise Unreadable("This is not a regular file.", "Name a file.")
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise Unreadable(
            f"The file cannot be read: {error.strerror}.", "Check its path and permissions."
        ) from None
    return content, text_of(content)


def text_of(content: bytes) -> str:
    """Raises Unreadable."""
    if len(content) > MAX_BYTES:
        raise Unreadable(
            f"The file is larger than the limit of {MAX_MEGABYTES} MB.",
            "Move data into files of its own, or split the workflow.",
        )
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode()
        raise Unreadable(
            "The file is not UTF-8 text.", "Save it as UTF-8.", *end_of(before)
        ) from None


def end_of(text: str) -> tuple[int, int]:
    """The line and column of whatever follows the text."""
    return text.count("\n") + 1, len(text) - text.rfind("\n")


def is_file(path: Path) -> bool:
    """`Path.is_file` for any text at all, such as a whole script that is too long to be a name."""
    try:
        return path.is_file()
    except OSError:
        return False
