"""Weighted cells: the one form in which exact, rounded, censored, binned and truncated rows reach a model."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from mdlsel.arrays import EMPTY, Array


@dataclass(frozen=True, eq=False)
class Cells:
    """Each sorted value `x`, of weight `w`, stands for [x - step/2, x + step/2). Censored rows are [low, high)."""

    x: Array
    w: Array
    step: float = 0.0
    low: Array = field(default_factory=lambda: EMPTY)
    high: Array = field(default_factory=lambda: EMPTY)
    censored_w: Array = field(default_factory=lambda: EMPTY)
    #: The intervals in which a row could have been recorded, one a row; None for the whole line.
    window: Array | None = None
    #: Values that are repeated in a good share of the rows.
    ties: Array = field(default_factory=lambda: EMPTY)

    @cached_property
    def crowded(self) -> Array:
        """Which values are ties that hold so many rows that a heavy-tailed law could collapse onto them."""
        return np.isin(self.x, self.ties)

    @cached_property
    def n(self) -> float:
        return float(self.w.sum() + self.censored_w.sum())

    @cached_property
    def log_widths(self) -> float:
        """Σ weight·ln(step) over the uncensored rows: what `loglik` leaves out of the log probability."""
        return float(self.w.sum() * np.log(self.step)) if self.step else 0.0

    @cached_property
    def intervals(self) -> tuple[Array, Array, Array]:
        """The low ends, high ends and weights of all cells, the uncensored ones first, cut to the window."""
        half = self.step / 2
        first, last = (-np.inf, np.inf) if self.window is None else (self.window[0, 0], self.window[-1, 1])
        return (
            np.maximum(np.concatenate([self.x - half, self.low]), first),
            np.minimum(np.concatenate([self.x + half, self.high]), last),
            np.concatenate([self.w, self.censored_w]),
        )

    @cached_property
    def typical(self) -> tuple[Array, Array]:
        """A sorted stand-in value for every cell, with its weight: good for starts and scales, not for fits."""
        if not len(self.low):
            return self.x, self.w
        middle = np.where(np.isinf(self.low), self.high, self.low) / 2
        middle += np.where(np.isinf(self.high), self.low, self.high) / 2
        x = np.concatenate([self.x, middle])
        order = np.argsort(x, kind="stable")
        return x[order], self.intervals[2][order]
