"""Refit one model to many samples at once, in broadcast quasi-Newton steps."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special as sp

from mdlsel.arrays import Array, Real
from mdlsel.families.family import Family, Member
from mdlsel.families.special import Tails, logsumexp

#: (coordinates, one vector a sample; the numbers of those samples) → their log-likelihoods.
Objective = Callable[[Array, Array], Array]
_STEP = 1e-3
_LONGEST = 4.0
_ITERATIONS = 40
#: Twice the nats that the next step promises, below which a sample is done.
_DONE = 1e-3


@dataclass(frozen=True, eq=False)
class Batch:
    """A family, or a mixture of its members, at many parameter vectors.

    A vector holds each part's free parameters on unbounded scales, and then the log-odds of the later parts.
    """

    family: Family
    centre: Array
    parts: int
    spread: float

    @staticmethod
    def around(family: Family, members: Sequence[Member], weights: Sequence[float], spread: float) -> Batch:
        batch = Batch(family, np.empty(0), len(members), spread)
        odds = np.log(weights[1:]) - np.log(weights[0])
        return Batch(family, np.concatenate([*map(batch.coordinates, members), odds]), len(members), spread)

    def coordinates(self, member: Member) -> Array:
        values = member.params
        return np.array([self._scale(name)[0](values[name]) for name in self.family.free], dtype=float)

    def _scale(self, name: str) -> tuple[Callable[[Real], Real], Callable[[Real], Real]]:
        """From a parameter to its coordinate, and back. Bounds of the support have to come back to the bit."""
        kind = self.family.params[name]
        if kind in ("scale", "shape"):
            return np.log, np.exp
        if kind == "probability":
            return sp.logit, sp.expit
        unit = 2.0 ** np.rint(np.log2(self.spread)) if kind in ("location", "lower", "upper") else 1.0
        return lambda value: value / unit, lambda t: t * unit

    def _params(self, t: Array) -> Iterator[list[Real]]:
        family, columns = self.family, iter(t.T[:, :, None])
        for _ in range(self.parts):
            moved = {name: self._scale(name)[1](next(columns)) for name in family.free}
            yield [moved[name] if name in moved else np.full((len(t), 1), family.fixed[name]) for name in family.params]

    def _mixed(self, t: Array, logs: Sequence[Array]) -> Array:
        if self.parts == 1:
            return logs[0]
        odds = np.vstack([np.zeros(len(t)), t.T[1 - self.parts :]])
        return logsumexp(np.array(logs) + (odds - logsumexp(odds))[:, :, None])

    def log_density(self, x: Array, t: Array) -> Array:
        """One row for each vector. `x` is one row of values, or one for each."""
        density = self.family.log_density if self.family.bounds else self.family.logpdf
        return self._mixed(t, [density(x, *params) for params in self._params(t)])

    def log_tails_before(self, x: Array, t: Array) -> Tails:
        """ln P(X < x) and ln P(X ≥ x)."""
        x = np.ceil(x) - 1 if self.family.discrete else x
        lower, upper = zip(*(self.family.log_tails(x, *params) for params in self._params(t)), strict=True)
        return self._mixed(t, lower), self._mixed(t, upper)


def maximise_each(objective: Objective, count: int, start: Array, information: Array) -> tuple[Array, Array]:
    """The maxima of `count` functions, one a row, and whether each was reached.

    All start from one point and one guess of the curvature, which BFGS updates correct for each (Nocedal and Wright
    2006, section 6.1). Samples that are done drop out of the arrays.
    """
    curvatures, axes = np.linalg.eigh(information + np.eye(len(start)))
    basis, k = (axes / np.sqrt(curvatures)).T, len(start)

    def value(u: Array, rows: Array) -> Array:
        found = objective(start + u @ basis, rows)
        return np.where(found < np.inf, found, -np.inf)

    def gradient(u: Array, rows: Array, here: Array) -> Array:
        return np.column_stack([value(u + _STEP * unit, rows) - here for unit in np.eye(k)]) / _STEP

    rows, u, done = np.arange(count), np.zeros((count, k)), np.zeros(count, dtype=bool)
    here, inverse = value(u, rows), np.tile(np.eye(k), (count, 1, 1))
    slope = gradient(u, rows, here)
    for _ in range(_ITERATIONS):
        move = np.einsum("bij,bj->bi", inverse, slope)
        promise = (move * slope).sum(1)
        done[rows[promise < _DONE]] = True
        going = (promise >= _DONE) & np.isfinite(promise)
        rows, here, slope, inverse, move = (each[going] for each in (rows, here, slope, inverse, move))
        if not len(rows):
            break
        move *= np.minimum(_LONGEST / np.linalg.norm(move, axis=1, keepdims=True), 1)
        there = value(u[rows] + move, rows)
        for _ in range(8):
            if not (worse := ~(there > here)).any():
                break
            move[worse] /= 3
            there[worse] = value(u[rows[worse]] + move[worse], rows[worse])
        better = there > here
        rows, here, slope, inverse, move = (each[better] for each in (rows, there, slope, inverse, move))
        if not len(rows):
            break
        u[rows] += move
        before, slope = slope, gradient(u[rows], rows, here)
        inverse = _updated(inverse, move, before - slope)
    return start + u @ basis, done


def _updated(inverse: Array, move: Array, change: Array) -> Array:
    """The BFGS update of inverse curvatures. Where the function was not concave, the next step is just longer."""
    bend = (move * change).sum(1)[:, None, None]
    left = np.eye(move.shape[1]) - move[:, :, None] * change[:, None] / bend
    updated = left @ inverse @ left.transpose(0, 2, 1) + move[:, :, None] * move[:, None] / bend
    return np.where(bend > 1e-10, updated, 2 * inverse)
