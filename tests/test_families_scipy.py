"""The laws of scipy.stats, through mdlsel's fitter. benchmarks/scipy_laws.py compares all of them with scipy's fit."""

import warnings

import numpy as np
import pytest
from scipy import stats

import mdlsel
from mdlsel.engine.lineup import lineup
from mdlsel.families.catalogue import CATALOGUE
from mdlsel.families.scipy_laws import scipy_families, scipy_family
from mdlsel.families.spec import parse_family, parse_law
from mdlsel.fitting.fit import Unfit
from mdlsel.fitting.parametric import fit_family
from mdlsel.sample.sample import make_sample
from mdlsel.sample.summary import Summary

pytestmark = pytest.mark.filterwarnings("error")

#: One law for each kind of support, corner and constraint among shapes.
CONTINUOUS = {
    "moyal": (),
    "loggamma": (0.4,),
    "norminvgauss": (1.2, 0.5),
    "laplace": (),
    "maxwell": (),
    "invgauss": (0.15,),
    "levy_l": (),
    "halflogistic": (),
    "genpareto": (0.1,),
    "genextreme": (0.2,),
    "cosine": (),
    "johnsonsb": (1.3, 1.2),
    "bradford": (0.3,),
    "truncnorm": (-1, 2),
}
DISCRETE = {
    "binom": (12, 0.4),
    "nbinom": (2.5, 0.01),
    "boltzmann": (0.2, 9),
    "betanbinom": (5, 9.3, 4),
    "randint": (-7, 31),
    "skellam": (8, 15),
    "dlaplace": (0.8,),
    "yulesimon": (4,),
    "zipfian": (1.2, 10),
}


def sample_of(x, resolution=0):
    return make_sample(Summary.of(x.astype(float)), resolution=resolution)


@pytest.mark.parametrize("name", CONTINUOUS)
def test_a_continuous_fit_is_as_likely_as_scipys_and_as_the_truth(name):
    law = getattr(stats, name)
    x = law.rvs(*CONTINUOUS[name], 3, 2, size=200, random_state=1)
    with warnings.catch_warnings(action="ignore"):
        rivals = [law.logpdf(x, *values).sum() for values in (law.fit(x), (*CONTINUOUS[name], 3, 2))]
    fit = fit_family(scipy_family(name), sample_of(x))
    assert fit.loglik > max(rivals) - 0.02
    assert law(**fit.law.scipy()[1]).logpdf(x).sum() == pytest.approx(fit.loglik, abs=0.01)


@pytest.mark.parametrize("name", DISCRETE)
def test_a_discrete_fit_is_as_likely_as_the_truth(name):
    law = getattr(stats, name)
    x = law.rvs(*DISCRETE[name], size=2000, random_state=1)
    fit = fit_family(scipy_family(name), sample_of(x, 1))
    assert fit.loglik > law.logpmf(x, *DISCRETE[name]).sum() - 0.02 and fit.k == len(DISCRETE[name])
    assert law(**fit.law.scipy()[1]).logpmf(x).sum() == pytest.approx(fit.loglik, abs=0.02)


@pytest.mark.parametrize(
    ("spec", "truth"),
    [
        ("scipy:gamma(loc=0)", "scipy:gamma(2.5,0,40)"),
        ("scipy:ncx2(loc=0,scale=1)", "scipy:ncx2(4,9)"),
        ("scipy:exponnorm(k=1.5)", "scipy:exponnorm(1.5,-20,3)"),
        ("scipy:truncnorm(a=-1,b=2)", "scipy:truncnorm(-1,2,5,2)"),
        ("scipy:truncexpon(b=2)", "scipy:truncexpon(2,5,2)"),
        ("scipy:beta(a=2,b=3)", "scipy:beta(2,3,-5,20)"),
        ("scipy:pareto(loc=0)", "scipy:pareto(2.5,0,7)"),
        ("scipy:geom(loc=-1)", "scipy:geom(0.2,-1)"),
        ("scipy:poisson(loc=100)", "scipy:poisson(3,100)"),
        ("scipy:hypergeom(M=40,N=11)", "scipy:hypergeom(40,18,11)"),
    ],
)
def test_parameters_can_be_set(spec, truth):
    law = parse_law(truth)
    x = law.rvs(300, 2)
    fit = fit_family(parse_family(spec), sample_of(x, int(law.discrete)))
    assert -0.02 < fit.loglik - law.logpdf(x).sum() < 7


@pytest.mark.parametrize(
    ("name", "own"), [("expon", "shifted-exponential"), ("uniform", "uniform"), ("norm", "normal")]
)
def test_a_law_of_the_catalogue_costs_about_the_same_bits(name, own):
    sample = sample_of(getattr(stats, name).rvs(5, 2, size=1000, random_state=3))
    theirs, ours = fit_family(scipy_family(name), sample), fit_family(CATALOGUE[own], sample)
    assert theirs.loglik == pytest.approx(ours.loglik, abs=0.01)
    assert theirs.parameter_nats == pytest.approx(ours.parameter_nats, abs=0.3)


def test_an_urn_can_grow_without_limit():
    x = np.random.default_rng(1).negative_binomial(2.5, 0.2, 1000)
    fit = fit_family(scipy_family("hypergeom"), sample_of(x, 1))
    assert fit.law.mean() == pytest.approx(x.mean(), rel=0.01)


def test_a_pole_is_kept_off_the_data():
    x = stats.powerlaw.rvs(0.5, 3, 2, size=300, random_state=1)
    fit = fit_family(scipy_family("powerlaw"), sample_of(x))
    assert 1e-8 < x.min() - fit.params["loc"] < 1e-2 and fit.params["a"] == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("ncx3", "did you mean scipy:ncx2"),
        ("vonmises", "angles"),
        ("dirichlet", "multivariate"),
        ("multivariate_normal", "multivariate"),
        ("poisson_binom", "list of probabilities"),
        ("ttest_ind", "no law"),
        ("", "no law"),
    ],
)
def test_a_name_without_a_family_says_why(name, message):
    with pytest.raises(mdlsel.MdlselError, match=message):
        scipy_family(name)


def test_all_gives_every_law_an_outcome():
    x = np.random.default_rng(4).gamma(3, 2, 60)
    record = mdlsel.select(x, families="all").record()
    reasons = {each["name"]: each["reason"] for each in record["skipped"]}
    names = {family.name for family in scipy_families()}
    assert len(names) > 120 and not names & {"scipy:vonmises", "scipy:wrapcauchy"}
    assert names <= {*reasons, *(model["name"] for model in record["models"])}
    assert len(names - set(reasons)) > 60 and "too slow" in reasons["scipy:levy_stable"]
    holders = [reason.split(" as ")[1] for reason in reasons.values() if reason.startswith("its laws take part")]
    assert "normal" in holders and {name for each in holders for name in each.split(" or ")} <= {*CATALOGUE, *names}


def test_naming_a_law_overrides_its_exclusion_from_all():
    sample = sample_of(np.random.default_rng(4).normal(size=50))

    def family(*specs):
        return next(entry.family for entry in lineup(specs).entries if entry.name == "scipy:norm")

    with pytest.raises(Unfit, match="take part as normal"):
        fit_family(family("all"), sample)
    assert fit_family(family("scipy:norm", "all"), sample).k == 2
