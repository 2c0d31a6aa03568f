"""How exact the summary is, and how often the verdict errs on dependent or few rows.

python benchmarks/selection.py [summary] [serial] [few]
"""

import sys

import numpy as np
from scipy import signal, stats

import mdlsel
from mdlsel.engine.select import select_sample
from mdlsel.engine.settings import Settings
from mdlsel.sample.sample import make_sample
from mdlsel.sample.summary import Collector

ROWS = 10**7


def summary():
    """The largest distance from the plain sum over all rows, among candidates with a posterior above 1e-6."""
    rng = np.random.default_rng(0)
    samples = {
        "gamma(0.5)": lambda: rng.gamma(0.5, 1, ROWS),
        "lognormal(2)": lambda: rng.lognormal(0, 2, ROWS),
        "cauchy": lambda: rng.standard_cauchy(ROWS),
        "laplace, sorted": lambda: np.sort(rng.laplace(3, 2, ROWS)),
        "triangular": lambda: rng.triangular(0, 1, 4, ROWS),
        "normal with a thin spike": lambda: rng.normal(0.5, np.where(rng.random(ROWS) < 0.01, 0.002, 1)),
        "weibull, 5 decimals": lambda: (5 + 10 * rng.weibull(1.5, ROWS)).round(5),
    }
    for name, draw in samples.items():
        x, collector = draw(), Collector()
        collector.add(x)
        ranking = select_sample(make_sample(collector.finish()), Settings())
        likely = [model for model in ranking.models if model.posterior > 1e-6 and model.kind != "model0"]
        errors = [abs(model.loglik - model.distribution.logpdf(x).sum()) for model in likely]
        print(f"{name:26} best {ranking.best.name:18} {len(likely):2} candidates, off by {max(errors):.4f} nat")


def serial(runs=200):
    """False alarms on 2,000 rows with a lag-one correlation of 0.9."""
    rng = np.random.default_rng(1)
    for family, law in (("normal", stats.norm(5, 2)), ("gamma", stats.gamma(2))):
        alarms = np.zeros(2)
        for _ in range(runs):
            z = signal.lfilter([np.sqrt(1 - 0.81)], [1, -0.9], rng.normal(size=2200))[200:]
            x = law.ppf(stats.norm.cdf(z))
            alarms += [mdlsel.select(x, families=[family], serial=flag).verdict == "poor" for flag in (True, False)]
        print(f"{family:8} with --serial {alarms[0] / runs:.1%}, without {alarms[1] / runs:.1%}")


def few(runs=100):
    """How often a normal passes on values from a gamma of shape 2, which is what makes few rows inconclusive."""
    rng = np.random.default_rng(2)
    for n in (10, 25, 50, 75, 100):
        passed = [mdlsel.select(rng.gamma(2, 1, n) - 2, families=["normal"]).verdict != "poor" for _ in range(runs)]
        print(f"{n:4} rows: {np.mean(passed):.0%} pass")


if __name__ == "__main__":
    for part in sys.argv[1:] or ("summary", "serial", "few"):
        {"summary": summary, "serial": serial, "few": few}[part]()
