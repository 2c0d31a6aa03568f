"""Samples like the user's, drawn from a fitted law, and the distances of their CDFs from a batch of fits.

Few rows without ties are drawn one by one. Any others are drawn as counts in cells, which rounds and censors them as
the data were, at a cost that does not grow with their number.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from mdlsel.arrays import Array
from mdlsel.engine.models import as_recorded
from mdlsel.families.distribution import Distribution
from mdlsel.families.special import log_between, logsumexp
from mdlsel.fitting.batch import Batch
from mdlsel.sample.empirical import Empirical
from mdlsel.sample.sample import UNLIMITED, Sample
from mdlsel.sample.summary import Points, Summary

MOST_ROWS = 5000
_BODY_CELLS, _TAIL_CELLS = 400, 30


@dataclass(frozen=True, eq=False)
class Rows:
    """Each sample is a row of sorted values."""

    sample: Sample
    law: Distribution
    batch: Batch

    @property
    def observed(self) -> Array:
        exact = self.sample.summary.exact
        return np.repeat(exact.x, np.rint(exact.w).astype(int))

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        size = round(self.sample.rows)
        return np.sort(as_recorded(self.law, self.sample).rvs(count * size, rng).reshape(count, size))

    def terms(self, data: Array, t: Array) -> tuple[Array, Array]:
        """The log-likelihood of each row, and its weight."""
        logs = self.batch.log_density(data, t)
        return logs if self.sample.window is None else logs - self._window(t)[2], np.ones(1)

    def _window(self, t: Array) -> tuple[tuple[Array, Array], tuple[Array, Array], Array]:
        assert self.sample.window is not None
        low, high = (self.batch.log_tails_before(end, t) for end in self.sample.window.T)
        return low, high, log_between(low, high)

    def summary(self, values: Array) -> Summary:
        return Summary.of(values)

    def distances(self, data: Array, t: Array) -> Array:
        """D, W² and A² in their textbook forms (Stephens 1974)."""
        n, tails = data.shape[1], self.batch.log_tails_before(data, t)
        if self.sample.window is not None:
            low, high, kept = self._window(t)
            tails = log_between(low, tails) - kept, log_between(tails, high) - kept
        # A fitted bound sits on the outermost row, whose tail of 0 would make every A² infinite.
        floor = -math.log(2 * n) if any(axis.prior == "edge" for axis in self.batch.family.axes) else -700
        odd = np.arange(1.0, 2 * n, 2)
        gaps = np.exp(tails[0]) - odd / (2 * n)
        logs = np.maximum(tails[0], floor) @ odd + np.maximum(tails[1], floor) @ odd[::-1]
        return np.column_stack([np.abs(gaps).max(1) + 0.5 / n, (gaps * gaps).sum(1) + 1 / (12 * n), -n - logs / n])


@dataclass(frozen=True, eq=False)
class Counts:
    """Each sample is a row of counts: the values in each cell, then the rows censored at the start of each."""

    sample: Sample
    batch: Batch
    edges: Array
    #: Which cells lie in the window.
    open: Array
    observed: Array

    @staticmethod
    def of(sample: Sample, law: Distribution, batch: Batch) -> Counts:
        summary, step = sample.summary, sample.step
        tail = np.geomspace(min(0.1 / sample.n, 1e-4), 1 / _BODY_CELLS, _TAIL_CELLS, endpoint=False)
        shares = np.concatenate([tail, np.arange(1, _BODY_CELLS) / _BODY_CELLS, 1 - tail])
        ends = as_recorded(law, sample).ppf(shares)
        ends = np.concatenate([ends, ends - step, summary.above.x[-1:]])
        cuts = np.empty(0) if sample.window is None else sample.window.ravel()
        low, high = cuts[[0, -1]] if len(cuts) else UNLIMITED
        if step:
            ends = summary.exact.x[0] + step * (np.rint((ends - summary.exact.x[0]) / step) + 0.5)
        ends = ends[(ends > low) & (ends < high) & ~(np.abs(ends[:, None] - cuts) < step / 4).any(1)]
        edges = np.unique(np.concatenate([ends, cuts, [low, high]]))
        is_open = (
            np.ones(len(edges) - 1, bool) if not len(cuts) else np.searchsorted(cuts, edges[:-1], "right") % 2 == 1
        )
        values = Empirical.of(replace(sample, summary=replace(summary, above=Points())))
        counts = np.diff(values.share_below(edges[1:-1]), prepend=0, append=1) * values.n
        if sample.censored:
            start = np.clip(np.searchsorted(edges, summary.above.x + 0.51 * step, "right") - 1, 0, len(counts) - 1)
            counts = np.append(counts, np.bincount(start, summary.above.w, len(counts)))
        return Counts(sample, batch, edges, is_open, counts)

    def _log_shares(self, t: Array) -> Array:
        lower, upper = self.batch.log_tails_before(self.edges, t)
        logs = log_between((lower[:, :-1], upper[:, :-1]), (lower[:, 1:], upper[:, 1:]))
        if self.sample.window is None:
            return logs
        logs = np.where(self.open, logs, -np.inf)
        return logs - logsumexp(logs, 1)[:, None]

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        """Censoring is independent of the value, and follows its own Kaplan–Meier estimate."""
        shares = np.nan_to_num(np.exp(self._log_shares(self.batch.centre[None])[0]))
        if self.sample.censored:
            values, censored = np.split(self.observed, 2)
            hazard = np.nan_to_num(censored / _from_here_on(values + censored))
            followed = np.cumprod(1 - hazard)
            shares = np.append(shares * followed, _from_here_on(shares) * -np.diff(followed, prepend=1))
        return rng.multinomial(round(self.sample.rows), shares / shares.sum(), count).astype(float)

    def terms(self, data: Array, t: Array) -> tuple[Array, Array]:
        logs = self._log_shares(t)
        if self.sample.censored:
            logs = np.hstack([logs, np.log(_from_here_on(np.exp(logs)))])
        return np.where(data > 0, logs, 0), data

    def summary(self, counts: Array) -> Summary:
        low, high, step = self.edges[:-1], self.edges[1:], self.sample.step
        single = high - low < 1.5 * step
        middle = np.rint(high - step / 2) if self.sample.whole else high - step / 2
        low, high = np.where(single, middle, low), np.where(single, middle, high)
        if self.sample.censored:
            low, high = np.append(low, self.edges[:-1]), np.append(high, np.full(len(high), np.inf))
        return Summary.of(low, high, counts)

    def distances(self, data: Array, t: Array) -> Array:
        """The forms for grouped data, at the edges of the cells (Choulakian, Lockhart and Stephens 1994)."""
        n, shares = self.sample.rows, np.nan_to_num(np.exp(self._log_shares(t)))
        below, above = np.cumsum(shares, 1)[:, :-1], _from_here_on(shares)[:, 1:]
        if self.sample.censored:
            values, censored = np.split(data, 2, axis=1)
            at_risk = _from_here_on(values + censored) - censored
            own = np.cumprod(1 - np.nan_to_num(values / at_risk), 1)[:, :-1]
            # Unweighted, the last few rows at risk would decide every statistic.
            followed = np.cumprod(1 - np.nan_to_num(censored / (at_risk + censored)), 1)[:, :-1]
            gaps = (own - above) * np.sqrt(followed)
        else:
            gaps = np.cumsum(data, 1)[:, :-1] / n - below
        squares = n * gaps * gaps * (shares[:, :-1] + shares[:, 1:]) / 2
        weighted = squares / np.maximum(below * above, 0.01 / n)  # a fitted bound can lie within the cells
        return np.column_stack([np.abs(gaps).max(1, initial=0), squares.sum(1), weighted.sum(1)])


def _from_here_on(values: Array) -> Array:
    return np.cumsum(values[..., ::-1], -1)[..., ::-1]


def replicas_of(sample: Sample, law: Distribution, batch: Batch) -> Rows | Counts:
    """Rows, where they are few, and rounding would move none by over a tenth of the way to the next."""
    x, half = sample.summary.exact.x, sample.step / 2
    if sample.rows > MOST_ROWS or sample.censored or (sample.window is not None and len(sample.window) > 1):
        return Counts.of(sample, law, batch)
    if half and (law.discrete or np.exp(as_recorded(law, sample).log_cells(x - half, x + half).max()) * sample.n > 0.2):
        return Counts.of(sample, law, batch)
    return Rows(sample, law, batch)
