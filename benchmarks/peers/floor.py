"""Import numpy, scipy.special and pyarrow, read a one-column CSV file and sort it: `floor.py FILE`."""

import sys

import numpy as np
import pyarrow.csv
import scipy.special  # noqa: F401

values = np.sort(pyarrow.csv.read_csv(sys.argv[1]).column(0).to_numpy())
print(values[0], values[-1])
