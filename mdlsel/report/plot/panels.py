"""The panels that set a sample's rows against laws."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import special as sp

from mdlsel.arrays import Array
from mdlsel.families.distribution import Distribution
from mdlsel.report.plot.axis import Axis, bin_edges, value_axes
from mdlsel.report.plot.canvas import BAND_COLOUR, BAR_COLOUR, DATA_COLOUR
from mdlsel.report.text import number, probability
from mdlsel.sample.empirical import Empirical
from mdlsel.sample.sample import Sample

_LARGEST_RESIDUAL = 1e3


class Curve(NamedTuple):
    """A law of the recorded rows, and how it is drawn."""

    name: str
    law: Distribution
    style: dict[str, Any]


@dataclass(frozen=True)
class Scene:
    """The first curve is the subject. Where model 0 is drawn beside it, that is `benchmark`."""

    sample: Sample
    curves: tuple[Curve, ...]
    benchmark: Curve | None

    @cached_property
    def rows(self) -> Empirical:
        return Empirical.of(self.sample)

    @cached_property
    def axis(self) -> Axis:
        return value_axes(self.sample)[1]

    @cached_property
    def values(self) -> Array:
        """The values that get a dot: all of the farthest, and enough of the others."""
        return self.rows.thinned().x if len(self.rows.x) else self.rows.x

    @property
    def extent(self) -> tuple[float, float]:
        x = np.concatenate([self.sample.fine.typical[0], self.values])
        return float(x.min()), float(x.max())

    @property
    def compared(self) -> list[Curve]:
        return [self.curves[0], *filter(None, [self.benchmark])]

    @property
    def dots(self) -> dict[str, Any]:
        return {"ls": "", "marker": "o", "ms": 4.5 if len(self.values) < 80 else 2.6, "mew": 0}

    def up_to(self, law: Distribution, x: Array) -> Array:
        """The probability of recording x or less."""
        return np.exp(law.log_tails_before(x + self.sample.step / 2)[0]) if self.sample.step else law.cdf(x)

    def from_on(self, law: Distribution, x: Array) -> Array:
        """The probability of recording x or more."""
        return np.exp(law.log_tails_before(x - self.sample.step / 2)[1])

    def grid(self, low: float, high: float) -> Array:
        """Values for a curve, on the lattice where that is coarse enough to be seen."""
        x, step = self.axis.spaced(low, high, 500), self.sample.step
        return np.unique(low + step * np.rint((x - low) / step)) if step > 1e-9 * (high - low) else x

    def frame(self, axes: Any, title: str, words: str, ends: Array | None = None, axis: Axis | None = None) -> None:
        axis, (low, high) = axis or self.axis, self.extent if ends is None else (ends.min(), ends.max())
        axis.apply(axes, "x", low, high, whole=self.sample.whole)
        axes.set(title=title, xlabel=axis.label("value"), ylabel=words)


def _as_drawn(edges: Array, axis: Axis) -> tuple[Array, Array]:
    """The edges and the middles of bins. A cell that reaches 0 has no end on a log scale."""
    edges = np.maximum(edges, edges[1] / 3) if axis.kind == "log" and edges[0] <= 0 else edges
    return edges, axis.inverse(axis.forward(edges[:-1]) / 2 + axis.forward(edges[1:]) / 2)


def histogram(axes: Any, scene: Scene) -> None:
    """Bars for the rows, and lines for the laws. Point masses stand apart, as they have no density."""
    sample, axis, rows = scene.sample, value_axes(scene.sample)[0], scene.rows
    edges = bin_edges(sample, axis, 70)
    masses = np.array([] if scene.curves[0].law.discrete else sample.masses, dtype=float)
    single = bool(np.diff(edges).max() < 1.5 * sample.step)
    drawn, centres = _as_drawn(edges, axis)
    widths = np.ones(len(centres)) if single else np.diff(axis.forward(drawn))
    unit = 1.0 if 1e-200 < widths[0] < 1e200 else widths[0]  # matplotlib takes the range of such densities for empty

    def heights(below: Array, at_masses: Array) -> Array:
        return np.maximum(np.diff(below) - np.histogram(masses, edges, weights=at_masses)[0], 0) / (widths / unit)

    held = rows.share_up_to(masses) - rows.share_below(masses)
    below = np.append(rows.share_below(edges[:-1]), rows.share_up_to(edges[-1]))
    seen, gap = heights(below, held), np.diff(drawn) * (0.1 if single else 0)
    outside = 1 - below[-1] + below[0] - held[(masses < edges[0]) | (masses > edges[-1])].sum()
    label = f"{number(sample.rows)} rows" + f", {probability(outside)} out of view" * bool(outside >= 0.001)
    bars = {"color": BAR_COLOUR, "edgecolor": "white", "lw": 0.4, "align": "edge"}
    axes.bar(drawn[:-1] + gap, seen, np.diff(drawn) - 2 * gap, label=label, **bars)
    top = seen.max()
    for name, law, style in scene.curves:
        x, y = centres, heights(np.exp(law.log_tails_before(edges)[0]), law.pmf(masses) if len(masses) else masses)
        # The density itself, unless it varies within the bins in a way that bars can't show.
        if not law.discrete and np.diff(edges).min() > 1.5 * sample.step:
            fine, density = _density(law, axis, drawn)
            if np.abs(np.diff(density)).sum() * unit < 8 * y.max():
                x, y = fine, density * unit
        axes.plot(x, y, label=name, marker="o" if single and len(x) <= 40 else "", ms=4, **style)
        top = max(top, min(np.nanmax(y, initial=0), 1.5 * seen.max()))
    visible = np.abs(axis.forward(masses) - axis.forward(centres).mean()) < np.ptp(axis.forward(drawn))
    for index, (value, share) in enumerate(zip(masses, held, strict=True)):
        label = f"{probability(share)} of the rows are {value:.10g}" if index < 4 else "_more"
        stem = [value if visible[index] else np.nan] * 2, [0, 1.05 * top]
        axes.plot(*stem, "o-", markevery=slice(1, 2), zorder=5, color=DATA_COLOUR, label=label)
    words = (
        "share of rows" if single or unit != 1 else "density" if axis.kind == "linear" else "share of rows per decade"
    )
    scene.frame(axes, "The data and the leading models", words, np.concatenate([drawn, masses[visible]]), axis)
    axes.set_ylim(0, 1.1 * top or 1)
    axes.legend()


def _density(law: Distribution, axis: Axis, edges: Array) -> tuple[Array, Array]:
    """The density of the value on this axis."""
    y = np.linspace(axis.forward(edges[0]), axis.forward(edges[-1]), 801)
    middles = axis.inverse(y[1:] / 2 + y[:-1] / 2)
    return middles, law.pdf(middles) * (np.diff(axis.inverse(y)) / np.diff(y))


def survival(axes: Any, scene: Scene) -> None:
    """For censored rows, which make no histogram."""
    sample, rows, x = scene.sample, scene.rows, scene.values
    low, high = scene.extent
    steps, left = np.concatenate([[low], x, [high]]), 1 - rows.share_up_to(np.concatenate([[-np.inf], x, [high]]))
    share = probability(sample.censored / sample.rows) if len(sample.fine.x) else "all"
    label = f"{number(sample.rows)} rows, {share} censored"
    if rows.counted:
        axes.step(steps, left, where="post", color=DATA_COLOUR, lw=1.2, label=f"Kaplan–Meier ({label})")
        ended = np.unique(sample.fine.low)
        ended = ended[:: 1 + len(ended) // 150]
        axes.plot(ended, 1 - rows.share_up_to(ended), "|", color=DATA_COLOUR, ms=7, mew=0.6, label="censored")
    else:  # the estimate is known only at the ends of intervals
        axes.plot(x, left[1:-1], color=DATA_COLOUR, label=f"Turnbull ({label})", zorder=5, **scene.dots)
    grid = scene.axis.spaced(low, high, 500)
    for name, law, style in scene.curves:
        axes.plot(grid, law.sf(grid), label=name, **style)
    scene.frame(axes, "The data and the leading models", "share above the value")
    axes.set_ylim(0, 1.03)
    axes.legend()


def quantiles(axes: Any, scene: Scene) -> None:
    """Each value against the subject's quantile at its mid-rank, with the 95% range of that order statistic."""
    rows, x, subject = scene.rows, scene.values, scene.curves[0]
    shares = (rows.share_below(x) + rows.share_up_to(x)) / 2 if rows.counted else rows.share_up_to(x)
    x, shares = x[shares < 1], shares[shares < 1]
    n, expected = np.maximum(rows.exposure_at(x), 1), _smooth_quantiles(subject.law, shares)
    low, high = (
        _smooth_quantiles(subject.law, sp.betaincinv(n * shares + 0.5, n * (1 - shares) + 0.5, p))
        for p in (0.025, 0.975)
    )
    both = np.concatenate([scene.extent if not len(x) else x, expected])
    both = both[np.isfinite(both) & ((both > 0) | (scene.axis.kind != "log"))]
    axes.fill_between(expected, low, high, color=BAND_COLOUR, lw=0, label="95% range")
    axes.plot(*[[both.min(), both.max()]] * 2, **subject.style | {"lw": 1, "zorder": 1.5})
    axes.plot(expected, x, color=DATA_COLOUR, **scene.dots)
    for which in "xy":
        scene.axis.apply(axes, which, both.min(), both.max(), whole=scene.sample.whole)
    axes.set(title="Q–Q plot", xlabel=f"quantile of {subject.name}", ylabel=scene.axis.label("value"))
    axes.legend(loc="lower right")


def _smooth_quantiles(law: Distribution, shares: Array) -> Array:
    """A count's probability is spread over its cell, so that a perfect fit lies on the diagonal (Parzen 2004)."""
    x = law.ppf(shares)
    return x + 0.5 - np.clip((law.cdf(x) - shares) / law.pmf(x), 0, 1) if law.discrete else x


def tails(axes: Any, scene: Scene) -> None:
    """The share at or beyond each value, outward from the median."""
    rows, x, (low, high) = scene.rows, scene.values, scene.extent
    lower = rows.share_up_to(x)
    upper = 1 - (rows.share_below(x) if rows.counted else lower)
    seen = np.where(np.minimum(lower, upper) > 1e-14, np.minimum(lower, upper), np.nan)
    axes.plot(x, seen, color=DATA_COLOUR, zorder=4, **scene.dots)
    grid = scene.grid(low, high)
    for _, law, style in scene.curves:
        beyond = scene.from_on(law, grid) if rows.counted else law.sf(grid)
        axes.plot(grid, np.maximum(np.minimum(scene.up_to(law, grid), beyond), 1e-300), **style)
    Axis("log").apply(axes, "y", np.nanmin(seen, initial=0.1) / 4, 1, margin=0.01)
    scene.frame(axes, "Both tails", "share this far out, or farther")


def residuals(axes: Any, scene: Scene) -> None:
    """The signed root of each bin's binomial deviance, which is about standard normal where the law is right."""
    edges = bin_edges(scene.sample, scene.axis, 24)
    empty = np.diff(scene.rows.share_below(edges)) == 0
    edges = edges[np.concatenate([[True], ~(empty[1:] & empty[:-1]), [True]])]  # a run of empty bins is one gap
    (drawn, middles), n = _as_drawn(edges, scene.axis), scene.sample.n
    cuts = np.concatenate([[-np.inf], edges[1:-1], [np.inf]])
    seen = np.diff(np.concatenate([[0], scene.rows.share_below(cuts[1:-1]), [1]]))
    axes.axhspan(-2, 2, color=BAND_COLOUR, lw=0)
    reach = 3.0
    for name, law, style in scene.compared:
        expected = np.minimum(np.exp(law.log_cells(cuts[:-1], cuts[1:])), 1)
        deviance = 2 * n * np.maximum(sp.rel_entr(seen, expected) + sp.rel_entr(1 - seen, 1 - expected), 0)
        z = np.sign(seen - expected) * np.where(np.isinf(deviance), _LARGEST_RESIDUAL, np.sqrt(deviance))
        reach = max(reach, np.abs(z[np.isfinite(deviance)]).max(initial=0))
        if law is scene.curves[0].law:
            axes.bar(drawn[:-1], z, np.diff(drawn), align="edge", color=style["color"], ec="white", lw=0.5, label=name)
        else:
            axes.plot(middles, z, "o", ms=4, mec="white", mew=0.5, color=style["color"], label=name)
    scene.frame(axes, "Where the misfit lies", "excess of rows, in standard errors", drawn)
    _about_zero(axes, reach)


def cdf_errors(axes: Any, scene: Scene) -> None:
    """For censored rows: the estimated CDF less the law's, with a pointwise band (Peto et al. 1977)."""
    rows, x = scene.rows, scene.values
    seen, own = rows.share_up_to(x), scene.up_to(scene.curves[0].law, x)
    band = 196 * np.sqrt(own * (1 - own) / np.maximum(rows.exposure_at(x), 1))
    if rows.counted:
        axes.fill_between(x, -band, band, color=BAND_COLOUR, lw=0)
    reach = band.max(initial=0.01)
    for name, law, style in scene.compared:
        error = 100 * (seen - (scene.up_to(law, x) if rows.counted else law.cdf(x)))
        axes.plot(x, error, label=name, marker="o" if len(x) < 30 else "", ms=3.5, **style | {"lw": 1.2})
        reach = max(reach, np.abs(error).max(initial=0))
    scene.frame(axes, "Where the misfit lies", "data's CDF − model's, in % points")
    _about_zero(axes, reach)


def _about_zero(axes: Any, reach: float) -> None:
    axes.axhline(0, color=DATA_COLOUR, lw=0.6)
    axes.set_ylim(-1.1 * reach, 1.35 * reach)
    axes.legend(loc="upper right", ncols=2, columnspacing=1, handlelength=1.2, handletextpad=0.4, borderaxespad=0)
