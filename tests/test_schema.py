"""Every kind of record follows the published schema, and has no key that the schema leaves out."""

import json

import numpy as np
import pytest
from jsonschema import Draft202012Validator

from mdlsel.report.schema import output_schema

COMMANDS = """
select S/waits.csv missing.csv -f gamma -f t -f beta -f normal-mixture
select S/nile.csv -f normal -f t --serial --criterion two-part
select S/lifetimes.csv --event failed -f weibull
select heaps.csv constant.csv -f gamma
estimate S/waits.csv -f gamma -f cauchy --at 3 --quantiles 0.9 --above 9 --shortfall 0.9 --return-period 100 --grid 3
estimate S/waits.csv -f exponential --tail-above 8 --quantiles 0.99 --average
estimate S/defects.csv constant.csv -f poisson --code scipy
goodness-of-fit S/waits.csv constant.csv -f normal --tests --draws 19
goodness-of-fit S/nile.csv -f beta
estimate S/nile.csv -f normal --save m.json; goodness-of-fit S/nile.csv --model m.json --max-increase p90=10%
resolvability --truth gamma(shape=1.2,scale=1) -f gamma -f exponential -n 10,1000 --accuracy 0.01 --simulate 2
resolvability --truth normal(mean=0,sd=1) -f gamma -n 10 --accuracy 0.01
resolvability --minimax poisson(mean=1:10)
goodness-of-fit S/engel.csv -c foodexp --given income -f normal
estimate S/engel.csv -c foodexp --given income -f normal --predict S/engel.csv --at 500
estimate S/lifetimes.csv -c failed --given hours --predict S/lifetimes.csv
goodness-of-fit S/engel.csv --joint income,foodexp -f normal
estimate S/engel.csv --joint income,foodexp --at 900,600 --when 900 --grid 2
""".replace("S/", "sample_data/")


def closed(node):
    """The schema, refusing the keys that it does not name."""
    if not isinstance(node, dict):
        return node
    more = {"additionalProperties": False} if "properties" in node else {}
    return more | {key: closed(value) for key, value in node.items()}


@pytest.mark.parametrize("commands", COMMANDS.strip().splitlines())
def test_records_follow_the_schema(cli, commands):
    rng = np.random.default_rng(0)
    x = rng.gamma(6, 10, 400)
    np.savetxt("heaps.csv", np.where(rng.random(400) < 0.6, x.round(-1), x.round()), "%d", header="x", comments="")
    np.savetxt("constant.csv", [4] * 5, "%d", header="x", comments="")
    for command in commands.split("; "):
        records = cli(*command.split(), "--json").records
        assert "error" not in records[0]
        assert ("heaping" in records[0]) == ("heaps" in command)
        for record in records:
            errors = Draft202012Validator(closed(output_schema())).iter_errors(record)
            assert [f"{error.json_path}: {error.message[:200]}" for error in errors] == []


def test_the_printed_schema_is_valid_and_refuses_a_damaged_record(cli):
    schema = json.loads(cli("schema").stdout)
    Draft202012Validator.check_schema(schema)
    (record,) = cli("select", "sample_data/nile.csv", "-f", "normal", "--json").records
    assert Draft202012Validator(schema).is_valid(record | {"a key from a later release": 1})
    for damage in ({"verdict": "fine"}, {"p0": None}, {"models": [{"name": "gamma"}]}, {"error": "and a result"}):
        assert not Draft202012Validator(schema).is_valid(record | damage)
