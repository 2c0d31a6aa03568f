"""A fit as a row of the ranking."""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from mdlsel.arrays import Array, ignoring_overflow
from mdlsel.coding.criteria import data_bits
from mdlsel.engine.ranking import Model
from mdlsel.engine.settings import MODEL_0
from mdlsel.families.composite import within
from mdlsel.families.distribution import Distribution
from mdlsel.families.family import Member
from mdlsel.fitting.fit import Fit
from mdlsel.sample.empirical import Empirical
from mdlsel.sample.sample import Sample

_PROBES = 48
_MOST_CHECKS = 4096


def model_of(fit: Fit, model_bits: float, sample: Sample, extra: Mapping[str, Any] | None = None) -> Model:
    remarks = {"reduces_to": fit.reduces_to} if fit.reduces_to else {} if fit.converged else {"converged": False}
    return Model(
        fit.name,
        "model0" if fit.name == MODEL_0 else "family" if fit.family else "mixture",
        fit.law,
        fit.k,
        fit.params,
        fit.std_errors,
        fit.loglik * sample.inflation,  # of all the rows, as other tools give it, where the bits count fewer
        model_bits,
        data_bits(fit.loglik, sample.fine.log_widths),
        largest_cdf_error(fit.law, sample),
        fit.law.scipy() if isinstance(fit.law, Member) else None,
        {**remarks, **(extra or {})},
        fit,
    )


def as_recorded(law: Distribution, sample: Sample) -> Distribution:
    """The law of the rows that could have been recorded."""
    return law if sample.window is None else within(law, sample.window[0, 0], sample.window[-1, 1])


class _Checks(NamedTuple):
    """The shares of the rows below and up to each sorted point `x`, and a few indices that are spread over them."""

    x: Array
    below: Array
    through: Array
    probes: Array


@lru_cache(maxsize=1)
def _checks(sample: Sample) -> _Checks:
    own = Empirical.of(sample)
    x = own.x[np.linspace(0, len(own.x) - 1, min(len(own.x), _MOST_CHECKS)).astype(int)]
    x = np.union1d(x, sample.masses)
    below, through = own.share_below(x) if own.counted else own.share_up_to(x), own.share_up_to(x)
    if sample.step and own.counted:  # the shares are known at the ends of the cells
        x = np.add.outer(x, [-sample.step / 2, sample.step / 2]).ravel()
        below = through = np.column_stack([below, through]).ravel()
    elif sample.step:
        x = x + np.isin(x, sample.fine.x) * sample.step / 2
    ends = np.geomspace(1, max(len(x) / 32, 1), 8).astype(int) - 1
    probes = np.concatenate([ends, len(x) - 1 - ends, np.linspace(0, len(x) - 1, _PROBES).astype(int)])
    return _Checks(x, below, through, np.unique(probes))


@ignoring_overflow()
def largest_cdf_error(law: Distribution, sample: Sample) -> float | None:
    """Kolmogorov's distance from the sample's own CDF; None where censoring hides all of that.

    CDFs are slow, so a first pass at a few rows finds where the distance can be largest, and a second looks there.
    """
    law, (x, below, through, probes) = as_recorded(law, sample), _checks(sample)
    if not len(x):
        return None
    rows: Array | slice = slice(None)
    if len(x) > 4 * _PROBES:
        known = np.exp(law.log_tails_before(x[probes])[0])
        guess = np.interp(x, x[probes], known)
        errors = np.maximum(through - guess, guess - below)
        rows = np.append(np.argpartition(errors, -_PROBES)[-_PROBES:], probes[np.argmax(errors[probes])])
    values = np.exp(law.log_tails_before(x[rows])[0])
    return float(np.fmin(np.maximum(through[rows] - values, values - below[rows]), 1).max())


@ignoring_overflow()
def room_bits(law: Distribution, sample: Sample) -> float:
    """About how many bits of likelihood a better law could gain, from the G statistic of a few dozen bins."""
    x, below, _, probes = _checks(sample)
    expected = np.diff(np.exp(as_recorded(law, sample).log_tails_before(x[probes])[0]), prepend=0, append=1)
    seen = np.diff(below[probes], prepend=0, append=1)
    used = (seen > 0) & (expected > 0)
    return float(sample.n * seen[used] @ np.log2(seen[used] / expected[used])) - 0.6 * np.count_nonzero(used)
