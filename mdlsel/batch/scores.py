"""The rows of a table under the models of a file."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from mdlsel.batch.saved_rows import Answering, Inputs, Values, column_name, needs, several_columns, truncation_notes
from mdlsel.messages import MdlselError, Note
from mdlsel.store import ModelFile, SavedModel
from mdlsel.store.laws import kind_of
from mdlsel.store.scoring import Scorer, both_tails
from mdlsel.tables.table import Table, shown


@dataclass
class Scoring:
    file: ModelFile
    #: Names of saved columns; or of the table's columns, where the file has models of only one.
    columns: tuple[str, ...] = ()
    resolution: float | None = None
    two_sided: bool = False
    truncated: bool = False
    notes: list[Note] = field(default_factory=list)
    _scorers: dict[SavedModel, Scorer] = field(default_factory=dict)

    def of(self, table: Table, by: str | None, kept: Sequence[str]) -> Answering:
        models = self._named() if self.columns else self._present(table)
        joint = any(kind_of(model.distribution) == "joint" for model in models if not model.univariate)
        if joint and (self.resolution is not None or self.two_sided):
            raise MdlselError("--resolution and --two-sided are not available for a joint model")
        if self.resolution is not None:
            models = [replace(model, resolution=self.resolution) for model in models]
        if not self.truncated:
            self.notes += truncation_notes(models)
        return Answering(table, models, "score", self._answer, by, kept)

    @property
    def _has_one_column(self) -> bool:
        return len({model.column for model in self.file}) == 1 and self.file[0].univariate

    def _named(self) -> list[SavedModel]:
        names = dict.fromkeys(self.columns)
        if self._has_one_column:
            return [replace(model, column=name) for name in names for model in self.file]
        return list(dict.fromkeys(model for name in names for model in self.file.matching(name)))

    def _present(self, table: Table) -> list[SavedModel]:
        """The models whose columns the table has."""
        faults = {model: fault for model in self.file if (fault := _lacking(table, model))}
        if len(faults) < len(self.file):
            if absent := list(dict.fromkeys(shown(column_name(model)) for model in faults)):
                self.notes.append(Note("absent", f"not scored, as the file lacks them: {', '.join(absent)}"))
            return [model for model in self.file if model not in faults]
        if self._has_one_column and len(table.columns) == 1:
            name, saved = table.columns[0].name, self.file[0].column
            if saved is not None:
                self.notes.append(Note("renamed", f"column {shown(name)} was scored by the model of {shown(saved)}"))
            return [replace(model, column=name) for model in self.file]
        raise MdlselError(faults[self.file[0]] + ". Name the one to score with --column" * self._has_one_column)

    def _answer(self, model: SavedModel, columns: Inputs, rows: int) -> Mapping[str, Values]:
        if not model.univariate:
            found = dict(several_columns(model).score(model, columns))
            if self.two_sided and "tail" in found:
                found["tail"] = both_tails(found["cdf"], found["tail"])
            return found
        if model not in self._scorers:
            self._scorers[model] = Scorer(model.law(self.truncated), model.resolution, self.two_sided)
        return self._scorers[model](columns[column_name(model)])._asdict()  # type: ignore[arg-type]


def _lacking(table: Table, model: SavedModel) -> str | None:
    try:
        for names in needs(model, "score"):
            for name in names:
                table.find(name)
    except MdlselError as error:
        return str(error)
    return None
