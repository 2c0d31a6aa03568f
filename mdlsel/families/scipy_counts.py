"""Coordinates for the discrete laws of scipy.stats."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special as sp

from mdlsel.arrays import Array, Real
from mdlsel.families.frame import Frame, fold
from mdlsel.families.real import Parameters
from mdlsel.families.scipy_charts import SHAPE, on_domain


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


def discrete_fields(law: Any) -> dict[str, Any]:
    """The chart, axes and starts of the law's shapes. Its loc stays at 0."""
    domains, own = law._shape_info(), _COUNTS.get(law.name)

    def chart(f: Frame, *t: Real) -> Parameters:
        return *(own(f, *t) if own else map(on_domain, domains, t)), np.zeros_like(t[0])

    grids = [(0.05, 0.4, 0.9, 1.6) if shape.integrality else (-2, -1, 0, 1, 2.5) for shape in domains]
    return {"chart": chart, "axes": (SHAPE,) * len(domains), "starts": list(itertools.product(*grids))}
