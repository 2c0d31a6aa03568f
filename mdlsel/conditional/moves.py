"""The structures that are one change away from a given one."""

from collections.abc import Iterator, Mapping
from itertools import combinations

from mdlsel.conditional.terms import SPLINE_SIZES, Factor, Range, Terms, assembled, mains, pairs

HIGHEST_DEGREE = 12
#: What a move changes: one predictor, or the interaction of two.
Slot = tuple[str, ...]


def neighbours(terms: Terms, ranges: Mapping[str, Range], channel: int, near: bool) -> Iterator[tuple[Slot, Terms]]:
    """Add, drop or reshape one main effect, or add or drop one interaction. `near` keeps to the smallest changes."""
    factors, crossed = mains(terms), pairs(terms)
    for name, allowed in ranges.items():
        if name in factors:
            yield (name,), assembled(ranges, {key: each for key, each in factors.items() if key != name}, crossed)
        for factor in _forms(name, allowed, factors.get(name), channel, near):
            if factor != factors.get(name):
                yield (name,), assembled(ranges, {**factors, name: factor}, crossed)
    if channel:
        return
    for pair in combinations(ranges, 2):
        # Among many predictors, an interaction with neither main effect could never pay for its index.
        if len(ranges) <= 20 or factors.keys() & pair:
            yield (
                pair,
                assembled(ranges, {**{name: plain(name, ranges[name]) for name in pair}, **factors}, crossed ^ {pair}),
            )


def plain(name: str, allowed: Range) -> Factor:
    return Factor(name, "category" if allowed.categorical else "power")


def _forms(name: str, allowed: Range, current: Factor | None, channel: int, near: bool) -> Iterator[Factor]:
    if allowed.categorical:
        yield plain(name, allowed)
        return
    size = current.size if current else 0
    below = [each for each in SPLINE_SIZES if each < size]
    above = [each for each in SPLINE_SIZES if each > size]
    if near:
        degrees = [each for each in (size - 1, size, size + 1) if each <= 3 or (current and current.form == "power")]
        splines = [*below[-1:], size, *above[:3:2]] if size > 1 else [4]
    elif current:
        degrees = sorted({1, 2, 3, *range(size - 2, size + 3), *((5, 8, 11) if size > 2 else ())})
        splines = [*below[-2:], size, *above[:2], *above[3:6:2]]
    else:
        degrees, splines = [1, 2, 3], [4, 8, 15]
    for log in (False, True) if allowed.loggable else (False,):
        forms = [Factor(name, "power", each, log) for each in degrees if 0 < each <= (2 if channel else HIGHEST_DEGREE)]
        forms += [
            Factor(name, "spline", each, log) for each in splines if each in SPLINE_SIZES[: 5 if channel else None]
        ]
        if near and log != bool(current and current.log):
            forms = [each for each in forms if each.size == max(size, 1)]
        yield from (each for each in forms if each.size < allowed.distinct)
