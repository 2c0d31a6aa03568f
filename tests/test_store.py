"""Model files: nothing changes on the way through one, old ones still open, and bad ones get a clear error."""

import copy
import dataclasses
import json
import os
from pathlib import Path

import numpy as np
import pytest
from examples_of_laws import HALF_LOGISTIC, LAWS

import mdlsel
from mdlsel.benchmark.anchors import Anchor
from mdlsel.benchmark.law import Model0
from mdlsel.benchmark.moments import MaxEntropy
from mdlsel.benchmark.warp import Warped
from mdlsel.families.composite import Mixture, Point, Rounded, Truncated
from mdlsel.messages import MdlselError
from mdlsel.store import keep, load, save, write
from mdlsel.store.fields import Fields
from mdlsel.store.laws import dump_law, read_law

FIXTURES = Path(__file__).parent / "fixtures" / "v1"
RNG = np.random.default_rng(5)
AMOUNTS = RNG.gamma(3, 2, 200).round(2)
FITS = {
    "amounts": (AMOUNTS, {}),
    "skewed": (RNG.lognormal(0, 2, 200) * RNG.choice([1, 50], 200), {}),
    "counts": (RNG.negative_binomial(2, 0.3, 200), {}),
    "masses": (np.append(AMOUNTS, np.zeros(60)), {}),
    "bounds": (AMOUNTS, {"bounds": (-1, 40)}),
    "fixed": (AMOUNTS, {"families": ["gamma(shape=2)", "scipy:maxwell", HALF_LOGISTIC], "bounds": (-1, np.inf)}),
    "moments": (AMOUNTS, {"families": ["normal"], "benchmark": "moments"}),
    "two-part": (AMOUNTS, {"families": ["gamma"], "criterion": "two-part"}),
    "constant": ([7] * 5, {}),
}


def assert_same(law, loaded):
    x = np.concatenate([law.ppf(np.linspace(0, 1, 23)), [-1e9, -1, 0, 0.5, 1, 1e9]])
    for method in ("logpdf", "logcdf", "logsf", "pmf"):
        np.testing.assert_array_equal(getattr(loaded, method)(x), getattr(law, method)(x))
    np.testing.assert_array_equal(loaded.rvs(5, 0), law.rvs(5, 0))
    assert (loaded.support(), loaded.discrete) == (law.support(), law.discrete)


@pytest.mark.parametrize("name", LAWS)
def test_no_law_changes_by_a_bit(name):
    assert_same(LAWS[name], read_law(Fields(json.loads(json.dumps(dump_law(LAWS[name]), allow_nan=False)))))


@pytest.mark.parametrize("name", FITS)
def test_no_fitted_model_changes_by_a_bit(name, tmp_path):
    values, options = FITS[name]
    result = mdlsel.select(values, **options)
    write(tmp_path / "m.json", [((None, model.name, None), keep(result, model)) for model in result.models])
    for model, saved in zip(result.models, load(tmp_path / "m.json", [HALF_LOGISTIC]), strict=True):
        assert (saved.name, saved.n, saved.resolution) == (model.name, len(values), result.sample.step)
        assert_same(model.distribution, saved.distribution)


def test_the_format_covers_every_field_of_the_laws():
    """A class that gains a field needs a new key or kind in store/laws.py, and a new fixture."""
    covered = {
        Point: "value discrete",
        Mixture: "weights parts",
        Truncated: "base low high",
        Rounded: "base",
        Model0: "law description",
        Warped: "base knots tilt",
        Anchor: "centre width low high origin unit normal",
        MaxEntropy: "centre scale multipliers edges",
    }
    assert {law: " ".join(field.name for field in dataclasses.fields(law)) for law in covered} == covered


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("*.expected.jsonl")), ids=lambda path: path.name.split(".")[0])
def test_the_files_of_earlier_releases_give_the_same_values(path):
    file = load(str(path).replace(".expected.jsonl", ".json"), [HALF_LOGISTIC])
    for model, line in zip(file, path.read_text().splitlines(), strict=True):
        expected = json.loads(line)
        assert (model.column, model.group) == (expected["column"], expected["group"])
        for method in ("pdf", "pmf", "cdf"):
            np.testing.assert_allclose(getattr(model.distribution, method)(expected["x"]), expected[method], rtol=1e-9)


def test_every_family_has_a_fixture():
    saved = {model.name for path in FIXTURES.glob("catalogue*.json") for model in load(path)}
    assert saved >= {law.family.name for law in LAWS.values() if hasattr(law, "family")}


def test_an_old_file_keeps_what_is_known_of_its_rows():
    truncated, censored = load(FIXTURES / "truncated.json")[0], load(FIXTURES / "censored.json")[0]
    assert truncated.window == pytest.approx((2.995, np.inf))
    assert (censored.n, censored.resolution, censored.whole, censored.rows.n) == (60, 0.01, False, 60)
    assert 0.5 < censored.rows.cdf[-1] < 1


def test_picking_a_model():
    file = load(FIXTURES / "groups.json")
    assert (len(file), file.by, file["count", "south"].whole) == (4, "region", True)
    assert file["AMOUNT", "North"] is file[0]
    with pytest.raises(MdlselError, match="name a group: the file has 'north', 'south'"):
        file["amount"]
    with pytest.raises(MdlselError, match="no saved model for the column 'age'"):
        file.find("age")


def test_saving_from_python(tmp_path):
    estimate = mdlsel.estimate(AMOUNTS, families=["normal"])
    save(estimate, tmp_path / "one.json")
    assert_same(estimate.distribution, load(tmp_path / "one.json").distribution)
    name = 'a "[\n 1,\n 2\n]" \udc80 日本'
    save({name: estimate, "b": mdlsel.select([3] * 4)}, tmp_path / "two.json")
    assert [(model.column, model.name) for model in load(tmp_path / "two.json")] == [
        (name, "normal"),
        ("b", "constant"),
    ]
    with pytest.raises(MdlselError, match="takes a result"):
        save(AMOUNTS, tmp_path / "three.json")


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    (tmp_path / "m.json").write_text("old")
    monkeypatch.setattr(os, "replace", full)
    with pytest.raises(MdlselError, match="No space"):
        save(mdlsel.select([3] * 4), tmp_path / "m.json")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_an_own_family_has_to_be_there_and_unchanged():
    with pytest.raises(MdlselError, match="needs the family 'my-half-logistic'"):
        load(FIXTURES / "own-family.json")
    changed = dataclasses.replace(LAWS["exponential"].family, name=HALF_LOGISTIC.name)
    with pytest.raises(MdlselError, match="no longer gives"):
        load(FIXTURES / "own-family.json", [changed])


def test_a_borrowed_name_is_not_taken_for_the_catalogue_s():
    with pytest.raises(MdlselError, match="no longer gives"):
        read_law(Fields(dump_law(dataclasses.replace(HALF_LOGISTIC, name="exponential")(2.0))))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: "", "is damaged: it is empty"),
        (lambda text: text[:300], "is damaged: it is not valid JSON"),
        (lambda text: "wait\n1\n2\n", "not a model file"),
        (lambda text: '{"schema": 1}\n{"schema": 1}\n', "not a model file"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "format version 2.*upgrade"),
        (lambda text: text.replace('"gamma"', '"os.system"'), "family 'os.system', which this release does not have"),
        (lambda text: text.replace('"kind": "family"', '"kind": "pickle"'), "kind 'pickle'"),
        (lambda text: text.replace('"shape": ', '"shape": -'), "shape has to be positive"),
        (lambda text: text.replace('"shape"', '"form"'), r"models\[0\].law.params.shape is missing"),
        (lambda text: text.replace('"n": 60.0', '"n": NaN'), r"models\[0\].data.n should be a positive number"),
        (lambda text: text.replace('"by": null', '"by": ' + "[" * 100_000), "nested too deeply"),
    ],
)
def test_a_bad_file_gets_a_clear_error(change, message, tmp_path):
    (tmp_path / "m.json").write_text(change((FIXTURES / "family.json").read_text()))
    with pytest.raises(MdlselError, match=message):
        load(tmp_path / "m.json")


def places(node, above=()):
    for key, value in node.items() if isinstance(node, dict) else enumerate(node[:2]):
        yield (*above, key)
        if isinstance(value, dict | list):
            yield from places(value, (*above, key))


@pytest.mark.parametrize("name", ["bounded", "masses", "model0-moments", "own-family", "tail", "model0-counts"])
def test_any_damaged_value_is_refused_or_leaves_a_usable_model(name, tmp_path):
    whole, refused = json.loads((FIXTURES / f"{name}.json").read_text()), 0
    every, rng = list(places(whole)), np.random.default_rng(6)
    for _ in range(120):
        node = document = copy.deepcopy(whole)
        *above, last = every[rng.integers(len(every))]
        for key in above:
            node = node[key]
        node[last] = [None, "x", [], {}, True, -1, 0, 1e308, 10**400, [[1]]][rng.integers(10)]
        (tmp_path / "m.json").write_text(json.dumps(document))
        try:
            model = load(tmp_path / "m.json", [HALF_LOGISTIC])[0]
        except MdlselError as error:
            refused += "\n" not in str(error)
        else:
            assert not np.isnan([*model.sample(3), *model.score([1.0, 5.0]).cdf]).any(), (above, last, node[last])
    assert refused > 40
