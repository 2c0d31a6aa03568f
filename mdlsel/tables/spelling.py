"""How one cell spells a number, a date or a missing value."""

import math
import re
from collections import Counter
from collections.abc import Iterable

from mdlsel.tables.table import Kind

# Letter case matters: 'Na' is sodium.
MISSING = frozenset(
    {"", "NA", "na", "N/A", "n/a", "N/a", "N.A.", "n.a.", "#N/A", "#NA", "<NA>", "NaN", "nan", "NAN", "-nan", "-NaN"}
    | {"null", "NULL", "Null", "(null)", "\\N", "None", "none", "NONE", "nil", "missing", "Missing", "MISSING"}
    | {".", "..", "?", "-", "--", "–", "—"}
)
BOOLEANS = {"true": 1.0, "false": 0.0}

_SPACES = " \u00a0\u202f\u2009"
_MINUS = {"\u2212": "-", "\u2013": "-"}

# What pyarrow's CSV reader takes as a number, for each decimal mark.
PLAIN = {
    mark: re.compile(rf"[-+]?(?:(?:\d++[{mark}]?+\d*+|[{mark}]\d++)(?:e[-+]?\d++)?|inf|infinity)", re.I | re.A)
    for mark in ".,"
}
_NAN = re.compile(r"[-+]?nan(?:\(\w*\))?", re.I | re.A)  # and what it takes as NaN, such as C's -nan(ind)
# Thousands, with one separator throughout; or India's lakhs and crores, 12,34,567.
_GROUPED = {
    mark: re.compile(
        rf"[-+]?[1-9](?:\d{{0,2}}([{other}{_SPACES}'’])\d{{3}}(?:\1\d{{3}})*+{lakhs})(?:[{mark}]\d++)?", re.A
    )
    for mark, other, lakhs in ((".", ",", r"|\d?(?:,\d\d)+,\d{3}"), (",", ".", ""))
}
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_DATE = (
    r"(?i)(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{2,4}|\d{4}-\d\d|\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?"
    rf"|\d\d?[- ]{_MONTH}[- ]\d{{2,4}}|{_MONTH}[- ](?:\d\d?,? )?\d{{2,4}})(?:[T ].*|Z)?"
)


def parse_number(cell: str, decimal: str) -> float | None:
    """The value of an unpadded cell under this decimal mark, or None if it is no number."""
    if not cell.isascii():
        for sign, minus in _MINUS.items():
            cell = cell.replace(sign, minus)
    if PLAIN[decimal].fullmatch(cell):
        return float(cell.replace(",", "."))
    if grouped := _GROUPED[decimal].fullmatch(cell):
        return float(cell.replace(grouped[1] or ",", "").replace(",", "."))
    return math.nan if _NAN.fullmatch(cell) else None


def is_number(cell: str) -> bool:
    """Whether the cell looks like a number under either decimal mark. '1,' does not: that comma is a delimiter."""
    if cell in MISSING or cell.endswith(","):
        return False
    return parse_number(cell, ".") is not None or parse_number(cell, ",") is not None


def is_grouped(cell: str, decimal: str) -> bool:
    return _GROUPED[decimal].fullmatch(cell.lstrip("".join(_MINUS))) is not None


def decimal_shown(cells: Iterable[str], enough: int = 5) -> str | None:
    """The decimal mark that the cells prove: '2,5' and '1.234,5' prove a comma, '2,345' and '7' nothing."""
    votes = {".": 0, ",": 0}
    for cell in cells:
        if "." in cell or "," in cell:
            marks = [mark for mark in votes if parse_number(cell, mark) is not None]
            if len(marks) == 1:
                votes[marks[0]] += 1
                if votes[marks[0]] >= enough:
                    break
    return max(votes, key=votes.__getitem__) if any(votes.values()) else None


def kind_of_cell(cell: str) -> Kind:
    if cell in MISSING:
        return "empty"
    if is_number(cell) or cell.lower() in BOOLEANS:
        return "number"
    return "date" if re.fullmatch(_DATE, cell) else "text"


def kind_of(kinds: Iterable[Kind]) -> Kind:
    """A column's kind, from those of its cells. Half is enough for numbers: the rest are then errors, and are seen."""
    counts = Counter(kinds)
    filled = counts.total() - counts["empty"]
    if not filled:
        return "empty"
    if 2 * counts["number"] >= filled:
        return "number"
    return "date" if 2 * counts["date"] > filled else "text"
