"""A comparison with a baseline for people, and as a table for spreadsheets."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from mdlsel.engine.estimate.answers import percent
from mdlsel.report.estimate import digits_for
from mdlsel.report.goodness import against_limits, verdict_of, where
from mdlsel.report.sketch import sketch
from mdlsel.report.text import number, paragraph, probability, table

if TYPE_CHECKING:
    from mdlsel.engine.drift import Drift
    from mdlsel.engine.drift.shifts import Shift


def show_drift(drift: Drift) -> list[str]:
    """The verdict, the gates on quantiles, and where the rows have moved."""
    blocks = [
        paragraph(_reason(drift)),
        _shifts(drift),
        where(drift.change.regions, "the baseline", drift.sample.spread),
    ]
    return [*blocks, sketch(drift.sample, drift.baseline.distribution, "baseline")]


def _reason(drift: Drift) -> str:
    change, settings = drift.change, drift.ranking.settings
    text = f"Verdict: {verdict_of(drift)}. "
    for shift in drift.shifts:
        if not shift.passed:
            moved = f"{'rose' if shift.change > 0 else 'fell'} by {_amount(shift, shift.change)[1:]}"
            text += f"The {percent(shift.p)} point {moved}, beyond its limit. "
    text += (
        f"The probability that these {drift.ranking.data['n']:,.10g} values follow another law than the baseline's "
        f"{drift.baseline.n:,.10g} is {probability(drift.p0)}. Their CDFs differ by up to "
        f"{number(100 * change.max_cdf_error, 2)} percentage points"
    )
    if drift.p0 <= settings.max_p0:
        return text + "."
    text += f", and their laws by {number(change.bits, 2)} bits a value."
    return text + against_limits(settings, change.bits, change.max_cdf_error)


def _amount(shift: Shift, value: float) -> str:
    return ("-" if value < 0 else "+") + number(abs(value) * (100 if shift.relative else 1), 3) + "%" * shift.relative


def _shifts(drift: Drift) -> str:
    rows = [
        (
            percent(each.p),
            *(number(value, digits_for(value, drift.sample.spread)) for value in (each.baseline, each.x)),
            _amount(each, each.change),
            f"{_amount(each, each.low)} to {_amount(each, each.high)}",
            ("+" if each.direction == "increase" else "-") + _amount(each, each.limit)[1:],
            "unsure" if each.inconclusive else "pass" if each.passed else "FAIL",
        )
        for each in drift.shifts
    ]
    headings = ("Quantile", "Baseline", "Now", "Change", f"{percent(drift.level)} interval", "Limit", "Gate")
    return table(headings, rows) if rows else ""


def drift_brief(drift: Drift) -> dict[str, str]:
    return {
        "Rows": number(drift.sample.rows),
        "Changed": probability(drift.p0),
        "Error": probability(drift.change.max_cdf_error),
        **{percent(each.p): _amount(each, each.change) for each in drift.shifts},
        "Verdict": "too few" if drift.inconclusive else drift.verdict,
    }


def drift_columns(drift: Drift) -> dict[str, Any]:
    """One row, with three columns for each gate on a quantile."""
    numbers = {"p0": drift.p0, "gap_bits": drift.change.bits, "max_cdf_error": drift.change.max_cdf_error}
    for each in drift.shifts:
        numbers |= {f"p{percent(each.p)[:-1]}_{key}": getattr(each, key) for key in ("change", "low", "high")}
    return {"verdict": [drift.verdict], **{key: np.array([value]) for key, value in numbers.items()}}
