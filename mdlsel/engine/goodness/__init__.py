"""`goodness-of-fit`: whether the candidates are good enough, in absolute terms."""

from __future__ import annotations

import math
from dataclasses import dataclass

from mdlsel.engine.estimate.belief import names_candidates
from mdlsel.engine.goodness.classical import Test, check_testable, classical_tests
from mdlsel.engine.goodness.misfit import Region, regions
from mdlsel.engine.questions import Checks
from mdlsel.engine.ranking import Model, Record, Verdict
from mdlsel.engine.select import Selection, select_sample
from mdlsel.engine.settings import Settings
from mdlsel.messages import MdlselError, Note
from mdlsel.sample.empirical import Empirical
from mdlsel.sample.sample import Sample


@dataclass(frozen=True, eq=False, repr=False)
class Goodness:
    """A ranking read as a gate."""

    ranking: Selection
    #: Where the best candidate and the rows part.
    misfit: tuple[Region, ...]
    tests: tuple[Test, ...]
    notes: tuple[Note, ...]

    @property
    def sample(self) -> Sample:
        return self.ranking.sample

    @property
    def verdict(self) -> Verdict:
        return self.ranking.verdict

    @property
    def p0(self) -> float:
        return self.ranking.p0

    @property
    def passed(self) -> bool:
        return self.verdict != "poor"

    @property
    def inconclusive(self) -> bool:
        """Whether it passed on too few rows for that to mean much."""
        return self.passed and any(note.code == "inconclusive" for note in self.notes)

    def __repr__(self) -> str:
        best = self.ranking.best_candidate
        return f"<Goodness of {best.name if best else 'no candidate'}: {self.verdict}, p0={self.p0:.3g}>"

    def evidence(self, model: Model) -> float:
        """loglik - (k/2)·ln n, in nats (Toda 2011, 3.2)."""
        return model.loglik / self.sample.inflation - model.k / 2 * math.log(self.sample.n)

    def record(self) -> Record:
        record, best = self.ranking.record(), self.ranking.best_candidate
        for entry, model in zip(record["models"], self.ranking.models, strict=True):
            entry["evidence"] = self.evidence(model)
        return record | {
            "model": best and best.name,
            "max_cdf_error": best and best.max_cdf_error,
            "inconclusive": self.inconclusive,
            "misfit": [each.record() for each in self.misfit],
            "tests": [test.record() for test in self.tests],
            "notes": [note._asdict() for note in self.notes],
        }


def goodness_of_sample(sample: Sample, settings: Settings, checks: Checks | None = None) -> Goodness:
    """Rank the candidates against model 0, and find where the best of them misses."""
    checks = checks or Checks()
    checks.check_baseline(given=False, families=bool(settings.families))
    if settings.families and not names_candidates(settings.families):
        raise MdlselError("model 0 is the benchmark that families are tested against: name a family with -f")
    if checks.tests:
        check_testable(sample)
    ranking = select_sample(sample, settings)
    best, notes = ranking.best_candidate, ranking.notes
    if best is None or ranking.model0 is None:
        return Goodness(ranking, (), (), notes)
    misfit = regions(sample, Empirical.of(sample), best, ranking.verdict != "adequate")
    tests, remarks = classical_tests(ranking, checks) if checks.tests else ((), ())
    return Goodness(ranking, misfit, tests, notes + remarks)
