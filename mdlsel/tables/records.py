"""A block of lines to the cells of its columns.

pyarrow splits a regular block. The csv module, which knows each row's line, takes any that pyarrow refuses or
might get wrong, and either reads it or says what is wrong and where.
"""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import pyarrow as pa
import pyarrow.csv

from mdlsel.messages import MdlselError, counted
from mdlsel.tables.arrow import dictionary_labels, primitive_floats
from mdlsel.tables.options import MAX_LINE_BYTES
from mdlsel.tables.spelling import MISSING
from mdlsel.tables.stream import Block
from mdlsel.tables.table import Floats, Labels

# pyarrow takes over Ctrl-C while it parses, and loses one that comes as it finishes. Blocks are quick to parse.
pa.enable_signal_handlers(False)

NO_DELIMITER = "\x1f"  # stands in for the delimiter in a file of one column

_TEXT = pa.dictionary(pa.int32(), pa.string())
_THREAD_BYTES = 1 << 18
_NULLS = sorted(MISSING)

csv.field_size_limit(max(csv.field_size_limit(), 32 * MAX_LINE_BYTES))


class OpenQuote(MdlselError):
    """The lines end inside the quoted cell of the row that starts on `line`. Later lines may yet close it."""

    def __init__(self, line: int) -> None:
        super().__init__(f"line {line} opens a quote that is not closed")
        self.line = line


def records(lines: Sequence[str], delimiter: str, first: int = 1) -> Iterator[tuple[int, list[str]]]:
    """Each row with the number of its first line. `lines` have no line ends."""
    if delimiter == " ":
        lines = [line.replace("\t", " ").strip(" ") for line in lines]
    # The extra line is swallowed by a quote that is still open, which gives that quote away.
    reader = csv.reader([*lines, ""], delimiter=delimiter, skipinitialspace=True)
    start = 0
    for cells in reader:
        if start == len(lines):
            return
        end = reader.line_num
        if end > len(lines):
            raise OpenQuote(first + start)
        if end > start + 1:
            # Two stray quotes would swallow the rows between them, so a row of several lines must be well formed.
            try:
                spanned = (line + "\n" for line in lines[start:end])
                cells = next(csv.reader(spanned, delimiter=delimiter, skipinitialspace=True, strict=True))
            except csv.Error:
                raise MdlselError(str(OpenQuote(first + start))) from None
        yield first + start, cells
        start = end


def lines_of(data: bytes) -> list[str]:
    return data.decode().split("\n")[:-1]


@dataclass
class Cells:
    """Columns by position: those that are converted already, and those that are still text."""

    rows: int
    floats: dict[int, Floats]
    texts: dict[int, Labels]
    spanning: int | None = None  # the line of a row that goes on over several


@dataclass(frozen=True)
class Splitter:
    delimiter: str
    width: int

    def split(self, block: Block, floats: Sequence[int], texts: Sequence[int], decimal: str = ".") -> Cells:
        """Read these columns. Those in `floats` come back as text too, unless every cell of them all is plain."""
        everything = [*floats, *texts]
        cells = self._split_regular(block, floats, texts, decimal)
        if cells is None and floats:
            cells = self._split_regular(block, [], everything, decimal)
        if cells is None:
            flat: list[str] = []
            spanning = None
            for line, row in self.rows(block):
                flat += row
                if spanning is None and "\n" in "".join(row):
                    spanning = line
            columns = {index: Labels.of(flat[index :: self.width]) for index in everything}
            cells = Cells(len(flat) // self.width, {}, columns, spanning)
        return cells

    def rows(self, block: Block) -> Iterator[tuple[int, list[str]]]:
        """The rows with their lines. A blank line is none, except in a file of one column."""
        for line, cells in records(lines_of(block.data), self.delimiter, block.line):
            if len(cells) == self.width:
                yield line, cells
            elif any(cell.strip() for cell in cells):
                raise ragged(line, len(cells), self.width)
            elif self.width == 1:
                yield line, [""]

    def where(self, block: Block, rows: int) -> Callable[[int], str]:
        """A function from a row of the block to its place."""
        first = block.line
        if rows == block.lines:
            return lambda row: f"line {first + row}"
        lines = cache(lambda: [line for line, _ in self.rows(block)])
        return lambda row: f"line {lines()[row]}"

    def _split_regular(self, block: Block, floats: Sequence[int], texts: Sequence[int], decimal: str) -> Cells | None:
        data = _single_spaced(block.data) if self.delimiter == " " else block.data
        if not data or data.startswith(b"\xef\xbb\xbf"):  # pyarrow would drop the mark
            return None
        quoted = b'"' in data
        # pyarrow's threads can outlive the call, and must not be left holding an object of the interpreter's.
        buffer = pa.allocate_buffer(len(data))
        memoryview(buffer).cast("B")[:] = data
        types = {f"f{i}": pa.float64() for i in floats} | {f"f{i}": _TEXT for i in texts} or {"f0": pa.binary()}
        # Its threads cut at any line feed, even one between quotes.
        step = len(data) + 1 if quoted else max(_THREAD_BYTES, 4096 * self.width)
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(buffer),
                pyarrow.csv.ReadOptions(
                    column_names=[f"f{i}" for i in range(self.width)], use_threads=len(data) > step, block_size=step
                ),
                pyarrow.csv.ParseOptions(delimiter=self.delimiter, ignore_empty_lines=self.width > 1),
                pyarrow.csv.ConvertOptions(
                    column_types=types, include_columns=list(types), null_values=_NULLS, decimal_point=decimal
                ),
            )
        except pa.ArrowInvalid:
            return None
        if quoted and (table.num_rows != block.lines or self._has_loose_quote(data)):
            return None
        return Cells(
            table.num_rows,
            {i: primitive_floats(table.column(f"f{i}").chunks) for i in floats},
            {i: dictionary_labels(table.column(f"f{i}")) for i in texts},
        )

    def _has_loose_quote(self, data: bytes) -> bool:
        """Whether a quote is open at the end, or follows padding: pyarrow passes over both."""
        if self.delimiter != " " and b' "' in data:
            mark = re.escape(self.delimiter.encode())
            if re.search(rb'[\n%b] +"' % mark, b"\n" + data):
                return True
        try:
            list(records(lines_of(data[data.rfind(b"\n", 0, -1) + 1 :]), self.delimiter))
        except OpenQuote:
            return True
        return False


def ragged(line: int, cells: int, width: int) -> MdlselError:
    return MdlselError(
        f"line {line} has {counted(cells, 'cell')} where the table has {counted(width, 'column')}; "
        "correct the line, or give the right --delimiter"
    )


def _single_spaced(data: bytes) -> bytes:
    data = data.replace(b"\t", b" ")
    while b"  " in data:
        data = data.replace(b"  ", b" ")
    return data.replace(b"\n ", b"\n").replace(b" \n", b"\n").removeprefix(b" ")
