"""The law of one column given all the others: f(y|x) = f(x, y) / f(x) (Toda 2011, section 2)."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from mdlsel.arrays import Array, ignoring_overflow
from mdlsel.benchmark.warp import Warped
from mdlsel.families.distribution import Distribution, level
from mdlsel.families.special import Tails, from_smaller, log_between, logsumexp, normal_logpdf, normal_tails
from mdlsel.joint.kernel import NextColumn, Walk, log_pdf, log_tails
from mdlsel.joint.laws import Law, Marginal, normal_score

#: The levels at which a tilt is tabulated: evenly spaced in the normal score.
_SCORES = np.arange(-1200, 1201) / 160
_KNOTS = np.sign(_SCORES) * np.abs(level(normal_tails(_SCORES)))


@dataclass(frozen=True, eq=False)
class _Blend(Distribution):
    """A kernel's column given the others."""

    parts: NextColumn

    def _standard(self, x: Array) -> Array:
        return (x - self.parts.centre[:, None]) / self.parts.scale[:, None]

    def log_density(self, x: Array) -> Array:
        parts = self.parts
        return logsumexp(log_pdf(self._standard(x), parts.df) + np.log(parts.share / parts.scale)[:, None])

    def log_tails(self, x: Array) -> Tails:
        tails = log_tails(self._standard(x), self.parts.df)
        lower, upper = (logsumexp(tail + np.log(self.parts.share)[:, None]) for tail in tails)
        return from_smaller(np.minimum(lower, upper), lower < upper)

    def support(self) -> tuple[float, float]:
        return -np.inf, np.inf


@dataclass(frozen=True, eq=False)
class _Scored(Distribution):
    """The values of a marginal whose normal score follows another law."""

    scores: Distribution
    marginal: Marginal

    @property
    def discrete(self) -> bool:  # type: ignore[override]
        return self.marginal.law.discrete

    @property
    @ignoring_overflow()
    def atoms(self) -> dict[float, float]:
        x = np.array(list(self.marginal.law.atoms))
        return dict(zip(x.tolist(), np.exp(self._log_masses(x)).tolist(), strict=True)) if len(x) else {}

    def _log_masses(self, x: Array) -> Array:
        before = self.scores.log_tails(normal_score(self.marginal.law.log_tails_before(x)))
        return log_between(before, self.log_tails(x))

    def log_density(self, x: Array) -> Array:
        own, z = self.marginal.law.log_density(x), np.clip(self.marginal.score(x), *self.marginal.limits)
        found = self._log_masses(x) if self.discrete else own + self.scores.log_density(z) - normal_logpdf(z)
        return np.where(own == -np.inf, own, found)

    def log_tails(self, x: Array) -> Tails:
        return self.scores.log_tails(self.marginal.score(x))

    def at_levels(self, levels: Array) -> Array:
        return self.marginal.value(self.scores.at_levels(levels))

    def support(self) -> tuple[float, float]:
        return self.marginal.law.support()


@ignoring_overflow()
def column_given(law: Law, column: int, point: Array) -> Distribution | None:
    """The point's own value in `column` is ignored. None where the other values are impossible."""
    others = np.delete(np.arange(len(point)), column)
    walk = Walk(law.kernel.reordered(np.append(others, column)), 1)
    for j in others.tolist():
        scores = law.scores(j, point[j : j + 1], 0.0)
        walk.advance(scores.low, scores.high)
        if not (scores.offset + walk.total)[0] > -np.inf:
            return None
    found: Distribution = _Blend(walk.next_column())
    if law.marginals:
        found = _Scored(found, law.marginals[column])
    if law.tilt is None:
        return found
    points = np.repeat(point[:, None], len(_KNOTS), 1)
    points[column] = found.at_levels(_KNOTS)
    shares = replace(law, tilt=None).on_cube(law.place(points, np.zeros(len(point))).boxes)[1]
    return Warped(found, _KNOTS, law.tilt.log_means(shares))
