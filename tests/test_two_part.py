"""`--criterion two-part`: rounded parameters, exact laws, and the λL and constrained estimators."""

import itertools
import math

import numpy as np
import pytest
from scipy import stats

import mdlsel
from mdlsel.coding.index import CANDIDATES_BITS
from mdlsel.coding.words import SIMPLE, is_simple, word


def two_part(values, **options):
    return mdlsel.select(values, criterion="two-part", **options)


def claims(model):
    return [each["equation"] for each in model.extra["exact"]]


def test_the_variance_root_two_is_found_and_the_mean_is_not_called_simple():
    result = two_part(np.random.default_rng(0).normal(0.7312894, 2**0.25, 10**6))
    best = result.best
    assert best.name == "normal"
    assert best.params["sd"] ** 2 == pytest.approx(math.sqrt(2), abs=1e-15)
    assert claims(best) == ["sd² = √2"]
    assert not is_simple(best.params["mean"])
    assert best.params["mean"] == pytest.approx(0.7312894, abs=0.005)
    assert any(note.code == "exact" and "sd² = √2" in note.message for note in result.notes)


def test_false_discoveries_become_rare():
    rng, counts = np.random.default_rng(1), []
    for n in (100, 10**8):  # a table of frequencies stands for the rows
        x = np.arange(60.0)
        tables = [rng.multinomial(n, stats.poisson.pmf(x, mean)) for mean in rng.uniform(0.5, 5, 8)]
        models = [two_part(x, weights=w, families="poisson", benchmark="moments")["poisson"] for w in tables]
        counts.append(sum(is_simple(model.params["mean"]) for model in models))
        assert not any(map(claims, models))
    assert counts[0] > 4
    assert counts[1] == 0


def test_parameters_get_more_digits_with_more_rows():
    x = np.random.default_rng(2).exponential(7.38906, 10**6)
    texts = [two_part(x[:n], families="exponential").best_family.extra["written"]["scale"] for n in (30, 10**6)]
    assert len(texts[0]) == 1
    assert 3 <= len(texts[1]) <= 5


@pytest.mark.parametrize("seed", range(4))
def test_the_search_finds_what_trying_every_word_finds(seed):
    rng = np.random.default_rng(seed)
    x = rng.gamma(rng.uniform(1.5, 6), rng.uniform(0.5, 3), 400)
    values = sorted({*SIMPLE, *np.round(np.arange(0.3, 1, 0.01), 2), *np.round(np.arange(1, 9, 0.05), 2)})
    totals = {}
    for shape, scale in itertools.product(map(float, values), repeat=2):
        loglik = (
            (shape - 1) * np.log(x).sum() - x.sum() / scale - len(x) * (math.lgamma(shape) + shape * math.log(scale))
        )
        totals[shape, scale] = word(shape, "positive").bits + word(scale, "positive").bits - loglik / math.log(2)
    found = two_part(x, families="gamma")["gamma"]
    assert found.total_bits == pytest.approx(CANDIDATES_BITS + min(totals.values()), abs=1e-6)


def test_the_data_are_coded_with_the_rounded_parameters():
    x = np.random.default_rng(3).weibull(1.7, 500) * 4.2
    for model in two_part(x).models:
        assert model.loglik == pytest.approx(model.distribution.logpdf(x).sum(), abs=1e-6), model.name
        if model.scipy and model.posterior > 1e-6:
            law = getattr(stats, model.scipy[0])(**model.scipy[1])
            assert model.loglik == pytest.approx(law.logpdf(x).sum(), abs=1e-6), model.name


def test_a_laws_word_does_not_depend_on_the_data():
    rng = np.random.default_rng(4)
    found = [two_part(rng.poisson(3, n))["poisson"] for n in (300, 100_000)]
    assert found[0].params == found[1].params == {"mean": 3}
    assert found[0].model_bits == found[1].model_bits


@pytest.mark.parametrize(
    ("draw", "name", "params"),
    [
        (lambda r: r.uniform(2, 7.3, 2000), "uniform", {"low": 2, "high": 7.3}),
        (lambda r: r.laplace(1 / 3, 2, 50_000), "laplace", {"location": 1 / 3, "scale": 2}),
        (lambda r: r.binomial(20, 1 / 3, 20_000), "binomial", {"n": 20, "p": 1 / 3}),
        (lambda r: 1e200 * r.gamma(3, size=1000), "gamma", {"shape": 3, "scale": 1e200}),
        (
            lambda r: np.append(np.zeros(200), r.gamma(2, 3, 800).round(2)),
            "gamma+mass",
            {"shape": 2, "scale": 3, "mass": 0.2, "mass_at": 0},
        ),
        (
            lambda r: np.append(r.normal(0, 1, 3000), r.normal(4, 0.5, 1000)),
            "normal-mixture-2",
            {"weight1": 0.75, "mean1": 0, "sd1": 1, "weight2": 0.25, "mean2": 4, "sd2": 0.5},
        ),
    ],
)
def test_exact_laws_are_discovered(draw, name, params):
    best = two_part(draw(np.random.default_rng(5))).best
    assert (best.name, best.params) == (name, params)


def test_censored_truncated_and_bounded_rows():
    x = np.random.default_rng(6).weibull(2, 10_000) * 10
    censored = two_part(np.minimum(x, 9), event=x < 9, families="weibull").best
    truncated = two_part(x[x > 5], truncate=(5, None), families="weibull").best
    assert censored.params == truncated.params == {"shape": 2, "scale": 10}
    bounded = two_part(10 + 5 * np.random.default_rng(6).beta(2, 3, 2000), bounds=(10, 15), families="beta").best
    assert (bounded.params, bounded.distribution.support()) == ({"a": 2, "b": 3}, (10, 15))


def test_set_parameters_cost_nothing():
    x = np.random.default_rng(7).gamma(2.37, 3, 1000)
    held = two_part(x, families="gamma(shape=2.37)").best
    assert held.params == {"shape": 2.37, "scale": 3}
    assert held.model_bits == pytest.approx(CANDIDATES_BITS + word(3.0, "positive").bits)
    assert two_part(x, families="gamma(2.37,3)").best.model_bits == pytest.approx(CANDIDATES_BITS)


@pytest.mark.parametrize("benchmark", ["auto", "moments", "polynomial", "spline", "trigonometric", "histogram"])
def test_model_0_exposes_a_wrong_family_with_coefficients_on_a_grid(benchmark):
    rng = np.random.default_rng(8)
    x = np.append(rng.normal(-2, 1, 1500), rng.normal(2, 1, 1500))
    result = two_part(x, families="normal", benchmark=benchmark)
    assert result.verdict == "poor"
    thetas = [value for name, value in result.model0.params.items() if name.startswith("theta")]
    assert thetas and all((value * 256).is_integer() for value in thetas)
    assert result.model0.distribution.cdf(0) == pytest.approx(0.5, abs=0.05)


def test_the_penalty_multiplies_the_word_and_coarsens_the_estimate():
    x = np.random.default_rng(9).gamma(1.37, 2.6, 3000)
    plain, heavy = (two_part(x, families=["gamma", "exponential"], penalty=penalty).best for penalty in (1, 20))
    assert (plain.name, heavy.name) == ("gamma", "exponential")
    assert heavy.model_bits == pytest.approx(20 * heavy.extra["word_bits"])


def test_the_constrained_estimate_keeps_within_twice_the_word_of_the_penalised_one():
    x = np.random.default_rng(9).gamma(1.37, 2.6, 3000)
    options = {"families": ["gamma", "exponential"]}
    plain, heavy = two_part(x, **options).best, two_part(x, penalty=50, **options).best
    constrained = two_part(x, penalty=50, constrained=True, **options).best
    assert constrained.model_bits == constrained.extra["word_bits"] <= 2 * heavy.extra["word_bits"] < plain.model_bits
    assert plain.total_bits < constrained.total_bits <= heavy.extra["word_bits"] + heavy.data_bits
    assert two_part(x, constrained=True, **options).best.params == plain.params


def test_a_few_rows_claim_nothing():
    assert not claims(two_part(np.random.default_rng(10).normal(size=8)).best)


def test_the_commands_take_the_criterion(cli, tmp_path):
    np.savetxt(tmp_path / "x.csv", np.random.default_rng(11).gamma(2, 1 / 3, 100_000), header="x", comments="")
    options = ("x.csv", "--criterion", "two-part", "-f", "gamma")
    shown = " ".join(cli("select", *options).stdout.split())
    assert "gamma(shape=2, scale=1/3)" in shown and "shape = 2 is simple" in shown
    median = cli("estimate", *options, "--quantiles", 0.5, "--json").records[0]["quantiles"][0]
    assert median["x"] == pytest.approx(stats.gamma(2, scale=1 / 3).median())
    assert cli("goodness-of-fit", *options).exit_code == 0
    assert cli("goodness-of-fit", *options[:-1], "normal", "--save", "m.json").exit_code == 1
    assert cli("estimate", *options[:-1], "model0", "--save", "m.json").exit_code == 0
    assert mdlsel.load(tmp_path / "m.json").distribution.median() == pytest.approx(median["x"], rel=0.03)
