"""What a user can ask of `estimate` and of `goodness-of-fit`, beyond the ranking."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from typing import NamedTuple

from mdlsel.messages import MdlselError

CODES = ("scipy", "r", "table")
_MOST_GRID_POINTS = 10_000_000


@dataclass(frozen=True)
class Questions:
    """The options of `estimate`."""

    at: tuple[float, ...] = ()
    quantiles: tuple[float, ...] = ()
    #: Limits, for P(X > limit) and P(X < limit).
    above: tuple[float, ...] = ()
    below: tuple[float, ...] = ()
    #: Probabilities, for the mean beyond their quantiles.
    shortfall: tuple[float, ...] = ()
    return_period: tuple[float, ...] = ()
    rows_per_period: float = 1.0
    tail_above: float | None = None
    average: bool = False
    level: float = 0.95
    grid: int | None = None
    #: The law as an expression to paste, or as a table of its inverse CDF.
    code: str | None = None

    def __post_init__(self) -> None:
        _check_level(self.level)
        for option in ("quantiles", "shortfall"):
            for p in getattr(self, option):
                hint = f" (for {p:g}%, write {p / 100:g})" if 1 < p < 100 else ""
                _require(0 < p < 1, f"--{option} takes probabilities above 0 and below 1, not {p:g}{hint}")
        limits = {"at": self.at, "above": self.above, "below": self.below, "tail-above": (self.tail_above or 0,)}
        for option, values in limits.items():
            _require(all(map(math.isfinite, values)), f"--{option} takes finite numbers")
        _require(0 < self.rows_per_period < math.inf, "--rows-per-period takes a positive number")
        _require(self.rows_per_period == 1 or bool(self.return_period), "--rows-per-period needs --return-period")
        for period in self.return_period:
            wrong = f"--return-period takes periods of more than one row and at most 1e15, not {period:g}"
            _require(1 < period * self.rows_per_period <= 1e15, wrong)
        wrong = f"--grid takes from 2 to {_MOST_GRID_POINTS:,} points, not {self.grid}"
        _require(self.grid is None or 2 <= self.grid <= _MOST_GRID_POINTS, wrong)
        _require(self.code in (None, *CODES), f"--code takes one of {', '.join(CODES)}, not {self.code!r}")
        _require(self.grid is None or self.code is None, "--grid prints a table alone, so it takes no --code")


class QuantileLimit(NamedTuple):
    """How far a quantile may move from the baseline's: a share of it, or an amount in the column's units."""

    p: float
    size: float
    relative: bool

    @staticmethod
    def parse(text: str) -> QuantileLimit:
        """'p99=10%', 'p99.9=250' or 'median=5%'."""
        decimal = r"\d+\.?\d*|\.\d+"
        found = re.fullmatch(
            rf"(?:p({decimal})|median)=((?:{decimal})(?:e[-+]?\d+)?)(%?)", text.replace(" ", "").lower()
        )
        if not found or not 0 < (p := float(f"{found[1] or 50}e-2")) < 1 or math.isinf(float(found[2])):
            raise MdlselError(f"a limit on a quantile reads like p99=10%, p99.9=250 or median=5%, not {text!r}")
        return QuantileLimit(p, float(found[2]) / (100 if found[3] else 1), bool(found[3]))


@dataclass(frozen=True)
class Checks:
    """The options of `goodness-of-fit`."""

    tests: bool = False
    draws: int = 999
    seed: int = 0
    #: Limits such as 'p99=10%', against a baseline.
    max_increase: tuple[str, ...] = ()
    max_decrease: tuple[str, ...] = ()
    level: float = 0.95

    def __post_init__(self) -> None:
        _check_level(self.level)
        _require(19 <= self.draws <= 1_000_000, f"--draws takes a number from 19 to 1,000,000, not {self.draws}")
        _require(self.seed >= 0, f"--seed takes a whole number of 0 or more, not {self.seed}")
        for text in (*self.max_increase, *self.max_decrease):
            QuantileLimit.parse(text)

    def check_baseline(self, given: bool, families: bool) -> None:
        """Refuse the options that need a baseline and lack it, and those that don't go with one."""
        limited = bool(self.max_increase or self.max_decrease)
        _require(given or not limited, "--max-increase and --max-decrease need a baseline: give --model")
        _require(not (given and families), "--model and --family are two things to test against: use one")
        _require(not (given and self.tests), "--tests can't allow for a baseline's own error, so it takes no --model")


def _check_level(level: float) -> None:
    _require(0.5 <= level <= 0.999, f"--level takes a number from 0.5 to 0.999, not {level:g}")


def _require(condition: bool, message: str) -> None:
    if not condition:
        raise MdlselError(message)
