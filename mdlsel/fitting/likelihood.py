"""The log-likelihood of cells: exactly for any law, and quickly for batches of a family's parameters."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from mdlsel.arrays import Array, Real, ignoring_overflow
from mdlsel.families.distribution import Distribution
from mdlsel.families.family import Family
from mdlsel.families.special import log_between, logsumexp
from mdlsel.sample.cells import Cells

_GAUSS_OFFSET = math.sqrt(0.15)  # the outer nodes of the three-point rule, in cell widths


@ignoring_overflow()
def log_likelihood(law: Distribution, cells: Cells) -> float:
    """Σ weight·ln(P(cell)/step), in nats, given that each row fell in the window."""
    low, high, w = cells.intervals
    total = 0.0
    if not cells.step:
        total = float(cells.w @ law.log_density(cells.x))
        low, high, w = (each[len(cells.x) :] for each in (low, high, w))
    if len(w):
        total += float(w @ law.log_cells(low, high)) - cells.log_widths
    if cells.window is not None:
        total -= cells.n * log_window(law, cells.window)
    return -math.inf if math.isnan(total) else total


@ignoring_overflow()
def log_window(law: Distribution, window: Array | None) -> float:
    """The log probability that a value could have been recorded."""
    return 0.0 if window is None else float(logsumexp(law.log_cells(window[:, 0], window[:, 1])))


class Likelihood:
    """`log_likelihood` for columns of parameters. CDFs are slow, so it uses them only for the cells that need them."""

    def __init__(self, family: Family, cells: Cells, spread: float) -> None:
        self.family, self.cells = family, cells
        step, rows = cells.step, len(cells.x)
        low, high, _ = cells.intervals
        self._low, self._high = low, high
        if family.discrete:  # the last integer before each end; nodes between integers move along with their cell
            offsets = (math.ceil(-step / 2) - 1, math.ceil(step / 2) - 1)
            self._low, self._high = (
                np.concatenate([cells.x + offset, np.ceil(ends[rows:]) - 1])
                for ends, offset in zip((low, high), offsets, strict=True)
            )
            self._rule = self._by_density if step <= 1 else self._by_tails
        elif step > 0.15 * spread or (step and rows < 2):
            self._rule = self._by_tails
        elif cells.n * (step / spread) ** 2 > 1e-3:
            self._rule = self._by_quadrature
            nodes = np.add.outer(np.array([-1, 0, 1]) * (_GAUSS_OFFSET * step), cells.x)
            self._nodes = np.concatenate([low[:1], nodes.ravel(), high[rows - 1 : rows]])
            # Within these first and second differences of the log-density, the rule is off by under 1e-4 nat a cell.
            self._steepest, self._sharpest = 0.9 * cells.w ** (-1 / 6), np.minimum(0.3 * cells.w ** (-1 / 3), 0.08)
        else:
            self._rule = self._by_density

    def __call__(self, params: Sequence[Real]) -> Array:
        """One value for each row of the parameters, and -inf where they are impossible. Call it without warnings."""
        cells = self.cells
        total = self._rule(params) @ cells.w if len(cells.x) else 0.0
        if len(cells.censored_w):
            censored = slice(len(cells.x), None)
            total = total + self._between(self._low[censored], self._high[censored], params) @ cells.censored_w
        if cells.window is not None:
            ends = np.ceil(cells.window) - 1 if self.family.discrete else cells.window
            kept = logsumexp(self._between(ends[:, 0], ends[:, 1], params), axis=-1)
            # A law with next to nothing in the window would owe its likelihood to rounding errors.
            total = total - cells.n * np.where(kept > -600, kept, np.nan)
        return np.where(total < np.inf, total, -np.inf)

    def _between(self, low: Array, high: Array, params: Sequence[Real]) -> Array:
        finite = np.isfinite(high).any(), np.isfinite(low).any()
        if not all(finite):
            return self.family.log_tails(high if finite[0] else low, *params)[0 if finite[0] else 1]
        lower, upper = self.family.log_tails(np.concatenate([low, high]), *params)
        count = len(low)
        return log_between((lower[..., :count], upper[..., :count]), (lower[..., count:], upper[..., count:]))

    def _by_tails(self, params: Sequence[Real], which: Array | None = None) -> Array:
        rows = slice(len(self.cells.x)) if which is None else which
        return self._between(self._low[rows], self._high[rows], params) - math.log(self.cells.step)

    def _by_density(self, params: Sequence[Real]) -> Array:
        values = self._log_density(self.cells.x, params)
        if self.cells.step and not self.family.discrete:
            return self._mended(values, params, self._near_ends(params, 60))
        return values

    def _by_quadrature(self, params: Sequence[Real]) -> Array:
        x, w, step = self.cells.x, self.cells.w, self.cells.step
        values = self._log_density(self._nodes, params)
        left, middle, right = (values[:, 1 + i * len(x) : 1 + (i + 1) * len(x)] for i in range(3))
        left, right = left - middle, right - middle
        smooth = (np.abs(left) < self._steepest) & (np.abs(left + right) < self._sharpest)
        # A law that is nearly bounded can drop off a cliff just inside the outermost cells.
        ends = slice(None, None, max(len(x) - 1, 1))
        smooth[:, ends] &= np.abs(values[:, :: values.shape[1] - 1] - middle[:, ends]).max(1, keepdims=True) < 1.5
        rough = self._near_ends(params, 1)
        if not smooth.all():  # parameters that are far behind the others need no better values
            totals = np.fmax(middle, -30 - math.log(step)) @ w
            rough |= ~smooth[totals > totals.max() - 30 - 0.02 * self.cells.n].all(0)
            rough[[1, -2]] |= ~smooth[:, ends].all(0) & rough[ends]
        if self.family.kink:
            kink = params[list(self.family.params).index(self.family.kink)]
            rough |= (np.abs(x - kink) < step / 2).any(0) & (w * step > 1e-3 * (x[-1] - x[0]))
        return self._mended(middle + np.log((np.exp(left) + np.exp(right)) * (5 / 18) + 4 / 9), params, rough)

    def _log_density(self, x: Array, params: Sequence[Real]) -> Array:
        family = self.family
        return family.log_density(x, *params) if family.bounds else family.logpdf(x, *params)

    def _near_ends(self, params: Sequence[Real], cells: float) -> Array:
        """Which rows lie within so many cells of an end of the support or window, or could draw a spike."""
        x, step = self.cells.x, self.cells.step
        low, high = self.family.support(*params)
        if self.family.bounds:
            low, high = np.max(low), np.min(high)
        near = (x < low + cells * step) | (x > high - cells * step)
        if self.cells.window is not None:
            near |= (x - step / 2 < self.cells.window[0, 0]) | (x + step / 2 > self.cells.window[-1, 1])
        return near | self.cells.crowded

    def _mended(self, values: Array, params: Sequence[Real], rough: Array) -> Array:
        which = np.flatnonzero(rough)
        if len(which):
            values[..., which] = self._by_tails(params, which)
        return values
