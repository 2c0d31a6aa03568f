"""The bootstrap tests, against scipy's statistics and the published tables."""

import numpy as np
import pytest
from scipy import stats

import mdlsel
from mdlsel.engine.goodness.classical import bootstrap
from mdlsel.engine.goodness.replicas import replicas_of
from mdlsel.engine.models import model_of
from mdlsel.engine.questions import Checks
from mdlsel.families.catalogue import CATALOGUE
from mdlsel.fitting.batch import Batch, maximise_each
from mdlsel.fitting.parametric import fit_family
from mdlsel.messages import MdlselError
from mdlsel.sample.sample import make_sample
from mdlsel.sample.summary import Summary

R = np.random.default_rng


def run(x, family, **options):
    return mdlsel.goodness_of_fit(x, families=family, tests=True, **options).tests


def p_values(family, draws, seed, *ends, **reading):
    sample = make_sample(Summary.of(*ends), **reading)
    model = model_of(fit_family(CATALOGUE[family], sample), 0, sample)
    return [test.p_value for test in bootstrap(model, sample, Checks(draws=draws, seed=seed))]


def test_a_stated_law_has_the_tabled_p_values():
    x = R(0).normal(0.1, 1, 150)
    ks, cvm, _ = run(x, "normal(mean=0,sd=1)", draws=4000)
    for ours, theirs in ((ks, stats.kstest(x, "norm")), (cvm, stats.cramervonmises(x, "norm"))):
        assert ours.statistic == pytest.approx(theirs.statistic)
        assert ours.p_value == pytest.approx(theirs.pvalue, abs=0.025)


@pytest.mark.parametrize(("family", "law"), [("gumbel", stats.gumbel_r), ("laplace", stats.laplace)])
def test_a_fitted_law_has_scipys_p_values(family, law):
    x = law.rvs(size=81, random_state=1)
    theirs, ours = stats.goodness_of_fit(law, x, n_mc_samples=399, rng=0), run(x, family, draws=399)[2]
    assert ours.statistic == pytest.approx(theirs.statistic, rel=0.01)
    assert ours.p_value == pytest.approx(theirs.pvalue, abs=0.1)


def test_many_rows_in_cells_give_nearly_the_textbook_statistics():
    x = R(2).normal(size=50_000)
    _, cvm, ad = run(x, "normal", draws=19)
    assert cvm.statistic == pytest.approx(stats.cramervonmises(x, "norm", stats.norm.fit(x)).statistic, rel=0.03)
    assert ad.statistic == pytest.approx(stats.goodness_of_fit(stats.norm, x, n_mc_samples=1).statistic, rel=0.03)


@pytest.mark.parametrize(
    "law", [CATALOGUE["weibull"](1.5, 3), CATALOGUE["student-t"](4, 1, 2), CATALOGUE["burr"](2, 2, 1)]
)
def test_the_joint_search_reaches_each_maximum(law):
    sample = make_sample(Summary.of(law.rvs(200, 0)))
    batch = Batch.around(law.family, [law], [1.0], sample.spread)
    data = replicas_of(sample, law, batch).draw(12, R(3))

    def objective(t, rows):
        return batch.log_density(data[rows], t).sum(1)

    with np.errstate(all="ignore"):
        t, done = maximise_each(objective, 12, batch.centre, 50 * np.eye(len(batch.centre)))
    best = [fit_family(law.family, make_sample(Summary.of(x))).loglik for x in data]
    assert done.all()
    assert objective(t, np.arange(12)) == pytest.approx(best, abs=0.05)


def censored(rng):
    life, end = rng.weibull(1.5, 100), rng.uniform(0.2, 2, 100)
    return np.minimum(life, end), np.where(life < end, life, np.inf)


@pytest.mark.parametrize(
    ("family", "draw", "reading"),
    [
        ("normal", lambda rng: [rng.normal(size=200).round()], {}),
        ("poisson", lambda rng: [rng.poisson(2, 100).astype(float)], {}),
        ("normal", lambda rng: [(z := rng.normal(size=150))[z > -1]], {"truncate": (-1, np.inf)}),
        ("weibull", censored, {}),
    ],
    ids=["rounded", "counts", "truncated", "censored"],
)
def test_p_values_of_true_laws_are_uniform(family, draw, reading):
    found = [p_values(family, 19, seed, *draw(R([4, seed])), **reading) for seed in range(60)]
    assert np.mean(found, axis=0) == pytest.approx(0.525, abs=0.11)


def test_refitting_gives_the_kolmogorov_smirnov_test_its_power():
    rows = R(23).gamma(8, 1, (200, 100))
    assert np.mean([p_values("normal", 99, i, x)[0] <= 0.05 for i, x in enumerate(rows)]) == pytest.approx(
        0.4, abs=0.08
    )


def test_mixtures_and_point_masses_are_tested():
    rng = R(5)
    x = rng.normal(size=300) + 5 * (rng.random(300) < 0.4)
    assert min(test.p_value for test in run(x, "normal-mixture-2", draws=99)) > 0.05
    assert max(test.p_value for test in run(np.exp(x / 2), "normal-mixture-2", draws=99)) <= 0.02
    zeros = rng.gamma(2, 3, 400).round(1) * (rng.random(400) > 0.3)
    assert min(test.p_value for test in run(zeros, "gamma+mass", draws=99)) > 0.05


def test_the_seed_alone_sets_the_p_values():
    x = R(6).gamma(3, 1, 60)
    assert run(x, "gamma", draws=99) == run(x, ["weibull", "gamma"], draws=99)[3:] != run(x, "gamma", draws=99, seed=1)


def test_rows_that_cannot_be_simulated_are_refused():
    x = np.cumsum(R(7).normal(size=200))
    for options, words in (({"serial": True}, "--serial"), ({"weights": np.full(200, 1.5)}, "whole numbers")):
        with pytest.raises(MdlselError, match=words):
            run(x, "normal", **options)
    with pytest.raises(MdlselError, match="interval-censored"):
        run(None, "normal", interval=(x, x + 1))
