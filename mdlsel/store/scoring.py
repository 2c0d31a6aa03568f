"""How probable each of many values is under a law."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from mdlsel.arrays import Array, ignoring_overflow
from mdlsel.benchmark.anchors import Anchor
from mdlsel.families.distribution import Distribution, level
from mdlsel.families.interpolant import Interpolant
from mdlsel.families.special import LN2, log_between, logistic_tails

#: Values are scored by the law's own formulas until there have been this many. After that a table serves.
EXACT_ROWS = 1 << 17
#: The table's error: relative in the probabilities, and in nats of surprise.
_TOLERANCE = 1e-9
_PANELS = 512


class Scores(NamedTuple):
    """NaN where the value is missing."""

    #: P(X ≤ x).
    cdf: Array
    #: P(X ≥ x); if two-sided, twice the smaller of the two, and at most 1.
    tail: Array
    #: -log2 of the probability of the value's cell, or of its density at a resolution of 0. Infinite if impossible.
    surprise_bits: Array


class Scorer:
    """Scores batch after batch of values that were recorded at a resolution of `step`."""

    def __init__(self, law: Distribution, step: float, two_sided: bool = False) -> None:
        self._law, self._step, self._two_sided = law, step, two_sided
        self._seen = 0
        self._table: _Table | None = None

    @ignoring_overflow()
    def __call__(self, x: Array) -> Scores:
        self._seen += len(x)
        if self._law.discrete or self._seen <= EXACT_ROWS:
            found = self._exact(x)
        else:
            if self._table is None or self._table.rows < self._seen:
                self._table = _Table(self._law, self._step, 16 * self._seen)
            found = self._table(x)
            rest = np.flatnonzero(np.isnan(found[2]))
            found[:, rest] = self._exact(x[rest])
        cdf, tail, bits = found
        return Scores(cdf, both_tails(cdf, tail) if self._two_sided else tail, bits)

    def _exact(self, x: Array) -> Array:
        """Each distinct value once, as counts and point masses repeat."""
        law, values = self._law, np.unique(x[~np.isnan(x)])
        found = np.full((3, len(values) + 1), np.nan)
        if len(values):
            lower, upper = law.log_tails(values)
            upper = law.log_tails_before(values)[1] if law.discrete or law.atoms else upper
            found[:, :-1] = np.exp(lower), np.exp(upper), 0.0 - log_probability(law, values, self._step) / LN2
        return found.take(values.searchsorted(x), axis=1)


def both_tails(lower: Array, upper: Array) -> Array:
    return np.minimum(2 * np.minimum(lower, upper), 1)


def log_probability(law: Distribution, x: Array, step: float) -> Array:
    """ln P(x - step/2 ≤ X < x + step/2); at a step of 0, the log-density or the log of a point mass."""
    if law.discrete and step <= 1:
        return law.log_density(x)
    low, high = x - step / 2, x + step / 2
    wide = (high > low) & np.isfinite(x)
    found = np.empty(len(x))
    if not wide.all():
        found[~wide] = law.log_density(x[~wide]) + (math.log(step) if step else 0.0)
    if wide.any():
        # The ends of a very narrow cell are rounded, which changes its width.
        found[wide] = law.log_cells(low[wide], high[wide]) + (0 if law.discrete else np.log(step / (high - low)[wide]))
    for atom, mass in law.atoms.items():
        found[x == atom] = np.log(mass) if not step else np.logaddexp(np.log(mass), _around(law, atom, step))
    return np.where(np.isnan(found) | np.isinf(x), -np.inf, found)


def _around(law: Distribution, atom: float, step: float) -> Array:
    """The log probability of a point mass's cell, the mass itself aside."""
    sides = np.array([[atom - step / 2, atom], [np.nextafter(atom, np.inf), atom + step / 2]])
    return np.logaddexp.reduce(log_between(law.log_tails_before(sides[:, 0]), law.log_tails_before(sides[:, 1])))


class _Table:
    """The scores of a continuous law, interpolated on a scale that draws in its tails and spreads out its ends."""

    def __init__(self, law: Distribution, step: float, rows: int) -> None:
        self.rows, self._atoms = rows, list(law.atoms)
        x = np.unique(law.at_levels(np.linspace(-15, 15, 241)))
        x = x[np.isfinite(x) & ~np.isin(x, self._atoms)]
        self._interpolant = None
        if len(x) < 8:
            return
        self._scale = scale = _scale_for(law, x)

        def function(y: Array) -> Array:
            values = scale.at_levels(level(logistic_tails(y)))
            return np.array([level(law.log_tails(values)), log_probability(law, values, step)])

        def expected(y: Array, found: Array) -> Array:
            smaller = np.exp(-np.abs(found[0, [0, -1]])) / 2
            same_side = (found[0, 0] < 0) == (found[0, -1] < 0)
            share = np.where(same_side, np.abs(smaller[0] - smaller[1]), 1 - smaller.sum(0))
            return rows * share

        y = scale.scale(x)[0]
        y = y[np.isfinite(y)]
        self._interpolant = Interpolant(function, lambda *_: np.array(_TOLERANCE), expected, y[0], y[-1], _PANELS)

    def __call__(self, x: Array) -> Array:
        """As `Scorer._exact`, with NaN for the surprise where the table has no answer."""
        if self._interpolant is None:
            return np.full((3, len(x)), np.nan)
        levels, log_p = self._interpolant(self._scale.scale(x)[0])
        for atom in self._atoms:
            log_p[x == atom] = np.nan
        smaller, lower = np.exp(-np.abs(levels)) / 2, levels < 0
        larger = 1 - smaller
        return np.array([np.where(lower, smaller, larger), np.where(lower, larger, smaller), log_p / -LN2])


def _scale_for(law: Distribution, x: Array) -> Anchor:
    """Logarithms of the distances to the ends that the quantiles `x` come near; without such an end, asinh."""
    low, high = law.support()
    first, middle, last = x[np.abs(law.cdf(x) - np.array([[0.1], [0.5], [0.9]])).argmin(1)]
    unit = (last - first) / 2 or (x[-1] - x[0]) / 30
    low, high = (end if abs(end - middle) < 20 * unit else far for end, far in ((low, -math.inf), (high, math.inf)))
    return Anchor(low=low, high=high) if math.isfinite(low) or math.isfinite(high) else Anchor(origin=middle, unit=unit)
