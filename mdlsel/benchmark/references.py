"""The laws that model 0 tilts, each made to respect the sample's bounds, window and point masses."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mdlsel.arrays import Array
from mdlsel.benchmark.anchors import Anchor, anchor_scores, anchors
from mdlsel.benchmark.grid import BASE, LEVELS, NODES, levels_before
from mdlsel.coding.criteria import LN2, parameter_bits
from mdlsel.families.composite import Mixture, Point, Rounded, mix, within
from mdlsel.families.distribution import Distribution, level
from mdlsel.fitting.fit import Coded
from mdlsel.fitting.likelihood import log_likelihood
from mdlsel.sample.sample import UNLIMITED, Limits, Sample

#: The prior share of the references that are candidates. The anchors divide the rest.
CANDIDATE_SHARE = 0.75
#: Candidates further behind the best than this many nats, plus this many a row, can't catch up by being tilted.
_HOPELESS = 30.0, 0.1


@dataclass(frozen=True, eq=False)
class Reference:
    """A law to tilt, and the rows to tilt it to: those that are no point masses."""

    name: str
    #: The law of the population, point masses aside.
    population: Distribution
    sample: Sample
    #: The values that get a mass of their own, each with its share of all rows.
    masses: dict[float, float]
    #: The description so far, in nats, and the number of its parameters.
    nats: float
    k: float
    #: The derivatives of the log-density by the law's own parameters at the nodes of the grid, one column each.
    scores: Callable[[Distribution], Array]
    #: Whether `nats` includes those parameters.
    paid: bool

    @property
    def limits(self) -> Limits:
        window = self.sample.window
        return UNLIMITED if window is None else (float(window[0, 0]), float(window[-1, 1]))

    @cached_property
    def law(self) -> Distribution:
        """The part of the population that could be recorded."""
        return within(self.population, *self.limits)

    @cached_property
    def log_probability(self) -> float:
        """Of all the sample's cells, before any tilt."""
        shares = np.array([1 - sum(self.masses.values()), *self.masses.values()])
        choices = self.sample.n / shares[0] * float(shares @ np.log(shares))
        return log_likelihood(self.law, self.sample.fine) + self.sample.fine.log_widths + choices

    def completed(self, tilted: Distribution, edge_ratios: Array) -> Distribution:
        """The population's law: beyond the window it goes on as the reference does, and the masses are put back.

        `edge_ratios` are the logarithms of the tilted density over the reference's, at the window's two ends.
        """
        low, high = self.limits
        weights, parts = [1.0], [tilted]
        if self.law is not self.population:
            below, inside, above = self.population.log_cells(
                np.array([-np.inf, low, high]), np.array([low, high, np.inf])
            )
            for log_share, piece in zip(
                edge_ratios + np.array([below, above]), ((-np.inf, low), (high, np.inf)), strict=True
            ):
                weights.append(float(np.exp(min(log_share - inside, 200))))
                parts.append(within(self.population, *piece))
        if self.masses:
            x, shares = np.array(list(self.masses.items())).T
            half = self.sample.step / 2
            own = np.exp(tilted.log_cells(x - half, x + half))
            scale = (1 - shares.sum()) / max(1 - own.sum(), 1e-9)
            weights += list(np.maximum(shares / scale - own, 0))
            parts += [Point(float(value), tilted.discrete) for value in x]
        return mix(np.array(weights), parts)


def references(sample: Sample, candidates: Sequence[Coded], criterion: str) -> list[Reference]:
    """The best candidate, the best of the other kind (mixture or single family), and the anchors."""
    discrete = _is_discrete(sample, candidates)
    limits = _limits(sample, discrete)
    plain = anchors(sample.without(sample.masses) if sample.masses else sample, limits)
    found = [_from_candidate(coded, sample, plain[0], criterion) for coded in _promising(candidates, sample.n)]
    for anchor in plain:
        nats = math.log(len(plain) / (1 - CANDIDATE_SHARE))
        own = Reference(anchor.name, anchor, sample, {}, nats, 0, _anchor_scores(anchor), paid=False)
        found.append(_with_masses(own, sample.masses, criterion))
    usable = (_confined(each, limits, discrete) for each in found)
    return [each for each in usable if each is not None]


def _is_discrete(sample: Sample, candidates: Sequence[Coded]) -> bool:
    """Whole numbers get a law on the integers, unless they are spread so widely that a continuous candidate leads."""
    leads = bool(candidates) and candidates[0].fit.law.discrete
    return leads or (sample.whole and sample.step == 1 and sample.spread < 10)


def _limits(sample: Sample, discrete: bool) -> Limits:
    """The stated bounds, and 0 for data that are never negative."""
    low, high = sample.bounds
    cells = sample.fine
    if sample.extent[0] >= 0 and (cells.high > 0).all():
        low = max(low, 0.0)
    return (float(np.ceil(low) - 0.5), float(np.floor(high) + 0.5)) if discrete else (low, high)


def _promising(candidates: Sequence[Coded], n: float) -> list[Coded]:
    firsts: dict[bool, Coded] = {}
    for coded in candidates:
        firsts.setdefault(coded.fit.family is None, coded)
    nats = [coded.model_bits * LN2 - coded.fit.loglik for coded in firsts.values()]
    return [c for c, own in zip(firsts.values(), nats, strict=True) if own - nats[0] < _HOPELESS[0] + _HOPELESS[1] * n]


def _from_candidate(coded: Coded, sample: Sample, wide: Anchor, criterion: str) -> Reference:
    fit = coded.fit
    law, masses = _without_points(fit.law)
    if fit.fitted_edge:
        # The next value lies beyond the range so far with a probability of about 1/n.
        share = 1 / (sample.n + 1)
        law = mix(np.array([1 - share, share]), [law, wide])

    def scores(cut: Distribution) -> Array:
        return _at_nodes(fit.near.scores, cut, sample) if fit.near else np.empty((NODES, 0))

    nats = coded.model_bits * LN2 - math.log(CANDIDATE_SHARE)
    reference = Reference(fit.name, law, sample, {}, nats, fit.k, scores, paid=True)
    if masses:
        return replace(_with_masses(reference, masses, criterion), nats=nats, k=fit.k)
    x, half = np.array(sample.masses), sample.step / 2
    unexplained = _shares(sample, sample.masses) > 2 * np.exp(law.log_cells(x - half, x + half))
    return _with_masses(reference, tuple(x[unexplained].tolist()), criterion)


def _without_points(law: Distribution) -> tuple[Distribution, tuple[float, ...]]:
    """A law less its point masses, and their values."""
    if not isinstance(law, Mixture):
        return law, ()
    points = tuple(sorted(part.value for part in law.parts if isinstance(part, Point)))
    weights = np.array(law.weights) * [not isinstance(part, Point) for part in law.parts]
    return (mix(weights, list(law.parts)), points) if points and weights.any() else (law, ())


def _shares(sample: Sample, values: tuple[float, ...]) -> Array:
    exact = sample.summary.exact
    return exact.w[np.searchsorted(exact.x, values)] / sample.rows


def _with_masses(reference: Reference, values: tuple[float, ...], criterion: str) -> Reference:
    """Set these values aside. Each pays for its share under Jeffreys' prior, and for its place as one more row."""
    if not values:
        return reference
    sample = reference.sample
    places = sum(
        1 + (value != 0) * math.log1p(4 * (sample.spread + abs(value - sample.extent[0])) / sample.step)
        for value in values
    )
    share_nats = len(values) * math.log(math.pi * sample.n / 2) / 2
    nats = parameter_bits(criterion, len(values), sample.n, share_nats) * LN2 + places
    masses = dict(zip(values, _shares(sample, values).tolist(), strict=True))
    rest = sample.without(values)
    return replace(reference, sample=rest, masses=masses, nats=reference.nats + nats, k=reference.k + len(values))


def _confined(reference: Reference, limits: Limits, discrete: bool) -> Reference | None:
    """The reference within the limits, or None if it rules out a row."""
    law = reference.population
    if discrete and not law.discrete:
        law = Rounded(law)
    kept = float(law.log_cells(np.array(limits[:1]), np.array(limits[1:]))[0])
    confined = replace(reference, population=within(law, *limits))
    if not (math.isfinite(kept) and math.isfinite(confined.log_probability)):
        return None
    if reference.sample.window is None and kept < 0:
        # Saying that there is a bound takes one bit, less what the code without the bound would have gained.
        object.__setattr__(confined, "nats", confined.nats + LN2 - math.log1p(math.exp(kept * reference.sample.n)))
    return confined


def _anchor_scores(anchor: Anchor) -> Callable[[Distribution], Array]:
    def scores(cut: Distribution) -> Array:
        ends = anchor.log_tails(np.array(cut.support()) + np.array([-0.5, 0.5]) * cut.discrete)
        shares = np.exp(-np.abs(LEVELS)) / 2 * (1 - np.exp(ends[0][0]) - np.exp(ends[1][1]))
        lower = np.where(LEVELS < 0, np.exp(ends[0][0]) + shares, 1 - np.exp(ends[1][1]) - shares)
        upper = np.where(LEVELS < 0, 1 - np.exp(ends[0][0]) - shares, np.exp(ends[1][1]) + shares)
        return _tamed(anchor_scores(level((np.log(lower), np.log(upper)))))

    return scores


def _at_nodes(scores: Callable[[Array], Array], law: Distribution, sample: Sample) -> Array:
    """A function of x at the nodes of the grid. Two rounds of interpolation stand in for the slow quantile function."""
    x = sample.coarse.typical[0]
    x = x[:: 1 + len(x) // 64]
    (first, last), (low, high) = sample.extent, law.support()
    reach = sample.spread * np.geomspace(0.1, 1e6, 24)
    closer = np.geomspace(0.7, 1e-12, 16)
    x = np.concatenate([x, first - reach, last + reach, low + (first - low) * closer, high - (high - last) * closer])
    x = np.unique(x[np.isfinite(x) & (x >= low) & (x <= high)])
    z = np.maximum.accumulate(np.clip(level(law.log_tails(x)), -1e3, 1e3))
    x = np.interp(LEVELS, z, x)
    if law.discrete:
        x = np.unique(np.concatenate([np.floor(x), np.ceil(x)]))
        z, values = np.column_stack([levels_before(law, x), level(law.log_tails(x))]).ravel(), scores(x).repeat(2, 1)
    else:
        z, values = level(law.log_tails(x)), scores(x)
    usable = np.isfinite(values).all(0) & ~np.isnan(z)
    if not usable.any() or not len(values):
        return np.empty((NODES, 0))
    z = np.maximum.accumulate(np.clip(z[usable], -1e3, 1e3))
    return _tamed(np.column_stack([np.interp(LEVELS, z, row) for row in values[:, usable]]))


def _tamed(columns: Array) -> Array:
    """Columns on a scale that suits a standard normal prior, and bounded where a score has a pole."""
    columns = np.nan_to_num(columns)
    columns = columns / np.maximum(BASE @ np.abs(columns), 1)
    return np.clip(columns, -60, 60)
