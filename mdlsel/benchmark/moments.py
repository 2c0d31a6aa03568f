"""Toda's (2011) optimum information estimator: the flattest density on an interval that has the sample's moments."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.polynomial import legendre, polynomial

from mdlsel.arrays import Array, ignoring_overflow, weighted_quantiles
from mdlsel.benchmark.dual import Tally, overlaps, solve_dual
from mdlsel.benchmark.law import Model0, is_counts, neighbourhood
from mdlsel.coding.criteria import LN2, parameter_bits
from mdlsel.families.composite import Rounded
from mdlsel.families.distribution import Distribution, level_tails
from mdlsel.families.special import Tails, from_smaller, logsumexp
from mdlsel.fitting.fit import Coded, Fit
from mdlsel.fitting.likelihood import log_likelihood
from mdlsel.sample.cells import Cells
from mdlsel.sample.sample import Limits, Sample

HIGHEST_ORDER = 10
_NODES, _WEIGHTS = legendre.leggauss(8)
_ROUNDS = 5


def _quadrature(low: Array, high: Array) -> tuple[Array, Array]:
    """Gauss-Legendre nodes and weights, one interval a column."""
    return low + (high - low) * (_NODES[:, None] + 1) / 2, (high - low) * _WEIGHTS[:, None] / 2


@dataclass(frozen=True, eq=False)
class MaxEntropy(Distribution):
    """f(x) = exp(Σ λ_a·t^a - ψ) for t = (x - centre) / scale and a = 1, 2, ... (Toda 2011, 2.3).

    It lives between the first and the last of `edges`, which bound the panels that it is integrated on.
    """

    centre: float
    scale: float
    multipliers: Array
    edges: Array

    def standardise(self, x: Array) -> Array:
        return (x - self.centre) / self.scale

    def _exponent(self, t: Array) -> Array:
        return polynomial.polyval(t, np.append(0, self.multipliers))

    def log_integrals(self, low: Array, high: Array) -> Array:
        """Of the unnormalised density, each by one Gauss rule."""
        t, weights = _quadrature(self.standardise(low), self.standardise(high))
        return logsumexp(self._exponent(t) + np.log(weights)) + math.log(self.scale)

    @cached_property
    @ignoring_overflow()
    def _sums(self) -> Tails:
        """The logarithms of the integrals below and above each edge."""
        panels = self.log_integrals(self.edges[:-1], self.edges[1:])
        below, above = np.logaddexp.accumulate(panels), np.logaddexp.accumulate(panels[::-1])[::-1]
        return np.append(-np.inf, below), np.append(above, -np.inf)

    @property
    def log_normaliser(self) -> float:
        return float(self._sums[0][-1])

    def log_density(self, x: Array) -> Array:
        return np.where(
            (x < self.edges[0]) | (x > self.edges[-1]),
            -np.inf,
            self._exponent(self.standardise(x)) - self.log_normaliser,
        )

    def log_tails(self, x: Array) -> Tails:
        x = np.clip(x, *self.support())
        j = np.searchsorted(self.edges[1:-1], x)
        below, above = self._sums[0][j], self._sums[1][j + 1]
        lower = below < above
        rest = self.log_integrals(np.where(lower, self.edges[j], x), np.where(lower, x, self.edges[j + 1]))
        own = np.logaddexp(np.where(lower, below, above), rest) - self.log_normaliser
        return from_smaller(np.minimum(own, 0), lower)

    def at_levels(self, levels: Array) -> Array:
        """Newton's method within the panel, on the logarithm of the smaller tail."""
        lower, (below, above) = levels < 0, np.subtract(self._sums, self.log_normaliser)
        wanted = np.minimum(*level_tails(levels))
        j = np.where(lower, np.searchsorted(below[1:-1], wanted), np.searchsorted(-above[1:-1], -wanted))
        low, high = self.edges[j], self.edges[j + 1]
        x, todo = np.where(np.isinf(levels), np.where(lower, low, high), (low + high) / 2), np.isfinite(levels)
        for _ in range(60):
            if not todo.any():
                break
            here, tail = x[todo], np.where(lower[todo], *self.log_tails(x[todo]))
            excess = (tail - wanted[todo]) * np.where(lower[todo], 1, -1)
            low[todo], high[todo] = np.where(excess < 0, here, low[todo]), np.where(excess < 0, high[todo], here)
            moved = here - excess * np.exp(tail - self.log_density(here))
            inside = (moved >= low[todo]) & (moved <= high[todo])
            x[todo] = np.where(inside, moved, (low[todo] + high[todo]) / 2)
            todo[todo] = (x[todo] != here) & ~(np.abs(excess) < 1e-8)
        return x

    def support(self) -> tuple[float, float]:
        return float(self.edges[0]), float(self.edges[-1])


def interval(sample: Sample) -> Limits:
    """The paper's compact set: the stated limits, or else the data's range widened by 1/√n of it, but not across 0."""
    x = np.concatenate([sample.fine.x, sample.fine.low, sample.fine.high])
    first, last = float(x[np.isfinite(x)].min()), float(x[np.isfinite(x)].max())
    margin = max((last - first) / math.sqrt(sample.n), sample.step / 2) or sample.spread
    low, high = first - margin, last + margin
    if np.isinf(sample.fine.high).any():
        high += last - first
    if np.isinf(sample.fine.low).any():
        low -= last - first
    if first >= 0 and (sample.fine.high > 0).all():
        low = max(low, 0.0)
    if sample.window is not None:
        stated = sample.window[0, 0], sample.window[-1, 1]
        low, high = (float(end) if np.isfinite(end) else own for end, own in zip(stated, (low, high), strict=True))
    return (float(np.floor(low + 0.5)) - 0.5, float(np.ceil(high - 0.5)) + 0.5) if is_counts(sample) else (low, high)


def orders(sample: Sample) -> Iterator[MaxEntropy]:
    """The estimator of each order from 0 to 10, but for those whose dual problem has no solution within reach."""
    cells, (low, high) = sample.fine, interval(sample)
    x, w = cells.typical
    # Rows count as their recorded values, as in the paper, unless rounding is too coarse for that.
    points = len(cells.x) if cells.step < sample.spread / 10 else 0
    cuts = np.unique(np.concatenate([ends[points:] for ends in cells.intervals[:2]]))
    outward = np.geomspace(1e-7, 0.02, 10)
    shares = np.concatenate([outward, np.linspace(0, 1, 25), 1 - outward])
    edges = [low * (1 - shares) + high * shares, weighted_quantiles(x, w, shares), cuts[:: 1 + len(cuts) // 40]]
    centre = float(w / w.sum() @ x)
    scale = (high - low) * math.sqrt(w / w.sum() @ ((x - centre) / (high - low)) ** 2) or (high - low) / 4
    law = MaxEntropy(centre, scale, np.empty(0), np.unique(np.clip(np.concatenate(edges), low, high)))
    yield law
    for order in range(1, min(HIGHEST_ORDER + 1, len(x))):
        start = replace(law, multipliers=np.pad(law.multipliers, (0, order - len(law.multipliers))))
        for _ in range(_ROUNDS):
            found, converged = _solved(start, cells, points)
            edges_needed = _splits(found)
            # Cells that leave a direction undetermined slow the search, and no moments have to be met there.
            if not len(edges_needed) and (converged or points < len(x)):
                yield (law := found)
                break
            # A solution that leans on a badly integrated panel is no start for the next round.
            start = replace(start if len(edges_needed) else found, edges=np.union1d(found.edges, edges_needed))


def _solved(law: MaxEntropy, cells: Cells, points: int) -> tuple[MaxEntropy, bool]:
    """Newton's method from this law, on its panels. The first `points` rows count as exact values."""
    edges = law.standardise(law.edges)
    nodes, base = (each.T.ravel() for each in _quadrature(edges[:-1], edges[1:]))
    borders = edges[0] + np.append(0, np.cumsum(base))
    start, end = (np.interp(law.standardise(x[points:]), borders, np.arange(len(borders))) for x in cells.intervals[:2])
    start = np.minimum(start, len(base) - 1e-6)
    cover, weights = overlaps(start, np.maximum(end, start + 1e-6), cells.intervals[2][points:], base / base.sum())
    powers = np.vander(nodes, len(law.multipliers) + 1, increasing=True)
    exact = np.vander(law.standardise(cells.x[:points]), powers.shape[1], increasing=True)
    w = cells.w[:points]
    # The exact rows are one more node, of no probability, at which the powers take their sample means.
    means = w @ exact / w.sum() if points else powers[0]
    tally = Tally(
        np.append(base / base.sum(), 0), np.append(0 * base, w.sum()), np.pad(cover, ((0, 0), (0, 1))), weights
    )
    powers = np.vstack([powers, means])
    # Powers are all but collinear. The search runs on polynomials that are orthonormal where it starts.
    p = tally.tilted(powers[:, 1:] @ law.multipliers)[0]
    rows = np.vstack([powers * np.sqrt(p)[:, None], exact * np.sqrt(w / cells.n)[:, None]])
    factor = np.asarray(np.linalg.qr(rows, mode="r"))[1:, 1:]
    columns = powers[:, 1:] @ np.linalg.inv(factor)
    tolerance = 1e-6 if len(weights) else 1e-22 * cells.n
    found = solve_dual(tally, columns, factor @ law.multipliers, precision=1e-13, tolerance=tolerance, steps=60)
    return replace(law, multipliers=np.linalg.solve(factor, found.coefficients)), found.peak.converged


def _splits(law: MaxEntropy) -> Array:
    """Further edges for the panels whose integral changes when they are cut in four."""
    cuts = np.linspace(law.edges[:-1], law.edges[1:], 5)
    finer = logsumexp(law.log_integrals(cuts[:-1].ravel(), cuts[1:].ravel()).reshape(4, -1))
    shares = np.exp(np.array([finer, law.log_integrals(cuts[0], cuts[-1])]) - law.log_normaliser)
    # An error far out weighs more in the high moments.
    leverage = np.maximum(np.abs(law.standardise(cuts)).max(0), 1) ** len(law.multipliers)
    return cuts[1:-1, ~(np.abs(shares[0] - shares[1]) < 1e-9 * shares[1] + 1e-11 / leverage)].ravel()


def fit_moments(sample: Sample, criterion: str) -> Coded:
    """The order of least BIC, as in the paper, or of least AIC where that is the criterion."""
    criterion = criterion if criterion in ("aic", "aicc") else "bic"
    fitted = []
    for density in orders(sample):
        law = Rounded(density) if is_counts(sample) else density
        bits = parameter_bits(criterion, len(density.multipliers), sample.n, 0)
        fitted.append((density, law, log_likelihood(law, sample.fine), bits))
    density, law, loglik, bits = min(fitted, key=lambda each: each[3] * LN2 - each[2])
    order, (low, high) = len(density.multipliers), density.support()
    words = f"the flattest density from {low:.6g} to {high:.6g} that has the sample's moments up to order {order}"
    if sample.window is not None and not np.allclose(sample.window[0], sample.bounds, 1e-15, 0):
        words += " (a law of the recorded values only: it says nothing beyond the limits of --truncate)"
    params = {"order": order, "low": low, "high": high, "centre": density.centre, "scale": density.scale}
    params |= {f"lambda{a}": float(value) for a, value in enumerate(density.multipliers, 1)}
    near = neighbourhood(law, sample.fine)
    return Coded(Fit("model0", Model0(law, words), params, order, loglik, bits * LN2, near=near), bits)
