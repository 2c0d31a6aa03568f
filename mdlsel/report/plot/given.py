"""A conditional model along each predictor, its residuals, and the ranking."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import special as sp

from mdlsel.arrays import Array
from mdlsel.conditional.model import Conditional
from mdlsel.conditional.rows import Rows, Values
from mdlsel.engine.given import ConditionalRanking
from mdlsel.engine.ranking import Model
from mdlsel.report.plot import draw_bits
from mdlsel.report.plot.canvas import COLOURS, DATA_COLOUR, MODEL_0_COLOUR, picture, shortened
from mdlsel.tables.table import Labels

_DOTS, _PANELS, _ACROSS, _BINS = 1500, 9, 3, 12


def draw_given(ranking: ConditionalRanking, model: Model, title: str, form: str) -> bytes:
    law: Conditional = model.distribution
    rows = ranking.rows.thinned(20_000 if law.law.binary else _DOTS)
    shares, colour = _shares(law, rows), MODEL_0_COLOUR if model.kind == "model0" else COLOURS[0]
    names = (law.predictors or list(rows.predictors))[:_PANELS]
    down = -(-len(names) // _ACROSS)

    def paint(figure: Any) -> None:
        grid = figure.add_gridspec(down + 1, 1)
        for start in range(0, len(names), _ACROSS):
            cells = grid[start // _ACROSS].subgridspec(1, min(len(names), _ACROSS))
            for place, name in enumerate(names[start : start + _ACROSS]):
                axes = figure.add_subplot(cells[place])
                _along(axes, law, rows, name, shares, colour)
                if start + place == 0:
                    others = "other predictors held typical" if len(law.predictors) > 1 else None
                    axes.set_title(shortened(model.name.replace("model0", "model 0"), 30))
                    axes.legend(title=others, title_fontsize=8, fontsize=8)
        left, middle, right = grid[down].subgridspec(1, 3).subplots()
        _residuals(left, middle, law, rows, shares, colour)
        draw_bits(right, ranking, {model.name: colour})

    return picture(form, title, (12, 3.6 * (down + 1)), paint)


def _shares(law: Conditional, rows: Rows) -> Array:
    """Each row's CDF, drawn evenly within its cell: uniform under a true model (Dunn and Smyth 1996)."""
    laws, response = law.at(rows.predictors), rows.response
    low, high = (laws.cdf(np.ceil(end) - 1 if laws.discrete else end) for end in (response.low, response.high))
    return np.clip(low + np.random.default_rng(0).random(len(rows)) * (high - low), 1e-15, 1 - 1e-15)


def _varying(rows: Rows, name: str, values: Values, size: int) -> dict[str, Values]:
    """These values of one predictor, with the others at their medians or their commonest categories."""
    held: dict[str, Values] = {
        other: Labels(np.full(size, np.bincount(x.codes).argmax()), x.names)
        if isinstance(x, Labels)
        else np.full(size, np.quantile(x, 0.5, method="lower"))
        for other, x in rows.predictors.items()
    }
    return held | {name: values}


def _along(axes: Any, law: Conditional, rows: Rows, name: str, shares: Array, colour: str) -> None:
    """The law along one predictor. Each row is moved to the typical values of the others, and keeps its quantile."""
    values, response = rows.predictors[name], rows.response
    if isinstance(values, Labels):
        codes = np.array(sorted(np.unique(values.codes), key=values.names.__getitem__))
        place = np.argsort(codes)[np.searchsorted(np.sort(codes), values.codes)]
        x = place + np.random.default_rng(0).uniform(-0.3, 0.3, len(rows))
        # A category is a short stretch of line, with a gap before the next.
        line = np.add.outer(np.arange(len(codes)), [-0.4, 0.4, np.nan]).ravel()
        grid: Values = Labels(np.repeat(codes, 3), values.names)
        ticks = [shortened(values.names[code], 12) for code in codes]
        axes.set_xticks(range(len(codes)), ticks, rotation=60 * (len(codes) > 4), fontsize=8)
    else:
        x, line = values, np.linspace(values.min(), values.max(), 120)
        place, grid = np.searchsorted(np.quantile(x, np.arange(1, _BINS) / _BINS), x), line
    curve, moved = law.at(_varying(rows, name, grid, len(line))), law.at(_varying(rows, name, values, len(rows)))
    flat = np.zeros(len(line))
    if law.law.binary:
        seen = moved.mean() + response.y - law.at(rows.predictors).mean()
        axes.plot(*_binned(place, response.w, x, seen), "o", color=DATA_COLOUR, ms=4, label="shares of the rows")
        axes.plot(line, curve.mean() + flat, color=colour, label="probability")
    else:
        y = response.y if len(law.predictors) <= 1 else moved.ppf(shares)
        axes.scatter(x, y, 8, DATA_COLOUR, alpha=0.6 if len(rows) < 500 else 0.3, linewidths=0)
        lowest, low, median, high, highest = curve.ppf([[0.05], [0.25], [0.5], [0.75], [0.95]]) + flat
        axes.fill_between(line, lowest, highest, color=colour, alpha=0.15, linewidth=0, label="90% and 50%")
        axes.fill_between(line, low, high, color=colour, alpha=0.2, linewidth=0)
        axes.plot(line, median, color=colour, label="median")
    label = f"P({law.response} = {law.labels[1]})" if law.labels else law.response
    axes.set(xlabel=shortened(name, 40), ylabel=shortened(label, 36))


def _binned(bins: Array, w: Array, *columns: Array) -> list[Array]:
    totals = np.bincount(bins, w)
    return [(np.bincount(bins, w * column) / totals)[totals > 0] for column in columns]


def _residuals(left: Any, right: Any, law: Conditional, rows: Rows, shares: Array, colour: str) -> None:
    laws, z, w = law.at(rows.predictors), sp.ndtri(shares), rows.response.w
    fitted = (laws.mean() if laws.discrete else laws.median()) + np.zeros(len(z))
    some = slice(None, None, -(-len(z) // _DOTS))
    left.scatter(fitted[some], z[some], 8, DATA_COLOUR, alpha=0.4, linewidths=0)
    for height in (-1.96, 0, 1.96):
        left.axhline(height, color=colour, linestyle="--" if height else "-", linewidth=1)
    left.set(
        title="Quantile residuals", xlabel=f"fitted {'mean' if laws.discrete else 'median'}", ylabel="normal score"
    )
    order = np.argsort(z)
    expected = sp.ndtri((np.cumsum(w[order]) - w[order] / 2) / w.sum())
    right.scatter(expected[some], z[order][some], 8, DATA_COLOUR, linewidths=0)
    right.axline((0, 0), slope=1, color=colour, linewidth=1)
    right.set(title="Residuals against a true model's", xlabel="expected", ylabel="seen")
