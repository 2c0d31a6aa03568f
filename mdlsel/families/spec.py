"""Read a SPEC: `gamma`, `norm`, `gamma(shape=2)`, `scipy:ncx2`, or a mixture of fully stated laws."""

from __future__ import annotations

import difflib
import math
import re

import numpy as np

from mdlsel.arrays import ignoring_overflow
from mdlsel.families.catalogue import MIXTURES, by_name, canonical, groups
from mdlsel.families.composite import Mixture
from mdlsel.families.distribution import Distribution
from mdlsel.families.family import Family
from mdlsel.families.fixing import fix
from mdlsel.families.own import own_family, own_names
from mdlsel.messages import MdlselError

_LONGEST = 10_000
_NUMBER = r"(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_CALL = re.compile(r"([^()]*)(?:\(([^()]*)\))?", re.ASCII)
_VALUE = re.compile(rf"([-+]?{_NUMBER})(?:/({_NUMBER}))?", re.ASCII)
_TERM = re.compile(rf"(?:({_NUMBER}(?:/{_NUMBER})?)\*)?([^()*+]+\([^()]*\))(?:\+(?!$)|$)", re.ASCII)
#: Other names for a parameter. They apply only where the family has no parameter of that name.
_SYNONYMS = {
    "mean": ("mu", "loc", "location"),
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
#: Other names that hold in one family alone.
_OWN_SYNONYMS = {"poisson": ("mean", ("lambda", "lam")), "inverse-gaussian": ("shape", ("lambda", "lam"))}
#: Aliases under which the same numbers mean another law, with scipy's name for that one.
_OTHER_PARAMETERS = {
    **{name: name for name in ("genextreme", "pearson3", "lognorm", "invgauss", "wald", "gengamma", "randint")},
    **{name: name for name in ("triang", "exponnorm")},
    **dict.fromkeys(("weibull-max", "mirrored-weibull"), "weibull_max"),
}


def parse_family(spec: str) -> Family:
    """One family, with any parameters that the SPEC sets."""
    match = _CALL.fullmatch(_compact(spec))
    if not match:
        raise MdlselError(f"can't read the family {_shown(spec)}: write it as gamma or gamma(shape=2)")
    family = find_family(match[1])
    if not match[2]:
        return family
    if other := _OTHER_PARAMETERS.get(canonical(match[1])):
        raise MdlselError(
            f"{canonical(match[1])} stands for {family.name}, which has other parameters: "
            f"write {family.name}({', '.join(family.params)}), or scipy:{other}(...) for scipy's"
        )
    values = _arguments(family, match[2].split(","))
    for name, value in values.items():
        if problem := family.invalid(name, value):
            raise MdlselError(f"in {_shown(spec)}, {problem}")
        # Far out, some of scipy's compiled formulas take hours or abort the process.
        if (
            family.name.startswith("scipy:")
            and name not in ("loc", "scale")
            and value
            and not 1e-6 <= abs(value) <= 1e7
        ):
            raise MdlselError(f"in {_shown(spec)}, {name} has to be 0, or between 1e-6 and 1e7 in size")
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
    if min(weights) < 1 and abs(sum(weights) - 1) > 0.011:
        raise MdlselError(f"the weights in {_shown(spec)} add up to {sum(weights):.4g}, not 1")
    if len({part.discrete for part in parts}) > 1:
        raise MdlselError(f"{_shown(spec)} mixes counts with continuous laws")
    return parts[0] if len(parts) == 1 else Mixture(tuple(weight / sum(weights) for weight in weights), tuple(parts))


def find_family(name: str) -> Family:
    """The family of this name or alias, in any letter case and in British or American spelling."""
    if name.lower().startswith("scipy:"):
        from mdlsel.families.scipy_laws import scipy_family

        return scipy_family(name[6:].lower())
    wanted = canonical(name)
    if family := by_name().get(wanted) or own_family(wanted):
        return family
    if wanted in groups() or wanted.startswith(tuple(MIXTURES)):
        raise MdlselError(f"{_shown(name)} can't stand here: it is not a single family with parameters to set")
    raise MdlselError(f"there is no family {_shown(name)}; {_hint(wanted)}")


def _hint(wanted: str) -> str:
    from mdlsel.families.scipy_laws import has_law

    if has_law(in_scipy := wanted.replace("-", "_")):
        return f"for the law of that name in scipy.stats, write scipy:{in_scipy}"
    near = difflib.get_close_matches(wanted[:60], [*by_name(), *own_names(), *MIXTURES, *groups()], 1)
    names = [by_name()[name].name if name in by_name() else name for name in near]
    return "".join(f"did you mean {name}? " for name in names) + "`mdlsel families` lists them"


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
        value, key = _number(text), key or (names[place] if place < len(names) else "")
        if key.lower() == "rate" and value and family.name.removeprefix("shifted-") in ("exponential", "gamma"):
            key, value = "scale", 1 / value
        name = _parameter(family, key)
        if name is None:
            extra = f"no parameter {_shown(key)}" if key else f"only {len(names)} parameters"
            raise MdlselError(f"{family.name} has {extra}; it takes {', '.join(names)}")
        if name in values:
            raise MdlselError(f"{name} of {family.name} is given twice")
        values[name] = value
    return values


def _parameter(family: Family, key: str) -> str | None:
    """The parameter that this key names: as it is written, in another letter case, or by a synonym."""
    special, others = _OWN_SYNONYMS.get(re.sub("^(zero-[a-z]+|hurdle)-", "", family.name), ("", ()))
    matches = (
        [name for name in family.params if name == key]
        or [name for name in family.params if name.lower() == key.lower()]
        or [name for name in family.params if key.lower() in (*_SYNONYMS.get(name, ()), *others * (name == special))]
    )
    return matches[0] if matches else None


def _number(text: str) -> float:
    match = _VALUE.fullmatch(text)
    if not match or not float(match[2] or 1):
        raise MdlselError(f"{_shown(text)} is not a number")
    return float(match[1]) / float(match[2] or 1)


def _shown(text: str) -> str:
    return repr(text if len(text) <= 60 else text[:59] + "…")
