"""Families on the integers. Their formulas are smooth in k, because quadrature nodes fall between integers."""

import math

import numpy as np
from scipy import special as sp

from mdlsel.arrays import Array, Real
from mdlsel.families.family import ANGLE, EDGE, FOLDED, FREE, LOG, Family
from mdlsel.families.frame import Frame, Moments, fold
from mdlsel.families.real import Parameters
from mdlsel.families.special import (
    MOST_TERMS,
    Tails,
    beta_tails,
    from_upper,
    gamma_tails,
    log_betainc,
    log_gamma_logpdf,
    log_zeta,
    logit_beta_logpdf,
    summed_tails,
)

#: The beta-binomial's CDF is a sum over all its values, so their number is limited.
MOST_TRIALS = 20_000


def _mean(f: Moments, shift: Real, variation: Real) -> Array:
    """The mean, moved by `shift` times a law's standard deviation."""
    return np.maximum(f.mean, 1e-12) * np.exp(shift * np.minimum(variation, 3))


def _odds(share: Real, shift: Real, trials: Real = 1) -> Array:
    """The logit of a probability, moved by `shift` times its standard deviation in one row."""
    share = np.clip(share, 1e-15, 1 - 1e-12)
    return sp.logit(share) + shift * np.minimum(1 / np.sqrt(trials * share * (1 - share)), 3)


def _logs(p: Real) -> Tails:
    """ln p and ln(1 - p), kept finite so that the formulas hold at p = 0 and 1."""
    return np.maximum(np.log(p), -800), np.maximum(np.log1p(-p), -800)


def _binomial_logpmf(k: Real, n: Real, p: Real) -> Array:
    log_p, log_q = _logs(p)
    return logit_beta_logpdf(log_p, log_q, k + 1, n - k + 1) - (log_p + log_q + np.log(n + 1))


def _binomial_chart(f: Frame, t: Real, shift: Real) -> Parameters:
    n = max(f.x[-1], 1) * (1 + np.tan(t) ** 2 / (1 + 1e-6 * np.tan(t) ** 2))
    return n, sp.expit(_odds(f.mean / n, shift, n))


def _negative_binomial_logpmf(k: Real, r: Real, p: Real) -> Array:
    log_q = _logs(p)[1]
    return logit_beta_logpdf(np.log(p), log_q, r, k + 1) - log_q - np.log(k + r)


def _negative_binomial_chart(f: Moments, t: Real, shift: Real) -> Parameters:
    excess = fold(t)  # the variance over the mean, less 1
    mean = _mean(f, shift, np.sqrt((1 + excess) / np.maximum(f.mean, 1e-12)))
    return mean / excess, 1 / (1 + excess)


def _beta_binomial_logpmf(k: Real, n: Real, a: Real, b: Real) -> Array:
    return sp.betaln(k + a, n - k + b) - sp.betaln(k + 1, n - k + 1) - (sp.betaln(a, b) + np.log(n + 1))


def _beta_binomial_chart(f: Frame, t: Real, spread: Real, shift: Real) -> Parameters:
    top = max(f.x[-1], 1)
    n = top / (1 - (1 - top / MOST_TRIALS) * np.sin(t) ** 2)
    total = n / (fold(spread) + 1e-4)
    logit = _odds(f.mean / n, shift, n / (1 + n / (1 + total)))
    return n, total * sp.expit(logit), total * sp.expit(-logit)


def _log_series_tails(k: Real, p: Real) -> Tails:
    """The upper tail is an incomplete beta integral whose second shape tends to 0."""
    tiny = 1e-14
    log_sum = log_betainc(np.log(p), np.log1p(-p), k + 1, tiny) - math.log(tiny)
    return from_upper(np.minimum(log_sum - np.log(-np.log1p(-p)), 0))


def _from_one(f: Frame) -> str | None:
    return "it gives no probability to 0" if f.x[0] < 1 else None


FAMILIES = (
    Family(
        "bernoulli",
        {"p": "probability"},
        lambda k, p: sp.xlogy(k, p) + sp.xlog1py(1 - k, -p),
        lambda k, p: from_upper(np.log(p) + np.zeros_like(k)),
        "counts",
        bounds=lambda p: (0.0, 1.0),
        chart=lambda f, t: (sp.expit(_odds(f.mean, t)),),
        axes=(FREE,),
        scipy=lambda p: ("bernoulli", {"p": p}),
        objection=lambda f: "there are values other than 0 and 1" if f.x[-1] > 1 else None,
        rarity=0,
    ),
    Family(
        "binomial",
        {"n": "integer", "p": "probability"},
        _binomial_logpmf,
        lambda k, n, p: beta_tails(np.log1p(-p), np.log(p), n - k, k + 1),
        "counts",
        bounds=lambda n, p: (0.0, n),
        chart=_binomial_chart,
        axes=(ANGLE, FREE),
        starts=[(t, 0) for t in (0.05, 0.4, 0.8, 1.2, 1.5)],
        scipy=lambda n, p: ("binom", {"n": int(n), "p": p}),
        limits=("poisson",),
        twin=lambda n, p: "bernoulli" if n == 1 else None,
        rarity=0,
        aliases=("binom",),
    ),
    Family(
        "poisson",
        {"mean": "scale"},
        lambda k, mean: log_gamma_logpdf(np.log(mean / (k + 1)), k + 1) - np.log(mean),
        lambda k, mean: gamma_tails(np.log(mean / (k + 1)), k + 1)[::-1],
        "counts",
        chart=lambda f, t: (_mean(f, t, np.maximum(f.mean, 1e-12) ** -0.5),),
        axes=(FREE,),
        scipy=lambda mean: ("poisson", {"mu": mean}),
        rarity=0,
    ),
    Family(
        "geometric",
        {"p": "probability"},
        lambda k, p: np.log(p) + k * _logs(p)[1],
        lambda k, p: from_upper((k + 1) * np.log1p(-p)),
        "counts",
        chart=lambda f, t: (1 / (1 + _mean(f, t, np.sqrt(1 + 1 / np.maximum(f.mean, 1e-12)))),),
        axes=(FREE,),
        scipy=lambda p: ("geom", {"p": p, "loc": -1}),
        rarity=0,
    ),
    Family(
        "negative-binomial",
        {"r": "shape", "p": "probability"},
        _negative_binomial_logpmf,
        lambda k, r, p: beta_tails(np.log(p), np.log1p(-p), r, k + 1),
        "counts",
        chart=_negative_binomial_chart,
        # The excess of the variance grows with the size of the counts, so its prior reaches far.
        axes=(FOLDED._replace(scale=1.0), FREE),
        starts=[(t, 0) for t in (0.1, 0.5, 1, 1.5, 2, 3, 4, 5, 6.5, 8, 10, 13)],
        scipy=lambda r, p: ("nbinom", {"n": r, "p": p}),
        limits=("poisson",),
        rarity=0,
        aliases=("nbinom",),
    ),
    Family(
        "beta-binomial",
        {"n": "integer", "a": "shape", "b": "shape"},
        _beta_binomial_logpmf,
        lambda k, n, a, b: summed_tails(_beta_binomial_logpmf, k, n, n, a, b),
        "counts",
        bounds=lambda n, a, b: (0.0, np.where(n < MOST_TERMS, n, np.nan)),
        chart=_beta_binomial_chart,
        axes=(ANGLE, FOLDED._replace(scale=1.0), FREE),
        starts=[(t, spread, 0) for t in (0.05, 0.5, 1.3) for spread in (0.1, 0.7, 1.5, 3)],
        scipy=lambda n, a, b: ("betabinom", {"n": int(n), "a": a, "b": b}),
        limits=("poisson", "binomial", "negative-binomial"),
        objection=lambda f: f"it is limited to counts of {MOST_TRIALS // 10:,}" if f.x[-1] > MOST_TRIALS / 10 else None,
        rarity=1,
        aliases=("betabinom",),
    ),
    Family(
        "discrete-uniform",
        {"low": "integer", "high": "integer"},
        lambda k, low, high: np.zeros_like(k) - np.log(high - low + 1),
        lambda k, low, high: (np.log((k - low + 1) / (high - low + 1)), np.log((high - k) / (high - low + 1))),
        "integers",
        bounds=lambda low, high: (low, high),
        chart=lambda f, left, right: (f.x[0] - f.step // 2 - left**2, f.x[-1] + (f.step - 1) // 2 + right**2),
        axes=(EDGE, EDGE),
        scipy=lambda low, high: ("randint", {"low": int(low), "high": int(high) + 1}),
        rarity=0,
        aliases=("randint",),
    ),
    Family(
        "zipf",
        {"exponent": "shape"},
        lambda k, s: -s * np.log(k) - log_zeta(s, 1.0),
        lambda k, s: from_upper(log_zeta(s, k + 1) - log_zeta(s, 1.0)),
        "counts",
        bounds=lambda s: (np.where(s > 1, 1.0, np.nan), math.inf),
        chart=lambda f, t: (1 + np.exp(t) / (f.logs.mean + 0.6),),
        axes=(LOG,),
        scipy=lambda s: ("zipf", {"a": s}),
        objection=_from_one,
        rarity=1,
        aliases=("zeta",),
    ),
    Family(
        "log-series",
        {"p": "probability"},
        lambda k, p: k * np.log(p) - np.log(k) - np.log(-np.log1p(-p)),
        _log_series_tails,
        "counts",
        bounds=lambda p: (1.0, math.inf),
        chart=lambda f, t: (sp.expit(np.log(max(f.mean - 1, 1e-9) * (2 + np.log(f.mean))) + 2 * t),),
        axes=(FREE,),
        scipy=lambda p: ("logser", {"p": p}),
        objection=_from_one,
        rarity=1,
        aliases=("logser",),
    ),
)
