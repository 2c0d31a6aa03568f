"""Joint laws: a kernel, perhaps as the copula of given marginals, and perhaps tilted into model 0."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy import special as sp

from mdlsel.arrays import Array
from mdlsel.families.distribution import Distribution, level
from mdlsel.families.special import Tails, log_between, normal_logpdf, normal_tails
from mdlsel.joint.kernel import NARROW, Boxes, Kernel, Walk
from mdlsel.joint.moments import Tilt

#: Normal scores are cut here, where a tail probability is about to underflow.
_FARTHEST = 37.0


def normal_score(tails: Tails) -> Array:
    """Φ⁻¹ of a probability, from the smaller tail."""
    return np.copysign(sp.ndtri_exp(np.minimum(*tails)), tails[0] - tails[1])


class Scores(NamedTuple):
    """One column on the kernel's scale, and what turns the kernel's log probability into the column's likelihood."""

    low: Array
    high: Array
    offset: Array


@dataclass(frozen=True, eq=False)
class Marginal:
    """The law of one column under a copula."""

    law: Distribution
    #: A fitted end of the support lies on a row, whose normal score would be infinite. Scores stop at these limits.
    limits: tuple[float, float] = (-_FARTHEST, _FARTHEST)

    def score(self, x: Array) -> Array:
        return normal_score(self.law.log_tails(x))

    def value(self, z: Array) -> Array:
        return self.law.at_levels(level(normal_tails(z)))

    def scores(self, x: Array, step: float) -> Scores:
        """At a step of 0, a count or a point mass still has a probability, and a range of scores."""
        law, (x, back) = self.law, np.unique(x, return_inverse=True)
        cell = np.isin(x, list(law.atoms)) | law.discrete
        low, log_p = self.score(x), law.log_density(x)
        high = low.copy()
        if step:
            # CDFs are slow, so a cell whose scores span less than e^-5 is taken as a point, if it has a density.
            log_span = log_p + np.log(step) - normal_logpdf(low)
            cell |= ~((log_span < -5) & (log_span > -100))
            for value in law.atoms:
                cell |= np.abs(x - value) <= step / 2
        if cell.any():
            ends = x[cell] - step / 2, x[cell] + step / 2 if step else np.nextafter(x[cell], np.inf)
            low[cell], high[cell] = (normal_score(law.log_tails_before(end)) for end in ends)
            log_p[cell] = law.log_cells(*ends) - np.log(step or 1) if step else law.logpmf(x[cell])
        point = ~(high - low > NARROW / 10) | (high < self.limits[0]) | (low > self.limits[1])
        low[point] = high[point] = np.clip(np.nan_to_num(low[point] / 2 + high[point] / 2), *self.limits)
        own = normal_logpdf(low)
        own[~point] = log_between(normal_tails(low[~point]), normal_tails(high[~point]))
        lows = low[back]
        return Scores(lows, lows if point.all() else high[back], (log_p - own)[back])


class Placed(NamedTuple):
    """Rows on the kernel's scale."""

    boxes: Boxes
    offset: Array

    @staticmethod
    def of(columns: Sequence[Scores]) -> Placed:
        low = np.array([each.low for each in columns])
        high = low if all(each.high is each.low for each in columns) else np.array([each.high for each in columns])
        return Placed(Boxes(low, high), reduce(np.add, (each.offset for each in columns)))


@dataclass(frozen=True, eq=False)
class Law:
    """f(x) = g(x)·tilt(u(x)).

    The reference g is the kernel, or with `marginals` the law that has the kernel as its copula (Sklar 1959). u holds
    each column's CDF under g given the columns before it, which is uniform on the cube (Rosenblatt 1952).
    """

    kernel: Kernel
    marginals: tuple[Marginal, ...] = ()
    tilt: Tilt | None = None

    def scores(self, j: int, x: Array, step: float) -> Scores:
        if self.marginals:
            return self.marginals[j].scores(x, step)
        if step < NARROW * (self.kernel.sds * self.kernel.thinness)[:, j].min():
            return Scores(x, x, np.zeros(len(x)))
        return Scores(x - step / 2, x + step / 2, np.full(len(x), -np.log(step)))

    def place(self, x: Array, steps: Array) -> Placed:
        return Placed.of([self.scores(j, x[j], step) for j, step in enumerate(steps)])

    def on_cube(self, boxes: Boxes) -> tuple[Array, Boxes]:
        """The kernel's log probabilities, and the boxes as parts of the unit cube, which they fill without overlap."""
        log_p, shares = np.empty(boxes.low.shape[1]), boxes.mapped(np.empty_like)
        for rows in boxes.batches():
            walk = Walk(self.kernel, len(log_p[rows]))
            for j, (low, high) in enumerate(zip(*boxes.part(rows), strict=True)):
                column = walk.next_column()
                shares.low[j, rows] = below = np.nan_to_num(column.cdf(low))
                shares.high[j, rows] = below if np.array_equal(low, high) else np.fmax(column.cdf(high), below)
                walk.advance(low, high, last=j == len(boxes.low) - 1)
            log_p[rows] = walk.total
        return log_p, shares

    def logliks(self, x: Array, steps: Array) -> Array:
        """ln(P(box) / its volume) for each row. A step of 0 gives a density."""
        boxes, offset = self.place(x, steps)
        if self.tilt is None:
            return self.kernel.log_boxes(boxes) + offset
        log_p, shares = self.on_cube(boxes)
        return log_p + offset + self.tilt.log_means(shares)

    def _value(self, j: int, z: Array) -> Array:
        return self.marginals[j].value(z) if self.marginals else z

    def draw(self, size: int, rng: np.random.Generator, steps: Array, origins: Array) -> Array:
        """Random rows. A tilt was fitted to the cells of a lattice, so each column is drawn given those."""
        if self.tilt is None:
            return np.array([self._value(j, z) for j, z in enumerate(self.kernel.draw(size, rng))])
        x = np.clip(self.tilt.draw(size, rng), 1e-15, 1 - 1e-15)
        for start in range(0, size, 2**12):
            part = x[:, start : start + 2**12]
            walk = Walk(self.kernel, part.shape[1])
            for j, step in enumerate(steps):
                part[j] = self._value(j, walk.next_column().quantiles(part[j]))
                if j < len(steps) - 1:
                    walk.advance(*self.scores(j, on_lattice(part[j], step, origins[j]), step)[:2])
        return x

    def reference_cdf(self, corners: Array) -> Array:
        if self.marginals:
            corners = np.array([marginal.score(x) for marginal, x in zip(self.marginals, corners, strict=True)])
        return self.kernel.cdf(corners)


def on_lattice(x: Array, step: float, origin: float) -> Array:
    return origin + step * np.floor((x - origin) / step + 0.5) if step else x
