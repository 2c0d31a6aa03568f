"""The laws that model 0 tilts, each made to respect the sample's bounds, window and point masses."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mdlsel.arrays import Array
from mdlsel.benchmark.anchors import Anchor, anchors, logistic_anchor, snug_anchor
from mdlsel.coding.criteria import LN2, parameter_bits
from mdlsel.families.composite import Mixture, Point, Rounded, mix, within
from mdlsel.families.distribution import Distribution
from mdlsel.fitting.fit import Coded
from mdlsel.fitting.likelihood import log_likelihood
from mdlsel.sample.sample import UNLIMITED, Limits, Sample

#: The prior share of the candidates together, which sets the false alarms at about 1%, and that of each anchor.
CANDIDATE_SHARE = 0.5
ANCHOR_SHARE = 0.07
#: Tails that are powers make moments infinite, so the data have to ask for them.
POWER_TAILED_SHARE = 0.003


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
    #: (x) → the derivatives of the log-density by the law's own parameters, one row each.
    scores: Callable[[Array], Array] | None
    #: A candidate has paid for those parameters. An anchor has not.
    paid: bool
    #: Whether it is an anchor whose tail is a power.
    power_tailed: bool = False

    @property
    def limits(self) -> Limits:
        window = self.sample.window
        return UNLIMITED if window is None else (float(window[0, 0]), float(window[-1, 1]))

    @cached_property
    def law(self) -> Distribution:
        """The part of the population that could be recorded."""
        return within(self.population, *self.limits)

    @cached_property
    def evidence(self) -> float:
        """The logarithm of the probability that this reference's code gives all the rows, before any tilt."""
        shares = np.array([1 - sum(self.masses.values()), *self.masses.values()])
        choices = self.sample.n / shares[0] * float(shares @ np.log(shares))
        return log_likelihood(self.law, self.sample.fine) + self.sample.fine.log_widths + choices - self.nats

    def completed(self, tilted: Distribution, edge_ratios: Array) -> Distribution:
        """The population's law: beyond the window it goes on as the reference does, and the masses are put back.

        `edge_ratios` are the logarithms of the tilted density over the reference's, near the window's two ends.
        """
        low, high = self.limits
        weights, parts = [1.0], [tilted]
        if self.law is not self.population:
            cuts = np.array([-np.inf, low, high, np.inf])
            below, inside, above = self.population.log_cells(cuts[:-1], cuts[1:])
            weights += list(np.exp(np.minimum(edge_ratios + np.array([below, above]) - inside, 200)))
            parts += [within(self.population, -np.inf, low), within(self.population, high, np.inf)]
        if self.masses:
            x, shares = np.array(list(self.masses.items())).T
            own = _cell_probabilities(tilted, x, self.sample.step)
            scale = (1 - shares.sum()) / max(1 - own.sum(), 1e-9)
            weights += list(np.maximum(shares / scale - own, 0))
            parts += [Point(float(value), tilted.discrete) for value in x]
        return mix(np.array(weights), parts)


class Builder:
    """Makes references for one sample."""

    def __init__(self, sample: Sample, criterion: str, discrete: bool) -> None:
        self.sample, self.criterion, self.discrete = sample, criterion, discrete
        self._rests: dict[tuple[float, ...], Sample] = {(): sample}
        low, high = map(float, sample.bounds)
        if sample.extent[0] >= 0 and (sample.fine.high > 0).all():
            low = max(low, 0.0)
        #: The stated bounds, and 0 for data that are never negative.
        self.limits = (float(np.ceil(low) - 0.5), float(np.floor(high) + 0.5)) if discrete else (low, high)

    def from_candidate(self, coded: Coded) -> Reference:
        fit, sample = coded.fit, self.sample
        law, masses = _without_points(fit.law)
        if fit.fitted_edge:
            law = self._softened(law)
        nats, scores = coded.model_bits * LN2 - math.log(CANDIDATE_SHARE), fit.near.scores if fit.near else None
        reference = Reference(fit.name, law, sample, {}, nats, fit.k, scores, paid=True)
        if masses:
            return self._confined(replace(self._with_masses(reference, masses), nats=nats, k=fit.k))
        if sample.masses:
            x = np.array(sample.masses)
            unexplained = self._shares(sample.masses) > 2 * _cell_probabilities(law, x, sample.step)
            reference = self._with_masses(reference, tuple(x[unexplained].tolist()))
        return self._confined(reference)

    def from_anchors(self) -> list[Reference]:
        rest = self._rest(self.sample.masses)
        found = [self._from_anchor(anchor, anchor, 0, 0) for anchor in anchors(rest, self.limits)]
        if snug := snug_anchor(rest):
            anchor, nats = snug
            found.append(self._from_anchor(anchor, self._softened(anchor), 2, nats))
        return found

    def _from_anchor(self, anchor: Anchor, law: Distribution, k: int, refined_nats: float) -> Reference:
        nats = self._price(k, refined_nats) - math.log(POWER_TAILED_SHARE if anchor.power_tailed else ANCHOR_SHARE)
        reference = Reference(anchor.name, law, self.sample, {}, nats, k, anchor.scores, False, anchor.power_tailed)
        return self._confined(self._with_masses(reference, self.sample.masses))

    def _softened(self, law: Distribution) -> Distribution:
        """A law with a fitted edge, and the probability of about 1/n that the next value lies beyond it."""
        share = 1 / (self.sample.n + 1)
        return mix(np.array([1 - share, share]), [law, logistic_anchor(self._rest(self.sample.masses))])

    def _price(self, k: int, refined_nats: float) -> float:
        return parameter_bits(self.criterion, k, self.sample.n, refined_nats) * LN2

    def _rest(self, masses: tuple[float, ...]) -> Sample:
        if masses not in self._rests:
            self._rests[masses] = self.sample.without(masses)
        return self._rests[masses]

    def _shares(self, values: tuple[float, ...]) -> Array:
        exact = self.sample.summary.exact
        return exact.w[np.searchsorted(exact.x, values)] / self.sample.rows

    def _with_masses(self, reference: Reference, values: tuple[float, ...]) -> Reference:
        """Set these values aside. Each pays for its share under Jeffreys' prior, and for its place unless that is 0."""
        if not values:
            return reference
        sample = self.sample
        reach = 4 * (sample.spread + np.abs(np.array(values) - sample.extent[0]))
        places = len(values) + float(np.logaddexp(0, np.log(reach) - math.log(sample.step)) @ np.not_equal(values, 0))
        nats = reference.nats + places + self._price(len(values), len(values) * math.log(math.pi * sample.n / 2) / 2)
        masses = dict(zip(values, self._shares(values).tolist(), strict=True))
        return replace(reference, sample=self._rest(values), masses=masses, nats=nats, k=reference.k + len(values))

    def _confined(self, reference: Reference) -> Reference:
        law, nats = reference.population, reference.nats
        if self.discrete and not law.discrete:
            law = Rounded(law)
        cut = within(law, *self.limits)
        if cut is not law and reference.sample.window is None:
            # The code is the even mixture of those with the bound at 0 and without it.
            kept = law.log_cells(np.array(self.limits[:1]), np.array(self.limits[1:]))[0]
            nats += LN2 - float(np.logaddexp(0, kept * reference.sample.n))
        return replace(reference, population=cut, nats=nats)


def _cell_probabilities(law: Distribution, x: Array, step: float) -> Array:
    return np.exp(law.log_cells(x - step / 2, x + step / 2))


def _without_points(law: Distribution) -> tuple[Distribution, tuple[float, ...]]:
    """A law less its point masses, and their values."""
    if not isinstance(law, Mixture):
        return law, ()
    points = tuple(sorted(part.value for part in law.parts if isinstance(part, Point)))
    weights = np.array(law.weights) * [not isinstance(part, Point) for part in law.parts]
    return (mix(weights, list(law.parts)), points) if points and weights.any() else (law, ())
