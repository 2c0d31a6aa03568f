"""Tail probabilities, shortfalls, return levels, and models of the excesses alone."""

from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import mdlsel
from mdlsel.messages import MdlselError

R = np.random.default_rng
REAL = Path(__file__).parents[2] / "shared" / "realdata"


def real_column(name):
    if not (REAL / name).exists():
        pytest.skip("the real data are absent")
    return np.genfromtxt(REAL / name, delimiter=",", skip_header=1, ndmin=2)[:, -1]


def test_a_stated_normal_has_the_textbook_tails():
    result = mdlsel.estimate(
        R(0).normal(size=50),
        families="normal(mean=0,sd=1)",
        above=[10],
        below=[-1],
        shortfall=[0.975, 0.025],
        return_period=[100],
        rows_per_period=365.25,
    )
    assert [each.p for each in result.probabilities] == pytest.approx(stats.norm.sf([10, 1]), rel=1e-9, abs=0)
    assert [each.x for each in result.shortfalls] == pytest.approx([2.337803, -2.337803])
    assert result.return_levels[0].x == pytest.approx(stats.norm.isf(1 / 36525))


def test_limits_on_counts_are_strict():
    x = R(1).poisson(3, 100)
    above, below = mdlsel.estimate(x, families="poisson(mean=3)", above=[3], below=[3]).probabilities
    assert (above.p, below.p) == pytest.approx((stats.poisson(3).sf(3), stats.poisson(3).cdf(2)))
    assert (above.low, below.high) == pytest.approx((above.p, below.p))
    assert (above.n_beyond, below.n_beyond) == ((x > 3).sum(), (x < 3).sum())


def test_shortfalls_of_power_tails():
    x = R(2).pareto(1.5, 400)
    (heavy,) = mdlsel.estimate(x, families="lomax(shape=1.5,scale=1)", shortfall=[0.99]).shortfalls
    assert heavy.x == pytest.approx(3 * 100 ** (2 / 3) - 1, rel=1e-4)
    assert (heavy.low, heavy.high) == pytest.approx((heavy.x, heavy.x), rel=0.01)
    assert heavy.empirical == pytest.approx(np.sort(x)[-4:].mean())
    assert mdlsel.estimate(x, families="lomax(shape=0.9,scale=1)", shortfall=[0.99]).shortfalls[0].x == np.inf


def test_the_tail_keeps_its_rate_and_fits_the_excesses_alone(cli):
    rng = R(3)
    x = np.where(rng.random(3000) < 0.1, 10 + rng.exponential(4, 3000), rng.uniform(0, 10, 3000))
    np.savetxt("x.csv", x)
    asked = ["--tail-above", 10, "-f", "exponential", "--quantiles", "0.5,0.999", "--above", 10]
    (record,) = cli("estimate", "x.csv", *asked, "--json", "--save", "model.json").records
    rate, scale = (x > 10).mean(), x[x > 10].mean() - 10
    median, far = record["quantiles"]
    assert (record["data"]["n"], record["tail"]["n"]) == (3000, (x > 10).sum())
    assert record["probabilities"][0]["p"] == pytest.approx(rate)
    assert far["x"] == pytest.approx(10 + scale * np.log(rate / 0.001), rel=1e-4)
    assert median["low"] < 50 / 9 < median["high"]
    # The delta method, for the errors of the rate and of the scale.
    error = scale * np.sqrt((np.log(rate / 0.001) ** 2 + 1 - rate) / (x > 10).sum())
    assert far["high"] - far["low"] == pytest.approx(2 * 1.96 * error, rel=0.1)
    assert [each["n"] for each in record["tail"]["thresholds"]] == pytest.approx(
        3000 * rate * np.array([2, 1, 0.5, 0.25]), abs=1
    )
    assert mdlsel.load("model.json").distribution.ppf(0.999) == pytest.approx(far["x"])


def test_a_threshold_that_is_too_low_is_noted():
    result = mdlsel.estimate(R(4).pareto(2, 3000), tail_above=0.3, families="exponential", quantiles=[0.999])
    assert "threshold" in {note.code for note in result.notes}


def test_the_rate_allows_for_censoring():
    rng = R(5)
    life, end = rng.exponential(1, 3000), rng.exponential(2, 3000)
    result = mdlsel.estimate(np.minimum(life, end), event=life < end, tail_above=1, families="exponential")
    low, high = result.tail.rate_limits(0.99)
    assert low < np.exp(-1) < high
    assert result.model.params["scale"] == pytest.approx(1, abs=0.15)


def test_intervals_across_the_threshold_are_refused():
    low = R(6).uniform(0, 10, 100)
    with pytest.raises(MdlselError, match="not known which rows"):
        mdlsel.estimate(interval=(low, low + 2), tail_above=5)


def test_danish_fire_losses_match_mcneil():
    """McNeil (1997): 109 losses above 10, with ξ = 0.497 and σ = 6.98."""
    result = mdlsel.estimate(real_column("danish.csv"), tail_above=10, families="generalised-pareto")
    assert result.ranking.data["n"] == 109
    assert list(result.model.params.values()) == pytest.approx([0.497, 6.98], rel=0.01)


def test_port_pirie_sea_levels_match_coles():
    """Coles (2001, section 3.4.1): the 100-year level is 4.69, with a profile interval from 4.50 to 5.27."""
    (level,) = mdlsel.estimate(real_column("portpirie.csv"), families="gev", return_period=[100]).return_levels
    assert level.x == pytest.approx(4.69, abs=0.01)
    assert (level.low, level.high) == pytest.approx((4.50, 5.27), abs=0.12)
