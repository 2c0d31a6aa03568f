"""Families made of others: shifted, mirrored, moved to known bounds, and with their zeros changed."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import special as sp

from mdlsel.arrays import Array, Real
from mdlsel.families.family import ANGLE, EDGE, FOLDED, FREE, Family, ScipyLaw
from mdlsel.families.frame import Frame, split
from mdlsel.families.real import Parameters
from mdlsel.families.special import Tails, from_smaller, from_upper, log1mexp


def _moved(law: ScipyLaw | None, origin: float, width: float = 1.0) -> ScipyLaw | None:
    if law is None:
        return None
    name, keywords = law
    return name, {**keywords, "loc": origin + width * keywords.get("loc", 0), "scale": width * keywords.get("scale", 1)}


def _parts(base: Family) -> tuple[Callable[..., Any], Callable[..., ScipyLaw | None]]:
    assert base.chart is not None
    return base.chart, base.scipy or (lambda *p: None)


def shifted(base: Family, **rest: Any) -> Family:
    """threshold + X. Without a shape, the density jumps at the threshold."""
    (base_chart, base_scipy), jumps = _parts(base), len(base.params) == 1

    def chart(f: Frame, *t: Real) -> Parameters:
        gap = f.hard_gap(t[-1]) if jumps else f.gap(t[-1])
        return *base_chart(f.of(f.from_low + gap), *t[:-1]), f.low.limit - gap

    return Family(
        f"shifted-{base.name}",
        {**base.params, "threshold": "lower"},
        lambda x, *p: base.logpdf(x - p[-1], *p[:-1]),
        lambda x, *p: base.tails(x - p[-1], *p[:-1]),
        bounds=lambda *p: (p[-1], math.inf),
        chart=chart,
        axes=(*base.axes, EDGE if jumps else FOLDED),
        starts=() if jumps else [(0,) * len(base.params) + (t,) for t in (0.1, 0.4, 0.9, 1.5, 2.3, 3.2)],
        scipy=lambda *p: _moved(base_scipy(*p[:-1]), p[-1]),
        poles=not jumps,
        **rest,
    )


def mirrored(base: Family, **rest: Any) -> Family:
    """bound - X, for left-skewed data."""
    forward = shifted(base)
    forward_chart = _parts(forward)[0]

    def chart(f: Frame, *t: Real) -> Parameters:
        *values, threshold = forward_chart(f.mirrored, *t)
        return *values, -threshold

    rest.setdefault("scipy", None)
    return replace(
        forward,
        name=f"mirrored-{base.name}",
        params={**base.params, "bound": "upper"},
        logpdf=lambda x, *p: base.logpdf(p[-1] - x, *p[:-1]),
        tails=lambda x, *p: base.tails(p[-1] - x, *p[:-1])[::-1],
        bounds=lambda *p: (-math.inf, p[-1]),
        chart=chart,
        **rest,
    )


def placed(base: Family, origin: float, width: float = 1.0) -> Family:
    """origin + width·X: a family whose support starts at 0, or is [0, 1], moved to known bounds."""
    base_scipy = base.scipy or (lambda *p: None)

    def on_frame(function: Callable[..., Any] | None) -> Any:
        return function and (lambda f, *t: function(f.moved(origin, width), *t))

    return replace(
        base,
        logpdf=lambda x, *p: base.logpdf((x - origin) / width, *p) - math.log(width),
        tails=lambda x, *p: base.tails((x - origin) / width, *p),
        domain="real",
        bounds=lambda *p: tuple(origin + width * end for end in base.support(*p)),
        chart=on_frame(base.chart),
        guess=on_frame(base.guess),
        objection=on_frame(base.objection),
        scipy=lambda *p: _moved(base_scipy(*p), origin, width),
        place=(origin, width),
    )


def _without_zero(base: Family) -> tuple[Callable[..., Array], Callable[..., Array]]:
    """The log mass and the log upper tail of a count, given that it is not 0."""
    zero = np.zeros(1)
    return (
        lambda k, *p: base.logpdf(k, *p) - base.tails(zero, *p)[1],
        lambda k, *p: np.minimum(base.tails(k, *p)[1] - base.tails(zero, *p)[1], 0),
    )


def _no_zeros(f: Frame) -> str | None:
    return "there are no zeros" if f.x[0] > 0 else None


def _beyond_zero(base: Family, f: Frame, *t: Real) -> Parameters:
    """The base's chart, centred on the values above 0."""
    shares = f.shares * (f.x > 0)
    mean = f.x @ shares / shares.sum()
    return _parts(base)[0](f.of(np.full(len(f.x), max(mean - math.exp(1 - mean), 1e-9))), *t)


def zero_inflated(base: Family, **rest: Any) -> Family:
    """0 with the probability `zeros`, and X otherwise (Lambert 1992)."""

    def logpmf(k: Real, *p: Real) -> Array:
        own = base.logpdf(k, *p[:-1]) + np.log1p(-p[-1])
        return np.where(k == 0, np.logaddexp(own, np.log(p[-1])), own)

    def tails(k: Real, *p: Real) -> Tails:
        lower, upper = (tail + np.log1p(-p[-1]) for tail in base.tails(k, *p[:-1]))
        lower = np.logaddexp(lower, np.log(p[-1]))
        return from_smaller(np.minimum(lower, upper), lower < upper)

    def chart(f: Frame, *t: Real) -> Parameters:
        zeros, others = split(t[-1])
        return *_parts(base)[0](f.of(f.x / others), *t[:-1]), zeros

    starts = base.starts or [(0.0,) * len(base.params)]
    return Family(
        f"zero-inflated-{base.name}",
        {**base.params, "zeros": "probability"},
        logpmf,
        tails,
        "counts",
        chart=chart,
        axes=(*base.axes, ANGLE),
        starts=[(*start, angle) for start in starts for angle in (0.1, 0.5, 1.0)],
        objection=_no_zeros,
        **rest,
    )


def hurdle(base: Family, **rest: Any) -> Family:
    """0 with the probability `zeros`, and otherwise X given that it is not 0 (Mullahy 1986)."""
    logpmf, log_upper = _without_zero(base)
    return Family(
        f"hurdle-{base.name}",
        {**base.params, "zeros": "probability"},
        lambda k, *p: np.where(k == 0, np.log(p[-1]), logpmf(k, *p[:-1]) + np.log1p(-p[-1])),
        lambda k, *p: from_upper(log_upper(k, *p[:-1]) + np.log1p(-p[-1])),
        "counts",
        chart=lambda f, *t: (*_beyond_zero(base, f, *t[:-1]), sp.expit(sp.logit(f.shares[0]) + 2 * t[-1])),
        axes=(*base.axes, FREE),
        starts=[(*start, 0.0) for start in base.starts],
        # With more zeros than the base has, it is a zero-inflated law.
        twin=lambda *p: f"zero-inflated-{base.name}" if np.log(p[-1]) > base.logpdf(np.zeros(1), *p[:-1]) else None,
        objection=_no_zeros,
        **rest,
    )


def zero_truncated(base: Family, **rest: Any) -> Family:
    """X given that it is not 0."""
    logpmf, log_upper = _without_zero(base)

    def tails(k: Real, *p: Real) -> Tails:
        (lower, _), (at_zero, kept) = base.tails(k, *p), base.tails(np.zeros(1), *p)
        small = lower < -1
        lower = lower + log1mexp(np.minimum(at_zero - lower, 0)) - kept
        return from_smaller(np.where(small, lower, log_upper(k, *p)), small)

    return Family(
        f"zero-truncated-{base.name}",
        base.params,
        logpmf,
        tails,
        "counts",
        bounds=lambda *p: (1.0, math.inf),
        chart=lambda f, *t: _beyond_zero(base, f, *t),
        axes=base.axes,
        starts=base.starts,
        objection=lambda f: "it gives no probability to 0" if f.x[0] < 1 else None,
        **rest,
    )
