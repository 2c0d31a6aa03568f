"""Jeffreys' prior on a box of parameters, and the minimax lengths that it gives (Barron and Cover 1991, 6.10-6.13)."""

from __future__ import annotations

import itertools
import math
import re
from dataclasses import dataclass
from functools import cache

import numpy as np

from mdlsel.arrays import Array, ignoring_overflow
from mdlsel.engine.ranking import Record
from mdlsel.engine.resolvability.panels import Panels, gauss_rule
from mdlsel.families.family import Family, Kind
from mdlsel.families.spec import parse_family
from mdlsel.messages import MdlselError

_RANGE = re.compile(r"(?<=[=(,])([^=(),:]+?)(?::|\.\.)([^=(),:]+)(?=[,)])")
_EXAMPLE = "'normal(mean=-1:1, sd=0.5:2)'"
_ORDERS = (1, 3, 6, 12, 24, 48)
_TOLERANCE = 1e-4
_MOST_POINTS = 4000


@dataclass(frozen=True)
class Minimax:
    family: str
    ranges: dict[str, tuple[float, float]]
    #: log2 ∫ √det J over the ranges, for J the Fisher information of one value.
    jeffreys_bits: float

    def lengths(self, n: float) -> dict[str, float]:
        """In bits for all n rows, less terms that vanish as n grows.

        The net of the two-part code is the lattice A_d*, the thinnest covering of up to five dimensions.
        """
        d = len(self.ranges)
        c_d = 12 * (d + 1) ** (1 - 1 / d) / (d + 2)
        base = d / 2 * math.log2(n) + self.jeffreys_bits
        return {
            "length_bits": base - d / 2 * math.log2(c_d),
            "two_part_redundancy_bits": base - d / 2 * math.log2(c_d / math.e),
            "redundancy_bits": base - d / 2 * math.log2(2 * math.pi * math.e),
            "regret_bits": base - d / 2 * math.log2(2 * math.pi),
        }

    def record(self, sizes: tuple[int, ...]) -> Record:
        lengths = [{"n": n, **self.lengths(n)} for n in sizes]
        return {"family": self.family, "ranges": self.ranges, "jeffreys_bits": self.jeffreys_bits, "lengths": lengths}


def minimax(spec: str) -> Minimax:
    """`spec` gives each parameter a range LOW:HIGH, or a value."""
    low, high = (parse_family(_RANGE.sub(end, spec.replace(" ", ""))) for end in (r"\1", r"\2"))
    family = low.parent or low
    defaults = {"loc": 0.0, "scale": 1.0} if family.name.startswith("scipy:") else {}
    lows, highs = ({**defaults, **each.fixed} for each in (low, high))
    if missing := [name for name in family.params if name not in lows]:
        raise MdlselError(f"--minimax needs a range or a value for {' and '.join(missing)}, as in {_EXAMPLE}")
    ranges = {name: (lows[name], highs[name]) for name in family.params if lows[name] != highs[name]}
    if not ranges:
        raise MdlselError(f"--minimax needs a range for at least one parameter, as in {_EXAMPLE}")
    for name, (first, last) in ranges.items():
        if first > last:
            raise MdlselError(f"the range of {name} has to run from low to high, not from {first:g} to {last:g}")
        if family.params[name] == "integer":
            raise MdlselError(f"{name} is a whole number, which has no Fisher information: give it one value")
    return Minimax(family.name, ranges, math.log2(_jeffreys_integral(family, lows, ranges)))


def _along(kind: Kind, low: float, high: float, shares: Array) -> tuple[Array, Array]:
    """Values at these shares of a range, on a scale where √J is nearly flat, and their derivatives."""
    if kind in ("scale", "shape"):
        values = np.exp(math.log(low) + (span := math.log(high) - math.log(low)) * shares)
        return values, values * span
    if kind == "probability":
        first, last = math.asin(math.sqrt(low)), math.asin(math.sqrt(high))
        angles = first + (last - first) * shares
        return np.sin(angles) ** 2, np.sin(2 * angles) * (last - first)
    return low + (high - low) * shares, np.full(len(shares), high - low)


@ignoring_overflow()
def _jeffreys_integral(family: Family, values: dict[str, float], ranges: dict[str, tuple[float, float]]) -> float:
    """A product of Gauss rules. The order of each is raised until that changes the integral no more."""
    names = tuple(ranges)

    @cache
    def height(point: tuple[float, ...]) -> float:
        return _root_information(family, {**values, **dict(zip(names, point, strict=True))}, names)

    def integral(levels: list[int]) -> float:
        if math.prod(_ORDERS[level] for level in levels) > _MOST_POINTS:
            raise MdlselError("the Jeffreys integral needs too many points over these ranges: narrow them")
        axes = []
        for name, level in zip(names, levels, strict=True):
            shares, weights = gauss_rule(_ORDERS[level])
            points, slopes = _along(family.params[name], *ranges[name], shares)
            axes.append(list(zip(points.tolist(), (weights * slopes).tolist(), strict=True)))
        return sum(
            height(tuple(x for x, _ in node)) * math.prod(w for _, w in node) for node in itertools.product(*axes)
        )

    levels = [0] * len(names)
    for _ in range(2):  # a parameter may matter only away from the middle of another's range
        for i in range(len(names)):
            while (
                abs(integral([level + (j == i) for j, level in enumerate(levels)]) / integral(levels) - 1) > _TOLERANCE
            ):
                levels[i] += 1
                if levels[i] + 1 == len(_ORDERS):
                    raise MdlselError(f"the Jeffreys integral does not settle over the range of {names[i]}: narrow it")
    return integral([level + (level > 0 and len(names) < 3) for level in levels])


def _root_information(family: Family, values: dict[str, float], names: tuple[str, ...]) -> float:
    """√det J, from the covariance of the scores."""
    member = family(**values)
    panels = Panels(member)
    x, w = panels.nodes(8, 1e-30)
    scores = []
    for name in names:
        value, kind = values[name], family.params[name]
        size = min(value, 1 - value) if kind == "probability" else value if kind in ("scale", "shape") else 1.0
        step = 1e-6 * (panels.unit if kind == "location" else size)
        above, below = (family(**{**values, name: value + side * step}) for side in (1, -1))
        if above.support() != below.support():
            raise MdlselError(f"{name} moves a bound of the support, where Jeffreys' prior fails: give it one value")
        scores.append((above.log_density(x) - below.log_density(x)) / (2 * step))
    root = float(np.prod(np.linalg.svd(np.array(scores) * np.sqrt(w), compute_uv=False)))
    if not 0 < root < math.inf or len(x) <= len(names):
        raise MdlselError(f"the Fisher information of {family.name} is zero or infinite within these ranges")
    return root
