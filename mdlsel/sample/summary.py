"""A summary of bounded size, built in one pass. Summaries of batches merge."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from mdlsel.arrays import EMPTY, Array, ignoring_overflow
from mdlsel.messages import MdlselError
from mdlsel.sample.lattice import witnesses
from mdlsel.sample.quadrature import cut_runs, distinct, gauss_nodes
from mdlsel.sample.serial import Blocks

#: Rows that are sorted together. Up to this many, the order of the rows changes nothing.
BATCH_ROWS = 1 << 21
LARGEST_VALUE = 1e305
MOST_INTERVALS = 1_000_000
_STREAM_RUNS = 1 << 14
_HEAVIEST = 256


@dataclass(frozen=True)
class Points:
    """Sorted values with weights. Where there were too many, quadrature nodes stand for them."""

    x: Array = field(default_factory=lambda: EMPTY)
    w: Array = field(default_factory=lambda: EMPTY)
    #: Which points are recorded values rather than nodes; None where all are.
    recorded: Array | None = None

    @staticmethod
    def merge(parts: Sequence[Points]) -> Points:
        parts = [part for part in parts if len(part.x)]
        if len(parts) <= 1:
            return parts[0] if parts else Points()
        x, w = distinct(np.concatenate([p.x for p in parts]), np.concatenate([p.w for p in parts]))
        if all(part.recorded is None for part in parts):
            return Points(x, w)
        recorded = np.zeros(len(x), dtype=bool)
        for part in parts:
            recorded[np.searchsorted(x, part.x if part.recorded is None else part.x[part.recorded])] = True
        return Points(x, w, recorded)

    def heaviest(self, count: int = _HEAVIEST) -> Array:
        """Indices of the recorded values that are repeated most, well above the usual weight."""
        heavy = self.w > 1.5 * self.w.min(initial=np.inf)
        indices = np.flatnonzero(heavy if self.recorded is None else heavy & self.recorded)
        return np.sort(indices[np.argsort(-self.w[indices], kind="stable")[:count]])

    def thinned(self, runs: float, *, growth: float, order: int, keep_heaviest: int = 0) -> Points:
        """About `runs` runs in the body, more in the tails, each with `order` nodes."""
        if len(self.x) <= 2 * order * runs:
            return self
        alone = self.heaviest(keep_heaviest) if keep_heaviest else None
        bounds = cut_runs(self.x, self.w, growth=growth, longest=self.w.sum() / runs, order=order, alone=alone)
        x, w, recorded = gauss_nodes(self.x, self.w, bounds, order)
        if self.recorded is not None:
            recorded &= self.recorded[np.minimum(np.searchsorted(self.x, x), len(self.x) - 1)]
        return Points(x, w, recorded)

    def bounded(self, runs: int = _STREAM_RUNS) -> Points:
        return self.thinned(runs, growth=1.01, order=2, keep_heaviest=_HEAVIEST)


@dataclass(frozen=True)
class Summary:
    """All that mdlsel keeps of a column's rows."""

    exact: Points = field(default_factory=Points)
    #: Rows known only to lie above a value, or below one.
    above: Points = field(default_factory=Points)
    below: Points = field(default_factory=Points)
    #: Rows known to lie in an interval: the columns are its low end, its high end and the weight.
    between: Array = field(default_factory=lambda: np.empty((0, 3)))
    witnesses: Array = field(default_factory=lambda: EMPTY)
    missing: float = 0
    blocks: Blocks = field(default_factory=Blocks)

    @staticmethod
    @ignoring_overflow()
    def of(low: Array, high: Array | None = None, weights: Array | None = None) -> Summary:
        """Summarise values, or with `high` the intervals [low, high]. NaN is a missing value."""
        absent = np.isnan(low) if high is None else np.isnan(low) | np.isnan(high)
        missing = 0.0
        if weights is not None:
            missing = float(np.nan_to_num(weights[absent], nan=1.0).sum()) + int(np.isnan(weights[~absent]).sum())
            absent |= ~(weights > 0)
        elif absent.any():
            missing = int(absent.sum())
        if absent.any():
            low, high, weights = (None if a is None else a[~absent] for a in (low, high, weights))  # type: ignore[assignment]

        def points(values: Array, rows: Array | slice) -> Points:
            x, w = distinct(np.asarray(values[rows], float), None if weights is None else weights[rows])
            x += 0.0  # clears -0
            if len(x) and max(-x[0], x[-1]) > LARGEST_VALUE:
                raise MdlselError(f"values beyond ±{LARGEST_VALUE:g} are too large to work with: change the units")
            return Points(x, w)

        if high is None:
            exact = points(low, slice(None))
            blocks = Blocks.of(low, exact.x, exact.w) if weights is None else Blocks()
            return Summary(exact, witnesses=witnesses(exact.x, exact.w.sum()), missing=missing, blocks=blocks)
        exact = points(low, low == high)
        inside = (low < high) & np.isfinite(low) & np.isfinite(high)
        between = np.column_stack([low, high, np.ones(len(low)) if weights is None else weights])[inside]
        above, below = points(low, high == np.inf), points(high, low == -np.inf)
        return Summary(exact, above, below, _tally(between), witnesses(exact.x, exact.w.sum()), missing)

    @staticmethod
    def merge(parts: Sequence[Summary]) -> Summary:
        """The summary of the parts' rows, one part after another."""
        if len(parts) == 1:
            return parts[0]
        exact = Points.merge([part.exact for part in parts])
        return Summary(
            exact,
            Points.merge([part.above for part in parts]),
            Points.merge([part.below for part in parts]),
            _tally(np.concatenate([part.between for part in parts])),
            witnesses(np.unique(np.concatenate([part.witnesses for part in parts])), exact.w.sum()),
            sum(part.missing for part in parts),
            Blocks.merge([part.blocks for part in parts]),
        )

    def bounded(self, runs: int = _STREAM_RUNS) -> Summary:
        """The same, in a size that does not depend on the number of rows."""
        exact, above, below = (points.bounded(runs) for points in (self.exact, self.above, self.below))
        return Summary(exact, above, below, self.between, self.witnesses, self.missing, self.blocks)

    @property
    def size(self) -> int:
        return len(self.exact.x) + len(self.above.x) + len(self.below.x) + len(self.between)


def _tally(between: Array) -> Array:
    """One row for each distinct interval."""
    if not len(between):
        return between
    ends, weights = distinct(between[:, 0] + 1j * between[:, 1], between[:, 2])
    if len(ends) > MOST_INTERVALS:
        raise MdlselError(f"there are over {MOST_INTERVALS:,} distinct intervals: round their ends")
    return np.column_stack([ends.real, ends.imag, weights])


class Collector:
    """Takes rows as they come, and summarises them in batches whose cuts depend on the row count alone."""

    def __init__(self, batch_rows: int = BATCH_ROWS) -> None:
        self._batch_rows = batch_rows
        self._waiting: list[tuple[Array, Array | None, Array | None]] = []
        self._waiting_rows = 0
        self._parts: list[Summary] = []

    def add(self, low: Array, high: Array | None = None, weights: Array | None = None) -> None:
        """Add rows, as `Summary.of` takes them."""
        start = 0
        while start < len(low):
            if self._waiting_rows == self._batch_rows:
                self.add_summary(self._take())
            rows = slice(start, start + self._batch_rows - self._waiting_rows)
            self._waiting.append((low[rows], *(None if a is None else a[rows] for a in (high, weights))))  # type: ignore[arg-type]
            self._waiting_rows += len(low[rows])
            start = rows.stop

    def add_summary(self, part: Summary) -> None:
        """Add rows that were summarised elsewhere."""
        runs = max(1024, self._batch_rows >> 7)
        self._parts.append(part.bounded(runs))
        if sum(each.size for each in self._parts) > self._batch_rows // 2:
            self._parts = [Summary.merge(self._parts).bounded(2 * runs)]

    def finish(self) -> Summary:
        if self._waiting and not self._parts:
            return self._take()
        if self._waiting:
            self.add_summary(self._take())
        return Summary.merge(self._parts) if self._parts else Summary()

    def _take(self) -> Summary:
        columns = list(zip(*self._waiting, strict=True))
        self._waiting, self._waiting_rows = [], 0
        joined = [None if pieces[0] is None else np.concatenate(pieces) for pieces in columns]
        del columns
        return Summary.of(*joined)  # type: ignore[arg-type]
