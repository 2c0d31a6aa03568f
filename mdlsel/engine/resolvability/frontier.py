"""R_n = min over q of L(q)/n + D(p‖q) (Barron and Cover 1991, 1.3), for every n at once.

Each law q is a line L + n·D, and n·R_n is the lower envelope of the lines. Searches at a few n collect the laws that
matter. A law that they miss can only make R_n come out too large, so every bound that rests on it still holds.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from mdlsel.arrays import ignoring_overflow
from mdlsel.coding.criteria import LN2
from mdlsel.coding.index import CANDIDATES_BITS, MODEL_0_BITS
from mdlsel.coding.words import word
from mdlsel.engine.lineup import lineup
from mdlsel.engine.resolvability.divergence import Truth
from mdlsel.engine.resolvability.projection import ROWS, Projections
from mdlsel.engine.resolvability_plan import LARGEST_N
from mdlsel.engine.settings import MODEL_0, Settings
from mdlsel.engine.two_part.named import Description, Named
from mdlsel.engine.two_part.sequences import Sequences
from mdlsel.families.distribution import Distribution

#: A candidate whose divergence is below this many bits has the truth among its members, as far as a fit can tell.
_HOLDS = 1e-9
#: The parameters of a mixture are no shorter than this on average.
_MIXTURE_WORD = 4.0
#: Nor is any word of model 0, with a reference, a basis and a coefficient.
_SHORTEST_TILT = 16.0


class Line(NamedTuple):
    """A law on the list: the length of its word, and its divergence from the truth in bits a value."""

    name: str
    text: str
    params: Mapping[str, float]
    law: Distribution
    bits: float
    divergence_bits: float

    def total(self, n: float) -> float:
        return self.bits + n * self.divergence_bits


class Switch(NamedTuple):
    """From `n` rows on, another model attains R_n."""

    n: int
    before: Line
    after: Line


class Scope(NamedTuple):
    """Which parts of the list take part."""

    candidates: bool
    model0: bool

    @classmethod
    def of(cls, settings: Settings) -> Scope:
        """Named families stand alone, unless model 0 or one of its lists is named too."""
        by_name = lineup(settings.families).model0
        only_model0 = by_name and all(lineup((spec,)).model0 for spec in settings.families)
        return cls(not only_model0, by_name or not settings.families or settings.benchmark != "auto")


@dataclass(eq=False)
class _Record:
    """The totals that one part of the list has reached. They rise with n by at least `floor` bits a row."""

    floor: float
    totals: dict[float, float] = field(default_factory=dict)

    def least(self, n: float) -> float:
        return max(total + (n - at) * self.floor for at, total in self.totals.items() if at <= n)


class Frontier:
    """The lines that have been found for one truth."""

    @ignoring_overflow()
    def __init__(self, truth: Truth, settings: Settings) -> None:
        self._truth, self._settings, self._scope = truth, settings, Scope.of(settings)
        self._projections = Projections(truth, lineup(settings.families))
        self._records: dict[Named, _Record] = {}
        for source in self._projections.families():
            self._admit(source)
        mixtures = [entry for entry in self._projections.entries if not entry.family and self._scope.candidates]
        self._growing: dict[Iterator[Named], list[Named]] = {self._projections.mixtures(each): [] for each in mixtures}
        self._tilts = _Record(0.0, {0.0: _SHORTEST_TILT})
        self._divergences: dict[tuple[object, ...], float] = {}
        self._explored: set[tuple[float, bool]] = set()
        exact = [source for source, record in self._records.items() if not record.floor and self._scope.candidates]
        self.lines = [self._line(source.in_full(), CANDIDATES_BITS) for source in exact]
        self.lines = [line for line in self.lines if math.isfinite(line.total(1))]

    def _admit(self, source: Named) -> None:
        words = sum(min(word(0.0, within).bits, word(1.0, within).bits) for within in source.form.ranges)
        self._records[source] = _Record(self._projections.floor(source) / LN2, {0.0: source.index_bits + words})

    @property
    def holders(self) -> set[str]:
        return {source.fit.name for source, record in self._records.items() if record.floor < _HOLDS}

    def _divergence(self, description: Description) -> float:
        key = (description.text, *description.params.values())
        if key not in self._divergences:
            self._divergences[key] = self._truth.divergence(description.law)
        return self._divergences[key]

    def _line(self, description: Description, first_word: float) -> Line:
        name, text, params, law = description.name, description.text, description.params, description.law
        return Line(name, text, params, law, first_word + description.bits, self._divergence(description) / LN2)

    def _total(self, n: float) -> float:
        return min((line.total(n) for line in self.lines), default=math.inf)

    def _search(self, source: Named, n: float) -> None:
        description = source.shortest(n / ROWS, 3 if source.form.size < 4 else 2)
        line = description and self._line(description, CANDIDATES_BITS)
        if line and math.isfinite(line.divergence_bits):
            self._records[source].totals[n] = line.total(n)
            self.lines += [line] * self._scope.candidates

    def _least(self, source: Named, n: float) -> float:
        """What a search can reach at best.

        A mixture is slow to round. Unless it holds the truth, with simple values perhaps, the refined length stands
        in for its words.
        """
        record = self._records[source]
        if source.form.size == 1 or record.floor < _HOLDS:
            return record.least(n)
        refined = source.fit.parameter_nats / LN2 + source.fit.k / 2 * math.log2(n / ROWS)
        return max(record.least(n), source.index_bits + max(refined, _MIXTURE_WORD * source.fit.k) + n * record.floor)

    @ignoring_overflow()
    def explore(self, n: float, thorough: bool = True) -> None:
        """Search the parts of the list that could attain R_n. It is quickest to go from small n to large.

        A search that is not `thorough` tries no new mixtures, and only the leading sequence of model 0.
        """
        if {(n, thorough), (n, True)} & self._explored:
            return
        self._explored.add((n, thorough))
        self._search_among([source for source in self._records if source.form.size == 1], n)
        if self._scope.model0 and self._tilts.least(n) < self._total(n):
            self._tilt(n, thorough or len(self._tilts.totals) == 1)
        for sizes in list(self._growing) * thorough:
            self._grow(sizes, n)
        mixtures = [source for source in self._records if source.form.size > 1]
        self._search_among(sorted(mixtures, key=lambda each: self._least(each, n))[: 1 + thorough], n)

    def _search_among(self, sources: list[Named], n: float) -> None:
        best = self._total(n) if self._scope.candidates else math.inf
        for source in sorted(sources, key=lambda each: self._least(each, n)):
            if self._least(source, n) < best:
                self._search(source, n)
                best = min(best, self._records[source].totals.get(n, math.inf))

    def _grow(self, sizes: Iterator[Named], n: float) -> None:
        """Add components while each does better than the last, and there is an error left that could pay for more."""
        grown = self._growing[sizes]
        while sizes in self._growing:
            totals = [self._least(source, n) for source in grown[-2:]]
            error = n * min((self._records[source].floor for source in grown[-1:] or self._records), default=math.inf)
            component = 3 * _MIXTURE_WORD
            if error < (component if grown else 1) or (2 + len(grown)) * component > self._total(n):
                return
            if grown and (totals[-1] > totals[0] or totals[-1] - error + component > self._total(n)):
                return
            if len(grown) > 1 and totals[-1] - 4 * (totals[0] - totals[-1]) > self._total(n):  # gaining too slowly
                return
            if source := next(sizes, None):
                self._admit(source)
                grown.append(source)
            else:
                del self._growing[sizes]

    @cached_property
    def _sequences(self) -> tuple[Sequences, list[Named]]:
        benchmark, projections = self._settings.benchmark, self._projections
        sequences = Sequences(benchmark, lambda each: -ROWS * self._divergence(each), lambda _: projections.dense)
        return sequences, projections.anchors(benchmark)

    def _tilt(self, n: float, thorough: bool) -> None:
        sequences, anchors = self._sequences
        if thorough:
            reached = {source: record.totals[n] for source, record in self._records.items() if n in record.totals}
            leaders = sorted(reached or self._records, key=lambda each: self._least(each, n))
            # The first look is at small dimensions. Larger ones can gain only where some error is left.
            best = self.best(n)
            beat = best.total(n) + 3 * n * best.divergence_bits if best and best.name != MODEL_0 else math.inf
            tilted = sequences.shortest(leaders[:1], anchors, n / ROWS, beat)
        else:
            tilted = sequences.again(n / ROWS)
        lines = [line for each in tilted if math.isfinite((line := self._line(each, MODEL_0_BITS)).divergence_bits)]
        if thorough:
            self._tilts.totals[n] = min((line.total(n) for line in lines), default=self._total(n))
        self.lines += lines

    def best(self, n: float) -> Line | None:
        """The law that attains R_n among those found. None where every divergence is infinite."""
        return min(self.lines, key=lambda line: (line.total(n), line.bits), default=None)

    def hellinger2_bound(self, n: float) -> float:
        """min 2·L/n + D in nats, which bounds E ∫(√p - √p̂)² for λ = 2 (Barron, Huang, Li and Luo)."""
        return LN2 * self._total(n / 2) / (n / 2)

    def switches(self, first: float, last: float) -> list[Switch]:
        """Where the model changes. Each place is searched again, as a third law may lie below the crossing."""
        for _ in range(2):
            for switch in self._crossings(first, last):
                self.explore(switch.n, thorough=False)
        return self._crossings(first, last)

    def _crossings(self, n: float, last: float) -> list[Switch]:
        found, line = [], self.best(n)
        while line:
            flatter = [other for other in self.lines if other.divergence_bits < line.divergence_bits]
            meets = [(other.bits - line.bits) / (line.divergence_bits - other.divergence_bits) for other in flatter]
            n = max(math.floor(min(meets, default=last)) + 1, n + 1)
            if n > last or (following := self.best(n)) is None:
                break
            if following.name != line.name:
                found.append(Switch(int(n), line, following))
            line = following
        return found

    def rows_for(self, accuracy: float) -> int | None:
        """The least n from which the Hellinger bound is at most `accuracy`, or None if that is beyond `LARGEST_N`."""

        def needed() -> float:
            slacks = ((line.bits, accuracy / LN2 - line.divergence_bits) for line in self.lines)
            return min((2 * bits / slack for bits, slack in slacks if slack > 0), default=math.inf)

        n = 10.0
        while n < min(needed(), LARGEST_N):
            self.explore(n)
            n *= 10
        for _ in range(3):
            self.explore(min(needed(), LARGEST_N) / 2)
        return math.ceil(needed()) if needed() <= LARGEST_N else None
