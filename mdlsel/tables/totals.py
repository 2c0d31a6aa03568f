"""A row of totals above or under the data, which would pass for one more value."""

import re
from dataclasses import dataclass

import numpy as np

from mdlsel.messages import MdlselError
from mdlsel.tables.delimiter import top_rows
from mdlsel.tables.records import lines_of
from mdlsel.tables.stream import Block
from mdlsel.tables.table import Floats, shown

_LABEL = (
    r"(?i)(?:(?:grand|sub|overall)[ -]?)?(?:totals?|totale|totaal|sum|summe|summa|somme|suma|gesamt|insgesamt"
    r"|gesamtergebnis|mean|average|avg)(?: general| général| result)?(?: ?\(.*\))? ?:?"
)
_FOOTER_LINES = 4
ADVICE = "remove it, or move it among the other rows if it is data"


def check_first_label(block: Block, delimiter: str) -> None:
    """Refuse a first row that is labelled as a total, unless its label is a usual one."""
    _check_labels(*block.cut(block.data.find(b"\n") + 1), delimiter)


def check_last_labels(block: Block, delimiter: str) -> None:
    """The same for the rows at the end of the last block."""
    start = len(block.data) - 1
    for _ in range(_FOOTER_LINES):
        start = block.data.rfind(b"\n", 0, max(start, 0))
    body, footer = block.cut(start + 1)
    _check_labels(footer, body, delimiter)


def _check_labels(suspects: Block, others: Block, delimiter: str) -> None:
    rows = top_rows(lines_of(suspects.data), delimiter)
    for row in rows:
        label = next(cell for cell in row.cells if cell)
        if label[0].isalpha() and re.fullmatch(_LABEL, label):
            repeats = re.compile(rb'[\n%b] *"?%b"? *[\n%b]' % _escaped(delimiter, label, delimiter))
            if not repeats.search(b"\n" + others.data) and sum(label in other.cells for other in rows) == 1:
                raise MdlselError(f"line {suspects.line + row.line - 1} is a totals row ({shown(label)}); {ADVICE}")


def _escaped(*texts: str) -> tuple[bytes, ...]:
    return tuple(re.escape(text.encode()) for text in texts)


@dataclass
class RunningSum:
    """Tells whether a column's first or last value is the sum of the others."""

    total: float = 0.0
    largest: float = 0.0
    nonzero: int = 0
    first: float | None = None
    last: float = np.nan

    def add(self, values: Floats) -> None:
        if self.first is None and len(values):
            self.first, values = float(values[0]), values[1:]
        if not len(values):
            return
        for part in (np.array([self.last]), values[:-1]):
            with np.errstate(all="ignore"):
                total = part.sum()
                if np.isnan(total):
                    part = part[~np.isnan(part)]
                    total = part.sum()
            if len(part):
                self.total += float(total)
                self.largest = max(self.largest, float(part.max()), -float(part.min()))
                self.nonzero += int(np.count_nonzero(part[:1000]))
        self.last = float(values[-1])

    def starts_with_total(self) -> bool:
        return self._is_total(self.first or 0.0, self.last)

    def ends_in_total(self) -> bool:
        return self._is_total(self.last, self.first or 0.0)

    def _is_total(self, value: float, other_end: float) -> bool:
        other = 0.0 if np.isnan(other_end) else other_end
        # Among a few small numbers, or ones of both signs, an equal sum can be chance; so the value must stand out too.
        stands_out = self.nonzero + bool(other) >= 5 and 2 * max(self.largest, abs(other)) < abs(value) < np.inf
        return stands_out and abs(value - self.total - other) <= 5e-4 * abs(value)  # the rows may have been rounded
