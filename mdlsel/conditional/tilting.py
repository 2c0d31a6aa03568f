"""Fit the maximum-entropy tilt of a reference model: f(y|x) = g(y|x)·exp(λ(x)·T(G(y|x)) - ψ(x)) (Toda 2011, 3.4)."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Literal, NamedTuple

import numpy as np

from mdlsel.arrays import Array
from mdlsel.coding.criteria import LN2, parameter_bits
from mdlsel.conditional.ascent import Point, Ridge, ascend, solve
from mdlsel.conditional.design import gram
from mdlsel.conditional.fitting import Fitted, Problem
from mdlsel.conditional.levels import Levels
from mdlsel.conditional.model import Block
from mdlsel.conditional.rows import absent
from mdlsel.conditional.search import Search
from mdlsel.conditional.segments import FUNCTIONS, ORDERS
from mdlsel.conditional.waves import Screen, Wave
from mdlsel.conditional.words import written

Aspect = Literal["mean", "spread", "error law"]

_VARYING: dict[Aspect, tuple[int, ...]] = {"mean": (2,), "spread": (3,), "error law": (2, 3, 4, 5, 6, 7)}
_MOST_BLOCKS = 8


class Member(NamedTuple):
    """A block on model 0's list: its functions, the prior's sd for each of its coefficients, and its index."""

    aspect: Aspect
    functions: tuple[int, ...]
    wave: Wave | None
    sd: Array
    index_bits: float


@dataclass(frozen=True, eq=False)
class Tilt:
    members: tuple[Member, ...]
    theta: Array
    information: Array
    #: The log-likelihood less the reference's, in nats.
    gain: float
    model_bits: float

    @property
    def bits(self) -> float:
        """What the tilt adds to the reference's total."""
        return self.model_bits - self.gain / LN2

    @property
    def blocks(self) -> tuple[Block, ...]:
        parts = _split(self.theta, self.members)
        return tuple(Block(each.functions, each.wave, part) for each, part in zip(self.members, parts, strict=True))


UNTILTED = Tilt((), np.empty(0), np.empty((0, 0)), 0.0, 0.0)


def _split(theta: Array, members: tuple[Member, ...]) -> list[Array]:
    ends = np.cumsum([0, *(each.sd.size for each in members)])
    return [theta[start:end].reshape(each.sd.shape) for each, start, end in zip(members, ends, ends[1:], strict=False)]


def _steady_members() -> list[Member]:
    """Tilts that are the same in every row: tails and smooth orders, under several priors. The widest is last."""
    choices = [(orders, size) for orders in (2, 4, 8, ORDERS) for size in (0.1, 0.4, 2.0)]
    sds = [
        np.concatenate([[min(size / 2, 0.3)] * 2, size / np.sqrt(np.arange(1, orders + 1))])[:, None]
        for orders, size in choices
    ]
    return [Member("error law", tuple(range(len(sd))), None, sd, 1 + math.log2(len(sds))) for sd in sds]


class Tilting:
    """The search for a tilt of one reference, which stays as it was fitted."""

    def __init__(self, reference: Fitted, search: Search, basis: str) -> None:
        self.search, self.rows = search, reference.design.rows
        response, law = self.rows.response, reference.law
        values = Problem(reference.design, law, reference.structure).values(reference.theta)
        self.levels = Levels.under(law, values, response, basis)
        self.location, self.n, self.binary = values[0], response.n, law.binary
        self._columns: dict[Wave, Array] = {}

    def columns(self, wave: Wave | None) -> Array:
        if wave and wave not in self._columns:
            self._columns[wave] = wave.basis.columns(wave.ranked(self.rows.predictors, self.location))
        return self._columns[wave] if wave else np.ones((1, 1))

    def _weights(self, members: tuple[Member, ...], theta: Array) -> Array:
        weights = np.zeros((FUNCTIONS, len(self.rows) if any(each.wave for each in members) else 1))
        for member, part in zip(members, _split(theta, members), strict=True):
            weights[list(member.functions)] += part @ self.columns(member.wave)
        return weights

    def _evaluate(self, members: tuple[Member, ...], theta: Array) -> Point:
        levels = self.levels if any(each.wave for each in members) else self.levels.pooled
        log_p, scores = levels.tilted(self._weights(members, theta))

        @cache
        def by_parameter() -> Array:
            products = (scores[list(each.functions), None] * self.columns(each.wave) for each in members)
            return np.vstack([product.reshape(-1, len(log_p)) for product in products])

        w = levels.w
        return Point(float(w @ log_p), lambda: by_parameter() @ w, lambda: gram(by_parameter(), w, by_parameter()))

    def _model_bits(self, members: tuple[Member, ...], theta: Array, information: Array) -> float:
        """Laplace's method under the Gaussian priors."""
        sd = np.concatenate([each.sd.ravel() for each in members])
        nats = ((theta / sd) ** 2).sum() + np.linalg.slogdet(np.eye(len(sd)) + information * sd * sd[:, None])[1]
        numbers = parameter_bits(self.search.criterion, len(sd), self.n, float(nats) / 2)
        return self.search.penalty * (numbers + sum(each.index_bits for each in members))

    def fit(self, members: tuple[Member, ...], start: Array) -> Tilt:
        sd = np.concatenate([each.sd.ravel() for each in members])
        ridge = Ridge(np.zeros(len(sd)), sd**-2.0, np.full(len(sd), 0.5))
        start = np.pad(start, (0, len(sd) - len(start)))
        theta, point, _ = ascend(lambda at: self._evaluate(members, at), start, ridge, 0.05, 0.05 * self.n, 60)
        information = point.information()
        return Tilt(members, theta, information, point.value, self._model_bits(members, theta, information))

    def finished(self, tilt: Tilt) -> Tilt:
        """The tilt as it is reported: in code words under the two-part code, and with its gain over every row."""
        if not tilt.members:
            return tilt
        if self.search.criterion == "two-part":
            tails = (np.arange(len(tilt.theta)) < 2) & (tilt.members[0].wave is None)  # at 1 they have no integral
            theta, bits = written(
                tilt.theta, tilt.information, [slice(None)], self.search.penalty, np.where(tails, 1, np.inf)
            )
            bits += sum(each.index_bits for each in tilt.members)
            tilt = replace(tilt, theta=theta, model_bits=self.search.penalty * bits)
        return replace(tilt, gain=self.levels.gain(self._weights(tilt.members, tilt.theta)))

    def _promise(self, member: Member, slope: Array, information: Array) -> tuple[float, Array]:
        """The bits of a block, and its coefficients, if the likelihood is quadratic around 0."""
        theta = solve(information + np.diag(member.sd.ravel() ** -2.0), slope)
        gain = slope @ theta - theta @ information @ theta / 2
        return self._model_bits((member,), theta, information) - gain / LN2, theta

    def steady(self) -> Tilt:
        """The best tilt that is the same in every row. The widest is fitted, and the others are priced from it."""
        members = _steady_members()
        widest = self.fit((members[-1],), np.empty(0))
        slope = (widest.information + np.diag(members[-1].sd.ravel() ** -2.0)) @ widest.theta

        def promise(member: Member) -> tuple[float, Array]:
            size = member.sd.size
            return self._promise(member, slope[:size], widest.information[:size, :size])

        chosen = min(members[:-1], key=lambda member: promise(member)[0])
        start = promise(chosen)[1]
        start[:2] = np.minimum(start[:2], widest.theta[:2])
        return min(widest, self.fit((chosen,), start), key=lambda tilt: tilt.bits)

    def varied(self, tilt: Tilt) -> Iterator[Tilt]:
        """Add blocks that change with a predictor, as long as each shortens the code."""
        while len(tilt.members) < _MOST_BLOCKS and self._varying:
            used = {(each.aspect, each.wave) for each in tilt.members}
            scores = self.levels.scores(self._weights(tilt.members, tilt.theta))[: 3 if self.binary else 8]
            weighted = scores * self.levels.w
            covariance = weighted @ scores.T / self.n
            slopes = {wave: slope for screen in self._screens for wave, slope in screen.slopes(weighted).items()}
            promises = []
            for member, products in self._varying:
                own = list(member.functions)
                if member.wave and (member.aspect, member.wave) not in used:
                    information = np.kron(covariance[own][:, own], products)
                    promises.append((self._promise(member, slopes[member.wave][own].ravel(), information)[0], member))
            hopeful = [member for bits, member in sorted(promises, key=lambda each: each[0])[:2] if bits < 1]
            trials = [self.fit((*tilt.members, member), tilt.theta) for member in hopeful]
            best = min(trials, key=lambda each: each.bits, default=tilt)
            if not best.bits < tilt.bits:
                return
            yield (tilt := best)

    @cached_property
    def _screens(self) -> list[Screen]:
        sources = [*self.rows.predictors.items(), (None, self.location)]
        return [Screen.of(name, values, self.levels.w) for name, values in sources if len(absent(values)) > 1]

    @cached_property
    def _varying(self) -> list[tuple[Member, Array]]:
        """Each block, with its wave's sums of products. Two values leave nothing to vary but the mean."""
        choices = [
            (aspect, own, wave, size, products)
            for aspect, own in list(_VARYING.items())[: 1 if self.binary else None]
            for screen in self._screens
            for wave, products in screen.products.items()
            for size in (0.15, 0.8)
            if len(own) * len(products) <= 40 or len(own) == 1
        ]
        bits = 1 + math.log2(len(choices) or 1)
        return [
            (
                Member(aspect, own, wave, np.full((len(own), len(products)), size / math.sqrt(len(products))), bits),
                products,
            )
            for aspect, own, wave, size, products in choices
        ]
