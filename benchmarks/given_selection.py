"""How often the conditional search finds the true predictors, raises a false alarm, and names a planted misfit.

python benchmarks/given_selection.py [--runs 100] [--only recovery,alarms,misfit]
"""

import argparse
from collections import Counter

import numpy as np

from mdlsel.engine.arguments import data_of
from mdlsel.engine.given import goodness_given, select_given
from mdlsel.engine.settings import Settings

#: A draw of the response around a linear predictor m, for each law.
TRUTHS = {
    "normal": lambda r, m: m + r.normal(size=len(m)),
    "student-t": lambda r, m: m + r.standard_t(4, len(m)),
    "laplace": lambda r, m: m + r.laplace(size=len(m)),
    "lognormal": lambda r, m: np.exp(m + 0.7 * r.normal(size=len(m))),
    "gamma": lambda r, m: r.gamma(3, np.exp(m)),
    "weibull": lambda r, m: np.exp(m) * r.weibull(1.5, len(m)),
    "beta": lambda r, m: r.beta(12 / (1 + np.exp(-m)), 12 / (1 + np.exp(m))),
    "poisson": lambda r, m: r.poisson(np.exp(1 + m)),
    "negative-binomial": lambda r, m: r.negative_binomial(2, 2 / (2 + np.exp(1 + m))),
    "bernoulli": lambda r, m: 2 * m + r.logistic(size=len(m)) > 0,
}
#: What is added to a straight line, and what is wrong with a normal regression then.
MISFITS = {
    "a square": ("mean", lambda r, a, b: 0.15 * a * a + r.normal(size=len(a))),
    "an interaction": ("mean", lambda r, a, b: 0.2 * a * b + r.normal(size=len(a))),
    "a growing spread": ("spread", lambda r, a, b: np.exp(0.15 * a) * r.normal(size=len(a))),
    "t(5) errors": ("error law", lambda r, a, b: r.standard_t(5, len(a))),
    "gamma(10) errors": ("error law", lambda r, a, b: r.gamma(10, 0.3, len(a)) - 3),
    "uniform errors": ("error law", lambda r, a, b: r.uniform(-2, 2, len(a))),
}


def draw(seed, law, rows, predictors):
    """Neighbouring predictors have a correlation of 0.3, and two at random places matter."""
    r = np.random.default_rng([seed, rows, list(TRUTHS).index(law)])
    x = (
        r.normal(size=(rows, predictors))
        @ np.linalg.cholesky(0.3 ** np.abs(np.subtract.outer(*[range(predictors)] * 2))).T
    )
    true = r.choice(predictors, 2, replace=False)
    return data_of(TRUTHS[law](r, x[:, true] @ [0.5, -0.3]), {"given": x}), {f"x{place + 1}" for place in true}


def recovery(runs):
    for law in ("normal", "gamma", "poisson", "bernoulli"):
        counts, total = Counter(), runs if law == "normal" else runs // 4
        for seed in range(total):
            columns, true = draw(seed, law, 2000, 10)
            ranking = select_given(columns, Settings())
            best = ranking.best
            counts["predictors"] += set(best.distribution.predictors) == true
            counts["terms"] += {term["name"] for term in best.extra["terms"]} == {"intercept", *true}
            counts["law"] += best.name == law
            counts["poor"] += ranking.verdict == "poor"
        print(
            f"2 of 10, {law}, {total} runs:",
            ", ".join(f"{key} {count / total:.1%}" for key, count in counts.items()),
            flush=True,
        )


def alarms(runs):
    """The true law is named, with straight terms in all predictors, and with searched ones."""
    for rows in (50, 300, 2000):
        for terms in ("linear", None):
            laws = [law for law in TRUTHS for _ in range(runs // 10)]
            poor = Counter(
                law
                for seed, law in enumerate(laws)
                if goodness_given(draw(seed, law, rows, 3)[0], Settings(families=(law,)), terms).verdict == "poor"
            )
            print(
                f"false alarms, {rows} rows, terms {terms or 'searched'}: {poor.total()} of {len(laws)}",
                dict(poor),
                flush=True,
            )


def misfit(runs):
    for name, (aspect, errors) in MISFITS.items():
        found = Counter()
        for seed in range(runs // 4):
            r = np.random.default_rng(seed)
            a, b, c = r.normal(size=(3, 500))
            columns = data_of(a + b + errors(r, a, b), {"given": {"a": a, "b": b, "c": c}})
            ranking = goodness_given(columns, Settings(families=("normal",)), "linear")
            found["poor"] += ranking.verdict == "poor"
            found["named first"] += [each.aspect for each in ranking.misfit[:1]] == [aspect]
        print(f"{name}, 500 rows, {runs // 4} runs:", dict(found), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--only", default="recovery,alarms,misfit")
    options = parser.parse_args()
    for name in options.only.split(","):
        {"recovery": recovery, "alarms": alarms, "misfit": misfit}[name](options.runs)


if __name__ == "__main__":
    main()
