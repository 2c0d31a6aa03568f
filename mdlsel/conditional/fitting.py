"""Fit one law with one structure.

The search works at the mode under a weak ridge, which always exists. `settled` then takes the ridge away, wherever
the likelihood has a maximum.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from mdlsel.arrays import Array
from mdlsel.conditional.ascent import GAUSSIAN, Point, Ridge, Summit, ascend, solve
from mdlsel.conditional.design import Design, gram, make_channels, total
from mdlsel.conditional.laws import Law
from mdlsel.conditional.likelihood import expected_information, observed_information, row_scores
from mdlsel.conditional.terms import Structure
from mdlsel.conditional.words import written
from mdlsel.fitting.fit import Unfit

_USUAL_LOG_DF = math.log(8)
_SEARCH_KINK = 0.3


class Prior(NamedTuple):
    """Independent Cauchy laws: the scale of an effect is seldom known to within a factor of ten."""

    centre: Array
    scale: Array

    @property
    def precision(self) -> Array:
        """The information at which a parameter that the data don't determine costs nothing."""
        return 2 / (math.pi * self.scale**2)

    def nats(self, theta: Array, information: Array) -> float:
        """Rissanen's refined length, -ln w(θ) + ½ ln det(H/2π), with the prior's precision added to H."""
        root = self.precision**-0.5
        relative = information * root * root[:, None] + np.eye(len(root))
        return float(np.log1p(((theta - self.centre) / self.scale) ** 2).sum() + np.linalg.slogdet(relative)[1] / 2)


@dataclass(frozen=True, eq=False)
class Fitted:
    """A model at its best parameters on the rows of `design`."""

    design: Design
    law: Law
    structure: Structure
    #: The parameters of each channel.
    parts: tuple[Array, ...]
    loglik: float
    information: Array
    prior: Prior
    #: Whether the likelihood has no maximum, so that the coefficients are the mode under the ridge.
    separated: bool = False
    #: The length of the parameters' code words, once they are rounded for the two-part code.
    word_bits: float | None = None

    @cached_property
    def theta(self) -> Array:
        return np.concatenate(self.parts)

    @property
    def k(self) -> int:
        return len(self.theta)

    @cached_property
    def parameter_nats(self) -> float:
        return self.prior.nats(self.theta, self.information)

    @cached_property
    def leverage_nats(self) -> list[float]:
        """For each channel, Σ h²/(1 - h) over the rows' leverages h: large where a few rows settle a parameter.

        It is what such rows add to the expected loss on a row that is left out, beyond the one nat a parameter that
        even leverages give. Terms that bend toward a lone row fit it well, and can predict the next one absurdly.
        """
        problem = Problem(self.design, self.law, self.structure)
        weights = self.law.information(*problem.values(self.theta))
        w, found = problem.response.w, []
        for place, jacobian, weight in zip(problem.places, problem.jacobians(self.theta), weights, strict=True):
            if jacobian.shape[1] == 1:
                found.append(0.0)
                continue
            weight = np.broadcast_to(weight, w.shape)
            inverse = solve(
                gram(jacobian, w * weight, jacobian) + np.diag(self.prior.precision[place]), np.eye(len(jacobian))
            )
            h = np.minimum(np.minimum(w, 1) * weight * np.einsum("ij,ij->j", inverse @ jacobian, jacobian), 0.95)
            found.append(float(np.maximum(w, 1) @ (h * h / (1 - h))))
        return found


class Problem:
    """The likelihood of one law and structure on some rows."""

    def __init__(self, design: Design, law: Law, structure: Structure) -> None:
        self.design, self.law, self.structure, self.response = design, law, structure, design.response
        self.channels = make_channels(law, structure, design.columns)
        ends = np.cumsum([0, *(channel.size for channel in self.channels)])
        self.places = [slice(*ends[index : index + 2]) for index in range(law.channels)]
        self.kink = _SEARCH_KINK
        self.centre, self.spread = self.response.centre_and_spread(law.link)
        if law.family.discrete:
            self.centre, self.spread = (0.0, 2.0) if law.binary else (self.centre, max(self.spread, 1.0))
        size = max(np.abs(self.response.rough(law.link)[[0, -1]]).max(), law.link != "identity")
        #: The spread channel where the linked response has an sd of 1. The beta's depends on its mean.
        self.unit_spread = -math.log(2 * math.cosh(self.centre / 2)) if law.name == "beta" else 0.0
        # Shapes beyond 1e10 lose their digits, and any spread does so below the floats' own.
        least = max(1e-13 * size, 1e-5 * (law.family.discrete or law.name in ("beta", "gamma")))
        self.floor = math.log(least) + self.unit_spread

    def values(self, theta: Array) -> list[Array]:
        values = [channel.values(theta[place]) for channel, place in zip(self.channels, self.places, strict=True)]
        if self.law.can_spread:
            values[1] = np.maximum(values[1], self.floor)
        return values

    def rows_at(self, theta: Array) -> tuple[Array, list[Array], list[Array]]:
        """Each row's log-likelihood, its scores, and the values of the channels."""
        values = self.values(theta)
        log_p, scores = row_scores(self.law, self.response, values, self.kink)
        if self.law.can_spread and values[1].min() <= self.floor:
            scores[1] = np.where((values[1] <= self.floor) & (scores[1] < 0), 0.0, scores[1])
        return log_p, scores, values

    def jacobians(self, theta: Array) -> list[Array]:
        return [channel.jacobian(theta[place]) for channel, place in zip(self.channels, self.places, strict=True)]

    def evaluate(self, theta: Array) -> Point:
        log_p, scores, values = self.rows_at(theta)
        w, jacobians = self.response.w, cache(lambda: self.jacobians(theta))

        def gradient() -> Array:
            return np.concatenate([total(each, w * score) for each, score in zip(jacobians(), scores, strict=True)])

        def information() -> Array:
            matrix = np.zeros((len(theta), len(theta)))
            weights = expected_information(self.law, self.response, values, scores)
            for place, jacobian, weight in zip(self.places, jacobians(), weights, strict=True):
                matrix[place, place] = gram(jacobian, w * weight, jacobian)
            return matrix

        return Point(float(w @ log_p), gradient, cache(information))

    def observed(self, theta: Array) -> Array:
        weights, jacobians = observed_information(self.law, self.response, self.values(theta)), self.jacobians(theta)
        matrix = np.zeros((len(theta), len(theta)))
        for a, b in zip(*np.triu_indices(self.law.channels), strict=True):
            block = gram(jacobians[a], self.response.w * weights[a][b], jacobians[b])
            matrix[self.places[a], self.places[b]], matrix[self.places[b], self.places[a]] = block, block.T
        return matrix

    def _spread_over(self, intercepts: tuple[float, ...], effects: tuple[float, ...], weights: float) -> Array:
        """A number for each parameter, by its role."""
        parts = []
        for channel, intercept, effect in zip(self.channels, intercepts, effects, strict=False):
            part = np.full(channel.size, effect)
            part[:1], part[len(channel.columns) + channel.units :] = intercept, weights
            parts.append(part)
        return np.concatenate(parts)

    @cached_property
    def _centres(self) -> Array:
        log_spread = 0.0 if self.law.family.discrete else math.log(self.spread) + self.unit_spread
        return self._spread_over((self.centre, log_spread, _USUAL_LOG_DF), (0.0, 0.0, 0.0), 0.0)

    def effect_sd(self, channel: int) -> float:
        """The ridge's standard deviation for a coefficient."""
        return 0.5 if channel else 2.5 * self.spread

    def effect_scale(self, channel: int, theta: Array) -> float:
        """The prior's scale for a coefficient. In the mean it follows the noise of a typical row, as Zellner's does."""
        if channel:
            return 0.25
        noise = np.exp(-np.mean(np.log(self.law.information(*self.values(theta))[0] + 1e-300)) / 2)
        return min(float(noise), 2 * self.spread) / 2

    @cached_property
    def ridge(self) -> Ridge:
        effects = self.effect_sd(0), self.effect_sd(1), 0.0
        sd = self._spread_over((4 * effects[0], 10.0, 2.0), effects, 1.0)
        reach = self._spread_over((effects[0], 1.0, 1.0), effects, 1.0)
        # Shapes need a firm ridge: a spread that shrinks around one row gains without bound.
        df = self._spread_over((3.0, GAUSSIAN, GAUSSIAN), (3.0, GAUSSIAN, GAUSSIAN), GAUSSIAN)
        return Ridge(self._centres, sd**-2.0, reach, df)

    def prior(self, theta: Array) -> Prior:
        effects = self.effect_scale(0, theta), self.effect_scale(1, theta), 0.0
        return Prior(self._centres, self._spread_over((self.spread, 1.0, 1.0), effects, 0.7))

    def start(self) -> Array:
        """Least squares on the scale of the link, with wild values pulled in."""
        theta, response, columns = self.ridge.centre.copy(), self.response, self.channels[0].columns
        u = 4 * response.y - 2 if self.law.binary else response.rough(self.law.link)
        u = np.clip(u, self.centre - 20 * self.spread, self.centre + 20 * self.spread) - self.centre
        effects = solve(
            gram(columns, response.w, columns) + 1e-6 * np.eye(len(columns)), total(columns, response.w * u)
        )
        theta[: len(columns)] += effects
        if self.law.can_spread:
            residuals = u - effects @ columns
            sd = math.sqrt(response.w @ residuals**2 / response.n)
            sd = max(
                sd,
                response.step / 4 if self.law.link == "identity" else 1e-3 * self.spread,
                math.exp(self.floor - self.unit_spread),
            )
            if self.law.name == "weibull":  # its upper tail is so short that one row could swamp the start
                sd = max(sd, float(residuals.max()) / 5)
            theta[self.places[1].start] = math.log(sd) + self.unit_spread
        return theta

    def climb(self, theta: Array, ridge: Ridge, tolerance: float, steps: int = 100) -> Summit:
        far = 0.0 if self.structure.units else max(1.0, 0.005 * self.response.n)
        return ascend(self.evaluate, theta, ridge, tolerance, far, steps)

    def fitted(self, summit: Summit) -> Fitted:
        theta, point, _ = summit
        if not (math.isfinite(point.value) and np.isfinite(point.information()).all()):
            raise Unfit("some rows are impossible under it")
        parts = tuple(theta[place] for place in self.places)
        return Fitted(self.design, self.law, self.structure, parts, point.value, point.information(), self.prior(theta))


def fit(design: Design, law: Law, structure: Structure, start: Array | None = None, steps: int = 100) -> Fitted:
    """The mode under the ridge, to within a fraction of a nat."""
    problem = Problem(design, law, structure)
    summit = problem.climb(problem.start() if start is None else start, problem.ridge, 0.01, steps)
    if start is not None and not structure.units and not summit.converged:
        afresh = problem.climb(problem.start(), problem.ridge, 0.01, steps)
        summit = summit if summit.point.value > afresh.point.value else afresh
    return problem.fitted(summit)


def settled(rough: Fitted) -> Fitted:
    """The maximum-likelihood fit, with its observed information. Networks keep their ridge."""
    problem = Problem(rough.design, rough.law, rough.structure)
    ridge, few = problem.ridge, len(rough.design.rows) <= 5000
    tolerance, found, separated = 1e-16 if few else 1e-3, None, False
    # A shape that runs off to a limit keeps its ridge, and the coefficients of the mean still lose theirs.
    for freed in () if rough.structure.units else dict.fromkeys((rough.k, problem.places[0].stop)):
        bare = ridge._replace(precision=np.where(np.arange(rough.k) < freed, 0.0, ridge.precision))
        summit = _sharpened(problem, rough.theta, bare, tolerance, few)
        separated = not _determined(summit, rough.information, slice(freed))
        if not separated:
            found = summit
            break
    theta = (found or _sharpened(problem, rough.theta, ridge, 1e-3, few)).theta
    problem.kink = 1e-12
    exact = problem.fitted(
        Summit(theta, found.point if found and rough.law.name != "laplace" else problem.evaluate(theta), True)
    )
    if rough.law.name != "laplace" and not rough.structure.units:  # at a kink only the expected information exists
        observed = problem.observed(theta)
        if _least_ratio(observed, exact.information) > 1e-3:
            exact = replace(exact, information=observed)
    return replace(exact, separated=separated)


def is_exact(fitted: Fitted) -> bool:
    """Whether the errors vanish beside the rounding of the response, or of the floats."""
    law, response = fitted.law, fitted.design.response
    if not law.can_spread or law.family.discrete or response.any_censored:
        return False
    problem = Problem(fitted.design, law, fitted.structure)
    spread = problem.values(fitted.theta)[1]
    return bool(np.all((spread < problem.floor + 3) | (np.exp(spread) < 0.05 * response.cells(law.link).width)))


def in_words(exact: Fitted, penalty: float) -> Fitted:
    """The fit with its parameters rounded to code words, and the likelihood of those."""
    problem = Problem(exact.design, exact.law, exact.structure)
    problem.kink = 1e-12
    theta, bits = written(exact.theta, exact.information, problem.places, penalty)
    rounded = problem.fitted(Summit(theta, problem.evaluate(theta), True))
    return replace(rounded, information=exact.information, separated=exact.separated, word_bits=bits)


def _sharpened(problem: Problem, theta: Array, ridge: Ridge, tolerance: float, few: bool) -> Summit:
    """Climb to the top. The Laplace law gets there by way of ever sharper kinks."""
    if problem.law.name != "laplace":
        return problem.climb(theta, ridge, tolerance, 200)
    for problem.kink in (3e-2, 3e-3, 3e-4, 3e-5, 3e-6, 3e-7) if few else (1e-2,):
        summit = problem.climb(theta, ridge, max(tolerance, 1e-10), 60)
        theta = summit.theta
        if problem.response.step > problem.kink * math.exp(problem.values(theta)[1].max()):
            break
    return summit._replace(converged=True)


def _determined(summit: Summit, before: Array, place: slice) -> bool:
    """Whether a climb found a maximum. On the way to infinity, the information in that direction fades."""
    if not math.isfinite(summit.point.value):
        return False
    return _least_ratio(summit.point.information()[place, place], before[place, place]) > 0.02


def _least_ratio(matrix: Array, reference: Array) -> float:
    """The least of vᵀ·matrix·v / vᵀ·reference·v."""
    scale = 1 / np.sqrt(np.maximum(reference.diagonal(), 1e-300))
    matrix, reference = (each * scale * scale[:, None] + 1e-13 * np.eye(len(scale)) for each in (matrix, reference))
    if not np.isfinite(matrix).all():
        return 0.0
    sizes, axes = np.linalg.eigh(reference)
    whiten = axes / np.sqrt(np.maximum(sizes, 1e-14))
    return float(np.linalg.eigvalsh(whiten.T @ matrix @ whiten)[0])
