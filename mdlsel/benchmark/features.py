"""The dictionary of local features a(z): spikes and gaps, jumps, ramps, and bends of a tail, with their prior."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import special as sp

from mdlsel.arrays import Array
from mdlsel.benchmark.grid import BASE, LEVELS, NODES, SCORES

#: The heights β that a feature can have in a tilt β·a. Lower ones have a normal prior of this standard deviation.
HEIGHTS = np.array([-4.0, -1.6, -0.6, 0.5, 1.0, 1.5, 2.2, 3.4])
SMALL_HEIGHT = 0.15


class Kind(NamedTuple):
    """A kind of feature: its share of the prior, the shares of its heights, and its name when low and when high."""

    share: float
    height_shares: tuple[float, ...]
    names: tuple[str, str]


_BUMP = Kind(0.42, (0.04, 0.1, 0.06, 0.1, 0.28, 0.22, 0.1, 0.04, 0.06), ("a dip", "a peak"))
_JUMP = Kind(0.06, (0.25, 0.15, 0.15, 0.15, 0.1, 0.05, 0.03, 0.02, 0.1), ("a jump", "a jump"))
_RAMP = Kind(0.07, (0.15, 0.25, 0.15, 0.15, 0.1, 0.05, 0.03, 0.02, 0.1), ("a shoulder", "a shoulder"))
_TAIL = Kind(0.35, (0.14, 0.22, 0.04, 0.04, 0.1, 0.16, 0.16, 0.08, 0.06), ("a lighter tail", "a heavier tail"))
_EDGE = Kind(0.1, (0.45, 0.3, 0.05, 0.04, 0.06, 0.04, 0.02, 0.01, 0.03), ("a short tail", "outliers"))


@dataclass(frozen=True, eq=False)
class Dictionary:
    """Features on the grid, one a row. All but the last few are shifts of a handful of profiles."""

    kinds: list[Kind]
    shapes: Array
    log_priors: Array
    #: One row for each height, and one more for the small ones.
    log_height_priors: Array
    #: `_curvatures` of the profiles and of the other features, and the profile and the place of each shift.
    of_profiles: Array
    of_others: Array
    shifts: tuple[Array, Array]

    def mean_curvatures(self, p: Array) -> Array:
        """The means under p of e^(βa) - 1 - βa, one height a row, and in the last row that of a²/2."""
        windows = np.ascontiguousarray(sliding_window_view(np.pad(p, NODES - 1), 2 * NODES - 1))
        every_place = (self.of_profiles.reshape(-1, 2 * NODES - 1) @ windows.T).reshape(len(HEIGHTS) + 1, -1, NODES)
        return np.hstack([every_place[:, self.shifts[0], self.shifts[1]], self.of_others @ p], dtype=float)


def _curvatures(shapes: Array) -> Array:
    scaled = HEIGHTS[:, None, None] * shapes
    return np.concatenate([np.expm1(scaled) - scaled, shapes[None] ** 2 / 2]).astype(np.float32)


@cache
def dictionary() -> Dictionary:
    """Single precision is enough for sums of positive terms, and halves the time."""
    offsets = np.arange(1.0 - NODES, NODES)
    # Each group has a kind, places, and for each place a profile. Widths are in nodes.
    profiles: list[Array] = []
    shifted: list[tuple[Kind, Array, Array]] = []
    for width in (0.6, 1.5, 3, 6, 12, 24):
        at = np.arange(0, NODES, max(1, int(width)))
        shifted.append((_BUMP, at, np.full(len(at), len(profiles))))
        profiles.append(np.exp(-0.5 * (offsets / width) ** 2))
    for kind, width in ((_JUMP, 0.01), (_RAMP, 1.5), (_RAMP, 4), (_RAMP, 12)):
        at = np.arange(0, NODES - 1, max(1, int(width * 1.4)))
        shifted.append((kind, at, len(profiles) + (at >= NODES // 2)))  # a step rises towards the nearer end
        profiles += [sp.expit(side * (offsets - 0.5) / width) for side in (-1, 1)]
    table = np.where(np.array(profiles) > 1e-3, profiles, 0)
    shifts = np.concatenate([own for _, _, own in shifted]), np.concatenate([at for _, at, _ in shifted])
    # Places are named mostly in proportion to the reference's probability, but also far out in its tails.
    places = 0.6 * BASE + 0.4 * np.gradient(sp.ndtr(SCORES / 2.2))
    groups = [(kind, places[at]) for kind, at, _ in shifted]

    others = []
    knees, edges = np.array([0, 0.5, 1, 1.5, 2, 2.6, 3.3, 4, 5, 6, 7.5, 9, 11]), np.arange(1.5, 7, 0.5)
    for outward in (-LEVELS, LEVELS):
        # At the greatest height the tail is all but flat in z.
        others += [0.27 * np.maximum(outward - knees[:, None], 0), np.clip(outward - edges[:, None], 0, 2)]
        groups += [(_TAIL, np.exp(-knees / 4)), (_EDGE, np.exp(-edges / 4))]

    moved = sliding_window_view(table.astype(np.float32), NODES, axis=1)[shifts[0], NODES - 1 - shifts[1]]
    count = Counter(kind for kind, _ in groups)
    priors = np.concatenate([kind.share / count[kind] * shares / shares.sum() for kind, shares in groups])
    heights = np.concatenate([np.tile(kind.height_shares, (len(shares), 1)) for kind, shares in groups])
    return Dictionary(
        [kind for kind, shares in groups for _ in shares],
        np.concatenate([moved, *others], dtype=np.float32),
        np.log(priors),
        np.log(heights.T),
        _curvatures(table),
        _curvatures(np.concatenate(others)),
        shifts,
    )
