"""A reference law times e^h(z), where z is the level of its CDF and h is piecewise linear."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special as sp

from mdlsel.arrays import Array, ignoring_overflow
from mdlsel.families.distribution import Distribution, level
from mdlsel.families.special import LN2, Tails, from_smaller, log_between

#: No density falls further below the largest than this, so that no probability underflows.
_DEEPEST = 300.0


class _Ramp:
    """The lower tail of a density that is exponential between knots, and rises as e^z up to the first."""

    def __init__(self, knots: Array, log_heights: Array) -> None:
        self.knots, self.heights = knots, np.exp(log_heights)
        self.widths = np.diff(knots)
        self.slopes = np.diff(log_heights) / self.widths
        pieces = self.heights[:-1] * self.widths * sp.exprel(np.diff(log_heights))
        self.below = np.cumsum(np.concatenate([self.heights[:1], pieces]))

    def log_tail(self, z: Array) -> Array:
        inside = np.clip(z, self.knots[0], self.knots[-1])
        j = np.searchsorted(self.knots[1:-1], inside)
        into = inside - self.knots[j]
        partial = self.heights[j] * into * sp.exprel(self.slopes[j] * into)
        return np.log(self.below[j] + partial) + np.minimum(z - inside, 0)

    def inverse(self, log_tail: Array) -> Array:
        tail = np.exp(log_tail)
        j = np.searchsorted(self.below[1:-1], tail)
        flat = np.maximum(tail - self.below[j], 0) / self.heights[j]
        bend = np.maximum(self.slopes[j] * flat, -1)
        into = flat * np.where(bend == 0, 1, np.log1p(bend) / bend)
        return self.knots[j] + np.minimum(into, self.widths[j]) + np.minimum(log_tail - np.log(self.below[0]), 0)


@dataclass(frozen=True, eq=False)
class Warped(Distribution):
    """f(x) = g(x)·exp(h(z) - ψ) for z the level of G(x) (Toda 2011, 2.3). The CDF, quantiles and ψ are closed forms.

    h takes the values `tilt` at the rising levels `knots`, one of which is 0, and is constant beyond them.
    """

    base: Distribution
    knots: Array
    tilt: Array

    @property
    def discrete(self) -> bool:  # type: ignore[override]
        return self.base.discrete

    @cached_property
    @ignoring_overflow()
    def _log_heights(self) -> Array:
        """The log-density of z at the knots."""
        logs = self.tilt - np.abs(self.knots)
        logs = np.maximum(logs - logs.max(), -_DEEPEST)
        return logs - np.log(_Ramp(self.knots, logs).below[-1] + np.exp(logs[-1]))

    @cached_property
    def _ramps(self) -> tuple[_Ramp, _Ramp]:
        return _Ramp(self.knots, self._log_heights), _Ramp(-self.knots[::-1], self._log_heights[::-1])

    @cached_property
    @ignoring_overflow()
    def _middle(self) -> float:
        return float(self._ramps[0].inverse(np.array([-LN2]))[0])

    def log_ratio(self, z: Array) -> Array:
        """h - ψ at these levels of the reference."""
        return np.interp(z, self.knots, self._log_heights + np.abs(self.knots) + LN2)

    def _warp(self, tails: Tails) -> Tails:
        z = level(tails)
        lower = z < self._middle
        smaller = np.empty(z.shape)
        smaller[lower], smaller[~lower] = self._ramps[0].log_tail(z[lower]), self._ramps[1].log_tail(-z[~lower])
        return from_smaller(smaller, lower)

    def log_tails(self, x: Array) -> Tails:
        return self._warp(self.base.log_tails(x))

    def log_density(self, x: Array) -> Array:
        own, after = self.base.log_density(x), self.base.log_tails(x)
        if not self.discrete:
            return own + self.log_ratio(level(after))
        return self._log_masses(own, self.base.log_tails_before(x), after)

    def _log_masses(self, own: Array, before: Tails, after: Tails) -> Array:
        """The warped probability of steps in the reference's CDF. The ratio stands in where the tails would cancel."""
        low, high = self._warp(before), self._warp(after)
        between = log_between(low, high)
        clear = (own > np.minimum(after[0], before[1]) - 14) & (between > np.minimum(high[0], low[1]) - 28)
        by_ratio = own + self.log_ratio(level(before) / 2 + level(after) / 2)
        return np.where(own == -np.inf, own, np.where(clear, between, by_ratio))

    @cached_property
    @ignoring_overflow()
    def atoms(self) -> dict[float, float]:
        if not self.base.atoms:
            return {}
        x, p = np.array(list(self.base.atoms.items())).T
        masses = np.exp(self._log_masses(np.log(p), self.base.log_tails_before(x), self.base.log_tails(x)))
        return dict(zip(x.tolist(), masses.tolist(), strict=True))

    def at_levels(self, levels: Array) -> Array:
        levels = levels - 1e-12 * self._has_steps
        lower = levels < 0
        z = np.empty(levels.shape)
        z[lower] = self._ramps[0].inverse(levels[lower] - LN2)
        z[~lower] = -self._ramps[1].inverse(-levels[~lower] - LN2)
        return self.base.at_levels(z)

    def support(self) -> tuple[float, float]:
        return self.base.support()
