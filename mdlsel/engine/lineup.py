"""The list of candidates that the user's `--family` options ask for."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from functools import lru_cache

from mdlsel.coding.index import COUNTS_WEIGHT, MASS_WEIGHT, family_weight, mixture_weight
from mdlsel.engine.settings import MODEL_0
from mdlsel.families.catalogue import CATALOGUE, MIXTURES, canonical, groups
from mdlsel.families.family import Family
from mdlsel.families.own import REGISTERED, own_families
from mdlsel.families.spec import parse_family
from mdlsel.fitting.mixture import MOST_COMPONENTS
from mdlsel.messages import MdlselError

_MIXTURE = re.compile(rf"({'|'.join(MIXTURES)})(?:-(\d{{1,6}}))?")


@dataclass(frozen=True)
class Entry:
    """A family, or a kind of mixture."""

    name: str
    family: Family | None = None
    #: The size of a mixture; None leaves it to the codelength.
    components: int | None = None
    #: Whether the sample's point masses are added.
    masses: bool = False
    #: Whether the user named it, rather than a group that it is in.
    named: bool = False

    @property
    def kind(self) -> str:
        """The name without a size or masses."""
        return self.family.name if self.family else self.name.removesuffix("+mass").rstrip("0123456789").rstrip("-")

    def weight(self, counts: float, components: int | None = None) -> float:
        own = family_weight(self.family, counts) if self.family else mixture_weight(self.components or components)
        return own * (MASS_WEIGHT if self.masses and not self.named else 1)


@dataclass(frozen=True)
class Lineup:
    entries: tuple[Entry, ...]
    #: Whether the user asked for model 0 by name.
    model0: bool = False


class IndexCode:
    """The words that name the entries of a lineup. With the default `counts`, they don't depend on the data."""

    def __init__(self, lineup: Lineup, counts: float = COUNTS_WEIGHT) -> None:
        self._counts = counts
        self._total = sum(entry.weight(counts) for entry in lineup.entries)

    def bits(self, entry: Entry, components: int | None = None) -> float:
        return math.log2(self._total / entry.weight(self._counts, components))


@lru_cache(maxsize=16)
def _parsed(specs: tuple[str | Family, ...], registered: tuple[Family, ...]) -> Lineup:
    wants_model0 = [spec for spec in specs if isinstance(spec, str) and canonical(spec).replace("-", "") == MODEL_0]
    entries: dict[str, Entry] = {}
    for spec in [spec for spec in specs if spec not in wants_model0] or ["default"]:
        for entry in _entries(spec):
            if entry.named or entry.name not in entries:
                entries[entry.name] = entry
    open_ended = {(entry.kind, entry.masses) for entry in entries.values() if not (entry.family or entry.components)}
    kept = (entry for entry in entries.values() if not (entry.components and (entry.kind, entry.masses) in open_ended))
    return Lineup(tuple(kept), bool(wants_model0))


def lineup(specs: tuple[str | Family, ...]) -> Lineup:
    """The candidates, each once. Without any, or with model 0 alone, they are the default catalogue."""
    return _parsed(specs, tuple(REGISTERED.values()))


def _entries(spec: str | Family) -> list[Entry]:
    if isinstance(spec, Family):
        return [Entry(spec.name, spec, named=True)]
    name = canonical(spec)
    if name in (known := groups()):
        members = [(member, CATALOGUE.get(member)) for member in known[name]]
        plain = [Entry(member, family) for member, family in members]
        with_masses = [Entry(f"{member}+mass", family, masses=True) for member, family in members]
        if name == "all":
            from mdlsel.families.scipy_laws import scipy_families

            plain += [Entry(family.name, family) for family in (*own_families(), *scipy_families())]
        return plain + with_masses if name in ("default", "all") else plain
    bare = re.sub(r"\+\s*mass\s*$", "", spec, flags=re.IGNORECASE)
    suffix = "+mass" * (bare != spec)
    if mixture := _MIXTURE.fullmatch(canonical(bare)):
        size = int(mixture[2]) if mixture[2] else None
        if size is not None and not 2 <= size <= MOST_COMPONENTS:
            raise MdlselError(f"a mixture has 2 to {MOST_COMPONENTS} components, not {size}")
        return [Entry(mixture[1] + (f"-{size}" if size else "") + suffix, None, size, bool(suffix), named=True)]
    family = parse_family(bare)
    return [Entry(family.name + suffix, family, masses=bool(suffix), named=True)]
