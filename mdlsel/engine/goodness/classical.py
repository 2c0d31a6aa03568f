"""The Kolmogorov–Smirnov, Cramér–von Mises and Anderson–Darling tests, by a bootstrap that refits.

The tables of these tests hold for a law that was given beforehand. For a fitted one the p-value has to be simulated,
with the fit repeated on each sample (Stute, González Manteiga and Presedo Quindimil 1993).
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mdlsel.arrays import Array, ignoring_overflow
from mdlsel.engine.goodness.replicas import Counts, Rows, replicas_of
from mdlsel.engine.lineup import lineup
from mdlsel.engine.questions import Checks
from mdlsel.engine.ranking import Model, Record
from mdlsel.engine.select import Selection
from mdlsel.families.composite import Truncated
from mdlsel.families.distribution import Distribution
from mdlsel.families.family import Family
from mdlsel.fitting.batch import Batch, maximise_each
from mdlsel.fitting.fit import Unfit
from mdlsel.fitting.parametric import fit_family
from mdlsel.messages import MdlselError, Note
from mdlsel.sample.sample import Sample

TESTS = ("ks", "cvm", "ad")
#: Values in one batch of samples: few enough for the processor's cache.
_BATCH_VALUES = 1 << 16


@dataclass(frozen=True)
class Test:
    model: str
    test: str
    statistic: float
    #: (1 + the simulated statistics that are as large) / (1 + draws).
    p_value: float
    draws: int

    def record(self) -> Record:
        return dict(vars(self))


def check_testable(sample: Sample) -> None:
    """Refuse rows that can't be simulated as they were recorded."""
    summary = sample.summary
    if len(summary.below.x) or len(summary.between):
        raise MdlselError("--tests takes no left- or interval-censored rows: they don't show how to censor new ones")
    if sample.inflation > 1:
        raise MdlselError("--tests simulates independent rows, so it can't allow for --serial")
    weights = [np.array(sample.rows), *(each.w for each in (summary.exact, summary.above) if each.recorded is None)]
    if any((np.abs(w - np.rint(w)) > 1e-9 * w).any() for w in weights):
        raise MdlselError("--tests needs weights that are whole numbers of rows")


def classical_tests(ranking: Selection, checks: Checks) -> tuple[tuple[Test, ...], tuple[Note, ...]]:
    """The three tests of each family that was named, or else of the best single family."""
    entries, models, notes = lineup(ranking.settings.families).entries, [], []
    for entry in (entry for entry in entries if entry.named):
        sized = entry.family or entry.components
        models += [m for m in ranking.models if (m.name == entry.name if sized else m.name.startswith(entry.kind))][:1]
    if not models and (best := ranking.best_family or ranking.best_candidate):
        models = [best]
        chosen = f"{models[0].name} was chosen for its fit to these rows, which makes its p-values too large"
        notes.append(Note("tests", f"{chosen}; name a family with -f for a fair test"))
    if any(model.name.endswith("+mass") for model in models):
        notes.append(Note("tests", "a model with point masses is tested on the other rows"))
    if ranking.sample.heaping:
        notes.append(Note("tests", "the simulated samples have no heaps, so the tests take heaping for a misfit"))
    return tuple(test for model in models for test in bootstrap(model, ranking.sample, checks)), tuple(notes)


@ignoring_overflow()
def bootstrap(model: Model, sample: Sample, checks: Checks) -> list[Test]:
    """Each model starts from the same seed, so its p-values don't depend on the other models."""
    law, family = model.fit.law, model.fit.family
    if model.name.endswith("+mass"):
        law, sample = law.parts[0], sample.without(sample.masses)
    plain = _unbounded(law)
    members, weights = ([plain], [1.0]) if family else (plain.parts, plain.weights)
    batch = Batch.around(family or members[0].family, members, weights, sample.spread)
    replicas, rng = replicas_of(sample, law, batch), np.random.default_rng(checks.seed)
    observed, size = replicas.observed[None], max(_BATCH_VALUES // len(replicas.observed), 8)
    information = _information(replicas, replicas.draw(size, rng))
    simulated = []
    for start in range(0, checks.draws, size):
        data = replicas.draw(min(size, checks.draws - start), rng)
        simulated.append(replicas.distances(data, _refitted(replicas, data, information)))
    own, null = replicas.distances(observed, _refitted(replicas, observed, information))[0], np.vstack(simulated)
    p_values = (1 + (~(null < own * (1 - 1e-7))).sum(0)) / (1 + len(null))
    return [Test(model.name, *each, len(null)) for each in zip(TESTS, own.tolist(), p_values.tolist(), strict=True)]


def _unbounded(law: Distribution) -> Any:
    """The member, or the mixture of members, that was cut to the sample's bounds."""
    return law.base if isinstance(law, Truncated) else law


def _is_smooth(family: Family) -> bool:
    """Whether the likelihood has derivatives in every free parameter."""
    whole = any(family.params[name] == "integer" for name in family.free)
    return not (family.kink or whole or any(axis.prior == "edge" for axis in family.axes))


def _information(replicas: Rows | Counts, data: Array) -> Array:
    """Fisher's information of one sample: the mean of Σ score·scoreᵀ over some draws."""
    centre, step = replicas.batch.centre, 1e-5
    here, weights = replicas.terms(data, centre[None])
    moved = np.array([replicas.terms(data, centre + step * unit[None])[0] - here for unit in np.eye(len(centre))])
    scores = np.nan_to_num(moved * np.sqrt(weights) / step, posinf=0, neginf=0).reshape(len(centre), here.size)
    return scores @ scores.T / len(data)


def _refitted(replicas: Rows | Counts, data: Array, information: Array) -> Array:
    """The coordinates of each sample's fit. Those that the joint search can't settle get the ordinary one."""
    batch = replicas.batch
    t, done = np.tile(batch.centre, (len(data), 1)), np.full(len(data), not len(batch.centre))

    def log_likelihoods(points: Array, rows: Array) -> Array:
        logs, weights = replicas.terms(data[rows], points)
        return logs.sum(1) if weights.ndim == 1 else np.einsum("ij,ij->i", logs, weights)

    if len(batch.centre) and _is_smooth(batch.family):
        t, done = maximise_each(log_likelihoods, len(data), batch.centre, information)
    for row in np.flatnonzero(~done) if batch.parts == 1 else ():
        sample = replace(replicas.sample, summary=replicas.summary(data[row]))
        try:
            t[row] = batch.coordinates(_unbounded(fit_family(batch.family, sample).law))
        except Unfit:  # such as a sample of zeros: the best point so far stands
            continue
    return t
