"""`--tail-above`: a law for the excesses over a threshold, joined to the body by the rate of exceeding it.

It is the peaks-over-threshold method (Davison and Smith 1990), with the family of the excesses chosen by codelength.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special as sp

from mdlsel.arrays import Array, ignoring_overflow
from mdlsel.engine.estimate.answers import Quantile, answer, is_truncated, percent
from mdlsel.engine.estimate.belief import AVERAGE, Choice, choose, names_candidates
from mdlsel.engine.estimate.doubt import DRAWS, Curves
from mdlsel.engine.questions import Questions
from mdlsel.engine.select import select_sample
from mdlsel.engine.settings import Settings
from mdlsel.families.composite import mix, within
from mdlsel.families.distribution import Distribution, level, level_tails
from mdlsel.families.special import from_smaller
from mdlsel.fitting.posterior import even_points
from mdlsel.messages import MdlselError, Note, counted
from mdlsel.sample.empirical import Empirical
from mdlsel.sample.sample import Sample
from mdlsel.sample.summary import Points, Summary

#: The generalised Pareto in its three kinds, which excesses tend to (Pickands 1975), and what they pass on the way.
TAIL_FAMILIES = ("exponential", "generalised-pareto", "lomax", "weibull", "gamma", "lognormal")
FEWEST_EXCESSES = 10
#: The other thresholds have this many times the rows above them.
_OTHER_RATES = (2.0, 0.5, 0.25)


@dataclass(frozen=True, eq=False)
class Spliced:
    """The body's law up to `edge`, and the tail's with the probability `rate` beyond it."""

    threshold: float
    #: Where the cells of the rows above the threshold start.
    edge: float
    rate: float
    #: The independent rows on which the rate rests.
    exposure: float
    body: Choice
    tail: Choice

    @cached_property
    def law(self) -> Distribution:
        return self._joined(self.body.law, self.tail.law)

    @cached_property
    def leader(self) -> Distribution:
        return self._joined(self.body.leader, self.tail.leader)

    def _joined(self, body: Distribution, tail: Distribution) -> Distribution:
        return mix(np.array([1 - self.rate, self.rate]), [within(body, -math.inf, self.edge), tail])

    @ignoring_overflow()
    def curves(self, x: Array, discrete: bool) -> Curves:
        """The rate, under Jeffreys' prior, the tail and the body vary independently."""
        picks = even_points(DRAWS, 3).T
        above = self.rate * self.exposure
        rates = sp.betaincinv(above + 0.5, self.exposure - above + 0.5, picks[1])[:, None]
        last = math.floor(self.edge) if discrete else self.edge
        low, high = np.append(x[x < last], last), x[x > last]
        body = level_tails(self.body.curves(low, discrete).picked(picks[2]))[0]
        tail = level_tails(self.tail.curves(high, discrete).picked(picks[0]))[1]
        levels = [from_smaller(body - body[:, -1:] + np.log1p(-rates), True), from_smaller(tail + np.log(rates), False)]
        weights = np.full(len(rates), 1 / len(rates))
        return Curves(np.concatenate([low, high]), np.hstack([level(each) for each in levels]), weights, discrete)

    def rate_limits(self, confidence: float) -> tuple[float, float]:
        above, shares = self.rate * self.exposure, [(1 - confidence) / 2, (1 + confidence) / 2]
        low, high = sp.betaincinv(above + 0.5, self.exposure - above + 0.5, shares)
        return float(low), float(high)


@dataclass(frozen=True)
class Threshold:
    """The far quantiles from one threshold."""

    threshold: float
    n: float
    model: str
    quantiles: tuple[Quantile, ...]


def splice(sample: Sample, settings: Settings, threshold: float, average: bool, body: Choice | None = None) -> Spliced:
    """Rank models of the rows above the threshold. The families that were named are for these rows."""
    if is_truncated(sample):
        raise MdlselError("--tail-above can't go with --truncate: truncated rows don't show the rate of exceeding it")
    exact, step = sample.summary.exact, sample.step
    edge = threshold
    if step and len(exact.x):
        edge = float(exact.x[0] + step * (np.floor((threshold - exact.x[0]) / step + 1e-6) + 0.5))
    excesses, rows = _above(sample, edge, threshold), Empirical.of(sample)
    rate = 1 - float(rows.share_up_to(edge))
    if rate >= 1:
        raise MdlselError(f"every row lies above {threshold:.15g}: --tail-above takes a value within the data")
    families = settings.families if names_candidates(settings.families) else TAIL_FAMILIES
    tail = choose(select_sample(excesses, replace(settings, families=families)), settings.families, average)
    body = body or choose(select_sample(sample, replace(settings, families=())), (), average=False)
    return Spliced(threshold, edge, rate, float(rows.exposure_at(edge)), body, tail)


def _above(sample: Sample, edge: float, threshold: float) -> Sample:
    """The rows beyond the edge, as a sample that is bounded there. Rows censored before it tell nothing of them."""
    summary = sample.summary
    low, high, _ = summary.between.T
    if ((low < threshold) & (high > edge)).any() or (summary.below.x > edge).any():
        raise MdlselError(f"some rows' intervals hold {threshold:.15g}, so it is not known which rows exceed it")
    exact, above = (_points_above(points, edge) for points in (summary.exact, summary.above))
    kept = Summary(exact, above, between=summary.between[high > edge], witnesses=summary.witnesses)
    seen = (exact.w.sum() + kept.between[:, 2].sum()) / sample.inflation
    if seen < FEWEST_EXCESSES:
        kind = "independent value" if sample.inflation > 1 else "uncensored value" if sample.censored else "value"
        found = counted(math.floor(seen), kind)
        raise MdlselError(f"--tail-above {threshold:.15g} leaves {found}, and {FEWEST_EXCESSES} are needed")
    bounds, masses = (edge, sample.bounds[1]), tuple(value for value in sample.masses if value > edge)
    window = np.array([[edge, math.inf if sample.window is None else sample.window[-1, 1]]])
    return replace(sample, summary=kept, bounds=bounds, window=window, masses=masses, notes=())


def _points_above(points: Points, edge: float) -> Points:
    keep = points.x > edge
    return Points(points.x[keep], points.w[keep], None if points.recorded is None else points.recorded[keep])


def other_thresholds(spliced: Spliced, sample: Sample, settings: Settings, questions: Questions) -> list[Threshold]:
    """The far quantiles from this threshold, a lower one and two higher ones, where the rows allow."""
    shares = [
        *questions.quantiles,
        *(1 - 1 / (period * questions.rows_per_period) for period in questions.return_period),
    ]
    if max(shares, default=0) <= 1 - spliced.rate:
        questions = Questions(
            quantiles=(1 - 10.0 ** -math.ceil(math.log10(sample.n)),), level=questions.level, average=questions.average
        )

    def row(each: Spliced) -> Threshold:
        found = answer(each, sample, questions)
        far = {q.p: q for q in (*found.return_levels, *found.quantiles) if q.p > 1 - spliced.rate}
        name = AVERAGE if questions.average else each.tail.rivals[0].name
        return Threshold(each.threshold, each.tail.ranking.data["n"], name, tuple(far[p] for p in sorted(far)[-2:]))

    everyone = [spliced, *_respliced(spliced, sample, settings, questions.average)]
    return [row(each) for each in sorted(everyone, key=lambda each: each.threshold)]


def _respliced(spliced: Spliced, sample: Sample, settings: Settings, average: bool) -> Iterator[Spliced]:
    shares = [1 - spliced.rate * factor for factor in _OTHER_RATES if spliced.rate * factor < 0.9]
    values = Empirical.of(sample).quantile(np.array(shares))
    for value in np.unique(values[~np.isnan(values)]).tolist():
        if abs(value - spliced.edge) > sample.step * 0.75:
            try:
                yield splice(sample, settings, value, average, spliced.body)
            except MdlselError:  # too few rows are left there
                continue


def threshold_notes(thresholds: list[Threshold], threshold: float) -> list[Note]:
    """A higher threshold is less biased. Where its interval leaves out the answer, the threshold is too low."""
    own = next(each for each in thresholds if each.threshold == threshold).quantiles[-1]
    for other in thresholds:
        theirs = other.quantiles[-1]
        if other.threshold > threshold and not theirs.low <= own.x <= theirs.high:
            moved = f"the {percent(own.p)} point moves from {own.x:.4g} to {theirs.x:.4g}"
            return [Note("threshold", f"{moved} with a threshold of {other.threshold:.4g}, so try a higher one")]
    return []
