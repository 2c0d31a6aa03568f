"""From files and options to samples, through the command."""

import gzip
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy import stats

from mdlsel.batch import gather
from mdlsel.tables import parquet, write_table

QUICK = ("-f", "normal", "--benchmark", "moments", "--json")
X = np.round(np.random.default_rng(1).normal(50, 8, 60), 2)


def write(name="data.csv", /, **columns):
    write_table(name, [{key: v if isinstance(v[0], str) else np.array(v) for key, v in columns.items()}])
    return name


def normal(record):
    return next(model for model in record["models"] if model["name"] == "normal")


def notes(record, code):
    return [note["message"] for note in record["notes"] if note["code"] == code]


def test_samples_come_in_the_order_of_files_columns_and_groups(cli):
    groups = ["south", "north"] * 30
    files = write("b.csv", y=X, g=groups, x=-X), write("a.parquet", x=X, g=groups[::-1])
    records = cli("select", *files, "--by", "G", *QUICK).records
    assert [(r["source"], r["column"], r["group"]) for r in records] == [
        *(("b.csv", column, group) for column in "yx" for group in ("south", "north")),
        *(("a.parquet", "x", group) for group in ("north", "south")),
    ]
    means = [X[::2].mean(), X[1::2].mean()]
    expected = [*means, *np.negative(means), *means]
    assert [normal(r)["params"]["mean"] for r in records] == pytest.approx(expected, abs=1e-3)


def test_every_column_that_is_left_out_is_named_with_its_reason(cli):
    shuffled = np.random.default_rng(0).permutation(60)
    columns = {"row": np.arange(1, 61), "order": shuffled, "user_id": 7 * shuffled, "name": ["a", "b"] * 30}
    columns |= {"day": ["2024-01-05"] * 60, "blank": [np.nan] * 60, "skip": X, "x": X}
    (record,) = cli("select", write(**columns), "--exclude", "skip", *QUICK).records
    reasons = {message.split("'")[1]: message for message in notes(record, "left-out")}
    expected = {"row": "row numbers", "order": "row numbers", "user_id": "key", "name": "text", "day": "dates"}
    expected |= {"blank": "empty", "skip": "--exclude"}
    assert reasons.keys() == expected.keys()
    assert all(expected[name] in reasons[name] for name in expected)


def test_consecutive_numbers_are_fitted_when_named_alone_or_weighted(cli):
    write(k=np.arange(8), n=[3, 9, 14, 20, 13, 8, 4, 1])
    assert cli("select", "data.csv", "-c", "k", *QUICK).records[0]["data"]["n"] == 8
    assert cli("select", "data.csv", "--weights", "n", *QUICK).records[0]["data"]["n"] == 72
    assert cli("select", write(k=np.arange(8)), *QUICK).records[0]["data"]["n"] == 8


SAVED = {
    "semicolons": lambda rows: "\n".join(f"{a};{x}".replace(".", ",") for a, x in rows).encode("cp1252"),
    "utf-16": lambda rows: "\r\n".join(f"{a}\t{x}" for a, x in rows).encode("utf-16"),
    "title": lambda rows: ("Report 7\n\n" + "\n".join(f"{a} | {x} " for a, x in rows)).encode("utf-8-sig"),
    "gzip": lambda rows: gzip.compress("\n".join(f"{a},{x}" for a, x in rows).encode()),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_saved_file_gives_the_numbers_of_a_clean_one_with_a_note(cli, form):
    (clean,) = cli("select", write(x=X), *QUICK).records
    data = SAVED[form]([("lieu", "X"), *(("café", x) for x in X)])
    (saved,) = cli("select", "-", "-c", "x", *QUICK, stdin=data).records
    assert saved["models"] == clean["models"]
    assert len(saved["notes"]) > len(clean["notes"])


def test_parquet_gives_the_numbers_of_csv(cli):
    columns = {"x": X, "single": X.astype(np.float32), "count": np.rint(X).astype(np.int16)}
    pq.write_table(pa.table(columns), "data.parquet")
    stored, text = (cli("select", file, *QUICK).records for file in ("data.parquet", write(x=X, count=np.rint(X))))
    assert [stored[0]["models"], stored[2]["models"]] == [record["models"] for record in text]
    assert stored[1]["data"] == text[0]["data"]
    assert normal(stored[1])["total_bits"] == pytest.approx(normal(text[0])["total_bits"], abs=1e-3)


def test_options_settle_an_ambiguous_file(cli):
    Path("a.csv").write_text("x\n" + "".join(f"2,{digits}\n" for digits in (345, 512, 118, 903, 277)))
    refused = cli("select", "a.csv")
    assert refused.exit_code == 2 and "--decimal" in refused.stderr
    for mark, mean in ((",", 2.431), (".", 2431)):
        (record,) = cli("select", "a.csv", "--decimal", mark, *QUICK).records
        assert normal(record)["params"]["mean"] == pytest.approx(mean, rel=1e-4)


@pytest.mark.parametrize(
    ("last", "options", "message"),
    [
        ("inf,1,1,9", "-c x", "line 5, column 'x': the value is infinite"),
        ("oops,1,1,9", "--exclude w --exclude e --exclude r", "line 5, column 'x': 'oops' is not a number"),
        ("4,-2,1,9", "-c x --weights w", "line 5, column 'w': a weight counts rows, so it can't be -2"),
        ("4,1,2,9", "-c x --event e", "line 5, column 'e': an event is 1 (observed) or 0 (censored), not 2"),
        ("4,1,1,3", "--interval x,r", "line 5, column 'x': the interval from 4 to 3 is reversed"),
        ("4,1,1", "-c x", "line 5 has 3 cells"),
        ('4,1,1,"9', "-c x", "line 5"),
        ("4,1,1,9", "-c y", "there is no column 'y'; the columns are 'x', 'w', 'e', 'r'"),
        ("4,1,1,9", "-c x --truncate 2,", "outside the limits of --truncate"),
        ("4,1,1,9", "-c x --truncate 5,2", "a low limit and then a higher one"),
        ("4,1,1,9", "-c x --resolution nan", "--resolution takes a number"),
        ("4,1,1,9", "-c x --weights x", "named by another option"),
        ("4,1,1,9", "-c x --weights w --event w", "named twice"),
        ("4,1,1,9", "-c x --serial --weights w", "--serial needs plain rows"),
        ("4,1,1,9", "--interval x,r --event e", "use one"),
        ("4,1,1,9", "-c x --weights=", "--weights takes the name of a column"),
        ("4,1,1,9", "--interval x", "two columns"),
        ("4,1,1,9", "-c x --save data.csv", "is being read"),
        ("4,1,1,9", "-c x --save none/m.json", "folder does not exist"),
        ("4,1,1,9", "-c x --plot fit.gif", ".png, .svg or .pdf"),
    ],
)
def test_bad_input_is_one_line_that_names_the_cause(cli, last, options, message):
    Path("data.csv").write_text(f"x,w,e,r\n1.5,1,1,2\n2.7,2,0,4\n3.1,1,1,8\n{last}\n")
    result = cli("select", "data.csv", *options.split())
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr and result.stderr.count("\n") == 1


@pytest.mark.parametrize("label", ["Total", "everyone"])
def test_a_totals_row_on_top_is_refused(cli, label):
    result = cli("select", write(who=[label, *(f"p{i}" for i in range(60))], x=[X.sum(), *X]))
    assert result.exit_code == 2 and "line 2 is a totals row" in result.stderr


def test_no_column_drops_out_of_a_gate(cli):
    write(x=X, blank=[np.nan] * 60, low=["<55" if x < 55 else str(x) for x in X], who=["a", "b"] * 30)
    assert cli("select", "data.csv", *QUICK).exit_code == 0
    gate = cli("goodness-of-fit", "data.csv", *QUICK)
    assert gate.exit_code == 2 and [r["column"] for r in gate.records if "error" in r] == ["blank", "low"]
    assert cli("goodness-of-fit", "data.csv", "--exclude", "blank", "--exclude", "low", *QUICK).exit_code == 0


def test_the_other_samples_go_on_after_an_error(cli):
    write(bad=[*map(str, X[1:]), "oops"], good=X)
    result = cli("select", "missing.csv", "data.csv", *QUICK)
    missing, bad, good = result.records
    assert missing == {"schema": 1, "source": "missing.csv", "column": None, "group": None, "error": missing["error"]}
    assert bad["column"] == "bad" and "line 61" in bad["error"]
    assert good["data"]["n"] == 60 and result.exit_code == 2


def test_events_and_intervals_give_the_censored_likelihood(cli):
    seen = X < 55
    x = np.minimum(X, 55)
    write(x=x, e=seen, right=np.where(seen, x, np.nan))
    for options in (("-c", "x", "--event", "e"), ("--interval", "x,right")):
        fit = normal(cli("select", "data.csv", *options, "--resolution", 0, *QUICK).records[0])
        law = stats.norm(*stats.norm.fit(stats.CensoredData.right_censored(x, ~seen)))
        assert fit["loglik"] == pytest.approx(law.logpdf(x[seen]).sum() + law.logsf(x[~seen]).sum(), abs=1e-4)


def test_rows_without_a_group_are_counted(cli):
    records = cli("select", write(x=X, g=["a", "b", ""] * 20), "--by", "g", *QUICK).records
    assert [r["data"]["n"] for r in records] == [20, 20]
    assert "20 rows" in notes(records[0], "no-group")[0]


def test_too_many_groups_are_refused(cli):
    result = cli("select", write(x=np.ones(100_001), g=np.arange(100_001)), "--by", "g")
    assert result.exit_code == 2 and "limit of 100,000 groups" in result.stderr


def test_columns_that_move_together_get_a_note_unless_the_groups_explain_it(cli):
    noise, level = np.random.default_rng(2).normal(size=(2, 60)), np.repeat([0, 30, 60, 90], 15)
    records = cli("select", write(a=X, b=noise[0] - X, c=noise[1]), *QUICK).records
    assert [len(notes(record, "correlated")) for record in records] == [1, 1, 0]
    assert f"{stats.spearmanr(X, noise[0] - X)[0]:.2f}" in notes(records[0], "correlated")[0]
    records = cli("select", write(a=level + noise[0], b=level + noise[1], g=level), "--by", "g", *QUICK).records
    assert not any(notes(record, "correlated") for record in records)


def test_parts_and_workers_change_nothing(cli, monkeypatch, cluster):
    rng = np.random.default_rng(3)
    Path("parts").mkdir()
    for part in range(4):
        columns = {"id": np.arange(900) + 900 * part, "x": np.round(rng.normal(size=900), 2)}
        write(f"parts/{part}.parquet", **columns, g=rng.integers(part + 1, size=900))
    arguments = ("select", "parts", "--by", "g", *QUICK)
    whole = cli(*arguments).records
    monkeypatch.setattr(parquet, "PART_ROWS", 900)
    outputs = {cli(*arguments, *workers).stdout for workers in (("-j", 1), ("-j", 3), ("--scheduler", cluster))}
    assert len(outputs) == 1
    for merged, expected in zip(cli(*arguments).records, whole, strict=True):
        assert (merged["group"], merged["data"]) == (expected["group"], expected["data"])
        assert notes(merged, "left-out") == notes(expected, "left-out") != []
        assert normal(merged)["loglik"] == pytest.approx(normal(expected)["loglik"], abs=1e-6)


def test_streaming_in_small_batches_keeps_the_likelihood(cli, monkeypatch):
    x = np.random.default_rng(4).normal(size=400_000)
    monkeypatch.setattr(gather, "_WAITING_VALUES", 1 << 16)
    records = cli("select", write(x=x, g=np.arange(len(x)) % 2), "--by", "g", *QUICK).records
    for record, rows in zip(records, (x[::2], x[1::2]), strict=True):
        assert record["data"]["n"] == len(rows)
        assert normal(record)["loglik"] == pytest.approx(
            stats.norm(rows.mean(), rows.std()).logpdf(rows).sum(), abs=0.01
        )
