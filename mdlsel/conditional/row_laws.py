"""The laws that a conditional model gives to particular rows."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from mdlsel.arrays import Array, ignoring_overflow
from mdlsel.conditional.laws import Law
from mdlsel.conditional.rows import unlinked
from mdlsel.conditional.segments import Tilted
from mdlsel.families.distribution import level
from mdlsel.families.roots import invert
from mdlsel.families.special import Tails, log_between


@dataclass(frozen=True, eq=False)
class RowLaws:
    """One law for each row, with scipy's method names. The last axis of an argument runs over the rows.

    A model without predictors has a single law, which serves any number of rows.
    """

    law: Law
    channels: list[Array]
    known: Array
    tilt: Tilted | None = None

    @property
    def discrete(self) -> bool:
        return self.law.family.discrete

    @cached_property
    @ignoring_overflow()
    def _params(self) -> list[Array]:
        return [np.broadcast_to(each, self.known.shape) for each in self.law.params(*self.channels)]

    def _broadcast(self, y: ArrayLike) -> Array:
        return np.asarray(y, dtype=float) + np.zeros(self.known.shape)

    def _answer(self, values: Array, y: ArrayLike = 0.0) -> Array:
        return np.where(self.known & ~np.isnan(y), values, np.nan)

    def _reference_tails(self, y: Array) -> Tails:
        lower, upper = self.law.family.log_tails(np.floor(y) if self.discrete else y, *self._params)
        lost = np.isnan(lower) | np.isnan(upper)  # a formula overflowed, at the far end of the floats
        side = y < unlinked(self.law.link, self.channels[0])
        return np.where(lost, np.where(side, -np.inf, 0), lower), np.where(lost, np.where(side, 0, -np.inf), upper)

    def _tails(self, y: Array) -> Tails:
        tails = self._reference_tails(y)
        return self.tilt.log_tails(level(tails)) if self.tilt else tails

    @ignoring_overflow()
    def log_tails(self, y: ArrayLike) -> Tails:
        """ln P(Y ≤ y) and ln P(Y > y)."""
        lower, upper = self._tails(self._broadcast(y))
        return self._answer(lower, y), self._answer(upper, y)

    @ignoring_overflow()
    def logpdf(self, y: ArrayLike) -> Array:
        """The log-density, or the log mass of a count or a class."""
        at = self._broadcast(y)
        if self.tilt and self.discrete:
            found = log_between(self._tails(at - 1), self._tails(at))
        else:
            found = self.law.family.log_density(at, *self._params)
            found = found + self.tilt.log_ratio(level(self._reference_tails(at))) if self.tilt else found
        return self._answer(np.where(at == np.floor(at), found, -np.inf) if self.discrete else found, y)

    @ignoring_overflow()
    def log_cells(self, low: ArrayLike, high: ArrayLike) -> Array:
        """ln P(low ≤ Y < high). The density stands in where the difference of two tails would cancel."""
        ends = [np.ceil(self._broadcast(end)) - 1 if self.discrete else self._broadcast(end) for end in (low, high)]
        before, after = self.log_tails(ends[0]), self.log_tails(ends[1])
        found, width, middle = log_between(before, after), ends[1] - ends[0], ends[0] / 2 + ends[1] / 2
        narrow = ~(found > np.minimum(after[0], before[1]) - 11) & np.isfinite(width)
        if narrow.any():
            found = np.where(narrow, self.logpdf(np.ceil(middle) if self.discrete else middle) + np.log(width), found)
        return self._answer(found, np.add(low, 0.0))

    @ignoring_overflow()
    def log_probability(self, y: ArrayLike, step: float) -> Array:
        """ln P(y - step/2 ≤ Y < y + step/2); at a step of 0, the log-density."""
        at = self._broadcast(y)
        if step <= self.discrete:
            return self.logpdf(at)
        low, high = at - step / 2, at + step / 2
        # The ends of a very narrow cell are rounded, which changes its width.
        return np.where(
            high > low, self.log_cells(low, high) + np.log(step / (high - low)), self.logpdf(at) + np.log(step)
        )

    def pdf(self, y: ArrayLike) -> Array:
        return np.exp(self.logpdf(y))

    def cdf(self, y: ArrayLike) -> Array:
        return np.exp(self.log_tails(y)[0])

    def sf(self, y: ArrayLike) -> Array:
        return np.exp(self.log_tails(y)[1])

    @ignoring_overflow()
    def ppf(self, p: ArrayLike) -> Array:
        shares = self._broadcast(p)
        return self._at_levels(level((np.log(shares), np.log1p(-shares))))

    def median(self) -> Array:
        return self.ppf(0.5)

    def rvs(self, size: int | None = None, random_state: int | np.random.Generator | None = None) -> Array:
        """One draw for each row, or `size` of them."""
        shape = self.known.shape if size is None else (size, *self.known.shape)
        return self._at_levels(np.random.default_rng(random_state).laplace(size=shape))

    @ignoring_overflow()
    def _at_levels(self, levels: Array) -> Array:
        def rising(y: Array) -> Array:
            trials = np.moveaxis(y.reshape(*levels.shape, -1), -1, 0)
            return np.moveaxis(level(self._tails(trials)), 0, -1).ravel()

        low, high = (0.0, 1.0) if self.law.binary else self.law.family.support()
        found = invert(rising, levels.ravel() - 1e-13 * self.discrete, low, high).reshape(levels.shape)
        return self._answer(np.where(levels == np.inf, high, found), levels)

    @ignoring_overflow()
    def grid(self, points: int, reach: float = 3.0) -> Array:
        """Values that cover each row's law, out to sinh(reach) standard deviations on the scale of the link."""
        if self.law.binary:
            return self._broadcast([[-1], [0], [1]])
        sd = 1 / np.sqrt(self.law.information(*self.channels)[0])
        sd = np.minimum(sd, 1.5) if self.discrete else sd
        y = unlinked(self.law.link, self.channels[0] + sd * np.sinh(np.linspace(-reach, reach, points))[:, None])
        y = np.minimum(y, 1e300)
        return np.vstack([self._broadcast(-1), np.floor(y)]) if self.discrete else y

    @ignoring_overflow()
    def log_masses(self, edges: Array) -> Array:
        """ln P(a < Y ≤ b) for each two neighbouring edges."""
        lower, upper = self._tails(edges)
        log_p = log_between((lower[:-1], upper[:-1]), (lower[1:], upper[1:]))
        return np.where(np.isnan(log_p), -np.inf, log_p)

    @ignoring_overflow()
    def mean(self) -> Array:
        """The conditional mean: of a binary response, the probability of its second class. NaN where it has none."""
        if not self.tilt:
            return self._answer(self.law.mean(*self.channels))
        edges = self.grid(400, 7.0)
        masses, middles = np.exp(self.log_masses(edges)), edges[:-1] / 2 + edges[1:] / 2 + 0.5 * self.discrete
        mean = (masses * middles).sum(0) / masses.sum(0)
        if self.law.name == "student-t":
            mean = np.where(np.exp(self.channels[2]) * self.tilt.tail_rates.min(0) > 1, mean, np.nan)
        return self._answer(mean)
