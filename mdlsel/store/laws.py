"""Laws as trees of JSON objects, each with a `kind`.

The kinds and their keys are the file format, which never changes its meaning. They are spelled out here, apart from
the classes, so that a class can be renamed or reshaped while old files still open.
"""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module
from typing import Any

import numpy as np

from mdlsel.arrays import ignoring_overflow
from mdlsel.benchmark.anchors import Anchor
from mdlsel.benchmark.law import Model0
from mdlsel.benchmark.moments import MaxEntropy
from mdlsel.benchmark.warp import Warped
from mdlsel.families.composite import Mixture, Point, Rounded, Truncated
from mdlsel.families.distribution import Distribution
from mdlsel.families.family import Family, Member
from mdlsel.messages import MdlselError
from mdlsel.store.fields import Damaged, Fields, Json, finite_or_null
from mdlsel.store.members import dump_member, read_member, read_outside_member

#: Laws of several columns. Each has a module here, with `dump`, `load`, `needs`, `score` and `draw`.
SEVERAL_COLUMNS = ("conditional", "joint")


def kind_of(law: Any) -> str | None:
    """Which of `SEVERAL_COLUMNS` a law is, if any."""
    return next((kind for kind in SEVERAL_COLUMNS if type(law).__module__.startswith(f"mdlsel.{kind}.")), None)


def plug_in(kind: str | None) -> Any:
    return import_module(f"mdlsel.store.{kind}")


def dump_law(law: Any) -> Json:
    match law:
        case Member():
            return dump_member(law)
        case Point():
            return {"kind": "point", "value": float(law.value), "discrete": bool(law.discrete)}
        case Mixture():
            return {"kind": "mixture", "weights": [*map(float, law.weights)], "parts": [*map(dump_law, law.parts)]}
        case Truncated():
            return {"kind": "truncated", **_limits(law.low, law.high), "base": dump_law(law.base)}
        case Rounded():
            return {"kind": "rounded", "base": dump_law(law.base)}
        case Model0():
            return {"kind": "model0", "description": law.description, "base": dump_law(law.law)}
        case Warped():
            return {
                "kind": "tilted",
                "base": dump_law(law.base),
                "knots": law.knots.tolist(),
                "tilt": law.tilt.tolist(),
            }
        case Anchor():
            numbers = {key: float(getattr(law, key)) for key in ("centre", "width", "origin", "unit")}
            return {
                "kind": "transformed-normal" if law.normal else "transformed-logistic",
                **numbers,
                **_limits(law.low, law.high),
            }
        case MaxEntropy():
            lists = {"multipliers": law.multipliers.tolist(), "edges": law.edges.tolist()}
            return {"kind": "maximum-entropy", "centre": float(law.centre), "scale": float(law.scale), **lists}
    if kind := kind_of(law):
        return {**plug_in(kind).dump(law), "kind": kind}
    raise MdlselError(f"a law of the class {type(law).__name__} can't be saved")


def _limits(low: float, high: float) -> Json:
    return {"low": finite_or_null(low), "high": finite_or_null(high)}


def read_any_law(node: Fields, families: Sequence[Family] = ()) -> Any:
    """The law of one column, or of several."""
    kind = node.text("kind")
    if kind not in SEVERAL_COLUMNS:
        return read_law(node, families)
    try:
        return plug_in(kind).load(node.values)
    except MdlselError:
        raise
    except (LookupError, TypeError, ValueError) as error:
        raise Damaged(f"{node.place} is not a whole {kind} model ({type(error).__name__}: {error})") from None


@ignoring_overflow()
def read_law(node: Fields, families: Sequence[Family] = ()) -> Distribution:
    """The law of one column. `families` are the user's own."""
    law = _build(node, families)
    low, high = law.support()
    if not (low < high or (low == high and (law.discrete or law.atoms))):
        raise Damaged(f"{node.place} leaves no value possible")
    return law


def _build(node: Fields, families: Sequence[Family]) -> Distribution:
    def base() -> Distribution:
        return read_law(node.child("base"), families)

    match kind := node.text("kind"):
        case "family":
            return read_member(node)
        case "outside-family":
            return read_outside_member(node, families)
        case "point":
            return Point(node.number("value"), node.flag("discrete"))
        case "mixture":
            parts = tuple(read_law(part, families) for part in node.children("parts"))
            weights = node.numbers("weights", len(parts))
            if (weights < 0).any() or abs(weights.sum() - 1) > 1e-9:
                node.refuse("weights", "shares that add up to 1")
            return Mixture(tuple(weights.tolist()), parts)
        case "truncated":
            return Truncated(base(), *node.limits())
        case "rounded":
            return Rounded(base())
        case "model0":
            return Model0(base(), node.text("description"))
        case "tilted":
            knots = node.rising("knots")
            if not np.any(knots == 0):
                node.refuse("knots", "a list that holds 0")
            return Warped(base(), knots, node.numbers("tilt", len(knots)))
        case "transformed-logistic" | "transformed-normal":
            low, high = node.limits()
            origin, unit = node.number("origin"), node.number("unit", 0)
            return Anchor(
                node.number("centre"), node.positive("width"), low, high, origin, unit, kind == "transformed-normal"
            )
        case "maximum-entropy":
            multipliers, edges = node.numbers("multipliers"), node.rising("edges")
            return MaxEntropy(node.number("centre"), node.positive("scale"), multipliers, edges)
    raise Damaged(f"{node.place} is of the kind {kind!r}, which this release does not have")
