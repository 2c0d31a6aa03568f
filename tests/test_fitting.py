"""The fitter against plain sums, textbook formulas and a generic optimiser."""

import numpy as np
import pytest
from fits import R, rank, sample_of
from pytest import approx
from scipy import integrate, optimize, stats

from mdlsel.families.catalogue import CATALOGUE
from mdlsel.families.spec import parse_family
from mdlsel.fitting.fit import Unfit
from mdlsel.fitting.mixture import grow_mixtures
from mdlsel.fitting.mixture_surface import MixtureSurface
from mdlsel.fitting.newton import differences
from mdlsel.fitting.parametric import fit_family


def frozen(model):
    name, keywords = model.scipy
    return getattr(stats, name)(**keywords)


def cell_probabilities(law, low, high):
    return np.where(low > law.median(), law.sf(low) - law.sf(high), law.cdf(high) - law.cdf(low))


@pytest.mark.parametrize("step", [0.001, 0.02, 0.2, 1])
def test_rounded_likelihood_is_the_plain_sum(step):
    x = np.rint(R(1).gamma(1.6, 2, 3000) / step) * step
    ranking = rank(x, "continuous")
    checked = [model for model in ranking.models if model.scipy and model.loglik > ranking.best.loglik - 300]
    assert len(checked) > 15
    for model in checked:
        plain = np.log(cell_probabilities(frozen(model), x - step / 2, x + step / 2) / step).sum()
        assert model.loglik == approx(plain, abs=0.01), model.name


def test_large_sample_likelihood_is_the_plain_sum():
    x = R(2).laplace(3, 2, 100_000)
    ranking = rank(x, "laplace", "asymmetric-laplace", "generalised-normal", "student-t")
    for model in ranking.models:
        assert model.loglik == approx(model.distribution.logpdf(x).sum(), abs=0.05), model.name


@pytest.mark.parametrize("name", ["normal", "gamma", "weibull", "laplace", "gumbel"])
def test_censored_and_truncated_fit_is_the_optimum(name):
    r = R(3)
    x = r.gamma(4, 2, 500)
    x = x[(x > 3) & (x < 20)]
    kind = r.integers(0, 4, len(x))
    low = np.choose(kind, [x, np.floor(x), np.minimum(x, 6), np.full(len(x), -np.inf)])
    high = np.choose(kind, [x, np.floor(x) + 1, np.where(x > 6, np.inf, x), np.maximum(x, 9)])
    low = np.where((kind == 3) & (x > 9), x, low)
    exact = low == high
    model = rank(low, name, high=high, truncate=(3, 20))[name]
    scipy_name, keywords = model.scipy

    def loglik(values):
        law = getattr(stats, scipy_name)(**dict(zip(keywords, values, strict=True)))
        cells = law.cdf(np.minimum(high[~exact], 20)) - law.cdf(np.maximum(low[~exact], 3))
        return law.logpdf(low[exact]).sum() + np.log(cells).sum() - len(low) * np.log(law.cdf(20) - law.cdf(3))

    start = np.array(list(keywords.values()))
    assert model.loglik == approx(loglik(start), abs=1e-3)
    assert -optimize.minimize(lambda v: -loglik(v), start, method="Nelder-Mead").fun < model.loglik + 0.01


def test_counts_in_wide_cells():
    x = 5 * np.rint(R(4).poisson(30, 400) / 5)
    model = rank(x, "poisson")["poisson"]
    law = frozen(model)
    assert model.loglik == approx(np.log((law.cdf(x + 2) - law.cdf(x - 3)) / 5).sum())


def test_standard_errors_are_the_textbook_ones():
    x = R(5).normal(10, 2, 400)
    assert fit_family(CATALOGUE["normal"], sample_of(x)).std_errors == approx(
        {"mean": x.std() / 20, "sd": x.std() / np.sqrt(800)}, rel=1e-4
    )
    x = R(5).laplace(0, 3, 4000)
    assert fit_family(CATALOGUE["laplace"], sample_of(x)).std_errors["location"] == approx(3 / np.sqrt(4000), rel=0.15)


def test_refined_length_is_the_marginal_likelihood():
    x = R(6).exponential(3, 200)
    family = CATALOGUE["exponential"]
    fit = fit_family(family, sample_of(x))

    def integrand(t):
        return np.exp(stats.expon(scale=x.mean() * np.exp(t)).logpdf(x).sum() - fit.loglik) * stats.t(4).pdf(t)

    assert fit.parameter_nats == approx(-np.log(integrate.quad(integrand, -1, 1)[0]), abs=0.01)


@pytest.mark.parametrize(("name", "growth"), [("normal", 1.0), ("uniform", 2.0), ("shifted-exponential", 1.5)])
def test_an_edge_costs_twice_a_regular_parameter(name, growth):
    law = CATALOGUE[name](1, 2)
    small, large = (fit_family(CATALOGUE[name], sample_of(law.rvs(n, 1))).parameter_nats for n in (500, 50_000))
    assert (large - small) / np.log(100) == approx(growth, abs=0.05)


@pytest.mark.parametrize(
    ("spec", "law", "held"),
    [
        ("gamma(shape=2)", stats.gamma, {"fa": 2, "floc": 0}),
        ("weibull(scale=30)", stats.weibull_min, {"fscale": 30, "floc": 0}),
        ("student-t(df=3)", stats.t, {"fdf": 3}),
        ("laplace(scale=4)", stats.laplace, {"fscale": 4}),
        ("gev(shape=-0.4)", stats.genextreme, {"fc": 0.4}),
        ("uniform(low=0)", stats.uniform, {"floc": 0}),
    ],
)
def test_fixed_parameters(spec, law, held):
    x = R(7).gamma(9, 2, 300)
    fit = fit_family(parse_family(spec), sample_of(x))
    assert fit.k == len(fit.params) - 1
    assert fit.loglik == approx(fit.law.logpdf(x).sum())
    assert fit.loglik > law.logpdf(x, *law.fit(x, **held)).sum() - 0.01


def test_known_bounds_stretch_the_beta_and_cut_the_rest():
    x = 20 + 80 * R(8).beta(0.8, 3, 1000)
    ranking = rank(x, "beta", "normal", "gamma", bounds=(20, 100))
    assert list(ranking.best.params.values()) == approx(stats.beta.fit(x, floc=20, fscale=80)[:2], rel=1e-3)
    for model in ranking.models:
        assert model.distribution.cdf([20, 100]) == approx([0, 1], abs=1e-12)
        assert model.loglik == approx(model.distribution.logpdf(x).sum(), abs=1e-3)


def test_counts_may_equal_their_bound():
    x = R(9).poisson(4, 2000)
    x = x[x <= 6]
    model = rank(x, "poisson", bounds=(0, 6))["poisson"]
    mean = model.params["mean"]
    assert model.loglik == approx((stats.poisson.logpmf(x, mean) - stats.poisson.logcdf(6, mean)).sum())


def test_mixture_derivatives_are_exact():
    r = R(10)
    low = r.normal(size=5)
    surface = MixtureSurface(
        r.normal(size=9),
        r.random(9),
        low,
        low + np.array([1, 2, np.inf, 0.1, 3]),
        r.random(5),
        np.array([[-4, 0], [0.5, 9]]),
    )
    t = r.normal(0, 0.5, 8)
    with np.errstate(all="ignore"):
        exact, numerical = surface.local(t), differences(surface, np.full(8, 1e-4))(t)
    assert exact.value == approx(numerical.value)
    assert exact.gradient == approx(numerical.gradient, abs=1e-6)
    assert exact.information == approx(numerical.information, abs=1e-5)


@pytest.mark.parametrize("size", [3, 6])
def test_the_number_of_components_is_found(size):
    r = R(size)
    assert rank(8 * r.integers(0, size, 900) + r.normal(size=900)).best_candidate.name == f"normal-mixture-{size}"


def test_no_component_collapses_onto_a_point():
    x = np.r_[R(11).normal(size=200), [0.5] * 30, 9.0]
    sds = []
    with pytest.raises(Unfit, match="collapses"):
        for fit in grow_mixtures(sample_of(x, resolution=0), logs=False):
            sds += [value for name, value in fit.params.items() if name.startswith("sd")]
    assert min(sds, default=1) > 1e-4
