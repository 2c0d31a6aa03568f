"""Measure the claims of Barron and Cover (1991) that docs/resolvability.md lists.

python benchmarks/resolvability.py [cases] [discovery] [bounds] [speed] [--samples K]
"""

import argparse
import resource
import subprocess
import sys
from pathlib import Path

import numpy as np
from scipy import stats

import mdlsel
from mdlsel.benchmark.warp import Warped
from mdlsel.coding.words import is_simple
from mdlsel.families.catalogue import CATALOGUE

TRUTHS = (
    "normal(0,1)",
    "normal(3.71,1.93)",
    "gamma(2.37,1.7)",
    "lognormal(0.43,0.81)",
    "student-t(3.3,0,1)",
    "cauchy(0.27,1.3)",
    "beta(2.2,5.1)",
    "uniform(1.3,4.7)",
    "poisson(3.3)",
    "negative-binomial(2.4,0.37)",
    "0.3*normal(0,1)+0.7*gamma(9.3,1)",
    "scipy:rice(1.5)",
)


def totals(truth, n, **options):
    return np.array(
        [point.n * point.resolvability_bits for point in mdlsel.resolvability(truth=truth, n=n, **options).curve]
    )


def smooth_truth(r, seed):
    """A log-density on [0, 1] with r square-integrable derivatives, and not with r + 0.05."""
    u, k = np.arange(1, 4000) / 4000, np.arange(1, 601)
    coefficients = np.random.default_rng(seed).choice([-1, 1], len(k)) / k ** (r + 0.55)
    return Warped(CATALOGUE["uniform"](0, 1), stats.laplace.ppf(u), np.cos(np.pi * np.outer(u, k)) @ coefficients)


def cases(samples):
    print("Case 1, n·R_n at n = 1e2, 1e4, ..., 1e12:", totals("normal(0,1)", 100 ** np.arange(1, 7)).round(3))
    rng, powers = np.random.default_rng(0), np.arange(14, 35, 2)
    for name in ("exponential", "normal", "gamma", "student-t"):
        family = CATALOGUE[name]
        mean = np.mean([totals(family(*rng.uniform(1.5, 6, 3)), 2**powers) for _ in range(samples // 2)], axis=0)
        print(
            f"Case 2, {name}: {np.polyfit(powers, mean, 1)[0]:.2f} bits a doubling, for d/2 = {len(family.params) / 2}"
        )
    n = 10.0 ** np.arange(3, 8)
    for r in (1, 2):
        logs = [np.log(totals(smooth_truth(r, seed), n) / n) for seed in range(3)]
        with_log, bare = ([np.polyfit(np.log(x), each, 1)[0] for each in logs] for x in (np.log(n) / n, 1 / n))
        print(
            f"Case 3, r = {r}: exponents {np.round(with_log, 3)} in (log n)/n and {np.round(bare, 3)} in 1/n,", end=" "
        )
        print(f"for 2r/(2r+1) = {2 * r / (2 * r + 1):.3f}")


def discovery(samples):
    rng = np.random.default_rng(1)

    def fit(mean, sd, n, **options):
        result = mdlsel.select(rng.normal(mean, sd, n), criterion="two-part", **options)
        return result["normal"], result.best.name == "normal"

    def claimed(model):
        return [each["parameter"] for each in model.extra["exact"]]

    runs = [fit(rng.uniform(-3, 3), 2**0.25, 10**6) for _ in range(samples)]
    print(f"Section II, {samples} samples of 1e6 rows: normal wins {sum(won for _, won in runs)},", end=" ")
    print(f"sd² = √2 in {sum(model.params['sd'] == 2**0.25 for model, _ in runs)}", end=" ")
    print(f"(claimed in {sum('sd' in claimed(model) for model, _ in runs)}),", end=" ")
    print(f"the mean is claimed in {sum('mean' in claimed(model) for model, _ in runs)}")
    for n in (10**2, 10**3, 10**4, 10**5, 10**6):
        count = 4 * samples
        options = {"families": "normal", "benchmark": "moments"}
        models = [fit(rng.uniform(-3, 3), rng.uniform(0.5, 3), n, **options)[0] for _ in range(count)]
        simple = np.mean([is_simple(value) for model in models for value in model.params.values()])
        claims = sum(len(claimed(model)) for model in models) / (2 * count)
        print(f"Random parameters, n = {n:,}: {simple:.1%} of {2 * count} come out simple, {claims:.1%} are claimed")


def bounds(samples):
    print("| Truth | n | Redundancy | R_n | H² | Bound |\n|---|--:|--:|--:|--:|--:|")
    for truth in TRUTHS:
        for point in mdlsel.resolvability(truth=truth, n=[100, 1000], simulate=samples).curve:
            run = point.simulated
            figures = (run.redundancy_bits, point.resolvability_bits, run.hellinger2, point.hellinger2_bound)
            exceeded = figures[0] > figures[1] + 1e-12 or figures[2] > figures[3]
            row = " | ".join(f"{value:.4f}" for value in figures)
            print(f"| `{truth}` | {point.n:,} | {row} |{' EXCEEDED' if exceeded else ''}", flush=True)


def speed(_):
    folder = Path(__file__).parents[1] / "sample_data"
    files = ([str(folder / "waits.csv"), "-c", "wait"], [str(folder / "bimodal.csv")])
    for arguments in (*(["--truth", truth] for truth in TRUTHS), *files):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run([sys.executable, "-m", "mdlsel", "resolvability", *arguments], check=True, capture_output=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        print(f"{sum(after[:2]) - sum(before[:2]):.2f} s of CPU: {' '.join(arguments)}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (cases, discovery, bounds, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--samples", type=int, default=20)
    arguments = parser.parse_args()
    for name in arguments.parts:
        parts[name](arguments.samples)
