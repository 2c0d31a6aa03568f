"""A hidden layer of tanh units beside straight terms, grown while it shortens the code (Barron 1994)."""

import numpy as np

from mdlsel.arrays import Array
from mdlsel.conditional.fitting import Fitted, Problem, fit
from mdlsel.conditional.likelihood import expected_information
from mdlsel.conditional.moves import plain
from mdlsel.conditional.search import Search, collinear
from mdlsel.conditional.terms import Structure, Terms, assembled, mains

_MOST_UNITS = 16
_MOST_INPUTS = 24
_TRIALS = 96


def grow_network(search: Search, additive: Fitted) -> Fitted | None:
    """The best network with the law of a fit, on its predictors or on all. None where there is no room for one."""
    ranges, chosen = additive.design.bases.ranges, mains(additive.structure.mean)
    own = {name: factor.straight for name, factor in chosen.items()}
    every = {name: own.get(name, plain(name, allowed)) for name, allowed in ranges.items()}
    choices = dict.fromkeys(assembled(ranges, factors, ()) for factors in (own, every) if len(factors) > 1)
    found = [grown for inputs in choices if (grown := _grown(search, additive, inputs))]
    return min(found, key=search.bits, default=None)


def _grown(search: Search, additive: Fitted, inputs: Terms) -> Fitted | None:
    design, law = additive.design, additive.law
    width = sum(map(design.bases.width, inputs))
    if width > _MOST_INPUTS:
        return None
    # A spread that was found beside a wrong mean would hide the rows that show it to be wrong.
    current = fit(design, law, search.allowed(law, Structure(inputs)))
    if collinear(current.information[: width + 1, : width + 1]):
        return None
    generator, best, misses, patience, straight = np.random.default_rng(0), None, 0, 2, current
    while (
        misses < patience and current.structure.units < _MOST_UNITS and 5 * (current.k + width + 2) < len(design.rows)
    ):
        structure = current.structure._replace(units=current.structure.units + 1)
        current = fit(design, law, structure, _with_new_unit(current, generator), steps=40)
        misses += 1
        if best is None or search.bits(current) < search.bits(best):
            best, misses = current, 0
        # Units that don't pay alone may do so together, if they gain more than chance does.
        patience = 4 if current.loglik - straight.loglik > 1.5 * (current.k - straight.k) else 1
    if best is None:
        return None
    best = fit(design, law, best.structure, best.theta)
    return search.improved(best)


def _with_new_unit(current: Fitted, generator: np.random.Generator) -> Array:
    """The parameters with one more unit: of many random ones, that with the largest score statistic."""
    problem = Problem(current.design, current.law, current.structure)
    channel, w = problem.channels[0], problem.response.w
    _, scores, values = problem.rows_at(current.theta)
    root = np.sqrt(w * expected_information(current.law, problem.response, values, scores)[0])
    width = len(channel.columns)
    trials = generator.normal(size=(_TRIALS, width)) * (generator.random((_TRIALS, width)) < max(0.5, 3 / width))
    trials[:, 1:] *= 1.2 / np.maximum(np.linalg.norm(trials[:, 1:], axis=1, keepdims=True), 0.1)
    trials[:, 0] = generator.normal(size=_TRIALS)
    hidden, known = np.tanh(trials @ channel.columns), channel.columns * root
    straight_part = np.linalg.solve(known @ known.T, known @ (hidden * root).T).T
    hidden -= straight_part @ channel.columns
    slopes, sizes = hidden @ (w * scores[0]), hidden**2 @ root**2 + problem.effect_sd(0) ** -2
    pick = int(np.argmax(slopes**2 / sizes))
    output = slopes[pick] / sizes[pick]
    straight, outputs, weights = channel.split(current.parts[0])
    layer = [straight - output * straight_part[pick], outputs, [output], weights.ravel(), trials[pick]]
    return np.concatenate([*layer, *current.parts[1:]])
