"""Models in order of codelength, with the verdict: what every analysis of a sample has in common."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

from mdlsel.coding.criteria import posteriors
from mdlsel.engine.settings import MODEL_0, Settings
from mdlsel.messages import Note

Record = dict[str, Any]
Verdict = Literal["adequate", "tolerated", "poor"]


class Skipped(NamedTuple):
    """A candidate that is not in the ranking, and why."""

    name: str
    reason: str


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """One row of a ranking."""

    name: str
    kind: Literal["family", "mixture", "model0"]
    #: A `Distribution` for one column; a conditional or joint law for several.
    distribution: Any
    k: float
    params: Mapping[str, float]
    std_errors: Mapping[str, float | None]
    #: In nats, as other tools give it.
    loglik: float
    model_bits: float
    data_bits: float
    max_cdf_error: float | None = None
    #: The name and keywords of the same law in scipy.stats.
    scipy: tuple[str, dict[str, float]] | None = None
    #: Further keys of the JSON record.
    extra: Mapping[str, Any] = field(default_factory=dict)
    #: What the fitter knows beyond this: a `Fit` for one column.
    fit: Any = field(default=None, repr=False)
    posterior: float = math.nan
    #: (Total bits - model 0's) / n.
    gap_bits: float = math.nan

    def __repr__(self) -> str:
        values = ", ".join(f"{name}={value:.4g}" for name, value in self.params.items())
        return f"<Model {self.name}({values}): {self.total_bits:.1f} bits, posterior {self.posterior:.3g}>"

    @property
    def total_bits(self) -> float:
        return self.model_bits + self.data_bits

    def record(self) -> Record:
        numbers = ("loglik", "model_bits", "data_bits", "total_bits", "posterior", "gap_bits", "max_cdf_error")
        return {
            "name": self.name,
            "k": self.k,
            "params": dict(self.params),
            "std_errors": dict(self.std_errors),
            **{key: getattr(self, key) for key in numbers},
            "scipy": self.scipy and {"name": self.scipy[0], "kwds": self.scipy[1]},
            **self.extra,
        }


def ranked(models: Sequence[Model], n: float) -> tuple[Model, ...]:
    """The models, shortest first, with their posteriors and their gaps to model 0."""
    order = sorted(models, key=lambda model: model.total_bits)
    benchmark = next((model for model in order if model.kind == "model0"), order[0])
    shares = posteriors([model.total_bits for model in order])
    return tuple(
        replace(model, posterior=float(share), gap_bits=(model.total_bits - benchmark.total_bits) / n)
        for model, share in zip(order, shares, strict=True)
    )


@dataclass(frozen=True, eq=False, repr=False)
class Ranking:
    """The candidates and model 0, shortest first."""

    models: tuple[Model, ...]
    skipped: tuple[Skipped, ...]
    notes: tuple[Note, ...]
    settings: Settings
    #: `n`, `missing`, `resolution`, and whatever else describes the rows.
    data: Mapping[str, Any]

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self.models)} models: {self.verdict}, best {self.best!r}>"

    def __getitem__(self, name: str) -> Model:
        for model in self.models:
            if model.name == name:
                return model
        reason = dict(self.skipped).get(name)
        raise KeyError(f"{name} was skipped: {reason}" if reason else f"{name} is not among the models")

    @property
    def best(self) -> Model:
        return self.models[0]

    @cached_property
    def best_candidate(self) -> Model | None:
        """The first that is not model 0."""
        return next((model for model in self.models if model.kind != "model0"), None)

    @cached_property
    def best_family(self) -> Model | None:
        """The first that is neither model 0 nor a mixture."""
        return next((model for model in self.models if model.kind == "family"), None)

    @cached_property
    def model0(self) -> Model | None:
        """None only for constant data, which have no ranking."""
        return next((model for model in self.models if model.name == MODEL_0), None)

    @property
    def p0(self) -> float:
        return self.model0.posterior if self.model0 else 0.0

    @property
    def gap_bits(self) -> float | None:
        return self.best_candidate.gap_bits if self.best_candidate else None

    @property
    def verdict(self) -> Verdict:
        best, settings = self.best_candidate, self.settings
        if best is None or (self.model0 is None and self.skipped):
            return "poor"
        if self.p0 <= settings.max_p0:
            return "adequate"
        limits = ((best.gap_bits, settings.tolerance), (best.max_cdf_error, settings.max_cdf_error))
        within = [size is not None and size <= limit for size, limit in limits if limit is not None]
        return "tolerated" if within and all(within) else "poor"

    def record(self) -> Record:
        """The JSON record, less the keys that say where the sample came from."""
        return {
            "data": dict(self.data),
            "criterion": self.settings.criterion,
            "best": self.best.name,
            "best_family": self.best_family and self.best_family.name,
            "verdict": self.verdict,
            "p0": self.p0,
            "gap_bits": self.gap_bits,
            "models": [model.record() for model in self.models],
            "skipped": [each._asdict() for each in self.skipped],
            "notes": [note._asdict() for note in self.notes],
        }
