"""Import numpy, scipy.special and pyarrow, read a file, and sort each batch of each column: `floor.py FILE`."""

import sys

import numpy as np
import pyarrow.csv
import scipy.special  # noqa: F401

if sys.argv[1].endswith(".parquet"):
    from pyarrow.parquet import ParquetFile

    batches = ParquetFile(sys.argv[1], pre_buffer=False).iter_batches(1 << 20)
else:
    source = sys.stdin.buffer if sys.argv[1] == "-" else sys.argv[1]
    batches = pyarrow.csv.open_csv(source, pyarrow.csv.ReadOptions(block_size=1 << 24))
print(sum(len(np.sort(np.from_dlpack(column))) for batch in batches for column in batch.columns))
