"""A run's log as passages in order of arrival, each from one attempt."""

import re
from dataclasses import dataclass, field

from wfq.client.run_records import RunRecord
from wfq.ledger import step_logs
from wfq.model.printable import printable
from wfq.model.typed_names import covers

_MOST_CHARACTERS = 60_000
_MOST_PASSAGES = 200
_REDRAW = re.compile(r"\r+\n?")  # as by a progress bar


@dataclass
class Passage:
    instance: str
    attempt: int
    worker: str
    left_out: int  # bytes before it
    parts: list[bytes] = field(default_factory=list)

    @property
    def text(self) -> str:
        text = b"".join(self.parts).decode(errors="replace")
        return printable(_REDRAW.sub("\n", text)).rstrip("\n")


def passages_of(record: RunRecord, step: str | None) -> list[Passage]:
    passages: list[Passage] = []
    offsets: dict[tuple[str, int], int] = {}
    place, more, last = 0, record.state is not None, None
    while more:
        page = step_logs.read(record.store, record.id, place)
        for _, piece in page.pieces:
            source = (piece.instance, piece.number)
            gap = piece.offset - offsets.get(source, 0)
            if gap < 0 or (step and not covers(step, piece.instance)):
                continue
            if gap or source != last:
                passages.append(Passage(*source, piece.worker, gap))
            passages[-1].parts.append(piece.data)
            offsets[source], last = piece.offset + len(piece.data), source
        place, more = page.pieces[-1][0] if page.pieces else place, page.more
    return passages


def tail_of(passages: list[Passage]) -> tuple[list[tuple[Passage, str]], bool]:
    """As much of the end as a page can renew, and whether that is all."""
    shown, room = [], _MOST_CHARACTERS
    for passage in reversed(passages[-_MOST_PASSAGES:]):
        text = passage.text
        shown.append((passage, text[-room:]))
        if (room := room - len(text)) <= 0:
            break
    return shown[::-1], room >= 0 and len(shown) == len(passages)
