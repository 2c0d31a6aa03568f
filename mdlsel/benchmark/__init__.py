"""Model 0, the benchmark that every candidate has to beat. docs/model0.md describes its list."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mdlsel.arrays import ignoring_overflow
from mdlsel.benchmark.heaps import without_heaps
from mdlsel.benchmark.law import Model0, is_counts, neighbourhood
from mdlsel.benchmark.references import Builder
from mdlsel.benchmark.search import Tilted, tilt_references
from mdlsel.coding.criteria import LN2
from mdlsel.families.composite import mix
from mdlsel.families.distribution import Distribution
from mdlsel.families.special import logsumexp
from mdlsel.fitting.fit import Coded, Fit
from mdlsel.fitting.likelihood import log_likelihood
from mdlsel.sample.censoring import between_cells
from mdlsel.sample.sample import Sample

__all__ = ["Model0", "fit_model0"]
#: The law averages over references by this power of their posterior, and leaves out those below this share of the best.
_TEMPERING = 0.3
_LEAST_SHARE = 0.1


@ignoring_overflow()
def fit_model0(sample: Sample, references: Sequence[Coded], benchmark: str = "auto", criterion: str = "mdl") -> Coded:
    """Model 0 with its whole description. `references` are the fitted candidates, shortest first."""
    if benchmark == "moments":
        from mdlsel.benchmark.moments import fit_moments

        return fit_moments(sample, criterion)
    discrete = is_counts(sample) or (bool(references) and references[0].fit.law.discrete)
    smoothed = without_heaps(sample)
    if not discrete and sample.grainy and (shared := between_cells(smoothed.summary, smoothed.step)):
        smoothed = replace(smoothed, summary=shared)

    def allows(law: Distribution) -> bool:
        """Widened cells can hide a row that the law rules out."""
        if smoothed is sample:
            return True
        return math.isfinite(log_likelihood(law, (sample.without(sample.masses) if sample.masses else sample).fine))

    found = tilt_references(Builder(smoothed, criterion, discrete), references, benchmark, allows)
    evidences = np.array([each.evidence for each in found])
    shares = np.exp(_TEMPERING * (evidences - evidences[0]))
    shares = shares[shares >= _LEAST_SHARE]
    kept = found[: len(shares)]
    law = Model0(mix(shares, [each.population for each in kept]), _description(kept))
    loglik = log_likelihood(law, sample.fine)
    fitted = loglik if smoothed is sample else log_likelihood(law, smoothed.fine)
    # The code sums over all members. What it takes beyond the law's own likelihood is the law's description.
    nats = max(fitted + smoothed.fine.log_widths - float(logsumexp(evidences)), min(e.reference.nats for e in kept))
    own, added = shares @ [(each.reference.k, each.k) for each in kept] / shares.sum()
    params = {"reference_k": float(own), "tilt_k": float(added)}
    fit = Fit("model0", law, params, float(own + added), loglik, nats, near=neighbourhood(law, smoothed.fine))
    return Coded(fit, nats / LN2)


def _description(kept: Sequence[Tilted]) -> str:
    best = kept[0]
    words = f"{best.reference.name} reshaped by " + ", then by ".join(best.names)
    if best.reference.masses:
        words += ", with a point mass at " + " and at ".join(f"{value:.15g}" for value in best.reference.masses)
    if len(kept) > 1:
        words += "; averaged with reshaped " + " and ".join(each.reference.name for each in kept[1:])
    return words
