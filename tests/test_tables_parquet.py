"""Parquet files and folders."""

import datetime
import pickle
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from mdlsel.messages import MdlselError
from mdlsel.tables import open_table, parquet


def saved(path, row_group_size=None, **columns):
    path.parent.mkdir(exist_ok=True, parents=True)
    pq.write_table(pa.table(columns), path, row_group_size=row_group_size)
    return open_table(str(path))


INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]


@pytest.mark.parametrize(
    ("array", "expected"),
    [
        *((pa.array([1, None, 100], name), [1, 100]) for name in INTEGERS),
        *((pa.array([0.5, None, -2]).cast(name), [0.5, -2]) for name in ("float16", "float32", "float64")),
        (pa.array([2**63, None, 0], pa.uint64()), [2.0**63, 0]),
        (pa.array([True, None, False]), [1, 0]),
        (pa.array([Decimal("0.07"), None, Decimal("-1.10")], pa.decimal128(9, 2)), [0.07, -1.1]),
        (pa.array([Decimal("0.07"), None, Decimal("-1e30")], pa.decimal256(60, 25)), [0.07, -1e30]),
        (pa.array([Decimal("0.07"), None, Decimal("-1e30")], pa.decimal128(38, 2)), [0.07, -1e30]),
        *((pa.array([2 * 1000**i, None, 0], pa.duration(u)), [2, 0]) for i, u in enumerate(["s", "ms", "us", "ns"])),
        (pa.array(["1.5", None, " −2"]), [1.5, -2]),
        (pa.array(["1.5", None, "2"]).dictionary_encode(), [1.5, 2]),
    ],
)
def test_every_numeric_type(tmp_path, array, expected):
    table = saved(tmp_path / "a.parquet", x=array)
    assert table.columns == (("x", "number"),)
    (batch,) = table.batches(["x"], ["x"])
    np.testing.assert_equal(batch.numbers["x"], [expected[0], np.nan, expected[1]])
    assert batch.labels["x"].codes.tolist() == [0, -1, 1]
    assert ("duration" in [note.code for note in table.notes]) == pa.types.is_duration(array.type)


def test_other_types(tmp_path):
    day = datetime.date(2024, 1, 31)
    table = saved(tmp_path / "a.parquet", t=["a", " a"], d=[day, None], e=[None, None], s=[[1], [2]], f=[1.0, np.nan])
    assert [column.kind for column in table.columns] == ["text", "date", "empty", "text", "number"]
    (batch,) = table.batches(["e"], ["t", "d", "s", "f"])
    assert np.isnan(batch.numbers["e"]).all()
    found = {name: (labels.codes.tolist(), labels.names) for name, labels in batch.labels.items()}
    assert found == {"t": ([0, 0], ["a"]), "d": ([0, -1], ["2024-01-31"]), "f": ([0, -1], ["1"])}
    assert "can't serve as labels" in str(table.errors["s"])


def test_faults_of_one_column(tmp_path):
    day = datetime.date(2024, 1, 31)
    table = saved(tmp_path / "a.parquet", x=[1, 2, 3], big=[0, 2**60, 2**60 + 1], s=["1", "oops", "3"], d=[day] * 3)
    (batch,) = table.batches(["x", "big", "s", "d"])
    assert list(batch.numbers) == ["x"]
    assert "row 3, column 'big'" in str(table.errors["big"])
    assert "row 2, column 's': 'oops'" in str(table.errors["s"])
    assert "dates" in str(table.errors["d"])


def test_parts_give_the_batches_of_the_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "PART_ROWS", 250)
    for index, start in [(2, 0), (10, 450)]:
        saved(tmp_path / f"part-{index}.parquet", 100, x=np.arange(start, start + 450))
    (tmp_path / "_SUCCESS").touch()
    table = open_table(str(tmp_path))
    parts = pickle.loads(pickle.dumps(table.parts()))
    assert [part.rows for part in parts] == [300, 250, 300, 50]
    assert table.progress() == 0
    whole = [(batch.where(0), batch.numbers["x"].tolist()) for batch in table.batches(["x"])]
    assert table.progress() == 1
    assert whole == [(b.where(0), b.numbers["x"].tolist()) for part in parts for b in part.open().batches(["x"])]
    assert [value for _, values in whole for value in values] == list(range(900))
    assert whole[1][0] == "row 301 of 'part-2.parquet'"


def test_keys_in_folder_names_are_columns(tmp_path):
    saved(tmp_path / "city=New%20York" / "0.parquet", x=[1.5], y=[None], z=[1])
    saved(tmp_path / "city=Oslo" / "0.parquet", x=[2, 3], y=[4, 5])
    table = open_table(str(tmp_path))
    assert list(table.columns) == [*((name, "number") for name in "xyz"), ("city", "text")]
    found = [(b.labels["city"].names, b.numbers["x"].tolist()) for b in table.batches(["x", "z"], ["city"])]
    assert found == [(["New York"], [1.5]), (["Oslo"], [2, 3])]
    assert "has no column 'z'" in str(table.errors["z"])
    assert sum(batch.rows for batch in open_table(str(tmp_path)).batches([], ["city"])) == 3


def test_no_rows(tmp_path):
    table = saved(tmp_path / "a.parquet", x=pa.array([], pa.float64()), t=pa.array([], pa.string()))
    assert table.parts() == [] and list(table.batches(["x"])) == []


def test_refusals(tmp_path):
    with pytest.raises(MdlselError, match="folder without Parquet files"):
        open_table(str(tmp_path))
    path = tmp_path / "a.parquet"
    saved(path, x=[1.5])
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(MdlselError, match="can't be read"):
        open_table(str(path))
