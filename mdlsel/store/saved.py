"""One sample's entry in a model file: its law, and what is known of the rows that it was fitted to."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mdlsel.arrays import Array
from mdlsel.families.composite import within
from mdlsel.families.distribution import Distribution
from mdlsel.families.family import Family
from mdlsel.messages import MdlselError
from mdlsel.sample.empirical import Empirical
from mdlsel.sample.sample import UNLIMITED, Limits, Sample
from mdlsel.store.fields import Damaged, Fields, Json
from mdlsel.store.laws import dump_law, read_any_law
from mdlsel.store.scoring import Scorer, Scores


@dataclass(frozen=True, eq=False)
class SavedModel:
    """A law that was kept, and where it came from."""

    name: str
    #: A `Distribution` for one column; a conditional or joint law for several.
    distribution: Any
    #: The number of rows that it was fitted to, and of its fitted parameters.
    n: float
    k: float = 0.0
    #: The rows were recorded as `offset` plus a multiple of `resolution`; `whole` if these are whole numbers.
    resolution: float = 0.0
    offset: float = 0.0
    whole: bool = False
    #: The rows' own CDF at up to about 1,500 values. None for several columns.
    rows: Empirical | None = None
    #: What the analysis had to say, in JSON's own types. The law does not depend on it.
    details: Mapping[str, Any] = field(default_factory=dict)
    source: str | None = None
    column: str | None = None
    group: str | None = None

    @property
    def univariate(self) -> bool:
        return isinstance(self.distribution, Distribution)

    @property
    def window(self) -> Limits:
        """The range in which rows could be recorded."""
        return self.rows.window if self.rows else UNLIMITED

    def law(self, truncated: bool = False) -> Distribution:
        """The law of the population, or if `truncated`, of the rows that could have been recorded."""
        if not self.univariate:
            raise MdlselError("this is a model of several columns: use the methods of its `distribution`")
        return within(self.distribution, *self.window) if truncated else self.distribution

    def sample(self, size: int, seed: int | np.random.Generator | None = 0, *, rounded: bool | None = None) -> Array:
        """Random draws. They are rounded to the resolution if `rounded`, and by default if the rows were whole."""
        return self.recorded(self.law().rvs(size, seed), rounded)

    def recorded(self, values: Array, rounded: bool | None = None) -> Array:
        """Values as `sample` gives them."""
        step = self.resolution
        if not (step and (self.whole if rounded is None else rounded)):
            return values
        steps = np.floor((values - self.offset) / step + 0.5)
        # Dividing by 100 gives the floats that are written with two decimals; multiplying by 0.01 does not.
        found = self.offset + (steps / round(1 / step) if step < 1 and (1 / step).is_integer() else steps * step)
        for atom in self.distribution.atoms:
            found[values == atom] = atom
        return found

    def score(self, values: ArrayLike, *, two_sided: bool = False) -> Scores:
        """Each value's CDF, tail probability and surprise."""
        return Scorer(self.law(), self.resolution, two_sided)(np.asarray(values, dtype=float).ravel())


def keep(result: Any, model: Any = None, *, law: Any = None, details: Mapping[str, Any] | None = None) -> Json:
    """The entry for a ranking's best model, or for the one that an estimate uses. `model` and `law` name another."""
    ranking = getattr(result, "ranking", result)
    estimate = result if model is None and hasattr(result, "distribution") else None
    model = model or getattr(estimate, "model", None) or ranking.best
    name, law = getattr(estimate, "name", model.name), law or (estimate or model).distribution
    sample = getattr(result, "sample", None) or getattr(ranking, "sample", None)
    if isinstance(sample, Sample) and isinstance(law, Distribution):
        data = _facts(sample)
    else:
        data = {"n": float(ranking.data["n"]), "resolution": _step(ranking.data.get("resolution"))}
    said = {"criterion": ranking.settings.criterion, "verdict": ranking.verdict, "p0": float(ranking.p0)}
    said |= {"notes": [note._asdict() for note in result.notes], **(details or {})}
    return {"name": name, "k": float(model.k), "law": dump_law(law), "data": data, "details": said}


def _step(resolution: Any) -> float:
    """A joint law has a resolution for each column, which it keeps itself."""
    return float(resolution) if isinstance(resolution, int | float) else 0.0


def _facts(sample: Sample) -> Json:
    step, rows = sample.step, Empirical.of(sample)
    witnesses = sample.summary.witnesses
    offset = 0.0
    if step and len(witnesses):
        smallest = float(witnesses[np.abs(witnesses).argmin()])
        offset = round(smallest / step % 1, 3) % 1 * step
        offset = smallest % step if sample.whole else offset
    facts = {
        "n": float(f"{sample.rows:.14g}"),
        "resolution": float(step),
        "offset": offset,
        "whole": bool(sample.whole),
    }
    return facts | {"rows": rows.thinned().record() if len(rows.x) else None}


def read_entry(entry: Fields, families: Sequence[Family]) -> SavedModel:
    data = entry.child("data")
    return SavedModel(
        name=entry.text("name"),
        distribution=read_any_law(entry.child("law"), families),
        n=data.positive("n"),
        k=entry.number("k"),
        resolution=data.number("resolution", 0),
        offset=data.number("offset") if data.has("offset") else 0.0,
        whole=data.has("whole") and data.flag("whole"),
        rows=_read_rows(data.child("rows")) if data.has("rows") else None,
        details=entry.child("details").values if entry.has("details") else {},
        source=entry.optional_text("source"),
        column=entry.optional_text("column"),
        group=entry.optional_text("group"),
    )


def _read_rows(rows: Fields) -> Empirical:
    try:
        return Empirical.from_record(rows.values)
    except MdlselError:
        raise Damaged(f"{rows.place} should be the CDF of the fitted rows") from None
