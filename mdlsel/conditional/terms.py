"""The terms of a model, and the bits that name them."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from mdlsel.coding.universal import integer_bits

#: The numbers of columns that a searched spline can have.
SPLINE_SIZES = (2, 3, 4, 5, 6, 8, 11, 15, 20, 28, 40)


class Factor(NamedTuple):
    """Functions of one predictor, or of its logarithm: the powers up to `size`, a spline, or category indicators.

    Numbers that are taken as categories have the size 0.
    """

    predictor: str
    form: Literal["power", "spline", "category"] = "power"
    size: int = 1
    log: bool = False

    @property
    def argument(self) -> str:
        return f"log({self.predictor})" if self.log else self.predictor

    @property
    def straight(self) -> Factor:
        """The simplest factor on the same scale: the one that interactions and networks use."""
        return self if self.form == "category" else self._replace(form="power", size=1)

    def __str__(self) -> str:
        if self.size <= 1:
            return self.argument if self.size else f"category({self.argument})"
        return f"{'poly' if self.form == 'power' else 'spline'}({self.argument}, {self.size})"


#: One factor is a main effect, and two are their interaction.
Term = tuple[Factor, ...]
Terms = tuple[Term, ...]


class Structure(NamedTuple):
    """What a model is made of, its law and its numbers aside."""

    mean: Terms = ()
    spread: Terms = ()
    #: The tanh units of a hidden layer that is added to the mean. Its inputs are the mean's main effects.
    units: int = 0

    def of(self, channel: int) -> Terms:
        return (self.mean, self.spread, ())[channel]

    def with_terms(self, channel: int, terms: Terms) -> Structure:
        return self._replace(spread=terms) if channel else self._replace(mean=terms)

    @property
    def factors(self) -> list[Factor]:
        return list(dict.fromkeys(factor for term in self.mean + self.spread for factor in term))

    def formula(self, channel: int) -> str:
        parts = [":".join(map(str, term)) for term in self.of(channel)]
        if self.units and not channel:
            parts.append(f"network({self.units})")
        return " + ".join(parts) or "1"


class Range(NamedTuple):
    """What forms a predictor allows."""

    categorical: bool
    distinct: int
    #: Whether its logarithm exists, and differs enough from the values to be worth a bit.
    loggable: bool


def mains(terms: Terms) -> dict[str, Factor]:
    return {term[0].predictor: term[0] for term in terms if len(term) == 1}


def pairs(terms: Terms) -> set[tuple[str, str]]:
    return {(term[0].predictor, term[1].predictor) for term in terms if len(term) == 2}


def assembled(order: Iterable[str], factors: Mapping[str, Factor], crossed: Iterable[tuple[str, str]]) -> Terms:
    """Main effects in the predictors' order, then those interactions whose main effects are both there."""
    products = [(factors[a].straight, factors[b].straight) for a, b in sorted(crossed) if a in factors and b in factors]
    return (*((factors[name],) for name in order if name in factors), *products)


def term_bits(terms: Terms, ranges: Mapping[str, Range], channel: int) -> float:
    """A prefix code: how many predictors and which, the form of each, how many interactions and which.

    Every count of predictors is as likely in the mean. In the spread, and for interactions, few are likelier.
    """
    factors, crossed = mains(terms), len(pairs(terms))
    count, possible = len(factors), math.comb(len(factors), 2)
    bits = _small_bits(count) if channel else math.log2(len(ranges) + 1)
    bits += math.log2(math.comb(len(ranges), count))
    if possible and not channel:
        bits += _small_bits(crossed) + math.log2(math.comb(possible, crossed))
    return bits + sum(_form_bits(factor, ranges[name]) for name, factor in factors.items())


def unit_bits(units: int) -> float:
    """That there is a network, and its size."""
    return 1 + integer_bits(units) if units else 0.0


def _small_bits(count: int) -> float:
    return math.log2((count + 1) * (count + 2))


def _form_bits(factor: Factor, allowed: Range) -> float:
    if allowed.categorical or allowed.distinct <= 2:
        return 0.0
    if factor.size == 1:
        return allowed.loggable + 1.0
    if factor.form == "power":
        return allowed.loggable + 2 + _small_bits(factor.size - 2)
    # A flatter code than the degrees': a small spline yields to the parabola that it resembles.
    return allowed.loggable + 2 + _small_bits(SPLINE_SIZES.index(factor.size) + 3) - 2
