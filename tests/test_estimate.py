"""`estimate`: which law it answers from, and its output."""

import csv
import io

import numpy as np
import pytest
from scipy import stats

import mdlsel
from mdlsel.messages import MdlselError

R = np.random.default_rng
WAITS = "sample_data/waits.csv"
TWO_MODES = np.concatenate([R(0).normal(0, 1, 300), R(1).normal(6, 1, 200)])


def codes(result):
    return {note.code for note in result.notes}


def test_answers_agree_with_the_scipy_law_in_the_record(cli):
    (record,) = cli("estimate", WAITS, "-f", "gamma", "--at=-1,3", "--quantiles", "0.1,0.99", "--json").records
    law = stats.gamma(**next(model for model in record["models"] if model["name"] == "gamma")["scipy"]["kwds"])
    assert (record["model"], record["level"], record["interval_method"]) == ("gamma", 0.95, "posterior")
    assert [(at["pdf"], at["cdf"]) for at in record["at"]] == [(0, 0), pytest.approx((law.pdf(3), law.cdf(3)))]
    assert [each["x"] for each in record["quantiles"]] == pytest.approx(law.ppf([0.1, 0.99]))
    assert [record[key] for key in ("mean", "sd", "median")] == pytest.approx([law.mean(), law.std(), law.median()])
    assert record["modes"] == pytest.approx([law.mean() - law.var() / law.mean()], rel=1e-5)


def test_a_named_family_is_used_though_model0_wins():
    result = mdlsel.estimate(TWO_MODES, families=["normal", "logistic"])
    assert (result.name, result.ranking.best.name) == ("normal", "model0")
    assert "poor" in codes(result)


def test_model0_takes_part_when_it_is_named():
    assert mdlsel.estimate(TWO_MODES, families=["normal", "model0"]).name == "model0"
    assert mdlsel.estimate(R(2).normal(size=200), families="model0").name == "model0"


def test_both_modes_are_found():
    assert mdlsel.estimate(TWO_MODES).modes == pytest.approx((0, 6), abs=0.3)


def test_a_family_that_the_data_rule_out_is_an_error():
    with pytest.raises(MdlselError, match="gamma: there are negative values"):
        mdlsel.estimate(TWO_MODES, families="gamma")


def test_missing_moments_are_said_to_be_missing(cli):
    np.savetxt("x.csv", R(3).standard_cauchy(300))
    assert "No mean, no standard deviation" in cli("estimate", "x.csv", "-f", "cauchy").stdout
    (record,) = cli("estimate", "x.csv", "-f", "cauchy", "--json").records
    assert (record["mean"], record["sd"]) == (None, None)


def test_the_average_weighs_the_models_by_their_posteriors():
    result = mdlsel.estimate(R(4).gamma(3, 1, 40), families=["gamma", "weibull", "lognormal"], average=True, at=[2.0])
    models = [model for model in result.ranking.models if model.name != "model0"]
    expected = np.average([m.distribution.cdf(2) for m in models], weights=[m.posterior for m in models])
    assert result.at[0].cdf == pytest.approx(expected)


def test_the_density_keeps_to_a_hard_bound():
    below, start = mdlsel.estimate(R(27).exponential(1, 2000), at=[-1e-9, 0]).at
    assert below.cdf == 0
    assert start.pdf == pytest.approx(1, abs=0.1)


def test_the_grid_is_a_density(cli):
    rows = list(csv.DictReader(io.StringIO(cli("estimate", WAITS, "-f", "model0", "--grid", 300).stdout)))
    x, pdf, cdf = (np.array([float(row[key]) for row in rows]) for key in ("x", "pdf", "cdf"))
    assert len(x) == 300
    assert np.trapezoid(pdf, x) == pytest.approx(cdf[-1] - cdf[0], abs=1e-3)


def test_the_grid_of_counts_lists_their_probabilities():
    counts = R(5).poisson(3, 300)
    grid = mdlsel.estimate(counts, families="poisson", grid=100).grid
    assert grid["x"].tolist() == list(range(len(grid["x"])))
    assert grid["pdf"] == pytest.approx(stats.poisson(counts.mean()).pmf(grid["x"]), rel=1e-4)


def test_every_kind_of_answer_is_in_the_report_and_the_table(cli):
    asked = ["-f", "gamma", "--at", 1, "--quantiles", 0.9, "--above", 20, "--below", 1, "--shortfall", 0.99]
    asked += ["--return-period", 50]
    text = cli("estimate", WAITS, *asked).stdout
    assert all(word in text for word in ("Density", "90%", "above 20", "below 1", "the 99% point", "Return period"))
    assert max(map(len, text.splitlines())) <= 80
    table = {
        row["quantity"]: row for row in csv.DictReader(io.StringIO(cli("estimate", WAITS, *asked, "--csv").stdout))
    }
    (record,) = cli("estimate", WAITS, *asked, "--json").records
    assert float(table["quantile"]["high"]) == record["quantiles"][0]["high"]
    assert float(table["above"]["value"]) == record["probabilities"][0]["p"]


def test_constant_rows_have_constant_answers():
    (quantile,) = mdlsel.estimate([4.2] * 5, quantiles=[0.9]).quantiles
    assert (quantile.low, quantile.x, quantile.high) == (4.2, 4.2, 4.2)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--quantiles", "99"], "write 0.99"),
        (["--quantiles", "0"], "above 0"),
        (["--level", "95"], "--level"),
        (["--at", "inf"], "finite"),
        (["--grid", "1"], "--grid"),
        (["--return-period", "1"], "more than one row"),
        (["--rows-per-period", "365"], "needs --return-period"),
        (["--tail-above", "1000"], "leaves 0 values"),
        (["--tail-above", "-1"], "every row"),
        (["--tail-above", "10", "--truncate", "0.1,"], "--truncate"),
    ],
)
def test_bad_questions_are_refused(cli, options, words):
    result = cli("estimate", WAITS, *options)
    assert result.exit_code == 2
    assert words in " ".join(result.stderr.split())
