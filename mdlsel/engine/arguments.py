"""The arguments of the Python API, made into what the command line makes of files and options."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields
from typing import Any, TypeVar

import numpy as np

from mdlsel.arrays import Array
from mdlsel.engine import inputs
from mdlsel.engine.inputs import Columns, Ends, Reading
from mdlsel.engine.keywords import Frame, OpenLimits, Values
from mdlsel.engine.settings import Settings
from mdlsel.messages import MdlselError
from mdlsel.sample.sample import Limits, Sample
from mdlsel.sample.summary import Collector
from mdlsel.tables.table import CellError, Labels, shown
from mdlsel.tables.values import to_column, to_numbers

Taken = TypeVar("Taken")
_COLUMNS = ("weights", "event", "interval", "given", "joint")


class Arguments:
    """One call's values and keywords. Each keyword is taken once, and one that is left over is refused."""

    def __init__(self, values: Values, keywords: Mapping[str, Any]) -> None:
        self._values, self._rest = values, dict(keywords)
        self.settings = self.take(Settings)
        self._recorded = {name: self.pop(name) for name in (*_COLUMNS, *(each.name for each in fields(Reading)))}
        self.given, self.joint = (self._recorded[name] is not None for name in ("given", "joint"))
        self.has_rows = values is not None or any(value is not None for value in self._recorded.values())
        self.name = _name(values, "") or None

    def pop(self, name: str) -> Any:
        return self._rest.pop(name, None)

    def take(self, kind: type[Taken], *only: str) -> Taken:
        """A dataclass from the keywords that are named as its fields. One value will do where it takes several."""
        given = {}
        for each in fields(kind):  # type: ignore[arg-type]
            if (not only or each.name in only) and (value := self.pop(each.name)) is not None:
                several = isinstance(value, Iterable) and not isinstance(value, str)
                given[each.name] = value if each.default != () else tuple(value) if several else (value,)
        return kind(**given)

    def terms(self) -> tuple[str | None, str | None]:
        return self.pop("terms"), self.pop("spread")

    def refuse_rest(self) -> None:
        for name in self._rest:
            hint = "; did you mean 'families'?" if name == "family" else ""
            raise TypeError(f"unexpected keyword argument {name!r}{hint}")

    def data(self) -> Any:
        """The `Sample` or the `Columns`. Call it once the other keywords have been taken."""
        self.refuse_rest()
        return data_of(self._values, self._recorded)


def data_of(values: Values, options: Mapping[str, Any]) -> Sample | Columns:
    """A sample of one column, or whole columns under `given` and `joint`."""
    has = {name: options.get(name) is not None for name in _COLUMNS}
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
    low, high = ends or (response, None)
    collector.add(low, high, weights)  # type: ignore[arg-type]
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


def _response(rows: _Rows, values: Values, options: Mapping[str, Any]) -> tuple[Array | Labels, Ends | None]:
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
