"""The code words of one candidate: a family or a mixture, with any point masses."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from mdlsel.arrays import Array, ignoring_overflow
from mdlsel.coding.universal import integer_bits
from mdlsel.coding.words import BORDER_BITS, Range, spelled, word
from mdlsel.engine.two_part.forms import Form, params_of, split_masses
from mdlsel.engine.two_part.rounding import Estimate, Rounding, straighten
from mdlsel.families.composite import Mixture, Point, within
from mdlsel.families.distribution import Distribution
from mdlsel.families.fixing import fix
from mdlsel.fitting.fit import Fit, Unfit
from mdlsel.fitting.likelihood import Likelihood, log_likelihood
from mdlsel.fitting.parametric import fit_family
from mdlsel.sample.sample import Limits, Sample

#: The covariance of a fit is carried over to its parameters by steps of this many standard errors.
_PROBE = 0.25


@dataclass(frozen=True, eq=False)
class Description:
    """One law on the list, and the length of its code word."""

    name: str
    law: Distribution
    bits: float
    params: Mapping[str, float]
    #: The law in words, such as 'gamma(shape=2, scale=1/3)'.
    text: str
    #: The number of parameters that the word states.
    k: int


@dataclass(frozen=True, eq=False)
class Masses:
    """Point masses. Their word is their number, the exact value of each, and their rounded weights."""

    weights: Mapping[float, float] = field(default_factory=dict)
    n: float = 1.0

    @cached_property
    def _estimate(self) -> Estimate:
        own = np.array(list(self.weights.values()))

        def loglik(rows: Array) -> Array:
            total = self.n * (np.log(rows) @ own + np.log1p(-rows.sum(1)) * (1 - own.sum()))
            return np.where(np.isnan(total), -np.inf, total)

        ranges: tuple[Range, ...] = ("probability",)
        return Estimate(own, ranges * len(own), np.diag((self.n * own * (1 - own)) ** -0.5), loglik)

    def added(self, part: Description, weight: float) -> Description:
        if not self.weights:
            return part
        found = self._estimate.rounded(weight)
        assert found is not None
        points = tuple(Point(value, part.law.discrete) for value in self.weights)
        law = Mixture((1 - sum(found.values), *found.values), (part.law, *points))
        bits = found.bits + integer_bits(len(points)) + sum(word(value, "real").bits for value in self.weights)
        params, text = dict(part.params), part.text
        for number, (share, value) in enumerate(zip(found.values, self.weights, strict=True), 1):
            suffix = str(number) if len(points) > 1 else ""
            params |= {f"mass{suffix}": share, f"mass{suffix}_at": value}
            text += f" + mass {spelled(share)} at {spelled(value)}"
        return Description(part.name, law, part.bits + bits, params, text, part.k + 2 * len(points))


@dataclass(frozen=True, eq=False)
class Named:
    """The laws of one candidate near its fit. Their bits leave out the first word, which says 'not model 0'."""

    fit: Fit
    index_bits: float
    #: The rows that are no point masses.
    sample: Sample
    masses: Masses = field(default_factory=Masses)
    #: What every law's support has to take in, beyond the rows.
    reach: Limits = (math.inf, -math.inf)

    @classmethod
    def of(cls, fit: Fit, index_bits: float, sample: Sample, rest: Sample) -> Named:
        """From a fit to `sample`, of which `rest` holds the rows that are no point masses."""
        weights = split_masses(fit.law)[1]
        return cls(fit, index_bits, rest if weights else sample, Masses(weights, sample.n))

    @cached_property
    def form(self) -> Form:
        family = self.fit.family
        return Form.of(split_masses(self.fit.law)[0], dict(family.fixed) if family else {})

    def _straight(self, law: Distribution) -> Array:
        return straighten(self.form.free_values(law), self.form.ranges)

    def _deviations(self) -> Iterator[Array]:
        """Directions of the straightened parameters, whose outer products add up to their covariance."""
        if near := self.fit.near:
            variances, axes = np.linalg.eigh(near.covariance)
            middle = self._straight(near.law_at(near.centre))
            for step in _PROBE * (axes * np.sqrt(np.maximum(variances, 0))).T:
                for side in (step, -step):
                    yield (self._straight(near.law_at(near.centre + side)) - middle) / (_PROBE * math.sqrt(2))
        # The fit's covariance holds a number of trials fixed. A second fit shows how the rest move along with it.
        form, own = self.form, split_masses(self.fit.law)[0]
        for name, kind in zip(form.free, form.ranges, strict=True):
            if kind == "count" and len(form.free) > 1:
                more = math.floor(1.1 * self.fit.params[name]) + 1
                with suppress(Unfit):
                    other = fit_family(fix(form.component, {**form.fixed, name: more}), self.sample)
                    drop = max(log_likelihood(own, self.sample.fine) - other.loglik, 0.01)
                    yield (self._straight(other.law) - self._straight(own)) / math.sqrt(2 * drop)

    @cached_property
    @ignoring_overflow()
    def estimate(self) -> Estimate:
        form, sample = self.form, self.sample
        values = form.free_values(self.fit.law)
        deviations = np.array([np.zeros(len(values)), *(self._deviations() if len(values) else ())])
        deviations[~np.isfinite(deviations)] = 0
        cells = sample.fine if form.family.kink else sample.medium if form.size > 1 else sample.coarse
        likelihood = Likelihood(form.family, cells, sample.spread)

        def loglik(rows: Array) -> Array:
            params = form.completed(list(rows.T[:, :, None]))
            low, high = form.family.support(*params)
            possible = (low <= self.reach[0]) & (high >= self.reach[1]) & (low <= high)
            return np.where(np.ravel(possible), likelihood(params), -np.inf)

        return Estimate(values, form.ranges, deviations, loglik)

    def smooth_part(self, weight: float, width: int = 3) -> Description | None:
        """The shortest description where each row counts `weight` times, point masses aside."""
        found = self.estimate.rounded(weight, width)
        return found and self._described(found)

    def in_full(self) -> Description:
        """The fit itself, to its last digit."""
        return self.masses.added(self._described(self.estimate.exactly(self.estimate.values, 1.0)), 1.0)

    def _described(self, found: Rounding) -> Description:
        law, name = self.form.law(found.values), self.fit.name
        params = params_of(law)
        stated = ", ".join(f"{key}={spelled(value)}" for key, value in params.items() if key in self.form.family.params)
        bits = self.index_bits + found.bits + BORDER_BITS * bool(self.fit.reduces_to)
        text = f"{self.form.family.name}({stated})"
        return Description(name, within(law, *self.sample.bounds), bits, params, text, len(found.values))

    def shortest(self, weight: float, width: int = 3) -> Description | None:
        part = self.smooth_part(weight, width)
        return part and self.masses.added(part, weight)

    def lead(self, name: str, params: Mapping[str, float], weight: float) -> float:
        """The bits by which these parameters beat the best in which the named one has any other value."""
        estimate, place = self.estimate, self.form.free.index(name)
        values = np.array([params[key] for key in self.form.free], dtype=float)
        other = estimate.rounded(weight, banned=(place, params[name]))
        return other.total - estimate.exactly(values, weight).total if other else math.inf
