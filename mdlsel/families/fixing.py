"""Families with some parameters set, and coordinates for any family that has only a guess."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy import special as sp

from mdlsel.arrays import Array, Real, weighted_quantiles
from mdlsel.families.family import EDGE, FREE, LOG, Axis, Family
from mdlsel.families.frame import Frame
from mdlsel.families.special import log_between
from mdlsel.messages import MdlselError


def fix(family: Family, values: Mapping[str, float]) -> Family:
    """The family with these parameters set."""
    root, given = family.parent or family, {**family.fixed, **values}
    fixed = {name: float(given[name]) for name in root.params if name in given}

    def guess(f: Frame) -> list[Array]:
        rows = guesses(root, f)
        for name, value in fixed.items():
            rows[:, list(root.params).index(name)] = value
        return list(rows)

    held = replace(
        root,
        name=f"{root.name}({','.join(f'{name}={value:.15g}' for name, value in fixed.items())})",
        guess=guess,
        chart=None,
        axes=tuple(axis for name, axis in zip(root.params, root.axes, strict=False) if name not in fixed),
        starts=(),
        limits=(),
        twin=None,
        kink=None if root.kink in fixed else root.kink,
        objection=None,
        fixed=fixed,
        parent=root,
    )
    return replace(held, **root.when_fixed(fixed)) if root.when_fixed else held


def guesses(family: Family, f: Frame) -> Array:
    """Rough values of all the parameters, one set a row."""
    if family.chart is None:
        if family.guess is None:
            raise MdlselError(f"the family {family.name!r} needs a function as `guess`")
        rows = np.array(family.guess(f), dtype=float)
        if (rows.shape[-1:] != (len(family.params),) and len(family.params) > 1) or not rows.size:
            raise MdlselError(f"the guess of {family.name} has to give a value for each of {', '.join(family.params)}")
        rows = rows.reshape(-1, len(family.params))
        if family.parent is None:  # a missing constant can be 1 at a guess of 1, so a second point is tried
            stretch = [1.3 if kind in ("shape", "scale") else 1 for kind in family.params.values()]
            for values in (rows[0], rows[0] * stretch):
                _check_formulas(family, f, values)
        return rows
    starts = np.array(family.starts or [[0.0] * len(family.axes)], dtype=float)
    return np.column_stack(np.broadcast_arrays(*family.chart(f, *starts.T[:, :, None]), starts[:, :1])[:-1])


def _check_formulas(family: Family, f: Frame, values: Array) -> None:
    """A density that lacks a constant would win or lose by that, unnoticed. So it has to be the slope of the CDF."""
    x, law = weighted_quantiles(f.x, f.shares, [0.3, 0.5, 0.7]), family(*values)
    x, half = (np.rint(x), 0.5) if family.discrete else (x, 1e-4 * f.spread)
    before, after = law.log_tails(x - half), law.log_tails(x + half)
    by_cdf, by_density = log_between(before, after) - np.log(2 * half), law.log_density(x)
    low, high = law.support()
    inside = (np.minimum(x - low, high - x) >= (0 if family.discrete else 100 * half)) & (x + half > x)
    telling = inside & (np.minimum(after[0], before[1]) > -12)
    if telling.any() and not (np.abs(by_cdf - by_density) < 2e-3)[telling].any():
        at = np.argmax(telling)
        raise MdlselError(
            f"the density and the CDF of {family.name} disagree: with {law.params}, at {x[at]:.6g} "
            f"`logpdf` gives {by_density[at]:.6g}, and the CDF implies {by_cdf[at]:.6g}"
        )


def centred(family: Family, f: Frame, values: Sequence[float]) -> Family:
    """The family with a chart around these parameters, by the kind of each, and starts on every side of them."""
    hard = {name for name, axis in zip(family.free, family.axes, strict=False) if axis.prior == "edge"}
    hard = {name for name in hard if family.params[name] in ("lower", "upper", "integer")}
    centre = dict(zip(family.params, values, strict=True))
    lines = [_line(family, name, centre[name], f, name in hard) for name in family.free]
    origin = np.array([_origin(family, name, centre[name], f, name in hard) for name in family.free])

    def chart(_: Frame, *t: Real) -> list[Real]:
        moved = {name: line(each) for name, (line, _), each in zip(family.free, lines, t, strict=True)}
        return [moved[name] if name in moved else np.full_like(t[0], centre[name]) for name in family.params]

    directions = np.concatenate([np.eye(len(lines)), np.ones((1, len(lines)))])
    starts = [origin, *(origin + size * row for size in (-9, -3, -1, 1, 3, 9) for row in directions)]
    return replace(family, chart=chart, axes=tuple(axis for _, axis in lines), starts=[list(row) for row in starts])


def _origin(family: Family, name: str, value: float, f: Frame, hard: bool) -> float:
    """The coordinate of this value. A bound's is absolute, so that one which lies close to the data costs its bits."""
    if name == family.kink:
        return (value - f.median) / f.spread
    if hard or family.params[name] not in ("lower", "upper"):
        return 0.0
    gap = f.low.limit - value if family.params[name] == "lower" else value - f.high.limit
    return math.log(max(gap / f.spread, 1e-12) if gap > 0 else 0.01)


def _line(family: Family, name: str, value: float, f: Frame, hard: bool) -> tuple[Callable[[Real], Real], Axis]:
    """One parameter as a function of its coordinate, which keeps it valid and keeps the data inside the support."""
    kind = family.params[name]
    if name == family.kink:
        return lambda t: f.median + f.spread * t, FREE
    if kind in ("lower", "upper"):
        side, sign = (f, 1) if kind == "lower" else (f.mirrored, -1)
        if hard:
            return lambda t: sign * (side.low.limit - side.hard_gap(t)), EDGE
        return lambda t: sign * (side.low.limit - f.spread * np.exp(t)), LOG
    if kind == "integer":
        top = f.x[-1]
        if hard:
            return lambda t: value + 0 * t, EDGE
        return lambda t: top + max(value - top, 0.1) * np.exp(t), LOG._replace(low=-6)
    if kind == "probability":
        return lambda t: sp.expit(sp.logit(np.clip(value, 1e-12, 1 - 1e-12)) + 2 * t), FREE
    if kind in ("scale", "shape"):
        return lambda t: value * np.exp(t), LOG
    return lambda t: value + (f.spread if kind == "location" else 1.0) * t, FREE
