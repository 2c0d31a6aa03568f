"""A costly function as piecewise polynomials, for evaluation at very many points."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from mdlsel.arrays import Array, ignoring_overflow

_DEGREE = 5
#: Chebyshev-Lobatto points in [0, 1]. A polynomial goes through every other one, and is checked at those between.
_POINTS = (1 - np.cos(np.linspace(0, np.pi, 2 * _DEGREE + 1))) / 2
_SPLIT = 8
_DEEPEST = 6
_BLOCK = 1 << 14  # points handled at a time: they stay in the processor's cache


class Interpolant:
    """Polynomials on equal panels of [low, high], so that finding a point's panel takes no search.

    A panel that misses its tolerance, as at a kink or a jump, is split. Where it holds too few points to repay that,
    and outside the range, the result is NaN: the caller has to use the function itself there.
    """

    @ignoring_overflow()
    def __init__(
        self,
        function: Callable[[Array], Array],
        tolerance: Callable[[Array, Array], Array],
        expected: Callable[[Array, Array], Array],
        low: float,
        high: float,
        panels: int,
    ) -> None:
        """`function` gives one row for each of its outputs.

        `tolerance` and `expected` take the points (point, panel) and the values there (output, point, panel). They give
        the errors allowed, and for each panel the number of points at which it will be evaluated.
        """
        self._low, self._per_unit, self._panels = low, panels / (high - low), panels
        powers = np.vander(_POINTS, _DEGREE + 1)
        fitting = np.linalg.inv(powers[::2])
        starts, width = low + np.arange(panels) / self._per_unit, 1 / self._per_unit
        coefficients, children, total = [], [], panels
        for depth in range(_DEEPEST + 1):
            points = starts + width * _POINTS[:, None]
            values = function(points.ravel()).reshape(-1, *points.shape)
            rise = values - values[:, :1]
            fitted = fitting @ rise[:, ::2]
            missed = ~(np.abs(powers @ fitted - rise) <= tolerance(points, values)).all((0, 1))
            fitted[:, -1] = values[:, 0]
            split = missed & (expected(points, values) > 2 * _SPLIT * len(_POINTS)) & (depth < _DEEPEST)
            coefficients.append(np.where(missed, np.nan, fitted))
            children.append(np.where(split, total + _SPLIT * (np.cumsum(split) - 1), 0))
            total, width = total + _SPLIT * int(split.sum()), width / _SPLIT
            starts = (starts[split, None] + width * np.arange(_SPLIT)).ravel()
            if not len(starts):
                break
        # One more panel, the last, takes whatever lies outside.
        self._coefficients = np.concatenate([*coefficients, np.full((*fitted.shape[:2], 1), np.nan)], axis=2)
        self._children = np.concatenate([*children, [0]])

    @ignoring_overflow()
    def __call__(self, points: Array) -> Array:
        found = np.empty((len(self._coefficients), len(points)))
        for start in range(0, len(points), _BLOCK):
            panel, within = self._locate(points[start : start + _BLOCK])
            for coefficients, total in zip(self._coefficients, found[:, start : start + _BLOCK], strict=True):
                total[:] = coefficients[0].take(panel)
                for coefficient in coefficients[1:]:
                    total *= within
                    total += coefficient.take(panel)
        return found

    def _locate(self, points: Array) -> tuple[Array, Array]:
        """Each point's panel, and its place in it from 0 to 1."""
        within = (points - self._low) * self._per_unit
        within[~((within >= 0) & (within < self._panels))] = -1
        panel = within.astype(np.intp)
        within -= panel
        deeper = np.flatnonzero(self._children.take(panel) > 0)
        while len(deeper):
            place = within[deeper] * _SPLIT
            part = place.astype(np.intp)
            panel[deeper], within[deeper] = self._children[panel[deeper]] + part, place - part
            deeper = deeper[self._children[panel[deeper]] > 0]
        return panel, within
