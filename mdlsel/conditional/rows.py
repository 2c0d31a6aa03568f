"""The rows of a regression: the response as weighted cells, beside its predictors."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from scipy import special as sp

from mdlsel.arrays import Array, ignoring_overflow, weighted_quantiles
from mdlsel.tables.table import Labels

#: Numbers with NaN for what is missing, or categories.
Values = Array | Labels
Columns = Mapping[str, Values]
Link = Literal["identity", "log", "logit"]


def subset(values: Values, rows: Array | slice) -> Values:
    return Labels(values.codes[rows], values.names) if isinstance(values, Labels) else values[rows]


def absent(values: Values) -> Array:
    return values.codes < 0 if isinstance(values, Labels) else np.isnan(values)


@ignoring_overflow()
def linked(link: Link, y: Array) -> Array:
    """Values on the scale of a link. Those beyond its domain go to its ends."""
    if link == "identity":
        return y
    return np.log(np.maximum(y, 0)) if link == "log" else sp.logit(np.clip(y, 0, 1))


@ignoring_overflow()
def unlinked(link: Link, u: Array) -> Array:
    return u if link == "identity" else np.exp(u) if link == "log" else sp.expit(u)


class LinkedCells(NamedTuple):
    """Cells on the scale u of a link. P(cell)/step is the mean density of u in the cell, times e^log_stretch."""

    middle: Array
    width: Array
    log_stretch: Array


@dataclass(frozen=True, eq=False)
class Response:
    """Row i is the cell [low, high) around `y`, of weight `w`. A censored row's `y` only stands in for it."""

    y: Array
    low: Array
    high: Array
    w: Array
    censored: Array
    step: float
    #: The names of 0 and 1, where the response has two values.
    labels: tuple[str, str] | None = None
    name: str = "y"
    _linked: dict[Link, LinkedCells] = field(default_factory=dict, repr=False)

    @cached_property
    def n(self) -> float:
        return float(self.w.sum())

    @cached_property
    def log_widths(self) -> float:
        """Σ weight·ln(step) over the uncensored rows: what `loglik` leaves out of the log probability."""
        return float(self.w[~self.censored].sum() * np.log(self.step)) if self.step else 0.0

    @cached_property
    def any_censored(self) -> bool:
        return bool(self.censored.any())

    def take(self, rows: Array | slice) -> Response:
        parts = {name: getattr(self, name)[rows] for name in ("y", "low", "high", "w", "censored")}
        return replace(self, **parts, _linked={})

    @ignoring_overflow()
    def cells(self, link: Link) -> LinkedCells:
        if link not in self._linked:
            u, low, high = (linked(link, values) for values in (self.y, self.low, self.high))
            slope = np.zeros(len(u)) if link == "identity" else -np.log(self.y)
            if link == "logit":
                slope -= np.log1p(-self.y)
            width = self.step * np.exp(slope)
            # The difference of the ends would cancel in a narrow cell, where the slope is as good.
            ends = (width > 1e-5) & (link != "identity")
            width = np.where(self.censored, np.inf, np.where(ends, high - low, width))
            stretch = np.where(ends, np.log(width / self.step), slope)
            self._linked[link] = LinkedCells(np.where(ends, low / 2 + high / 2, u), width, stretch)
        return self._linked[link]

    def rough(self, link: Link) -> Array:
        """A finite value on the link's scale for every row: good for starts and scales, not for fits."""
        margin = self.step / 4
        if link == "identity":
            return self.y
        u = linked(link, np.clip(self.y, margin, 1 - margin if link == "logit" else np.inf))
        return np.nan_to_num(u, neginf=u[np.isfinite(u)].min(initial=0), posinf=u[np.isfinite(u)].max(initial=0))

    def centre_and_spread(self, link: Link) -> tuple[float, float]:
        """The median and a positive spread on the link's scale. The response is sorted."""
        u = self.rough(link)
        low, centre, high = weighted_quantiles(u, self.w, [0.05, 0.5, 0.95])
        return float(centre), float((high - low) / 3.29 or (u[-1] - u[0]) / 4 or 1.0)


@dataclass(frozen=True, eq=False)
class Rows:
    """Complete rows, in the order of the response."""

    response: Response
    predictors: Columns

    def __len__(self) -> int:
        return len(self.response.y)

    def thinned(self, most: int) -> Rows:
        """At most so many rows, evenly spread over the ranks of the response."""
        if len(self) <= most:
            return self
        rows = ((np.arange(most) + 0.5) * len(self) / most).astype(int)
        return Rows(self.response.take(rows), {name: subset(x, rows) for name, x in self.predictors.items()})
