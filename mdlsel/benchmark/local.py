"""Model 0's local members: every feature of the dictionary priced at once, and the best ones added one by one."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mdlsel.arrays import Array
from mdlsel.benchmark.dual import Solution, solve_dual
from mdlsel.benchmark.features import HEIGHTS, SMALL_HEIGHT, dictionary
from mdlsel.benchmark.members import Member, Setting
from mdlsel.families.special import logsumexp

MOST_FEATURES = 14
#: The prior standard deviations of the height of a feature that is fitted.
_SIZES = np.array([0.1, 0.6, 2.0, 6.0])


class Scan(NamedTuple):
    """What each feature would add to a solution."""

    #: Its evidence times its prior, as a logarithm.
    worths: Array
    #: The height that it would take.
    heights: Array

    def name(self, feature: int) -> str:
        return dictionary().kinds[feature].names[int(self.heights[feature] > 0)]


def scan(setting: Setting, solution: Solution) -> Scan:
    """Price every feature at every height without fitting it.

    The gain is β·score - n·ln E e^(β(a - Ea)), where the second term shrinks by the share of the feature that the
    solution's own columns can undo. Cells are shared out among the nodes first, which can only lower the gain.
    """
    features, tally = dictionary(), setting.tally
    n, p = tally.n, tally.tilted(solution.tilt)[0]
    residual = tally.completed(p) - n * p
    p = np.where(p > 1e-25, p, 0)  # subnormal numbers are slow
    centred = solution.columns - p @ solution.columns
    weighted = centred * p[:, None]
    sums = (features.shapes @ np.column_stack([p, residual, weighted]).astype(np.float32)).astype(float)
    mean, score, overlap = sums[:, 0], sums[:, 1], n * sums[:, 2:]
    curved = features.mean_curvatures(p.astype(np.float32))
    variance = n * np.maximum(2 * curved[-1] - mean**2, 1e-6 * curved[-1]) + 1e-12
    undone = overlap @ np.linalg.inv(n * centred.T @ weighted + np.eye(centred.shape[1]))
    score = score - undone @ (residual @ centred - solution.coefficients)
    left = np.clip(1 - np.einsum("ij,ij->i", undone, overlap) / variance, 1e-4, 1)

    beta = HEIGHTS[:, None]
    cumulant = n * (np.log1p(np.maximum(beta * mean + curved[:-1], 1e-6 - 1)) - beta * mean)
    # What is left of a feature that is mostly undone is spread out, and so closer to normal than the feature is.
    cumulant += (1 - left) * np.maximum(beta**2 * variance / 2 - cumulant, 0)
    small = score / (left * variance + SMALL_HEIGHT**-2)
    gains = np.vstack([beta * score - left * np.maximum(cumulant, 0), score * small / 2])
    by_height = gains + features.log_height_priors
    by_height[-1] -= np.log1p(left * variance * SMALL_HEIGHT**2) / 2
    worths = logsumexp(by_height) if setting.integrates else gains.max(0) - setting.price(1, 0)
    likeliest = by_height.argmax(0)
    heights = np.where(likeliest == len(HEIGHTS), small, HEIGHTS.take(likeliest, mode="clip"))
    return Scan(worths + features.log_priors, heights)


def one_feature(setting: Setting, index_nats: float) -> Member:
    """The member that has one feature, summed over all its kinds, places and widths."""
    null, found = setting.null, scan(setting, setting.null)
    total = float(logsumexp(found.worths))
    likeliest = np.argsort(-found.worths, kind="stable")[:40]
    shares = np.nan_to_num(np.exp(found.worths[likeliest] - total))
    ratios = np.exp(np.clip(found.heights[likeliest, None] * dictionary().shapes[likeliest], -100, 100))
    ratios /= (ratios @ setting.tally.tilted(null.tilt)[0])[:, None]
    tilt = null.tilt + np.log(shares @ ratios + max(1 - shares.sum(), 1e-9))
    worth = setting.worth(null) + total - index_nats
    name = found.name(likeliest[0]) if total > 0 else "a slight local change"
    return Member(name, tilt, worth, null, index_nats, setting.size(null) + 1)


def grow(setting: Setting, start: Member, rival: float) -> Iterator[Member]:
    """Add the feature that shortens the code most, again and again: a spline with free knots.

    It stops after two in a row that bring no gain, or where it clearly won't reach the worth of its rival.
    """
    features = dictionary()
    member, names = start, []
    best, failures = -math.inf, 0
    for count in range(1, MOST_FEATURES + 1):
        solution = member.solution
        found = scan(setting, solution)
        chosen = int(found.worths.argmax())
        worth, height = found.worths[chosen], found.heights[chosen]
        if not worth > -7 or member.worth + 5 * max(worth + 3, 0) < rival - 10:
            return
        size = _SIZES[np.argmin(np.abs(np.log(_SIZES / (1.5 * abs(height) + 1e-9))))]
        # The features can come in any order, and each of a crowd of like ones would do.
        choices = math.log(count) + _crowd(found, setting.tally.tilted(solution.tilt)[0])
        nats = max(-features.log_priors[chosen] - choices, 0) + math.log(2 * len(_SIZES))  # one bit says "more"
        columns = np.column_stack([solution.columns, size * features.shapes[chosen]])
        fitted = solve_dual(setting.tally, columns, np.append(solution.coefficients, height / size))
        names.append(found.name(chosen))
        added = names if len(set(names)) == count < 3 else [f"{count} local features"]
        member = setting.member(" and ".join(filter(None, [start.name, *added])), fitted, member.index_nats + nats)
        yield member
        best, failures = max(best, member.worth), 0 if member.worth > best else failures + 1
        if failures == 2:
            return


def _crowd(found: Scan, p: Array) -> float:
    """ln(the evidence of the features that are much like the best / that of the best)."""
    ranked = np.argpartition(-found.worths, (0, 48))[:48]
    shapes = dictionary().shapes[ranked]
    shapes = (shapes - (shapes @ p)[:, None]) * np.sqrt(p)
    squares = (shapes**2).sum(1)
    alike = (shapes @ shapes[0]) ** 2 >= 0.36 * squares * squares[0]
    return float(logsumexp(found.worths[ranked[alike]]) - found.worths[ranked[0]])
