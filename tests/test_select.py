"""Properties that every ranking has."""

import json
import math

import numpy as np
import pytest
from fits import R, rank
from pytest import approx
from scipy import stats

from mdlsel.coding.index import CANDIDATES_BITS, MODEL_0_BITS
from mdlsel.engine.lineup import IndexCode, lineup
from mdlsel.families.catalogue import CATALOGUE
from mdlsel.messages import MdlselError


def lengths(ranking):
    return {model.name: model.total_bits for model in ranking.models}


def test_every_candidate_has_an_outcome():
    ranking = rank(R(0).gamma(3, 1, 200))
    names = [model.name for model in ranking.models] + [each.name for each in ranking.skipped]
    assert len(names) == len(set(names))
    assert set(CATALOGUE) | {"model0", "normal-mixture-2", "lognormal-mixture-2"} <= set(names)
    assert sum(model.posterior for model in ranking.models) == approx(1)
    assert list(lengths(ranking).values()) == sorted(lengths(ranking).values())


@pytest.mark.parametrize(
    ("criterion", "nats"),
    [("bic", lambda k: k / 2 * math.log(80)), ("aic", lambda k: k), ("aicc", lambda k: k * 80 / (79 - k))],
)
def test_classical_criteria(criterion, nats):
    x = R(1).gamma(3, 1, 80)
    ranking = rank(x, "exponential", "normal", criterion=criterion)
    expected = [
        nats(1) - stats.expon.logpdf(x, 0, x.mean()).sum(),
        nats(2) - stats.norm.logpdf(x, x.mean(), x.std()).sum(),
    ]
    found = [ranking[name].total_bits for name in ("exponential", "normal")]
    assert found == approx(np.array(expected) / math.log(2) + math.log2(3))


@pytest.mark.parametrize("counts", [0, 0.5, 4, 32])
def test_the_index_code_meets_krafts_inequality(counts):
    entries = lineup(())
    code, total = IndexCode(entries, counts), 0.0
    for entry in entries.entries:
        if entry.weight(counts):
            total += sum(2 ** -code.bits(entry, size) for size in ([None] if entry.family else range(2, 2000)))
    assert 0.99 < total * 2**-CANDIDATES_BITS + 2**-MODEL_0_BITS <= 1 + 1e-12


@pytest.mark.parametrize("digits", [1, 12])
def test_largest_cdf_error_is_kolmogorovs(digits):
    x = R(2).weibull(1.5, 3000).round(digits)
    ranking = rank(x, "normal", "gamma", "laplace", "weibull", resolution=0.1 if digits == 1 else 0)
    for model in ranking.models:
        if digits == 1:
            edges = np.arange(-0.05, x.max() + 0.1, 0.1)
            expected = np.abs(model.distribution.cdf(edges) - (x[:, None] < edges).mean(0)).max()
        else:
            expected = stats.kstest(x, model.distribution.cdf).statistic
        assert model.max_cdf_error == approx(expected, abs=1e-9), model.name


@pytest.mark.parametrize("seed", range(3))
def test_order_and_weights_change_nothing(seed):
    r = R(seed)
    x = [r.poisson(5, 400), r.lognormal(0, 1, 400).round(1), r.normal(size=150).repeat(2)][seed]
    distinct, counts = np.unique(x, return_counts=True)
    assert lengths(rank(x)) == lengths(rank(r.permutation(x))) == lengths(rank(distinct, weights=counts))


def test_a_binned_table_is_its_rounded_rows():
    x = R(3).gamma(6, 2, 600).round()
    distinct, counts = np.unique(x, return_counts=True)
    rows, table = rank(x, "gamma"), rank(distinct - 0.5, "gamma", high=distinct + 0.5, weights=counts)
    assert table["gamma"].params == approx(rows["gamma"].params, rel=1e-3)
    assert table["gamma"].data_bits == approx(rows["gamma"].data_bits, abs=1e-3)


@pytest.mark.parametrize(
    ("draw", "name"),
    [
        (lambda r: r.integers(1, 7, 500), "discrete-uniform"),
        (lambda r: r.random(300) < 0.3, "bernoulli"),
        (lambda r: r.poisson(4, 800) * (r.random(800) > 0.3), "zero-inflated-poisson"),
        (lambda r: (x := r.poisson(1.5, 1500))[x > 0], "zero-truncated-poisson"),
        (lambda r: (x := r.poisson(1.2, 4000))[(x > 0) | (r.random(4000) < 0.3)], "hurdle-poisson"),
        (lambda r: r.pareto(2, 3000), "lomax"),
    ],
)
def test_each_law_goes_by_one_name(draw, name):
    ranking = rank(draw(R(4)))
    assert ranking.best.name == name
    twins = [m.name for m in ranking.models if m.k == ranking.best.k and abs(m.loglik - ranking.best.loglik) < 1e-3]
    assert twins == [name] or name == "bernoulli"


def degenerate_table(r):
    n = int(r.choice([3, 4, 12, 60]))
    wide = 10 ** r.uniform(-300, 300, n)
    plain = [r.normal(size=n), r.integers(0, 2, n), r.choice(r.normal(size=2), n), np.r_[r.normal(size=n - 1), 1e12]]
    moved = plain[r.integers(4)] * r.choice([1, 1e-300, 1e280, -7]) + r.choice([0, 0, 1e9, 1])
    x = [wide, wide * r.choice([-1, 1], n), moved, moved, moved][r.integers(5)]
    options = [
        {},
        {},
        {"resolution": 0},
        {"high": np.where(r.random(n) < 0.6, x, np.inf)},
        {"weights": r.choice([1, 1e6], n)},
    ]
    return x, options[r.integers(5)]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(40))
def test_degenerate_tables_give_a_finite_answer(seed):
    x, options = degenerate_table(R(seed))
    try:
        ranking = rank(x, **options)
    except MdlselError as error:
        assert "censored" in str(error)
    else:
        json.dumps(ranking.record(), allow_nan=False)
        assert sum(model.posterior for model in ranking.models) == approx(1)


@pytest.mark.parametrize("seed", range(12))
def test_model_0_keeps_light_rows_possible_between_very_heavy_ones(seed):
    r = R(seed)
    x = [r.standard_cauchy(100).round(), r.lognormal(0, 3, 30).round(1), -r.poisson(1e6, 12)][seed % 3]
    ranking = rank(x, weights=r.choice([0.5, 1, 3, 1e8], len(x)))
    assert ranking.model0.total_bits < ranking.best_family.total_bits + 10


@pytest.mark.parametrize("ends_at", [8.0, 8.5])
def test_a_study_that_ends_within_a_cell(ends_at):
    x = R(5).exponential(6, 4000)
    recorded = np.minimum(x.round(), 8)
    ranking = rank(recorded, "exponential", high=np.where(x < ends_at, recorded, np.inf))
    assert (ranking.verdict, ranking.best.params["scale"]) == ("adequate", approx(6, rel=0.04))


def test_a_censored_count_exceeds_its_value():
    r = R(6)
    x, limit = r.geometric(0.2, 4000), r.integers(1, 12, 4000)
    seen = np.minimum(x, limit)
    best = rank(seen, "zero-truncated-geometric", high=np.where(x <= limit, seen, np.inf)).best_candidate
    assert best.params["p"] == approx((x <= limit).sum() / seen.sum(), rel=0.01)


def test_bins_that_include_both_ends():
    x = R(7).poisson(5, 3000)
    counts = np.bincount(np.minimum(x // 2, 5))
    ranking = rank([0, 2, 4, 6, 8, 10], high=[1, 3, 5, 7, 9, np.inf], weights=counts)
    assert (ranking.best.name, ranking.best.params["mean"]) == ("poisson", approx(x.mean(), abs=0.03))
    ages = R(7).normal(45, 9, 5000).round()
    tens, counts = np.unique(ages // 10 * 10, return_counts=True)
    ranking = rank(tens, "normal", high=tens + 9, weights=counts)
    assert (ranking.verdict, ranking.best.params["mean"]) == ("adequate", approx(ages.mean(), abs=0.15))


@pytest.mark.parametrize("seed", range(4))
def test_scipy_confirms_every_likely_fit(seed):
    x = R(seed).gumbel(10, 2, 300)
    for model in rank(x).models:
        if model.scipy and model.posterior > 1e-6:
            law = getattr(stats, model.scipy[0])(**model.scipy[1])
            assert law.logpdf(x).sum() == approx(model.loglik, abs=1e-3), model.name


@pytest.mark.parametrize("cut_first", [True, False])
def test_truncation_before_or_after_rounding(cut_first):
    z = R(8).normal(50, 10, 30_000)
    seen = z if cut_first else z.round()
    ranking = rank(z[(seen >= 45) & (seen <= 62)].round(), "normal", truncate=(45, 62))
    assert ranking.verdict == "adequate"
    assert list(ranking.best.params.values()) == approx([50, 10], abs=0.6)


@pytest.mark.parametrize("seed", range(5))
def test_random_censoring_of_coarse_times(seed):
    x, limit = R(seed).exponential(5, 3000), R(seed + 9).uniform(0, 10, 3000)
    seen = np.minimum(x, limit).round()
    assert rank(seen, "exponential", high=np.where(x < limit, seen, np.inf)).verdict == "adequate"
