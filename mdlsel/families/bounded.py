"""Families on an interval: on [0, 1], or with ends that are fitted."""

import numpy as np
from scipy import special as sp

from mdlsel.arrays import Array, Real
from mdlsel.families.family import EDGE, FOLDED, FREE, LOG, Family
from mdlsel.families.frame import Frame, Moments, around, fold
from mdlsel.families.real import Parameters
from mdlsel.families.special import (
    LN2,
    Tails,
    beta_tails,
    from_log_hazard,
    from_smaller,
    log1mexp,
    logit_beta_logpdf,
    normal_logpdf,
    normal_tails,
)


def _log_shares(x: Real, low: Real, high: Real) -> Tails:
    """The logarithms of the shares of the interval that lie below and above x."""
    return np.log((x - low) / (high - low)), np.log((high - x) / (high - low))


def _beta_logpdf(log_x: Real, log_rest: Real, a: Real, b: Real) -> Array:
    return logit_beta_logpdf(log_x, log_rest, a, b) - log_x - log_rest


def _beta_chart(f: Moments, shift: Real, stretch: Real) -> Parameters:
    x = f.unit
    most = x.mean * (1 - x.mean)
    logit = sp.logit(x.mean) + shift * x.sd / most
    total = np.maximum(most / x.sd**2 - 1, 0.05) * np.exp(-2 * stretch)
    return total * sp.expit(logit), total * sp.expit(-logit)


def _scaled_beta_chart(f: Frame, shift: Real, stretch: Real, left: Real, right: Real) -> Parameters:
    low, high = f.low.limit - f.gap(left), f.high.limit + f.gap(right)
    return *_beta_chart(f.of((f.inside - low) / (high - low)), shift, stretch), low, high


def _triangular_logpdf(x: Real, low: Real, mode: Real, high: Real) -> Array:
    return np.log(np.fmin((x - low) / (mode - low), (high - x) / (high - mode))) + (LN2 - np.log(high - low))


def _triangular_tails(x: Real, low: Real, mode: Real, high: Real) -> Tails:
    rising = x < mode
    distance, side = np.where(rising, x - low, high - x), np.where(rising, mode - low, high - mode)
    return from_smaller(np.log(distance / side) + np.log(distance / (high - low)), rising)


def _triangular_chart(f: Frame, left: Real, shift: Real, right: Real) -> Parameters:
    """Each end lies beyond the data by a share of its side, so that a mode at an end gives a right triangle."""
    mode, ends = f.median + f.spread * shift, []
    for sign, edge, t in ((-1, f.low, left), (1, f.high, right)):
        side = np.maximum(sign * (edge.limit - mode), 0) + (1e-9 * f.spread if edge.sharp else edge.reach)
        ends.append(edge.limit + sign * side * fold(t))
    return ends[0], np.clip(mode, *ends), ends[1]


def _kumaraswamy_chart(f: Frame, t: Real, stretch: Real) -> Parameters:
    logs = f.unit.logs
    a = np.exp(t) / logs.sd
    return a, -np.exp(stretch) / f.average(log1mexp(a * logs.x))


def _kumaraswamy_tails(x: Real, a: Real, b: Real) -> Tails:
    log_power = a * np.log(x)
    return from_log_hazard(np.log(b) + np.where(log_power < -36, log_power, np.log(-log1mexp(log_power))))


def _logit_normal_chart(f: Frame, *t: Real) -> Parameters:
    logits = f.of(sp.logit(f.unit.x))
    return around(logits.mean, logits.sd, *t)


FAMILIES = (
    Family(
        "uniform",
        {"low": "lower", "high": "upper"},
        lambda x, low, high: np.zeros_like(x) - np.log(high - low),
        _log_shares,
        bounds=lambda low, high: (low, high),
        chart=lambda f, left, right: (f.low.limit - f.hard_gap(left), f.high.limit + f.mirrored.hard_gap(right)),
        axes=(EDGE, EDGE),
        scipy=lambda low, high: ("uniform", {"loc": low, "scale": high - low}),
        rarity=0,
    ),
    Family(
        "triangular",
        {"low": "lower", "mode": "location", "high": "upper"},
        _triangular_logpdf,
        _triangular_tails,
        bounds=lambda low, mode, high: (low, high),
        chart=_triangular_chart,
        axes=(FOLDED, FREE, FOLDED),
        starts=[(0.15, 0, 0.15), (0.45, 0, 0.45), (0.9, 0, 0.9)],
        scipy=lambda low, mode, high: ("triang", {"c": (mode - low) / (high - low), "loc": low, "scale": high - low}),
        kink="mode",
        aliases=("triang",),
    ),
    Family(
        "beta",
        {"a": "shape", "b": "shape"},
        lambda x, a, b: _beta_logpdf(np.log(x), np.log1p(-x), a, b),
        lambda x, a, b: beta_tails(np.log(x), np.log1p(-x), a, b),
        "unit",
        chart=_beta_chart,
        axes=(FREE, LOG),
        scipy=lambda a, b: ("beta", {"a": a, "b": b}),
        rarity=0,
    ),
    Family(
        "scaled-beta",
        {"a": "shape", "b": "shape", "low": "lower", "high": "upper"},
        lambda x, a, b, low, high: _beta_logpdf(*_log_shares(x, low, high), a, b) - np.log(high - low),
        lambda x, a, b, low, high: beta_tails(*_log_shares(x, low, high), a, b),
        bounds=lambda a, b, low, high: (low, high),
        chart=_scaled_beta_chart,
        axes=(FREE, LOG, FOLDED, FOLDED),
        starts=[(0, 0, left, right) for left in (0.2, 0.9, 2.5) for right in (0.2, 0.9, 2.5)],
        scipy=lambda a, b, low, high: ("beta", {"a": a, "b": b, "loc": low, "scale": high - low}),
        limits=("normal", "shifted-gamma", "mirrored-gamma"),
        poles=True,
        rarity=1,
        aliases=("beta4", "four-parameter-beta"),
    ),
    Family(
        "kumaraswamy",
        {"a": "shape", "b": "shape"},
        lambda x, a, b: np.log(a) + np.log(b) + (a - 1) * np.log(x) + (b - 1) * log1mexp(a * np.log(x)),
        _kumaraswamy_tails,
        "unit",
        chart=_kumaraswamy_chart,
        axes=(LOG, LOG),
        starts=[(-1, 0), (-0.3, 0), (0.2, 0)],
        objection=lambda f: "the values lie too far from 0 for their spread" if _crowded(f.unit.logs) else None,
    ),
    Family(
        "logit-normal",
        {"mu": "real", "sigma": "shape"},
        lambda x, mu, sigma: normal_logpdf((sp.logit(x) - mu) / sigma) - np.log(x * (1 - x)) - np.log(sigma),
        lambda x, mu, sigma: normal_tails((sp.logit(x) - mu) / sigma),
        "unit",
        chart=_logit_normal_chart,
        axes=(FREE, LOG),
        scipy=lambda mu, sigma: ("johnsonsb", {"a": -mu / sigma, "b": 1 / sigma}),
        rarity=1,
    ),
)


def _crowded(logs: Moments) -> bool:
    """Whether the Kumaraswamy's b would overflow."""
    return bool(-logs.mean > 200 * logs.sd)
