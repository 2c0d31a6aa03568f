"""A fitted law taken apart into the numbers that its code word states, and put together again from words."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mdlsel.arrays import Array, Real
from mdlsel.coding.words import Range
from mdlsel.families.composite import Mixture, Point, Truncated
from mdlsel.families.distribution import Distribution
from mdlsel.families.family import Family, Kind, Member
from mdlsel.families.special import Tails, from_smaller, logsumexp

_RANGES: dict[Kind, Range] = {"scale": "positive", "shape": "positive", "probability": "probability"}


def split_masses(law: Distribution) -> tuple[Distribution, dict[float, float]]:
    """A candidate's law without its point masses and its bounds, and the masses with their weights."""
    masses = {}
    if isinstance(law, Mixture) and isinstance(law.parts[-1], Point):
        masses = {part.value: w for w, part in zip(law.weights, law.parts, strict=True) if isinstance(part, Point)}
        law = law.parts[0]
    return law.base if isinstance(law, Truncated) else law, masses


@dataclass(frozen=True, eq=False)
class Form:
    """A family, or a mixture of several of its members."""

    component: Family
    size: int
    #: The parameters that the user has set, which need no words.
    fixed: dict[str, float]
    #: The component whose weight follows from the others. The word lists it last.
    implied: int = 0

    @classmethod
    def of(cls, law: Distribution, fixed: dict[str, float]) -> Form:
        parts = law.parts if isinstance(law, Mixture) else (law,)
        assert isinstance(parts[0], Member)
        return cls(parts[0].family, len(parts), fixed, int(np.argmax(law.weights)) if isinstance(law, Mixture) else 0)

    @cached_property
    def family(self) -> Family:
        """The formulas for batches of parameters, of which a mixture's weights come first."""
        own, numbers = self.component, range(1, self.size + 1)
        if self.size == 1:
            return own

        def mixed(logs: list[Array], params: Sequence[Real]) -> Array:
            weights = self._weights(params)
            return logsumexp(np.array([each + np.log(w) for each, w in zip(logs, weights, strict=True)]))

        def logpdf(x: Array, *params: Real) -> Array:
            return mixed([own.log_density(x, *part) for part in self._parts(params)], params)

        def tails(x: Array, *params: Real) -> Tails:
            each = [own.log_tails(x, *part) for part in self._parts(params)]
            lower, upper = (mixed([pair[side] for pair in each], params) for side in (0, 1))
            return from_smaller(np.minimum(lower, upper), lower < upper)

        kinds: dict[str, Kind] = {f"weight{i}": "probability" for i in numbers if i - 1 != self.implied}
        kinds |= {f"{name}{i}": kind for i in numbers for name, kind in own.params.items()}
        return Family(f"{own.name}-mixture-{self.size}", kinds, logpdf, tails, own.domain)

    def _weights(self, params: Sequence[Real]) -> list[Real]:
        """A weight that isn't clearly positive is NaN: that is no mixture of this size."""
        weights = list(params[: self.size - 1])
        weights.insert(self.implied, 1 - sum(weights))
        return [np.where(weight > 1e-14, weight, np.nan) for weight in weights]

    def _parts(self, params: Sequence[Real]) -> list[Sequence[Real]]:
        count = len(self.component.params)
        return [params[start : start + count] for start in range(self.size - 1, len(params), count)]

    @cached_property
    def free(self) -> tuple[str, ...]:
        return tuple(name for name in self.family.params if name not in self.fixed)

    @cached_property
    def ranges(self) -> tuple[Range, ...]:
        def within(kind: Kind) -> Range:
            if kind == "integer":
                return "count" if self.family.domain == "counts" else "integer"
            return "positive" if kind == "lower" and self.family.domain == "positive" else _RANGES.get(kind, "real")

        return tuple(within(self.family.params[name]) for name in self.free)

    def free_values(self, law: Distribution) -> Array:
        params = params_of(split_masses(law)[0])
        return np.array([params[name] for name in self.free], dtype=float)

    def completed(self, values: Sequence[Real]) -> list[Real]:
        """All the parameters, from the free ones: numbers, or columns."""
        given = dict(zip(self.free, values, strict=True))
        blank = 0 * np.nan_to_num(values[0]) if len(values) else 0.0
        return [given[name] if name in given else self.fixed[name] + blank for name in self.family.params]

    def law(self, values: Sequence[float]) -> Distribution:
        params = self.completed(values)
        if self.size == 1:
            return self.component(*params)
        weights = list(map(float, self._weights(params)))
        weights[self.implied] = round(weights[self.implied], 15)
        return Mixture(tuple(weights), tuple(self.component(*part) for part in self._parts(params)))


def params_of(law: Distribution) -> dict[str, float]:
    """The parameters of a `Form`'s law, by the names that a fit gives them."""
    if isinstance(law, Member):
        return law.params
    assert isinstance(law, Mixture)
    return {
        f"{name}{number}": value
        for number, (weight, part) in enumerate(zip(law.weights, law.parts, strict=True), 1)
        for name, value in {"weight": weight, **params_of(part)}.items()
    }
