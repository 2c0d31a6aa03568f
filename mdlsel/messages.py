"""What mdlsel tells its user beside results: errors and notes."""

from typing import NamedTuple


class MdlselError(ValueError):
    """Something that could not be done. The message is one line, and names the cause."""


class Note(NamedTuple):
    """A remark on a result. Scripts match on `code`; `message` is for people."""

    code: str
    message: str


def counted(count: float, noun: str) -> str:
    """'1 row', '1,200 rows'."""
    return f"{count:,.10g} {noun}{'' if count == 1 else 's'}"
