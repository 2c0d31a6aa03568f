"""Text files as people save them: the right numbers, or a message that names the cause."""

import gzip

import numpy as np
import pytest

from mdlsel.messages import MdlselError
from mdlsel.tables import ReadOptions, open_table

NAN = np.nan


@pytest.fixture
def opened(tmp_path):
    def opened(content, **options):
        path = tmp_path / "data.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return open_table(str(path), ReadOptions(**options))

    return opened


def numbers_of(table):
    """What a default run reads. A column's error is raised."""
    names = [column.name for column in table.columns if column.kind in ("number", "empty")]
    batches = list(table.batches(names))
    for error in table.errors.values():
        raise error
    kept = [column.name for column in table.columns if column.kind == "number"]
    return {name: np.concatenate([batch.numbers[name] for batch in batches]).tolist() for name in kept}


def codes_of(table):
    return {note.code for note in table.notes}


CLEAN = "x,y\n1.5,-2\n1234.25,30\n0.125,4\n"
XY = {"x": [1.5, 1234.25, 0.125], "y": [-2, 30, 4]}
ACCENTED = "x,y,größe\n1.5,-2,é\n1234.25,30,€\n0.125,4,ü\n"


@pytest.mark.parametrize(
    ("content", "codes"),
    [
        (CLEAN, ""),
        (CLEAN.rstrip(), ""),
        (CLEAN.replace("\n", "\r\n"), ""),
        (CLEAN.replace("\n", "\r"), ""),
        (CLEAN.replace("\n", "\r\r\n"), ""),
        (CLEAN.replace("\n", "\n\n"), ""),
        (CLEAN.replace("\n", "\n  \n"), ""),
        (CLEAN.replace("\n", ",\n"), ""),
        (CLEAN.replace(",", " , "), ""),
        (CLEAN + ",\n,\n\n", ""),
        (CLEAN + "\x1a", ""),
        ("\n\n" + CLEAN, ""),
        ("# " + CLEAN, ""),
        ("x,y\n1.5,-2,\n1234.25,30,\n0.125,4,\n", ""),
        ("x,y,\n1.5,-2\n1234.25,30\n0.125,4\n", ""),
        ('"x","y"\n"1.5","-2"\n"1234.25", "30"\n"0.125","4"\n', ""),
        (CLEAN.replace("-", "−"), ""),
        (CLEAN.replace(",", ";"), "delimiter"),
        (CLEAN.replace(",", "\t"), "delimiter"),
        (CLEAN.replace(",", "|"), "delimiter"),
        ("sep=;\n" + CLEAN.replace(",", ";"), "delimiter"),
        ("      x    y\n    1.5   -2\n1234.25   30 \n  0.125    4\n", "delimiter"),
        ("# x y\n1.5 -2\n1234.25 30\n0.125 4\n", "delimiter"),
        ('"x" "y"\n"a" 1.5 -2\n"b" 1234.25 30\n"c" 0.125 4\n', "delimiter"),
        ("x y\n1,5 -2\n1234,25 30\n0,125 4\n", "delimiter decimal-comma"),
        ("x;y\n1,5;-2\n1234,25;30\n0,125;4\n", "delimiter decimal-comma"),
        ("x;y\n1,5;-2\n1.234,25;30\n0,125;4\n", "delimiter decimal-comma thousands"),
        ("x;y\n1,5;-2\n1\u00a0234,25;30\n0,125;4\n", "delimiter decimal-comma thousands"),
        ("x;y\n1.5;-2\n1'234.25;30\n0.125;4\n", "delimiter thousands"),
        ('x,y\n"1,5",-2\n"1234,25",30\n"0,125",4\n', "decimal-comma"),
        ('x,y\n1.5,-2\n"1,234.25",30\n0.125,4\n', "thousands"),
        ("Report\n" + CLEAN, "title"),
        ("Report,\n,\n" + CLEAN, "title"),
        ("Report, final\n\n" + CLEAN, "title"),
        ("Samples,3\nOperator,Bo\n\n" + CLEAN, "title"),
        ("# Exported: 2024-01-01\n# Source: a, b\n" + CLEAN, "title"),
        ("A line of the preamble.\n" * 70 + CLEAN, "title"),
        (ACCENTED, ""),
        (ACCENTED.encode("utf-8-sig"), ""),
        (ACCENTED.encode("utf-16"), "encoding"),
        (CLEAN.encode("utf-16-le"), "encoding"),
        (CLEAN.encode("utf-16-be"), "encoding"),
        (ACCENTED.encode("cp1252"), "encoding"),
        (gzip.compress(CLEAN.encode(), mtime=0), "gzip"),
        ('x,y,z\n1.5,-2,"a,\n""b"""\n1234.25,30,5" nail\n0.125,4,c\n', "multiline"),
        ("x,y,z\n1.5,-2,a;b\n1234.25,30,c;d\n0.125,4,e;f\n", ""),
    ],
)
def test_the_same_numbers_as_from_a_clean_file(opened, content, codes):
    table = opened(content)
    assert numbers_of(table) == XY
    assert codes_of(table) == set(codes.split())


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("x\n1,5\n2,25\n3\n", {}, {"x": [1.5, 2.25, 3]}),
        ("Mass (kg)\n1,5\n2,7\n", {}, {"Mass (kg)": [1.5, 2.7]}),
        ("Mass of one\n1,50\n2,07\n", {}, {"Mass of one": [1.5, 2.07]}),
        ("1,50\n2,07\n", {}, {"column1": [1.5, 2.07]}),
        ("x\n1 200\n950\n12 500\n", {}, {"x": [1200, 950, 12500]}),
        ("x\n1,200\n950\n1,212,500\n", {}, {"x": [1200, 950, 1212500]}),
        ("x\n1,234.5\n2,345.25\n", {}, {"x": [1234.5, 2345.25]}),
        ("x\n1.234\n2.345\n", {}, {"x": [1.234, 2.345]}),
        ("x\n1\n\n2\n \n3\n\n\n", {}, {"x": [1, NAN, 2, NAN, 3]}),
        ('x\n\n1\nNA\n""\n', {}, {"x": [NAN, 1, NAN, NAN]}),
        ("NA\n1\n2\n", {}, {"column1": [NAN, 1, 2]}),
        ("Na\n1\n2\n", {}, {"Na": [1, 2]}),
        ("PAR1\n1\n2\n", {}, {"PAR1": [1, 2]}),
        ("# of items\n1\n2\n", {}, {"# of items": [1, 2]}),
        ('Title\n""\nx\n1\n2\n', {}, {"x": [1, 2]}),
        ("room no,n\n1234 A,3\n1235 B,4\n", {}, {"n": [3, 4]}),
        ("x\n1\n-nan(ind)\n2\n", {}, {"x": [1, NAN, 2]}),
        ("a, b\n1, 2\n3, 4\n", {}, {"a": [1, 3], "b": [2, 4]}),
        ("1, 2\n3, 4\n", {}, {"column1": [1, 3], "column2": [2, 4]}),
        ("1,\n3,\n", {}, {"column1": [1, 3]}),
        ("Mass, kg\n1,05\n2,70\n", {}, {"Mass, kg": [1.05, 2.7]}),
        ("#ff,1\n#aa,2\nc,3\nd,4\n", {}, {"column2": [1, 2, 3, 4]}),
        ("Title\n\nx\n1\n2\n", {}, {"x": [1, 2]}),
        ("Title\nx\n1\n2\n", {"header": True}, {"x": [1, 2]}),
        ("x\ninf\n-Infinity\n1e3\n", {}, {"x": [np.inf, -np.inf, 1000]}),
        ("x,y\n1, NA\n,\n#N/A,2\n-,null\n", {}, {"x": [1, NAN, NAN, NAN], "y": [NAN, NAN, 2, NAN]}),
        ("x,y\nTRUE,1\nfalse,2\n,3\n", {}, {"x": [1, 0, NAN], "y": [1, 2, 3]}),
        ("1,2.5\n3,4\n", {}, {"column1": [1, 3], "column2": [2.5, 4]}),
        ("a,1.5\nb,2\n", {}, {"column2": [1.5, 2]}),
        ("Title\n1.5 2\n3 4\n", {}, {"column1": [1.5, 3], "column2": [2, 4]}),
        ("x,y\n1,200\n2,300\n", {}, {"x": [1, 2], "y": [200, 300]}),
        ("x y\n1 200\n2 300\n", {}, {"x": [1, 2], "y": [200, 300]}),
        ("wait time  size\n1.5  2\n3  4\n", {}, {"wait time": [1.5, 3], "size": [2, 4]}),
        ("x;y\n2,345;1,5\n3,456;2\n", {}, {"x": [2.345, 3.456], "y": [1.5, 2]}),
        ("x;y\n2.345;1,5\n3.456;2\n", {}, {"x": [2345, 3456], "y": [1.5, 2]}),
        ("x;y\n2.5;1,5\n3;2\n", {}, {"x": [2.5, 3], "y": [1.5, 2]}),
        ("land,2023,2024\na,1,2\nb,3,4\n", {}, {"2023": [1, 3], "2024": [2, 4]}),
        (",0\n0,1.5\n1,2.5\n", {}, {"column1": [0, 1], "0": [1.5, 2.5]}),
        ("2020,1.5\n2021,2.5\n", {}, {"column1": [2020, 2021], "column2": [1.5, 2.5]}),
        ("x,x, \n1,2,3\n", {}, {"x": [1], "x_2": [2], "column3": [3]}),
        ('"a\nb",c\n1,2\n3,4\n', {}, {"a\nb": [1, 3], "c": [2, 4]}),
        ("g,x\nTotal,1\na,2\nb,3\nTotal,4\n", {}, {"x": [1, 2, 3, 4]}),
        ("x\n1\n1\n2\n4\n8\n16\n32\n", {}, {"x": [1, 1, 2, 4, 8, 16, 32]}),
        ("x\n2,345\n3,456\n", {"decimal": ","}, {"x": [2.345, 3.456]}),
        ("x\n2,345\n3,456\n", {"decimal": "."}, {"x": [2345, 3456]}),
        ("1,5\n2,7\n", {"decimal": ","}, {"column1": [1.5, 2.7]}),
        ("1,5\n2,7\n", {"delimiter": ","}, {"column1": [1, 2], "column2": [5, 7]}),
        ("My pairs\n1,5\n2,7\n", {"delimiter": ","}, {"column1": [1, 2], "column2": [5, 7]}),
        ("Weight, kg\n1,5\n2,7\n", {"decimal": ","}, {"Weight, kg": [1.5, 2.7]}),
        ("1 200\n2 300\n", {"delimiter": "space"}, {"column1": [1, 2], "column2": [200, 300]}),
        ("1 200\n2 300\n", {"delimiter": ";"}, {"column1": [1200, 2300]}),
        ("x\n1.5\n1 200\n2\n", {"decimal": "."}, {"x": [1.5, 1200, 2]}),
        ("2024\n1\n2\n", {"header": True}, {"2024": [1, 2]}),
        ("2024\n1\n2\n", {"header": False}, {"column1": [2024, 1, 2]}),
        ("x:y\n1:2\n", {"delimiter": ":"}, {"x": [1], "y": [2]}),
        ("вес\n1\n".encode("koi8-r"), {"encoding": "koi8-r"}, {"вес": [1]}),
    ],
)
def test_values(opened, content, options, expected):
    np.testing.assert_equal(numbers_of(opened(content, **options)), expected)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (" \n\n", "empty"),
        ("x,y\n1,2\n\n3,oops\n5,6\n", "line 4, column 'y': 'oops' is not a number"),
        ('x,y\n1,"a\nb"\noops,c\n3,d\n', "line 4, column 'x'"),
        ("x\noops\n1\n2\n", "line 2, column 'x': 'oops'.*--header"),
        ("x,y\nm,kg\n1,2\n3,4\n", "line 2, column 'x': 'm'"),
        ("x\n1\ntrue\n2\n", "line 3.*'true'"),
        ("x\n1\n#DIV/0!\n2\n", "line 3.*DIV"),
        ("x\n1\n\x1b[31m2\n3\n", r"line 3.*'\\x1b\[31m2'"),
        ("x\n1.5\n2.5\n3,5\n4.5\n", "line 4.*'3,5'"),
        ("x\n1.5\n1 200\n2\n", "line 3.*'1 200'.*--decimal"),
        ("x\n1.5\n2,345\n2.5\n", "line 3.*'2,345'.*--decimal"),
        ("x,y\n1,2\n3\n5,6\n", "line 3 has 1 cell where the table has 2 columns"),
        ("x,y\n1\n2\n3\n4,5\n", "line 2 has 1 cell"),
        ("x,y\n1\n3,4\n5,6\n", "line 2 has 1 cell"),
        ("x,y\n1,2\n3,4,5\n5,6\n", "line 3 has 3 cells"),
        ("x,y\n1,2\n3,4,5\n5,6,7\n8,9,0\n", "line [23] has"),
        ("x,y\n1,5,2,5\n3,5,4,5\n", "line 2 has 4 cells"),
        ("x,y\n7,5,2\n3,5,4\n", "line 2 has 3 cells"),
        ("1\n3,4.5\n5,6.5\n", "line 1 has 1 cell"),
        ("x y z\n1 2 3\n4  6\n7 8 9\n", "line 3 has 2 cells"),
        ('x,y\n1,a\n2,"b\n3,c\n', "line 3 opens a quote"),
        ('x,y\n1,a\n2,"b\n', "line 3 opens a quote"),
        ('x,y\n1,"a\n2,b\n3,"c\n4,d\n', "line 2 opens a quote"),
        ('x,"y\n1,2\n3,4\n', "line 1 opens a quote"),
        ("g,x\na,1\nb,2\nTotal,3\n\n", "line 4 is a totals row"),
        ("g,x\na,1\nb,2\n\nGrand total:,3\nCount,2\n", "line 5 is a totals row"),
        ("x\n1.5\n2\n3\n4\n5\n15.5\n", "line 7 is a totals row"),
        ("x\n2,345\n3,456\n", "line 2.*'2,345' is ambiguous.*--decimal"),
        ('x,y\n"2,345",1\n987,2\n', "line 2.*ambiguous"),
        ("x;y\n987;1\n1.200;2\n", "line 3.*'1.200' is ambiguous"),
        ("1,5\n2,7\n", "line 1.*--decimal.*--delimiter"),
        ("My pairs\n1,5\n2,7\n", "line 2.*--delimiter"),
        ("Pairs\n\n1,5\n2,7\n", "line 3.*--delimiter"),
        ("Pairs\n1,5\n2,10\n", "line 2.*--delimiter"),
        ("Pairs\n10,20\n30,40\n", "line 2.*--delimiter"),
        ("Pairs\n" + "".join(f"5,{n}\n" for n in range(11, 99)), "line 2.*--delimiter"),
        ("group,1,2,3\na,5,6,7\nb,8,9,1\n", "--header or --no-header"),
        ("Weight, kg\n1,5\n2,7\n", "line 2.*--decimal"),
        ("1 200\n2 300\n", "line 1.*--delimiter space"),
        ("Title\n1 200\n2 300\n", "line 2.*--delimiter space"),
        ("2024\n1.5\n2.5\n", "line 1.*--header or --no-header"),
        ("0\n1.5\n2.5\n0.5\n", "--header or --no-header"),
        ("<0.5\n1.5\n2.5\n", "--header or --no-header"),
        ("1.5,oops\n2.5,3\n3.5,4\n", "--header or --no-header"),
        ("x\n9007199254740992\n9007199254740993\n", "line 3.*too long to tell apart"),
        (b"PK\x03\x04" + bytes(50), "spreadsheet"),
        (bytes(range(256)) * 4, "neither text nor Parquet"),
        (gzip.compress(CLEAN.encode() * 50, mtime=0)[:-12], "can't be read"),
    ],
)
def test_refusals(opened, content, message):
    with pytest.raises(MdlselError, match=message) as caught:
        numbers_of(opened(content))
    assert str(caught.value).isprintable()


def test_a_wrong_encoding_gives_the_line(opened):
    with pytest.raises(MdlselError, match=r"line 3 is not utf-8 text.*--encoding"):
        opened("x,y\n1,a\n2,é\n".encode("cp1252"), encoding="utf-8")


@pytest.mark.parametrize("options", [{"delimiter": "ab"}, {"decimal": ";"}, {"encoding": "no"}, {"encoding": "hex"}])
def test_bad_options(options):
    with pytest.raises(MdlselError, match=f"--{next(iter(options))}"):
        ReadOptions(**options)


def test_a_missing_file(tmp_path):
    with pytest.raises(MdlselError, match="no such file"):
        open_table(str(tmp_path / "absent.csv"))


def test_kinds(opened):
    table = opened("n,t,d,e,m\n1,a,2024-01-31,,1\n2,b,31.01.2024 10:00,NA,oops\n3,4,1/2/24,,2\n")
    assert [column.kind for column in table.columns] == ["number", "text", "date", "empty", "number"]
    assert [column.kind for column in opened("mass\n12 kg\n300 g\n").columns] == ["text"]


def test_numbers_under_a_run_of_text_make_a_numeric_column(opened):
    assert opened("x,y\n" + "1,low\n" * 50 + "2,0.5\n" * 500).columns[1].kind == "number"


def test_a_header_alone(opened):
    table = opened("x,y\n")
    assert [(column.name, column.kind) for column in table.columns] == [("x", "empty"), ("y", "empty")]
    assert list(table.batches(["x"])) == []


def test_find(opened):
    table = opened("Wait,ab,AB\n1,2,3\n")
    assert [table.find(name) for name in ("wait", "ab", "AB")] == ["Wait", "ab", "AB"]
    with pytest.raises(MdlselError, match="could be any of 'ab', 'AB'"):
        table.find("Ab")
    with pytest.raises(MdlselError, match="no column 'z'; the columns are 'Wait', 'ab', 'AB'"):
        table.find("z")


def test_labels(opened):
    table = opened('g,x\n a ,1\nNA,2\n,NA\né,1\ne\u0301,2\n"a",1\n')
    (batch,) = table.batches(["x"], ["g", "x"])
    assert (batch.labels["g"].codes.tolist(), batch.labels["g"].names) == ([0, 1, -1, 2, 2, 0], ["a", "NA", "é"])
    assert (batch.labels["x"].codes.tolist(), batch.labels["x"].names) == ([0, 1, -1, 0, 1, 0], ["1", "2"])
    np.testing.assert_equal(batch.numbers["x"], [1, 2, NAN, 1, 2, 1])


def test_one_column_fails_alone(opened):
    table = opened("x;y;t\n1,5;2;a\n2,5;oops;b\n3,5;4;c\n")
    (batch,) = table.batches(["x", "y", "t"])
    assert {name: values.tolist() for name, values in batch.numbers.items()} == {"x": [1.5, 2.5, 3.5]}
    assert "line 3" in str(table.errors["y"]) and "holds text" in str(table.errors["t"])
    assert [note.code for note in table.notes_on("x")] == ["delimiter", "decimal-comma"]
    assert [note.code for note in table.notes_on("y")] == ["delimiter"]


def test_long_whole_numbers_are_noted_where_they_round(opened):
    table = opened("x\n9007199254740993\n5\n1e300\n")
    assert numbers_of(table) == {"x": [2.0**53, 5, 1e300]}
    assert codes_of(table) == {"precision"}
