"""Where a law and the rows part: the ranges whose counts are furthest from what is expected."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from scipy import special as sp

from mdlsel.arrays import Array, ignoring_overflow
from mdlsel.engine.ranking import Model, Record
from mdlsel.families.composite import within
from mdlsel.families.special import log_between
from mdlsel.sample.empirical import Empirical
from mdlsel.sample.sample import Sample

_MOST_REGIONS = 3
#: The nats by which a range has to stand out, and what it costs to name its second end.
_CLEAR, _SECOND_END = 6.0, 2.5
_EDGES = 160


@dataclass(frozen=True)
class Region:
    """The values above `low` and up to `high`, with the rows that were seen and expected among them."""

    low: float
    high: float
    observed: float
    expected: float
    #: The only value in the region that could have been recorded, if there is just one.
    value: float | None = None

    def record(self) -> Record:
        return dict(vars(self))


@ignoring_overflow()
def regions(sample: Sample, rows: Empirical, model: Model, misses: bool) -> tuple[Region, ...]:
    """Disjoint ranges, the most surprising first, by the binomial likelihood ratio (Kulldorff 1997)."""
    values = cut_points(rows.thinned(), sample.masses)
    lower, upper = within(model.distribution, *rows.window).log_tails(values + rows.step / 2)
    first, last = np.triu_indices(len(values), 1)
    log_expected = np.minimum(log_between((lower[first], upper[first]), (lower[last], upper[last])), 0)
    shares = np.append(rows.share_up_to(values[:-1]), 1)
    seen, expected = shares[last] - shares[first], np.exp(log_expected)
    exposure = exposure_within(rows, values, first, last)
    # Ranges end at rows, and so do fitted bounds: an excess of one row there is no evidence.
    free = ((first > 0) & (last < len(values) - 1)) | model.fit.fitted_edge
    sure = np.where(seen > expected, np.maximum(seen - free * (1 + 1e-9) / exposure, expected), seen)
    surprise = sp.xlogy(sure, sure) - np.where(sure > 0, sure * log_expected, 0) + sp.rel_entr(1 - sure, 1 - expected)
    if not rows.counted:  # Turnbull's estimate is too rough for any but the tails, and for those only as a hint
        surprise[(first > 0) & (last < len(values) - 1) | (not misses)] = -np.inf
    counts = exposure * sample.inflation
    chosen = most_surprising(values, first, last, exposure * surprise, seen, misses)
    return tuple(
        region(values[first[i]], values[last[i]], counts[i] * seen[i], counts[i] * expected[i], rows.step)
        for i in chosen
    )


def cut_points(rows: Empirical, masses: tuple[float, ...] = ()) -> Array:
    """Values at which to cut the line, with both infinities. The tails are cut more finely, and masses cut out."""
    shares = sp.expit(np.linspace(-1, 1, _EDGES) * math.log(2 * rows.n))
    shares = np.concatenate([shares, np.linspace(0, 1, 41)])
    starts = np.concatenate([rows.x[[0, -1]], masses, rows.x[np.diff(rows.cdf, prepend=0) > max(0.02, 1.5 / rows.n)]])
    starts = starts if rows.counted else starts[:0]
    before = np.minimum(starts - rows.step, np.nextafter(starts, -np.inf))
    # x - step can miss the previous value by a rounding error.
    previous = rows.x[np.maximum(np.searchsorted(rows.x, starts) - 1, 0)]
    before = np.where(np.abs(before - previous) < rows.step / 2, previous, before)
    values = rows.x[np.searchsorted(rows.cdf, shares * rows.cdf[-1] * (1 - 1e-12))]
    values = np.unique(np.concatenate([values, starts, before, [-np.inf, np.inf]]))
    return values[np.append(np.diff(values) > rows.step / 2, True)]


def exposure_within(rows: Empirical, values: Array, first: Array, last: Array) -> Array:
    """The rows that were followed far enough to tell whether they lie in each range."""
    return rows.exposure_at(np.where(last == len(values) - 1, values[first], values[last]))


def most_surprising(values: Array, first: Array, last: Array, nats: Array, seen: Array, misses: bool) -> list[int]:
    """Indices of disjoint ranges. A range that holds most rows is left to its complement, which says the same.

    Where the law is known to miss, there is at least one. Otherwise a range has to stand out twice as clearly.
    """
    inner = (first > 0) & (last < len(values) - 1)
    merit = np.nan_to_num(nats, posinf=1e300, neginf=-1e300) * np.where(inner, 0.9, 1) - _SECOND_END * inner
    merit[(seen > 0.5) & (last - first > 1)] = -np.inf
    chosen: list[int] = []
    while len(chosen) < _MOST_REGIONS:
        best = int(merit.argmax())
        if merit[best] < (2 * _CLEAR if not misses else _CLEAR if chosen else -_SECOND_END):
            break
        chosen.append(best)
        merit[(first < last[best]) & (last > first[best])] = -np.inf
    return chosen


def region(low: float, high: float, observed: float, expected: float, step: float) -> Region:
    single = high - low < 1.5 * step or np.nextafter(low, np.inf) == high
    return Region(float(low), float(high), float(observed), float(expected), float(high) if single else None)
