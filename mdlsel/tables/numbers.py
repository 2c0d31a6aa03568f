"""A column of text to numbers, strictly: a cell is read in the one way that the column allows, or refused."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import islice

import numpy as np

from mdlsel.tables.spelling import (
    BOOLEANS,
    MISSING,
    PLAIN,
    decimal_shown,
    is_grouped,
    is_number,
    kind_of,
    kind_of_cell,
    parse_number,
)
from mdlsel.tables.table import CellError, Floats, Kind, Labels, shown

EXACT_BELOW = 2.0**53  # float64 holds every whole number up to here
_SURVEYED_CELLS = 100


@dataclass
class NumberReader:
    """Reads one column batch by batch, and remembers how it writes numbers."""

    decimal: str | None = None  # None until the user or a cell settles it
    delimiter: str | None = None  # empty in a file of one column
    kind: Kind = "empty"
    hint: str | None = None  # the decimal mark of the file's other columns
    boolean: bool = False
    mixed: bool = False  # whether a fifth or more of a column of text is numbers
    plain: bool = True  # whether pyarrow could have converted the last batch
    remarks: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._expects_groups = self.decimal is not None

    def survey(self, cells: Sequence[str], kind: Kind | None = None) -> None:
        """Judge the column from some of its unpadded cells."""
        self.kind = kind or kind_of(map(kind_of_cell, cells))
        if self.kind == "text":
            self.mixed = 5 * sum(map(is_number, cells)) >= max(1, sum(cell not in MISSING for cell in cells))
        if self.kind == "number":
            self.boolean = 2 * sum(cell.lower() in BOOLEANS for cell in cells) > sum(c not in MISSING for c in cells)
            self.plain = not self.boolean
            self.decimal = self.decimal or decimal_shown(cells)

    def settle(self, cells: Sequence[str]) -> str | None:
        """Fix the decimal mark if the cells call for one. Returns a cell that can be read in two ways, if any."""
        self.decimal = self.decimal or decimal_shown(cells)
        if self.decimal:
            return None
        marked = [cell for cell in cells if ("." in cell or "," in cell) and is_number(cell)]
        if not marked:
            return None
        if self.hint:
            self.decimal = self.hint
            return None
        # 1.234 is nearly always what it seems, but not beside 987 in a file that may come from a decimal-comma locale.
        if any("," in cell for cell in marked) or (
            self.delimiter != "," and any(re.fullmatch(r"-?\d{3}", cell) for cell in cells)
        ):
            return marked[0]
        if self.delimiter == ";":
            self.remarks["decimal-point"] = (
                f"the point in {shown(marked[0])} was read as a decimal point; if it marks thousands, give --decimal ,"
            )
        self.decimal = "."
        return None

    def can_trust(self, values: Floats) -> bool:
        """Whether values that pyarrow converted need no look at their text."""
        if self.kind == "empty":
            return bool(np.isnan(values).all())
        if np.fmax.reduce(np.abs(values), initial=0) >= EXACT_BELOW:
            return False
        return self.decimal is not None or not (np.floor(values) < values).any()

    def read(self, texts: Labels) -> Floats:
        """The values of the rows, or a CellError for the first that has none."""
        cells = [name.strip() for name in texts.names]
        if self.kind == "empty":
            self.survey(spread(texts))
        doubtful = self.settle(cells)
        try:
            if doubtful and self.kind == "number":
                raise CellError(_two_readings(doubtful), cells.index(doubtful))
            values = self._read_distinct(cells, self.decimal or ".")
        except CellError as error:
            raise CellError(str(error), int(np.argmax(texts.codes == error.row))) from None
        self.plain &= all(name in MISSING for name, cell in zip(texts.names, cells, strict=True) if cell in MISSING)
        return np.append(values, np.nan)[texts.codes]

    def notes(self) -> dict[str, str]:
        """What was not plain about the column, by note code."""
        if self.decimal != ",":
            return self.remarks
        otherwise = "; if they separate columns, give --delimiter ," if self.delimiter == "" else ""
        return {"decimal-comma": f"commas were read as decimal marks{otherwise}"} | self.remarks

    def _read_distinct(self, cells: list[str], decimal: str) -> Floats:
        if self.boolean:
            self.remarks.setdefault("boolean", "true was read as 1 and false as 0")
            parsed = [(BOOLEANS | {"0": 0.0, "1": 1.0}).get(cell.lower()) for cell in cells]
        else:
            parsed = [parse_number(cell, decimal) for cell in cells]
        values = np.array(parsed, np.float64)
        for index in np.flatnonzero(np.isnan(values)).tolist():
            if parsed[index] is None and cells[index] not in MISSING:
                raise CellError(self._why_not(cells[index], decimal), index)
        unusual = {i: cell for i, cell in enumerate(cells) if not (PLAIN[decimal].fullmatch(cell) or cell in MISSING)}
        self.plain = not (unusual or self.boolean)
        self._check_groups(dict(islice(((i, cell) for i, cell in unusual.items() if is_grouped(cell, decimal)), 2)))
        large = np.flatnonzero(np.isfinite(values) & (np.abs(values) >= EXACT_BELOW)).tolist()
        wholes = {i: re.sub(r"[^-\d]", "", cells[i]) for i in large if not re.search(f"[eE{decimal}]", cells[i])}
        check_wholes({i: int(Decimal(digits)) for i, digits in wholes.items()}, self.remarks)
        return values

    def _why_not(self, cell: str, decimal: str) -> str:
        if self.boolean:
            return f"{shown(cell)} is neither true nor false; correct or empty the cell"
        if is_number(cell):
            return (
                f"{shown(cell)} is not a number where the decimal mark is '{decimal}'; "
                "correct the cell, or give --decimal or --delimiter"
            )
        holds = {"text": "the column holds text", "date": "the column holds dates or times"}
        return f"{shown(cell)} is not a number; {holds.get(self.kind, 'correct or empty the cell')}"

    def _check_groups(self, grouped: dict[int, str]) -> None:
        """A lone '1 200' or '2,345' is as likely a slip, or two cells run together, as a thousand."""
        if not grouped:
            return
        index, cell = next(iter(grouped.items()))
        if len(grouped) == 1 and not self._expects_groups and re.fullmatch(r"\D?\d+[ .,]\d{3}", cell):
            raise CellError(
                f"{shown(cell)} alone seems to have a thousands separator; "
                f"correct the cell, or give --decimal {self.decimal or '.'} to read it so",
                index,
            )
        self._expects_groups = True
        value = parse_number(cell, self.decimal or ".")
        self.remarks.setdefault("thousands", f"it has thousands separators: {shown(cell)} was read as {value:.15g}")


def _two_readings(cell: str) -> str:
    point, comma = (parse_number(cell, mark) for mark in ".,")
    return (
        f"{shown(cell)} is ambiguous; give --decimal . to read it as {point:g}, or --decimal , to read it as {comma:g}"
    )


def spread(texts: Labels) -> list[str]:
    """Some cells that are not missing, taken evenly from first to last."""
    if len(texts.names) <= 2 * len(MISSING) or (texts.codes < 0).any():
        filled = np.array([*(name.strip() not in MISSING for name in texts.names), False])
        codes = texts.codes[filled[texts.codes]]
    else:
        codes = texts.codes
    cells = [texts.names[code].strip() for code in codes[:: 1 + len(codes) // _SURVEYED_CELLS].tolist()]
    # In a sparse column an even sample can miss every value.
    if all(cell in MISSING for cell in cells):
        cells = [name.strip() for name in texts.names]
    return [cell for cell in cells if cell not in MISSING][: 2 * _SURVEYED_CELLS]


def check_wholes(wholes: dict[int, int], remarks: dict[str, str]) -> None:
    """Refuse whole numbers, keyed by row, that float64 can't tell apart; remark on those that it merely rounds."""
    seen: dict[float, int] = {}
    for row, whole in wholes.items():
        rounded = float(whole)
        if (other := seen.setdefault(rounded, whole)) != whole:
            raise CellError(
                f"{whole} and {other} are too long to tell apart in 64-bit floats; subtract a common offset", row
            )
        if rounded != whole:
            remarks.setdefault("precision", f"whole numbers as long as {whole} were rounded to about 16 digits")
