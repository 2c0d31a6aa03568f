"""Random draws from the models of a file, as the batches of a table."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from mdlsel.arrays import Array
from mdlsel.batch.saved_rows import Answering, Values, carried, column_name, needs, several_columns, truncation_notes
from mdlsel.messages import MdlselError, Note
from mdlsel.store import ModelFile, SavedModel
from mdlsel.store.laws import kind_of
from mdlsel.tables.table import Labels, Table

_BATCH_CELLS = 1 << 19
_FEWEST_ROWS = 1 << 13


@dataclass
class Draws:
    """Columns stand side by side, and groups one below another."""

    file: ModelFile
    #: The models of the file that are drawn from.
    models: tuple[SavedModel, ...]
    seed: int = 0
    rounded: bool | None = None
    truncated: bool = False

    def __post_init__(self) -> None:
        # A stream of its own for each model: its draws are the same whichever others are drawn with it.
        places = {model: place for place, model in enumerate(self.file)}
        self._streams = {model: np.random.default_rng([self.seed, places[model]]) for model in self.models}
        self._laws = {model: model.law(self.truncated) for model in self.models if model.univariate}
        self._whole = dict.fromkeys(map(column_name, self._laws), True)
        for model in self._laws:
            self._whole[column_name(model)] &= self._gives_integers(model)

    @property
    def notes(self) -> list[Note]:
        return [] if self.truncated else truncation_notes(self.models)

    def _gives_integers(self, model: SavedModel) -> bool:
        law = self._laws[model]
        whole = law.discrete or (model.whole and self.rounded is not False)
        return whole and bool((np.abs([law.ppf(1e-18), law.isf(1e-18)]) < 2.0**63).all())

    def batches(self, size: int) -> Iterator[dict[str, Values]]:
        """`size` rows for each group."""
        if any(any(needs(model, "sample")) for model in self.models):
            raise MdlselError("a conditional model needs its predictors: give a file of them with --given")
        blocks: dict[tuple[str | None, str | None], list[SavedModel]] = {}
        repeated = len({(model.column, model.group) for model in self.models}) < len(self.models)
        for model in self.models:
            blocks.setdefault((model.source if repeated else None, model.group), []).append(model)
        grouped = any(group is not None for _, group in blocks)
        most = max(_FEWEST_ROWS, _BATCH_CELLS // len({model.column for model in self.file}))
        for (source, group), models in blocks.items():
            keys = ({"source": source} if repeated else {}) | ({self.file.by or "group": group} if grouped else {})
            for start in range(0, max(size, 1), most):
                rows = min(most, size - start)
                columns: dict[str, Any] = {name: np.full(rows, np.nan) for name in self._whole if len(blocks) > 1}
                for model in models:
                    columns |= self._drawn(model, rows)
                yield carried({key: [name] * rows for key, name in keys.items()}, columns)

    def _drawn(self, model: SavedModel, rows: int) -> dict[str, Any]:
        if not model.univariate:
            return several_columns(model).draw(model, rows, self._streams[model], None, rounded=self.rounded)
        values = model.recorded(self._laws[model].rvs(rows, self._streams[model]), self.rounded)
        name = column_name(model)
        return {name: values.astype(np.int64) if self._whole[name] else values}

    def given(self, table: Table, by: str | None) -> Answering:
        """One draw for each row of a table of predictors."""
        if not all(kind_of(model.distribution) == "conditional" for model in self.models):
            raise MdlselError("--given is for models that were fitted with --given")

        def answer(model: SavedModel, columns: dict[str, Array | Labels], rows: int) -> dict[str, Values]:
            return several_columns(model).draw(model, rows, self._streams[model], columns, rounded=self.rounded)

        return Answering(table, self.models, "sample", answer, by)
