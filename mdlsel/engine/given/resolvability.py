"""The index of resolvability of a conditional model, with the estimate in the place of the truth.

The list holds each law's best model and those that are reached from it by dropping one term after another, with their
parameters written to every precision. Divergences are averaged over the rows of predictors that were fitted.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from mdlsel.arrays import Array, ignoring_overflow
from mdlsel.coding.criteria import LN2
from mdlsel.conditional.coefficients import conditional_of
from mdlsel.conditional.design import Design
from mdlsel.conditional.fitting import Fitted, fit
from mdlsel.conditional.model import Conditional
from mdlsel.conditional.race import title
from mdlsel.conditional.rows import Rows
from mdlsel.conditional.search import Search
from mdlsel.conditional.tilting import UNTILTED, Tilt
from mdlsel.conditional.words import written
from mdlsel.engine.given import ConditionalRanking, select_given
from mdlsel.engine.inputs import Columns
from mdlsel.engine.resolvability import Accuracy, Point, Resolvability
from mdlsel.engine.resolvability.frontier import Frontier, Line
from mdlsel.engine.resolvability.sources import Source
from mdlsel.engine.resolvability_plan import Plan
from mdlsel.engine.settings import MODEL_0, Settings
from mdlsel.fitting.fit import Unfit
from mdlsel.messages import MdlselError

#: The numbers of rows for which the parameters are written: each step is worth one more bit of precision.
_PRECISIONS = 4.0 ** np.arange(21)


class _Known(Frontier):
    """A frontier whose lines are all known beforehand."""

    def __init__(self, lines: list[Line]) -> None:
        self.lines = lines

    def explore(self, n: float, thorough: bool = True) -> None:
        """There is nothing more to find."""


class _Truth:
    """A model's probabilities on a grid of cells, for some of the rows."""

    def __init__(self, model: Conditional, rows: Rows) -> None:
        self.rows = rows.thinned(200)
        laws = model.at(self.rows.predictors)
        edges = model.recorded(laws.grid(200, 4.0)) + model.step / 2
        self.edges = np.pad(edges, ((1, 1), (0, 0)), constant_values=(-np.inf, np.inf))
        self.log_p = laws.log_masses(self.edges)

    def divergence_bits(self, model: Conditional) -> float:
        log_q, p, w = model.at(self.rows.predictors).log_masses(self.edges), np.exp(self.log_p), self.rows.response.w
        by_row = np.where(p > 1e-14, p * (self.log_p - log_q), 0.0).sum(0)
        return max(0.0, float((w * by_row).sum() / w.sum()) / LN2)


@ignoring_overflow()
def resolvability_given(
    columns: Columns, settings: Settings, plan: Plan, terms: str | None = None, spread: str | None = None
) -> Resolvability:
    """Families and terms that are named restrict the list, and not the truth."""
    if settings.penalty != 1 or plan.simulate or plan.minimax:
        raise MdlselError("with --given, resolvability takes no --penalty, --simulate or --minimax")
    free = select_given(columns, replace(settings, families=()))
    bound = bool(settings.families or terms or spread)
    listed = select_given(columns, settings, terms, spread) if bound else free
    best, rows = free.best, free.data["n"]
    frontier = _Known(
        list(_lines(listed, _Truth(best.distribution, free.rows), not bound or MODEL_0 in settings.families))
    )
    sizes = plan.sizes if plan.n else tuple(sorted({*plan.sizes, round(rows)}))
    accuracy = None
    if plan.accuracy:
        needed = frontier.rows_for(plan.accuracy)
        line = frontier.best(needed / 2) if needed else None
        accuracy = Accuracy(plan.accuracy, needed, line and line.name)
    source = Source(best.distribution, _in_full(best.name, best.fit), rows, remarks=free.notes)
    curve = tuple(_point(frontier, n) for n in sizes)
    switches = tuple(frontier.switches(min(sizes), max(sizes)))
    return Resolvability(source, sizes, curve, switches, accuracy, notes=tuple(source.notes(max(sizes))))


def _point(frontier: Frontier, n: int) -> Point:
    if (line := frontier.best(n)) is None:
        return Point(n, math.inf, math.nan, math.inf, None, math.inf)
    split = line.bits / n, line.divergence_bits
    return Point(n, sum(split), *split, line.name, frontier.hellinger2_bound(n), line.text)


def _in_full(name: str, fitted: Fitted) -> str:
    structure = fitted.structure
    return f"{name} on {structure.formula(0)}" + (f", spread on {structure.formula(1)}" if structure.spread else "")


def _lines(ranking: ConditionalRanking, truth: _Truth, with_model0: bool) -> Iterator[Line]:
    search, index_bits = ranking.search, math.log2(len(ranking.models))
    design = Design(ranking.rows.thinned(20_000), ranking.best.fit.design.bases)
    for model in ranking.models:
        if model.kind != "model0":
            for fitted in (model.fit, *_simpler(search, design, model.fit)):
                divergence = truth.divergence_bits(conditional_of(fitted))
                yield from _at_every_precision(
                    title(fitted), fitted, UNTILTED, index_bits + search.index_bits(fitted), divergence
                )
        elif with_model0:
            reference, tilt = ranking.benchmark.reference, ranking.benchmark.tilt
            bits = (
                reference.index_bits
                + reference.search.index_bits(model.fit)
                + sum(each.index_bits for each in tilt.members)
            )
            yield from _at_every_precision(
                MODEL_0, model.fit, tilt, index_bits + bits, truth.divergence_bits(model.distribution)
            )


def _simpler(search: Search, design: Design, fitted: Fitted) -> Iterator[Fitted]:
    """Again and again, the move to fewer parameters that costs the fewest bits for each."""
    with suppress(Unfit):
        if fitted.structure.units:
            return
        fitted = fit(design, fitted.law, fitted.structure, fitted.theta)
        while smaller := [move for move in search.moves(fitted, near=True) if len(move.start) < fitted.k]:
            move = min(smaller, key=lambda each: each.bits / (fitted.k - len(each.start)))
            fitted = fit(design, fitted.law, fitted.structure.with_terms(move.channel, move.terms), move.start)
            yield fitted


def _at_every_precision(name: str, fitted: Fitted, tilt: Tilt, index_bits: float, divergence: float) -> Iterator[Line]:
    """Rounding the parameters by e adds ½·eᵀJe to the divergence, where J is one row's information."""
    if not math.isfinite(divergence):
        return
    ends = np.cumsum([0, *map(len, fitted.parts), len(tilt.theta)])
    theta, groups = np.concatenate([fitted.theta, tilt.theta]), [slice(*ends[i : i + 2]) for i in range(len(ends) - 1)]
    information: Array = np.zeros((len(theta), len(theta)))
    information[: fitted.k, : fitted.k], information[fitted.k :, fitted.k :] = fitted.information, tilt.information
    information /= fitted.design.response.n
    law: Any = fitted
    for n in _PRECISIONS:
        rounded, bits = written(theta, n * information, groups, 1.0)
        loss = float((rounded - theta) @ information @ (rounded - theta)) / (2 * LN2)
        yield Line(name, _in_full(name, fitted), {}, law, index_bits + bits, divergence + loss)
