"""Model 0's law as others see it: a distribution that can say what it is, and the laws near it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from mdlsel.arrays import Array, ignoring_overflow
from mdlsel.benchmark.grid import LEVELS, tally
from mdlsel.benchmark.members import standardised
from mdlsel.benchmark.warp import Warped
from mdlsel.families.distribution import Distribution, level
from mdlsel.families.special import Tails
from mdlsel.fitting.fit import Neighbourhood
from mdlsel.sample.cells import Cells
from mdlsel.sample.sample import Sample

_NEAR_DIMENSION = 40


@dataclass(frozen=True, eq=False)
class Model0(Distribution):
    """A law, with an account in words of how it was built."""

    law: Distribution
    description: str

    def describe(self) -> str:
        return self.description

    @property
    def discrete(self) -> bool:  # type: ignore[override]
        return self.law.discrete

    @property
    def atoms(self) -> dict[float, float]:
        return self.law.atoms

    def log_density(self, x: Array) -> Array:
        return self.law.log_density(x)

    def log_tails(self, x: Array) -> Tails:
        return self.law.log_tails(x)

    def log_cells(self, low: Array, high: Array) -> Array:
        return self.law.log_cells(low, high)

    def at_levels(self, levels: Array) -> Array:
        return self.law.at_levels(levels)

    def rvs(self, size: int = 1, random_state: int | np.random.Generator | None = None) -> Array:
        return self.law.rvs(size, random_state)

    def support(self) -> tuple[float, float]:
        return self.law.support()


def is_counts(sample: Sample) -> bool:
    """Whether the values are whole numbers that are too few to pass for rounded amounts."""
    return sample.whole and sample.step == 1 and sample.spread < 10 and not sample.censored


def neighbourhood(law: Distribution, cells: Cells) -> Neighbourhood:
    """Tilts of the law under a Brownian prior. Where there are rows, they vary as the sample's own quantiles do.

    That is wider than the posterior within the leading member, which would leave out the choice of the member.
    """
    columns = 2 * standardised("trigonometric", _NEAR_DIMENSION, 2.5) / np.arange(1, _NEAR_DIMENSION + 1)
    rows = tally(law, cells)
    information = rows.slopes(columns, rows.base)[1] + np.eye(_NEAR_DIMENSION)
    centred = columns - rows.base @ columns

    @ignoring_overflow()
    def scores(x: Array) -> Array:
        z = level(law.log_tails(x))
        return np.array([np.interp(z, LEVELS, column) for column in centred.T])

    covariance = np.linalg.inv(information)
    return Neighbourhood(
        np.zeros(_NEAR_DIMENSION), (covariance + covariance.T) / 2, lambda t: Warped(law, LEVELS, columns @ t), scores
    )
