"""One shape of objects or lists against another, member by member."""

from collections.abc import Callable, Iterator
from typing import TypeAlias

from wfq.definition.connections.fit import CHECKED, Fit, clash, doubt, worst
from wfq.definition.connections.shapes import Shape, forbids, is_untyped
from wfq.definition.connections.terms import Terms
from wfq.definition.connections.wording import sized

Compare: TypeAlias = Callable[[Terms, Terms], Fit]

# Keywords that tie members to one another. Only a source that repeats one is known to meet it.
ENTANGLING = {"object": ("dependencies", "propertyNames"), "array": ("contains", "uniqueItems")}


def container_fit(source: Shape, target: Shape, compare: Compare) -> Fit:
    members = _fields if source.kind == "object" else _items
    fits = [*members(source, target, compare), _size(source, target), *_ties(source, target)]
    return worst(fits)


def _fields(source: Shape, target: Shape, compare: Compare) -> Iterator[Fit]:
    for name in source.named | target.named:
        given, wanted = source.member(name), target.member(name)
        promised, needed = source.promises(name), target.promises(name)
        fits = []
        if forbids(given):
            fits = [clash("is required", "is never there")] if needed else []
        elif forbids(wanted):
            fit = clash if promised else doubt
            fits = [fit("is not allowed", "is always there" if promised else "may be there")]
        else:
            if needed and not promised:
                fits.append(doubt("is required", "is not promised"))
            if name in source.named or not is_untyped(given):
                fits.append(compare(given, wanted))
        if (fit_of_field := worst(fits)).verdict != "checked":
            yield fit_of_field.located(given, wanted).inside(name, promised or needed)
    yield _other_fields(source, target, compare)


def _other_fields(source: Shape, target: Shape, compare: Compare) -> Fit:
    given, wanted = source.other_fields(), target.other_fields()
    if forbids(given):
        return CHECKED
    if forbids(wanted):
        return doubt("allows no other fields", "may have more")
    if target.said("patternProperties"):
        return doubt("has patternProperties", "may have fields that break them")
    return compare(given, wanted).inside("*", False)


def _items(source: Shape, target: Shape, compare: Compare) -> Iterator[Fit]:
    for index in range(max(source.positions, target.positions) + 1):
        if index < min(source.size[1], target.size[1]):
            fit = compare(source.member(index), target.member(index))
            yield fit.inside(index, source.promises(index) or target.promises(index))


def _size(source: Shape, target: Shape) -> Fit:
    (fewest, most), (least_wanted, most_wanted) = source.size, target.size
    if least_wanted <= fewest and most <= most_wanted:
        return CHECKED
    fit = clash if most < least_wanted or most_wanted < fewest else doubt
    return fit(f"expects {sized(target)}", f"is {sized(source)}")


def _ties(source: Shape, target: Shape) -> Iterator[Fit]:
    for word in ENTANGLING[target.kind]:
        given = [term.member(word) for term in source.terms if word in term.schema]
        for wanted in (term.member(word) for term in target.terms if word in term.schema):
            if word == "uniqueItems" and (not wanted.schema or source.size[1] <= 1):
                continue
            if not any(map(wanted.means, given)):
                yield doubt(f"has {word}", "does not promise the same")
