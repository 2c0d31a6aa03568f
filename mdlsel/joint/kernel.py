"""Mixtures of multivariate normal or t laws, and their probabilities of boxes.

A box's probability is a product over the columns of P(this cell | the cells before it) (Genz 1992). Given exact
values each factor is a normal or t probability, and a wide cell is integrated over Gauss nodes. Every factor is a
law of its own, so the probabilities of all boxes add up to 1 however few the nodes.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from scipy import special as sp

from mdlsel.arrays import Array
from mdlsel.families.special import Tails, from_smaller, log_between, logsumexp, normal_logpdf, normal_tails

#: The most nodes in one cell, by the number of columns.
MOST_NODES = {2: 24, 3: 12, 4: 7, 5: 5}
#: A cell of less than this many standard deviations counts as its density times its width.
NARROW = 0.2
_CDF_POINTS = 256


class Boxes(NamedTuple):
    """The ends of cells, one line for each column. Equal ends are an exact value, and give a density.

    Where all values are exact, one array can serve as both.
    """

    low: Array
    high: Array

    def part(self, rows: Array | slice) -> Boxes:
        return Boxes(self.low[:, rows], self.high[:, rows])

    def mapped(self, function: Callable[[Array], Array]) -> Boxes:
        low = np.array([function(line) for line in self.low])
        return Boxes(low, low if self.high is self.low else np.array([function(line) for line in self.high]))

    @property
    def middles(self) -> Array:
        """A stand-in point for each box. An open end is taken as one unit beyond the other."""
        if self.high is self.low:
            return self.low
        low = np.where(np.isinf(self.low), np.minimum(self.high, 0) - 1, self.low)
        return low / 2 + np.where(np.isinf(self.high), np.maximum(low, 0) + 1, self.high) / 2

    def batches(self) -> Iterator[slice]:
        """Runs of rows whose nodes fit in a processor's cache, or at least in memory."""
        size = 2**14 // 3 ** int((self.low != self.high).any(1).sum())
        return (slice(start, start + size) for start in range(0, max(self.low.shape[1], 1), size))


@dataclass(frozen=True, eq=False)
class Kernel:
    """Σ weight·t(mean, sd·correlation·sd, df), with one line for each component. An infinite `df` is the normal."""

    weights: Array
    means: Array
    sds: Array
    correlations: Array
    df: float = math.inf

    @staticmethod
    def standard(correlation: Array) -> Kernel:
        d = len(correlation)
        return Kernel(np.ones(1), np.zeros((1, d)), np.ones((1, d)), correlation[None])

    @cached_property
    def factors(self) -> Array:
        return np.linalg.cholesky(self.correlations)

    @cached_property
    def thinness(self) -> Array:
        """The standard deviation of each column given all the others, as a share of its own."""
        return np.linalg.inv(self.correlations).diagonal(axis1=1, axis2=2) ** -0.5

    def reordered(self, order: Array) -> Kernel:
        correlations = self.correlations[:, order][:, :, order]
        return Kernel(self.weights, self.means[:, order], self.sds[:, order], correlations, self.df)

    def log_boxes(self, boxes: Boxes) -> Array:
        return np.concatenate([Walk.through(self, boxes.part(rows)).total for rows in boxes.batches()])

    def draw(self, size: int, rng: np.random.Generator) -> Array:
        which = rng.choice(len(self.weights), size, p=self.weights)
        z = rng.standard_normal((self.means.shape[1], size))
        if self.df < math.inf:
            z /= np.sqrt(rng.chisquare(self.df, size) / self.df)
        for c, factor in enumerate(self.factors):
            z[:, which == c] = self.means[c, :, None] + self.sds[c, :, None] * (factor @ z[:, which == c])
        return z

    def cdf(self, corners: Array) -> Array:
        """P(every column ≤ the corner), to about 0.001, over a Kronecker sequence (Genz 1992)."""
        d, m = corners.shape
        shares = np.outer([1 / _CDF_POINTS, *np.sqrt([2, 3, 5])], np.arange(_CDF_POINTS) + 0.5) % 1
        total = np.zeros(m)
        for c, weight in enumerate(self.weights):
            paths, p = Paths(self, c, m * _CDF_POINTS), np.ones(m * _CDF_POINTS)
            for j in range(d):
                centre, scale = paths.next_law()
                below = _cdf((np.repeat(corners[j], _CDF_POINTS) - centre) / scale, paths.df)
                p *= below
                if j < d - 1:
                    u = np.maximum(below * np.tile(shares[j], m), 1e-12)
                    paths.append(sp.ndtri(u) if self.df == math.inf else sp.stdtrit(paths.df, u), scale)
            total += weight * p.reshape(m, -1).mean(1)
        return total


def _cdf(z: Array, df: float) -> Array:
    return sp.ndtr(z) if df == math.inf else sp.stdtr(df, z)


def log_pdf(z: Array, df: float) -> Array:
    if df == math.inf:
        return normal_logpdf(z)
    return -sp.betaln(df / 2, 0.5) - math.log(df) / 2 - (df + 1) / 2 * np.log1p(z * z / df)


def log_tails(z: Array, df: float) -> Tails:
    return normal_tails(z) if df == math.inf else from_smaller(np.log(sp.stdtr(df, -np.abs(z))), z < 0)


@cache
def _rules() -> Array:
    """Gauss-Legendre nodes and weights on [0, 1]. Line k holds the rule of k nodes."""
    most = max(MOST_NODES.values())
    rules = np.zeros((2, most + 1, most))
    for k in range(1, most + 1):
        nodes, weights = np.polynomial.legendre.leggauss(k)
        rules[:, k, :k] = (nodes + 1) / 2, weights / 2
    return rules


def gauss_nodes(counts: Array) -> tuple[Array, Array, Array]:
    """For intervals with so many nodes each: the interval of every node, its place in [0, 1], and its weight."""
    parent = np.repeat(np.arange(len(counts)), counts)
    rank = np.arange(len(parent)) - (np.cumsum(counts) - counts)[parent]
    return parent, _rules()[0][counts[parent], rank], _rules()[1][counts[parent], rank]


def log_sums(logs: Array, group: Array) -> Array:
    """ln Σ exp over each of the groups 0, 1, 2, ..., which follow one another."""
    if not len(group) or group[-1] == len(group) - 1:
        return logs
    top = np.maximum.reduceat(logs, np.flatnonzero(np.diff(group, prepend=-1)))
    top[~np.isfinite(top)] = 0
    return top + np.log(np.bincount(group, np.exp(logs - top[group])))


class Paths:
    """Weighted points of one component within the cells that have been passed so far."""

    def __init__(self, kernel: Kernel, component: int, rows: int) -> None:
        self._kernel, self._c = kernel, component
        self.row = np.arange(rows)
        self.log_weight = np.full(rows, math.log(kernel.weights[component]))
        #: The points in whitened coordinates.
        self.white = np.empty((0, rows))

    @property
    def df(self) -> float:
        return self._kernel.df + len(self.white)

    @property
    def _unit(self) -> float:
        j = len(self.white)
        return float(self._kernel.sds[self._c, j] * self._kernel.factors[self._c, j, j])

    def next_law(self) -> tuple[Array, Array]:
        """The centre and the scale of the next column at each point."""
        kernel, c, j = self._kernel, self._c, len(self.white)
        centre = kernel.means[c, j] + kernel.sds[c, j] * (kernel.factors[c, j, :j] @ self.white)
        if kernel.df == math.inf:
            return centre, np.full(len(centre), self._unit)
        return centre, self._unit * np.sqrt((kernel.df + np.square(self.white).sum(0)) / self.df)

    def append(self, z: Array, scale: Array) -> None:
        self.white = np.vstack([self.white, z * (scale / self._unit)])

    def jump(self, x: Array) -> None:
        """Pass all columns at once, where their values are exact."""
        kernel, c, d, df = self._kernel, self._c, len(x), self.df
        self.white = (np.linalg.inv(kernel.factors[c]) / kernel.sds[c]) @ (x - kernel.means[c, :, None])
        q = np.einsum("ij,ij->j", self.white, self.white)
        constant = d / 2 * math.log(2 * math.pi) + np.log(kernel.sds[c] * kernel.factors[c].diagonal()).sum()
        if df < math.inf:
            q = (df + d) * np.log1p(q / df)
            constant -= math.lgamma((df + d) / 2) - math.lgamma(df / 2) - d / 2 * math.log(df / 2)
        self.log_weight -= q / 2 + constant

    def advance(self, low: Array, high: Array, last: bool) -> None:
        """Pass the next column's cells. After the `last` only the weights are needed."""
        kernel, c, j, df = self._kernel, self._c, len(self.white), self.df
        centre, scale = self.next_law()
        a = (low[self.row] - centre) / scale
        if np.array_equal(low, high):
            self.log_weight = self.log_weight + log_pdf(a, df) - np.log(scale)
            return self.append(a, scale)
        b, width = (high[self.row] - centre) / scale, (high - low)[self.row] / scale
        # The later columns vary faster across the cell than this one's own density does.
        sharpness = kernel.factors[c, j, j] / kernel.thinness[c, j]
        wide = width * np.maximum(sharpness, np.abs(a) / 3) > NARROW
        log_p = log_pdf(a / 2 + b / 2, df) + np.log(np.where(width > 0, width, 1 / scale))
        log_p[wide] = log_between(log_tails(a[wide], df), log_tails(b[wide], df))
        self.log_weight = self.log_weight + log_p
        if not last:
            reach = np.hypot(np.clip(0, a, b), 4.3 if df == math.inf else 4.3 + 20 / df)
            a, b = np.maximum(a, -reach), np.minimum(b, reach)
            counts = np.fmin(2.3 + 1.3 * (b - a) * sharpness, MOST_NODES[kernel.means.shape[1]])
            parent, place, weight = gauss_nodes(np.where(wide, counts, 1).astype(int))
            z = a[parent] + (b - a)[parent] * place
            share = log_pdf(z, df) + np.log(weight)
            self.log_weight = self.log_weight[parent] + np.nan_to_num(share - log_sums(share, parent)[parent])
            self.row, self.white = self.row[parent], self.white[:, parent]
            self.append(z, scale[parent])


class Walk:
    """All components, on their way through the columns."""

    def __init__(self, kernel: Kernel, rows: int) -> None:
        self.paths = [Paths(kernel, c, rows) for c in range(len(kernel.weights))]

    @staticmethod
    def through(kernel: Kernel, boxes: Boxes, points: bool = False) -> Walk:
        """With `points`, the paths end as weighted points within the boxes."""
        walk = Walk(kernel, boxes.low.shape[1])
        if np.array_equal(*boxes):
            for paths in walk.paths:
                paths.jump(boxes.low)
            return walk
        for j, (low, high) in enumerate(zip(*boxes, strict=True), 1):
            walk.advance(low, high, last=j == len(boxes.low) and not points)
        return walk

    def advance(self, low: Array, high: Array, last: bool = False) -> None:
        for paths in self.paths:
            paths.advance(low, high, last)

    @property
    def total(self) -> Array:
        """The log probability of each row's cells so far."""
        parts = [log_sums(paths.log_weight, paths.row) for paths in self.paths]
        return parts[0] if len(parts) == 1 else logsumexp(np.array(parts))

    def next_column(self) -> NextColumn:
        total = self.total
        parts = [(each.row, each.log_weight - total[each.row], *each.next_law()) for each in self.paths]
        row, log_share, centre, scale = map(np.concatenate, zip(*parts, strict=True))
        return NextColumn(row, np.exp(log_share), centre, scale, self.paths[0].df)


class NextColumn(NamedTuple):
    """For each row, the law of a column given the cells before it: a mixture of normal or t laws."""

    row: Array
    share: Array
    centre: Array
    scale: Array
    df: float

    def cdf(self, z: Array) -> Array:
        return np.bincount(self.row, self.share * _cdf((z[self.row] - self.centre) / self.scale, self.df), len(z))

    def quantiles(self, u: Array) -> Array:
        """By bisection between the least and the greatest of the parts' own quantiles."""
        own = self.centre + self.scale * (sp.ndtri(u) if self.df == math.inf else sp.stdtrit(self.df, u))[self.row]
        low, high = np.full(len(u), np.inf), np.full(len(u), -np.inf)
        np.minimum.at(low, self.row, own)
        np.maximum.at(high, self.row, own)
        for _ in range(40 if len(own) > len(u) else 0):
            middle = low / 2 + high / 2
            short = self.cdf(middle) < u
            low, high = np.where(short, middle, low), np.where(short, high, middle)
        return high
