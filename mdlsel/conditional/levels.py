"""The rows as ranges of levels under a reference, and their likelihood when it is tilted."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mdlsel.arrays import Array
from mdlsel.conditional.laws import Law
from mdlsel.conditional.likelihood import Channels, tails_before
from mdlsel.conditional.rows import Response
from mdlsel.conditional.segments import FURTHEST, Tilted, functions_at
from mdlsel.families.distribution import level, level_tails
from mdlsel.families.special import log_between

#: A range narrower than this is taken at its middle.
_NARROW = 0.03
_CHUNK = 2048


@dataclass(frozen=True, eq=False)
class Levels:
    basis: str
    low: Array
    high: Array
    w: Array

    @staticmethod
    def under(law: Law, channels: Channels, response: Response, basis: str) -> Levels:
        def at(y: Array) -> Array:
            return np.clip(np.nan_to_num(level(tails_before(law, channels, y))), -FURTHEST, FURTHEST)

        low = at(response.low)
        return Levels(basis, low, at(response.high) if response.step or response.any_censored else low, response.w)

    @cached_property
    def _pools(self) -> tuple[Levels, Array | slice]:
        """Fewer ranges, each the mean of some that nearly coincide, and every row's place among them."""
        if len(self.w) <= _CHUNK:
            return self, slice(None)
        low, high = (np.rint(50 * np.arcsinh(end)) for end in (self.low, self.high))
        places = np.unique(10_000 * low + high, return_inverse=True)[1]
        w = np.bincount(places, self.w)
        low, high = (np.bincount(places, self.w * end) / w for end in (self.low, self.high))
        return Levels(self.basis, low, high, w), places

    @property
    def pooled(self) -> Levels:
        """Enough to fit a tilt that is the same in every row, at a cost that doesn't grow with the rows."""
        return self._pools[0]

    @cached_property
    def _wide(self) -> Array:
        return np.flatnonzero(self.high - self.low > _NARROW)

    @cached_property
    def _middles(self) -> Array:
        return functions_at(self.basis, self.low / 2 + self.high / 2)

    def tilted(self, weights: Array) -> tuple[Array, Array]:
        """The logarithm of each row's probability over the reference's, and its derivatives by λ."""
        steady = weights.shape[1] == 1
        log_p, scores = np.einsum("ji,ji->i", weights, self._middles), self._middles.copy()
        for start in range(0, len(self._wide), _CHUNK):
            rows = self._wide[start : start + _CHUNK]
            low, high = self.low[rows], self.high[rows]
            logs, scores[:, rows] = Tilted(self.basis, weights if steady else weights[:, rows]).between(low, high)
            log_p[rows] = logs - log_between(level_tails(low), level_tails(high))
        for start in range(0, weights.shape[1], _CHUNK):
            part = slice(None) if steady else slice(start, start + _CHUNK)
            whole, means = Tilted(self.basis, weights[:, part]).between()
            log_p[part] -= whole
            scores[:, part] -= means
        return log_p, scores

    def scores(self, weights: Array) -> Array:
        """Good enough to screen with: where the tilt is the same in every row, those of each row's pool."""
        pooled, places = self._pools if weights.shape[1] == 1 else (self, slice(None))
        return pooled.tilted(weights)[1][:, places]

    def gain(self, weights: Array) -> float:
        """The log-likelihood less the reference's, over every row."""
        if weights.shape[1] > 1:
            return float(self.w @ self.tilted(weights)[0])
        law, wide = Tilted(self.basis, weights), self._wide
        log_p = law.log_ratio(self.low / 2 + self.high / 2)
        low, high = self.low[wide], self.high[wide]
        log_p[wide] = log_between(law.log_tails(low), law.log_tails(high)) - log_between(
            level_tails(low), level_tails(high)
        )
        return float(self.w @ log_p)
