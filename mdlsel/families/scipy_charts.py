"""Coordinates for any law of scipy.stats, from the domains of its shapes, its quartiles and its support."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy import special as sp

from mdlsel.arrays import Array, Real, ignoring_overflow
from mdlsel.families.family import EDGE, FREE, LOG, Axis
from mdlsel.families.frame import Frame, around, fold
from mdlsel.families.real import Parameters
from mdlsel.families.scipy_formulas import Continuous
from mdlsel.families.special import softplus

#: Beyond e^±12, many of scipy's formulas lose their digits or take seconds.
_SHAPE = Axis(low=-12, high=12)
#: The laws whose formulas give out sooner.
_NARROW = {"nct": Axis(low=-5, high=6), "powernorm": Axis(low=-6, high=12), "jf_skew_t": Axis(low=-6, high=6)}
#: The starts of each shape's coordinate, by the number of shapes.
_GRIDS = {1: np.arange(-3.1, 6, 0.5), 2: np.arange(-1.9, 4, 0.8), 3: (-1.4, -0.3, 0.8, 2, 3.2), 4: (-1, 0.2, 1.4, 2.6)}
#: Within this many of its standard deviations of a bound, the distance to it is on a logarithmic scale.
_CUSHION = 0.2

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


def _on_domain(shape: Any, t: Real) -> Real:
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
        return cushion * softplus(distance / cushion)

    inner = np.clip(z, low, high)
    return inner + beyond(-np.abs(z - low)) - beyond(-np.abs(z - high))


class ContinuousChart:
    """For any shapes, the last two coordinates at 0 match the law's quartiles to the sample's.

    The two ends of the data are then held inside the support, so that every point has a likelihood. Where the density
    jumps at a bound, that bound is a coordinate of its own: the lower takes loc's place, and the upper takes scale's.
    """

    def __init__(self, formulas: Continuous) -> None:
        self._formulas, self._law = formulas, formulas.law
        self._domains = self._law._shape_info()
        shapes = self._shapes([np.array([[-1.5], [-0.6], [0.4], [1.3]]) for _ in self._domains])
        ends = formulas.ends(*shapes)
        rises = [self._rise(end, inward, shapes) for end, inward in zip(ends, (1, -1), strict=True)]
        self._jumps = [bool(np.all(np.abs(rise) < 1e-3)) for rise in rises]
        self._bounded = any(np.isfinite(end).any() for end in ends)
        self.poles = any(np.any(rise > 1e-3) for rise in rises)
        self.starts_at_zero = bool(np.all(ends[0] == 0))
        self.axes = (
            *(_NARROW.get(self._law.name, _SHAPE) for _ in self._domains),
            EDGE if self._jumps[0] else FREE,
            EDGE if self._jumps[1] else LOG,
        )
        wide = (-1.0, -0.3, 0.0, 0.3, 1.0) if self._bounded else (0.0,)
        first, second = np.linspace(-1, 1, 41) if self._law.name in _HOLLOW else wide, wide[1:4] or wide
        if any(self._jumps):
            first, second = ((0.0,) if jumps else wide for jumps in self._jumps)
        self.starts = [(*t, *rest) for t in _shape_starts(self._domains) for rest in itertools.product(first, second)]

    def _shapes(self, t: Sequence[Real]) -> Parameters:
        shapes = tuple(_on_domain(domain, each) for domain, each in zip(self._domains, t, strict=True))
        return _LINKED[self._law.name](*shapes) if self._law.name in _LINKED else shapes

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
        # Rounding in (x - loc)/scale must not put the outermost rows outside.
        low, high = (end.limit + 1e-14 * side * (abs(end.limit) + scale) for end, side in ((f.low, -1), (f.high, 1)))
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


def _trials(f: Frame, t: Real) -> Array:
    """A number of trials, or a greatest value, that takes in the data."""
    return max(f.x[-1], 1) * (1 + fold(t))


def _urn(f: Frame, others: Real, marked: Real, drawn: Real) -> Parameters:
    """The size of an urn, its marked balls and the number drawn, such that all the data are possible."""
    n, draws = _trials(f, marked), _trials(f, drawn)
    least = n + draws - f.x[0]
    return least + np.maximum(n * draws / max(f.mean, 0.01) - least, 1) * np.exp(others), n, draws


def _negative_urn(f: Frame, others: Real, marked: Real, stop: Real) -> Parameters:
    n, r = _trials(f, marked), 1 + fold(stop)
    return n + r + np.maximum(r * (n / max(f.mean, 0.01) - 1) - r - 1, 0.5) * np.exp(others), n, r


def _skellam(f: Frame, shift: Real, stretch: Real) -> Parameters:
    mean, product = f.mean + f.sd * shift, max(f.sd**4 - f.mean**2, f.sd**2) * np.exp(4 * stretch)
    total = np.sqrt(mean**2 + product)
    return (total + mean) / 2, (total - mean) / 2


def _beta_counts(f: Frame, t: Real, size: Real, shift: Real) -> Parameters:
    n, logit = _trials(f, t), sp.logit(np.clip(f.mean / _trials(f, t), 1e-9, 1 - 1e-9)) + shift
    return n, np.exp(size) * sp.expit(logit), np.exp(size) * sp.expit(-logit)


#: The counts whose shapes have to suit the size of the data.
_COUNTS: dict[str, Callable[..., Parameters]] = {
    "betabinom": _beta_counts,
    "betanbinom": lambda f, n, a, b: (1 + fold(n), np.exp(a), (f.mean + 0.01) * np.exp(a + b) / (1 + fold(n))),
    "binom": lambda f, t, shift: (
        n := _trials(f, t),
        sp.expit(sp.logit(min(f.mean / f.x[-1], 0.999) * f.x[-1] / n) + shift),
    ),
    "boltzmann": lambda f, rate, t: (np.exp(rate) / (f.mean + 0.5), f.x[-1] + 1 + t * t),
    "dlaplace": lambda f, t: (np.arcsinh(np.exp(t) / f.average(np.abs(f.x))),),
    "geom": lambda f, t: (1 / (1 + max(f.mean - 1, 1e-9) * np.exp(t)),),
    "hypergeom": _urn,
    "nbinom": lambda f, t, shift: (np.exp(t), 1 / (1 + f.mean * np.exp(shift - t))),
    "nchypergeom_fisher": lambda f, *t: (*map(np.ceil, _urn(f, *t[:3])), np.exp(t[3])),
    "nchypergeom_wallenius": lambda f, *t: (*map(np.ceil, _urn(f, *t[:3])), np.exp(t[3])),
    "nhypergeom": _negative_urn,
    "planck": lambda f, t: (np.log1p(np.exp(t) / f.mean),),
    "poisson": lambda f, t: (f.mean * np.exp(t),),
    "randint": lambda f, left, right: (f.x[0] - left**2, f.x[-1] + 1 + right**2),
    "skellam": _skellam,
    "zipfian": lambda f, a, t: (np.exp(a), f.x[-1] + t * t),
}


class DiscreteChart:
    """The shapes of a law on the integers. Its loc stays at 0."""

    def __init__(self, law: Any) -> None:
        self._domains, self._own = law._shape_info(), _COUNTS.get(law.name)
        self.axes = tuple(_SHAPE for _ in self._domains)
        grids = [(0.05, 0.4, 0.9, 1.6) if shape.integrality else (-2, -1, 0, 1, 2.5) for shape in self._domains]
        self.starts = list(itertools.product(*grids))

    def __call__(self, f: Frame, *t: Real) -> Parameters:
        shapes = self._own(f, *t) if self._own else map(_on_domain, self._domains, t)
        return *shapes, np.zeros_like(t[0])
