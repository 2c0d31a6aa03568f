"""Conditional models from Python: published answers, the search, the verdict, and awkward data."""

import itertools
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats

import mdlsel
from mdlsel import MdlselError
from mdlsel.conditional import race
from mdlsel.conditional.terms import SPLINE_SIZES, Factor, Range, assembled, term_bits
from mdlsel.conditional.words import written

REAL = Path(__file__).parents[2] / "shared" / "realdata"
real = pytest.mark.skipif(not REAL.exists(), reason="the reference data are absent")


def predictors(n=400, seed=0):
    r = np.random.default_rng(seed)
    x = {name: r.normal(size=n) for name in "abc"}
    return r, x, *x.values()


def coefficients(model, key="coefficient"):
    return {term["name"]: term[key] for term in model.extra["terms"]}


def codes(result):
    return {note.code for note in result.notes}


@real
@pytest.mark.parametrize(
    ("name", "family", "terms", "spread", "digits"),
    [
        ("pontius/poly2", "normal", "x^2", None, 7),
        ("filip/poly10", "normal", "poly(x, 10)", None, 7),
        ("engel/linear", "normal", "income", None, 6),
        ("engel/linear_power_sd", "normal", "income", "log(income)", 5),
        ("engel/loglog", "lognormal", "log(income)", None, 6),
        ("engel/median", "laplace", "linear", None, 5),
        ("birthwt/logistic_all", "bernoulli", "linear", None, 6),
        ("birthwt/logistic_lwt", "bernoulli", "linear", None, 6),
    ],
)
def test_reference_fits(name, family, terms, spread, digits):
    answer = next(each for each in json.loads((REAL / "answers.json").read_text()) if each["id"] == name)
    frame = pd.read_csv(REAL / answer["file"])[answer["columns"]]
    model = mdlsel.select(frame.pop(answer["response"]), given=frame, families=family, terms=terms, spread=spread)[
        family
    ]
    assert (model.k, model.loglik) == (answer["k"], pytest.approx(answer["loglik"], abs=1e-3))
    np.testing.assert_allclose(list(coefficients(model).values()), answer["params"]["coef"], rtol=10.0**-digits)


@real
def test_pontius_selects_a_quadratic():
    frame = pd.read_csv(REAL / "pontius.csv")
    best = mdlsel.select(frame.y, given=frame[["x"]]).best
    assert (best.name, list(coefficients(best))) == ("normal", ["intercept", "x", "x^2"])


def test_coefficients_and_errors_are_least_squares_in_the_datas_units():
    r, _, a, b, _ = predictors()
    x, z, g = 1000 + 50 * a, np.exp(b), r.choice(["u", "v", "w"], len(a))
    y = a + a * a + b + (g == "v") * a + r.normal(size=len(a))
    terms = "x^2 + spline(log(z), 3) + x:g"
    model = mdlsel.select(y, given={"x": x, "z": z, "g": g}, families="normal", terms=terms)["normal"]
    t = model.extra["knots"]["spline(log(z), 3)"]
    cube = [np.maximum(b - knot, 0) ** 3 for knot in t]
    pieces = [cube[j] - (cube[2] * (t[3] - t[j]) - cube[3] * (t[2] - t[j])) / (t[3] - t[2]) for j in (0, 1)]
    columns = {"intercept": x**0, "x": x, "x^2": x * x, "log(z)": b}
    columns |= {f"spline(log(z))[{j}]": piece / (t[3] - t[0]) ** 2 for j, piece in enumerate(pieces, 1)}
    columns |= {"g=v": g == "v", "g=w": g == "w", "x:g=v": x * (g == "v"), "x:g=w": x * (g == "w")}
    design = np.column_stack(list(columns.values()))
    inverse = np.linalg.pinv(design)
    sd = np.std(y - design @ (inverse @ y))
    assert coefficients(model) == pytest.approx(dict(zip(columns, inverse @ y, strict=True)), rel=1e-6)
    assert list(coefficients(model, "std_error").values()) == pytest.approx(
        sd * np.linalg.norm(inverse, axis=1), rel=1e-4
    )
    assert model.params["sd"] == pytest.approx(sd)


def test_censored_weibull_against_a_general_optimiser():
    r, x, a, _, _ = predictors()
    life, end = np.exp(1 + 0.5 * a) * r.weibull(1.5, len(a)), r.exponential(4, len(a))
    y, seen = np.minimum(life, end), life < end

    def loss(t):
        law = stats.weibull_min(t[2], scale=np.exp(t[0] + t[1] * a))
        return -np.where(seen, law.logpdf(y), law.logsf(y)).sum()

    found = optimize.minimize(loss, [1, 0.5, 1.5])
    model = mdlsel.select(y, given=x, event=seen)["weibull"]
    assert (model.extra["formula"], model.loglik) == ("a", pytest.approx(-found.fun, abs=1e-6))
    assert list(model.params.values()) == pytest.approx(found.x, rel=1e-4)
    steps = 1e-4 * np.eye(3)
    hessian = [
        [sum(s * t * loss(found.x + s * u + t * v) for s in (1, -1) for t in (1, -1)) / 4e-8 for u in steps]
        for v in steps
    ]
    assert list(model.std_errors.values()) == pytest.approx(np.sqrt(np.linalg.inv(hessian).diagonal()), rel=1e-3)


@pytest.mark.parametrize(
    ("name", "mean", "spread", "response"),
    [
        ("normal", "a + b + a:b", "1", lambda r, a, b, c: a * b + r.normal(size=len(a))),
        ("normal", "poly(a, 2)", "c", lambda r, a, b, c: r.normal(a * a, np.exp(0.5 * c))),
        ("student-t", "b", "1", lambda r, a, b, c: b + r.standard_t(2, len(a))),
        ("gamma", "a", "1", lambda r, a, b, c: r.gamma(4, np.exp(a))),
        ("beta", "a", "1", lambda r, a, b, c: r.beta(9 * special.expit(a), 9 * special.expit(-a))),
        ("poisson", "a + c", None, lambda r, a, b, c: r.poisson(np.exp(1 + (a - c) / 2))),
        ("bernoulli", "b", None, lambda r, a, b, c: np.where(b + r.logistic(size=len(a)) > 0, "yes", "no")),
        ("normal+network", "a + b + c + network(1)", "1", lambda r, a, b, c: r.normal(np.tanh(2 * (a + b - c)), 0.2)),
    ],
)
def test_the_search_finds_the_truth(name, mean, spread, response):
    r, x, *columns = predictors(700)
    ranking = mdlsel.select(response(r, *columns), given=x)
    assert (ranking.best.name, ranking.best.extra["formula"], ranking.best.extra["spread_formula"]) == (
        name,
        mean,
        spread,
    )
    assert ranking.verdict == "adequate"
    assert len(ranking.models) + len(ranking.skipped) == 12  # ten laws, a network and model 0


def test_two_predictors_among_ten():
    x = np.random.default_rng(5).normal(size=(2000, 11))
    best = mdlsel.select(0.3 * x[:, 2] - 0.2 * x[:, 7] + x[:, 10], given=x[:, :10]).best
    assert list(coefficients(best)) == ["intercept", "x3", "x8"]


def test_searching_in_stages_finds_what_one_stage_does(monkeypatch):
    r, x, a, b, _ = predictors(6000)
    y = r.gamma(3, np.exp(a + 0.04 * b))  # too weak an effect for the first stage
    staged = mdlsel.select(y, given=x, families=["gamma", "normal"]).best
    monkeypatch.setattr(race, "FIRST_ROWS", 10**6)
    whole = mdlsel.select(y, given=x, families=["gamma", "normal"]).best
    assert staged.extra["formula"] == whole.extra["formula"] == "a + b"
    assert staged.loglik == pytest.approx(whole.loglik, abs=0.01)


@pytest.mark.parametrize(
    ("aspects", "family", "response"),
    [
        ([], "normal", lambda r, a, b: a + r.normal(size=len(a))),
        (["mean"], "normal", lambda r, a, b: r.normal(a + 0.3 * b * b)),
        (["spread"], "normal", lambda r, a, b: r.normal(a, np.exp(0.3 * b))),
        (["error law"], "normal", lambda r, a, b: a + r.standard_t(3, len(a))),
        (["error law"], "normal", lambda r, a, b: a + np.sign(b) * (r.gamma(2, 1, len(a)) - 2)),
        (["spread"], "poisson", lambda r, a, b: r.negative_binomial(3, 3 / (3 + np.exp(1 + a / 2)))),
        (["mean"], "bernoulli", lambda r, a, b: a * a - 1 + r.logistic(size=len(a)) > 0),
    ],
)
def test_the_gate_says_what_is_wrong(aspects, family, response):
    r, x, a, b, _ = predictors(600)
    result = mdlsel.goodness_of_fit(response(r, a, b), given=x, families=family, terms="linear")
    assert [each.aspect for each in result.misfit] == aspects
    assert result.verdict == ("poor" if aspects else "adequate")


def test_needless_terms_are_no_misfit():
    x = np.random.default_rng(6).normal(size=(300, 11))
    assert mdlsel.goodness_of_fit(x[:, 10], given=x[:, :10], families="normal", terms="linear").verdict == "adequate"


@pytest.mark.parametrize("criterion", ["mdl", "bic", "aicc", "two-part"])
def test_every_models_bits_are_those_of_its_own_law(criterion):
    r, x, a, b, _ = predictors(300)
    y = r.poisson(np.exp(2 + a / 3)) * (r.random(len(a)) < special.expit(1 + b))
    ranking = mdlsel.select(y, given=x, criterion=criterion)
    assert ranking.best.name == "model0"
    for model in ranking.models:
        assert -model.distribution.at(x).log_probability(y, 1).sum() / np.log(2) == pytest.approx(
            model.data_bits, abs=0.02
        )


def test_bic_of_fixed_terms_is_the_textbooks():
    r, x, a, _, _ = predictors()
    model = mdlsel.select(r.normal(a), given=x, families="normal", terms="a + b", criterion="bic")["normal"]
    assert model.model_bits == pytest.approx(4 / 2 * np.log2(400) + 1)


def test_the_codes_meet_krafts_inequality():
    ranges = {"a": Range(False, 99, True), "b": Range(False, 99, False), "g": Range(True, 3, False)}
    forms = [("power", size) for size in range(1, 13)] + [("spline", size) for size in SPLINE_SIZES]
    options = [
        [Factor("a", *form, log) for form in forms for log in (False, True)],
        [Factor("b", *form) for form in forms],
    ]
    every = set()
    for chosen in itertools.product(*([None, *each] for each in (*options, [Factor("g", "category")]))):
        for wanted in itertools.product((0, 1), repeat=3):
            pairs = itertools.compress(itertools.combinations(ranges, 2), wanted)
            every.add(assembled(ranges, {each.predictor: each for each in chosen if each}, pairs))
    assert 0.5 < sum(2 ** -term_bits(terms, ranges, 0) for terms in every) <= 1
    words = {
        (float(rounded[0]), bits)
        for value in np.linspace(-4, 4, 100)
        for rounded, bits in (written(np.array([value]), np.array([[h]]), [slice(1)], 1) for h in (1, 30, 1000))
    }
    assert sum(2**-bits for _, bits in words) <= 1


def test_units_order_and_weights_change_nothing():
    r, _, a, _, _ = predictors(100)
    y, w = r.normal(a * a, 0.3), r.integers(1, 4, 100)

    def bits(y, a, **options):
        ranking = mdlsel.select(y, given={"a": a}, resolution=0, families=["normal", "laplace"], **options)
        assert ranking.best.extra["formula"] == "poly(a, 2)"
        return ranking.best.model_bits, ranking["laplace"].total_bits - ranking["normal"].total_bits

    assert bits(y, a) == pytest.approx(bits(1e-7 * y[::-1] + 5, 1e9 * a[::-1] - 3e9), abs=0.02)
    fits = [
        mdlsel.select(np.repeat(y, w), given=np.repeat(a, w), terms="x^2"),
        mdlsel.select(y, given=a, weights=w, terms="x^2"),
    ]
    assert fits[0]["normal"].params == pytest.approx(fits[1]["normal"].params)
    assert fits[0]["normal"].std_errors == pytest.approx(fits[1]["normal"].std_errors, rel=1e-4)


def test_a_set_parameter_stays_set():
    r, x, a, _, _ = predictors()
    y = a + r.standard_t(3, len(a))
    model = mdlsel.select(y, given=x, families="t(df=3)", terms="a")["student-t(df=3)"]
    law = stats.t(3, model.params["intercept"] + model.params["a"] * a, model.params["scale"])
    assert (model.k, model.params["df"], model.loglik) == (3, 3, pytest.approx(law.logpdf(y).sum()))


def test_useless_predictors_and_empty_cells_are_noted():
    r, x, a, b, _ = predictors(120)
    extra = {
        "sum": a + b,
        "one": np.ones(120),
        "id": [f"row {i}" for i in range(120)],
        "c": np.where(b > 2, np.nan, x["c"]),
    }
    ranking = mdlsel.select(r.normal(2 * a), given=x | extra)
    assert codes(ranking) == {"missing", "predictor", "collinear"}
    assert (ranking.data["missing"], ranking.best.extra["formula"]) == ((b > 2).sum(), "a")


@pytest.mark.parametrize("terms", [None, "linear"])
def test_separation_gives_a_finite_classifier(terms):
    _, x, a, _, _ = predictors(100)
    estimate = mdlsel.estimate(a > 0.3, given=x, terms=terms, predict=x)
    assert "separation" in codes(estimate)
    assert np.isfinite([*estimate.model.params.values(), *estimate.model.std_errors.values()]).all()
    assert ((estimate.predictions.mean > 0.5) == (a > 0.3)).mean() >= 0.98


def test_an_exact_relation_is_said_to_be_one():
    ranking = mdlsel.select(3 * np.arange(40.0) ** 2 + 0.001, given=np.arange(40.0), resolution=0)
    assert "exact" in codes(ranking)
    assert coefficients(ranking.best) == pytest.approx({"intercept": 0.001, "x": 0, "x^2": 3}, abs=1e-6)


def test_beyond_the_data_a_searched_curve_is_tamed_and_the_law_widens():
    r = np.random.default_rng(7)
    x = r.uniform(-2, 2, 300)
    y = r.normal(x**3, 0.2)
    searched, fixed = (mdlsel.estimate(y, given=x, terms=terms).distribution for terms in (None, "x^3"))
    assert searched.structure == fixed.structure
    assert fixed.at({"x": 4}).mean() == pytest.approx(64, rel=0.02)
    assert searched.at({"x": 4}).mean() == pytest.approx(8 + 12 * 2, rel=0.02)
    inside, outside = np.diff(fixed.at({"x": [0, 4]}).ppf([[0.05], [0.95]]), axis=0)[0]
    assert inside == pytest.approx(0.2 * 3.29, rel=0.1)
    assert outside > 2 * inside


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"terms": "a + d"}, "can't be read at 'd'"),
        ({"terms": "log(a)"}, "needs positive numbers"),
        ({"terms": "g^2"}, "'g' is text"),
        ({"terms": "a + twice"}, "'twice' is collinear"),
        ({"terms": "a:a"}, "two different predictors"),
        ({"terms": "one"}, "'one', which is constant"),
        ({"terms": "a^2 + spline(a, 4)"}, "two forms"),
        ({"terms": "a^60"}, "can't determine"),
        ({"families": "gumbel"}, "not gumbel"),
        ({"families": "normal(mean=0)"}, "can't be set"),
        ({"families": "gamma"}, "values are negative"),
        ({"truncate": (-9, 9)}, "--truncate is not available"),
        ({"benchmark": "moments"}, "--benchmark takes"),
    ],
)
def test_refusals(options, words):
    r, _, a, _, _ = predictors(50)
    with pytest.raises(MdlselError, match=words):
        mdlsel.select(r.normal(a), given={"a": a, "twice": 2 * a, "g": ["u", "v"] * 25, "one": np.ones(50)}, **options)


@pytest.mark.parametrize(
    ("y", "words"),
    [([3.0] * 9, "nothing to explain"), (list("abc") * 3, "exactly two labels"), ([1, 2] + [None] * 7, "too few rows")],
)
def test_responses_that_have_no_model(y, words):
    with pytest.raises(MdlselError, match=words):
        mdlsel.select(y, given=np.arange(9))


def test_resolvability_falls_as_the_terms_come_in():
    r, x, a, b, _ = predictors(1000)
    curve = mdlsel.resolvability(r.normal(a + 0.2 * b), given=x, n=[5, 100, 10**5]).curve
    assert [point.law for point in curve[1:]] == ["normal on a", "normal on a + b"]
    assert curve[0].resolvability_bits > curve[1].resolvability_bits > curve[2].resolvability_bits > 0
    # Leaving out an effect of 0.2 sd costs ½·log2(1 + 0.2²) bits a row, and rounding some more.
    assert 0.02 < curve[1].approximation_bits < 0.1
