"""Means, standard deviations, modes and tail powers, against scipy and closed forms."""

import math

import numpy as np
import pytest
from examples_of_laws import MEMBERS, OTHERS
from scipy import stats

from mdlsel.families.composite import Mixture, Point
from mdlsel.families.features import modes, tail_powers
from mdlsel.families.spec import parse_law

HARD = [
    "gamma(0.05, 3)",
    "gamma(1e6, 1)",
    "beta(0.2, 0.3)",
    "lognormal(0, 3)",
    "weibull(0.2, 1)",
    "pareto(1.05, 1)",
    "pareto(2.1, 1)",
    "lomax(0.9, 1)",
    "student-t(2.2, 1e3, 1)",
    "student-t(1.5, 3, 1)",
    "cauchy(0, 1)",
    "gev(0.45, 0, 1)",
    "gev(-0.7, 0, 1)",
    "normal(1.7e9, 1)",
    "normal(1e-100, 1e-101)",
    "poisson(1e9)",
    "poisson(0.001)",
    "negative-binomial(0.3, 1e-5)",
    "zipf(3.4)",
    "zipf(2.3)",
]


def scipy_law(law):
    return getattr(stats, law.scipy()[0])(**law.scipy()[1])


@pytest.mark.parametrize("name", [name for name, law in MEMBERS.items() if law.scipy()] + HARD)
def test_moments_agree_with_scipy(name):
    law = MEMBERS.get(name) or parse_law(name)
    peer = scipy_law(law)
    for own, expected in ((law.mean(), peer.mean()), (law.std(), peer.std())):
        assert own == pytest.approx(expected, rel=1e-6, abs=0) if np.isfinite(expected) else not np.isfinite(own)


def test_moments_of_composed_laws():
    truncated, masses = stats.truncnorm(-0.5, 2), OTHERS["masses"]
    assert (OTHERS["truncated"].mean(), OTHERS["truncated"].std()) == pytest.approx((truncated.mean(), truncated.std()))
    assert (masses.mean(), masses.var()) == pytest.approx((1.4, 0.1 * 4 + 0.6 * 6 - 1.4**2))
    assert (OTHERS["apart"].mean(), OTHERS["apart"].var()) == pytest.approx((60, 0.4 + 0.6e-4 + 2400))
    assert (OTHERS["rounded"].mean(), OTHERS["rounded"].var()) == pytest.approx((1, 9 + 1 / 12))
    assert (Point(2.5).mean(), Point(2.5).std()) == (2.5, 0)
    assert OTHERS["vast"].std() == pytest.approx(1e200)


def test_a_rare_far_part_counts_in_the_moments():
    law = parse_law("0.999999*normal(0,1) + 0.000001*normal(1e6,1)")
    assert (law.mean(), law.std()) == pytest.approx((1, math.sqrt(1e6)), rel=1e-5)


@pytest.mark.parametrize(
    ("spec", "powers"),
    [
        ("student-t(3, 10, 2)", (3, 3)),
        ("cauchy(0, 1)", (1, 1)),
        ("pareto(0.2, 1)", (math.inf, 0.2)),
        ("burr(2, 1.5, 1)", (math.inf, 3)),
        ("gev(0.25, 0, 1)", (math.inf, 4)),
        ("skew-t(1, 2.5, 0, 1)", (2, 5)),
        ("zipf(2.5)", (math.inf, 1.5)),
        ("uniform(0, 1)", (math.inf, math.inf)),
    ],
)
def test_tail_powers(spec, powers):
    assert tail_powers(parse_law(spec)) == pytest.approx(powers, rel=1e-6)


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("normal(3, 2)", [3]),
        ("gamma(2.5, 2)", [3]),
        ("gamma(0.5, 2)", [0]),
        ("exponential(2)", [0]),
        ("lognormal(0, 2)", [math.exp(-4)]),
        ("lognormal(0, 4)", [math.exp(-16)]),
        ("beta(0.5, 0.5)", [0, 1]),
        ("triangular(0, 1, 4)", [1]),
        ("pareto(2, 3)", [3]),
        ("poisson(4.5)", [4]),
        ("poisson(123456.5)", [123456]),
        ("zero-inflated-poisson(6.5, 0.3)", [0, 6]),
        ("0.3*normal(0,1) + 0.7*normal(20,2)", [0, 20]),
        ("0.5*normal(0,1) + 0.5*normal(1,1)", [0.5]),
    ],
)
def test_modes(spec, expected):
    assert modes(parse_law(spec)) == pytest.approx(expected, rel=1e-5, abs=1e-6 * (0 in expected))


def test_point_masses_are_modes():
    assert modes(Mixture((0.2, 0.8), (Point(0.0), parse_law("gamma(3, 1)")))) == pytest.approx([0, 2], abs=1e-6)
    assert modes(Point(2.5)) == [2.5]
