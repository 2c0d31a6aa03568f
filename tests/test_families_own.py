"""A user's own family: declared in Python, registered, or installed under an entry point."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import mdlsel
from mdlsel import Family, MdlselError
from mdlsel.engine.lineup import lineup
from mdlsel.families import own

pytestmark = pytest.mark.filterwarnings("error")

EXAMPLES = re.findall(r"(?s)```python\n(.*?)```", (Path(__file__).parents[1] / "docs/families.md").read_text("utf-8"))
X = np.random.default_rng(3).gamma(2.5, 4, 500)


@pytest.fixture(autouse=True)
def nothing_registered():
    yield
    own.REGISTERED.clear()


def my_gamma(name="my-gamma", **changes):
    declaration = {
        "params": {"shape": "shape", "scale": "scale"},
        "logpdf": lambda x, shape, scale: stats.gamma.logpdf(x, shape, scale=scale),
        "cdf": lambda x, shape, scale: stats.gamma.cdf(x, shape, scale=scale),
        "guess": lambda data: (1, data.mean),
        "domain": "positive",
    }
    return Family(name, **declaration | changes)


def test_the_manuals_examples_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(EXAMPLES), names := {})
    best, quantile = capsys.readouterr().out.split()
    assert best == "lindley" and float(quantile) == pytest.approx(names["lindley"](0.5).ppf(0.99), rel=0.05)


@pytest.mark.parametrize(
    ("values", "options"),
    [
        (X, {}),
        (X.round(), {}),
        (X, {"event": X < 15}),
        (X[X > 5], {"truncate": (5, None)}),
        (X + 3, {"bounds": (3, None)}),
    ],
    ids=["exact", "rounded", "censored", "truncated", "bounded"],
)
def test_it_is_fitted_as_the_same_built_in_family_is(values, options):
    ranking = mdlsel.select(values, families=["gamma", my_gamma()], **options)
    mine, theirs = ranking["my-gamma"], ranking["gamma"]
    assert mine.loglik == pytest.approx(theirs.loglik, abs=1e-3)
    assert mine.params == pytest.approx(theirs.params, rel=1e-2)
    assert mine.std_errors == pytest.approx(theirs.std_errors, rel=2e-2)
    assert mine.fit.parameter_nats == pytest.approx(theirs.fit.parameter_nats, abs=1.5)


def test_a_poor_guess_costs_nothing():
    poor = my_gamma("poor", guess=lambda data: (0.05, 300 * data.mean))
    ranking = mdlsel.select(X, families=[my_gamma(), poor])
    assert ranking["poor"].total_bits == pytest.approx(ranking["my-gamma"].total_bits, abs=0.01)


def test_a_mass_function_is_needed_only_at_the_integers():
    counts = np.random.default_rng(1).poisson(5000, 20_000)
    family = Family(
        "mine",
        {"mean": "scale"},
        stats.poisson.logpmf,
        cdf=stats.poisson.cdf,
        guess=lambda d: d.median,
        domain="counts",
    )
    ranking = mdlsel.select(counts, families=["poisson", family])
    assert ranking["mine"].loglik == pytest.approx(ranking["poisson"].loglik, abs=0.01)
    assert ranking["mine"].params["mean"] == pytest.approx(counts.mean(), abs=0.05)


def test_bounds_stay_outside_the_data_and_cost_their_bits():
    box = Family(
        "box",
        {"low": "lower", "high": "upper"},
        lambda x, low, high: -np.log(high - low),
        cdf=lambda x, low, high: (x - low) / (high - low),
        guess=lambda data: (data.x[0], data.x[-1]),
    )
    x = np.random.default_rng(1).uniform(2, 5, 1000)
    ranking = mdlsel.select(x, families=["uniform", box])
    mine, theirs = ranking["box"], ranking["uniform"]
    assert 1.98 < mine.params["low"] < x.min() and x.max() < mine.params["high"] < 5.02
    assert mine.fit.parameter_nats - mine.loglik == pytest.approx(theirs.fit.parameter_nats - theirs.loglik, abs=5)


def test_it_gives_intervals_and_a_two_part_code():
    mine, theirs = (mdlsel.estimate(X, families=f, quantiles=[0.99]).quantiles[0] for f in (my_gamma(), "gamma"))
    assert (mine.low, mine.x, mine.high) == pytest.approx((theirs.low, theirs.x, theirs.high), rel=0.01)
    coded = mdlsel.select(X, families=my_gamma(), criterion="two-part")["my-gamma"]
    assert coded.distribution.mean() == pytest.approx(10, rel=0.1)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"name": "a(b)"}, "needs a name"),
        ({"params": ["shape", "scale"]}, "needs `params`"),
        ({"params": {"shape": "positive", "scale": "scale"}}, "kind: location"),
        ({"domain": "reals"}, "domain"),
        ({"cdf": None}, "`cdf`"),
        ({"guess": None}, "`guess`"),
        ({"guess": lambda data: (1, 2, 3)}, "a value for each of shape, scale"),
        ({"logpdf": lambda x, shape, scale: (shape - 1) * np.log(x) - x / scale}, "disagree"),
        # Γ(1) = 1 hides this fault at the guess.
        ({"logpdf": lambda x, shape, scale: (shape - 1) * np.log(x / scale) - x / scale - np.log(scale)}, "disagree"),
    ],
)
def test_a_faulty_declaration_is_refused(changes, message):
    with pytest.raises(MdlselError, match=message):
        mdlsel.select(X, families=my_gamma(**changes))


def test_a_registered_name_works_in_specs_but_leaves_the_default_alone():
    for family in (my_gamma(), my_gamma()):
        assert lineup(("My_Gamma",) if mdlsel.register(family) else ()).entries[0].family is family
    assert lineup(("my-gamma(shape=2)+mass",)).entries[0].name == "my-gamma(shape=2)+mass"
    assert ["my-gamma" in [entry.name for entry in lineup(specs).entries] for specs in ((), ("all",))] == [False, True]


@pytest.mark.parametrize("name", ["gamma", "Norm", "counts", "model0", "normal-mixture-2"])
def test_a_built_in_name_cannot_be_registered(name):
    with pytest.raises(MdlselError, match="taken"):
        mdlsel.register(my_gamma(name))


@pytest.fixture
def command(tmp_path):
    """The command in a new process, where a package with a family is installed."""
    (tmp_path / "my_package.py").write_text(EXAMPLES[0].partition("waits =")[0])
    (folder := tmp_path / "my_package-1.dist-info").mkdir()
    (folder / "METADATA").write_text("Name: my-package\nVersion: 1\n")
    np.savetxt(tmp_path / "x.csv", np.column_stack([X, 2 * X]), delimiter=",", header="a,b", comments="")

    def run(arguments, points="lindley = my_package:lindley"):
        (folder / "entry_points.txt").write_text(f"[mdlsel.families]\n{points}\n")
        line, env = [sys.executable, "-m", "mdlsel", *arguments.split()], os.environ | {"PYTHONPATH": str(tmp_path)}
        return subprocess.run(line, cwd=tmp_path, env=env, capture_output=True, text=True)

    return run


def test_an_installed_family_is_listed_fitted_saved_and_sampled(command):
    assert "lindley" in command("families").stdout
    fitted = command("estimate x.csv -f lindley --jobs 2 --json --save m.json")
    assert [json.loads(line)["model"] for line in fitted.stdout.splitlines()] == ["lindley"] * 2, fitted.stderr
    draws = np.loadtxt(command("sample m.json -n 4000").stdout.splitlines(), delimiter=",", skiprows=1)
    assert draws.mean(0) == pytest.approx([X.mean(), 2 * X.mean()], rel=0.05)


def test_a_broken_package_matters_only_to_those_who_name_its_family(command):
    assert command("select x.csv -c a -f gamma", "odd = missing:odd").returncode == 0
    failed = command("select x.csv -c a -f odd", "odd = missing:odd")
    assert failed.returncode == 2 and "can't load the family 'odd' from missing:odd" in failed.stderr
