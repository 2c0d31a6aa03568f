"""A verdict for people, and as a table for spreadsheets."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from mdlsel.messages import counted
from mdlsel.report.estimate import digits_for
from mdlsel.report.ranking import describe, leaders, ranking_columns
from mdlsel.report.sketch import sketch
from mdlsel.report.text import number, paragraph, probability, table

if TYPE_CHECKING:
    from mdlsel.engine.goodness import Goodness
    from mdlsel.engine.goodness.misfit import Region
    from mdlsel.engine.settings import Settings

_RULED_OUT_SHOWN = 4
_TEST_NAMES = {"ks": "Kolmogorov–Smirnov", "cvm": "Cramér–von Mises", "ad": "Anderson–Darling"}


def show_goodness(result: Goodness) -> list[str]:
    """The verdict and its reason, where the misfit lies, the evidence, and any tests."""
    ranking, best = result.ranking, result.ranking.best_candidate
    if best is None:
        return [paragraph("Verdict: poor. The data rule out every named family."), _ruled_out(result)]
    if ranking.model0 is None:
        return [
            paragraph(f"Verdict: {verdict_of(result)}. Every value is {best.params['value']:.15g}."),
            _ruled_out(result),
        ]
    return [
        paragraph(_reason(result)),
        where(result.misfit, f"the {best.name.partition('(')[0]}", result.sample.spread),
        _evidence(result),
        _ruled_out(result) if len(ranking.models) + len(ranking.skipped) <= 2 * _RULED_OUT_SHOWN else "",
        _tests(result),
        sketch(result.sample, best.distribution, best.name),
    ]


def verdict_of(result: Any) -> str:
    return f"{result.verdict}, but inconclusive" if result.inconclusive else result.verdict


def _reason(result: Goodness) -> str:
    ranking, best = result.ranking, result.ranking.best_candidate
    assert best is not None and best.max_cdf_error is not None
    which = "" if len(ranking.models) == 2 else "the best candidate, "
    subject = f"{which}{describe(best)}{',' * bool(which)}"
    benchmark = f"Model 0, the flexible benchmark, has probability {probability(result.p0)}"
    size = f"{number(abs(best.gap_bits), 2)} bits a value"
    if best.gap_bits > 0:
        text = f"{benchmark}: it beats {subject} by {size}."
    else:
        text = f"{benchmark}: {subject} beats it by {size}."
    text += f" The largest error of the CDF is {number(100 * best.max_cdf_error, 2)} percentage points."
    if result.verdict != "adequate":
        text += against_limits(ranking.settings, best.gap_bits, best.max_cdf_error)
    if best.kind == "mixture" and (family := ranking.best_family):
        behind = number(family.total_bits - best.total_bits, 3)
        text += f" The best single family, {family.name}, is {behind} bits behind it."
    return f"Verdict: {verdict_of(result)}. {text}"


def against_limits(settings: Settings, bits: float, cdf_error: float) -> str:
    """How the size of a misfit stands to the limits that the user set."""
    limits = (("--tolerance", bits, settings.tolerance), ("--max-cdf-error", cdf_error, settings.max_cdf_error))
    parts = [
        f"{'within' if size <= limit else 'beyond'} {name} {limit:g}"
        for name, size, limit in limits
        if limit is not None
    ]
    return f" That is {' and '.join(parts)}." if parts else ""


def where(regions: Sequence[Region], expecter: str, spread: float) -> str:
    """'Above 41.2 there are 3.1 times as many values as the gamma expects (31 against 10).'"""
    return "\n".join(paragraph(f"{_place(each, spread)} {_count(each, expecter)}.", "- ") for each in regions)


def _place(region: Region, spread: float) -> str:
    low, high = (
        number(end, digits_for(end, min(spread, region.high - region.low))) for end in (region.low, region.high)
    )
    if region.value is not None:
        return f"At {region.value:.15g}"
    if math.isinf(region.low):
        return f"Up to {high}"
    return f"Above {low}" if math.isinf(region.high) else f"Above {low} and up to {high}"


def _count(region: Region, expecter: str) -> str:
    seen, expected = (
        round(region.observed),
        f"{region.expected:,.0f}" if region.expected >= 10 else number(region.expected, 2),
    )
    if not seen:
        return f"there are no values, where {expecter} expects {expected}"
    if region.expected < 0.5:
        rare = "none" if region.expected < 1e-6 else expected
        return f"there {'is' if seen == 1 else 'are'} {counted(seen, 'value')}, where {expecter} expects {rare}"
    ratio, counts = region.observed / region.expected, f"({seen:,} against {expected})"
    if ratio >= 1.5:
        return f"there are {number(ratio, 2)} times as many values as {expecter} expects {counts}"
    change = f"{number(100 * abs(ratio - 1), 2)}% {'more' if ratio > 1 else 'fewer'}"
    return f"there are {change} values than {expecter} expects {counts}"


def _evidence(result: Goodness) -> str:
    rows = [
        (
            "model 0" if model.kind == "model0" else model.name,
            f"{result.evidence(model):,.1f}" if abs(model.loglik) < 1e11 else number(result.evidence(model)),
            probability(model.posterior),
            "" if model.kind == "model0" else number(model.gap_bits, 2),
            probability(model.max_cdf_error),
        )
        for model in leaders(result.ranking)
    ]
    return table(("Model", "Evidence", "Probability", "Misfit, bits", "CDF error"), rows)


def _ruled_out(result: Goodness) -> str:
    skipped = result.ranking.skipped
    lines = [f"{name}: {reason}" for name, reason in skipped[:_RULED_OUT_SHOWN]]
    lines += [f"and {len(skipped) - len(lines)} more"] * (len(skipped) > len(lines))
    return "\n".join(paragraph(line, "- ") for line in lines)


def _tests(result: Goodness) -> str:
    if not result.tests:
        return ""
    rows = [
        (each.model, _TEST_NAMES[each.test], number(each.statistic), number(each.p_value, 2)) for each in result.tests
    ]
    draws = f"The p-values come from {result.tests[0].draws:,} refitted samples. They don't set the verdict."
    return table(("Model", "Test", "Statistic", "p-value"), rows, "<<") + "\n" + paragraph(draws)


def goodness_brief(result: Goodness, tests: bool) -> dict[str, str]:
    best = result.ranking.best_candidate
    p_values = [each.p_value for each in result.tests if best and (each.model, each.test) == (best.name, "ad")]
    return {
        "Rows": number(result.sample.rows),
        "Model": best.name if best else "none",
        "Prob.": probability(1 - result.p0),
        "Error": probability(best.max_cdf_error if best else None),
        **({"A–D p": number(p_values[0], 2) if p_values else "-"} if tests else {}),
        "Verdict": "too few" if result.inconclusive else result.verdict,
    }


def goodness_columns(result: Goodness) -> dict[str, Any]:
    """The ranking with each model's evidence, and the p-values of those that were tested."""
    models = result.ranking.models
    columns = ranking_columns(result.ranking) | {"evidence": np.array([result.evidence(model) for model in models])}
    p_values = {(each.model, each.test): each.p_value for each in result.tests}
    for test in _TEST_NAMES:
        columns[f"p_{test}"] = np.array([p_values.get((model.name, test), math.nan) for model in models])
    return columns
