"""The contours of a joint law of two columns over its rows, beside the ranking."""

from __future__ import annotations

from typing import Any

import numpy as np

from mdlsel.arrays import Array
from mdlsel.engine.joint import JointRanking
from mdlsel.engine.joint.estimate import chosen_model, column_quantiles, law_given
from mdlsel.joint.model import Joint
from mdlsel.joint.rows import Rows
from mdlsel.report.plot import draw_bits
from mdlsel.report.plot.canvas import COLOURS, DATA_COLOUR, MODEL_0_COLOUR, picture, shortened

#: The probabilities within the contours.
_SHARES = (0.99, 0.9, 0.75, 0.5, 0.25)
_GRID, _DOTS = 200, 3000


def draw_joint(result: Any, title: str, form: str) -> bytes:
    """The best candidate and model 0 side by side, from a ranking or an estimate."""
    ranking: JointRanking = getattr(result, "ranking", result)
    models = [model for model in (ranking.best_candidate, ranking.model0) if model]
    titles = {model: "model 0" if model.kind == "model0" else model.name for model in models}
    colours = {titles[model]: MODEL_0_COLOUR if model.kind == "model0" else COLOURS[0] for model in models}
    names = models[0].distribution.names
    response = getattr(result, "response", names[1])
    other = next(name for name in names if name != response)
    x, y = (_axis(ranking.rows, name) for name in (other, response))

    def paint(figure: Any) -> None:
        top, bottom = figure.subfigures(2, 1, height_ratios=(2.4, 1))
        for axes, model in zip(top.subplots(1, len(models), squeeze=False)[0], models, strict=True):
            _rows(axes, ranking.rows, other, response)
            _law(axes, model.distribution, {other: x, response: y}, colours[titles[model]])
            _means(axes, model.distribution, ranking.rows, other, response)
            used = " (the estimate)" if result is not ranking and model is chosen_model(ranking) else ""
            axes.set_title(titles[model] + used)
            axes.set(xlabel=shortened(other, 50), ylabel=shortened(response, 40), xlim=x[[0, -1]], ylim=y[[0, -1]])
        top.legend(*top.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
        draw_bits(bottom.subplots(), ranking, colours)

    return picture(form, title, (10, 7.5), paint)


def _axis(rows: Rows, name: str) -> Array:
    """The range of the rows with a margin, less any that lie so far out that the rest would be a dot."""
    first, low, high, last = column_quantiles(rows, name, (0, 0.025, 0.975, 1))
    width, step = (high - low) or (last - first), rows.steps[rows.names.index(name)]
    first, last = max(first, low - 2 * width), min(last, high + 2 * width)
    margin = max(0.1 * (last - first), 0.6 * step)
    return np.linspace(first - margin, last + margin, _GRID)


def _rows(axes: Any, rows: Rows, other: str, response: str) -> None:
    """Dots whose areas follow the weights."""
    some = rows.thinned(_DOTS)
    areas = np.minimum(some.w / max(np.median(some.w), some.w.max() / 25), 25) * (9 if len(some.w) < 600 else 3)
    x, y = (some.x[some.names.index(name)] for name in (other, response))
    axes.scatter(x, y, areas, DATA_COLOUR, alpha=0.45, linewidths=0, label="rows")


def _law(axes: Any, joint: Joint, grid: dict[str, Array], colour: str) -> None:
    """Counts and point masses have no density, so the height is that of the cells, as in the likelihood."""
    lines = []
    for name, values in grid.items():
        column = joint.columns[joint.places[joint.names.index(name)]]
        if column.step > (values[1] - values[0]) / 2:
            first, last = np.floor((values[[0, -1]] - column.origin) / column.step)
            values = column.origin + column.step * np.arange(first, last + 2)
        lines.append(values)
    heights = joint.loglik(dict(zip(grid, np.meshgrid(*lines), strict=True)))
    drawn = joint.loglik(joint.recorded(joint.rvs(20_000, 0), rounded=True))
    levels, first = np.unique(np.quantile(np.maximum(drawn, -1e300), 1 - np.array(_SHARES)), return_index=True)
    heights = np.exp(np.minimum(heights - levels[-1], 3))
    levels = np.exp(levels - levels[-1])
    axes.contourf(*lines, heights, [*levels, 30], colors=[(colour, 0.05 + 0.06 * i) for i in first], zorder=0)
    axes.contour(*lines, heights, levels, colors=colour, linewidths=1)
    shares = ", ".join(f"{share:.0%}" for share in _SHARES[::-1])
    axes.plot([], [], color=DATA_COLOUR, linewidth=1, label=f"contours that hold {shares}")


def _means(axes: Any, joint: Joint, rows: Rows, other: str, response: str) -> None:
    low, high = column_quantiles(rows, other, (0.005, 0.995))
    places = np.linspace(low, high, 41)
    x = np.unique(joint.recorded(np.column_stack([places, places]))[:, joint.names.index(other)])
    laws = (law_given(joint, response, {other: value}) for value in x.tolist())
    label = f"mean of {shortened(response, 20)} given {shortened(other, 20)}"
    axes.plot(x, [law.mean() if law else np.nan for law in laws], "--", color="black", label=label)
