"""How accurate an estimate can be with n rows, and which model they will support (Barron and Cover 1991, V-VII)."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from mdlsel.engine.ranking import Record
from mdlsel.engine.resolvability.divergence import Truth
from mdlsel.engine.resolvability.frontier import Frontier, Line, Switch
from mdlsel.engine.resolvability.minimax import Minimax, minimax
from mdlsel.engine.resolvability.simulation import Simulated, simulate
from mdlsel.engine.resolvability.sources import Source, estimated_source, stated_source
from mdlsel.engine.resolvability_plan import LARGEST_N, USUAL_SIZES, Plan
from mdlsel.engine.settings import Settings
from mdlsel.messages import MdlselError, Note
from mdlsel.sample.sample import Sample

_LARGEST_DEFAULT = 10**9


class Point(NamedTuple):
    """The index of resolvability at one sample size, in bits a value. Where it is infinite, there is no model."""

    n: int
    resolvability_bits: float
    complexity_bits: float
    approximation_bits: float
    model: str | None
    #: In nats, as the distance is: a bound on E ∫(√p - √p̂)² for the estimator with λ = 2.
    hellinger2_bound: float
    #: The law that attains it, in words and by its parameters.
    law: str | None = None
    params: dict[str, float] | None = None
    simulated: Simulated | None = None

    def record(self) -> Record:
        record = self._asdict()
        simulated = record.pop("simulated")
        return record | ({"simulated": simulated._asdict()} if simulated else {})


class Accuracy(NamedTuple):
    """The bound is at most `hellinger2` from `n` rows on. Both `n` and `model` are None if no n will do."""

    hellinger2: float
    n: int | None
    model: str | None


@dataclass(frozen=True, eq=False, repr=False)
class Resolvability:
    #: The truth. None where only a minimax length was asked for.
    source: Source | None
    sizes: tuple[int, ...]
    curve: tuple[Point, ...] = ()
    switches: tuple[Switch, ...] = ()
    accuracy: Accuracy | None = None
    minimax: Minimax | None = None
    notes: tuple[Note, ...] = ()

    def __repr__(self) -> str:
        values = ", ".join(f"R_{point.n}={point.resolvability_bits:.3g} ({point.model})" for point in self.curve)
        return f"<Resolvability of {self.source.name}: {values}>" if self.source else f"<{self.minimax}>"

    def record(self) -> Record:
        record: Record = {
            "truth": self.source and self.source.record(),
            "curve": [point.record() for point in self.curve],
            "switches": [{"n": n, "from": before.name, "to": after.name} for n, before, after in self.switches],
        }
        if self.accuracy:
            record["accuracy"] = self.accuracy._asdict()
        if self.minimax:
            record["minimax"] = self.minimax.record(self.sizes)
        return record | {"notes": [note._asdict() for note in self.notes]}


def resolvability_of(truth: Any, settings: Settings, plan: Plan) -> Resolvability:
    """`truth` is a `Sample`, whose estimate stands in for it, or what `stated_source` takes, or None."""
    if settings.penalty != 1 or settings.constrained:
        raise MdlselError("resolvability takes no --penalty or --constrained: R_n has λ = 1, and the bound λ = 2")
    if settings.criterion not in ("mdl", "two-part") and not isinstance(truth, Sample):
        raise MdlselError("R_n is always that of the two-part code: --criterion only picks the estimate from data")
    box = minimax(plan.minimax) if plan.minimax is not None else None
    if truth is None:
        if box is None or plan.accuracy or plan.simulate:
            raise MdlselError("resolvability needs data or a --truth")
        return Resolvability(None, plan.sizes, minimax=box, notes=_minimax_notes(box, plan.sizes))
    source = estimated_source(truth, settings) if isinstance(truth, Sample) else stated_source(truth)
    result = _traced(source, settings, plan)
    return replace(result, minimax=box, notes=result.notes + _minimax_notes(box, result.sizes))


def _traced(source: Source, settings: Settings, plan: Plan) -> Resolvability:
    truth, sizes = Truth(source.law), plan.sizes
    frontier = Frontier(truth, settings)
    if source.rows and not (plan.n or plan.simulate):
        # An estimate says little about far more rows than it was made from.
        rows = min(round(source.rows), LARGEST_N)
        sizes = tuple(sorted({*(n for n in sizes if n <= max(10 * rows, USUAL_SIZES[3])), rows}))
    decades = (10**power for power in range(1, 13) if 10**power < max(sizes))
    for n in sorted({*decades, *sizes}):
        frontier.explore(n)
    # The default range goes on until a family that holds the truth has come out on top.
    while (
        not (plan.n or plan.simulate or source.rows)
        and sizes[-1] < _LARGEST_DEFAULT
        and _unsettled(frontier, sizes[-1])
    ):
        sizes += (10 ** len(str(sizes[-1])),)
        frontier.explore(sizes[-1])
    for n in sizes:
        frontier.explore(n / 2, thorough=False)  # λ = 2 at n rows is λ = 1 at half as many
    accuracy = None
    if plan.accuracy:
        needed = frontier.rows_for(plan.accuracy)
        line = frontier.best(needed / 2) if needed else None
        accuracy = Accuracy(plan.accuracy, needed, line.name if line else None)
    switches = frontier.switches(min(*sizes, USUAL_SIZES[0]), max(sizes))
    curve = []
    for n in sizes:
        line = frontier.best(n)
        measured = simulate(truth, settings, line, n, plan.simulate, plan.seed) if line and plan.simulate else None
        curve.append(_point(n, line, frontier.hellinger2_bound(n), measured))
    notes = (*source.notes(max(*sizes, accuracy.n or 0 if accuracy else 0)), *_notes(frontier, accuracy))
    return Resolvability(source, sizes, tuple(curve), tuple(switches), accuracy, notes=notes)


def _unsettled(frontier: Frontier, n: int) -> bool:
    line = frontier.best(n)
    return bool(line and line.divergence_bits and frontier.holders and line.name not in frontier.holders)


def _point(n: int, line: Line | None, bound: float, simulated: Simulated | None) -> Point:
    if line is None:
        return Point(n, math.inf, math.nan, math.inf, None, math.inf)
    split = (line.bits / n, line.divergence_bits)
    return Point(n, sum(split), *split, line.name, bound, line.text, dict(line.params), simulated)


def _notes(frontier: Frontier, accuracy: Accuracy | None) -> list[Note]:
    if not frontier.lines:
        causes = "the truth has values that they rule out, or too heavy a tail"
        return [Note("infinite", f"every law that was tried is at an infinite divergence, and so is R_n: {causes}")]
    if accuracy and accuracy.n is None:
        reached = f"with {LARGEST_N:.0e} rows the bound is still {frontier.hellinger2_bound(LARGEST_N):.3g}"
        return [Note("unreachable", f"this list can't guarantee an error of {accuracy.hellinger2:g}: {reached}")]
    return []


def _minimax_notes(box: Minimax | None, sizes: tuple[int, ...]) -> tuple[Note, ...]:
    if box is None or box.lengths(min(sizes))["redundancy_bits"] > 0:
        return ()
    return (Note("asymptotic", "the minimax lengths are for large n; where they are near or below 0, n is too small"),)
