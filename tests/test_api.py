"""The Python API gives what the command gives."""

import json
import subprocess
import sys
from dataclasses import fields

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import stats

import mdlsel
from mdlsel.engine import keywords
from mdlsel.engine.inputs import Reading
from mdlsel.engine.questions import Checks, Questions
from mdlsel.engine.resolvability_plan import Plan
from mdlsel.engine.settings import Settings
from mdlsel.report.records import strict

X = np.round(np.random.default_rng(6).gamma(3, 2, 80), 2)


def read(name):
    return pd.read_csv(f"sample_data/{name}.csv")


CALLS = {
    "estimate sample_data/engel.csv --joint income,foodexp -f normal --at 900,600": lambda: mdlsel.estimate(
        joint=read("engel"), families="normal", at=[[900, 600]]
    ),
    "select sample_data/waits.csv -f gamma -f norm --criterion bic --bounds 0,": lambda: mdlsel.select(
        read("waits").wait, families=["gamma", "norm"], criterion="bic", bounds=(0, None)
    ),
    "estimate sample_data/lifetimes.csv --event failed -f weibull --quantiles 0.9 --at 5,50": lambda: mdlsel.estimate(
        read("lifetimes").hours, event=read("lifetimes").failed, families="weibull", quantiles=0.9, at=np.array([5, 50])
    ),
    "goodness-of-fit sample_data/nile.csv -f normal --serial --tolerance 0.1": lambda: mdlsel.goodness_of_fit(
        read("nile").volume, families="normal", serial=True, tolerance=0.1
    ),
    "resolvability --truth poisson(mean=3) -f poisson -n 100": lambda: mdlsel.resolvability(
        truth="poisson(mean=3)", families="poisson", n=100
    ),
    "select sample_data/grunfeld.csv -c invest --given value,firm -f normal --terms linear": lambda: mdlsel.select(
        read("grunfeld").invest, given=read("grunfeld")[["value", "firm"]], families="normal", terms="linear"
    ),
}


@pytest.mark.parametrize("command", CALLS)
def test_the_record_is_the_commands(cli, command):
    (printed,) = cli(*command.split(), "--json").records
    record = json.loads(json.dumps(strict(CALLS[command]().record())))
    assert all(note in printed["notes"] for note in record.pop("notes"))
    assert record == {key: printed[key] for key in record}


@pytest.mark.parametrize("column", [list, iter, pd.Series, pa.array, lambda x: pa.chunked_array([x[:9], x[9:]])])
def test_any_kind_of_column_gives_the_maximum_likelihood_fit(column):
    model = mdlsel.select(column([*X, None]), families="gamma", resolution=0)["gamma"]
    shape, _, scale = stats.gamma.fit(X, floc=0)
    assert dict(model.params) == pytest.approx({"shape": shape, "scale": scale}, rel=1e-5)
    assert model.distribution.ppf(0.9) == pytest.approx(stats.gamma(shape, scale=scale).ppf(0.9), rel=1e-5)


def test_weights_and_intervals():
    counts = np.arange(len(X)) % 3
    repeated = mdlsel.select(np.repeat(X, counts), families="gamma")["gamma"]
    weighted = mdlsel.select(interval=(X, X), weights=counts, families="gamma")["gamma"]
    assert weighted.total_bits == pytest.approx(repeated.total_bits)


def test_a_saved_model_is_a_baseline_and_a_truth(cli):
    cli("estimate", "sample_data/engel.csv", "-f", "lognormal", "--save", "model.json")
    income = read("engel").income
    assert mdlsel.goodness_of_fit(income, model="model.json").passed
    assert not mdlsel.goodness_of_fit(2 * income, model=mdlsel.load("model.json")).passed
    curve = mdlsel.resolvability(truth=mdlsel.load("model.json")["income"], families="lognormal", n=[100, 1000]).curve
    assert curve[0].resolvability_bits > curve[1].resolvability_bits > 0


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        ([1, 2, np.inf, 4], {}, "values: position 2: the value is infinite"),
        ([1, "two", 3], {}, "values: position 1: 'two' is not a number"),
        (X, {"weights": -X}, "weights: position 0: a weight counts rows"),
        (X, {"event": [1, 0]}, "values has 80 rows, and event has 2"),
        (None, {"interval": ([1, 5], [2, 3])}, "interval: position 1: the interval from 5 to 3 is reversed"),
        (X, {"interval": (X, X)}, "give the values, or else"),
        (X, {"given": {"a": X[1:]}}, "the lengths differ"),
        (pd.DataFrame({"a": X, "b": X}), {}, "expected one column"),
        (X, {"criterion": "best"}, "criterion takes one of"),
        ([], {}, "no numbers"),
    ],
)
def test_bad_arguments_name_their_cause(values, options, message):
    with pytest.raises(mdlsel.MdlselError, match=message):
        mdlsel.select(values, **options)


@pytest.mark.parametrize("options", [{"family": "gamma"}, {"quantiles": 0.5}, {"terms": "linear"}])
def test_a_keyword_that_would_be_ignored_is_refused(options):
    with pytest.raises(TypeError, match=next(iter(options))):
        mdlsel.select(X, **options)


def test_the_declared_keywords_are_those_of_the_engine():
    def names(*kinds):
        return {each.name for kind in kinds for each in fields(kind)}

    shared = names(Settings, Reading) | {"weights", "event", "interval"}
    assert keywords.Options.__optional_keys__ == shared
    assert keywords.EstimateOptions.__optional_keys__ == shared | names(Questions)
    assert keywords.GateOptions.__optional_keys__ == shared | names(Checks)
    assert keywords.PlanOptions.__optional_keys__ == shared | names(Plan) | {"truth"}


def test_select_on_a_list_imports_no_table_library():
    code = (
        "import sys, mdlsel; mdlsel.select([1.5, 2, 4, 7.2]); print({'pyarrow', 'pandas', 'click'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
