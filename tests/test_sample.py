"""The resolution, the summary, repeated values and dependence."""

import numpy as np
import pytest
from fits import R, sample_of
from pytest import approx
from scipy import stats

from mdlsel.messages import MdlselError
from mdlsel.sample.sample import make_sample
from mdlsel.sample.summary import Collector, Summary


@pytest.mark.parametrize(
    ("step", "offset"),
    [(1, 0), (0.1, 0), (0.254, 0), (0.5, 0.25), (1 / 60, 0), (5, 2), (1e-9, 0), (1e6, 0), (0.01, 1e6)],
)
@pytest.mark.parametrize("n", [60, 5000])
def test_resolution(step, offset, n):
    assert sample_of(offset + step * R(n).poisson(40, n)).step == approx(step, rel=1e-6)


def test_resolution_of_single_precision():
    assert sample_of(R(0).normal(20, 3, 500).round(2).astype(np.float32)).step == 0.01


@pytest.mark.parametrize("scale", [1e-200, 1, 1e9, 1e200])
def test_unrounded_values_have_no_resolution(scale):
    assert sample_of(scale * R(0).normal(size=300)).step == 0


def test_a_few_values_are_weak_evidence_for_a_coarse_step():
    assert sample_of([10, 14, 10, 18]).step == 1


def test_one_fine_value_among_many_sets_the_resolution():
    assert sample_of(np.append(R(0).integers(0, 10**5, 10**5), 777.5)).step == 0.5


def test_a_coarser_resolution_rounds():
    sample = sample_of([0.4, 0.6, 1.49, 2.5], resolution=1)
    assert (sample.fine.x.tolist(), sample.fine.w.tolist()) == ([0, 1, 3], [1, 2, 1])


@pytest.mark.parametrize("law", [stats.gamma(0.5), stats.lognorm(2), stats.cauchy(), stats.laplace()])
@pytest.mark.parametrize("batch_rows", [1 << 21, 1 << 14])
def test_summary_keeps_the_likelihood(law, batch_rows):
    x, collector = law.rvs(200_000, random_state=R(1)), Collector(batch_rows)
    for part in np.array_split(np.sort(x) if batch_rows < len(x) else x, 7):
        collector.add(part)
    cells = make_sample(collector.finish()).fine
    assert len(cells.x) < 5000
    assert cells.n == approx(len(x))
    assert cells.w @ law.logpdf(cells.x) == approx(law.logpdf(x).sum(), abs=0.02)


def test_a_stream_keeps_its_lattice_and_masses():
    r, collector = R(2), Collector(1 << 13)
    collector.add(np.where(r.random(100_000) < 0.02, 7.125, r.normal(10, 3, 100_000).round(4)))
    sample = make_sample(collector.finish())
    assert (sample.step, sample.masses) == (1e-4, (7.125,))


@pytest.mark.parametrize("seed", range(20))
def test_smooth_data_have_neither_masses_nor_heaps(seed):
    r = R(seed)
    x = [r.gamma(2, 20, 2000).round(), r.poisson(3, 500), r.normal(0, 1, 5000).round(2), r.geometric(0.05, 900)][
        seed % 4
    ]
    sample = sample_of(x)
    assert (sample.masses, sample.heaping) == ((), 0)


def test_effective_size_of_an_autoregression():
    noise, x = R(3).normal(size=20_000), np.zeros(20_000)
    for i in range(1, len(x)):
        x[i] = 0.8 * x[i - 1] + noise[i]
    assert sample_of(x, serial=True).inflation == approx(1.8 / 0.2, rel=0.25)
    assert sample_of(noise, serial=True).inflation == approx(1, abs=0.15)


@pytest.mark.parametrize(
    ("x", "options", "cause"),
    [
        ([1, 2], {}, "too few rows"),
        ([np.nan] * 4, {}, "no numbers"),
        ([1, 2, 3], {"truncate": (1.5, 9)}, "outside the limits of --truncate"),
        ([1, 2, 3], {"bounds": (0, 2)}, "outside the limits of --bounds"),
        ([1, 2, 3], {"high": [np.inf] * 3}, "censored on the same side"),
    ],
)
def test_refusals_name_the_cause(x, options, cause):
    with pytest.raises(MdlselError, match=cause):
        sample_of(x, **options)


def test_summaries_merge_exactly_while_small():
    x = R(4).normal(size=300).round(1)
    whole, merged = Summary.of(x).exact, Summary.merge([Summary.of(x[:100]), Summary.of(x[100:])]).exact
    assert (whole.x.tolist(), whole.w.tolist()) == (merged.x.tolist(), merged.w.tolist())


@pytest.mark.parametrize(
    ("factor", "offset", "digits"), [(5 / 9, -160 / 9, 1), (0.254, 0, 1), (2.54, 0, 0), (0.4536, 0, 1)]
)
def test_values_rounded_again_after_a_change_of_units(factor, offset, digits):
    sample = sample_of((R(5).normal(70, 12, 2000).round() * factor + offset).round(digits))
    assert sample.step == approx(factor, rel=2e-3)
    assert not sample.whole


def test_sparse_ties_suggest_no_coarser_step():
    for seed in range(200):
        r = R(seed)
        assert sample_of(r.choice(r.integers(0, r.choice([300, 5000]), r.integers(12, 30)), 100)).step == 1
