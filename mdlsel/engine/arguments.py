"""The arguments of the Python API, made into what the command line makes of files and options."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from typing import Any, TypedDict

import numpy as np

from mdlsel.arrays import Array
from mdlsel.engine import inputs
from mdlsel.engine.inputs import Columns, Ends, Reading
from mdlsel.engine.settings import Settings
from mdlsel.families.family import Family
from mdlsel.messages import MdlselError
from mdlsel.sample.sample import Limits, Sample
from mdlsel.sample.summary import Collector
from mdlsel.tables.table import CellError, Labels, shown
from mdlsel.tables.values import to_column, to_numbers

#: A list, a numpy array, a pandas Series or an Arrow array.
Values = Any
#: Named columns: a dict, a pandas DataFrame or an Arrow table.
Frame = Any
OpenLimits = tuple[float | None, float | None]


class Options(TypedDict, total=False):
    """The keywords of every analysis. They are the command's options, with columns in place of their names."""

    families: str | Family | Iterable[str | Family]
    criterion: str
    benchmark: str
    penalty: float
    constrained: bool
    max_p0: float
    tolerance: float | None
    max_cdf_error: float | None
    weights: Values
    event: Values
    interval: tuple[Values, Values]
    truncate: OpenLimits
    bounds: OpenLimits
    resolution: float | None
    serial: bool
    given: Frame
    joint: Frame


def settings_of(options: Options) -> Settings:
    if unknown := sorted(options.keys() - Options.__optional_keys__):
        hint = "; did you mean 'families'?" if unknown[0] == "family" else ""
        raise TypeError(f"unexpected keyword argument {unknown[0]!r}{hint}")
    chosen: dict[str, Any] = {
        each.name: value for each in fields(Settings) if (value := options.get(each.name)) is not None
    }
    families = chosen.pop("families", ())
    return Settings((families,) if isinstance(families, str | Family) else tuple(families), **chosen)


def data_of(values: Values, options: Options) -> Sample | Columns:
    """A sample of one column, or whole columns under `given` and `joint`."""
    has = {name: options.get(name) is not None for name in ("weights", "event", "interval", "given", "joint")}
    reading = Reading(
        options.get("resolution"),
        _limits(options.get("truncate")),
        _limits(options.get("bounds")),
        bool(options.get("serial")),
    )
    inputs.check_together(**has, serial=reading.serial)
    if (values is None) != (has["interval"] or has["joint"]):
        raise MdlselError("give the values, or else `interval` or `joint`, which hold them")
    rows = _Rows()
    weights = rows.numbers("weights", options["weights"], inputs.check_weights) if has["weights"] else None
    if has["joint"]:
        columns = {name: rows.numbers(name, column) for name, column in named_columns(options["joint"]).items()}
        return Columns(dict(columns), tuple(columns), None, weights, None, reading)
    response, ends = _response(rows, values, options)
    if has["given"]:
        predictors = {name: rows.column(name, column) for name, column in named_columns(options["given"]).items()}
        name = _name(values, "y")
        if name in predictors:
            raise MdlselError(f"column {shown(name)} is both the response and a predictor")
        return Columns({name: response} | predictors, tuple(predictors), name, weights, ends, reading)
    collector = Collector()
    collector.add(*(ends or (response, None)), weights)  # type: ignore[arg-type]
    return reading.sample(collector.finish())


def named_columns(frame: Frame) -> dict[str, Values]:
    """A table's columns by name. Those of a matrix are x1, x2, ..., and a lone column is x if it has no name."""
    if hasattr(frame, "column_names"):
        return {name: frame[name] for name in frame.column_names}
    if hasattr(frame, "items") and getattr(frame, "ndim", 2) == 2:
        return {str(name): column for name, column in frame.items()}
    if not hasattr(frame, "null_count") and np.ndim(frame) == 2:
        return {f"x{index}": column for index, column in enumerate(np.asarray(frame).T, 1)}
    return {_name(frame, "x"): frame}


def _response(rows: _Rows, values: Values, options: Options) -> tuple[Array | Labels, Ends | None]:
    if options.get("interval") is not None:
        left, right = (rows.numbers("interval", column, lambda ends: ends) for column in options["interval"])
        with _placed("interval"):
            ends = inputs.interval_ends(left, right)
        return ends[0], ends
    if options.get("event") is not None:
        numbers = rows.numbers("values", values)
        return numbers, inputs.event_ends(numbers, rows.numbers("event", options["event"], inputs.check_events))
    return (rows.numbers if options.get("given") is None else rows.column)("values", values), None


class _Rows:
    """Converts and checks columns, all of which have to be as long as the first."""

    def __init__(self) -> None:
        self._first: tuple[str, int] | None = None

    def numbers(self, name: str, values: Values, check: Callable[[Array], Array] = inputs.check_values) -> Array:
        with _placed(name):
            numbers = check(to_numbers(values))
        self._count(name, len(numbers))
        return numbers

    def column(self, name: str, values: Values) -> Array | Labels:
        with _placed(name):
            column = to_column(values)
        if not isinstance(column, Labels):
            return self.numbers(name, column)
        self._count(name, len(column.codes))
        return column

    def _count(self, name: str, rows: int) -> None:
        first, expected = self._first = self._first or (name, rows)
        if rows != expected:
            raise MdlselError(f"the lengths differ: {first} has {expected:,} rows, and {name} has {rows:,}")


@contextmanager
def _placed(name: str) -> Iterator[None]:
    try:
        yield
    except CellError as error:
        raise MdlselError(f"{name}: position {error.row}: {error}") from None
    except MdlselError as error:
        raise MdlselError(f"{name}: {error}") from None


def _name(values: Values, default: str) -> str:
    name = getattr(values, "name", None)
    return default if name is None else str(name)


def _limits(limits: OpenLimits | None) -> Limits:
    low, high = (None, None) if limits is None else limits
    return -math.inf if low is None else float(low), math.inf if high is None else float(high)
