"""Weighted draws from the posterior of a fit's parameters. They use no random numbers."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from scipy import special as sp

from mdlsel.arrays import Array, ignoring_overflow
from mdlsel.fitting.fit import Fit, Neighbourhood

_PROPOSAL_DF = 5
_PILOT, _MOST_PILOTS = 128, 10
_FEWEST_EFFECTIVE = 12


@lru_cache(maxsize=64)
def even_points(count: int, dimension: int) -> Array:
    """Points that fill the unit cube evenly: a regular first coordinate, and multiples of irrational numbers."""
    primes = [k for k in range(2, 12 * dimension + 2) if all(k % j for j in range(2, int(k**0.5) + 1))]
    steps = np.array([1 / count, (5**0.5 - 1) / 2, *np.sqrt([p for p in primes if p != 5])])[:dimension]
    raw = np.outer(np.arange(count) + 0.5, steps) % 1
    return (np.argsort(np.argsort(raw, axis=0), axis=0) + 0.5) / count


def normal_points(count: int, dimension: int) -> Array:
    """Even draws of independent standard normal variables, one vector a row."""
    return sp.ndtri(even_points(count, dimension))


def principal_axes(covariance: Array) -> Array:
    """One row for each axis, a standard deviation long, and the longest first."""
    variances, axes = np.linalg.eigh(covariance)
    return (axes * np.sqrt(np.abs(variances))).T[::-1]


@ignoring_overflow()
def posterior_draws(near: Neighbourhood, count: int) -> tuple[Array, Array]:
    """Coordinates, one vector a row, and their weights.

    It is importance sampling from Student's t, whose centre and spread pilot rounds adapt to a skewed posterior. Where
    that fails, or there is no `log_posterior`, the draws are those of the normal approximation.
    """
    if near.log_posterior is not None:
        centre, covariance = near.centre, 1.5 * near.covariance
        for _ in range(_MOST_PILOTS):
            points, log_weights = _proposed(near.log_posterior, centre, covariance, _PILOT)
            if np.isfinite(log_weights).sum() < _FEWEST_EFFECTIVE:
                covariance = covariance / 10
                continue
            # Flattened weights move the proposal part of the way, on enough draws to be trusted.
            flattened = (_weights(log_weights * power) for power in 0.25 ** np.arange(20))
            weights = next((each for each in flattened if _effective(each) >= _FEWEST_EFFECTIVE), None)
            weights = _weights(np.where(np.isfinite(log_weights), 0, -np.inf)) if weights is None else weights
            centre = weights @ points
            covariance = 0.9 * ((points - centre).T * weights) @ (points - centre) + 0.1 * covariance
            if _effective(_weights(log_weights)) > _PILOT / 3:
                break
        points, log_weights = _proposed(near.log_posterior, centre, covariance, count)
        weights = _weights(log_weights)
        if _effective(weights) > min(count / 8, _FEWEST_EFFECTIVE):
            kept = weights > 1e-3 / count
            return points[kept], weights[kept] / weights[kept].sum()
    offsets = normal_points(count, len(near.centre)) @ principal_axes(near.covariance)
    return near.centre + offsets, np.full(count, 1 / count)


def parameter_draws(fit: Fit, count: int) -> tuple[Array, Array]:
    """A family's parameters, one set a row, and their weights.

    A bound at which the density jumps lies beyond the rows by an exponential amount. Its coordinate can't say so,
    as it stops at the outermost cell.
    """
    family, near = fit.family, fit.near
    assert family and near and near.values_at
    points, weights = posterior_draws(near, count)
    values = near.values_at(points)
    edges = [name for name, axis in zip(family.free, family.axes, strict=False) if axis.prior == "edge"]
    for name, shares in zip(edges, even_points(len(values), len(edges) + 3).T[3:], strict=True):
        column, inward = list(family.params).index(name), 1 if family.sets_lower_end(name) else -1
        inside = np.maximum(inward * (values[:, column] - fit.params[name]), 0)
        values[:, column] = fit.params[name] + inward * (inside + (fit.std_errors.get(name) or 0) * np.log(shares))
        if family.domain == "positive" and inward > 0:
            values[:, column] = np.maximum(values[:, column], 1e-3 * fit.params[name])
    return values, weights


def _proposed(
    log_posterior: Callable[[Array], Array], centre: Array, covariance: Array, count: int
) -> tuple[Array, Array]:
    """Points, and the logarithms of their weights."""
    standard = sp.stdtrit(_PROPOSAL_DF, even_points(count, len(centre)))
    points = centre + standard @ principal_axes(covariance)
    log_weights = log_posterior(points) + (_PROPOSAL_DF + 1) / 2 * np.log1p(standard**2 / _PROPOSAL_DF).sum(1)
    return points, np.where(log_weights < np.inf, log_weights, -np.inf)


def _weights(log_weights: Array) -> Array:
    weights = np.exp(log_weights - log_weights.max())
    weights = np.minimum(weights, weights.mean() * np.sqrt(len(weights)))  # Ionides (2008): no one draw decides
    return weights / weights.sum()


def _effective(weights: Array) -> float:
    return float(1 / (weights @ weights))
