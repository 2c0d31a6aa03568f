"""The bits that name a model and its parameters, and the posteriors that follow from total lengths."""

import math
from collections.abc import Sequence

import numpy as np

from mdlsel.arrays import Array

LN2 = math.log(2)


def parameter_bits(criterion: str, k: float, n: float, refined_nats: float) -> float:
    """The bits for k parameters fitted to n rows. `refined_nats` is their length under `mdl`.

    Infinite where `aicc` has too few rows.
    """
    if criterion == "bic":
        return k / 2 * math.log2(n)
    if criterion == "aic":
        return k / LN2
    if criterion == "aicc":
        return k * n / (n - k - 1) / LN2 if n > k + 1 else math.inf
    return refined_nats / LN2


def laplace_nats(information: Array, precision: Array, log_prior: float) -> tuple[float, Array]:
    """Rissanen's refined length -ln w + ½ ln det(H/2π) (Barron and Cover 1991, 6.8), and the posterior covariance.

    H is the observed information plus the prior's `precision`, so that an undetermined parameter costs nothing.
    """
    root = np.sqrt(precision)
    sizes, axes = np.linalg.eigh(information / root / root[:, None])
    sizes, axes = np.maximum(sizes, 0) + 1, axes / root[:, None]
    return float(np.log(sizes * precision / (2 * math.pi)).sum() / 2 - log_prior), (axes / sizes) @ axes.T


def data_bits(loglik: float, log_widths: float) -> float:
    """-log2 of the probability of the cells (Barron and Cover 1991, 3.5), from a log-likelihood in nats."""
    return -(loglik + log_widths) / LN2


def posteriors(total_bits: Sequence[float] | Array) -> Array:
    """2^-bits, scaled to add up to 1 (Toda 2011, 3.3)."""
    bits = np.asarray(total_bits, dtype=float)
    weights = np.exp2(bits.min() - bits)
    return weights / weights.sum()
