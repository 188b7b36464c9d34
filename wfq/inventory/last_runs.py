"""Each workflow's last run on a fleet. A ledger line never changes, so it is read once."""

from collections.abc import Collection, Iterable

from wfq.ledger import standings
from wfq.ledger.standings import LastRun, Standing
from wfq.ledger.store import Store
from wfq.model.times import SECOND, format_instant, parse_instant

_COMMIT = 5 * SECOND  # from the end of a run, as its line has it, to the count in the totals


class LastRuns:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._lines: dict[str, LastRun] = {}

    def read(self, found: Collection[Standing]) -> dict[str, LastRun]:
        entries = [entry for each in found for entry in each.entries.split()]
        known = {entry: self._lines[entry] for entry in entries if entry in self._lines}
        self._lines = known | standings.runs_at(self._store, [e for e in entries if e not in known])
        lasts = (
            (each.name, _last(each, filter(None, map(self._lines.get, each.entries.split()))))
            for each in found
        )
        return {name: last for name, last in lasts if last}


def _last(standing: Standing, lines: Iterable[LastRun]) -> LastRun | None:
    """The totals outlive the lines, and the lines include runs that were made with no fleet."""
    ran = (each for each in lines if each.status != "dropped")
    line = max(ran, key=lambda each: parse_instant(each.finished_at), default=None)
    if line and parse_instant(line.finished_at) >= standing.ended - _COMMIT:
        return line
    return LastRun(format_instant(standing.ended), standing.status) if standing.status else None
