"""Gates on how far a quantile has moved from a baseline's."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from mdlsel.arrays import Array, ignoring_overflow
from mdlsel.engine.estimate.answers import percent
from mdlsel.engine.questions import Checks, QuantileLimit
from mdlsel.families.distribution import Distribution
from mdlsel.messages import MdlselError
from mdlsel.sample.empirical import Empirical

#: The chance that the gates, all together, take an unchanged law for a changed one.
FALSE_ALARMS = 0.01
_CONFIDENCES = (np.arange(999) + 0.5) / 999
#: Beyond the rows, a limit lies this many times as far out as the model's tail puts it.
_TAIL_MARGIN = 4.0


class Side(NamedTuple):
    """One sample's rows, and the law that extends them beyond their ends."""

    rows: Empirical
    law: Distribution


@dataclass(frozen=True)
class Shift:
    """`limit`, `change`, `low` and `high` are shares of the baseline if `relative`, and otherwise amounts."""

    p: float
    direction: Literal["increase", "decrease"]
    limit: float
    relative: bool
    baseline: float
    x: float
    #: Positive for an increase, whatever the direction of the gate.
    change: float
    low: float
    high: float
    #: False where the change exceeds the limit, and either the law has drifted or chance can't explain that move.
    passed: bool
    #: Whether it passed with an interval that reaches beyond the limit.
    inconclusive: bool


@ignoring_overflow()
def shifts(old: Side, new: Side, checks: Checks, drifted: bool) -> tuple[Shift, ...]:
    """Where the law is known to have `drifted`, a move beyond its limit fails without further proof."""
    gates = [("increase", text) for text in checks.max_increase] + [("decrease", text) for text in checks.max_decrease]
    risk = 1.0 if drifted else FALSE_ALARMS / max(len(gates), 1)
    return tuple(
        _shift(old, new, QuantileLimit.parse(text), direction == "increase", checks.level, risk)
        for direction, text in gates
    )


def _shift(old: Side, new: Side, gate: QuantileLimit, upward: bool, level: float, risk: float) -> Shift:
    """The interval is that of the difference between independent draws from the two confidence distributions."""
    (before, before_limits), (after, after_limits) = (_quantile(side, gate.p) for side in (old, new))
    if math.isnan(before) or math.isnan(after):
        raise MdlselError(
            f"censoring hides the {percent(gate.p)} point of the {'baseline' if math.isnan(before) else 'rows'}"
        )
    if gate.relative and not before:
        raise MdlselError(f"the baseline's {percent(gate.p)} point is 0, so its limit has to be an amount, without %")
    moves = after_limits[:, None] - before_limits
    # Values on one lattice can differ by a rounding error, and on two by half the coarser step.
    steps = sorted([old.rows.step, new.rows.step])
    noise = steps[1] * (0.5 if steps[1] > 1.01 * steps[0] else 1e-6)
    sign = 1 if upward else -1
    moved = (sign * moves > noise).mean() >= 1 - risk
    changes, change = moves, after - before
    if gate.relative:
        # A ratio is used where the baseline's sign is certain.
        certain = (before_limits * before > 0).all() and np.isfinite(before_limits).all()
        changes, change = moves / np.abs(before_limits if certain else before), change / abs(before)
    shares = (1 - level) / 2, (1 + level) / 2
    low, high = (
        float(np.quantile(np.where(np.isnan(changes), unknown, changes), share, method="nearest"))
        for share, unknown in zip(shares, (-np.inf, np.inf), strict=True)
    )
    low, high, allowed = min(low, change), max(high, change), gate.size * (1 + 1e-9)
    passed = not (moved and sign * change > allowed)
    unsure = passed and (high if upward else -low) > allowed
    direction: Literal["increase", "decrease"] = "increase" if upward else "decrease"
    return Shift(gate.p, direction, gate.size, gate.relative, before, after, change, low, high, passed, unsure)


def _quantile(side: Side, p: float) -> tuple[float, Array]:
    """The sample's own quantile, and limits at even confidences.

    Beyond the outermost row they follow the law's tail: with the confidence c, the share of the population beyond
    that row is below 1 - (1 - c)^(1/n).
    """
    rows, law = side
    own, limits = float(rows.quantile(p)), rows.quantile_limits(p, _CONFIDENCES)
    if (below := limits == -np.inf).any():
        reach = law.ppf(p) - law.ppf(-np.expm1(np.log(_CONFIDENCES[below]) / rows.n))
        limits[below] = np.maximum(rows.x[0] + _TAIL_MARGIN * np.minimum(reach, 0), min(law.support()[0], rows.x[0]))
    if (above := limits == np.inf).any() and rows.cdf[-1] > 1 - 1e-12:
        reach = law.ppf(p) - law.isf(-np.expm1(np.log1p(-_CONFIDENCES[above]) / rows.exposure[-1]))
        limits[above] = rows.x[-1] + _TAIL_MARGIN * np.maximum(reach, 0)
    middle = len(limits) // 2
    if not math.isnan(own) and (below[middle] or above[middle]):
        own += (float(limits[middle]) - own) / _TAIL_MARGIN
    return own, limits
