"""Rank the models of a column given others (Toda 2011, 3.4; Barron and Cover 1991, section IX)."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mdlsel.arrays import ignoring_overflow
from mdlsel.coding.criteria import data_bits
from mdlsel.conditional.coefficients import conditional_of, describe
from mdlsel.conditional.design import Design
from mdlsel.conditional.fitting import Fitted, fit
from mdlsel.conditional.formula import parse_terms
from mdlsel.conditional.laws import LAWS, Law
from mdlsel.conditional.model import Conditional
from mdlsel.conditional.model0 import Benchmark, fit_model0
from mdlsel.conditional.race import Race, stages, title
from mdlsel.conditional.rows import Rows
from mdlsel.conditional.search import Search
from mdlsel.conditional.terms import Terms
from mdlsel.engine.given.remarks import Misfit, first_dependent, misfits, remarks
from mdlsel.engine.given.rows import named_laws, objection, prepare
from mdlsel.engine.inputs import Columns
from mdlsel.engine.ranking import Model, Ranking, Record, Skipped, ranked
from mdlsel.engine.settings import MODEL_0, Settings
from mdlsel.fitting.fit import Unfit
from mdlsel.messages import MdlselError, counted
from mdlsel.tables.table import shown

AUTO = "auto"
_BASES = {"auto": "polynomial", "polynomial": "polynomial", "trigonometric": "trigonometric"}
#: A law that gains less than this over its own limit is that limit.
_LIMIT_NATS = 0.1


@dataclass(frozen=True, eq=False, repr=False)
class ConditionalRanking(Ranking):
    """Each model's `distribution` is a `Conditional`."""

    rows: Rows
    search: Search
    benchmark: Benchmark
    #: What model 0 changes in the best candidate, the most important first. Empty where that is adequate.
    misfit: tuple[Misfit, ...] = ()

    def record(self) -> Record:
        return {**super().record(), "misfit": [each._asdict() for each in self.misfit]}


def check_settings(settings: Settings) -> list[Law]:
    """Refuse what conditional models don't offer. Gives the laws that are named."""
    if settings.benchmark not in _BASES:
        raise MdlselError(f"with --given, --benchmark takes {', '.join(_BASES)}, not {settings.benchmark}")
    if settings.constrained:
        raise MdlselError("--constrained is not available with --given")
    return named_laws(settings.families)


@ignoring_overflow()
def select_given(
    columns: Columns, settings: Settings, terms: str | None = None, spread: str | None = None
) -> ConditionalRanking:
    """Search each law's terms, and rank the results with model 0.

    `terms` and `spread` fix the terms of the mean and of the spread. Fixing the mean's makes the spread constant,
    unless `spread` is 'auto'.
    """
    named = check_settings(settings)
    data = prepare(columns, named)
    designs, n = stages(data.rows), data.rows.response.n
    mean = _fixed(terms, "--terms", designs[-1], columns.names)
    varying = _fixed(spread or (AUTO if mean is None else "constant"), "--spread", designs[-1], columns.names)
    if n <= 3 + sum(map(designs[-1].bases.width, (mean or ()) + (varying or ()))) and (mean or varying):
        raise MdlselError(f"too few rows: {counted(n, 'row')} can't determine these terms and the error law")
    race = Race(Search(settings.criterion, settings.penalty, mean, varying))
    for law in named or LAWS.values():
        if reason := objection(law, data) or (varying and not law.can_spread and "it has no spread that could vary"):
            race.skipped[law.title] = reason
    race.run(designs, [law for law in named or LAWS.values() if law.title not in race.skipped], network=True)
    fits = _finished(race)
    if not fits:
        raise MdlselError(
            "no model suits the response: " + "; ".join(f"{name}: {why}" for name, why in race.skipped.items())
        )
    best = min(fits, key=race.search.bits)
    possible = [law for law in LAWS.values() if not objection(law, data)]
    benchmark = fit_model0(designs, race, best, possible, _BASES[settings.benchmark])
    # The candidates and model 0 are equally likely beforehand.
    index_bits = settings.penalty * math.log2(len(fits) + 1)
    models = [_candidate(each, race.search, race.search.model_bits(each) + index_bits) for each in fits]
    models = _with_cdf_errors([*models, _model0(benchmark, index_bits)], data.rows)
    response = data.rows.response
    facts: dict[str, Any] = {"n": int(n) if n.is_integer() else n, "missing": data.missing, "resolution": response.step}
    facts |= {"given": list(columns.names), "classes": response.labels and list(response.labels)}
    if response.any_censored:
        facts["censored"] = float(response.w[response.censored].sum())
    skipped = tuple(Skipped(*each) for each in race.skipped.items())
    notes = (*data.notes, *remarks(best))
    ranking = ConditionalRanking(ranked(models, n), skipped, notes, settings, facts, data.rows, race.search, benchmark)
    return ranking if ranking.verdict == "adequate" else replace(ranking, misfit=misfits(benchmark, best))


def goodness_given(
    columns: Columns, settings: Settings, terms: str | None = None, spread: str | None = None
) -> ConditionalRanking:
    """A gate tests a law as it is named, so its spread is constant unless `spread` says otherwise."""
    return select_given(columns, settings, terms, spread or ("constant" if settings.families else None))


def _fixed(text: str | None, option: str, design: Design, names: Sequence[str]) -> Terms | None:
    predictors = design.rows.predictors
    if text is None or (text.strip() == AUTO and AUTO not in names):
        return None
    try:
        terms = parse_terms(text, option, predictors, design.bases)
    except MdlselError as error:
        for name in (name for name in names if name not in predictors and name in text):
            raise MdlselError(f"{option} names {shown(name)}, which is constant or has too many categories") from None
        raise error
    if dependent := first_dependent(design, terms):
        raise MdlselError(
            f"{option}: {shown(':'.join(map(str, dependent)))} is collinear with the terms before it; leave one out"
        )
    return terms


def _finished(race: Race) -> list[Fitted]:
    """The final fits, less those that are no more than a simpler law's."""
    search, fits = race.search, []
    simpler = {each.law.title for each in race.fits}
    for rough in race.fits:
        try:
            fitted = search.finished(rough)
            if rough.law.limit in simpler and not rough.law.fixed and _is_its_limit(fitted):
                raise Unfit(f"it reduces to {rough.law.limit}")
            if not math.isfinite(search.bits(fitted)):
                raise Unfit(f"too few rows for {search.criterion}")
            fits.append(fitted)
        except Unfit as reason:
            race.skipped[title(rough)] = str(reason)
    return fits


def _is_its_limit(fitted: Fitted) -> bool:
    law = LAWS[str(fitted.law.limit)]
    if fitted.structure.units or (fitted.structure.spread and not law.can_spread):
        return False
    limit = fit(fitted.design, law, fitted.structure, np.concatenate(fitted.parts[: law.channels]))
    return fitted.loglik < limit.loglik + _LIMIT_NATS


def _candidate(fitted: Fitted, search: Search, model_bits: float) -> Model:
    description, law, structure = describe(fitted), fitted.law, fitted.structure
    spread_name = law.shapes[0].name if law.shapes else ""
    numbers = {each.name: each for each in description.terms}
    numbers |= {f"log({spread_name}):{each.name}": each for each in description.spread_terms}
    # A predictor can have the name of one of the law's parameters.
    numbers |= {
        f"{law.name}:{each.name}" if each.name in numbers else each.name: each for each in description.constants
    }
    extra = {
        "formula": structure.formula(0),
        "location": law.location,
        "terms": [each._asdict() for each in description.terms],
        "spread_formula": structure.formula(1) if law.shapes else None,
        "spread_terms": [each._asdict() for each in description.spread_terms],
        "knots": description.knots,
        "network": description.network,
    }
    return Model(
        title(fitted),
        "family",
        conditional_of(fitted, (search.mean or ()) + (search.spread or ())),
        fitted.k,
        {name: each.coefficient for name, each in numbers.items()},
        {name: each.std_error for name, each in numbers.items()},
        fitted.loglik,
        model_bits,
        data_bits(fitted.loglik, fitted.design.response.log_widths),
        extra=extra,
        fit=fitted,
    )


def _model0(benchmark: Benchmark, index_bits: float) -> Model:
    """Its terms and parameters are those of its reference."""
    reference, tilt = benchmark.reference, benchmark.tilt
    plain = _candidate(reference.fitted, reference.search, reference.model_bits + tilt.model_bits + index_bits)
    loglik = plain.loglik + tilt.gain
    return replace(
        plain,
        name=MODEL_0,
        kind="model0",
        distribution=replace(plain.distribution, blocks=tilt.blocks, tilt_basis=reference.basis),
        k=plain.k + len(tilt.theta),
        loglik=loglik,
        data_bits=data_bits(loglik, reference.fitted.design.response.log_widths),
        extra={**plain.extra, "reference": plain.name},
    )


def _with_cdf_errors(models: list[Model], rows: Rows) -> list[Model]:
    """A row has no empirical CDF, so the error is the largest distance from model 0's, averaged over the rows."""
    some = rows.thinned(300)
    benchmark: Conditional = models[-1].distribution
    laws = benchmark.at(some.predictors)
    grid = benchmark.recorded(laws.grid(61)) + benchmark.step / 2
    truth, w = laws.cdf(grid), some.response.w
    errors = [np.abs(model.distribution.at(some.predictors).cdf(grid) - truth).max(0) for model in models[:-1]]
    return [
        *(
            replace(model, max_cdf_error=float((w * error).sum() / w.sum()))
            for model, error in zip(models, errors, strict=False)
        ),
        models[-1],
    ]
