"""The location and spread of a sample, in whose terms a family states its coordinates and its prior."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mdlsel.arrays import Array, Real, weighted_quantiles

#: The least value of `fold`, and so the reciprocal of the largest shape that a fit can reach.
NEAR_LIMIT = 1e-7


def fold(t: Real) -> Array:
    """sinh²t: a positive number that reaches its limit 0 at t = 0, smoothly, so that Newton's method can stop there."""
    return np.sinh(t) ** 2 + NEAR_LIMIT


def split(t: Real) -> tuple[Array, Array]:
    """sin²t and cos²t: two shares of 1, either of which reaches 0 as `fold` does."""
    return np.sin(t) ** 2 * (1 - 2 * NEAR_LIMIT) + NEAR_LIMIT, np.cos(t) ** 2 * (1 - 2 * NEAR_LIMIT) + NEAR_LIMIT


def around(centre: Real, unit: Real, shift: Real, stretch: Real) -> tuple[Array, Array]:
    """A location and a scale: `centre` and `unit` at the coordinates (0, 0)."""
    return centre + unit * shift, unit * np.exp(stretch)


class Moments:
    """Weighted moments of the values along the last axis. A batch of rows gives a column of results."""

    def __init__(self, x: Array, shares: Array) -> None:
        self.x, self.shares = x, shares

    def average(self, values: Array) -> Real:
        total = values @ self.shares
        return total[:, None] if total.ndim else total

    def of(self, values: Array) -> Moments:
        """The moments of other values with the same weights."""
        return Moments(values, self.shares)

    @cached_property
    def mean(self) -> Real:
        return self.average(self.x)

    @cached_property
    def sd(self) -> Real:
        centred = self.x - self.mean
        size = np.abs(centred[..., :1]) + np.abs(centred[..., -1:]) + 1e-307  # squares of 1e200 would overflow
        return np.sqrt(self.average((centred / size) ** 2) + 1e-300) * (size if size.ndim > 1 else size[0])

    @property
    def positive(self) -> Moments:
        """The values as a family on the positive numbers sees them."""
        return self

    @property
    def unit(self) -> Moments:
        """The values as a family on [0, 1] sees them."""
        return self

    @cached_property
    def logs(self) -> Moments:
        return self.of(np.log(self.x))

    @cached_property
    def negated(self) -> Moments:
        return self.of(-self.x)

    def soft_mean(self, rate: Real) -> Real:
        """ln(mean of e^(rate·x)) / rate: the location that maximises a Gumbel-like likelihood at this rate."""
        top = np.where(rate * (self.x[..., -1:] - self.x[..., :1]) > 0, self.x[..., -1:], self.x[..., :1])
        return top + np.log(self.average(np.exp(rate * (self.x - top)))) / rate


@dataclass(frozen=True)
class Edge:
    """One end of the data, as a bound of a law's support sees it."""

    #: A bound of the support has to lie beyond this value.
    limit: float
    #: Whether an uncensored row of negligible width lies at the limit. If not, the outermost cell starts there.
    sharp: bool
    #: For a sharp edge, the distance to the next value. Otherwise the width of the outermost cell.
    reach: float
    weight: float


class Frame(Moments):
    """A sample's sorted values, with robust measures of them and their two ends."""

    def __init__(self, x: Array, shares: Array, *, spread: float, step: float, low: Edge, high: Edge) -> None:
        super().__init__(x, shares)
        self.spread, self.step, self.low, self.high = spread, step, low, high

    @cached_property
    def median(self) -> float:
        return float(weighted_quantiles(self.x, self.shares, 0.5))

    @cached_property
    def deviation(self) -> float:
        """The mean distance from the median."""
        return float(self.average(np.abs(self.x - self.median))) or self.spread

    @cached_property
    def positive(self) -> Moments:
        """The values, with zeros moved into the positive part of their cell."""
        floor = self.step / 4 or self.x[self.x > 0].min(initial=self.spread) / 2
        return self.of(np.where(self.x > 0, self.x, floor))

    @cached_property
    def unit(self) -> Moments:
        """The values, with zeros and ones moved inside (0, 1)."""
        return self.of(np.minimum(self.positive.x, 1 - min(self.step, 1) / 4 - 1e-16))

    @cached_property
    def mirrored(self) -> Frame:
        low, high = (Edge(-edge.limit, edge.sharp, edge.reach, edge.weight) for edge in (self.high, self.low))
        return Frame(-self.x[::-1], self.shares[::-1].copy(), spread=self.spread, step=self.step, low=low, high=high)

    def moved(self, origin: float, width: float) -> Frame:
        """The frame of (x - origin) / width."""
        low, high = (
            Edge((edge.limit - origin) / width, edge.sharp, edge.reach / width, edge.weight)
            for edge in (self.low, self.high)
        )
        x = (self.x - origin) / width
        return Frame(x, self.shares, spread=self.spread / width, step=self.step / width, low=low, high=high)

    def gap(self, t: Real) -> Array:
        """How far a threshold lies below the lower limit: far away at t = 0, and closing in as t grows."""
        return self.spread / (fold(t) + 1e-3)

    def hard_gap(self, t: Real) -> Array:
        """The same for a bound at which the density jumps. At t = 0 it just takes in the lowest cell."""
        return self.spread * t * t if self.low.sharp else self.low.reach * np.cos(t) ** 2

    @cached_property
    def inside(self) -> Array:
        """The values, moved within the two limits."""
        return np.clip(self.x, self.low.limit, max(self.high.limit, self.low.limit))

    @cached_property
    def from_low(self) -> Array:
        """How far each value lies above the lower limit."""
        return np.maximum(self.x - self.low.limit, 0)
