"""Inputs on which distribution fitters commonly go wrong."""

import numpy as np
import pytest
from fits import R, codes, rank
from pytest import approx


def values(model):
    return list(model.params.values())


def test_gev_far_from_zero():
    gev = rank(5e4 + 8e3 * ((-np.log(R(1).random(200))) ** -0.2 - 1) / 0.2)["gev"]
    assert values(gev) == approx([0.213, 50314, 7775], rel=3e-3)
    assert gev.loglik == approx(-2131.7, abs=0.05)


def test_threshold_stays_clear_of_a_pole():
    x = 10 + 5 * R(2).weibull(0.7, 60)
    weibull = rank(x)["shifted-weibull"]
    assert values(weibull) == approx([0.7, 5, 10], rel=0.3)
    assert 1e-4 < x.min() - weibull.params["threshold"] < 0.2
    assert weibull.loglik == approx(weibull.distribution.logpdf(x).sum())


def test_left_skew():
    ranking = rank(20 - R(3).lognormal(0, 0.6, 300))
    model = ranking["mirrored-lognormal"]
    assert (model.params["bound"], model.loglik) == approx((20.02, -285.0), abs=0.05)
    assert model in ranking.models[:3]


def test_t_reduces_to_the_normal():
    x = R(4).normal(50, 10, 2000)
    ranking = rank(x)
    assert ranking.best.name == "normal"
    assert dict(ranking.skipped)["student-t"] == "it reduces to normal"
    alone = rank(x, "student-t")
    assert alone["student-t"].params == ranking.best.params
    assert "reduces" in codes(alone)


def test_skew_normal_reaches_its_half_normal_limit():
    model = rank(np.abs(R(5).standard_t(6, 100)))["skew-normal"]
    assert model.loglik > -75.95
    assert model.extra["reduces_to"] == "shifted-half-normal"


def test_ten_values_decide_nothing():
    ranking = rank(R(7).beta(1, 2, 10))
    assert "inconclusive" in codes(ranking)
    assert values(ranking["beta"]) == approx([0.69, 1.36], abs=0.01)
    assert max(model.loglik for model in ranking.models if model.kind == "family") < ranking["beta"].loglik + 3


def test_units_change_no_difference_in_bits():
    x = R(9).gamma(2, 1, 500)
    rankings = [rank(c * x) for c in (1e-9, 1, 1e9)]
    assert {ranking.best.name for ranking in rankings} == {"gamma"}
    behind = [{m.name: m.total_bits - ranking.best.total_bits for m in ranking.models} for ranking in rankings]
    shared = set.intersection(*map(set, behind)) - {"model0"}
    assert len(shared) > 35
    for name in shared:
        assert [each[name] for each in behind] == approx([behind[1][name]] * 3, abs=0.01), name


def test_lognormal_keeps_its_jacobian():
    ranking = rank(R(17).lognormal(3, 1, 200))
    assert (ranking["lognormal"].loglik, ranking["frechet"].loglik) == approx((-888.1, -902.4), abs=0.06)


def test_a_density_gains_nothing_from_ties():
    ranking = rank(R(19).poisson(0.4, 500))
    assert (ranking.best.name, ranking.best.loglik) == ("poisson", approx(-415.3, abs=0.05))
    assert max(model.loglik for model in ranking.models) < -410


def test_binomial_finds_its_trials():
    ranking = rank(R(20).binomial(12, 0.6, 400))
    assert (ranking["binomial"].params["n"], ranking["binomial"].loglik) == (12, approx(-772.6, abs=0.05))
    assert dict(ranking.skipped)["negative-binomial"] == "it reduces to poisson"


def test_lattice_with_an_offset():
    ranking = rank(np.floor(2 * 1.6 * R(11).weibull(1.3, 5000)) / 2 + 0.25)
    assert (ranking.data["resolution"], ranking.best.name) == (0.5, "weibull")
    assert values(ranking.best) == approx([1.34, 1.61], abs=0.01)


def test_constant():
    ranking = rank([4.2] * 5)
    assert [(model.name, model.params) for model in ranking.models] == [("constant", {"value": 4.2})]
    assert (ranking.verdict, rank([4.2] * 5, "normal").verdict) == ("adequate", "poor")


def test_two_modes():
    r = R(22)
    x = np.r_[r.normal(0, 1, 600), r.normal(5, 0.7, 400)]
    assert rank(x).best.name == "normal-mixture-2"
    assert rank(x, "single").verdict == "poor"


def test_zeros_among_amounts():
    r = R(10)
    best = rank(r.gamma(2, 3, 1000) * (r.random(1000) > 0.3)).best
    assert best.name == "gamma+mass"
    assert best.params == approx({"shape": 2.13, "scale": 2.88, "mass": 0.293, "mass_at": 0}, abs=0.006)


def test_a_named_family_gets_no_mass_for_a_placeholder():
    r = R(1)
    x = np.where(r.random(1000) < 0.07, -999, r.normal(50, 5, 1000).round(1))
    assert rank(x, "normal").verdict == "poor"
    ranking = rank(x)
    assert (ranking.best.name, ranking.best.params["mass_at"]) == ("normal+mass", -999)
    assert "placeholder" in codes(ranking)


def test_truncation():
    z = R(14).normal(50, 10, 2000)
    normal = rank(z[z > 45], truncate=(45, np.inf))["normal"]
    assert [*values(normal), normal.loglik] == approx([48.9, 10.4, -4423.1], abs=0.06)


def test_a_cap():
    x = np.minimum(100 * R(15).weibull(1.5, 400), 80)
    ranking = rank(x)
    assert ranking.best_family.params["mass"] == approx(0.53, abs=0.01)
    assert {"mass", "censoring"} <= codes(ranking)
    assert "collapses" in dict(ranking.skipped)["johnson-su"]
    assert values(rank(x, "weibull", high=np.where(x < 80, x, np.inf))["weibull"]) == approx([1.40, 110], rel=0.01)


def test_missing_cells():
    x = R(30).gamma(3, 2, 300)
    x[::50] = np.nan
    ranking = rank(x, "gamma")
    assert (ranking.data["n"], ranking.data["missing"]) == (294, 6)
    assert values(ranking["gamma"]) == approx([3.11, 2.02], abs=0.01)


def test_dependent_rows():
    x = np.convolve(R(33).normal(size=5099), np.ones(100) / 10, "valid")
    assert "dependent" in codes(rank(x, "normal"))
    serial = rank(x, "normal", serial=True)
    assert serial.verdict == "adequate"
    assert serial["normal"].loglik == approx(serial["normal"].distribution.logpdf(x).sum())


def test_heaps_get_no_mixture_components():
    r = R(5)
    x = r.lognormal(10.5, 0.5, 3000)
    step = r.choice([1, 1000, 5000], 3000, p=[0.4, 0.3, 0.3])
    ranking = rank(np.maximum(np.rint(x / step), 1) * step)
    assert ranking.best_candidate.name == "lognormal"
    assert (ranking.heaped.data["resolution"], ranking.heaped.best.name) == (5000, "lognormal")
    assert ranking.record()["heaping"]["verdict"] == "adequate"


@pytest.mark.parametrize("stray", [60.0, 1e4])
def test_one_row_that_drives_the_choice(stray):
    x = R(2).normal(10, 1, 200)
    assert "influential" not in codes(rank(x))
    assert "influential" in codes(rank(np.append(x, stray)))
