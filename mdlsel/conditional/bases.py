"""The columns of a term: well conditioned for fitting, with the way back to the data's units."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from mdlsel.arrays import Array, ignoring_overflow
from mdlsel.conditional.rows import Values
from mdlsel.conditional.terms import Factor, Range
from mdlsel.tables.table import Labels
from mdlsel.tables.values import to_labels

_WITNESSES = 2000
#: An indicator of this height varies as much, in a balanced pair of levels, as a standardised number.
_HEIGHT = 2.0


def as_labels(values: Values) -> Labels:
    return values if isinstance(values, Labels) else to_labels(values)


def range_of(values: Values) -> Range:
    if isinstance(values, Labels):
        return Range(True, len(np.unique(values.codes)), False)
    distinct = np.unique(values)
    return Range(False, len(distinct), bool(len(distinct) > 2 and distinct[0] > 0 and distinct[-1] > 2 * distinct[0]))


@dataclass(frozen=True, eq=False)
class Basis:
    """A factor's columns are `mixing` times its features: a constant, then powers, spline pieces or indicators.

    Numbers are first standardised to u = (x - centre)/scale. A spline is the natural cubic one, straight beyond its
    outer knots, in Harrell's form (Regression Modeling Strategies, 2.4.5).
    """

    factor: Factor
    mixing: Array
    centre: float = 0.0
    scale: float = 1.0
    #: In units of u.
    knots: tuple[float, ...] = ()
    #: The first is the baseline.
    levels: tuple[str, ...] = ()
    #: Whether degrees above 2 go on along their tangent beyond the fitted range, |u| ≤ 1, and a logarithm below it.
    tamed: bool = False

    @ignoring_overflow()
    def columns(self, values: Values) -> Array:
        """One row of the result for each column. A category that is new counts as the average of the known ones."""
        if self.factor.form != "category":
            assert not isinstance(values, Labels)
            u = (self._argument(values) - self.centre) / self.scale
            if not self.tamed or self.knots or self.factor.size <= 2:
                return self.mixing @ _features(u, self.factor.size, self.knots)
            inside, powers = np.clip(u, -1, 1), np.arange(self.factor.size + 1)[:, None]
            return self.mixing @ (inside**powers + powers * np.sign(u) ** (powers + 1) * (u - inside))
        labels, places = as_labels(values), {name: place for place, name in enumerate(self.levels)}
        by_level = self.mixing[:, :1] + np.pad(self.mixing[:, 1:], ((0, 0), (1, 0)))
        table = np.column_stack([by_level, np.zeros(len(by_level)), np.full(len(by_level), np.nan)])
        return table[:, np.array([*(places.get(name, -2) for name in labels.names), -1])[labels.codes]]

    def _argument(self, x: Array) -> Array:
        if not (self.factor.log and self.tamed):
            return np.log(x) if self.factor.log else x
        least = math.exp(self.centre - self.scale)
        return np.log(np.maximum(x, least)) + np.minimum(x / least - 1, 0)

    @property
    def names(self) -> list[str]:
        """The functions in the data's units that the columns are made of. The constant has an empty name."""
        x = self.factor.argument
        if self.levels:
            return ["", *(f"{x}={level}" for level in self.levels[1:])]
        if self.knots:
            return ["", x, *(f"spline({x})[{piece}]" for piece in range(1, len(self.knots) - 1))]
        return ["", x, *(f"{x}^{power}" for power in range(2, self.factor.size + 1))]

    @property
    @ignoring_overflow()
    def expansion(self) -> Array:
        """The coefficients of `names` in the constant, and then in each column."""
        size = self.mixing.shape[1]
        features, rate = np.eye(size), 1 / np.float64(self.scale)
        if self.knots:
            features[1:] *= rate
            features[1, 0] = -self.centre * rate
        elif not self.levels:
            for power in range(1, size):
                features[power] = rate * (np.roll(features[power - 1], 1) - self.centre * features[power - 1])
        return np.vstack([features[:1], self.mixing @ features])


def make_basis(factor: Factor, values: Values) -> Basis | None:
    """Columns that are centred and, for numbers, orthonormal over the rows. None if the values can't carry so many.

    Numbers have to be sorted.
    """
    if factor.form == "category":
        labels = as_labels(values)
        counts = np.bincount(labels.codes, minlength=len(labels.names))
        order = sorted(np.flatnonzero(counts), key=lambda code: labels.names[code])
        mixing = np.column_stack([-counts[order[1:]] / counts.sum(), np.eye(len(order) - 1)]) * _HEIGHT
        return Basis(factor, mixing, levels=tuple(labels.names[code] for code in order))
    assert not isinstance(values, Labels)
    x, weights = _witnesses(values)
    x = np.log(x) if factor.log else x
    if len(x) <= factor.size or x[0] == x[-1]:
        return None
    centre, scale = float(x[0] / 2 + x[-1] / 2), float(x[-1] / 2 - x[0] / 2)
    u = (x - centre) / scale
    knots = _knots(u, weights, factor.size + 1) if factor.form == "spline" else ()
    triangle = np.linalg.qr((_features(u, factor.size, knots) * np.sqrt(weights)).T, mode="r")
    diagonal = np.diag(triangle)
    if np.abs(diagonal).min() < 1e-10:
        return None
    return Basis(factor, (np.linalg.inv(triangle) * np.sign(diagonal)).T[1:], centre, scale, knots)


def _witnesses(x: Array) -> tuple[Array, Array]:
    """Distinct values with shares, that stand for the sorted `x`. Extremes, which set the high powers, are all kept."""
    starts = np.flatnonzero(np.concatenate([[True], x[1:] > x[:-1]]))
    if len(starts) > _WITNESSES:
        inner = starts[100 : -100 : math.ceil(len(starts) / _WITNESSES)]
        starts = np.concatenate([starts[:100], inner, starts[-100:]])
    counts = np.diff(starts, append=len(x))
    return x[starts + counts // 2], counts / len(x)


def _knots(u: Array, weights: Array, count: int) -> tuple[float, ...]:
    """Halfway between even quantiles and even spacing: quantiles alone leave the tails straight, and merge at ties."""
    ranks = np.cumsum(weights) - weights / 2
    low, high = np.interp([0.001, 0.999], ranks, u)
    blend = ranks + (np.clip(u, low, high) - low) / ((high - low) or 1.0)
    outer = min(0.05, 0.5 / count**2)
    return tuple(np.interp(np.linspace(outer, 1 - outer, count), (blend - blend[0]) / np.ptp(blend), u).tolist())


def _features(u: Array, size: int, knots: tuple[float, ...]) -> Array:
    features = np.empty((size + 1, len(u)))
    features[0], features[1] = 1, u
    if not knots:
        for power in range(2, size + 1):
            np.multiply(features[power - 1], u, out=features[power])
        return features
    first, before, last = knots[0], knots[-2], knots[-1]
    # Beyond the last knot the cubes would cancel, so the straight part is added on its own.
    inside, beyond = np.minimum(u, last), np.maximum(u - last, 0)

    def cube(knot: float) -> Array:
        rise = np.maximum(inside - knot, 0)
        return rise * rise * rise + 3 * (last - knot) ** 2 * beyond

    bend = cube(before) / (last - before)
    for row, knot in enumerate(knots[:-2], 2):
        features[row] = (cube(knot) - bend * (last - knot)) / (last - first) ** 2
    return features
