"""Weighted draws from the posterior of a fit's parameters. They use no random numbers."""

from functools import lru_cache

import numpy as np
from scipy import special as sp

from mdlsel.arrays import Array, ignoring_overflow
from mdlsel.fitting.fit import Neighbourhood

_PROPOSAL_DF = 5
_PILOT = 128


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

    It is importance sampling from Student's t, whose centre and spread a pilot round adapts to a skewed posterior.
    Without a `log_posterior` the draws are normal.
    """
    if near.log_posterior is None:
        offsets = normal_points(count, len(near.centre)) @ principal_axes(near.covariance)
        return near.centre + offsets, np.full(count, 1 / count)
    points, weights = _weighted(near, near.centre, 1.5 * near.covariance, _PILOT)
    trust = 1 / (1 + 5 * weights @ weights)  # few effective draws move it little
    centre = near.centre + trust * (weights @ points - near.centre)
    covariance = trust * ((points - centre).T * weights) @ (points - centre) + (1 - trust) * near.covariance
    points, weights = _weighted(near, centre, covariance, count)
    kept = weights > 1e-3 / count
    return points[kept], weights[kept] / weights[kept].sum()


def _weighted(near: Neighbourhood, centre: Array, covariance: Array, count: int) -> tuple[Array, Array]:
    assert near.log_posterior is not None
    standard = sp.stdtrit(_PROPOSAL_DF, even_points(count, len(centre)))
    points = centre + standard @ principal_axes(covariance)
    log_proposal = -(_PROPOSAL_DF + 1) / 2 * np.log1p(standard**2 / _PROPOSAL_DF).sum(1)
    log_weights = np.nan_to_num(near.log_posterior(points) - log_proposal, nan=-np.inf, posinf=-np.inf, neginf=-np.inf)
    if not np.isfinite(log_weights).any():
        return near.centre[None], np.ones(1)
    weights = np.exp(log_weights - log_weights.max())
    weights = np.minimum(weights, weights.mean() * np.sqrt(count))  # Ionides (2008): no one draw decides
    return points, weights / weights.sum()
