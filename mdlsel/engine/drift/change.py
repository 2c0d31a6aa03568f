"""Whether two samples come from one law: a Bayes factor, the size of the change, and where it lies.

Both sides are rows, not models, so a baseline's own error is allowed for whatever its model missed.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from scipy import special as sp

from mdlsel.arrays import Array, ignoring_overflow
from mdlsel.engine.goodness.misfit import Region, cut_points, exposure_within, most_surprising, region
from mdlsel.families.special import LN2, logsumexp
from mdlsel.sample.empirical import Empirical
from mdlsel.sample.sample import Sample

#: The bits that a change pays to be named. They set the rate of false alarms.
CHANGE_BITS = 2.0
_ORDERS = 8
#: Prior standard deviations of the first coefficient of a smooth change, and log ratios of the rates in a range.
_SMOOTH_SIZES = (0.05, 0.15, 0.45)
_LOG_RATIOS = np.array([-6, -3, -1.5, -0.5, 0.5, 1.5, 3, 6])[:, None]
_SIZE_BINS, _FEWEST_IN_BIN = 20, 5


@dataclass(frozen=True)
class Change:
    #: The probability that the law has changed.
    probability: float
    #: The divergence of the new law from the old, in bits a value, less what chance alone gives.
    bits: float
    max_cdf_error: float
    regions: tuple[Region, ...]


@ignoring_overflow()
def compare(old: Empirical, sample: Sample, max_p0: float) -> Change:
    """Cut the line at the old rows, and around the new point masses, and compare the two samples' shares."""
    new, inflation, values = Empirical.of(sample), sample.inflation, cut_points(old, sample.masses)
    followed = min(rows.x[-1] if rows.cdf[-1] < 1 - 1e-12 else math.inf for rows in (old, new))
    values = values[(values <= followed) | np.isinf(values)]
    inner = values[1:-1]
    later = new.share_below(inner + old.step / 2) if old.step else new.share_up_to(inner)
    shares = np.array([np.concatenate([[0], each, [1]]) for each in (old.share_up_to(inner), later)])
    first, last = np.triu_indices(len(values), 1)
    exposure = np.array([exposure_within(rows, values, first, last) for rows in (old, new)])
    masses, cells = np.maximum(shares[:, last] - shares[:, first], 0), last - first == 1
    counts, lean = masses * exposure, exposure[1] / exposure.sum(0)

    # Given the rows of both samples in a range, the new sample's count is binomial.
    by_range = counts[1] * _LOG_RATIOS - counts.sum(0) * np.log1p(lean * np.expm1(_LOG_RATIOS))
    by_range, tails = _log_mean(by_range), (first == 0) | (last == len(values) - 1)
    spikes = cells & np.isin(values[last], sample.masses)
    local = [_log_mean(by_range[kind]) for kind in (tails, ~tails, spikes) if kind.any()]
    log_factor = _log_mean(np.array([_smooth(masses[:, cells], exposure[:, cells]), _log_mean(np.array(local))]))
    probability = float(sp.expit(log_factor - CHANGE_BITS * LN2))

    surprise = sp.rel_entr(counts, counts.sum(0) * np.array([1 - lean, lean])).sum(0)
    chosen = most_surprising(values, first, last, surprise, masses.min(0), True) if probability > max_p0 else []
    expected, observed = masses * exposure[1] * inflation
    found = tuple(region(values[first[i]], values[last[i]], observed[i], expected[i], old.step) for i in chosen)
    return Change(probability, _bits(shares, old.n, new.n), float(np.abs(shares[1] - shares[0]).max()), found)


def _log_mean(logs: Array) -> Array:
    return logsumexp(logs) - math.log(len(logs))


def _smooth(masses: Array, exposure: Array) -> float:
    """The log Bayes factor for a tilt by Legendre polynomials of the pooled ranks, with normal priors.

    The differences between the samples' means of the polynomials are close to normal: they are the components of
    Neyman's smooth test for two samples (Janic-Wróblewska and Ledwina 2000).
    """
    pooled = (masses * exposure).sum(0) / exposure.sum(0)
    pooled /= pooled.sum()
    orders = np.arange(1, _ORDERS + 1)
    basis = np.polynomial.legendre.legvander(2 * np.cumsum(pooled) - pooled - 1, _ORDERS)[:, 1:] * np.sqrt(
        2 * orders + 1
    )
    basis -= pooled @ basis
    variances, axes = np.linalg.eigh((basis.T * (pooled * (1 / exposure).sum(0))) @ basis)
    kept = variances > 1e-9 * variances[-1] + 1e-30
    whitened = basis @ (axes[:, kept] / np.sqrt(variances[kept]))
    z, effects = (masses[1] - masses[0]) @ whitened, (whitened.T * pooled) @ basis / orders
    gains, axes = np.linalg.eigh(effects @ effects.T)
    gains = np.outer(np.square(_SMOOTH_SIZES), np.maximum(gains, 0))
    return float(_log_mean(((z @ axes) ** 2 * gains / (1 + gains) - np.log1p(gains)).sum(1) / 2))


def _bits(shares: Array, old_rows: float, new_rows: float) -> float:
    """The divergence over bins of the old rows, finer in the tails, less its bias (Miller 1955)."""
    least = min(_FEWEST_IN_BIN / old_rows, 0.5)
    tail = 0.5 ** np.arange(1, 12) / _SIZE_BINS
    wanted, cuts = np.concatenate([tail[::-1], np.arange(1, _SIZE_BINS) / _SIZE_BINS, 1 - tail]), [0]
    for index in np.searchsorted(shares[0], wanted - 1e-12):
        if shares[0, index] - shares[0, cuts[-1]] >= least <= 1 - shares[0, index]:
            cuts.append(int(index))
    old, new = np.diff(shares[:, [*cuts, -1]])
    bias = (len(old) - 1) * (1 / old_rows + 1 / new_rows) / 2
    # Rows beyond all the old ones count as if the old sample had had half a row there.
    outside = shares[1, np.flatnonzero(shares[0] <= 0)[-1]] + 1 - shares[1, np.flatnonzero(shares[0] >= 1 - 1e-12)[0]]
    beyond = (
        sp.rel_entr([outside, 1 - outside], [0.5 / old_rows, 1 - 0.5 / old_rows]).sum() - 5 / old_rows - 5 / new_rows
    )
    return max(float(sp.rel_entr(new, old).sum()) - bias, float(beyond), 0.0) / LN2
