"""The quantile function of any law, from its CDF alone.

A few quantiles are bracketed on a ladder of known points and then solved for. Very many are read from a table of the
solved ones (as in Derflinger, Hörmann and Leydold 2010). No result depends on what was asked before.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mdlsel.arrays import Array, ignoring_overflow
from mdlsel.families.interpolant import Interpolant
from mdlsel.families.roots import Rising, between, converge

#: From this many values on, a table repays its making.
MANY = 1 << 13
#: The table's error, as a level: the relative error of the tail probability.
_TOLERANCE = 1e-12
_REACH = 16.0
_LISTED_COUNTS = 1 << 14
_COUNT_TOLERANCE = 1e-3
#: The first points tried: close together at the magnitudes that data usually have.
_SIZES = np.concatenate([10.0 ** np.arange(-300, -3, 37), np.geomspace(1e-3, 1e7, 41), 10.0 ** np.arange(9, 300, 32)])
_FIRST = np.concatenate([-_SIZES[::-1], [0.0], _SIZES])
_BODY = np.linspace(-6, 6, 13)


class _Ladder(NamedTuple):
    """Rising values from one end of the support to the other, and their levels."""

    x: Array
    levels: Array


class Quantiles:
    """The smallest values at which `level_at` reaches given levels."""

    def __init__(self, level_at: Rising, support: tuple[float, float], atoms: Iterable[float], discrete: bool) -> None:
        self._level_at, self._discrete = level_at, discrete
        self._low, self._high = support
        self._atoms = np.array(list(atoms), dtype=float)
        self._tables: dict[int, Interpolant] = {}

    @ignoring_overflow()
    def __call__(self, levels: Array) -> Array:
        if len(levels) < MANY:
            return self._solve(levels)
        found = self._counts(levels) if self._discrete else self._table(len(levels))(levels)[0]
        rest = np.flatnonzero(np.isnan(found))
        found[rest] = self._solve(levels[rest])
        return found

    @cached_property
    def _body(self) -> _Ladder:
        low, high = self._low, self._high
        # Near an end that is not 0, the floats are evenly spaced and the levels are not.
        ends = [end + inward * abs(end) * np.geomspace(1e-15, 1, 31) for end, inward in ((low, 1), (high, -1))]
        x = np.concatenate([_FIRST, *ends, self._atoms, np.nextafter(self._atoms, -np.inf), [low]])
        x = np.floor(x) if self._discrete else x
        x = np.unique(x[(x >= low) & (x < high) & np.isfinite(x)])
        levels = np.concatenate([[-np.inf], self._level_at(x), [np.inf]])
        # Formulas can go wrong at the far ends of the floats, so order is imposed outward from a modest value.
        start = 1 + int(np.abs(x - 1).argmin()) if len(x) else 0
        levels[start::-1] = np.fmin.accumulate(levels[start::-1])
        levels = np.fmax.accumulate(levels)
        before = low - 1 if self._discrete else np.nextafter(low, -np.inf)
        return self._refined(_Ladder(np.concatenate([[before], x, [high]]), levels), _BODY)[0]

    def _refined(self, ladder: _Ladder, targets: Array) -> tuple[_Ladder, Array]:
        """A ladder with only short steps around the targets, and the index of the point above each."""
        x, levels = ladder
        while True:
            above = np.maximum(levels.searchsorted(targets), 1)
            wide = self._open(x[:-1], x[1:]) & ~(levels[1:] - levels[:-1] < 0.5 + np.abs(levels[1:]) / 16)
            steps = np.unique(above[wide[above - 1]])
            if not len(steps):
                return _Ladder(x, levels), above
            new = between(x[steps - 1], x[steps], 32 if len(steps) < 4 else 8).ravel()
            new = np.floor(new) if self._discrete else new
            found = np.minimum(self._level_at(new).reshape(len(steps), -1), levels[steps, None]).ravel()
            x, first = np.unique(np.concatenate([x, new]), return_index=True)
            levels = np.fmax.accumulate(np.concatenate([levels, found])[first])

    def _open(self, low: Array, high: Array) -> Array:
        """Whether a possible value lies between the two."""
        return np.maximum(np.nextafter(low, np.inf), low + self._discrete) < high

    def _solve(self, targets: Array) -> Array:
        (x, levels), above = self._refined(self._body, targets[finite := np.isfinite(targets)])
        wanted, roots = targets[finite], x[above]
        todo = np.flatnonzero(self._open(x[above - 1], roots))
        if len(todo):
            near = np.minimum(above[todo] + np.array([[1], [-1], [0]]), len(x) - 1)
            search = self._search_counts if self._discrete else converge
            roots[todo] = search(self._level_at, wanted[todo], x[near], levels[near])
        found = np.where(targets > 0, self._high, self._low)
        found[finite] = roots
        return found + 0.0

    def _search_counts(self, level_at: Rising, targets: Array, x: Array, levels: Array) -> Array:
        """`converge`, for whole numbers: each round tries the two around the secant's root, and the middle."""
        (low, high), (at_low, at_high), todo = x[1:], levels[1:], np.arange(len(targets))
        while len(todo):
            a, b, wanted = low[todo], high[todo], targets[todo]
            guess = np.ceil(a + (b - a) * (wanted - at_low[todo]) / (at_high[todo] - at_low[todo]))
            trials = np.array([guess - 1, guess, np.floor(a / 2 + b / 2)])
            for trial, reached in zip(trials, level_at(trials.ravel()).reshape(3, -1), strict=True):
                inside = (trial > low[todo]) & (trial < high[todo])
                for end, at_end, side in ((low, at_low, reached < wanted), (high, at_high, ~(reached < wanted))):
                    end[todo[inside & side]], at_end[todo[inside & side]] = trial[inside & side], reached[inside & side]
            todo = todo[self._open(low[todo], high[todo]) & ((low[todo] > a) | (high[todo] < b))]
        return high

    def _table(self, size: int) -> Interpolant:
        """The table that suits about this many levels, if they are spread as those of random draws are."""
        size = 1 << (size.bit_length() - 1)

        def tolerance(levels: Array, x: Array) -> Array:
            if self._discrete:
                return np.array(_COUNT_TOLERANCE)
            slope = (np.diff(x, axis=1) / np.diff(levels, axis=0)).min(1, keepdims=True)
            return _TOLERANCE * slope + 4 * np.spacing(np.abs(x))

        def expected(levels: Array, x: Array) -> Array:
            return size * np.exp(-np.abs(levels[0])) / 2 * (levels[-1] - levels[0])

        if size not in self._tables:
            function = self._between_counts if self._discrete else self._solve
            reach = min(_REACH, math.ceil(math.log(size)) - 3)
            self._tables[size] = Interpolant(function, tolerance, expected, -reach, reach, int(32 * reach))
        return self._tables[size]

    @cached_property
    def _listed(self) -> _Ladder:
        """Every count from just below the lowest likely one, as far as a list is of use."""
        first, last = self._solve(np.array([-_REACH, _REACH]))
        x = first + np.arange(-1, min(last - first + 1, _LISTED_COUNTS))
        return _Ladder(x, np.fmax.accumulate(self._level_at(x)))

    def _counts(self, levels: Array) -> Array:
        """From the list, or else from the table. NaN where neither settles it."""
        x, listed = self._listed
        found = np.concatenate([[np.nan], x[1:], [np.nan]])[listed.searchsorted(levels)]
        rest = np.flatnonzero(np.isnan(found))
        if len(rest) >= MANY:
            smooth = self._table(len(levels))(levels[rest])[0]
            found[rest] = np.where(np.abs(smooth - np.rint(smooth)) > 3 * _COUNT_TOLERANCE, np.ceil(smooth), np.nan)
        return found

    def _between_counts(self, levels: Array) -> Array:
        """The quantile function with its steps made slopes, so that rounding it up gives the count."""
        x = self._solve(levels)
        before, after = self._level_at(x - 1), self._level_at(x)
        return x - (after - levels) / (after - before)
