"""The index of resolvability: the paper's three cases, its bounds, and the command."""

import itertools
import math

import numpy as np
import pytest
from scipy import special, stats

import mdlsel
from mdlsel.benchmark.warp import Warped
from mdlsel.coding.index import CANDIDATES_BITS
from mdlsel.coding.words import SIMPLE, word
from mdlsel.families.catalogue import CATALOGUE


def totals(result):
    return np.array([point.n * point.resolvability_bits for point in result.curve])


def test_case_1_a_law_on_the_list_costs_its_word_at_any_n():
    result = mdlsel.resolvability(truth="normal(mean=0,sd=1)", n=[100, 10**4, 10**8, 10**12])
    coded = mdlsel.select(np.random.default_rng(0).normal(size=1000), criterion="two-part").best
    assert coded.params == {"mean": 0, "sd": 1}
    assert totals(result) == pytest.approx(coded.model_bits, rel=1e-12)
    assert [point.approximation_bits for point in result.curve] == [0] * 4


@pytest.mark.parametrize("name", ["exponential", "gamma", "student-t"])
def test_case_2_each_parameter_costs_half_a_bit_a_doubling(name):
    family, rng, slopes = CATALOGUE[name], np.random.default_rng(1), []
    powers = np.arange(17, 38, 4)
    for _ in range(4):
        result = mdlsel.resolvability(truth=family(*rng.uniform(1.5, 6, 3)), families=name, n=2**powers)
        slopes.append(np.polyfit(powers, totals(result), 1)[0])
    assert np.mean(slopes) == pytest.approx(len(family.params) / 2, rel=0.15)


@pytest.mark.parametrize("r", [1, 2])
def test_case_3_smooth_densities_are_resolved_at_the_papers_rate(r):
    u, k = np.arange(1, 2000) / 2000, np.arange(1, 301)
    log_density = np.cos(np.pi * np.outer(u, k)) @ (np.random.default_rng(r).choice([-1, 1], 300) / k ** (r + 0.55))
    truth = Warped(CATALOGUE["uniform"](0, 1), stats.laplace.ppf(u), log_density)
    n = 10.0 ** np.arange(4, 8)
    curve = mdlsel.resolvability(truth=truth, families="model0", n=n).curve
    assert {point.model for point in curve} == {"model0"}
    exponent = np.polyfit(np.log(np.log(n) / n), np.log([point.resolvability_bits for point in curve]), 1)[0]
    assert 2 * r / (2 * r + 1) <= exponent < 1


def test_the_index_is_the_least_over_every_word():
    a, s, sizes = 2.718, 0.83, [20, 300, 5000]
    values = sorted({*SIMPLE, *np.round(np.arange(0.3, 1, 0.005), 3), *np.round(np.arange(1, 5, 0.01), 2)})
    bits = np.array([word(float(value), "positive").bits for value in values])
    b, t = np.meshgrid(values, values, indexing="ij")
    nats = (a - b) * special.digamma(a) - special.gammaln(a) + special.gammaln(b) + b * np.log(t / s) + a * (s / t - 1)
    lengths = CANDIDATES_BITS + bits[:, None] + bits
    for point in mdlsel.resolvability(truth=f"gamma({a},{s})", families="gamma", n=sizes).curve:
        assert point.resolvability_bits == pytest.approx((lengths / point.n + nats / math.log(2)).min(), rel=1e-9)
        assert point.hellinger2_bound == pytest.approx((2 * lengths * math.log(2) / point.n + nats).min(), rel=1e-9)
        assert point.resolvability_bits == point.complexity_bits + point.approximation_bits


def test_the_model_changes_exactly_at_the_switch():
    options = {"truth": "gamma(shape=1.13,scale=1)", "families": ["exponential", "gamma"]}
    (switch,) = mdlsel.resolvability(**options).record()["switches"]
    assert (switch["from"], switch["to"]) == ("exponential", "gamma")
    around = mdlsel.resolvability(**options, n=[switch["n"] - 1, switch["n"]]).curve
    assert [point.model for point in around] == ["exponential", "gamma"]


def test_the_default_range_reaches_the_true_family():
    curve = mdlsel.resolvability(truth="gamma(shape=1.002,scale=1)").curve
    assert curve[-1].n > 10**6 and curve[-1].model == "gamma"
    assert all(a.resolvability_bits > b.resolvability_bits for a, b in itertools.pairwise(curve))


def test_accuracy_gives_the_first_n_within_the_bound():
    options = {"truth": "weibull(1.637,2.838)", "families": "weibull"}
    n = mdlsel.resolvability(**options, accuracy=1e-3, n=10).accuracy.n
    before, at = mdlsel.resolvability(**options, n=[n - 1, n]).curve
    assert at.hellinger2_bound <= 1e-3 < before.hellinger2_bound


def test_a_wrong_family_leaves_its_projections_error():
    result = mdlsel.resolvability(truth="gamma(2,1)", families="exponential", n=10**9, accuracy=0.01)
    assert result.curve[0].params == {"scale": 2}
    assert result.curve[0].approximation_bits * math.log(2) == pytest.approx(1 + math.log(2) - stats.gamma(2).entropy())
    assert result.accuracy.n is None and [note.code for note in result.notes] == ["unreachable"]


def test_a_benchmark_brings_in_its_own_sequence():
    point = mdlsel.resolvability(truth="beta(2,2)", families="uniform", benchmark="histogram", n=10**4).curve[0]
    assert point.model == "model0" and "histogram" in point.law


@pytest.mark.parametrize(
    ("truth", "model"),
    [
        ("laplace(1.686,2.724)", "laplace"),
        ("shifted-weibull(0.5,1,3)", "shifted-weibull"),
        ("student-t(0.3,0,1)", "student-t"),
        ("uniform(0,1)", "uniform"),
        ("binomial(17,0.461)", "binomial"),
        ("0.3*normal(0,1) + 0.7*normal(5,2)", "normal-mixture-2"),
        ("scipy:levy", "inverse-gamma"),
        (stats.chi2(5), "gamma"),
    ],
)
def test_enough_rows_support_the_true_family(truth, model):
    point = mdlsel.resolvability(truth=truth, n=10**8).curve[0]
    assert point.model == model
    assert point.n * point.approximation_bits < 8


@pytest.mark.parametrize(
    ("truth", "families"),
    [
        ("gamma(2.37,1.7)", ["gamma", "weibull"]),
        ("gamma(2,1)", ["exponential"]),
        ("poisson(3.3)", ["poisson", "model0"]),
    ],
)
def test_simulated_errors_keep_within_their_bounds(truth, families):
    point = mdlsel.resolvability(truth=truth, families=families, n=300, simulate=8).curve[0]
    assert 0 < point.simulated.redundancy_bits <= point.resolvability_bits + 1e-12
    assert 0 < point.simulated.hellinger2 <= point.hellinger2_bound


def test_an_infinite_index_is_null_in_json_and_said_in_words(cli):
    options = ("resolvability", "--truth", "cauchy(0,1)", "-f", "normal", "-f", "gamma", "-n", 100)
    record = cli(*options, "--simulate", 2, "--json").records[0]
    assert record["curve"][0]["resolvability_bits"] is record["curve"][0]["model"] is None
    assert [note["code"] for note in record["notes"]] == ["infinite"]
    assert "R_n is infinite" in " ".join(cli(*options).stdout.split())


def test_an_estimate_from_a_file_or_a_saved_model_is_labelled(cli):
    from_data = cli("resolvability", "sample_data/waits.csv", "-c", "wait", "-n", "100,1e5", "--json").records[0]
    assert from_data["truth"]["estimated"] and from_data["notes"][0]["code"] == "estimated"
    cli("select", "sample_data/waits.csv", "-c", "wait", "--save", "m.json")
    saved = cli("resolvability", "--truth", "m.json", "-c", "wait", "-n", "100,1e5", "--json").records[0]
    assert (saved["truth"], saved["curve"]) == (from_data["truth"], from_data["curve"])
    assert "An estimate stands in" in cli("resolvability", "--truth", "m.json", "-n", 100).stdout


def test_a_point_mass_of_the_estimate_needs_a_point_mass():
    x = np.append(np.zeros(300), np.random.default_rng(2).exponential(3, 700).round(2))
    assert mdlsel.resolvability(x, n=1000).curve[0].law == "exponential(scale=3) + mass 0.3 at 0"
    assert mdlsel.resolvability(x, n=1000, families="exponential").curve[0].model is None


def test_every_part_is_printed_as_text_and_as_csv(cli):
    options = ["resolvability", "--truth", "poisson(3.3)", "-f", "poisson", "-n", "50,2000", "--accuracy", 0.01]
    options += ["--simulate", 3, "--minimax", "poisson(mean=1:100)"]
    shown = cli(*options).stdout
    assert max(map(len, shown.splitlines())) <= 80
    assert all(part in shown for part in ("guaranteed", "poisson(mean=3.3)", "redundancy (λ=1)", "4.170"))
    assert shown == cli(*options).stdout
    header, *rows = cli(*options, "--csv").stdout.splitlines()
    assert len(rows) == 2 and {"hellinger2_bound", "simulated_hellinger2", "minimax_regret_bits"} < set(
        header.split(",")
    )


@pytest.mark.parametrize("form", ["--full", "--brief", "--json"])
def test_a_minimax_length_needs_no_truth(cli, form):
    assert "1.651" in cli("resolvability", "--minimax", "bernoulli(p=0:1)", form).stdout  # log2 π


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "Give a FILE"),
        ("sample_data/waits.csv --truth normal(0,1)", "not both"),
        ("--truth gamma(shape=2)", "needs a value for scale"),
        ("--truth absent.json", "can't be read"),
        ("--truth normal(1,1e-14)", "too narrow"),
        ("--truth normal(0,1) -n 0", "whole numbers from 1"),
        ("--truth normal(0,1) -n 2.5", "whole numbers from 1"),
        ("--truth normal(0,1) -n inf", "whole numbers from 1"),
        ("--truth normal(0,1) -n 1e9 --simulate 2", "with --simulate"),
        ("--truth normal(0,1) --accuracy nan", "between 0 and 2"),
        ("--truth normal(0,1) --penalty 2", "takes no --penalty"),
        ("--truth normal(0,1) --criterion bic", "always that of the two-part code"),
        ("--truth normal(0,1) --resolution 1", "does not apply"),
        ("--truth normal(0,1) --save m.json", "does not apply"),
        ("--truth normal(0,1) --group a", "picks a saved model"),
        ("--minimax poisson(1:2) --accuracy 0.1", "needs data or a --truth"),
    ],
)
def test_bad_requests_are_refused(cli, arguments, cause):
    result = cli("resolvability", *arguments.split())
    assert result.exit_code == 2 and cause in result.stderr
