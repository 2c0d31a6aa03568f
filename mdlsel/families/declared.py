"""The formulas of a family that a user declares by its density and CDF, in the form that the fitter needs."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from mdlsel.arrays import Array, Real
from mdlsel.families.special import Tails, from_smaller


def broadcasting(formula: Callable[..., Real]) -> Callable[..., Array]:
    """The formula with a value for each x and set of parameters, also where it does not depend on all of them."""
    return lambda x, *p: formula(x, *p) + np.zeros(np.broadcast(x, *p).shape)


def between_integers(logpmf: Callable[..., Array]) -> Callable[..., Array]:
    """A log mass at quadrature nodes, by the parabola through the nearest three integers."""

    def smooth(k: Array, *p: Real) -> Array:
        nearest = np.rint(k)
        middle, u = logpmf(nearest, *p), k - nearest
        if not u.any():
            return middle
        left, right = logpmf(nearest - 1, *p) - middle, logpmf(nearest + 1, *p) - middle
        left, right = np.where(np.isfinite(left), left, -right), np.where(np.isfinite(right), right, -left)
        change = u * (right - left) / 2 + u * u * (right + left) / 2
        return middle + np.where(np.isfinite(change), change, 0)

    return smooth


def tails_of(cdf: Callable[..., Real], sf: Callable[..., Real] | None, discrete: bool) -> Callable[..., Tails]:
    cdf, sf = broadcasting(cdf), sf and broadcasting(sf)

    def tails(x: Array, *p: Real) -> Tails:
        x = np.rint(x) if discrete else x
        below = cdf(x, *p)
        above = sf(x, *p) if sf else 1 - below
        return from_smaller(np.log(np.clip(np.minimum(below, above), 0, 1)), below < above)

    return tails


def bounds_of(params: Mapping[str, Any], usual: tuple[Real, Real]) -> Callable[..., tuple[Real, Real]]:
    """The support, whose ends are the parameters of the kinds `lower` and `upper` where there are such."""
    kinds = list(params.values())
    return lambda *p: (
        p[kinds.index("lower")] if "lower" in kinds else usual[0],
        p[kinds.index("upper")] if "upper" in kinds else usual[1],
    )
