"""Stepwise search for the structure with the shortest code.

Every neighbour of the current fit is priced from one quadratic expansion of the likelihood, as in a score test. Only
those that promise a shorter code are fitted.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mdlsel.arrays import Array
from mdlsel.coding.criteria import LN2, data_bits, parameter_bits
from mdlsel.conditional.ascent import solve
from mdlsel.conditional.design import gram, total
from mdlsel.conditional.fitting import Fitted, Prior, Problem, fit, in_words, settled
from mdlsel.conditional.laws import Law
from mdlsel.conditional.likelihood import expected_information
from mdlsel.conditional.moves import Slot, neighbours
from mdlsel.conditional.terms import Structure, Terms, term_bits, unit_bits
from mdlsel.fitting.fit import Unfit

_ROWS_A_PARAMETER = 3
_MOST_PARAMETERS = 400
#: The expansion is rough, so a move that it prices this many bits too long is still worth a fit.
_DOUBT_BITS = 1.5


class Move(NamedTuple):
    #: The predicted change in total bits.
    bits: float
    channel: int
    slot: Slot
    terms: Terms
    start: Array


@dataclass(frozen=True)
class Search:
    """A code for structures, and the search under it. Terms that are given cost no bits."""

    criterion: str = "mdl"
    penalty: float = 1.0
    mean: Terms | None = None
    spread: Terms | None = None

    def free(self, law: Law) -> list[int]:
        """The channels whose terms are searched."""
        return [
            index
            for index, given in enumerate((self.mean, self.spread))
            if given is None and (not index or law.can_spread)
        ]

    def index_bits(self, fitted: Fitted) -> float:
        structure, ranges = fitted.structure, fitted.design.bases.ranges
        return unit_bits(structure.units) + sum(
            term_bits(structure.of(each), ranges, each) + fitted.leverage_nats[each] / LN2
            for each in self.free(fitted.law)
        )

    def model_bits(self, fitted: Fitted) -> float:
        numbers = fitted.word_bits
        if numbers is None:
            numbers = parameter_bits(self.criterion, fitted.k, fitted.design.response.n, fitted.parameter_nats)
        return self.penalty * (self.index_bits(fitted) + numbers)

    def bits(self, fitted: Fitted) -> float:
        return self.model_bits(fitted) + data_bits(fitted.loglik, fitted.design.response.log_widths)

    def allowed(self, law: Law, structure: Structure) -> Structure:
        """The structure, with the terms that are given in place of its own."""
        spread = structure.spread if self.spread is None else self.spread
        return Structure(structure.mean if self.mean is None else self.mean, spread if law.can_spread else ())

    def finished(self, rough: Fitted) -> Fitted:
        """The fit that is reported. The two-part code is searched by the refined length, which it approximates."""
        return in_words(settled(rough), self.penalty) if self.criterion == "two-part" else settled(rough)

    def improved(self, best: Fitted, near: bool = False) -> Fitted:
        """Take moves until none shortens the code."""
        seen = {best.structure}
        for _ in range(200):
            before, failures = best, 0
            for move in self.moves(best, near):
                structure = best.structure.with_terms(move.channel, move.terms)
                if move.bits > _DOUBT_BITS or failures == 8:
                    break
                if structure in seen:
                    continue
                seen.add(structure)
                try:
                    trial = fit(best.design, best.law, structure, move.start)
                except Unfit:
                    continue
                if self.bits(trial) < self.bits(best):
                    best = trial
                    break
                failures += 1
            if best is before:
                break
        return best

    def moves(self, current: Fitted, near: bool = False) -> list[Move]:
        """The neighbours, the most promising first."""
        if not (free := [channel for channel in self.free(current.law) if channel or not current.structure.units]):
            return []
        problem = Problem(current.design, current.law, current.structure)
        _, scores, values = problem.rows_at(current.theta)
        weights = expected_information(current.law, problem.response, values, scores)
        w = problem.response.w
        found: list[Move] = []
        for channel in free:
            expansion = _Expansion(problem, current, channel, w * scores[channel], w * weights[channel])
            found += self._priced(current, expansion, near)
        return sorted(found, key=lambda move: move.bits)

    def _priced(self, current: Fitted, expansion: _Expansion, near: bool) -> Iterator[Move]:
        channel, bases, n = expansion.channel, current.design.bases, current.design.response.n
        own = current.structure.of(channel)
        room = min(len(current.design.rows) if n < 1e3 else n, n / _ROWS_A_PARAMETER + 1, _MOST_PARAMETERS)
        others = current.k - len(current.parts[channel])

        def price(terms: Terms) -> tuple[float, Array] | None:
            k = others + 1 + sum(map(bases.width, terms))
            if k > max(room, current.k, others + 2) or (found := expansion.at(terms)) is None:
                return None
            gain, nats, theta = found
            bits = term_bits(terms, bases.ranges, channel) + parameter_bits(self.criterion, k, n, nats)
            return self.penalty * bits - gain / LN2, theta

        here = price(own)
        for slot, terms in neighbours(own, bases.ranges, channel, near) if here else ():
            if here and all(bases.exists(factor) for term in terms for factor in term) and (there := price(terms)):
                parts = [there[1] if index == channel else part for index, part in enumerate(current.parts)]
                if math.isfinite(there[0]):
                    yield Move(there[0] - here[0], channel, slot, terms, np.concatenate(parts))


class _Expansion:
    """The likelihood as a quadratic function of one channel's values, around a fit."""

    def __init__(self, problem: Problem, current: Fitted, channel: int, scores: Array, weights: Array) -> None:
        self.design, self.channel, self.scores, self.weights = problem.design, channel, scores, weights
        self.columns, self.theta = problem.channels[channel].columns, current.parts[channel]
        place = problem.places[channel]
        self.information, self.slope = current.information[place, place], total(self.columns, scores)
        self.places, end = {}, 1
        for term in current.structure.of(channel):
            self.places[term] = np.arange(end, end := end + self.design.bases.width(term))
        self.centre, self.precision = (
            problem.ridge.centre[place.start],
            problem.ridge.precision_at(current.theta)[place],
        )
        self.intercept_scale = current.prior.scale[place.start]
        self.effect_precision, self.effect_scale = (
            problem.effect_sd(channel) ** -2,
            problem.effect_scale(channel, current.theta),
        )

    def at(self, terms: Terms) -> tuple[float, float, Array] | None:
        """The gain in log-likelihood, the parameters' length, and their values. None if the terms are collinear."""
        old, new = len(self.theta), [term for term in terms if term not in self.places]
        information, slope, places = self.information, self.slope, dict(self.places)
        if new:
            blocks, end = [self.design.columns(term) for term in new], old
            for term, block in zip(new, blocks, strict=True):
                places[term] = np.arange(end, end := end + len(block))
            added = blocks[0] if len(blocks) == 1 else np.vstack(blocks)
            information = np.empty((end, end))
            information[:old, :old], information[old:, old:] = self.information, gram(added, self.weights, added)
            information[old:, :old] = gram(added, self.weights, self.columns)
            information[:old, old:] = information[old:, :old].T
            slope = np.concatenate([slope, added @ self.scores])
        kept = np.concatenate([[0], *(places[term] for term in terms)])
        own = information[kept[:, None], kept]
        if new and collinear(own):
            return None
        centre = np.where(kept == 0, self.centre, 0.0)
        precision = np.append(self.precision, self.effect_precision)[np.minimum(kept, old)]
        # The change is solved for, and not the value: that would lose the digits of a close fit.
        change = np.zeros(len(slope))
        change[:old] = -self.theta
        base = -change[kept]
        change[kept] = 0
        pull = slope[kept] - information[kept] @ change - precision * (base - centre)
        change[kept] = solve(own + np.diag(precision), pull)
        theta, scale = base + change[kept], np.full(len(kept), self.effect_scale)
        scale[0] = self.intercept_scale
        return float(slope @ change - change @ information @ change / 2), Prior(centre, scale).nats(theta, own), theta


def collinear(information: Array) -> bool:
    """Whether some column is, to within rounding, a combination of those before it."""
    try:
        return bool((np.linalg.cholesky(information).diagonal() ** 2 < 1e-12 * information.diagonal()).any())
    except np.linalg.LinAlgError:
        return True
