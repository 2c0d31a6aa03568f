"""What to tell the user about a conditional fit: where it is wrong, and where its numbers need care."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mdlsel.conditional.design import Design, gram
from mdlsel.conditional.fitting import Fitted, is_exact
from mdlsel.conditional.model0 import CLEAR_BITS, Benchmark
from mdlsel.conditional.moves import plain
from mdlsel.conditional.search import collinear
from mdlsel.conditional.terms import Term, Terms
from mdlsel.conditional.tilting import Aspect
from mdlsel.messages import Note, counted
from mdlsel.tables.table import shown

_FEW_ROWS = 30
#: A second aspect is named if it clearly saves bits, and this share of what the first one saves.
_LEAST_SHARE = 0.1


class Misfit(NamedTuple):
    """An aspect of the candidate that model 0 changes, and the bits that this saves."""

    aspect: Aspect
    bits: float
    message: str


def misfits(benchmark: Benchmark, candidate: Fitted) -> tuple[Misfit, ...]:
    savings = sorted(benchmark.savings.items(), key=lambda each: -each[1])
    most = max(benchmark.savings.values(), default=0.0)
    least = min(most, max(CLEAR_BITS, _LEAST_SHARE * most))
    return tuple(
        Misfit(aspect, bits, _finding(aspect, benchmark, candidate))
        for aspect, bits in savings
        if bits >= least and bits > 0
    )


def _finding(aspect: Aspect, benchmark: Benchmark, candidate: Fitted) -> str:
    found, freed, reference = [], benchmark.freed, benchmark.reference.fitted
    # Terms that were found under the right error law are the simpler ones, if they mean the same there.
    structure = (reference if reference.law.link == freed.law.link else freed).structure
    if aspect == "mean" and structure.formula(0) != candidate.structure.formula(0):
        found.append(f"it follows {structure.formula(0)}" if structure.mean else "it is constant")
    elif aspect == "spread" and structure.spread not in ((), candidate.structure.spread):
        found.append(f"it follows {structure.formula(1)}")
    elif aspect == "spread" and freed.law is not candidate.law:
        found.append(f"it is not that of {candidate.law.title}, and {freed.law.title} does better")
    elif aspect == "error law" and reference.law is not freed.law:
        found.append(f"{reference.law.title} does better")
    if aspect == "error law" and any(member.wave is None for member in benchmark.tilt.members):
        found.append(f"its shape is not that of {reference.law.title}")
    if along := benchmark.along.get(aspect):
        names = ", ".join(name or "the fitted value" for name in along)
        found.append(f"it changes with {names}" + ("" if aspect == "error law" else " in a way that the terms miss"))
    return f"the {aspect} is wrong" + (": " + "; ".join(found) if found else "")


def first_dependent(design: Design, terms: Terms) -> Term | None:
    """The first term with a column that is a combination of the constant and the columns before it."""
    columns = np.vstack([np.ones(len(design.rows)), *map(design.columns, terms)])
    products, end = gram(columns, design.response.w, columns), 1
    for term in terms:
        end += design.bases.width(term)
        if collinear(products[:end, :end]):
            return term
    return None


def remarks(best: Fitted) -> Iterator[Note]:
    design, response = best.design, best.design.response
    numeric = tuple((plain(name, allowed),) for name, allowed in design.bases.ranges.items() if not allowed.categorical)
    if len(numeric) < len(design.rows) - 1 and (dependent := first_dependent(design, numeric)):
        name = shown(dependent[0].predictor)
        yield Note(
            "collinear",
            f"{name} is a linear function of the predictors before it, so their effects can't be told apart",
        )
    if best.separated:
        what = "separate the classes" if best.law.binary else "fit some rows perfectly"
        yield Note(
            "separation",
            f"the predictors {what}, so the likelihood has no maximum; "
            "a weak prior keeps the coefficients finite, and their sizes mean little",
        )
    if is_exact(best):
        yield Note(
            "exact", "the response is a function of the predictors, to within its rounding: the error law means nothing"
        )
    if response.n < _FEW_ROWS:
        yield Note("inconclusive", f"{counted(response.n, 'row')} are too few to tell quite different models apart")
