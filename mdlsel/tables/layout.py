"""Where the table starts in a text file, and what its columns are called."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from mdlsel.messages import MdlselError, Note, counted
from mdlsel.tables.delimiter import Row, find_delimiter, usual_width
from mdlsel.tables.options import DELIMITER_NAMES, ReadOptions
from mdlsel.tables.records import NO_DELIMITER, lines_of, ragged, records
from mdlsel.tables.spelling import MISSING, is_number, kind_of, kind_of_cell
from mdlsel.tables.table import Kind, check_width, shown, tidy

_TOP_LINES = (30, 600)  # a quick look, and a longer one for a table under a long preamble
_YEAR = re.compile(r"(19|20)\d\d")


@dataclass(frozen=True)
class Layout:
    delimiter: str
    names: list[str]
    skipped_lines: int  # title and header
    cells: list[list[str]]  # the first few of each column
    kinds: list[Kind]  # as judged from those
    notes: list[Note]
    other_header: int | None  # the line that --header would take instead


def find_layout(head: bytes, options: ReadOptions) -> Layout:
    for count in _TOP_LINES:
        top = re.match(rb"(?:\s*+[^\n]*+\n){0,%d}" % count, head)
        lines = lines_of(top[0] if top else b"")
        if lines and (hint := re.fullmatch(r'"?sep=([^\w"])"?', lines[0])):  # Excel's way to name the delimiter
            options = ReadOptions(options.delimiter or hint[1], options.decimal, options.header)
            lines[0] = ""
        delimiter, rows = find_delimiter(lines, options)
        if not rows:
            list(records(lines, delimiter))
            raise MdlselError("the file is empty")
        top_of_table = _Top(rows, lines, delimiter)
        if len(lines) < count or (top_of_table.numeric and 2 * len(top_of_table.body) > count):
            break
    return top_of_table.layout(options.header)


class _Top:
    """The first rows of a file, parted into the `body`, which starts with a row of numbers, and those `above`."""

    def __init__(self, rows: list[Row], lines: Sequence[str], delimiter: str) -> None:
        self.lines, self.delimiter, self.width = lines, delimiter, usual_width(rows)
        check_width(self.width)
        full = [row for row in rows if len(row.cells) == self.width]
        self.cell_kinds = {row.line: [kind_of_cell(cell) for cell in row.cells] for row in full}
        judged = [row for row in full if not row.comment] or full
        self.kinds = self._kinds(judged[1:] or judged)
        self.numeric = [index for index, kind in enumerate(self.kinds) if kind == "number"]
        start = next((row for row in judged if self._count(row, "number") > self._words(row)), judged[0])
        self.above = [row for row in rows if row.line < start.line]
        self.body = [row for row in full if row.line >= start.line]

    def layout(self, has_header: bool | None) -> Layout:
        header = self._header_above(last=bool(has_header)) if has_header is not False else None
        if header is None:
            self._extend_body(has_header)
            if has_header or (has_header is None and self._starts_with_header()):
                header = self.body[0]
        elif has_header is None:
            self._check_header(header)
        start = header.line if header else self.body[0].line
        titles = [row for row in self.above if row.line < start]
        for row in titles:
            if all(map(is_number, row.cells)) and has_header is None:
                raise ragged(row.line, len(row.cells), self.width)
        skipped = start - 1
        if header:  # a quoted name may hold line ends
            _, unstripped = next(records(self.lines[skipped:], self.delimiter))
            skipped = start + "".join(unstripped).count("\n")
        data = [row for row in self.above + self.body if row.line > skipped and len(row.cells) == self.width]
        names, notes = _names(header.cells if header else [""] * self.width)
        if self.delimiter not in (",", NO_DELIMITER):
            name = DELIMITER_NAMES.get(self.delimiter)
            notes.append(Note("delimiter", f"cells are separated by {f'{name}s' if name else repr(self.delimiter)}"))
        if titles:
            text = shown(self.lines[titles[0].line - 1].strip(self.delimiter + " "))
            notes.append(Note("title", f"skipped {counted(start - 1, 'line')} above the table, starting with {text}"))
        if not header:
            notes.append(Note("no-header", f"line {start} was read as data; if it names the columns, give --header"))
        cells = [[row.cells[index] for row in data] for index in range(self.width)]
        wordy = [row.line for row in data if row.line < self.body[0].line and self._words(row) == len(self.numeric)]
        return Layout(self.delimiter, names, skipped, cells, self._kinds(data), notes, max(wordy, default=None))

    def _kinds(self, rows: Sequence[Row]) -> list[Kind]:
        columns = zip(*(self.cell_kinds[row.line] for row in rows), strict=True)
        return [kind_of(column) for column in columns] or ["empty"] * self.width

    def _count(self, row: Row, kind: Kind) -> int:
        kinds = self.cell_kinds[row.line]
        return sum(kinds[index] == kind for index in self.numeric)

    def _words(self, row: Row) -> int:
        """How many of the numeric columns have something else in this row."""
        return self._count(row, "text") + self._count(row, "date")

    def _is_padded_title(self, row: Row) -> bool:
        """'Report,,,', as a spreadsheet saves a title."""
        in_use = self.width - self.kinds.count("empty")
        return in_use > 1 and row.filled == 1 and kind_of_cell(row.cells[0]) in ("text", "date")

    def _header_above(self, last: bool) -> Row | None:
        """The header among the rows above the body.

        Of several in a row it is the first, unless the user vouches for the `last`: then a word in the first row of
        data is an error, not a name.
        """
        full = [row for row in self.above if len(row.cells) == self.width and not self._is_padded_title(row)]
        rows = [row for row in full if self._words(row) and not row.comment]
        if not rows:
            return self._odd_header()
        starts = [below.line for row, below in pairwise(rows) if self._blank_between(row, below)]
        rows = [row for row in rows if row.line >= max(starts, default=0)]
        return rows[-1] if last else max(rows, key=lambda row: row.filled)

    def _blank_between(self, row: Row, below: Row) -> bool:
        return any(not line.strip(self.delimiter + ' \t"') for line in self.lines[row.line : below.line - 1])

    def _odd_header(self) -> Row | None:
        """A header that is written as a comment, or has another number of cells than the rows."""
        rows = [row for row in self.above if not set(row.cells[1:]) <= MISSING or row.cells[0] not in MISSING]
        rows = [row for row in rows if row.comment or len(row.cells) != self.width]
        if not rows or self._blank_between(rows[-1], self.body[0]):
            return None
        line, cells = rows[-1]
        text = self.lines[line - 1].strip()
        if any(map(is_number, cells)):
            return None
        if rows[-1].comment:
            cells = cells[1:] if cells[0] == "#" and len(cells) > self.width else cells
            cells = [cells[0].lstrip("# ") or "#", *cells[1:]] if self.width > 1 else cells
            return Row(line, cells) if len(cells) == self.width and ":" not in text else None
        if len(cells) == self.width - 1:
            firsts = [row.cells[0] for row in self.body]
            if self.kinds[-1] == "empty":  # a delimiter ends each row of data
                return Row(line, [*cells, ""])
            if text.startswith('"') and self.lines[self.body[0].line - 1].startswith('"'):  # R's row names
                return Row(line, ["", *cells])
            if len(cells) > 1 and firsts in ([str(n + i) for i in range(len(firsts))] for n in (0, 1)):
                return Row(line, ["", *cells])
        if not any(cells[self.width :]) and len(cells) > self.width:
            return Row(line, cells[: self.width])
        if self.delimiter == " ":
            cells = re.split(r"\s{2,}", text)
            return Row(line, cells) if len(cells) == self.width else None
        if len(cells) > 1 and rows[-1].filled > 1:
            raise ragged(self.body[0].line, self.width, len(cells))
        return None

    def _extend_body(self, has_header: bool | None) -> None:
        """Take in the rows above the first numbers that are no title, such as rows of missing values."""
        while self.above:
            row = self.above[-1]
            if len(row.cells) != self.width or self._is_padded_title(row):
                break
            if row.comment and (" " in row.cells[0] or self._words(row) or not self._count(row, "number")):
                break  # whereas '#ff0000,1.5' is data
            if self._words(row) and self._blank_between(row, self.body[0]):
                break
            self.body.insert(0, self.above.pop())

    def _starts_with_header(self) -> bool:
        """Whether the body's first row names the columns, although it has numbers where they have."""
        first, rest = self.body[0], self.body[1:]
        if not self.numeric:
            return True
        kinds = self.cell_kinds[first.line]
        numbers = {index: first.cells[index] for index in self.numeric if kinds[index] == "number"}
        columns = [[row.cells[index] for row in rest if row.cells[index] not in MISSING] for index in numbers]
        names = list(numbers.values())
        years = all(map(_YEAR.fullmatch, names)) and not any(all(map(_YEAR.fullmatch, cells)) for cells in columns)
        counting = names == [str(index) for index in range(len(names))]  # the names that pandas makes up
        if any(kind == "text" and usual == "date" for kind, usual in zip(kinds, self.kinds, strict=True)):
            return True
        if not names:
            return False
        if years and "text" in kinds and len(set(names)) > 1:
            return True
        if counting and not first.cells[0] and [row.cells[0] for row in rest[:2]] == ["0", "1"]:
            return True
        whole_over_fractions = all(name.isdigit() for name in names) and all(
            len(cells) >= (3 if counting else 15) and not any(cell.lstrip("-").isdigit() for cell in cells)
            for cells in columns
        )
        numbered = counting or ("text" in kinds and names == [str(index + 1) for index in range(len(names))])
        if years or whole_over_fractions or self._words(first) or (numbered and len(names) > 2 and rest):
            raise self._doubt(first)
        return False

    def _check_header(self, header: Row) -> None:
        """Refuse a header that may be a first row of data with a fault in it: '5,abc' or '<0.5'."""
        cells = [header.cells[index] for index in self.numeric]
        if any(is_number(cell) and not _YEAR.fullmatch(cell) and cell != "0" for cell in cells) or all(
            re.fullmatch(r"[<>~≈≤≥$€£]?\s*[-+]?\d[\d.,]*\s*\S{0,3}|#[A-Z/0]+[!?]", cell) for cell in cells
        ):
            raise self._doubt(header)

    def _doubt(self, row: Row) -> MdlselError:
        text = shown(self.lines[row.line - 1].strip())
        return MdlselError(f"line {row.line}: {text} could be a header or data; give --header or --no-header")


def _names(cells: Sequence[str]) -> tuple[list[str], list[Note]]:
    """A distinct name for each column: 'column1' where it has none, 'x_3' for another 'x' in the third."""
    given = [tidy(cell) for cell in cells]
    taken, names, renamed = set(given), {}, []
    for position, name in enumerate(given, 1):
        if not name or name in names:
            new = f"{name}_{position}" if name else f"column{position}"
            while new in taken:
                new += "_"
            taken.add(new)
            renamed += [(name, new)] if name else []
            name = new
        names[name] = position
    if not renamed:
        return list(names), []
    old, new = map(shown, renamed[0])
    return list(names), [Note("renamed", f"a repeated name got its position added: the second {old} is {new}")]
