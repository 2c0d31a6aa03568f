"""How a family is declared, and its members."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from mdlsel.arrays import Array, Real
from mdlsel.families.distribution import Distribution
from mdlsel.families.frame import Frame
from mdlsel.families.special import Tails
from mdlsel.messages import MdlselError

#: What values a parameter takes. `lower` and `upper` are bounds of the support.
Kind = Literal["location", "real", "scale", "shape", "probability", "lower", "upper", "integer"]
#: Where the data have to lie.
Domain = Literal["real", "positive", "unit", "counts", "integers"]
ScipyLaw = tuple[str, dict[str, float]]
_NOT_GIVEN: Any = None


class Axis(NamedTuple):
    """One standardised coordinate t of a family, with a proper prior on it."""

    #: `free`: Student's t with 4 degrees of freedom. `folded`: logistic, where only |t| matters.
    #: `angle`: uniform, where only sin²t matters. `edge`: a bound at which the density jumps, priced apart.
    prior: Literal["free", "folded", "angle", "edge"] = "free"
    scale: float = 1.0
    low: float = -math.inf
    high: float = math.inf

    def log_prior(self, t: Real) -> Real:
        z = abs(t) / self.scale
        if self.prior == "free":
            return math.log(0.375 / self.scale) - 5 * np.log(np.hypot(1, z / 2))
        if self.prior == "folded":
            return math.log(2 / self.scale) - z - 2 * np.log1p(np.exp(-z))
        return math.log(2 / math.pi)

    @property
    def precision(self) -> float:
        """The information at which a parameter that the data don't determine costs nothing."""
        return 2 * math.pi * math.exp(2 * self.log_prior(0.0))


FREE = Axis()
#: A logarithm, kept where its exponential is a usable number.
LOG = Axis(low=-60, high=60)
FOLDED = Axis("folded", 0.5, -40, 40)
ANGLE = Axis("angle", 0.5)
EDGE = Axis("edge", 0.5)


@dataclass(frozen=True, eq=False)
class Family:
    """A parametric family. Its formulas broadcast: they take arrays of values, and columns of parameters.

    The shortest declaration is `Family(name, params, logpdf, cdf=..., guess=...)`; docs/families.md has examples.
    The catalogue gives `tails` in place of `cdf`, and `axes`, `chart` and (if t = 0 won't do) `starts` for `guess`.
    """

    name: str
    params: Mapping[str, Kind]
    #: (x, *params) → the log-density or log mass, for x in the support.
    logpdf: Callable[..., Array]
    #: (x, *params) → ln P(X ≤ x) and ln P(X > x), for x in the support.
    tails: Callable[..., Tails] = _NOT_GIVEN
    domain: Domain = "real"
    #: (*params) → the ends of the support, where they depend on the parameters.
    bounds: Callable[..., tuple[Real, Real]] | None = None
    #: (frame) → rough parameter values, or several such tuples in a list.
    guess: Callable[[Frame], Any] | None = None
    #: (frame, *t) → the parameters, for columns t. The prior on t is `axes`, which follows the order of `params`.
    chart: Callable[..., Sequence[Real]] | None = None
    axes: tuple[Axis, ...] = ()
    #: Values of t, of which the likeliest starts the search.
    starts: Sequence[Sequence[float]] = ()
    #: (fixed) → the fields that fit the other parameters, where the family knows better than `fixing.centred`.
    when_fixed: Callable[[Mapping[str, float]], dict[str, Any]] | None = None
    #: How many searches are made, from starts that lie far apart.
    climbs: int = 1
    #: (*params) → the name and keywords of the same law in scipy.stats.
    scipy: Callable[..., ScipyLaw | None] | None = None
    #: 0 for the usual families, 1 for known ones and 2 for rare ones: it sets the length of the family's index.
    rarity: int = 2
    #: Simpler families that this one approaches at the border of its parameters.
    limits: tuple[str, ...] = ()
    #: (*params) → another family that holds this very law, and under whose name it is reported; or None.
    twin: Callable[..., str | None] | None = None
    #: Whether the density can be infinite at a bound that depends on the parameters.
    poles: bool = False
    #: The parameter at which the density has a corner. Its coordinate is (value - median) / spread.
    kink: str | None = None
    #: (frame) → why the family can't describe this sample, if it can't.
    objection: Callable[[Frame], str | None] | None = None
    aliases: tuple[str, ...] = ()
    #: Parameters that the user has set.
    fixed: Mapping[str, float] = field(default_factory=dict)
    #: The family that this one was cut from by setting parameters.
    parent: Family | None = None
    #: The origin and the width by which the family was moved to known bounds.
    place: tuple[float, float] = (0.0, 1.0)
    #: (x, *params) → P(X ≤ x) and P(X > x), in place of `tails`. Without `sf`, the upper tail ends at 1e-16.
    cdf: Callable[..., Array] | None = None
    sf: Callable[..., Array] | None = None

    def __post_init__(self) -> None:
        if self.tails is _NOT_GIVEN:
            from mdlsel.families import declared

            if fault := self._fault():
                raise MdlselError(f"the family {self.name!r} {fault}")
            assert self.cdf is not None
            logpdf = declared.broadcasting(self.logpdf)
            object.__setattr__(self, "logpdf", declared.between_integers(logpdf) if self.discrete else logpdf)
            object.__setattr__(self, "tails", declared.tails_of(self.cdf, self.sf, self.discrete))
            if self.bounds is None and {"lower", "upper"} & set(self.params.values()):
                object.__setattr__(self, "bounds", declared.bounds_of(self.params, self.support()))
                object.__setattr__(self, "poles", True)

    def _fault(self) -> str | None:
        """What is wrong with a declaration, as far as that shows without data."""
        if not (isinstance(self.name, str) and re.fullmatch(r"[^\W\d][\w.-]*", self.name)):
            return "needs a name of letters, digits and hyphens, which starts with a letter"
        if not (isinstance(self.params, Mapping) and self.params and set(self.params.values()) <= set(get_args(Kind))):
            return f"needs `params`, a dict from each parameter's name to its kind: {', '.join(get_args(Kind))}"
        if self.domain not in get_args(Domain):
            return f"needs one of these as its `domain`: {', '.join(get_args(Domain))}"
        return None if callable(self.logpdf) and callable(self.cdf) else "needs functions as `logpdf` and `cdf`"

    @property
    def discrete(self) -> bool:
        return self.domain in ("counts", "integers")

    @cached_property
    def free(self) -> tuple[str, ...]:
        """The parameters that are fitted. Coordinate i belongs to the i-th of them."""
        return tuple(name for name in self.params if name not in self.fixed)

    def sets_lower_end(self, name: str) -> bool:
        """Which end of the support a parameter with an `edge` axis sets: a location the lower, a scale the upper."""
        return self.params[name] in ("lower", "location")

    @cached_property
    def jumps(self) -> set[int]:
        """The ends, 0 for the lower and -1 for the upper, at which the density jumps at a fitted bound."""
        edges = (name for name, axis in zip(self.free, self.axes, strict=False) if axis.prior == "edge")
        return {0 if self.sets_lower_end(name) else -1 for name in edges}

    def support(self, *params: Real) -> tuple[Real, Real]:
        if self.bounds:
            return self.bounds(*params)
        return -math.inf if self.domain in ("real", "integers") else 0.0, 1.0 if self.domain == "unit" else math.inf

    def log_density(self, x: Array, *params: Real) -> Array:
        """`logpdf`, for any x."""
        low, high = self.support(*params)
        values = self.logpdf(x, *params)
        return np.where((x < low) | (x > high) | np.isnan(values) | np.isinf(x), -np.inf, values)

    def log_tails(self, x: Array, *params: Real) -> Tails:
        """`tails`, for any x."""
        low, high = self.support(*params)
        before, after = (x < low) if self.discrete else (x <= low), x >= high
        if self.discrete:
            before = before | (x == -np.inf)
        lower, upper = self.tails(x, *params)
        if not (before.any() or after.any()):
            return lower, upper
        lower = np.where(before, -np.inf, np.where(after, 0.0, lower))
        return lower, np.where(before, 0.0, np.where(after, -np.inf, upper))

    def __call__(self, *values: float, **named: float) -> Member:
        """The member with these parameters."""
        given = {**self.fixed, **dict(zip(self.params, values, strict=False)), **named}
        return Member(self.parent or self, tuple(float(given[name]) for name in self.params))

    def invalid(self, name: str, value: float) -> str | None:
        """What is wrong with this value of a parameter, if anything."""
        kind = self.params[name]
        if not math.isfinite(value):
            return f"{name} has to be a finite number"
        if kind in ("scale", "shape") and value <= 0:
            return f"{name} has to be positive"
        if kind == "probability" and not 0 <= value <= 1:
            return f"{name} has to lie between 0 and 1"
        if kind == "integer" and (value != round(value) or (value < 0 and self.domain == "counts")):
            return f"{name} has to be a whole number" + (", 0 or more" if self.domain == "counts" else "")
        return None


@dataclass(frozen=True, eq=False)
class Member(Distribution):
    """A family at given parameters."""

    family: Family
    values: tuple[float, ...]

    @property
    def discrete(self) -> bool:  # type: ignore[override]
        return self.family.discrete

    @property
    def params(self) -> dict[str, float]:
        kinds = self.family.params
        return {name: round(v) if kinds[name] == "integer" else v for name, v in zip(kinds, self.values, strict=True)}

    @cached_property
    def _numbers(self) -> Array:
        return np.array(self.values)  # numpy's floats overflow to infinity, where Python's raise

    def log_density(self, x: Array) -> Array:
        values = self.family.log_density(x, *self._numbers)
        if self.discrete:
            return np.where(x == np.floor(x), values, -np.inf)
        if self.family.domain != "real" and (at_zero := (x == 0) & (values == -np.inf)).any():
            # Formulas in ln x say nothing at 0, so the density's trend toward it decides.
            near, nearer = self.family.log_density(np.array([1e-200, 1e-300]), *self._numbers)
            values[at_zero] = nearer if abs(nearer - near) < 1e-6 else np.inf if nearer > near else -np.inf
        return values

    def log_tails(self, x: Array) -> Tails:
        lower, upper = self.family.log_tails(np.floor(x) if self.discrete else x, *self._numbers)
        if (lost := np.isnan(lower) | np.isnan(upper)).any():  # a formula overflowed, at the far end of the floats
            side = x < self._inside
            lower = np.where(lost, np.where(side, -np.inf, 0.0), lower)
            upper = np.where(lost, np.where(side, 0.0, -np.inf), upper)
        return lower, upper

    @cached_property
    def _inside(self) -> float:
        """A value between the two regions where the formulas overflow."""
        low, high = self.support()
        powers = 10.0 ** np.arange(-300, 301, 10)
        x = np.concatenate([self._numbers, -powers, powers])
        x = x[(x > low) & (x < high)]
        depth = np.minimum(*self.family.log_tails(np.floor(x) if self.discrete else x, *self._numbers))
        return float(x[np.argmax(np.nan_to_num(depth, nan=-np.inf))]) if len(x) else low

    def support(self) -> tuple[float, float]:
        with np.errstate(all="ignore"):
            low, high = self.family.support(*self._numbers)
        return float(low), float(high)

    def scipy(self) -> ScipyLaw | None:
        """The name and keywords of the same law in scipy.stats, if it has one."""
        with np.errstate(all="ignore"):
            law = self.family.scipy(*self._numbers) if self.family.scipy else None
        if law is None or not all(np.isfinite(list(law[1].values()))) or law[1].get("scale", 1) <= 0:
            return None
        return law[0], {key: value if isinstance(value, int) else float(value) for key, value in law[1].items()}
