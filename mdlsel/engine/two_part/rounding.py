"""The search for the words that minimise L(θ) - log likelihood(θ) (Barron and Cover 1991, 3.3).

Parameters are rounded one after another, and those still open move to make up for each rounding. The covariance only
proposes: the likelihood itself decides.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from scipy import special as sp

from mdlsel.arrays import Array, ignoring_overflow
from mdlsel.coding.criteria import LN2
from mdlsel.coding.words import Range, Word, word, words_near

#: A word further than this many standard errors from the estimate moves the other parameters no further.
_FARTHEST = 8.0
_FEW_PARAMETERS = 5
_LOGARITHMIC = ("positive", "count")


class Rounding(NamedTuple):
    values: tuple[float, ...]
    bits: float
    #: The bits of the words and, up to a constant, of the data.
    total: float


class _Partial(NamedTuple):
    """Parameters of which the first few, in some order, are words."""

    values: Array
    #: The same on the straightened scale, where the open ones move.
    straight: Array
    bits: float
    #: What the normal approximation says that the roundings so far cost.
    guessed_loss: float


def straighten(values: Array, ranges: Sequence[Range]) -> Array:
    """The scale on which estimates are nearest to normal: logarithms of positive numbers, logits of probabilities."""
    logarithmic, probability = _masks(tuple(ranges))
    logs = np.log(np.maximum(values, 1e-300))
    return np.where(logarithmic, logs, np.where(probability, np.clip(sp.logit(values), -40, 40), values))


def _bend(straight: Array, ranges: tuple[Range, ...]) -> Array:
    logarithmic, probability = _masks(ranges)
    return np.where(logarithmic, np.exp(straight), np.where(probability, sp.expit(straight), straight))


@cache
def _masks(ranges: tuple[Range, ...]) -> tuple[Array, Array]:
    return np.isin(ranges, _LOGARITHMIC), np.isin(ranges, ["probability"])


@dataclass(frozen=True, eq=False)
class Estimate:
    """Parameters at the maximum of their likelihood."""

    values: Array
    ranges: tuple[Range, ...]
    #: Rows D such that DᵀD is the covariance of the straightened parameters.
    deviations: Array
    #: (one vector of parameters a row) → the log-likelihoods.
    loglik: Callable[[Array], Array]

    @cached_property
    def _errors(self) -> Array:
        floor = 1e-15 * np.abs(straighten(self.values, self.ranges)) + 1e-300
        return np.fmax(np.hypot.reduce(self.deviations, axis=0, initial=0.0), floor)

    @cached_property
    def _orders(self) -> list[tuple[Array, Array]]:
        """Orders in which to round, each parameter first in one, with the Cholesky factor of the correlations."""
        d, scaled = len(self.values), np.nan_to_num(self.deviations / self._errors, posinf=0, neginf=0)
        correlation = scaled.T @ scaled
        np.fill_diagonal(correlation, 1 + 1e-10)
        orders = [np.roll(np.arange(d), -first) for first in range(d if d < _FEW_PARAMETERS else 1)]
        return [(order, np.linalg.cholesky(correlation[np.ix_(order, order)])) for order in orders]

    def _words(self, i: int, value: float, error: float, weight: float, banned: tuple[int, float] | None) -> list[Word]:
        """`error` is on the straightened scale, at a weight of 1."""
        within = self.ranges[i]
        slope = value if within in _LOGARITHMIC else value * (1 - value) if within == "probability" else 1.0
        errors = {error * slope / math.sqrt(weight), error * slope / max(weight, math.sqrt(weight))}
        # The second is for a bound of the support, which is known to 1/n.
        found = {each for size in errors for each in words_near(float(value), size, within)}
        return sorted(each for each in found if (i, each.value) != banned)

    def _totals(self, values: Sequence[Array], bits: Sequence[float], weight: float) -> Array:
        return np.array(bits) - weight * self.loglik(np.array(values)) / LN2

    @ignoring_overflow()
    def rounded(self, weight: float = 1.0, width: int = 3, banned: tuple[int, float] | None = None) -> Rounding | None:
        """The shortest description where each row counts `weight` times. None if no words give the rows probability.

        The search keeps `width` partial descriptions. `banned` is a parameter's place, and a value that it can't take.
        """
        if not len(self.values):
            return Rounding((), 0.0, 0.0)
        orders = self._orders if width > 1 else self._orders[:1]
        beams = [[_Partial(self.values, straighten(self.values, self.ranges), 0.0, 0.0)] for _ in orders]
        best = None
        for place in range(len(self.values)):
            offers = [
                self._extended(beam, order[place:], factor[place:, place], weight, width, banned)
                for beam, (order, factor) in zip(beams, orders, strict=True)
            ]
            if not (everything := [each for offer in offers for each in offer]):
                break
            totals = self._totals([each.values for each in everything], [each.bits for each in everything], weight)
            parts = np.split(totals, np.cumsum([len(offer) for offer in offers])[:-1])
            beams = [
                [offer[i] for i in np.argsort(part, kind="stable")[:width] if part[i] < np.inf]
                for offer, part in zip(offers, parts, strict=True)
            ]
        else:
            if totals.min() < np.inf:
                first = everything[int(totals.argmin())]
                best = Rounding(tuple(first.values.tolist()), first.bits, float(totals.min()))
        best = best or self.exactly(self.values, weight)
        if not best.total < math.inf or (banned and best.values[banned[0]] == banned[1]):
            return None
        return self._polished(best, weight, banned, rounds=3 if width > 1 else 0)

    def _extended(
        self,
        beam: list[_Partial],
        open_: Array,
        slopes: Array,
        weight: float,
        width: int,
        banned: tuple[int, float] | None,
    ) -> list[_Partial]:
        """Each partial description with each word for the first of the open parameters."""
        i, offers = int(open_[0]), []
        error = self._errors[i] * slopes[0]
        for partial in beam:
            if not (words := self._words(i, partial.values[i], error, weight, banned)):
                continue
            chosen = np.array([each.value for each in words])
            z = (straighten(chosen, self.ranges[i : i + 1]) - partial.straight[i]) / error
            reach = _FARTHEST / math.sqrt(weight)
            straight, values = np.tile(partial.straight, (len(words), 1)), np.tile(partial.values, (len(words), 1))
            straight[:, open_] += np.clip(z, -reach, reach)[:, None] * slopes * self._errors[open_]
            values[:, open_] = _bend(straight, self.ranges)[:, open_]
            values[:, i] = chosen
            losses = partial.guessed_loss + weight * z * z / (2 * LN2)
            offers += [
                _Partial(values[j], straight[j], partial.bits + each.bits, losses[j]) for j, each in enumerate(words)
            ]
        if len(self.values) >= _FEW_PARAMETERS:
            offers = sorted(offers, key=lambda each: each.bits + each.guessed_loss)[: 3 * width]
        return offers

    @ignoring_overflow()
    def exactly(self, values: Array, weight: float) -> Rounding:
        """The description by these very values. Every float is a decimal of up to 17 digits."""
        bits = sum(word(value, within).bits for value, within in zip(values.tolist(), self.ranges, strict=True))
        return Rounding(tuple(values.tolist()), bits, float(self._totals([values], [bits], weight)[0]))

    def _polished(self, best: Rounding, weight: float, banned: tuple[int, float] | None, rounds: int) -> Rounding:
        """Change one word at a time, for as long as that helps."""
        for _ in range(rounds if len(self.values) < _FEW_PARAMETERS else 0):
            rows, bits = [], []
            for i, (value, within) in enumerate(zip(best.values, self.ranges, strict=True)):
                others = best.bits - word(value, within).bits
                for each in self._words(i, value, self._errors[i], weight, banned):
                    rows.append(np.array([*best.values[:i], each.value, *best.values[i + 1 :]]))
                    bits.append(others + each.bits)
            totals = self._totals(rows, bits, weight)
            if not totals[j := int(totals.argmin())] < best.total - 1e-6:
                break
            best = Rounding(tuple(rows[j].tolist()), bits[j], float(totals[j]))
        return best
