"""Rank families for a one-column CSV file with fitter, on one worker: `run_fitter.py common|default FILE`."""

import sys

import pandas as pd
from fitter import Fitter

SETTINGS = {
    # A day: every fit runs to its end.
    "common": {"distributions": "common", "timeout": 86_400},
    # Some of scipy's laws are very slow to fit. fitter's own limit of 30 s each stays, or they alone would be timed.
    "default": {},
}

families, path = sys.argv[1:]
search = Fitter(pd.read_csv(path).iloc[:, 0].to_numpy(), verbose=False, **SETTINGS[families])
search.fit(max_workers=1)
print(search.summary(plot=False))
print(f"{len(search.fitted_param)} of {len(search.distributions)} fitted")
# fitter swallows errors, and a run that skipped its work must not pass for a fast one.
if families == "common" and len(search.fitted_param) < len(search.distributions):
    sys.exit("fitter skipped some of its common families")
