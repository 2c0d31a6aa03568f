"""Columns in memory, and writing them out."""

import csv
import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from mdlsel.messages import MdlselError
from mdlsel.tables import open_table, to_labels, to_numbers, write_table


@pytest.mark.parametrize(
    "values",
    [
        [1, None, 0],
        (1.0, float("nan"), 0.0),
        [True, pd.NA, np.False_],
        [Decimal(1), "NA", "0"],
        [datetime.timedelta(seconds=1), None, np.timedelta64(0, "ms")],
        np.array([1, np.nan, 0], np.float32),
        np.array([[1], [np.nan], [0]]),
        np.array([1000, "NaT", 0], "m8[ms]"),
        np.array(["1", "", "0"]),
        np.ma.array([1, 7, 0], mask=[0, 1, 0]),
        pd.Series([1, None, 0]),
        pd.Series([1, None, 0], dtype="Int64"),
        pd.Series([1, None, 0], dtype="Float32"),
        pd.Series([True, None, False], dtype="boolean"),
        pd.Series([1, None, 0], dtype="int64[pyarrow]"),
        pd.Series([1, None, 0], dtype="category"),
        pd.Series(["1", None, "0"]),
        pd.to_timedelta(pd.Series([1, None, 0]), unit="s"),
        pa.array([9] * 11 + [1, None, 0])[11:],
        pa.array([True] * 11 + [True, None, False])[11:],
        pa.array([Decimal(9), Decimal(1), None, Decimal(0)])[1:],
        pa.chunked_array([[1], [None, 0]], pa.float32()),
    ],
)
def test_to_numbers(values):
    numbers = to_numbers(values)
    assert numbers.dtype == np.float64
    np.testing.assert_equal(numbers, [1, np.nan, 0])


def test_to_numbers_leaves_its_input_alone():
    masked = np.ma.array([1.0, 7.0], mask=[0, 1])
    to_numbers(masked)
    assert masked.data.tolist() == [1, 7]
    assert to_numbers(iter([])).shape == (0,)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([1, "oops", 3], "position 1: 'oops' is not a number"),
        ([1, [2]], "position 1"),
        ([2**60, 2**60 + 1, 0.5], "too long to tell apart"),
        (np.array([2**60, 2**60 + 1]), "too long to tell apart"),
        (pd.Series([2**60, None, 2**60 + 1], dtype="Int64"), "too long to tell apart"),
        ([10**400], "too large"),
        (np.zeros((3, 2)), "one column"),
        (pd.DataFrame({"a": [1], "b": [2]}), "one column"),
        (pa.table({"a": [1]}), "one column"),
        ("data.csv", "one column"),
        (3.0, "one column"),
        (np.array([1j]), "real numbers"),
        (np.array(["2024-01-01"], "M8[D]"), "dates"),
    ],
)
def test_to_numbers_refuses(values, message):
    with pytest.raises(MdlselError, match=message):
        to_numbers(values)


@pytest.mark.parametrize(
    "values",
    [
        ["2", None, "1", " 2"],
        [2, float("nan"), 1.0, 2.0],
        np.array([2, np.nan, 1, 2]),
        np.array(["2", "", "1", "2"]),
        np.ma.array([2, 7, 1, 2], mask=[0, 1, 0, 0]),
        pd.Series([2, None, 1, 2], dtype="Int8"),
        pd.Series(["2", None, "1", "2"], dtype="category"),
        pa.chunked_array([["2", None], ["1", "2"]]),
        pa.array(["7", "2", None, "1", "2"]).dictionary_encode()[1:],
    ],
)
def test_to_labels(values):
    labels = to_labels(values)
    assert (labels.codes.tolist(), labels.names) == ([0, -1, 1, 0], ["2", "1"])


@pytest.mark.parametrize("name", ["out.csv", "out.tsv", "out.csv.gz", "out.parquet"])
def test_what_is_written_reads_back_to_the_bit(tmp_path, name):
    rng = np.random.default_rng(1)
    x = rng.normal(size=40_000) * 10.0 ** rng.integers(-300, 15, 40_000)
    x[[5, 6, -1]] = np.inf, 5e-324, np.nan
    columns = {"x": x, "n": rng.integers(-9, 9, len(x)), "a, b": ['say "é",\tok', "b"] * 20_000}
    pieces = [slice(0, 0), slice(0, 7), slice(7, None)]
    write_table(str(tmp_path / name), ({key: values[piece] for key, values in columns.items()} for piece in pieces))
    batches = list(open_table(str(tmp_path / name)).batches(["x", "n"], ["a, b"]))
    for key in "xn":
        np.testing.assert_equal(np.concatenate([batch.numbers[key] for batch in batches]), columns[key])
    assert batches[0].labels["a, b"].names == columns["a, b"][:2]
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_standard_output(capsysbinary):
    write_table("-", [{"x": np.array([0.1, np.nan, 0.1 + 0.2]), "n": np.array([1, -2, 2**62 + 1])}])
    assert capsysbinary.readouterr().out == b"x,n\n0.1,1\n,-2\n0.30000000000000004,4611686018427387905\n"
    write_table("-", [{"x": np.array([1.5, np.nan])}])
    assert capsysbinary.readouterr().out == b'x\n1.5\n""\n'


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    cells = ["=1+1", "+1", "-1+A1", "@SUM(A1)", "\t=1", " =1", "a=1", "-1.5"]
    for name in ("out.csv", "out.parquet"):
        write_table(str(tmp_path / name), [{"=name": cells}])
    with open(tmp_path / "out.csv", newline="") as file:
        assert [cell for (cell,) in csv.reader(file)] == ["'=name", *("'" + cell for cell in cells[:-2]), *cells[-2:]]
    assert pq.ParquetFile(tmp_path / "out.parquet").read().to_pydict() == {"=name": cells}


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_a_failed_write_leaves_the_old_file(tmp_path, name):
    def batches():
        yield {"x": np.ones(3)}
        raise KeyboardInterrupt

    (tmp_path / name).write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_table(str(tmp_path / name), batches())
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
    with pytest.raises(MdlselError, match="can't be written"):
        write_table(str(tmp_path / "absent" / name), [])
