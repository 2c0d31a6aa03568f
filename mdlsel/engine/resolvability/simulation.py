"""The estimator's redundancy and error, measured on samples from the truth."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from mdlsel.arrays import ignoring_overflow
from mdlsel.coding.criteria import LN2
from mdlsel.engine.candidates import Candidates
from mdlsel.engine.lineup import lineup
from mdlsel.engine.resolvability.divergence import Truth
from mdlsel.engine.resolvability.frontier import Line, Scope
from mdlsel.engine.settings import Settings
from mdlsel.engine.two_part import Scored, Search
from mdlsel.fitting.likelihood import log_likelihood
from mdlsel.messages import MdlselError
from mdlsel.sample.sample import make_sample
from mdlsel.sample.summary import Summary


class Simulated(NamedTuple):
    """Means over the samples, with their standard errors."""

    samples: int
    #: (L + log 1/p̂ - log 1/p) / n for λ = 1, in bits a value. R_n bounds its expectation.
    redundancy_bits: float
    redundancy_std_error: float
    #: ∫(√p - √p̂)² for λ = 2.
    hellinger2: float
    hellinger2_std_error: float


@ignoring_overflow()
def simulate(truth: Truth, settings: Settings, best: Line, n: int, samples: int, seed: int) -> Simulated:
    """Run the estimator of `--criterion two-part`, which is told nothing of the truth, on the same list as R_n.

    Most of the noise in the redundancy is that of ln(p/q) for the law q that attains R_n, whose mean D(p‖q) is known.
    So that serves as a control variate, which leaves the expectation as it is.
    """
    law, scope, results = truth.law, Scope.of(settings), []
    resolution = 1.0 if law.discrete else None if law.atoms else 0.0
    for number in range(samples):
        values = law.rvs(n, np.random.default_rng([seed, n, number]))
        sample = make_sample(Summary.of(values), resolution=resolution)
        search = Search(sample, Candidates(lineup(settings.families), sample, "two-part").fitted, settings.benchmark)
        plain, penalised = (_estimate(search, scope, penalty, n) for penalty in (1.0, 2.0))
        redundancy = (plain.total() + log_likelihood(best.law, sample.fine) / LN2) / n + best.divergence_bits
        results.append((redundancy, truth.hellinger2(penalised.description.law)))
    means = np.mean(results, axis=0)
    errors = np.std(results, axis=0, ddof=1) / math.sqrt(samples) if samples > 1 else (math.nan, math.nan)
    return Simulated(samples, float(means[0]), float(errors[0]), float(means[1]), float(errors[1]))


def _estimate(search: Search, scope: Scope, penalty: float, n: int) -> Scored:
    candidates = search.candidates(penalty, contenders_only=True)
    found = candidates * scope.candidates + (search.model0(penalty, candidates) if scope.model0 else [])
    if not found:
        raise MdlselError(f"no law on the list could be fitted to a simulated sample of {n:,} rows: raise -n")
    return min(found, key=lambda each: each.total(penalty))
