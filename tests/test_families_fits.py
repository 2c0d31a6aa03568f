"""What the fit of every family promises."""

import itertools
import math
from functools import cache

import numpy as np
import pytest
from members import FAMILIES, usual
from scipy import optimize

from mdlsel.engine.candidates import LEAST_GAIN
from mdlsel.families.fixing import fix
from mdlsel.fitting.fit import Unfit
from mdlsel.fitting.parametric import fit_family
from mdlsel.sample.sample import make_sample
from mdlsel.sample.summary import Summary

pytestmark = pytest.mark.filterwarnings("error")

#: Each family with those that it holds at ordinary parameters. Its `limits` are the ones at their border.
NESTED = {
    "student-t": ("cauchy",),
    "gev": ("gumbel", "frechet"),
    "skew-normal": ("normal",),
    "skew-t": ("student-t",),
    "generalised-normal": ("normal", "laplace"),
    "asymmetric-laplace": ("laplace",),
    "gamma": ("exponential",),
    "weibull": ("exponential", "rayleigh"),
    "nakagami": ("half-normal", "rayleigh"),
    "generalised-pareto": ("exponential", "lomax"),
    "burr": ("log-logistic", "lomax"),
    "dagum": ("log-logistic",),
    "beta-prime": ("lomax",),
    "generalised-gamma": ("gamma", "weibull", "lognormal", "inverse-gamma", "frechet", "nakagami"),
    "shifted-exponential": ("exponential",),
    "shifted-gamma": ("gamma",),
    "shifted-weibull": ("weibull",),
    "shifted-lognormal": ("lognormal",),
    "scaled-beta": ("beta",),
    "negative-binomial": ("geometric",),
    "hurdle-poisson": ("poisson", "zero-inflated-poisson"),
    "hurdle-negative-binomial": ("negative-binomial", "zero-inflated-negative-binomial"),
    "zero-truncated-negative-binomial": ("zero-truncated-geometric",),
}
SOURCES = ("gamma", "log-logistic", "beta", "student-t", "negative-binomial", "zero-inflated-poisson", "log-series")


def sample_of(x, discrete):
    return make_sample(Summary.of(x), resolution=1 if discrete else 0)


@cache
def drawn(name, size=300):
    law = usual(name)[0]
    x = law.rvs(size, 7)
    return law, x, sample_of(x, law.discrete)


@cache
def fitted(name, source):
    """The fit with its limits taken into account, as a ranking has it; None where the family does not apply."""
    try:
        fit = fit_family(FAMILIES[name], drawn(source)[2])
    except Unfit:
        return None
    limits = [limit for other in FAMILIES[name].limits if (limit := fitted(other, source))]
    return max([fit, *limits], key=lambda each: each.loglik)


def polished(law, x):
    """The log-likelihood that Nelder and Mead reach from this law, moving all but its integers."""
    free = [name for name, kind in law.family.params.items() if kind != "integer"]

    def loss(steps):
        values = {name: law.params[name] * (1 + 0.02 * step) for name, step in zip(free, steps, strict=True)}
        if any(law.family.invalid(*item) for item in values.items()):
            return math.inf
        return -law.family(**law.params | values).logpdf(x).sum()

    simplex = np.vstack([np.zeros(len(free)), np.eye(len(free))])
    options = {"initial_simplex": simplex, "fatol": 1e-3, "xatol": math.inf, "maxfev": 250}
    with np.errstate(all="ignore"):
        return -(optimize.minimize(loss, simplex[0], method="Nelder-Mead", options=options).fun if free else loss([]))


@pytest.mark.parametrize("name", FAMILIES)
def test_parameters_are_recovered_within_their_errors(name):
    law, x, sample = drawn(name, 4000)
    fit = fit_family(FAMILIES[name], sample)
    assert fit.converged and fit.loglik == pytest.approx(fit.law.logpdf(x).sum(), abs=0.02)
    assert -0.02 < fit.loglik - law.logpdf(x).sum() < 12
    if "integer" in law.family.params.values():  # the other errors are those at the integer that was found
        assert fit.law.mean() == pytest.approx(law.mean(), rel=0.05)
        return
    for key, value in law.params.items():
        assert abs(fit.params[key] - value) < 5 * fit.std_errors[key], key


@pytest.mark.parametrize("name", FAMILIES)
def test_a_generic_optimiser_finds_nothing_better(name):
    law, x, _ = drawn(name)
    assert fitted(name, name).loglik > polished(law, x) - 0.02


@pytest.mark.parametrize("source", SOURCES)
def test_no_fit_is_below_a_nested_familys(source):
    pairs = [(fitted(name, source), fitted(other, source)) for name, nested in NESTED.items() for other in nested]
    pairs = [(outer, inner) for outer, inner in pairs if outer and inner]
    # At a pole the fit keeps its distance from the data on purpose, and on a lattice there is none.
    short = [(outer.name, inner.name) for outer, inner in pairs if outer.loglik < inner.loglik - LEAST_GAIN]
    assert len(pairs) > 5 and short == []


@pytest.mark.parametrize("name", FAMILIES)
def test_with_any_parameters_set_the_rest_reach_the_truth(name):
    law, x, sample = drawn(name)
    for keys in {*itertools.combinations(law.params, 1), *itertools.combinations(law.params, len(law.params) - 1)}:
        fit = fit_family(fix(law.family, {key: law.params[key] for key in keys}), sample)
        assert all(fit.params[key] == law.params[key] for key in keys) and fit.k == len(law.params) - len(keys)
        assert fit.loglik > law.logpdf(x).sum() - 0.02, keys


@pytest.mark.parametrize("name", [name for name, each in FAMILIES.items() if each.domain in ("real", "positive")])
def test_the_unit_changes_no_bits(name):
    _, x, sample = drawn(name)
    fit = fit_family(FAMILIES[name], sample)
    for unit in (1e-300, 1e300):
        other = fit_family(FAMILIES[name], sample_of(x * unit, False))
        assert other.loglik + len(x) * math.log(unit) == pytest.approx(fit.loglik, abs=0.01), unit
        assert other.parameter_nats == pytest.approx(fit.parameter_nats, abs=0.02), unit
