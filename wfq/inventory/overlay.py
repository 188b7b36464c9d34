"""`inventory.yaml`: cards for what says too little of itself, and jobs that are not ours."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path

from wfq.definition.issues import Findings, Place, dotted
from wfq.definition.parts import kind_of
from wfq.definition.phrases import as_typed, choose, quoted
from wfq.definition.reader import read_yaml
from wfq.definition.source import Unreadable, read_source
from wfq.definition.structure import report_repeats
from wfq.inventory.records import EXECUTORS, SLOTS, Card, CardStep
from wfq.model.errors import WfqError
from wfq.model.values import Json

OVERLAY = "inventory.yaml"


@dataclass(frozen=True)
class Overlay:
    cards: dict[str, Card] = field(default_factory=dict)  # A card declares its job.
    ignore: tuple[str, ...] = ()

    def ignores(self, job: str) -> bool:
        return job not in self.cards and any(fnmatchcase(job, each) for each in self.ignore)

    def fill(self, id: str, card: Card) -> Card:
        """What a definition says of itself stays."""
        if (given := self.cards.get(id)) is None:
            return card
        return replace(card, **{s: getattr(given, s) for s in SLOTS if not getattr(card, s)})


def read_overlay(path: Path) -> Overlay:
    """Raises WfqError with a line for each mistake."""
    try:
        document = read_yaml(read_source(path)[1])
    except Unreadable as error:
        raise WfqError(f"{as_typed(path)}:{error.line}:{error.column}: {error}") from None
    findings = Findings(as_typed(path), document.spots)
    report_repeats(document, findings)
    overlay = _Reading(findings).overlay(document.value)
    if findings.errors:
        lines = (f"{i.file}:{i.line}:{i.column}: {i.message}" for i in findings.errors)
        raise WfqError("\n".join(lines))
    return overlay


class _Reading:
    def __init__(self, findings: Findings) -> None:
        self._findings = findings

    def overlay(self, written: Json) -> Overlay:
        top = self._mapping(
            written, (), "cards: and, below it, an id", ("version", "cards", "ignore")
        )
        if top.get("version") not in (None, 1, "1"):
            self._fail(("version",), f"is {quoted(top['version'])}.", "Write 1, or upgrade wfq.")
        cards = self._mapping(top.get("cards"), ("cards",), "an id and, below it, purpose: …")
        ignore = top.get("ignore") or []
        if not isinstance(ignore, list):
            self._fail(("ignore",), f"is {kind_of(ignore)}.", 'Write a list, like ["*:apt-*"].')
            ignore = []
        return Overlay(
            {id.strip(): self._card(card, ("cards", id)) for id, card in cards.items()},
            tuple(self._text(each, ("ignore", index)) for index, each in enumerate(ignore)),
        )

    def _card(self, written: Json, place: Place) -> Card:
        slots = self._mapping(written, place, "purpose: and some words below it", SLOTS)
        at = (*place, "steps")
        steps = self._mapping(slots.pop("steps", None), at, "{ dump: code, check: human }")
        for name, executor in steps.items():
            if executor not in EXECUTORS:
                mend = choose(str(executor), EXECUTORS)
                self._fail((*at, name), f"cannot be {quoted(executor)}.", mend)
        texts = {slot: self._text(value, (*place, slot)) for slot, value in slots.items()}
        return Card(steps=tuple(CardStep(*each) for each in steps.items()), **texts)

    def _mapping(
        self, written: Json, place: Place, example: str, keys: Collection[str] | None = None
    ) -> dict[str, Json]:
        if not isinstance(written, dict):
            if written is not None:
                self._fail(
                    place, f"must be a mapping, and is {kind_of(written)}.", f"Write {example}."
                )
            return {}
        for key in written if keys else ():
            if keys and key not in keys:
                cause = f"{dotted(place) or 'The file'} has the unknown key {quoted(key)}."
                self._findings.error((*place, key), "unknown-key", cause, choose(key, keys), True)
        return {key: value for key, value in written.items() if not keys or key in keys}

    def _text(self, written: Json, place: Place) -> str:
        if not isinstance(written, str | None):
            self._fail(place, f"must be text, and is {kind_of(written)}.", "Put it in quotes.")
        return written.strip() if isinstance(written, str) else ""

    def _fail(self, place: Place, cause: str, mend: str) -> None:
        self._findings.error(place, "invalid-value", f"{dotted(place) or 'The file'} {cause}", mend)
