"""Columns to a CSV or Parquet file."""

import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import chain
from numbers import Real
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
from numpy.typing import NDArray

from mdlsel.messages import MdlselError

Values = NDArray[Any] | Sequence[Any]

_SLICE_ROWS = 1 << 15
_CONTROLS = {code: f"\\x{code:02x}" for code in (*range(32), *range(127, 160)) if chr(code) not in "\t\r\n"}
_NEGATIVE_NUMBER = r"-[0-9]*[.,]?[0-9]+([eE][-+]?[0-9]+)?"
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def write_table(target: str, batches: Iterable[Mapping[str, Values]]) -> None:
    """Stream batches of columns to Parquet, TSV or CSV, by the extension of `target`; '-' is CSV on standard output.

    A file appears only once it is whole. NaN and None are written as missing.
    """
    if target == "-":
        sys.stdout.flush()
        _write_text(sys.stdout.buffer, batches, ",")
        return
    name = target.lower()
    with replacing(target) as file:
        delimiter = "\t" if name.removesuffix(".gz").endswith(".tsv") else ","
        if name.endswith((".parquet", ".parq", ".pq")):
            _write_parquet(file, batches)
        elif name.endswith(".gz"):
            import gzip

            with gzip.GzipFile("", "wb", 1, file, mtime=0) as packed:
                _write_text(packed, batches, delimiter)
        else:
            _write_text(file, batches, delimiter)


def as_text_cell(text: str) -> str:
    """Text that no terminal obeys and no spreadsheet runs: a leading apostrophe disarms a formula."""
    text = text if text.isprintable() else text.translate(_CONTROLS)
    is_formula = text.lstrip(" ").startswith(_FORMULA_STARTS) and not re.fullmatch(_NEGATIVE_NUMBER, text)
    return "'" + text if is_formula else text


@contextmanager
def replacing(target: str) -> Iterator[IO[bytes]]:
    """A file to write, which takes the place of `target` only once it is whole."""
    try:
        yield from _drafted(target)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise MdlselError(f"{target} can't be written: {error.strerror or error}") from None


def _drafted(target: str) -> Iterator[IO[bytes]]:
    if os.path.exists(target) and not os.path.isfile(target):  # a pipe or a device is not ours to replace
        with open(target, "wb") as file:
            yield file
        return
    path = os.path.realpath(target)
    draft = os.path.join(os.path.dirname(path), f".mdlsel-{os.urandom(6).hex()}.tmp")
    try:
        with open(draft, "xb") as file:
            with suppress(FileNotFoundError):
                os.chmod(draft, os.stat(path).st_mode & 0o777)
            yield file
        os.replace(draft, path)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft)


def _write_text(file: Any, batches: Iterable[Mapping[str, Values]], delimiter: str) -> None:
    options = pyarrow.csv.WriteOptions(include_header=False, delimiter=delimiter, batch_size=4096)

    def formatted(rows: pa.RecordBatch) -> Any:
        sink = pa.BufferOutputStream()
        pyarrow.csv.write_csv(rows, sink, options)
        if rows.num_columns > 1 or not rows.column(0).null_count or rows.column(0).type == pa.large_string():
            return sink.getvalue()
        # Most readers would skip a blank line.
        return b"".join((line or b'""') + b"\n" for line in sink.getvalue().to_pybytes().splitlines())

    # Spelling out floats is most of the work, and pyarrow does it without the interpreter's lock.
    with ThreadPoolExecutor(min(4, pa.cpu_count())) as pool:
        for count, rows in enumerate(_record_batches(batches, spreadsheet=True)):
            if count == 0:
                file.write((delimiter.join(_header_cell(name) for name in rows.schema.names) + "\n").encode())
            slices = (rows.slice(start, _SLICE_ROWS) for start in range(0, rows.num_rows, _SLICE_ROWS))
            for text in pool.map(formatted, slices):
                file.write(text)
            file.flush()


def _header_cell(name: str) -> str:
    name = as_text_cell(name)
    return name if name.isidentifier() else '"' + name.replace('"', '""') + '"'


def _write_parquet(file: IO[bytes], batches: Iterable[Mapping[str, Values]]) -> None:
    from pyarrow.parquet import ParquetWriter

    stream = _record_batches(batches, spreadsheet=False)
    first = next(stream, None)
    schema = pa.schema([]) if first is None else first.schema
    repetitive = [field.name for field in schema if not pa.types.is_floating(field.type)]
    with ParquetWriter(file, schema, use_dictionary=repetitive) as writer:
        for rows in chain([] if first is None else [first], stream):
            writer.write_batch(rows if rows.schema == schema else rows.cast(schema))


def _record_batches(batches: Iterable[Mapping[str, Values]], spreadsheet: bool) -> Iterator[pa.RecordBatch]:
    names: list[str] = []
    for batch in batches:
        names = names or list(batch)
        yield pa.RecordBatch.from_arrays([_array(batch[name], spreadsheet) for name in names], names)


def _array(values: Values, spreadsheet: bool) -> pa.Array:
    """Built from buffers, as `pa.array` imports pandas."""
    if not isinstance(values, np.ndarray) and isinstance(next((v for v in values if v is not None), None), Real):
        values = np.array([np.nan if value is None else value for value in values])
    if isinstance(values, np.ndarray) and values.dtype.kind in "biuf":
        kind = values.dtype.kind
        data = np.ascontiguousarray(values, np.float64 if kind == "f" else np.uint64 if kind == "u" else np.int64)
        buffers = [_validity(~np.isnan(data)) if kind == "f" else None, pa.py_buffer(data)]
        return pa.Array.from_buffers(pa.from_numpy_dtype(data.dtype), len(data), buffers)
    texts = values.tolist() if isinstance(values, np.ndarray) else values
    encoded = {text: (as_text_cell(text) if spreadsheet else text).encode() for text in set(texts) - {None}}
    cells = [encoded.get(text, b"") for text in texts]
    offsets = np.fromiter(chain([0], map(len, cells)), np.int64, len(cells) + 1).cumsum()
    valid = _validity(np.array([text is not None for text in texts])) if None in texts else None
    buffers = [valid, pa.py_buffer(offsets), pa.py_buffer(b"".join(cells))]
    return pa.Array.from_buffers(pa.large_string(), len(cells), buffers)


def _validity(valid: NDArray[np.bool_]) -> pa.Buffer | None:
    return None if valid.all() else pa.py_buffer(np.packbits(valid, bitorder="little"))
