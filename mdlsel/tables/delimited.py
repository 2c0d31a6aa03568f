"""CSV and its relatives as a table."""

from collections.abc import Generator, Iterator
from contextlib import suppress
from itertools import chain

import numpy as np

from mdlsel.messages import MdlselError, Note
from mdlsel.tables.layout import find_layout
from mdlsel.tables.numbers import NumberReader, spread
from mdlsel.tables.options import MAX_LINE_BYTES, ReadOptions
from mdlsel.tables.records import Cells, OpenQuote, Splitter
from mdlsel.tables.spelling import MISSING
from mdlsel.tables.stream import CHUNK_BYTES, Block, Stream
from mdlsel.tables.table import Batch, CellError, Column, Labels, Table, shown
from mdlsel.tables.totals import ADVICE, RunningSum, check_first_label, check_last_labels

_HEAD_BYTES = 1 << 17
_NOTHING = Block(b"", 1, 0)


class DelimitedTable(Table):
    def __init__(self, source: str, stream: Stream, options: ReadOptions) -> None:
        super().__init__(source)
        self._stream = stream
        self._blocks = stream.blocks(options.encoding)
        head = _NOTHING
        for block in self._blocks:
            head = head.join(block)
            # A small file is taken whole, as a last line without a line end is a block of its own.
            if len(head.data) > (_HEAD_BYTES if head.lines >= 30 else 4 * MAX_LINE_BYTES):
                break
        layout = find_layout(head.data, options)
        self._head = head.after(layout.skipped_lines)
        self._other_header = layout.other_header
        self._splitter = Splitter(layout.delimiter, len(layout.names))
        self.notes += layout.notes
        self._note_encoding()
        delimiter = layout.delimiter if len(layout.names) > 1 else ""
        self._readers = [NumberReader(options.decimal, delimiter) for _ in layout.names]
        for reader, cells, kind in zip(self._readers, layout.cells, layout.kinds, strict=True):
            reader.survey(cells, kind)
        self._decimal = self._survey(layout.cells)
        self.columns = tuple(Column(name, r.kind) for name, r in zip(layout.names, self._readers, strict=True))
        self.mixed = {name for name, reader in zip(layout.names, self._readers, strict=True) if reader.mixed}

    def progress(self) -> float | None:
        return self._stream.progress()

    def close(self) -> None:
        self._stream.close()

    def _survey(self, samples: list[list[str]]) -> str:
        """Look further into the columns that the top rows leave in doubt. Returns the file's usual decimal mark."""
        unsure = [
            index
            for index, (reader, cells) in enumerate(zip(self._readers, samples, strict=True))
            if reader.kind in ("text", "empty")
            or (reader.kind == "number" and not reader.decimal and any("." in cell or "," in cell for cell in cells))
        ]
        if unsure:
            end = self._head.data.find(b"\n", max(_HEAD_BYTES, 2000 * len(samples))) + 1
            with suppress(MdlselError):  # a faulty row is reported when it is read
                head = self._head.cut(end)[0] if end else self._head
                for index, texts in self._splitter.split(head, [], unsure).texts.items():
                    samples[index] = spread(texts)
                    self._readers[index].survey(samples[index])
        marks = [reader.decimal for reader in self._readers if reader.decimal]
        for reader in self._readers:
            reader.hint = marks[0] if len(set(marks)) == 1 else None
        for index in unsure:
            if self._readers[index].kind == "number":
                self._readers[index].settle(samples[index])
        return "," if marks.count(",") > marks.count(".") else "."

    def _read(self, numbers: list[str], labels: list[str]) -> Generator[Batch, None, None]:
        position = {column.name: index for index, column in enumerate(self.columns)}
        sums = {name: RunningSum() for name in numbers}
        blanks: list[tuple[int, int]] = []  # rows of empty cells, which count only if data follow: (line, rows)
        unfinished, last, batch = _NOTHING, _NOTHING, None
        for block in self._large_blocks():
            block, unfinished = unfinished.join(block), _NOTHING
            body, tail = self._cut_blank_tail(block)
            wanted = {name: position[name] for name in numbers if name not in self.errors}
            named = {name: position[name] for name in labels if name not in self.errors}
            try:
                cells = self._cells(body, wanted, named)
            except OpenQuote as quote:
                unfinished = block.after(quote.line - block.line)
                if len(unfinished.data) > MAX_LINE_BYTES:
                    raise MdlselError(f"{quote} within the limit of {MAX_LINE_BYTES:,} bytes") from None
                body, tail = block.cut(len(block.data) - len(unfinished.data))[0], _NOTHING
                cells = self._cells(body, wanted, named)
            if cells.rows:
                yield from (_blank_batch(line, rows, list(wanted), list(named)) for line, rows in blanks)
                blanks.clear()
                batch = self._batch(body, cells, wanted, named)
                if last is _NOTHING:
                    check_first_label(body, self._splitter.delimiter)
                    top = batch.where
                last = body
                for name, values in batch.numbers.items():
                    sums[name].add(values)
                yield batch
            if rows := self._count_blank_rows(tail):
                blanks.append((tail.line, rows))
        if unfinished.data:
            raise MdlselError(str(OpenQuote(unfinished.line)))
        if batch:
            check_last_labels(last, self._splitter.delimiter)
            for name, running in sums.items():
                if name not in self.errors and (running.starts_with_total() or running.ends_in_total()):
                    place = batch.where(batch.rows - 1) if running.ends_in_total() else top(0)
                    raise MdlselError(
                        f"{place} is a totals row: in column {shown(name)} it holds the sum of the other rows; {ADVICE}"
                    )

    def _large_blocks(self) -> Iterator[Block]:
        """Blocks of enough rows to be worth a batch, however wide the file is."""
        size = min(16 * CHUNK_BYTES, max(3 * CHUNK_BYTES // 2, CHUNK_BYTES * len(self.columns) // 32))
        pending = _NOTHING
        for block in chain([self._head], self._blocks):
            pending = pending.join(block)
            if len(pending.data) >= size:
                yield pending
                pending = _NOTHING
        if pending.data:
            yield pending

    def _cut_blank_tail(self, block: Block) -> tuple[Block, Block]:
        blank = b" \t\n\x1a" + self._splitter.delimiter.encode()  # 1A ended a file under DOS
        if block.data[-2:].strip(blank):
            return block, _NOTHING
        filled = len(block.data.rstrip(blank))
        return block.cut(block.data.index(b"\n", filled) + 1 if filled else 0)

    def _count_blank_rows(self, tail: Block) -> int:
        return sum(1 for _ in self._splitter.rows(tail._replace(data=tail.data.replace(b"\x1a", b""))))

    def _cells(self, block: Block, numbers: dict[str, int], labels: dict[str, int]) -> Cells:
        """Split a block, with pyarrow converting the columns that need no closer look."""
        readers, texts = self._readers, set(labels.values())
        for index in numbers.values():
            reader = readers[index]
            if not reader.plain or reader.kind in ("text", "date") or reader.decimal not in (None, self._decimal):
                texts.add(index)
        floats = [index for index in numbers.values() if index not in texts]
        cells = self._splitter.split(block, floats, sorted(texts), self._decimal)
        if doubted := [index for index, values in cells.floats.items() if not readers[index].can_trust(values)]:
            cells.texts |= self._splitter.split(block, [], doubted).texts
        return cells

    def _batch(self, block: Block, cells: Cells, numbers: dict[str, int], labels: dict[str, int]) -> Batch:
        batch = Batch(cells.rows, {}, {}, self._splitter.where(block, cells.rows))
        for name, index in numbers.items():
            reader = self._readers[index]
            try:
                batch.numbers[name] = reader.read(cells.texts[index]) if index in cells.texts else cells.floats[index]
                self._remark(name, reader.notes())
            except CellError as error:
                if self._other_header and block.line <= self._other_header:
                    error = CellError(f"{error}; if line {self._other_header} is the header, give --header", error.row)
                self._fail(name, error, batch.where)
            self._set_kind(index, reader.kind)
        for name, index in labels.items():
            # Among words, 'NA' and 'None' may be North America and a true answer.
            missing = frozenset() if self.columns[index].kind == "text" else MISSING
            batch.labels[name] = cells.texts[index].tidied(missing)
        if cells.spanning:
            self._note_once("multiline", f"a quoted cell on line {cells.spanning} goes on over several lines")
        self._note_encoding()
        return batch

    def _note_encoding(self) -> None:
        if self._stream.encoding not in (None, "utf-8", "utf-8-sig", "ascii"):
            self._note_once("encoding", f"the text was read as {self._stream.encoding}")

    def _note_once(self, code: str, message: str) -> None:
        if all(note.code != code for note in self.notes):
            self.notes.append(Note(code, message))


def _blank_batch(line: int, rows: int, numbers: list[str], labels: list[str]) -> Batch:
    return Batch(
        rows,
        {name: np.full(rows, np.nan) for name in numbers},
        {name: Labels(np.full(rows, -1, np.int32), []) for name in labels},
        lambda row: f"line {line + row}",
    )
