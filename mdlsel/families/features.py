"""Moments and modes of any distribution, from its quantile function and density."""

import math
from typing import TYPE_CHECKING

import numpy as np

from mdlsel.arrays import Array, ignoring_overflow
from mdlsel.families.special import log_between

if TYPE_CHECKING:
    from mdlsel.families.distribution import Distribution

_FAR = 200.0
_MOST_COUNTS = 200_000
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(16)
_ROUNDS, _MOST_SPLIT = 10, 48
#: Where a panel is cut. What its nodes miss is most often near an end.
_SPLITS = np.array([1 / 64, 1 / 8, 1 / 2, 7 / 8, 63 / 64])


@ignoring_overflow()
def tail_powers(law: "Distribution") -> tuple[float, float]:
    """The order from which moments are infinite, for the lower and the upper tail: α where P(|X| > x) ~ x^-α."""
    levels = np.array([_FAR, _FAR + 20, 20, 22, 2, 2.2])
    values = np.abs(law.at_levels(np.concatenate([-levels, levels, [0]])))
    powers = []
    for side, end in zip((values[:6], values[6:12]), law.support(), strict=True):
        growth = np.log(side[1::2] / side[::2]) / (levels[1::2] - levels[::2])
        usable = growth[np.isfinite(growth) & (side[1::2] < 1e300)]
        rate = 0.0 if math.isfinite(end) else usable[0] if len(usable) else math.inf
        powers.append(1 / rate if rate > 0 else math.inf)
    return float(powers[0]), float(powers[1])


@ignoring_overflow()
def expectation_nodes(law: "Distribution", low: float = -math.inf, high: float = math.inf) -> tuple[Array, Array]:
    """Values and probabilities whose sums give expectations over low < X ≤ high, heavy tails included."""
    outer = np.geomspace(4, _FAR, 48)
    edges = law.at_levels(np.concatenate([-outer[::-1], np.linspace(-4, 4, 81)[1:-1], outer]))
    edges = edges[np.isfinite(edges)]
    if law.discrete and edges[-1] - edges[0] <= _MOST_COUNTS:
        x = np.arange(edges[0], edges[-1] + 1)
        x = x[(x > low) & (x <= high)]
        return x, law.pdf(x)
    x, p = np.array(list(law.atoms), dtype=float), np.array(list(law.atoms.values()), dtype=float)
    if law.discrete:  # the likeliest counts one by one, and the rest as if they were continuous
        start = max(edges[0], np.floor(law.median()) - _MOST_COUNTS // 20)
        x = start + np.arange(_MOST_COUNTS // 10)
        p, edges = law.pdf(x), np.floor(edges[(edges < x[0]) | (edges > x[-1])]) + 0.5
    inside = (x > low) & (x <= high)
    cuts = np.concatenate([edges, x[[0, -1]] + [-0.5, 0.5] if law.discrete else x, [low, high]])
    cuts = np.unique(np.clip(cuts[np.isfinite(cuts)], low, high))
    listed = (x[0] - 1, x[-1] + 1) if law.discrete else (math.inf, -math.inf)
    starts, ends = (each[(cuts[:-1] <= listed[0]) | (cuts[1:] >= listed[1])] for each in (cuts[:-1], cuts[1:]))
    values, shares = _panel_nodes(law, starts, ends)
    return np.concatenate([values, x[inside]]), np.concatenate([shares, p[inside]])


def _panel_nodes(law: "Distribution", starts: Array, ends: Array) -> tuple[Array, Array]:
    """Each panel's exact probability, shared among Gauss nodes by the density.

    Where the density at the nodes does not add up to that probability, as across a gap, the panel is split.
    """
    lower, middle, upper = law.ppf([0.1, 0.5, 0.9])
    unit, found = upper - lower or 1.0, []
    for rounds_left in reversed(range(_ROUNDS)):
        widths = ends - starts
        values = starts[:, None] + widths[:, None] * (_NODES + 1) / 2
        log_shares = law.logpdf(np.rint(values) if law.discrete else values) + np.log(_WEIGHTS)
        top = log_shares.max(1)
        shares = np.nan_to_num(np.exp(log_shares - top[:, None]))
        exact = np.exp(log_between(law.log_tails(starts), law.log_tails_before(ends)))
        missed = np.abs(np.nan_to_num(np.exp(top + np.log(shares.sum(1) * widths / 2))) - exact)
        harm = np.nan_to_num(missed * (widths / unit) * (1 + np.abs(ends - middle) / unit + widths / unit))
        split = (missed > 1e-7 * exact) & (harm > 1e-10) & (widths > 1000 * law.discrete) & (rounds_left > 0)
        split[np.argsort(harm * split)[:-_MOST_SPLIT]] = False
        shares = np.where(shares.sum(1, keepdims=True) > 0, shares, _WEIGHTS)
        found.append((values[~split], np.nan_to_num(shares * (exact / shares.sum(1))[:, None])[~split]))
        if not split.any():
            break
        cuts = starts[split, None] + widths[split, None] * _SPLITS
        cuts = np.floor(cuts) + 0.5 if law.discrete else cuts
        starts, ends = np.append(starts[split, None], cuts, 1).ravel(), np.append(cuts, ends[split, None], 1).ravel()
    return np.concatenate([each[0] for each in found]).ravel(), np.concatenate([each[1] for each in found]).ravel()


@ignoring_overflow()
def mean_and_sd(law: "Distribution") -> tuple[float, float]:
    """The mean and standard deviation, with scipy's conventions for those that don't exist."""
    powers = np.array(tail_powers(law))
    too_heavy = powers <= 1 + 1e-6
    if too_heavy.any():
        return (math.nan, math.nan) if too_heavy.all() else (math.inf if too_heavy[1] else -math.inf, math.inf)
    x, p = expectation_nodes(law)
    # What lies beyond the last panel matters where a moment barely exists.
    ends, beyond = law.at_levels(np.array([-_FAR, _FAR])), math.exp(-_FAR) / 2
    centre = x[np.argmax(p)]
    mean = float(centre + p @ (x - centre) + np.nansum((ends - centre) * beyond / (1 - 1 / powers)))
    if powers.min() <= 2 + 1e-6:
        return mean, math.inf
    unit = float(p @ np.abs(x - mean)) or 1.0
    far = np.nansum(((ends - mean) / unit) ** 2 * beyond / (1 - 2 / powers))
    return mean, unit * math.sqrt(float(np.sum((np.sqrt(p) * (x - mean) / unit) ** 2) + far))


@ignoring_overflow()
def modes(law: "Distribution") -> list[float]:
    """The point masses, and the peaks of the density that stand clear of the valleys beside them."""
    x = law.ppf(np.linspace(0.0005, 0.9995, 1000))
    low, high = law.support()
    x = np.concatenate([x, np.linspace(x[0], x[-1], 500), [end for end in (low, high) if math.isfinite(end)]])
    x = np.unique(np.rint(x) if law.discrete else x)
    x = x[np.isfinite(x)]
    height = np.concatenate([[-np.inf], law.logpdf(x), [-np.inf]])
    found = set(law.atoms)
    for i in np.flatnonzero((height[1:-1] > height[:-2]) & (height[1:-1] >= height[2:])) + 1:
        valleys = []
        for side, higher in ((height[i::-1], np.greater_equal), (height[i:], np.greater)):
            taller = np.flatnonzero(higher(side[1:], height[i]))
            valleys.append(side[: taller[0] + 1].min() if len(taller) else -np.inf)
        level = (height[i : i + 3] == height[i]).all()  # the top of a uniform law has no one place
        if height[i] - max(valleys) > 0.1 and not level:
            found.add(_sharpen(law, x[max(i - 2, 0)], x[i - 1], x[min(i, len(x) - 1)]))
    return sorted(found)


def _sharpen(law: "Distribution", low: float, peak: float, high: float) -> float:
    for _ in range(6):
        x = np.concatenate([[peak], np.linspace(low, high, 33)])
        x = np.rint(x) if law.discrete else x
        peak, reach = float(x[np.argmax(law.logpdf(x))]), (high - low) / 32
        low, high = max(low, peak - reach), min(high, peak + reach)
    return peak
