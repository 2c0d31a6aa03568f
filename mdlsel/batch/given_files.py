"""The file of new rows that a conditional model gives answers for."""

from __future__ import annotations

import numpy as np

from mdlsel.conditional.model import Conditional
from mdlsel.conditional.rows import Values, subset
from mdlsel.engine.given.estimate import NewRows
from mdlsel.messages import MdlselError
from mdlsel.tables import Batch, Labels, ReadOptions, Table, open_table


def read_new_rows(path: str, options: ReadOptions, model: Conditional, group: tuple[str, str] | None = None) -> NewRows:
    """All rows of the file, or those of the `group` (a column and a value) if the file has that column."""
    try:
        with open_table(path, options) as table:
            return _read(table, model, group)
    except MdlselError as error:
        raise MdlselError(f"{path}: {error}") from None


def _read(table: Table, model: Conditional, group: tuple[str, str] | None) -> NewRows:
    kinds, response = {column.name for column in table.columns}, model.response
    places = {name: table.find(name) for name in model.predictors}
    is_text = {places[name]: model.seen[name] is None for name in places}
    if response in kinds:
        is_text[response] = model.text_response
    if group and group[0] in kinds:
        is_text[group[0]] = True
    batches = list(table.batches(*([name for name in is_text if is_text[name] == text] for text in (False, True))))
    for error in table.errors.values():
        raise error
    if not (count := sum(batch.rows for batch in batches)):
        raise MdlselError("there are no rows")
    columns = {name: _joined(batches, name, text) for name, text in is_text.items()}
    kept = np.arange(count)
    if group and isinstance(labels := columns.get(group[0]), Labels):
        kept = np.flatnonzero(np.array([*(name == group[1] for name in labels.names), False])[labels.codes])
    predictors = {name: subset(columns[place], kept) for name, place in places.items()}
    return NewRows(
        kept + 1, predictors, model.responses(subset(columns[response], kept)) if response in kinds else None
    )


def _joined(batches: list[Batch], name: str, text: bool) -> Values:
    if not text:
        return np.concatenate([batch.numbers[name] for batch in batches])
    seen: dict[str, int] = {}
    parts = [batch.labels[name] for batch in batches]
    codes = [np.array([*(seen.setdefault(each, len(seen)) for each in part.names), -1])[part.codes] for part in parts]
    return Labels(np.concatenate(codes), list(seen))
