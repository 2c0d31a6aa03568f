"""Fit each continuous law of scipy.stats to samples of its own, and compare the likelihood with scipy's `fit`.

    python benchmarks/scipy_laws.py [SEEDS]

The shapes are those of scipy's own tests. The laws that `-f all` skips as too slow are left out.
"""

import sys
import time
import warnings

from scipy import stats
from scipy.stats._distr_params import distcont

from mdlsel.families.scipy_laws import SLOW, has_law, scipy_family
from mdlsel.fitting.parametric import fit_family
from mdlsel.sample.sample import make_sample
from mdlsel.sample.summary import Summary

ROWS = 300
MARGIN = 0.01


def compare(name, shapes, seed):
    """mdlsel's gain in nats, whether its law has a pole at a bound, and the CPU seconds of both fits."""
    law = getattr(stats, name)
    with warnings.catch_warnings(action="ignore"):
        x = law.rvs(*shapes, loc=3, scale=2, size=ROWS, random_state=seed)
        start = time.process_time()
        theirs = law.logpdf(x, *law.fit(x)).sum()
    middle = time.process_time()
    fit = fit_family(scipy_family(name), make_sample(Summary.of(x), resolution=0))
    seconds = middle - start, time.process_time() - middle
    ends = zip(fit.law.support(), (1, -1), strict=True)
    pole = any(fit.law.logpdf(end + 1e-11 * side) > fit.law.logpdf(end + 1e-8 * side) + 0.01 for end, side in ends)
    return fit.law.logpdf(x).sum() - theirs, pole, *seconds


def main(seeds):
    laws = {name: shapes for name, shapes in distcont if has_law(name) and name not in SLOW}
    rows = [(name, *compare(name, shapes, seed)) for name, shapes in laws.items() for seed in range(1, seeds + 1)]
    lower = [row for row in rows if row[1] < -MARGIN]
    for name, gain, pole, *_ in lower:
        print(f"{name:16} {gain:7.2f} nats" + " (a pole: the likelihood has no maximum)" * pole)
    higher, poles = sum(row[1] > MARGIN for row in rows), sum(row[2] for row in lower)
    print(f"{len(rows)} fits of {len(laws)} laws: {higher} higher than scipy's, {len(lower)} lower ({poles} at a pole)")
    print(f"CPU seconds: scipy {sum(row[3] for row in rows):.0f}, mdlsel {sum(row[4] for row in rows):.0f}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 3)
