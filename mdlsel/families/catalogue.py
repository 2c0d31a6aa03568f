"""The registry of families, and its groups."""

import re
from functools import cache

import numpy as np

from mdlsel.families import bounded, counts, positive, real
from mdlsel.families.combinators import hurdle, mirrored, shifted, zero_inflated, zero_truncated
from mdlsel.families.family import Family

_PLAIN = {family.name: family for module in (real, positive, bounded, counts) for family in module.FAMILIES}
_POISSON, _NEGATIVE_BINOMIAL = _PLAIN["poisson"], _PLAIN["negative-binomial"]

_SHIFTED = (
    shifted(_PLAIN["exponential"], rarity=1),
    shifted(_PLAIN["gamma"], limits=("normal",), rarity=1, aliases=("pearson3",)),
    shifted(_PLAIN["weibull"], limits=("mirrored-gumbel",), rarity=1),
    shifted(_PLAIN["lognormal"], limits=("normal",), rarity=1),
    mirrored(_PLAIN["exponential"], scipy=lambda scale, end: ("weibull_max", {"c": 1.0, "loc": end, "scale": scale})),
    mirrored(
        _PLAIN["gamma"],
        limits=("normal",),
        scipy=lambda shape, scale, end: (
            "pearson3",
            {"skew": -2 / np.sqrt(shape), "loc": end - shape * scale, "scale": scale * np.sqrt(shape)},
        ),
    ),
    mirrored(_PLAIN["lognormal"], limits=("normal",)),
)
_WITH_ZEROS = (
    zero_inflated(_POISSON, limits=("poisson",), rarity=1, aliases=("zip",)),
    zero_inflated(
        _NEGATIVE_BINOMIAL,
        limits=("poisson", "negative-binomial", "zero-inflated-poisson"),
        rarity=1,
        aliases=("zinb",),
    ),
    hurdle(_POISSON),
    hurdle(_NEGATIVE_BINOMIAL, limits=("hurdle-poisson",)),
    zero_truncated(_POISSON, limits=("poisson",)),
    zero_truncated(
        _PLAIN["geometric"], scipy=lambda p: ("geom", {"p": p}), limits=("geometric",), rarity=1, aliases=("geom",)
    ),
    zero_truncated(_NEGATIVE_BINOMIAL, limits=("zero-truncated-poisson", "log-series", "negative-binomial")),
)

#: The families of a default run, in the order in which they are listed.
CATALOGUE: dict[str, Family] = {
    family.name: family
    for family in (*real.FAMILIES, *positive.FAMILIES, *_SHIFTED, *bounded.FAMILIES, *counts.FAMILIES, *_WITH_ZEROS)
}

#: Families that are fitted only as another's limit, or when they are named.
LIMITS: dict[str, Family] = {
    family.name: family for family in (shifted(_PLAIN["half-normal"]), mirrored(_PLAIN["half-normal"]))
}

#: Mixtures, with whether their components are normal in ln x.
MIXTURES = {"normal-mixture": False, "lognormal-mixture": True}


def canonical(name: str) -> str:
    """A name in lower case, with hyphens, in British spelling."""
    return re.sub(r"[\s_–]+", "-", name.strip().lower()).replace("ized", "ised").replace("é", "e")


@cache
def by_name() -> dict[str, Family]:
    """The built-in families, under the canonical form of each name and alias."""
    families = (*CATALOGUE.values(), *LIMITS.values())
    return {canonical(name): family for family in families for name in (family.name, *family.aliases)}


def groups() -> dict[str, tuple[str, ...]]:
    """The names that stand for several candidates. `all` also brings in the laws of scipy.stats."""

    def having(*domains: str) -> tuple[str, ...]:
        return tuple(name for name, family in CATALOGUE.items() if family.domain in domains)

    return {
        "default": (*CATALOGUE, *MIXTURES),
        "all": (*CATALOGUE, *MIXTURES),
        "single": tuple(CATALOGUE),
        "mixtures": tuple(MIXTURES),
        "continuous": having("real", "positive", "unit"),
        "real": tuple(family.name for family in real.FAMILIES),
        "positive": having("positive"),
        "bounded": tuple(family.name for family in bounded.FAMILIES),
        "counts": having("counts", "integers"),
        "extremes": ("gev", "gumbel", "mirrored-gumbel", "frechet", "weibull", "generalised-pareto", "lomax", "pareto"),
    }
