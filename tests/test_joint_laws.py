"""Joint laws against scipy and against plain integration."""

import itertools
import math

import numpy as np
import pytest
from scipy import integrate, stats

from mdlsel.families.catalogue import CATALOGUE
from mdlsel.families.composite import Mixture, Point
from mdlsel.joint.fitting import Target
from mdlsel.joint.kernel import Boxes, Kernel
from mdlsel.joint.laws import Law, Marginal
from mdlsel.joint.model import Column, Joint
from mdlsel.joint.moments import Axis, Tilt, sample_moments, solve, terms_up_to
from mdlsel.joint.parameters import Layout
from mdlsel.joint.rows import Rows, thin

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
R2 = np.array([[1, 0.7], [0.7, 1]])
R3 = np.array([[1, 0.6, -0.3], [0.6, 1, 0.2], [-0.3, 0.2, 1]])
MEAN, SD = np.array([1.0, -2, 0.5]), np.array([1.5, 0.7, 2])
COV = R3 * np.outer(SD, SD)


def single(df=math.inf):
    return Kernel(np.ones(1), MEAN[None], SD[None], R3[None], df)


def two_normals():
    means, sds = np.array([[0.0, 0], [2, 3]]), np.array([[1, 1.5], [0.6, 1]])
    return Kernel(np.array([0.4, 0.6]), means, sds, np.array([R2, [[1, -0.4], [-0.4, 1]]]))


def copula(*laws):
    return Law(Kernel.standard(R2), tuple(map(Marginal, laws)))


def tilted(law):
    terms = terms_up_to(2, 4)
    rough = Tilt(Axis(True), terms, np.random.default_rng(1).normal(0, 0.12, len(terms)))
    return Law(law.kernel, law.marginals, Tilt(rough.axis, terms, rough.multipliers, rough.grid_shares(128)[1]))


def joint(law, steps=(0, 0)):
    return Joint(("x", "y"), (Column("x", steps[0]), Column("y", steps[1])), law)


GAMMAS = copula(CATALOGUE["gamma"](4.0, 0.5), CATALOGUE["logistic"](1.0, 0.6))
COUNTS = copula(CATALOGUE["poisson"](1.2), CATALOGUE["poisson"](3.0))
ZEROS = copula(Mixture((0.3, 0.7), (Point(0.0), CATALOGUE["gamma"](4.0, 0.5))), CATALOGUE["normal"](0.0, 1.0))
T = Law(Kernel(np.ones(1), np.zeros((1, 2)), np.ones((1, 2)), R2[None], 9.0))
SMOOTH = [Law(two_normals()), T, GAMMAS, tilted(Law(two_normals())), tilted(T), tilted(GAMMAS)]


@pytest.mark.parametrize("df", [math.inf, 3.5])
def test_densities_boxes_and_cdfs_agree_with_scipy(df):
    oracle = stats.multivariate_normal(MEAN, COV) if df == math.inf else stats.multivariate_t(MEAN, COV, df)
    x = oracle.rvs(6, random_state=0).T
    assert single(df).log_boxes(Boxes(x, x)) == pytest.approx(oracle.logpdf(x.T), abs=1e-10)
    nodes, weights = np.polynomial.legendre.leggauss(16)
    cube, shares = np.array(list(itertools.product(nodes / 2, repeat=3))), math.prod(np.ix_(*[weights / 2] * 3))
    exact = [shares.ravel() @ oracle.pdf(middle + cube) for middle in x.T]
    assert np.exp(single(df).log_boxes(Boxes(x - 0.5, x + 0.5))) == pytest.approx(exact, rel=1e-3)
    draws = oracle.rvs(400_000, random_state=1)
    assert single(df).cdf(x) == pytest.approx([(draws <= corner).all(1).mean() for corner in x.T], abs=0.004)


def test_a_quadrant_has_sheppards_probability():
    quadrant = Boxes(np.zeros((2, 1)), np.full((2, 1), np.inf))
    assert np.exp(Kernel.standard(R2).log_boxes(quadrant)) == pytest.approx(0.25 + math.asin(0.7) / 2 / math.pi, 1e-4)


def test_the_copula_has_sklars_density():
    x, y, gamma, logistic = (
        np.array([0.4, 2, 7]),
        np.array([3.0, 1, -2]),
        stats.gamma(4, scale=0.5),
        stats.logistic(1, 0.6),
    )
    z = stats.norm.ppf([gamma.cdf(x), logistic.cdf(y)])
    expected = stats.multivariate_normal(cov=R2).logpdf(z.T) - stats.norm.logpdf(z).sum(0)
    assert joint(GAMMAS).logpdf({"y": y, "x": x}) == pytest.approx(expected + gamma.logpdf(x) + logistic.logpdf(y))


@pytest.mark.parametrize("law", [*SMOOTH, COUNTS, ZEROS, tilted(COUNTS), tilted(ZEROS)])
def test_the_cells_of_a_lattice_add_up_to_1_and_draws_follow_them(law):
    model, line = joint(law, (1, 1)), np.arange(-25.0, 26)
    p = np.exp(model.loglik({"x": line[:, None], "y": line}))
    assert p.sum() == pytest.approx(1, abs=2e-4)
    draws = model.recorded(model.rvs(6000, 0), rounded=True)
    seen, usual = np.histogram2d(*draws.T, [np.arange(-25.5, 26)] * 2)[0], p > 0.002
    counts, shares = (np.append(each[usual], each[~usual].sum()) for each in (seen, p / p.sum()))
    assert stats.chisquare(counts, 6000 * shares).pvalue > 1e-3


@pytest.mark.parametrize("law", SMOOTH)
@pytest.mark.parametrize(("response", "other"), [("y", "x"), ("x", "y")])
def test_a_conditional_is_the_joint_density_over_its_integral(law, response, other):
    model, y = joint(law), np.linspace(-25, 25, 5001)
    density = model.pdf({other: 1.3, response: y})
    density /= integrate.trapezoid(density, y)
    given = model.conditional(response, {other: 1.3})
    assert given.pdf(y) == pytest.approx(density, abs=2e-4)
    assert given.mean() == pytest.approx(integrate.trapezoid(y * density, y), abs=2e-4)
    assert given.cdf(given.ppf(0.9)) == pytest.approx(0.9)


def test_conditionals_of_counts_and_of_point_masses():
    y = np.arange(40.0)
    for law in (COUNTS, tilted(COUNTS)):
        p = joint(law).pdf({"x": 2.0, "y": y})
        assert joint(law).conditional("y", {"x": 2.0}).pmf(y) == pytest.approx(p / p.sum(), abs=2e-3)
    zero = stats.norm.cdf((stats.norm.ppf(0.3) - 0.7 * 0.5) / math.sqrt(1 - 0.49))
    assert joint(ZEROS).conditional("x", {"y": 0.5}).pmf(0) == pytest.approx(zero)
    mean = -0.7 * stats.norm.pdf(stats.norm.ppf(0.3)) / 0.3
    assert joint(ZEROS).conditional("y", {"x": 0.0}).mean() == pytest.approx(mean, abs=1e-3)


def test_impossible_and_missing_points():
    found = joint(tilted(GAMMAS)).logpdf([[-1, 0], [np.nan, 0], [np.inf, 0], [1, 1]])
    assert found[0] == found[2] == -np.inf and np.isnan(found[1]) and np.isfinite(found[3])
    assert joint(COUNTS).pdf([0.5, 1]) == 0


@pytest.mark.parametrize("step", [0, 0.8])
@pytest.mark.parametrize("shape", [{"student": True}, {"components": 2}, {"components": 2, "tied": True}])
def test_the_score_is_the_slope_of_the_likelihood(shape, step):
    start = T.kernel if "student" in shape else two_normals()
    x = start.draw(60, np.random.default_rng(0))
    rows = Rows(("x", "y"), x, np.linspace(1, 2, 60), np.full(2, step), np.array([0.3, 1]), np.array([1.5, 2]))
    layout, target = Layout(rows, **shape), Target.plain(rows)
    t = layout.vector(start)
    kernel = layout.kernel(t)
    changes = [target.loglik(layout.kernel(t + h)) - target.loglik(layout.kernel(t - h)) for h in 1e-6 * np.eye(len(t))]
    score = layout.slopes(kernel, target.place(kernel).boxes, rows.w)[0]
    assert score == pytest.approx(np.array(changes) / 2e-6, abs=0.05 if step else 1e-5, rel=1e-3)


def test_the_information_of_a_t_law_is_the_variance_of_its_score():
    x = single(4.0).draw(200_000, np.random.default_rng(0))
    rows = Rows(("a", "b", "c"), x, np.ones(x.shape[1]), np.zeros(3), MEAN, SD)
    layout = Layout(rows, student=True)
    t = layout.vector(single(4.0))
    logs = [[layout.kernel(t + sign * h).log_boxes(Boxes(x, x)) for h in 1e-5 * np.eye(len(t))] for sign in (1, -1)]
    information = layout.slopes(single(4.0), Boxes(x, x), rows.w, curved=False)[1] / rows.n
    assert information == pytest.approx(np.cov(np.subtract(*logs) / 2e-5), rel=0.03, abs=0.03)


@pytest.mark.parametrize("stretched", [False, True])
@pytest.mark.parametrize(("d", "order"), [(2, 6), (4, 3)])
def test_the_solution_has_the_samples_mixed_moments(stretched, d, order):
    rng, axis, terms = np.random.default_rng(0), Axis(stretched), terms_up_to(d, order)
    u = rng.beta(1.5, 1.2, (d, 3000))
    u[1] = (u[0] + 2 * u[1]) / 3
    t = axis.place(u)
    moments = sample_moments(axis, terms, Boxes(t, t), np.ones(3000))
    tilt = solve(axis, terms, moments, 3000, np.full(len(terms), 1e4), np.zeros(len(terms))).tilt
    nodes, weights = np.polynomial.legendre.leggauss(60 if d == 2 else 18)
    grid = np.array(list(itertools.product(nodes, repeat=d))).T
    p = math.prod(np.ix_(*[weights * axis.density(nodes)] * d)).ravel()
    p = p * np.exp(tilt.log_means(Boxes(axis.share(grid), axis.share(grid))))
    assert p.sum() == pytest.approx(1, abs=1e-3)
    for alpha in terms[:, :, None]:
        assert p @ np.prod(grid**alpha, 0) == pytest.approx(np.prod(t**alpha, 0).mean(), abs=1e-3)


def test_thinning_keeps_the_total_weight_and_the_farthest_row():
    rng = np.random.default_rng(0)
    x, w = rng.normal(size=(2, 5000)), rng.integers(1, 4, 5000).astype(float)
    x[1, 77] = 1e6
    kept, weights = thin(x, w, 200)
    assert weights.sum() == pytest.approx(w.sum()) and weights[kept == 77] == w[77] and len(kept) < 210
