"""The relative entropy and the Hellinger distance from one law to others."""

from __future__ import annotations

import math
from functools import cache, cached_property

import numpy as np

from mdlsel.arrays import EMPTY, Array, ignoring_overflow
from mdlsel.benchmark import Model0
from mdlsel.benchmark.warp import Warped
from mdlsel.engine.resolvability.panels import Panels
from mdlsel.families.composite import Mixture, Point, Rounded, mix
from mdlsel.families.distribution import Distribution

#: A divergence below this many nats is rounding error.
NEGLIGIBLE = 2e-15


class Truth:
    """A law p, ready to be compared with others. Against counts, a density is rounded to whole numbers."""

    def __init__(self, law: Distribution) -> None:
        self.law = law
        self._share, self.smooth = _without_points(law)
        self.panels = Panels(self.smooth)
        self._far_density = cache(lambda *x: law.log_density(np.array(x)))

    @cached_property
    def _fixed_rule(self) -> tuple[Array, Array, Array]:
        """Nodes, probabilities and log-densities. Model 0 is slow, and has too many corners for halving to settle."""
        x, w = self.panels.nodes(self.panels.order_for(4000), 1e-30)
        return x, w, self.law.log_density(x)

    def _comparable(self, other: Distribution) -> Distribution:
        return Rounded(other) if self.law.discrete and not other.discrete else other

    def _log_ratio(self, other: Distribution, x: Array) -> Array:
        return self.law.log_density(x) - other.log_density(x)

    @ignoring_overflow()
    def escapes(self, other: Distribution) -> bool:
        """Whether D(p‖q) is plainly infinite: p reaches beyond q's support, or its tail is too heavy for q."""
        other = self._comparable(other)
        (low, high), (own_low, own_high) = other.support(), self.smooth.support()
        if other.discrete != self.law.discrete or low > own_low or high < own_high:
            return True
        return self.panels.remainder(lambda x: self._far_density(*x) - other.log_density(x)) == math.inf

    @ignoring_overflow()
    def divergence(self, other: Distribution) -> float:
        """D(p‖q) = E ln(p/q), in nats."""
        if self.escapes(other) or not self.law.atoms.keys() <= other.atoms.keys():
            return math.inf
        other = self._comparable(other)
        if isinstance(self.law, Model0):
            x, w, own = self._fixed_rule
            total = float(w @ (own - other.log_density(x)))
        else:
            total = self.panels.expectation(lambda x: self._log_ratio(other, x), _corners(other))
            total += self.panels.remainder(lambda x: self._log_ratio(other, x))
        total *= self._share
        total += sum(p * math.log(p / other.atoms[value]) for value, p in self.law.atoms.items())
        return math.inf if math.isnan(total) else total if total > NEGLIGIBLE else 0.0

    @ignoring_overflow()
    def hellinger2(self, other: Distribution) -> float:
        """∫(√p - √q)² = 2·E(1 - √(q/p)), which lies between 0 and 2."""
        other = self._comparable(other)
        if other.discrete != self.law.discrete:
            return 2.0
        # q may be narrow beside p's panels.
        cuts = np.concatenate([_corners(other), other.at_levels(np.array([-12.0, -4, -1, 0, 1, 4, 12]))])

        def shortfall(x: Array) -> Array:
            return -np.expm1(-self._log_ratio(other, x) / 2)

        half = self._share * (self.panels.expectation(shortfall, cuts, 1e-12) + self.panels.beyond(shortfall))
        half += sum(p - math.sqrt(p * other.atoms.get(value, 0)) for value, p in self.law.atoms.items())
        return min(max(2 * half, 0.0), 2.0)


def _without_points(law: Distribution) -> tuple[float, Distribution]:
    """The probability that is no point mass, and its law."""
    if isinstance(law, Model0):
        return _without_points(law.law)
    if not (isinstance(law, Mixture) and law.atoms):
        return float(law.discrete or not isinstance(law, Point)), law
    shares, parts = zip(*map(_without_points, law.parts), strict=True)
    weights = np.multiply(law.weights, shares)
    return float(weights.sum()), mix(weights, list(parts))


def _corners(law: Distribution) -> Array:
    """Where a density is known not to be smooth. Halving finds the other places."""
    if isinstance(law, Model0):
        return _corners(law.law)
    if isinstance(law, Mixture):
        return np.concatenate([_corners(part) for part in law.parts])
    inner = law.base.at_levels(law.knots) if isinstance(law, Warped) else EMPTY
    return np.concatenate([law.support(), inner])
