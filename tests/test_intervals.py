"""Intervals for parameters and answers, against the exact ones where those are known."""

import numpy as np
import pytest
from scipy import stats

import mdlsel

R = np.random.default_rng


def assert_close(found, low, high, share=0.05):
    """Both ends lie within a share of the width."""
    assert (found.low, found.high) == pytest.approx((low, high), abs=share * (high - low))


def codes(result):
    return {note.code for note in result.notes}


@pytest.mark.parametrize(("n", "level"), [(25, 0.95), (400, 0.8)])
def test_normal_intervals_are_students_and_chi_squared(n, level):
    x, shares = R(0).normal(10, 2, n), np.array([(1 - level) / 2, (1 + level) / 2])
    result = mdlsel.estimate(x, families="normal", quantiles=[0.99], level=level)
    mean, sd = result.parameters
    assert_close(mean, *stats.t(n - 1, x.mean(), stats.sem(x)).ppf(shares))
    assert_close(sd, *np.sqrt(n * x.var() / stats.chi2(n - 1).isf(shares)))
    tolerance_factors = stats.nct(n - 1, stats.norm.ppf(0.99) * np.sqrt(n)).ppf(shares)
    assert_close(result.quantiles[0], *(x.mean() + stats.sem(x) * tolerance_factors))


def test_exponential_answers_follow_the_exact_interval_of_the_mean():
    x = R(1).exponential(3, 80)
    means = x.sum() / stats.gamma(80).ppf([0.975, 0.025])
    result = mdlsel.estimate(x, families="exponential", quantiles=[0.01], above=[20], shortfall=[0.99, 0.2])
    assert_close(result.quantiles[0], *-np.log(0.99) * means)
    assert_close(result.probabilities[0], *np.exp(-20 / means), share=0.1)
    assert_close(result.shortfalls[0], *(1 + np.log(100)) * means)
    assert_close(result.shortfalls[1], *(1 + 4 * np.log(0.8)) * means)


@pytest.mark.parametrize("seed", range(2, 7))
@pytest.mark.parametrize("decimals", [3, 12])
def test_a_fitted_bound_lies_beyond_the_rows(decimals, seed):
    x = R(seed).uniform(0, 5, 200).round(decimals)
    upper = mdlsel.estimate(x, families="uniform").parameters[1]
    assert_close(upper, x.max(), x.max() + np.ptp(x) * np.log(40) / 200, share=0.15)


def test_a_point_mass_has_a_binomial_interval_and_holds_its_quantiles():
    x = R(3).gamma(2, 3, 600) * (R(4).random(600) > 0.3)
    result = mdlsel.estimate(x, families="gamma+mass", quantiles=[0.1], above=[0])
    low, high = stats.binomtest(int((x == 0).sum()), 600).proportion_ci(method="wilson")
    assert_close(next(each for each in result.parameters if each.name == "mass"), low, high)
    assert_close(result.probabilities[0], 1 - high, 1 - low)
    assert (result.quantiles[0].low, result.quantiles[0].x, result.quantiles[0].high) == (0, 0, 0)


def test_counts_have_whole_limits():
    x = R(5).poisson(40, 30)
    result = mdlsel.estimate(x, families="poisson", quantiles=[0.9], shortfall=[0.9])
    laws = [stats.poisson(mean) for mean in stats.gamma(x.sum()).ppf([0.025, 0.975]) / 30]
    assert [result.quantiles[0].low, result.quantiles[0].high] == [law.ppf(0.9) for law in laws]
    assert_close(result.shortfalls[0], *(law.ppf(np.linspace(0.9, 1, 9999, endpoint=False)).mean() for law in laws))


@pytest.mark.parametrize("family", ["model0", "normal-mixture-2"])
def test_flexible_models_are_about_as_sure_as_the_sample(family):
    x = R(6).normal(size=2000) + 5 * (R(7).random(2000) < 0.3)
    (median,) = mdlsel.estimate(x, families=family, quantiles=[0.5]).quantiles
    assert median.high - median.low == pytest.approx(np.ptp(stats.quantile_test(x).confidence_interval()), rel=0.3)


def test_doubt_about_the_family_widens_a_far_quantile():
    x = R(26).lognormal(0, 1.5, 25)
    result = mdlsel.estimate(x, quantiles=[0.99], average=True)
    (far,), (known,) = result.quantiles, mdlsel.estimate(x, families="weibull", quantiles=[0.99]).quantiles
    assert far.low < 32.8 < far.high
    assert far.high > 2 * known.high
    assert result.distribution.cdf(far.x) == pytest.approx(0.99, abs=1e-9)
    assert (far.empirical, far.n_beyond) == (x.max(), (x > far.x).sum())
    assert "extrapolation" in codes(result)


def test_a_quantile_that_the_rows_contradict_is_noted():
    x = R(8).standard_t(3, 5000)
    assert "disagreement" in codes(mdlsel.estimate(x, families="normal", quantiles=[0.999]))
    assert "disagreement" not in codes(mdlsel.estimate(x, families="student-t", quantiles=[0.999]))


def test_weights_count_as_rows():
    x, weights = R(9).gamma(3, 1, 60), R(10).integers(1, 4, 60)
    asked = {"families": "gamma", "quantiles": [0.9]}
    weighted, repeated = mdlsel.estimate(x, weights=weights, **asked), mdlsel.estimate(np.repeat(x, weights), **asked)
    assert vars(weighted.quantiles[0]) == pytest.approx(vars(repeated.quantiles[0]))


def test_serial_rows_are_worth_fewer():
    x = np.convolve(R(11).normal(size=4024), np.ones(25), "valid")
    plain, serial = (
        mdlsel.estimate(x, families="normal", quantiles=[0.5], serial=s).quantiles[0] for s in (False, True)
    )
    assert (serial.high - serial.low) / (plain.high - plain.low) == pytest.approx(5, rel=0.3)


def test_censoring_and_truncation_hide_the_samples_own_quantile():
    life = 100 * R(12).weibull(1.5, 400)
    asked = {"families": "weibull", "quantiles": [0.1, 0.9]}
    early, late = mdlsel.estimate(np.minimum(life, 80), event=life < 80, **asked).quantiles
    assert (early.empirical, late.empirical) == (np.sort(life)[39], None)
    truncated = mdlsel.estimate(life[life > 40], truncate=(40, None), **asked)
    assert truncated.quantiles[0].empirical is None
    assert "truncated" in codes(truncated)
    for quantile in (early, late, *truncated.quantiles):
        assert quantile.low < stats.weibull_min(1.5, scale=100).ppf(quantile.p) < quantile.high
