"""Read a SPEC: `gamma`, `norm`, `gamma(shape=2)`, `scipy:ncx2`, or a mixture of fully stated laws."""

from __future__ import annotations

import difflib
import math
import re

import numpy as np

from mdlsel.arrays import ignoring_overflow
from mdlsel.families.catalogue import CATALOGUE, LIMITS, MIXTURES, groups
from mdlsel.families.composite import Mixture
from mdlsel.families.distribution import Distribution
from mdlsel.families.family import Family
from mdlsel.families.fixing import fix
from mdlsel.messages import MdlselError

_LONGEST = 10_000
_NUMBER = r"(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_CALL = re.compile(r"([^()]*)(?:\(([^()]*)\))?", re.ASCII)
_VALUE = re.compile(rf"([-+]?{_NUMBER})(?:/({_NUMBER}))?", re.ASCII)
_TERM = re.compile(rf"(?:({_NUMBER}(?:/{_NUMBER})?)\*)?([^()*+]+\([^()]*\))(?:\+(?!$)|$)", re.ASCII)
#: Other names for a parameter. They apply only where the family has no parameter of that name.
_SYNONYMS = {
    "mean": ("mu", "loc", "location", "lambda", "lam"),
    "sd": ("sigma", "scale", "std"),
    "location": ("loc", "mu"),
    "df": ("nu", "dof"),
    "mu": ("meanlog",),
    "sigma": ("sdlog",),
    "a": ("alpha", "shape1"),
    "b": ("beta", "shape2"),
    "low": ("min",),
    "high": ("max",),
}


def parse_family(spec: str) -> Family:
    """One family, with any parameters that the SPEC sets."""
    match = _CALL.fullmatch(_compact(spec))
    if not match:
        raise MdlselError(f"can't read the family {_shown(spec)}: write it as gamma or gamma(shape=2)")
    family = find_family(match[1])
    if not match[2]:
        return family
    values = _arguments(family, match[2].split(","))
    for name, value in values.items():
        if problem := family.invalid(name, value):
            raise MdlselError(f"in {_shown(spec)}, {problem}")
    family = fix(family, values)
    if not family.free:
        _check_law(family(), spec)
    return family


def parse_law(spec: str) -> Distribution:
    """A law with all its parameters given, or a weighted sum of such: `0.3*normal(0,1) + 0.7*gamma(2,1)`."""
    text, weights, parts, position = _compact(spec), [], [], 0
    while match := _TERM.match(text, position):
        weights.append(_number(match[1] or "1"))
        parts.append(_stated(match[2]))
        position = match.end()
    if position < len(text) or not parts:
        if _CALL.fullmatch(text):
            return _stated(text)
        raise MdlselError(f"can't read the law {_shown(spec)}: write it as 0.3*normal(0,1) + 0.7*gamma(2,1)")
    if not (min(weights) > 0 and sum(weights) < math.inf):
        raise MdlselError(f"the weights in {_shown(spec)} have to be positive")
    if len({part.discrete for part in parts}) > 1:
        raise MdlselError(f"{_shown(spec)} mixes counts with continuous laws")
    return parts[0] if len(parts) == 1 else Mixture(tuple(weight / sum(weights) for weight in weights), tuple(parts))


def find_family(name: str) -> Family:
    """The family of this name or alias, in any letter case and in British or American spelling."""
    if name.lower().startswith("scipy:"):
        from mdlsel.families.scipy_laws import scipy_family

        return scipy_family(name[6:].lower())
    wanted, known = canonical(name), {**CATALOGUE, **LIMITS}
    names = {canonical(alias): family for family in known.values() for alias in family.aliases}
    names |= {canonical(family.name): family for family in known.values()}
    if wanted in names:
        return names[wanted]
    near = difflib.get_close_matches(wanted, [*names, *MIXTURES, *groups()], 1)
    hint = f"did you mean {names[near[0]].name if near[0] in names else near[0]}? " if near else ""
    raise MdlselError(f"there is no family {_shown(name)}; {hint}`mdlsel families` lists them")


def canonical(name: str) -> str:
    return re.sub(r"[\s_–]+", "-", name.strip().lower()).replace("ized", "ised").replace("é", "e")


def _compact(spec: str) -> str:
    if len(spec) > _LONGEST:
        raise MdlselError(f"a SPEC has at most {_LONGEST:,} characters")
    return re.sub(r" ?([(),=*+/:]) ?", r"\1", " ".join(spec.replace("−", "-").split()))


def _stated(spec: str) -> Distribution:
    family = parse_family(spec)
    if family.name.startswith("scipy:"):  # as in scipy, loc and scale have defaults
        family = fix(family, {name: value for name, value in (("loc", 0), ("scale", 1)) if name in family.free})
    if family.free:
        raise MdlselError(f"{_shown(spec)} needs a value for {' and '.join(family.free)}")
    return _check_law(family(), spec)


@ignoring_overflow()
def _check_law(law: Distribution, spec: str) -> Distribution:
    low, high = law.support()
    if not (low < high or (law.discrete and low == high)) or not np.exp(law.logpdf(law.median())) > 0:
        raise MdlselError(f"the parameters of {_shown(spec)} describe no distribution")
    return law


def _arguments(family: Family, arguments: list[str]) -> dict[str, float]:
    names, values = list(family.params), {}
    for place, argument in enumerate(arguments):
        key, _, text = argument.rpartition("=")
        value, key = _number(text), key.lower() or (names[place] if place < len(names) else "")
        if key == "rate" and "scale" in names and family.domain == "positive" and value:
            key, value = "scale", 1 / value
        name = key if key in names else next((own for own in names if key in _SYNONYMS.get(own, ())), None)
        if name is None:
            extra = f"no parameter {_shown(key)}" if key else f"only {len(names)} parameters"
            raise MdlselError(f"{family.name} has {extra}; it takes {', '.join(names)}")
        if name in values:
            raise MdlselError(f"{name} of {family.name} is given twice")
        values[name] = value
    return values


def _number(text: str) -> float:
    match = _VALUE.fullmatch(text)
    if not match or not float(match[2] or 1):
        raise MdlselError(f"{_shown(text)} is not a number")
    return float(match[1]) / float(match[2] or 1)


def _shown(text: str) -> str:
    return repr(text if len(text) <= 60 else text[:59] + "…")
