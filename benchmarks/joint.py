"""False alarms, power and cost of --joint.

python benchmarks/joint.py alarms [--runs 40] [--criterion mdl]
python benchmarks/joint.py power [--runs 20]
python benchmarks/joint.py cost [--rows 1000000]
"""

import argparse
import resource
import time
from collections import Counter

import numpy as np
from scipy import stats

from mdlsel.engine.arguments import data_of
from mdlsel.engine.joint import select_joint
from mdlsel.engine.settings import Settings


def normal(rng, n, d, rho=0.6):
    return rng.multivariate_normal(np.zeros(d), rho ** np.abs(np.subtract.outer(range(d), range(d))), n)


def student(rng, n, d, df=4, rho=0.6):
    return normal(rng, n, d, rho) / np.sqrt(rng.chisquare(df, (n, 1)) / df)


def with_marginals(u, laws=None):
    laws = laws or (stats.gamma(2), stats.lognorm(0.5), stats.weibull_min(1.5), stats.logistic(), stats.expon())
    return np.column_stack([law.ppf(column) for law, column in zip(laws, u.T, strict=False)])


def copula(rng, n, d, rho=0.6, laws=None):
    return with_marginals(stats.norm.cdf(normal(rng, n, d, rho)), laws)


def mixture(rng, n, d):
    return np.where(rng.random((n, 1)) < 0.35, 3 + 0.6 * normal(rng, n, d, -0.3), normal(rng, n, d))


def clayton(rng, n, d, theta=1.0):
    return (1 + rng.exponential(size=(n, d)) / rng.gamma(1 / theta, size=(n, 1))) ** (-1 / theta)


def last_column(change):
    def draw(rng, n, d):
        x = rng.normal(size=(n, d))
        x[:, -1] = change(x)
        return x

    return draw


COUNTS = (stats.poisson(1.5), stats.nbinom(3, 0.4), stats.gamma(3), stats.bernoulli(0.3))
#: A name, the true candidate, and how to draw n rows of d columns.
TRUE = [
    ("normal", "normal", normal),
    ("normal, rounded to 1 sd", "normal", lambda *size: np.round(normal(*size))),
    ("t(4)", "student-t", student),
    ("independent", "independent", lambda *size: copula(*size, rho=0)),
    ("copula", "gaussian-copula", copula),
    ("copula, correlation 0.9", "gaussian-copula", lambda *size: copula(*size, rho=0.9)),
    ("copula of counts", "gaussian-copula", lambda *size: copula(*size, laws=COUNTS)),
    ("two normals", "normal-mixture", mixture),
]
#: The same for a candidate that is wrong.
WRONG = [
    ("t(8)", "normal", lambda *size: student(*size, df=8)),
    ("gamma(20) marginals", "normal", lambda *size: copula(*size, laws=[stats.gamma(20)] * 5)),
    ("Clayton copula", "normal", lambda *size: stats.norm.ppf(clayton(*size))),
    ("bent mean", "normal", last_column(lambda x: x[:, -1] + 0.2 * x[:, 0] ** 2)),
    ("varying spread", "normal", last_column(lambda x: x[:, -1] * np.exp(0.25 * x[:, 0]))),
    ("wavy mean", "normal", last_column(lambda x: x[:, -1] + 0.6 * np.sin(3 * x[:, 0]))),
    ("Clayton copula", "gaussian-copula", lambda *size: with_marginals(clayton(*size))),
    ("t(3) copula", "gaussian-copula", lambda *size: with_marginals(stats.t(3).cdf(student(*size, df=3)))),
    ("correlation 0.25", "independent", lambda *size: copula(*size, rho=0.25)),
    ("Clayton copula", None, lambda *size: with_marginals(clayton(*size))),
]


def select(x, family=None, **settings):
    return select_joint(data_of(None, {"joint": x}), Settings((family,) if family else (), **settings))


def mardia_rejects(x, level=0.02):
    """Mardia's (1970) tests of skewness and kurtosis, each at half of the level."""
    n, d = x.shape
    z = np.linalg.solve(np.linalg.cholesky(np.cov(x.T, bias=True)), (x - x.mean(0)).T)
    skewness = np.square(np.einsum("in,jn,kn->ijk", z, z, z) / n).sum()
    kurtosis = (np.mean(np.square(z).sum(0) ** 2) - d * (d + 2)) / np.sqrt(8 * d * (d + 2) / n)
    p = stats.chi2(d * (d + 1) * (d + 2) / 6).sf(n * skewness / 6), 2 * stats.norm.sf(abs(kurtosis))
    return min(p) < level / 2


def alarms(options):
    """Runs take turns between naming the true candidate and searching all."""
    totals, settings = Counter(), {"criterion": options.criterion, "benchmark": options.benchmark}
    for case, (name, family, draw) in enumerate(TRUE):
        counts = Counter()
        for run in range(options.runs):
            n, d, named = (100, 500, 3000)[run % 3], (2, 2, 3, 4, 2)[run % 5], run % 2
            x = draw(np.random.default_rng([options.seed, case, run]), n, d)
            ranking = select(x, family if named else None, **settings)
            counts.update(runs=1, poor=ranking.verdict == "poor", searches=1 - named)
            counts.update(right=not named and family in ranking.best.name)
        totals += counts
        found = f"true kind first in {counts['right']}/{counts['searches']}"
        print(f"{name:26} poor in {counts['poor']}/{counts['runs']}; {found}", flush=True)
    print(f"false alarms {totals['poor'] / totals['runs']:.1%} of {totals['runs']} runs;", end=" ")
    print(f"true kind first in {totals['right'] / totals['searches']:.0%}")


def power(options):
    print(f"{'truth':22}{'tested':17}exposed (by Mardia's tests at 2%), for 2 and for 4 columns")
    for case, (name, family, draw) in enumerate(WRONG):
        cells = []
        for d in (2, 4):
            rngs = (np.random.default_rng([options.seed, case, d, run]) for run in range(options.runs))
            samples = [draw(rng, options.rows or 300, d) for rng in rngs]
            exposed = np.mean([select(x, family, benchmark=options.benchmark).verdict == "poor" for x in samples])
            rival = f" ({np.mean([*map(mardia_rejects, samples)]):.0%})" if family == "normal" else ""
            cells.append(f"{exposed:.0%}{rival}".ljust(14))
        print(f"{name:22}{family or 'all':17}{''.join(cells)}", flush=True)


def cost(options):
    cases = {"normal": normal, "Clayton copula": lambda *size: with_marginals(clayton(*size))}
    for d in (2, 4):
        for name, draw in cases.items():
            x, start = draw(np.random.default_rng(options.seed), options.rows or 10**6, d), time.process_time()
            ranking = select(x)
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            seconds = time.process_time() - start
            print(f"{name}, {d} columns: {seconds:.1f} s of CPU, peak so far {peak:.0f} MB; best {ranking.best.name}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=("alarms", "power", "cost"))
    parser.add_argument("--runs", type=int, default=30)
    parser.add_argument("--rows", type=int)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--criterion", default="mdl")
    parser.add_argument("--benchmark", default="auto")
    arguments = parser.parse_args()
    {"alarms": alarms, "power": power, "cost": cost}[arguments.measure](arguments)
