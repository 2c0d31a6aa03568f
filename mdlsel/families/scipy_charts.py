"""Coordinates for any continuous law of scipy.stats, from the domains of its shapes, its quartiles and its support."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from scipy import special as sp

from mdlsel.arrays import Array, Real, ignoring_overflow
from mdlsel.families.family import EDGE, FREE, LOG, Axis, Kind
from mdlsel.families.frame import Frame, around
from mdlsel.families.real import Parameters
from mdlsel.families.scipy_formulas import Continuous
from mdlsel.families.special import softplus

#: Beyond e^±12, many of scipy's formulas lose their digits or take seconds.
SHAPE = Axis(low=-12, high=12)
#: The laws whose formulas give out sooner.
_NARROW = {
    "nct": Axis(low=-5, high=6),
    "powernorm": Axis(low=-6, high=12),
    **dict.fromkeys(("jf_skew_t", "kappa3"), Axis(low=-6, high=6)),
}
#: The starts of each shape's coordinate, by the number of shapes.
_GRIDS = {1: np.arange(-3.1, 6, 0.5), 2: np.arange(-1.9, 4, 0.8), 3: (-1.4, -0.3, 0.8, 2, 3.2), 4: (-1, 0.2, 1.4, 2.6)}
#: How near a bound, in the law's standard deviations, the data start to be held back.
_CUSHION = 0.2
#: Rounding in (x - loc)/scale must not put the outermost rows outside the support.
_MARGIN = 1e-14

#: Shapes that constrain each other, from the same shapes taken one by one.
_LINKED: dict[str, Callable[..., Parameters]] = {
    "norminvgauss": lambda a, b: (np.hypot(a, b), b),
    "genhyperbolic": lambda p, a, b: (p, np.hypot(a, b), b),
    "trapezoid": lambda c, d: (c, c + (1 - c) * d),
    "truncnorm": lambda a, b: (a, a + np.exp(np.arcsinh(b) / 2)),
    "loguniform": lambda a, b: (a, a * (1 + b)),
    "reciprocal": lambda a, b: (a, a * (1 + b)),
    "truncweibull_min": lambda c, a, b: (c, a / 10, a / 10 + b),
}

#: The laws whose density has a corner or a cusp at `loc`.
CORNERED = ("laplace", "laplace_asymmetric", "gennorm")
#: Those whose density can vanish at `loc`, so that the likelihood has a peak between any two rows.
_HOLLOW = ("dgamma", "dweibull")


def on_domain(shape: Any, t: Real) -> Real:
    low, high = shape.endpoints
    if math.isinf(low):
        return np.sinh(t)
    return low + np.exp(t) if math.isinf(high) else low + (high - low) * sp.expit(1.5 * t)


def _shape_starts(shapes: Sequence[Any]) -> list[tuple[float, ...]]:
    grid = np.array(_GRIDS[min(max(len(shapes), 1), 4)])
    lopsided = [math.isfinite(shape.endpoints[0]) and math.isinf(shape.endpoints[1]) for shape in shapes]
    return list(itertools.product(*(grid if own else 0.7 * (grid - grid.mean()) + 0.03 for own in lopsided)))


def _kept_inside(z: Real, low: Real, high: Real, cushion: Real) -> Array:
    """A smooth rising map onto (low, high), which leaves the values that are well inside as they are."""

    def beyond(distance: Real) -> Array:
        return cushion * softplus(4 * np.arcsinh(distance / (4 * cushion)))

    inner = np.clip(z, low, high)
    return inner + beyond(-np.abs(z - low)) - beyond(-np.abs(z - high))


class ContinuousChart:
    """For any shapes, the last two coordinates at 0 match the law's quartiles to the sample's.

    The two ends of the data are then held inside the support, so that every point has a likelihood. Where the density
    jumps at a bound, that bound is a coordinate of its own: the lower takes loc's place, and the upper takes scale's.
    """

    def __init__(self, formulas: Continuous, fixed: Mapping[str, float]) -> None:
        self._formulas, self._law, self._fixed = formulas, formulas.law, fixed
        self._domains = [shape for shape in self._law._shape_info() if shape.name not in fixed]
        shapes = self._shapes([np.array([[-1.5], [-0.6], [0.4], [1.3]]) for _ in self._domains])
        self._ends = formulas.ends(*shapes)
        rises = [self._rise(end, inward, shapes) for end, inward in zip(self._ends, (1, -1), strict=True)]
        self._jumps = [bool(np.all(np.abs(rise) < 1e-3)) for rise in rises]
        self._bounded = any(np.isfinite(end).any() for end in self._ends)
        self.poles = any(np.any(rise > 1e-3) for rise in rises)
        self.starts_at_zero = bool(np.all(self._ends[0] == 0))
        self._shape_axes = tuple(_NARROW.get(self._law.name, SHAPE) for _ in self._domains)

    def fields(self) -> dict[str, Any]:
        """The chart, axes and starts of a family whose loc and scale are free."""
        wide = (-1.0, -0.3, 0.0, 0.3, 1.0) if self._bounded else (0.0,)
        first, second = np.linspace(-1, 1, 41) if self._law.name in _HOLLOW else wide, wide[1:4] or wide
        if any(self._jumps):
            first, second = ((0.0,) if jumps else wide for jumps in self._jumps)
        starts = [(*t, *rest) for t in _shape_starts(self._domains) for rest in itertools.product(first, second)]
        axes = (*self._shape_axes, EDGE if self._jumps[0] else FREE, EDGE if self._jumps[1] else LOG)
        return {"chart": self, "axes": axes, "starts": starts}

    def fields_around(self, loc: float, kinds: Mapping[str, Kind]) -> dict[str, Any]:
        """The same for a set loc, where scale alone moves a bound at which the density jumps. Otherwise nothing."""
        moved = [end for end in (0, 1) if self._jumps[end] and np.all(self._ends[end] != 0)]
        if len(moved) != 1:
            return {}
        end, sign = moved[0], 1 - 2 * moved[0]

        def chart(f: Frame, *t: Real) -> Parameters:
            side, shapes = f.mirrored if end else f, self._shapes(t[:-1])
            bound = sign * (side.low.limit - side.hard_gap(t[-1]) - _MARGIN * (abs(side.low.limit) + abs(loc)))
            scale = (bound - loc) / self._formulas.ends(*shapes)[end]
            return (*np.broadcast_arrays(*shapes, loc, scale),)

        starts = [(*t, 0.0) for t in _shape_starts(self._domains)]
        params = {**kinds, "scale": "upper" if end else "lower"}
        return {"chart": chart, "axes": (*self._shape_axes, EDGE), "starts": starts, "params": params}

    def _shapes(self, t: Sequence[Real]) -> Parameters:
        found = {domain.name: on_domain(domain, each) for domain, each in zip(self._domains, t, strict=True)}
        names = [shape.name for shape in self._law._shape_info()]
        shapes = [found[name] if name in found else np.full((1, 1), self._fixed[name]) for name in names]
        linked = _LINKED[self._law.name](*shapes) if self._law.name in _LINKED else shapes
        chosen = [new if name in found else old for name, new, old in zip(names, linked, shapes, strict=True)]
        return tuple(np.broadcast_arrays(*chosen))

    @ignoring_overflow()
    def _rise(self, end: Real, inward: int, shapes: Parameters) -> Array:
        """How the log-density grows toward an end of the support: 0 at a jump, and more at a pole."""
        near = self._formulas.logpdf(
            end + inward * np.array([1e-60, 1e-80] if np.all(end == 0) else [1e-9, 1e-12]), *shapes, 0.0, 1.0
        )
        return near[..., 1] - near[..., 0]

    def __call__(self, f: Frame, *t: Real) -> Parameters:
        shapes, (first, second) = self._shapes(t[:-2]), t[-2:]
        median, width = self._formulas.middle(*shapes)
        if not self._bounded:
            place, unit = around(f.median, f.spread, first, second)
            return (
                *shapes,
                place if self._law.name in CORNERED + _HOLLOW else place - unit * median / width,
                unit / width,
            )
        (bottom, top), centre, scale = self._formulas.ends(*shapes), f.median, f.spread / width
        low, high = (end.limit + _MARGIN * side * (abs(end.limit) + scale) for end, side in ((f.low, -1), (f.high, 1)))
        shift, stretch = first, second
        if self._jumps[0]:
            centre, median, shift = (low := low - f.hard_gap(first)), bottom, 0.0
        if self._jumps[1]:
            centre, median, shift, stretch = (high := high + f.mirrored.hard_gap(second)), top, 0.0, first

        def standard(x: Real) -> Array:
            matched = _kept_inside(median + (x - centre) / scale, bottom, top, _CUSHION * width)
            moved = median + (matched - median) * np.exp(-stretch) - shift * width
            return _kept_inside(moved, bottom, top, _CUSHION * width)

        z_low, z_high = bottom if self._jumps[0] else standard(low), top if self._jumps[1] else standard(high)
        scale = (high - low) / (z_high - z_low)
        return *shapes, np.where(np.abs(z_low) < np.abs(z_high), low - scale * z_low, high - scale * z_high), scale
