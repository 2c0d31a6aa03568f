"""The one interface of every distribution: a family's member, a mixture, point masses, model 0, an average."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mdlsel.arrays import Array, ignoring_overflow
from mdlsel.families.quantiles import Quantiles
from mdlsel.families.special import LN2, Tails, log1mexp, log_between


class Distribution(ABC):
    """A law on the real line, with scipy's method names.

    A subclass gives `log_density`, `log_tails` and `support`. These work on float arrays, and leave numpy's
    warnings to their callers. Everything else is derived here.
    """

    #: Whether the law lives on the integers, so that `pdf` is a mass.
    discrete: bool = False

    @abstractmethod
    def log_density(self, x: Array) -> Array:
        """The log-density, point masses aside; for a discrete law, the log mass."""

    @abstractmethod
    def log_tails(self, x: Array) -> Tails:
        """ln P(X ≤ x) and ln P(X > x)."""

    @abstractmethod
    def support(self) -> tuple[float, float]:
        """The lowest and the highest possible value."""

    @property
    def atoms(self) -> dict[float, float]:
        """The point masses of a law that is not discrete: value → probability."""
        return {}

    def log_tails_before(self, x: Array) -> Tails:
        """ln P(X < x) and ln P(X ≥ x)."""
        if self.discrete:
            return self.log_tails(np.ceil(x) - 1)
        return self.log_tails(np.where(x == np.inf, x, np.nextafter(x, -np.inf)) if self.atoms else x)

    def log_cells(self, low: Array, high: Array) -> Array:
        """ln P(low ≤ X < high). The density stands in where the difference of two tails would cancel."""
        before, after = self.log_tails_before(low), self.log_tails_before(high)
        log_p = log_between(before, after)
        narrow = ~(log_p > np.minimum(after[0], before[1]) - 11) & (np.isfinite(high - low))
        if self.discrete:
            single = np.ceil(high) - np.ceil(low) == 1
            log_p[single] = self.log_density(np.ceil(low[single]))
            narrow &= ~single & (np.ceil(high) > np.ceil(low))
        if narrow.any():
            middle, width = low[narrow] / 2 + high[narrow] / 2, (high - low)[narrow]
            by_density = self.log_density(np.rint(middle) if self.discrete else middle) + np.log(width)
            holds_atom = np.zeros(len(middle), dtype=bool)
            for value in self.atoms:
                holds_atom |= (low[narrow] <= value) & (value < high[narrow])
            log_p[narrow] = np.where(holds_atom, log_p[narrow], by_density)
        return log_p

    def at_levels(self, levels: Array) -> Array:
        """The smallest values whose `level` reaches each of these: the quantile function, in log space."""
        return self._quantiles(levels - 1e-13 if self._has_steps else levels)

    @cached_property
    def _quantiles(self) -> Quantiles:
        return Quantiles(lambda x: level(self.log_tails(x)), self.support(), self.atoms, self.discrete)

    @property
    def _has_steps(self) -> bool:
        return self.discrete or bool(self.atoms)

    def logpdf(self, x: ArrayLike) -> Any:
        return _elementwise(self.log_density, x)

    def pdf(self, x: ArrayLike) -> Any:
        return _elementwise(lambda v: np.exp(self.log_density(v)), x)

    def logpmf(self, x: ArrayLike) -> Any:
        """ln P(X = x)."""
        with ignoring_overflow():
            return self.logpdf(x) if self.discrete else np.log(self.pmf(x))

    def pmf(self, x: ArrayLike) -> Any:
        """P(X = x)."""
        if self.discrete:
            return self.pdf(x)
        return _elementwise(lambda v: sum((p * (v == at) for at, p in self.atoms.items()), np.zeros(len(v))), x)

    def logcdf(self, x: ArrayLike) -> Any:
        return _elementwise(lambda v: self.log_tails(v)[0], x)

    def logsf(self, x: ArrayLike) -> Any:
        return _elementwise(lambda v: self.log_tails(v)[1], x)

    def cdf(self, x: ArrayLike) -> Any:
        return np.exp(self.logcdf(x))

    def sf(self, x: ArrayLike) -> Any:
        return np.exp(self.logsf(x))

    def ppf(self, p: ArrayLike) -> Any:
        return _elementwise(lambda v: self._at_tails((np.log(v), np.log1p(-v))), p)

    def isf(self, p: ArrayLike) -> Any:
        return _elementwise(lambda v: self._at_tails((np.log1p(-v), np.log(v))), p)

    def _at_tails(self, tails: Tails) -> Array:
        invalid = np.isnan(tails[0] + tails[1])
        return np.where(invalid, np.nan, self.at_levels(np.where(invalid, 0, level(tails))))

    def median(self) -> float:
        return float(self.ppf(0.5))

    def interval(self, confidence: float) -> tuple[float, float]:
        """The central interval of this probability."""
        return float(self.ppf((1 - confidence) / 2)), float(self.isf((1 - confidence) / 2))

    def rvs(self, size: int = 1, random_state: int | np.random.Generator | None = None) -> Array:
        """Random draws."""
        with ignoring_overflow():
            return self.at_levels(np.random.default_rng(random_state).laplace(size=size))

    def mean(self) -> float:
        """The mean: infinite where one tail is too heavy for it, and NaN where both are."""
        return self._moments[0]

    def std(self) -> float:
        return self._moments[1]

    def var(self) -> float:
        return self.std() * self.std()

    @cached_property
    def _moments(self) -> tuple[float, float]:
        from mdlsel.families.features import mean_and_sd

        return mean_and_sd(self)


def level(tails: Tails) -> Array:
    """A probability as the standard Laplace quantile: ln(2·cdf) below the median, and -ln(2·sf) above it.

    Unlike the probability itself, it keeps its precision in both tails.
    """
    return np.where(tails[0] < tails[1], tails[0] + LN2, -tails[1] - LN2)


def level_tails(levels: Array) -> Tails:
    """The inverse of `level`."""
    smaller = -np.abs(levels) - LN2
    larger = log1mexp(smaller)
    return np.where(levels < 0, smaller, larger), np.where(levels < 0, larger, smaller)


def _elementwise(function: Callable[[Array], Array], x: ArrayLike) -> Any:
    values = np.asarray(x, dtype=float)
    with ignoring_overflow():
        return np.where(np.isnan(values), np.nan, function(values.ravel()).reshape(values.shape))[()]
