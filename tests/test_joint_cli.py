"""--joint as a user meets it: the subcommands, saved models, the plot and the Python API."""

import csv
import io
import json
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import mdlsel

FIXTURE = Path(__file__).parent / "fixtures" / "joint.json"
TEXTS = ("source", "column", "group")
JOINT = ("rows.csv", "--joint", "y,x", "--marginal", "logistic")


@pytest.fixture
def rows(cli):
    """The columns y and x, in which y bends with x."""
    rng = np.random.default_rng(0)
    x = rng.normal(10, 2, 400)
    found = np.column_stack([np.round((x - 10) ** 2 + x + rng.normal(0, 3, 400)), x])
    np.savetxt("rows.csv", np.column_stack([found, rng.random(400)]), delimiter=",", header="y,x,z", comments="")
    return found


def table(text):
    headings, *lines = csv.reader(io.StringIO(text))
    columns = zip(headings, zip(*lines, strict=True), strict=True)
    return {name: np.array([float(c or "nan") for c in cells]) for name, cells in columns if name not in TEXTS}


def test_the_record_has_the_keys_of_one_column(cli, rows):
    (record,), (plain,) = (
        cli("select", *JOINT, "--json").records,
        cli("select", "rows.csv", "-c", "x", "-f", "normal", "--json").records,
    )
    assert record.keys() >= plain.keys() and record["column"] == "y,x"
    assert record["data"] == {"n": 400, "missing": 0, "resolution": [1, 0], "joint": ["y", "x"]}
    normal = next(model for model in plain["models"] if model["name"] == "normal")
    assert all(model.keys() >= normal.keys() for model in record["models"])


def test_the_gate_says_what_is_wrong(cli, rows):
    failed = cli("goodness-of-fit", *JOINT, "-f", "multivariate-normal")
    assert failed.exit_code == 1 and "the centre of y bends with x" in failed.stdout
    assert max(map(len, failed.stdout.splitlines())) <= 80
    assert cli("goodness-of-fit", *JOINT, "-f", "normal", "--tolerance", "2").exit_code == 0


def test_the_estimate_of_a_normal_is_the_regression_line(cli, rows):
    asked = ("--resolution", "0", "-f", "normal", "--response", "y", "--at", "12,9", "--when", "9,30")
    (record,) = cli("estimate", *JOINT, *asked, "--json").records
    line = stats.linregress(rows[:, 1], rows[:, 0])
    given = stats.norm(line.intercept + 9 * line.slope, rows[:, 0].std() * np.sqrt(1 - line.rvalue**2))
    density = stats.multivariate_normal(rows.mean(0), np.cov(rows.T, bias=True)).pdf([12, 9])
    assert list(record["at"][0].values())[1:] == pytest.approx([density, given.pdf(12), given.cdf(12), given.mean()])
    assert [each["x"] for each in record["when"][0]["quantiles"]] == pytest.approx(given.ppf([0.05, 0.5, 0.95]))
    assert {"extrapolation", "poor"} <= {note["code"] for note in record["notes"]}
    assert table(cli("estimate", *JOINT, *asked, "--csv").stdout)["conditional_mean"][1] == pytest.approx(given.mean())


def test_model_0_follows_the_bend_and_survives_a_file(cli, rows):
    asked = ("-f", "model0", "--response", "y", "--when", "7,10,13", "--save", "m.json", "--json")
    (record,) = cli("estimate", *JOINT, *asked).records
    assert [each["mean"] for each in record["when"]] == pytest.approx([16, 10, 22], abs=2.5)
    scores = table(cli("score", "m.json", "rows.csv").stdout)
    model0 = next(model for model in record["models"] if model["name"] == "model0")
    assert scores["surprise_bits"].sum() == pytest.approx(model0["data_bits"])
    assert "not available" in cli("score", "m.json", "rows.csv", "--resolution", "0").stderr
    assert stats.kstest(scores["rarity"], "uniform").pvalue > 0.01
    draws = cli("sample", "m.json", "-n", "2000", "--seed", "3").stdout
    assert draws == cli("sample", "m.json", "-n", "2000", "--seed", "3").stdout and draws.startswith("y,x\n")
    assert (table(draws)["y"] % 1 == 0).all() and stats.ks_2samp(table(draws)["x"], rows[:, 1]).pvalue > 0.01
    assert cli("sample", "m.json", "-n", "0").stdout == "y,x\n"


def test_the_grid_and_the_plot(cli, rows):
    pytest.importorskip("matplotlib")
    grid = table(cli("estimate", *JOINT, "--grid", "30", "--plot", "p.svg").stdout)
    assert len(grid["pdf"]) == 900
    assert grid["pdf"].sum() * np.ptp(rows, axis=0).prod() / 29**2 == pytest.approx(1, abs=0.05)
    assert "mean of x given y" in Path("p.svg").read_text()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("select -f gamma", "--marginal names the family of a column"),
        ("select -f normal-mixture-1", "2 to 12 components"),
        ("select --marginal w=gamma", "not one of --joint"),
        ("select --benchmark spline", "--benchmark takes auto"),
        ("select --truncate 0,", "--truncate is not available"),
        ("select --joint x,y,z --plot p.png", "two columns, not of 3"),
        ("estimate --at 1,2,3", "2 numbers for each point"),
        ("estimate --response z", "--response takes one of"),
        ("estimate --above 3", "--above is not available"),
        ("goodness-of-fit -f model0", "is the benchmark"),
        ("goodness-of-fit --tests", "--tests is not available"),
        ("resolvability", "not available with --joint"),
    ],
)
def test_refusals(cli, rows, words, message):
    command, *rest = words.split()
    result = cli(command, *JOINT[:3], *rest)
    assert result.exit_code == 2 and message in " ".join(result.stderr.split())


def test_the_python_api(rows):
    frame = {"y": rows[:, 0], "x": rows[:, 1]}
    assert not mdlsel.goodness_of_fit(joint=frame, families="normal", marginals="normal").passed
    estimate = mdlsel.estimate(joint=frame, marginals="normal", at=[[12, 9]], response="y")
    assert estimate.name == mdlsel.select(joint=frame, marginals="normal").best.name
    assert estimate.at[0]["pdf"] == estimate.distribution.pdf({"x": 9, "y": 12})
    assert estimate.at[0]["conditional_mean"] == estimate.distribution.conditional("y", {"x": 9}).mean()


def test_a_file_of_the_first_format_keeps_its_meaning():
    """It holds exp(0.3·P1(u)·P1(v)) over independent uniform columns, and a t law."""
    tilted, student = (model.distribution for model in mdlsel.load(FIXTURE))
    assert tilted.logpdf([0.9, 0.2]) == pytest.approx(0.3 * 3 * 0.8 * -0.6 - 0.0451, abs=1e-9)
    assert student.names == ("b", "a")
    assert student.pdf([1, 2]) == pytest.approx(stats.multivariate_t([-1, 3], [[4, 1], [1, 1]], 5).pdf([1, 2]))


@pytest.mark.parametrize(
    ("key", "value"),
    [("order", [0, 0]), ("df", -1), ("components", [{"weight": 1, "mean": [0, 0], "sd": [1, 1], "correlation": [1]}])],
)
def test_a_damaged_file_is_refused(tmp_path, key, value):
    document = json.loads(FIXTURE.read_text())
    document["models"][1]["law"][key] = value
    (tmp_path / "m.json").write_text(json.dumps(document))
    with pytest.raises(mdlsel.MdlselError, match=f"damaged: .*{key}"):
        mdlsel.load(tmp_path / "m.json")
