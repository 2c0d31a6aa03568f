"""The dual of the minimum-information problem: maximise λ·T̂ - ψ(λ) (Toda 2011, 2.2), for rows that may be cells."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from mdlsel.arrays import EMPTY, Array

_MOST_CELLS = 1500
#: Heavy rows can tilt all probability away from a light one, whose weight is then divided by what is left.
_LEAST_LOG = -400.0
#: The value at a point, and a function that gives the gradient and the information there.
Evaluation = tuple[float, Callable[[], tuple[Array, Array]]]


@dataclass(frozen=True, eq=False)
class Peak:
    """Where Newton's method stopped."""

    at: Array
    value: float
    information: Array
    converged: bool


def ascend(evaluate: Callable[[Array], Evaluation], start: Array, tolerance: float = 1e-9, steps: int = 100) -> Peak:
    """Maximise a concave function by damped Newton steps, until a step promises less than `tolerance`.

    The information (minus the Hessian, or a stand-in for it) has to be positive definite.
    """
    at = start
    value, slopes = evaluate(at)
    for _ in range(steps):
        gradient, information = slopes()
        step = np.linalg.solve(information, gradient)
        promise = float(gradient @ step) / 2
        if not promise > tolerance:
            return Peak(at, value, information, abs(promise) <= tolerance)
        for _ in range(40):
            reached, slopes = evaluate(at + step)
            # The last steps gain less than the rounding error of the value.
            if reached > value + 0.1 * float(gradient @ step) - 1e-6 * (promise < 1e-7):
                break
            step = step / 3
        else:
            break
        at, value = at + step, reached
    return Peak(at, value, information, False)


@dataclass(frozen=True, eq=False)
class Tally:
    """Rows on a finite set of nodes. A tilt h gives the nodes probabilities in proportion to base·e^h."""

    #: The reference's probability of each node. They add up to 1.
    base: Array
    #: The rows at each node.
    counts: Array
    #: For rows that are spread over several nodes, the share of each node that they cover, one cell a row.
    cover: Array = field(default_factory=lambda: EMPTY)
    weights: Array = field(default_factory=lambda: EMPTY)

    @cached_property
    def n(self) -> float:
        return float(self.counts.sum() + self.weights.sum())

    @cached_property
    def _log_base(self) -> Array:
        return np.log(self.base)

    @cached_property
    def _cell_base(self) -> Array:
        return self.cover @ self.base

    def tilted(self, tilt: Array) -> tuple[Array, float]:
        """The probabilities of the nodes, and ψ = ln Σ base·e^h."""
        logs = self._log_base + tilt
        top = logs.max()
        p = np.exp(np.maximum(logs - top, _LEAST_LOG))
        total = p.sum()
        return p / total, float(top + np.log(total))

    def gain(self, tilt: Array) -> tuple[float, Array]:
        """The log-likelihood over the reference's, and the probabilities of the nodes."""
        p, psi = self.tilted(tilt)
        gain = self.counts @ (tilt - psi)
        if len(self.weights):
            gain += self.weights @ np.log(self.cover @ p / self._cell_base)
        return float(gain), p

    def completed(self, p: Array) -> Array:
        """The rows at each node, with those of each cell shared out in proportion to p."""
        if not len(self.weights):
            return self.counts
        return self.counts + p * ((self.weights / (self.cover @ p)) @ self.cover)

    def slopes(self, columns: Array, p: Array) -> tuple[Array, Array]:
        """The score and the information for the coefficients of a tilt.

        Cells hide part of the information (Louis 1982). The part that can make it indefinite is left out.
        """
        centred = columns - p @ columns
        if not len(self.weights):
            return self.counts @ centred, self.n * (centred.T * p) @ centred
        counts = self.completed(p)
        means = self.cover @ (centred * p[:, None]) / (self.cover @ p)[:, None]
        seen = np.maximum(self.n * p - (counts - self.counts), 0)
        return counts @ centred, (centred.T * seen) @ centred + (means.T * self.weights) @ means


def overlaps(start: Array, end: Array, w: Array, base: Array) -> tuple[Array, Array]:
    """`Tally.cover` and its weights for cells from `start` to `end`, where node j stands for the range j to j + 1.

    Cells whose ends lie at the same nodes become one, and very many are pooled more coarsely. A pool is the average of
    its cells, each divided by its probability, which leaves the score at the reference exact.
    """
    borders = np.arange(len(base) + 1)
    grain = np.ones(len(w))
    if len(w) > _MOST_CELLS:
        two_sided = (start > 0) & (end < len(base))
        grain[two_sided] = 2 ** np.floor(np.log2(np.maximum((end - start)[two_sided] / 8, 1)))
    group = np.unique(start // grain * grain * len(borders) + end // grain * grain, return_inverse=True)[1]
    totals, below = np.bincount(group, w), np.append(0, np.cumsum(base))
    shares = w / np.maximum(np.interp(end, borders, below) - np.interp(start, borders, below), 1e-12)
    shares /= np.bincount(group, shares)[group]
    rises = np.zeros(len(totals) * (len(base) + 2))
    for ends, sign in ((start, 1), (end, -1)):
        place, part = group * (len(base) + 2) + ends.astype(int), ends % 1
        rises += sign * np.bincount(
            np.append(place, place + 1), np.append(1 - part, part) * np.tile(shares, 2), len(rises)
        )
    cover = np.cumsum(rises.reshape(-1, len(base) + 2)[:, :-2], axis=1)
    return np.where(cover > 1e-10, cover, 0), totals


@dataclass(frozen=True, eq=False)
class Solution:
    """The likeliest tilt h = columns·λ under a normal prior on λ."""

    columns: Array
    peak: Peak
    precision: float

    @property
    def coefficients(self) -> Array:
        return self.peak.at

    @cached_property
    def tilt(self) -> Array:
        return self.columns @ self.coefficients

    @property
    def gain(self) -> float:
        """The log-likelihood over the reference's."""
        return self.peak.value + self.precision * float(self.coefficients @ self.coefficients) / 2

    @cached_property
    def evidence(self) -> float:
        """ln ∫ e^gain over the prior, by Laplace's method."""
        return self.peak.value - float(np.linalg.slogdet(self.peak.information / self.precision)[1]) / 2

    @cached_property
    def covariance(self) -> Array:
        return np.linalg.inv(self.peak.information)

    @cached_property
    def k(self) -> float:
        """The number of coefficients that the data determine (MacKay 1992)."""
        return len(self.coefficients) - self.precision * float(np.trace(self.covariance))


def solve_dual(
    tally: Tally,
    columns: Array,
    start: Array = EMPTY,
    *,
    precision: float = 1.0,
    tolerance: float = 0.02,
    steps: int = 30,
) -> Solution:
    """Fit a tilt whose coefficients have independent normal priors of this precision. `start` is padded with zeros.

    As the precision goes to 0, the tilted law takes on the sample's means of the columns.
    """
    ridge = precision * np.eye(columns.shape[1])

    def evaluate(at: Array) -> Evaluation:
        gain, p = tally.gain(columns @ at)

        def slopes() -> tuple[Array, Array]:
            score, information = tally.slopes(columns, p)
            # The relative part keeps the matrix regular where rounding swamps the prior.
            return score - precision * at, information + ridge + np.diag(1e-14 * information.diagonal())

        return gain - precision * float(at @ at) / 2, slopes

    padded = np.concatenate([start, np.zeros(columns.shape[1] - len(start))])
    return Solution(columns, ascend(evaluate, padded, tolerance, steps), precision)
