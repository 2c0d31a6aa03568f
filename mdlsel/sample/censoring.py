"""Where limits of censoring or truncation meet rounded values, and so can be read in two ways."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from mdlsel.messages import Note, counted
from mdlsel.sample.summary import Points, Summary

_FEWEST_POOLED = 10
_CONVINCING = 2.5  # nats


def gap_between_bins(summary: Summary) -> float:
    """The gap in a table of bins such as 0-9, 10-19, 20-29, whose ends are both included; otherwise 0."""
    exact, between = summary.exact.x, summary.between
    if len(between) < 2 or len(summary.below.x) > 1 or len(summary.above.x) > 1:
        return 0.0
    starts = np.sort(np.concatenate([exact, between[:, 0], summary.above.x]))[0 if len(summary.below.x) else 1 :]
    ends = np.sort(np.concatenate([exact, between[:, 1], summary.below.x]))[: len(starts)]
    gaps = starts - ends
    gap = float(f"{gaps.min():.6g}")
    # An empty bin may have been left out, but most gaps are one unit of the last digit.
    usual = np.count_nonzero(np.isclose(gaps, gap, rtol=1e-5, atol=0))
    is_digit = gap > 0 and np.log10(gap) % 1 == 0 and gap <= (between[:, 1] - between[:, 0]).min() * (1 + 1e-9)
    return gap if is_digit and usual >= max(2, 0.6 * len(gaps)) else 0.0


def closed_up(summary: Summary, gap: float) -> tuple[Summary, Note]:
    """The bins, widened to take in the cells of their ends."""
    above, below = (Points(each.x + by, each.w) for each, by in ((summary.above, -gap / 2), (summary.below, gap / 2)))
    between = summary.between + np.array([-gap / 2, gap / 2, 0])
    note = Note("bins", f"the bins are {gap:g} apart, so each was read as including the cells of both its ends")
    return replace(summary, above=above, below=below, between=between), note


def strictly_above(summary: Summary) -> Summary:
    """A count that is censored at c exceeds c. Only beyond the last observed one does it mean 'c or more'."""
    x = summary.above.x
    moved = np.where(x <= summary.exact.x.max(initial=-np.inf), np.nextafter(x, np.inf), x)
    return replace(summary, above=replace(summary.above, x=moved))


def pooled_at_the_end(summary: Summary, step: float) -> tuple[Summary, Note] | None:
    """Join the rows that were observed at the last value with those censored there, if there are many of both.

    Observation may have ended in the middle of that cell or at its end. Either way, all these rows lie above its start.
    """
    exact, above = summary.exact, summary.above
    if len(exact.x) < 3 or not len(above.x) or above.x[-1] != exact.x[-1]:
        return None
    if min(exact.w[-1], above.w[-1]) < _FEWEST_POOLED:
        return None
    last = Points(exact.x[-1:] - step / 2, exact.w[-1:] + above.w[-1:])
    message = f"{counted(exact.w[-1], 'row')} observed at {exact.x[-1]:.15g}, where observation ended, were read as"
    note = Note("censoring", f"{message} lying above {last.x[0]:.15g}, like those censored there")
    return replace(summary, exact=_but_last(exact), above=Points.merge([_but_last(above), last])), note


def between_cells(summary: Summary, step: float) -> Summary | None:
    """Rows that were censored in the middle of a cell, shared between its two ends. None where there are none.

    This is the actuarial assumption. Without it, a flexible law could gain by crowding into the upper half of each
    cell, which would count both for the rows observed in the cell and for those censored in it.
    """
    exact, above = summary.exact.x, summary.above
    if not len(exact) or not len(above.x):
        return None
    inside = (np.abs(((above.x - exact[0]) / step + 0.5) % 1 - 0.5) < 1e-6) & (above.x <= exact[-1] + step / 4)
    if not inside.any():
        return None
    halves = [Points(above.x[inside] + side * step / 2, above.w[inside] / 2) for side in (-1, 1)]
    return replace(summary, above=Points.merge([Points(above.x[~inside], above.w[~inside]), *halves]))


def half_filled(exact: Points, end: int, limit: float, step: float) -> bool:
    """Whether the cell at a limit of truncation holds half of the rows that the next cells imply, rather than all."""
    x, w = (each[:7] if end == 0 else each[:-8:-1] for each in (exact.x, exact.w))
    if len(x) < 7 or x[0] != limit or abs(x[6] - x[0]) > 6.5 * step:
        return False
    bend = 1 if w[1:].min() < 400 else 2  # few rows show only a slope
    (*_, level), spread = np.polyfit(np.arange(1, 7), np.log(w[1:]), bend, w=np.sqrt(w[1:]), cov="unscaled")
    shortfall, variance = level - np.log(w[0]), spread[-1, -1] + 1 / w[0]
    return bool((shortfall**2 - (shortfall - np.log(2)) ** 2) / (2 * variance) > _CONVINCING)


def _but_last(points: Points) -> Points:
    return Points(points.x[:-1], points.w[:-1], None if points.recorded is None else points.recorded[:-1])
