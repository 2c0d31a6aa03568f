"""Which mark parts the cells of a text file."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from mdlsel.messages import MdlselError
from mdlsel.tables.options import DELIMITER_NAMES, ReadOptions
from mdlsel.tables.records import NO_DELIMITER, records
from mdlsel.tables.spelling import MISSING, is_number, parse_number
from mdlsel.tables.table import check_width, shown


class Row(NamedTuple):
    """A line at the top of a file that is not blank, as unpadded cells."""

    line: int
    cells: list[str]

    @property
    def comment(self) -> bool:
        first = self.cells[0]
        return first.startswith("#") and first not in MISSING and not re.fullmatch(r"#[A-Z/0]+[!?]", first)

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")


def top_rows(lines: Sequence[str], delimiter: str) -> list[Row]:
    """The rows as far as a faulty quote, which is reported when the file is read."""
    rows = []
    with suppress(MdlselError):
        for line, cells in records(lines, delimiter):
            cells = [cell.strip() for cell in cells]
            if any(cells):
                rows.append(Row(line, cells))
    return rows


def usual_width(rows: Sequence[Row]) -> int:
    rows = [row for row in rows if not row.comment] or rows
    # A preamble may be longer than its table; of the rows above the first number, only the last has a say.
    first = next((index for index, row in enumerate(rows[:-1]) if any(map(is_number, row.cells))), 0)
    widths = Counter(len(row.cells) for row in rows[max(0, first - 1) :])
    # Titles are at the top, so a tie goes to what comes later; but never to a line that was not split.
    return max(reversed(widths), key=lambda width: (widths[width], width > 1), default=1)


def find_delimiter(lines: Sequence[str], options: ReadOptions) -> tuple[str, list[Row]]:
    """The delimiter, and the lines as it splits them."""
    if options.delimiter:
        return options.delimiter, top_rows(lines, options.delimiter)
    text = "".join(lines)
    splits = {mark: top_rows(lines, mark) for mark in DELIMITER_NAMES if mark in text}
    splits = {mark: rows for mark, rows in splits.items() if usual_width(rows) > 1 or _heads_short_rows(rows, lines)}
    for mark in DELIMITER_NAMES if not splits and '"' in text else ():
        if 2 * sum(mark in line for line in lines) > len(lines):
            list(records(lines, mark))  # raises if a quote in the header is what hides the columns
    if " " in splits and not _are_aligned(splits[" "], set(splits) - {" "}):
        del splits[" "]
    if splits:
        mark = max(splits, key=lambda mark: _merit(splits[mark])) if len(splits) > 1 else next(iter(splits))
        check_width(usual_width(splits[mark]))
        if mark not in ", " or usual_width(splits[mark]) == 1 or not _is_one_number(lines, splits[mark], mark, options):
            return mark, splits[mark]
    return NO_DELIMITER, top_rows(lines, NO_DELIMITER)


def _merit(rows: Sequence[Row]) -> tuple[bool, bool, int]:
    """A good split gives numbers; has a header of the same width; and leaves the least outside of numbers."""
    width = usual_width(rows)
    digits = [sum(len(cell) for cell in row.cells[:50] if is_number(cell)) for row in rows if len(row.cells) == width]
    return any(digits), digits[0] == 0, sum(digits)


def _heads_short_rows(rows: Sequence[Row], lines: Sequence[str]) -> bool:
    """Whether a header such as 'x,y' stands over rows that mostly lack cells, which must not pass for one column."""
    if len(rows) < 2 or rows[0].comment or rows[0].filled < 2 or rows[1].line > rows[0].line + 1:
        return False
    return " " not in lines[rows[0].line - 1] and not any(map(is_number, rows[0].cells)) and is_number(rows[1].cells[0])


def _are_aligned(rows: Sequence[Row], rivals: set[str]) -> bool:
    """Spaces part columns of numbers, not words, nor '12 kg' under a header of one word."""
    width = usual_width(rows)
    cells = [cell for row in rows if len(row.cells) == width for cell in row.cells[:50]]
    # Any other delimiter comes first, but for commas that all lie inside numbers.
    if rivals - {","} or (rivals and not all(is_number(cell) for cell in cells[len(cells) // 2 :] if "," in cell)):
        return False
    numbers = list(map(is_number, cells))
    return any(numbers) and (all(numbers) or len(rows[0].cells) > 1 or rows[1].line > rows[0].line + 1)


def _is_one_number(lines: Sequence[str], rows: Sequence[Row], mark: str, options: ReadOptions) -> bool:
    """Whether lines such as '1,5' or '1 200' each hold one number, not two. Raises where nothing tells."""
    numeric = [row for row in rows if any(map(is_number, row.cells[:2])) and not row.comment]
    whole = []
    for count, row in enumerate(numeric):
        if len(row.cells) > 1 and is_number(lines[row.line - 1].strip()):
            whole.append(row)
        elif len(row.cells) > 1 and count - len(whole) > 1 + len(numeric) // 10:
            return False
    if not whole or 2 * len(whole) <= sum(len(row.cells) > 1 for row in numeric):
        return False
    texts = [lines[row.line - 1].strip() for row in whole]
    start = next(row.line for row in numeric if is_number(lines[row.line - 1].strip()))
    above = next((row for row in reversed(rows) if row.line < start and not set(row.cells) <= MISSING), None)
    heading = lines[above.line - 1].strip() if above else ""
    padded = any(re.match(r"0\d", cell) for row in whole for cell in row.cells[1:])  # as in 1,05 and 12 000
    if above and len(above.cells) == usual_width(rows) and options.header is not False:
        # Unless the mark is part of one name: 'Weight, kg' or 'net income'.
        if mark == "," and ", " not in heading:
            return False
        if mark == " " and not padded and len(whole) == len(numeric):
            return False
        if padded and options.decimal != "." and (mark == "," or len(whole) < len(numeric)):
            return True
    elif options.decimal == "." and any(parse_number(text, ".") is None for text in texts):
        return False
    elif padded or (above and options.header):
        return True
    elif above and options.header is None and _is_name(heading) and not _is_set_apart(above, rows, start):
        uneven = len({len(row.cells) for row in numeric}) > 1
        if uneven or (mark == "," and _are_decimals(whole)):
            return True
    if options.decimal == "," or (options.decimal and above and all(parse_number(t, ".") is not None for t in texts)):
        return True
    one = "--decimal ," if mark == "," and parse_number(texts[0], ",") is not None else "--delimiter ';'"
    raise MdlselError(
        f"line {whole[0].line}: {shown(texts[0])} could be one number or several; "
        f"give {one} for one, or --delimiter {'space' if mark == ' ' else mark} for several"
    )


def _are_decimals(rows: Sequence[Row]) -> bool:
    """Whether last cells, of which none starts with a zero, could still be the digits after a decimal comma."""
    ends = [row.cells[-1] for row in rows]
    long = [end for end in ends if len(end) > 1]
    if len(set(long)) > 20 or (long and all(end.endswith("0") for end in long)):
        return False
    return len(set(map(len, ends))) == 1 or not any(end.endswith("0") for end in long)


def _is_name(heading: str) -> bool:
    """One word, perhaps with a unit in brackets. Anything longer may be a title."""
    return re.fullmatch(r'"?[^\s:#]+(?: ?[(\[].*[)\]])?"?', heading) is not None


def _is_set_apart(above: Row, rows: Sequence[Row], start: int) -> bool:
    return next(row.line for row in rows if row.line > above.line) > above.line + 1 and start > above.line + 1
