"""Add a sample's point masses to a model that was fitted to the other rows."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from mdlsel.arrays import Array, ignoring_overflow
from mdlsel.families.composite import Mixture, Point
from mdlsel.families.distribution import Distribution
from mdlsel.fitting.fit import Fit, Neighbourhood, Unfit
from mdlsel.fitting.framing import frame_of
from mdlsel.fitting.likelihood import log_likelihood, log_window
from mdlsel.sample.sample import Sample


@ignoring_overflow()
def with_masses(fit: Fit, rest: Sample, sample: Sample) -> Fit:
    """`fit`, made on the rows `rest`, with a weight for each mass that gives its cell the observed share."""
    values, exact = np.array(sample.masses), sample.summary.exact
    shares = exact.w[np.searchsorted(exact.x, values)] / sample.rows

    def weights_for(base: Distribution, shares: Array) -> Array:
        own = (1 - shares.sum()) / np.exp(log_window(base, rest.window))
        weights = np.append(own, shares - own * np.exp(base.log_cells(values - rest.step / 2, values + rest.step / 2)))
        return weights / weights.sum()

    def joined(base: Distribution, weights: Array) -> Distribution:
        return Mixture(tuple(weights.tolist()), (base, *(Point(value, base.discrete) for value in sample.masses)))

    weights = weights_for(fit.law, shares)
    if not (weights > 1e-12).all():
        raise Unfit("it needs no point mass to explain the repeated values")
    law = joined(fit.law, weights)
    loglik = fit.loglik + sample.n * float(shares @ np.log(shares / sample.step)) + rest.n * math.log1p(-shares.sum())
    if sample.censored:
        loglik = log_likelihood(law, sample.fine)
    params, errors = dict(fit.params), dict(fit.std_errors)
    for number, (value, weight, share) in enumerate(zip(sample.masses, weights[1:], shares, strict=True), 1):
        suffix = str(number) if len(values) > 1 else ""
        params |= {f"mass{suffix}": float(weight), f"mass{suffix}_at": value}
        errors[f"mass{suffix}"] = math.sqrt(share * (1 - share) / sample.n)
    # Each weight costs its length under Jeffreys' prior. Each place costs a bit, and unless it is 0, its cell too.
    places = 2.67 * rest.spread + np.abs(values - frame_of(rest).median)
    nats = len(values) * math.log(2 * math.pi * sample.n) / 2 + float(np.log1p(places / sample.step)[values != 0].sum())

    near, count = fit.near, len(values)
    inner = len(near.centre) if near else 0

    @ignoring_overflow()
    def law_at(t: Array) -> Distribution:
        base, odds = near.law_at(t[:inner]) if near else fit.law, np.exp(t[inner:])
        moved = np.maximum(weights_for(base, odds / (1 + odds.sum())), 1e-300)
        return joined(base, moved / moved.sum())

    covariance = np.zeros((inner + count, inner + count))
    covariance[:inner, :inner] = near.covariance if near else 0
    covariance[inner:, inner:] = (np.diag(1 / shares) + 1 / (1 - shares.sum())) / sample.n
    centre = np.append(near.centre if near else [], np.log(shares / (1 - shares.sum())))

    def scores(x: Array) -> Array:
        return np.vstack([near.scores(x) if near else np.empty((0, len(x))), np.zeros((count, len(x)))])

    return replace(
        fit,
        name=f"{fit.name}+mass",
        law=law,
        params=params,
        k=fit.k + count + int(np.count_nonzero(values)),
        loglik=loglik,
        parameter_nats=fit.parameter_nats + nats,
        std_errors=errors,
        near=Neighbourhood(centre, covariance, law_at, scores),
    )
