"""Fit a list of candidates. Each ends as a fit or with the reason why it was skipped."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from mdlsel.coding.criteria import LN2, parameter_bits
from mdlsel.coding.index import COUNTS_WEIGHT, counts_weight
from mdlsel.engine.lineup import Entry, IndexCode, Lineup
from mdlsel.engine.models import room_bits
from mdlsel.engine.ranking import Skipped
from mdlsel.families.catalogue import CATALOGUE, LIMITS, MIXTURES
from mdlsel.families.family import Family
from mdlsel.fitting.fit import Fit, Unfit
from mdlsel.fitting.masses import with_masses
from mdlsel.fitting.mixture import grow_mixtures
from mdlsel.fitting.parametric import Beaten, fit_family
from mdlsel.sample.sample import Sample

#: A family has to gain this many nats over a limit of its own, or it reduces to it.
LEAST_GAIN = 0.1
#: A mixture that is within so many bits of the best candidate is always grown further.
_CLOSE_BITS = 12


class Indexed(NamedTuple):
    """A fit at its maximum likelihood, and the bits that name it among the candidates."""

    fit: Fit
    index_bits: float


class _Fits:
    """The families on one sample, each fitted once, however many others have it as a limit."""

    def __init__(self, sample: Sample) -> None:
        self.sample = sample
        self._known: dict[Family, Fit | Unfit] = {}

    def get(self, family: Family) -> Fit:
        """The fit, or that of the limit to which the family reduces."""
        if family not in self._known:
            try:
                self._known[family] = self._fit(family)
            except Unfit as error:
                self._known[family] = error
        if isinstance(outcome := self._known[family], Unfit):
            raise outcome
        return outcome

    def optional(self, name: str) -> Fit | None:
        try:
            return self.get(CATALOGUE.get(name) or LIMITS[name])
        except Unfit:
            return None

    def _fit(self, family: Family) -> Fit:
        limits = [fit for name in family.limits if (fit := self.optional(name)) and not fit.reduces_to]
        best = max((limit.loglik for limit in limits), default=-math.inf)
        with suppress(Beaten):
            fit = fit_family(family, self.sample, best + LEAST_GAIN)
            if fit.loglik >= best + LEAST_GAIN:
                return fit
        near = [limit for limit in limits if limit.loglik + LEAST_GAIN > best]
        limit = min(near, key=lambda each: (each.k, -each.loglik))
        # One bit says that the parameters lie at the border.
        nats = limit.parameter_nats + LN2
        return replace(limit, name=family.name, k=len(family.free), parameter_nats=nats, reduces_to=limit.name)


class Candidates:
    """The outcome of every entry of a lineup on a sample."""

    def __init__(self, lineup: Lineup, sample: Sample, criterion: str) -> None:
        self._sample, self._criterion = sample, criterion
        self._code = IndexCode(lineup, COUNTS_WEIGHT if criterion == "two-part" else counts_weight(sample))
        self._names = {entry.name for entry in lineup.entries}
        self._has_continuous = not all(entry.family and entry.family.discrete for entry in lineup.entries)
        self._plain = _Fits(sample)
        self._room: tuple[Fit | None, float] = (None, 0.0)
        self.fitted: list[Indexed] = []
        self.skipped: list[Skipped] = []
        entries = [entry for entry in lineup.entries if sample.masses or entry.named or not entry.masses]
        for entry in sorted(entries, key=lambda entry: entry.family is None):
            if entry.family:
                self._add_family(entry, entry.family)
            else:
                self._add_mixtures(entry)

    @cached_property
    def _rest(self) -> _Fits:
        return _Fits(self._sample.without(self._sample.masses))

    def _fits_for(self, entry: Entry) -> _Fits:
        if entry.masses and not self._sample.masses:
            raise Unfit("no value is repeated often enough to be a point mass")
        return self._rest if entry.masses else self._plain

    def _add_family(self, entry: Entry, family: Family) -> None:
        sample, suffix = self._sample, "+mass" * entry.masses
        try:
            if family.discrete and not entry.named and sample.whole:
                # A count and a continuous value that are censored at the same end are half a cell apart.
                if sample.censored and self._has_continuous and "bins" not in dict(sample.notes):
                    raise Unfit("count families take censored rows only when they are named, as by -f counts")
                if entry.masses and sample.masses == (0,):
                    raise Unfit("the zero-inflated and hurdle families cover counts with extra zeros")
            fits = self._fits_for(entry)
            fit = fits.get(family)
            if fit.reduces_to and fit.reduces_to + suffix in self._names:
                raise Unfit(f"it reduces to {fit.reduces_to}{suffix}")
            if (twin := self._twin(family, fit, fits)) and twin + suffix in self._names:
                raise Unfit(f"its best fit is the same law as {twin}{suffix}")
            self._add(with_masses(fit, fits.sample, sample) if entry.masses else fit, entry)
        except Unfit as error:
            self.skipped.append(Skipped(entry.name, str(error)))

    def _twin(self, family: Family, fit: Fit, fits: _Fits) -> str | None:
        """The other family under whose name this law is reported, if that one's fit is as good."""
        if fit.reduces_to:
            return None
        name, margin = family.twin(*fit.params.values()) if family.twin else None, LEAST_GAIN
        if family.name == "uniform" and fits.sample.whole and not fits.sample.censored:
            name, margin = "discrete-uniform", 2.0  # they differ only by parts of the two end cells
        other = fits.optional(name) if name else None
        return name if other and other.loglik + margin > fit.loglik else None

    def _add(self, fit: Fit, entry: Entry, components: int | None = None) -> None:
        if self._criterion == "aicc" and self._sample.n <= fit.k + 1:
            raise Unfit(f"aicc needs more than {fit.k + 1:g} rows for {fit.k:g} parameters")
        self.fitted.append(Indexed(fit, self._code.bits(entry, components)))

    def _bits(self, candidate: Indexed) -> float:
        fit = candidate.fit
        index = candidate.index_bits if self._criterion in ("mdl", "two-part") else 0.0
        return index + parameter_bits(self._criterion, fit.k, self._sample.n, fit.parameter_nats) - fit.loglik / LN2

    def _mixtures(self, entry: Entry) -> Iterator[tuple[int, Fit]]:
        sample = self._fits_for(entry).sample
        for size, fit in enumerate(grow_mixtures(sample, MIXTURES[entry.kind]), 2):
            if entry.components in (None, size):
                yield size, with_masses(fit, sample, self._sample) if entry.masses else fit

    def _add_mixtures(self, entry: Entry) -> None:
        """Add components until two in a row bring no gain, or the mixture clearly won't catch up."""
        size, lengths = 1, []
        try:
            for size, fit in self._mixtures(entry):
                self._add(fit, entry, size)
                lengths.append(self._bits(self.fitted[-1]))
                if entry.components or min(lengths) < min(lengths[-2:]):
                    return
                gain = lengths[-2] - lengths[-1] if size > 2 else math.inf
                if not self._can_catch_up(fit, lengths[-1], gain):
                    return
        except Unfit as error:
            name = entry.name if size == 1 or entry.components else f"{entry.kind}-{size + 1}" + "+mass" * entry.masses
            self.skipped.append(Skipped(name, str(error)))

    def _can_catch_up(self, mixture: Fit, length: float, gain: float) -> bool:
        """Whether more components could make this mixture the best candidate. `gain` is what the last one brought."""
        best = min(self.fitted, key=self._bits)
        behind = length - self._bits(best)
        if behind < _CLOSE_BITS:
            return True
        if best.fit is not self._room[0]:
            self._room = best.fit, room_bits(best.fit.law, self._sample)
        # To win, it has to fit better than the best does by more than its further parameters cost.
        costlier = behind + (mixture.loglik - best.fit.loglik) / LN2
        return self._room[1] > costlier and behind < _CLOSE_BITS + 2 * max(gain, 0) + self._room[1] / 2
