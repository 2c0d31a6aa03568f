"""A joint law in a model file, and what `score` and `sample` do with it. docs/joint.md specifies the keys."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from mdlsel.arrays import Array
from mdlsel.joint.kernel import MOST_NODES, Kernel
from mdlsel.joint.laws import Law, Marginal
from mdlsel.joint.model import Column, Joint
from mdlsel.joint.moments import HIGHEST_ORDER, Axis, Tilt
from mdlsel.store.fields import Fields, Json, finite_or_null
from mdlsel.store.laws import dump_law, read_law

if TYPE_CHECKING:
    from mdlsel.store import SavedModel


def dump(joint: Joint) -> Json:
    kernel, tilt = joint.law.kernel, joint.law.tilt
    columns: list[Json] = [
        {"name": each.name, "resolution": float(each.step), "offset": float(each.origin), "whole": bool(each.whole)}
        for each in joint.columns
    ]
    for column, marginal in zip(columns, joint.law.marginals, strict=False):
        column |= {"marginal": dump_law(marginal.law), "score_limits": [*map(float, marginal.limits)]}
    parts = zip(kernel.weights.tolist(), kernel.means.tolist(), kernel.sds.tolist(), kernel.correlations, strict=True)
    return {
        "order": joint.places,
        "columns": columns,
        "components": [
            {"weight": weight, "mean": mean, "sd": sd, "correlation": matrix[np.triu_indices(len(sd), 1)].tolist()}
            for weight, mean, sd, matrix in parts
        ],
        "df": finite_or_null(kernel.df),
        "tilt": tilt
        and {
            "stretched": tilt.axis.stretched,
            "degrees": tilt.terms.ravel().tolist(),
            "multipliers": tilt.multipliers.tolist(),
            "log_normaliser": tilt.log_normaliser,
        },
    }


def load(values: Json) -> Joint:
    node = Fields(values, "law")
    entries = node.children("columns")
    columns = tuple(
        Column(each.text("name"), each.number("resolution", 0), each.number("offset"), each.flag("whole"))
        for each in entries
    )
    if (d := len({column.name for column in columns})) != len(columns) or d not in MOST_NODES:
        node.refuse("columns", f"{min(MOST_NODES)} to {max(MOST_NODES)} columns of different names")
    if sorted(order := node.numbers("order", d)) != list(range(d)):
        node.refuse("order", "the place of each column")
    marginals = tuple(map(_marginal, entries)) if any(each.has("marginal") for each in entries) else ()
    law = Law(_kernel(node, d), marginals, _tilt(node.child("tilt"), d) if node.has("tilt") else None)
    return Joint(tuple(columns[int(place)].name for place in order), columns, law)


def _marginal(node: Fields) -> Marginal:
    low, high = node.rising("score_limits")
    return Marginal(read_law(node.child("marginal")), (low, high))


def _kernel(node: Fields, d: int) -> Kernel:
    parts, pairs = node.children("components"), np.triu_indices(d, 1)
    weights = np.array([part.positive("weight") for part in parts])
    if abs(weights.sum() - 1) > 1e-9:
        node.refuse("components", "of weights that add up to 1")
    matrices = np.tile(np.eye(d), (len(parts), 1, 1))
    for part, matrix in zip(parts, matrices, strict=True):
        matrix[pairs] = matrix[pairs[::-1]] = part.numbers("correlation", len(pairs[0]))
        if np.linalg.eigvalsh(matrix)[0] < 1e-15:
            part.refuse("correlation", "those of a positive definite matrix")
        if part.numbers("sd", d).min() <= 0:
            part.refuse("sd", "positive")
    means, sds = (np.array([part.numbers(key, d) for part in parts]) for key in ("mean", "sd"))
    return Kernel(weights, means, sds, matrices, node.positive("df") if node.has("df") else math.inf)


def _tilt(node: Fields, d: int) -> Tilt:
    multipliers = node.numbers("multipliers")
    terms = node.numbers("degrees", d * len(multipliers)).reshape(-1, d)
    if not (np.isin(terms, np.arange(HIGHEST_ORDER[1] + 1)).all() and terms.any()):
        node.refuse("degrees", f"whole numbers from 0 to {HIGHEST_ORDER[1]}, not all 0")
    return Tilt(Axis(node.flag("stretched")), terms.astype(int), multipliers, node.number("log_normaliser"))


def needs(joint: Joint, command: str) -> tuple[list[str], list[str]]:
    """The columns of numbers, and of text, that the command reads."""
    return list(joint.names) if command == "score" else [], []


def score(saved: SavedModel, columns: Mapping[str, Any]) -> dict[str, Array]:
    joint: Joint = saved.distribution
    bits = joint.surprise_bits(columns)
    return {"pdf": joint.pdf(columns), "rarity": joint.rarity(bits), "surprise_bits": bits}


def draw(
    saved: SavedModel, size: int, rng: np.random.Generator, columns: None = None, rounded: bool | None = None
) -> dict[str, Array]:
    joint: Joint = saved.distribution
    return dict(zip(joint.names, joint.recorded(joint.rvs(size, rng), rounded).T, strict=True))
