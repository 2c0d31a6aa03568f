"""What a user can ask of `resolvability`."""

from __future__ import annotations

import numbers
import os
from dataclasses import dataclass

from mdlsel.messages import MdlselError
from mdlsel.sample.sample import FEWEST_ROWS

#: Beyond this, a divergence of 1/n is lost in rounding error.
LARGEST_N = 10**12
USUAL_SIZES = tuple(10**power for power in range(1, 7))
_LARGEST_SIMULATED = 10**6


@dataclass(frozen=True)
class Plan:
    """What is asked about a truth."""

    #: Sample sizes. None given picks a range.
    n: tuple[float, ...] = ()
    #: A squared Hellinger error, for which the number of rows is wanted.
    accuracy: float | None = None
    #: How many samples to draw at each size.
    simulate: int = 0
    seed: int = 0
    #: A family with ranges, such as 'normal(mean=-1:1, sd=0.5:2)'.
    minimax: str | None = None

    def __post_init__(self) -> None:
        low, high, when = (FEWEST_ROWS, _LARGEST_SIMULATED, " with --simulate") if self.simulate else (1, LARGEST_N, "")
        for n in self.n:
            if not (low <= n <= high and n == round(n)):
                raise MdlselError(f"-n takes whole numbers from {low} to {high:,}{when}, not {n:.15g}")
        if self.accuracy is not None and not 0 < self.accuracy < 2:
            raise MdlselError(f"--accuracy takes a squared Hellinger error between 0 and 2, not {self.accuracy:g}")
        for name in ("simulate", "seed"):
            if not isinstance(value := getattr(self, name), numbers.Integral) or value < 0:
                raise MdlselError(f"--{name} takes a whole number of 0 or more, not {value}")

    @property
    def sizes(self) -> tuple[int, ...]:
        """Those that were asked for, in their order, or else the usual ones."""
        return tuple(dict.fromkeys(map(round, self.n))) or USUAL_SIZES[: 4 if self.simulate else None]


def names_a_file(truth: str) -> bool:
    """Whether a --truth is a saved model rather than a SPEC."""
    return truth == "-" or truth.lower().endswith(".json") or os.path.isfile(truth)
