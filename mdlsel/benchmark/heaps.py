"""Heaps on round numbers, read as rows that were rounded more coarsely (Heitjan and Rubin 1990)."""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np

from mdlsel.arrays import Array
from mdlsel.sample.lattice import find_lattice
from mdlsel.sample.sample import UNLIMITED, Sample
from mdlsel.sample.summary import Points


def without_heaps(sample: Sample) -> Sample:
    """The sample with the excess rows of each round value moved into an interval as wide as that value is round."""
    if sample.summary.exact.w.size < sample.rows - sample.censored:
        # Ties are heaps too, where the stated resolution is finer than that of the values.
        step = find_lattice(sample.summary.witnesses, sample.rows).step
        if step > 1.5 * sample.step:
            return replace(sample, step=step)
    if not sample.heaping:
        return sample
    x, w = sample.summary.exact.x, sample.summary.exact.w
    movable = ~np.isin(x, sample.masses)
    steps = _round_steps(sample.step, sample.heaping)
    # Row i holds the weight that was rounded to the i-th step or a coarser one.
    tiers = [w]
    for finer, coarser in pairwise(steps):
        on = np.flatnonzero(movable & (np.abs(x / coarser - np.rint(x / coarser)) < 1e-6))
        beside = sum(_weight_at(x, tiers[-1], x[on] + side, sample.step) for side in (-finer, finer)) / 2
        tiers.append(np.bincount(on, np.maximum(tiers[-1][on] - beside, 0), len(x)))
    kept, *moved = -np.diff(tiers, axis=0, append=0)
    low, high = UNLIMITED if sample.window is None else sample.window[0]
    between = [sample.summary.between]
    for step, weights in zip(steps[1:], moved, strict=True):
        cells = np.column_stack([np.maximum(x - step / 2, low), np.minimum(x + step / 2, high), weights])
        between.append(cells[weights > 0])
    exact = Points(x[kept > 0], kept[kept > 0])
    return replace(sample, summary=replace(sample.summary, exact=exact, between=np.concatenate(between)))


def _round_steps(step: float, heaping: float) -> list[float]:
    """The resolution, then each of 5, 10, 50, ... up to the heaping that is a multiple of the one before."""
    steps = [step]
    for power in range(math.floor(math.log10(step)), math.ceil(math.log10(heaping)) + 1):
        for coarser in (float(f"1e{power}"), float(f"5e{power}")):
            ratio = coarser / steps[-1]
            if ratio > 1.5 and abs(ratio - round(ratio)) < 1e-6 and coarser <= heaping:
                steps.append(coarser)
    return steps


def _weight_at(x: Array, w: Array, values: Array, step: float) -> Array:
    found = np.minimum(np.searchsorted(x, values - step / 2), len(x) - 1)
    return np.where(np.abs(x[found] - values) < step / 2, w[found], 0)
