"""From the columns that a user names to the complete rows of a joint law."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mdlsel.arrays import Array, weighted_quantiles
from mdlsel.engine.inputs import Columns
from mdlsel.joint.kernel import MOST_NODES
from mdlsel.joint.model import Column
from mdlsel.joint.rows import Rows, distinct_rows
from mdlsel.messages import MdlselError, Note, counted
from mdlsel.sample.sample import UNLIMITED, Sample
from mdlsel.sample.summary import Summary
from mdlsel.tables.table import Labels, shown

MOST_COLUMNS = max(MOST_NODES)
#: A column is collinear where the others leave less than this share of its variance.
_COLLINEAR = 1e-12
#: So many rows in the same order in two columns are hardly an accident.
_IN_STEP = 30


class Prepared(NamedTuple):
    """`rows`, `columns` and `samples` are in the law's own order."""

    rows: Rows
    columns: tuple[Column, ...]
    samples: tuple[Sample, ...]
    #: In the user's order.
    names: tuple[str, ...]
    missing: float
    notes: list[Note]


def check_names(names: tuple[str, ...]) -> None:
    if len(names) < 2:
        raise MdlselError("--joint takes two or more columns")
    if len(names) > MOST_COLUMNS:
        raise MdlselError(
            f"--joint takes at most {MOST_COLUMNS} columns, not {len(names)}: model 0 is integrated on a grid over "
            "all of them. Name fewer, or model one column --given the others"
        )


def prepare(columns: Columns) -> Prepared:
    """Leave out incomplete rows, settle each column's resolution, and refuse columns that have no joint density."""
    check_names(columns.names)
    reading = columns.reading
    for option, plain in (("truncate", UNLIMITED), ("bounds", UNLIMITED), ("serial", False)):
        if getattr(reading, option) != plain:
            raise MdlselError(f"--{option} is not available with --joint")
    x, w, missing, notes = _complete(columns)
    samples = [_sample(name, values, w, columns) for name, values in zip(columns.names, x, strict=True)]
    for values, sample in zip(x, samples, strict=True):
        if sample.step:  # reading a column at its resolution can move its values
            kept = sample.summary.exact.x
            values[:] = kept[np.searchsorted(kept[:-1] / 2 + kept[1:] / 2 - 1e-9 * sample.step, values, "right")]
    centres = np.array([weighted_quantiles(*sample.fine.typical, 0.5) for sample in samples])
    spreads, steps = np.array([(sample.spread, sample.step) for sample in samples]).T
    # The coarsest cells come last, where they need no nodes. Skewness breaks ties, as names and units must not.
    skews = np.abs(np.tanh((x - centres[:, None]) / spreads[:, None]) @ w) / w.sum()
    order = np.lexsort([columns.names, np.round(skews, 9), np.floor(10 * steps / spreads)])
    names = tuple(columns.names[j] for j in order)
    rows = Rows(names, *distinct_rows(x[order], w), steps[order], centres[order], spreads[order])
    notes += list(_dependence(rows, columns.names)) or _monotone(rows.thinned(2000), columns.names)
    for name, sample in zip(columns.names, samples, strict=True):
        if not sample.step and len(sample.ties) and sample.rows > 40:
            cause = f"many rows have {shown(name)} at exactly {sample.ties[0]:.15g}, where a density has no bound"
            notes.append(Note("ties", f"{cause}; a --resolution above 0 makes the bits mean more"))
    own = tuple(_column(columns.names[j], samples[j]) for j in order)
    return Prepared(rows, own, tuple(samples[j] for j in order), columns.names, missing, notes)


def _complete(columns: Columns) -> tuple[Array, Array, float, list[Note]]:
    for name in (name for name in columns.names if isinstance(columns.values[name], Labels)):
        raise MdlselError(f"column {shown(name)} holds text, and --joint takes numbers; --by fits each group apart")
    x = np.array([columns.values[name] for name in columns.names], dtype=float) + 0.0
    w = np.ones(x.shape[1]) if columns.weights is None else columns.weights
    gaps = np.isnan(x)
    for name in (name for name, gap in zip(columns.names, gaps, strict=True) if gap.all() and len(gap)):
        raise MdlselError(f"column {shown(name)} is empty in every row")
    incomplete, notes = gaps.any(0) | np.isnan(w), []
    if missing := float(np.nan_to_num(w[incomplete], nan=1.0).sum()):
        empty = gaps @ np.nan_to_num(w, nan=1.0)
        cause = f"; {shown(columns.names[empty.argmax()])} is empty in {empty.max():,.10g}" if empty.any() else ""
        notes.append(Note("missing", f"left out {counted(missing, 'row')} with an empty cell{cause}"))
    kept = ~incomplete & (w > 0)
    if (n := float(w[kept].sum())) < (fewest := 2 * len(x) + 2):
        hint = "" if columns.weights is None else " (weights count as numbers of rows)"
        raise MdlselError(f"too few rows: {counted(n, 'complete row')}, and {len(x)} columns need {fewest}{hint}")
    return x[:, kept], w[kept], missing, notes


def _sample(name: str, values: Array, w: Array, columns: Columns) -> Sample:
    try:
        sample = columns.reading.sample(Summary.of(values, weights=None if columns.weights is None else w))
    except MdlselError as error:
        raise MdlselError(f"column {shown(name)}: {error}") from None
    if sample.constant is not None:
        raise MdlselError(
            f"column {shown(name)} is constant at {sample.constant:.15g}, so there is no joint density: leave it out"
        )
    return sample


def _column(name: str, sample: Sample) -> Column:
    x = sample.summary.exact.x
    return Column(name, sample.step, float(x[np.abs(x).argmin()]) if sample.step else 0.0, sample.whole)


def _dependence(rows: Rows, names: tuple[str, ...]) -> Iterator[Note]:
    """Refuse a column that is a linear function of those before it, and remark on one that is so but for rounding."""
    order = [rows.names.index(name) for name in names]
    z, steps = rows.standard[order], (rows.steps / rows.spreads)[order]
    # One far row would make any columns look collinear, so far rows count for less. An exact relation holds anyway.
    roots = np.sqrt(rows.w / rows.n) / np.maximum(np.abs(z).max(0) / 5, 1)
    upper = np.asarray(np.linalg.qr((np.vstack([np.ones(len(roots)), z]) * roots).T, mode="r"))
    factor = np.pad(upper, ((0, len(z) + 1 - len(upper)), (0, 0)))[1:, 1:]
    for j in range(1, len(z)):
        left, whole = factor[j, j] ** 2, np.square(factor[:, j]).sum()
        slopes = np.linalg.solve(factor[:j, :j], factor[:j, j])
        others = " and ".join(shown(names[i]) for i in np.flatnonzero(np.abs(slopes) > 1e-3 * np.abs(slopes).max()))
        words = f"{shown(names[j])} is a linear function of {others}"
        if left < _COLLINEAR * whole:
            raise MdlselError(f"the columns are collinear: {words}, so they have no joint density. Leave one out")
        if left < min(1e-3 * whole, (steps[j] ** 2 + np.square(slopes * steps[:j]).sum()) / 8):
            yield Note("collinear", f"{words} but for rounding, which the fit mostly describes; leave one out")


def _monotone(rows: Rows, names: tuple[str, ...]) -> Iterator[Note]:
    for first, second in itertools.combinations(names, 2):
        x, y = (rows.x[rows.names.index(name)] for name in (first, second))
        changes = np.sign(np.diff(y[np.argsort(x, kind="stable")]))
        if abs(changes.sum()) == len(changes) >= _IN_STEP:
            words = f"{shown(second)} {'rises' if changes[0] > 0 else 'falls'} whenever {shown(first)} rises"
            yield Note("collinear", f"{words}; if one is computed from the other, they have no joint density")
