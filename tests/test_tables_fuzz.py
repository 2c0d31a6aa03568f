"""Seeded fuzzing of the number parser and of the reader as a whole."""

import random
from decimal import Decimal

import numpy as np
import pytest

from mdlsel.messages import MdlselError
from mdlsel.tables import open_table
from mdlsel.tables.numbers import NumberReader
from mdlsel.tables.records import Splitter
from mdlsel.tables.spelling import parse_number
from mdlsel.tables.stream import Block
from mdlsel.tables.table import CellError, Labels

PIECES = [*"0123456789", *"..,,+-eE _'x()", "000", "234", "inf", "nan", "NA", "inity", "−", "\u00a0", "٣", "²", "\t"]


@pytest.mark.parametrize(
    "cell",
    [
        "1_000",
        "0x10",
        "1,23",
        "1,2345",
        "01,234",
        "1,234,56",
        "1,234 567",
        "1.5.2",
        "1e",
        "e5",
        "--1",
        "+-1",
        "1-",
        "٣",
        "１２",
        "1,234e5",
        "(5)",
        "5%",
        "1 2",
        ",5",
        "1,",
        "ınf",
        "1\n",
        "",
        "-",
        ".",
    ],
)
def test_not_numbers(cell):
    assert parse_number(cell, ".") is None


def test_indian_grouping():
    assert parse_number("12,34,567.5", ".") == 1234567.5


def test_every_spelling_of_a_number_gives_its_nearest_float():
    rng = random.Random(1)
    for _ in range(5000):
        exact = Decimal(rng.randint(-(10**18), 10**18) // 10 ** rng.randint(0, 17)).scaleb(-rng.randint(0, 9))
        decimal = rng.choice(".,")
        group = rng.choice(["", " ", "\u00a0", "\u202f", "'", "’", "." if decimal == "," else ","])
        marks = {",": group, ".": decimal, "-": rng.choice("-−–")}
        cell = format(exact, rng.choice([",f", "e"])).translate(str.maketrans(marks))
        assert parse_number(cell, decimal) == float(exact), cell


@pytest.mark.parametrize("decimal", ".,")
def test_pyarrow_accepts_no_cell_that_the_strict_reader_reads_otherwise(decimal):
    rng = random.Random(2)
    cells = {"".join(rng.choices(PIECES, k=rng.randint(1, 5))) for _ in range(2500)}
    accepted = 0
    for cell in sorted(cells | {"nan(1)", "nan()", "+nan", "-INF", "1e999", "5.", ".5"}):
        try:
            strict = NumberReader(decimal, kind="number").read(Labels.of([cell]))
        except CellError:
            strict = None
        quick = Splitter(";", 2).split(Block(f"{cell};1\n".encode(), 1, 1), [0], [], decimal).floats
        if quick:
            accepted += 1
            np.testing.assert_equal(quick[0], strict, err_msg=cell)
    assert accepted > 100


def read(path):
    with open_table(str(path)) as table:
        batches = list(table.batches([c.name for c in table.columns], [table.columns[0].name]))
        for batch in batches:
            batch.where(batch.rows - 1)
        return table, batches


def saved_table(rng):
    """Random numbers, and a file that holds them in some dialect."""
    rows, width = rng.choice([3, 8, 40, 150]), rng.randint(1, 4)
    scales = [(rng.choice([10, 1000, 10**7]), rng.randint(0, 4), rng.choice([0, -1])) for _ in range(width)]
    cells = [[f"{rng.uniform(low * top, top):,.{digits}f}" for top, digits, low in scales] for _ in range(rows)]
    values = np.array([[float(cell.replace(",", "")) for cell in row] for row in cells])
    delimiter, decimal = rng.choice([",", ";", "\t", "|", "   ", ", ", "; "]), rng.choice("..,")
    marks = str.maketrans({".": decimal, ",": rng.choice(["", "", "\u00a0", "." if decimal == "," else ","])})
    lines = [[f"name{index}" for index in range(width)]] * (rng.random() < 0.8)
    lines += [[cell.translate(marks) for cell in row] for row in cells]
    text = "".join(delimiter.join(f'"{c}"' if delimiter[0] in c else c for c in line) + "\n" for line in lines)
    return values, rng.choice(["", "", "Results of the survey\n\n", "# Source: us\n"]) + text


def test_saved_tables_are_read_rightly_or_refused(tmp_path):
    rng, path, right = random.Random(3), tmp_path / "data.csv", 0
    for _ in range(400):
        values, text = saved_table(rng)
        path.write_text(text, encoding="utf-8")
        try:
            table, (batch,) = read(path)
        except MdlselError as error:
            assert "--" in str(error), text
            continue
        if table.errors:
            assert all("--decimal" in str(error) for error in table.errors.values()), text
            continue
        found = np.column_stack(list(batch.numbers.values()))
        found = found[~np.isnan(found[:, 0])]  # the blank line under a title that was taken for a column's name
        if np.array_equal(found, values):
            right += 1
        else:
            # Points before three digits, with nothing in the file to say that they mark thousands.
            assert "," not in text.replace(",", "", text.count("\n") * (values.shape[1] - 1)), text
            assert found.shape == values.shape, text
            assert ((found == values) | np.isclose(1000 * found, values)).all(), text
    assert right > 340


def test_damaged_files_give_messages_not_tracebacks(tmp_path):
    rng, path = random.Random(4), tmp_path / "data.csv"
    damage = [*'"",,;\t| \n\n\r#\0\x1a\x1f\ufeff\x85\u2028', "", "Total", "NA", "sep=;", "true", "9" * 400, *PIECES]
    for _ in range(700):
        text = saved_table(rng)[1][: rng.choice([0, 10, 40, 200])]
        for _ in range(rng.randint(1, 6)):
            at = rng.randint(0, len(text))
            text = text[:at] + rng.choice(damage) + text[at + rng.randint(0, 2) :]
        path.write_text(text, encoding="utf-8")
        try:
            errors = list(read(path)[0].errors.values())
        except MdlselError as error:
            errors = [error]
        assert all(str(error).isprintable() for error in errors), text
