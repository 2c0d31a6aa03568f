"""The functions of the predictors along which model 0's shape can change."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mdlsel.arrays import Array
from mdlsel.conditional.bases import Basis, make_basis
from mdlsel.conditional.rows import Columns, Values
from mdlsel.conditional.terms import Factor
from mdlsel.tables.table import Labels

_SIZES = (1, 2, 5, 15)
_BINS = 256


@dataclass(frozen=True, eq=False)
class Wave:
    """Bounded functions of a predictor, or of the fitted location (`predictor` is None): a basis on its rank."""

    predictor: str | None
    basis: Basis
    #: Values and their ranks, between which the rank is interpolated. Categories have none.
    grid: Array
    ranks: Array

    def ranked(self, predictors: Columns, location: Array) -> Values:
        values = location if self.predictor is None else predictors[self.predictor]
        return values if isinstance(values, Labels) else np.interp(values, self.grid, self.ranks)


@dataclass(frozen=True, eq=False)
class Screen:
    """One predictor's waves on a few bins of its rank, where sums over all rows cost little."""

    #: Each row's bin, and each bin's weight.
    bins: Array
    weights: Array
    columns: dict[Wave, Array]

    @staticmethod
    def of(name: str | None, values: Values, w: Array) -> Screen:
        if isinstance(values, Labels):
            weights, basis = np.bincount(values.codes, w), make_basis(Factor(name or "", "category"), values)
            assert basis is not None
            levels = Labels(np.arange(len(weights)), values.names)
            return Screen(values.codes, weights, {Wave(name, basis, np.empty(0), np.empty(0)): basis.columns(levels)})
        ordered = np.sort(values)
        grid = np.unique(ordered[np.linspace(0, len(ordered) - 1, 65).astype(int)])
        ranks = (np.searchsorted(ordered, grid) + np.searchsorted(ordered, grid, side="right")) / (2 * len(ordered))
        bins = np.rint(np.interp(values, grid, ranks) * _BINS).astype(int)
        weights, ranked = np.bincount(bins, w), np.interp(ordered[:: max(1, len(ordered) // 1000)], grid, ranks)
        sizes = [size for size in _SIZES if size < len(grid) and 10 * size < w.sum()]
        bases = [make_basis(Factor(name or "", "spline" if size > 2 else "power", size), ranked) for size in sizes]
        middles = np.arange(len(weights)) / _BINS
        return Screen(bins, weights, {Wave(name, each, grid, ranks): each.columns(middles) for each in bases if each})

    @cached_property
    def products(self) -> dict[Wave, Array]:
        """Σ weight·h·hᵀ for the columns h of every wave."""
        return {wave: (columns * self.weights) @ columns.T for wave, columns in self.columns.items()}

    def slopes(self, scores: Array) -> dict[Wave, Array]:
        """Σ score·hᵀ, for weighted scores with one row for each function."""
        totals = np.array([np.bincount(self.bins, each) for each in scores])
        return {wave: totals @ columns.T for wave, columns in self.columns.items()}
