"""`goodness-of-fit --model`: new rows against a saved baseline."""

import numpy as np
import pytest
from scipy import stats

from mdlsel.engine.drift.change import compare
from mdlsel.sample.empirical import Empirical
from mdlsel.sample.sample import make_sample
from mdlsel.sample.summary import Summary

R = np.random.default_rng


def change(old, new):
    return compare(Empirical.of(make_sample(Summary.of(old))).thinned(), make_sample(Summary.of(new)), 0.5)


@pytest.fixture
def gate(cli):
    """Save a baseline, and gate new values against it."""

    def run(old, new, *options, saving=("-f", "lognormal")):
        np.savetxt("old.csv", old, header="ms", comments="")
        np.savetxt("new.csv", new, header="ms", comments="")
        assert cli("estimate", "old.csv", *saving, "--save", "base.json").exit_code == 0
        return cli("goodness-of-fit", "new.csv", "--model", "base.json", *options)

    return run


def test_fresh_rows_seldom_fail_even_when_there_are_ten_times_as_many():
    rng = R(0)
    assert sum(change(rng.lognormal(size=100), rng.lognormal(size=1000)).probability > 0.5 for _ in range(150)) <= 3


def test_rounded_rows_do_not_differ_from_themselves():
    for seed in range(10):
        x = R(seed).gamma(3, 1, 1000).round(1)
        assert change(x, x).max_cdf_error == 0


@pytest.mark.parametrize("family", ["normal", "uniform"])
def test_a_poor_baseline_model_is_not_drift(gate, family):
    result = gate(R(1).lognormal(size=300), R(2).lognormal(size=3000), saving=("-f", family))
    assert result.exit_code == 0


def test_the_size_of_a_change_is_its_divergence():
    old, new = R(3).normal(size=50_000), R(4).normal(0.3, 1, 50_000)
    found = change(old, new)
    assert found.bits == pytest.approx(0.3**2 / 2 / np.log(2), rel=0.1)
    assert found.max_cdf_error == pytest.approx(stats.ks_2samp(old, new).statistic, abs=0.003)
    for each in found.regions:
        assert [each.observed, each.expected] == pytest.approx(
            [((x > each.low) & (x <= each.high)).sum() for x in (new, old)]
        )


def test_a_new_placeholder_is_found():
    new = R(5).normal(size=1000)
    new[:20] = 0.5
    assert change(R(6).normal(size=1000), new).regions[0].value == 0.5


def test_a_constant_that_changes_is_drift():
    assert change(np.full(50, 3.0), np.full(50, 3.0)).probability < 0.5
    assert change(np.full(50, 3.0), np.full(50, 4.0)).bits > 1


def test_one_sided_gates_pass_a_speed_up_and_fail_a_slower_tail(gate):
    old, new = R(7).lognormal(3, 0.5, 20_000), R(8).lognormal(3, 0.5, 20_000)
    assert gate(old, 0.8 * new).exit_code == 1
    assert gate(old, 0.8 * new, "--max-increase", "p99=10%", "--json").records[0]["verdict"] == "tolerated"
    assert gate(old, 0.8 * new, "--max-increase", "p99=10%", "--tolerance", 0.01).exit_code == 1
    assert "The 50% point fell by" in gate(old, 0.8 * new, "--max-decrease", "median=2").stdout
    slower = np.where(new > np.quantile(new, 0.998), 1.74 * new, new)
    result = gate(old, slower, "--max-increase", "p99.9=10%", "--tolerance", 0.05, "--json")
    (shift,) = result.records[0]["shifts"]
    assert result.exit_code == 1
    assert shift["x"] == np.quantile(slower, 0.999, method="inverted_cdf")
    assert 0.1 < shift["low"] < 0.74 < shift["high"]


def test_a_gate_beyond_the_rows_is_inconclusive_but_not_blind(gate):
    old = new = R(9).lognormal(0, 0.3, 80)
    (record,) = gate(old, new, "--max-increase", "p99=10%", "--json").records
    assert (record["verdict"], record["inconclusive"]) == ("adequate", True)
    assert gate(old, 5 * new, "--max-increase", "p99=10%").exit_code == 1


def test_columns_and_groups_come_from_the_baseline(cli):
    def write(name, factor):
        rng = R(factor)
        rows = [f"{group},{rng.gamma(3) * scale},{rng.random()}" for group, scale in (("a", 1), ("b", factor)) * 200]
        with open(name, "w") as file:
            file.write("\n".join(["site,ms,other", *rows]))

    write("old.csv", 2)
    write("new.csv", 4)
    cli("select", "old.csv", "-c", "ms", "--by", "site", "-f", "gamma", "--save", "base.json")
    records = cli("goodness-of-fit", "new.csv", "--model", "base.json", "--json").records
    assert [(r["column"], r["group"], r["verdict"]) for r in records] == [("ms", "a", "adequate"), ("ms", "b", "poor")]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["-f", "gamma"], "use one"),
        (["--tests"], "takes no --model"),
        (["--max-increase", "99=10"], "reads like p99=10%"),
        (["--max-increase", "p100=1"], "reads like p99=10%"),
        (["--truncate", "0.001,"], "the same --truncate"),
    ],
)
def test_options_that_do_not_fit_are_refused(gate, options, words):
    result = gate(R(11).lognormal(size=60), R(12).lognormal(size=60), *options)
    assert result.exit_code == 2
    assert words in " ".join(result.stderr.split())


def test_a_limit_needs_a_baseline(cli):
    assert "give --model" in cli("goodness-of-fit", "sample_data/waits.csv", "--max-increase", "p99=1").stderr


def test_a_certain_drift_beyond_the_limit_fails_an_unsure_gate(gate):
    result = gate(R(1).lognormal(3, 1, 200), 1.6 * R(2).lognormal(3, 1, 3000), "--max-increase", "p99=10%")
    assert result.exit_code == 1


def test_the_baselines_weights_and_groups_carry_over(cli):
    rows = [f"{group},{k},{round(500 * stats.poisson.pmf(k, 3))}" for group in "ab" for k in range(10)]
    for name, kept in (("old.csv", rows), ("new.csv", rows[:10])):
        with open(name, "w") as file:
            file.write("\n".join(["g,k,w", *kept]))
    cli("estimate", "old.csv", "-c", "k", "--by", "g", "--weights", "w", "-f", "poisson", "--save", "base.json")
    result = cli("goodness-of-fit", "new.csv", "--model", "base.json")
    assert result.exit_code == 0
    assert "not checked: 'b'" in result.stderr
