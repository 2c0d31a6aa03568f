"""Model 0 in the two-part code: a reference times exp(Σ θ·φ), with θ on a grid (Barron and Cover 1991, Case 3).

The word names the reference, the basis φ, its dimension, the grid's step 2^-j, and each θ in whole steps.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from scipy import special as sp

from mdlsel.arrays import EMPTY, Array, ignoring_overflow
from mdlsel.benchmark.bases import BASES
from mdlsel.benchmark.dual import Solution, Tally, solve_dual
from mdlsel.benchmark.grid import LEVELS, SCORES, tally
from mdlsel.benchmark.members import standardised
from mdlsel.benchmark.warp import Warped
from mdlsel.coding.criteria import LN2
from mdlsel.coding.universal import integer_bits
from mdlsel.coding.words import signed_bits
from mdlsel.engine.settings import MODEL_0
from mdlsel.engine.two_part.named import Description, Named
from mdlsel.sample.cells import Cells

#: References that owe nothing to the candidates.
ANCHORS = ("uniform", "normal", "logistic", "laplace", "cauchy", "exponential", "lognormal", "log-logistic")
#: One bit says whether the reference is a candidate or an anchor, and one whether an anchor has point masses.
CHOICE_BITS = 1.0
ANCHOR_BITS = math.log2(len(ANCHORS)) + 1
#: The tilt makes up for a coarse reference, so that is rounded as if for so few rows.
_REFERENCE_ROWS = (40, 2000)
_DIMENSIONS = (1, 2, 3, 4, 5, 6, 7, 9, 11, 15, 19, 23, 31, 39, 47, 63, 79, 95, 127)
_HIGHEST_DEGREE = 31
#: Coefficients that the rows don't determine are drawn toward 0, where words are short.
_PRECISION = 0.2
_PATIENCE = 3
#: Dimensions below this are blind to local detail.
_FIRST_VERDICT = 9
_RUNNER_UP_BITS = 100.0
#: The bits of a tilt that does nothing.
_SHORTEST_TILT = 4.5


class Basis(NamedTuple):
    name: str
    #: The functions are of Φ(t / stretch), for t the normal score under the reference: 1 gives its CDF.
    stretch: float = 1.0

    @property
    def noun(self) -> str:
        return "cosine series" if self.name == "trigonometric" else "tail " * (self.stretch > 1) + self.name


_ALL_BASES = (Basis("polynomial", 3.0), *map(Basis, BASES))


def bases_for(benchmark: str) -> tuple[Basis, ...]:
    if benchmark == "moments":
        return (Basis("polynomial"),)
    return tuple(basis for basis in _ALL_BASES if benchmark in ("auto", basis.name))


@cache
def _columns(basis: Basis, dimension: int) -> Array:
    if basis.stretch > 1:
        return standardised(basis.name, dimension, basis.stretch)
    return BASES[basis.name](sp.ndtr(SCORES), dimension)


_whole_bits = np.vectorize(cache(signed_bits), otypes=[float])


class Tilt(NamedTuple):
    """Rounded coefficients. `total` is their bits less the bits that they save."""

    total: float
    bits: float
    basis: Basis
    coefficients: Array


class _Reference:
    """One law on the list, and its tilts."""

    def __init__(self, source: Named, part: Description, cells: Cells) -> None:
        self.source, self.part, self._cells = source, part, cells
        self._solutions: dict[tuple[Basis, int], Solution] = {}

    @cached_property
    def _tally(self) -> Tally:
        return tally(self.part.law, self._cells)

    def _solution(self, basis: Basis, dimension: int) -> Solution:
        if (basis, dimension) not in self._solutions:
            columns, start = _columns(basis, dimension), EMPTY
            smaller = [found for (kind, size), found in self._solutions.items() if kind == basis and size < dimension]
            if smaller and basis.name in ("polynomial", "trigonometric"):
                start = smaller[-1].coefficients
            self._solutions[basis, dimension] = solve_dual(self._tally, columns, start, precision=_PRECISION)
        return self._solutions[basis, dimension]

    def tilt(self, basis: Basis, dimension: int, weight: float) -> Tilt:
        """Babai's (1986) rounding, in which each coefficient makes up for those before it, at a few steps."""
        solution, ridge = self._solution(basis, dimension), _PRECISION * np.eye(dimension)
        own = solution.peak.information
        # The floor keeps the matrix regular where rounding errors swamp the ridge.
        information = weight * (own - ridge) + ridge + 1e-12 * weight * np.diag(own.diagonal())
        if not np.isfinite(information).all() or np.linalg.eigvalsh(information)[0] <= 0:
            return Tilt(math.inf, math.inf, basis, np.zeros(dimension))
        centre = np.linalg.solve(information, weight * own @ solution.coefficients)
        factor = np.linalg.cholesky(information).T
        middle = round(float(np.log2(factor.diagonal() / math.sqrt(12)).mean()))
        powers = middle + np.arange(-2, 2)
        steps, whole = np.exp2(-powers), np.zeros((dimension, len(powers)))
        errors = np.zeros(whole.shape)
        for i in range(dimension - 1, -1, -1):
            whole[i] = np.rint((centre[i] - factor[i] @ errors / factor[i, i]) / steps)
            errors[i] = whole[i] * steps - centre[i]
        bits = integer_bits(dimension) + _whole_bits(powers) + _whole_bits(whole).sum(0)
        best = int(np.argmin(bits + ((factor @ errors) ** 2).sum(0) / (2 * LN2)))
        coefficients = whole[:, best] * steps[best] + 0.0
        total = bits[best] - weight * self._tally.gain(solution.columns @ coefficients)[0] / LN2
        return Tilt(total if math.isfinite(total) else math.inf, float(bits[best]), basis, coefficients)

    def best_tilt(self, bases: Sequence[Basis], weight: float) -> Tilt:
        """The sequences grow side by side. One stops when it has long brought no gain, or is far behind the others."""
        best = {basis: (self.tilt(basis, 1, weight), 0) for basis in bases}
        growing = list(bases)
        for place, dimension in enumerate(_DIMENSIONS[1:], 1):
            for basis in growing:
                if (tilt := self.tilt(basis, dimension, weight)).total < best[basis][0].total:
                    best[basis] = tilt, place
            if dimension >= _FIRST_VERDICT:
                lead = min(tilt.total for tilt, _ in best.values())
                growing = [
                    basis
                    for basis in growing
                    if place < best[basis][1] + _PATIENCE
                    and best[basis][0].total < lead + 30 + 0.2 * abs(lead)
                    and (basis.name != "polynomial" or dimension < _HIGHEST_DEGREE)
                ]
        return min((tilt for tilt, _ in best.values()), key=lambda each: each.total)

    def described(self, tilt: Tilt, basis_bits: float, weight: float) -> Description:
        part, dimension = self.part, len(tilt.coefficients)
        law = Warped(part.law, LEVELS, _columns(tilt.basis, dimension) @ tilt.coefficients)
        params = {**part.params, **{f"theta{i}": value for i, value in enumerate(tilt.coefficients.tolist(), 1)}}
        text = f"{part.text} reshaped by a {tilt.basis.noun} of dimension {dimension}"
        bits = CHOICE_BITS + part.bits + basis_bits + tilt.bits
        return self.source.masses.added(Description(MODEL_0, law, bits, params, text, part.k + dimension), weight)


class Sequences:
    """Model 0's laws for one sample. Their bits don't include the word that says 'model 0'."""

    def __init__(
        self, benchmark: str, loglik: Callable[[Description], float], cells_of: Callable[[Named], Cells]
    ) -> None:
        """`loglik` is that of all the rows under a law, and `cells_of` gives the rows that a reference is tilted to."""
        self._benchmark, self._bases, self._loglik, self._cells_of = benchmark, bases_for(benchmark), loglik, cells_of
        self._references: dict[tuple[Named, str], _Reference] = {}
        self._leaders: dict[float, list[tuple[_Reference, Basis]]] = {}
        self._basis_bits = math.log2(len(self._bases))
        self._coarse = cache(Named.smooth_part)

    def _at_precisions(self, source: Named, weight: float) -> Iterator[_Reference]:
        n = source.sample.n
        for rows in _REFERENCE_ROWS[: 1 + (n * weight > 2 * _REFERENCE_ROWS[0])]:
            if part := self._coarse(source, min(rows / n, 1.0), 2):
                yield self._references.setdefault((source, part.text), _Reference(source, part, self._cells_of(source)))

    @ignoring_overflow()
    def shortest(
        self, leaders: Sequence[Named], anchors: Sequence[Named], weight: float, beat: float = math.inf
    ) -> list[Description]:
        """The best tilts of the two most promising references, if a first look gives them a total below `beat`."""
        sources = anchors if self._benchmark == "moments" else (*leaders, *anchors)
        promises: dict[_Reference, float] = {}
        for reference in dict.fromkeys(each for source in sources for each in self._at_precisions(source, weight)):
            whole = reference.source.masses.added(reference.part, weight)
            if whole.bits < beat and math.isfinite(loglik := self._loglik(whole)):
                probes = {(self._bases[0], 4), (self._bases[min(2, len(self._bases) - 1)], 11)}
                gain = min(_SHORTEST_TILT, *(reference.tilt(*probe, weight).total for probe in sorted(probes)))
                promises[reference] = whole.bits - weight * loglik / LN2 + gain
        beat = min(beat, min(promises.values(), default=0.0) + _RUNNER_UP_BITS)
        leading = [each for each in sorted(promises, key=promises.__getitem__)[:2] if promises[each] < beat]
        tilts = [(each, each.best_tilt(self._bases, weight)) for each in leading]
        self._leaders[weight] = [(each, tilt.basis) for each, tilt in tilts]
        return [each.described(tilt, self._basis_bits, weight) for each, tilt in tilts]

    @ignoring_overflow()
    def again(self, weight: float) -> list[Description]:
        """A quick search, in the sequence that led at the nearest weight."""
        nearest = min(self._leaders, key=lambda other: abs(math.log(other / weight)))
        return [
            each.described(each.best_tilt([basis], weight), self._basis_bits, weight)
            for each, basis in self._leaders[nearest][:1]
        ]


def anchor_names(benchmark: str) -> tuple[str, ...]:
    """Toda's estimator, `moments`, tilts a uniform law alone."""
    return ANCHORS[:1] if benchmark == "moments" else ANCHORS
