"""Notes on a sample and on its ranking: what a user has to know before trusting the answer."""

from __future__ import annotations

import math

import numpy as np

from mdlsel.arrays import ignoring_overflow
from mdlsel.coding.criteria import LN2
from mdlsel.engine.ranking import Model, Ranking
from mdlsel.fitting.fit import Unfit
from mdlsel.fitting.parametric import fit_family
from mdlsel.messages import Note, counted
from mdlsel.sample.sample import Sample

#: Below this many uncensored, independent rows, a law as skewed as a gamma of shape 2 often passes for a normal.
FEWEST_TO_DECIDE = 75
_CLEAR_BITS = 2


def sample_notes(sample: Sample) -> list[Note]:
    notes, summary = list(sample.notes), sample.summary
    if summary.missing:
        verb = "was" if summary.missing == 1 else "were"
        notes.append(Note("missing", f"{counted(summary.missing, 'empty cell')} {verb} left out"))
    for value in sample.masses:
        share = _percent(summary.exact.w[np.searchsorted(summary.exact.x, value)] / sample.rows)
        notes.append(Note("mass", f"{share} of the values are exactly {value:.15g}: a point mass"))
        if value and value in sample.extent:
            notes.append(_end_note(sample, value))
    if sample.inflation > 1:
        worth = f"the {sample.rows:,.0f} dependent rows are worth {sample.n:,.0f} independent ones"
        notes.append(Note("serial", f"{worth}, and bits and errors count that many"))
    elif summary.blocks.dependent():
        alike = f"successive rows are alike (rank correlation {summary.blocks.lag_one():.2f})"
        advice = "if they are in time order, the evidence is overstated, and --serial allows for that"
        notes.append(Note("dependent", f"{alike}, so they are dependent or sorted; {advice}"))
    return notes


def _end_note(sample: Sample, value: float) -> Note:
    """A crowd at one end of the data is a placeholder if it lies far off, and otherwise often a limit."""
    x, top = sample.summary.exact.x, value == sample.extent[1]
    others = x[:-1] if top else x[1:]
    if abs(value - others[-1 if top else 0]) > others[-1] - others[0]:
        return Note(
            "placeholder", f"{value:.15g} lies far from the rest; if it marks missing values, empty those cells"
        )
    end, option = ("maximum", "--event") if top else ("minimum", "--interval")
    return Note(
        "censoring", f"the mass sits at the {end}; if values beyond it were censored there, say so with {option}"
    )


def ranking_notes(ranking: Ranking, sample: Sample) -> list[Note]:
    notes = [
        Note("reduces", f"{model.name} reduces to its limit {model.fit.reduces_to}, whose parameters it shows")
        for model in ranking.models
        if model.fit.reduces_to and (model.posterior > 0.01 or model is ranking.best_family)
    ]
    observed = (sample.rows - float(sample.summary.above.w.sum() + sample.summary.below.w.sum())) / sample.inflation
    if observed < FEWEST_TO_DECIDE:
        rows = counted(round(observed), "uncensored value" if observed < sample.n else "value")
        notes.append(Note("inconclusive", f"{rows} can't decide between quite different laws, so a pass says little"))
    if ranking.verdict == "poor" and sample.spread < 30 and any("-f counts" in each.reason for each in ranking.skipped):
        notes.append(Note("counts", "if these censored values are counts rather than rounded times, try -f counts"))
    if (best := ranking.best_family) and not best.fit.converged:
        notes.append(Note("convergence", f"the search for the parameters of {best.name} stopped short of a maximum"))
    if sample.constant is None and (note := _influence_note(ranking, sample)):
        notes.append(note)
    return notes


def heaping_note(sample: Sample, coarser: Ranking) -> Note:
    family = coarser.best_family
    answer = f"the best single family is {family.name}, and " if family else ""
    return Note(
        "heaping",
        f"many values heap on multiples of {sample.heaping:g}; rounded to that step, {answer}the verdict is "
        f"{coarser.verdict} (--resolution {sample.heaping:g} shows that ranking)",
    )


@ignoring_overflow()
def _influence_note(ranking: Ranking, sample: Sample) -> Note | None:
    """Whether, without the lowest or the highest row, another family would clearly be the best."""
    exact = sample.summary.exact
    families = [model for model in ranking.models if model.kind == "family" and not model.name.endswith("+mass")]
    if len(exact.x) < 8 or len(families) < 2 or families[0] is not ranking.best_family:
        return None
    for end, inward in ((-1, -1), (0, 1)):
        value, following, third = exact.x[end], exact.x[end + inward], exact.x[end + 5 * inward]
        # A row is suspect where it lies further from the next than that does from the five after it.
        if exact.w[end] > 1 or abs(value - following) < max(1.5 * abs(following - third), sample.spread / 2):
            continue
        # A refit can gain more than the row's own surprise, above all where the row sets a bound.
        surprises = [-model.distribution.log_density(np.array([value]))[0] / LN2 for model in families]
        dominant = abs(value - following) > (exact.x[-1] - exact.x[0]) / 3
        rivals = [
            model
            for model, surprise in zip(families, surprises, strict=True)
            if model.total_bits - 3 * (surprise - surprises[0]) < families[0].total_bits - _CLEAR_BITS
            or (dominant and (model.fit.fitted_edge or model.fit.family.rarity == 0))
        ]
        lengths = _lengths_without(float(value), [families[0], *rivals], sample) if rivals else {}
        winner = min(lengths, key=lengths.__getitem__, default=None)
        if winner and lengths.get(families[0].name, -math.inf) - lengths[winner] > _CLEAR_BITS:
            message = f"one row drives the choice: without the value {value:.15g}, the best single family is {winner}"
            return Note("influential", message)
    return None


def _lengths_without(value: float, families: list[Model], sample: Sample) -> dict[str, float]:
    """Total bits, up to a constant, of the families refitted without one row."""
    rest, lengths = sample.without((value,), cut=False), {}
    for model in families:
        try:
            lengths[model.name] = model.model_bits - fit_family(model.fit.family, rest).loglik / LN2
        except Unfit:
            continue
    return lengths


def _percent(share: float) -> str:
    return f"{100 * share:.3g}%"
