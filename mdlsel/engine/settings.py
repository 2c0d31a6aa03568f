"""What a user can ask of a ranking."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

from mdlsel.messages import MdlselError

if TYPE_CHECKING:
    from mdlsel.families.family import Family

CRITERIA = ("mdl", "bic", "aic", "aicc", "two-part")
BENCHMARKS = ("auto", "moments", "polynomial", "spline", "trigonometric", "histogram")
MODEL_0 = "model0"


@dataclass(frozen=True)
class Settings:
    """The candidates, the code that ranks them, and the limits of the verdict."""

    #: SPECs, names of groups, or families. None given means the default catalogue.
    families: tuple[str | Family, ...] = ()
    criterion: str = "mdl"
    benchmark: str = "auto"
    #: The λ of the λL estimator: model bits count this many times.
    penalty: float = 1.0
    #: Under `two-part`, use the constrained estimator (Barron and Cover 1991, 7.18).
    constrained: bool = False
    max_p0: float = 0.5
    #: Bits a value, and the distance between CDFs, within which a misfit is tolerated.
    tolerance: float | None = None
    max_cdf_error: float | None = None

    def __post_init__(self) -> None:
        for name, choices in (("criterion", CRITERIA), ("benchmark", BENCHMARKS)):
            if getattr(self, name) not in choices:
                raise MdlselError(f"--{name} takes one of {', '.join(choices)}, not {getattr(self, name)!r}")
        ranges = {"penalty": (1, 1000), "max_p0": (0, 1), "tolerance": (0, math.inf), "max_cdf_error": (0, 1)}
        for name, (low, high) in ranges.items():
            value = getattr(self, name)
            if value is not None and not (low <= value <= high and math.isfinite(value)):
                wanted = f"from {low} to {high}" if math.isfinite(high) else f"of {low} or more"
                raise MdlselError(f"--{name.replace('_', '-')} takes a number {wanted}, not {value:g}")
        if self.constrained and self.criterion != "two-part":
            raise MdlselError("--constrained needs --criterion two-part")
