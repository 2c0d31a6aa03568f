"""Divergences and Jeffreys' integral against closed forms and scipy's quadrature."""

import math

import mpmath
import numpy as np
import pytest
from scipy import integrate, special, stats

from mdlsel import MdlselError
from mdlsel.engine.resolvability.divergence import Truth
from mdlsel.engine.resolvability.minimax import minimax
from mdlsel.families.composite import Mixture, Point
from mdlsel.families.spec import parse_law


def divergence(p, q):
    return Truth(parse_law(p)).divergence(parse_law(q))


@pytest.mark.parametrize(
    ("a", "s", "b", "t"), [(0, 1, 1, 2), (3, 5, -40, 0.7), (1e6, 1, 1e6 + 0.5, 1.1), (0, 1e-90, 0, 3e-90)]
)
def test_normals(a, s, b, t):
    truth, other = Truth(parse_law(f"normal({a},{s})")), parse_law(f"normal({b},{t})")
    assert truth.divergence(other) == pytest.approx(
        math.log(t / s) + (s * s + (a - b) ** 2) / (2 * t * t) - 0.5, abs=1e-8
    )
    affinity = math.sqrt(2 * s * t / (s * s + t * t)) * math.exp(-((a - b) ** 2) / (4 * (s * s + t * t)))
    assert truth.hellinger2(other) == pytest.approx(2 - 2 * affinity, abs=1e-8)


@pytest.mark.parametrize(("a", "b"), [(2.5, 1), (0.5, 3), (0.05, 2), (0.01, 1), (1e4, 5e3)])
def test_gammas(a, b):
    exact = (a - b) * special.digamma(a) - special.gammaln(a) + special.gammaln(b) + b * math.log(2) - a / 2
    assert divergence(f"gamma({a},1)", f"gamma({b},2)") == pytest.approx(exact, abs=1e-8)


@pytest.mark.parametrize(("a", "b"), [(3, 4), (1e-3, 1), (500, 510), (1e5, 1.001e5), (1e7, 1.0001e7)])
def test_poissons(a, b):
    truth, other = Truth(parse_law(f"poisson({a})")), parse_law(f"poisson({b})")
    assert truth.divergence(other) == pytest.approx(a * math.log1p((a - b) / b) + b - a, abs=1e-8)
    assert truth.hellinger2(other) == pytest.approx(-2 * math.expm1(-((a**0.5 - b**0.5) ** 2) / 2), abs=1e-8)


@pytest.mark.parametrize(
    ("p", "q", "exact"),
    [
        ("cauchy(0,1)", "cauchy(3,2)", math.log(18 / 8)),
        ("pareto(0.1,1)", "pareto(0.3,1)", math.log(1 / 3) + 2),
        ("student-t(2.1,0,1)", "normal(0,1)", math.log(2 * math.pi) / 2 + 10.5 - stats.t(2.1).entropy()),
        ("beta(0.5,0.5)", "uniform(0,1)", math.log(4 / math.pi)),
        ("uniform(0,1)", "normal(0,1)", math.log(2 * math.pi) / 2 + 1 / 6),
        ("0.5*uniform(0,1)+0.5*uniform(5,6)", "uniform(0,6)", math.log(3)),
        ("normal(0,1)", "laplace(0.3,1)", math.log(2) + stats.foldnorm(0.3).mean() - stats.norm.entropy()),
        ("scipy:expon(scale=2)", "exponential(1)", 1 - math.log(2)),
        (
            "zipf(1.5)",
            "zipf(2)",
            float(mpmath.log(mpmath.zeta(2) / mpmath.zeta(1.5)) - 0.5 * mpmath.zeta(1.5, 1, 1) / mpmath.zeta(1.5)),
        ),
    ],
)
def test_heavy_tails_bounds_gaps_and_corners(p, q, exact):
    assert divergence(p, q) == pytest.approx(exact, abs=1e-8)


def test_a_narrow_component_is_not_missed():
    def log_ratio(x):
        return np.log(0.999 + 0.001 * stats.norm.pdf(x, 0.6, 1e-4) / stats.norm.pdf(x))

    def term(x):
        return stats.norm.pdf(x) * np.exp(log_ratio(x)) * log_ratio(x)

    exact = integrate.quad(term, -12, 12, points=[0.598, 0.6, 0.602], limit=200)[0]
    assert divergence("0.999*normal(0,1)+0.001*normal(0.6,1e-4)", "normal(0,1)") == pytest.approx(exact, abs=1e-8)


def test_a_density_is_rounded_to_meet_counts():
    k = np.arange(25)
    exact = stats.entropy(stats.poisson.pmf(k, 4), cells := np.diff(stats.logistic.cdf(np.arange(-0.5, 25), 4, 1.2)))
    assert divergence("poisson(4)", "logistic(4,1.2)") == pytest.approx(exact - math.log(cells.sum()), abs=1e-8)


def test_point_masses():
    def law(share, scale):
        return Mixture((1 - share, share), (parse_law(f"exponential({scale})"), Point(-9.0)))

    truth = Truth(law(0.2, 2))
    assert truth.divergence(law(0.5, 1)) == pytest.approx(
        stats.entropy([0.2, 0.8], [0.5, 0.5]) + 0.8 * (1 - math.log(2))
    )
    assert truth.hellinger2(law(0.5, 1)) == pytest.approx(2 - 2 * (0.1**0.5 + 0.4**0.5 * 8**0.5 / 3))
    assert truth.divergence(parse_law("normal(0,5)")) == math.inf


@pytest.mark.parametrize(
    ("p", "q"),
    [
        ("cauchy(0,1)", "normal(0,1)"),
        ("cauchy(0,1)", "laplace(0,1)"),
        ("student-t(2,0,1)", "normal(0,1)"),
        ("normal(100,1)", "gamma(10000,0.01)"),
        ("uniform(0,1)", "uniform(0,0.999999999)"),
        ("exponential(1)", "inverse-gamma(2,1)"),
        ("laplace(0,1)", "gumbel(0,0.9)"),
        ("zipf(2)", "geometric(0.5)"),
        ("poisson(3)", "binomial(1000,0.003)"),
        ("normal(5,1)", "poisson(5)"),
        ("uniform(0,6)", "0.5*uniform(0,1)+0.5*uniform(5,6)"),
    ],
)
def test_infinite_divergences(p, q):
    assert divergence(p, q) == math.inf
    assert 0 <= Truth(parse_law(p)).hellinger2(parse_law(q)) <= 2


@pytest.mark.parametrize(
    ("spec", "integral"),
    [
        ("bernoulli(p=0:1)", math.pi),
        ("binomial(n=9, p=0..1)", 3 * math.pi),
        ("poisson(mean=1:100)", 18),
        ("exponential(1:1000)", math.log(1000)),
        ("normal(mean=-1:1, sd=0.5:2)", 2 * math.sqrt(2) * 1.5),
        ("normal(mean=-5:5, sd=2)", 5),
        ("cauchy(location=0:1, scale=1:2)", 0.25),
        ("laplace(location=0:3, scale=1:2)", 1.5),
        (
            "gamma(shape=1:5, scale=1:2)",
            math.log(2) * integrate.quad(lambda a: (a * special.polygamma(1, a) - 1) ** 0.5, 1, 5)[0],
        ),
    ],
)
def test_jeffreys_integral(spec, integral):
    assert minimax(spec).jeffreys_bits == pytest.approx(math.log2(integral), abs=1e-4)


def test_the_minimax_regret_of_a_coin_is_shtarkovs_sum():
    k, n = np.arange(10**5 + 1), 10**5
    lengths = minimax("bernoulli(p=0:1)").lengths(n)
    assert lengths["regret_bits"] == pytest.approx(math.log2(stats.binom.pmf(k, n, k / n).sum()), abs=0.005)
    assert lengths["regret_bits"] - lengths["redundancy_bits"] == pytest.approx(math.log2(math.e) / 2)
    assert lengths["length_bits"] == pytest.approx(math.log2(math.pi / (2 / math.sqrt(n))))  # a step of 2/√(nJ)


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("normal(mean=0:1)", "a range or a value for sd"),
        ("normal(0,1)", "at least one"),
        ("normal(mean=2:1,sd=1)", "from low to high"),
        ("normal(mean=0,sd=0:1)", "positive"),
        ("uniform(low=0,high=1:2)", "moves a bound"),
        ("binomial(n=2:9,p=0.5)", "whole number"),
    ],
)
def test_boxes_without_a_jeffreys_prior_are_refused(spec, cause):
    with pytest.raises(MdlselError, match=cause):
        minimax(spec)
