"""`goodness-of-fit`: verdicts, exit codes, and where a misfit lies."""

import numpy as np
import pytest
from scipy import stats

import mdlsel

R = np.random.default_rng
WAITS = "sample_data/waits.csv"


@pytest.mark.parametrize(
    ("options", "verdict", "code"),
    [
        (["-f", "gamma"], "adequate", 0),
        (["-f", "normal"], "poor", 1),
        (["-f", "normal", "--tolerance", 0.5], "tolerated", 0),
        (["-f", "normal", "--tolerance", 0.5, "--max-cdf-error", 0.01], "poor", 1),
        (["-f", "gamma", "--max-p0", 0], "poor", 1),
        (["-f", "gamma(shape=3,scale=2)"], "adequate", 0),
        (["-f", "normal(mean=0,sd=1)"], "poor", 1),
        (["-f", "beta", "--tests", "--tolerance", 100], "poor", 1),
    ],
)
def test_the_exit_code_follows_the_verdict(cli, options, verdict, code):
    assert cli("goodness-of-fit", WAITS, *options, "--json").records[0]["verdict"] == verdict
    result = cli("goodness-of-fit", WAITS, *options)
    assert result.exit_code == code
    assert f"Verdict: {verdict}." in result.stdout
    assert max(map(len, result.stdout.splitlines())) <= 80


def test_a_family_that_the_data_rule_out_comes_with_the_reason(cli):
    np.savetxt("x.csv", R(0).normal(size=100))
    assert "gamma: there are negative values" in cli("goodness-of-fit", "x.csv", "-f", "gamma").stdout


def test_a_stuck_column_fails_a_named_family(cli):
    np.savetxt("x.csv", np.full(200, 4.2))
    result = cli("goodness-of-fit", "x.csv", "-f", "gamma")
    assert result.exit_code == 1
    assert "gamma: every value is the same" in result.stdout


def test_model0_cannot_be_tested_against_itself(cli):
    assert cli("goodness-of-fit", WAITS, "-f", "model0").exit_code == 2


def test_evidence_is_the_penalised_likelihood():
    x = R(1).normal(size=300)
    result = mdlsel.goodness_of_fit(x, families="normal")
    assert result.evidence(result.ranking["normal"]) == pytest.approx(
        -stats.norm.nnlf(stats.norm.fit(x), x) - np.log(300)
    )


def test_a_pass_on_few_rows_is_inconclusive(cli):
    np.savetxt("x.csv", R(2).normal(size=12))
    result = cli("goodness-of-fit", "x.csv", "-f", "normal")
    assert result.exit_code == 0
    assert "adequate, but inconclusive" in result.stdout
    assert not mdlsel.goodness_of_fit(R(2).normal(size=300), families="normal").inconclusive


def test_two_modes_are_poor_for_single_families():
    rng = R(22)
    x = np.concatenate([rng.normal(0, 1, 600), rng.normal(5, 0.7, 400)])
    assert mdlsel.goodness_of_fit(x, families="single").verdict == "poor"
    assert mdlsel.goodness_of_fit(x).verdict == "adequate"


def test_a_slight_misfit_in_many_rows_has_a_small_size():
    result = mdlsel.goodness_of_fit(R(24).standard_t(30, 500_000), families="normal", tolerance=0.01)
    assert (result.verdict, result.p0) == ("tolerated", pytest.approx(1))
    assert result.ranking.gap_bits == pytest.approx(0.0013, abs=0.0005)


def test_the_counts_of_a_misfit_are_the_true_ones():
    x = R(3).standard_t(4, 3000)
    misfit = mdlsel.goodness_of_fit(x, families="normal(mean=0,sd=1)").misfit
    assert {np.inf, -np.inf} <= {end for each in misfit for end in (each.low, each.high)}
    for each in misfit:
        assert each.observed == pytest.approx(((x > each.low) & (x <= each.high)).sum())
        assert each.expected == pytest.approx(3000 * np.diff(stats.norm.cdf([each.low, each.high]))[0], rel=1e-4)


def test_a_placeholder_is_named(cli):
    np.savetxt("x.csv", np.where(R(4).random(1000) < 0.05, 50, R(5).normal(52, 10, 1000).round(1)))
    assert "At 50 there are" in cli("goodness-of-fit", "x.csv", "-f", "normal").stdout


@pytest.mark.parametrize("family", ["normal", "uniform", "pareto", "poisson"])
def test_a_true_family_misses_nowhere(family):
    """`max_p0` keeps a false alarm of the verdict from forcing a range."""
    rng = R(6)
    x = {"normal": rng.normal(size=500), "uniform": rng.random(500), "pareto": 1 + rng.pareto(2, 500)}
    assert mdlsel.goodness_of_fit(x.get(family, rng.poisson(2, 500)), families=family, max_p0=1).misfit == ()


def test_truncated_and_censored_rows_are_not_taken_for_a_misfit():
    life = 100 * R(7).weibull(1.5, 1500)
    life = life[life > 30]
    result = mdlsel.goodness_of_fit(np.minimum(life, 120), event=life < 120, truncate=(30, None), families="weibull")
    assert (result.verdict, result.misfit) == ("adequate", ())
