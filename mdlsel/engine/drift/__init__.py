"""`goodness-of-fit --model`: new rows against those that a saved model was fitted to."""

from __future__ import annotations

import math
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

from mdlsel.engine.drift.change import Change, compare
from mdlsel.engine.drift.shifts import Shift, Side, shifts
from mdlsel.engine.estimate.answers import percent
from mdlsel.engine.models import as_recorded
from mdlsel.engine.questions import Checks
from mdlsel.engine.ranking import Record, Verdict
from mdlsel.engine.remarks import FEWEST_TO_DECIDE, sample_notes
from mdlsel.engine.select import Selection, select_sample
from mdlsel.engine.settings import Settings
from mdlsel.messages import MdlselError, Note, counted
from mdlsel.sample.empirical import Empirical
from mdlsel.sample.sample import Sample

if TYPE_CHECKING:
    from mdlsel.store import ModelFile, SavedModel

#: Above this probability of a change, a quantile that has moved beyond its limit needs no proof of its own.
CLEAR_DRIFT = 0.99


@dataclass(frozen=True, eq=False, repr=False)
class Drift:
    """The verdict on new rows. `ranking` is theirs alone, and has no part in it."""

    ranking: Selection
    baseline: SavedModel
    change: Change
    shifts: tuple[Shift, ...]
    level: float
    notes: tuple[Note, ...]

    @property
    def sample(self) -> Sample:
        return self.ranking.sample

    @property
    def p0(self) -> float:
        """The probability that the law has changed."""
        return self.change.probability

    @property
    def verdict(self) -> Verdict:
        """Gates on quantiles say which changes matter, so with them any other is tolerated unless it has a limit."""
        settings, change = self.ranking.settings, self.change
        if not all(shift.passed for shift in self.shifts):
            return "poor"
        if self.p0 <= settings.max_p0:
            return "adequate"
        limits = ((change.bits, settings.tolerance), (change.max_cdf_error, settings.max_cdf_error))
        within = [size <= limit for size, limit in limits if limit is not None]
        return "tolerated" if (within or self.shifts) and all(within) else "poor"

    @property
    def passed(self) -> bool:
        return self.verdict != "poor"

    @property
    def inconclusive(self) -> bool:
        return self.passed and any(note.code == "inconclusive" for note in self.notes)

    def __repr__(self) -> str:
        return f"<Drift from {self.baseline.name}: {self.verdict}, p0={self.p0:.3g}>"

    def record(self) -> Record:
        baseline = {key: getattr(self.baseline, key) for key in ("name", "n", "source", "column", "group")}
        return self.ranking.record() | {
            "verdict": self.verdict,
            "p0": self.p0,
            "gap_bits": self.change.bits,
            "model": self.baseline.name,
            "max_cdf_error": self.change.max_cdf_error,
            "inconclusive": self.inconclusive,
            "misfit": [each.record() for each in self.change.regions],
            "tests": [],
            "baseline": baseline,
            "level": self.level,
            "interval_method": "order-statistics",
            "shifts": list(map(asdict, self.shifts)),
            "notes": [note._asdict() for note in self.notes],
        }


def drift_of_sample(sample: Sample, baseline: SavedModel, settings: Settings, checks: Checks | None = None) -> Drift:
    """Compare the rows with the baseline's, as a whole and at the quantiles that have limits."""
    checks = checks or Checks()
    checks.check_baseline(given=True, families=bool(settings.families))
    old, new = _comparable(baseline, sample)
    ranking = select_sample(sample, settings)
    sides = Side(old, baseline.law(truncated=True)), Side(new, as_recorded(ranking.best.distribution, sample))
    change = compare(old, sample, settings.max_p0)
    moved = shifts(*sides, checks, drifted=change.probability > max(settings.max_p0, CLEAR_DRIFT))
    notes = (*sample_notes(sample), *_notes(baseline, old, new, moved))
    return Drift(ranking, baseline, change, moved, checks.level, notes)


def baseline_for(saved: ModelFile, source: str | None, column: str | None, group: str | None) -> SavedModel:
    """The saved model of the same column and group. A baseline of one column, or without groups, serves for any."""
    found = saved.matching(column if len({model.column for model in saved}) > 1 else None)
    grouped = any(model.group is not None for model in found)
    if grouped and group is None and len({model.group for model in found}) > 1:
        raise MdlselError(f"the baseline has a model for each group: give --by {saved.by or 'NAME'}")
    found = found.matching(group=group if grouped else None)
    return found.find(source=source if len({model.source for model in found}) > 1 else None)


def _comparable(baseline: SavedModel, sample: Sample) -> tuple[Empirical, Empirical]:
    if not baseline.univariate:
        raise MdlselError("--model takes a model of one column, and this one is of several")
    if baseline.rows is None:
        raise MdlselError("the saved model has no record of its rows, which drift is measured from: save it anew")
    old, new = baseline.rows, Empirical.of(sample)
    if not (old.counted and new.counted):
        which = "the new rows are" if old.counted else "the baseline's rows were"
        raise MdlselError(f"drift can't be tested where {which} left- or interval-censored")
    slack = max(old.step, new.step)
    for end, own, theirs in zip((0, 1), new.window, old.window, strict=True):
        # A baseline's --bounds is also the end of its law, and new rows that break it have drifted.
        bounded = math.isinf(theirs) or math.isclose(theirs, baseline.distribution.support()[end])
        if own != theirs and not abs(own - theirs) <= slack and not (bounded and math.isclose(own, sample.bounds[end])):
            recorded = f"the baseline's rows were recorded from {old.window[0]:.6g} to {old.window[1]:.6g}"
            raise MdlselError(
                f"{recorded}, and these from {new.window[0]:.6g} to {new.window[1]:.6g}: give the same --truncate"
            )
    return old, new


def _notes(baseline: SavedModel, old: Empirical, new: Empirical, moved: tuple[Shift, ...]) -> list[Note]:
    notes, fewest = [], min(old.n, new.n)
    if fewest < FEWEST_TO_DECIDE:
        rows = counted(round(fewest), "baseline value" if old.n < new.n else "new value")
        notes.append(Note("inconclusive", f"{rows} can show only a large change, so a pass says little"))
    for shift in moved:
        point = f"the {percent(shift.p)} point"
        if shift.inconclusive:
            notes.append(Note("inconclusive", f"there are too few rows to show that {point} is within its limit"))
        if min(shift.p, 1 - shift.p) * fewest < 3:
            notes.append(
                Note("extrapolation", f"few rows lie beyond {point}, so its interval rests on the models' tails")
            )
    if (
        new.step > 1.5 * old.step
        and len(new.x) > 1
        and new.step * fewest > float(old.quantile(0.75 * old.cdf[-1]) - old.x[0])
    ):
        coarser = (
            f"the new values are rounded to {new.step:g}, more coarsely than the baseline's, which counts as drift"
        )
        notes.append(
            Note("resolution", f"{coarser}; to allow for it, save the baseline with --resolution {new.step:g}")
        )
    said = baseline.details.get("notes")
    if isinstance(said, list) and any(isinstance(note, dict) and note.get("code") == "dependent" for note in said):
        advice = "if they were in time order, save it with --serial, or chance will look like drift"
        notes.append(Note("dependent", f"the baseline's rows were dependent or sorted; {advice}"))
    return notes
