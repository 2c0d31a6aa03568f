"""Conditional models from the command line, and in model files."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import mdlsel

ENGEL = ("sample_data/engel.csv", "-c", "foodexp", "--given", "income")
FIXTURE = Path(__file__).parent / "fixtures" / "conditional.json"


def frame_of(result):
    assert result.exit_code == 0, result.stderr
    return pd.read_csv(io.StringIO(result.stdout))


@pytest.fixture
def trial(cli):
    r = np.random.default_rng(0)
    frame = pd.DataFrame({"dose mg": r.uniform(0, 4, 400).round(2), "site": r.choice(["north", "south"], 400)})
    effect = frame["dose mg"] - 2 + 1.5 * (frame.site == "south")
    frame["cured"] = np.where(effect + r.logistic(size=400) > 0, "yes", "no")
    frame["gain"] = (effect + r.choice([-2, 2], 400) + r.normal(0, 0.5, 400)).round(2)
    frame.to_csv("trial.csv", index=False)
    Path("new.csv").write_text("site,dose mg\nsouth,1\neast,1\nnorth,\nnorth,9\n")
    return frame


def test_engels_spread_is_not_constant(cli):
    result = cli("goodness-of-fit", *ENGEL, "-f", "normal", "--terms", "income", "--json")
    assert (result.exit_code, result.records[0]["verdict"]) == (1, "poor")
    assert result.records[0]["misfit"][0]["aspect"] == "spread"
    assert "The spread is wrong" in cli("goodness-of-fit", *ENGEL, "-f", "normal").stdout
    assert cli("goodness-of-fit", *ENGEL, "-f", "normal", "--spread", "log(income)").exit_code == 0
    assert cli("goodness-of-fit", *ENGEL, "-f", "normal", "--tolerance", "1").exit_code == 0


def test_answers_for_new_rows(cli):
    Path("new.csv").write_text("income,foodexp\n600,400\n1200,900\n")
    options = ("-f", "lognormal", "--terms", "log(income)", "--predict", "new.csv", "--quantiles", "0.9", "--at", "500")
    record = cli("estimate", *ENGEL, *options, "--json").records[0]
    intercept, slope = (term["coefficient"] for term in record["terms"])
    sigma = next(model for model in record["models"] if model["name"] == record["model"])["params"]["sigma"]
    law = stats.lognorm(sigma, scale=np.exp(intercept) * np.array([600, 1200]) ** slope)
    assert [row["quantiles"][0]["x"] for row in record["predictions"]] == pytest.approx(law.ppf(0.9))
    table = frame_of(cli("estimate", *ENGEL, *options, "--csv"))
    for key, expected in {"mean": law.mean(), "cdf(500)": law.cdf(500), "density": law.pdf([400, 900])}.items():
        assert list(table[key]) == pytest.approx(expected)


def test_classes_new_categories_and_empty_cells(cli, trial):
    arguments = ("estimate", "trial.csv", "-c", "cured", "--given", "dose mg,site", "--predict", "new.csv")
    record = cli(*arguments, "--terms", "dose mg + site", "--json").records[0]
    terms = {term["name"]: term["coefficient"] for term in record["terms"]}
    south, east, empty, far = record["predictions"]
    for row, share in ((south, 1), (east, (trial.site == "south").mean())):
        assert row["probability"] == pytest.approx(
            special.expit(terms["intercept"] + terms["dose mg"] + share * terms["site=south"])
        )
    assert (empty["probability"], empty["class"], far["class"]) == (None, None, "yes")
    assert {note["code"] for note in record["notes"]} == {"new-category", "missing", "extrapolation"}
    assert "log odds of 'yes'" in cli(*arguments).stdout


def test_each_group_answers_its_own_new_rows(cli, trial):
    arguments = ("trial.csv", "-c", "cured", "--given", "dose mg", "--by", "site", "--predict", "new.csv", "--json")
    rows = {each["group"]: [row["row"] for row in each["predictions"]] for each in cli("estimate", *arguments).records}
    assert rows == {"south": [1], "north": [3, 4]}


@pytest.mark.parametrize(("column", "name"), [("cured", "bernoulli"), ("gain", "model0")])
def test_a_saved_model_scores_and_draws(cli, trial, column, name):
    arguments = ("trial.csv", "-c", column, "--given", "dose mg,site", "--save", "model.json", "--json")
    best = cli("select", *arguments).records[0]["models"][0]
    assert best["name"] == name
    assert frame_of(cli("score", "model.json", "trial.csv")).surprise_bits.sum() == pytest.approx(
        best["data_bits"], abs=0.02
    )
    drawn = frame_of(cli("sample", "model.json", "--given", "trial.csv"))
    drawn.to_csv("drawn.csv", index=False)
    scores = frame_of(cli("score", "model.json", "drawn.csv"))
    shares = scores.cdf - np.random.default_rng(1).random(400) * (scores.cdf + scores["tail"] - 1)
    assert stats.kstest(shares, "uniform").pvalue > 0.01
    assert "'east'" in cli("sample", "model.json", "--given", "new.csv").stderr


def test_an_old_file_keeps_its_meaning():
    laws = mdlsel.load(FIXTURE).distribution.at({"x": [0.5, 3.0], "g": ["u", "v"]})
    assert laws.cdf([1.0, 4.0]) == pytest.approx([0.027159297, 0.97680208])


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("family", "gumbel"),
        ("parameters", [[1.0], [0.0]]),
        ("mean", [[9]]),
        ("covariance", None),
        ("bases", [{}]),
        ("predictors", []),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, key, value):
    document = json.loads(FIXTURE.read_text())
    document["models"][0]["law"][key] = value
    (tmp_path / "model.json").write_text(json.dumps(document))
    with pytest.raises(mdlsel.MdlselError, match="is damaged"):
        mdlsel.load(tmp_path / "model.json")


@pytest.mark.parametrize(("column", "label"), [("cured", "P(cured = yes)"), ("gain", "model 0")])
def test_plots(cli, trial, column, label):
    assert cli("select", "trial.csv", "-c", column, "--given", "dose mg,site", "--plot", "fit.svg").exit_code == 0
    assert all(words in Path("fit.svg").read_text() for words in (label, "dose mg", "south", "Quantile residuals"))


def test_the_resolvability_curve_is_labelled_an_estimate(cli):
    record = cli("resolvability", *ENGEL, "-n", "100,10000", "--accuracy", "0.05", "--json").records[0]
    first, last = record["curve"]
    assert first["hellinger2_bound"] > 0.05 > last["hellinger2_bound"]
    assert 100 < record["accuracy"]["n"] < 10_000
    assert record["truth"]["estimated"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("estimate", "--at", "3"), "--predict"),
        (("estimate", "--average"), "--average is not available"),
        (("estimate", "--predict", "sample_data/waits.csv"), "there is no column 'income'"),
        (("goodness-of-fit", "-f", "normal", "--tests"), "--tests is not available"),
        (("resolvability", "--simulate", "3"), "--simulate is not available"),
        (("select", "--serial"), "--serial is not available"),
    ],
)
def test_what_is_not_offered_is_refused(cli, arguments, words):
    result = cli(arguments[0], *ENGEL, *arguments[1:])
    assert result.exit_code == 2
    assert words in result.stderr
