"""Answers from a conditional model for new rows: the mean, quantiles, the density or the class."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from mdlsel.arrays import EMPTY, Array
from mdlsel.conditional.model import Conditional
from mdlsel.conditional.rows import Columns as Predictors
from mdlsel.conditional.rows import absent
from mdlsel.engine.arguments import named_columns
from mdlsel.engine.given import ConditionalRanking, select_given
from mdlsel.engine.inputs import Columns
from mdlsel.engine.questions import Questions
from mdlsel.engine.ranking import Model, Record
from mdlsel.engine.settings import MODEL_0, Settings
from mdlsel.messages import MdlselError, Note
from mdlsel.tables.values import to_column

USUAL_QUANTILES = (0.05, 0.5, 0.95)


class NewRows(NamedTuple):
    """Rows to give answers for: the number of each in its table, its predictors, and its response if that is known."""

    numbers: Array
    predictors: Predictors
    response: Array | None = None


@dataclass(frozen=True, eq=False)
class Predictions:
    """Arrays whose last axis runs over the new rows. A row that has no answer holds NaN."""

    model: Conditional
    rows: NewRows
    #: Of a binary response, the probability of its second class.
    mean: Array
    shares: tuple[float, ...]
    quantiles: Array
    at: tuple[float, ...]
    pdf: Array
    cdf: Array
    #: The density at each row's own response, where the new rows have one.
    density: Array | None
    notes: tuple[Note, ...]

    @property
    def classes(self) -> list[str | None]:
        labels = self.model.labels or ("0", "1")
        return [None if np.isnan(p) else labels[int(p > 0.5)] for p in self.mean]

    def columns(self) -> dict[str, Any]:
        found: dict[str, Any] = {"mean": self.mean}
        if self.model.law.binary:
            found = {"probability": self.mean, "class": self.classes}
        found |= {f"q{share:.15g}": values for share, values in zip(self.shares, self.quantiles, strict=True)}
        for y, pdf, cdf in zip(self.at, self.pdf, self.cdf, strict=True):
            found |= {f"pdf({y:.15g})": pdf, f"cdf({y:.15g})": cdf}
        return found if self.density is None else {**found, "density": self.density}

    def records(self) -> Iterator[Record]:
        classes = self.classes if self.model.law.binary else None
        for row, mean in enumerate(self.mean.tolist()):
            yield {
                "row": int(self.rows.numbers[row]),
                "mean": mean,
                **({"probability": mean, "class": classes[row]} if classes else {}),
                "quantiles": [
                    {"p": p, "x": x} for p, x in zip(self.shares, self.quantiles[:, row].tolist(), strict=True)
                ],
                "at": [
                    {"x": x, "pdf": float(self.pdf[i, row]), "cdf": float(self.cdf[i, row])}
                    for i, x in enumerate(self.at)
                ],
                **({} if self.density is None else {"density": float(self.density[row])}),
            }


@dataclass(frozen=True, eq=False)
class ConditionalEstimate:
    ranking: ConditionalRanking
    model: Model
    predictions: Predictions | None = None

    @property
    def distribution(self) -> Conditional:
        return self.model.distribution

    @property
    def notes(self) -> tuple[Note, ...]:
        about_new = self.predictions.notes if self.predictions else ()
        return (*self.ranking.notes, *(Note(note.code, f"in the new rows, {note.message}") for note in about_new))

    def for_rows(self, new: NewRows, at: Sequence[float] = (), quantiles: Sequence[float] = ()) -> ConditionalEstimate:
        return replace(self, predictions=predict(self.distribution, new, at, quantiles))

    def for_frame(self, frame: Any, at: Sequence[float] = (), quantiles: Sequence[float] = ()) -> ConditionalEstimate:
        """With answers for the rows of a DataFrame, an Arrow table, a dict of columns or a matrix."""
        columns = named_columns(frame)
        predictors = self.distribution.read(columns)
        first = next(
            iter((predictors or {name: to_column(values) for name, values in columns.items()}).values()), EMPTY
        )
        return self.for_rows(NewRows(np.arange(1, len(absent(first)) + 1), predictors), at, quantiles)

    def record(self) -> Record:
        return {
            **self.ranking.record(),
            "notes": [note._asdict() for note in self.notes],
            "model": self.model.name,
            "terms": self.model.extra["terms"],
            "predictions": list(self.predictions.records()) if self.predictions else [],
        }


def estimate_given(
    columns: Columns, settings: Settings, terms: str | None = None, spread: str | None = None
) -> ConditionalEstimate:
    ranking = select_given(columns, settings, terms, spread)
    return ConditionalEstimate(ranking, chosen_model(ranking))


def chosen_model(ranking: ConditionalRanking) -> Model:
    """The shortest model. Where the user has named families or terms it is one of those, unless model 0 is named."""
    named = [spec.strip().lower() if isinstance(spec, str) else spec for spec in ranking.settings.families]
    if named == [MODEL_0]:
        return ranking[MODEL_0]
    bound = named or ranking.search.mean is not None or ranking.search.spread is not None
    return ranking.best if MODEL_0 in named or not bound else ranking.best_candidate or ranking.best


def check_questions(at: Sequence[float], quantiles: Sequence[float], has_rows: bool) -> None:
    if (len(at) or len(quantiles)) and not has_rows:
        raise MdlselError(
            "with --given, --at and --quantiles are about the response in particular rows: give those with --predict"
        )
    Questions(at=tuple(at), quantiles=tuple(quantiles))


def predict(model: Conditional, new: NewRows, at: Sequence[float] = (), quantiles: Sequence[float] = ()) -> Predictions:
    rows, (_, predictors, observed) = len(new.numbers), new
    shares = tuple(quantiles) or (() if model.law.binary else USUAL_QUANTILES)
    mean, found, density = np.empty(rows), np.empty((len(shares), rows)), np.empty(rows)
    pdf, cdf = np.empty((2, len(at), rows))
    for part, laws in model.batches(predictors, rows):
        mean[part] = laws.mean()
        if shares:
            found[:, part] = laws.ppf(np.reshape(shares, (-1, 1)))
        if len(at):
            pdf[:, part], cdf[:, part] = laws.pdf(np.reshape(at, (-1, 1))), laws.cdf(np.reshape(at, (-1, 1)))
        if observed is not None:
            density[part] = laws.pdf(observed[part])
    notes = tuple(model.remarks(predictors))
    return Predictions(
        model, new, mean, shares, found, tuple(at), pdf, cdf, None if observed is None else density, notes
    )
