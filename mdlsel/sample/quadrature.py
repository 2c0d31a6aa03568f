"""Replace many sorted values by a few weighted nodes that give the same sums of smooth functions.

The values are cut into runs, and each run is replaced by its own Gauss quadrature (Golub and Welsch 1969).
"""

from itertools import pairwise

import numpy as np

from mdlsel.arrays import Array, ignoring_overflow

_BLOCK = 1 << 15  # values handled at a time: they stay in the processor's cache


def distinct(x: Array, w: Array | None = None) -> tuple[Array, Array]:
    """The sorted distinct values, each with its total weight."""
    if w is None:
        x = np.sort(x)
    else:
        order = np.argsort(x, kind="stable")
        x, w = x[order], w[order]
    changes = x[1:] != x[:-1]
    if changes.all():
        return x, np.ones(len(x)) if w is None else w
    starts = np.concatenate([[0], np.flatnonzero(changes) + 1])
    totals = np.diff(starts, append=len(x)).astype(float) if w is None else np.add.reduceat(w, starts)
    return x[starts], totals


@ignoring_overflow()
def cut_runs(x: Array, w: Array, *, growth: float, longest: float, order: int, alone: Array | None = None) -> Array:
    """Bounds of runs: single values in both tails, growing by `growth` up to a weight of `longest`.

    Values whose indices are in `alone` get a run each. No run spans a gap.
    """
    total = np.cumsum(w)
    n, unit = total[-1], min(w[0], w[-1], total[-1] / len(x))
    reach = min(longest / (growth - 1), n / 2)
    count = int(np.clip(np.log(reach / unit) / np.log(growth), 1, 5000))
    tail = np.geomspace(min(unit, reach), reach, count + 1)
    middle = np.linspace(reach, n - reach, int((n - 2 * reach) / longest) + 2)
    from_left = np.searchsorted(total, np.concatenate([tail, middle]), side="right")
    from_right = np.searchsorted(total, n - tail, side="left") + 1
    forced = [] if alone is None else [alone, alone + 1]
    ends = np.array([0, 1, 2, len(x) - 2, len(x) - 1, len(x)])
    bounds = distinct(np.clip(np.concatenate([ends, from_left, from_right, *forced]), 0, len(x)))[0]
    first, last = bounds[:-1], bounds[1:] - 1
    cuts = [bounds]
    for _ in range(40):
        # A run is uneven where a quarter of its values take up most of its width.
        marks = x[first + (np.arange(5)[:, None] * (last - first)) // 4]
        uneven = (last - first >= 2 * order) & (np.diff(marks, axis=0).max(0) > 0.6 * (marks[-1] - marks[0]))
        if not uneven.any():
            break
        first, last = first[uneven], last[uneven]
        split = np.clip(np.searchsorted(x, x[first] / 2 + x[last] / 2), first + 1, last)
        cuts.append(split)
        first, last = np.concatenate([first, split]), np.concatenate([split - 1, last])
    return distinct(np.concatenate(cuts))[0]


def gauss_nodes(x: Array, w: Array, bounds: Array, order: int) -> tuple[Array, Array, Array]:
    """Sorted nodes and their weights, and which of them are values of `x` as they were."""
    lengths = np.diff(bounds)
    long = lengths > order
    short_starts, short_lengths = bounds[:-1][~long], lengths[~long]
    offsets = np.arange(short_lengths.sum()) - np.repeat(np.cumsum(short_lengths) - short_lengths, short_lengths)
    kept = np.repeat(short_starts, short_lengths) + offsets
    first, last = x[bounds[:-1]], x[bounds[1:] - 1]
    middle, half = first / 2 + last / 2, np.where(long, last / 2 - first / 2, 1.0)
    half = np.maximum(half, np.finfo(float).smallest_subnormal)
    nodes, weights = _rules(_power_sums(x, w, bounds, middle, half, 2 * order)[:, long], order)
    nodes = np.clip(middle[long, None] + half[long, None] * nodes, first[long, None], last[long, None])
    all_x, all_w = np.concatenate([x[kept], nodes.ravel()]), np.concatenate([w[kept], weights.ravel()])
    rank = np.argsort(all_x, kind="stable")
    rank = rank[all_w[rank] > 0]
    return all_x[rank], all_w[rank], rank < len(kept)


@ignoring_overflow()
def _power_sums(x: Array, w: Array, bounds: Array, middle: Array, half: Array, powers: int) -> Array:
    """Σ w·u^p over each run, for u the values mapped to [-1, 1]."""
    sums = np.empty((powers, len(bounds) - 1))
    groups = np.unique(np.searchsorted(bounds, np.append(np.arange(0, len(x), _BLOCK), len(x))))
    for a, b in pairwise(groups):
        lengths, rows = np.diff(bounds[a : b + 1]), slice(bounds[a], bounds[b])
        u = x[rows] - np.repeat(middle[a:b], lengths)
        u /= np.repeat(half[a:b], lengths)
        term, starts = w[rows].copy(), bounds[a:b] - bounds[a]
        for power in range(powers):
            sums[power, a:b] = np.add.reduceat(term, starts)
            term *= u
    return sums


@ignoring_overflow()
def _rules(sums: Array, order: int) -> tuple[Array, Array]:
    """Gauss rules from power sums: Chebyshev's algorithm gives the Jacobi matrix, whose eigenvalues are the nodes."""
    jacobi = np.zeros((sums.shape[1], order, order))
    before, now = np.zeros_like(sums), sums / sums[0]
    alpha, beta = now[1], np.zeros(sums.shape[1])
    jacobi[:, 0, 0] = alpha
    alive = np.ones(sums.shape[1], dtype=bool)
    for k in range(1, order):
        following = np.roll(now, -1, axis=0) - alpha * now - beta * before
        alive &= following[k] > 1e-12  # a run that is in effect k points has no further nodes
        alpha, beta = following[k + 1] / following[k] - now[k] / now[k - 1], following[k] / now[k - 1]
        jacobi[:, k, k] = np.where(alive, alpha, 2 + k)
        jacobi[:, k, k - 1] = np.where(alive, np.sqrt(beta), 0)
        before, now = now, following
    if order == 2:  # long streams have millions of these, and a rotation solves each
        first, second, both = jacobi[:, 0, 0], jacobi[:, 1, 1], jacobi[:, 1, 0]
        angle = np.arctan2(2 * both, second - first) / 2
        shift, shares = both * np.tan(angle), np.column_stack([np.cos(angle), np.sin(angle)]) ** 2
        return np.column_stack([first - shift, second + shift]), sums[0][:, None] * shares
    nodes, vectors = np.linalg.eigh(jacobi)
    return nodes, sums[0][:, None] * vectors[:, 0, :] ** 2
