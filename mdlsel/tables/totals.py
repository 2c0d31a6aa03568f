"""A row of totals under the data, which would pass for one more value."""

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


def check_labels(block: Block, delimiter: str) -> None:
    """Refuse a row at the end of the last block that is labelled as a total, unless its label is a usual one."""
    start = len(block.data) - 1
    for _ in range(_FOOTER_LINES):
        start = block.data.rfind(b"\n", 0, max(start, 0))
    body, footer = block.cut(start + 1)
    rows = top_rows(lines_of(footer.data), delimiter)
    for row in rows:
        label = next(cell for cell in row.cells if cell)
        if label[0].isalpha() and re.fullmatch(_LABEL, label):
            repeats = re.compile(rb'[\n%b] *"?%b"? *[\n%b]' % _escaped(delimiter, label, delimiter))
            if not repeats.search(b"\n" + body.data) and sum(label in other.cells for other in rows) == 1:
                line = footer.line + row.line - 1
                raise MdlselError(
                    f"line {line} is a totals row ({shown(label)}); remove it, or move it up if it is data"
                )


def _escaped(*texts: str) -> tuple[bytes, ...]:
    return tuple(re.escape(text.encode()) for text in texts)


@dataclass
class RunningSum:
    """Tells whether a column's last value is the sum of those above it."""

    total: float = 0.0
    largest: float = 0.0
    nonzero: int = 0
    last: float = np.nan

    def add(self, values: Floats) -> None:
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

    def ends_in_total(self) -> bool:
        # Among a few small numbers, or ones of both signs, an equal sum can be chance; so the value must stand out too.
        stands_out = self.nonzero >= 5 and 2 * self.largest < abs(self.last) < np.inf
        return stands_out and abs(self.last - self.total) <= 5e-4 * abs(self.last)  # the rows may have been rounded
