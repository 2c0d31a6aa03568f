"""Where the truth comes from: a stated law, a saved model, or the estimate from a sample."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from typing import Any

from mdlsel.benchmark import Model0
from mdlsel.engine.ranking import Record
from mdlsel.engine.resolvability_plan import names_a_file
from mdlsel.engine.select import select_sample
from mdlsel.engine.settings import Settings
from mdlsel.families.composite import Point
from mdlsel.families.distribution import Distribution
from mdlsel.families.family import Member
from mdlsel.families.spec import parse_law
from mdlsel.messages import MdlselError, Note
from mdlsel.sample.sample import Sample


@dataclass(frozen=True, eq=False)
class Source:
    law: Distribution
    name: str
    #: For an estimate, the number of rows that it was made from.
    rows: float | None = None
    #: Whether those rows were censored, truncated or rounded, or depend on each other.
    incomplete: bool = False
    remarks: tuple[Note, ...] = ()

    def record(self) -> Record:
        return {"law": self.name, "estimated": self.rows is not None, "n": self.rows}

    def notes(self, largest: float) -> list[Note]:
        if self.rows is None:
            return []
        message = f"the estimate from {self.rows:,.0f} rows stands in for the truth, so every figure is an estimate"
        if largest > self.rows:
            message += "; beyond that many rows they are optimistic, as more data may show detail that it lacks"
        notes = [Note("estimated", message)]
        if self.incomplete:
            notes.append(Note("complete", "n counts independent rows that are not censored, truncated or rounded"))
        return [*notes, *self.remarks]


def estimated_source(sample: Sample, settings: Settings) -> Source:
    """The best of all models. The user's list restricts what is compared with the truth, and not the truth itself."""
    if sample.constant is not None:
        raise MdlselError(f"every value is {sample.constant:.15g}, so there is no law to resolve")
    selection = select_sample(sample, replace(settings, families=(), benchmark="auto"))
    best = selection.best
    rounded = sample.step > 0.1 * sample.spread and not best.distribution.discrete
    incomplete = rounded or bool(sample.censored) or sample.window is not None or sample.inflation > 1
    return Source(
        best.distribution, _named(best.distribution, best.name), selection.data["n"], incomplete, selection.notes
    )


def stated_source(truth: Any, column: str | None = None, group: str | None = None) -> Source:
    """From a SPEC, the path of a model file, a loaded model, a `Distribution`, or a frozen law of scipy.stats."""
    if isinstance(truth, Source):
        return truth
    if isinstance(truth, os.PathLike) or (isinstance(truth, str) and names_a_file(truth)):
        from mdlsel.store.file import load

        truth = load(truth)
    if isinstance(truth, str):
        return Source(parse_law(truth), " ".join(truth.split()))
    if hasattr(truth, "dist") and hasattr(truth, "kwds"):
        given = [*(repr(float(value)) for value in truth.args), *(f"{k}={float(v)!r}" for k, v in truth.kwds.items())]
        return stated_source(f"scipy:{truth.dist.name}({','.join(given)})")
    if isinstance(truth, Distribution):
        return _checked(Source(truth, _named(truth, type(truth).__name__.lower())))
    saved = truth.find(column, group) if hasattr(truth, "find") else truth
    if not (hasattr(saved, "distribution") and hasattr(saved, "n")):
        raise MdlselError(f"the truth is a SPEC, a distribution or a saved model, not a {type(truth).__name__}")
    if not isinstance(saved.distribution, Distribution):
        raise MdlselError("the truth has to be the law of one column, not a conditional or joint model")
    return _checked(Source(saved.distribution, _named(saved.distribution, saved.name), saved.n))


def _checked(source: Source) -> Source:
    if isinstance(source.law, Point):
        raise MdlselError("the truth is a single value, so there is no law to resolve")
    return source


def _named(law: Distribution, otherwise: str) -> str:
    if isinstance(law, Model0):
        return f"model 0 ({law.describe()})"
    if not isinstance(law, Member):
        return otherwise
    return f"{law.family.name}({', '.join(f'{name}={value:.6g}' for name, value in law.params.items())})"
