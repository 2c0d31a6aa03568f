"""Code to paste, tested by running it."""

import io
import shutil
import subprocess

import numpy as np
import pytest
import scipy.stats
from examples_of_laws import LAWS, MEMBERS, OTHERS

from mdlsel.families.spec import parse_law
from mdlsel.messages import MdlselError
from mdlsel.store.code import code_for

SHARES = np.array([0.011, 0.21, 0.51, 0.81, 0.999])
IN_R = """normal logistic cauchy student-t uniform exponential rayleigh lognormal gamma weibull beta scaled-beta placed
shifted-exponential shifted-gamma shifted-weibull shifted-lognormal bernoulli binomial poisson geometric
negative-binomial zero-truncated-geometric""".split()  # noqa: SIM905


@pytest.mark.parametrize("name", [*(name for name, law in MEMBERS.items() if law.scipy()), "placed"])
def test_the_scipy_expression_is_the_same_law(name):
    law, pasted = LAWS[name], eval(code_for(LAWS[name], "scipy"), {"scipy": scipy})
    x = law.ppf(SHARES)
    np.testing.assert_allclose(pasted.cdf(x), law.cdf(x), rtol=1e-7)
    np.testing.assert_allclose(pasted.pmf(x) if law.discrete else pasted.pdf(x), law.pdf(x), rtol=1e-7)


@pytest.mark.parametrize("spec", ["0.3*normal(0,1) + 0.7*normal(5,2)", "0.4*lognormal(0,1) + 0.6*lognormal(3,0.2)"])
def test_a_mixture_in_scipy(spec):
    law = parse_law(spec)
    np.testing.assert_allclose(eval(code_for(law, "scipy"), {"scipy": scipy}).cdf(law.ppf(SHARES)), SHARES, rtol=1e-9)


def test_a_constant_in_scipy():
    assert eval(code_for(OTHERS["constant"], "scipy"), {"scipy": scipy}).mean() == 2.5


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_the_r_functions_are_the_same_law(tmp_path):
    laws = [LAWS[name] for name in IN_R]
    laws += map(parse_law, ["scipy:chi2(df=3, loc=-2, scale=2)", "scipy:f(dfn=4, dfd=9)", "student-t(3, -1, 1)"])
    asked = f"x <- qlaw(c({', '.join(map(str, SHARES))})); cat(x, plaw(x), dlaw(x), mean(rlaw(4000) <= x[3]), '\\n')"
    script = "options(digits = 15); set.seed(1)\n" + "".join(f"{code_for(law, 'r')}\n{asked}\n" for law in laws)
    (tmp_path / "laws.R").write_text(script)
    lines = subprocess.run(["Rscript", tmp_path / "laws.R"], capture_output=True, text=True, check=True).stdout
    for law, found in zip(laws, np.loadtxt(io.StringIO(lines)), strict=True):
        x = law.ppf(SHARES)
        np.testing.assert_allclose(found[:-1], np.concatenate([x, law.cdf(x), law.pdf(x)]), rtol=1e-8)
        assert found[-1] == pytest.approx(law.cdf(x[2]), abs=0.035)


@pytest.mark.parametrize("name", LAWS)
def test_interpolating_the_table_gives_the_law(name):
    law = LAWS[name]
    p, x = np.loadtxt(io.StringIO(code_for(law, "table")), delimiter=",", skiprows=1).T
    assert (np.diff(p) >= 0).all() and (np.diff(x) >= 0).all() and np.isfinite(x).all()
    assert p[0] <= 1e-6 and p[-1] >= 1 - 1e-6
    u = np.random.default_rng(4).random(2000)
    draws = np.interp(u, p, x)
    assert (law.cdf(draws) > u - 0.002).all() and (law.cdf(np.nextafter(draws, -np.inf)) < u + 0.002).all()
    if law.discrete and "-counts" not in name and name != "zipf":
        np.testing.assert_array_equal(draws, law.ppf(u))


@pytest.mark.parametrize(
    ("name", "language"), [("kumaraswamy", "scipy"), ("tilted", "scipy"), ("gev", "r"), ("apart", "r")]
)
def test_a_law_without_code_is_referred_to_the_table(name, language):
    with pytest.raises(MdlselError, match="--code table"):
        code_for(LAWS[name], language)
