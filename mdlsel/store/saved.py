"""One sample's entry in a model file: its law, and what is known of the rows that it was fitted to."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mdlsel.families.distribution import Distribution
from mdlsel.families.family import Family
from mdlsel.sample.cells import Cells
from mdlsel.sample.sample import Sample
from mdlsel.store.fields import Fields, Json, finite_or_null
from mdlsel.store.laws import dump_law, read_any_law


@dataclass(frozen=True, eq=False)
class SavedModel:
    """A law that was kept, and where it came from."""

    name: str
    #: A `Distribution` for one column; a conditional or joint law for several.
    distribution: Any
    #: The number of rows that it was fitted to, and of its fitted parameters.
    n: float
    k: float = 0.0
    resolution: float = 0.0
    #: Where all rows were whole numbers: the remainder that they leave on division by the resolution.
    whole_offset: float | None = None
    #: A few hundred weighted cells that stand for the rows, with the window of truncation. Their weights add up to
    #: the number of independent rows. None for several columns.
    rows: Cells | None = None
    #: What the analysis had to say, in JSON's own types. The law does not depend on it.
    details: Mapping[str, Any] = field(default_factory=dict)
    source: str | None = None
    column: str | None = None
    group: str | None = None

    @property
    def univariate(self) -> bool:
        return isinstance(self.distribution, Distribution)


def keep(result: Any, model: Any = None, *, law: Any = None, details: Mapping[str, Any] | None = None) -> Json:
    """The entry for a `Ranking`'s best model, or for another `model` of it, or for a `law` made from that model."""
    model = model or result.best
    data: Json = {"n": float(result.data["n"]), "resolution": float(result.data.get("resolution") or 0)}
    sample = getattr(result, "sample", None)
    law = model.distribution if law is None else law
    if isinstance(sample, Sample) and isinstance(law, Distribution):
        data["resolution"] = float(sample.step)
        if sample.whole:
            data["whole_offset"] = float(np.rint(sample.summary.witnesses[:1].sum()) % sample.step)
        data["rows"] = _dump_rows(sample.medium)
    said = {"criterion": result.settings.criterion, "verdict": result.verdict, "p0": float(result.p0)}
    said |= {"notes": [note._asdict() for note in result.notes], **(details or {})}
    return {"name": model.name, "k": float(model.k), "law": dump_law(law), "data": data, "details": said}


def read_entry(entry: Fields, families: Sequence[Family]) -> SavedModel:
    data = entry.child("data")
    resolution = data.number("resolution", 0)
    return SavedModel(
        name=entry.text("name"),
        distribution=read_any_law(entry.child("law"), families),
        n=data.positive("n"),
        k=entry.number("k"),
        resolution=resolution,
        whole_offset=data.number("whole_offset") if data.has("whole_offset") and data.positive("resolution") else None,
        rows=_read_rows(data.child("rows"), resolution) if data.has("rows") else None,
        details=entry.child("details").values if entry.has("details") else {},
        **{key: entry.optional_text(key) for key in ("source", "column", "group")},
    )


def _dump_rows(cells: Cells) -> Json:
    def intervals(low: Any, high: Any) -> Json:
        return {"low": [*map(finite_or_null, low)], "high": [*map(finite_or_null, high)]}

    rows: Json = {"values": cells.x.tolist(), "weights": cells.w.tolist()}
    if len(cells.low):
        rows["censored"] = intervals(cells.low, cells.high) | {"weights": cells.censored_w.tolist()}
    if cells.window is not None:
        rows["window"] = intervals(*cells.window.T)
    return rows


def _read_rows(rows: Fields, step: float) -> Cells:
    def weights(node: Fields, length: int) -> Any:
        found = node.numbers("weights", length)
        return found if (found > 0).all() else node.refuse("weights", "positive")

    def intervals(node: Fields) -> tuple[Any, Any]:
        low = node.numbers("low", null=-np.inf)
        high = node.numbers("high", len(low), null=np.inf)
        return (low, high) if (low <= high).all() else node.refuse("high", "above low")

    x = rows.numbers("values")
    if (x[1:] < x[:-1]).any() or not (len(x) or rows.has("censored")):
        rows.refuse("values", "a sorted list of numbers")
    low = high = censored = np.empty(0)
    if rows.has("censored"):
        low, high = intervals(rows.child("censored"))
        censored = weights(rows.child("censored"), len(low))
    window = np.column_stack(intervals(rows.child("window"))) if rows.has("window") else None
    return Cells(x, weights(rows, len(x)), step, low, high, censored, window)
