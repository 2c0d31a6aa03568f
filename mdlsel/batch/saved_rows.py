"""The rows of a table, each answered by the saved model of its group, in their order."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np

from mdlsel.arrays import EMPTY, Array
from mdlsel.messages import MdlselError, Note, counted
from mdlsel.store import SavedModel
from mdlsel.store.laws import kind_of, plug_in
from mdlsel.tables.table import Batch, Labels, Table, shown

_LATER = " (and there are more such rows)"

Values = Any
Inputs = dict[str, Array | Labels]
#: (model, the columns that it needs, the number of rows) → columns of answers.
Answer = Callable[[SavedModel, Inputs, int], Mapping[str, Values]]


def column_name(model: SavedModel) -> str:
    return model.column or "value"


def several_columns(model: SavedModel) -> Any:
    """The module that scores and draws for a conditional or a joint model."""
    return plug_in(kind_of(model.distribution))


def needs(model: SavedModel, command: str) -> tuple[Sequence[str], Sequence[str]]:
    """The columns of numbers, and those of text, that `sample` or `score` has to read for a model."""
    if model.univariate:
        return [column_name(model)] * (command == "score"), []
    numbers, labels = several_columns(model).needs(model.distribution, command)
    return numbers, labels


def carried(first: Mapping[str, Values], then: Mapping[str, Values]) -> dict[str, Values]:
    """Both sets of columns. One of the first that is named as one of the others gets `input_` before its name."""
    joined = {}
    for name, values in first.items():
        while name in then or name in joined:
            name = f"input_{name}"
        joined[name] = values
    return joined | dict(then)


def truncation_notes(models: Sequence[SavedModel]) -> list[Note]:
    for model in models:
        if model.univariate and model.law(truncated=True).support() != model.distribution.support():
            words = "the fitted rows were truncated, and the model is of the whole population"
            return [Note("truncated", f"{words}; --truncated keeps to the range that was recorded")]
    return []


class Answering:
    """An iterable of batches: the columns that were read, and then the answers. `notes` is whole at its end."""

    def __init__(
        self,
        table: Table,
        models: Sequence[SavedModel],
        command: str,
        answer: Answer,
        by: str | None,
        kept: Sequence[str] = (),
    ) -> None:
        """`by` is the table's column of groups, and `kept` are further columns to copy."""
        self._table, self._answer, self._prefixed = table, answer, command == "score"
        self._models: dict[str | None, dict[str | None, SavedModel]] = {}
        for model in models:
            if self._models.setdefault(model.column, {}).setdefault(model.group if by else None, model) is not model:
                other = self._models[model.column][model.group if by else None]
                option = "--source" if other.group == model.group else "--group, or the column of groups with --by"
                raise MdlselError(f"several saved models could answer the same rows: name one with {option}")
        self._by = by and self._groups_column(by)
        self._kept = [*map(table.find, kept), *filter(None, [self._by])]
        self._needs = {
            model: [{name: table.find(name) for name in names} for names in needs(model, command)] for model in models
        }
        self._unmatched: Counter[str] = Counter()
        self._remarks: dict[tuple[str, SavedModel], Note] = {}

    def _groups_column(self, by: str) -> str:
        try:
            return self._table.find(by)
        except MdlselError as error:
            raise MdlselError(f"{error}. Name the column of groups with --by, or one group with --group") from None

    @property
    def notes(self) -> list[Note]:
        notes = [*self._table.notes, *dict.fromkeys(self._remarks.values())]
        if self._unmatched:
            names = ", ".join(shown(name) if name else "(empty)" for name in list(self._unmatched)[:5])
            rows, more = counted(self._unmatched.total(), "row"), ", ..." * (len(self._unmatched) > 5)
            notes.append(Note("no-model", f"no answer for {rows}, whose group has no saved model: {names}{more}"))
        return notes

    def __iter__(self) -> Iterator[dict[str, Values]]:
        numbers, labels = ({name: None for each in self._needs.values() for name in each[i].values()} for i in (0, 1))
        labels |= {name: None for name in self._kept if name not in numbers or name == self._by}
        batches = self._table.batches(list(numbers), list(labels))
        # A table without rows still gets its headings.
        no_labels = Labels(np.empty(0, np.int32), [])
        nothing = Batch(0, dict.fromkeys(numbers, EMPTY), dict.fromkeys(labels, no_labels), str)
        for batch in chain([next(batches, nothing)], batches):
            for error in self._table.errors.values():
                raise error
            shown_names = dict.fromkeys([*self._kept, *labels, *numbers])
            read = {
                name: batch.numbers[name] if name in numbers else _texts(batch.labels[name]) for name in shown_names
            }
            yield carried(read, self._answers(batch))

    def _answers(self, batch: Batch) -> dict[str, Values]:
        groups = _rows_of_groups(batch.labels[self._by]) if self._by else {}
        for group, rows in groups.items():
            if all(group not in models for models in self._models.values()):
                self._unmatched[group] += len(rows)
        answers: dict[str, Values] = {}
        for column, models in self._models.items():
            found = self._by_group(batch, models, groups) if self._by else self._ask(models[None], batch, slice(None))
            prefix = f"{column}_" if self._prefixed and len(self._models) > 1 else ""
            answers |= {prefix + heading: values for heading, values in found.items()}
        return answers

    def _by_group(
        self, batch: Batch, models: Mapping[str | None, SavedModel], groups: Mapping[str, Array]
    ) -> dict[str, Values]:
        asked = [(rows, self._ask(models[group], batch, rows)) for group, rows in groups.items() if group in models]
        # A batch without any known group still needs the headings.
        headings = asked[0][1] if asked else self._ask(next(iter(models.values())), batch, slice(1))
        found = {
            heading: np.full(batch.rows, np.nan if np.asarray(values).dtype.kind in "biuf" else None)
            for heading, values in headings.items()
        }
        for rows, answers in asked:
            for heading, values in answers.items():
                found[heading][rows] = values
        return found

    def _ask(self, model: SavedModel, batch: Batch, rows: Array | slice) -> Mapping[str, Values]:
        numbers, labels = self._needs[model]
        inputs: Inputs = {name: batch.numbers[own][rows] for name, own in numbers.items()}
        inputs |= {name: Labels(batch.labels[own].codes[rows], batch.labels[own].names) for name, own in labels.items()}
        if kind_of(model.distribution) == "conditional":
            for note in several_columns(model).remarks(model, inputs):
                first = self._remarks.setdefault((note.code, model), note)
                if first is not note and not first.message.endswith(_LATER):  # a remark counts the rows of one batch
                    self._remarks[note.code, model] = first._replace(message=first.message + _LATER)
        return self._answer(model, inputs, len(range(batch.rows)[rows] if isinstance(rows, slice) else rows))


def _texts(labels: Labels) -> Array:
    return np.array([*labels.names, None], dtype=object)[labels.codes]


def _rows_of_groups(labels: Labels) -> dict[str, Array]:
    """The rows of each group that occurs. Those without a group go under ''."""
    order = np.argsort(labels.codes.astype(np.int16) if len(labels.names) < 1 << 15 else labels.codes, kind="stable")
    pieces = np.split(order, np.bincount(labels.codes + 1).cumsum())
    return {name: rows for name, rows in zip(["", *labels.names], pieces, strict=False) if len(rows)}
