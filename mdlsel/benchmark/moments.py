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
from mdlsel.benchmark.law import Model0, neighbourhood
from mdlsel.coding.criteria import LN2, parameter_bits
from mdlsel.families.composite import Rounded
from mdlsel.families.distribution import Distribution, level_tails
from mdlsel.families.special import Tails, from_smaller, logsumexp
from mdlsel.fitting.fit import Coded, Fit
from mdlsel.fitting.likelihood import log_likelihood
from mdlsel.sample.sample import Limits, Sample

HIGHEST_ORDER = 10
_NODES, _WEIGHTS = legendre.leggauss(8)
_MOST_CELLS = 400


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

    def _exponent(self, x: Array) -> Array:
        return polynomial.polyval((x - self.centre) / self.scale, np.append(0, self.multipliers))

    def _log_integral(self, low: Array, high: Array) -> Array:
        x, weights = _quadrature(low, high)
        return logsumexp(self._exponent(x) + np.log(weights))

    @cached_property
    @ignoring_overflow()
    def _sums(self) -> Tails:
        """The logarithms of the integrals below and above each edge."""
        panels = self._log_integral(self.edges[:-1], self.edges[1:])
        below, above = np.logaddexp.accumulate(panels), np.logaddexp.accumulate(panels[::-1])[::-1]
        return np.append(-np.inf, below), np.append(above, -np.inf)

    @property
    def log_normaliser(self) -> float:
        return float(self._sums[0][-1])

    def log_density(self, x: Array) -> Array:
        return np.where((x < self.edges[0]) | (x > self.edges[-1]), -np.inf, self._exponent(x) - self.log_normaliser)

    def log_tails(self, x: Array) -> Tails:
        x = np.clip(x, *self.support())
        j = np.searchsorted(self.edges[1:-1], x)
        below, above = self._sums[0][j], self._sums[1][j + 1]
        lower = below < above
        rest = self._log_integral(np.where(lower, self.edges[j], x), np.where(lower, x, self.edges[j + 1]))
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
    x = sample.fine.typical[0]
    first, last = float(x[0]), float(x[-1])
    margin = max((last - first) / math.sqrt(sample.n), sample.step / 2) or sample.spread
    low, high = first - margin, last + margin
    if np.isinf(sample.fine.high).any():
        high += last - first
    if np.isinf(sample.fine.low).any():
        low -= last - first
    if first >= 0 and (sample.fine.high > 0).all():
        low = max(low, -0.5 if _counts(sample) else 0.0)
    if sample.window is not None:
        stated = sample.window[0, 0], sample.window[-1, 1]
        low, high = (float(end) if np.isfinite(end) else own for end, own in zip(stated, (low, high), strict=True))
    return low, high


def _counts(sample: Sample) -> bool:
    return sample.whole and sample.step == 1 and sample.spread < 10 and sample.window is None


def orders(sample: Sample) -> Iterator[MaxEntropy]:
    """The estimator of each order from 0 to 10, but for those whose dual problem has no solution within reach."""
    cells, (low, high) = sample.fine, interval(sample)
    x, w = cells.typical
    # Rows count as their recorded values, as in the paper, unless rounding is too coarse for that.
    points = len(cells.x) if cells.step < sample.spread / 20 else 0
    starts, ends, weights = (each[points:] for each in cells.intervals)
    starts, ends = np.clip(starts, low, high), np.clip(ends, low, high)
    cuts = np.unique(np.concatenate([starts, ends]))
    outward = np.geomspace(1e-7, 0.02, 14)
    shares = np.concatenate([outward, np.linspace(0, 1, 49), 1 - outward])
    beyond = sample.spread * np.geomspace(0.05, 1e4, 48)
    edges = [low * (1 - shares) + high * shares, weighted_quantiles(x, w, shares), x[0] - beyond, x[-1] + beyond]
    edges = np.unique(np.clip(np.concatenate([*edges, cuts[:: 1 + len(cuts) // _MOST_CELLS]]), low, high))
    nodes, base = (each.T.ravel() for each in _quadrature(edges[:-1], edges[1:]))
    tally = _tally(base, low + np.append(0, np.cumsum(base)), cells.w[:points], starts, ends, weights)
    centre = float(w / w.sum() @ x)
    scale = (high - low) * math.sqrt(w / w.sum() @ ((x - centre) / (high - low)) ** 2) or (high - low) / 4
    t = (np.concatenate([nodes, cells.x[:points]]) - centre) / scale
    law, tilt = MaxEntropy(centre, scale, np.empty(0), edges), np.zeros(len(t))
    yield law
    for order in range(1, HIGHEST_ORDER + 1):
        powers = np.vander(t, order + 1, increasing=True)
        multipliers = np.append(law.multipliers, np.zeros(order - len(law.multipliers)))
        for _ in range(4):
            # Powers are all but collinear. Newton's method runs on polynomials that are orthonormal where it stands.
            p = tally.tilted(tilt)[0]
            factor = np.linalg.qr(powers * np.sqrt(p + tally.completed(p) / tally.n)[:, None], mode="r")[1:, 1:]
            columns = powers[:, 1:] @ np.linalg.inv(factor)
            found = solve_dual(tally, columns, factor @ multipliers, precision=1e-13, tolerance=1e-20, steps=60)
            multipliers, tilt = np.linalg.solve(factor, found.coefficients), found.tilt
            if found.peak.converged:
                break
        trial = replace(law, multipliers=multipliers)
        finer = replace(trial, edges=np.union1d(edges, edges[:-1] / 2 + edges[1:] / 2))
        if found.peak.converged and abs(finer.log_normaliser - trial.log_normaliser) < 1e-9:
            yield (law := trial)
        tilt = powers[:, 1 : len(law.multipliers) + 1] @ law.multipliers


def _tally(base: Array, borders: Array, counts: Array, starts: Array, ends: Array, weights: Array) -> Tally:
    """Quadrature nodes, followed by the rows as nodes of no probability, so that their moments enter exactly."""
    start, end = (np.interp(each, borders, np.arange(len(borders))) for each in (starts, ends))
    cover = overlaps(start, np.maximum(end, start + 1e-6), weights, len(base))
    empty = np.zeros(len(counts))
    return Tally(
        np.append(base / base.sum(), empty),
        np.append(np.zeros(len(base)), counts),
        np.pad(cover[0], ((0, 0), (0, len(counts)))),
        cover[1],
    )


def fit_moments(sample: Sample, criterion: str) -> Coded:
    """The order of least BIC, as in the paper, or of least AIC where that is the criterion."""
    criterion = criterion if criterion in ("aic", "aicc") else "bic"
    fitted = []
    for density in orders(sample):
        law = Rounded(density) if _counts(sample) else density
        bits = parameter_bits(criterion, len(density.multipliers), sample.n, 0)
        fitted.append((density, law, log_likelihood(law, sample.fine), bits))
    density, law, loglik, bits = min(fitted, key=lambda each: each[3] * LN2 - each[2])
    order, (low, high) = len(density.multipliers), density.support()
    words = f"the flattest density from {low:.6g} to {high:.6g} that has the sample's moments up to order {order}"
    params = {"order": order, "low": low, "high": high, "centre": density.centre, "scale": density.scale}
    params |= {f"lambda{a}": float(value) for a, value in enumerate(density.multipliers, 1)}
    near = neighbourhood(law, sample.fine)
    return Coded(Fit("model0", Model0(law, words), params, order, loglik, bits * LN2, near=near), bits)
