"""Quantiles and draws of every law, against exact bisection and scipy."""

import numpy as np
import pytest
from examples_of_laws import LAWS, MEMBERS, member
from scipy import stats

from mdlsel.arrays import ignoring_overflow
from mdlsel.families.catalogue import CATALOGUE
from mdlsel.families.distribution import level
from mdlsel.families.interpolant import Interpolant
from mdlsel.families.quantiles import MANY
from mdlsel.families.roots import invert
from mdlsel.families.spec import parse_law


@pytest.mark.parametrize("name", LAWS)
@ignoring_overflow()
def test_few_and_many_quantiles_agree_with_bisection(name):
    law, levels = LAWS[name], np.random.default_rng(1).laplace(size=4 * MANY)
    levels[:4] = -19, -11, 11, 19

    def level_at(x):
        return level(law.log_tails(x))

    exact = invert(level_at, levels[:200], *law.support())
    for found in (law.at_levels(levels[:200]), law.at_levels(levels)[:200]):
        if law.discrete:
            np.testing.assert_allclose(found, exact, rtol=1e-12)
        else:
            # Beside a cut, a share is the difference of two others, so its precision is absolute.
            same = np.abs(found - exact) <= 1e-14 * np.abs(exact) + 1e-11 * (name == "tilted")
            assert (same | (np.abs(level_at(found) - level_at(exact)) < 1e-10)).all()


@pytest.mark.parametrize("name", [name for name, law in MEMBERS.items() if law.scipy()])
def test_quantiles_agree_with_scipy(name):
    law, p = MEMBERS[name], np.array([1e-4, 0.011, 0.31, 0.51, 0.9, 0.9999])
    peer = getattr(stats, law.scipy()[0])(**law.scipy()[1])
    np.testing.assert_allclose(law.ppf(p), peer.ppf(p), rtol=1e-7)
    np.testing.assert_allclose(law.isf(p), peer.isf(p), rtol=1e-7)


def test_a_cdf_that_goes_wrong_at_the_ends_of_the_floats():
    law = parse_law("scipy:jf_skew_t(a=8, b=4)")
    np.testing.assert_allclose(law.ppf([0.001, 0.999]), stats.jf_skew_t(8, 4).ppf([0.001, 0.999]), rtol=1e-7)


def test_far_tails_keep_their_precision():
    p = np.array([1e-300, 1e-100, 1e-20])
    np.testing.assert_allclose(CATALOGUE["normal"](0, 1).isf(p), stats.norm.isf(p), rtol=1e-13)
    np.testing.assert_allclose(CATALOGUE["gamma"](2.5, 1).ppf(p), stats.gamma(2.5).ppf(p), rtol=1e-11)


@pytest.mark.parametrize("name", LAWS)
def test_the_ends_are_the_support_and_bad_shares_are_nan(name):
    np.testing.assert_array_equal(LAWS[name].ppf([0, 1, -0.1, 1.1, np.nan]), [*LAWS[name].support(), *[np.nan] * 3])
    assert LAWS[name].ppf([]).shape == (0,)


@pytest.mark.parametrize("name", [name for name, law in LAWS.items() if law.discrete or law.atoms])
def test_the_top_of_a_step_gives_its_value(name):
    law = LAWS[name]
    x = np.array(list(law.atoms)) if law.atoms else law.ppf([0.1, 0.5, 0.8])
    np.testing.assert_array_equal(law.ppf(law.cdf(x)), x)


@pytest.mark.parametrize("name", LAWS)
@ignoring_overflow()
def test_draws_match_their_own_cdf(name):
    law, rng = LAWS[name], np.random.default_rng(2)
    x = law.rvs(3 * MANY, rng)
    low, high = law.support()
    assert low <= x.min() <= x.max() <= high
    assert not law.discrete or (x == np.rint(x)).all()
    before, through = np.exp(law.log_tails_before(x)[0]), law.cdf(x)
    assert stats.kstest(before + rng.random(len(x)) * (through - before), "uniform").pvalue > 1e-4


def test_a_quantile_does_not_depend_on_earlier_questions():
    fresh, used = member(CATALOGUE["burr"]), member(CATALOGUE["burr"])
    used.rvs(4 * MANY, 0), used.ppf([1e-30, 0.29])
    assert used.ppf(0.3) == fresh.ppf(0.3)
    np.testing.assert_array_equal(used.rvs(MANY, 1), fresh.rvs(MANY, 1))


def test_an_interpolant_is_right_or_silent():
    def function(x):
        return np.array([np.sin(x) + np.abs(x - 0.3) + (x > 1.234)])

    table = Interpolant(function, lambda *_: 1e-11, lambda x, _: 1e7 * (x[-1] - x[0]), -2, 2, 64)
    x = np.random.default_rng(3).uniform(-2, 2, 100_000)
    errors = np.abs(table(x) - function(x))
    assert np.nanmax(errors) < 2e-11
    assert np.isnan(errors).mean() < 1e-4
    assert np.isnan(table(np.array([-2.1, 2.1, np.inf, np.nan]))).all()
