"""Files of many batches, pipes, limits, and what the plain path imports."""

import io
import os
import subprocess
import sys
import threading

import numpy as np
import pytest

from mdlsel.messages import MdlselError
from mdlsel.tables import delimited, open_table, stream, write_table


@pytest.fixture
def chopped(tmp_path, monkeypatch):
    """Opens text with blocks so small that a few thousand rows make many batches."""
    for module in (stream, delimited):
        monkeypatch.setattr(module, "CHUNK_BYTES", 1001)
    monkeypatch.setattr(delimited, "_HEAD_BYTES", 500)

    def chopped(content):
        path = tmp_path / "data.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return open_table(str(path))

    return chopped


def column(table, name):
    return np.concatenate([batch.numbers[name] for batch in table.batches([name])])


def python(code, *arguments, **keywords):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=True, timeout=120, **keywords).stdout


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_values_and_lines_survive_every_boundary(chopped, end, encoding):
    rng = np.random.default_rng(1)
    text, lines = "x,t\n", []
    for value in range(1500):
        text += "\n" * (rng.random() < 0.01)
        lines.append(f"line {text.count(chr(10)) + 1}")
        text += f"{value},{rng.choice(['é', 'word', chr(34) + 'a,' + chr(10) * 2 + 'b' + chr(34)])}\n"
    table = chopped(text.replace("\n", end).encode(encoding))
    assert table.progress() < 0.5
    batches = list(table.batches(["x"], ["t"]))
    assert len(batches) > 5 and table.progress() == 1
    assert np.concatenate([batch.numbers["x"] for batch in batches]).tolist() == list(range(1500))
    assert [batch.where(row) for batch in batches for row in range(batch.rows)] == lines
    assert {name for batch in batches for name in batch.labels["t"].names} == {"é", "word", "a,\n\nb"}


def test_long_runs_of_blank_lines_count_only_between_values(chopped):
    values = column(chopped("x\n" + "1\n" * 900 + "\n" * 9000 + "2\n" + "\n" * 9000), "x")
    np.testing.assert_equal(values, [1] * 900 + [np.nan] * 9000 + [2])


@pytest.mark.parametrize(
    ("late", "value"), [("2.5", 2.5), ("2,5", 2.5), ("−3", -3), ("1.234,5", 1234.5), (" n/a", np.nan)]
)
def test_a_late_spelling(chopped, late, value):
    values = column(chopped("x;y\n" + "1;a\n" * 3000 + f"{late};b\n" + "1;a\n" * 1000), "x")
    np.testing.assert_equal(values, [1] * 3000 + [value] + [1] * 1000)


def test_a_late_ambiguous_number(chopped):
    table = chopped("x;y\n" + "987;a\n" * 3000 + "1.200;b\n")
    list(table.batches(["x"]))
    assert "line 3002" in str(table.errors["x"]) and "ambiguous" in str(table.errors["x"])


def test_a_late_accent(chopped):
    table = chopped(("x,g\n" + "1,a\n" * 3000 + "2,Köln\n").encode("cp1252"))
    assert list(table.batches([], ["g"]))[-1].labels["g"].names[-1] == "Köln"


def test_late_stray_text_ends_its_column_only(chopped):
    table = chopped("x,y\n" + "1,2\n" * 3000 + "1,oops\n" + "1,2\n" * 3000)
    batches = list(table.batches(["x", "y"]))
    assert sum(batch.numbers["x"].sum() for batch in batches) == 6001
    assert "y" in batches[0].numbers and "y" not in batches[-1].numbers
    assert str(table.errors["y"]).startswith("line 3002, column 'y'")


def test_columns_that_start_empty(chopped):
    table = chopped("x,late,words,never\n" + "1,,,\n" * 3000 + "1,2.5,hello,\n")
    assert [c.kind for c in table.columns] == ["number", "empty", "empty", "empty"]
    assert list(table.batches(["late", "words", "never"]))[-1].numbers["late"][-1] == 2.5
    assert [c.kind for c in table.columns] == ["number", "number", "text", "empty"]
    assert list(table.errors) == ["words"]


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("1,2,3\n" + "1,a\n" * 900, "line 3002 has 3 cells"),
        ('1,"a\n' + "1,a\n" * 900, "line 3002 opens a quote"),
        ("3000,\n", "line 3002 is a totals row"),
    ],
    ids=["ragged", "quote", "total"],
)
def test_late_faults_of_the_file(chopped, fault, message):
    with pytest.raises(MdlselError, match=message):
        column(chopped("x,y\n" + "1,a\n" * 3000 + fault), "x")


def test_a_named_pipe_gives_the_batches_of_a_file(tmp_path):
    values = np.random.default_rng(2).normal(size=250_000)
    path, pipe = tmp_path / "data.csv", tmp_path / "pipe"
    write_table(str(path), [{"x": values}])
    os.mkfifo(pipe)
    writer = threading.Thread(target=pipe.write_bytes, args=[path.read_bytes()], daemon=True)
    writer.start()
    table = open_table(str(pipe))
    assert table.progress() is None and table.parts() == []
    batches = list(table.batches(["x"]))
    writer.join()
    assert len(batches) > 1
    assert [batch.rows for batch in batches] == [batch.rows for batch in open_table(str(path)).batches(["x"])]
    np.testing.assert_equal(np.concatenate([batch.numbers["x"] for batch in batches]), values)


@pytest.mark.parametrize("name", ["data.csv", "data.csv.gz", "data.parquet"])
def test_standard_input(tmp_path, monkeypatch, name):
    write_table(str(tmp_path / name), [{"x": np.array([1.5, 2.5])}])
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO((tmp_path / name).read_bytes())))
    table = open_table("-")
    assert table.parts() == []
    assert column(table, "x").tolist() == [1.5, 2.5]


ENDLESS = """
import io, resource, sys
from mdlsel.messages import MdlselError
from mdlsel.tables import open_table

class Endless(io.RawIOBase):
    def __init__(self, start, unit):
        self.left, self.unit, self.given = start, unit * (1 + 65536 // len(unit)), 0
    def readable(self):
        return True
    def readinto(self, buffer):
        self.left = self.left or self.unit
        data, self.left = self.left[: len(buffer)], self.left[len(buffer) :]
        buffer[: len(data)] = data
        self.given += len(data)
        assert self.given < 20e6
        return len(data)

resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
for start, unit in [(b"x\\n", b"1"), (b"", b"1.5," * 200_000 + b"1\\n"), (b'x,y\\n1,"', b"a,b\\n")]:
    sys.stdin = io.TextIOWrapper(io.BufferedReader(Endless(start, unit)))
    try:
        list(open_table("-").batches(["x"]))
    except MdlselError as error:
        print(error)
"""


def test_endless_input_past_a_limit_is_refused_under_a_cap():
    assert python(ENDLESS, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"}).splitlines() == [
        "line 2 is longer than the limit of 1,048,576 bytes",
        "there are 200,001 columns, and the limit is 10,000; values go one to a row",
        "line 2 opens a quote that is not closed within the limit of 1,048,576 bytes",
    ]


def test_the_widest_table(tmp_path):
    path = tmp_path / "wide.csv"
    path.write_text(",".join(f"c{i}" for i in range(10_000)) + "\n" + ",".join(map(str, range(10_000))) + "\n")
    assert column(open_table(str(path)), "c9999").tolist() == [9999]


IMPORTS = """
import sys
def loaded(*names):
    print([name for name in names if name in sys.modules])
from mdlsel.tables.options import ReadOptions
loaded("numpy", "pyarrow")
import numpy as np
from mdlsel.tables import to_labels, to_numbers
to_numbers([1, None]), to_numbers(np.arange(3)), to_labels(["a"])
loaded("pyarrow", "pandas")
from mdlsel.tables import open_table, write_table
for name, labels, unwanted in ("a.csv", ["g"], "pyarrow.parquet"), ("a.parquet", [], "pandas"):
    write_table(f"{sys.argv[1]}/{name}", [{"µ": np.array([1.5, np.nan]), "n": np.arange(2), "g": ["a", "b"]}])
    list(open_table(f"{sys.argv[1]}/{name}").batches(["µ", "n"], labels))
    loaded("pandas", "chardet", "pyarrow.compute", "pyarrow.dataset", unwanted)
list(open_table(f"{sys.argv[1]}/a.parquet").batches([], ["g", "n", "µ"]))
loaded("pandas")
"""


def test_plain_files_import_little(tmp_path):
    assert python(IMPORTS, tmp_path).split() == ["[]"] * 5
