"""Special functions in log space, right far into the tails and for very large shapes."""

import math
from collections.abc import Callable

import numpy as np
from scipy import special as sp

from mdlsel.arrays import Array, Real

LN2 = math.log(2)
LOG_ROOT_2PI = 0.5 * math.log(2 * math.pi)
#: ln P(X ≤ x) and ln P(X > x).
Tails = tuple[Array, Array]

_UNDERFLOW = 1e-280
_FRACTION_TERMS = 16
_HUGE_SHAPE = 2e5
#: The most masses that `summed_tails` adds up.
MOST_TERMS = 50_000


def log1mexp(a: Real) -> Array:
    """ln(1 - e^a) for a ≤ 0 (Mächler 2012)."""
    return np.where(a > -LN2, np.log(-np.expm1(a)), np.log1p(-np.exp(a)))


def softplus(a: Real) -> Array:
    """ln(1 + e^a)."""
    return np.maximum(a, 0) + np.log1p(np.exp(-np.abs(a)))


def logsumexp(a: Array, axis: int = 0) -> Array:
    """ln Σ e^a. scipy's own costs 100 µs a call, which is more than most fits can spare."""
    top = a.max(axis, keepdims=True)
    top = np.where(np.isfinite(top), top, 0.0)
    return np.log(np.exp(a - top).sum(axis)) + top.squeeze(axis)


def from_upper(log_sf: Real) -> Tails:
    return log1mexp(log_sf), log_sf


def from_smaller(log_tail: Real, is_lower: Real) -> Tails:
    """Both tails from one of them, which is the lower where `is_lower`."""
    other = log1mexp(log_tail)
    return np.where(is_lower, log_tail, other), np.where(is_lower, other, log_tail)


def from_log_hazard(log_hazard: Real) -> Tails:
    """Both tails from the logarithm of the cumulative hazard H, where P(X > x) = e^-H."""
    log_sf = -np.exp(log_hazard)
    return np.where(log_hazard < -36, log_hazard, log1mexp(log_sf)), log_sf


def log_between(low: Tails, high: Tails) -> Array:
    """ln P(low < X ≤ high), from the lower tails below the median and the upper ones above it."""
    below = high[0] < low[1]
    larger, smaller = np.where(below, high[0], low[1]), np.where(below, low[0], high[1])
    return larger + np.log(-np.expm1(np.fmin(smaller - larger, 0)))


def normal_logpdf(z: Real) -> Array:
    return -0.5 * z * z - LOG_ROOT_2PI


def normal_tails(z: Real) -> Tails:
    return from_smaller(sp.log_ndtr(-np.abs(z)), z < 0)


def logistic_tails(z: Real) -> Tails:
    shared = np.log1p(np.exp(-np.abs(z)))
    return np.minimum(z, 0) - shared, np.minimum(-z, 0) - shared


def logistic_logpdf(z: Real) -> Array:
    size = np.abs(z)
    return -size - 2 * np.log1p(np.exp(-size))


def gamma_norm(a: Real) -> Array:
    """a·ln a - a - ln Γ(a), by Stirling's series where the terms would cancel."""
    direct = a * np.log(a) - a - sp.gammaln(a)
    if np.less(a, 300).all():
        return direct
    return np.where(a < 300, direct, 0.5 * np.log(a) - LOG_ROOT_2PI - (1 / 12 - 1 / (360 * a * a)) / a)


def log_gamma_logpdf(u: Real, a: Real) -> Array:
    """The log-density of u = ln(G/a), for G a standard gamma variable of shape a."""
    return a * (u - np.expm1(u)) + gamma_norm(a)


def gamma_tails(u: Real, a: Real) -> Tails:
    """The tails of u = ln(G/a). Continued fractions take over where scipy underflows (DLMF 8.9.1, 8.9.2)."""
    huge = np.greater(a, _HUGE_SHAPE)
    if huge.any():
        # scipy's series stop short here. Barndorff-Nielsen's (1986) r* has a relative error of order 1/a.
        root = np.where(np.abs(u) < 1e-3, u * (1 + u / 6 + u * u / 36), np.sign(u) * np.sqrt(2 * (np.expm1(u) - u)))
        bias = np.where(np.abs(u) < 1e-3, 1 / 3 - u / 36, np.nan_to_num(np.log(np.expm1(u) / root) / root, posinf=0))
        near_normal, usual = normal_tails(root * np.sqrt(a) + bias / np.sqrt(a)), gamma_tails(u, np.where(huge, 1, a))
        return np.where(huge, near_normal[0], usual[0]), np.where(huge, near_normal[1], usual[1])
    u, a = np.broadcast_arrays(u, a)
    x = a * np.exp(u)
    lower = (u < 0) & ((a > 0.1) | (a * (u + np.log(a)) < -0.1))
    tail = np.empty(x.shape)
    tail[lower], tail[~lower] = sp.gammainc(a[lower], x[lower]), sp.gammaincc(a[~lower], x[~lower])
    log_tail = np.log(tail, out=np.empty(x.shape))
    far = ((tail < _UNDERFLOW) | (x < _UNDERFLOW)) & np.isfinite(u) & np.isfinite(x)
    if far.any():
        u, a, x = u[far], a[far], x[far]
        left = right = np.zeros(len(x))
        for k in range(_FRACTION_TERMS, 0, -1):
            left = k * x / (a + k - x + left)
            right = k * (a - k) / (x - a + 2 * k + 1 + right)
        own = log_gamma_logpdf(u, a) - np.log(np.where(u < 0, a - x + left, x - a + 1 + right))
        log_tail[far] = np.where((u < 0) == lower[far], own, log1mexp(own))
    return from_smaller(log_tail, lower)


def logit_beta_logpdf(log_x: Real, log_rest: Real, a: Real, b: Real) -> Array:
    """The log-density of logit(X) for a beta variable X, from ln x and ln(1 - x)."""
    norm = gamma_norm(a) + gamma_norm(b) - gamma_norm(a + b)
    return a * (log_x + np.log1p(b / a)) + b * (log_rest + np.log1p(a / b)) + norm


def log_betainc(log_x: Real, log_rest: Real, a: Real, b: Real) -> Array:
    """ln I_x(a, b). A continued fraction takes over where scipy underflows (DLMF 8.17.22)."""
    log_x, log_rest, a, b = np.broadcast_arrays(log_x, log_rest, a, b)
    x = np.exp(log_x)
    tail = sp.betainc(a, b, x)
    log_tail = np.log(tail, out=np.empty(x.shape))
    far = ((tail < _UNDERFLOW) | (x < _UNDERFLOW)) & np.isfinite(log_x)
    if far.any():
        x, a, b = x[far], a[far], b[far]
        rest = np.zeros(len(x))
        for m in range(_FRACTION_TERMS, -1, -1):
            rest = -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1)) / (1 + rest)
            if m:
                rest = m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m)) / (1 + rest)
        log_tail[far] = logit_beta_logpdf(log_x[far], log_rest[far], a, b) - np.log(a) - np.log1p(rest)
    return log_tail


def beta_tails(log_x: Real, log_rest: Real, a: Real, b: Real) -> Tails:
    """The tails of a beta variable, from ln x and ln(1 - x), in one call of `betainc`."""
    lower = log_x - log_rest < np.log((a + 1) / (b + 1))
    pairs = ((log_x, log_rest), (log_rest, log_x), (a, b), (b, a))
    return from_smaller(log_betainc(*(np.where(lower, own, other) for own, other in pairs)), lower)


def log_zeta(s: Real, q: Real) -> Array:
    """ln Σ (q + k)^-s over k ≥ 0: sixteen terms, and Euler–Maclaurin for the rest (DLMF 25.11.43)."""
    s, q = np.broadcast_arrays(s, q)
    first = np.exp(-s[..., None] * np.log1p(np.arange(1, 17) / q[..., None]))
    end, series = q + 16, 0.0
    for m, bernoulli in ((4, -1 / 1209600), (3, 1 / 30240), (2, -1 / 720), (1, 1 / 12)):
        series = bernoulli + series * ((s + 2 * m - 1) / end) * ((s + 2 * m) / end)
    rest = first[..., :-1].sum(-1) + first[..., -1] * (end / (s - 1) + 0.5 + series * s / end)
    return np.log1p(rest) - s * np.log(q)


def summed_tails(log_mass: Callable[..., Array], k: Array, top: Real, *params: Real) -> Tails:
    """The tails of a count from 0 to `top` that has no formula for them, by adding up its masses.

    Beyond the last term, the masses are taken to fall as a power of k.
    """
    k, reach = np.clip(np.nan_to_num(np.rint(k)), 0, None), np.nan_to_num(top, posinf=np.inf).max()
    last = int(min(reach if reach < MOST_TERMS else k.max(initial=0), MOST_TERMS))
    values = np.arange(last + 2.0)
    masses = np.atleast_2d(np.where(values <= top, log_mass(values, *params), -np.inf))
    index, shape = np.minimum(k, last).astype(int).ravel(), np.broadcast(k, *params).shape
    lower = np.logaddexp.accumulate(masses, axis=1)[:, index].reshape(shape)
    if reach < MOST_TERMS:
        upper = np.logaddexp.accumulate(masses[:, ::-1], axis=1)[:, ::-1][:, index + 1].reshape(shape)
        return from_smaller(np.minimum(lower, upper), lower < upper)
    upper = log1mexp(np.minimum(lower, 0))
    if last == MOST_TERMS:
        power = (masses[:, last // 2, None] - masses[:, last, None]) / LN2 - 1
        upper = upper - (np.fmax(power, 0) * np.log(np.maximum(k / last, 1))).reshape(shape)
    return from_smaller(np.where(lower < -LN2, lower, upper), lower < -LN2)
