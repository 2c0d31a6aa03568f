"""Rank the candidates and model 0 for one sample."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any

from mdlsel.benchmark import fit_model0
from mdlsel.coding.criteria import parameter_bits
from mdlsel.coding.index import CANDIDATES_BITS, MODEL_0_BITS
from mdlsel.engine.candidates import Candidates, Indexed
from mdlsel.engine.lineup import lineup
from mdlsel.engine.models import model_of
from mdlsel.engine.ranking import Model, Ranking, Record, Skipped, ranked
from mdlsel.engine.remarks import heaping_note, ranking_notes, sample_notes
from mdlsel.engine.settings import Settings
from mdlsel.families.composite import Point
from mdlsel.fitting.fit import Coded, Fit
from mdlsel.sample.sample import Sample


@dataclass(frozen=True, eq=False, repr=False)
class Selection(Ranking):
    """The ranking of one column."""

    sample: Sample
    #: Where many values heap on round numbers, the ranking of the values rounded to that step.
    heaped: Selection | None = None

    def record(self) -> Record:
        record = super().record()
        if self.heaped:
            shown = {key: value for key, value in self.heaped.record().items() if key not in ("criterion", "notes")}
            record["heaping"] = {"step": self.heaped.sample.step, **shown}
        return record


def select_sample(sample: Sample, settings: Settings) -> Selection:
    """Fit every candidate and model 0, and order them by codelength."""
    entries, notes = lineup(settings.families), sample_notes(sample)
    if sample.constant is not None and not any(e.family and not e.family.free for e in entries.entries):
        # A column that is stuck at one value must not pass a gate on a named family.
        ruled_out = tuple(Skipped(entry.name, "every value is the same") for entry in entries.entries if entry.named)
        models: tuple[Model, ...] = (_constant(sample.constant, sample),)
        return Selection(models, ruled_out, tuple(notes), settings, _facts(sample), sample)
    candidates = Candidates(entries, sample, settings.criterion)
    models = ranked(_coded(sample, candidates.fitted, settings), sample.n)
    selection = Selection(models, tuple(candidates.skipped), (), settings, _facts(sample), sample)
    notes += ranking_notes(selection, sample)
    if settings.criterion == "two-part":
        from mdlsel.engine.two_part import exact_notes

        notes += exact_notes(selection)
    if heaped := sample.at_heaping():
        selection = replace(selection, heaped=(coarser := select_sample(heaped, settings)))
        notes.append(heaping_note(sample, coarser))
    return replace(selection, notes=tuple(notes))


def _coded(sample: Sample, candidates: list[Indexed], settings: Settings) -> list[Model]:
    criterion = settings.criterion
    if criterion == "two-part":
        from mdlsel.engine.two_part import recode

        return recode(sample, candidates, settings)
    # Under `mdl` one word chooses between model 0 and the candidates, and the next names one of these.
    equal = math.log2(len(candidates) + 1)
    first_words = (CANDIDATES_BITS, MODEL_0_BITS) if criterion == "mdl" else (equal, equal)
    coded = [
        Coded(fit, index * (criterion == "mdl") + parameter_bits(criterion, fit.k, sample.n, fit.parameter_nats))
        for fit, index in candidates
    ]
    coded.sort(key=lambda each: each.model_bits - each.fit.loglik / math.log(2))
    words = [(each, first_words[0]) for each in coded]
    words.append((fit_model0(sample, coded, settings.benchmark, criterion), first_words[1]))
    return [model_of(each.fit, settings.penalty * (word + each.model_bits), sample) for each, word in words]


def _constant(value: float, sample: Sample) -> Model:
    law, params = Point(value, sample.whole), {"value": value}
    fit = Fit("constant", law, params, 1, -sample.fine.log_widths, 0.0)
    return Model(
        fit.name, "family", law, 1, params, {}, fit.loglik, 0.0, 0.0, 0.0, fit=fit, posterior=1.0, gap_bits=0.0
    )


def _facts(sample: Sample) -> dict[str, Any]:
    def count(value: float) -> float:
        """Quadrature weights add up to a whole number only within rounding."""
        return round(value) if abs(value - round(value)) < 1e-9 * value + 1e-12 else value

    facts = {"n": count(sample.rows), "missing": count(sample.summary.missing), "resolution": sample.step}
    if sample.censored:
        facts["censored"] = count(sample.censored)
    if sample.inflation > 1:
        facts["effective_n"] = sample.n
    return facts
