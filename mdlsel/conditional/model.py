"""A fitted conditional model, and the laws that it gives to rows of predictors."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mdlsel.arrays import Array, ignoring_overflow
from mdlsel.conditional.bases import Basis, as_labels
from mdlsel.conditional.design import make_channels, term_columns
from mdlsel.conditional.laws import Law
from mdlsel.conditional.rows import Columns, Values, absent, unlinked
from mdlsel.conditional.segments import FUNCTIONS, Tilted
from mdlsel.conditional.terms import Factor, Structure
from mdlsel.families.distribution import invert, level
from mdlsel.families.special import Tails, log_between
from mdlsel.messages import MdlselError, Note, counted
from mdlsel.tables.table import Labels, shown
from mdlsel.tables.values import to_labels, to_numbers


@dataclass(frozen=True, eq=False)
class Wave:
    """Bounded functions of a predictor, or of the fitted location (`predictor` is None): a basis on its rank."""

    predictor: str | None
    basis: Basis
    #: Values and their ranks, between which the rank is interpolated. Categories have none.
    grid: Array
    ranks: Array

    def columns(self, predictors: Columns, location: Array) -> Array:
        values = location if self.predictor is None else predictors[self.predictor]
        return self.basis.columns(values if isinstance(values, Labels) else np.interp(values, self.grid, self.ranks))


@dataclass(frozen=True, eq=False)
class Block:
    """A part of model 0's λ(x): the weights of these functions of the level are `coefficients` times the wave."""

    functions: tuple[int, ...]
    #: None for a part that is the same in all rows.
    wave: Wave | None
    coefficients: Array


@dataclass(frozen=True, eq=False)
class Reach:
    """How far the fitted rows reach: the covariance of the location's parameters, and the largest leverage."""

    covariance: Array
    leverage: float = 0.0

    def leverages(self, law: Law, channels: list[Array], jacobian: Array) -> Array:
        """The variance of each row's fitted location, in units of the row's own."""
        return law.information(*channels)[0] * np.einsum("ij,ij->j", self.covariance @ jacobian, jacobian)


@dataclass(frozen=True, eq=False)
class Conditional:
    """The law of a response given its predictors. `at` gives it for particular rows."""

    law: Law
    structure: Structure
    bases: Mapping[Factor, Basis]
    #: The parameters of each channel.
    parts: tuple[Array, ...]
    #: The spread is kept within the range that it has in the fitted rows: e^s would make too much of a guess.
    spread_limits: tuple[float, float]
    reach: Reach
    #: The range of each numeric predictor in the fitted rows; None for text.
    seen: Mapping[str, tuple[float, float] | None]
    #: The response is recorded at `origin` plus multiples of `step`. `labels` name 0 and 1 where it has two values.
    step: float = 0.0
    origin: float = 0.0
    labels: tuple[str, str] | None = None
    #: Model 0's tilt, and the basis of its functions.
    blocks: tuple[Block, ...] = ()
    tilt_basis: str = "polynomial"

    @cached_property
    def predictors(self) -> list[str]:
        """The columns that the model uses."""
        used = {factor.predictor for factor in self.structure.factors}
        used |= {block.wave.predictor for block in self.blocks if block.wave and block.wave.predictor}
        return [name for name in self.seen if name in used]

    def read(self, columns: Any) -> dict[str, Values]:
        """The predictors in a DataFrame or a mapping, as numbers and categories like those that were fitted."""
        found: dict[str, Values] = {}
        for name in self.predictors:
            try:
                values = columns[name]
            except (KeyError, IndexError, TypeError, ValueError):
                raise MdlselError(f"the new rows need a column {shown(name)}") from None
            if not isinstance(values, Labels):
                values = [values] if np.isscalar(values) else values
                values = to_numbers(values) if self.seen[name] else to_labels(values)
            found[name] = values
        if len({len(absent(values)) for values in found.values()}) > 1:
            raise MdlselError("the columns of the new rows differ in length")
        return found

    def responses(self, values: Any) -> Array:
        """Values of the response as the laws take them: two classes are 0 and 1."""
        if self.labels is None:
            return to_numbers(values)
        found = values if isinstance(values, Labels) else to_labels(values)
        for name in (found.names[code] for code in np.unique(found.codes) if code >= 0):
            if name not in self.labels:
                raise MdlselError(f"the response {shown(name)} is neither {' nor '.join(map(shown, self.labels))}")
        return np.array([*(name == self.labels[1] for name in found.names), np.nan])[found.codes]

    def recorded(self, y: Array) -> Array:
        """The values at the resolution of the response."""
        return self.origin + self.step * np.floor((y - self.origin) / self.step + 0.5) if self.step else y

    @ignoring_overflow()
    def at(self, columns: Any) -> RowLaws:
        """The law of each row. A row that lacks a predictor, or lies where a logarithm doesn't exist, gives NaN."""
        predictors = self.read(columns)
        channels = make_channels(self.law, self.structure, lambda term: term_columns(term, self.bases, predictors))
        values = [channel.values(part) for channel, part in zip(channels, self.parts, strict=True)]
        if self.structure.spread:
            values[1] = np.clip(np.where(np.isfinite(values[1]), values[1], np.nan), *self.spread_limits)
        if self.law.can_spread and not self.law.family.discrete:
            # Beyond the fitted rows the location is in doubt, so the law widens as a prediction interval does.
            leverages = self.reach.leverages(self.law, values, channels[0].jacobian(self.parts[0]))
            values[1] = values[1] + np.maximum(np.log1p(leverages) - np.log1p(self.reach.leverage), 0) / 2
        weights = np.zeros((FUNCTIONS, 1))
        for block in self.blocks:
            wave = block.wave.columns(predictors, values[0]) if block.wave else np.ones((1, 1))
            weights = weights + np.eye(FUNCTIONS)[:, block.functions] @ block.coefficients @ wave
        known = np.isfinite(sum(values) + weights.sum(0))
        values = [np.where(known, each, 0.0) for each in values]
        return RowLaws(
            self.law, values, known, Tilted(self.tilt_basis, np.nan_to_num(weights)) if self.blocks else None
        )

    def remarks(self, columns: Any) -> list[Note]:
        """What to know about the answers for these rows."""
        notes = []
        bases = [*self.bases.values(), *(block.wave.basis for block in self.blocks if block.wave)]
        for name, values in self.read(columns).items():
            own = [basis for basis in bases if basis.factor.predictor == name]
            if empty := int(absent(values).sum()):
                notes.append(Note("missing", f"{shown(name)} is empty in {counted(empty, 'row')}, which get no answer"))
            if levels := next((basis.levels for basis in own if basis.levels), ()):
                labels = as_labels(values)
                if new := [
                    labels.names[code]
                    for code in np.unique(labels.codes)
                    if code >= 0 and labels.names[code] not in levels
                ]:
                    which = ", ".join(map(shown, new[:3])) + (", ..." if len(new) > 3 else "")
                    notes.append(
                        Note(
                            "new-category",
                            f"{shown(name)} has values that were not fitted ({which}); they get the average effect",
                        )
                    )
            elif (limits := self.seen[name]) and not isinstance(values, Labels):
                if outside := int(((values < limits[0]) | (values > limits[1])).sum()):
                    fitted = f"{limits[0]:.6g} to {limits[1]:.6g}"
                    notes.append(
                        Note(
                            "extrapolation",
                            f"{shown(name)} lies outside its fitted range, {fitted}, in {counted(outside, 'row')}",
                        )
                    )
                if any(basis.factor.log for basis in own) and (lost := int((values <= 0).sum())):
                    notes.append(
                        Note(
                            "undefined",
                            f"{shown(name)} has no logarithm in {counted(lost, 'row')}, which get no answer",
                        )
                    )
        return notes


@dataclass(frozen=True, eq=False)
class RowLaws:
    """One law for each row, with scipy's method names. The last axis of an argument runs over the rows.

    A model without predictors has a single law, which serves any number of rows.
    """

    law: Law
    channels: list[Array]
    known: Array
    tilt: Tilted | None = None

    @property
    def discrete(self) -> bool:
        return self.law.family.discrete

    @cached_property
    @ignoring_overflow()
    def _params(self) -> list[Array]:
        return [np.broadcast_to(each, self.known.shape) for each in self.law.params(*self.channels)]

    def _broadcast(self, y: ArrayLike) -> Array:
        return np.asarray(y, dtype=float) + np.zeros(self.known.shape)

    def _answer(self, values: Array, y: ArrayLike = 0.0) -> Array:
        return np.where(self.known & ~np.isnan(y), values, np.nan)

    def _reference_tails(self, y: Array) -> Tails:
        lower, upper = self.law.family.log_tails(np.floor(y) if self.discrete else y, *self._params)
        lost = np.isnan(lower) | np.isnan(upper)  # a formula overflowed, at the far end of the floats
        side = y < unlinked(self.law.link, self.channels[0])
        return np.where(lost, np.where(side, -np.inf, 0), lower), np.where(lost, np.where(side, 0, -np.inf), upper)

    def _tails(self, y: Array) -> Tails:
        tails = self._reference_tails(y)
        return self.tilt.log_tails(level(tails)) if self.tilt else tails

    @ignoring_overflow()
    def log_tails(self, y: ArrayLike) -> Tails:
        """ln P(Y ≤ y) and ln P(Y > y)."""
        lower, upper = self._tails(self._broadcast(y))
        return self._answer(lower, y), self._answer(upper, y)

    @ignoring_overflow()
    def logpdf(self, y: ArrayLike) -> Array:
        """The log-density, or the log mass of a count or a class."""
        at = self._broadcast(y)
        if self.tilt and self.discrete:
            found = log_between(self._tails(at - 1), self._tails(at))
        else:
            found = self.law.family.log_density(at, *self._params)
            found = found + self.tilt.log_ratio(level(self._reference_tails(at))) if self.tilt else found
        return self._answer(np.where(at == np.floor(at), found, -np.inf) if self.discrete else found, y)

    @ignoring_overflow()
    def log_cells(self, low: ArrayLike, high: ArrayLike) -> Array:
        """ln P(low ≤ Y < high). The density stands in where the difference of two tails would cancel."""
        ends = [np.ceil(self._broadcast(end)) - 1 if self.discrete else self._broadcast(end) for end in (low, high)]
        before, after = self.log_tails(ends[0]), self.log_tails(ends[1])
        found, width, middle = log_between(before, after), ends[1] - ends[0], ends[0] / 2 + ends[1] / 2
        narrow = ~(found > np.minimum(after[0], before[1]) - 11) & np.isfinite(width)
        if narrow.any():
            found = np.where(narrow, self.logpdf(np.ceil(middle) if self.discrete else middle) + np.log(width), found)
        return self._answer(found, np.add(low, 0.0))

    def pdf(self, y: ArrayLike) -> Array:
        return np.exp(self.logpdf(y))

    def cdf(self, y: ArrayLike) -> Array:
        return np.exp(self.log_tails(y)[0])

    def sf(self, y: ArrayLike) -> Array:
        return np.exp(self.log_tails(y)[1])

    @ignoring_overflow()
    def ppf(self, p: ArrayLike) -> Array:
        shares = self._broadcast(p)
        return self._at_levels(level((np.log(shares), np.log1p(-shares))))

    def median(self) -> Array:
        return self.ppf(0.5)

    def rvs(self, size: int | None = None, random_state: int | np.random.Generator | None = None) -> Array:
        """One draw for each row, or `size` of them."""
        shape = self.known.shape if size is None else (size, *self.known.shape)
        return self._at_levels(np.random.default_rng(random_state).laplace(size=shape))

    @ignoring_overflow()
    def _at_levels(self, levels: Array) -> Array:
        def rising(y: Array) -> Array:
            trials = np.moveaxis(y.reshape(*levels.shape, -1), -1, 0)
            return np.moveaxis(level(self._tails(trials)), 0, -1).ravel()

        low, high = (0.0, 1.0) if self.law.binary else self.law.family.support()
        found = invert(rising, levels.ravel() - 1e-13 * self.discrete, low, high).reshape(levels.shape)
        return self._answer(np.where(levels == np.inf, high, found), levels)

    @ignoring_overflow()
    def grid(self, points: int, reach: float = 3.0) -> Array:
        """Values that cover each row's law, out to sinh(reach) standard deviations on the scale of the link."""
        if self.law.binary:
            return self._broadcast([[-1], [0], [1]])
        sd = 1 / np.sqrt(self.law.information(*self.channels)[0])
        sd = np.minimum(sd, 1.5) if self.discrete else sd
        y = unlinked(self.law.link, self.channels[0] + sd * np.sinh(np.linspace(-reach, reach, points))[:, None])
        y = np.minimum(y, 1e300)
        return np.vstack([self._broadcast(-1), np.floor(y)]) if self.discrete else y

    @ignoring_overflow()
    def log_masses(self, edges: Array) -> Array:
        """ln P(a < Y ≤ b) for each two neighbouring edges."""
        lower, upper = self._tails(edges)
        log_p = log_between((lower[:-1], upper[:-1]), (lower[1:], upper[1:]))
        return np.where(np.isnan(log_p), -np.inf, log_p)

    @ignoring_overflow()
    def mean(self) -> Array:
        """The conditional mean: of a binary response, the probability of its second class. NaN where it has none."""
        if not self.tilt:
            return self._answer(self.law.mean(*self.channels))
        edges = self.grid(400, 7.0)
        masses, middles = np.exp(self.log_masses(edges)), edges[:-1] / 2 + edges[1:] / 2 + 0.5 * self.discrete
        mean = (masses * middles).sum(0) / masses.sum(0)
        if self.law.name == "student-t":
            mean = np.where(np.exp(self.channels[2]) * self.tilt.tail_rates.min(0) > 1, mean, np.nan)
        return self._answer(mean)
