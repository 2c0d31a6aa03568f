"""References that owe nothing to the candidates: a logistic or a normal law on one of a few scales."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import special as sp

from mdlsel.arrays import Array, Real, weighted_quantiles
from mdlsel.families.distribution import Distribution, level_tails
from mdlsel.families.special import Tails, normal_logpdf, normal_tails, softplus
from mdlsel.sample.sample import Limits, Sample


@dataclass(frozen=True, eq=False)
class Anchor(Distribution):
    """The law under which (y - centre) / width is standard logistic, or standard normal.

    y is ln(x - low) - ln(high - x), less the terms of infinite ends. Without a finite end it is x itself, or with a
    `unit`, asinh((x - origin) / unit).
    """

    centre: float = 0.0
    width: float = 1.0
    low: float = -math.inf
    high: float = math.inf
    origin: float = 0.0
    unit: float = 0.0
    normal: bool = False

    @property
    def _ends(self) -> int:
        return math.isfinite(self.low) + math.isfinite(self.high)

    @property
    def name(self) -> str:
        prefix = ("sinh-" if self.unit else "", "log-", "bounded ")[self._ends]
        return prefix + ("normal" if self.normal else "logistic")

    @property
    def power_tailed(self) -> bool:
        return not self.normal and (self._ends == 1 or self.unit > 0)

    def scale(self, x: Array) -> tuple[Array, Array]:
        """y, and ln dy/dx."""
        if self.unit:
            ratio = (x - self.origin) / self.unit
            far = np.sign(ratio) * (np.log(np.abs(x / 2 - self.origin / 2)) + math.log(4) - math.log(self.unit))
            return np.where(np.isinf(ratio), far, np.arcsinh(ratio)), -np.log(np.hypot(self.unit, x - self.origin))
        if not self._ends:
            return x, np.zeros(x.shape)
        above = np.log(np.maximum(x - self.low, 0)) if math.isfinite(self.low) else np.zeros(x.shape)
        below = np.log(np.maximum(self.high - x, 0)) if math.isfinite(self.high) else np.zeros(x.shape)
        return above - below, (math.log(self.high - self.low) if self._ends == 2 else 0.0) - above - below

    def log_density(self, x: Array) -> Array:
        y, stretch = self.scale(x)
        t = np.abs(y - self.centre) / self.width
        kernel = normal_logpdf(t) if self.normal else -t - 2 * np.log1p(np.exp(-t))
        return np.where(np.isinf(y), -np.inf, stretch - math.log(self.width) + kernel)

    def log_tails(self, x: Array) -> Tails:
        t = (self.scale(x)[0] - self.centre) / self.width
        return normal_tails(t) if self.normal else (-softplus(-t), -softplus(t))

    def scores(self, x: Array) -> Array:
        """The derivatives of the log-density by the centre (in widths) and by the logarithm of the width."""
        t = (self.scale(x)[0] - self.centre) / self.width
        pull = t if self.normal else np.tanh(t / 2)
        return np.array([pull, t * pull - 1])

    def at_levels(self, levels: Array) -> Array:
        lower, upper = level_tails(levels)
        t = -np.sign(levels) * sp.ndtri_exp(np.minimum(lower, upper)) if self.normal else lower - upper
        y = self.centre + self.width * t
        if self.unit:
            return self.origin + self.unit * np.sinh(y)
        if self._ends == 2:
            nearer = (self.high - self.low) * sp.expit(-np.abs(y))
            return np.where(y < 0, self.low + nearer, self.high - nearer)
        if math.isfinite(self.low):
            return self.low + np.exp(y)
        return self.high - np.exp(-y) if self._ends else y

    def support(self) -> tuple[float, float]:
        return self.low, self.high


def logistic_anchor(sample: Sample) -> Anchor:
    return _matched(Anchor(), sample)


def anchors(sample: Sample, limits: Limits) -> list[Anchor]:
    """The anchors that suit a law within these limits. The sinh-logistic can describe any sample."""
    scales = [Anchor(), Anchor(origin=float(_quantiles(sample, 0.5)), unit=sample.spread)]
    low, high = limits
    if math.isfinite(low) or math.isfinite(high):
        scales.append(Anchor(low=low, high=high))
    if low == 0 and math.isinf(high) and sample.extent[1] <= 1:
        scales.append(Anchor(low=0.0, high=1.0))
    scales += [replace(scale, normal=True) for scale in scales if scale.power_tailed]
    return [_matched(scale, sample) for scale in scales]


def snug_anchor(sample: Sample) -> tuple[Anchor, float] | None:
    """An anchor that ends where the data do, and the nats for its two ends: each is known to a gap between rows."""
    x = sample.fine.x
    if sample.censored or len(x) < 8:
        return None
    gaps = np.maximum([x[3] / 3 - x[0] / 3, x[-1] / 3 - x[-4] / 3], sample.step)
    low, high = (x[0] - gaps[0], x[-1] + gaps[1]) + np.array([1, -1]) * sample.step / 2
    anchor = _matched(Anchor(low=float(low), high=float(high)), sample)
    # A width above 1 would put a pole at each end, where there is no row.
    return replace(anchor, width=min(anchor.width, 0.95)), float(
        np.sum(1 + np.log1p((sample.spread + x[-1] / 2 - x[0] / 2) / gaps))
    )


def _quantiles(sample: Sample, shares: Real) -> Array:
    """A round share often falls exactly between two rows, where rounding errors would choose between them."""
    return weighted_quantiles(*sample.medium.typical, shares - 1e-10)


def _matched(scale: Anchor, sample: Sample) -> Anchor:
    """The anchor on this scale that has about the sample's quartiles and deciles."""
    shares = np.array([0.1, 0.25, 0.5, 0.75, 0.9])
    quantiles = _quantiles(sample, shares)
    y = scale.scale(np.clip(quantiles, scale.low + sample.step / 4, scale.high - sample.step / 4))[0]
    t = sp.ndtri(shares) if scale.normal else sp.logit(shares)
    width = float((y[4] - y[0]) / t[4] + (y[3] - y[1]) / t[3]) / 4
    if not 0 < width < math.inf:
        width = (sample.spread if scale.name == "logistic" else 1.0) / 2
    return replace(scale, centre=float(np.nan_to_num(y[1] / 4 + y[2] / 2 + y[3] / 4)), width=width)
