"""Pictures: their files, their words, and the numbers that they draw."""

import re
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import stats

import mdlsel
from mdlsel.arrays import ignoring_overflow
from mdlsel.families.spec import parse_law
from mdlsel.report.plot import draw_ranking, panels
from mdlsel.report.plot.curve import draw_curve
from mdlsel.report.plot.panels import Curve, Scene
from mdlsel.sample.sample import make_sample
from mdlsel.sample.summary import Summary

RNG = np.random.default_rng(11)
AMOUNTS = RNG.gamma(3, 2, 300).round(2)
PANELS = {"The data and the leading models", "Q–Q plot", "Both tails", "Where the misfit lies"}
WAITS = ("sample_data/waits.csv", "-f", "gamma")


def words(svg):
    return {"".join(node.itertext()) for node in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")}


@pytest.mark.parametrize(("form", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")])
def test_the_same_input_gives_the_same_file(form, start, cli, monkeypatch):
    for name, clock in (("a", "1000000000"), ("b", "2000000000")):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", clock)
        assert cli("select", *WAITS, "--plot", f"{name}.{form}").exit_code == 0
    assert Path(f"a.{form}").read_bytes().startswith(start)
    assert Path(f"a.{form}").read_bytes() == Path(f"b.{form}").read_bytes()


def test_each_sample_gets_a_file_and_its_name_stays_text(cli):
    names = [r"$\frac{a$ <b>&", "$x^2$ 日本\x1b"]
    rows = "v,g\n" + "".join(f"{value},{names[i % 2]}\n" for i, value in enumerate(AMOUNTS))
    assert cli("select", "-", "--by", "g", "-f", "gamma", "--plot", "p.svg", stdin=rows).exit_code == 0
    titles = {word for path in Path().glob("p-*.svg") for word in words(path.read_bytes()) if "input" in word}
    assert titles == {r"standard input: v [$\frac{a$ <b>&]", r"standard input: v [$x^2$ 日本\x1b]"}


@pytest.mark.parametrize(
    ("values", "options", "wanted"),
    [
        (RNG.poisson(3, 300), {"families": ["poisson"]}, "share of rows"),
        (RNG.lognormal(0, 2, 300), {"families": ["lognormal"]}, r"value \(log scale\)"),
        (RNG.standard_cauchy(300), {"families": ["cauchy"]}, r"value \(log scale in the tails\)"),
        (np.append(AMOUNTS, np.zeros(100)), {"families": ["gamma"]}, "25% of the rows are 0"),
        (np.minimum(AMOUNTS, 8), {"families": ["gamma"], "event": AMOUNTS < 8}, "Kaplan–Meier.*"),
        (None, {"families": ["gamma"], "interval": (AMOUNTS // 2, AMOUNTS // 2 + 1)}, "Turnbull.*all censored.*"),
        (10 ** RNG.uniform(-300, 300, 40), {"families": ["lognormal"]}, r"value \(log scale\)"),
        (AMOUNTS * 1e299, {"families": ["normal"]}, "share of rows"),
        (AMOUNTS, {"families": ["gamma", "weibull"], "average": True}, "quantile of average"),
        (AMOUNTS, {"families": ["exponential"], "tail_above": 8}, "Bits, for the tail alone"),
    ],
)
def test_each_kind_of_data_gets_its_view(values, options, wanted):
    found = words(draw_ranking(mdlsel.estimate(values, **options), "", "svg"))
    assert found >= PANELS and any(re.fullmatch(wanted, word) for word in found)


def test_constant_data_drift_and_no_candidate():
    assert "All 5 values are the same" in words(draw_ranking(mdlsel.select([2] * 5), "", "svg"))
    baseline = Path(__file__).parent / "fixtures" / "v1" / "family.json"
    drift = mdlsel.goodness_of_fit(AMOUNTS, model=baseline)
    assert "quantile of baseline (gamma)" in words(draw_ranking(drift, "", "svg"))
    assert "quantile of model 0" in words(draw_ranking(mdlsel.select(-AMOUNTS, families=["gamma"]), "", "svg"))


@ignoring_overflow()
def drawn(panel, values, law):
    axes = Figure().subplots()
    panel(axes, Scene(make_sample(Summary.of(values)), (Curve("law", parse_law(law), {"color": "k"}),), None))
    return axes


def test_the_bars_and_the_curve_are_densities():
    axes = drawn(panels.histogram, AMOUNTS, "gamma(3, 2)")
    edges = [axes.patches[0].get_x(), *(bar.get_x() + bar.get_width() for bar in axes.patches)]
    np.testing.assert_allclose(
        [bar.get_height() for bar in axes.patches], np.histogram(AMOUNTS, edges, density=True)[0]
    )
    x, y = axes.lines[0].get_data()
    np.testing.assert_allclose(y, stats.gamma(3, scale=2).pdf(x))


def test_the_quantiles_and_the_tails_are_those_of_the_rows():
    values = np.sort(RNG.normal(size=40))
    expected, seen = drawn(panels.quantiles, values, "normal(0, 1)").lines[1].get_data()
    np.testing.assert_allclose([expected, seen], [stats.norm.ppf((np.arange(40) + 0.5) / 40), values])
    shares = drawn(panels.tails, values, "normal(0, 1)").lines[0].get_ydata()
    np.testing.assert_allclose(shares * 40, np.minimum(np.arange(1, 41), np.arange(40, 0, -1)))


def test_the_misfit_stands_out_where_it_is():
    values = np.append(RNG.normal(size=3000), RNG.normal(1.5, 0.05, 150))
    bars = sorted(drawn(panels.residuals, values, "normal(0, 1)").patches[1:], key=lambda bar: bar.get_height())
    assert abs(bars[-1].get_x() + bars[-1].get_width() / 2 - 1.5) < 0.3
    assert bars[-1].get_height() > 5 and np.median([abs(bar.get_height()) for bar in bars]) < 1.5


def test_the_resolvability_curve_names_its_models(cli):
    truth = ("--truth", "gamma(1.2, 1)", "-f", "gamma", "-f", "exponential")
    assert cli("resolvability", *truth, "-n", "10,100000", "--plot", "r.svg").exit_code == 0
    assert words(Path("r.svg").read_bytes()) >= {"exponential", "gamma", "complexity", "squared Hellinger distance"}
    with pytest.raises(mdlsel.MdlselError, match="no curve"):
        draw_curve(mdlsel.resolvability(truth="normal(0, 1)", families=["poisson"], n=[10]), "", "svg")


def test_without_matplotlib_the_error_comes_before_the_work(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    result = cli("select", *WAITS, "--plot", "p.png")
    assert (result.exit_code, result.stdout) == (2, "") and "mdlsel[plot]" in result.stderr
