"""The member of each candidate that is nearest to a law: an ordinary fit, to quadrature nodes as weighted rows."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from mdlsel.arrays import EMPTY, Array
from mdlsel.engine.candidates import Candidates
from mdlsel.engine.lineup import Entry, IndexCode, Lineup
from mdlsel.engine.resolvability.divergence import Truth
from mdlsel.engine.two_part.named import Masses, Named
from mdlsel.engine.two_part.sequences import ANCHOR_BITS, anchor_names
from mdlsel.families.catalogue import CATALOGUE, MIXTURES
from mdlsel.families.family import Family, Member
from mdlsel.fitting.fit import Fit, Unfit
from mdlsel.fitting.likelihood import log_likelihood
from mdlsel.fitting.mixture import grow_mixtures
from mdlsel.fitting.parametric import fit_family
from mdlsel.sample.cells import Cells
from mdlsel.sample.sample import Sample
from mdlsel.sample.summary import Points, Summary

#: The nodes weigh as much as this many rows, which sets how closely the fits converge.
ROWS = 1e8
_LEAST_WEIGHT = 1e-17


class _Nodes(Sample):
    """Nodes are few already, so no view thins them."""

    @cached_property
    def fine(self) -> Cells:
        return Cells(self.summary.exact.x, self.summary.exact.w, self.step)

    @cached_property
    def medium(self) -> Cells:
        return self.fine

    @cached_property
    def coarse(self) -> Cells:
        return self.fine


class Projections:
    """The candidates that are at a finite divergence from the truth, each at its nearest member."""

    def __init__(self, truth: Truth, listed: Lineup) -> None:
        self._truth, self._code = truth, IndexCode(listed)
        self._masses = Masses(truth.law.atoms, ROWS)
        self._share = 1 - sum(truth.law.atoms.values())
        # Point masses of the truth need point masses, and other truths have no use for them.
        self.entries = [entry for entry in listed.entries if entry.masses == bool(truth.law.atoms)]
        self._sample = self._nodes(min(truth.panels.order_for(400), 6))

    def _nodes(self, order: int, cuts: Array = EMPTY) -> Sample:
        x, w = self._truth.panels.nodes(order, _LEAST_WEIGHT, cuts)
        whole = self._truth.law.discrete
        summary = Summary(Points(x, w * (ROWS * self._share / w.sum())), witnesses=x[:: 1 + len(x) // 64])
        return _Nodes(summary, float(whole), whole)

    @cached_property
    def dense(self) -> Cells:
        """Nodes that are close enough for model 0's grid."""
        return self._nodes(self._truth.panels.order_for(3000)).fine

    def floor(self, source: Named) -> float:
        """About the least divergence within a candidate, in nats."""
        own = log_likelihood(self._truth.smooth, source.sample.fine)
        return max((own - source.fit.loglik) / ROWS, 0.0) if math.isfinite(own) else 0.0

    def _source(self, fit: Fit, index_bits: float, sample: Sample) -> Named | None:
        """None where the divergence is infinite."""
        low, high = self._truth.smooth.support()
        if self._truth.law.discrete and not fit.law.discrete:  # a part of the outermost cells is enough
            low, high = low + 0.49, high - 0.49
        law = fit.law
        if isinstance(law, Member) and fit.family:  # the nodes stop short of the truth's bounds
            params, kinds = law.params, {name: law.family.params[name] for name in law.params.keys() - fit.family.fixed}
            params |= {name: min(params[name], low) for name, kind in kinds.items() if kind == "lower"}
            params |= {name: max(params[name], high) for name, kind in kinds.items() if kind == "upper"}
            if not all(map(math.isfinite, params.values())):
                return None
            law = law.family(**params)
        if self._truth.escapes(law):
            return None
        fit = replace(fit, name=fit.name + "+mass" * bool(self._masses.weights), law=law)
        return Named(fit, index_bits, sample, self._masses, (low, high))

    def _may_cover(self, family: Family) -> bool:
        low, high = self._truth.smooth.support()
        if family.discrete and not self._truth.law.discrete:
            return False
        return family.domain in ("real", "integers") or (low >= 0 and (family.domain != "unit" or high <= 1))

    def families(self) -> list[Named]:
        possible = [(entry, entry.family) for entry in self.entries if entry.family and self._may_cover(entry.family)]
        law = self._truth.law
        if isinstance(law, Member) and law.discrete and any(family is law.family for _, family in possible):
            # Densities are slow to fit to counts, and rare ones have longer words than the truth itself.
            possible = [(entry, each) for entry, each in possible if each.discrete or entry.named or not each.rarity]
        # Between two nodes, a corner could move at no cost. Panels find the truth's corners, but for one at the median.
        panels = self._truth.panels
        graded = self._nodes(4, panels.median + panels.unit * np.outer([-1, 1], 3.0 ** -np.arange(1, 16)).ravel())
        smooth, cornered = ([pair for pair in possible if bool(pair[1].kink) == wanted] for wanted in (False, True))
        return [source for source in (*self._fitted(smooth, self._sample), *self._fitted(cornered, graded)) if source]

    def _fitted(self, pairs: list[tuple[Entry, Family]], sample: Sample) -> Iterator[Named | None]:
        plain = Lineup(tuple(Entry(family.name, family, named=entry.named) for entry, family in pairs))
        fits = {fit.name: fit for fit, _ in Candidates(plain, sample, "two-part").fitted}
        for entry, family in pairs:
            if fit := self._own(family, fits.get(family.name), sample) or fits.get(family.name):
                yield self._source(fit, self._code.bits(entry), sample)

    def _own(self, family: Family, fit: Fit | None, sample: Sample) -> Fit | None:
        """The truth itself, if it is a member of this family. A fit would only come close to it."""
        law = self._truth.smooth
        if not (isinstance(law, Member) and law.family.name == (family.parent or family).name):
            return None
        if any(law.params[name] != value for name, value in family.fixed.items()):
            return None
        near = fit.near if fit and not fit.reduces_to else None
        loglik = log_likelihood(law, sample.fine)
        return Fit(family.name, law, law.params, len(family.free), loglik, 0.0, near=near, family=family)

    def mixtures(self, entry: Entry) -> Iterator[Named]:
        """Of 2, 3, ... components."""
        if MIXTURES[entry.kind] and self._truth.smooth.support()[0] < 0:
            return
        sample = self._nodes(min(self._truth.panels.order_for(400), 10))
        try:
            for size, fit in enumerate(grow_mixtures(sample, MIXTURES[entry.kind]), 2):
                if not (source := self._source(fit, self._code.bits(entry, size), sample)):
                    return
                if entry.components in (None, size):
                    yield source
                if entry.components == size:
                    return
        except Unfit:
            return

    def anchors(self, benchmark: str) -> list[Named]:
        found = []
        for family in filter(self._may_cover, map(CATALOGUE.__getitem__, anchor_names(benchmark))):
            try:
                found.append(self._source(fit_family(family, self._sample), ANCHOR_BITS, self._sample))
            except Unfit:
                continue
        return [source for source in found if source]
