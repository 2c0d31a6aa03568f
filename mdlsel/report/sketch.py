"""A small plot for the terminal: the data as bars, and a law as a dotted line."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from mdlsel.arrays import Array, ignoring_overflow, weighted_quantiles
from mdlsel.report.text import number, paragraph

if TYPE_CHECKING:
    from mdlsel.families.distribution import Distribution
    from mdlsel.sample.sample import Sample

_COLUMNS, _LINES = 72, 7
_BLOCKS = " ▁▂▃▄▅▆▇█"
_MARGIN = "  "


@ignoring_overflow()
def sketch(sample: Sample, law: Distribution, name: str) -> str:
    """A histogram against the law's share of each bin. Empty where the rows can't make one.

    Right-censored rows give their weight to the rows above them (Efron 1967), as in the Kaplan–Meier estimate. Other
    censored rows are spread over their interval as the law is, which the legend says.
    """
    x, w = sample.fine.typical
    if x[0] == x[-1]:
        return ""
    edges, logarithmic = _edges(sample, x, w)
    if not (np.diff(edges) > 0).all():
        return ""
    below = _cdf_within(law, sample.window)
    fitted, seen = np.diff(below(edges)), _shares(sample, edges, below)
    second, first = np.sort(np.append(seen, 0))[-2:]
    cut = first > 5 * second > 0 and len(seen) > 6  # a point mass would flatten all the rest
    top = 1.5 * second if cut else max(first, min(fitted.max(), 2 * first))
    if not (top > 0 and np.isfinite(fitted).all()):
        return ""
    width = _COLUMNS // len(seen)
    lines = [_line(level, seen / top * _LINES, fitted / top * _LINES, width) for level in reversed(range(_LINES))]
    remarks = ["log scale"] * logarithmic + ["censored rows shared out"] * bool(sample.censored)
    remarks += [f"the tallest bar ({first:.0%}) is cut"] * bool(cut)
    remarks += [f"{1 - seen.sum():.1%} of the rows lie outside"] * bool(seen.sum() < 0.9995)
    legend = "; ".join([f"█ data, • {name}", *remarks])
    return "\n".join([*lines, _axis(edges, width, sample, logarithmic), paragraph(legend, _MARGIN)])


def _edges(sample: Sample, x: Array, w: Array) -> tuple[Array, bool]:
    """Bins over all but the far tails. On a lattice each holds the same number of its points."""
    low, lower, middle, upper, high = weighted_quantiles(x, w, [0.005, 0.25, 0.5, 0.75, 0.995])
    bins = 12 if sample.rows < 100 else 24 if sample.rows < 2000 else 36
    if low > 20 * sample.step and high - middle > 15 * (middle - low) > 0:
        return np.geomspace(low, high, bins + 1), True
    reach = 10 * (upper - lower) or high - low or x[-1] - x[0]
    low, high = max(low, lower - reach), min(high, upper + reach)
    room = (high - low) / 4 or reach
    low, high = x[0] if low - x[0] <= room else low, x[-1] if x[-1] - high <= room else high
    step = sample.step
    if not step or (high - low) / step > 1e4:
        return np.linspace(low - step / 2, np.nextafter(high + step / 2, np.inf), bins + 1), False
    exact = sample.fine.x
    low = exact[0] + step * round((low - exact[0]) / step) if len(exact) else low
    points = round((high - low) / step) + 1
    each = math.ceil(points / (36 if sample.whole and points <= 36 else bins))
    return low - step / 2 + step * each * np.arange(math.ceil(points / each) + 1), False


def _cdf_within(law: Distribution, window: Array | None) -> Callable[[Array], Array]:
    """P(X < x) among the values that could have been recorded."""
    limits = np.array([-np.inf, np.inf]) if window is None else window[[0, -1], [0, 1]]
    first, last = np.exp(law.log_tails_before(limits)[0])
    return lambda x: np.clip((np.exp(law.log_tails_before(x)[0]) - first) / (last - first), 0, 1)


def _shares(sample: Sample, edges: Array, below: Callable[[Array], Array]) -> Array:
    cells = sample.fine
    weights, spread = cells.w, np.zeros(len(edges))
    if len(cells.x) and np.isinf(cells.high).all():
        censored = np.append(0, np.cumsum(cells.censored_w))[np.searchsorted(cells.low, cells.x)]
        hazards = np.minimum(cells.w / (cells.n - np.cumsum(cells.w) + cells.w - censored), 1)
        weights = -np.diff(np.cumprod(1 - hazards), prepend=1) * cells.n
    else:
        start, end = below(cells.low), below(cells.high)
        spread = np.array([np.nan_to_num(np.clip((at - start) / (end - start), 0, 1)) for at in below(edges)])
        spread = spread @ cells.censored_w
    return np.diff(np.append(0, np.cumsum(weights))[np.searchsorted(cells.x, edges)] + spread) / cells.n


def _line(level: int, bars: Array, dots: Array, width: int) -> str:
    text = _MARGIN
    for bar, dot in zip(bars, dots, strict=True):
        eighths = int(np.clip(round(8 * (bar - level)), level == 0 and bar > 1e-9, 8))
        cells = [_BLOCKS[eighths]] * min(width, 8)
        if dot > 0.02 and min(int(dot), _LINES - 1) == level:
            cells[len(cells) // 2] = "•"
        text += "".join(cells).center(width)
    return text.rstrip()


def _axis(edges: Array, width: int, sample: Sample, logarithmic: bool) -> str:
    """Labels under the middles of a few bins, with enough digits to tell them apart."""
    middles = np.sqrt(edges[:-1]) * np.sqrt(edges[1:]) if logarithmic else edges[:-1] / 2 + edges[1:] / 2
    if sample.step and not logarithmic and edges[1] - edges[0] < 1.5 * sample.step:
        middles = np.where(np.abs(middles) < 1e-9 * sample.step, 0, middles)
    digits = int(np.clip(3 + np.log10(np.abs(edges).max() / (edges[-1] - edges[0])), 3, 15))
    text = ""
    for index in range(0, len(middles), max(1, len(middles) // 6)):
        label = number(middles[index], digits)
        start = max(len(_MARGIN), len(_MARGIN) + index * width + width // 2 - len(label) // 2)
        if start > len(text) - (not text) and start + len(label) <= _COLUMNS + 8:
            text = text.ljust(start) + label
    return text
