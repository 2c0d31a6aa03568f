"""Rank families for a one-column CSV file with distfit's defaults: `run_distfit.py FILE`."""

import sys

import pandas as pd
from distfit import distfit

search = distfit(verbose="error")
search.fit_transform(pd.read_csv(sys.argv[1]).iloc[:, 0].to_numpy())
print(search.summary[["name", "score"]])
