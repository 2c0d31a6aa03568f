"""Write the simulated sample files: `python sample_data/simulate.py [DIRECTORY]`.

Each file has its own seed, so adding or changing one leaves the others as they are. The draws come from
`RandomState`, whose streams numpy keeps the same from one release to the next.
"""

import argparse
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from numpy.random import RandomState


def waits(rng: RandomState) -> pa.Table:
    """gamma(shape=3, scale=2) at two decimals, with six empty cells."""
    n = 1000
    wait = rng.gamma(3, 2, n).round(2)
    empty = np.isin(np.arange(n), rng.choice(n, 6, replace=False))
    # Without a second column an empty cell would be a blank line, which many CSV readers drop.
    tickets = [f"T{number:04d}" for number in range(1, n + 1)]
    return pa.table({"ticket": tickets, "wait": pa.array(wait, mask=empty)})


def latency(rng: RandomState) -> pa.Table:
    """A lognormal body for each service; 4% of the requests also stall for a Lomax(1.5) time."""
    n = 10_000
    services = np.array(["auth", "search", "checkout"])
    median_ms = np.array([20.0, 35.0, 50.0])
    service = rng.choice(len(services), n, p=[0.5, 0.3, 0.2])
    body = rng.lognormal(np.log(median_ms[service]), 0.45)
    stall = np.where(rng.random_sample(n) < 0.04, 200 * rng.pareto(1.5, n), 0)
    return pa.table({"latency_ms": (body + stall).round(2), "service": services[service]})


def lifetimes(rng: RandomState) -> pa.Table:
    """weibull(shape=1.8, scale=1000), each unit watched for a time uniform between 500 and 2,000 hours."""
    n = 400
    life = 1000 * rng.weibull(1.8, n)
    watched = rng.uniform(500, 2000, n)
    return pa.table({"hours": np.minimum(life, watched).round(1), "failed": (life <= watched).astype(int)})


def defects(rng: RandomState) -> pa.Table:
    """Negative binomial counts with size 3 and mean 4.5."""
    return pa.table({"defects": rng.negative_binomial(3, 0.4, 800)})


def bimodal(rng: RandomState) -> pa.Table:
    """0.6 normal(mean=10, sd=1.5) + 0.4 normal(mean=17, sd=2.5) at two decimals."""
    n = 1500
    first = rng.random_sample(n) < 0.6
    return pa.table({"value": np.where(first, rng.normal(10, 1.5, n), rng.normal(17, 2.5, n)).round(2)})


FILES = {
    "waits.csv": (waits, 1),
    "latency.parquet": (latency, 2),
    "lifetimes.csv": (lifetimes, 3),
    "defects.csv": (defects, 4),
    "bimodal.csv": (bimodal, 5),
}


def write(table: pa.Table, path: Path) -> None:
    if path.suffix == ".parquet":
        pyarrow.parquet.write_table(table, path)
        return
    with path.open("wb") as file:
        # pyarrow would quote the names.
        file.write(f"{','.join(table.column_names)}\n".encode())
        pyarrow.csv.write_csv(table, file, pyarrow.csv.WriteOptions(include_header=False, quoting_style="none"))


def main() -> None:
    parser = argparse.ArgumentParser(description="Write the simulated sample files.")
    parser.add_argument("directory", nargs="?", type=Path, default=Path(__file__).parent)
    directory = parser.parse_args().directory
    directory.mkdir(parents=True, exist_ok=True)
    for name, (simulate, seed) in FILES.items():
        write(simulate(RandomState(seed)), directory / name)


if __name__ == "__main__":
    main()
