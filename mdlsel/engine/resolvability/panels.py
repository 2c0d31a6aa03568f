"""Expectations under a law, by Gauss rules on panels that each carry their exact probability.

Panels end at quantiles, and the rules work on a scale that is logarithmic toward a bound and in a long tail. So poles
and heavy tails are smooth integrands. Counts are summed one by one where a panel holds few of them.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache, cached_property

import numpy as np
from scipy import special as sp

from mdlsel.arrays import EMPTY, Array, ignoring_overflow
from mdlsel.families.distribution import Distribution
from mdlsel.messages import MdlselError

_HALF = np.array([0.35, 0.8, 1.4, 2.2, 3.3, 5, 7.5, 11, 15, 20, 26, 33, 45, 60, 80, 110, 150, 200])
_LEVELS = np.concatenate([-_HALF[::-1], [0], _HALF])
_ORDER = 10
_MOST_PANELS = 1500
_MOST_ROUNDS = 40


@cache
def gauss_rule(order: int) -> tuple[Array, Array]:
    """Gauss-Legendre nodes and weights on [0, 1]."""
    nodes, weights = np.polynomial.legendre.leggauss(order)
    return (nodes + 1) / 2, weights / 2


class Panels:
    """A law cut into panels. Its point masses are not part of them."""

    @ignoring_overflow()
    def __init__(self, law: Distribution) -> None:
        self.law = law
        self.low, self.high = law.support()
        quantiles = law.at_levels(_LEVELS)
        self.median = float(quantiles[len(_HALF)])
        reaches = (quantiles[::-1] / 2 - quantiles / 2)[len(_HALF) - 2 :: -1]
        self.unit = float(next(iter(reaches[reaches > 0]), 1.0))
        if not law.discrete and not law.atoms and self.unit < 1e-11 * abs(self.median):
            raise MdlselError("the law is too narrow, beside its distance from 0, to be integrated: change the units")
        if law.discrete:
            self.low, self.high = self.low - 1, self.high + 1
        self.edges = self._resolved(self._cuts(np.concatenate([quantiles, list(law.atoms)])))

    def _cuts(self, x: Array) -> Array:
        x = x[np.abs(x) < 1e300]
        if self.law.discrete:
            return np.unique(np.append(x + 0.5, x.min() - 0.5))
        # Next to a bound the floats run out. `remainder` allows for what lies beyond the last.
        inner = [end + side * max(4 * abs(np.spacing(end)), 1e-300) for end, side in ((self.low, 1), (self.high, -1))]
        return np.unique(np.fmin(np.fmax(x, inner[0]), inner[1]))

    def _scale(self, x: Array) -> Array:
        if math.isinf(self.low) and math.isinf(self.high):
            return np.arcsinh((x - self.median) / self.unit)
        above = np.log(x - self.low) if math.isfinite(self.low) else np.zeros(x.shape)
        return above - (np.log(self.high - x) if math.isfinite(self.high) else 0.0)

    def _unscale(self, y: Array) -> tuple[Array, Array]:
        """x, and ln dx/dy."""
        if math.isinf(self.low) and math.isinf(self.high):
            return self.median + self.unit * np.sinh(y), np.logaddexp(y, -y) + math.log(self.unit / 2)
        if math.isinf(self.high):
            return self.low + np.exp(y), y
        if math.isinf(self.low):
            return self.high - np.exp(-y), -y
        width = self.high - self.low
        nearer = width * sp.expit(-np.abs(y))
        return np.where(y < 0, self.low + nearer, self.high - nearer), np.log(nearer * sp.expit(np.abs(y)))

    def _middles(self, start: Array, end: Array) -> Array:
        x = self._unscale(self._scale(start) / 2 + self._scale(end) / 2)[0]
        return np.clip(np.floor(x) + 0.5 if self.law.discrete else x, start, end)

    def _probabilities(self, start: Array, end: Array) -> Array:
        if self.law.atoms:
            start = np.nextafter(start, np.inf)
        return np.nan_to_num(np.exp(self.law.log_cells(start, end)))

    def _terms(self, start: Array, end: Array, order: int) -> tuple[Array, Array]:
        """Nodes, one panel a row, and the logarithms of their weights under the density."""
        nodes, weights = gauss_rule(order)
        first, last = self._scale(start)[:, None], self._scale(end)[:, None]
        x, stretch = self._unscale(first + (last - first) * nodes)
        x, log_widths = np.clip(x, start[:, None], end[:, None]), stretch + np.log((last - first) * weights)
        if self.law.discrete:  # a node between two counts is shared between them
            past = x - np.floor(x)
            x = np.hstack([np.floor(x), np.floor(x) + 1])
            log_widths = np.hstack([log_widths + np.log1p(-past), log_widths + np.log(past)])
            few, each = end - start <= 2 * order, start[:, None] + 0.5 + np.arange(2 * order)
            x[few], log_widths[few] = each[few], np.where(each < end[:, None], 0, -np.inf)[few]
        logs = self.law.log_density(x.ravel()).reshape(x.shape) + log_widths
        return x, np.where(logs < np.inf, logs, -np.inf)

    def _weighted(self, start: Array, end: Array, order: int) -> tuple[Array, Array]:
        x, logs = self._terms(start, end, order)
        shares = np.nan_to_num(np.exp(logs - logs.max(1, keepdims=True)))
        return x, shares * (self._probabilities(start, end) / np.maximum(shares.sum(1), 1))[:, None]

    def _resolved(self, edges: Array) -> Array:
        """Halve the panels whose rule misses their probability: they hide a peak, a gap or a corner."""
        start, end = edges[:-1], edges[1:]
        for _ in range(_MOST_ROUNDS):
            exact, by_rule = self._probabilities(start, end), np.exp(self._terms(start, end, 6)[1]).sum(1)
            middle, miss = self._middles(start, end), np.abs(by_rule - exact)
            split = (miss > 1e-7 * exact + 1e-10) & (start < middle) & (middle < end)
            split &= end - start > 1e-11 * np.abs(middle)
            if not split.any() or len(edges) + split.sum() > _MOST_PANELS / 10:
                break
            edges = np.union1d(edges, middle[split])
            start, end = np.append(start[split], middle[split]), np.append(middle[split], end[split])
        return edges

    def order_for(self, count: int) -> int:
        """The order that gives about so many nodes."""
        return min(max(count // len(self.edges), 3), 96)

    def _split_at(self, cuts: Array) -> tuple[Array, Array]:
        """The two ends of each panel, with these further edges."""
        cuts = cuts[(cuts > self.edges[0]) & (cuts < self.edges[-1])]
        edges = np.union1d(self.edges, np.floor(cuts) + 0.5 if self.law.discrete else cuts)
        return edges[:-1], edges[1:]

    @ignoring_overflow()
    def nodes(self, order: int, least: float = 0.0, cuts: Array = EMPTY) -> tuple[Array, Array]:
        """Sorted values and their probabilities, of which those up to `least` are left out."""
        x, w = (each.ravel() for each in self._weighted(*self._split_at(cuts), order))
        for ends, beyond in self._far_points:
            x, w = np.append(x, ends[1]), np.append(w, math.exp(beyond[1]))
        x, which = np.unique(x[w > least], return_inverse=True)
        return x, np.bincount(which, w[w > least])

    @ignoring_overflow()
    def expectation(self, function: Callable[[Array], Array], cuts: Array = EMPTY, tolerance: float = 1e-13) -> float:
        """E function(X) up to the outermost quantiles. Panels are halved until that changes them no more."""

        def sums(start: Array, end: Array) -> Array:
            x, logs = self._terms(start, end, _ORDER)
            w = np.exp(logs)
            # CDFs can be slow, so they serve only where the floats are too sparse for the rule.
            if (sparse := (end - start < 1e-7 * np.abs(start)) & (not self.law.discrete)).any():
                w[sparse] = self._weighted(start[sparse], end[sparse], _ORDER)[1]
            terms = np.zeros(x.shape)
            terms[w > 0] = w[w > 0] * function(x[w > 0])
            return terms.sum(1)

        start, end = self._split_at(cuts)
        whole, settled = sums(start, end), 0.0
        for _ in range(_MOST_ROUNDS):
            middle = self._middles(start, end)
            start, end = np.append(start, middle), np.append(middle, end)
            halves = sums(start, end)
            both = halves.reshape(2, -1).sum(0)
            unsettled = np.tile(np.abs(both - whole) > tolerance + 1e-11 * np.abs(both), 2)
            settled += halves[~unsettled].sum()
            start, end, whole = start[unsettled], end[unsettled], halves[unsettled]
            if not 0 < len(whole) <= _MOST_PANELS:
                break
        return float(settled + whole.sum())

    def _is_open(self, side: int) -> bool:
        """Whether the panels can leave out any of the density or the counts at this end."""
        bound = (self.low, self.high)[side]
        return math.isinf(bound) or not (self.law.discrete or self.law.atoms)

    @cached_property
    @ignoring_overflow()
    def _far_points(self) -> list[tuple[Array, Array]]:
        """For each tail, its two outermost edges and the logarithm of the probability beyond each."""
        found = []
        usable = self.edges[
            np.isfinite(self.law.log_density(np.floor(self.edges) if self.law.discrete else self.edges))
        ]
        for side, x in enumerate((usable[1::-1], usable[-2:])):
            beyond = self.law.log_tails(x)[side] if side else self.law.log_tails_before(x)[0]
            if len(x) == 2 and -np.inf < beyond[1] < beyond[0] and x[1] not in self.law.atoms and self._is_open(side):
                found.append((np.floor(x) if self.law.discrete else x, beyond))
        return found

    @ignoring_overflow()
    def beyond(self, function: Callable[[Array], Array]) -> float:
        """What lies beyond the outermost panels, for a function that matters there only between -1 and 1."""
        return sum(float(np.clip(function(x[1:])[0], -1, 1)) * math.exp(logs[1]) for x, logs in self._far_points)

    @ignoring_overflow()
    def remainder(self, function: Callable[[Array], Array]) -> float:
        """What lies beyond the outermost panels, if the function grows there as a power of 1/P(beyond).

        From the first power on, the expectation is infinite. Slow growth is taken to be linear in ln P(beyond).
        """
        total = 0.0
        for x, beyond in self._far_points:
            inner, outer = function(x)
            if not outer < np.inf:
                return math.inf
            span, mass = beyond[0] - beyond[1], math.exp(beyond[1])
            power = math.log(outer / inner) / span if 1 < inner < outer else 0.0
            if power > 1 - 1e-4 and span > 0.1:
                return math.inf
            if math.isfinite(inner + outer):
                total += mass * (outer / (1 - power) if 0.2 < power < 1 else outer + (outer - inner) / span)
        return total
