"""Time `mdlsel sample` and `mdlsel score` on Parquet against a script that uses scipy.stats for the same family.

Both sides are whole processes, start-up and files included. Model 0 is fitted to the same rows as the family.

    python benchmarks/saved_speed.py [ROWS] [FAMILY...]
"""

import json
import os
import subprocess
import sys
import tempfile
import time

import numpy as np

from mdlsel.engine.select import select_sample
from mdlsel.engine.settings import Settings
from mdlsel.families.spec import parse_law
from mdlsel.sample.sample import make_sample
from mdlsel.sample.summary import Summary
from mdlsel.store import keep, write

LAWS = {
    "normal": "normal(10, 2)",
    "exponential": "exponential(3)",
    "lognormal": "lognormal(1, 0.8)",
    "gamma": "gamma(2.5, 3)",
    "student-t": "student-t(4, 0, 1)",
    "poisson": "poisson(6)",
    "negative-binomial": "negative-binomial(2, 0.001)",
}
PEER = """
import sys, json, numpy as np, pyarrow as pa, pyarrow.parquet as pq, scipy.stats
task, (name, keywords), rows = sys.argv[1], json.loads(sys.argv[2]), int(sys.argv[3])
law = getattr(scipy.stats, name)(**keywords)
if task == "sample":
    columns = {"x": law.rvs(rows, random_state=np.random.default_rng(0))}
else:
    x = pq.read_table("rows.parquet")["x"].to_numpy()
    log_p = law.logpmf(x) if hasattr(law.dist, "pmf") else law.logpdf(x)
    columns = {"cdf": law.cdf(x), "tail": law.sf(x), "surprise_bits": log_p / -np.log(2)}
pq.write_table(pa.table(columns), "peer.parquet", use_dictionary=hasattr(law.dist, "pmf"))
"""


def measured(*arguments: object) -> tuple[float, float, float]:
    """The CPU seconds, wall seconds and megabytes of a Python process: the quicker of two runs."""
    runs = []
    for _ in range(2):
        start = time.perf_counter()
        _, status, usage = os.wait4(subprocess.Popen([sys.executable, *map(str, arguments)]).pid, 0)
        assert status == 0
        runs.append((usage.ru_utime + usage.ru_stime, time.perf_counter() - start, usage.ru_maxrss / 1024))
    return min(runs)


def compare(name: str, rows: int) -> None:
    result = select_sample(make_sample(Summary.of(parse_law(LAWS[name]).rvs(2000, 1))), Settings((name,)))
    for model in (name, "model0"):
        write(f"{model}.json", [((None, "x", None), keep(result, result[model]))])
    for task, options in (
        ("sample", ("-n", rows, "-o", "rows.parquet")),
        ("score", ("rows.parquet", "-o", "o.parquet")),
    ):
        own = [measured("-m", "mdlsel", task, f"{model}.json", *options) for model in ("model0", name)]
        peer = measured("-c", PEER, task, json.dumps(result[name].scipy), rows)
        cells = [f"{cpu:5.2f} {wall:5.2f} {memory:5.0f}" for cpu, wall, memory in (peer, own[1], own[0])]
        ratios = np.array([own[1][0], own[0][0]]) / peer[0]
        print(f"{name:18}{task:7}", *cells, f"{ratios[0]:5.2f} {ratios[1]:5.2f}", sep=" | ", flush=True)


if __name__ == "__main__":
    print("CPU s, wall s and MB of: scipy | the family | model 0 | CPU over scipy's, of the family and of model 0")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for family in sys.argv[2:] or LAWS:
            compare(family, int(float(sys.argv[1])) if sys.argv[1:] else 10**7)
