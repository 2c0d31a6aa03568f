"""The whole conditional search on 1e5 rows and 5 predictors, against the same fits through statsmodels.

    python benchmarks/given_speed.py [--rows 100000] [--only NAME,...]

Needs statsmodels. Times are CPU seconds on one thread. mdlsel's time is for everything: the search, the networks,
model 0 and the result. statsmodels is given the columns ready made, and fits each candidate to all rows. It has no
Weibull regression and no network, which are left out, and a varying spread is fitted as a constant one.

Two sets of candidates are timed. "Fitted" are those that mdlsel fitted in full, on some or all of the rows. "Compared"
are all whose codelength the search worked out, most of them from an expansion around a fit; statsmodels is timed on
20 of those, drawn at random, and the time is scaled to their number.
"""

import argparse
import random
import resource
import time
import warnings
from contextlib import redirect_stdout
from unittest.mock import patch

import numpy as np
import scipy.linalg  # noqa: F401 (its BLAS must be loaded to be limited)
from threadpoolctl import threadpool_limits

from mdlsel.conditional.design import Design
from mdlsel.conditional.fitting import Problem
from mdlsel.conditional.search import Search
from mdlsel.engine.arguments import data_of
from mdlsel.engine.given import select_given
from mdlsel.engine.settings import Settings


def problems(n):
    r = np.random.default_rng(0)
    x = {name: r.normal(size=n) for name in "abc"} | {"d": r.uniform(1, 10, n), "e": r.normal(size=n)}
    curve = 0.5 * x["a"] + 0.3 * np.sin(2 * x["b"]) + 0.4 * np.log(x["d"]) + 0.2 * x["a"] * x["c"]
    return x, {
        "linear": x["a"] + 0.5 * x["b"] + r.normal(size=n),
        "curved": curve + np.exp(0.2 * x["c"]) * r.normal(size=n),
        "positive": r.gamma(4, np.exp(curve) / 4),
        "counts": r.negative_binomial(3, 3 / (3 + np.exp(curve))).astype(float),
        "binary": (curve + r.logistic(size=n) > 0.5).astype(float),
    }


def timed_search(y, x):
    """The seconds, the ranking, and the candidates that were fitted and that were compared."""
    fitted, compared = {}, {}
    keep, price = Problem.fitted, Search.moves

    def noting_fits(problem, summit):
        fitted[problem.law.name, problem.structure] = None
        return keep(problem, summit)

    def noting_moves(search, current, near=False):
        moves = price(search, current, near)
        compared.update({(current.law.name, current.structure.with_terms(m.channel, m.terms)): None for m in moves})
        return moves

    with patch.object(Problem, "fitted", noting_fits), patch.object(Search, "moves", noting_moves):
        start = time.process_time()
        ranking = select_given(data_of(y, {"given": x}), Settings())
        return time.process_time() - start, ranking, list(fitted), list(compared | fitted)


def through_statsmodels(design, candidates, most=None):
    import statsmodels.api as sm
    from statsmodels.miscmodels.tmodel import TLinearModel
    from statsmodels.othermod.betareg import BetaModel

    fitters = {
        "normal": lambda y, x: sm.OLS(y, x).fit().llf,
        "lognormal": lambda y, x: sm.OLS(np.log(np.maximum(y, 0.25 * (y.min() == 0))), x).fit().llf,
        "gamma": lambda y, x: (
            sm.GLM(np.maximum(y, 0.25 * (y.min() == 0)), x, sm.families.Gamma(sm.families.links.Log())).fit().llf
        ),
        "poisson": lambda y, x: sm.GLM(y, x, sm.families.Poisson()).fit().llf,
        "bernoulli": lambda y, x: sm.GLM(y, x, sm.families.Binomial()).fit().llf,
        "negative-binomial": lambda y, x: sm.NegativeBinomial(y, x).fit(disp=0, maxiter=200).llf,
        "laplace": lambda y, x: sm.QuantReg(y, x).fit(0.5).params,
        "student-t": lambda y, x: TLinearModel(y, x).fit(method="bfgs", disp=0).llf,
        "beta": lambda y, x: BetaModel(y, x).fit(disp=0).llf,
    }
    usable = [(name, structure.mean) for name, structure in candidates if name in fitters and not structure.units]
    drawn, seconds = random.Random(0).sample(usable, min(most or len(usable), len(usable))), {}
    for name, terms in dict.fromkeys(drawn):
        x = np.vstack([np.ones(len(design.rows)), *map(design.columns, terms)]).T.copy()
        start = time.process_time()
        with redirect_stdout(None):
            fitters[name](design.response.y, x)
        seconds[name, terms] = time.process_time() - start
    return len(usable), sum(seconds[each] for each in drawn) * len(usable) / len(drawn)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--only", default="linear,curved,positive,counts,binary")
    options = parser.parse_args()
    x, responses = problems(options.rows)
    results = {}
    for name in options.only.split(","):
        own, ranking, *candidates = timed_search(responses[name], x)
        results[name] = own, Design(ranking.rows, ranking.best.fit.design.bases), candidates
        del ranking
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")
    warnings.simplefilter("ignore")
    for name, (own, design, (fitted, compared)) in results.items():
        times = {"fitted": through_statsmodels(design, fitted), "compared": through_statsmodels(design, compared, 20)}
        peer = (f"{count} {what} {seconds:.1f} s ({seconds / own:.1f}x)" for what, (count, seconds) in times.items())
        print(f"{name}: mdlsel {own:.2f} s; statsmodels: {', '.join(peer)}", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
