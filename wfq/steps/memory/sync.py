"""`sync`: which records of a source have been handled, as what, and when each was seen."""

from contextlib import suppress
from typing import NamedTuple

from wfq.model.times import format_instant, parse_duration, parse_instant
from wfq.model.values import Json, digest, dump
from wfq.steps.action_errors import CapabilityError
from wfq.steps.key_values import FOR_EVER, WATERMARKS, Place, Write, packed, unpacked
from wfq.steps.memory.changes import Fields, Memory, name_of, ttl_of

_LONGEST_FINGERPRINT = 128
_USUAL_LIMIT = 1000
_UNKNOWN = dict.fromkeys(("fingerprint", "local_id", "first_seen", "last_seen"))


class Record(NamedTuple):
    id: str | int
    fingerprint: str | None
    local_id: str | int | None
    first_seen: int
    last_seen: int
    ttl_ms: int = FOR_EVER  # from when it was last seen

    def shown(self) -> Fields:
        seen = {name: format_instant(getattr(self, name)) for name in ("first_seen", "last_seen")}
        return {"id": self.id, "fingerprint": self.fingerprint, "local_id": self.local_id, **seen}

    def written(self, place: Place, over: bytes | None) -> Write:
        return Write(place, packed(self), over, self.ttl_ms, self.last_seen)


def check(memory: Memory, fields: Fields) -> Fields:
    _, [held] = memory.store.read([place_of(fields)])
    known = record_in(held).shown() if held else _UNKNOWN
    fingerprint = _fingerprint(fields, known["fingerprint"])
    status = "unchanged" if fingerprint == known["fingerprint"] else "changed"
    given = {"id": fields["id"], "fingerprint": fingerprint, "item": fields.get("item")}
    return {"status": status if held else "new", **known, **given}


def record(memory: Memory, fields: Fields) -> Fields:
    place, position = place_of(fields), fields.get("position")
    marks = [] if position is None else [watermark_of(fields)]
    for noun in ("local_id", "position"):
        if len(dump(fields.get(noun))) > 1024:
            raise CapabilityError(f"a {noun} has at most 1 KB. Keep more with store.put")

    def decide(now: int, held: bytes | None, mark: bytes | None = None) -> tuple[Json, list[Write]]:
        old = record_in(held) if held else Record(fields["id"], None, None, now, now)
        new = Record(
            fields["id"],
            _fingerprint(fields, old.fingerprint),
            old.local_id if fields.get("local_id") is None else fields["local_id"],
            old.first_seen,
            max(now, old.last_seen),
            ttl_of(fields),
        )
        writes = [new.written(place, held)]
        if marks and (mark is None or _is_past(position, unpacked(mark))):
            writes.append(Write(marks[0], packed(position), mark))
        return [new.first_seen, new.last_seen], writes

    first, last = map(format_instant, memory.change([place, *marks], decide))
    return {"id": fields["id"], "first_seen": first, "last_seen": last}


def touch(memory: Memory, fields: Fields) -> Fields:
    place = place_of(fields)

    def decide(now: int, held: bytes | None) -> tuple[Json, list[Write]]:
        if held is None:
            return False, []
        old = record_in(held)
        return True, [old._replace(last_seen=max(now, old.last_seen)).written(place, held)]

    # A repeat undoes nothing, and receipts for every record of every pass would be most of Redis.
    return {"id": fields["id"], "found": memory.change([place], decide, once=False)}


def forget(memory: Memory, fields: Fields) -> Fields:
    place = place_of(fields)
    found = memory.change([place], lambda now, held: (bool(held), [Write(place, None, held)]))
    return {"id": fields["id"], "found": found}


def unseen(memory: Memory, fields: Fields) -> Fields:
    limit = int(fields.get("limit", _USUAL_LIMIT))
    found = memory.store.entries(table_of(fields), limit + 1, _since(memory, fields["since"]))
    records = [record_in(data).shown() for _, data in found[:limit]]
    return {"records": records, "more": len(found) > limit}


def watermark(memory: Memory, fields: Fields) -> Fields:
    now, [mark] = memory.store.read([watermark_of(fields)])
    position = unpacked(mark, fields.get("default"))
    return {"found": mark is not None, "position": position, "now": format_instant(now)}


def table_of(fields: Fields) -> str:
    return dump(name_of(fields.get("scope", "default"), "a scope")).decode()


def place_of(fields: Fields) -> Place:
    return Place(table_of(fields), name_of(fields["id"], "an id"))


def watermark_of(fields: Fields) -> Place:
    return Place(WATERMARKS, table_of(fields))


def record_in(data: bytes) -> Record:
    return Record(*unpacked(data))


def _fingerprint(fields: Fields, otherwise: str | None) -> str | None:
    """A fingerprint is its own fingerprint, so `record` may be given the value or `check`'s."""
    given = fields.get("fingerprint", otherwise)
    if given is None or (isinstance(given, str) and len(given) <= _LONGEST_FINGERPRINT):
        return given
    return digest(given)


def _since(memory: Memory, written: str) -> int:
    with suppress(ValueError):
        return parse_instant(written)
    try:
        age = parse_duration(written)
    except ValueError:
        forms = "an ISO time with an offset, such as sync.watermark's now, nor a duration like 30d"
        raise CapabilityError(f"since is neither {forms}") from None
    return max(0, memory.store.read([])[0] - age)


def _is_past(position: Json, mark: Json) -> bool:
    """Times and digits are compared for what they mean, since as text 9 would come after 10."""
    for meaning in (parse_instant, _number):
        with suppress(ValueError, TypeError):
            return meaning(position) > meaning(mark)
    if isinstance(position, str) and isinstance(mark, str):
        return position > mark
    raise CapabilityError(
        "of the position and the scope's watermark, one is a number and one is text. "
        "Mend the position, or set the watermark with `wfq memory set`"
    )


def _number(value: Json) -> float:
    number: float = int(value) if isinstance(value, str) else value
    return number
