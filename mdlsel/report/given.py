"""Conditional models for people."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from mdlsel.report.ranking import ranking_table
from mdlsel.report.text import number, paragraph, probability, table
from mdlsel.tables.table import Labels

if TYPE_CHECKING:
    from mdlsel.engine.given import ConditionalRanking
    from mdlsel.engine.given.estimate import ConditionalEstimate, Predictions
    from mdlsel.engine.ranking import Model

_SHOWN_ROWS = 20


def in_words(model: Model) -> str:
    """'gamma: the log of the mean follows dose + site, and the shape is constant'."""
    conditional, extra = model.distribution, model.extra
    name = (
        f"model 0, {'a tilt of ' if conditional.blocks else 'here '}{extra['reference']}"
        if model.kind == "model0"
        else model.name
    )
    location = extra["location"] + (f" of {conditional.labels[1]!r}" if conditional.labels else "")
    parts = [(location, extra["formula"])]
    if conditional.law.can_spread:
        parts.append((conditional.law.shapes[0].name, extra["spread_formula"]))
    return f"{name}: " + ", and ".join(
        f"the {what} " + ("is constant" if terms == "1" else f"follows {terms}") for what, terms in parts
    )


def finding(ranking: ConditionalRanking) -> str:
    """The best candidate, and what model 0 makes of it."""
    best, benchmark = ranking.best_candidate, ranking.model0
    assert best and benchmark
    lead = best.total_bits - benchmark.total_bits
    text = f"The best candidate is {in_words(best)}. "
    if lead <= 0:
        text += f"Its probability is {probability(best.posterior)}, and model 0 does not beat it."
    else:
        text += (
            f"Model 0, the flexible benchmark, beats it by {number(lead, 3)} bits ({number(best.gap_bits, 2)} a row)."
        )
    causes = [
        paragraph(f"{each.message[0].upper()}{each.message[1:]} ({number(each.bits, 3)} bits).", "- ")
        for each in ranking.misfit
    ]
    return "\n".join([paragraph(text), *causes])


def coefficient_table(model: Model) -> str:
    rows = [
        (name, _precise(value, model.std_errors[name]), number(model.std_errors[name], 3))
        for name, value in model.params.items()
    ]
    remarks = [
        f"{name} has its knots at {', '.join(map(number, knots))}." for name, knots in model.extra["knots"].items()
    ]
    if model.extra["network"]:
        remarks.append("The network's units add to these terms; --json gives their weights.")
    if model.distribution.blocks:
        remarks.append("These are the numbers of model 0's reference; its tilt changes them.")
    return "\n".join([table(("Term", "Coefficient", "Std. error"), rows), *map(paragraph, remarks)])


def _precise(value: float, error: float | None) -> str:
    """Six digits, or more where the standard error needs them."""
    needed = math.log10(abs(value) / error) + 3 if value and error else 0
    return number(value, int(min(max(6, needed), 15))).replace(",", "")


def show_selection(ranking: ConditionalRanking) -> list[str]:
    return [finding(ranking), ranking_table(ranking), coefficient_table(ranking.best_candidate or ranking.best)]


def show_gate(ranking: ConditionalRanking) -> list[str]:
    return [finding(ranking), ranking_table(ranking)]


def show_estimate(estimate: ConditionalEstimate) -> list[str]:
    ranking, model = estimate.ranking, estimate.model
    text = f"The estimate is {in_words(model)}."
    if model.kind != "model0":
        text += f" Verdict: {ranking.verdict}" + "".join(f"; {each.message}" for each in ranking.misfit) + "."
    blocks = [paragraph(text), coefficient_table(model)]
    return [*blocks, prediction_table(estimate.predictions)] if estimate.predictions else blocks


def prediction_columns(predictions: Predictions) -> dict[str, Any]:
    """The number of each new row, its predictors, and the answers."""
    answers = {"row": predictions.rows.numbers, **predictions.columns()}
    given = {
        f"given:{name}" if name in answers else name: [
            values.names[code] if code >= 0 else None for code in values.codes
        ]
        if isinstance(values, Labels)
        else values
        for name, values in predictions.rows.predictors.items()
    }
    return {"row": answers["row"], **given, **answers}


def prediction_table(predictions: Predictions) -> str:
    columns, count = prediction_columns(predictions), len(predictions.mean)
    if len(columns) > 8:
        columns = {"row": columns["row"], **predictions.columns()}
    cells = [[_cell(value) for value in values[:_SHOWN_ROWS]] for values in columns.values()]
    align = "".join("<" if isinstance(values, list) else ">" for values in columns.values())
    more = [f"... and {count - _SHOWN_ROWS:,} more; --csv prints them all."] if count > _SHOWN_ROWS else []
    return "\n".join([table(list(columns), zip(*cells, strict=True), align), *more])


def _cell(value: Any) -> str:
    return value if isinstance(value, str) else number(None if value is None else float(value), 5)


def coefficient_columns(model: Model) -> dict[str, Any]:
    return {
        "model": [model.name] * len(model.params),
        "term": list(model.params),
        "coefficient": np.array(list(model.params.values()), float),
        "std_error": np.array(list(model.std_errors.values()), float),
    }
