"""Write a seeded file for speed.py: `inputs.py SHAPE ROWS FILE`. The extension picks CSV or Parquet."""

import sys

import numpy as np
from scipy.special import gammaincinv

from mdlsel.tables import write_table

BATCH_ROWS = 1_000_000
rng = np.random.default_rng(0)


def columns(shape: str, start: int, n: int, total: int) -> dict[str, np.ndarray]:
    """Rows `start` to `start + n` of `total`."""
    match shape.split("-"):
        case ["gamma"]:
            return {"x": rng.gamma(2.5, size=n)}
        case ["sorted"]:
            shares = (start + np.arange(n) + rng.random(n)) / total
            # The quantile function is too slow for each of 1e8 rows, but only the tails need it so.
            knots = shares if start in (0, total - n) else np.linspace(shares[0], shares[-1], 20_001)
            return {"x": np.interp(shares, knots, gammaincinv(2.5, knots))}
        case ["heavy"]:
            return {"x": 3 * rng.pareto(1.3, n)}
        case ["counts"]:
            return {"x": rng.negative_binomial(2, 0.2, n)}
        case ["rounded"]:
            return {"x": np.round(rng.lognormal(2, 0.5, n), 1)}
        case ["modes"]:
            return {"x": rng.normal(rng.choice([10, 15, 24], n, p=[0.5, 0.3, 0.2]), 1.3)}
        case ["censored"]:
            life, end = 100 * rng.weibull(1.6, n), rng.uniform(20, 220, n)
            return {"x": np.minimum(life, end), "event": (life <= end).astype(int)}
        case ["columns", count]:
            return {f"x{i}": rng.gamma(1 + i % 7, size=n) for i in range(int(count))}
        case ["groups", count]:
            group = rng.integers(int(count), size=n)
            return {"x": rng.gamma(1 + group % 7), "group": group}
        case ["regression"]:
            a, b, c = rng.normal(size=(3, n))
            return {"x": 1 + a + 0.5 * b**2 + rng.normal(size=n), "a": a, "b": b, "c": c}
    sys.exit(f"no shape is called {shape}")


if __name__ == "__main__":
    shape, total, target = sys.argv[1], int(sys.argv[2]), sys.argv[3]
    starts = range(0, total, BATCH_ROWS)
    write_table(target, (columns(shape, start, min(BATCH_ROWS, total - start), total) for start in starts))
