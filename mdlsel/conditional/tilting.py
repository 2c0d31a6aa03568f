"""Fit the maximum-entropy tilt of a reference model: f(y|x) = g(y|x)·exp(λ(x)·T(G(y|x)) - ψ(x)) (Toda 2011, 3.4)."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Literal, NamedTuple

import numpy as np

from mdlsel.arrays import Array
from mdlsel.coding.criteria import LN2, parameter_bits
from mdlsel.conditional.ascent import Point, Ridge, ascend, solve
from mdlsel.conditional.bases import make_basis
from mdlsel.conditional.design import gram
from mdlsel.conditional.fitting import Fitted, Problem
from mdlsel.conditional.likelihood import tails_before
from mdlsel.conditional.model import Block, Wave
from mdlsel.conditional.search import Search
from mdlsel.conditional.segments import FUNCTIONS, FURTHEST, ORDERS, Tilted, functions_at
from mdlsel.conditional.terms import Factor
from mdlsel.conditional.words import written
from mdlsel.families.distribution import level
from mdlsel.tables.table import Labels

Aspect = Literal["mean", "spread", "error law"]

_VARYING: dict[Aspect, tuple[int, ...]] = {"mean": (2,), "spread": (3,), "error law": (2, 3, 4, 5, 6, 7)}
_WAVE_SIZES = (1, 2, 5, 15)
_MOST_BLOCKS = 8
_NARROW = 0.03
_CHUNK = 2048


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
    """The same tilt in every row: heavier tails and smooth orders, under priors of several sizes. The widest is last."""
    choices = [(orders, size) for orders in (2, 4, 8, ORDERS) for size in (0.1, 0.4, 2.0)]
    sds = [np.concatenate([[0.3, 0.3], size / np.sqrt(np.arange(1, orders + 1))])[:, None] for orders, size in choices]
    return [Member("error law", tuple(range(len(sd))), None, sd, 1 + math.log2(len(sds))) for sd in sds]


class Tilting:
    """The rows as levels under a reference, which stays as it was fitted."""

    def __init__(self, reference: Fitted, search: Search, basis: str) -> None:
        self.search, self.basis, self.rows = search, basis, reference.design.rows
        response, law = self.rows.response, reference.law
        values = Problem(reference.design, law, reference.structure).values(reference.theta)
        low = level(tails_before(law, values, response.low))
        high = level(tails_before(law, values, response.high)) if response.step or response.any_censored else low
        self.low, self.high = (np.clip(np.nan_to_num(end), -FURTHEST, FURTHEST) for end in (low, high))
        self.location, self.w, self.n, self.binary = values[0], response.w, response.n, law.binary
        self.wide = self.high - self.low > _NARROW
        self.middles = functions_at(basis, self.low / 2 + self.high / 2)
        self._columns: dict[Wave, Array] = {}
        self.untilted = self._rows_at(np.zeros((FUNCTIONS, 1)))

    def columns(self, wave: Wave | None) -> Array:
        if wave and wave not in self._columns:
            self._columns[wave] = wave.columns(self.rows.predictors, self.location)
        return self._columns[wave] if wave else np.ones((1, 1))

    def _rows_at(self, weights: Array) -> tuple[Array, Array]:
        """Each row's log probability, up to a constant of its own, and its derivatives by λ."""
        steady = weights.shape[1] == 1
        log_p, scores = np.einsum("ji,ji->i", weights, self.middles), self.middles.copy()
        wide = np.flatnonzero(self.wide)
        for start in range(0, len(wide), _CHUNK):
            rows = wide[start : start + _CHUNK]
            tilted = Tilted(self.basis, weights if steady else weights[:, rows])
            log_p[rows], scores[:, rows] = tilted.between(self.low[rows], self.high[rows])
        for start in range(0, weights.shape[1], _CHUNK):
            part = slice(None) if steady else slice(start, start + _CHUNK)
            whole, means = Tilted(self.basis, weights[:, part]).between()
            log_p[part] -= whole
            scores[:, part] -= means
        return log_p, scores

    def _weights(self, members: tuple[Member, ...], theta: Array) -> Array:
        weights = np.zeros((FUNCTIONS, len(self.w) if any(each.wave for each in members) else 1))
        for member, part in zip(members, _split(theta, members), strict=True):
            weights[list(member.functions)] += part @ self.columns(member.wave)
        return weights

    def _evaluate(self, members: tuple[Member, ...], theta: Array) -> Point:
        log_p, scores = self._rows_at(self._weights(members, theta)) if theta.any() else self.untilted

        @cache
        def by_parameter() -> Array:
            products = (scores[list(each.functions), None] * self.columns(each.wave) for each in members)
            return np.vstack([product.reshape(-1, len(log_p)) for product in products])

        gain = float(self.w @ (log_p - self.untilted[0]))
        return Point(gain, lambda: by_parameter() @ self.w, lambda: gram(by_parameter(), self.w, by_parameter()))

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

    def in_words(self, tilt: Tilt) -> Tilt:
        """The tilt with its coefficients rounded, at the length of their code words."""
        theta, bits = written(tilt.theta, tilt.information, [slice(None)], self.search.penalty)
        if len(theta) > 1 and tilt.members[0].wave is None:  # a tail rounded up to 1 would have no integral
            theta[:2] = np.where(theta[:2] < 1, theta[:2], 0)
        bits += sum(each.index_bits for each in tilt.members)
        gain = self._evaluate(tilt.members, theta).value
        return Tilt(tilt.members, theta, tilt.information, gain, self.search.penalty * bits)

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
            scores = self._rows_at(self._weights(tilt.members, tilt.theta))[1] if tilt.members else self.untilted[1]
            weighted = scores[:8] * self.w
            covariance = weighted @ scores[:8].T / self.n
            slopes = {wave: weighted @ self.columns(wave).T for wave in self._grams}
            promises = []
            for member in self._varying:
                own, wave = list(member.functions), member.wave
                if wave and not any(each.wave is wave and each.aspect == member.aspect for each in tilt.members):
                    information = np.kron(covariance[own][:, own], self._grams[wave])
                    promises.append((self._promise(member, slopes[wave][own].ravel(), information)[0], member))
            hopeful = [member for bits, member in sorted(promises, key=lambda each: each[0])[:2] if bits < 1]
            trials = [self.fit((*tilt.members, member), tilt.theta) for member in hopeful]
            best = min(trials, key=lambda each: each.bits, default=tilt)
            if not best.bits < tilt.bits:
                return
            yield (tilt := best)

    @cached_property
    def _grams(self) -> dict[Wave, Array]:
        """Σ weight·h·hᵀ for the columns h of every wave."""
        waves = [wave for name in (*self.rows.predictors, None) for wave in self._waves(name)]
        return {wave: gram(self.columns(wave), self.w, self.columns(wave)) for wave in waves}

    def _waves(self, name: str | None) -> Iterator[Wave]:
        values = self.location if name is None else self.rows.predictors[name]
        if isinstance(values, Labels):
            if basis := make_basis(Factor(name or "", "category"), values):
                yield Wave(name, basis, np.empty(0), np.empty(0))
            return
        ordered = np.sort(values)
        grid = np.unique(ordered[np.linspace(0, len(ordered) - 1, 65).astype(int)])
        ranks = (np.searchsorted(ordered, grid) + np.searchsorted(ordered, grid, side="right")) / (2 * len(ordered))
        ranked = np.interp(ordered[:: max(1, len(ordered) // 5000)], grid, ranks)
        for size in (each for each in _WAVE_SIZES if each < len(grid) and 10 * each < self.n):
            if basis := make_basis(Factor(name or "", "spline" if size > 2 else "power", size), ranked):
                yield Wave(name, basis, grid, ranks)

    @cached_property
    def _varying(self) -> list[Member]:
        """Two values leave nothing to vary but the mean."""
        aspects = list(_VARYING.items())[: 1 if self.binary else None]
        choices = [
            (aspect, own, wave, np.full((len(own), len(products)), size / math.sqrt(len(products))))
            for aspect, own in aspects
            for wave, products in self._grams.items()
            for size in (0.15, 0.8)
            if len(own) * len(products) <= 40 or len(own) == 1
        ]
        return [Member(*choice, 2 + math.log2(len(choices))) for choice in choices]
