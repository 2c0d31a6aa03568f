"""The size of the bootstrap tests under true laws, their power on one false one, and their speed beside scipy's.

Usage: python benchmarks/classical_tests.py [size] [power] [speed] [--repeats 1000]
"""

import argparse
import time

import numpy as np
from scipy import stats

from mdlsel.engine.goodness import goodness_of_sample
from mdlsel.engine.goodness.classical import bootstrap
from mdlsel.engine.models import model_of
from mdlsel.engine.questions import Checks
from mdlsel.engine.settings import Settings
from mdlsel.families.catalogue import CATALOGUE
from mdlsel.fitting.mixture import grow_mixtures
from mdlsel.fitting.parametric import fit_family
from mdlsel.sample.sample import make_sample
from mdlsel.sample.summary import Summary


def plain(values, **reading):
    return make_sample(Summary.of(np.asarray(values, dtype=float)), **reading)


def censored(rng):
    life, end = 100 * rng.weibull(1.5, 150), rng.uniform(20, 200, 150)
    return make_sample(Summary.of(np.minimum(life, end), np.where(life < end, life, np.inf)))


def truncated(rng):
    values = rng.normal(50, 10, 300)
    return plain(values[values > 42], truncate=(42, np.inf))


NULLS = {
    "normal, 20 rows": ("normal", lambda rng: plain(rng.normal(size=20))),
    "Weibull, 200 rows": ("weibull", lambda rng: plain(rng.weibull(1.5, 200))),
    "GEV, 100 rows": ("gev", lambda rng: plain((rng.exponential(size=100) ** -0.1 - 1) / 0.1)),
    "lognormal, 100,000 rows": ("lognormal", lambda rng: plain(rng.lognormal(size=100_000))),
    "gamma, rounded to half its sd": ("gamma", lambda rng: plain(np.rint(rng.gamma(4, 1, 300)))),
    "Poisson": ("poisson", lambda rng: plain(rng.poisson(3, 200))),
    "normal, truncated": ("normal", truncated),
    "Weibull, censored": ("weibull", censored),
    "two normals": (None, lambda rng: plain(rng.normal(size=150) + 4 * (rng.random(150) < 0.4))),
}


def rejections(family, samples, draws):
    """The shares that KS, CvM and AD reject at 5%."""
    p_values = []
    for seed, sample in enumerate(samples):
        fit = fit_family(CATALOGUE[family], sample) if family else next(grow_mixtures(sample, logs=False))
        tests = bootstrap(model_of(fit, 0, sample), sample, Checks(draws=draws, seed=seed))
        p_values.append([test.p_value for test in tests])
    return " | ".join(f"{share:.1%}" for share in (np.array(p_values) <= 0.05).mean(0))


def size(args):
    """With 19 or 39 draws the level of a Monte Carlo test is as exact as with 999."""
    print("| True law (target: 3% to 7%) | KS | CvM | AD |\n|---|---|---|---|")
    for stream, (name, (family, draw)) in enumerate(NULLS.items()):
        rng = np.random.default_rng([args.seed, stream])
        print(f"| {name} | {rejections(family, (draw(rng) for _ in range(args.repeats)), 39)} |", flush=True)


def power(args):
    rows = np.random.default_rng(23).gamma(8, 1, (200, 100))
    print(f"| gamma(8), 100 rows, tested as normal | {rejections('normal', map(plain, rows), 999)} |")


def speed(args):
    """scipy computes one statistic. mdlsel's time is for all three, with its fit and model 0."""
    values = 3 * np.random.default_rng(args.seed).weibull(1.5, 1000)
    settings = Settings(("weibull",))
    goodness_of_sample(plain(values[:50]), settings)
    for name, x in (("unrounded", values), ("two decimals", np.maximum(values.round(2), 0.01))):
        start = time.process_time()
        ours = goodness_of_sample(plain(x), settings, Checks(tests=True)).tests[2]
        middle = time.process_time()
        theirs = stats.goodness_of_fit(stats.weibull_min, x, known_params={"loc": 0}, n_mc_samples=999, rng=0)
        own, other = middle - start, time.process_time() - middle
        print(f"{name}: {own:.2f} s of CPU against scipy's {other:.2f}: {other / own:.1f} times faster (target: 5);")
        print(f"  A² {ours.statistic:.4f} against {theirs.statistic:.4f}, p {ours.p_value} against {theirs.pvalue}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (size, power, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--repeats", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    for part in arguments.parts:
        parts[part](arguments)
