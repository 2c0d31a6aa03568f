"""Answers from a joint law: its density, f(y|x) and E[Y|X]."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mdlsel.arrays import Array, weighted_quantiles
from mdlsel.engine.inputs import Columns
from mdlsel.engine.joint import JointRanking, select_joint
from mdlsel.engine.joint.candidates import named_kinds
from mdlsel.engine.questions import Questions
from mdlsel.engine.ranking import Model, Record
from mdlsel.engine.settings import MODEL_0, Settings
from mdlsel.families.distribution import Distribution
from mdlsel.joint.model import Joint
from mdlsel.joint.rows import Rows
from mdlsel.messages import MdlselError, Note, counted
from mdlsel.tables.table import shown

_USUAL_QUANTILES = (0.05, 0.5, 0.95)
_USUAL_PLACES = (0.05, 0.25, 0.5, 0.75, 0.95)
_MOST_GRID = 1000


@dataclass(frozen=True)
class Asked:
    """The options of `estimate` under --joint. Points may be nested, or follow one another in one list."""

    at: Any = ()
    #: The Y of f(y|x). None is the last column.
    response: str | None = None
    #: Values of the other columns.
    when: Any = ()
    quantiles: tuple[float, ...] = ()
    grid: int | None = None

    def check(self, names: Sequence[str]) -> None:
        Questions(quantiles=self.quantiles)
        self.points("at", names)
        self.points("when", self.others(names))
        if self.grid is not None and (len(names) != 2 or not 2 <= self.grid <= _MOST_GRID):
            raise MdlselError(f"with --joint, --grid takes two columns, and from 2 to {_MOST_GRID:,} points for each")
        if len(self.quantiles) and len(names) > 2 and not (len(self.at) or len(self.when)):
            raise MdlselError("with --joint, --quantiles are of one column given the others: give those with --when")

    def target(self, names: Sequence[str]) -> str:
        if self.response is None or self.response in names:
            return self.response or names[-1]
        for name in (name for name in names if name.casefold() == self.response.casefold()):
            return name
        raise MdlselError(f"--response takes one of {', '.join(map(shown, names))}, not {shown(self.response)}")

    def others(self, names: Sequence[str]) -> list[str]:
        return [name for name in names if name != self.target(names)]

    def points(self, option: str, names: Sequence[str]) -> Array:
        values = np.asarray(getattr(self, option), dtype=float)
        if values.size % len(names) or (values.ndim > 1 and values.shape[-1] != len(names)):
            wanted = f"{counted(len(names), 'number')} for each point ({', '.join(map(shown, names))})"
            raise MdlselError(f"with --joint, --{option} takes {wanted}, and has {values.size} in all")
        if not np.isfinite(values).all():
            raise MdlselError(f"--{option} takes finite numbers")
        return values.reshape(-1, len(names))


@dataclass(frozen=True, eq=False, repr=False)
class JointEstimate:
    ranking: JointRanking
    model: Model
    response: str
    #: For each point: the joint density, and the response's density, CDF and mean given the rest.
    at: tuple[Record, ...]
    #: For each set of values of the other columns: the response's mean, sd and quantiles.
    when: tuple[Record, ...]
    #: The columns of --grid.
    grid: dict[str, Array] | None
    notes: tuple[Note, ...]

    def __repr__(self) -> str:
        return f"<estimate of {', '.join(self.distribution.names)}: {self.name}>"

    @property
    def name(self) -> str:
        return self.model.name

    @property
    def distribution(self) -> Joint:
        return self.model.distribution

    def record(self) -> Record:
        found: Record = {"model": self.name, "response": self.response, "at": list(self.at), "when": list(self.when)}
        found |= {"grid": {key: values.tolist() for key, values in self.grid.items()}} if self.grid else {}
        return self.ranking.record() | found | {"notes": [note._asdict() for note in self.notes]}


def chosen_model(ranking: JointRanking) -> Model:
    """The shortest model. Where the user has named some, it is one of those."""
    named = named_kinds(ranking.settings.families)
    if named == (MODEL_0,):
        return ranking[MODEL_0]
    if not named or MODEL_0 in named:
        return ranking.best
    if ranking.best_candidate is None:
        raise MdlselError("no named model can be fitted: " + "; ".join(map(": ".join, ranking.skipped)))
    return ranking.best_candidate


def estimate_joint(
    columns: Columns, settings: Settings, asked: Asked | None = None, marginals: str | Sequence[str] = ()
) -> JointEstimate:
    """The law with the shortest description, and answers from it. Two columns get E[Y|X] at five places unasked."""
    asked, names = asked or Asked(), columns.names
    asked.check(names)
    ranking = select_joint(columns, settings, marginals)
    model, response, others = chosen_model(ranking), asked.target(names), asked.others(names)
    joint, rows = model.distribution, ranking.rows
    points, places = asked.points("at", names), asked.points("when", others)
    if len(asked.quantiles) and not len(places):
        places = np.delete(points, names.index(response), 1)
    if len(names) == 2 and not (len(points) or len(places)):
        places = np.unique(column_quantiles(rows, others[0], _USUAL_PLACES))[:, None]
    at = [_at(joint, response, dict(zip(names, point, strict=True))) for point in points.tolist()]
    shares = tuple(asked.quantiles) or _USUAL_QUANTILES
    when = [_when(joint, response, dict(zip(others, place, strict=True)), shares) for place in places.tolist()]
    notes = list(ranking.notes)
    for name, values in zip([*names, *others], [*points.T, *places.T], strict=True):
        own = rows.x[rows.names.index(name)]
        if ((values < own.min()) | (values > own.max())).any():
            words = f"the rows have {shown(name)} from {own.min():.6g} to {own.max():.6g}"
            notes.append(Note("extrapolation", f"{words}; answers beyond that rest on the model alone"))
    if ranking.verdict == "poor" and model.kind != "model0":
        notes.append(Note("poor", f"model 0 beats {model.name}, so these answers carry its misfit"))
    grid = _grid(joint, response, rows, asked.grid) if asked.grid else None
    return JointEstimate(ranking, model, response, tuple(at), tuple(when), grid, tuple(dict.fromkeys(notes)))


def column_quantiles(rows: Rows, name: str, shares: Sequence[float]) -> Array:
    values = rows.x[rows.names.index(name)]
    order = np.argsort(values)
    return weighted_quantiles(values[order], rows.w[order], shares)


def law_given(joint: Joint, response: str, values: dict[str, float]) -> Distribution | None:
    """None where the model rules the other values out."""
    try:
        return joint.conditional(response, {name: value for name, value in values.items() if name != response})
    except MdlselError:
        return None


def _at(joint: Joint, response: str, point: dict[str, float]) -> Record:
    law, y = law_given(joint, response, point), point[response]
    given = (float(_density(law, np.array([y]))[0]), float(law.cdf(y)), law.mean()) if law else (math.nan,) * 3
    keys = ("conditional_pdf", "conditional_cdf", "conditional_mean")
    return {"x": list(point.values()), "pdf": float(joint.pdf(point)), **dict(zip(keys, given, strict=True))}


def _density(law: Distribution, y: Array) -> Array:
    return np.where(np.isin(y, list(law.atoms)), law.pmf(y), law.pdf(y))


def _when(joint: Joint, response: str, given: dict[str, float], shares: tuple[float, ...]) -> Record:
    law = law_given(joint, response, given)
    quantiles = law.ppf(shares).tolist() if law else [math.nan] * len(shares)
    return {
        "given": given,
        "mean": law.mean() if law else math.nan,
        "sd": law.std() if law else math.nan,
        "quantiles": [{"p": p, "x": x} for p, x in zip(shares, quantiles, strict=True)],
    }


def _grid_axis(joint: Joint, rows: Rows, name: str, size: int) -> Array:
    """Evenly spaced values, which for a column of counts are whole numbers."""
    j = rows.names.index(name)
    marginals, values = joint.law.marginals, np.linspace(rows.x[j].min(), rows.x[j].max(), size)
    counts = marginals and marginals[j].law.discrete
    return np.unique(np.rint(values)) + 0.0 if counts else values


def _grid(joint: Joint, response: str, rows: Rows, size: int) -> dict[str, Array]:
    other = next(name for name in joint.names if name != response)
    x, y = (_grid_axis(joint, rows, name, size) for name in (other, response))
    laws = [law_given(joint, response, {other: value}) for value in x.tolist()]
    points = {other: np.repeat(x, len(y)), response: np.tile(y, len(x))}
    answers = {
        "pdf": joint.pdf(points),
        "conditional_pdf": np.concatenate([_density(law, y) if law else np.nan * y for law in laws]),
        "conditional_mean": np.repeat([law.mean() if law else math.nan for law in laws], len(y)),
    }
    return {f"input_{name}" if name in answers else name: points[name] for name in joint.names} | answers
