"""A fitted conditional model."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mdlsel.arrays import Array, ignoring_overflow
from mdlsel.conditional.bases import Basis, as_labels
from mdlsel.conditional.design import make_channels, term_columns
from mdlsel.conditional.laws import Law
from mdlsel.conditional.row_laws import RowLaws
from mdlsel.conditional.rows import Values, absent, subset
from mdlsel.conditional.segments import FUNCTIONS, Tilted
from mdlsel.conditional.terms import Factor, Structure
from mdlsel.conditional.waves import Wave
from mdlsel.messages import MdlselError, Note, counted
from mdlsel.tables.table import Labels, shown
from mdlsel.tables.values import to_labels, to_numbers

_BATCH = 5000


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
    response: str = "y"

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

    @property
    def text_response(self) -> bool:
        """Whether the classes are words, and not two numbers."""
        return bool(self.labels) and not all(re.fullmatch(r"-?[\d.]+(e[-+]\d+)?", name) for name in self.labels or ())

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
        if not self.step:
            return y
        return np.round(
            self.origin + self.step * np.floor((y - self.origin) / self.step + 0.5), 9 - int(np.log10(self.step))
        )

    @ignoring_overflow()
    def at(self, columns: Any) -> RowLaws:
        """The law of each row. A row that lacks a predictor, or lies where a logarithm doesn't exist, gives NaN."""
        predictors = self.read(columns)
        channels = make_channels(self.law, self.structure, lambda term: term_columns(term, self.bases, predictors))
        values = [channel.values(part) for channel, part in zip(channels, self.parts, strict=True)]
        if self.law.can_spread:
            values[1] = np.clip(np.where(np.isfinite(values[1]), values[1], np.nan), *self.spread_limits)
        if self.law.can_spread and not self.law.family.discrete:
            # Beyond the fitted rows the location is in doubt, so the law widens as a prediction interval does.
            leverages = self.reach.leverages(self.law, values, channels[0].jacobian(self.parts[0]))
            values[1] = values[1] + np.maximum(np.log1p(leverages) - np.log1p(self.reach.leverage), 0) / 2
        weights = np.zeros((FUNCTIONS, 1))
        for block in self.blocks:
            wave = block.wave.basis.columns(block.wave.ranked(predictors, values[0])) if block.wave else np.ones((1, 1))
            weights = weights + np.eye(FUNCTIONS)[:, block.functions] @ block.coefficients @ wave
        known = np.isfinite(sum(values) + weights.sum(0))
        values = [np.where(known, each, 0.0) for each in values]
        return RowLaws(
            self.law, values, known, Tilted(self.tilt_basis, np.nan_to_num(weights)) if self.blocks else None
        )

    def batches(self, columns: Any, rows: int) -> Iterator[tuple[slice, RowLaws]]:
        """The laws of many rows, a few at a time, so that model 0's tables stay small."""
        predictors = self.read(columns)
        for start in range(0, rows, _BATCH):
            part = slice(start, min(start + _BATCH, rows))
            yield part, self.at({name: subset(values, part) for name, values in predictors.items()})

    def remarks(self, columns: Any) -> list[Note]:
        """What to know about the answers for these rows."""
        notes = []
        bases = [*self.bases.values(), *(block.wave.basis for block in self.blocks if block.wave)]
        for name, values in self.read(columns).items():
            own = [basis for basis in bases if basis.factor.predictor == name]
            if empty := int(absent(values).sum()):
                notes.append(
                    Note("missing", f"{shown(name)} is empty in {counted(empty, 'row')}, so there is no answer there")
                )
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
                if any(basis.factor.log and not basis.tamed for basis in own) and (lost := int((values <= 0).sum())):
                    notes.append(
                        Note(
                            "undefined",
                            f"{shown(name)} has no logarithm in {counted(lost, 'row')}, so there is no answer there",
                        )
                    )
        return notes
