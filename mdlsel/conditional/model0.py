"""Model 0 for a response given predictors, and what it says is wrong with the best candidate.

Its list holds references, each with tilts. The references are the best candidate itself, its law with the mean or the
spread set free, and every other law with free terms. The shortest member is model 0.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from mdlsel.coding.criteria import data_bits
from mdlsel.conditional.design import Design
from mdlsel.conditional.fitting import Fitted, is_exact
from mdlsel.conditional.laws import LAWS, Law
from mdlsel.conditional.race import Race
from mdlsel.conditional.search import Search
from mdlsel.conditional.terms import assembled, mains, term_bits
from mdlsel.conditional.tilting import UNTILTED, Aspect, Tilt, Tilting

#: The code for the reference: the candidate, one of three ways to free it, or one of the other laws.
_OWN_BITS, _FREED_BITS, _FOREIGN_BITS = 1.0, math.log2(4 * 3), math.log2(4 * len(LAWS))
#: A saving that is hardly ever chance.
CLEAR_BITS = 5.0


@dataclass(frozen=True, eq=False)
class Reference:
    fitted: Fitted
    search: Search
    index_bits: float
    basis: str
    #: What it has set free, of the candidate's mean, spread and error law.
    freed: tuple[Aspect, ...] = ()
    #: The best candidate, where this is another model.
    rival: Reference | None = None

    @property
    def model_bits(self) -> float:
        """It doesn't pay to name the predictors that the user has named for the candidate. But it never pays less
        than the candidate, so that a needless term alone doesn't make a model poor."""
        bits, penalty = self.search.model_bits(self.fitted), self.search.penalty
        if rival := self.rival:
            ranges = self.fitted.design.bases.ranges
            for channel in set(self.search.free(self.fitted.law)) - set(rival.search.free(rival.fitted.law)):
                named, own = (mains(each.fitted.structure.of(channel)) for each in (rival, self))
                shared = {name: factor.straight for name, factor in own.items() if name in named}
                bits -= penalty * term_bits(assembled(ranges, shared, ()), ranges, channel)
            bits = max(bits, rival.search.model_bits(rival.fitted))
        return bits + penalty * self.index_bits

    @cached_property
    def bits(self) -> float:
        return self.model_bits + data_bits(self.fitted.loglik, self.fitted.design.response.log_widths)

    @cached_property
    def tilting(self) -> Tilting:
        return Tilting(self.fitted, self.search, self.basis)

    @cached_property
    def steady(self) -> Tilt:
        return self.tilting.steady()

    @property
    def start(self) -> Tilt:
        return self.steady if self.steady.bits < 0 else UNTILTED

    @property
    def tilted_bits(self) -> float:
        return self.bits + self.start.bits


@dataclass(frozen=True, eq=False)
class Benchmark:
    reference: Reference
    tilt: Tilt
    #: The best fit of the candidate's own law, with its mean and spread free.
    freed: Fitted
    #: The bits that are saved by changing each aspect of the candidate, once the other two are free.
    savings: dict[Aspect, float]
    #: The predictors along which the tilt changes each aspect; None is the fitted location.
    along: dict[Aspect, list[str | None]]


def fit_model0(designs: Sequence[Design], race: Race, best: Fitted, possible: Sequence[Law], basis: str) -> Benchmark:
    """`race` gave the candidates, of which `best` is the shortest; `possible` are all laws that suit the response."""
    own = [Reference(best, race.search, _OWN_BITS, basis)]
    if is_exact(best):  # there are no errors to tilt
        return Benchmark(own[0], UNTILTED, best, {}, {})
    own += _freed(designs, own[0], possible)
    references = own + _foreign(designs, race, own, possible)
    reference = min(references, key=lambda each: each.tilted_bits)
    savings: dict[Aspect, float] = {"error law": min(each.bits for each in own) - reference.tilted_bits}
    # A wrong error law can pass for a wrong spread, so then the others are judged with the tilt in place.
    lengths = {each: each.tilted_bits if savings["error law"] > CLEAR_BITS else each.bits for each in own}
    shortest = min(own, key=lengths.__getitem__)
    for aspect in ("mean", "spread"):
        savings[aspect] = min(bits for each, bits in lengths.items() if aspect not in each.freed) - lengths[shortest]
    # Dropping needless terms shortens the code too, but mends nothing.
    if set(shortest.fitted.structure.mean) <= set(best.structure.mean) and not shortest.fitted.structure.units:
        savings["mean"] = 0.0
    along: dict[Aspect, list[str | None]] = {}
    tilt = reference.start
    for longer in reference.tilting.varied(tilt):
        added = longer.members[-1]
        savings[added.aspect] += tilt.bits - longer.bits
        along.setdefault(added.aspect, []).append(added.wave.predictor if added.wave else None)
        tilt = longer
    # The candidate itself is not on the list.
    if not reference.freed and not tilt.members:
        members = [(reference, reference.steady), *((each, each.start) for each in references[1:])]
        reference, tilt = min(members, key=lambda pair: pair[0].bits + pair[1].bits)
    tilt = reference.tilting.finished(tilt)
    return Benchmark(reference, tilt, min(own, key=lambda each: each.tilted_bits).fitted, savings, along)


def _freed(designs: Sequence[Design], candidate: Reference, possible: Sequence[Law]) -> list[Reference]:
    """The candidate's law with a free mean, a free spread, and both. The Poisson law's spread is freed by mixing."""
    best, search = candidate.fitted, candidate.search
    wider = next((law for law in possible if best.law.name == law.limit == "poisson"), LAWS[best.law.name])
    if best.law.can_spread:
        wider = best.law
    mean_bound = search.mean is not None
    spread_bound = wider.can_spread and (search.spread is not None or wider is not best.law)
    choices: list[tuple[tuple[Aspect, ...], Law, Search]] = []
    if mean_bound:
        choices.append((("mean",), best.law, replace(search, mean=None)))
    if spread_bound:
        choices.append((("spread",), wider, replace(search, spread=None)))
    if mean_bound and spread_bound:
        choices.append((("mean", "spread"), wider, replace(search, mean=None, spread=None)))
    references = []
    for freed, law, free in choices:
        race = Race(free).run(designs, [law], network=True)
        if race.fits and (race.leader.law, race.leader.structure) != (best.law, best.structure):
            references.append(
                Reference(free.finished(race.leader), free, _FREED_BITS, candidate.basis, freed, candidate)
            )
    return references


def _foreign(designs: Sequence[Design], race: Race, own: list[Reference], possible: Sequence[Law]) -> list[Reference]:
    """The best of the other laws, unless the candidates have covered it."""
    free = replace(race.search, mean=None, spread=None)
    covered = {each.fitted.law for each in own} | ({each.law for each in race.fits} if free == race.search else set())
    if own[0].fitted.law.binary or not (
        laws := [law for law in possible if law not in covered and law.title not in race.skipped]
    ):
        return []
    rival = min(own, key=lambda each: each.bits).fitted
    others = Race(free).run(designs, laws, network=False, rival=rival)
    if not others.fits or free.bits(others.leader) > own[0].bits + 50:
        return []
    return [Reference(free.finished(others.leader), free, _FOREIGN_BITS, own[0].basis, ("error law",), own[0])]
