"""The likelihood of a mixture of normals, with its exact first and second derivatives.

The coordinates are the logits of the weights against the first, then the means, then the log standard deviations.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from mdlsel.arrays import Array
from mdlsel.families.special import log_between, logsumexp, normal_logpdf, normal_tails
from mdlsel.fitting.newton import Local


def unpack(t: Array) -> tuple[Array, Array, Array]:
    """Log weights, means and log standard deviations, along the last axis."""
    size = (t.shape[-1] + 1) // 3
    logits = np.concatenate([np.zeros((*t.shape[:-1], 1)), t[..., : size - 1]], axis=-1)
    return logits - logsumexp(logits, -1)[..., None], t[..., size - 1 : -size], t[..., -size:]


def pack(weights: Array, means: Array, sds: Array) -> Array:
    return np.concatenate([np.log(weights[..., 1:] / weights[..., :1]), means, np.log(sds)], axis=-1)


@dataclass(frozen=True, eq=False)
class MixtureSurface:
    """Rows at the points `y` with the weights `w`, and rows in the intervals [low, high), within a window."""

    y: Array
    w: Array
    low: Array
    high: Array
    interval_w: Array
    window: Array | None

    def __call__(self, t: Array) -> Array:
        log_weights, means, log_sds = (each[..., None] for each in unpack(t))
        scale = np.exp(-log_sds)
        total = logsumexp(log_weights - log_sds + normal_logpdf((self.y - means) * scale), -2) @ self.w
        if len(self.low):
            cells = _log_cells((self.low - means) * scale, (self.high - means) * scale)
            total = total + logsumexp(log_weights + cells, -2) @ self.interval_w
        if self.window is not None:
            pieces = _log_cells((self.window[:, 0] - means) * scale, (self.window[:, 1] - means) * scale)
            total = total - self._n * logsumexp(logsumexp(log_weights + pieces, -1), -1)
        return np.where(total < np.inf, total, -np.inf)

    @property
    def _n(self) -> float:
        return float(self.w.sum() + self.interval_w.sum())

    def _rows(self, t: Array) -> tuple[Array, Array, Array]:
        """Each row's weight, and for each component its log probability and its moments of orders 1 to 4."""
        _, means, log_sds = (each[:, None] for each in unpack(t))
        scale = np.exp(-log_sds)
        z = (self.y - means) * scale
        square = z * z
        parts = [(self.w, normal_logpdf(z) - log_sds, np.array([z, square, square * z, square * square]))]
        if len(self.low):
            parts.append((self.interval_w, *_cut_moments((self.low - means) * scale, (self.high - means) * scale)))
        if self.window is not None:  # one more row, whose weight is -n
            log_p, moments = _cut_moments((self.window[:, 0] - means) * scale, (self.window[:, 1] - means) * scale)
            whole = logsumexp(log_p, -1)[:, None]
            parts.append((np.array([-self._n]), whole, (moments * np.exp(log_p - whole)).sum(-1, keepdims=True)))
        w, log_p, moments = (np.concatenate(each, axis=-1) for each in zip(*parts, strict=True))
        return w, log_p, moments

    def scores(self, t: Array) -> Array:
        return self._derivatives(t)[0]

    def _derivatives(self, t: Array) -> tuple[Array, Array, Array, Array, float]:
        log_weights, _, log_sds = unpack(t)
        w, log_p, moments = self._rows(t)
        log_p += log_weights[:, None]
        each = logsumexp(log_p)
        shares = np.exp(log_p - each)
        moments = np.where(shares > 0, moments * shares, 0.0)
        by_weight = shares[1:] - np.exp(log_weights[1:, None])
        scores = np.concatenate([by_weight, moments[0] * np.exp(-log_sds)[:, None], moments[1] - shares])
        return scores, w, shares @ w, moments @ w, float(each @ w)

    def local(self, t: Array) -> Local:
        """Louis's (1982) identity: the information is Σ score·scoreᵀ less the second derivatives of P over P."""
        log_weights, _, log_sds = unpack(t)
        weights, scale, size = np.exp(log_weights), np.exp(-log_sds), len(log_sds)
        scores, w, m0, (m1, m2, m3, m4), value = self._derivatives(t)
        against = (np.eye(size) - weights)[:, 1:]  # the derivatives of each log weight
        second, means, sds = np.zeros((len(t), len(t))), np.arange(size - 1, 2 * size - 1), np.arange(-size, 0)
        second[means, means], second[sds, sds] = (m2 - m0) * scale**2, m4 - 4 * m2 + m0
        second[means, sds] = second[sds, means] = (m3 - 3 * m1) * scale
        cross = np.concatenate([against * (m1 * scale)[:, None], against * (m2 - m0)[:, None]])
        second[size - 1 :, : size - 1], second[: size - 1, size - 1 :] = cross, cross.T
        second[: size - 1, : size - 1] = (against.T * (m0 - m0.sum() * weights)) @ against
        usable = bool(np.isfinite(value))
        return Local(t, value if usable else -np.inf, scores @ w, (scores * w) @ scores.T - second, usable)


def _log_cells(low: Array, high: Array) -> Array:
    return log_between(normal_tails(low), normal_tails(high))


def _cut_moments(low: Array, high: Array) -> tuple[Array, Array]:
    """The log probability of [low, high) under the standard normal, and its first four moments there."""
    log_p = _log_cells(low, high)
    at_low, at_high = np.exp(normal_logpdf(low) - log_p), np.exp(normal_logpdf(high) - log_p)
    low, high = np.where(np.isfinite(low), low, 0), np.where(np.isfinite(high), high, 0)
    moments = [np.zeros_like(log_p), np.ones_like(log_p)]
    for order in range(4):
        moments.append(order * moments[-2] + at_low - at_high)
        at_low, at_high = at_low * low, at_high * high
    return log_p, np.array(moments[2:])
