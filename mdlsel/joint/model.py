"""A joint law as its user sees it: named columns in the user's order, with scipy's method names."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mdlsel.arrays import Array, ignoring_overflow
from mdlsel.families.distribution import Distribution
from mdlsel.joint.laws import Law, on_lattice
from mdlsel.joint.slices import column_given
from mdlsel.messages import MdlselError
from mdlsel.tables.table import shown

_RARITY_DRAWS = 20_000


@dataclass(frozen=True)
class Column:
    """A column's values were recorded as `origin` plus a multiple of `step`."""

    name: str
    step: float = 0.0
    origin: float = 0.0
    #: Whether those are whole numbers.
    whole: bool = False


@dataclass(frozen=True, eq=False)
class Joint:
    """Points are the rows of a matrix, in the order of `names`, or a table whose columns have these names."""

    names: tuple[str, ...]
    #: In the law's own order, which does not depend on the user's.
    columns: tuple[Column, ...]
    law: Law

    def __repr__(self) -> str:
        return f"<joint law of {', '.join(self.names)}>"

    @cached_property
    def places(self) -> list[int]:
        """Where the law has each of `names`."""
        return [[column.name for column in self.columns].index(name) for name in self.names]

    @property
    def steps(self) -> Array:
        return np.array([column.step for column in self.columns])

    def _points(self, points: Any) -> Array:
        if hasattr(points, "keys") or hasattr(points, "column_names"):
            known = {str(key): key for key in (getattr(points, "column_names", None) or points.keys())}
            for name in (name for name in self.names if name not in known):
                raise MdlselError(f"the points have no column {shown(name)}")
            points = np.stack(np.broadcast_arrays(*(np.asarray(points[known[name]], float) for name in self.names)), -1)
        points = np.asarray(points, dtype=float)
        if points.shape[-1:] != (len(self.names),):
            raise MdlselError(f"a point has {len(self.names)} values: {', '.join(map(shown, self.names))}")
        return points[..., np.argsort(self.places)]

    @ignoring_overflow()
    def _logliks(self, points: Any, steps: Array) -> Any:
        points = self._points(points)
        x = points.reshape(-1, len(steps)).T
        found, finite = np.where(np.isnan(x).any(0), np.nan, -np.inf), np.isfinite(x).all(0)
        if finite.any():
            found[finite] = np.fmax(self.law.logliks(x[:, finite], steps), -np.inf)
        return found.reshape(points.shape[:-1])[()]

    def logpdf(self, points: ArrayLike | Any) -> Any:
        """The log-density. A count or a point mass enters with its probability."""
        return self._logliks(points, 0 * self.steps)

    def pdf(self, points: ArrayLike | Any) -> Any:
        return np.exp(self.logpdf(points))

    def loglik(self, points: ArrayLike | Any) -> Any:
        """ln(P(box) / its volume) at the resolution of the fit. Over the fitted rows it adds up to the model's."""
        return self._logliks(points, self.steps)

    def surprise_bits(self, points: ArrayLike | Any) -> Any:
        """-log2 of the probability of recording each point."""
        return self._bits(self.loglik(points))

    def _bits(self, logliks: Array) -> Array:
        return -(logliks + np.log(self.steps[self.steps > 0]).sum()) / np.log(2)

    def rarity(self, surprise_bits: ArrayLike) -> Any:
        """The share of the law's own draws that are at least this surprising. It is never below 1/20,001."""
        bits = np.asarray(surprise_bits, dtype=float)
        rarer = _RARITY_DRAWS - np.searchsorted(self._surprises, bits - 1e-9)
        return np.where(np.isnan(bits), np.nan, (rarer + 1) / (_RARITY_DRAWS + 1))[()]

    @cached_property
    def _surprises(self) -> Array:
        return np.sort(self.surprise_bits(self.recorded(self.rvs(_RARITY_DRAWS, 0), rounded=True)))

    @ignoring_overflow()
    def rvs(self, size: int = 1, random_state: int | np.random.Generator | None = None) -> Array:
        """Random rows."""
        origins = np.array([column.origin for column in self.columns])
        return self.law.draw(size, np.random.default_rng(random_state), self.steps, origins)[self.places].T

    def recorded(self, rows: Array, rounded: bool | None = None) -> Array:
        """Rows rounded to their columns' resolutions if `rounded`, and by default where those are whole numbers."""
        found = rows.copy()
        for values, j in zip(found.T, self.places, strict=True):
            column = self.columns[j]
            if column.step and (column.whole if rounded is None else rounded):
                free = ~np.isin(values, list(self.law.marginals[j].law.atoms) if self.law.marginals else [])
                decimals = 6 - int(np.floor(np.log10(column.step)))  # so that 0.1 + 0.2 is written 0.3
                values[free] = np.round(on_lattice(values[free], column.step, column.origin), min(decimals, 300)) + 0.0
        return found

    def conditional(self, name: str, given: Mapping[str, float]) -> Distribution:
        """The law of one column given a value of each of the others. Its `mean()` is E[Y|X]."""
        if name not in self.names or set(given) != set(self.names) - {name}:
            raise MdlselError(f"name one of {', '.join(map(shown, self.names))}, and give a value of each other one")
        point = self._points({**given, name: 0.0})
        found = column_given(self.law, self.places[self.names.index(name)], point)
        if found is None:
            values = ", ".join(f"{key} = {value:.15g}" for key, value in given.items())
            raise MdlselError(f"the model rules out {values}, so {shown(name)} has no law there")
        return found
