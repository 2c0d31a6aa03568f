"""An estimate for people, and as a table for spreadsheets."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from mdlsel.engine.estimate.answers import percent
from mdlsel.report.ranking import describe
from mdlsel.report.sketch import sketch
from mdlsel.report.text import number, paragraph, probability, table

if TYPE_CHECKING:
    from mdlsel.engine.estimate import Estimate
    from mdlsel.engine.estimate.tail import Spliced
    from mdlsel.engine.ranking import Model

_PARTS_SHOWN = 6


def show_estimate(estimate: Estimate) -> list[str]:
    """What the law is, its features, and a table for each kind of question; without questions, a sketch."""
    answers = _answers(estimate)
    blocks = [paragraph(_headline(estimate)), _makeup(estimate), paragraph(_features(estimate)), *answers]
    if estimate.tail:
        blocks.append(_thresholds(estimate))
    if estimate.tail or len(answers) > bool(estimate.at):
        blocks.append(paragraph(_method(estimate)))
    elif not (answers or estimate.code):
        blocks.append(sketch(estimate.sample, estimate.distribution, _name(estimate.name)))
    return [*blocks, estimate.code or ""]


def _name(name: str) -> str:
    return "model 0" if name == "model0" else name


def _headline(estimate: Estimate) -> str:
    ranking, model = estimate.ranking, estimate.model
    if ranking.model0 is None and not estimate.tail:
        return f"Every value is {estimate.quartiles[1]:.15g}."
    what = "the average of the models below, by their probabilities" if model is None else _account(model)
    text = f"The estimate from {ranking.data['n']:,.10g} values is {what}."
    if estimate.tail:
        text = f"{_rate(estimate.tail, estimate.questions.level)} Their excesses follow {what}."
    family = ranking.best_family
    if model and model.kind != "family" and family:
        text += f" The best single family is {describe(family)}, {_bits(family.total_bits - model.total_bits)}."
    elif model and len(estimate.choice.rivals) > 1:
        rival = estimate.choice.rivals[1]
        text += f" Its probability is {probability(model.posterior)}"
        text += f"; {_name(rival.name)} has {probability(rival.posterior)}."
    return text


def _bits(lead: float) -> str:
    return f"{number(abs(lead), 3)} bits {'behind' if lead >= 0 else 'ahead'}"


def _account(model: Model) -> str:
    return f"model 0: {model.distribution.describe()}" if model.kind == "model0" else describe(model)


def _rate(tail: Spliced, confidence: float) -> str:
    low, high = (number(100 * end, 3) for end in tail.rate_limits(confidence))
    rows = f"{tail.tail.ranking.data['n']:,.10g} values lie above {tail.threshold:.15g}"
    body = f"the rest follow {_name(tail.body.ranking.best.name)}"
    return f"{rows}, a rate of {number(100 * tail.rate, 3)}% ({low}% to {high}%); {body}."


def _makeup(estimate: Estimate) -> str:
    """The parameters, or the parts of an average."""
    if estimate.model is None:
        parts = estimate.choice.parts
        rows = [(describe(model), probability(weight)) for model, weight in parts[:_PARTS_SHOWN]]
        if rest := parts[_PARTS_SHOWN:]:
            rows.append((f"{len(rest)} more", probability(sum(weight for _, weight in rest))))
        return table(("Model", "Weight"), rows)
    if not any(each.low is not None for each in estimate.parameters):
        return ""
    cells = [(each.name, *with_interval(each.value, each.low, each.high)) for each in estimate.parameters]
    return table(("Parameter", "Value", _interval(estimate)), cells)


def _interval(estimate: Estimate) -> str:
    return f"{percent(estimate.questions.level)} interval"


def digits_for(value: float, spread: float) -> int:
    """Four, or as many as it takes to show differences of the size `spread`."""
    if not (value and math.isfinite(value) and 0 < spread < math.inf):
        return 4
    return int(np.clip(math.log10(abs(value)) - math.log10(spread) + 3, 4, 15))


def with_interval(value: float, low: float | None, high: float | None, *others: float | None) -> list[str]:
    """The value, its interval and other values, to the same digits."""
    if low is None or high is None:
        return [f"{value:.10g}", "", *map(number, others)]
    digits = digits_for(value, high - low) if high > low else 10
    ends = f"{number(low, digits)} to {number(high, digits)}"
    return [number(value, digits), ends, *(number(other, digits) for other in others)]


def _features(estimate: Estimate) -> str:
    law, (first, median, third) = estimate.distribution, estimate.quartiles
    if law.std() == 0:
        return ""

    def shown(value: float) -> str:
        return number(value, digits_for(value, third - first))

    mean = f"Mean {shown(law.mean())}" if math.isfinite(law.mean()) else "No mean"
    sd = f"standard deviation {number(law.std())}" if math.isfinite(law.std()) else "no standard deviation"
    peaks = [shown(x) + f" (a mass of {probability(law.atoms.get(x))})" * (x in law.atoms) for x in estimate.modes]
    peaks[8:] = [f"{len(peaks) - 8} more"] * (len(peaks) > 8)
    modes = f" Mode{'s' * (len(peaks) > 1)} at {'; '.join(peaks)}." if peaks else ""
    return f"{mean}, {sd}. Median {shown(median)}, quartiles {shown(first)} and {shown(third)}.{modes}"


def _share(p: float) -> str:
    """Enough digits to tell it from 1."""
    return number(p, digits_for(p, 1 - p))


def _answers(estimate: Estimate) -> list[str]:
    interval, own = _interval(estimate), "Sample's"
    discrete, massed = estimate.distribution.discrete, any(each.mass for each in estimate.at)
    tables: dict[tuple[str, ...], list[list[str]]] = {
        ("x", "Probability" if discrete else "Density", "CDF", *["Mass"] * (massed and not discrete)): [
            [f"{each.x:.15g}", number(each.pdf), _share(each.cdf), *[number(each.mass)] * (massed and not discrete)]
            for each in estimate.at
        ],
        ("Quantile", "Value", interval, own, "Rows beyond"): [
            [percent(each.p), *with_interval(each.x, each.low, each.high, each.empirical), number(each.n_beyond)]
            for each in estimate.quantiles
        ],
        ("Return period", "Level", interval, own, "Rows beyond"): [
            [f"{each.period:,.10g}", *with_interval(each.x, each.low, each.high, each.empirical), number(each.n_beyond)]
            for each in estimate.return_levels
        ],
        ("Limit", "Probability", interval, own, "Rows beyond"): [
            [
                f"{each.side} {each.x:.15g}",
                *with_interval(each.p, each.low, each.high, each.empirical),
                number(each.n_beyond),
            ]
            for each in estimate.probabilities
        ],
        ("Shortfall", "Mean", interval, own): [
            [
                f"{'above' if each.p >= 0.5 else 'below'} the {percent(each.p)} point",
                *with_interval(each.x, each.low, each.high, each.empirical),
            ]
            for each in estimate.shortfalls
        ],
    }
    return [table(headings, rows) for headings, rows in tables.items() if rows]


def _thresholds(estimate: Estimate) -> str:
    """The farthest quantile with its interval, and any other without."""
    *nearer, farthest = (f"{percent(float(f'{each.p:.7g}'))} point" for each in estimate.thresholds[0].quantiles)
    rows = []
    for each in estimate.thresholds:
        *others, last = each.quantiles
        threshold = number(each.threshold, digits_for(each.threshold, estimate.sample.spread))
        values = [*(with_interval(q.x, q.low, q.high)[0] for q in others), *with_interval(last.x, last.low, last.high)]
        rows.append([threshold, number(each.n), _name(each.model), *values])
    return table(("Above", "Rows", "Model", *nearer, farthest, _interval(estimate)), rows, ">><")


def _method(estimate: Estimate) -> str:
    if estimate.ranking.model0 is None:
        return ""
    if not estimate.doubts_family:
        return f"The intervals take {estimate.choice.rivals[0].name} to be the right family."
    return "The intervals of the answers include the doubt about the family."


def estimate_brief(estimate: Estimate) -> dict[str, str]:
    """The model, and the first answers; without questions, the mean, spread and median."""
    law = estimate.distribution
    answers = {
        **{percent(each.p): each.x for each in estimate.quantiles},
        **{f"1 in {each.period:g}": each.x for each in estimate.return_levels},
        **{f"P({'>' if each.side == 'above' else '<'}{each.x:g})": each.p for each in estimate.probabilities},
        **{f"ES {percent(each.p)}": each.x for each in estimate.shortfalls},
        **{f"CDF({each.x:g})": each.cdf for each in estimate.at},
    } or {"Mean": law.mean(), "SD": law.std(), "Median": estimate.quartiles[1]}
    shown = {heading: number(value) if math.isfinite(value) else "-" for heading, value in answers.items()}
    return {"Rows": number(estimate.sample.rows), "Model": _name(estimate.name), **shown}


def estimate_columns(estimate: Estimate) -> dict[str, Any]:
    """The grid, if one was asked for; otherwise one row for each number."""
    if estimate.grid is not None:
        return dict(estimate.grid)
    if estimate.questions.code == "table":
        from mdlsel.store.code import inverse_table

        return dict(inverse_table(estimate.distribution))
    law = estimate.distribution
    rows: list[tuple[Any, ...]] = [(each.name, None, each.value, each.low, each.high) for each in estimate.parameters]
    rows += [("mean", None, law.mean()), ("sd", None, law.std()), ("median", None, estimate.quartiles[1])]
    rows += [("mode", None, x) for x in estimate.modes]
    rows += [(key, each.x, getattr(each, key)) for each in estimate.at for key in ("pdf", "cdf")]
    rows += [("quantile", q.p, q.x, q.low, q.high, q.empirical, q.n_beyond) for q in estimate.quantiles]
    rows += [("return_level", q.period, q.x, q.low, q.high, q.empirical, q.n_beyond) for q in estimate.return_levels]
    rows += [(e.side, e.x, e.p, e.low, e.high, e.empirical, e.n_beyond) for e in estimate.probabilities]
    rows += [("shortfall", s.p, s.x, s.low, s.high, s.empirical) for s in estimate.shortfalls]
    names = ("at", "value", "low", "high", "empirical", "n_beyond")
    numbers = np.array([[*row[1:], *[None] * (len(names) + 1 - len(row))] for row in rows], dtype=float)
    quantities = [row[0] for row in rows]
    return {
        "model": [estimate.name] * len(rows),
        "quantity": quantities,
        **dict(zip(names, numbers.T.copy(), strict=True)),
    }
