"""`mdlsel sample` and `mdlsel score`."""

import io
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from examples_of_laws import LAWS
from scipy import stats

from mdlsel.store import load
from mdlsel.store.scoring import EXACT_ROWS, Scorer

FIXTURES = Path(__file__).parent / "fixtures" / "v1"
GAMMA, GROUPS, MASSES = (FIXTURES / f"{name}.json" for name in ("family", "groups", "masses"))
FITTED = "family bounded scipy mixture masses average tail model0 model0-counts model0-masses model0-moments".split()  # noqa: SIM905


def frame(result):
    assert result.exit_code == 0, result.stderr
    return pd.read_csv(io.StringIO(result.stdout))


def scipy_gamma():
    params = load(GAMMA).distribution.params
    return stats.gamma(params["shape"], scale=params["scale"])


@pytest.mark.parametrize("name", FITTED)
def test_the_scores_of_draws_are_uniform(name, cli):
    cli("sample", FIXTURES / f"{name}.json", "-n", 20_000, "--no-round", "-o", "draws.parquet")
    scores = frame(cli("score", FIXTURES / f"{name}.json", "draws.parquet"))
    within_step = np.random.default_rng(7).random(20_000) * (scores.cdf + scores["tail"] - 1)
    assert stats.kstest(scores.cdf - within_step, "uniform").pvalue > 1e-4
    assert np.isfinite(scores.surprise_bits).all()


def test_draws_follow_scipy_s_law_and_the_seed(cli):
    first, again, other = (cli("sample", GAMMA, "-n", 3000, "--seed", seed) for seed in (1, 1, 2))
    assert first.stdout == again.stdout != other.stdout
    assert stats.kstest(frame(first).x, scipy_gamma().cdf).pvalue > 1e-3
    cli("sample", GAMMA, "-n", 3000, "--seed", 1, "-o", "draws.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet("draws.parquet"), frame(first), rtol=1e-13)
    assert cli("sample", GAMMA, "-n", 0).stdout == "x\n"


def test_whole_numbers_stay_whole_under_a_continuous_family(cli):
    values = 3 + 5 * np.random.default_rng(8).poisson(30, 100)
    cli("estimate", "-", "-f", "normal", "--save", "m.json", stdin="\n".join(map(str, ["x", *values])))
    draws = frame(cli("sample", "m.json", "-n", 200)).x
    assert draws.dtype == np.int64 and set(draws % 5) == {3}
    assert (frame(cli("sample", "m.json", "-n", 200, "--no-round")).x - draws).abs().between(1e-9, 2.5).all()


def test_draws_can_be_rounded_and_truncated_as_the_rows_were(cli):
    model = FIXTURES / "truncated.json"
    whole = cli("sample", model, "-n", 500)
    assert frame(whole).x.min() < 2 and "--truncated" in whole.stderr
    recorded = frame(cli("sample", model, "-n", 500, "--truncated", "--round")).x
    assert recorded.min() >= 3 and (recorded == recorded.round(2)).all()
    assert frame(cli("score", model, "-", "--truncated", stdin="x\n2\n")).surprise_bits[0] == np.inf


def test_columns_and_groups_are_drawn_apart(cli):
    draws = frame(cli("sample", GROUPS, "-n", 2000))
    assert list(draws) == ["region", "amount", "count"]
    assert draws.region.tolist() == ["north"] * 2000 + ["south"] * 2000
    south = draws[2000:]
    assert abs(south.amount.corr(south["count"], "spearman")) < 0.08
    alone = frame(cli("sample", GROUPS, "-n", 2000, "-c", "count", "--group", "south"))
    assert alone["count"].tolist() == south["count"].tolist()


def test_scores_agree_with_scipy(cli):
    x, law = np.array([5.5, 0.02, 300.0, 1.25]), scipy_gamma()
    rows = "\n".join(map(str, ["x", *x]))
    scores = frame(cli("score", GAMMA, "-", stdin=rows))
    bits = -np.log2(np.where(x < 5, law.cdf(x + 0.005) - law.cdf(x - 0.005), law.sf(x - 0.005) - law.sf(x + 0.005)))
    np.testing.assert_allclose(scores.to_numpy().T, [x, law.cdf(x), law.sf(x), bits], rtol=1e-9)
    scores = frame(cli("score", GAMMA, "-", "--two-sided", "--resolution", 0, stdin=rows))
    np.testing.assert_allclose(scores["tail"], 2 * np.minimum(law.cdf(x), law.sf(x)), rtol=1e-9)
    np.testing.assert_allclose(scores.surprise_bits, -np.log2(law.pdf(x)), rtol=1e-9)


def test_the_surprises_add_up_to_the_data_bits(cli):
    values = np.random.default_rng(12).gamma(0.8, 3, 300).round(1) * (np.arange(300) % 3 > 0)
    pd.DataFrame({"x": values}).to_csv("x.csv", index=False)
    record = cli("estimate", "x.csv", "-f", "gamma+mass", "--save", "m.json", "--json").records[0]
    bits = next(model["data_bits"] for model in record["models"] if model["name"] == record["model"])
    assert frame(cli("score", "m.json", "x.csv")).surprise_bits.sum() == pytest.approx(bits, abs=0.01)


def test_scores_at_a_mass_outside_the_support_and_of_an_empty_cell(cli):
    scores = frame(cli("score", MASSES, "-", "--keep", "id", stdin="id,x\na,0\nb,-1\nc,\n=d,inf\n"))
    mass = load(MASSES).distribution.atoms[0]
    assert scores.id.tolist() == ["a", "b", "c", "'=d"]
    expected = [[mass, 1, -np.log2(mass)], [0, 1, np.inf], [np.nan] * 3, [1, 0, np.inf]]
    np.testing.assert_allclose(scores[["cdf", "tail", "surprise_bits"]], expected, rtol=1e-5)


def test_a_constant_and_counts(cli):
    scores = frame(cli("score", FIXTURES / "constant.json", "-", stdin="x\n2.5\n3\n"))
    assert scores.to_numpy().tolist() == [[2.5, 1, 1, 0], [3, 1, 0, np.inf]]
    cdf, tail, bits = Scorer(LAWS["poisson"], 1)(np.array([2, 2.5]))
    law = stats.poisson(1.7)
    np.testing.assert_allclose([cdf, tail, 2**-bits], [law.cdf([2, 2]), law.sf([1, 2]), [law.pmf(2), 0]])


def test_each_row_gets_the_model_of_its_group(cli):
    result = cli("score", GROUPS, "-", stdin="count,region,amount\n1,south,2\n3,east,4\n5,north,6\n7,south,\n")
    scores, file = frame(result), load(GROUPS)
    south, north = file["count", "south"].distribution, file["count", "north"].distribution
    np.testing.assert_allclose(scores.count_cdf, [south.cdf(1), np.nan, north.cdf(5), south.cdf(7)])
    assert scores.amount_tail.isna().tolist() == [False, True, False, True]
    assert "1 row" in result.stderr and "'east'" in result.stderr
    assert frame(cli("score", GROUPS, "-", "--group", "north", stdin="count\n5\n")).cdf[0] == pytest.approx(
        north.cdf(5)
    )


def test_columns_of_other_names_and_files_without_rows(cli):
    assert list(frame(cli("score", GAMMA, "-", "-c", "cdf", stdin="a,cdf\n1,2\n")))[:2] == ["input_cdf", "cdf"]
    assert "model of 'x'" in cli("score", GAMMA, "-", stdin="y\n2\n").stderr
    assert cli("score", GAMMA, "-", stdin="x\n").stdout == "x,cdf,tail,surprise_bits\n"


def test_models_of_several_files(cli):
    for name, centre in (("a.csv", 0), ("b.csv", 100)):
        pd.DataFrame({"x": np.random.default_rng(9).normal(centre, 1, 30)}).to_csv(name, index=False)
    cli("estimate", "a.csv", "b.csv", "-f", "normal", "--save", "m.json")
    assert frame(cli("sample", "m.json", "-n", 1)).source.tolist() == ["a.csv", "b.csv"]
    assert "--source" in cli("score", "m.json", "a.csv").stderr
    assert frame(cli("score", "m.json", "a.csv", "--source", "b.csv")).cdf.max() == 0


@pytest.mark.parametrize(
    ("arguments", "rows", "message"),
    [
        (["sample", GAMMA], "", "Missing option '-n'"),
        (["sample", "absent.json", "-n", 1], "", "absent.json can't be read"),
        (["sample", GAMMA, "--given", "-"], "a\n1\n", "fitted with --given"),
        (["sample", GAMMA, "-n", 1, "-o", "no/where.csv"], "", "folder does not exist"),
        (["sample", GROUPS, "-n", 1, "--group", "east"], "", "no saved model for the group 'east'"),
        (["score", GAMMA, "-", "-o", "out.csv"], "x\n1\nabc\n", "line 3, column 'x'"),
        (["score", GAMMA, "-"], "a,b\n1,2\n", "--column"),
        (["score", GAMMA, "-", "--by", "a"], "a,x\n1,2\n", "have no groups"),
        (["score", GAMMA, "-", "--resolution", "nan"], "x\n1\n", "--resolution takes"),
        (["score", GAMMA, "out.csv", "-o", "out.csv"], "", "is being read"),
        (["score", GROUPS, "-"], "amount\n1\n", "--group"),
        (["score", "sample_data/waits.csv", GAMMA], "", "not a model file"),
    ],
)
def test_what_can_not_be_done(arguments, rows, message, cli):
    result = cli(*arguments, stdin=rows)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr and not Path("out.csv").exists()


@pytest.mark.parametrize("step", [0, 1e-7, 0.1])
@pytest.mark.parametrize(
    "name", ["gamma", "cauchy", "triangular", "placed", "apart", "masses", "tilted", "pole", "offset", "constant"]
)
def test_tabulated_scores_are_those_of_the_formulas(name, step):
    x = LAWS[name].rvs(EXACT_ROWS + 1, 10)
    x[:7] = -np.inf, np.nan, -1e30, 0, 2, 1e30, np.inf
    many, few = np.array(Scorer(LAWS[name], step)(x))[:, :3000], np.array(Scorer(LAWS[name], step)(x[:3000]))
    np.testing.assert_allclose(many[:2], few[:2], rtol=5e-9)
    np.testing.assert_allclose(many[2], few[2], rtol=0, atol=1e-8)


@pytest.mark.parametrize("page", ["saved-models.md", "plots.md"])
def test_the_examples_in_the_manual_run(page, cli):
    text = (Path(__file__).parents[1] / "docs" / page).read_text(encoding="utf-8")
    for language, block in re.findall(r"(?ms)^```(\w+)\n(.*?)^```", text):
        if language == "python":
            exec(block, {})
        elif language == "json":
            Path("written.json").write_text(block)
            assert load("written.json").distribution.mean() == pytest.approx(2.86 * 2.14)
        else:
            assert not any(cli(*shlex.split(line)[1:]).exit_code for line in block.splitlines())
