"""Quantiles, tail probabilities and shortfalls of a law, each with its interval and beside the sample's own."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from mdlsel.arrays import EMPTY, Array, ignoring_overflow
from mdlsel.engine.estimate.belief import Belief
from mdlsel.engine.estimate.doubt import Curves, knots
from mdlsel.engine.questions import Questions
from mdlsel.families.distribution import Distribution
from mdlsel.families.features import expectation_nodes, tail_powers
from mdlsel.messages import Note, counted
from mdlsel.sample.empirical import Empirical
from mdlsel.sample.sample import Sample

#: The model's quantile is said to disagree with the sample outside this interval of the sample's own.
_AGREEMENT = np.array([0.005, 0.995])


@dataclass(frozen=True)
class Quantile:
    """The smallest x with P(X ≤ x) ≥ p."""

    p: float
    x: float
    low: float
    high: float
    #: The sample's own. None where censoring or truncation hides it.
    empirical: float | None
    #: The rows above x; for p below 0.5, the rows below it.
    n_beyond: float


@dataclass(frozen=True)
class ReturnLevel(Quantile):
    """The value that is exceeded once in `period` periods, on average."""

    period: float


@dataclass(frozen=True)
class Exceedance:
    """P(X > x) or P(X < x)."""

    side: str
    x: float
    p: float
    low: float
    high: float
    empirical: float | None
    n_beyond: float


@dataclass(frozen=True)
class Shortfall:
    """The mean of the worst share 1 - p of the values; for p below 0.5, of the lowest share p."""

    p: float
    x: float
    low: float
    high: float
    empirical: float | None


@dataclass(frozen=True)
class Answers:
    quantiles: tuple[Quantile, ...] = ()
    return_levels: tuple[ReturnLevel, ...] = ()
    probabilities: tuple[Exceedance, ...] = ()
    shortfalls: tuple[Shortfall, ...] = ()
    notes: tuple[Note, ...] = ()


def is_truncated(sample: Sample) -> bool:
    """Whether some possible values could not have been recorded."""
    window, (low, high) = sample.window, sample.bounds
    return window is not None and bool(window[0, 0] > low or window[-1, 1] < high)


@ignoring_overflow()
def answer(belief: Belief, sample: Sample, questions: Questions) -> Answers:
    """One set of plausible CDFs serves all the questions."""
    rare = [1 / (period * questions.rows_per_period) for period in questions.return_period]
    targets = [*map(_level, questions.quantiles), *(-_level(share) for share in rare)]
    worst = [_level(p) for p in questions.shortfall]
    if not (targets or worst or questions.above or questions.below):
        return Answers()
    # A shortfall is an integral, which needs values all along its tail.
    along = [each + math.copysign(depth, each) for each in worst for depth in (0, 3, 6)]
    points = [*questions.above, *np.nextafter(questions.below, -np.inf)]
    discrete = belief.law.discrete
    curves = belief.curves(knots(belief.leader, targets + along, points, sample.spread), discrete)
    asker = _Asker(belief.law, curves, sample, Empirical.of(sample), questions.level)
    shares = [*questions.quantiles, *(1 - share for share in rare)]
    values = belief.law.at_levels(np.array(targets)) if targets else EMPTY
    found = [asker.quantile(*each) for each in zip(shares, targets, values, strict=True)]
    count = len(questions.quantiles)
    periods = zip(found[count:], questions.return_period, strict=True)
    return Answers(
        tuple(found[:count]),
        tuple(ReturnLevel(**vars(quantile), period=period) for quantile, period in periods),
        tuple(asker.exceedance(side, x) for side in ("above", "below") for x in getattr(questions, side)),
        tuple(map(asker.shortfall, questions.shortfall)),
        tuple(asker.notes(found, questions)),
    )


def _level(p: float) -> float:
    return math.log(2 * p) if p < 0.5 else -math.log(2 * (1 - p)) + 0.0


@dataclass(frozen=True, eq=False)
class _Asker:
    law: Distribution
    curves: Curves
    sample: Sample
    rows: Empirical
    confidence: float

    def _limits(self, estimate: float, draws: Array) -> tuple[float, float]:
        """The central interval, stretched to the estimate where the chosen model stands apart from its rivals."""
        low, high = self.curves.limits(draws, self.confidence)
        return min(low, estimate), max(high, estimate)

    def _value_limits(self, estimate: float, draws: Array) -> tuple[float, float]:
        """Where neither the rows nor the law are ever negative, a rival that can be doesn't make the limits so."""
        never_negative = self.law.support()[0] >= 0 and self.sample.extent[0] >= 0
        low, high = self._limits(estimate, np.maximum(draws, 0) if never_negative else draws)
        return low + 0.0, high + 0.0

    def _own(self, value: float) -> float | None:
        return None if is_truncated(self.sample) or math.isnan(value) else float(value)

    def _rows_beyond(self, x: float, above: bool) -> float:
        """The rows that are known to lie there."""
        summary = self.sample.summary
        exact, (low, high, w) = summary.exact, summary.between.T
        if above:
            count = exact.w[exact.x > x].sum() + summary.above.w[summary.above.x >= x].sum() + w[low >= x].sum()
        else:
            count = exact.w[exact.x < x].sum() + summary.below.w[summary.below.x <= x].sum() + w[high <= x].sum()
        return round(count) if abs(self.sample.rows - round(self.sample.rows)) < 1e-6 else float(count)

    def quantile(self, p: float, target: float, x: float) -> Quantile:
        x = float(x)
        low, high = self._value_limits(x, self.curves.quantiles(target))
        # Interpolation ends within a rounding error of a point mass.
        low, high = (
            next((at for at in self.law.atoms if abs(at - end) <= 2 * np.spacing(abs(at))), end) for end in (low, high)
        )
        return Quantile(p, x, low, high, self._own(float(self.rows.quantile(p))), self._rows_beyond(x, p >= 0.5))

    def exceedance(self, side: str, x: float) -> Exceedance:
        above = side == "above"
        edge = x if above else float(np.nextafter(x, -np.inf))
        p = float(self.law.sf(edge) if above else self.law.cdf(edge))
        own = float(1 - self.rows.share_up_to(x) if above else self.rows.share_below(x))
        own = own if self.rows.exposure_at(x) else math.nan
        low, high = self._limits(p, np.exp(self.curves.tails(edge)[above]))
        low, high = (0.0 if end < 1e-300 else end for end in (low, high))
        return Exceedance(side, x, p, low, high, self._own(own), self._rows_beyond(x, above))

    def shortfall(self, p: float) -> Shortfall:
        """q + E(X - q)⁺/(1 - p), which holds with point masses too (Rockafellar and Uryasev 2002)."""
        side, share, law, rows = 1 if p >= 0.5 else -1, min(p, 1 - p), self.law, self.rows

        def beyond(start: float, x: Array, w: Array) -> float:
            return start + side * float(w @ np.maximum(side * (x - start), 0)) / share

        start, value = float(law.ppf(p)), side * math.inf
        if tail_powers(law)[side > 0] > 1 + 1e-6:
            value = beyond(start, *expectation_nodes(law, *((start, math.inf) if side > 0 else (-math.inf, start))))
        own = beyond(float(rows.quantile(p)), rows.x, np.diff(rows.cdf, prepend=0))
        seen = rows.counted and (side < 0 or rows.cdf[-1] > 1 - 1e-12) and share * rows.n >= 1
        return Shortfall(
            p,
            value,
            *self._value_limits(value, self.curves.shortfalls(_level(p))),
            self._own(own if seen else math.nan),
        )

    def notes(self, quantiles: list[Quantile], questions: Questions) -> list[Note]:
        rows, notes = self.rows, []
        far = [p for p in (*(each.p for each in quantiles), *questions.shortfall) if self._is_far(p)]
        places = [f"the {percent(p)} point" for p in dict.fromkeys(far)]
        places += [f"the limit {x:.15g}" for x in questions.above if x > self.sample.extent[1]]
        places += [f"the limit {x:.15g}" for x in questions.below if x < self.sample.extent[0]]
        if places:
            verb = "lies" if len(places) == 1 else "lie"
            reach = f"{_listed(places)} {verb} beyond what {counted(round(self.sample.rows), 'row')} can show"
            notes.append(Note("extrapolation", f"{reach}, so the answer rests on the shape of the model's tail"))
        apart = [each for each in quantiles if rows.counted and each.empirical is not None and self._disagrees(each)]
        if apart:
            worst = max(apart, key=lambda each: abs(each.p - 0.5))
            words = f"the model's {percent(worst.p)} point is {worst.x:.4g}, and the sample's own {worst.empirical:.4g}"
            words += ": further apart than chance allows" + f" ({counted(len(apart) - 1, 'other')} too)" * (
                len(apart) > 1
            )
            hint = "; --tail-above fits the tail alone" * (worst.p > 0.9 and questions.tail_above is None)
            notes.append(Note("disagreement", words + hint))
        return notes

    def _is_far(self, p: float) -> bool:
        return min(p, 1 - p) * self.rows.n < 1 - 1e-9 or bool(np.isnan(self.rows.quantile(p)))

    def _disagrees(self, quantile: Quantile) -> bool:
        low, high = self.rows.quantile_limits(quantile.p, _AGREEMENT)
        slack = max(self.sample.step, self.sample.heaping) / 2
        return not low - slack <= quantile.x <= high + slack


def percent(p: float) -> str:
    return f"{100 * p:.10g}%"


def _listed(items: list[str]) -> str:
    shown = items if len(items) <= 3 else [*items[:2], counted(len(items) - 2, "other")]
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))
