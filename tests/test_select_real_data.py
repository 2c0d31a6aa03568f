"""Published fits of public data sets."""

import json

import pytest
from fits import REAL_DATA, needs_real_data

pytestmark = needs_real_data
_NAMES = {"genextreme": "gev", "burr12": "burr"}


def answers():
    if not REAL_DATA.is_dir():
        return []
    found = json.loads((REAL_DATA / "answers.json").read_text())
    found = found if isinstance(found, list) else found["answers"]
    one_column = [each for each in found if each["task"] != "regression" and "multivariate" not in each["scipy_name"]]
    return [pytest.param(each, id=each["id"]) for each in one_column if not each["id"].endswith("equal")]


@pytest.mark.parametrize("answer", answers())
def test_published_likelihood(cli, answer):
    first, *second = answer["columns"]
    options = ["--interval", "left,right"] if first == "left" else ["-c", first]
    if second and first != "left":
        options += ["--weights" if second == ["count"] else "--event", *second]
    family = _NAMES.get(answer["scipy_name"], answer["scipy_name"])
    if answer["task"] == "mixture":
        family = f"normal-mixture-{answer['id'][-1]}"
    if answer["id"].endswith("weibull3"):
        family = "shifted-weibull"
    if answer["task"] != "count":
        options += ["--resolution", "0"]
    (record,) = cli("select", str(REAL_DATA / answer["file"]), "-f", family, "--json", *options).records
    (model,) = (each for each in record["models"] if each["name"] != "model0")
    assert model["loglik"] == pytest.approx(answer["loglik"], abs=0.01)


def test_servings_heap_on_round_numbers(cli):
    (record,) = cli("select", str(REAL_DATA / "groundbeef.csv"), "--json").records
    assert "heaping" in {note["code"] for note in record["notes"]}
    assert record["heaping"]["step"] >= 5
    assert record["heaping"]["gap_bits"] < record["gap_bits"] / 2
