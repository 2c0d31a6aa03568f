"""The sample's own distribution, which owes nothing to a model."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import special as sp

from mdlsel.arrays import Array, Real, ignoring_overflow
from mdlsel.messages import MdlselError
from mdlsel.sample.sample import UNLIMITED, Limits, Sample
from mdlsel.sample.summary import Points

_TURNBULL_STEPS = 400
#: A thinned distribution keeps a value every 0.5% of the rows, and every 4% of the way to either end.
_BODY_KNOTS, _TAIL_GROWTH = 200, 1.04


@dataclass(frozen=True, eq=False)
class Empirical:
    """The share `cdf` of the recorded rows lies at or below each of the sorted values `x`.

    It is Kaplan and Meier's (1958) estimate under right censoring, and Turnbull's (1976) under any other.
    """

    x: Array
    cdf: Array
    #: The independent rows that would have shown a value at `x`: all of them, less those censored before it.
    exposure: Array
    #: Whether each value's share is spread evenly back to the value before it, over rows that are not listed.
    spread: Array
    step: float = 0.0
    window: Limits = UNLIMITED
    #: False for Turnbull's estimate, whose error is larger than `exposure` implies.
    counted: bool = True

    @staticmethod
    @ignoring_overflow()
    def of(sample: Sample) -> Empirical:
        summary = sample.summary
        window = UNLIMITED if sample.window is None else (float(sample.window[0, 0]), float(sample.window[-1, 1]))
        if len(summary.below.x) or len(summary.between):
            x, cdf = _turnbull(sample)
            return Empirical(
                x, cdf, np.full(len(x), sample.n), np.zeros(len(x), bool), sample.step, window, counted=False
            )
        x, cdf, exposure = _kaplan_meier(summary.exact, summary.above, sample.inflation)
        nodes = np.zeros(len(x), bool) if summary.exact.recorded is None else ~summary.exact.recorded
        if nodes.any():  # about half of the rows that a quadrature node stands for lie below it
            nodes[[0, -1]] = False
            cdf = cdf - nodes * np.diff(cdf, prepend=0) / 2
        return Empirical(x, cdf, exposure, nodes, sample.step, window)

    @property
    def n(self) -> float:
        return float(self.exposure[0])

    def _share_before(self, index: Real) -> Array:
        return np.where(np.greater(index, 0), self.cdf[np.subtract(index, 1)], 0.0)

    def share_up_to(self, x: Real) -> Array:
        return self._share(x, np.searchsorted(self.x, x, "right"))

    def share_below(self, x: Real) -> Array:
        return self._share(x, np.searchsorted(self.x, x, "left"))

    def _share(self, x: Real, passed: Real) -> Array:
        spread = self.spread[np.minimum(passed, len(self.x) - 1)]
        listed = self._share_before(passed)
        return np.where(spread, np.interp(x, self.x, self.cdf), listed) if spread.any() else listed

    def exposure_at(self, x: Real) -> Array:
        """0 beyond the last value, if censored rows are all that is left there."""
        last = self.exposure[-1] if self.cdf[-1] > 1 - 1e-12 else 0.0
        index = np.searchsorted(self.x, x)
        return np.where(index < len(self.x), self.exposure[np.minimum(index, len(self.x) - 1)], last)

    def quantile(self, p: Real) -> Array:
        """The smallest value whose share reaches p. NaN where censoring hides it."""
        index = np.searchsorted(self.cdf, np.multiply(p, 1 - 1e-12))
        listed = np.minimum(index, len(self.x) - 1)
        found = self.x[listed]
        if self.spread[listed].any():
            back = np.where(self.spread[listed], np.maximum(found - np.interp(p, self.cdf, self.x), 0), 0)
            found = found - (self.step * np.floor(back / self.step) if self.step else back)
        return np.where(index < len(self.x), found, np.nan)

    def quantile_limits(self, p: float, confidence: Array) -> Array:
        """Values that the population's quantile lies below with these confidences; infinite beyond the rows.

        They are order statistics, whose ranks follow from the binomial law. Censoring lowers the number of rows
        (Peto et al. 1977).
        """
        own = self.quantile(p)
        rows = float(self.exposure[-1] if np.isnan(own) else self.exposure_at(own))
        ranks = _binomial_quantile(confidence, rows, p) + (confidence > 0.5)
        limits = np.where(ranks > rows, np.nan, self.quantile(ranks / rows))
        return np.where(ranks < 1, -np.inf, np.where(np.isnan(limits), np.inf, limits))

    def thinned(self) -> Empirical:
        """At most about 1,500 of the values, with their exact shares. Both sides of a large jump are among them."""
        tail = _TAIL_GROWTH ** np.arange(math.log(max(self.n, 2) / 8, _TAIL_GROWTH)) / self.n
        shares = np.concatenate([tail, np.arange(1, _BODY_KNOTS) / _BODY_KNOTS, 1 - tail]) * self.cdf[-1]
        index = np.minimum(np.searchsorted(self.cdf, shares * (1 - 1e-12)), len(self.x) - 1)
        jumps = index[self.cdf[index] - self._share_before(index) > 1 / _BODY_KNOTS]
        kept = np.unique(np.concatenate([[0, len(self.x) - 1], index, np.maximum(jumps - 1, 0)]))
        spread = self.spread[kept] | (np.diff(kept, prepend=0) > 1)
        return replace(self, x=self.x[kept], cdf=self.cdf[kept], exposure=self.exposure[kept], spread=spread)

    def record(self) -> dict[str, Any]:
        """Plain JSON, as a model file keeps it."""
        same = (self.exposure == self.n).all()
        return {
            "x": self.x.tolist(),
            "cdf": self.cdf.tolist(),
            "exposure": self.n if same else self.exposure.tolist(),
            "spread": self.spread.astype(int).tolist(),
            "step": self.step,
            "window": [end if math.isfinite(end) else None for end in self.window],
            "counted": self.counted,
        }

    @staticmethod
    def from_record(record: Mapping[str, Any]) -> Empirical:
        damaged = MdlselError("the record of the fitted rows is damaged")
        try:
            x, cdf, spread = np.array([record["x"], record["cdf"], record["spread"]], dtype=float)
            exposure = np.broadcast_to(np.array(record["exposure"], dtype=float), x.shape)
            low, high = (
                end if own is None else float(own) for own, end in zip(record["window"], UNLIMITED, strict=True)
            )
            step, counted = float(record["step"]), bool(record["counted"])
        except (KeyError, TypeError, ValueError, OverflowError) as error:
            raise damaged from error
        if x.ndim != 1 or not len(x) or not np.isfinite([x, cdf, exposure]).all() or not 0 <= step < math.inf:
            raise damaged
        if (np.diff(x) <= 0).any() or (np.diff(cdf, prepend=0, append=1) < 0).any() or (exposure <= 0).any():
            raise damaged
        return Empirical(x, cdf, exposure, spread != 0, step, (low, high), counted)


def _kaplan_meier(exact: Points, above: Points, inflation: float) -> tuple[Array, Array, Array]:
    if not len(above.x):
        cdf = np.cumsum(exact.w)
        rows = cdf[-1]
        cdf /= rows
        return exact.x, cdf, np.broadcast_to(rows / inflation, cdf.shape)
    later = np.append(np.cumsum(above.w[::-1])[::-1], 0)[np.searchsorted(above.x, exact.x)]
    at_risk = np.cumsum(exact.w[::-1])[::-1] + later
    survival = np.cumprod(np.maximum(1 - exact.w / at_risk, 0))
    return exact.x, 1 - survival, at_risk / np.concatenate([[1.0], survival[:-1]]) / inflation


def _turnbull(sample: Sample) -> tuple[Array, Array]:
    """The self-consistent shares, each placed at the upper end of its innermost interval."""
    cells = sample.fine
    low, high = np.concatenate([np.nextafter(cells.x, -np.inf), cells.low]), np.concatenate([cells.x, cells.high])
    w, ends = cells.intervals[2] / cells.n, np.unique(high)
    # An end is innermost if some interval starts between the previous end and it.
    ends = ends[np.unique(np.searchsorted(ends, low, "right"))]
    first, last = np.searchsorted(ends, low, "right"), np.searchsorted(ends, high, "right")
    shares, size = np.full(len(ends), 1 / len(ends)), len(ends) + 1
    for _ in range(_TURNBULL_STEPS):
        total = np.concatenate([[0.0], np.cumsum(shares)])
        pull = w / np.maximum(total[last] - total[first], 1e-300)
        shares = shares * np.maximum(np.cumsum(np.bincount(first, pull, size) - np.bincount(last, pull, size))[:-1], 0)
    seen = np.isfinite(ends)
    return ends[seen], np.minimum(np.cumsum(shares), 1)[seen]


def _binomial_quantile(confidence: Array, rows: float, p: float) -> Array:
    """The least count whose binomial CDF reaches each confidence. `rows` need not be whole."""
    low, high = np.full(confidence.shape, -1.0), np.full(confidence.shape, float(math.ceil(rows)))
    while (high - low > 1).any():
        middle = np.ceil((low + high) / 2)
        reached = ~(sp.betainc(rows - middle, middle + 1, 1 - p) < confidence)
        low, high = np.where(reached, low, middle), np.where(reached, middle, high)
    return high
