"""The index of resolvability against the sample size."""

from __future__ import annotations

import math
from itertools import groupby
from typing import TYPE_CHECKING, Any

import numpy as np

from mdlsel.messages import MdlselError
from mdlsel.report.plot.axis import Axis
from mdlsel.report.plot.canvas import BAND_COLOUR, COLOURS, DATA_COLOUR, MODEL_0_COLOUR, picture, shortened
from mdlsel.report.text import number

if TYPE_CHECKING:
    from mdlsel.engine.resolvability import Point, Resolvability

_LOG = Axis("log")


def draw_curve(result: Resolvability, title: str, form: str) -> bytes:
    points = sorted((point for point in result.curve if 0 < point.resolvability_bits < math.inf), key=lambda p: p.n)
    if not points or result.source is None:
        raise MdlselError("there is no curve to draw: --plot needs a truth whose resolvability is finite and above 0")

    def paint(figure: Any) -> None:
        bits, distance = figure.subplots(1, 2, width_ratios=[1.5, 1])
        _resolvability(bits, points)
        _models(bits, points, result)
        _hellinger(distance, points, result)

    return picture(form, title or result.source.name, (11, 4.8), paint)


def _resolvability(axes: Any, points: list[Point]) -> None:
    lines = [
        ("R_n", [point.resolvability_bits for point in points], {"color": DATA_COLOUR, "lw": 2.2, "marker": "o"}),
        ("complexity", [point.complexity_bits for point in points], {"color": COLOURS[0], "marker": "."}),
        ("approximation", [point.approximation_bits for point in points], {"color": COLOURS[1], "marker": "."}),
    ]
    measured = [(p.n, p.simulated.redundancy_bits, p.simulated.redundancy_std_error) for p in points if p.simulated]
    _log_log(axes, points, lines, measured)
    axes.set(title="Index of resolvability, and the model that attains it", ylabel="bits a value")
    axes.legend(loc="best")


def _hellinger(axes: Any, points: list[Point], result: Resolvability) -> None:
    lines = [("bound", [point.hellinger2_bound for point in points], {"color": DATA_COLOUR, "lw": 2.2, "marker": "o"})]
    if wanted := result.accuracy:
        reached = f"from {number(wanted.n)} rows" if wanted.n else "never reached"
        lines.append(
            (f"{wanted.hellinger2:g}: {reached}", [wanted.hellinger2] * len(points), {"color": COLOURS[0], "ls": ":"})
        )
    measured = [(p.n, p.simulated.hellinger2, p.simulated.hellinger2_std_error) for p in points if p.simulated]
    _log_log(axes, points, lines, measured)
    axes.set(title="Error of the estimate", ylabel="squared Hellinger distance")
    axes.legend(loc="best")


def _log_log(axes: Any, points: list[Point], lines: list[Any], measured: list[tuple[int, float, float]]) -> None:
    """`measured` are sample sizes, each with a simulated mean and its standard error."""
    sizes, top = [point.n for point in points], np.array(lines[0][1])
    shown = [value for _, values, _ in lines for value in values if top.min() / 300 < value < math.inf]
    for name, values, style in lines:
        positive = np.where(np.greater(values, 0), values, np.nan)
        axes.plot(sizes, positive, label=name if np.any(values) else f"{name} (0)", ms=5, **style)
    if measured:
        n, mean, error = np.array([each for each in measured if each[1] > 0]).reshape(-1, 3).T
        spread = 2 * np.nan_to_num(error)
        axes.errorbar(n, mean, spread, fmt="s", ms=4, color=MODEL_0_COLOUR, label="simulated, ± 2 standard errors")
        shown += mean.tolist()
    _LOG.apply(axes, "x", sizes[0] / 1.3, sizes[-1] * 1.3)
    _LOG.apply(axes, "y", min(shown, default=0.1) / 2, max(shown, default=1) * 2)
    axes.set_xlabel("rows")


def _models(axes: Any, points: list[Point], result: Resolvability) -> None:
    """A band for each model's reign, with its name. The switches give the borders where they are known."""
    low, high = axes.get_xlim()
    reigns = [
        (low, points[0].model),
        *((switch.n, switch.after.name) for switch in result.switches if points[0].n < switch.n < high),
    ]
    starts = [next(same) for _, same in groupby(reigns, lambda reign: reign[1])]
    for index, ((start, name), end) in enumerate(zip(starts, [*(n for n, _ in starts[1:]), high], strict=True)):
        if index % 2:
            axes.axvspan(start, end, color=BAND_COLOUR, lw=0, zorder=0)
        text, share = (
            shortened(str(name).replace("model0", "model 0"), 32),
            math.log(end / start) / math.log(high / low),
        )
        if share > 0.02:
            placing = {"transform": axes.get_xaxis_transform(), "rotation": 90 * (share < len(text) / 75)}
            axes.text(math.sqrt(start * end), 0.98, text, ha="center", va="top", fontsize=9, **placing)
