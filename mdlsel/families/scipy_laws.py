"""Any univariate law of scipy.stats as a family, `scipy:NAME`."""

from __future__ import annotations

import difflib
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from scipy import stats

from mdlsel.families.catalogue import CATALOGUE
from mdlsel.families.family import Family, Kind, ScipyLaw
from mdlsel.families.frame import Frame
from mdlsel.families.scipy_charts import CORNERED, ContinuousChart
from mdlsel.families.scipy_counts import discrete_fields
from mdlsel.families.scipy_formulas import Continuous, Discrete
from mdlsel.families.special import MOST_TERMS
from mdlsel.messages import MdlselError

_CIRCULAR = ("vonmises", "wrapcauchy")
#: The laws that another candidate of `all` holds, once loc and scale are free.
_HELD = {
    **{alias: family.name for family in CATALOGUE.values() if family.domain != "positive" for alias in family.aliases},
    **{name: name for name in ("uniform", "bernoulli", "poisson", "zipf")},
    **dict.fromkeys(("gamma", "chi2", "erlang"), "shifted-gamma"),
    **dict.fromkeys(("lomax", "pareto"), "scipy:genpareto"),
    "beta": "scaled-beta",
    "chi": "scipy:nakagami",
    "expon": "shifted-exponential",
    "invweibull": "gev",
    "lognorm": "shifted-lognormal",
    "mielke": "scipy:burr",
    "pearson3": "shifted-gamma or mirrored-gamma",
    "planck": "geometric",
    "reciprocal": "scipy:loguniform",
    "weibull_min": "shifted-weibull",
}
#: A fit of one of these takes seconds or minutes, because scipy's formula for its density is slow.
SLOW = (
    "gausshyper",
    "hypergeom",
    "irwinhall",
    "ksone",
    "kstwo",
    "levy_stable",
    "nct",
    "studentized_range",
    "nchypergeom_fisher",
    "nchypergeom_wallenius",
)
#: One search for these takes up to half a second on rounded data.
_COSTLY = ("dpareto_lognorm", "genhyperbolic", "geninvgauss", "ncf", "ncx2")


@cache
def _laws() -> dict[str, Any]:
    kinds = (stats.rv_continuous, stats.rv_discrete)
    return {name: law for name in sorted(stats.__all__) if isinstance(law := getattr(stats, name), kinds)}


def _refusal(name: str) -> str | None:
    """Why there is no family for this name, if there is none."""
    if name in _CIRCULAR:
        return f"scipy:{name} is a law of angles, and mdlsel fits laws on the line"
    if name == "poisson_binom":
        return "scipy:poisson_binom takes a list of probabilities, and a family's parameters are single numbers"
    if name in _laws():
        return None
    if name in stats.__all__ and type(getattr(stats, name)).__module__ == "scipy.stats._multivariate":
        return f"scipy:{name} is a multivariate law, and a family describes one column"
    near = difflib.get_close_matches(name, _laws(), 1)
    return f"scipy.stats has no law {name[:60]!r}" + (f"; did you mean scipy:{near[0]}?" if near else "")


def has_law(name: str) -> bool:
    return _refusal(name) is None


@cache
def scipy_family(name: str) -> Family:
    """The law with all its shapes free, and a continuous one with loc and scale too. A discrete one's loc is 0."""
    if refusal := _refusal(name):
        raise MdlselError(refusal)
    law = _laws()[name]
    shapes = {shape.name: _kind(name, shape) for shape in law._shape_info()}
    fields = _discrete(law, shapes) if (whole := isinstance(law, stats.rv_discrete)) else _continuous(law, shapes)
    formulas = Discrete(law) if whole else Continuous(law)

    def in_scipy(*p: float) -> ScipyLaw:
        kinds, integers = fields["params"], ("integer", "location") if whole else ("integer",)
        return name, {key: int(v) if kinds[key] in integers else v for key, v in zip(kinds, p, strict=True)}

    return Family(
        f"scipy:{name}",
        logpdf=formulas.logpdf,
        tails=formulas.tails,
        bounds=formulas.bounds,
        climbs=1 if name in SLOW else min(len(shapes) + 1, 3),
        scipy=in_scipy,
        **fields,
    )


def _continuous(law: Any, shapes: dict[str, Kind]) -> dict[str, Any]:
    chart = ContinuousChart(formulas := Continuous(law), {})
    loc: Kind = "lower" if chart.starts_at_zero else "upper" if law.b == 0 else "location"
    params: dict[str, Kind] = {**shapes, "loc": loc, "scale": "scale"}

    def when_fixed(fixed: Mapping[str, float]) -> dict[str, Any]:
        if "scale" in fixed:
            return {}
        held = ContinuousChart(formulas, fixed)
        return held.fields_around(fixed["loc"], params) if "loc" in fixed else held.fields()

    kink = "loc" if law.name in CORNERED else None
    return {"params": params, "poles": chart.poles, "kink": kink, "when_fixed": when_fixed, **chart.fields()}


def _discrete(law: Any, shapes: dict[str, Kind]) -> dict[str, Any]:
    def objection(f: Frame) -> str | None:
        """Some laws take time in proportion to the counts."""
        too_large = (Discrete(law).summed or law.name in ("zipfian", "hypergeom", "skellam")) and np.abs(
            f.x
        ).max() > MOST_TERMS / 10
        return f"it is limited to counts of {MOST_TERMS // 10:,}" if too_large else None

    signed = law.name == "randint" or "integer" not in shapes.values()
    fields = {"params": {**shapes, "loc": "location"}, "domain": "integers" if signed else "counts"}
    limit = {"objection": objection}
    return {**fields, **limit, "fixed": {"loc": 0.0}, "when_fixed": lambda fixed: limit, **discrete_fields(law)}


def _kind(name: str, shape: Any) -> Kind:
    if shape.integrality and name != "nbinom":
        return "integer"
    low, high = shape.endpoints
    if (low, high) == (0, 1):
        return "probability"
    return "shape" if low >= 0 and not shape.inclusive[0] else "real"


@cache
def scipy_families() -> tuple[Family, ...]:
    """The laws that `all` adds. Those that are held twice or are slow carry that as their objection."""
    return tuple(_unasked(name) for name in _laws() if has_law(name))


def _unasked(name: str) -> Family:
    family = scipy_family(name)
    if name in _HELD:
        return replace(family, objection=lambda f: f"its laws take part as {_HELD[name]}")
    if name in SLOW:
        return replace(family, objection=lambda f: f"it is too slow to fit unasked: name it with -f scipy:{name}")
    return replace(family, climbs=1 if name in _COSTLY else min(family.climbs, 2))
