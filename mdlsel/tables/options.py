"""What a user can say about a text file, and the limits on one."""

from dataclasses import dataclass

from mdlsel.messages import MdlselError

MAX_LINE_BYTES = 1 << 20
MAX_COLUMNS = 10_000
MAX_GROUPS = 100_000

DELIMITER_NAMES = {"\t": "tab", ";": "semicolon", "|": "pipe", ",": "comma", " ": "space"}
_SPELLED_OUT = {name: mark for mark, name in DELIMITER_NAMES.items()} | {"\\t": "\t", "point": "."}


@dataclass(frozen=True)
class ReadOptions:
    """How to read a text file. What is None is inferred. A mark may be given by name: 'tab', 'comma', 'point'."""

    delimiter: str | None = None
    decimal: str | None = None
    header: bool | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        for field in ("delimiter", "decimal"):
            mark = getattr(self, field)
            object.__setattr__(self, field, _SPELLED_OUT.get(mark, mark))
        mark = self.delimiter
        if mark is not None and (len(mark) != 1 or not mark.isascii() or mark.isalnum() or mark in '"\r\n\0'):
            raise MdlselError(f"--delimiter takes one punctuation mark, 'tab' or 'space', not {mark!r}")
        if self.decimal not in (None, ".", ","):
            raise MdlselError(f"--decimal takes '.' or ',', not {self.decimal!r}")
        if self.encoding is not None:
            try:
                "0".encode(self.encoding)
            except (LookupError, ValueError):
                raise MdlselError(f"--encoding {self.encoding!r} is not known; try utf-8, utf-16 or cp1252") from None
