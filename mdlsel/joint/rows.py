"""The complete rows of several columns. Each stands for a box: one cell in every column."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mdlsel.arrays import Array


@dataclass(frozen=True, eq=False)
class Rows:
    """Distinct rows in sorted order. `x` has one line for each column, as all arrays of points here do."""

    names: tuple[str, ...]
    x: Array
    w: Array
    steps: Array
    #: Each column's median and robust standard deviation: the units in which priors are stated.
    centres: Array
    spreads: Array

    @cached_property
    def n(self) -> float:
        return float(self.w.sum())

    @property
    def log_widths(self) -> float:
        """What a log-likelihood leaves out of the log probability of the boxes."""
        return self.n * float(np.log(self.steps[self.steps > 0]).sum())

    @cached_property
    def standard(self) -> Array:
        return (self.x - self.centres[:, None]) / self.spreads[:, None]

    def thinned(self, size: int) -> Rows:
        """About `size` rows of the same total weight."""
        kept, w = thin(self.standard, self.w, size)
        return Rows(self.names, self.x[:, kept], w, self.steps, self.centres, self.spreads)


def distinct_rows(x: Array, w: Array) -> tuple[Array, Array]:
    """Sorted, with equal rows merged, so that the order of a file changes nothing."""
    order = np.argsort(x[0], kind="stable")
    if (np.diff(x[0, order]) == 0).any():
        order = np.lexsort(x[::-1])
    x = x[:, order]
    starts = np.flatnonzero(np.append(True, (x[:, 1:] != x[:, :-1]).any(0)))
    return np.ascontiguousarray(x[:, starts]), np.add.reduceat(w[order], starts)


def thin(standard: Array, w: Array, size: int) -> tuple[Array, Array]:
    """The indices and weights of a stratified sample. The farthest rows, which sway a fit most, are all kept."""
    if len(w) <= size:
        return np.arange(len(w)), w
    far = np.argpartition(np.abs(standard).max(0), -(size // 50))[-(size // 50) :]
    rest = w.copy()
    rest[far] = 0
    total = np.cumsum(rest)
    places = (np.arange(size) + np.random.default_rng(0).random(size)) * (total[-1] / size)
    drawn = np.bincount(np.searchsorted(total[:-1], places), minlength=len(w)) * (total[-1] / size)
    drawn[far] += w[far]
    kept = np.flatnonzero(drawn)
    return kept, drawn[kept]
