"""Ranking joint laws: published fits, verdicts, and awkward columns."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
from scipy import optimize, stats

from mdlsel import MdlselError
from mdlsel.engine.arguments import data_of
from mdlsel.engine.joint import select_joint
from mdlsel.engine.joint.rows import prepare
from mdlsel.engine.settings import Settings

REAL = Path(__file__).parents[2] / "shared" / "realdata"
COV = np.array([[1, 0.6], [0.6, 1]])


def select(x, *families, marginals="normal", weights=None, resolution=None, **settings):
    """Naming the marginals saves most of the time."""
    columns = data_of(None, {"joint": x, "weights": weights, "resolution": resolution})
    return select_joint(columns, Settings(families, **settings), marginals)


def normal(n, seed=0, cov=COV):
    return np.random.default_rng(seed).multivariate_normal(np.zeros(len(cov)), cov, n)


def codes(ranking):
    return [note.code for note in ranking.notes]


@pytest.mark.skipif(not REAL.exists(), reason="the published data are not at hand")
@pytest.mark.parametrize(("case", "name"), [("both_2", "normal-mixture-2"), ("both_3_equal", "tied-normal-mixture-3")])
def test_old_faithful(case, name):
    answers = json.loads((REAL / "answers.json").read_text())
    cases = answers if isinstance(answers, list) else next(v for v in answers.values() if isinstance(v, list))
    expected = next(each for each in cases if each["id"] == f"faithful/{case}")
    model = select(np.loadtxt(REAL / "faithful.csv", delimiter=",", skiprows=1), resolution=0)[name]
    assert model.loglik == pytest.approx(expected["loglik"], abs=0.001) and model.k == expected["k"]
    for found, known in zip(model.extra["components"], expected["params"]["components"], strict=True):
        assert found["mean"] == pytest.approx(known["mean"], rel=1e-3)
        assert np.array(found["cov"]) == pytest.approx(np.array(known["cov"]), rel=0.01)


def test_the_normal_has_the_textbook_estimates_and_errors():
    x = normal(400) * [2, 30] + [5, -100]
    model, sd, rho = select(x, "normal")["normal"], x.std(0), np.corrcoef(x.T)[0, 1]
    assert list(model.params.values()) == pytest.approx([*x.mean(0), *sd, rho])
    errors = [*sd / 20, *sd / math.sqrt(800), (1 - rho**2) / 20]
    assert list(model.std_errors.values()) == pytest.approx(errors, rel=1e-3)
    assert getattr(stats, model.scipy[0])(**model.scipy[1]).logpdf(x).sum() == pytest.approx(model.loglik)
    own = [(x <= point).all(1).mean() for point in x[:60]]
    distances = np.abs(stats.multivariate_normal(**model.scipy[1]).cdf(x[:60]) - own)
    assert model.max_cdf_error == pytest.approx(distances.max(), abs=0.025)


def test_the_t_is_at_its_maximum():
    x = stats.multivariate_t([1, 2], COV, 3).rvs(500, random_state=0)
    ranking = select(x)
    model = ranking.best
    assert model.name == "student-t" and ranking.verdict == "adequate"

    def loss(t):
        root = np.array([[t[2], 0], [t[3], t[4]]])
        return -stats.multivariate_t(t[:2], root @ root.T, np.exp(t[5])).logpdf(x).sum()

    assert -optimize.minimize(loss, [1, 2, 1, 0.6, 0.8, 1]).fun == pytest.approx(model.loglik, abs=0.002)
    assert getattr(stats, model.scipy[0])(**model.scipy[1]).logpdf(x).sum() == pytest.approx(model.loglik)


def test_the_search_finds_a_copula_its_marginals_and_independence():
    u = stats.norm.cdf(normal(1500))
    x = np.column_stack([stats.expon.ppf(u[:, 0]), stats.poisson(2).ppf(u[:, 1])])
    ranking = select(x, marginals=())
    assert ranking.best.name == "gaussian-copula" and ranking.verdict == "adequate"
    assert [each["name"] for each in ranking.best.extra["marginals"]] == ["exponential", "poisson"]
    assert ranking.best.params["correlation[x1,x2]"] == pytest.approx(0.6, abs=0.04)
    x[:, 0] = x[::-1, 0]
    best = select(x, marginals=["x1=exponential", "x2=poisson"]).best
    alone = stats.expon(0, x[:, 0].mean()).logpdf(x[:, 0]).sum() + stats.poisson(x[:, 1].mean()).logpmf(x[:, 1]).sum()
    assert best.name == "independent" and best.loglik == pytest.approx(alone, abs=0.01)


def test_rounding_is_undone():
    x = np.round(normal(20_000) * 0.6)
    ranking = select(x, "normal")
    assert ranking.data["resolution"] == [1, 1] and ranking.verdict == "adequate"
    assert list(ranking["normal"].params.values()) == pytest.approx([0, 0, 0.6, 0.6, 0.6], abs=0.015)
    coarser = select(normal(20_000) * 0.6, "normal", resolution=1)
    assert coarser["normal"].total_bits == pytest.approx(ranking["normal"].total_bits) and "rounded" in codes(coarser)


def test_uniform_marginals_survive_rows_on_their_edges():
    ranking = select(stats.norm.cdf(normal(600)), marginals="uniform")
    assert ranking.best.name == "gaussian-copula"
    assert ranking.best.params["correlation[x1,x2]"] == pytest.approx(0.6, abs=0.06)


@pytest.mark.parametrize("d", [2, 4, 5])
def test_model_0_passes_the_truth_and_names_a_bend(d):
    x = normal(800, cov=np.eye(d))
    assert select(x, "normal").verdict == "adequate"
    x[:, 1] += 0.35 * x[:, 0] ** 2
    ranking = select(x, "normal", benchmark="polynomial")
    assert ranking.verdict == "poor" and ranking.misfit[0].degrees == {"x1": 2, "x2": 1}


def test_model_0_sees_what_no_pair_of_columns_shows():
    x = normal(500, cov=np.eye(3))
    x[:, 2] = np.copysign(x[:, 2], x[:, 0] * x[:, 1])
    ranking = select(x, "normal", "independent", "gaussian-copula")
    assert ranking.verdict == "poor" and ranking.misfit[0].degrees == {"x1": 1, "x2": 1, "x3": 1}


def test_the_papers_estimator_finds_order_2_for_a_normal():
    ranking = select(normal(1000), "normal", benchmark="moments", criterion="bic")
    assert ranking.model0.params == {"order": 2, "terms": 5} and ranking.verdict == "adequate"
    assert ranking.model0.loglik == pytest.approx(ranking["normal"].loglik, abs=3)


@pytest.mark.parametrize("criterion", ["mdl", "bic", "aicc", "two-part"])
def test_every_model_reports_its_own_laws_likelihood(criterion):
    x = np.round(np.exp(normal(300) / 3) * [4, 20]) / [1, 10]
    ranking = select(x, marginals="gamma", criterion=criterion)
    assert sum(model.posterior for model in ranking.models) == pytest.approx(1)
    for model in ranking.models:
        assert model.distribution.loglik(x).sum() == pytest.approx(model.loglik)
        assert model.distribution.surprise_bits(x).sum() == pytest.approx(model.data_bits)
    if criterion == "bic":
        assert ranking["normal"].model_bits == pytest.approx(2.5 * math.log2(300) + math.log2(len(ranking.models)))
    if criterion == "two-part":
        values = [float(f"{value:.12g}") for value in ranking["normal"].params.values()]
        assert sum(value == round(value, 2) for value in values) >= 4


def test_order_units_and_weights_change_nothing():
    x, w = np.exp(normal(150) / 2), np.random.default_rng(0).integers(0, 3, 150)

    def behind(rows, **options):
        ranking = select(rows, marginals=("gamma", "lognormal"), resolution=0, **options)
        return {model.name: model.total_bits - ranking.best.total_bits for model in ranking.models}

    plain = behind(np.repeat(x, w, 0))
    assert behind(x, weights=w) == pytest.approx(plain, abs=1e-6)
    assert behind(np.repeat(x, w, 0)[::-1, ::-1] * [1e-30, 1e40]) == pytest.approx(plain, abs=0.05)


def test_many_rows_are_all_used():
    x = stats.multivariate_t([0, 0], COV, 5).rvs(25_000, random_state=0)
    model = select(x, "student-t").best
    assert model.name == "student-t" and model.distribution.logpdf(x).sum() == pytest.approx(model.loglik)
    assert 0 < model.loglik - stats.multivariate_t([0, 0], COV, 5).logpdf(x).sum() < 12


def test_missing_cells_and_few_rows_get_notes():
    x = normal(30)
    x[:3, 1] = np.nan
    ranking = select(x)
    assert (ranking.data["n"], ranking.data["missing"]) == (27, 3)
    assert {"missing", "inconclusive"} <= set(codes(ranking))


def test_a_far_row_is_not_taken_for_collinearity():
    x = normal(200)
    x[0] = 1e9
    assert select(x).best_family.name == "student-t"


def test_computed_columns_and_ties_get_notes():
    x = normal(200)

    def notes(*columns, **options):
        return [note.code for note in prepare(data_of(None, {"joint": np.column_stack(columns), **options})).notes]

    assert notes(np.round(x, 2), np.round(x.sum(1), 2)) == notes(x, np.exp(-x[:, 1])) == ["collinear"]
    assert notes(np.maximum(x, 0), resolution=0) == ["ties", "ties"]
    assert notes(np.round(x, 1)) == []


@pytest.mark.parametrize(
    ("third", "message"),
    [
        (lambda x: 0 * x[:, 0] + 7, "'x3' is constant at 7"),
        (lambda x: 3 - 2 * x[:, 1], "'x3' is a linear function of 'x2', so"),
        (lambda x: x.sum(1), "'x3' is a linear function of 'x1' and 'x2'"),
        (lambda x: np.nan * x[:, 0], "'x3' is empty in every row"),
        (lambda x: normal(50, 1, np.eye(4)), "at most 5 columns, not 6"),
    ],
)
def test_columns_without_a_joint_density_are_refused(third, message):
    x = normal(50)
    with pytest.raises(MdlselError, match=message):
        select(np.column_stack([x, third(x)]))


def test_a_marginal_that_the_rows_rule_out_is_a_reason():
    ranking = select(normal(100), "independent", marginals="lognormal")
    assert ranking.verdict == "poor" and "no named family suits" in ranking.skipped[0].reason
