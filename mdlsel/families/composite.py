"""Distributions made of others: a point, a mixture, a truncation, a rounding."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mdlsel.arrays import Array, ignoring_overflow
from mdlsel.families.distribution import Distribution, level, level_tails
from mdlsel.families.quantiles import MANY
from mdlsel.families.special import Tails, from_smaller, log_between, logsumexp


@dataclass(frozen=True, eq=False)
class Point(Distribution):
    """All the probability at one value."""

    value: float
    discrete: bool = False

    @property
    def atoms(self) -> dict[float, float]:
        return {} if self.discrete else {self.value: 1.0}

    def log_density(self, x: Array) -> Array:
        return np.where((x == self.value) & self.discrete, 0.0, -np.inf)

    def log_tails(self, x: Array) -> Tails:
        return np.where(x >= self.value, 0.0, -np.inf), np.where(x >= self.value, -np.inf, 0.0)

    def at_levels(self, levels: Array) -> Array:
        return np.full(len(levels), float(self.value))

    def support(self) -> tuple[float, float]:
        return self.value, self.value


@dataclass(frozen=True, eq=False)
class Mixture(Distribution):
    """Σ weight·part. The weights are positive and add up to 1."""

    weights: tuple[float, ...]
    parts: tuple[Distribution, ...]

    @cached_property
    def discrete(self) -> bool:  # type: ignore[override]
        return all(part.discrete for part in self.parts)

    @cached_property
    def atoms(self) -> dict[float, float]:
        found: dict[float, float] = {}
        for weight, part in zip(self.weights, self.parts, strict=True):
            for value, probability in part.atoms.items():
                found[value] = found.get(value, 0.0) + weight * probability
        return found

    def _sum(self, logs: list[Array]) -> Array:
        return logsumexp(np.array(logs) + np.log(self.weights)[:, None])

    def log_density(self, x: Array) -> Array:
        return self._sum([part.log_density(x) for part in self.parts])

    def log_tails(self, x: Array) -> Tails:
        tails = [part.log_tails(x) for part in self.parts]
        lower, upper = self._sum([each[0] for each in tails]), self._sum([each[1] for each in tails])
        return from_smaller(np.minimum(lower, upper), lower < upper)

    def log_cells(self, low: Array, high: Array) -> Array:
        return self._sum([part.log_cells(low, high) for part in self.parts])

    def rvs(self, size: int = 1, random_state: int | np.random.Generator | None = None) -> Array:
        """Each draw picks a part first, as the parts are far cheaper to invert than their sum."""
        rng, draws = np.random.default_rng(random_state), np.empty(size)
        picks = np.cumsum(self.weights)[:-1].searchsorted(rng.random(size), side="right")
        for index, part in enumerate(self.parts):
            rows = picks == index
            draws[rows] = part.rvs(int(rows.sum()), rng)
        return draws

    def support(self) -> tuple[float, float]:
        ends = [part.support() for part in self.parts]
        return min(low for low, _ in ends), max(high for _, high in ends)


def mix(weights: Array, parts: list[Distribution]) -> Distribution:
    """The mixture of the parts that have weight. Where some are discrete, the others are rounded to join them."""
    kept = [(float(weight), part) for weight, part in zip(weights, parts, strict=True) if weight > 0]
    if len(kept) == 1:
        return kept[0][1]
    total, discrete = sum(weight for weight, _ in kept), any(part.discrete for _, part in kept)
    laws = tuple(Rounded(part) if discrete and not part.discrete else part for _, part in kept)
    return Mixture(tuple(weight / total for weight, _ in kept), laws)


@dataclass(frozen=True, eq=False)
class Truncated(Distribution):
    """A law given that low ≤ X ≤ high."""

    base: Distribution
    low: float = -math.inf
    high: float = math.inf

    @property
    def discrete(self) -> bool:  # type: ignore[override]
        return self.base.discrete

    @cached_property
    @ignoring_overflow()
    def _ends(self) -> tuple[Tails, Tails, float]:
        low, high = self.base.log_tails_before(np.array([self.low])), self.base.log_tails(np.array([self.high]))
        return low, high, float(log_between(low, high)[0])

    @property
    def atoms(self) -> dict[float, float]:
        kept = math.exp(self._ends[2])
        return {at: p / kept for at, p in self.base.atoms.items() if self.low <= at <= self.high}

    def log_density(self, x: Array) -> Array:
        return np.where((x < self.low) | (x > self.high), -np.inf, self.base.log_density(x) - self._ends[2])

    def log_tails(self, x: Array) -> Tails:
        low, high, kept = self._ends
        here = self.base.log_tails(x)
        lower = np.where(x < self.low, -np.inf, log_between(low, here) - kept)
        upper = np.where(x >= self.high, -np.inf, log_between(here, high) - kept)
        return from_smaller(np.minimum(lower, upper), lower < upper)

    def at_levels(self, levels: Array) -> Array:
        (cut_below, _), (_, cut_above), kept = self._ends
        if len(levels) >= MANY and kept < -2:  # too few of the base's tabulated levels would be of use
            return super().at_levels(levels)
        lower, upper = level_tails(levels)
        found = self.base.at_levels(
            level((np.logaddexp(cut_below, lower + kept), np.logaddexp(cut_above, upper + kept)))
        )
        low, high = self.support()
        return np.where(np.isinf(levels), np.where(levels < 0, low, high), np.clip(found, low, high))

    def support(self) -> tuple[float, float]:
        low, high = self.base.support()
        ends = (np.ceil(self.low), np.floor(self.high)) if self.discrete else (self.low, self.high)
        return float(max(low, ends[0])), float(min(high, ends[1]))


def within(law: Distribution, low: float, high: float) -> Distribution:
    """The law, cut to these bounds if it reaches beyond them."""
    own_low, own_high = law.support()
    return law if own_low >= low and own_high <= high else Truncated(law, low, high)


@dataclass(frozen=True, eq=False)
class Rounded(Distribution):
    """A law rounded to the nearest integer."""

    base: Distribution
    discrete = True

    def log_density(self, x: Array) -> Array:
        return np.where(x == np.rint(x), self.base.log_cells(x - 0.5, x + 0.5), -np.inf)

    def log_tails(self, x: Array) -> Tails:
        return self.base.log_tails_before(np.floor(x) + 0.5)

    def at_levels(self, levels: Array) -> Array:
        return np.clip(np.floor(self.base.at_levels(levels - 1e-11) + 0.5), *self.support())

    def support(self) -> tuple[float, float]:
        low, high = self.base.support()
        return float(np.floor(low + 0.5)), float(np.ceil(high - 0.5))
