"""A fit in the data's own units: coefficients with standard errors, and the law's other parameters."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import reduce
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from mdlsel.arrays import Array
from mdlsel.conditional.ascent import solve
from mdlsel.conditional.fitting import Fitted, Problem
from mdlsel.conditional.model import Conditional, Reach
from mdlsel.conditional.terms import Terms
from mdlsel.tables.table import Labels

INTERCEPT = "intercept"


class Coefficient(NamedTuple):
    name: str
    coefficient: float
    std_error: float | None


def conditional_of(fitted: Fitted, fixed: Terms = ()) -> Conditional:
    """Forms that the user has not `fixed` stand in for some curve, and say little of it beyond the data."""
    design, structure = fitted.design, fitted.structure
    problem = Problem(design, fitted.law, structure)
    values, place = problem.values(fitted.theta), problem.places[0]
    spread = values[1] if fitted.law.shapes else np.zeros(1)
    own = (fitted.information + np.diag(fitted.prior.precision) * bool(structure.units or fitted.separated))[
        place, place
    ]
    reach = Reach(solve(own, np.eye(len(own))))
    reach = replace(
        reach, leverage=float(reach.leverages(fitted.law, values, problem.jacobians(fitted.theta)[0]).max())
    )
    seen = {
        name: None if isinstance(values, Labels) else (float(values.min()), float(values.max()))
        for name, values in design.rows.predictors.items()
    }
    bases = {
        factor: replace(design.bases[factor], tamed=all(factor not in term for term in fixed))
        for factor in structure.factors
    }
    response = design.response
    origin = float(response.y[np.argmin(response.censored)])
    limits = float(spread.min()), float(spread.max())
    return Conditional(
        fitted.law,
        structure,
        bases,
        fitted.parts,
        limits,
        reach,
        seen,
        response.step,
        origin,
        response.labels,
        response=response.name,
    )


def in_units(fitted: Fitted, terms: Terms) -> tuple[list[str], Array]:
    """The names of the functions in the data's units, and the matrix that takes a channel's θ to their coefficients."""
    places: dict[tuple[str, ...], int] = {(): 0}
    blocks = [([0], np.ones((1, 1)))]
    for term in terms:
        bases = [fitted.design.bases[factor] for factor in term]
        keys = [tuple(filter(None, names)) for names in product(*(basis.names for basis in bases))]
        expansion = reduce(np.kron, (basis.expansion[1:] for basis in bases))
        blocks.append(([places.setdefault(key, len(places)) for key in keys], expansion))
    matrix = np.vstack([expansion @ np.eye(len(places))[own] for own, expansion in blocks])
    return [":".join(key) or INTERCEPT for key in places], matrix.T


class Description(NamedTuple):
    """`terms` are the mean's or its link's. `spread_terms` add up to the logarithm of the law's second parameter."""

    terms: list[Coefficient]
    spread_terms: list[Coefficient]
    #: The parameters that are the same in every row.
    constants: list[Coefficient]
    #: Each unit's `output` weight, and the `weights` of the names in `terms` inside its tanh.
    network: list[dict[str, Any]]
    knots: dict[str, list[float]]


def describe(fitted: Fitted) -> Description:
    """Standard errors come from the information. A network's weights trade off freely, so it has none."""
    law, structure, parts = fitted.law, fitted.structure, fitted.parts
    information = fitted.information + np.diag(fitted.prior.precision) * fitted.separated
    covariance, starts = solve(information, np.eye(fitted.k)), np.cumsum([0, *map(len, parts)])

    def coefficients(channel: int, power: float) -> list[Coefficient]:
        names, matrix = in_units(fitted, structure.of(channel))
        own = slice(starts[channel], starts[channel] + matrix.shape[1])
        size = np.abs(matrix).max(1) + 1e-300  # the square of a coefficient's unit may not be a float
        errors = size * np.sqrt(
            np.einsum("ij,jk,ik->i", matrix / size[:, None], covariance[own, own], matrix / size[:, None])
        )
        rows = zip(names, power * matrix @ fitted.theta[own], abs(power) * errors, strict=True)
        return [
            Coefficient(name, float(value), None if structure.units or not np.isfinite(se) else float(se))
            for name, value, se in rows
        ]

    spread_terms, constants = [], []
    for channel, shape in enumerate(law.shapes, 1):
        if channel in law.fixed:
            constants.append(Coefficient(shape.name, float(f"{math.exp(shape.power * law.fixed[channel]):.15g}"), None))
        elif structure.of(channel):
            spread_terms = coefficients(channel, shape.power)
        else:
            _, log_value, error = coefficients(channel, shape.power)[0]
            constants.append(Coefficient(shape.name, math.exp(log_value), error and error * math.exp(log_value)))
    names, matrix = in_units(fitted, structure.mean)
    _, outputs, weights = Problem(fitted.design, law, structure).channels[0].split(parts[0])
    network = [
        {"output": float(output), "weights": dict(zip(names, (matrix @ unit).tolist(), strict=True))}
        for output, unit in zip(outputs, weights, strict=True)
    ]
    bases = [fitted.design.bases[factor] for factor in structure.factors]
    knots = {str(each.factor): [each.centre + each.scale * knot for knot in each.knots] for each in bases if each.knots}
    return Description(coefficients(0, 1.0), spread_terms, constants, network, knots)
