"""A Parquet file, or a folder of them, as a table."""

import os
import re
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property, partial
from typing import IO, NamedTuple
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from mdlsel.messages import MdlselError, Note, counted
from mdlsel.tables.arrow import arrow_floats, arrow_labels, is_text, kind_of_type
from mdlsel.tables.numbers import NumberReader, spread
from mdlsel.tables.options import ReadOptions
from mdlsel.tables.stream import unreadable
from mdlsel.tables.table import Batch, CellError, Column, Labels, Part, Table, check_width, shown

PART_ROWS = 4_000_000
_HEAD_ROWS = 2000


class File(NamedTuple):
    path: str
    name: str = ""  # its path within a folder

    @property
    def keys(self) -> dict[str, str]:
        """The columns that are written in the names of its folders: 'year=2024/part-0.parquet'."""
        pairs = (folder.partition("=") for folder in self.name.split(os.sep)[:-1])
        return {unquote(k): unquote(v).replace("__HIVE_DEFAULT_PARTITION__", "") for k, equals, v in pairs if equals}

    @contextmanager
    def opened(self) -> Iterator[pyarrow.parquet.ParquetFile]:
        try:
            # Buffered, so that a huge row group is not held whole.
            with (
                pa.OSFile(self.path) as source,
                pyarrow.parquet.ParquetFile(source, buffer_size=1 << 20, pre_buffer=False) as file,
            ):
                yield file
        except (OSError, pa.ArrowException, UnicodeError) as error:
            raise MdlselError(f"{self.name!r}: " * bool(self.name) + str(unreadable(error))) from None


class Piece(NamedTuple):
    """Consecutive row groups of one file."""

    file: File
    groups: range
    rows_before: int
    rows: int


@dataclass(frozen=True)
class ParquetPart:
    source: str
    columns: tuple[Column, ...]
    readers: dict[str, NumberReader]
    pieces: tuple[Piece, ...]

    @property
    def rows(self) -> int:
        return sum(piece.rows for piece in self.pieces)

    def open(self) -> Table:
        table = ParquetTable(self.source, [], self.columns, deepcopy(self.readers))
        table.pieces = [self.pieces]
        return table


class ParquetTable(Table):
    def __init__(
        self, source: str, files: list[File], columns: tuple[Column, ...], readers: dict[str, NumberReader]
    ) -> None:
        super().__init__(source)
        self.columns, self._files, self._readers = columns, files, readers
        self.mixed = {name for name, reader in readers.items() if reader.mixed}
        self.spool: IO[bytes] | None = None  # a temporary copy of a pipe
        self._rows_read = 0

    @cached_property
    def pieces(self) -> list[tuple[Piece, ...]]:
        """The pieces of each part. The whole is read by the same pieces, so its batches are those of its parts."""
        parts: list[list[Piece]] = [[]]
        in_part = 0
        for file in self._files:
            with file.opened() as opened:
                metadata = opened.metadata
                sizes = [metadata.row_group(group).num_rows for group in range(metadata.num_row_groups)]
            start = before = rows = 0
            for group, size in enumerate(sizes, 1):
                rows += size
                if rows and (in_part + rows >= PART_ROWS or group == len(sizes)):
                    parts[-1].append(Piece(file, range(start, group), before, rows))
                    start, before, in_part, rows = group, before + rows, in_part + rows, 0
                    if in_part >= PART_ROWS:
                        parts.append([])
                        in_part = 0
        return [tuple(pieces) for pieces in parts if pieces]

    def parts(self) -> list[Part]:
        if self.spool:
            return []
        return [ParquetPart(self.source, self.columns, deepcopy(self._readers), pieces) for pieces in self.pieces]

    def progress(self) -> float | None:
        total = sum(piece.rows for pieces in self.pieces for piece in pieces)
        return self._rows_read / total if total else 1.0

    def close(self) -> None:
        if self.spool:
            self.spool.close()

    def _read(self, numbers: list[str], labels: list[str]) -> Generator[Batch, None, None]:
        size = max(1 << 12, min(1 << 19, (1 << 22) // len(self.columns)))
        for piece in (piece for pieces in self.pieces for piece in pieces):
            with piece.file.opened() as file:
                present = set(file.schema_arrow.names)
                keys = {name: value for name, value in piece.file.keys.items() if name not in present}
                for name in numbers + labels:
                    if name not in present and name not in keys:
                        self.errors.setdefault(name, MdlselError(f"{piece.file.name!r} has no column {shown(name)}"))
                stored = [name for name in dict.fromkeys(numbers + labels) if name in present]
                before = piece.rows_before
                for arrays in file.iter_batches(size, piece.groups, stored, use_threads=len(stored) > 1):
                    batch = Batch(arrays.num_rows, {}, {}, partial(_place, piece.file, before))
                    self._fill(batch, arrays, keys, numbers, labels)
                    before += batch.rows
                    self._rows_read += batch.rows
                    yield batch

    def _fill(
        self, batch: Batch, arrays: pa.RecordBatch, keys: dict[str, str], numbers: list[str], labels: list[str]
    ) -> None:
        as_numbers, as_labels = set(numbers), set(labels)
        for index, (name, kind) in enumerate(self.columns):
            if name in self.errors or not (name in as_numbers or name in as_labels):
                continue
            reader = self._readers[name]
            key = Labels(np.zeros(batch.rows, np.int32), [keys[name]]) if name in keys else None
            try:
                if name in as_numbers:
                    batch.numbers[name] = reader.read(key) if key else arrow_floats(arrays.column(name), reader)
                    self._remark(name, reader.notes())
                if name in as_labels:
                    batch.labels[name] = key.tidied() if key else arrow_labels(arrays.column(name))
            except CellError as error:
                self._fail(name, error, batch.where)
            if kind == "empty" and name in as_numbers:
                has_numbers = name in batch.numbers and not np.isnan(batch.numbers[name]).all()
                self._set_kind(index, "number" if has_numbers else reader.kind)


def _place(file: File, rows_before: int, row: int) -> str:
    return f"row {rows_before + row + 1}" + (f" of {file.name!r}" if file.name else "")


def open_parquet(source: str, files: list[File], options: ReadOptions) -> ParquetTable:
    """Judge the columns from the schemas, and from the first rows of those that are stored as text."""
    columns: dict[str, Column] = {}
    readers: dict[str, NumberReader] = {}
    for file in files:
        with file.opened() as opened:
            check_width(opened.metadata.num_columns)
            schema = opened.schema_arrow
            if len(set(schema.names)) < len(schema.names):
                twice = next(name for name in schema.names if schema.names.count(name) > 1)
                raise MdlselError(f"two columns are called {shown(twice)}")
            texts = []
            for field in schema:
                known = columns.get(field.name, Column(field.name, "empty"))
                readers.setdefault(field.name, NumberReader(options.decimal, ","))
                if known.kind == "empty" and is_text(field.type):
                    texts.append(field.name)
                elif known.kind == "empty":
                    known = known._replace(kind=kind_of_type(field.type))
                columns[field.name] = known
            if texts and (head := next(opened.iter_batches(_HEAD_ROWS, columns=texts), None)) is not None:
                for name in texts:
                    readers[name].survey(spread(Labels.of(cell or "" for cell in head.column(name).to_pylist())))
                    columns[name] = columns[name]._replace(kind=readers[name].kind)
    for name in (name for file in files for name in file.keys):
        if name not in columns:  # a key names groups, even where it is a number
            columns[name], readers[name] = Column(name, "text"), NumberReader(options.decimal, ",")
    check_width(len(columns))
    if not columns:
        raise MdlselError("the file has no columns")
    table = ParquetTable(source, files, tuple(columns.values()), readers)
    if files[0].name:
        table.notes.append(Note("folder", f"{counted(len(files), 'Parquet file')} read as one table"))
    return table


def files_in(folder: str) -> list[File]:
    """The Parquet files under a folder, part-2 before part-10. Names that start with '.' or '_' are not data."""
    files = []
    for parent, folders, names in os.walk(folder, onerror=_raise):
        folders[:] = [name for name in folders if "=" in name or not name.startswith((".", "_"))]
        for path in (os.path.join(parent, name) for name in names if not name.startswith((".", "_"))):
            if path.lower().endswith((".parquet", ".parq", ".pq")) or _starts_as_parquet(path):
                files.append(File(os.path.abspath(path), os.path.relpath(path, folder)))
    if not files:
        raise MdlselError("this is a folder without Parquet files; name the files to read")
    return sorted(files, key=lambda file: (re.sub(r"\d+", lambda digits: digits[0].zfill(20), file.name), file.name))


def _starts_as_parquet(path: str) -> bool:
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return file.read(4) == b"PAR1"


def _raise(error: OSError) -> None:
    raise error
