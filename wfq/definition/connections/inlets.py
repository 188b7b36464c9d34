"""A mapping that builds a value for a schema, and the connections that its references make."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

from wfq.definition.connections.classifying import Found, Target, schema_of
from wfq.definition.connections.fit import CHECKED, Class, Fit, clash, doubt, worst
from wfq.definition.connections.gaps import Gap
from wfq.definition.connections.origins import Origin, found_in
from wfq.definition.connections.sides import Side
from wfq.definition.issues import Place, dotted
from wfq.model.references import PREVIOUS, reference_in
from wfq.model.values import Json

A_LIST = clash("", "is never there")  # a field of a fan-out's list


@dataclass(frozen=True)
class Connection:
    source: str  # a step's id, `input`, `trigger`, `for_each`, `loop` or a `Payload.source`
    target: str  # a step's or an undo's id, `output` or `input`
    ref: str
    at: str  # the dotted place in the target's input, and "" for the whole
    verdict: Class
    reason: str
    # For reporting: where it is written, and the schemas that disagree.
    place: Place = field(default=(), compare=False, repr=False)
    fit: Fit = field(default=CHECKED, compare=False, repr=False)
    giver: Side | None = field(default=None, compare=False, repr=False)
    taker: Side | None = field(default=None, compare=False, repr=False)
    default_fit: Fit = field(default=CHECKED, compare=False, repr=False)
    gap: Gap | None = field(default=None, compare=False, repr=False)  # that no default fills


@dataclass(frozen=True)
class Reading:
    """What a reference gives at the place where it is written."""

    origins: list[Origin]
    gap: Gap | None = None
    is_proven: bool = False  # to be there, though its schema may not promise it
    takes_all: bool = False  # of its origins in turn, so that one which cannot fit is a mismatch
    is_of_a_list: bool = False


@dataclass(frozen=True)
class Inlet:
    name: str
    wanted: Json
    mapping: Json
    start: Place
    taker: Side | None  # None where the schema is wfq's own
    read: Callable[[str, tuple[str, ...]], Reading]  # a reference, and those that it stands in for

    def connections(self) -> Iterator[Connection]:
        return self._within(Target(self.wanted, self.mapping), self.mapping, (), ())

    def _within(
        self, target: Target, part: Json, place: Place, at: Place, missing: tuple[str, ...] = ()
    ) -> Iterator[Connection]:
        """`place` is where the part is written, and `at` where its value goes."""
        if isinstance(ref := reference_in(part), str):
            default = part.get("default")
            spares = list(self._within(target, default, (*place, "default"), at, (*missing, ref)))
            if (reading := self.read(ref, missing)).origins:
                yield self._connection(target, part, reading, spares, place, at)
            yield from spares
        elif isinstance(part, dict | list):
            for key, member in part.items() if isinstance(part, dict) else enumerate(part):
                yield from self._within(target, member, (*place, key), (*at, key), missing)

    def _connection(
        self,
        target: Target,
        holder: Json,
        reading: Reading,
        spares: list[Connection],
        place: Place,
        at: Place,
    ) -> Connection:
        ref, goal, spare = holder["$ref"], dotted((self.name, *at)), CHECKED
        if "default" in holder:
            reading = replace(reading, gap=None, is_proven=True)
            spare = _default_fit(target, holder["default"], spares, place)
        elif ref == PREVIOUS and reading.gap:
            null = Origin("loop", {"type": "null"})
            gap = reading.gap if target.fit(null.schema, (), place).total else None
            fit, _ = _source_fit(target, reading, place)
            origins = reading.origins + [null] * (fit.verdict != "mismatch")
            reading = Reading(origins, gap)
        fit, origin = _source_fit(target, reading, place)
        verdict, reason = fit.verdict, reason_for(fit, ref, goal)
        if worst([fit, spare]).verdict != verdict:
            verdict, reason = spare.verdict, reason_for(spare, "the default", goal)
        which = (origin.source, self.name, ref, dotted(at), verdict, reason)
        sides = (origin.giver, self.taker)
        return Connection(*which, (*self.start, *place), fit, *sides, spare, reading.gap)


def reason_for(fit: Fit, source: str, target: str) -> str:
    if fit.verdict == "checked":
        return f"{source} always fits {target}"
    if fit.path and source == "the default":
        source = "default"
    clauses = ((target, fit.expects), (source, fit.found))
    return ", but ".join(f"{dotted((side, *fit.path))} {said}" for side, said in clauses if said)


def _source_fit(target: Target, reading: Reading, place: Place) -> tuple[Fit, Origin]:
    def fit_of(origins: list[Origin]) -> Fit:
        def find() -> Found:
            found, promised = found_in(origins)
            return found, promised or reading.is_proven

        return target.fit_found(find, place)

    origins = reading.origins
    fit = A_LIST if reading.is_of_a_list else fit_of(origins)
    if fit.verdict == "checked" and reading.gap:
        return doubt("", f"is missing {reading.gap.when}"), origins[0]
    for each in origins if fit.verdict != "checked" and reading.takes_all and origins[1:] else ():
        if (alone := fit_of([each])).verdict == "mismatch":
            return alone, each
    return fit, origins[0]


def _default_fit(target: Target, default: Json, spares: list[Connection], place: Place) -> Fit:
    """The references in it are connections of their own, which report their own mismatches."""
    fit = target.fit(schema_of(default), (), place)
    if fit.verdict == "mismatch" or not spares:
        return fit
    is_sure = all(each.verdict == "checked" for each in spares)
    return CHECKED if is_sure else doubt("", "may not fit")
