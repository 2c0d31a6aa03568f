"""What an analysis is given, from a file or from Python alike: checked rows, and how to read them."""

from __future__ import annotations

import math
from dataclasses import asdict, dataclass, field

import numpy as np

from mdlsel.arrays import Array
from mdlsel.messages import MdlselError
from mdlsel.sample.sample import UNLIMITED, Limits, Sample, make_sample
from mdlsel.sample.summary import Summary
from mdlsel.tables.table import CellError, Labels

Ends = tuple[Array, Array]


@dataclass(frozen=True)
class Reading:
    """How the values were recorded."""

    resolution: float | None = None
    truncate: Limits = UNLIMITED
    bounds: Limits = UNLIMITED
    serial: bool = False

    def __post_init__(self) -> None:
        if self.resolution is not None and not 0 <= self.resolution < math.inf:
            raise MdlselError(f"--resolution takes a number of 0 or more, not {self.resolution:g}")
        for option, (low, high) in (("--truncate", self.truncate), ("--bounds", self.bounds)):
            if not low < high:
                raise MdlselError(f"{option} takes a low limit and then a higher one, not {low:g},{high:g}")

    def sample(self, summary: Summary) -> Sample:
        return make_sample(summary, **asdict(self))


@dataclass(frozen=True, eq=False)
class Columns:
    """Whole columns whose rows are aligned, for conditional and joint models."""

    #: Numbers with NaN for a missing cell, or labels for a column of text.
    values: dict[str, Array | Labels]
    #: The predictors, or the columns of a joint law.
    names: tuple[str, ...]
    response: str | None = None
    weights: Array | None = None
    #: The bounds on a censored response. They are equal where it was observed.
    ends: Ends | None = None
    reading: Reading = field(default_factory=Reading)


def check_together(*, weights: bool, event: bool, interval: bool, serial: bool, given: bool, joint: bool) -> None:
    """Refuse options that contradict each other. Each argument says whether that option was given."""
    clashes = {
        "--event and --interval are two ways to give censored rows: use one": event and interval,
        "--given and --joint are different models: use one": given and joint,
        "--joint takes no censored rows (--event, --interval)": joint and (event or interval),
        "--serial needs plain rows in time order, without --weights, --event or --interval": serial
        and (weights or event or interval),
    }
    for message, clash in clashes.items():
        if clash:
            raise MdlselError(message)


def check_values(values: Array) -> Array:
    _refuse(np.isinf(values), "the value is infinite; empty the cell to leave it out")
    return values


def check_weights(weights: Array) -> Array:
    _refuse((weights < 0) | np.isinf(weights), "a weight counts rows, so it can't be {}", weights)
    return weights


def check_events(events: Array) -> Array:
    wrong = (events != 0) & (events != 1) & ~np.isnan(events)
    _refuse(wrong, "an event is 1 (observed) or 0 (censored), not {}", events)
    return events


def event_ends(values: Array, events: Array) -> Ends:
    """A censored row lies above its value. A row without an event code is missing."""
    unknown = np.isnan(events)
    return np.where(unknown, np.nan, values), np.where(unknown, np.nan, np.where(events == 1, values, np.inf))


def interval_ends(left: Array, right: Array) -> Ends:
    """An empty bound is no bound. A row with neither is missing."""
    low, high = np.where(np.isnan(left), -np.inf, left), np.where(np.isnan(right), np.inf, right)
    _refuse((low > high) | (low == np.inf) | (high == -np.inf), "the interval from {} to {} is reversed", low, high)
    unknown = np.isinf(low) & np.isinf(high)
    return np.where(unknown, np.nan, low), np.where(unknown, np.nan, high)


def _refuse(wrong: Array, message: str, *columns: Array) -> None:
    if wrong.any():
        row = int(wrong.argmax())
        raise CellError(message.format(*(f"{column[row]:.15g}" for column in columns)), row)
