"""Members of every built-in family for the contract tests: usual ones, and ones at the ends of its parameters."""

import math

from mdlsel.families.catalogue import CATALOGUE, LIMITS

FAMILIES = CATALOGUE | LIMITS

_USUAL = {
    "location": (1.5, -2.0),
    "real": (0.3, -0.35),
    "scale": (2.5, 6.0),
    "shape": (2.6, 1.4),
    "probability": (0.3, 0.65),
    "lower": (0.75, 0.5),
    "upper": (7.0, 3.0),
    "integer": (12, 30),
}
_OWN = {
    "discrete-uniform": [(-3, 9), (2, 5)],
    "triangular": [(0.75, 1.5, 7), (-1, 2.5, 3)],
    "skew-normal": [(4, 1.5, 2.5), (-2.5, -2, 6)],
    "scaled-beta": [(2.6, 3.5, 0.75, 7), (4, 2.2, 0.5, 3)],
    "hurdle-poisson": [(2.5, 0.03), (1.2, 0.1)],
    "hurdle-negative-binomial": [(2.6, 0.3, 0.01), (1.4, 0.4, 0.1)],
}
_EXTREME = {
    "real": (-30, -1, -1e-3, 0, 1, 30),
    "scale": (1e-300, 1e-3, 1e7, 1e300),
    "shape": (1e-3, 0.2, 1, 150, 1e4, 1e7),
    "probability": (1e-9, 1e-3, 0.999, 1 - 1e-9),
    "integer": (1, 1500),
}


def usual(name):
    family = FAMILIES[name]
    kinds = list(family.params.values())
    rows = [[_USUAL[kind][(i + kinds[:j].count(kind)) % 2] for j, kind in enumerate(kinds)] for i in range(2)]
    return [family(*row) for row in _OWN.get(name, rows)]


def extreme(name):
    """Each parameter in turn at the ends of its range, all the shapes at once, and the whole law at another scale."""
    family, start = FAMILIES[name], usual(name)[0].params
    placed = [key for key, kind in family.params.items() if kind in ("location", "lower", "upper")]
    # A scale of 1e-300 shows only around 0.
    origin = dict.fromkeys(placed, 0.0) if len(placed) == 1 and name != "pareto" else {}
    changes = [{key: value} for key, kind in family.params.items() for value in _EXTREME.get(kind, ())]
    changes += [{key: v for key, kind in family.params.items() if kind == "shape"} for v in _EXTREME["shape"]]
    sized = [key for key, kind in family.params.items() if kind == "scale" or key in placed]
    members = [family(**start | origin | change) for change in changes]
    members += [family(**start | {key: start[key] * unit for key in sized}) for unit in (1e-300, 1e300)]
    return [law for law in {law.values: law for law in members}.values() if _meaningful(law)]


def _meaningful(law):
    """Whether it is a law, and one whose counts floats can tell apart."""
    low, high = law.support()
    return low < high and not (law.discrete and max(law.values) > 1e15) and all(map(math.isfinite, law.values))


def label(law):
    return f"{law.family.name}{law.values}"
