"""Reading SPECs: what they mean, and that any text gives a family or one line of error."""

import random

import numpy as np
import pytest

from mdlsel.engine.lineup import lineup
from mdlsel.families.catalogue import by_name, groups
from mdlsel.families.spec import parse_family, parse_law
from mdlsel.messages import MdlselError

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(
    ("spec", "name"),
    [
        ("norm", "normal"),
        (" Generalized_Pareto ", "generalised-pareto"),
        ("Fréchet", "frechet"),
        ("Birnbaum–Saunders", "birnbaum-saunders"),
        ("burr", "burr"),
        ("gamma()", "gamma"),
        ("gamma( shape = 2 )", "gamma(shape=2)"),
        ("gamma(2, rate=4)", "gamma(shape=2,scale=0.25)"),
        ("normal(SIGMA=1/2, mu=−3)", "normal(mean=-3,sd=0.5)"),
        ("poisson(lambda=3)", "poisson(mean=3)"),
        ("zip(lambda=3)", "zero-inflated-poisson(mean=3)"),
        ("inverse-gaussian(lambda=3)", "inverse-gaussian(shape=3)"),
        ("SciPy: NCX2(df=3)", "scipy:ncx2(df=3)"),
        ("scipy:hypergeom(N=5,n=7)", "scipy:hypergeom(n=7,N=5,loc=0)"),
    ],
)
def test_a_family_is_named_by_its_plain_spec(spec, name):
    assert parse_family(spec).name == name == parse_family(name).name


def test_a_mixture_has_its_weights_scaled_to_one():
    law = parse_law("3*normal(0, 1e+0) + 1/1*gamma(shape=2, scale=1)")
    assert law.weights == (0.75, 0.25) and law.mean() == pytest.approx(0.5)
    assert parse_law("scipy:maxwell").params == {"loc": 0, "scale": 1}


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("gama", "did you mean gamma"),
        ("ncx2", "write scipy:ncx2"),
        ("levy_l", "write scipy:levy_l"),
        ("counts(2)", "not a single family"),
        ("normal-mixture(2)", "not a single family"),
        ("normal-mixture-1", "components"),
        ("gamma(shape=2", "can't read"),
        ("gamma(form=2)", "no parameter 'form'; it takes shape, scale"),
        ("gamma(1,2,3)", "only 2 parameters"),
        ("gamma(2,shape=3)", "twice"),
        ("gamma(shape=0)", "positive"),
        ("gamma(shape=1e999)", "finite"),
        ("gamma(shape=nan)", "not a number"),
        ("gamma(shape=1/0)", "not a number"),
        ("gamma(shape=٣)", "not a number"),
        ("inverse-gamma(rate=2)", "no parameter 'rate'"),
        ("normal(lambda=2)", "no parameter 'lambda'"),
        ("binomial(n=2.5)", "whole number"),
        ("uniform(2,1)", "no distribution"),
        ("triangular(0,5,1)", "no distribution"),
        ("zipf(0.5)", "no distribution"),
        ("pareto(2,-1)", "no distribution"),
        ("beta-binomial(1e6,2,3)", "no distribution"),
        ("scipy:truncnorm(2,1,0,1)", "no distribution"),
        ("scipy:poisson(2,0.5)", "no distribution"),
        ("scipy:nct(1e-320,2,1e18,40)", "between 1e-6 and 1e7"),
        ("genextreme(0.1)", "scipy:genextreme"),
        ("weibull_max(shape=2)", "scipy:weibull_max"),
        pytest.param("gamma(" + " " * 100_000, "at most", id="long"),
    ],
)
def test_a_faulty_family_gets_its_reason(spec, message):
    with pytest.raises(MdlselError, match=message):
        lineup((spec,))


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("gamma(2)", "needs a value for scale"),
        ("0*normal(0,1) + 1*normal(1,1)", "positive"),
        ("1e999*normal(0,1)", "positive"),
        ("normal(0,1) + poisson(2)", "mixes counts"),
        ("normal(0,1) +", "can't read"),
        ("", "no family"),
    ],
)
def test_a_faulty_law_gets_its_reason(spec, message):
    with pytest.raises(MdlselError, match=message):
        parse_law(spec)


@pytest.mark.parametrize(
    ("spec", "value"),
    [("bernoulli(1)", 1), ("binomial(5,0)", 0), ("binomial(5,1)", 5), ("binomial(0,0.5)", 0), ("geometric(1)", 0)],
)
def test_a_count_can_be_certain(spec, value):
    law, k = parse_law(spec), np.arange(-1, 7)
    assert law.pmf(k) == pytest.approx(1.0 * (k == value)) and law.cdf(k) == pytest.approx(1.0 * (k >= value))


NUMBERS = [
    "0",
    "1",
    "2",
    "-1",
    "0.5",
    "3",
    "7",
    "1e-320",
    "1e308",
    "-1e308",
    "1e999",
    "1e18",
    "1/3",
    "-0",
    "1e-9",
    "40",
]
SCRAPS = [
    *"(),=*+/:.-_ e\n\0\\%{}'\u202e\udc80İ²９",
    "+mass",
    "scipy:",
    "-mixture",
    "model0",
    "rate=",
    "nan",
    "9" * 400,
]
SCIPY = ["scipy:ncx2", "scipy:truncnorm", "scipy:hypergeom", "scipy:zipf", "scipy:nbinom", "scipy:genhyperbolic"]


def random_spec(rng, names):
    def term():
        name = rng.choice(names)
        keys = list(parse_family(name).params) if name in by_name() or ":" in name else ["a"]
        count = len(keys) if rng.random() < 0.8 else rng.randrange(6)
        values = [f"{rng.choice(keys)}=" * (rng.random() < 0.05) + rng.choice(NUMBERS) for _ in range(count)]
        return f"{name}({','.join(values)})" if values else name

    text = term() if rng.random() < 0.8 else f"{rng.choice(NUMBERS)}*{term()}+{rng.choice(NUMBERS)}*{term()}"
    for _ in range(rng.choice([0, 0, 1, 3])):
        at = rng.randrange(len(text) + 1)
        text = text[:at] + rng.choice(SCRAPS) + text[at + rng.randrange(3) :]
    return text


def read_or_refused(spec):
    """Whether the SPEC is a law. One that is has to behave as one."""
    for read in (lambda: lineup((spec,)), lambda: parse_law(spec)):
        try:
            law = read()
        except MdlselError as error:
            assert str(error).isprintable() and len(str(error)) < 400, spec
            law = None
    if law is not None:
        shares = law.cdf([-1e9, -1, 0, 0.5, 1, 2, 50, 1e9])
        assert (np.diff([0, *shares, 1]) >= -1e-9).all(), spec
    return law is not None


def test_any_text_is_read_or_refused_in_one_line():
    rng, names = random.Random(0), [*by_name(), *SCIPY, *(set(groups()) - {"all"}), "normal-mixture-2"]
    assert sum(read_or_refused(random_spec(rng, sorted(names))) for _ in range(400)) > 20
