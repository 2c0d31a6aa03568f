"""The jobs of features.py that scipy can do: `run_scipy.py tests FILE | sample ROWS OUT | score FILE OUT`."""

import sys

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from scipy import stats

job, source, *target = sys.argv[1:]
law = stats.gamma(2.5)
if job == "tests":
    x = np.loadtxt(source, skiprows=1)
    print(stats.goodness_of_fit(stats.weibull_min, x, known_params={"loc": 0}, n_mc_samples=999, rng=0).pvalue)
elif job == "sample":
    pq.write_table(pa.table({"x": law.rvs(int(source), random_state=0)}), target[0], use_dictionary=False)
else:
    x = pq.ParquetFile(source).read().column(0).to_numpy()
    scores = {"x": x, "cdf": law.cdf(x), "sf": law.sf(x), "bits": -law.logpdf(x) / np.log(2)}
    pq.write_table(pa.table(scores), target[0], use_dictionary=False)
