"""Toda's (2011, 2.3) estimator on the unit cube: exp(Σ λ_α·T_α - ψ), with the mixed moments T_α up to an order.

Each T_α is a product of orthonormal polynomials, one for each column, so that those with |α| ≤ A span the same
functions as the paper's monomials. Sums over a product grid then factor into one small matrix product for each axis.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from mdlsel.arrays import Array
from mdlsel.benchmark.dual import Evaluation, ascend
from mdlsel.joint.kernel import MOST_NODES, Boxes, gauss_nodes, log_sums

#: By the number of columns that the terms involve: the highest order, and ever finer grids.
HIGHEST_ORDER = {1: 10, 2: 10, 3: 8, 4: 6, 5: 5}
_GRIDS = {1: (64, 128, 256), 2: (40, 64, 128, 256), 3: (20, 30, 48, 80, 128), 4: (13, 18, 26, 38), 5: (9, 12, 16, 20)}
#: A solution counts only if the next grid changes its ψ by less than this.
_GRID_ERROR = 0.003


@dataclass(frozen=True)
class Axis:
    """A share u in [0, 1] as a place t in [-1, 1], and the polynomials in t that are orthonormal for a uniform u.

    The plain axis is linear, and has Legendre's. The `stretched` one gives t the density ¾(1 - t²), which leaves the
    tails more room, and has Gegenbauer's.
    """

    stretched: bool

    def place(self, u: Array) -> Array:
        t = np.clip(2 * u - 1, -1, 1)
        return 2 * np.sin(np.arcsin(t) / 3) if self.stretched else t

    def share(self, t: Array) -> Array:
        return (2 + 3 * t - t**3) / 4 if self.stretched else (t + 1) / 2

    def density(self, t: Array) -> Array:
        return 0.75 * np.maximum(1 - t * t, 1e-300) if self.stretched else np.full(t.shape, 0.5)

    def links(self, count: int) -> Array:
        """The b_k of the recurrence t·P_k = b_(k+1)·P_(k+1) + b_k·P_(k-1), from k = 1."""
        k, extra = np.arange(1, count + 1), 2 * self.stretched
        return np.sqrt(k * (k + extra) / ((2 * k + extra + 1) * (2 * k + extra - 1)))

    def values(self, t: Array, order: int) -> Array:
        """One line for each degree from 0."""
        found, b = np.ones((order + 1, len(t))), self.links(order)
        for k in range(order):
            found[k + 1] = (t * found[k] - (b[k - 1] * found[k - 1] if k else 0)) / b[k]
        return found

    def averages(self, low: Array, high: Array, order: int) -> Array:
        """The exact means of the polynomials between two places."""
        found, wide = self.values(low, order), np.flatnonzero(high > low)
        if len(wide):
            parent, place, weight = gauss_nodes(np.full(len(wide), order // 2 + 2))
            t = low[wide][parent] + (high - low)[wide][parent] * place
            weight = weight * self.density(t)
            sums = (self.values(t, order) * weight).reshape(order + 1, len(wide), -1).sum(2)
            found[:, wide] = sums / sums[0]
        return found


@cache
def _grid(axis: Axis, size: int) -> tuple[Array, Array]:
    """Gauss nodes and weights (Golub and Welsch 1969)."""
    nodes, vectors = np.linalg.eigh(np.diag(axis.links(size - 1), -1))
    return nodes, vectors[0] ** 2


@cache
def _in_powers(axis: Axis, order: int) -> Array:
    """Each polynomial's coefficients of 1, t, t², ..."""
    nodes = _grid(axis, order + 1)[0]
    return np.tril(np.linalg.solve(np.vander(nodes, increasing=True), axis.values(nodes, order).T).T)


@cache
def terms_up_to(d: int, order: int) -> Array:
    """The exponents α with 1 ≤ |α| ≤ order, one a line, the lower orders first."""
    found = (alpha for alpha in itertools.product(range(order + 1), repeat=d) if 0 < sum(alpha) <= order)
    return np.array(sorted(found, key=sum), dtype=int).reshape(-1, d)


def _along_axes(tensor: Array, matrices: Sequence[Array]) -> Array:
    for matrix in matrices:
        tensor = np.tensordot(tensor, matrix, (0, 0))
    return tensor


def _halves(axis: Axis, terms: Array, places: Boxes) -> Iterator[tuple[Array, Array]]:
    """A term is a product over the first columns times one over the others, and there are few of each kind."""
    for columns in np.array_split(np.arange(terms.shape[1]), 2):
        own, index = np.unique(terms[:, columns], axis=0, return_inverse=True)
        product = np.ones((len(own), places.low.shape[1]))
        for j, degrees in zip(columns, own.T, strict=True):
            product *= axis.averages(places.low[j], places.high[j], degrees.max())[degrees]
        yield product, index.ravel()


def _batches(count: int, size: int = 2**14) -> Iterator[slice]:
    return (slice(start, start + size) for start in range(0, max(count, 1), size))


def sample_moments(axis: Axis, terms: Array, places: Boxes, w: Array) -> Array:
    """The mean of each term over the rows, with every row spread evenly over its box."""
    total = np.zeros(len(terms))
    for rows in _batches(len(w)):
        (left, i), (right, j) = _halves(axis, terms, places.part(rows))
        total += ((left * w[rows]) @ right.T)[i, j]
    return total / w.sum()


@dataclass(frozen=True, eq=False)
class Tilt:
    """A density on the unit cube."""

    axis: Axis
    terms: Array
    multipliers: Array
    log_normaliser: float = 0.0

    @property
    def order(self) -> int:
        return int(self.terms.sum(1).max())

    @cached_property
    def columns(self) -> Array:
        """The columns on which it depends."""
        return np.flatnonzero(self.terms.any(0))

    def on_grid(self, nodes: Array) -> Array:
        """The exponent on the product of these places over `columns`."""
        terms = self.terms[:, self.columns]
        tensor = np.zeros(terms.max(0) + 1)
        tensor[tuple(terms.T)] = self.multipliers
        return _along_axes(tensor, [self.axis.values(nodes, top) for top in terms.max(0)])

    def grid_shares(self, size: int) -> tuple[Array, float]:
        """The probabilities of the nodes of a Gauss grid, and ψ."""
        nodes, weights = _grid(self.axis, size)
        p = self.on_grid(nodes)
        p -= (top := p.max())
        np.exp(p, out=p)
        p *= math.prod(np.ix_(*[weights] * p.ndim))
        return p / p.sum(), float(top + np.log(p.sum()))

    def _exponent(self, places: Boxes) -> Array:
        """Its mean over each box."""
        found = []
        for rows in _batches(places.low.shape[1]):
            (left, i), (right, j) = _halves(self.axis, self.terms, places.part(rows))
            matrix = np.zeros((len(left), len(right)))
            matrix[i, j] = self.multipliers
            found.append((left * (matrix @ right)).sum(0))
        return np.concatenate(found)

    def log_means(self, shares: Boxes) -> Array:
        """The logarithm of the density's mean over each box of the cube."""
        places = shares.mapped(self.axis.place)
        found = self._exponent(places) - self.log_normaliser
        wide = np.flatnonzero(np.any([places.high[j] - places.low[j] > 0.02 for j in self.columns], axis=0))
        for rows in _batches(len(wide), 2**9) if len(wide) else ():
            found[wide[rows]] += self._unevenness(places.part(wide[rows]))
        return found

    def _unevenness(self, places: Boxes) -> Array:
        """ln mean(e^h) - mean(h). The nodes have to find only this small gap, as the mean of h is exact."""
        row, t, weight = np.arange(places.low.shape[1]), places.low.copy(), np.ones(places.low.shape[1])
        most = MOST_NODES[max(len(self.columns), 2)]
        for j in self.columns:
            width = (places.high[j] - places.low[j])[row]
            counts = np.where(width > 0.02, np.minimum(2 + width * (self.order + 4), most), 1)
            parent, place, own = gauss_nodes(counts.astype(int))
            row, t = row[parent], t[:, parent]
            t[j] += width[parent] * place
            own = own * self.axis.density(t[j])
            weight = weight[parent] * own / np.bincount(parent, own)[parent]
        h = self._exponent(Boxes(t, t))
        return log_sums(h + np.log(weight), row) - np.bincount(row, weight * h)

    def draw(self, size: int, rng: np.random.Generator) -> Array:
        """Points of the cube, by rejection under steps that lie above the density's values at their corners."""
        axis, d = self.axis, len(self.columns)
        edges = np.linspace(-1, 1, _GRIDS[d][-1] + 1)
        roof, widths = self.on_grid(edges), np.diff(axis.share(edges))
        # Between the corners, the exponent rises at most an eighth of its second difference on each axis.
        roof = roof + sum(np.maximum(-np.gradient(np.gradient(roof, axis=j), axis=j), 0) for j in range(d)) / 4
        for _ in range(d):
            roof = np.moveaxis(np.maximum(roof[1:], roof[:-1]), 0, -1)
        total = np.cumsum(np.exp(roof - roof.max()) * math.prod(np.ix_(*[widths] * d)))
        found = np.empty((self.terms.shape[1], 0))
        while found.shape[1] < size:
            count = min(2 * size + 100, 2**18)
            steps = np.unravel_index(np.searchsorted(total, rng.random(count) * total[-1]), roof.shape)
            u = rng.random((len(found), count))
            u[self.columns] = axis.share(edges)[np.array(steps)] + widths[np.array(steps)] * u[self.columns]
            t = axis.place(u)
            found = np.hstack([found, u[:, np.log(rng.random(count)) < self._exponent(Boxes(t, t)) - roof[steps]]])
        return found[:, :size]


class Solved(NamedTuple):
    tilt: Tilt
    #: A lower bound on the log-likelihood over the reference's, which is exact for rows that are points.
    gain: float
    #: The length of the multipliers under their prior, by Laplace's method, and how many the rows determine.
    nats: float
    k: float


def solve(axis: Axis, terms: Array, moments: Array, n: float, sds: Array, start: Array) -> Solved | None:
    """Maximise n·(λ·T̂ - ψ(λ)) under independent normal priors on λ. None where no grid can integrate the result."""
    grids = _GRIDS[int(terms.any(0).sum())]
    for size, finer in itertools.pairwise(grids):
        peak = ascend(_dual(axis, terms, moments, n, sds, size), start, tolerance=1e-3, steps=40)
        tilt = Tilt(axis, terms, peak.at)
        psi = tilt.grid_shares(finer)[1]
        if abs(psi - tilt.grid_shares(size)[1]) < min(_GRID_ERROR, 30 / n):
            sizes = np.maximum(np.linalg.eigvalsh(peak.information * sds * sds[:, None]), 1)
            nats = float(np.square(peak.at / sds).sum() + np.log(sizes).sum()) / 2
            gain = n * (float(peak.at @ moments) - psi)
            return Solved(Tilt(axis, terms, peak.at, psi), gain, nats, float((1 - 1 / sizes).sum()))
    return None


def _dual(axis: Axis, terms: Array, moments: Array, n: float, sds: Array, size: int) -> Callable[[Array], Evaluation]:
    own, nodes = terms[:, terms.any(0)], _grid(axis, size)[0]
    tops, order = own.max(0), int(own.sum(1).max())
    # The products of two terms are polynomials, so all covariances follow from the means of powers up to 2·order.
    powers = np.vstack([np.zeros(len(tops), int), terms_up_to(len(tops), order)])
    powers = powers[(powers <= tops).all(1)]
    to_terms = math.prod(_in_powers(axis, order)[np.ix_(a, b)] for a, b in zip(own.T, powers.T, strict=True))
    flat = np.ravel_multi_index(powers.T, 2 * tops + 1)
    vanders = [np.vander(nodes, 2 * top + 1, increasing=True) for top in tops]

    def evaluate(at: Array) -> Evaluation:
        p, psi = Tilt(axis, terms, at).grid_shares(size)

        def slopes() -> tuple[Array, Array]:
            means = _along_axes(p, vanders).ravel()
            covariance = to_terms @ (means[np.add.outer(flat, flat)] - np.outer(means[flat], means[flat]))
            covariance = covariance @ np.transpose(to_terms) + 1e-10 * np.eye(len(at))
            return n * (moments - to_terms @ means[flat]) - at / sds**2, n * covariance + np.diag(sds**-2.0)

        return n * (float(at @ moments) - psi) - float(np.square(at / sds).sum()) / 2, slopes

    return evaluate
