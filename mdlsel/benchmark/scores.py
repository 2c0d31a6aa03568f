"""A reference's scores on the grid. As further columns of a tilt, they fit its own parameters again."""

from collections.abc import Callable

import numpy as np

from mdlsel.arrays import Array
from mdlsel.benchmark.grid import BASE, LEVELS, NODES, levels_before
from mdlsel.families.distribution import Distribution, level
from mdlsel.sample.sample import Sample

NO_SCORES = np.empty((NODES, 0))
_OUTWARD = np.geomspace(0.1, 1e6, 24)
_CLOSER = np.geomspace(0.7, 1e-12, 16)


def scores_on_grid(scores: Callable[[Array], Array], law: Distribution, sample: Sample) -> Array:
    """One column for each row of `scores(x)`, on a scale that suits a standard normal prior."""
    x = _near_nodes(law, sample)
    if law.discrete:  # a score is constant over the levels of one count
        x = np.unique(np.concatenate([np.floor(x), np.ceil(x)]))
        z, values = np.column_stack([levels_before(law, x), level(law.log_tails(x))]).ravel(), scores(x).repeat(2, 1)
    else:
        z, values = level(law.log_tails(x)), scores(x)
    usable = np.isfinite(values).all(0)
    if not usable.any() or not len(values):
        return NO_SCORES
    columns = np.column_stack([np.interp(LEVELS, _rising(z[usable]), row) for row in values[:, usable]])
    # A threshold's score has a pole.
    return np.clip(np.nan_to_num(columns / np.maximum(BASE @ np.abs(columns), 1)), -60, 60)


def _near_nodes(law: Distribution, sample: Sample) -> Array:
    """Values whose levels are close to the nodes: interpolation stands in for the slow quantile function."""
    x = sample.coarse.typical[0]
    (first, last), (low, high) = sample.extent, law.support()
    reach = sample.spread * _OUTWARD
    beyond = [first - reach, last + reach, low + (first - low) * _CLOSER, high - (high - last) * _CLOSER]
    x = np.concatenate([x[:: 1 + len(x) // 64], np.linspace(x[0], x[-1], 16), *beyond])
    x = np.unique(x[np.isfinite(x) & (x >= low) & (x <= high)])
    return np.interp(LEVELS, _rising(level(law.log_tails(x))), x)


def _rising(z: Array) -> Array:
    return np.fmax.accumulate(np.clip(z, -1e3, 1e3))
