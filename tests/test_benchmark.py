"""Model 0 as a law, as a code and as a test of fit."""

import numpy as np
import pytest
from scipy import optimize, stats

from mdlsel.benchmark import fit_model0
from mdlsel.benchmark.moments import orders
from mdlsel.engine.select import select_sample
from mdlsel.engine.settings import BENCHMARKS, Settings
from mdlsel.fitting.likelihood import log_likelihood
from mdlsel.sample.sample import make_sample
from mdlsel.sample.summary import Summary

R = np.random.default_rng
GAMMA = R(0).gamma(2, 3, 600)
PAIR = np.r_[R(1).normal(0, 1, 300), R(2).normal(5, 0.7, 200)]


def sample_of(x, high=None, weights=None, **reading):
    return make_sample(Summary.of(np.asarray(x, dtype=float), high, weights), **reading)


def censored(x, limits):
    return sample_of(np.minimum(x, limits), np.where(x > limits, np.inf, x))


def select(sample, *families, **settings):
    return select_sample(sample, Settings(families, **settings))


SAMPLES = {
    "skewed": lambda: sample_of(GAMMA),
    "two humps": lambda: sample_of(PAIR),
    "flat": lambda: sample_of(R(3).uniform(2, 5, 400)),
    "rounded": lambda: sample_of(np.round(GAMMA * 2) / 2),
    "counts": lambda: sample_of(R(4).negative_binomial(3, 0.4, 500)),
    "zeros": lambda: sample_of(GAMMA * (R(5).random(600) > 0.3)),
    "placeholder": lambda: sample_of(np.where(R(6).random(600) < 0.07, -999, np.round(GAMMA, 2))),
    "censored": lambda: censored(GAMMA, R(7).exponential(12, 600)),
    "binned": lambda: sample_of([-np.inf, 1, 2, 5, 10], np.r_[1, 2, 5, 10, np.inf], np.r_[10.0, 30, 200, 150, 40]),
    "truncated": lambda: sample_of(GAMMA[GAMMA > 4], truncate=(4, np.inf)),
    "bounded": lambda: sample_of(2 + 3 * R(8).beta(0.9, 2, 400), bounds=(2, 5)),
    "ties at no resolution": lambda: sample_of(np.round(GAMMA), resolution=0),
}


def total_probability(law, breaks):
    """By Gauss rules on panels that know nothing of the law's own grid."""
    if law.discrete:
        return law.pmf(np.arange(-2000, 200_000)).sum()
    low, high = law.support()
    breaks = [*breaks, *(end for end in (low, high) if np.isfinite(end))]
    outward = np.geomspace(1e-30, 1e30, 1500)
    edges = np.r_[np.linspace(-10, 40, 20001), np.add.outer(breaks, np.r_[-outward, 0, outward]).ravel()]
    edges = np.r_[edges, law.ppf(np.geomspace(1e-9, 0.01, 400)), law.isf(np.geomspace(1e-9, 0.01, 400))]
    edges = np.unique(np.clip(edges, low, high))
    nodes, weights = np.polynomial.legendre.leggauss(3)
    density = law.pdf(edges[:-1] + np.diff(edges) * (nodes[:, None] + 1) / 2)
    return weights / 2 @ np.nan_to_num(density, posinf=0) @ np.diff(edges) + sum(law.atoms.values())


def check_law(sample, fit):
    assert total_probability(fit.law, [sample.extent[0], sample.extent[1], 4]) == pytest.approx(1, abs=1e-6)
    assert fit.loglik == pytest.approx(log_likelihood(fit.law, sample.fine))
    assert np.isfinite(fit.loglik)
    if not (fit.law.discrete or fit.law.atoms):
        p = np.array([1e-4, 0.1, 0.5, 0.99])
        np.testing.assert_allclose(fit.law.cdf(fit.law.ppf(p)), p, rtol=1e-6)


@pytest.mark.parametrize("name", SAMPLES)
def test_model0_is_a_proper_law_on_every_kind_of_sample(name):
    sample = SAMPLES[name]()
    coded = fit_model0(sample, [], "auto", "mdl")
    check_law(sample, coded.fit)
    assert 0 < coded.model_bits < 120
    assert coded.fit.law.discrete == (name == "counts")
    assert set(coded.fit.law.atoms) == set(sample.masses)


@pytest.mark.parametrize("benchmark", BENCHMARKS)
@pytest.mark.parametrize("name", ["two humps", "counts", "censored"])
def test_every_list_gives_a_proper_law_that_exposes_a_normal(benchmark, name):
    sample = SAMPLES[name]()
    ranking = select(sample, "normal", benchmark=benchmark)
    check_law(sample, ranking.model0.fit)
    assert ranking.verdict == "poor"


@pytest.mark.parametrize("criterion", ["bic", "aic", "aicc"])
def test_other_criteria_expose_a_misfit_too(criterion):
    assert select(sample_of(PAIR), "normal", criterion=criterion).p0 > 0.999


def test_bic_passes_a_true_family_and_charges_more_than_aic():
    bic, aic = (select(sample_of(GAMMA), "gamma", criterion=criterion) for criterion in ("bic", "aic"))
    assert bic.verdict == "adequate"
    assert bic.p0 < aic.p0


def test_the_code_is_no_shorter_than_a_probability_allows():
    """Under a fixed law, the mean ratio of any other code's probability to the law's own is at most 1."""
    rankings = [select(sample_of(x), "normal(mean=0,sd=1)") for x in R(9).normal(size=(60, 30))]
    assert np.mean([2 * each.p0 / (1 - each.p0) for each in rankings]) < 1


@pytest.mark.parametrize(
    ("family", "draw"),
    [
        ("gamma", lambda rng, n: sample_of(rng.gamma(2.5, 3, n))),
        ("normal", lambda rng, n: sample_of(np.round(rng.normal(20, 0.4, n), 1))),
        ("poisson", lambda rng, n: sample_of(rng.poisson(4, n))),
        ("uniform", lambda rng, n: sample_of(rng.uniform(2, 5, n))),
        ("weibull", lambda rng, n: censored(rng.weibull(1.5, n), 1.31 * rng.weibull(1.5, n))),
    ],
)
def test_a_true_family_passes_more_clearly_as_rows_are_added(family, draw):
    rng = R(10)
    small, large = ([select(draw(rng, n), family).p0 for _ in range(runs)] for n, runs in ((100, 15), (100_000, 3)))
    assert np.count_nonzero(np.greater(small + large, 0.5)) <= 1
    assert np.median(large) < np.median(small) / 5


@pytest.mark.parametrize(
    "spoil",
    [
        lambda x: np.r_[x, R(11).normal(0.4, 0.02, 40)],
        lambda x: x[np.abs(x - 0.5) > 0.08],
        lambda x: x[(x < 0.3) | (R(12).random(len(x)) < 0.4)],
        lambda x: np.r_[x, 6.0],
        lambda x: x[x < 1.6],
    ],
    ids=["spike", "gap", "jump", "outlier", "short tail"],
)
def test_local_misfits_are_found(spoil):
    assert select(sample_of(spoil(R(13).normal(size=1000))), "normal").verdict == "poor"


def test_a_weibull_is_poor_on_a_censored_bathtub():
    rng = R(14)
    x = np.where(rng.random(500) < 0.3, 5 * rng.weibull(0.6, 500), 60 * rng.weibull(7, 500))
    assert select(censored(x, rng.uniform(0, 103, 500)), "weibull").p0 > 0.999


def test_two_humps_are_a_mixture_and_no_single_family():
    rng = R(22)
    sample = sample_of(np.r_[rng.normal(0, 1, 600), rng.normal(5, 0.7, 400)])
    ranking = select(sample)
    assert (ranking.best.name, ranking.verdict) == ("normal-mixture-2", "adequate")
    assert select(sample, ranking.best_family.name).verdict == "poor"


def test_a_slight_misfit_in_many_rows_is_found_and_sized():
    sample = sample_of(R(24).standard_t(30, 500_000))
    ranking = select(sample, "normal")
    assert ranking.verdict == "poor"
    assert ranking.gap_bits == pytest.approx(0.0012, abs=0.0004)
    assert select(sample, "normal", tolerance=0.01).verdict == "tolerated"


@pytest.mark.parametrize("family", ["exponential", "normal"])
def test_data_that_are_never_negative_get_no_mass_below_zero(family):
    law = select(sample_of(R(27).exponential(1, 2000)), family).model0.distribution
    assert law.cdf(0) == 0
    np.testing.assert_allclose(law.pdf([0, 0.02]), 1, rtol=0.3)


def test_values_just_beyond_a_fitted_edge_stay_possible():
    law = select(SAMPLES["flat"](), "uniform").model0.distribution
    assert (law.pdf([1.95, 5.05]) > 1e-5).all()
    assert law.std() == pytest.approx(3 / np.sqrt(12), rel=0.05)


def test_light_tails_keep_their_moments():
    x = R(15).gamma(0.7, 1, 200)
    assert fit_model0(sample_of(x), []).fit.law.std() == pytest.approx(x.std(), rel=0.3)


def test_a_heavy_tail_is_followed_where_the_candidate_has_none():
    x = R(16).pareto(2, 50_000)
    law = select(sample_of(x), "exponential").model0.distribution
    np.testing.assert_allclose(law.isf([0.01, 0.001]), [9, np.sqrt(1000) - 1], rtol=0.12)


def test_steps_are_resolved():
    x = np.r_[R(17).uniform(0, 1, 1000), R(18).uniform(1, 2, 3000)]
    law = fit_model0(sample_of(x), []).fit.law
    np.testing.assert_allclose(law.pdf([0.05, 0.95, 1.05, 1.95]), [0.25, 0.25, 0.75, 0.75], rtol=0.15)


def test_nothing_is_spent_on_heaps():
    x = R(19).lognormal(7, 0.4, 10_000)
    sample = sample_of(np.where(R(20).random(10_000) < 0.4, np.round(x, -2), np.round(x)))
    law = fit_model0(sample, []).fit.law
    np.testing.assert_allclose(law.pdf([1000, 1050]), stats.lognorm(0.4, 0, np.exp(7)).pdf([1000, 1050]), rtol=0.05)


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_units_change_no_bits(unit):
    own, scaled = (fit_model0(sample_of(PAIR * each), []) for each in (1, unit))
    assert scaled.model_bits == pytest.approx(own.model_bits, abs=0.01)
    assert scaled.fit.loglik + len(PAIR) * np.log(unit) == pytest.approx(own.fit.loglik, abs=0.01)


@pytest.mark.parametrize("benchmark", ["auto", "moments", "histogram"])
@pytest.mark.parametrize("x", [[0, 1, 1], [1.5, 2.25, 7.1], [-1e300, 1e-300, 1, 2, 1e300], [0] * 50 + [1e-9]])
def test_degenerate_samples_get_a_finite_length(benchmark, x):
    coded = fit_model0(sample_of(x), [], benchmark, "mdl")
    assert np.isfinite([coded.model_bits, coded.fit.loglik, coded.fit.k]).all()


def test_intervals_between_whole_numbers_get_a_continuous_law():
    fit = fit_model0(sample_of([0, 1, 0.1, 0.3, 0.5], np.array([0, 1, 0.2, 0.4, 0.6])), []).fit
    assert not fit.law.discrete
    assert np.isfinite(fit.loglik)


def test_nearby_laws_vary_as_the_samples_quantiles_do():
    fit = fit_model0(sample_of(R(21).normal(size=2000)), []).fit
    draws = R(23).multivariate_normal(fit.near.centre, fit.near.covariance, 150)
    spread = np.std([fit.near.law_at(t).cdf(fit.law.ppf(0.9)) for t in draws])
    assert spread == pytest.approx(np.sqrt(0.09 / 2000), rel=0.2)


@pytest.mark.parametrize("x", [GAMMA, PAIR, R(25).lognormal(0, 0.7, 1000), R(26).standard_t(4, 500)])
def test_todas_estimator_has_the_samples_moments(x):
    with np.errstate(all="ignore"):
        laws = list(orders(sample_of(x)))
    assert [len(law.multipliers) for law in laws] == list(range(11))
    nodes, weights = np.polynomial.legendre.leggauss(20)
    for law in laws:
        edges = np.linspace(*law.support(), 2001)
        at = (edges[:-1] + np.diff(edges) * (nodes[:, None] + 1) / 2).ravel()
        p = law.pdf(at) * np.outer(weights / 2, np.diff(edges)).ravel()
        fitted, seen = (np.vander((each - x.mean()) / x.std(), len(law.multipliers) + 1) for each in (at, x))
        np.testing.assert_allclose(p @ fitted, seen.mean(0), rtol=1e-8, atol=1e-8)


def test_todas_order_two_is_the_truncated_normal_and_bic_chooses_it():
    x = stats.truncnorm(-0.5, 2, 1, 2).rvs(3000, random_state=R(28))
    coded = fit_model0(sample_of(x, bounds=(0, 5)), [], "moments", "mdl")

    def law(at):
        return stats.truncnorm(-at[0] / at[1], (5 - at[0]) / at[1], *at)

    best = optimize.minimize(lambda at: -law(at).logpdf(x).sum(), [1, 2], method="Nelder-Mead", tol=1e-8)
    assert (coded.fit.k, coded.model_bits) == (2, pytest.approx(np.log2(3000)))
    assert coded.fit.loglik == pytest.approx(-best.fun, abs=1e-7)
    np.testing.assert_allclose(coded.fit.law.cdf([0.1, 2, 4.5]), law(best.x).cdf([0.1, 2, 4.5]), rtol=1e-5)


def test_todas_interval_takes_in_whole_bins_and_says_when_it_is_truncated():
    binned = sample_of([0, 5, 10, 15], np.r_[5.0, 10, 15, 20], np.r_[300.0, 200, 100, 50])
    assert fit_model0(binned, [], "moments").fit.law.cdf(1) > 0.05
    assert "recorded values only" in fit_model0(SAMPLES["truncated"](), [], "moments").fit.law.describe()
    assert "recorded values only" not in fit_model0(SAMPLES["bounded"](), [], "moments").fit.law.describe()
