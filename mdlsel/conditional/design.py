"""From predictors and parameters to the value of each channel in each row."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mdlsel.arrays import Array
from mdlsel.conditional.bases import Basis, make_basis, range_of
from mdlsel.conditional.laws import Law
from mdlsel.conditional.rows import Columns, Rows
from mdlsel.conditional.terms import Factor, Range, Structure, Term
from mdlsel.tables.table import Labels

_CACHED_NUMBERS = 16_000_000


class Bases:
    """The basis of every factor, made from all the rows when it is first asked for."""

    def __init__(self, predictors: Columns) -> None:
        self._predictors = {name: x if isinstance(x, Labels) else np.sort(x) for name, x in predictors.items()}
        self._made: dict[Factor, Basis | None] = {}
        self.ranges: Mapping[str, Range] = {name: range_of(values) for name, values in self._predictors.items()}

    def exists(self, factor: Factor) -> bool:
        if factor not in self._made:
            self._made[factor] = make_basis(factor, self._predictors[factor.predictor])
        return self._made[factor] is not None

    def __getitem__(self, factor: Factor) -> Basis:
        basis = self._made[factor] if self.exists(factor) else None
        assert basis is not None
        return basis

    def width(self, term: Term) -> int:
        return int(np.prod([len(self[factor].mixing) for factor in term]))


def term_columns(term: Term, bases: Bases | Mapping[Factor, Basis], predictors: Columns) -> Array:
    first, *rest = (bases[factor].columns(predictors[factor.predictor]) for factor in term)
    return (first[:, None] * rest[0]).reshape(-1, first.shape[1]) if rest else first


class Design:
    """Some rows, with the columns of the terms that were last used."""

    def __init__(self, rows: Rows, bases: Bases) -> None:
        self.rows, self.response, self.bases = rows, rows.response, bases
        self._cache: dict[Term, Array] = {}
        self._size = 0

    def columns(self, term: Term) -> Array:
        found = self._cache.pop(term, None)
        if found is None:
            found = term_columns(term, self.bases, self.rows.predictors)
            self._size += found.size
            while self._cache and self._size > _CACHED_NUMBERS:
                self._size -= self._cache.pop(next(iter(self._cache))).size
        self._cache[term] = found
        return found


@dataclass(frozen=True, eq=False)
class Channel:
    """offset + θ·columns + Σ a·tanh(w·columns). The first column is the constant.

    The parameters are θ, then each unit's a, then each unit's w. A channel without terms has a single value for all
    rows, and one that is fixed has no parameters.
    """

    columns: Array
    units: int = 0
    offset: float = 0.0

    @cached_property
    def size(self) -> int:
        return len(self.columns) + self.units * (1 + len(self.columns))

    def split(self, theta: Array) -> tuple[Array, Array, Array]:
        width = len(self.columns)
        return theta[:width], theta[width : width + self.units], theta[width + self.units :].reshape(self.units, width)

    def values(self, theta: Array) -> Array:
        straight, outputs, weights = self.split(theta)
        values = straight @ self.columns + self.offset
        return values + outputs @ np.tanh(weights @ self.columns) if self.units else values

    def jacobian(self, theta: Array) -> Array:
        """The derivatives of the values, one row for each parameter."""
        if not self.units:
            return self.columns
        _, outputs, weights = self.split(theta)
        hidden = np.tanh(weights @ self.columns)
        slopes = (outputs[:, None] * (1 - hidden * hidden))[:, None] * self.columns
        return np.vstack([self.columns, hidden, slopes.reshape(-1, hidden.shape[1])])


def make_channels(law: Law, structure: Structure, columns: Callable[[Term], Array]) -> list[Channel]:
    channels = []
    for index in range(law.channels):
        blocks = [columns(term) for term in structure.of(index)]
        if index in law.fixed:
            channels.append(Channel(np.empty((0, 1)), offset=law.fixed[index]))
        else:
            constant = np.ones((1, blocks[0].shape[1] if blocks else 1))
            channels.append(Channel(np.vstack([constant, *blocks]), 0 if index else structure.units))
    return channels


def total(jacobian: Array, values: Array) -> Array:
    """Σ values·jacobian over the rows."""
    return jacobian[:, 0] * values.sum() if jacobian.shape[1] == 1 else jacobian @ values


def gram(left: Array, weights: Array, right: Array) -> Array:
    """Σ weights·left·rightᵀ over the rows."""
    if left.shape[1] == 1:
        return np.outer(left[:, 0], total(right, weights))
    if right.shape[1] == 1:
        return np.outer(left @ weights, right[:, 0])
    blocks = (slice(start, start + 4096) for start in range(0, len(weights), 4096))  # these stay in the CPU's cache
    return sum((left[:, rows] * weights[rows]) @ right[:, rows].T for rows in blocks)  # type: ignore[return-value]
