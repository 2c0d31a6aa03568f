"""The scale on which a sample's values are drawn, and its bins."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from mdlsel.arrays import Array, Real, weighted_quantiles
from mdlsel.report.text import number
from mdlsel.sample.sample import Sample

_MOST_CELLS = 60
_FARTHEST = 1e306


@dataclass(frozen=True)
class Axis:
    """Linear, logarithmic, or `asinh`: linear within a `unit` of the `centre`, and logarithmic beyond."""

    kind: Literal["linear", "log", "asinh"] = "linear"
    centre: float = 0.0
    unit: float = 1.0

    def forward(self, x: Real) -> Array:
        if self.kind == "asinh":
            return np.arcsinh(np.clip((x - self.centre) / self.unit, -_FARTHEST, _FARTHEST))
        return np.log10(np.maximum(x, 1e-308)) if self.kind == "log" else np.asarray(x, dtype=float)

    def inverse(self, y: Real) -> Array:
        if self.kind == "asinh":
            return self.centre + self.unit * np.sinh(y)
        return np.power(10.0, y) if self.kind == "log" else np.asarray(y, dtype=float)

    def spaced(self, low: float, high: float, count: int) -> Array:
        inner = self.inverse(np.linspace(self.forward(low), self.forward(high), count)[1:-1])
        return np.concatenate([[low], inner, [high]])

    def label(self, words: str) -> str:
        return words + {"linear": "", "log": " (log scale)", "asinh": " (log scale in the tails)"}[self.kind]

    def apply(self, axes: Any, which: str, low: float, high: float, whole: bool = False, margin: float = 0.03) -> None:
        """Make the 'x' or the 'y' axis show this range."""
        from matplotlib import ticker

        ends, axis = self.forward(np.array([low, high])), getattr(axes, f"{which}axis")
        ends += np.array([-1, 1]) * (margin * (ends[1] - ends[0]) or max(1e-6 * abs(ends[0]), 0.5))
        low, high = np.clip(self.inverse(ends), 1e-307 if self.kind == "log" else -_FARTHEST, _FARTHEST)
        if self.kind != "linear":
            getattr(axes, f"set_{which}scale")("function", functions=(self.forward, self.inverse))
            ticks = self._ticks(low, high, side_by_side=which == "x")
            axis.set_ticks(ticks, _labels(ticks))
        else:
            axis.set_major_locator(ticker.MaxNLocator(6, steps=[1, 2, 5, 10], integer=whole, min_n_ticks=1))
        axes.set(**{f"{which}lim": (low, high)})

    def _ticks(self, low: float, high: float, side_by_side: bool) -> list[float]:
        """Round distances from the centre: the finest series that leaves room for the labels."""
        logarithmic, span = self.kind == "log", float(self.forward(high) - self.forward(low))
        first = math.floor(math.log10(low if logarithmic else self.unit))
        last = math.ceil(math.log10(max(high - self.centre, self.centre - low)))
        series = [
            (range(1, 10), 1),
            ((1, 2, 5), 1),
            ((1, 3), 1),
            *(((1,), every) for every in (1, 2, 3, 5, 10, 20, 200)),
        ]
        for digits, every in series:
            powers = [power for power in range(first, last + 1) if power % every == 0]
            sizes = np.array([float(f"{digit}e{power}") for power in powers for digit in digits])
            if not logarithmic:
                sizes = sizes[self.forward(self.centre + sizes) > span / 9]
                sizes = np.concatenate([-sizes[::-1], [0], sizes])
            ticks = sizes + self.centre * (np.abs(sizes) < 5 * abs(self.centre))  # far out, the centre is negligible
            ticks = ticks[(ticks >= low) & (ticks <= high)]
            letters = np.array([len(label) for label in _labels(list(ticks))]) * side_by_side
            if (np.diff(self.forward(ticks)) > span * np.maximum((letters[1:] + letters[:-1] + 2) / 72, 1 / 9)).all():
                break
        return list(ticks)


def _labels(ticks: list[float]) -> list[str]:
    digits = next((d for d in range(4, 16) if all(abs(float(f"{x:.{d}g}") - x) <= 1e-14 * abs(x) for x in ticks)), 16)
    powers = [f"{x:.0e}".replace("e+0", "e").replace("e+", "e").replace("e-0", "e-") for x in ticks]
    return [
        power if x and float(power) == x and not 1e-3 <= abs(x) < 1e4 else number(x, digits)
        for x, power in zip(ticks, powers, strict=True)
    ]


def value_axes(sample: Sample) -> tuple[Axis, Axis]:
    """The axis for the histogram, and the one for all values: logarithmic where far ones would squeeze the bulk.

    An asinh axis would give a density false peaks, so the histogram leaves the far values out instead.
    """
    x, w = _spread_out(sample)
    low, lower, middle, upper, high = weighted_quantiles(x, w, [0, 0.1, 0.5, 0.9, 1])
    step, positive = sample.step, low > 0 and lower < 0.7 * upper
    bulk = max(upper - lower, step)
    skewed = upper - middle > 5 * max(middle - lower, step) and high > 30 * max(lower, step)
    if not bulk or (high - low < max(10 * bulk, 30 * step) and not (skewed and positive)):
        return Axis(), Axis()
    bars = Axis("log") if positive and (skewed or upper - middle > 1.5 * (middle - lower)) else Axis()
    if positive and sample.fine.typical[0][0] > 0:
        return bars, Axis("log")
    if low >= 0 and lower < 0.3 * upper:
        return bars, Axis("asinh", 0.0, _round_size(max(middle, 2 * step) or bulk))
    unit = _round_size(bulk)
    return bars, Axis("asinh", round(middle / unit) * unit * (abs(middle) > bulk), max(unit, bulk / 2))


def _round_size(size: float) -> float:
    return float(f"1e{math.floor(math.log10(size))}")


def _spread_out(sample: Sample) -> tuple[Array, Array]:
    """The values and their weights, point masses aside."""
    x, w = sample.fine.typical
    kept = ~np.isin(x, sample.masses)
    return (x[kept], w[kept]) if kept.sum() > 1 else (x, w)


def bin_edges(sample: Sample, axis: Axis, most: int) -> Array:
    """About equal steps of the axis, over all but the farthest values. On a lattice they are ends of its cells."""
    x, w = _spread_out(sample)
    step = sample.step
    low, tenth, lower, upper, ninth, high = weighted_quantiles(x, w, [0.0002, 0.1, 0.25, 0.75, 0.9, 0.9998])
    if axis.kind == "linear":
        reach = max(3 * (ninth - tenth), 20 * step)
        near = x[(x >= max(low, tenth - reach)) & (x <= min(high, ninth + reach))]
        low, high = (near[0], near[-1]) if near[-1] > near[0] else (low, high)
    if step and axis.kind != "log":
        low = min([low, *(mass for mass in sample.masses if mass > low - 2 * step)])
    ends = axis.forward(np.array([low, lower, upper, high]))
    # Freedman and Diaconis' (1981) width, halved so that peaks show.
    width = (ends[2] - ends[1]) / (w.sum() * sample.inflation) ** (1 / 3)
    bins = int(np.clip((ends[3] - ends[0]) / width, min(3 + sample.rows / 10, 12), most)) if width > 0 else most
    if not step or high - low > 1e12 * step:
        return np.unique(
            axis.spaced(low, high, bins + 1) if high > low else low + np.array([-0.5, 0.5]) * sample.spread
        )
    origin = sample.summary.exact.x[0] if len(sample.summary.exact.x) else low
    first, last = np.rint((np.array([low, high]) - origin) / step)
    if axis.kind == "linear":
        cells = last - first + 1
        each = 1 if cells <= min(_MOST_CELLS, 2 * bins) else math.ceil(cells / bins)
        # Heaps on round numbers fall evenly only into bins that are a multiple of their distance.
        heap = round(sample.heaping / step) if each > 1 and 0 < 4 * sample.heaping < high - low else 1
        each = math.ceil(each / heap) * heap
        starts = first + each * np.arange(math.ceil(cells / each) + 1)
    else:
        starts = np.unique(np.rint((axis.spaced(low, high + step, bins + 1) - origin) / step))
    return origin + (starts - 0.5) * step
