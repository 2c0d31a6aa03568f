"""`estimate`: the minimum-complexity distribution (Barron and Cover 1991), and answers from it."""

from __future__ import annotations

import math
from dataclasses import asdict, dataclass
from functools import cached_property

import numpy as np

from mdlsel.arrays import Array
from mdlsel.engine.estimate import answers as asked
from mdlsel.engine.estimate.belief import AVERAGE, Choice, choose
from mdlsel.engine.estimate.parameters import Parameter, parameter_intervals
from mdlsel.engine.estimate.tail import Spliced, Threshold, other_thresholds, splice, threshold_notes
from mdlsel.engine.questions import Questions
from mdlsel.engine.ranking import Model, Record
from mdlsel.engine.select import Selection, select_sample
from mdlsel.engine.settings import Settings
from mdlsel.families.distribution import Distribution
from mdlsel.families.features import modes
from mdlsel.fitting.likelihood import log_window
from mdlsel.messages import Note
from mdlsel.sample.sample import Sample
from mdlsel.sample.summary import LARGEST_VALUE

#: A grid leaves out this much probability at either end.
_GRID_TAIL = 0.0005


@dataclass(frozen=True)
class Value:
    """The law at one value. `pdf` is the probability of a count; `mass` is that of a point mass, or of a count."""

    x: float
    pdf: float
    cdf: float
    mass: float


@dataclass(frozen=True, eq=False, repr=False)
class Estimate:
    """The chosen law, and the answers to the questions."""

    sample: Sample
    questions: Questions
    #: Under `tail_above`, the choice among models of the excesses.
    choice: Choice
    distribution: Distribution
    quantiles: tuple[asked.Quantile, ...]
    return_levels: tuple[asked.ReturnLevel, ...]
    probabilities: tuple[asked.Exceedance, ...]
    shortfalls: tuple[asked.Shortfall, ...]
    notes: tuple[Note, ...]
    tail: Spliced | None = None
    thresholds: tuple[Threshold, ...] = ()

    @property
    def ranking(self) -> Selection:
        return self.choice.ranking

    @property
    def model(self) -> Model | None:
        """None for an average."""
        return None if self.questions.average else self.choice.rivals[0]

    @property
    def name(self) -> str:
        return self.model.name if self.model else AVERAGE

    @cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        return parameter_intervals(self.model, self.questions.level) if self.model else ()

    @cached_property
    def modes(self) -> tuple[float, ...]:
        """Where a tail is joined to the body, the density jumps. That is no mode."""
        edge, near = self.tail.edge if self.tail else math.inf, self.sample.step + 1e-3 * self.sample.spread
        return tuple(x for x in modes(self.distribution) if abs(x - edge) > near or x in self.distribution.atoms)

    @cached_property
    def quartiles(self) -> tuple[float, ...]:
        return tuple(self.distribution.ppf([0.25, 0.5, 0.75]).tolist())

    @cached_property
    def at(self) -> tuple[Value, ...]:
        x, law = np.array(self.questions.at, dtype=float), self.distribution
        return (
            tuple(Value(*row) for row in np.array([x, law.pdf(x), law.cdf(x), law.pmf(x)]).T.tolist()) if len(x) else ()
        )

    @cached_property
    def grid(self) -> dict[str, Array] | None:
        """The columns of `Value` at evenly spaced values. Point masses get rows of their own."""
        if self.questions.grid is None:
            return None
        law = self.distribution
        low, high = np.clip(law.interval(1 - 2 * _GRID_TAIL), -LARGEST_VALUE, LARGEST_VALUE)
        x = np.linspace(low, high, self.questions.grid)
        x = np.unique(np.rint(x) + 0.0 if law.discrete else np.append(x, list(law.atoms)))
        return {"x": x, "pdf": law.pdf(x), "cdf": law.cdf(x), "mass": law.pmf(x)}

    @cached_property
    def code(self) -> str | None:
        if self.questions.code is None:
            return None
        from mdlsel.store.code import code_for

        return code_for(self.distribution, self.questions.code)

    @property
    def doubts_family(self) -> bool:
        """Whether the intervals of the answers include the doubt about the family."""
        return len(self.choice.rivals) > 1 or self.choice.rivals[0].kind == "model0"

    def __repr__(self) -> str:
        values = "".join(f", {name}={value:.4g}" for name, value in (self.model.params if self.model else {}).items())
        return f"<Estimate from {self.sample.rows:,.10g} values: {self.name}{values}>"

    def record(self) -> Record:
        law, (first, median, third) = self.distribution, self.quartiles
        record = self.ranking.record() | {
            "model": self.name,
            "parts": [{"name": model.name, "weight": weight} for model, weight in self.choice.parts],
            "parameters": list(map(asdict, self.parameters)),
            "mean": law.mean(),
            "sd": law.std(),
            "median": median,
            "iqr": third - first,
            "modes": list(self.modes),
            "level": self.questions.level,
            "interval_method": "model-averaged-posterior" if self.doubts_family else "posterior",
            "at": [dict(vars(each)) for each in self.at],
            **{key: list(map(asdict, getattr(self, key))) for key in _ANSWERS},
            "notes": [note._asdict() for note in self.notes],
        }
        if self.tail:
            low, high = self.tail.rate_limits(self.questions.level)
            whole = self.tail.body.ranking
            record["data"] = dict(whole.data)
            record["tail"] = {
                "threshold": self.tail.threshold,
                "n": self.ranking.data["n"],
                "rate": self.tail.rate,
                "low": low,
                "high": high,
                "body": whole.best.name,
                "thresholds": list(map(asdict, self.thresholds)),
            }
        if self.code is not None:
            record["code"] = self.code
        if self.grid is not None:
            record["grid"] = {key: column.tolist() for key, column in self.grid.items()}
        return record


_ANSWERS = ("quantiles", "return_levels", "probabilities", "shortfalls")


def estimate_sample(sample: Sample, settings: Settings, questions: Questions | None = None) -> Estimate:
    """Choose a law by codelength, and answer the questions from it."""
    questions = questions or Questions()
    tail, thresholds, notes = None, [], list[Note]()
    if questions.tail_above is None:
        choice = choose(select_sample(sample, settings), settings.families, questions.average)
        notes += choice.ranking.notes
    else:
        tail = splice(sample, settings, questions.tail_above, questions.average)
        choice, thresholds = tail.tail, other_thresholds(tail, sample, settings, questions)
        notes += _tail_notes(tail) + threshold_notes(thresholds, tail.threshold)
    belief = tail or choice
    found = asked.answer(belief, sample, questions)
    notes += [*_choice_notes(choice, sample), *_moment_notes(belief.law), *found.notes]
    # The ranking's note speaks of a pass, and here there is no gate.
    notes = [Note(code, message.removesuffix(", so a pass says little")) for code, message in notes]
    results = {key: getattr(found, key) for key in _ANSWERS}
    return Estimate(
        sample, questions, choice, belief.law, notes=tuple(notes), tail=tail, thresholds=tuple(thresholds), **results
    )


def _tail_notes(tail: Spliced) -> list[Note]:
    """The notes on the rows from the whole sample, and those on the models from the excesses."""
    on_rows = ("missing", "mass", "placeholder", "censoring", "serial", "dependent", "resolution", "rounded")
    notes = [note for note in tail.body.ranking.notes if note.code in on_rows]
    return notes + [
        Note(note.code, f"above {tail.threshold:.15g}, {note.message}")
        for note in tail.tail.ranking.notes
        if note.code not in on_rows
    ]


def _choice_notes(choice: Choice, sample: Sample) -> list[Note]:
    notes, ranking, best = [], choice.ranking, choice.rivals[0]
    if ranking.model0 not in choice.rivals and ranking.verdict == "poor":
        lost = f"{best.name} fits poorly: model 0 beats it by {best.gap_bits:.2g} bits a value"
        notes.append(
            Note("poor", f"{lost}. The answers and their intervals take it as true; without -f they would not")
        )
    if asked.is_truncated(sample) and (unseen := -math.expm1(log_window(choice.law, sample.window))) > 1e-3:
        share = "over 99%" if unseen > 0.99 else f"{100 * unseen:.2g}%"
        message = f"the answers are for the whole population, of which the model puts {share} outside --truncate"
        notes.append(Note("truncated", message))
    return notes


def _moment_notes(law: Distribution) -> list[Note]:
    if math.isfinite(law.std()):
        return []
    which = "standard deviation" if math.isfinite(law.mean()) else "mean or standard deviation"
    return [Note("moments", f"the law's tail is too heavy for it to have a {which}: use the median and the quartiles")]
