"""Rank the joint laws of several columns against Toda's (2011) multivariate estimator."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from mdlsel.arrays import ignoring_overflow
from mdlsel.coding.index import CANDIDATES_BITS, MODEL_0_BITS
from mdlsel.engine.inputs import Columns
from mdlsel.engine.joint.candidates import INDEXED, Field, Marginals, named_kinds
from mdlsel.engine.joint.models import Misfit, Reporter, misfits
from mdlsel.engine.joint.rows import Prepared, prepare
from mdlsel.engine.lineup import lineup
from mdlsel.engine.ranking import Ranking, Record, ranked
from mdlsel.engine.remarks import FEWEST_TO_DECIDE
from mdlsel.engine.settings import MODEL_0, Settings
from mdlsel.joint.model0 import Moments, best_tilt, flattest
from mdlsel.joint.rows import Rows
from mdlsel.messages import MdlselError, Note, counted
from mdlsel.tables.table import shown

NO_RESOLVABILITY = (
    "resolvability is not available with --joint, as its bounds need a countable list, which joint model 0 is not. "
    "Ask it of each column, or of one column --given the others"
)
_BENCHMARKS = ("auto", "moments", "polynomial")
#: The notes on one column that still hold for the joint law.
_PASSED_ON = ("mass", "placeholder", "resolution", "rounded")


@dataclass(frozen=True, eq=False, repr=False)
class JointRanking(Ranking):
    """Each model's `distribution` is a `Joint`."""

    rows: Rows
    #: Where the rows part from the best candidate, the clearest first. Empty where that is adequate.
    misfit: tuple[Misfit, ...] = ()

    @property
    def passed(self) -> bool:
        return self.verdict != "poor"

    def record(self) -> Record:
        return {**super().record(), "misfit": [each._asdict() for each in self.misfit]}


def check_settings(settings: Settings) -> tuple[str, ...]:
    """Refuse what joint laws don't offer. Gives the candidates that are named."""
    if settings.benchmark not in _BENCHMARKS:
        raise MdlselError(f"with --joint, --benchmark takes {', '.join(_BENCHMARKS)}, not {settings.benchmark}")
    if settings.constrained:
        raise MdlselError("--constrained is not available with --joint")
    return tuple(name for name in named_kinds(settings.families) if name != MODEL_0)


def marginal_families(specs: str | Sequence[str], names: Sequence[str]) -> list[tuple[str, ...]]:
    """For each column, the SPECs given as 'COLUMN=SPEC', or else those given without a column."""
    own: dict[str | None, list[str]] = {}
    for spec in [specs] if isinstance(specs, str) else specs:
        name = max((name for name in names if spec.startswith(f"{name}=")), key=len, default=None)
        if name is None and "=" in spec.partition("(")[0]:
            raise MdlselError(f"--marginal names {shown(spec.partition('=')[0])}, which is not one of --joint")
        own.setdefault(name, []).append(spec if name is None else spec[len(name) + 1 :])
    for each in own.values():
        if lineup(tuple(each)).model0:
            raise MdlselError("--marginal takes families; -f model0 asks for model 0")
    return [tuple(own.get(name) or own.get(None, ())) for name in names]


@ignoring_overflow()
def select_joint(columns: Columns, settings: Settings, marginals: str | Sequence[str] = ()) -> JointRanking:
    """Fit the joint candidates and model 0, and order them by codelength. `marginals` limits the columns' families."""
    named, data = check_settings(settings), prepare(columns)
    rows, singles = data.rows, Marginals(data, settings, marginal_families(marginals, data.rows.names))
    candidates, others, skipped = Field(data, settings, singles, named).outcomes()
    notes = list(_notes(data, singles))
    moments = Moments(candidates[0].coded, rows) if candidates else None
    if settings.benchmark == "moments":
        benchmark, cut_short = flattest(rows, settings.criterion)
        if cut_short:
            cause = "model 0's grid is too coarse for the next order of moments"
            notes.append(Note("order", f"{cause}, so a pass says less than under the default --benchmark"))
    else:
        rivals, outsiders = ([each.coded for each in fits] for fits in (candidates[1:], others))
        benchmark = best_tilt(moments, rivals, outsiders, rows, alone=settings.benchmark == "polynomial")
    # As for one column: a word chooses between model 0 and the candidates, or else all are equally likely.
    equal = math.log2(len(candidates) + 1)
    words = (CANDIDATES_BITS, MODEL_0_BITS) if settings.criterion in INDEXED else (equal, equal)
    reporter = Reporter(data, settings.penalty)
    models = [reporter.candidate(each, words[0]) for each in candidates]
    order = ranked([*models, reporter.model0(benchmark, [*candidates, *others], words[1])], rows.n)
    if any(model.posterior > 0.05 and not model.extra.get("converged", True) for model in order):
        notes.append(Note("convergence", "the search for the parameters of a leading model stopped short of a maximum"))
    ranking = JointRanking(order, skipped, tuple(notes), settings, _facts(data), rows)
    if ranking.verdict == "adequate" or not moments:
        return ranking
    return replace(ranking, misfit=misfits(moments, data.names))


def goodness_joint(columns: Columns, settings: Settings, marginals: str | Sequence[str] = ()) -> JointRanking:
    """The ranking as a gate: see its `verdict`, `passed` and `misfit`."""
    if named_kinds(settings.families) == (MODEL_0,):
        raise MdlselError("model 0 is the benchmark that joint laws are tested against: name one with -f")
    return select_joint(columns, settings, marginals)


def _notes(data: Prepared, marginals: Marginals) -> Iterator[Note]:
    yield from data.notes
    rankings = dict(zip(data.rows.names, marginals.rankings, strict=True))
    dependent = []
    for name in data.names:
        for code, message in rankings[name].notes:
            if code in _PASSED_ON:
                yield Note(code, f"in {shown(name)}, {message}")
            dependent += [shown(name)] * (code == "dependent")
        if step := rankings[name].sample.heaping:
            yield Note("heaping", f"many values of {shown(name)} heap on multiples of {step:g}")
    if dependent:
        alike = f"successive rows are alike in {' and '.join(dependent)}, so they are dependent or sorted"
        yield Note("dependent", f"{alike}; if they are in time order, the evidence is overstated")
    if data.rows.n < FEWEST_TO_DECIDE * len(data.names) / 2:
        rows = counted(data.rows.n, "row")
        yield Note("inconclusive", f"{rows} can't decide between quite different joint laws, so a pass says little")


def _facts(data: Prepared) -> dict[str, Any]:
    n, missing = (int(count) if count.is_integer() else count for count in (data.rows.n, data.missing))
    steps = {column.name: column.step for column in data.columns}
    return {"n": n, "missing": missing, "resolution": [steps[name] for name in data.names], "joint": list(data.names)}
