"""The laws of a response, and model 0's integrals, against scipy and plain numerical answers."""

import numpy as np
import pytest
from scipy import integrate, special, stats

from mdlsel.conditional.laws import LAWS
from mdlsel.conditional.levels import Levels
from mdlsel.conditional.likelihood import nudged, row_scores
from mdlsel.conditional.row_laws import RowLaws
from mdlsel.conditional.rows import Response
from mdlsel.conditional.segments import FUNCTIONS, Tilted, functions_at

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

SCIPY = {
    "normal": lambda m, s: stats.norm(m, np.exp(s)),
    "student-t": lambda m, s, d: stats.t(np.exp(d), m, np.exp(s)),
    "laplace": lambda m, s: stats.laplace(m, np.exp(s)),
    "lognormal": lambda m, s: stats.lognorm(np.exp(s), scale=np.exp(m)),
    "gamma": lambda m, s: stats.gamma(np.exp(-2 * s), scale=np.exp(m + 2 * s)),
    "weibull": lambda m, s: stats.weibull_min(np.exp(-s), scale=np.exp(m)),
    "beta": lambda m, s: stats.beta(special.expit(m) * np.exp(-2 * s), special.expit(-m) * np.exp(-2 * s)),
    "poisson": lambda m: stats.poisson(np.exp(m)),
    "negative-binomial": lambda m, s: stats.nbinom(np.exp(-2 * s), 1 / (1 + np.exp(m + 2 * s))),
    "bernoulli": lambda m: stats.bernoulli(special.expit(m)),
}
CONTINUOUS = [name for name, law in LAWS.items() if not law.family.discrete]


def drawn(name, n=200):
    r = np.random.default_rng(1)
    channels = [r.uniform(-1, 1.5, n), r.uniform(-1.3, -0.6, n), np.array([1.5])][: LAWS[name].channels]
    oracle = SCIPY[name](*channels)
    return channels, oracle, oracle.rvs(random_state=r).astype(float)


@pytest.mark.parametrize(
    ("name", "step", "censor"),
    [(name, step, censor) for name in CONTINUOUS for step, censor in ((0, 0), (1e-4, 0), (0.02, 0.3), (0.25, 0))]
    + [("poisson", 1, 0), ("poisson", 3, 0), ("negative-binomial", 1, 0.3), ("bernoulli", 1, 0)],
)
def test_each_rows_likelihood_and_scores(name, step, censor):
    channels, oracle, y = drawn(name)
    y = np.rint(y / step) * step if step else y
    censored = np.random.default_rng(2).random(len(y)) < censor * (y < 1 if name == "beta" else 1)
    low, high = np.where(censored, y, y - step / 2), np.where(censored, np.inf, y + step / 2)
    response = Response(y, low, high, np.ones(len(y)), censored, step)
    log_p, scores = row_scores(LAWS[name], response, channels)
    ends = [np.ceil(end) - 1 if LAWS[name].family.discrete else end for end in (low, high)]
    cell = oracle.sf(ends[0]) - oracle.sf(ends[1])
    expected = np.log(cell / np.where(censored, 1, step)) if step else oracle.logpdf(y)
    np.testing.assert_allclose(log_p, expected, atol=3e-5)
    for channel, score in enumerate(scores):
        up, down = (row_scores(LAWS[name], response, nudged(channels, channel, by))[0] for by in (1e-6, -1e-6))
        np.testing.assert_allclose(score, (up - down) / 2e-6, atol=2e-3, rtol=1e-3)


@pytest.mark.parametrize("name", LAWS)
def test_information_is_the_variance_of_the_score(name):
    channels = [np.array([value]) for value in (1.0, -0.7, 1.5)][: LAWS[name].channels]
    y = SCIPY[name](*channels).ppf(
        (np.arange(200_000) + 0.5) / 200_000 if name in CONTINUOUS else (np.arange(5000) + 0.5) / 5000
    )
    response = Response(y, y, y, np.ones(len(y)), np.zeros(len(y), bool), float(name not in CONTINUOUS))
    variances = [np.mean(score**2) for score in row_scores(LAWS[name], response, channels)[1]]
    # The negative binomial's has no closed form, and only sets step lengths.
    np.testing.assert_allclose(
        np.hstack(LAWS[name].information(*channels)), variances, rtol=0.3 if "neg" in name else 0.01
    )


@pytest.mark.parametrize("name", LAWS)
@pytest.mark.parametrize("tilt", [None, Tilted("polynomial", np.zeros((FUNCTIONS, 1)))])
def test_row_laws_agree_with_scipy(name, tilt):
    channels, oracle, y = drawn(name, 20)
    laws, shares = RowLaws(LAWS[name], channels, np.ones(20, bool), tilt), [[0.01], [0.4], [0.97]]
    np.testing.assert_allclose(laws.pdf(y), oracle.pmf(y) if laws.discrete else oracle.pdf(y), rtol=1e-8)
    np.testing.assert_allclose(laws.cdf(y), oracle.cdf(y), rtol=1e-8)
    np.testing.assert_allclose(laws.ppf(shares), oracle.ppf(shares), rtol=1e-7)
    np.testing.assert_allclose(laws.mean(), oracle.mean(), rtol=1e-3 if tilt else 1e-9, atol=1e-4 * bool(tilt))


@pytest.mark.parametrize("basis", ["polynomial", "trigonometric"])
def test_a_tilt_is_normalised_for_each_row(basis):
    weights = np.random.default_rng(3).normal(0, 0.2, (FUNCTIONS, 3))
    laws = RowLaws(LAWS["gamma"], [np.array([0.0, 1, 2]), np.array([-0.5])], np.ones(3, bool), Tilted(basis, weights))
    y = np.geomspace(1e-6, 1e3, 20_001)[:, None]
    density = laws.pdf(y)
    np.testing.assert_allclose(integrate.cumulative_trapezoid(density, y, axis=0), laws.cdf(y)[1:], atol=2e-5)
    np.testing.assert_allclose(np.trapezoid(density * y, y, axis=0), laws.mean(), rtol=1e-3)
    np.testing.assert_allclose(laws.cdf(laws.ppf(1e-9)), 1e-9, rtol=1e-6)


def test_the_tilts_gradient_is_the_moments_in_the_cell_less_the_models():
    weights = np.random.default_rng(4).normal(0, 0.2, (FUNCTIONS, 1))
    log_p, scores = Levels("polynomial", np.array([-0.4]), np.array([2.9]), np.ones(1)).tilted(weights)
    grid = (np.arange(-600_000, 600_000) + 0.5) * 1e-4
    values, inside = functions_at("polynomial", grid), (grid > -0.4) & (grid < 2.9)
    plain = np.exp(-np.abs(grid))
    tilted = plain * np.exp(weights[:, 0] @ values)
    assert log_p[0] == pytest.approx(np.log(np.average(inside, weights=tilted) / np.average(inside, weights=plain)))
    expected = np.average(values, 1, tilted * inside) - np.average(values, 1, tilted)
    np.testing.assert_allclose(scores[:, 0], expected, atol=1e-6)
