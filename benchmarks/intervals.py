"""How often the 95% intervals of `estimate` miss the true median and 99% point, and how wide they are.

Usage: python benchmarks/intervals.py [--repeats 200] [--seed 0]
"""

import argparse
import time
import zlib

import numpy as np
from scipy import stats
from threadpoolctl import threadpool_limits

from mdlsel.engine.estimate.answers import answer
from mdlsel.engine.estimate.belief import choose
from mdlsel.engine.questions import Questions
from mdlsel.engine.select import select_sample
from mdlsel.engine.settings import Settings
from mdlsel.sample.sample import make_sample
from mdlsel.sample.summary import Summary

#: Each truth, and its family in the catalogue.
LAWS = {
    "lognormal": (stats.lognorm(1), "lognormal"),
    "gamma": (stats.gamma(2), "gamma"),
    "weibull": (stats.weibull_min(1.5), "weibull"),
    "log-logistic": (stats.fisk(3), "log-logistic"),
    "student-t": (stats.t(4), "student-t"),
    "gev": (stats.genextreme(-0.2), "gev"),
    "noncentral t": (stats.nct(5, 2), None),
    "Tukey lambda": (stats.tukeylambda(-0.15), None),
}
SIZES = (60, 1000)
QUESTIONS = Questions(quantiles=(0.5, 0.99))


def intervals(values, families):
    """The ends of both intervals, and the CPU seconds that they took."""
    sample = make_sample(Summary.of(values))
    choice = choose(select_sample(sample, Settings(families)), families, average=False)
    start = time.process_time()
    found = answer(choice, sample, QUESTIONS).quantiles
    return [(each.low, each.high) for each in found], time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    print("| Law | Rows | Point | Covered | Truth above | Truth below | Median width | With the family known |")
    print("|---|---|---|---|---|---|---|---|")
    covered, seconds = [], []
    for name, (law, family) in LAWS.items():
        for n in SIZES:
            rng = np.random.default_rng([args.seed, zlib.crc32(name.encode()), n])
            samples = law.rvs(size=(args.repeats, n), random_state=rng)
            ends, times = map(np.array, zip(*(intervals(x, ()) for x in samples), strict=True))
            known = np.array([intervals(x, (family,))[0] for x in samples[:50]]) if family else None
            seconds += list(times) if n == 1000 else []
            for i, p in enumerate(QUESTIONS.quantiles):
                above, below = (law.ppf(p) > ends[:, i, 1]).mean(), (law.ppf(p) < ends[:, i, 0]).mean()
                covered.append(1 - above - below)
                width = f"{np.median(np.diff(known[:, i])):.3g}" if family else "-"
                cells = (
                    f"{covered[-1]:.1%} | {above:.1%} | {below:.1%} | {np.median(np.diff(ends[:, i])):.3g} | {width}"
                )
                print(f"| {name} | {n} | {p:.0%} | {cells} |", flush=True)
    print(f"\nCovered: {np.mean(covered):.1%} on average, {min(covered):.1%} at least (target: 90%).")
    print(
        f"CPU for the intervals at 1,000 rows: {np.median(seconds):.3f} s, {max(seconds):.3f} s at most (target: 0.5)."
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
