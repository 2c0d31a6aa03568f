"""Model 0's smooth members: a basis on the grid, with a normal prior on its coefficients."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from scipy import special as sp

from mdlsel.arrays import Array
from mdlsel.benchmark.bases import BASES
from mdlsel.benchmark.dual import Solution, Tally, solve_dual
from mdlsel.benchmark.grid import BASE, SCORES
from mdlsel.coding.criteria import LN2, parameter_bits
from mdlsel.coding.universal import integer_bits

_NOUNS = {name: name for name in BASES} | {"trigonometric": "cosine series"}


@dataclass(frozen=True, eq=False)
class Member:
    """A fitted tilt, and the logarithm of its share of the code: what it gains, less all that it costs."""

    name: str
    tilt: Array
    worth: float
    solution: Solution
    #: The nats that name it.
    index_nats: float
    #: The effective number of its parameters, less those of a reference that has paid for its own.
    k: float


@dataclass(frozen=True, eq=False)
class Setting:
    """What the members on one reference share. Each fits the reference's own parameters again, through their scores."""

    tally: Tally
    scores: Array
    criterion: str
    #: Whether the reference has paid for those parameters.
    paid: bool

    @cached_property
    def null(self) -> Solution:
        return solve_dual(self.tally, self.scores)

    def fit(self, columns: Array, start: Array | None = None) -> Solution:
        """Fit the scores together with these columns."""
        start = self.null.coefficients if start is None else start
        return solve_dual(self.tally, np.column_stack([self.scores, columns]), start)

    @property
    def integrates(self) -> bool:
        """Whether parameters are priced by their priors, and not by their number."""
        return self.criterion in ("mdl", "two-part")

    def price(self, k: float, refined_nats: float) -> float:
        return parameter_bits(self.criterion, k, max(self.tally.n, 2), refined_nats) * LN2

    def size(self, solution: Solution) -> float:
        return max(solution.k - self.paid * self.null.k, 0)

    def worth(self, solution: Solution) -> float:
        """The nats by which a solution shortens the reference's code."""
        nats, gain = solution.gain - solution.evidence, solution.gain
        if self.paid:
            nats -= self.null.gain - self.null.evidence
            # Scores on a grid are not exact, and the little that they gain by chance was not paid for.
            gain -= min(self.null.gain, 2 + self.null.k)
        return gain - self.price(self.size(solution), nats)

    def member(self, name: str, solution: Solution, index_nats: float) -> Member:
        return Member(name, solution.tilt, self.worth(solution) - index_nats, solution, index_nats, self.size(solution))


@dataclass(frozen=True)
class Smooth:
    """A basis whose k-th coefficient has a prior standard deviation of size·k^-decay, for each of several sizes."""

    basis: str
    dimension: int
    decay: float
    #: The basis is a function of Φ(t / stretch), for t the normal score: above 1, it attends more to the tails.
    stretch: float
    #: Each size with its share of the prior.
    sizes: tuple[tuple[float, float], ...]

    @cached_property
    def columns(self) -> Array:
        return standardised(self.basis, self.dimension, self.stretch) / np.arange(1, self.dimension + 1) ** self.decay

    def members(self, setting: Setting) -> Iterator[Member]:
        """From the smallest size up, for as long as that helps."""
        own = setting.scores.shape[1]
        start, before, last_size = None, -math.inf, 1.0
        for size, share in self.sizes:
            if start is not None:
                start = np.concatenate([start[:own], start[own:] * last_size / size])
            solution = setting.fit(size * self.columns, start)
            member = setting.member(f"a {_NOUNS[self.basis]}", solution, -math.log(share))
            yield member
            if member.worth < before - 1:
                return
            start, before, last_size = solution.coefficients, member.worth, size


@cache
def standardised(basis: str, dimension: int, stretch: float = 1.0) -> Array:
    """A basis at the nodes. Polynomials are made orthonormal under the reference, and local ones treated alike."""
    columns = BASES[basis](sp.ndtr(SCORES / stretch), dimension)
    if basis == "polynomial":
        columns = columns - BASE @ columns
        return columns @ np.linalg.inv(np.linalg.qr(columns * np.sqrt(BASE)[:, None], mode="r"))
    if basis == "trigonometric":
        return columns
    columns = np.column_stack([1 - columns.sum(1), columns])
    return columns @ np.linalg.svd(np.ones((1, dimension + 1)))[2][1:].T


SMOOTH = (
    Smooth("polynomial", 6, 1.0, 3.0, ((0.07, 0.02), (0.33, 0.27), (1.3, 0.02))),
    Smooth("trigonometric", 16, 2.0, 2.5, ((2.5, 0.04), (8.0, 0.02), (30.0, 0.01))),
    Smooth("trigonometric", 40, 0.5, 1.2, ((0.05, 0.01), (0.2, 0.03))),
    Smooth("trigonometric", 48, 1.5, 2.0, ((0.5, 0.005), (2.0, 0.005), (6.0, 0.005))),
    Smooth("spline", 12, 0.0, 1.0, ((0.45, 0.05), (1.5, 0.005))),
    Smooth("histogram", 7, 0.0, 1.0, ((0.25, 0.005), (1.0, 0.005))),
)
#: The member that tells cheaply how far a reference can get.
PROBE = Smooth("trigonometric", 16, 1.5, 2.0, ((3.0, 1.0),))
#: The broad shape on which local features are grown.
BACKGROUND = Smooth("polynomial", 4, 1.0, 3.0, ((1.0, 1.0),))

_DIMENSIONS = (1, 2, 3, 4, 5, 6, 7, 9, 11, 15, 19, 23, 31, 39, 47, 63)


def sequence(basis: str, setting: Setting) -> Iterator[Member]:
    """One of Barron and Cover's sequences. The dimension is named by a universal code, and the prior is one of two."""
    best, best_rank = -math.inf, 0
    for rank, dimension in enumerate(_DIMENSIONS, 1):
        if rank > best_rank + 8 or (basis == "polynomial" and dimension > 31):
            return
        for size in (0.3, 2.0):
            solution = setting.fit(size * standardised(basis, dimension))
            member = setting.member(
                f"a {_NOUNS[basis]} of dimension {dimension}", solution, (integer_bits(rank) + 1) * LN2
            )
            yield member
            if member.worth > best:
                best, best_rank = member.worth, rank
