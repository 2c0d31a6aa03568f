"""The minimum-complexity estimator over a countable list of laws (Barron and Cover 1991, 3.3 and 7.18)."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from mdlsel.arrays import ignoring_overflow
from mdlsel.benchmark import Model0
from mdlsel.benchmark.law import neighbourhood
from mdlsel.coding.criteria import LN2
from mdlsel.coding.index import CANDIDATES_BITS, MODEL_0_BITS
from mdlsel.engine.candidates import Indexed
from mdlsel.engine.models import model_of
from mdlsel.engine.ranking import Model
from mdlsel.engine.settings import MODEL_0, Settings
from mdlsel.engine.two_part.claims import exact_notes, simple_values
from mdlsel.engine.two_part.named import Description, Named
from mdlsel.engine.two_part.sequences import ANCHOR_BITS, Sequences, anchor_names
from mdlsel.families.catalogue import CATALOGUE
from mdlsel.fitting.fit import Fit, Unfit
from mdlsel.fitting.likelihood import log_likelihood
from mdlsel.fitting.masses import with_masses
from mdlsel.fitting.parametric import fit_family
from mdlsel.messages import MdlselError
from mdlsel.sample.sample import Sample

__all__ = ["Scored", "Search", "exact_notes", "recode"]

#: The λ that sets the constraint of (7.18), unless --penalty gives one above 1.
CONSTRAINT_PENALTY = 2.0
#: A candidate that is this far behind before it is rounded gets a quick search.
_FAR_BEHIND = 40.0


class Scored(NamedTuple):
    """A law on the list with the whole length of its word, and its likelihood. `source` is None for model 0."""

    source: Named | None
    description: Description
    bits: float
    loglik: float

    def total(self, penalty: float = 1.0) -> float:
        return penalty * self.bits - self.loglik / LN2


class Search:
    """The list of laws, as one sample sees it."""

    def __init__(self, sample: Sample, candidates: Sequence[Indexed], benchmark: str) -> None:
        self._sample, self._benchmark = sample, benchmark
        self._rest = sample.without(sample.masses) if sample.masses else sample
        self._sources = [Named.of(fit, index, sample, self._rest) for fit, index in candidates]
        self._logliks: dict[str, float] = {}
        self._sequences = Sequences(benchmark, self._loglik, lambda source: source.sample.fine)

    def _loglik(self, description: Description) -> float:
        if description.name == MODEL_0:  # its text leaves out the coefficients
            return log_likelihood(description.law, self._sample.fine)
        if description.text not in self._logliks:
            self._logliks[description.text] = log_likelihood(description.law, self._sample.fine)
        return self._logliks[description.text]

    @cached_property
    def _anchors(self) -> list[Named]:
        found = []
        for name in anchor_names(self._benchmark):
            try:
                fit = fit_family(CATALOGUE[name], self._rest)
                fit = with_masses(fit, self._rest, self._sample) if self._sample.masses else fit
            except Unfit:
                try:
                    fit = fit_family(CATALOGUE[name], self._sample)
                except Unfit:
                    continue
            found.append(Named.of(fit, ANCHOR_BITS, self._sample, self._rest))
        return found

    def candidates(self, penalty: float, contenders_only: bool = False) -> list[Scored]:
        """Each candidate's law of least λ·L + data bits, best first."""

        def unrounded(source: Named) -> float:
            return penalty * (source.index_bits + source.fit.parameter_nats / LN2) - source.fit.loglik / LN2

        found: list[Scored] = []
        best = math.inf
        for source in sorted(self._sources, key=unrounded):
            hopeless = penalty * source.index_bits - source.fit.loglik / LN2 > best
            if hopeless and contenders_only:
                continue
            quick = hopeless or unrounded(source) > best + penalty * _FAR_BEHIND
            description = source.shortest(1 / penalty, 1 if quick else 3)
            if description and math.isfinite(loglik := self._loglik(description)):
                found.append(Scored(source, description, CANDIDATES_BITS + description.bits, loglik))
                best = min(best, found[-1].total(penalty))
        return sorted(found, key=lambda each: each.total(penalty))

    def model0(self, penalty: float, candidates: Sequence[Scored]) -> list[Scored]:
        """Tilts of the anchors, of the best candidate and of the best single family."""
        sources = [each.source for each in candidates if each.source]
        leaders = sources[:1] + [source for source in sources if source.fit.family][:1]
        tilted = self._sequences.shortest(leaders, self._anchors, 1 / penalty)
        scored = [Scored(None, each, MODEL_0_BITS + each.bits, self._loglik(each)) for each in tilted]
        return [each for each in scored if math.isfinite(each.loglik)]


@ignoring_overflow()
def recode(sample: Sample, candidates: Sequence[Indexed], settings: Settings) -> list[Model]:
    """The rows of the ranking, model 0 among them: each at the rounded parameters that describe the data best."""
    search, penalty = Search(sample, candidates, settings.benchmark), settings.penalty
    penalties = [penalty]
    if settings.constrained:
        penalty = penalty if penalty > 1 else CONSTRAINT_PENALTY
        penalties = [1.0, math.sqrt(penalty), penalty]
    pool: list[Scored] = []
    for each in penalties:
        found = search.candidates(each)
        pool += [*found, *search.model0(each, found)]
    if not any(each.source is None for each in pool):
        raise MdlselError(f"no law in the two-part code of --benchmark {settings.benchmark} can describe these rows")
    price = _pricing(pool, penalty, settings.constrained)
    rows: dict[Named | None, Scored] = {}
    for scored in sorted(pool, key=lambda each: price(each) - each.loglik / LN2):
        rows.setdefault(scored.source, scored)
    families = [scored for scored in rows.values() if scored.source and scored.source.fit.family]
    examined = [*list(rows.values())[:3], *families[:1]]
    weight = 1 / penalties[0]
    return [_row(scored, price(scored), sample, weight, scored in examined) for scored in rows.values()]


def _pricing(pool: Sequence[Scored], penalty: float, constrained: bool) -> Callable[[Scored], float]:
    """The model bits of a law.

    The constrained estimator counts L once, among the laws whose L is at most twice that of the λL estimate (7.18).
    The other laws keep the price λ·L, at which they can't win.
    """
    most = 2 * min(pool, key=lambda each: each.total(penalty)).bits if constrained else -math.inf
    return lambda scored: scored.bits * (1 if scored.bits <= most else penalty)


def _row(scored: Scored, model_bits: float, sample: Sample, weight: float, examined: bool) -> Model:
    source, description, bits, loglik = scored
    extra: dict[str, object] = {"word_bits": bits}
    if source is None:
        law = Model0(description.law, description.text)
        fit = Fit(
            MODEL_0, law, description.params, description.k, loglik, bits * LN2, near=neighbourhood(law, sample.fine)
        )
        return model_of(fit, model_bits, sample, extra)
    params = description.params
    extra |= simple_values(source, params, weight if examined else None)
    return model_of(replace(source.fit, law=description.law, params=params, loglik=loglik), model_bits, sample, extra)
