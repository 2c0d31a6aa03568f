"""A conditional model as JSON, and what `sample` and `score` ask of one that was saved.

The keys are the file format, so they are spelled out apart from the classes. A value that doesn't fit raises
LookupError, TypeError or ValueError, which the store reports as damage.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from mdlsel.arrays import Array
from mdlsel.conditional.bases import Basis
from mdlsel.conditional.laws import LAWS
from mdlsel.conditional.model import Block, Conditional, Reach
from mdlsel.conditional.rows import Columns
from mdlsel.conditional.segments import FUNCTIONS
from mdlsel.conditional.terms import Factor, Structure, Terms
from mdlsel.conditional.waves import Wave
from mdlsel.families.special import LN2
from mdlsel.messages import Note
from mdlsel.tables.table import Labels

Json = dict[str, Any]


def dump(model: Conditional) -> Json:
    factors = list(model.bases)

    def places(terms: Terms) -> list[list[int]]:
        return [[factors.index(factor) for factor in term] for term in terms]

    return {
        "family": model.law.name,
        "response": model.response,
        "fixed": [{"channel": channel, "value": value} for channel, value in model.law.fixed.items()],
        "predictors": [{"name": name, "range": limits and list(limits)} for name, limits in model.seen.items()],
        "bases": [_dump_basis(basis) for basis in model.bases.values()],
        "mean": places(model.structure.mean),
        "spread": places(model.structure.spread),
        "units": model.structure.units,
        "parameters": [part.tolist() for part in model.parts],
        "spread_limits": list(model.spread_limits),
        "covariance": model.reach.covariance.tolist(),
        "leverage": model.reach.leverage,
        "resolution": model.step,
        "origin": model.origin,
        "classes": model.labels and list(model.labels),
        "tilt_basis": model.tilt_basis,
        "tilt": [
            {
                "functions": list(block.functions),
                "coefficients": block.coefficients.tolist(),
                "wave": block.wave and _dump_wave(block.wave),
            }
            for block in model.blocks
        ],
    }


def _dump_basis(basis: Basis) -> Json:
    numbers = {
        "centre": basis.centre,
        "scale": basis.scale,
        "knots": list(basis.knots),
        "mixing": basis.mixing.tolist(),
    }
    return {**basis.factor._asdict(), **numbers, "levels": list(basis.levels), "tamed": basis.tamed}


def _dump_wave(wave: Wave) -> Json:
    return {
        "predictor": wave.predictor,
        "basis": _dump_basis(wave.basis),
        "grid": wave.grid.tolist(),
        "ranks": wave.ranks.tolist(),
    }


def load(node: Json) -> Conditional:
    law = replace(LAWS[node["family"]], fixed={int(each["channel"]): _number(each["value"]) for each in node["fixed"]})
    bases = [_basis(each) for each in node["bases"]]

    def terms(key: str) -> Terms:
        return tuple(tuple(bases[place].factor for place in term) for term in node[key])

    first, second = node["classes"] or (None, None)
    model = Conditional(
        law,
        Structure(terms("mean"), terms("spread"), int(_number(node["units"]))),
        {basis.factor: basis for basis in bases},
        tuple(_numbers(part, 1) for part in node["parameters"]),
        _pair(node["spread_limits"]),
        Reach(_numbers(node["covariance"], 2), _number(node["leverage"])),
        {str(each["name"]): each["range"] and _pair(each["range"]) for each in node["predictors"]},
        _number(node["resolution"]),
        _number(node["origin"]),
        node["classes"] and (str(first), str(second)),
        tuple(_block(each) for each in node["tilt"]),
        _one_of(node["tilt_basis"], ("polynomial", "trigonometric")),
        str(node["response"]),
    )
    _try_out(model)
    return model


def _try_out(model: Conditional) -> None:
    """Parts that don't fit together fail here, and not halfway through a user's rows."""
    row = {name: np.array(limits[:1]) if limits else Labels.of(["?"]) for name, limits in model.seen.items()}
    for basis in (*model.bases.values(), *(block.wave.basis for block in model.blocks if block.wave)):
        if not basis.levels and basis.factor.predictor and not model.seen[basis.factor.predictor]:
            raise ValueError("a predictor of text has no levels")
    laws = model.at(row)
    if model.step < 0 or np.isnan(laws.cdf(laws.median())).any():
        raise ValueError("its numbers give no law")


def _basis(node: Json) -> Basis:
    form: Any = _one_of(node["form"], ("power", "spline", "category"))
    factor, mixing = (
        Factor(str(node["predictor"]), form, int(_number(node["size"])), bool(node["log"])),
        _numbers(node["mixing"], 2),
    )
    knots, levels = tuple(_numbers(node["knots"], 1).tolist()), tuple(map(str, node["levels"]))
    features = len(levels) if form == "category" else factor.size + 1
    if mixing.shape[1] != features or len(knots) != features * (form == "spline") or (np.diff(knots) <= 0).any():
        raise ValueError("the sizes of a basis disagree")
    return Basis(factor, mixing, _number(node["centre"]), _number(node["scale"]), knots, levels, bool(node["tamed"]))


def _block(node: Json) -> Block:
    own = node["wave"]
    wave = own and Wave(own["predictor"], _basis(own["basis"]), _numbers(own["grid"], 1), _numbers(own["ranks"], 1))
    return Block(
        tuple(_one_of(each, range(FUNCTIONS)) for each in node["functions"]), wave, _numbers(node["coefficients"], 2)
    )


def _one_of(value: Any, choices: Any) -> Any:
    return choices[choices.index(value)]


def _numbers(values: Any, axes: int) -> Array:
    found = np.array(values)
    if found.ndim != axes or found.dtype.kind not in "if" or not np.isfinite(found).all():
        raise ValueError("expected finite numbers")
    return found.astype(float)


def _number(value: Any) -> float:
    return float(_numbers(value, 0))


def _pair(values: Any) -> tuple[float, float]:
    low, high = _numbers(values, 1).tolist()
    return low, high


def needs(model: Conditional, command: str) -> tuple[list[str], list[str]]:
    """The columns of numbers, and those of text, that `sample` or `score` reads."""
    is_text = {name: model.seen[name] is None for name in model.predictors}
    if command == "score":
        is_text[model.response] = model.text_response
    return [name for name, text in is_text.items() if not text], [name for name, text in is_text.items() if text]


def remarks(saved: Any, columns: Columns) -> list[Note]:
    return list(saved.distribution.remarks(columns))


def score(saved: Any, columns: Columns) -> dict[str, Array]:
    model: Conditional = saved.distribution
    y, step = model.responses(columns[model.response]), saved.resolution
    found = {key: np.empty(len(y)) for key in ("mean", "cdf", "tail", "surprise_bits")}
    for part, laws in model.batches(columns, len(y)):
        found["mean"][part], found["cdf"][part] = laws.mean(), laws.cdf(y[part])
        found["tail"][part] = laws.sf(np.ceil(y[part]) - 1 if laws.discrete else y[part])
        found["surprise_bits"][part] = 0.0 - laws.log_probability(y[part], step) / LN2
    return found


def draw(
    saved: Any, size: int, rng: np.random.Generator, columns: Columns | None, rounded: bool | None = None
) -> dict[str, Any]:
    """One value for each row, rounded to the resolution if `rounded`, and by default if the rows were whole."""
    model: Conditional = saved.distribution
    values = np.empty(size)
    for part, laws in model.batches(columns or {}, size):
        values[part] = laws.rvs(len(values[part]) // len(laws.known), rng).ravel()
    if model.labels:
        return {model.response: [None if np.isnan(value) else model.labels[int(value)] for value in values]}
    whole = model.step >= 1 and model.step.is_integer() and model.origin.is_integer()
    return {model.response: model.recorded(values) if (whole if rounded is None else rounded) else values}
