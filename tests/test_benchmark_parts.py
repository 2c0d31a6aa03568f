"""The pieces of model 0 against independent answers."""

import numpy as np
import pytest
from scipy import integrate, interpolate, optimize, special, stats

from mdlsel.benchmark import features, members, references, search
from mdlsel.benchmark.anchors import Anchor
from mdlsel.benchmark.bases import BASES
from mdlsel.benchmark.dual import Tally, overlaps, solve_dual
from mdlsel.benchmark.grid import BASE, LEVELS, NODES, SCORES, tally
from mdlsel.benchmark.heaps import without_heaps
from mdlsel.benchmark.local import scan
from mdlsel.benchmark.scores import NO_SCORES
from mdlsel.benchmark.warp import Warped
from mdlsel.families.catalogue import CATALOGUE
from mdlsel.families.composite import Mixture, Point
from mdlsel.fitting.likelihood import log_likelihood
from mdlsel.sample.cells import Cells
from mdlsel.sample.sample import make_sample
from mdlsel.sample.summary import Summary

NORMAL = CATALOGUE["normal"](0, 1)
WAVE = 0.5 * np.sin(2 * SCORES) + 0.2 * np.abs(LEVELS)


@pytest.fixture(autouse=True)
def _infinities_are_expected():
    with np.errstate(all="ignore"):
        yield


@pytest.mark.parametrize("name", ["polynomial", "trigonometric"])
def test_global_bases_are_orthonormal(name):
    u, w = np.polynomial.legendre.leggauss(60)
    columns = np.column_stack([np.ones(60), BASES[name]((u + 1) / 2, 9)])
    np.testing.assert_allclose(columns.T * w / 2 @ columns, np.eye(10), atol=1e-12)


@pytest.mark.parametrize(("name", "degree"), [("spline", 3), ("histogram", 0)])
def test_local_bases_are_scipys_b_splines(name, degree):
    u = np.random.default_rng(0).random(50)
    knots = np.r_[[0] * degree, np.linspace(0, 1, 10 - degree), [1] * degree]
    expected = interpolate.BSpline.design_matrix(u, knots, degree).toarray()
    np.testing.assert_allclose(BASES[name](u, 8), expected[:, 1:], atol=1e-12)


def test_the_dual_solution_has_the_samples_means():
    rng = np.random.default_rng(1)
    rows, columns = Tally(np.full(30, 1 / 30), rng.poisson(9, 30).astype(float)), rng.normal(size=(30, 5))
    found = solve_dual(rows, columns, precision=1e-12, tolerance=1e-20)
    np.testing.assert_allclose(rows.tilted(found.tilt)[0] @ columns, rows.counts @ columns / rows.n, atol=1e-10)


def test_the_evidence_is_the_integral_over_the_prior():
    rows = tally(NORMAL, Cells(np.sort(np.random.default_rng(2).normal(0.2, 1, 200)), np.ones(200)))
    column = 0.3 * SCORES
    integral = integrate.quad(lambda b: np.exp(rows.gain(b * column)[0]) * stats.norm.pdf(b), -5, 5)[0]
    assert solve_dual(rows, column[:, None], tolerance=1e-9).evidence == pytest.approx(np.log(integral), abs=0.005)


def test_the_dual_solver_maximises_the_likelihood_of_cells():
    start, end, w = np.array([0, 2.5, 4, 11]), np.array([5, 9.5, 20, 20.0]), np.array([30, 9, 50, 4.0])
    base, columns = np.full(20, 0.05), BASES["polynomial"](np.linspace(0, 1, 20), 2)
    rows = Tally(base, np.arange(20.0) % 3, *overlaps(start, end, w, base))

    def loss(at):
        p = special.softmax(columns @ at)
        cells = np.diff(np.interp([start, end], np.arange(21), np.r_[0, np.cumsum(p)]), axis=0)[0]
        return at @ at / 2 - rows.counts @ np.log(p) - w @ np.log(cells)

    expected = optimize.minimize(loss, np.zeros(2)).x
    np.testing.assert_allclose(solve_dual(rows, columns, tolerance=1e-12).coefficients, expected, atol=1e-4)


def test_pooling_many_cells_leaves_the_score_exact():
    rng = np.random.default_rng(3)
    start = rng.uniform(0, 150, 4000)
    end, nodes = start + rng.uniform(2, 100, 4000), np.arange(NODES)
    cover = np.clip(np.minimum(end[:, None], nodes + 1) - np.maximum(start[:, None], nodes), 0, 1)
    pooled = Tally(BASE, np.zeros(NODES), *overlaps(start, end, np.ones(4000), BASE))
    assert len(pooled.weights) < 2500
    expected = Tally(BASE, np.zeros(NODES), cover, np.ones(4000)).completed(BASE)
    np.testing.assert_allclose(pooled.completed(BASE), expected, rtol=1e-5, atol=1e-8)


@pytest.mark.parametrize("step", [0.003, 0.02, 0.5])
def test_rounding_alone_leaves_no_trace_on_the_grid(step):
    x = np.arange(-round(9 / step), round(9 / step) + 1) * step
    w = np.exp(NORMAL.log_cells(x - step / 2, x + step / 2))
    body = np.abs(LEVELS) < 20
    np.testing.assert_allclose(tally(NORMAL, Cells(x, w, step)).completed(BASE)[body], BASE[body], rtol=0.25)
    np.testing.assert_allclose(tally(NORMAL, Cells(x, w, step)).completed(BASE) @ SCORES**2, BASE @ SCORES**2, 1e-4)


def test_the_grid_gives_the_likelihood_of_the_warped_law():
    x = np.sort(np.random.default_rng(4).normal(size=300))
    cells = Cells(x[:200], np.ones(200), 0.0, x[200:], np.full(100, np.inf), np.ones(100), np.array([[-4, np.inf]]))
    gain = log_likelihood(Warped(NORMAL, LEVELS, WAVE), cells) - log_likelihood(NORMAL, cells)
    assert tally(NORMAL, cells).gain(WAVE)[0] == pytest.approx(gain, abs=0.05)


def test_a_warp_without_a_tilt_is_its_reference():
    law, x = Warped(NORMAL, LEVELS, np.zeros(NODES)), np.array([-30, -8, -1, 0, 0.3, 7.6, 30])
    np.testing.assert_allclose(law.logpdf(x), stats.norm.logpdf(x), rtol=1e-12)
    np.testing.assert_allclose(law.logsf(x), stats.norm.logsf(x), rtol=1e-11)


ANCHORS = [
    Anchor(0.3, 0.4, low, high, 1.0, unit, normal)
    for low, high, unit in ((-np.inf, np.inf, 0), (-np.inf, np.inf, 2), (1, np.inf, 0), (-np.inf, 1, 0), (-1, 3, 0))
    for normal in (False, True)
]


@pytest.mark.parametrize("law", [*ANCHORS, Warped(NORMAL, LEVELS, WAVE)])
def test_density_cdf_and_quantiles_agree(law):
    p = np.array([1e-9, 1e-3, 0.2, 0.5, 0.9])
    np.testing.assert_allclose(law.cdf(law.ppf(p)), p, rtol=1e-8)
    np.testing.assert_allclose(law.sf(law.isf(p)), p, rtol=1e-8)
    x = np.linspace(*law.ppf([0.01, 0.9]), 20001)
    assert integrate.simpson(law.pdf(x), x=x) == pytest.approx(0.89, abs=1e-7)


def test_warped_masses_add_up():
    counts = Warped(CATALOGUE["poisson"](3.5), LEVELS, WAVE)
    k = np.arange(80)
    np.testing.assert_allclose(np.cumsum(counts.pmf(k)), counts.cdf(k), rtol=1e-9)
    np.testing.assert_array_equal(counts.ppf(counts.cdf(k[:12])), k[:12])
    law = Warped(Mixture((0.7, 0.3), (NORMAL, Point(1.0))), LEVELS, WAVE)
    x = np.linspace(-12, 1, 30001), np.linspace(1 + 1e-12, 12, 30001)
    assert law.atoms[1.0] + sum(integrate.trapezoid(law.pdf(each), each) for each in x) == pytest.approx(1, abs=1e-4)


def test_the_scan_prices_features_as_the_likelihood_does():
    rng = np.random.default_rng(5)
    rows = tally(NORMAL, Cells(np.sort(np.r_[rng.normal(size=380), rng.normal(1, 0.05, 20)]), np.ones(400)))
    setting, found = members.Setting(rows, NO_SCORES, "mdl", paid=True), features.dictionary()
    worths = scan(setting, setting.null).worths
    for feature in (int(worths.argmax()), 700, 900, 1100, len(worths) - 20):
        shape = found.shapes[feature].astype(float)
        small = stats.norm.ppf((np.arange(400) + 0.5) / 400) * features.SMALL_HEIGHT
        gains = [rows.gain(height * shape)[0] for height in features.HEIGHTS]
        gains.append(special.logsumexp([rows.gain(height * shape)[0] for height in small], b=1 / 400))
        expected = special.logsumexp(gains + found.log_height_priors[:, feature]) + found.log_priors[feature]
        assert worths[feature] == pytest.approx(expected, abs=0.05)


def test_the_list_meets_krafts_inequality():
    found = features.dictionary()
    assert np.exp(found.log_priors + found.log_height_priors).sum() == pytest.approx(1)
    smooth = sum(share for each in members.SMOOTH for _, share in each.sizes)
    assert smooth + search.ONE_FEATURE + 3 * search.GROWN + np.exp(-search.STAGE_NATS) <= 1
    assert references.CANDIDATE_SHARE + 5 * references.ANCHOR_SHARE + 2 * references.POWER_TAILED_SHARE <= 1


def test_heaps_become_intervals_and_no_row_is_lost():
    rng = np.random.default_rng(6)
    x = rng.normal(1000, 200, 20_000)
    sample = make_sample(Summary.of(np.where(rng.random(20_000) < 0.4, np.round(x, -2), np.round(x))))
    smoothed = without_heaps(sample)
    assert smoothed.rows == pytest.approx(20_000)
    assert smoothed.summary.exact.w.max() < 60 < sample.summary.exact.w.max() / 10
    low, high, w = smoothed.summary.between.T
    assert w[high - low == 100].sum() == pytest.approx(8000, rel=0.05)
