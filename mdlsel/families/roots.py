"""Where a rising function reaches given values, at any scale of the floats."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from mdlsel.arrays import Array, Real

Rising = Callable[[Array], Array]

_SIGN = np.int64(-(2**63))
_SECANT_STEPS = 16


def invert(rising: Rising, targets: Array, low: Real, high: Real) -> Array:
    """The smallest floats in [low, high] at which a rising function reaches the targets.

    The search runs over the floats in their order, so it is exact at any scale and at jumps.
    """
    below = np.broadcast_to(_rank(np.asarray(low, dtype=float)) - np.uint64(1), targets.shape).copy()
    above = np.broadcast_to(_rank(np.asarray(high, dtype=float)), targets.shape).copy()
    parts = 2 ** int(np.clip(math.log2(256 / max(targets.size, 1)), 1, 6))
    rows = np.arange(targets.size)
    while (above - below > 1).any():
        trials = _ranks_between(below, above, parts)
        short = (rising(_unrank(trials).ravel()).reshape(trials.shape) < targets[:, None]) & (trials < above[:, None])
        ladder = np.column_stack([below, trials, above])
        passed = np.logical_and.accumulate(short, axis=1).sum(1)
        below, above = ladder[rows, passed], ladder[rows, passed + 1]
    return _unrank(above) + 0.0


def between(low: Array, high: Array, parts: int) -> Array:
    """Points that cut each interval into parts with as many floats in each: one interval a row."""
    return _unrank(_ranks_between(_rank(low), _rank(high), parts))


def converge(rising: Rising, targets: Array, x: Array, values: Array) -> Array:
    """Roots by inverse quadratic interpolation within a bracket (Brent 1973), for a function that is mostly smooth.

    `x` and `values` have three rows: any third point, then the low and the high end of each bracket.
    """
    found, todo = np.empty(len(targets)), np.arange(len(targets))
    (x0, x1, x2), (e0, e1, e2) = x, values - targets
    low, high = x1, x2
    for _ in range(_SECANT_STEPS):
        slope = (x2 - x1) / (e2 - e1)
        secant = x2 - e2 * slope
        guess = secant + e2 * e1 * (slope - (x1 - x0) / (e1 - e0)) / (e2 - e0)
        inside = (guess >= low) & (guess <= high)
        # The error of the next guess is about the product of the last three.
        done = (e2 == 0) | (inside & (np.abs(e2) < 1e-9) & (np.abs(e2 * e1) < 1e-14))
        done |= (guess == x2) & (np.abs(e1) < 1e-3)
        if not inside.all():
            other = np.where((secant > low) & (secant < high), secant, between(low, high, 2)[:, 0])
            guess = np.where(e2 == 0, x2, np.where(inside, guess, other))
        if done.any():
            found[todo[done]] = guess[done]
            if done.all():
                return found
            todo, guess, x1, x2, e1, e2, low, high = (each[~done] for each in (todo, guess, x1, x2, e1, e2, low, high))
        x0, x1, x2, e0, e1, e2 = x1, x2, guess, e1, e2, rising(guess) - targets[todo]
        low, high = np.where(e2 < 0, guess, low), np.where(e2 < 0, high, guess)
    found[todo] = invert(rising, targets[todo], low, high)
    return found


def _ranks_between(below: Array, above: Array, parts: int) -> Array:
    stride = np.maximum((above - below) // np.uint64(parts), np.uint64(1))
    return np.minimum(below[:, None] + stride[:, None] * np.arange(1, parts, dtype=np.uint64), above[:, None])


def _rank(x: Array) -> Array:
    bits = x.view(np.int64)
    return np.where(bits < 0, ~bits, bits | _SIGN).view(np.uint64)


def _unrank(ranks: Array) -> Array:
    bits = ranks.view(np.int64)
    return np.where(bits < 0, bits & ~_SIGN, ~bits).view(float)
