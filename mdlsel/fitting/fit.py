"""What fitting gives: a law, its likelihood, and how well its parameters are known."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from mdlsel.arrays import Array
from mdlsel.families.distribution import Distribution
from mdlsel.families.family import Family


class Unfit(Exception):
    """A model can't describe this sample. The message is the reason, as `skipped` reports it."""


@dataclass(frozen=True, eq=False)
class Neighbourhood:
    """The laws near a fit, in coordinates t whose posterior is close to normal."""

    centre: Array
    covariance: Array
    law_at: Callable[[Array], Distribution]
    #: (x) → the derivatives of the log-density at the centre, one row for each coordinate.
    scores: Callable[[Array], Array]
    #: (t, one vector a row) → the log-likelihood plus the log prior, up to a constant. None where it is not at hand.
    log_posterior: Callable[[Array], Array] | None = None
    #: (t, one vector a row) → all the parameters of the fit's family, one set a row. None where there is no family.
    values_at: Callable[[Array], Array] | None = None


@dataclass(frozen=True, eq=False)
class Fit:
    """One model at its best parameters."""

    name: str
    #: The law of the population. The sample's window of truncation is not part of it; its bounds are.
    law: Distribution
    params: Mapping[str, float]
    #: The number of fitted parameters. For model 0 it is an effective number.
    k: float
    #: Σ weight·ln(P(cell)/step) over the sample's fine view, in nats.
    loglik: float
    #: Rissanen's refined length of the parameters, -ln w + ½ ln det(H/2π).
    parameter_nats: float
    std_errors: Mapping[str, float | None] = field(default_factory=dict)
    near: Neighbourhood | None = None
    #: The family that was fitted, also where point masses were added to it. None for mixtures and model 0.
    family: Family | None = None
    #: Whether a bound of the support was fitted, so that new values can fall outside it.
    fitted_edge: bool = False
    converged: bool = True
    #: The simpler limit whose law and parameters stand in for the family's own.
    reduces_to: str | None = None


@dataclass(frozen=True, eq=False)
class Coded:
    """A fit with the length of its description under some criterion: index and parameters together."""

    fit: Fit
    model_bits: float
