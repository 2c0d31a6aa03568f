"""Joint laws for people, and as tables for spreadsheets."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from mdlsel.report.estimate import digits_for
from mdlsel.report.ranking import ranking_table
from mdlsel.report.text import number, paragraph, probability, table

if TYPE_CHECKING:
    from mdlsel.engine.joint import JointRanking
    from mdlsel.engine.joint.estimate import JointEstimate
    from mdlsel.engine.ranking import Model

_TITLES = {"normal": "the multivariate normal", "student-t": "the multivariate t", "uniform": "a uniform law"}
_MOST_PARAMETERS = 30


def _title(name: str, extra: Any) -> str:
    if "marginals" not in extra:
        return _TITLES.get(name, name)
    laws = (f"{each['column']} is {each['name'].replace('model0', 'model 0')}" for each in extra["marginals"])
    return f"{name} ({', '.join(laws)})"


def in_words(model: Model) -> str:
    """'gaussian-copula (wait is gamma, size is normal)'."""
    if model.kind != "model0":
        return _title(model.name, model.extra)
    reference, order = _title(model.extra["reference"], model.extra), model.params["order"]
    return f"model 0, here {reference}" + (f" reshaped by mixed moments up to order {order}" if order else "")


def finding(ranking: JointRanking) -> str:
    """The best candidate, and what model 0 makes of it."""
    best, benchmark = ranking.best_candidate, ranking.model0
    assert benchmark
    if best is None:
        return paragraph("No named model can be fitted: " + "; ".join(map(": ".join, ranking.skipped)) + ".")
    lead = best.total_bits - benchmark.total_bits
    text = f"The best candidate is {in_words(best)}. "
    if lead <= 0:
        text += f"Its probability is {probability(best.posterior)}, and model 0 does not beat it."
    else:
        text += f"The flexible benchmark beats it by {number(lead, 3)} bits ({number(best.gap_bits, 2)} a row): "
        text += f"{in_words(benchmark)}."
    return "\n".join([paragraph(text), *(paragraph(each.message, "- ") for each in ranking.misfit)])


def parameter_table(model: Model) -> str:
    if model.kind == "model0":
        return ""
    if len(model.params) > _MOST_PARAMETERS:
        return paragraph(f"--json gives the {len(model.params)} parameters of {model.name}.")
    errors = model.std_errors
    rows = [(name, _precise(value, errors[name]), number(errors[name], 2)) for name, value in model.params.items()]
    return table(("Parameter", "Estimate", "Std. error"), rows)


def _precise(value: float, error: float | None) -> str:
    return number(value, digits_for(value, error or 0)).replace(",", "")


def show_gate(ranking: JointRanking) -> list[str]:
    return [finding(ranking), ranking_table(ranking)]


def show_selection(ranking: JointRanking) -> list[str]:
    return [*show_gate(ranking), parameter_table(ranking.best_candidate or ranking.best)]


def show_estimate(estimate: JointEstimate) -> list[str]:
    model, response = estimate.model, estimate.response
    verdict = "" if model.kind == "model0" else f" Verdict: {estimate.ranking.verdict}."
    blocks = [paragraph(f"The estimate is {in_words(model)}.{verdict}"), parameter_table(model)]
    names = estimate.distribution.names
    given = f"y is {response}, and x is {' and '.join(name for name in names if name != response)}"
    if estimate.at:
        digits = {"pdf": 4, "conditional_pdf": 4, "conditional_cdf": 4, "conditional_mean": 6}
        rows = [[_place(each["x"]), *(number(each[key], digits[key]) for key in digits)] for each in estimate.at]
        headings = (", ".join(names), "f(x,y)", "f(y|x)", "F(y|x)", "E[Y|x]")
        blocks.append(paragraph(f"Densities, where {given}:") + "\n" + table(headings, rows))
    if estimate.when:
        first = estimate.when[0]
        rows = [
            [
                _place(each["given"].values()),
                _precise(each["mean"], each["sd"]),
                number(each["sd"]),
                *(_precise(quantile["x"], each["sd"]) for quantile in each["quantiles"]),
            ]
            for each in estimate.when
        ]
        shares = (f"{100 * each['p']:.10g}%" for each in first["quantiles"])
        shown = table((", ".join(first["given"]), "Mean", "SD", *shares), rows)
        blocks.append(paragraph(f"The law of {response} given {' and '.join(first['given'])}:") + "\n" + shown)
    return blocks


def _place(values: Any) -> str:
    return ", ".join(f"{value:.10g}" for value in values)


def estimate_columns(estimate: JointEstimate) -> dict[str, Any]:
    """The grid, or else a row for each point of --at and then for each of --when, or else the parameters."""
    if estimate.grid:
        return estimate.grid
    names, model = estimate.distribution.names, estimate.model
    places = [dict(zip(names, each["x"], strict=True)) for each in estimate.at] + [e["given"] for e in estimate.when]
    answers = [{key: value for key, value in each.items() if key != "x"} for each in estimate.at] + [
        {"conditional_mean": each["mean"], "conditional_sd": each["sd"]}
        | {f"q{quantile['p']:.15g}": quantile["x"] for quantile in each["quantiles"]}
        for each in estimate.when
    ]
    if not places:
        errors = np.array([model.std_errors.get(name) for name in model.params], float)
        return {
            "parameter": list(model.params),
            "value": np.array([*model.params.values()], float),
            "std_error": errors,
        }
    found = {key: np.array([each.get(key) for each in answers], float) for each in answers for key in each}
    points = {name: np.array([place.get(name) for place in places], float) for name in names}
    return {f"input_{name}" if name in found else name: values for name, values in points.items()} | found
