"""Model 0's local members: spikes, gaps, jumps and bends of a tail, priced all at once and added one by one."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import special as sp

from mdlsel.arrays import Array
from mdlsel.benchmark.dual import Solution, solve_dual
from mdlsel.benchmark.grid import BASE, LEVELS, NODES, SCORES
from mdlsel.benchmark.members import Member, Setting
from mdlsel.families.special import logsumexp
from mdlsel.messages import counted

#: The heights that a feature of unit size can have, and the prior on them. Lower heights have a normal prior.
_HEIGHTS = np.array([-4.0, -1.6, -0.6, 0.5, 1.0, 1.5, 2.2, 3.4])
_SMALL = 0.15
#: Each kind's share of the prior, and the shares of its heights.
_KINDS = {
    "bump": (0.42, (0.04, 0.1, 0.06, 0.1, 0.28, 0.22, 0.1, 0.04, 0.06)),
    "jump": (0.06, (0.25, 0.15, 0.15, 0.15, 0.1, 0.05, 0.03, 0.02, 0.1)),
    "ramp": (0.07, (0.15, 0.25, 0.15, 0.15, 0.1, 0.05, 0.03, 0.02, 0.1)),
    "tail": (0.35, (0.14, 0.22, 0.04, 0.04, 0.1, 0.16, 0.16, 0.08, 0.06)),
    "edge": (0.1, (0.45, 0.3, 0.05, 0.04, 0.06, 0.04, 0.02, 0.01, 0.03)),
}
#: The prior standard deviations of a feature that is fitted.
_SIZES = np.array([0.1, 0.6, 2.0, 6.0])
MOST_FEATURES = 14
_FEATURE = "local feature"


@dataclass(frozen=True, eq=False)
class Dictionary:
    """Features a(z), one a row."""

    shapes: Array
    log_priors: Array
    #: The same for its heights, one height a row.
    log_height_priors: Array
    #: e^(βa) - 1 - βa for each height β, feature and node; then a²/2.
    curvatures: Array


@cache
def dictionary() -> Dictionary:
    index = np.arange(NODES, dtype=np.float32)
    # Places are named mostly in proportion to the reference's probability, but also far out in its tails.
    places = 0.6 * BASE + 0.4 * np.gradient(sp.ndtr(SCORES / 2.2))
    groups: list[tuple[str, Array, Array]] = []
    for width in (0.6, 1.5, 3, 6, 12, 24):
        at = np.arange(0, NODES, max(1, int(width)))
        groups.append(("bump", np.exp(-0.5 * ((index - at[:, None]) / width) ** 2), places[at]))
    for kind, width in (("jump", 0.01), ("ramp", 1.5), ("ramp", 4), ("ramp", 12)):
        at = np.arange(0, NODES - 1, max(1, int(width * 1.4)))
        outward = np.where(at < NODES // 2, -1, 1)[:, None]
        groups.append((kind, sp.expit(outward * (index - at[:, None] - 0.5) / width), places[at]))
    knees = np.array([0, 0.5, 1, 1.5, 2, 2.6, 3.3, 4, 5, 6, 7.5, 9, 11])
    for side in (-1, 1):
        # At the greatest height the tail is all but flat in z.
        groups.append(("tail", 0.27 * np.maximum(side * LEVELS - knees[:, None], 0), np.exp(-knees / 4)))
        near = np.arange(1.5, 7, 0.5)
        groups.append(("edge", np.clip(side * LEVELS - near[:, None], 0, 2), np.exp(-near / 4)))
    sizes = Counter(kind for kind, _, _ in groups)
    shapes = np.concatenate([shapes for _, shapes, _ in groups]).astype(np.float32)
    shapes[shapes < 1e-6] = 0
    priors = np.concatenate([_KINDS[kind][0] / sizes[kind] * shares / shares.sum() for kind, _, shares in groups])
    curvatures = np.empty((len(_HEIGHTS) + 1, *shapes.shape), np.float32)
    for height, table in zip(_HEIGHTS.tolist(), curvatures, strict=False):
        np.subtract(np.expm1(height * shapes), height * shapes, out=table)
    curvatures[-1] = shapes**2 / 2
    heights = np.concatenate([np.tile(_KINDS[kind][1], (len(own), 1)) for kind, own, _ in groups])
    return Dictionary(shapes, np.log(priors), np.log(heights.T), curvatures)


@dataclass(frozen=True, eq=False)
class Scan:
    """What each feature would add to a solution."""

    #: Its evidence times its prior, as a logarithm.
    worths: Array
    #: The height that it would take.
    heights: Array


def scan(setting: Setting, solution: Solution) -> Scan:
    """Price every feature at every height without fitting it.

    The gain is β·score - n·ln E e^(β(a - Ea)), where the second term shrinks by the share of the feature that the
    solution's own columns can undo. Cells are shared out among the nodes first, which can only lower the gain.
    """
    atoms, tally = dictionary(), setting.tally
    n, p = tally.n, tally.tilted(solution.tilt)[0]
    residual = tally.completed(p) - n * p
    centred = solution.columns - p @ solution.columns
    weighted = centred * p[:, None]
    # Single precision is enough for sums of positive terms, and halves the time.
    single = np.where(p > 1e-30, p, 0).astype(np.float32)
    sums = atoms.shapes @ np.column_stack([single, residual, weighted * (single > 0)[:, None]]).astype(np.float32)
    mean, score, overlap = sums[:, 0].astype(float), sums[:, 1].astype(float), n * sums[:, 2:].astype(float)
    curved = (atoms.curvatures.reshape(-1, NODES) @ single).reshape(len(_HEIGHTS) + 1, -1).astype(float)
    variance = n * np.maximum(2 * curved[-1] - mean**2, 1e-6 * curved[-1]) + 1e-12
    information = n * centred.T @ weighted + np.eye(centred.shape[1])
    undone = overlap @ np.linalg.inv(information)
    score -= undone @ (residual @ centred - solution.coefficients)
    left = np.clip(1 - (undone * overlap).sum(1) / variance, 1e-4, 1)
    beta = _HEIGHTS[:, None]
    cumulant = n * (np.log(np.maximum(1 + beta * mean + curved[:-1], 1e-6)) - beta * mean)
    cumulant += (1 - left) * np.maximum(beta**2 * variance / 2 - cumulant, 0)
    gains = beta * score - left * np.maximum(cumulant, 0)
    shrunk = score / (left * variance + _SMALL**-2)
    gains = np.vstack([gains, score * shrunk / 2])
    by_height = gains + atoms.log_height_priors
    by_height[-1] -= np.log1p(left * variance * _SMALL**2) / 2
    worths = logsumexp(by_height)
    if setting.criterion not in ("mdl", "two-part"):
        worths = gains.max(0) - setting.price(1, 0)
    heights = np.append(_HEIGHTS, 0)[likeliest := by_height.argmax(0)] + shrunk * (likeliest == len(_HEIGHTS))
    return Scan(worths + atoms.log_priors, heights)


def one_feature(setting: Setting, index_nats: float) -> Member:
    """The member that has one feature, summed over all its kinds, places and widths."""
    null, found = setting.null, scan(setting, setting.null)
    total = float(logsumexp(found.worths))
    likeliest = np.argsort(-found.worths)[:40]
    shares = np.nan_to_num(np.exp(found.worths[likeliest] - total))
    ratios = np.exp(found.heights[likeliest, None] * dictionary().shapes[likeliest])
    ratios /= (ratios @ setting.tally.tilted(null.tilt)[0])[:, None]
    tilt = null.tilt + np.log(shares @ ratios + max(1 - shares.sum(), 1e-9))
    worth = setting.worth(null) + total - index_nats
    return Member(counted(1, _FEATURE), tilt, worth, null, index_nats, setting.size(null) + 1)


def grow(setting: Setting, start: Member) -> Iterator[Member]:
    """Add the feature that shortens the code most, again and again: a spline with free knots."""
    atoms = dictionary()
    solution, index_nats = start.solution, start.index_nats
    best, failures = -math.inf, 0
    for count in range(1, MOST_FEATURES + 1):
        found = scan(setting, solution)
        atom = int(found.worths.argmax())
        if not found.worths[atom] > -7 or failures == 2:
            return
        height = found.heights[atom]
        size = _SIZES[np.argmin(np.abs(np.log(_SIZES / (1.5 * abs(height) + 1e-9))))]
        # The features can come in any order, and each of a crowd of like ones would do.
        choices = _crowd(found, setting.tally.tilted(solution.tilt)[0]) + math.log(count)
        index_nats += max(-atoms.log_priors[atom] - choices, 0) + math.log(len(_SIZES))
        columns = np.column_stack([solution.columns, size * atoms.shapes[atom]])
        solution = solve_dual(setting.tally, columns, np.append(solution.coefficients, height / size))
        member = setting.member(
            " and ".join(filter(None, [start.name, counted(count, _FEATURE)])), solution, index_nats
        )
        yield member
        best, failures = max(best, member.worth), 0 if member.worth > best else failures + 1


def _crowd(found: Scan, p: Array) -> float:
    """ln(the evidence of the features that are much like the best / that of the best)."""
    ranked = np.argsort(-found.worths)[:48]
    shapes = dictionary().shapes[ranked]
    shapes = (shapes - (shapes @ p)[:, None]) * np.sqrt(p)
    squares = (shapes**2).sum(1)
    alike = (shapes @ shapes[0]) ** 2 >= 0.36 * squares * squares[0]
    return float(logsumexp(found.worths[ranked[alike]]) - found.worths[ranked[0]])
