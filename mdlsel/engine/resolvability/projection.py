"""The member of each candidate that is nearest to a law: an ordinary fit, to quadrature nodes as weighted rows."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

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
        self._sample = self._nodes(6)

    def _nodes(self, order: int) -> Sample:
        x, w = self._truth.panels.nodes(order, _LEAST_WEIGHT)
        whole = self._truth.law.discrete
        summary = Summary(Points(x, w * (ROWS * self._share / w.sum())), witnesses=x[:: 1 + len(x) // 64])
        return _Nodes(summary, float(whole), whole)

    @cached_property
    def dense(self) -> Cells:
        """Nodes that are close enough for model 0's grid."""
        return self._nodes(96).fine

    def floor(self, source: Named) -> float:
        """About the least divergence within a candidate, in nats."""
        own = log_likelihood(self._truth.smooth, source.sample.fine)
        return max((own - source.fit.loglik) / ROWS, 0.0) if math.isfinite(own) else 0.0

    def _source(self, fit: Fit, index_bits: float, sample: Sample) -> Named | None:
        """None where the divergence is infinite."""
        low, high = reach = self._truth.smooth.support()
        if isinstance(law := fit.law, Member):  # the nodes stop short of the truth's bounds
            moved = {"lower": lambda value: min(value, low), "upper": lambda value: max(value, high)}
            held = fit.family.fixed if fit.family else {}
            values = [
                v if name in held else moved.get(kind, float)(v)
                for (name, kind), v in zip(law.family.params.items(), law.values, strict=True)
            ]
            fit = replace(fit, law=law.family(*values))
            if not np.isfinite(values).all():
                return None
        if self._truth.escapes(fit.law):
            return None
        if self._truth.law.discrete and not fit.law.discrete:
            reach = (low + 0.49, high - 0.49)
        return Named(
            replace(fit, name=fit.name + "+mass" * bool(self._masses.weights)), index_bits, sample, self._masses, reach
        )

    def _may_cover(self, family: Family) -> bool:
        low, high = self._truth.smooth.support()
        if family.discrete and not self._truth.law.discrete:
            return False
        return family.domain in ("real", "integers") or (low >= 0 and (family.domain != "unit" or high <= 1))

    def families(self) -> list[Named]:
        entries = {entry.kind: entry for entry in self.entries if entry.family and self._may_cover(entry.family)}
        plain = Lineup(tuple(Entry(kind, entry.family, named=entry.named) for kind, entry in entries.items()))
        fits = {fit.name: fit for fit, _ in Candidates(plain, self._sample, "two-part").fitted}
        for kind, entry in entries.items():
            if entry.family and (exact := self._own(entry.family, fits.get(kind))):
                fits[kind] = exact
        found = (self._source(fit, self._code.bits(entries[kind]), self._sample) for kind, fit in fits.items())
        return [source for source in found if source]

    def _own(self, family: Family, fit: Fit | None) -> Fit | None:
        """The truth itself, if it is a member of this family. A fit would only come close to it."""
        law = self._truth.smooth
        if not (isinstance(law, Member) and law.family.name == (family.parent or family).name):
            return None
        if any(law.params[name] != value for name, value in family.fixed.items()):
            return None
        near = fit.near if fit and not fit.reduces_to else None
        loglik = log_likelihood(law, self._sample.fine)
        return Fit(family.name, law, law.params, len(family.free), loglik, 0.0, near=near, family=family)

    def mixtures(self, entry: Entry) -> Iterator[Named]:
        """Of 2, 3, ... components."""
        if MIXTURES[entry.kind] and self._truth.smooth.support()[0] < 0:
            return
        sample = self._nodes(10)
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
