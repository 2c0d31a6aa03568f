"""References that owe nothing to the candidates: a logistic law on one of a few scales."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from mdlsel.arrays import Array, weighted_quantiles
from mdlsel.families.distribution import Distribution, level_tails
from mdlsel.families.special import Tails, softplus
from mdlsel.sample.sample import Limits, Sample


@dataclass(frozen=True, eq=False)
class Anchor(Distribution):
    """The law under which (y - centre) / width is standard logistic.

    y is ln(x - low) - ln(high - x), less the terms of infinite ends. Without a finite end it is x itself, or with a
    `unit`, asinh((x - origin) / unit), whose tails are powers.
    """

    centre: float = 0.0
    width: float = 1.0
    low: float = -math.inf
    high: float = math.inf
    origin: float = 0.0
    unit: float = 0.0

    @property
    def name(self) -> str:
        ends = math.isfinite(self.low) + math.isfinite(self.high)
        return ("heavy-tailed logistic" if self.unit else "logistic", "log-logistic", "logit-logistic")[ends]

    def scale(self, x: Array) -> tuple[Array, Array]:
        """y, and ln dy/dx."""
        if self.unit:
            ratio = (x - self.origin) / self.unit
            far = np.sign(ratio) * (np.log(np.abs(x / 2 - self.origin / 2)) + math.log(4) - math.log(self.unit))
            y = np.where(np.isinf(ratio), far, np.arcsinh(ratio))
            return y, -np.log(np.hypot(self.unit, x - self.origin))
        if math.isinf(self.low) and math.isinf(self.high):
            return x, np.zeros(x.shape)
        above = np.log(np.maximum(x - self.low, 0)) if math.isfinite(self.low) else 0.0
        below = np.log(np.maximum(self.high - x, 0)) if math.isfinite(self.high) else 0.0
        span = self.high - self.low
        return above - below, (math.log(span) if math.isfinite(span) else 0.0) - above - below

    def log_density(self, x: Array) -> Array:
        y, stretch = self.scale(x)
        t = np.abs(y - self.centre) / self.width
        return np.where(np.isinf(y), -np.inf, stretch - math.log(self.width) - t - 2 * np.log1p(np.exp(-t)))

    def log_tails(self, x: Array) -> Tails:
        t = (self.scale(x)[0] - self.centre) / self.width
        return -softplus(-t), -softplus(t)

    def at_levels(self, levels: Array) -> Array:
        y = self.centre + self.width * logits(levels)
        if self.unit:
            return self.origin + self.unit * np.sinh(y)
        if math.isfinite(self.high - self.low):
            nearer = (self.high - self.low) * np.exp(-softplus(np.abs(y)))
            return np.where(y < 0, self.low + nearer, self.high - nearer)
        if math.isfinite(self.low):
            return self.low + np.exp(y)
        return self.high - np.exp(-y) if math.isfinite(self.high) else y

    def support(self) -> tuple[float, float]:
        return self.low, self.high


def logits(levels: Array) -> Array:
    lower, upper = level_tails(levels)
    return lower - upper


def anchor_scores(levels: Array) -> Array:
    """The derivatives of any anchor's log-density by its centre (in widths) and by the logarithm of its width."""
    t = logits(levels)
    return np.column_stack([np.tanh(t / 2), t * np.tanh(t / 2) - 1])


def anchors(sample: Sample, limits: Limits) -> list[Anchor]:
    """The anchors that suit a law within these limits, matched to the sample's quantiles. The first is heavy-tailed."""
    x, w = sample.medium.typical
    scales = [Anchor(origin=float(weighted_quantiles(x, w, 0.5)), unit=sample.spread), Anchor()]
    low, high = limits
    if math.isfinite(low) or math.isfinite(high):
        scales.append(Anchor(low=low, high=high))
    if low == 0 and math.isinf(high) and sample.extent[1] <= 1:
        scales.append(Anchor(low=0.0, high=1.0))
    quantiles = weighted_quantiles(x, w, [0.1, 0.25, 0.5, 0.75, 0.9])
    found = []
    for scale in scales:
        y = scale.scale(np.clip(quantiles, scale.low + sample.step / 4, scale.high - sample.step / 4))[0]
        # A logistic's deciles lie 4.39 widths apart, and its quartiles 2.2.
        width = float((y[4] - y[0]) / 4.39 + (y[3] - y[1]) / 2.2) / 2
        width = width or (sample.spread if scale.name == "logistic" else 1.0) / 2
        if math.isfinite(width):
            centre = float(y[1] / 4 + y[2] / 2 + y[3] / 4)
            found.append(Anchor(centre, width, scale.low, scale.high, scale.origin, scale.unit))
    return found
