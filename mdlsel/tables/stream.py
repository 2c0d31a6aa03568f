"""A file or a pipe as blocks of whole lines: uncompressed, in UTF-8, and ended by line feeds."""

import codecs
import os
import re
import stat
import sys
import zlib
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

import numpy as np

from mdlsel.messages import MdlselError
from mdlsel.tables.options import MAX_LINE_BYTES

CHUNK_BYTES = MAX_LINE_BYTES  # no larger, so that a line that is too long always crosses the end of a chunk
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]


class Block(NamedTuple):
    """Whole lines, of which the first has the number `line`."""

    data: bytes
    line: int
    lines: int

    def cut(self, offset: int) -> tuple["Block", "Block"]:
        """The lines before and from a byte offset."""
        after = self.data.count(b"\n", offset)
        before = self.lines - after
        return Block(self.data[:offset], self.line, before), Block(self.data[offset:], self.line + before, after)

    def after(self, lines: int) -> "Block":
        """Without the first so many lines."""
        rest = self.data.split(b"\n", lines)[-1]
        return Block(rest, self.line + lines, self.lines - lines)

    def join(self, later: "Block") -> "Block":
        return Block(self.data + later.data, self.line, self.lines + later.lines) if self.data else later


class _Peeked:
    """A stream whose first bytes are known, though a pipe can't be rewound."""

    def __init__(self, file: Any) -> None:
        self._file = file
        self.start: bytes = file.read(8)
        self._unread = self.start

    def read(self, size: int) -> bytes:
        data, self._unread = self._unread[:size], self._unread[size:]
        return data + self._file.read(size - len(data))


class Stream:
    """The bytes of a path or of standard input. Reads block until they are full, so blocks never depend on timing."""

    def __init__(self, source: str) -> None:
        self._owned = source != "-"
        if not self._owned and (sys.stdin is None or sys.stdin.isatty()):
            raise MdlselError("nothing is piped to standard input")
        self._file: IO[bytes] = open(source, "rb") if self._owned else sys.stdin.buffer  # noqa: SIM115
        status = os.fstat(self._file.fileno()) if self._owned else None
        self._size = status.st_size if status and stat.S_ISREG(status.st_mode) else None
        self.encoding: str | None = None  # None while every byte was ASCII
        try:
            self._bytes = _Peeked(self._file)
            self.compressed = self._bytes.start.startswith(b"\x1f\x8b")
            if self.compressed:
                import gzip

                self._bytes = _Peeked(gzip.GzipFile(fileobj=self._bytes, mode="rb"))  # type: ignore[call-overload]
        except (OSError, EOFError, zlib.error) as error:
            self.close()
            raise unreadable(error) from None
        self.start = self._bytes.start
        self.seekable = self._size is not None and not self.compressed

    def progress(self) -> float | None:
        if not self._size:
            return None
        return 1.0 if self._file.closed else min(1.0, self._file.tell() / self._size)

    def close(self) -> None:
        if self._owned:
            self._file.close()

    def chunks(self) -> Iterator[bytes]:
        try:
            while chunk := self._bytes.read(CHUNK_BYTES):
                yield chunk
        except (OSError, EOFError, zlib.error) as error:
            raise unreadable(error) from None

    def blocks(self, encoding: str | None) -> Iterator[Block]:
        line, rest = 1, b""
        try:
            for chunk in self._decoded(encoding):
                data = rest + chunk
                # A carriage return at the very end may be half of a CRLF.
                held = len(data) - min(2, len(data) - len(data.rstrip(b"\r"))) if data.endswith(b"\r") else len(data)
                data, rest = _line_feeds(data[:held]), data[held:]
                end = data.rfind(b"\n") + 1
                if (data.find(b"\n") if end else len(data)) > MAX_LINE_BYTES:
                    raise MdlselError(f"line {line} is longer than the limit of {MAX_LINE_BYTES:,} bytes")
                data, rest = data[:end], data[end:] + rest
                if data:
                    lines = int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))
                    yield Block(data, line, lines)
                    line += lines
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                before = error.object[: error.start].decode(self.encoding or "utf-8", "replace")
                line += _line_feeds(rest + before.encode()).count(b"\n")
            raise MdlselError(f"line {line} is not {self.encoding} text; give the right --encoding") from None
        if rest:
            data = _line_feeds(rest.removesuffix(b"\r") + b"\n")
            yield Block(data, line, data.count(b"\n"))

    def _decoded(self, encoding: str | None) -> Iterator[bytes]:
        decoder = None
        for count, chunk in enumerate(self.chunks()):
            if decoder is None and (encoding or not chunk.isascii() or (count == 0 and b"\0" in chunk)):
                self.encoding = codecs.lookup(encoding or _encoding_of(chunk)).name
                decoder = codecs.getincrementaldecoder(self.encoding)()
            if decoder:
                chunk = decoder.decode(chunk).encode()
            yield chunk if count else chunk.removeprefix(codecs.BOM_UTF8)
        if decoder:
            yield decoder.decode(b"", final=True).encode()


def _encoding_of(chunk: bytes) -> str:
    # Valid UTF-8 needs no detector, which takes longer to load than a small file takes to read.
    if b"\0" not in chunk and "\ufffd" not in chunk.decode("utf-8", "replace")[:-1]:
        return "utf-8"
    import chardet

    first = re.search(rb"[^\x01-\x7f]", chunk)
    start = max(0, first.start() - 1024) & ~1 if first else 0
    encoding = chardet.detect(chunk[start : start + 65536], include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise MdlselError("this is neither text nor Parquet; if it is text, give its --encoding")
    return encoding


def _line_feeds(data: bytes) -> bytes:
    if b"\r" not in data:
        return data
    data = data.replace(b"\r\n", b"\n")
    # A second round for the CR CR LF of a CSV writer on a Windows text stream.
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def unreadable(error: Exception) -> MdlselError:
    if isinstance(error, FileNotFoundError):
        return MdlselError("there is no such file")
    reason = getattr(error, "strerror", None) or " ".join(str(error).split())
    return MdlselError(f"the file can't be read: {''.join(filter(str.isprintable, reason))[:200]}")
