"""One sample's picture: the data with the leading models, the bits of each, a Q–Q plot, the tails and the misfit."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from mdlsel.families.composite import within
from mdlsel.report.plot import panels
from mdlsel.report.plot.canvas import BAR_COLOUR, COLOURS, DATA_COLOUR, MODEL_0_COLOUR, picture, shortened
from mdlsel.report.plot.panels import Curve, Scene
from mdlsel.report.ranking import leaders
from mdlsel.report.text import number, probability

if TYPE_CHECKING:
    from mdlsel.engine.ranking import Model, Ranking
    from mdlsel.families.distribution import Distribution
    from mdlsel.sample.sample import Sample

_CANDIDATES, _BARS = 3, 7
#: A slanted stroke across a bar.
_BREAK = (2, 2, -15)


def draw_ranking(result: Any, title: str, form: str) -> bytes:
    """The picture of what `select`, `estimate` or `goodness-of-fit` found for one column."""
    ranking, sample = getattr(result, "ranking", result), result.sample
    if ranking.model0 is None and ranking.sample is sample:
        return picture(form, title, (6, 3.5), lambda figure: _constant(figure.subplots(), ranking))
    scene = _scene(result, ranking, sample)

    def paint(figure: Any) -> None:
        top, bottom = figure.subfigures(2, 1, height_ratios=[1.1, 1])
        data, bits = top.subplots(1, 2, width_ratios=[2.1, 1])
        first, last = (panels.survival, panels.cdf_errors) if sample.censored else (panels.histogram, panels.residuals)
        for panel, axes in zip(
            (first, panels.quantiles, panels.tails, last), (data, *bottom.subplots(1, 3)), strict=True
        ):
            panel(axes, scene)
        draw_bits(bits, ranking, {curve.name.removesuffix(" tail"): curve.style["color"] for curve in scene.curves})
        if ranking.sample is not sample:
            bits.set_title("Bits, for the tail alone")

    return picture(form, title, (11.5, 7.2), paint)


def _name(name: str) -> str:
    return "model 0" if name == "model0" else shortened(name, 32)


def _laws(result: Any, ranking: Any) -> dict[str, Distribution]:
    """The laws to draw by name, the subject first."""
    laws = {}
    if hasattr(result, "baseline"):
        laws[f"baseline ({_name(result.baseline.name)})"] = result.baseline.distribution
    if ranking.sample is not result.sample:  # the ranking is of the excesses over a threshold
        return {f"{_name(result.name)} tail": result.distribution}
    if hasattr(result, "distribution"):
        laws[_name(result.name)] = result.distribution
    candidates = [model for model in leaders(ranking, _CANDIDATES + 1) if model.kind != "model0"]
    # The best single family is drawn even where mixtures lead.
    ordered = dict.fromkeys([*candidates[:1], *filter(None, [ranking.best_family]), *candidates])
    for model in [*list(ordered)[: _CANDIDATES - 2 * hasattr(result, "baseline")], ranking.model0]:
        laws.setdefault(_name(model.name), model.distribution)
    return laws


def _scene(result: Any, ranking: Ranking, sample: Sample) -> Scene:
    curves: list[Curve] = []
    colours = iter(COLOURS)
    for name, law in _laws(result, ranking).items():
        style: dict[str, Any] = (
            {"color": MODEL_0_COLOUR, "ls": (0, (4, 2)), "zorder": 3.5}
            if name == "model 0"
            else {"color": next(colours)}
        )
        style |= {"lw": 2.2, "zorder": 3} if not curves else {"lw": 1.6 if name == "model 0" else 1.2}
        curves.append(
            Curve(name, law if sample.window is None else within(law, *sample.window.ravel()[[0, -1]]), style)
        )
    return Scene(sample, tuple(curves), next((curve for curve in curves[1:] if curve.name == "model 0"), None))


def draw_bits(axes: Any, ranking: Ranking, colours: dict[str, str]) -> None:
    """Each model's own bits, and the bits by which its data are longer than under the closest fit."""
    models: list[Model] = leaders(ranking, _BARS)
    names, places = [_name(model.name) for model in models], np.arange(len(models))
    own = np.array([model.model_bits for model in models])
    misfit = np.array([model.data_bits for model in models])
    misfit -= misfit.min()
    # Models that are far behind are cut short, or they would flatten the leaders.
    longest = max(6 * (own + misfit).min(), 1.2 * own.max())
    cut, misfit = own + misfit > longest, np.minimum(misfit, longest - own)
    axes.scatter(np.full(cut.sum(), 0.93 * longest), places[cut], 700, "white", marker=_BREAK, linewidths=4, zorder=2)
    axes.barh(places, own, 0.7, color=[colours.get(name, "#7F8891") for name in names])
    axes.barh(places, misfit, 0.7, left=own, color=BAR_COLOUR)
    for place, model, end in zip(places, models, own + misfit, strict=True):
        behind = model.total_bits - ranking.best.total_bits
        words = ["best" if model is ranking.best else f"+{number(round(behind, 1), 3)}"]
        words += [probability(model.posterior)] * (model.posterior >= 0.001)
        axes.annotate(", ".join(words), (end, place), (4, 0), textcoords="offset points", va="center", fontsize=8.5)
    axes.set_yticks(places, names)
    axes.tick_params("y", length=0)
    axes.locator_params("x", nbins=5)
    axes.set(
        title="Bits: fewer is better",
        xlabel="bits of the model (dark), and of the\ndata beyond the closest fit's (light)",
    )
    axes.set(xlim=(0, 1.4 * (own + misfit).max() or 1), ylim=(max(len(models), 4) - 0.5, -0.6))


def _constant(axes: Any, ranking: Ranking) -> None:
    value = ranking.best.distribution.support()[0]
    axes.bar([f"{value:.15g}"], [1], 0.1, color=DATA_COLOUR)
    axes.set(title=f"All {number(ranking.data['n'])} values are the same", ylabel="share of rows", xlim=(-1, 1))
