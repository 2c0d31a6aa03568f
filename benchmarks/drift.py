"""How often the drift gates fail fresh rows from the same law, and how often they catch a change.

Usage: python benchmarks/drift.py [alarms] [power] [gates] [--repeats 500]
"""

import argparse

import numpy as np
from scipy import stats

from mdlsel.engine.drift import CLEAR_DRIFT
from mdlsel.engine.drift.change import compare
from mdlsel.engine.drift.shifts import Side, shifts
from mdlsel.engine.questions import Checks
from mdlsel.engine.select import select_sample
from mdlsel.engine.settings import Settings
from mdlsel.sample.empirical import Empirical
from mdlsel.sample.sample import make_sample
from mdlsel.sample.summary import Summary


def censored(rng, n):
    life, end = rng.weibull(1.5, n), rng.uniform(0.2, 2, n)
    return np.minimum(life, end), np.where(life < end, life, np.inf)


LAWS = {
    "lognormal": lambda rng, n: [rng.lognormal(size=n)],
    "two modes, rounded": lambda rng, n: [(rng.normal(size=n) + 5 * (rng.random(n) < 0.3)).round(1)],
    "Poisson": lambda rng, n: [rng.poisson(3, n).astype(float)],
    "30% zeros": lambda rng, n: [rng.gamma(2, 3, n) * (rng.random(n) > 0.3)],
    "censored": censored,
}
SIZES = ((50, 50), (50, 500), (200, 2000), (1000, 100), (1000, 1000), (1000, 10_000), (20_000, 200_000))
CHANGES = {
    "mean +0.15 sd": lambda rng, z: z + 0.15,
    "sd +15%": lambda rng, z: 1.15 * z,
    "1% of the rows +4 sd": lambda rng, z: z + 4 * (rng.random(len(z)) < 0.01),
    "2% of the rows at one value": lambda rng, z: np.where(rng.random(len(z)) < 0.02, 0.5, z),
}


def fails(old, new):
    rows = Empirical.of(make_sample(Summary.of(*old))).thinned()
    return compare(rows, make_sample(Summary.of(*new)), 1.0).probability > 0.5


def alarms(args, rng):
    print("| False alarms (target: 2%) | " + " | ".join(f"{a:,} → {b:,}" for a, b in SIZES) + " |")
    for name, draw in LAWS.items():
        shares = [np.mean([fails(draw(rng, a), draw(rng, b)) for _ in range(args.repeats)]) for a, b in SIZES]
        print(f"| {name} | " + " | ".join(f"{share:.1%}" for share in shares) + " |", flush=True)


def power(args, rng):
    print("| Change, 1,000 → 1,000 rows | Caught | By a two-sample KS test at 2% |")
    for name, change in CHANGES.items():
        pairs = [(rng.normal(size=1000), change(rng, rng.normal(size=1000))) for _ in range(args.repeats)]
        ours, theirs = np.mean([(fails([a], [b]), stats.ks_2samp(a, b).pvalue < 0.02) for a, b in pairs], axis=0)
        print(f"| {name} | {ours:.0%} | {theirs:.0%} |", flush=True)


def gates(args, rng):
    """Lognormal rows, with the law beyond them from a gamma or a Weibull, whose tails are too light."""

    def side(values):
        sample = make_sample(Summary.of(values))
        best = select_sample(sample, Settings(("gamma", "weibull"), benchmark="histogram")).best_candidate
        return Side(Empirical.of(sample).thinned(), best.distribution)

    def gate(old, values):
        drifted = compare(old.rows, make_sample(Summary.of(values)), 0.5).probability > CLEAR_DRIFT
        return shifts(old, side(values), Checks(max_increase=("p99=10%",)), drifted)[0]

    print("| Rows | Fails p99=10% | Interval misses | Fails when every value doubles |")
    for before, after in ((100, 1000), (1000, 1000), (1000, 10_000)):
        outcomes = []
        for _ in range(args.repeats):
            old, values = side(rng.lognormal(size=before)), rng.lognormal(size=after)
            same, doubled = gate(old, values), gate(old, 2 * values)
            outcomes.append((not same.passed, not same.low <= 0 <= same.high, not doubled.passed))
        print(f"| {before:,} → {after:,} | " + " | ".join(f"{x:.1%}" for x in np.mean(outcomes, 0)) + " |", flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (alarms, power, gates)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--repeats", type=int, default=500)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    for part in arguments.parts:
        parts[part](arguments, np.random.default_rng(arguments.seed))
