"""Arrow arrays as numpy arrays, by way of their buffers: pyarrow's own conversions import pandas."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mdlsel.tables.numbers import NumberReader
from mdlsel.tables.table import CellError, Floats, Kind, Labels
from mdlsel.tables.values import integer_floats, label_of

_PER_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}


def value_type(stored: pa.DataType) -> pa.DataType:
    return stored.value_type if pa.types.is_dictionary(stored) else stored


def is_text(stored: pa.DataType) -> bool:
    return value_type(stored) in (pa.string(), pa.large_string(), pa.string_view())


def kind_of_type(stored: pa.DataType) -> Kind:
    stored, types = value_type(stored), pa.types
    if any(test(stored) for test in (types.is_floating, types.is_integer, types.is_decimal, types.is_boolean)):
        return "number"
    if types.is_temporal(stored):
        return "number" if types.is_duration(stored) else "date"
    return "empty" if types.is_null(stored) else "text"


def arrow_floats(array: pa.Array, reader: NumberReader) -> Floats:
    """Any array as float64, with NaN for null. `reader` reads text, and keeps the remarks."""
    stored = array.type
    if is_text(stored):
        return reader.read(_labels_as_stored(array))
    if pa.types.is_dictionary(stored):
        return arrow_floats(array.dictionary_decode(), reader)
    if array.null_count == len(array):
        return np.full(len(array), np.nan)
    if pa.types.is_floating(stored):
        return primitive_floats([array])
    if pa.types.is_boolean(stored):
        reader.remarks["boolean"] = "true was read as 1 and false as 0"
        values = _bits(array, 1).astype(np.float64)
    elif pa.types.is_integer(stored):
        wholes = _view(array, "u" if pa.types.is_unsigned_integer(stored) else "i")
        values = integer_floats(np.where(_bits(array, 0), wholes, 0) if array.null_count else wholes, reader.remarks)
    elif pa.types.is_duration(stored):
        reader.remarks["duration"] = "durations were read in seconds"
        values = _view(array, "i") / _PER_SECOND[stored.unit]
    elif pa.types.is_decimal(stored):
        values = _decimal_floats(array, reader)
    else:
        holds = "dates or times" if kind_of_type(stored) == "date" else f"values of type {str(stored)[:40]!r}"
        raise CellError(f"the column holds {holds}, not numbers")
    if array.null_count:
        values[~_bits(array, 0)] = np.nan
    return values


def primitive_floats(chunks: Sequence[pa.Array]) -> Floats:
    """Arrays of floats as one new array."""
    values, start = np.empty(sum(map(len, chunks))), 0
    for chunk in filter(len, chunks):
        part = values[start : start + len(chunk)]
        with np.errstate(invalid="ignore"):  # what lies under a null can be any bits
            part[:] = _view(chunk, "f")
        if chunk.null_count:
            part[~_bits(chunk, 0)] = np.nan
        start += len(chunk)
    return values


def arrow_labels(array: pa.Array) -> Labels:
    return _labels_as_stored(array).tidied()


def dictionary_labels(column: pa.ChunkedArray) -> Labels:
    """A column that pyarrow's CSV reader made dictionaries of."""
    if not len(column):
        return Labels.of([])
    array = column.chunk(0) if column.num_chunks == 1 else pa.concat_arrays(column.unify_dictionaries().chunks)
    return Labels(_view(array.indices, "i"), array.dictionary.to_pylist())


def _labels_as_stored(array: pa.Array) -> Labels:
    if array.null_count == len(array):
        return Labels(np.full(len(array), -1, np.int32), [])
    try:
        # A stored dictionary may have entries that no row uses.
        array = array.dictionary_decode() if pa.types.is_dictionary(array.type) else array
        array = (array.cast(pa.float32()) if array.type == pa.float16() else array).dictionary_encode()
    except pa.ArrowNotImplementedError:
        raise CellError(f"values of type {str(array.type)[:40]!r} can't serve as labels") from None
    codes = _view(array.indices, "i")
    entries = array.dictionary
    names = _view(entries, "f") if pa.types.is_floating(entries.type) else entries.to_pylist()
    return Labels(np.where(_bits(array, 0), codes, -1) if array.null_count else codes, list(map(label_of, names)))


def _decimal_floats(array: pa.Array, reader: NumberReader) -> Floats:
    stored = array.type
    if stored.byte_width >= 8 and 0 <= stored.scale <= 22:
        words = np.frombuffer(array.buffers()[1], np.int64, (array.offset + len(array)) * stored.byte_width // 8)
        words = words.reshape(-1, stored.byte_width // 8)[array.offset :]
        low = words[:, :1]
        # Where the digits and the power of ten are both exact floats, their quotient is correctly rounded.
        if (words[:, 1:] == low >> 63).all() and ((low > -(2**53)) & (low < 2**53)).all():
            return low[:, 0] / float(10**stored.scale)
    texts = Labels.of("" if value is None else f"{value:f}" for value in array.to_pylist())
    return NumberReader(".", remarks=reader.remarks).read(texts)


def _view(array: pa.Array, code: str) -> NDArray[Any]:
    size = array.type.bit_width // 8
    return np.frombuffer(array.buffers()[1], f"{code}{size}", len(array), array.offset * size)


def _bits(array: pa.Array, buffer: int) -> NDArray[np.bool_]:
    """A bitmap: buffer 0 marks the values that are not null."""
    packed = np.frombuffer(array.buffers()[buffer], np.uint8)
    return np.unpackbits(packed, count=array.offset + len(array), bitorder="little")[array.offset :].view(np.bool_)
