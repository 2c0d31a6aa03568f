"""The report for people, the CSV form, and strict JSON."""

import csv
import io
import json
from pathlib import Path

import numpy as np
import pytest
from rich.cells import cell_len
from scipy import stats

import mdlsel
from mdlsel.report import sketch
from mdlsel.report.ranking import answer, describe, leaders
from mdlsel.report.records import json_line
from mdlsel.report.text import number, probability, table

RNG = np.random.default_rng(5)
BIMODAL = np.r_[RNG.normal(10, 1, 300), RNG.normal(16, 1.5, 200)]
NAMES = ["[bold red]x[/]", "\x1b]0;title\x07", "=cmd|calc", "two\nlines", "名前" * 40, "@SUM(A1)"]


def test_the_answer_names_the_family_its_parameters_and_its_probability():
    x = stats.gamma(3, scale=2).ppf((np.arange(2000) + 0.5) / 2000)
    result = mdlsel.select(x, families=["gamma", "normal"])
    shape, _, scale = stats.gamma.fit(x, floc=0)
    sure = probability(result.best.posterior)
    assert answer(result).startswith(
        f"The best fit is gamma(shape={shape:.4g}, scale={scale:.4g}), with probability {sure}"
    )


def test_the_answer_says_what_beats_the_family():
    assert "but model 0" in answer(mdlsel.select(BIMODAL, families="normal"))
    result = mdlsel.select(BIMODAL, families=["normal", "mixtures"])
    assert f"but {result.best.name} beats it" in answer(result)
    shown = [model.name for model in leaders(result)]
    assert sum(name.startswith("normal-mixture") for name in shown) == 1 and {"normal", "model0"} <= set(shown)


def test_a_named_family_that_was_skipped_gets_its_reason(cli):
    arguments = ("select", "sample_data/waits.csv", "-f", "poisson")
    (skipped,) = cli(*arguments, "--json").records[0]["skipped"]
    assert f"poisson was skipped: {skipped['reason']}" in " ".join(cli(*arguments).stdout.split())


def test_parameters_keep_the_digits_that_the_data_determine():
    x = 1e6 + RNG.normal(0.25, 0.01, 400)
    assert f"mean={x.mean():.4f}" in describe(mdlsel.select(x, families="normal")["normal"])


@pytest.mark.parametrize(
    "values",
    [
        [4.2] * 5,
        [0, 1] * 30,
        1e300 * RNG.normal(size=50),
        1e-300 * RNG.gamma(2, size=50),
        1e15 + RNG.integers(0, 40, 90),
        RNG.pareto(0.3, 300),
        RNG.gamma(2, size=300) * (RNG.random(300) > 0.7),
    ],
)
def test_reports_fit_80_columns(cli, values):
    result = cli("select", "-", "-f", "normal", "-f", "gamma", stdin="x\n" + "\n".join(map(str, values)))
    assert result.exit_code == 0 and "nan" not in result.stdout
    assert max(map(len, result.stdout.splitlines())) <= 80


def test_the_sketch_shows_both_modes():
    result = mdlsel.select(BIMODAL, families="normal")
    third_line = sketch.sketch(result.sample, result["normal"].distribution, "normal").splitlines()[4]
    assert len([run for run in third_line.replace("•", " ").split("     ") if "█" in run]) == 2


def test_the_sketch_of_censored_rows_is_kaplan_meiers():
    life, end = RNG.weibull(1.5, 200), RNG.uniform(0.2, 2, 200)
    x, seen = np.minimum(life, end), life <= end
    edges = np.linspace(0, 1.6, 9)
    shares = sketch._shares(mdlsel.select(x, event=seen, families="weibull").sample, edges, None)
    assert shares == pytest.approx(np.diff(stats.ecdf(stats.CensoredData.right_censored(x, ~seen)).cdf.evaluate(edges)))


@pytest.mark.parametrize("form", ["--full", "--brief", "--csv"])
def test_names_stay_text(cli, form):
    with Path("names.csv").open("w", newline="") as file:
        rows = [(name, x) for name in NAMES for x in np.round(RNG.normal(size=12), 3)]
        csv.writer(file, quoting=csv.QUOTE_NONNUMERIC).writerows([("g", "+x\x1b[2J"), *rows])
    result = cli("select", "names.csv", "--by", "g", "-f", "normal", form, color=True)
    assert result.exit_code == 0 and "[bold red]x[/]" in result.stdout
    plain = result.output.replace("\x1b[1m", "").replace("\x1b[0m", "")
    assert "\x1b" not in plain and "\x07" not in plain
    if form == "--csv":
        cells = [cell for row in csv.DictReader(io.StringIO(result.stdout)) for cell in (row["column"], row["group"])]
        assert "'=cmd|calc" in cells and not any(cell.startswith(("=", "+", "@")) for cell in cells)
    else:
        assert max(map(cell_len, plain.splitlines())) <= 80


def test_the_csv_form_has_the_numbers_of_the_json(cli):
    arguments = ("select", "sample_data/engel.csv", "-f", "gamma", "-f", "lognormal")
    rows = list(csv.DictReader(io.StringIO(cli(*arguments, "--csv").stdout)))
    models = [(r["column"], m["name"], m["total_bits"]) for r in cli(*arguments, "--json").records for m in r["models"]]
    assert [(row["column"], row["model"], float(row["total_bits"])) for row in rows] == models


def test_a_curve_is_a_table_too(cli):
    text = cli("resolvability", "--truth", "poisson(mean=3)", "-f", "poisson", "-n", "10,100", "--csv").stdout
    assert [row["n"] for row in csv.DictReader(io.StringIO(text))] == ["10", "100"]


def test_many_samples_take_a_row_each(cli):
    lines = cli(
        "select", "sample_data/grunfeld.csv", "-c", "invest", "--by", "firm", "-f", "normal"
    ).stdout.splitlines()
    assert lines[1].split()[:2] == ["Sample", "Rows"] and lines[2].split()[:4] == ["General", "Motors", "20", "normal"]
    assert lines[13] == "" and sum("can't decide" in line for line in lines) == 1


def test_json_is_strict_and_exact():
    record = {"a": np.array([np.inf, 0.1 + 0.2]), "b": (np.float32("nan"), np.int64(3), np.True_), "c": "é\x1b"}
    line = json_line({}, record)
    assert line.isascii() and json.loads(line) == {
        "schema": 1,
        "a": [None, 0.1 + 0.2],
        "b": [None, 3, True],
        "c": "é\x1b",
    }


def test_numbers_and_probabilities():
    values = (1234567.8, 1234.4, 0.000012344, -0.0, 2.5e20, None)
    assert list(map(number, values)) == ["1,234,568", "1234", "1.234e-5", "0", "2.5e20", "-"]
    assert list(map(probability, (0, 0.034, 0.5, 0.996, 1))) == ["<0.1%", "3.4%", "50%", "99.6%", ">99.9%"]


def test_a_wide_table_cuts_text_and_never_numbers():
    last = table(("Name", "Value"), [("a" * 100 + "end", "123456789.125")]).splitlines()[-1]
    assert len(last) == 80 and last.endswith("end  123456789.125") and "…" in last
