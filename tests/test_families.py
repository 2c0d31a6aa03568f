"""What every distribution promises: the catalogue, families placed on bounds, mixtures, and scipy's laws."""

import numpy as np
import pytest
from members import FAMILIES, extreme, label, usual
from scipy import stats

from mdlsel.families.catalogue import CATALOGUE, by_name, canonical, groups
from mdlsel.families.combinators import placed
from mdlsel.families.spec import parse_family, parse_law
from mdlsel.messages import MdlselError

pytestmark = pytest.mark.filterwarnings("error")

SPECS = (
    "0.3*normal(0,1) + 0.7*normal(4,0.2)",
    "0.5*lognormal(0,0.5) + 0.499*lognormal(2,1) + 0.001*lognormal(5,0.1)",
    "0.9*student-t(3,0,1) + 0.1*gamma(2,5)",
    "0.4*poisson(2) + 0.6*negative-binomial(5,0.1)",
    "scipy:ncx2(4,2,1,3)",
    "scipy:norminvgauss(1.2,0.5)",
    "scipy:norminvgauss(0.01,0.009)",
    "scipy:genhyperbolic(3,0.5,-0.4,2,3)",
    "scipy:geninvgauss(0.1,0.001)",
    "scipy:gausshyper(3,2,2.5,5)",
    "scipy:truncnorm(-1,2,5,2)",
    "scipy:skellam(15,8)",
    "scipy:nhypergeom(20,7,3)",
    "scipy:betanbinom(5,9.3,2,loc=-3)",
)
PLACED = [name for name, family in CATALOGUE.items() if family.domain in ("positive", "unit")]
SHARES = np.array([1e-7, 1e-3, 0.1, 0.35, 0.5, 0.8, 0.99, 1 - 1e-6])


def on_bounds(name):
    return [placed(FAMILIES[name], -3.0, 8.0)(*law.values) for law in usual(name)[:1]]


def laws_of(case):
    return usual(case) if case in FAMILIES else [parse_law(case)] if case in SPECS else on_bounds(case[7:])


every_law = pytest.mark.parametrize("case", [*FAMILIES, *(f"placed-{name}" for name in PLACED), *SPECS])


@every_law
def test_the_density_adds_up_to_the_cdf_and_to_one(case):
    for law in laws_of(case):
        if law.discrete:
            k = np.arange(law.ppf(1e-14), min(law.isf(1e-9), 5000) + 1)
            np.testing.assert_allclose(np.cumsum(law.pmf(k)), law.cdf(k), rtol=1e-8, atol=1e-13)
            assert law.pmf(k).sum() + law.sf(k[-1]) == pytest.approx(1, abs=1e-9)
            assert not law.pmf(k + 0.5).any()
            continue
        edges = law.ppf(stats.logistic.cdf(np.linspace(-18, 18, 120)))
        corners = [value for value in getattr(law, "values", ()) if edges[0] < value < edges[-1]]
        edges, (nodes, weights) = np.union1d(edges, corners), np.polynomial.legendre.leggauss(40)
        panels = law.pdf(edges[:-1, None] + np.diff(edges)[:, None] * (nodes + 1) / 2) @ weights * np.diff(edges) / 2
        np.testing.assert_allclose(np.cumsum(panels), law.cdf(edges[1:]), atol=1e-6)
        assert panels.sum() == pytest.approx(1, abs=1e-6)


@every_law
def test_quantiles_invert_the_cdf(case):
    for law in laws_of(case):
        x, far = law.ppf(SHARES), law.isf(SHARES)
        if law.discrete:
            assert (law.cdf(x) >= SHARES * (1 - 1e-9)).all() and (law.cdf(x - 1) < SHARES + 1e-15).all()
        else:
            np.testing.assert_allclose([law.cdf(x), law.sf(far)], [SHARES, SHARES], rtol=1e-5, atol=1e-9)


@every_law
def test_nothing_lies_outside_the_support(case):
    for law in laws_of(case):
        low, high = law.support()
        outside = np.array([-np.inf, low - 1, high + 1, np.inf])
        assert law.cdf(outside).tolist() == [0, 0, 1, 1] and law.sf(outside).tolist() == [1, 1, 0, 0]
        assert not law.pdf(outside).any()


@pytest.mark.parametrize("name", FAMILIES)
def test_extreme_members_give_a_rising_cdf_over_all_floats(name):
    powers = 10.0 ** np.arange(-320, 309, 4)
    for law in (*usual(name), *extreme(name)):
        x = np.sort(np.concatenate([-powers, [0], powers, np.linspace(-12, 12, 97), law.values]))
        lower, upper = law.logcdf(x), law.logsf(x)
        assert not np.isnan([lower, upper, law.logpdf(x)]).any(), label(law)
        np.testing.assert_allclose(np.exp(lower) + np.exp(upper), 1, atol=1e-9, err_msg=label(law))
        assert (np.diff(np.exp(lower)) > -1e-9).all(), label(law)


@pytest.mark.parametrize("name", FAMILIES)
def test_formulas_take_columns_of_parameters(name):
    laws, family = usual(name), FAMILIES[name]
    x, columns = laws[0].ppf(SHARES), np.array([law.values for law in laws]).T[:, :, None]
    with np.errstate(all="ignore"):
        found = [family.log_density(x, *columns), *family.log_tails(x, *columns)]
    expected = [[getattr(law, method)(x) for law in laws] for method in ("logpdf", "logcdf", "logsf")]
    np.testing.assert_allclose(found, expected, rtol=1e-9)


@every_law
def test_scipy_rebuilds_the_same_law(case):
    for law in laws_of(case):
        if not hasattr(law, "scipy") or law.scipy() is None:
            continue
        (name, keywords), x = law.scipy(), law.ppf(SHARES[1:-1])
        theirs = getattr(stats, name)(**keywords)
        np.testing.assert_allclose(law.logpdf(x), theirs.logpmf(x) if law.discrete else theirs.logpdf(x), atol=1e-7)
        if case in FAMILIES or case.startswith("placed"):
            np.testing.assert_allclose(law.cdf(x), theirs.cdf(x), atol=1e-8)


def scipy_aliases():
    kinds = (stats.rv_continuous, stats.rv_discrete)
    return [name for name in stats.__all__ if canonical(name) in by_name() and isinstance(getattr(stats, name), kinds)]


@pytest.mark.parametrize("alias", scipy_aliases())
def test_a_name_of_scipys_is_the_family_that_holds_that_law(alias):
    family = parse_family(alias)
    holders = {"weibull_max": "gev", "pearson3": "shifted-gamma", "wald": "inverse-gaussian", "burr": "burr"}
    if alias in holders:
        assert family.name == holders[alias]
    else:
        name, keywords = usual(family.name)[0].scipy()
        assert name == alias and not (family.discrete and "loc" in keywords)


@pytest.mark.parametrize("alias", sorted(set(scipy_aliases()) - set(FAMILIES)))
def test_numbers_after_a_name_of_scipys_mean_what_they_mean_there_or_are_refused(alias):
    law = usual(parse_family(alias).name)[0]
    try:
        assert parse_law(f"{alias}({','.join(map(str, law.values))})").values == law.values
    except MdlselError as error:
        assert f"scipy:{alias}" in str(error)
    else:
        assert tuple(law.scipy()[1].values()) == law.values


def test_the_aliases_of_other_forms_hold_scipys_laws():
    x = np.array([-2.0, -0.7, 0.4])
    assert FAMILIES["gev"](-1 / 3, -1, 2 / 3).cdf(x) == pytest.approx(stats.weibull_max(3, 1, 2).cdf(x))
    assert FAMILIES["shifted-gamma"](4, 1, -3).cdf(x) == pytest.approx(stats.pearson3(1, 1, 2).cdf(x))
    assert FAMILIES["inverse-gaussian"](1, 1).cdf(x) == pytest.approx(stats.wald.cdf(x))


def test_names_are_unique_and_refer_to_families():
    names = [name for family in FAMILIES.values() for name in {canonical(n) for n in (family.name, *family.aliases)}]
    assert len(names) == len(set(names)) and not set(names) & set(groups())
    assert {limit for family in FAMILIES.values() for limit in family.limits} <= set(FAMILIES)
