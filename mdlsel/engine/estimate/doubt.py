"""The doubt about a law, as a weighted set of CDFs: draws of each model's parameters, over the models."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special as sp

from mdlsel.arrays import Array, ignoring_overflow, weighted_quantiles
from mdlsel.engine.ranking import Model
from mdlsel.families.distribution import Distribution, level, level_tails
from mdlsel.families.family import Member
from mdlsel.families.special import Tails
from mdlsel.fitting.fit import Neighbourhood
from mdlsel.fitting.posterior import normal_points, parameter_draws, posterior_draws, principal_axes

DRAWS = 1600
#: Posteriors are raised to this power. They trust the list of families, and the truth is seldom on it.
TEMPER = 0.4
#: Model 0 keeps at least this share of the doubt: it stands for the laws that are not on the list.
MODEL_0_SHARE = 0.2
_NEGLIGIBLE = 0.005
_FAR_LEVEL = 700.0


@dataclass(frozen=True, eq=False)
class Curves:
    """Each row of `levels` is one plausible CDF at the sorted values `x`, as `level` writes probabilities."""

    x: Array
    levels: Array
    weights: Array
    discrete: bool

    def limits(self, values: Array, confidence: float) -> tuple[float, float]:
        """The central interval of a quantity that has one value for each curve."""
        order = np.argsort(values, kind="stable")
        low, high = weighted_quantiles(values[order], self.weights[order], [(1 - confidence) / 2, (1 + confidence) / 2])
        return float(low), float(high)

    def picked(self, shares: Array) -> Array:
        """Rows of `levels` of equal weight, for numbers spread evenly over (0, 1)."""
        return self.levels[weighted_quantiles(np.arange(len(self.weights)), self.weights, shares)]

    def tails(self, x: float) -> Tails:
        """Each curve's ln P(X ≤ x) and ln P(X > x), for one of the values `x`."""
        return level_tails(self.levels[:, np.searchsorted(self.x, x, "right") - 1])

    @ignoring_overflow()
    def quantiles(self, target: float) -> Array:
        """Each curve's quantile at a level; infinite where it lies beyond all of `x`."""
        after = (self.levels < target - 1e-12).sum(1)
        right = np.clip(after, 1, len(self.x) - 1)
        rows = np.arange(len(right))
        low, high = self.levels[rows, right - 1], self.levels[rows, right]
        # Levels are infinite beyond the end of a support, where probabilities still interpolate.
        p_low, p_high, p = (np.exp(level_tails(np.asarray(each))[int(target > 0)]) for each in (low, high, target))
        share = np.where(high - low < 5, (target - low) / (high - low), (p - p_low) / (p_high - p_low))
        found = self.x[right] - (1 - np.clip(np.nan_to_num(share), 1e-9, 1)) * (self.x[right] - self.x[right - 1])
        found = np.ceil(found) if self.discrete else found
        return np.where(after == 0, -np.inf, np.where(after == len(self.x), np.inf, found))

    @ignoring_overflow()
    def shortfalls(self, target: float) -> Array:
        """Each curve's mean beyond its quantile at a level: q ± ∫ tail / p, toward the nearer end."""
        side = 1 if target >= 0 else -1
        x, levels = (self.x, self.levels) if side > 0 else (-self.x[::-1] - self.discrete, -self.levels[:, ::-1])
        start = side * self.quantiles(target)
        log_share = np.minimum(level_tails(levels)[1] + abs(target) + math.log(2), 0)
        log_share[levels >= _FAR_LEVEL] = -np.inf
        widths = np.diff(np.maximum(x, start[:, None]), axis=1)
        # The tail falls exponentially between the values. For counts the integral is a geometric sum.
        fall = np.clip(np.nan_to_num(np.diff(log_share, axis=1)), -20, 0)
        heights = np.exp(log_share[:, :-1]) * sp.exprel(fall) / (sp.exprel(fall / widths) if self.discrete else 1)
        pieces = np.where(widths > 0, widths * heights, 0)
        # The last pieces are in a geometric progression, whose sum is the rest of a power tail.
        ratio = np.nan_to_num(pieces[:, -1] / pieces[:, -2])
        rest = np.where(ratio < 1, pieces[:, -1] * ratio / (1 - ratio), np.inf)
        return side * (start + pieces.sum(1) + np.where(pieces[:, -1] > 1e-9 * pieces.sum(1), rest, 0))


def doubt_shares(models: Sequence[Model]) -> Array:
    """How much of the doubt each model carries."""
    bits = np.array([model.total_bits for model in models])
    shares = np.exp2(TEMPER * (bits.min() - bits))
    shares /= shares.sum()
    benchmark = np.array([model.kind == "model0" for model in models])
    if benchmark.any() and shares[benchmark].sum() < MODEL_0_SHARE:
        shares = np.where(benchmark, MODEL_0_SHARE, shares * (1 - MODEL_0_SHARE) / shares[~benchmark].sum())
    shares[shares < _NEGLIGIBLE] = 0
    return shares / shares.sum()


@ignoring_overflow()
def knots(law: Distribution, targets: Sequence[float], points: Sequence[float], spread: float) -> Array:
    """Values that include `points`, lie close together near the quantiles at the levels `targets`, and reach far."""
    near = np.add.outer(targets, np.arange(-15, 16) / 10).ravel()
    wide = np.sinh(np.linspace(-4.4, 4.4, 45))
    x = law.at_levels(np.unique(np.concatenate([np.rint(near * 10) / 10, wide])))
    first, last = law.at_levels(np.array([min([-3, *targets]) - 1, max([3, *targets]) + 1]))
    reach = max(last - first, spread) * np.geomspace(0.003, 1e5, 48)
    x = np.concatenate([first - reach, x[(x > first - reach[-3]) & (x < last + reach[-3])], last + reach, points])
    steps = np.array([*law.atoms, *filter(math.isfinite, law.support())])
    x = np.concatenate([x, steps, steps - 1 if law.discrete else np.nextafter(steps, -np.inf)])
    return np.unique(np.floor(x[np.isfinite(x)]) if law.discrete else x[np.isfinite(x)])


@ignoring_overflow()
def draw_curves(models: Sequence[Model], x: Array, discrete: bool) -> Curves:
    """Plausible CDFs at `x`. With `discrete`, continuous models are rounded to whole numbers."""
    levels, weights = [], []
    for model, share in zip(models, doubt_shares(models), strict=True):
        if share:
            values = x + 0.5 if discrete and not model.distribution.discrete else x
            own, inner = _model_curves(model, values, max(16, round(DRAWS * share)))
            levels.append(own)
            weights.append(share * inner)
    # Approximate curves are made to rise from the middle outward, as their errors lie in the far tails.
    found = np.clip(np.concatenate(levels), -_FAR_LEVEL, _FAR_LEVEL)
    middle = min(int((np.median(np.nan_to_num(levels[0]), axis=0) < 0).sum()), len(x) - 1)
    found[:, middle:] = np.fmax.accumulate(found[:, middle:], axis=1)
    found[:, middle::-1] = np.fmin.accumulate(found[:, middle::-1], axis=1)
    return Curves(x, np.nan_to_num(found), np.concatenate(weights), discrete)


def _model_curves(model: Model, x: Array, count: int) -> tuple[Array, Array]:
    near: Neighbourhood | None = model.fit and model.fit.near
    if near is None or not len(near.centre):
        return level(model.distribution.log_tails(x))[None], np.ones(1)
    if model.kind != "family":
        return _linearised(near, x, count), np.full(count, 1 / count)
    if near.values_at is None or not isinstance(model.distribution, Member):
        points, weights = posterior_draws(near, max(count // 4, 16))
        return np.array([level(near.law_at(t).log_tails(x)) for t in points]), weights
    family, (values, weights) = model.fit.family, parameter_draws(model.fit, count)
    return level(family.log_tails(np.floor(x) if family.discrete else x, *values.T[..., None])), weights


def _linearised(near: Neighbourhood, x: Array, count: int) -> Array:
    """For many parameters: the log-odds of the CDF, taken as linear along each principal axis of the doubt."""

    def log_odds(t: Array) -> Array:
        lower, upper = near.law_at(t).log_tails(x)
        return lower - upper

    centre, step = log_odds(near.centre), 0.1
    moved = np.array([log_odds(near.centre + step * axis) for axis in principal_axes(near.covariance)])
    slopes = np.nan_to_num((moved - centre) / step, posinf=0, neginf=0)
    odds = centre + normal_points(count, len(slopes)) @ slopes
    return level((sp.log_expit(odds), sp.log_expit(-odds)))
