"""What every kind of file looks like once it is open."""

import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from mdlsel.messages import MdlselError, Note
from mdlsel.tables.options import MAX_COLUMNS

Floats = NDArray[np.float64]
Kind = Literal["number", "text", "date", "empty"]


class Column(NamedTuple):
    """A column as judged from the head of its file."""

    name: str
    kind: Kind


class Labels(NamedTuple):
    """Row i holds `names[codes[i]]`, or is missing where the code is -1."""

    codes: NDArray[np.integer]
    names: list[str]

    @classmethod
    def of(cls, cells: Iterable[str]) -> "Labels":
        """The cells as they are, with names in order of appearance."""
        seen: dict[str, int] = {}
        codes = np.fromiter((seen.setdefault(cell, len(seen)) for cell in cells), np.int32)
        return cls(codes, list(seen))

    def tidied(self, missing: frozenset[str] = frozenset()) -> "Labels":
        """Merge names that differ only in padding or Unicode form. Empty names and `missing` ones get the code -1."""
        seen: dict[str, int] = {}
        codes = [
            seen.setdefault(name, len(seen)) if name and name not in missing else -1 for name in map(tidy, self.names)
        ]
        return Labels(np.array([*codes, -1], np.int32)[self.codes], list(seen))


@dataclass(frozen=True)
class Batch:
    """Consecutive rows. `numbers` has NaN for a missing cell; `where(i)` is the place of row i, such as 'line 17'."""

    rows: int
    numbers: dict[str, Floats]
    labels: dict[str, Labels]
    where: Callable[[int], str]


class Part(Protocol):
    """A piece of a table, which can be pickled and read by another process."""

    @property
    def rows(self) -> int: ...

    def open(self) -> "Table": ...


class CellError(MdlselError):
    """A fault in one column, at `row` of the batch. Whoever knows the row's place in the file adds it."""

    def __init__(self, message: str, row: int = 0) -> None:
        super().__init__(message)
        self.row = row


class Table(ABC):
    """An open file, to be read once. Messages leave out `source`, which the caller prints beside them."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.columns: tuple[Column, ...] = ()
        self.mixed: set[str] = set()  # columns of text with many numbers among it
        self.notes: list[Note] = []
        self.column_notes: dict[str, list[Note]] = {}  # those of `notes` that concern one column only
        self.errors: dict[str, MdlselError] = {}
        self._started = False

    def find(self, name: str) -> str:
        """The column called `name`, exactly or else in another letter case."""
        names = [column.name for column in self.columns]
        if name in names:
            return name
        matches = [real for real in names if real == tidy(name)]
        matches = matches or [real for real in names if tidy(real).casefold() == tidy(name).casefold()]
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise MdlselError(f"column {shown(name)} could be any of {_listed(matches)}; give its exact letter case")
        raise MdlselError(f"there is no column {shown(name)}; the columns are {_listed(names)}")

    def batches(self, numbers: Sequence[str], labels: Sequence[str] = ()) -> Iterator[Batch]:
        """Stream these columns. One with a fault moves to `errors`, and the others go on.

        A column of kind 'empty' among `numbers` gets its true kind in `columns` when its first values are read.
        """
        if self._started:
            raise RuntimeError("a table can be read only once")
        self._started = True
        known = {column.name for column in self.columns}
        wanted = [[name if name in known else self.find(name) for name in names] for names in (numbers, labels)]
        try:
            for batch in self._read(*(list(dict.fromkeys(names)) for names in wanted)):
                for name in self.errors:
                    batch.numbers.pop(name, None)
                    batch.labels.pop(name, None)
                yield batch
        finally:
            self.close()

    def parts(self) -> list[Part]:
        """Consecutive pieces that together give the same batches as the whole. Only Parquet files have them."""
        return []

    def notes_on(self, *names: str) -> list[Note]:
        """The notes on the whole file and on these columns."""
        others = {note for name, notes in self.column_notes.items() if name not in names for note in notes}
        return [note for note in self.notes if note not in others]

    @abstractmethod
    def progress(self) -> float | None:
        """The share read so far, or None for a pipe."""

    @abstractmethod
    def close(self) -> None:
        """Let go of the file. Reading to the end does so too."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @abstractmethod
    def _read(self, numbers: list[str], labels: list[str]) -> Generator[Batch, None, None]: ...

    def _remark(self, name: str, remarks: dict[str, str]) -> None:
        """Note each of a column's remarks, keyed by code, once."""
        for code, remark in remarks.items():
            notes = self.column_notes.setdefault(name, [])
            if all(note.code != code for note in notes):
                notes.append(Note(code, f"column {shown(name)}: {remark}"))
                self.notes.append(notes[-1])

    def _fail(self, name: str, error: CellError, where: Callable[[int], str]) -> None:
        self.errors[name] = MdlselError(f"{where(error.row)}, column {shown(name)}: {error}")

    def _set_kind(self, index: int, kind: Kind) -> None:
        if self.columns[index].kind != kind:
            self.columns = (*self.columns[:index], self.columns[index]._replace(kind=kind), *self.columns[index + 1 :])


def check_width(width: int) -> None:
    if width > MAX_COLUMNS:
        raise MdlselError(f"there are {width:,} columns, and the limit is {MAX_COLUMNS:,}; values go one to a row")


def tidy(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip())


def shown(text: str) -> str:
    """Text from a file, made fit for a message: quoted, short, on one line and free of terminal escapes."""
    return repr(text if len(text) <= 40 else text[:39] + "…")


def _listed(names: Sequence[str]) -> str:
    return ", ".join(map(shown, names[:20])) + (f" and {len(names) - 20:,} more" if len(names) > 20 else "")
