"""The fixed grid of levels on which tilts live, and a sample's rows on it.

Under a reference G, the level z of G(X) is a standard Laplace variable. A tilt is linear in z between the nodes, and
constant beyond them, so that the rows enter through their shares of each node, whatever the basis.
"""

from __future__ import annotations

import numpy as np
from scipy import special as sp

from mdlsel.arrays import Array
from mdlsel.benchmark.dual import Tally, overlaps
from mdlsel.families.distribution import Distribution, level
from mdlsel.sample.cells import Cells

NODES = 257
_REACH = 7.5
#: The levels over which a tilt's last slope is measured, its limit, and how far down the density is followed.
_SLOPE_SPAN, _STEEPEST, _FARTHEST = 1.5, 4.0, 280.0


def _normal_scores() -> Array:
    """Nodes that are evenly spaced in a blend of probability and normal score: fine in the body, and far-reaching."""
    t = np.linspace(0, _REACH, 3001)
    half = np.interp(np.linspace(0, 1, NODES // 2 + 1), 0.6 * (2 * sp.ndtr(t) - 1) + 0.4 * t / _REACH, t)
    return np.concatenate([-half[:0:-1], half])


#: The nodes as standard normal quantiles, and as levels.
SCORES = _normal_scores()
LEVELS = np.sign(SCORES) * np.abs(level((sp.log_ndtr(SCORES), sp.log_ndtr(-SCORES))))
_INDEX = np.arange(NODES, dtype=float)


def _point_shares(z: Array, w: Array) -> Array:
    """Each weight divided between the two nodes around its level."""
    position = np.interp(z, LEVELS, _INDEX)
    left = np.minimum(position.astype(int), NODES - 2)
    right_share = w * (position - left)
    return np.bincount(left, w - right_share, NODES) + np.bincount(left + 1, right_share, NODES)


def _pieces(low: Array, high: Array) -> tuple[Array, Array, Array]:
    """Intervals of levels cut at the nodes: each piece's interval, mean level and probability."""
    edges = np.concatenate([[-np.inf], LEVELS, [np.inf]])
    first = np.searchsorted(LEVELS, low, side="right")
    lengths = np.maximum(np.searchsorted(LEVELS, high, side="left") - first, 0) + 1
    owner = np.repeat(np.arange(len(low)), lengths)
    segment = np.arange(len(owner)) + (first + lengths - np.cumsum(lengths))[owner]
    start, end = np.maximum(edges[segment], low[owner]), np.minimum(edges[segment + 1], high[owner])
    inner, width = np.minimum(np.abs(start), np.abs(end)), np.minimum(end - start, 50.0)
    mean = inner + np.where(width > 1e-4, 1 - width / np.expm1(width), width / 2)
    return owner, np.where(start < 0, -mean, mean), -np.exp(-inner) * np.expm1(-width) / 2


def _probabilities(low: Array, high: Array) -> Array:
    """The reference's probability of each node, within these intervals of levels."""
    return _point_shares(*_pieces(low[low < high], high[low < high])[1:])


with np.errstate(all="ignore"):
    BASE = _probabilities(np.array([-np.inf]), np.array([np.inf]))
_BELOW = np.concatenate([[0], np.cumsum(BASE)])


def _positions(z: Array) -> Array:
    """Where levels lie when node j stands for the range from j to j + 1, of the node's own probability."""
    from_end = np.interp(np.exp(-np.abs(z)) / 2, _BELOW, np.arange(NODES + 1))
    return np.where(z < 0, from_end, NODES - from_end)


def levels_before(law: Distribution, x: Array) -> Array:
    """The level of P(X < x)."""
    return level(law.log_tails_before(x))


def tally(law: Distribution, cells: Cells) -> Tally:
    """The rows, on the grid of a reference."""
    low, high, w = cells.intervals
    # A cell that is tiny beside the distance between rows needs only its middle.
    tiny = not (law.discrete or law.atoms) and cells.step * cells.n <= 1e-3 * _typical_width(cells.x)
    points = len(cells.x) if tiny else 0
    counts = _point_shares(level(law.log_tails(cells.x[:points])), w[:points])
    base = BASE
    if cells.window is not None:
        base = _probabilities(*levels_before(law, cells.window.T.ravel()).reshape(2, -1))
        base = base + 1e-12 * BASE  # so that no cell is without probability
        base /= base.sum()
    if points == len(w):
        return Tally(base, counts)
    ends, which = np.unique(np.concatenate([low[points:], high[points:]]), return_inverse=True)
    low, high = levels_before(law, ends)[which].reshape(2, -1)
    w, start, end = w[points:], _positions(low), _positions(high)
    wide = end - start > 1.5
    counts = counts + _narrow_shares(low[~wide], high[~wide], w[~wide])
    return Tally(base, counts, *overlaps(start[wide], end[wide], w[wide], base))


def _typical_width(x: Array) -> float:
    return float(x[3 * len(x) // 4] - x[len(x) // 4]) if len(x) else 0.0


def _narrow_shares(low: Array, high: Array, w: Array) -> Array:
    """Each weight spread over its cell as the reference spreads it, which keeps the scores unbiased at any n."""
    reach = LEVELS[-1] + 1
    low, high = np.clip(low, -reach, reach), np.clip(high, -reach, reach)
    owner, z, p = _pieces(low, np.maximum(high, low + 1e-12))
    return _point_shares(z, w[owner] * p / np.bincount(owner, p)[owner])


def continued(tilt: Array, rows: Tally, support: tuple[float, float]) -> tuple[Array, Array]:
    """Knots, and a tilt that is made plausible beyond the outermost rows, where the bases level off at random.

    In a tail, one that was falling keeps falling, or light-tailed data would get their reference's infinite moments.
    Towards a bound it soon stops changing, or the density would get a spike or a hole there.
    """
    occupied = LEVELS[rows.completed(rows.base) > 0]
    knots, heights = [], []
    for side, last, bound in zip((-1, 1), occupied[[0, -1]], support, strict=True):
        inner, outer, further = np.interp(last + side * _SLOPE_SPAN * np.arange(-1, 2), LEVELS, tilt)
        beyond, rate = side * (LEVELS - last), 0.0
        if np.isfinite(bound):
            tilt = np.where(beyond > 0, np.minimum(np.where(beyond > _SLOPE_SPAN, further, tilt), outer), tilt)
        elif inner > outer:
            rate = min((inner - outer) / _SLOPE_SPAN, _STEEPEST)
            tilt = np.where(beyond > 0, np.minimum(tilt, outer - rate * beyond), tilt)
        height = tilt[-1 if side > 0 else 0]
        reach = max(_FARTHEST - LEVELS[-1] + height, 1) / (1 + rate)
        knots.append(side * (LEVELS[-1] + reach))
        heights.append(height - rate * reach)
    return np.insert(knots, 1, LEVELS), np.insert(heights, 1, tilt)
