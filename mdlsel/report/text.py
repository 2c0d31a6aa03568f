"""Pieces of a report for people: plain strings of at most 80 columns.

There is no markup, so a user's text has only its control characters to lose. Bold is written as a terminal escape,
which the command line strips where it is not wanted.
"""

import math
import textwrap
import unicodedata
from collections.abc import Iterable, Sequence

from mdlsel.messages import Note

WIDTH = 80
_GAP = "  "


def printable(text: str) -> str:
    """The text with escapes, line ends and other invisible characters spelled out."""
    return text if text.isprintable() else "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def bold(text: str) -> str:
    return f"\x1b[1m{text}\x1b[0m"


def title_of(source: str | None, column: str | None, group: str | None) -> str:
    """'waits.csv: wait [north]'."""
    names = ["standard input" if source == "-" else source, column]
    return ": ".join(name for name in names if name is not None) + ("" if group is None else f" [{group}]")


def number(value: float | None, digits: int = 4) -> str:
    """A number to so many significant digits, without an exponent where that is as short."""
    if value is None or math.isnan(value):
        return "-"
    if 10 ** (digits - 1) <= abs(value) < 1e9:
        return f"{value:,.0f}" if abs(value) >= 1e4 else f"{value:.0f}"
    return f"{value + 0:.{digits}g}".replace("e+0", "e").replace("e+", "e").replace("e-0", "e-")


def probability(p: float | None) -> str:
    """A percentage that never claims certainty."""
    if p is None or math.isnan(p):
        return "-"
    if p < 0.001 or p > 0.999:
        return "<0.1%" if p < 0.5 else ">99.9%"
    return f"{p:.0%}" if 0.095 <= p <= 0.99 else f"{p:.1%}"


def paragraph(text: str, indent: str = "") -> str:
    """Wrapped text. `indent` starts the first line, and as many spaces the others."""
    safe = printable(text)
    width = WIDTH if width_of(safe) <= len(safe) else WIDTH // 2  # some scripts take two columns a character
    return textwrap.fill(
        safe, width, initial_indent=indent, subsequent_indent=" " * len(indent), break_on_hyphens=False
    )


def notes_block(notes: Iterable[Note], title: str = "") -> str:
    return "\n".join(paragraph(f"{title}: {note.message}" if title else note.message, "Note: ") for note in notes)


def table(headings: Sequence[str], rows: Iterable[Sequence[str]], align: str = "<") -> str:
    """Aligned columns. `align` has '<' or '>' for each, and those beyond it are '>'. Text is cut to fit."""
    cells = [[printable(cell) for cell in row] for row in (headings, *rows)]
    align = align.ljust(len(headings), ">")
    widths = fitted([max(map(width_of, column)) for column in zip(*cells, strict=True)], align)
    lines = [table_line(row, widths, align) for row in cells]
    return "\n".join([bold(lines[0]), *lines[1:]])


def fitted(widths: list[int], align: str) -> list[int]:
    """The widths, with the widest columns of text narrowed until the table fits. Numbers are never cut."""
    widths, texts = list(widths), [index for index, side in enumerate(align) if side == "<"]
    while texts and sum(widths) + len(_GAP) * (len(widths) - 1) > WIDTH:
        widest = max(texts, key=widths.__getitem__)
        if widths[widest] <= 8:
            break
        widths[widest] -= 1
    return widths


def table_line(cells: Sequence[str], widths: Sequence[int], align: str) -> str:
    padded = []
    for cell, width, side in zip(cells, widths, align, strict=True):
        text = _cut(cell, width) if side == "<" else cell
        space = " " * (width - width_of(text))
        padded.append(text + space if side == "<" else space + text)
    return _GAP.join(padded).rstrip()


def width_of(text: str) -> int:
    """The columns that a terminal gives to printable text."""
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in ("W", "F")) for c in text)


def _cut(text: str, width: int) -> str:
    """Lose the middle: names that are long often differ only at their ends."""
    short, kept = text, min(len(text), width)
    while width_of(short) > width:
        kept -= 1
        short = text[: kept - kept // 3] + "…" + text[len(text) - kept // 3 :]
    return short
