"""The keywords of the Python API, for type checkers and editors. They are the options of the subcommands."""

from collections.abc import Iterable
from typing import Any, TypedDict

from mdlsel.families.family import Family

#: A list, a numpy array, a pandas Series or an Arrow array.
Values = Any
#: Named columns: a dict, a pandas DataFrame or an Arrow table. Those of a matrix are x1, x2, ...
Frame = Any
Numbers = float | Iterable[float]
OpenLimits = tuple[float | None, float | None]


class Options(TypedDict, total=False):
    families: str | Family | Iterable[str | Family]
    criterion: str
    benchmark: str
    penalty: float
    constrained: bool
    max_p0: float
    tolerance: float | None
    max_cdf_error: float | None
    weights: Values
    event: Values
    interval: tuple[Values, Values]
    truncate: OpenLimits
    bounds: OpenLimits
    resolution: float | None
    serial: bool


class EstimateOptions(Options, total=False):
    at: Numbers
    quantiles: Numbers
    above: Numbers
    below: Numbers
    shortfall: Numbers
    return_period: Numbers
    rows_per_period: float
    tail_above: float | None
    average: bool
    level: float
    grid: int | None
    code: str | None


class GateOptions(Options, total=False):
    tests: bool
    draws: int
    seed: int
    max_increase: str | Iterable[str]
    max_decrease: str | Iterable[str]
    level: float


class PlanOptions(Options, total=False):
    truth: Any
    n: Numbers
    accuracy: float | None
    simulate: int
    seed: int
    minimax: str | None
