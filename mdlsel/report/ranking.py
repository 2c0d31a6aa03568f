"""A ranking for people, and as a table for spreadsheets."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from mdlsel.coding.criteria import posteriors
from mdlsel.messages import counted
from mdlsel.report.sketch import sketch
from mdlsel.report.text import number, paragraph, probability, table

if TYPE_CHECKING:
    from mdlsel.engine.ranking import Model, Ranking

_SHOWN = 6
_MOST_PARAMETERS = 13


def show_ranking(ranking: Ranking) -> list[str]:
    """The answer, the leaders and, for one column, the data against the fit."""
    blocks = [paragraph(answer(ranking))]
    if ranking.model0 is None:
        return blocks
    blocks.append(ranking_table(ranking))
    if ranking.best.kind == "mixture" and len(ranking.best.params) <= _MOST_PARAMETERS:
        blocks.append(paragraph(f"The parameters of {ranking.best.name} are {_parameters(ranking.best)}."))
    sample, drawn = getattr(ranking, "sample", None), ranking.best_family or ranking.best
    if hasattr(sample, "fine") and hasattr(drawn.distribution, "log_tails_before"):
        blocks.append(sketch(sample, drawn.distribution, _name(drawn)))  # type: ignore[arg-type]
    return blocks


def describe(model: Model) -> str:
    """'gamma(shape=3.1, scale=2.02)'. A model with many parameters goes by its name."""
    if model.kind != "family" or not 0 < len(model.params) <= _MOST_PARAMETERS:
        return _name(model)
    return f"{model.name.partition('(')[0]}({_parameters(model)})"


def _parameters(model: Model) -> str:
    written = model.extra.get("written", {})
    return ", ".join(f"{name}={written.get(name) or _parameter(model, name)}" for name in model.params)


def _parameter(model: Model, name: str) -> str:
    """Four digits, or more where the standard error needs them."""
    value, error = model.params[name], model.std_errors.get(name)
    if isinstance(value, int):
        return str(value)
    others = [abs(other - value) for other in model.params.values() if other != value]
    scale = 10 * error if error else min(others, default=abs(value))
    needed = math.log10(abs(value)) - math.log10(scale) + 3 if value and 0 < scale < math.inf else 0
    return number(value, int(min(max(4, needed), 15))).replace(",", "")


def _name(model: Model) -> str:
    return "model 0" if model.kind == "model0" else model.name


def answer(ranking: Ranking) -> str:
    """One sentence: the best single family, how sure that is, how far off it is, and what beats it."""
    best, family = ranking.best, ranking.best_family
    if ranking.model0 is None:
        return f"Every value is {next(iter(best.params.values())):.15g}, so there is nothing to rank."
    if family is None:
        return f"No single family can describe these data; the best model is {_name(best)}."
    error = [] if family.max_cdf_error is None else [f"its CDF is within {_points(family.max_cdf_error)} of the data's"]
    if best is family:
        rival = ranking.models[1]
        sure = f"The best fit is {describe(family)}, with probability {probability(family.posterior)}"
        sure += f" ({_name(rival)} has {probability(rival.posterior)})" if rival.posterior > 0.15 else ""
        mixtures = any(model.kind == "mixture" for model in ranking.models)
        ending = "neither a mixture nor model 0 beats it" if mixtures else "model 0 does not beat it"
        return f"{sure}; {', and '.join([*error, ending])}."
    sure = f"The best single family is {describe(family)}"
    if len(bits := [model.total_bits for model in ranking.models if model.kind == "family"]) > 1:
        sure += f", with probability {probability(posteriors(bits)[0])} among single families"
    lead = family.total_bits - best.total_bits
    winner = "model 0, the flexible benchmark," if best.kind == "model0" else best.name
    ending = f"but {winner} beats it by {number(lead, 3)} bits ({number(lead / ranking.data['n'], 2)} a value)"
    return f"{sure}; {', '.join([*error, ending])}."


def _points(error: float) -> str:
    points = number(max(100 * error, 0.01), 2)
    return f"{points} percentage point{'s' * (points != '1')}"


def leaders(ranking: Ranking, count: int = _SHOWN) -> list[Model]:
    """The first few, with one row for each kind of mixture, and always the best family and model 0."""
    kinds: dict[str, Model] = {}
    for model in ranking.models:
        kinds.setdefault(model.name.rstrip("0123456789") if model.kind == "mixture" else model.name, model)
    return [
        model
        for place, model in enumerate(kinds.values())
        if place < count or model is ranking.best_family or model is ranking.model0
    ]


def ranking_table(ranking: Ranking) -> str:
    shown, shortest = leaders(ranking), ranking.best.total_bits
    rows = [
        (
            _name(model),
            number(model.k, 3),
            _bits(model.total_bits),
            _bits(model.total_bits - shortest) if model is not ranking.best else "",
            probability(model.posterior),
            _percent(model.max_cdf_error),
        )
        for model in shown
    ]
    data, others = ranking.data, len(ranking.models) - len(shown)
    facts = counted(data["n"], "value")
    if isinstance(step := data.get("resolution"), float | int) and step:
        facts += f" in steps of {step:g}"
    facts += f"; {others} more models" * bool(others) + f"; {len(ranking.skipped)} skipped" * bool(ranking.skipped)
    verdict = f"Verdict: {ranking.verdict}{', with a mixture' * _needs_mixture(ranking)}. {facts}."
    # Few are skipped where the user has named them.
    named = [each for each in ranking.skipped if len(ranking.skipped) <= 4 or each.name in ranking.settings.families]
    reasons = [f"{name} was skipped: {reason}." for name, reason in named] if ranking.settings.families else []
    headings = ("Model", "Params", "Bits", "Behind", "Probability", "CDF error")
    return "\n".join([table(headings, rows), *map(paragraph, [verdict, *reasons])])


def _needs_mixture(ranking: Ranking) -> bool:
    """'Adequate' beside a family would mislead where it is a mixture that earns the verdict."""
    return ranking.best.kind == "mixture" and ranking.verdict == "adequate"


def _bits(bits: float) -> str:
    return f"{bits:,.1f}" if abs(bits) < 1e11 else number(bits)


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}" if share >= 0.001 else "<0.1%"


def ranking_brief(ranking: Ranking) -> dict[str, str]:
    family = ranking.best_family or ranking.best
    return {
        "Rows": number(ranking.data["n"]),
        "Best family": _name(family),
        "Prob.": probability(family.posterior),
        "Error": _percent(family.max_cdf_error),
        "Verdict": "mixture" if _needs_mixture(ranking) else ranking.verdict,
    }


def ranking_columns(ranking: Ranking) -> dict[str, Any]:
    """One row for each model."""
    models = ranking.models
    numbers = ("k", "loglik", "model_bits", "data_bits", "total_bits", "posterior", "gap_bits", "max_cdf_error")
    return {
        "rank": np.arange(1, len(models) + 1),
        "model": [model.name for model in models],
        **{key: np.array([getattr(model, key) for model in models], float) for key in numbers},
        "verdict": [ranking.verdict] * len(models),
        "params": [", ".join(f"{name}={value}" for name, value in model.params.items()) for model in models],
    }
