"""A member of every family, and laws of the other kinds, for the tests that run over all of them."""

import numpy as np

from mdlsel.benchmark.anchors import Anchor
from mdlsel.benchmark.warp import Warped
from mdlsel.families.catalogue import CATALOGUE, LIMITS
from mdlsel.families.combinators import placed
from mdlsel.families.composite import Mixture, Point, Rounded, Truncated
from mdlsel.families.family import Family

_BY_KIND = {"location": 2.1, "real": 0.2, "scale": 1.7, "probability": 0.35, "lower": 0.7, "upper": 9.3, "integer": 12}


def member(family):
    shapes = iter((4.6, 2.9))
    values = {name: next(shapes) if kind == "shape" else _BY_KIND[kind] for name, kind in family.params.items()}
    values |= {"low": -3} if family.name == "discrete-uniform" else {}
    return family(**values | ({"sigma": 0.8} if "sigma" in values else {}))


MEMBERS = {name: member(family) for name, family in (CATALOGUE | LIMITS).items()}
normal, gamma, poisson = CATALOGUE["normal"], CATALOGUE["gamma"], CATALOGUE["poisson"]
_KNOTS = np.linspace(-4, 4, 17)
OTHERS = {
    "placed": placed(CATALOGUE["beta"], -5.0, 20.0)(2.0, 0.7),
    "apart": Mixture((0.4, 0.6), (normal(0, 1), normal(100, 0.01))),
    "masses": Mixture((0.3, 0.1, 0.6), (Point(0.0), Point(2.0), gamma(2, 1))),
    "truncated": Truncated(normal(0, 1), -0.5, 2.0),
    "far-truncated": Truncated(normal(0, 1), 12.0),
    "truncated-counts": Truncated(poisson(4), 2.5, 9),
    "rounded": Rounded(normal(1, 3)),
    "tilted": Warped(Truncated(normal(2, 2), 0.0), _KNOTS, np.sin(3 * _KNOTS)),
    "tilted-counts": Warped(poisson(6), _KNOTS, np.cos(2 * _KNOTS)),
    "anchor": Anchor(0.3, 0.8, origin=5.0, unit=2.0),
    "pole": gamma(0.05, 3),
    "offset": normal(1.7e9, 1),
    "vast": normal(0, 1e200),
    "large-counts": CATALOGUE["negative-binomial"](2, 1e-6),
    "heavy-counts": CATALOGUE["zipf"](1.6),
    "constant": Point(2.5),
}
LAWS = MEMBERS | OTHERS

#: A family as a user would declare it.
HALF_LOGISTIC = Family(
    "my-half-logistic",
    {"scale": "scale"},
    lambda x, scale: np.log(2 / scale) - x / scale - 2 * np.log1p(np.exp(-x / scale)),
    cdf=lambda x, scale: np.tanh(x / scale / 2),
    domain="positive",
    guess=lambda frame: (frame.mean,),
)
