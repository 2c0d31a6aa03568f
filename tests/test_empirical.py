"""The sample's own distribution, against scipy's estimators."""

import numpy as np
import pytest
from scipy import stats

from mdlsel.messages import MdlselError
from mdlsel.sample.empirical import Empirical
from mdlsel.sample.sample import make_sample
from mdlsel.sample.summary import Summary


def own(*columns):
    return Empirical.of(make_sample(Summary.of(*columns)))


def test_quantiles_invert_the_cdf():
    x, p = np.random.default_rng(0).poisson(20, 200).astype(float), np.array([0.001, 0.07, 0.5, 0.99])
    assert own(x).quantile(p).tolist() == np.quantile(x, p, method="inverted_cdf").tolist()
    assert (own(x).share_below(20), own(x).share_up_to(20)) == ((x < 20).mean(), (x <= 20).mean())


def test_right_censoring_gives_kaplan_meier():
    rng = np.random.default_rng(1)
    life, end = np.ceil(20 * rng.weibull(1.5, 300)), rng.integers(5, 25, 300)
    x, seen = np.minimum(life, end), life <= end
    rows = own(x, np.where(seen, x, np.inf))
    assert rows.cdf == pytest.approx(stats.ecdf(stats.CensoredData.right_censored(x, ~seen)).cdf.evaluate(rows.x))
    assert np.isnan(rows.quantile(0.99))
    assert rows.exposure_at(100) == 0


def test_current_status_data_give_the_isotonic_fit():
    from scipy.optimize import isotonic_regression

    rng = np.random.default_rng(2)
    visit = np.sort(rng.uniform(0, 3, 60))
    failed = rng.exponential(size=60) < visit
    rows = own(np.where(failed, -np.inf, visit), np.where(failed, visit, np.inf))
    assert rows.share_up_to(visit) == pytest.approx(isotonic_regression(failed).x, abs=0.01)


@pytest.mark.parametrize("p", [0.1, 0.5, 0.9, 0.99])
def test_limits_are_the_usual_order_statistics(p):
    x = np.random.default_rng(3).normal(size=200)
    expected = stats.quantile_test(x, p=p).confidence_interval(0.95)
    limits = own(x).quantile_limits(p, np.array([0.025, 0.975]))
    assert limits.tolist() == [expected.low, np.inf if np.isnan(expected.high) else expected.high]


def test_thinning_and_quadrature_nodes_err_by_less_than_chance():
    x = np.random.default_rng(4).lognormal(size=400_000)
    p = np.array([0.0003, 0.1234, 0.5021, 0.99, 0.9993])
    streamed = Empirical.of(make_sample(Summary.of(x).bounded(1024)))
    for rows in (own(x).thinned(), streamed.thinned()):
        assert len(rows.x) < 1500
        reached = (x[:, None] <= rows.quantile(p)).mean(0)
        assert (np.abs(reached - p) < 0.3 * np.sqrt(p * (1 - p) / len(x))).all()


def test_the_record_holds_everything():
    rows = own(np.random.default_rng(5).normal(size=3000)).thinned()
    assert Empirical.from_record(rows.record()).record() == rows.record()


@pytest.mark.parametrize(
    "damage", [{"x": [3, 2, 1]}, {"cdf": [0.5, 0.2, 1]}, {"exposure": 0}, {"step": "a"}, {"x": []}, {"window": [0]}]
)
def test_a_damaged_record_is_refused(damage):
    with pytest.raises(MdlselError, match="damaged"):
        Empirical.from_record(own(np.array([1.0, 2, 4])).record() | damage)
