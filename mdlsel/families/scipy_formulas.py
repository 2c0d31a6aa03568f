"""The methods of a scipy.stats law, in the form that a family's formulas have."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special as sp
from scipy import stats

from mdlsel.arrays import Array, Real
from mdlsel.families.catalogue import CATALOGUE
from mdlsel.families.special import MOST_TERMS, Tails, from_smaller, logistic_logpdf, logsumexp, summed_tails

#: A rough median and standard deviation of the laws whose quantiles are slow.
_ROUGH: dict[str, Callable[..., tuple[Real, Real]]] = {
    "argus": lambda chi: (1 - 0.4 / np.hypot(1, chi**2 / 3), 0.27 / np.hypot(1, chi**2 / 4)),
    "dpareto_lognorm": lambda u, s, a, b: (m := np.exp(u + 0.7 / a - 0.7 / b), m * np.hypot(s, np.hypot(1 / a, 1 / b))),
    "exponnorm": lambda k: (0.8 * k, np.hypot(1, 0.85 * k)),
    "foldcauchy": lambda c: (np.hypot(1, c), 1.48),
    "foldnorm": lambda c: (np.hypot(0.67, c), 1 - 0.38 / (1 + c**2)),
    "gausshyper": lambda a, b, c, z: (a / (a + b), np.sqrt(a * b / (a + b + 1)) / (a + b)),
    "genhyperbolic": lambda p, a, b: _mean_variance_mixture(p, np.sqrt(a * a - b * b), b),
    "geninvgauss": lambda p, b: (m := np.exp(np.arcsinh(p / b)), m / np.sqrt(np.hypot(p, b))),
    "irwinhall": lambda n: (n / 2, np.sqrt(n / 12)),
    "ksone": lambda n: (0.55 / np.sqrt(n), 0.34 / np.sqrt(n)),
    "kstwo": lambda n: (0.79 / np.sqrt(n), 0.25 / np.sqrt(n)),
    "levy_stable": lambda alpha, beta: (0.0, 1.43),
    "norminvgauss": lambda a, b: _mean_variance_mixture(-0.5, np.sqrt(a * a - b * b), b),
    "recipinvgauss": lambda mu: (1 / mu + 0.6, np.sqrt(1 / mu + 1)),
    "rel_breitwigner": lambda rho: (np.hypot(rho, 0.5 * np.sqrt(rho)), 0.74 * np.sqrt(rho / (rho + 1))),
    "studentized_range": lambda k, df: (1.5 * np.log(k), 0.9 + 4 / df),
    "vonmises_line": lambda kappa: (0.0, 1 / np.sqrt(kappa + 0.19)),
}

#: The laws whose CDF scipy integrates anew for each value.
_INTEGRATED = ("gausshyper", "genhyperbolic", "geninvgauss", "norminvgauss")
#: For each support: a map onto the line, its inverse, the logarithm of the inverse's slope, and the reach in y.
_LINKS: dict[tuple[float, float], tuple[Any, Any, Any, int]] = {
    (-np.inf, np.inf): (np.positive, np.positive, np.zeros_like, 12),
    (0, np.inf): (np.log, np.exp, np.positive, 6),
    (0, 1): (sp.logit, sp.expit, logistic_logpdf, 6),
}


def _mean_variance_mixture(p: Real, rate: Real, slant: Real) -> tuple[Real, Real]:
    """slant·W + √W·Z, for a generalised inverse Gaussian W near its mode on the logarithmic scale."""
    w = np.exp(np.arcsinh(p / rate)) / rate
    return slant * w, np.sqrt(w + (slant * w) ** 2 / np.hypot(p, rate))


def overrides(law: Any, method: str) -> bool:
    """Whether the law has a formula for this. scipy's generic methods integrate or search, one value at a time."""
    base = stats.rv_discrete if isinstance(law, stats.rv_discrete) else stats.rv_continuous
    return getattr(type(law), method) is not getattr(base, method)


def quietly(method: Callable[..., Array], *args: Real) -> Array:
    """A search passes through parameters at which scipy warns or overflows. There the result is NaN."""
    with warnings.catch_warnings(action="ignore"):
        try:
            return np.asarray(method(*args), dtype=float)
        except OverflowError:
            return np.full(np.broadcast(*args).shape, np.nan)


def _tails(law: Any, x: Array, *p: Real) -> Tails:
    """Both tails, each from the method that is precise where it is the smaller."""
    x, *columns = np.broadcast_arrays(x, *p)
    tail = np.array(quietly(law.cdf, x, *columns))
    lower = tail < 0.999
    if not lower.all():
        tail[~lower] = quietly(law.sf, x[~lower], *(each[~lower] for each in columns))
    log_tail = np.log(np.clip(tail, 0, 1), out=tail)
    for side, method in ((lower, "logcdf"), (~lower, "logsf")):
        if overrides(law, f"_{method}") and (far := side & (log_tail < -600)).any():
            log_tail[far] = quietly(getattr(law, method), x[far], *(each[far] for each in columns))
    return from_smaller(log_tail, lower)


class Continuous:
    """The parameters are the law's shapes, then loc and scale."""

    def __init__(self, law: Any) -> None:
        self.law = law
        # The Erlang law is scipy's gamma under another name, so its search can pass between the integers.
        self._rounded = [shape.integrality and law.name != "erlang" for shape in law._shape_info()]

    def shapes(self, p: tuple[Real, ...]) -> list[Real]:
        return [np.rint(value) if whole else value for value, whole in zip(p, self._rounded, strict=False)]

    def logpdf(self, x: Array, *p: Real) -> Array:
        return quietly(self.law.logpdf, x, *self.shapes(p), *p[-2:])

    def tails(self, x: Array, *p: Real) -> Tails:
        if self.law.name in _INTEGRATED:
            return self._integrated((x - p[-2]) / p[-1], *p[:-2])
        return _tails(self.law, x, *self.shapes(p), *p[-2:])

    def _integrated(self, z: Array, *shapes: Real) -> Tails:
        """Gauss's rule on fixed panels in y, where the standard z is linear, exponential or logistic in sinh y."""
        size, columns = np.broadcast(z, *shapes).shape, [np.reshape(each, (-1, 1, 1)) for each in shapes]
        median, width = self.middle(*columns)
        straighten, bend, log_slope, reach = _LINKS[self.law.a, self.law.b]
        origin = straighten(median)
        unit = np.minimum(width * np.exp(-log_slope(origin)), np.inf if self.law.a < 0 else 2)
        nodes, weights = np.polynomial.legendre.leggauss(8)

        def log_between(low: Array, high: Array) -> Array:
            y = low + (high - low) * (nodes + 1) / 2
            u = origin + unit * np.sinh(y)
            values = quietly(self.law.logpdf, bend(u), *columns) + log_slope(u) + np.log(np.cosh(y) * (high - low))
            return logsumexp(np.where(values < np.inf, values, -np.inf) + np.log(weights), -1)

        cuts = np.linspace(-reach, reach, 6 * reach + 1)
        panels = log_between(cuts[:-1, None], cuts[1:, None])
        panels = np.pad(panels, ((0, 0), (1, 1)), constant_values=-np.inf)
        before, after = np.logaddexp.accumulate(panels, 1), np.logaddexp.accumulate(panels[:, ::-1], 1)[:, ::-1]
        y = np.arcsinh((straighten(np.reshape(z, (-1, size[-1], 1))) - origin) / unit)
        y = np.clip(np.nan_to_num(y), -reach, reach)
        lower, cut = y < 0, np.searchsorted(cuts, y).clip(1, len(cuts) - 1)
        part = log_between(np.where(lower, cuts[cut - 1], y), np.where(lower, y, cuts[cut]))
        lower, cut, rows = lower[..., 0], cut[..., 0], np.arange(len(panels))[:, None]
        tail = np.logaddexp(part, np.where(lower, before[rows, cut - 1], after[rows, cut + 1])) - after[:, :1]
        return from_smaller(np.minimum(tail, 0).reshape(size), lower.reshape(size))

    def middle(self, *shapes: Real) -> tuple[Real, Real]:
        """The standard law's median, and the standard deviation of a normal with its quartiles. Shapes are columns."""
        if rough := _ROUGH.get(self.law.name):
            return rough(*shapes)
        if not overrides(self.law, "_ppf"):
            return 0.0, 1.0
        rows, where = np.unique(np.hstack(shapes), axis=0, return_inverse=True) if shapes else (np.empty((1, 0)), [0])
        quartiles = quietly(self.law.ppf, [[0.25, 0.5, 0.75]], *rows.T[:, :, None])[np.ravel(where)]
        return quartiles[:, 1:2], (quartiles[:, 2:] - quartiles[:, :1]) / 1.349

    def ends(self, *shapes: Real) -> tuple[Real, Real]:
        """The support of the standard law."""
        if self.law.name == "pearson3":  # scipy gives it the whole line
            end = -2 / np.asarray(shapes[0])
            return np.where(shapes[0] > 0, end, -np.inf), np.where(shapes[0] < 0, end, np.inf)
        with warnings.catch_warnings(action="ignore"):
            return self.law.support(*self.shapes(shapes))

    def bounds(self, *p: Real) -> tuple[Real, Real]:
        low, high = self.ends(*p[:-2])
        return p[-2] + p[-1] * low, p[-2] + p[-1] * high


class Discrete:
    """The parameters are the law's shapes, then loc.

    Quadrature nodes and the search for a whole-numbered shape both fall between the integers, where the public
    `logpmf` gives nothing. So this calls the formula behind it, which scipy documents for subclasses.
    """

    def __init__(self, law: Any) -> None:
        self.law = law
        self._whole = [shape.integrality and law.name != "nbinom" for shape in law._shape_info()]
        self._borrowed = {"zipf": CATALOGUE["zipf"], "logser": CATALOGUE["log-series"]}.get(law.name)
        #: Whether there is no formula for the CDF, so that the masses are added up.
        self.summed = not (overrides(law, "_cdf") or self._borrowed)

    def _rounded(self, shapes: tuple[Real, ...]) -> list[Array]:
        return [np.ceil(v) if whole else np.asarray(v) for v, whole in zip(shapes, self._whole, strict=True)]

    def _standard(self, k: Array, *shapes: Real) -> Array:
        low, high = self.bounds(*shapes, 0.0)
        inside, k, *columns = np.broadcast_arrays((k >= low) & (k <= high) & np.isfinite(k), k, *shapes)
        values = np.full(k.shape, -np.inf)
        if inside.any():
            values[inside] = quietly(self.law._logpmf, k[inside], *(each[inside] for each in columns))
        return values

    def logpdf(self, k: Array, *p: Real) -> Array:
        return self._standard(k - p[-1], *p[:-1])

    def tails(self, k: Array, *p: Real) -> Tails:
        if self._borrowed:
            return self._borrowed.tails(k - p[-1], *p[:-1])
        if not self.summed:
            return _tails(self.law, np.rint(k), *self._rounded(p[:-1]), p[-1])
        return summed_tails(self._standard, k - p[-1], self.bounds(*p[:-1], 0.0)[1], *p[:-1])

    def bounds(self, *p: Real) -> tuple[Real, Real]:
        valid = self.law._argcheck(*self._rounded(p[:-1])) & (p[-1] == np.rint(p[-1]))
        low, high = self.law._get_support(*p[:-1])
        if self.summed:
            valid = valid & ((high < MOST_TERMS) | np.isinf(high))
        return np.where(valid, low + p[-1], np.nan), np.where(valid, high + p[-1], np.nan)
