"""Families on the whole line. Each is a standard law with a location and a scale, which are its last parameters."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from scipy import special as sp

from mdlsel.arrays import Array, Real
from mdlsel.families.family import ANGLE, FOLDED, FREE, LOG, Axis, Family, Kind
from mdlsel.families.frame import Frame, around, fold, split
from mdlsel.families.special import (
    LN2,
    LOG_ROOT_2PI,
    Tails,
    beta_tails,
    from_log_hazard,
    from_smaller,
    gamma_tails,
    log1mexp,
    logistic_logpdf,
    logistic_tails,
    logit_beta_logpdf,
    logsumexp,
    normal_logpdf,
    normal_tails,
)

Parameters = tuple[Real, ...]
_LAGUERRE = np.polynomial.laguerre.laggauss(20)
_QUARTILE = 0.6745  # of the standard normal


def _family(
    name: str,
    scipy_name: str,
    logpdf: Callable[..., Array],
    tails: Callable[..., Tails],
    shapes: Mapping[str, tuple[Kind, str, Axis]] | None = None,
    names: tuple[str, str] = ("location", "scale"),
    **rest: Any,
) -> Family:
    """A family from its standard law. `shapes` gives each shape's kind, its name in scipy, and its axis."""
    shapes = shapes or {}
    keywords = [*(keyword for _, keyword, _ in shapes.values()), "loc", "scale"]
    rest.setdefault("scipy", lambda *p: (scipy_name, dict(zip(keywords, p, strict=True))))
    return Family(
        name,
        {**{shape: kind for shape, (kind, _, _) in shapes.items()}, names[0]: "location", names[1]: "scale"},
        lambda x, *p: logpdf((x - p[-2]) / p[-1], *p[:-2]) - np.log(p[-1]),
        lambda x, *p: tails((x - p[-2]) / p[-1], *p[:-2]),
        axes=(*(axis for _, _, axis in shapes.values()), FREE, LOG),
        aliases=(scipy_name, *rest.pop("aliases", ())),
        **rest,
    )


def _log_hypot(z: Real) -> Array:
    """½·ln(1 + z²), without overflow."""
    size = np.abs(z)
    return 0.5 * np.log1p(z * z) if size.max(initial=0) < 1e150 else np.log(np.hypot(1, size))


def _skew_t_logs(z: Real, a: Real, b: Real) -> Tails:
    return logistic_tails(2 * np.arcsinh(z / np.sqrt(a + b)))


def _skew_t_logpdf(z: Real, a: Real, b: Real) -> Array:
    """Jones and Faddy (2003): (1 + z/√(a + b + z²))/2 is a beta variable. The tails' powers are 2a and 2b."""
    logs = _skew_t_logs(z, a, b)
    return logit_beta_logpdf(*logs, a, b) + (logs[0] + logs[1]) / 2 + (2 * LN2 - np.log(a + b) / 2)


def _skew_t_chart(f: Frame, left: Real, right: Real, shift: Real, stretch: Real) -> Parameters:
    a, b = 0.5 / (fold(left) + 1e-4), 0.5 / (fold(right) + 1e-4)
    centre, width = around(f.median, f.spread, shift, stretch)
    half_logit = np.log(a / b) / 2
    scale = 2 * width / (np.cosh(half_logit) * (a + b) / np.sqrt(a * b))
    return a, b, centre - scale * np.sqrt(a + b) * np.sinh(half_logit), scale


def _t_logpdf(z: Real, df: Real) -> Array:
    return np.log(sp.poch(df / 2, 0.5) / np.sqrt(df * math.pi)) - (df + 1) * _log_hypot(z / np.sqrt(df))


def _t_tails(z: Real, df: Real) -> Tails:
    both = beta_tails(*logistic_tails(np.log(df) - 2 * np.log(np.abs(z))), df / 2, 0.5)[0]
    return from_smaller(both - LN2, z < 0)


def _gumbel_chart(sign: int) -> Callable[..., Parameters]:
    def chart(f: Frame, shift: Real, stretch: Real) -> Parameters:
        scale = 0.78 * f.sd * np.exp(stretch)
        return f.soft_mean(-sign / scale) + scale * shift, scale

    return chart


def unbend(z: Real, bend: Real) -> Array:
    """ln(1 + bend·z) / bend, which is z at a bend of 0."""
    straight = np.log1p(bend * z) / bend
    return straight if np.all(bend) else np.where(bend == 0, z, straight)


def _gev_logpdf(z: Real, shape: Real) -> Array:
    y = unbend(z, shape)
    return -(1 + shape) * y - np.exp(-y)


def _gev_chart(f: Frame, t: Real, shift: Real, stretch: Real) -> Parameters:
    """`unbend` makes the data a Gumbel sample. Every t gives a bend whose bound lies outside the data."""
    low, high = f.low.limit, f.high.limit
    centre = f.median if low < f.median < high else min(max(f.mean, low + (high - low) / 8), high - (high - low) / 8)
    bend = np.expm1(t) / ((centre - low) * np.exp(t) + (high - centre))
    straight = f.of(unbend((f.inside - centre) / f.spread, bend * f.spread) * f.spread)
    scale = 0.78 * straight.sd * np.exp(stretch)
    location = straight.soft_mean(-1 / scale) + scale * shift
    return bend * scale, centre + location * sp.exprel(bend * location), scale * np.exp(bend * location)


def _gev_bounds(shape: Real, location: Real, scale: Real) -> tuple[Real, Real]:
    end = location - scale / shape
    return np.where(shape > 0, end, -np.inf), np.where(shape < 0, end, np.inf)


def _skew_normal_logpdf(z: Real, shape: Real) -> Array:
    return LN2 + normal_logpdf(z) + sp.log_ndtr(shape * z)


def _skew_normal_tails(z: Real, shape: Real) -> Tails:
    """Owen's T near the centre. Further out it cancels, and Gauss–Laguerre integrates the density."""
    out, slant = np.broadcast_arrays(-np.abs(z), np.where(z < 0, shape, -shape))
    log_tail = np.log(sp.ndtr(out) - 2 * sp.owens_t(out, slant), out=np.empty(out.shape))
    rate = 1 + np.maximum(slant, 0) ** 2
    if (far := rate * out * out > 9).any():
        s, w = (column[:, None] for column in _LAGUERRE)
        u = np.sqrt(out[far] ** 2 + 2 * s / rate[far])
        log_tail[far] = logsumexp(np.log(w / (rate[far] * u)) + s + _skew_normal_logpdf(-u, slant[far]))
    return from_smaller(log_tail, z < 0)


def _skew_normal_chart(f: Frame, t: Real, shift: Real, stretch: Real) -> Parameters:
    """Azzalini's (1985) centred parameters, in which the information stays regular at the normal."""
    mean, sd = around(f.mean, f.sd, shift, stretch)
    ratio = np.cbrt(np.sin(t)) * math.sqrt(2 / (math.pi - 2))
    shape = ratio / np.sqrt(2 / math.pi - (1 - 2 / math.pi) * ratio**2)
    return shape, mean - sd * ratio, sd * np.sqrt(1 + ratio**2)


def _generalised_normal_tails(z: Real, shape: Real) -> Tails:
    return from_smaller(gamma_tails(shape * np.log(np.abs(z)) + np.log(shape), 1 / shape)[1] - LN2, z < 0)


def _generalised_normal_chart(f: Frame, t: Real, shift: Real, stretch: Real) -> Parameters:
    shape, location = 2 * np.exp(t), f.median + f.spread * shift
    distance = np.abs(f.x - location)
    most = np.maximum(distance[:, :1], distance[:, -1:])
    return (
        shape,
        location,
        most * (shape * f.average(np.exp(shape * np.log(distance / most)))) ** (1 / shape) * np.exp(stretch),
    )


def _asymmetric_laplace_tails(z: Real, kappa: Real) -> Tails:
    rate = np.where(z < 0, 1 / kappa, kappa)
    return from_smaller(-np.abs(z) * rate - np.log1p(rate * rate), z < 0)


def _asymmetric_laplace_chart(f: Frame, t: Real, shift: Real, stretch: Real) -> Parameters:
    """The best κ and scale for each location (Kotz, Kozubowski and Podgórski 2001, section 3.5)."""
    location = f.median + f.spread * shift
    excess = f.average(np.maximum(f.x - location, 0))
    above, below = (
        np.sqrt(np.maximum(e, 1e-12 * f.spread + f.step / 400)) for e in (excess, excess - (f.mean - location))
    )
    kappa = np.sqrt(below / above) * np.exp(t)
    return kappa, location, (kappa * above**2 + below**2 / kappa) * np.exp(stretch)


def _johnson_chart(f: Frame, lean: Real, weight: Real, shift: Real, stretch: Real) -> Parameters:
    """The transform to normality has the slope 1/√((1 + βu)² + v·u²): lognormal at v = 0, and normal at β = v = 0."""
    beta, v = np.sinh(lean), fold(weight)
    location, scale = f.median - f.spread * beta / (beta**2 + v), f.spread * np.sqrt(v) / (beta**2 + v)
    straight = f.of(np.arcsinh((f.x - location) / scale))
    mean, sd = around(straight.mean, straight.sd, shift, stretch)
    return -mean / sd, 1 / sd, location, scale


def _modified_log_term(x: Real, mu: Real, sigma: Real, tau: Real) -> Array:
    """ln(τ·density) of a normal plus an exponential of mean τ."""
    z, ratio = (x - mu) / sigma, sigma / tau
    w = (ratio - z) / math.sqrt(2)
    return np.where(w < -6, ratio * (ratio / 2 - z), np.log(sp.erfcx(w) / 2) - z * z / 2)


def _modified_tails(x: Real, mu: Real, sigma: Real, tau: Real) -> Tails:
    z, term = (x - mu) / sigma, _modified_log_term(x, mu, sigma, tau)
    below, above = normal_tails(z)
    mills = np.log(sp.erfcx((sigma / tau - z) / math.sqrt(2)) / sp.erfcx(-z / math.sqrt(2)))
    excess = np.where(z < 0, mills, term - below)
    if np.any(slight := sigma < 1e-7 * tau):  # the difference cancels, and its derivative in σ/τ stands in
        excess = np.where(slight, -sigma / tau * (z + math.sqrt(2 / math.pi) / sp.erfcx(-z / math.sqrt(2))), excess)
    lower, upper = below + log1mexp(np.fmin(excess, 0)), np.logaddexp(above, term)
    return from_smaller(np.minimum(lower, upper), lower < upper)


def _modified_chart(f: Frame, shift: Real, stretch: Real, t: Real) -> Parameters:
    mean, sd = around(f.mean, min(f.sd, 3 * f.deviation), shift, stretch)
    share = np.cbrt(split(t)[0])  # the skewness is twice its cube
    return mean - sd * share, sd * np.sqrt(1 - share**2), sd * share


FAMILIES = (
    _family(
        "normal",
        "norm",
        normal_logpdf,
        normal_tails,
        names=("mean", "sd"),
        chart=lambda f, *t: around(f.mean, f.sd, *t),
        rarity=0,
        aliases=("gaussian",),
    ),
    _family(
        "logistic",
        "logistic",
        logistic_logpdf,
        logistic_tails,
        chart=lambda f, shift, stretch: around(f.median, f.deviation / (2 * LN2), 1.7 * shift, stretch),
        rarity=0,
    ),
    _family(
        "laplace",
        "laplace",
        lambda z: -np.abs(z) - LN2,
        lambda z: from_smaller(-np.abs(z) - LN2, z < 0),
        chart=lambda f, shift, stretch: (f.median + f.spread * shift, f.deviation * np.exp(stretch)),
        kink="location",
        rarity=0,
    ),
    _family(
        "cauchy",
        "cauchy",
        lambda z: -math.log(math.pi) - 2 * _log_hypot(z),
        lambda z: from_smaller(np.log(np.arctan2(1, np.abs(z)) / math.pi), z < 0),
        chart=lambda f, shift, stretch: around(f.median, _QUARTILE * f.spread, 1.4 * shift, 1.4 * stretch),
        rarity=0,
    ),
    _family(
        "student-t",
        "t",
        _t_logpdf,
        _t_tails,
        {"df": ("shape", "df", FOLDED)},
        chart=lambda f, t, *rest: (1 / fold(t), *around(f.median, f.spread / np.sqrt(1 + fold(t)), *rest)),
        starts=[(0.1, 0, 0), (0.3, 0, 0), (0.55, 0, 0), (0.9, 0, 0)],
        limits=("normal",),
        rarity=0,
        aliases=("student",),
    ),
    _family(
        "gumbel",
        "gumbel_r",
        lambda z: -z - np.exp(-z),
        lambda z: from_log_hazard(-z)[::-1],
        chart=_gumbel_chart(1),
        starts=[(0, -1), (0, 0), (0, 0.5)],
        rarity=0,
    ),
    _family(
        "mirrored-gumbel",
        "gumbel_l",
        lambda z: z - np.exp(z),
        from_log_hazard,
        chart=_gumbel_chart(-1),
        starts=[(0, -1), (0, 0), (0, 0.5)],
        rarity=1,
    ),
    _family(
        "gev",
        "genextreme",
        _gev_logpdf,
        lambda z, shape: from_log_hazard(-unbend(z, shape))[::-1],
        {"shape": ("real", "c", Axis(scale=3, low=-700, high=700))},
        bounds=_gev_bounds,
        chart=_gev_chart,
        starts=[(t, 0, 0) for t in (-4, -2, 0.1, 1.5, 4, 8)],
        scipy=lambda shape, location, scale: ("genextreme", {"c": -shape, "loc": location, "scale": scale}),
        poles=True,
        rarity=1,
        aliases=("mirrored-weibull", "weibull_max"),
    ),
    _family(
        "skew-normal",
        "skewnorm",
        _skew_normal_logpdf,
        _skew_normal_tails,
        {"shape": ("real", "a", Axis(scale=0.8, low=-1.569, high=1.569))},
        chart=_skew_normal_chart,
        starts=[(sign * t, 0, 0) for sign in (-1, 1) for t in (0.1, 0.5, 1, 1.3)],
        limits=("shifted-half-normal", "mirrored-half-normal"),
        rarity=1,
    ),
    _family(
        "skew-t",
        "jf_skew_t",
        _skew_t_logpdf,
        lambda z, a, b: beta_tails(*_skew_t_logs(z, a, b), a, b),
        {"a": ("shape", "a", FOLDED), "b": ("shape", "b", FOLDED)},
        chart=_skew_t_chart,
        starts=[(a, b, 0, -0.2 * (a + b)) for a in (0.1, 0.35, 0.7) for b in (0.1, 0.35, 0.7)],
        # scipy's formula has a factor 2^(a + b), which overflows.
        scipy=lambda a, b, at, scale: (
            ("jf_skew_t", {"a": a, "b": b, "loc": at, "scale": scale}) if a + b < 900 else None
        ),
        limits=("normal",),
    ),
    _family(
        "generalised-normal",
        "gennorm",
        lambda z, shape: -np.exp(shape * np.log(np.abs(z))) - (LN2 + sp.gammaln(1 + 1 / shape)),
        _generalised_normal_tails,
        {"shape": ("shape", "beta", Axis(scale=0.7, low=math.log(0.1), high=math.log(100)))},
        chart=_generalised_normal_chart,
        starts=[(t, 0, 0) for t in (-1.4, -0.7, -0.3, 0, 0.7, 2)],
        kink="location",
        limits=("uniform",),
    ),
    _family(
        "asymmetric-laplace",
        "laplace_asymmetric",
        lambda z, kappa: -np.maximum(z * kappa, -z / kappa) - np.log(kappa + 1 / kappa),
        _asymmetric_laplace_tails,
        {"kappa": ("shape", "kappa", LOG)},
        chart=_asymmetric_laplace_chart,
        kink="location",
        limits=("shifted-exponential", "mirrored-exponential"),
    ),
    Family(
        "johnson-su",
        {"gamma": "real", "delta": "shape", "location": "location", "scale": "scale"},
        lambda x, gamma, delta, location, scale: (
            (np.log(delta / scale) - LOG_ROOT_2PI)
            - _log_hypot(z := (x - location) / scale)
            - (gamma + delta * np.arcsinh(z)) ** 2 / 2
        ),
        lambda x, gamma, delta, location, scale: normal_tails(gamma + delta * np.arcsinh((x - location) / scale)),
        chart=_johnson_chart,
        axes=(Axis(scale=0.5, low=-40, high=40), FOLDED, FREE, LOG),
        starts=[(lean, weight, 0, 0) for lean in (-1, -0.3, 0.02, 0.3, 1) for weight in (0.1, 0.4, 1)],
        scipy=lambda *p: ("johnsonsu", dict(zip(("a", "b", "loc", "scale"), p, strict=True))),
        limits=("normal", "shifted-lognormal", "mirrored-lognormal"),
        aliases=("johnsonsu",),
    ),
    Family(
        "exponentially-modified-normal",
        {"mu": "location", "sigma": "scale", "tau": "scale"},
        lambda x, mu, sigma, tau: _modified_log_term(x, mu, sigma, tau) - np.log(tau),
        _modified_tails,
        chart=_modified_chart,
        axes=(FREE, LOG, ANGLE),
        starts=[(0, 0, t) for t in (0.15, 0.5, 0.9, 1.25, 1.45)],
        scipy=lambda mu, sigma, tau: ("exponnorm", {"K": tau / sigma, "loc": mu, "scale": sigma}),
        limits=("normal", "shifted-exponential"),
        aliases=("exponnorm", "emg", "ex-gaussian"),
    ),
)
