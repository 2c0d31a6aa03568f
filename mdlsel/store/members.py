"""A family's member in a model file: the family by its name, and the parameters by theirs."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from mdlsel.families.catalogue import CATALOGUE, LIMITS
from mdlsel.families.combinators import placed
from mdlsel.families.family import Family, Member
from mdlsel.messages import MdlselError
from mdlsel.store.fields import Damaged, Fields, Json

_BUILT_IN = CATALOGUE | LIMITS
_UNMOVED = (0.0, 1.0)
_CHECKED_SHARES = (0.1, 0.3, 0.5, 0.7, 0.9)


def dump_member(law: Member) -> Json:
    family = law.family
    node: Json = {"kind": "family", "family": family.name, "params": law.params}
    if family.place != _UNMOVED:
        node |= {"origin": float(family.place[0]), "width": float(family.place[1])}
    if _is_built_in(law):
        return node
    # The formulas are someone else's and may change, so the file keeps enough to notice it.
    x = np.unique(law.ppf(_CHECKED_SHARES))
    cdf = law.cdf(x)
    known = np.isfinite(x) & np.isfinite(cdf)
    return node | {"kind": "outside-family", "check": {"x": x[known].tolist(), "cdf": cdf[known].tolist()}}


def _is_built_in(law: Member) -> bool:
    """Whether the catalogue has this law under this name, which a user's family may have borrowed."""
    own, listed = law.family, _BUILT_IN.get(law.family.name)
    if listed is None or list(listed.params) != list(own.params):
        return False
    if own.logpdf is listed.logpdf:
        return True
    x = law.ppf(_CHECKED_SHARES)
    return np.array_equal(Member(_moved(listed, own.place), law.values).logpdf(x), law.logpdf(x))


def _moved(family: Family, place: tuple[float, float]) -> Family:
    return family if place == _UNMOVED else placed(family, *place)


def read_member(node: Fields) -> Member:
    name = node.text("family")
    if name not in _BUILT_IN:
        raise Damaged(f"{node.place} names the family {name!r}, which this release does not have")
    return _member(node, _BUILT_IN[name])


def read_outside_member(node: Fields, families: Sequence[Family]) -> Member:
    """A member of a law of scipy.stats, or of a user's own family, which has to be at hand."""
    name = node.text("family")
    law = _member(node, next((family for family in families if family.name == name), None) or _installed(name))
    check = node.child("check")
    x = check.numbers("x")
    if not np.allclose(law.cdf(x), check.numbers("cdf", len(x)), rtol=0, atol=1e-6):
        raise MdlselError(f"the family {name!r} no longer gives the probabilities that it gave when it was saved")
    return law


def _installed(name: str) -> Family:
    from mdlsel.families.spec import parse_family

    hint = f"it needs the family {name!r}: install the package that adds it, or register it in Python"
    if not re.fullmatch(r"(scipy:)?[\w.+ -]+", name):
        raise MdlselError(hint)
    try:
        return parse_family(name)
    except MdlselError as error:
        raise MdlselError(str(error) if name.startswith("scipy:") else hint) from None


def _member(node: Fields, family: Family) -> Member:
    params = node.child("params")
    values = tuple(params.number(name) for name in family.params)
    faults = [f"{family.name} has no parameter {name!r}" for name in params.values if name not in family.params]
    faults += filter(None, map(family.invalid, family.params, values))
    if faults:
        raise Damaged(f"{params.place}: {faults[0]}")
    place = (node.number("origin"), node.positive("width")) if node.has("origin") or node.has("width") else _UNMOVED
    return Member(family if family.place == place else _moved(family, place), values)
