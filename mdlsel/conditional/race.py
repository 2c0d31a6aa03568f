"""Search every law, on more and more of the rows. A law that falls far behind keeps the terms that it has."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from mdlsel.coding.criteria import LN2
from mdlsel.conditional.design import Bases, Design
from mdlsel.conditional.fitting import Fitted, fit
from mdlsel.conditional.laws import Law
from mdlsel.conditional.network import grow_network
from mdlsel.conditional.rows import Rows
from mdlsel.conditional.search import Search
from mdlsel.conditional.terms import Structure
from mdlsel.fitting.fit import Unfit

FIRST_ROWS = 2000
_GROWTH = 7
NETWORK = "+network"


def stages(rows: Rows) -> list[Design]:
    """Ever larger parts of the rows, with the same bases. The last is all of them."""
    bases, sizes = Bases(rows.predictors), [FIRST_ROWS]
    while 2 * sizes[-1] * _GROWTH < len(rows):
        sizes.append(sizes[-1] * _GROWTH)
    parts = [rows.thinned(size) for size in sizes if 1.5 * size < len(rows)]
    return [Design(part, bases) for part in (*parts, rows)]


def title(fitted: Fitted) -> str:
    return fitted.law.title + (NETWORK if fitted.structure.units else "")


@dataclass
class Race:
    """The best fit of each law to all rows, and the reasons for those that have none."""

    search: Search
    fits: list[Fitted] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)

    @property
    def leader(self) -> Fitted:
        return min(self.fits, key=lambda each: (-len(each.design.rows), self.search.bits(each)))

    def run(self, designs: Sequence[Design], laws: Sequence[Law], network: bool, rival: Fitted | None = None) -> Race:
        """With a `rival`, laws that fall far behind it are dropped."""
        for law in laws:
            try:
                self.fits.append(self._first(designs[0], law))
            except Unfit as reason:
                self.skipped[law.title] = str(reason)
        if not self.fits:
            return self
        self._share()
        if network and self.search.mean is None and (grown := grow_network(self.search, self.leader)):
            self.fits.append(grown)
        for design in designs[1:]:
            self._advance(design, designs[-1], rival)
        return self

    def _first(self, design: Design, law: Law) -> Fitted:
        """Start from the best of the terms that other laws have found."""
        search = self.search
        known = sorted(self.fits, key=search.bits)
        found = [each.structure for each in known[:1] + [each for each in known if each.law.link == law.link][:1]]
        starts = []
        for structure in dict.fromkeys(search.allowed(law, each) for each in found):
            with suppress(Unfit):
                starts.append(fit(design, law, structure))
        return search.improved(
            min(starts, key=search.bits) if starts else fit(design, law, search.allowed(law, Structure()))
        )

    def _share(self) -> None:
        """Let the laws that came first try the leader's terms too."""
        search, structure = self.search, self.leader.structure
        for index, own in enumerate(self.fits[: self.fits.index(self.leader)]):
            if search.allowed(own.law, structure) != own.structure:
                with suppress(Unfit):
                    trial = fit(own.design, own.law, search.allowed(own.law, structure))
                    if search.bits(trial) < search.bits(own):
                        self.fits[index] = search.improved(trial)

    def _advance(self, design: Design, last: Design, rival: Fitted | None) -> None:
        search = self.search
        advanced: list[tuple[Fitted, bool]] = []
        if not self.fits:
            return
        leader, best = self.leader, search.bits(self.leader)
        if rival and leader.design is not rival.design:
            best = min(best, search.bits(fit(leader.design, rival.law, rival.structure, rival.theta)))
        for own in self.fits:
            rows = len(own.design.rows)
            behind = own.design is not leader.design or not self._has_a_chance(own, best, len(last.rows) / rows)
            if behind and (rival or own.structure.units):
                self.skipped[title(own)] = (
                    f"on {rows:,} of the rows its code was {search.bits(own) - best:,.0f} bits longer"
                )
            elif behind and design is not last:
                advanced.append((own, behind))
            else:
                try:
                    advanced.append((fit(design, own.law, own.structure, own.theta), behind))
                except Unfit as reason:
                    self.skipped[title(own)] = str(reason)
        # A few wild rows can turn the race around, so a law that has come to lead is searched again too.
        shortest = min((search.bits(own) for own, _ in advanced if own.design is design), default=0.0)
        self.fits = [
            own
            if behind and (own.design is not design or search.bits(own) > shortest)
            else search.improved(own, near=design is last)
            for own, behind in advanced
        ]

    def _has_a_chance(self, own: Fitted, best: float, growth: float) -> bool:
        """Whether `growth` times as many rows could make up for the bits by which a fit trails the best."""
        leader, trail = self.leader, self.search.bits(own) - best
        extra = max(0.0, self.search.model_bits(own) - self.search.model_bits(leader))
        if own.structure.units:  # each weight gains about a nat by chance
            return trail <= 0 or growth * (extra - trail - (own.k - leader.k) / LN2) > extra
        return trail - extra <= 10 + math.sqrt(len(own.design.rows)) / 2
