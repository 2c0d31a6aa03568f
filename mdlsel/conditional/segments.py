"""The integrals of model 0, in closed form.

A value is measured by its *level* under the reference law of its row: the standard Laplace quantile of its CDF. The
reference's density of the level l is ½e^-|l|, and the functions T that tilt it are straight between fixed knots. So
the tilted density ½·exp(λ·T(l) - |l| - ψ) is exponential on each segment, out to infinity.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from mdlsel.arrays import Array, Real
from mdlsel.families.special import LN2, Tails, from_smaller, logsumexp

ORDERS = 16
#: Functions 0 and 1 make the lower and the upper tail heavier. Function j + 1 is the smooth one of order j.
FUNCTIONS = ORDERS + 2
FURTHEST = 1e11

_OUTWARD = np.concatenate([-np.log(np.arange(16, 0, -1) / 16), [3.5, 4.5, 6.0, 9.0, 10 * FURTHEST]])
_KNOTS = np.concatenate([-_OUTWARD[:0:-1], _OUTWARD])
#: Each segment is measured outward from its end nearer the median, so that far tails lose no digits.
_SIDE = np.sign(_KNOTS[:-1] + _KNOTS[1:])
_INNER = np.where(_SIDE > 0, _KNOTS[:-1], _KNOTS[1:])
_LENGTH = np.diff(_KNOTS)
_TAIL_START = _OUTWARD[13]


@cache
def functions(basis: str) -> tuple[Array, Array]:
    """Every function's value at the inner end of each segment, and its outward slope there."""
    u = np.where(_KNOTS < 0, np.exp(-np.abs(_KNOTS)) / 2, 1 - np.exp(-np.abs(_KNOTS)) / 2)
    orders = np.arange(1, ORDERS + 1)[:, None]
    if basis == "trigonometric":
        smooth = np.sqrt(2) * np.cos(np.pi * orders * (1 - u))
    else:
        smooth = np.sqrt(2 * orders + 1) * np.polynomial.legendre.legvander(2 * u - 1, ORDERS).T[1:]
    values = np.vstack([np.maximum(-_KNOTS - _TAIL_START, 0), np.maximum(_KNOTS - _TAIL_START, 0), smooth])
    return np.where(_SIDE > 0, values[:, :-1], values[:, 1:]), np.diff(values) * _SIDE / _LENGTH


def locate(levels: Array) -> tuple[Array, Array]:
    """Each level's segment, and its distance from that segment's inner end."""
    levels = np.clip(np.nan_to_num(levels), -FURTHEST, FURTHEST)
    segment = np.searchsorted(_KNOTS, levels, side="right") - 1
    return segment, np.abs(levels - _INNER[segment])


def functions_at(basis: str, levels: Array) -> Array:
    (values, slopes), (segment, distance) = functions(basis), locate(levels)
    return values[:, segment] + slopes[:, segment] * distance


def _log_integral(start: Array, slope: Array, near: Real, far: Real) -> Array:
    """ln ∫ exp(start + slope·d) over d from `near` to `far`."""
    size = np.maximum(np.abs(slope), 1e-9)
    return start + np.maximum(slope * near, slope * far) + np.log(-np.expm1(-size * (far - near)) / size)


@dataclass(frozen=True, eq=False)
class Tilted:
    """The law of the level. `weights` is λ: a column for each row, or one for all."""

    basis: str
    weights: Array

    @cached_property
    def _lines(self) -> tuple[Array, Array]:
        """The log-density, not normalised, at the inner end of each segment, and its slope: rows by segments."""
        values, slopes = functions(self.basis)
        return self.weights.T @ values - np.abs(_INNER) - LN2, self.weights.T @ slopes - 1

    def between(self, low: Real = -np.inf, high: Real = np.inf) -> tuple[Array, Array]:
        """ln of the integral over a range of levels, and the mean of every function in it."""
        start, slope = self._lines
        ends = [np.clip((np.reshape(end, (-1, 1)) - _INNER) * _SIDE, 0, _LENGTH) for end in (low, high)]
        near, far = np.minimum(*ends), np.maximum(*ends)
        logs = _log_integral(start, slope, near, far)
        whole = logsumexp(logs, 1)
        shares, rise = np.exp(logs - whole[:, None]), slope * (far - near)
        place = np.where(np.abs(rise) < 1e-4, 0.5, -1 / np.expm1(-rise) - 1 / rise)
        values, slopes = functions(self.basis)
        return whole, values @ shares.T + slopes @ (shares * (near + place * (far - near))).T

    @cached_property
    def _cumulative(self) -> tuple[Array, Array, Array]:
        """ψ, and the logarithms of the integrals to the left and to the right of each segment."""
        logs = _log_integral(*self._lines, 0.0, _LENGTH)
        padded = np.pad(logs, ((0, 0), (1, 1)), constant_values=-np.inf)
        left, right = np.logaddexp.accumulate(padded, 1), np.logaddexp.accumulate(padded[:, ::-1], 1)[:, ::-1]
        return left[:, -1], left[:, :-2], right[:, 2:]

    @property
    def tail_rates(self) -> Array:
        """The power to which the reference's far tail probabilities are raised: lower and upper, for each row."""
        return -self._lines[1][:, [0, -1]].T

    def log_ratio(self, levels: Array) -> Array:
        """λ·T - ψ. The last axis of `levels` runs over the rows."""
        (segment, distance), rows = locate(levels), np.arange(self.weights.shape[1])
        start, slope = (each[rows, segment] for each in self._lines)
        return start + np.abs(_INNER[segment]) + LN2 + (slope + 1) * distance - self._cumulative[0]

    def log_tails(self, levels: Array) -> Tails:
        (segment, distance), rows = locate(levels), np.arange(self.weights.shape[1])
        start, slope = (each[rows, segment] for each in self._lines)
        inner, outer = (
            _log_integral(start, slope, 0.0, distance),
            _log_integral(start, slope, distance, _LENGTH[segment]),
        )
        whole, left, right = self._cumulative
        upward = _SIDE[segment] > 0
        lower = np.logaddexp(left[rows, segment], np.where(upward, inner, outer)) - whole
        upper = np.logaddexp(right[rows, segment], np.where(upward, outer, inner)) - whole
        return from_smaller(np.where(np.isinf(levels), -np.inf, np.minimum(lower, upper)), lower < upper)
