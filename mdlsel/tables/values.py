"""Columns that are in memory already: lists, numpy arrays, pandas Series and Arrow arrays."""

import datetime
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mdlsel.messages import MdlselError
from mdlsel.tables.numbers import EXACT_BELOW, NumberReader, check_wholes, spread
from mdlsel.tables.spelling import kind_of, kind_of_cell
from mdlsel.tables.table import CellError, Floats, Labels, shown


def to_numbers(values: Any) -> Floats:
    """A column as float64 with NaN for what is missing.

    Booleans are 0 and 1, durations are in seconds, and text is read as in a file.
    """
    try:
        if (array := _as_arrow(values)) is not None:
            from mdlsel.tables.arrow import arrow_floats

            return arrow_floats(array, NumberReader())
        data, missing = _as_numpy(values)
        floats = _floats(data if missing is None else np.where(missing, np.zeros((), data.dtype), data))
    except CellError as error:
        raise MdlselError(f"position {error.row}: {error}") from None
    if missing is not None:
        floats[missing] = np.nan
    return floats


def to_labels(values: Any) -> Labels:
    """A column as names of groups or categories, in order of appearance."""
    if (array := _as_arrow(values)) is not None:
        from mdlsel.tables.arrow import arrow_labels

        return arrow_labels(array)
    data, missing = _as_numpy(values)
    kept = data if missing is None else data[~missing]
    if kept.dtype.kind == "O":
        labels = Labels.of(map(label_of, kept)).tidied()
    else:
        distinct, first, inverse = np.unique(kept, return_index=True, return_inverse=True)
        order = np.argsort(first)
        labels = Labels(np.argsort(order)[inverse], list(map(label_of, distinct[order]))).tidied()
    if missing is None:
        return labels
    codes = np.full(len(data), -1, np.int32)
    codes[~missing] = labels.codes
    return Labels(codes, labels.names)


def to_column(values: Any) -> Floats | Labels:
    """A column as numbers or, if it holds words or is declared categorical, as labels."""
    if getattr(getattr(values, "dtype", None), "name", None) == "category":
        return to_labels(values)
    values = list(values) if isinstance(values, Iterator) else values
    try:
        return to_numbers(values)
    except MdlselError:
        labels = to_labels(values)
        if kind_of(map(kind_of_cell, spread(labels))) != "text":
            raise
        return labels


def label_of(value: Any) -> str:
    """A value as a CSV file would have it; empty if it is missing."""
    if isinstance(value, str):
        return str(value)
    if _is_missing(value):
        return ""
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, float | np.floating):
        return str(value + 0).removesuffix(".0")  # adding 0 takes the sign off a zero
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def integer_floats(wholes: NDArray[np.integer], remarks: dict[str, str]) -> Floats:
    values = wholes.astype(np.float64)
    large = np.flatnonzero(np.abs(values) >= EXACT_BELOW)
    check_wholes(dict(zip(large.tolist(), wholes[large].tolist(), strict=True)), remarks)
    return values


def _library(value: Any) -> set[str]:
    return {base.__module__.partition(".")[0] for base in type(value).__mro__}


def _as_arrow(values: Any) -> Any:
    if "pyarrow" not in _library(values):
        return None
    if not hasattr(values, "null_count"):
        raise _not_a_column(values)
    return values.combine_chunks() if hasattr(values, "chunks") else values


def _as_numpy(values: Any) -> tuple[NDArray[Any], NDArray[np.bool_] | None]:
    """The values, and a mask of those that are missing if they come with one."""
    missing = None
    if isinstance(values, str | bytes | Mapping) or not (isinstance(values, Iterable) or hasattr(values, "__array__")):
        raise _not_a_column(values)
    if "pandas" in _library(values) and values.ndim == 1:
        missing = np.asarray(values.isna())
        plain = getattr(values.dtype, "numpy_dtype", None)  # nullable types have one
        nullable = plain is not None and plain.kind in "biuf"
        data = values.to_numpy(plain, na_value=plain.type(0)) if nullable and plain else values.to_numpy()
    elif hasattr(values, "mask") and isinstance(values, np.ndarray):
        data, missing = np.asarray(values), np.ma.getmaskarray(values)
    elif hasattr(values, "__array__"):
        data = np.asarray(values)
    else:
        items = list(values)
        types = set(map(type, items))
        # Left to itself, numpy would turn a mixed list into text, or round its long integers.
        alike = len(types) == 1 and issubclass(next(iter(types)), float | np.number | np.bool_)
        data = np.array(items) if alike else np.fromiter(items, object, len(items))
    if data.ndim != 1 and data.shape[1:] != (1,):
        raise MdlselError(f"expected one column of values, not an array of shape {data.shape}")
    return data.ravel(), missing.ravel() if missing is not None and missing.any() else None


def _floats(data: NDArray[Any]) -> Floats:
    kind = data.dtype.kind
    if kind in "bf":
        return data.astype(np.float64, copy=False)
    if kind in "iu":
        return integer_floats(data, {})
    if kind == "m":
        return data / np.timedelta64(1, "s")
    if kind not in "OUST":
        raise MdlselError(f"expected real numbers, not {'dates or times' if kind == 'M' else data.dtype}")
    items = data.tolist()
    if set(map(type, items)) <= {int, float, bool, type(None)}:
        try:
            values = np.array(items, np.float64)
            if not (np.abs(values) >= EXACT_BELOW).any():
                return values
        except OverflowError:
            pass
    values, texts, wholes = np.full(len(items), np.nan), {}, {}
    for row, item in enumerate(items):
        if isinstance(item, str | bytes):
            texts[row] = label_of(item)
        elif not _is_missing(item):
            values[row] = _float_of(item, row)
            if isinstance(item, Integral) and abs(values[row]) >= EXACT_BELOW:
                wholes[row] = int(item)
    check_wholes(wholes, {})
    if texts:
        read = NumberReader().read(Labels.of(texts.get(row, "") for row in range(len(items))))
        values[list(texts)] = read[list(texts)]
    return values


def _float_of(item: Any, row: int) -> float:
    if isinstance(item, datetime.timedelta):
        return item.total_seconds()
    if isinstance(item, np.timedelta64):
        return float(item / np.timedelta64(1, "s"))
    if not isinstance(item, Real | Decimal | np.bool_):
        raise CellError(f"{shown(str(item))} is not a number", row)
    try:
        return float(item)
    except OverflowError:
        raise CellError("the number is too large for a 64-bit float", row) from None


def _is_missing(value: Any) -> bool:
    if value is None or type(value).__name__ in ("NAType", "NaTType", "MaskedConstant"):
        return True
    return isinstance(value, float | Decimal | np.generic) and bool(value != value)


def _not_a_column(values: Any) -> MdlselError:
    return MdlselError(f"expected one column of values, not a {type(values).__name__}")
