"""Intervals for the parameters of one model, given that it is the right one."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass

import numpy as np
from scipy import special as sp

from mdlsel.arrays import ignoring_overflow
from mdlsel.engine.ranking import Model
from mdlsel.fitting.posterior import parameter_draws

_DRAWS = 1024


@dataclass(frozen=True)
class Parameter:
    """One that was fixed, or that is a whole number or the place of a mass, has no interval."""

    name: str
    value: float
    std_error: float | None
    low: float | None = None
    high: float | None = None


@ignoring_overflow()
def parameter_intervals(model: Model, confidence: float) -> tuple[Parameter, ...]:
    """Central posterior intervals for a family; for mixtures and masses, Wald's on a scale without bounds."""
    if model.kind == "model0":
        return ()
    drawn = _from_posterior(model, confidence)
    found = []
    for name, value in model.params.items():
        error = model.std_errors.get(name)
        if name in drawn:
            found.append(Parameter(name, value, error, min(drawn[name][0], value), max(drawn[name][1], value)))
        else:
            found.append(Parameter(name, value, error, *(_wald(model, name, error, confidence) if error else ())))
    return tuple(found)


def _from_posterior(model: Model, confidence: float) -> dict[str, tuple[float, float]]:
    near, family = model.fit.near, model.fit.family
    if near is None or near.values_at is None:
        return {}
    draws, weights = parameter_draws(model.fit, _DRAWS)
    limits = {}
    for (name, kind), values in zip(family.params.items(), draws.T, strict=True):
        if name in family.free and kind != "integer":
            order = np.argsort(values, kind="stable")
            middles = np.cumsum(weights[order]) - weights[order] / 2
            low, high = np.interp([(1 - confidence) / 2, (1 + confidence) / 2], middles, values[order])
            limits[name] = float(low), float(high)
    return limits


def _wald(model: Model, name: str, error: float, confidence: float) -> tuple[float, float]:
    value, family = model.params[name], model.fit.family
    kind = family.params.get(name) if family else None
    reach = float(sp.ndtri((1 + confidence) / 2)) * error * np.array([-1.0, 1.0])
    if (kind == "probability" or re.fullmatch(r"(weight|mass)\d*", name)) and 0 < value < 1:
        low, high = sp.expit(sp.logit(value) + reach / (value * (1 - value)))
    elif (kind in ("scale", "shape") or re.fullmatch(r"(sd|sigma)\d+", name)) and value > 0:
        low, high = value * np.exp(reach / value)
    elif kind and family.axes and family.axes[family.free.index(name)].prior == "edge":
        # The true bound lies beyond the outermost row, by an exponential amount.
        low, high = sorted(
            [value, value + (1 if family.sets_lower_end(name) else -1) * error * math.log1p(-confidence)]
        )
    else:
        low, high = value + reach
    return float(low), float(high)
