"""Families on the positive numbers. Most are a law of u = ±ln(x/scale), so a reciprocal costs one sign."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from scipy import special as sp

from mdlsel.arrays import Array, Real
from mdlsel.families.family import ANGLE, EDGE, FOLDED, FREE, LOG, Axis, Family, ScipyLaw
from mdlsel.families.frame import Frame, Moments, around, fold, split
from mdlsel.families.real import Parameters, unbend
from mdlsel.families.special import (
    LN2,
    Tails,
    beta_tails,
    from_log_hazard,
    from_smaller,
    from_upper,
    gamma_tails,
    log_gamma_logpdf,
    logistic_logpdf,
    logistic_tails,
    logit_beta_logpdf,
    normal_logpdf,
    normal_tails,
    softplus,
)


def _on_logs(
    name: str,
    scipy_name: str,
    logpdf: Callable[..., Array],
    tails: Callable[..., Tails],
    chart: Callable[..., Parameters],
    shapes: Mapping[str, tuple[str, Axis]],
    sign: int = 1,
    last_axis: Axis = FREE,
    **rest: Any,
) -> Family:
    """A family from the law of u = sign·ln(x/scale). Its chart takes the moments of sign·ln x, and ends in ln scale."""

    def log_density(x: Array, *p: Real) -> Array:
        log_x = np.log(x)
        return logpdf(log_x - np.log(p[-1]) if sign > 0 else np.log(p[-1]) - log_x, *p[:-1]) - log_x

    def whole_chart(f: Moments, *t: Real) -> Parameters:
        logs = f.positive.logs
        *values, log_scale = chart(logs if sign > 0 else logs.negated, *t)
        return *values, np.exp(sign * log_scale)

    keywords = [*(keyword for keyword, _ in shapes.values()), "scale"]
    return Family(
        name,
        {**dict.fromkeys(shapes, "shape"), "scale": "scale"},
        log_density,
        lambda x, *p: tails(sign * (np.log(x) - np.log(p[-1])), *p[:-1])[::sign],  # type: ignore[arg-type]
        "positive",
        chart=whole_chart,
        axes=(*(axis for _, axis in shapes.values()), last_axis),
        scipy=lambda *p: (scipy_name, dict(zip(keywords, p, strict=True))),
        aliases=rest.pop("aliases", (scipy_name,)),
        **rest,
    )


def _gamma_shape(excess: Real) -> Array:
    """The shape that solves ln a - ψ(a) = excess, within 1.5% (Minka 2002)."""
    excess = np.maximum(excess, 1e-14)
    return (3 - excess + np.sqrt((excess - 3) ** 2 + 24 * excess)) / (12 * excess)


def _gamma_chart(logs: Moments, t: Real, shift: Real) -> Parameters:
    log_mean = logs.soft_mean(1.0)
    shape = _gamma_shape(log_mean - logs.mean) * np.exp(-2 * t)
    return shape, log_mean + shift / np.sqrt(shape) - np.log(shape)


def _nakagami_chart(logs: Moments, t: Real, shift: Real) -> Parameters:
    log_rms = logs.soft_mean(2.0)
    shape = _gamma_shape(2 * (log_rms - logs.mean)) * np.exp(-2 * t)
    return shape, log_rms + shift / (2 * np.sqrt(shape))


def _weibull_chart(logs: Moments, t: Real, shift: Real) -> Parameters:
    shape = 1.28 / logs.sd * np.exp(-t)
    return shape, logs.soft_mean(shape) + shift / shape


def _burr_chart(logs: Moments, t: Real, stretch: Real, bend: Real) -> Parameters:
    """(x/scale)^c is `fold(bend)` at the geometric mean, and k is the best one for c and the scale."""
    c = 1.5 / logs.sd * np.exp(-t)
    log_scale = logs.mean - np.log(fold(bend)) / c
    return c, np.exp(stretch) / logs.average(softplus(c * (logs.x - log_scale))), log_scale


def _beta_prime_chart(logs: Moments, t: Real, angle: Real, shift: Real) -> Parameters:
    """1/a + 1/b follows the variance of ln x, and the angle shares it between the gamma and the inverse gamma."""
    total = logs.sd**2 / np.sqrt(1 + logs.sd**2 / 2) * np.exp(2 * t)
    a, b = (1 / (total * share) for share in split(angle))
    return a, b, logs.mean + logs.sd * shift - sp.psi(a) + sp.psi(b)


def _fatigue_chart(logs: Moments, t: Real, shift: Real) -> Parameters:
    """The modified moment estimates of Ng, Kundu and Balakrishnan (2003)."""
    high, low = logs.soft_mean(1.0), logs.soft_mean(-1.0)
    shape = np.sqrt(2 * np.expm1((high - low) / 2))
    return shape * np.exp(t), (high + low) / 2 + np.minimum(shape, 1) * shift


def _inverse_gaussian_tails(x: Real, mean: Real, shape: Real) -> Tails:
    root = np.sqrt(shape) / np.sqrt(2 * x)
    near, far = root * (x / mean - 1), root * (x / mean + 1)
    sign, middle = np.where(lower := near < -0.5, -1, 1), near + root
    scaled = sp.erfcx(sign * near) - sign * sp.erfcx(far)
    if (close := root < 1e-5 * (1 + middle)).any():  # the difference cancels, and the derivative stands in
        scaled = np.where(close, 4 * root * (1 / math.sqrt(math.pi) - middle * sp.erfcx(middle)), scaled)
    return from_smaller(np.log(np.maximum(scaled, 1e-320) / 2) - near * near, lower)


def _inverse_gaussian_chart(f: Moments, shift: Real, stretch: Real) -> Parameters:
    x = f.positive
    ratio = x.average((x.x / x.mean - 1) ** 2 * (x.mean / x.x))  # mean/shape, the squared variation
    return x.mean * np.exp(np.sqrt(np.minimum(ratio, 9)) * shift), x.mean / ratio * np.exp(-2 * stretch)


def _gompertz_chart(f: Frame, stretch: Real, t: Real) -> Parameters:
    scale = f.sd / fold(t)
    return np.exp(stretch) / f.average(np.expm1(f.positive.x / scale)), scale


def _lomax_chart(f: Frame, stretch: Real, t: Real) -> Parameters:
    scale = 2 * np.exp(f.positive.logs.mean) / fold(t)
    return np.exp(stretch) / f.average(np.log1p(f.positive.x / scale)), scale


def _pareto_chart(f: Frame, stretch: Real, t: Real) -> Parameters:
    scale = np.maximum(f.low.limit - f.hard_gap(t), 1e-9 * f.low.limit)
    return np.exp(stretch) / f.average(np.log(np.maximum(f.x, f.low.limit)) - np.log(scale)), scale


def _generalised_pareto_chart(f: Frame, t: Real, stretch: Real) -> Parameters:
    """Grimshaw's (1993) profile, over values of shape/scale that keep the data inside the support."""
    top = f.high.limit
    scale = top * f.average(unbend(np.clip(f.x / top, 0, 1), np.expm1(t))) * np.exp(stretch)
    return np.expm1(t) * scale / top, scale


def _prentice(x: Real, mu: Real, sigma: Real, q: Real) -> tuple[Array, Array]:
    """ln(G/a) and a, for the gamma variable G behind Prentice's (1974) form. Below 1e-8, q is as good as 0."""
    q = np.copysign(np.maximum(np.abs(q), 1e-8), q)
    return (np.log(x) - mu) * (q / sigma), 1 / (q * q)


def _generalised_gamma_logpdf(x: Real, mu: Real, sigma: Real, q: Real) -> Array:
    u, a = _prentice(x, mu, sigma, q)
    return log_gamma_logpdf(u, a) - np.log(sigma * np.sqrt(a)) - np.log(x)


def _generalised_gamma_tails(x: Real, mu: Real, sigma: Real, q: Real) -> Tails:
    lower, upper = gamma_tails(*_prentice(x, mu, sigma, q))
    return np.where(np.signbit(q), upper, lower), np.where(np.signbit(q), lower, upper)


def _generalised_gamma_chart(f: Frame, shift: Real, stretch: Real, t: Real) -> Parameters:
    logs, q = f.positive.logs, np.sinh(t)
    sigma = logs.sd / np.sqrt(1 + 0.7 * q * q) * np.exp(stretch)
    return logs.soft_mean(q / sigma) + sigma * shift, sigma, q


def _generalised_gamma_in_scipy(mu: float, sigma: float, q: float) -> ScipyLaw | None:
    stretch = 2 * np.log(abs(q)) * sigma / q
    usable = abs(q) > 1e-3 and abs(stretch) < 500  # nearer the lognormal, scipy's form leaves the range of floats
    return ("gengamma", {"a": 1 / q**2, "c": q / sigma, "scale": np.exp(mu + stretch)}) if usable else None


def _scale_family(
    name: str, scipy_name: str, logpdf: Callable[..., Array], tails: Callable[..., Tails], **rest: Any
) -> Family:
    return Family(
        name,
        {"scale": "scale"},
        lambda x, scale: logpdf(x / scale) - np.log(scale),
        lambda x, scale: tails(x / scale),
        "positive",
        axes=(LOG,),
        scipy=lambda scale: (scipy_name, {"scale": scale}),
        aliases=(scipy_name,),
        **rest,
    )


_GAMMA = (lambda u, a: log_gamma_logpdf(u - np.log(a), a), lambda u, a: gamma_tails(u - np.log(a), a), _gamma_chart)
_WEIBULL = (lambda u, k: np.log(k) + (y := k * u) - np.exp(y), lambda u, k: from_log_hazard(k * u), _weibull_chart)
_BURR = (
    lambda u, c, k: np.log(c * k) + np.minimum(y := c * u, -k * y) - (k + 1) * np.log1p(np.exp(-np.abs(y))),
    lambda u, c, k: from_log_hazard(np.log(k) + np.where((y := c * u) < -36, y, np.log(softplus(y)))),
    _burr_chart,
)
_BURR_STARTS = [(0.15, 0, 0.15), (0, 0, 0.5), (-0.2, 0, 0.9), (-0.6, 0, 1.5), (-1.5, 0, 3)]
_BURR_AXIS = Axis(low=-6, high=6)

FAMILIES = (
    _scale_family(
        "exponential",
        "expon",
        np.negative,
        lambda z: from_upper(-z),
        chart=lambda f, t: (f.positive.mean * np.exp(t),),
        rarity=0,
    ),
    _scale_family(
        "half-normal",
        "halfnorm",
        lambda z: normal_logpdf(z) + LN2,
        lambda z: from_smaller(np.where(z < 0.7, np.log(sp.erf(z / math.sqrt(2))), sp.log_ndtr(-z) + LN2), z < 0.7),
        chart=lambda f, t: (np.hypot(f.positive.mean, f.positive.sd) * np.exp(t),),
        rarity=1,
    ),
    _scale_family(
        "rayleigh",
        "rayleigh",
        lambda z: np.log(z) - z * z / 2,
        lambda z: from_log_hazard(2 * np.log(z) - LN2),
        chart=lambda f, t: (np.hypot(f.positive.mean, f.positive.sd) / math.sqrt(2) * np.exp(t),),
        rarity=1,
    ),
    Family(
        "lognormal",
        {"mu": "real", "sigma": "shape"},
        lambda x, mu, sigma: normal_logpdf(((log_x := np.log(x)) - mu) / sigma) - log_x - np.log(sigma),
        lambda x, mu, sigma: normal_tails((np.log(x) - mu) / sigma),
        "positive",
        chart=lambda f, *t: around(f.positive.logs.mean, f.positive.logs.sd, *t),
        axes=(FREE, LOG),
        scipy=lambda mu, sigma: ("lognorm", {"s": sigma, "scale": np.exp(mu)}),
        rarity=0,
        aliases=("lognorm", "log-normal"),
    ),
    _on_logs("gamma", "gamma", *_GAMMA, {"shape": ("a", LOG)}, rarity=0),
    _on_logs("weibull", "weibull_min", *_WEIBULL, {"shape": ("c", LOG)}, rarity=0),
    _on_logs(
        "log-logistic",
        "fisk",
        lambda u, k: np.log(k) + logistic_logpdf(k * u),
        lambda u, k: logistic_tails(k * u),
        lambda logs, t, shift: (1.8 / logs.sd * np.exp(-t), logs.mean + logs.sd * shift),
        {"shape": ("c", LOG)},
        rarity=0,
        aliases=("fisk", "loglogistic"),
    ),
    Family(
        "inverse-gaussian",
        {"mean": "scale", "shape": "scale"},
        lambda x, mean, shape: (
            normal_logpdf(np.sqrt(shape) / np.sqrt(x) * (x / mean - 1)) + np.log(shape) / 2 - 1.5 * np.log(x)
        ),
        _inverse_gaussian_tails,
        "positive",
        chart=_inverse_gaussian_chart,
        axes=(FREE, LOG),
        scipy=lambda mean, shape: ("invgauss", {"mu": mean / shape, "scale": shape}),
        rarity=0,
        aliases=("invgauss", "wald"),
    ),
    _on_logs("inverse-gamma", "invgamma", *_GAMMA, {"shape": ("a", LOG)}, sign=-1, rarity=1),
    _on_logs("frechet", "invweibull", *_WEIBULL, {"shape": ("c", LOG)}, sign=-1, rarity=1),
    _on_logs(
        "nakagami",
        "nakagami",
        lambda u, m: log_gamma_logpdf(2 * u, m) + LN2,
        lambda u, m: gamma_tails(2 * u, m),
        _nakagami_chart,
        {"shape": ("nu", LOG)},
    ),
    _on_logs(
        "birnbaum-saunders",
        "fatiguelife",
        lambda u, a: normal_logpdf(2 * np.sinh(u / 2) / a) + np.log(np.cosh(u / 2) / a),
        lambda u, a: normal_tails(2 * np.sinh(u / 2) / a),
        _fatigue_chart,
        {"shape": ("c", LOG)},
    ),
    Family(
        "gompertz",
        {"shape": "shape", "scale": "scale"},
        lambda x, shape, scale: np.log(shape) - np.log(scale) + (z := x / scale) - shape * np.expm1(z),
        lambda x, shape, scale: from_upper(-shape * np.expm1(x / scale)),
        "positive",
        chart=_gompertz_chart,
        axes=(LOG, FOLDED),
        starts=[(0, 0.1), (0, 0.5), (0, 0.9)],
        scipy=lambda shape, scale: ("gompertz", {"c": shape, "scale": scale}),
        limits=("exponential",),
        objection=lambda f: "the values lie too far from 0 for their spread" if f.mean > 200 * f.sd else None,
    ),
    Family(
        "lomax",
        {"shape": "shape", "scale": "scale"},
        lambda x, shape, scale: np.log(shape) - np.log(scale) - (shape + 1) * np.log1p(x / scale),
        lambda x, shape, scale: from_upper(-shape * np.log1p(x / scale)),
        "positive",
        chart=_lomax_chart,
        axes=(LOG, FOLDED),
        starts=[(0, 0.1), (0, 0.5), (0, 1), (0, 2)],
        scipy=lambda shape, scale: ("lomax", {"c": shape, "scale": scale}),
        limits=("exponential",),
        rarity=1,
    ),
    Family(
        "pareto",
        {"shape": "shape", "scale": "lower"},
        lambda x, shape, scale: np.log(shape) - np.log(x) - shape * (np.log(x) - np.log(scale)),
        lambda x, shape, scale: from_upper(-shape * (np.log(x) - np.log(scale))),
        "positive",
        bounds=lambda shape, scale: (scale, math.inf),
        chart=_pareto_chart,
        axes=(LOG, EDGE),
        scipy=lambda shape, scale: ("pareto", {"b": shape, "scale": scale}),
        objection=lambda f: "it gives no probability to 0" if f.x[0] <= 0 else None,
        rarity=0,
    ),
    Family(
        "generalised-pareto",
        {"shape": "real", "scale": "scale"},
        lambda x, shape, scale: -(1 + shape) * unbend(x / scale, shape) - np.log(scale),
        lambda x, shape, scale: from_upper(-unbend(x / scale, shape)),
        "positive",
        bounds=lambda shape, scale: (0.0, np.where(shape < 0, -scale / shape, np.inf)),
        chart=_generalised_pareto_chart,
        axes=(Axis(scale=3, low=-35, high=700), LOG),
        starts=[(t, 0) for t in (-5, -2, 0.1, 2, 5, 10)],
        scipy=lambda shape, scale: ("genpareto", {"c": shape, "scale": scale}),
        twin=lambda shape, scale: "lomax" if shape > 0 else None,
        poles=True,
        rarity=1,
        aliases=("genpareto", "gpd"),
    ),
    _on_logs(
        "burr",
        "burr12",
        *_BURR,
        {"c": ("c", _BURR_AXIS), "k": ("d", LOG)},
        starts=_BURR_STARTS,
        limits=("weibull", "pareto"),
        rarity=1,
        last_axis=FOLDED,
    ),
    _on_logs(
        "dagum",
        "burr",
        *_BURR,
        {"a": ("c", _BURR_AXIS), "p": ("d", LOG)},
        sign=-1,
        starts=_BURR_STARTS,
        limits=("frechet",),
        aliases=("burr3",),  # scipy calls it burr, which here is type XII
        last_axis=FOLDED,
    ),
    _on_logs(
        "beta-prime",
        "betaprime",
        lambda u, a, b: logit_beta_logpdf(*logistic_tails(u), a, b),
        lambda u, a, b: beta_tails(*logistic_tails(u), a, b),
        _beta_prime_chart,
        {"a": ("a", LOG), "b": ("b", ANGLE)},
        starts=[(0, angle, 0) for angle in (0.1, 0.45, 0.8, 1.1, 1.47)],
        limits=("gamma", "inverse-gamma"),
    ),
    Family(
        "generalised-gamma",
        {"mu": "real", "sigma": "shape", "q": "real"},
        _generalised_gamma_logpdf,
        _generalised_gamma_tails,
        "positive",
        chart=_generalised_gamma_chart,
        axes=(FREE, LOG, Axis(low=-4, high=4)),
        starts=[(0, 0, t) for t in (-1.7, -0.8, -0.25, 0.25, 0.8, 1.7)],
        scipy=_generalised_gamma_in_scipy,
        limits=("pareto",),
        rarity=1,
        aliases=("gengamma",),
    ),
)
