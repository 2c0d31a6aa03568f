"""The laws of a response. Each is a family of the catalogue whose parameters follow *channels*.

Channel 0 is the location m on the scale of the link. Channel 1, where there is one, is the logarithm s of the spread
on that scale, and channel 2 is the logarithm of the t's degrees of freedom. Densities and tails come from the
catalogue; what is added here is the scores and the expected information, which make a fit to many rows quick.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy import special as sp

from mdlsel.arrays import Array, Real
from mdlsel.conditional.rows import Link
from mdlsel.families.catalogue import CATALOGUE
from mdlsel.families.family import Family
from mdlsel.families.special import LN2, gamma_norm, log_gamma_logpdf, logit_beta_logpdf, normal_logpdf, softplus

#: The log-density, and its derivative by each channel.
Scored = tuple[Array, list[Array]]


class Shape(NamedTuple):
    """A parameter that equals exp(power · channel)."""

    name: str
    power: float = 1.0


@dataclass(frozen=True, eq=False)
class Law:
    name: str
    link: Link
    #: What the terms add up to, in words.
    location: str
    shapes: tuple[Shape, ...]
    #: (u, *channels) → the log-density of the linked response u, or the log mass of a count, with its scores.
    scored: Callable[..., Scored]
    #: (*channels) → one row's expected information on each channel.
    information: Callable[..., Sequence[Real]]
    #: (*channels) → the parameters of the catalogue's family.
    params: Callable[..., Sequence[Real]]
    mean: Callable[..., Array]
    #: The simpler law that this one approaches.
    limit: str | None = None
    #: Channels that the user has set.
    fixed: Mapping[int, float] = field(default_factory=dict)

    @property
    def binary(self) -> bool:
        return self.name == "bernoulli"

    @property
    def family(self) -> Family:
        return CATALOGUE[self.name]

    @property
    def channels(self) -> int:
        return 1 + len(self.shapes)

    @property
    def can_spread(self) -> bool:
        """Whether there is a spread that can follow the predictors."""
        return bool(self.shapes) and 1 not in self.fixed

    @property
    def title(self) -> str:
        """The name, with the parameters that are set."""
        shapes = [(self.shapes[channel - 1], value) for channel, value in self.fixed.items()]
        values = ",".join(f"{shape.name}={math.exp(shape.power * value):.10g}" for shape, value in shapes)
        return f"{self.name}({values})" if values else self.name


def _trigamma(x: Real) -> Array:
    """ψ'(x) to five digits, at a tenth of the cost of scipy's: only step lengths depend on it."""
    y = x + 2
    return 1 / x**2 + 1 / (x + 1) ** 2 + (1 + (0.5 + (1 / 6 - 1 / (30 * y * y)) / y) / y) / y


def _normal(u: Array, m: Array, s: Array) -> Scored:
    rate = np.exp(-s)
    z = (u - m) * rate
    return normal_logpdf(z) - s, [z * rate, z * z - 1]


def _student(u: Array, m: Array, s: Array, log_df: Array) -> Scored:
    rate, df = np.exp(-s), np.exp(log_df)
    z = (u - m) * rate
    square = z * z
    pull, log_kernel = (df + 1) / (df + square), np.log1p(square / df)
    by_spread = pull * square - 1
    by_df = df * (sp.psi((df + 1) / 2) - sp.psi(df / 2) - log_kernel) / 2 + by_spread / 2
    norm = -sp.betaln(df / 2, 0.5) - log_df / 2
    return norm - (df + 1) / 2 * log_kernel - s, [pull * z * rate, by_spread, by_df]


def _student_information(m: Array, s: Array, log_df: Array) -> list[Array]:
    """Lange, Little and Taylor (1989), appendix B."""
    df = np.exp(log_df)
    on_df = (_trigamma(df / 2) - _trigamma((df + 1) / 2)) / 4 - (df + 5) / (2 * df * (df + 1) * (df + 3))
    on_df = np.where(df < 30, df * df * on_df, 3.5 / (df + 1.9) ** 2)  # the terms cancel as df grows
    return [(df + 1) / (df + 3) * np.exp(-2 * s), 2 * df / (df + 3), on_df]


def laplace_cells(u: Array, m: Array, s: Array, width: Real = 0.0, least: float = 1e-12) -> Scored:
    """The mean Laplace density over a cell, which is taken to be `least` scales wide at least.

    At half-width a it is e^-|z|·sinh(a)/2a outside the cell that holds the kink, and (1 - e^-a·cosh z)/2a inside.
    Unlike the density it has a continuous slope, so the search can treat it like any other law.
    """
    rate = np.exp(-s)
    z, own = (u - m) * rate, width * rate / 2
    a, size = np.maximum(own, least / 2), np.abs(z)
    log_mass, by_size, by_a = a - size + np.log(-np.expm1(-2 * a)) - LN2, -np.ones(len(z)), 1 / np.tanh(a)
    by_a, inside = np.broadcast_to(by_a, z.shape).copy(), np.flatnonzero(size < a)
    near_a, near = np.broadcast_to(a, z.shape)[inside], size[inside]
    right, left = np.expm1(near - near_a), np.expm1(-near - near_a)
    mass = -(right + left) / 2
    log_mass[inside], by_size[inside], by_a[inside] = np.log(mass), (left - right) / (2 * mass), (1 - mass) / mass
    by_spread = -size * by_size - 1 - (own >= a) * (a * by_a - 1)
    return log_mass - np.log(2 * a) - s, [-np.sign(z) * by_size * rate, by_spread]


def _weibull(u: Array, m: Array, s: Array) -> Scored:
    rate = np.exp(-s)
    z = (u - m) * rate
    excess = np.expm1(z)
    return z - excess - 1 - s, [excess * rate, z * excess - 1]


def _gamma(u: Array, m: Array, s: Array) -> Scored:
    shape, ratio = np.exp(-2 * s), u - m
    excess = np.expm1(ratio)
    gap = np.where(shape < 1e6, -2 * s - sp.psi(shape), 0.5 / shape)
    return log_gamma_logpdf(ratio, shape), [shape * excess, -2 * shape * (ratio - excess + gap)]


def _gamma_information(m: Array, s: Array) -> list[Array]:
    shape = np.exp(-2 * s)
    return [shape, np.where(shape < 1e6, 4 * shape * (shape * _trigamma(shape) - 1), 2.0)]


def _beta_params(m: Array, s: Array) -> tuple[Array, Array]:
    """Mean and precision, as in Ferrari and Cribari-Neto (2004)."""
    precision = np.exp(-2 * s)
    return precision * sp.expit(m), precision * sp.expit(-m)


def _beta(u: Array, m: Array, s: Array) -> Scored:
    a, b = _beta_params(m, s)
    log_y, log_rest, precision = -softplus(-u), -softplus(u), np.exp(-2 * s)
    both = sp.psi(precision)
    by_a, by_b = log_y - sp.psi(a) + both, log_rest - sp.psi(b) + both
    return logit_beta_logpdf(log_y, log_rest, a, b), [a * b / precision * (by_a - by_b), -2 * (a * by_a + b * by_b)]


def _beta_information(m: Array, s: Array) -> list[Array]:
    a, b = _beta_params(m, s)
    on_a, on_b, total = _trigamma(a), _trigamma(b), a + b
    on_spread = 4 * (a * a * on_a + b * b * on_b - total * total * _trigamma(total))
    return [(a * b / total) ** 2 * (on_a + on_b), np.clip(on_spread, 2, 4)]


def _poisson(y: Array, m: Array) -> Scored:
    mean = np.exp(m)
    return CATALOGUE["poisson"].logpdf(y, mean), [y - mean]


def _negative_binomial(y: Array, m: Array, s: Array) -> Scored:
    size, odds = np.exp(-2 * s), m + 2 * s
    log_p, log_q, some = -softplus(odds), -softplus(-odds), np.maximum(y, 1)
    norm = gamma_norm(size) + gamma_norm(some) - gamma_norm(size + some) - np.log(some)
    beyond = size * (log_p + np.log1p(some / size)) + some * (log_q + np.log1p(size / some)) + norm
    by_mean = (y - np.exp(m)) * np.exp(log_p)
    by_size = size * (sp.psi(y + size) - sp.psi(size) + log_p) - by_mean
    return np.where(y > 0, beyond, size * log_p), [by_mean, -2 * by_size]


def _negative_binomial_information(m: Array, s: Array) -> list[Array]:
    """The information on the spread has no closed form. This one is right in both limits of the size."""
    size, excess = np.exp(-2 * s), sp.expit(m + 2 * s)
    return [size * excess, 2 * excess**2 * size / (size + excess / (1 + m + softplus(2 * s - m) + softplus(-m)) + 0.1)]


def _bernoulli(y: Array, m: Array) -> Scored:
    sign = 2 * y - 1
    return -softplus(-sign * m), [sign * sp.expit(-sign * m)]


def _normal_information(m: Array, s: Array) -> list[Real]:
    return [np.exp(-2 * s), 2.0]


_LAWS = (
    Law("normal", "identity", "mean", (Shape("sd"),), _normal, _normal_information,
        params=lambda m, s: (m, np.exp(s)), mean=lambda m, s: m),
    Law("lognormal", "log", "mean of the log", (Shape("sigma"),), _normal, _normal_information,
        params=lambda m, s: (m, np.exp(s)), mean=lambda m, s: np.exp(m + np.exp(2 * s) / 2)),
    Law("poisson", "log", "log of the mean", (), _poisson, lambda m: [np.exp(m)],
        params=lambda m: (np.exp(m),), mean=np.exp),
    Law("negative-binomial", "log", "log of the mean", (Shape("r", -2),), _negative_binomial,
        _negative_binomial_information,
        params=lambda m, s: (np.exp(-2 * s), sp.expit(-m - 2 * s)), mean=lambda m, s: np.exp(m), limit="poisson"),
    Law("student-t", "identity", "centre", (Shape("scale"), Shape("df")), _student, _student_information,
        params=lambda m, s, log_df: (np.exp(log_df), m, np.exp(s)),
        mean=lambda m, s, log_df: np.where(log_df > 0, m, np.nan), limit="normal"),
    Law("laplace", "identity", "median", (Shape("scale"),), laplace_cells, lambda m, s: [np.exp(-2 * s), 1.0],
        params=lambda m, s: (m, np.exp(s)), mean=lambda m, s: m),
    Law("gamma", "log", "log of the mean", (Shape("shape", -2),), _gamma, _gamma_information,
        params=lambda m, s: (np.exp(-2 * s), np.exp(m + 2 * s)), mean=lambda m, s: np.exp(m)),
    Law("weibull", "log", "log of the scale", (Shape("shape", -1),), _weibull,
        lambda m, s: [np.exp(-2 * s), math.pi**2 / 6 + (1 - np.euler_gamma) ** 2],
        params=lambda m, s: (np.exp(-s), np.exp(m)), mean=lambda m, s: np.exp(m + sp.gammaln(1 + np.exp(s)))),
    Law("beta", "logit", "logit of the mean", (Shape("precision", -2),), _beta, _beta_information,
        params=_beta_params, mean=lambda m, s: sp.expit(m)),
    Law("bernoulli", "logit", "log odds", (), _bernoulli, lambda m: [sp.expit(m) * sp.expit(-m)],
        params=lambda m: (sp.expit(np.minimum(m, 36)),), mean=sp.expit),
)  # fmt: skip
LAWS = {law.name: law for law in _LAWS}
