"""Dependence between successive rows, and the number of independent rows that they are worth."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from mdlsel.arrays import EMPTY, Array, weighted_quantiles

_KEPT_ROWS = 1 << 15


@dataclass(frozen=True)
class Blocks:
    """What is kept of the order of the rows: the first of them as they came, and block means of all."""

    head: Array = field(default_factory=lambda: EMPTY)
    #: Means over blocks of `length` rows, with far values pulled in.
    means: Array = field(default_factory=lambda: EMPTY)
    length: int = 1

    @staticmethod
    def of(rows: Array, x: Array, w: Array) -> Blocks:
        """From rows in their order, whose sorted distinct values `x` have the weights `w`."""
        if len(rows) <= _KEPT_ROWS:
            return Blocks(rows)
        length = 1 << int(np.ceil(np.log2(len(rows) / 4096)))
        stride = max(1, len(x) // 4096)
        low, high = weighted_quantiles(x[::stride], w[::stride], [0.01, 0.99])
        stride = max(1, length // 16)
        picked = rows[: len(rows) // length * length : stride]
        return Blocks(
            rows[:_KEPT_ROWS].copy(), np.clip(picked, low, high).reshape(-1, length // stride).mean(1), length
        )

    @staticmethod
    def merge(parts: Sequence[Blocks]) -> Blocks:
        length = max(part.length for part in parts)
        if sum(len(part.means) * part.length for part in parts) > 8192 * length:
            length *= 2
        regrouped = [_block_means(part.means, length // part.length) for part in parts]
        return Blocks(parts[0].head, np.concatenate(regrouped), length)

    def lag_one(self) -> float:
        """The rank correlation of each row with the next."""
        return float(_autocorrelations(_ranks(self.head[:4096]))[1]) if len(self.head) > 2 else 0.0

    def dependent(self) -> bool:
        """Whether successive rows are more alike than chance allows, and by enough to matter."""
        rows = min(len(self.head), 4096)
        return rows >= 20 and self.lag_one() > max(0.1, 3.5 / np.sqrt(rows))

    def inflation(self) -> float:
        """Rows for each independent row: the integrated autocorrelation time of the ranks."""
        if len(self.head) < 20:
            return 1.0
        near = _correlation_time(_ranks(self.head))
        if len(self.means) < 20:
            return near
        far = _correlation_time(self.means)  # slow drifts show only between blocks
        return max(near, far * min(near, self.length)) if far > 1.5 else near


def _block_means(values: Array, length: int) -> Array:
    return values[: len(values) // length * length].reshape(-1, length).mean(1)


def _ranks(rows: Array) -> Array:
    _, inverse, counts = np.unique(rows, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - counts / 2)[inverse]


def _autocorrelations(series: Array) -> Array:
    centred = series - series.mean()
    size = np.abs(centred).max()
    if not size > 0:
        return np.zeros(len(series))
    covariances = np.fft.irfft(np.abs(np.fft.rfft(centred / size, 2 * len(series))) ** 2)[: len(series)]
    return covariances / covariances[0]


def _correlation_time(series: Array) -> float:
    """1 + 2·Σρ over the initial positive sequence of pairs (Geyer 1992)."""
    pairs = _block_means(_autocorrelations(series), 2) * 2
    positive = np.argmax(np.append(pairs, 0) <= 0)
    return max(1.0, float(2 * np.minimum.accumulate(pairs[:positive]).sum() - 1))
