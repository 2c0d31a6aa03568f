"""Checked reading of the values in a model file."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np

from mdlsel.arrays import Array
from mdlsel.messages import MdlselError

Json = dict[str, Any]


class Damaged(MdlselError):
    """A value that the format does not allow."""


def finite_or_null(value: float) -> float | None:
    """JSON has no infinity, so an end that is absent is null."""
    return float(value) if math.isfinite(value) else None


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) <= 1.7976931348623157e308


@dataclass(frozen=True)
class Fields:
    """A JSON object that knows its place in the file, such as `models[0].law`."""

    values: Any
    place: str = ""

    def __post_init__(self) -> None:
        if not isinstance(self.values, dict):
            raise Damaged(f"{self.place} should be an object")

    def refuse(self, key: str, wanted: str) -> NoReturn:
        raise Damaged(f"{self._below(key)} " + (f"should be {wanted}" if key in self.values else "is missing"))

    def _below(self, key: str) -> str:
        return f"{self.place}.{key}" if self.place else key

    def _get(self, key: str, wanted: str, fits: Callable[[Any], bool]) -> Any:
        if key not in self.values or not fits(self.values[key]):
            self.refuse(key, wanted)
        return self.values[key]

    def has(self, key: str) -> bool:
        return self.values.get(key) is not None

    def text(self, key: str) -> str:
        return str(self._get(key, "text", lambda value: isinstance(value, str)))

    def optional_text(self, key: str) -> str | None:
        return self.text(key) if self.has(key) else None

    def flag(self, key: str) -> bool:
        return bool(self._get(key, "true or false", lambda value: isinstance(value, bool)))

    def number(self, key: str, least: float = -math.inf) -> float:
        wanted = "a number" + (f" of {least:g} or more" if math.isfinite(least) else "")
        return float(self._get(key, wanted, lambda value: _is_number(value) and value >= least))

    def positive(self, key: str) -> float:
        return float(self._get(key, "a positive number", lambda value: _is_number(value) and value > 0))

    def limits(self) -> tuple[float, float]:
        """`low` and `high`, where null is no limit."""
        low, high = (
            self._get(key, "a number or null", lambda v: v is None or _is_number(v)) for key in ("low", "high")
        )
        ends = -math.inf if low is None else float(low), math.inf if high is None else float(high)
        if ends[0] > ends[1]:
            self.refuse("high", "above low")
        return ends

    def numbers(self, key: str, length: int | None = None, null: float | None = None) -> Array:
        """A list of numbers. It may hold null if `null` says what that stands for."""

        def fits(values: Any) -> bool:
            return (
                isinstance(values, list)
                and length in (None, len(values))
                and all(_is_number(value) or (value is None and null is not None) for value in values)
            )

        values = self._get(key, "a list of numbers" if length is None else f"a list of {length} numbers", fits)
        return np.array([null if value is None else value for value in values], dtype=float)

    def rising(self, key: str) -> Array:
        values = self.numbers(key)
        if len(values) < 2 or not (values[1:] > values[:-1]).all():
            self.refuse(key, "two or more rising numbers")
        return values

    def child(self, key: str) -> Fields:
        return Fields(self._get(key, "an object", lambda value: True), self._below(key))

    def children(self, key: str) -> list[Fields]:
        values = self._get(key, "a list that is not empty", lambda value: isinstance(value, list) and bool(value))
        return [Fields(value, f"{self._below(key)}[{i}]") for i, value in enumerate(values)]
