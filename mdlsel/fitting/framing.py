"""A sample as a family sees it: its frame, and the reasons why a family can't describe it."""

from __future__ import annotations

import math
from functools import lru_cache

import numpy as np

from mdlsel.arrays import Array, weighted_quantiles
from mdlsel.families.combinators import placed
from mdlsel.families.family import Family
from mdlsel.families.fixing import fix
from mdlsel.families.frame import Edge, Frame
from mdlsel.sample.sample import Sample


@lru_cache(maxsize=4)
def frame_of(sample: Sample) -> Frame:
    x, w = sample.coarse.typical
    cells = sample.fine
    low, high, weights = cells.intervals
    sharp = len(cells.x) if not sample.grainy else 0
    left, right = _edge(low, high, weights, sharp, sample.spread), _edge(-high, -low, weights, sharp, sample.spread)
    right = Edge(-right.limit, right.sharp, right.reach, right.weight)
    frame = Frame(x, w / w.sum(), spread=sample.spread, step=sample.step, low=left, high=right)
    frame.median = float(weighted_quantiles(*cells.typical, 0.5))
    return frame


def _edge(low: Array, high: Array, weights: Array, sharp: int, spread: float) -> Edge:
    """The lower end of the cells, of which the first `sharp` are of negligible width."""
    first = int(np.argmin(high))
    if first < sharp:
        distances = high[high > high[first]] - high[first]
        return Edge(float(low[first]), True, float(min(distances.min(initial=spread), spread)), float(weights[first]))
    reach = high[first] - low.min()
    return Edge(float(high[first]), False, float(reach if 0 < reach < math.inf else 30 * spread), float(weights[first]))


def within_bounds(family: Family, sample: Sample) -> Family:
    """A family on [0, 1] stretches between known bounds, and one on the positive numbers starts at the lower."""
    low, high = sample.bounds
    width = high - low if family.domain == "unit" and math.isfinite(high) else 1.0
    if family.domain not in ("positive", "unit") or math.isinf(low) or (low, width) == (0, 1):
        return family
    if any(kind == "lower" for kind in family.params.values()):
        return family
    moved = placed(family.parent or family, low, width)
    return fix(moved, family.fixed) if family.fixed else moved


def objection(family: Family, sample: Sample) -> str | None:
    """Why the family can't describe the sample, if that is plain without a fit."""
    frame, (low, high), free = frame_of(sample), sample.extent, len(family.free)
    if family.discrete and not sample.whole:
        whole = np.array_equal(sample.summary.witnesses, np.rint(sample.summary.witnesses))
        return "counts need a whole resolution of 1 or more" if whole else "the values are not whole numbers"
    if family.domain in ("positive", "counts") and low < 0:
        return "there are negative values"
    if family.domain == "unit" and (low < 0 or high > 1):
        return "values lie outside [0, 1]"
    if not free:
        return None
    if not family.discrete and free > 1:
        flat = all(axis.prior == "edge" for axis in family.axes) and not sample.censored
        if frame.high.limit <= frame.low.limit + 1e-6 * sample.step and not flat:
            return "the rows don't show a spread: all their cells meet in one point"
        if family.domain != "real" and frame.sd < 1e-5 * frame.mean:
            return "the values lie too far from 0 for their spread"
    distinct = len(sample.fine.x) + len(sample.fine.low)
    if distinct <= free and (free > 2 or (free == 2 and family.domain == "counts")):
        return f"{distinct} distinct values are too few for {free} parameters"
    return family.objection(frame) if family.objection else None
