"""Print the median seconds that a started tool takes for one sample: `warm.py mdlsel|distfit FILE ROWS`.

The file is cut into samples of ROWS values, so that no call sees the same data twice. The first call pays for lazy
imports and is not counted.
"""

import statistics
import sys
import time

import numpy as np

tool, path, rows = sys.argv[1:]

if tool == "mdlsel":
    from mdlsel import select
else:
    from distfit import distfit

    def select(sample: np.ndarray) -> object:
        return distfit(verbose="error").fit_transform(sample)


seconds = []
for sample in np.loadtxt(path, skiprows=1).reshape(-1, int(rows)):
    start = time.perf_counter()
    select(sample)
    seconds.append(time.perf_counter() - start)
print(statistics.median(seconds[1:]))
