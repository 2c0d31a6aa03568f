"""The methods of a scipy.stats law, in the form that a family's formulas have."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import stats

from mdlsel.arrays import Array, Real
from mdlsel.families.special import Tails, from_smaller, summed_tails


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
        return _tails(self.law, x, *self.shapes(p), *p[-2:])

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
        if overrides(self.law, "_cdf"):
            return _tails(self.law, np.rint(k), *self._rounded(p[:-1]), p[-1])
        return summed_tails(self._standard, k - p[-1], self.bounds(*p[:-1], 0.0)[1], *p[:-1])

    def bounds(self, *p: Real) -> tuple[Real, Real]:
        valid = self.law._argcheck(*self._rounded(p[:-1])) & (p[-1] == np.rint(p[-1]))
        low, high = self.law._get_support(*p[:-1])
        return np.where(valid, low + p[-1], np.nan), np.where(valid, high + p[-1], np.nan)
