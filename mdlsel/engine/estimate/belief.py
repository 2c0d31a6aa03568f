"""The law that `estimate` answers from: one model of a ranking, or the average of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from mdlsel.arrays import Array
from mdlsel.coding.criteria import posteriors
from mdlsel.engine.estimate.doubt import Curves, draw_curves
from mdlsel.engine.lineup import lineup
from mdlsel.engine.ranking import Model
from mdlsel.engine.select import Selection
from mdlsel.engine.settings import MODEL_0
from mdlsel.families.catalogue import canonical
from mdlsel.families.composite import mix
from mdlsel.families.distribution import Distribution
from mdlsel.families.family import Family
from mdlsel.messages import MdlselError

AVERAGE = "average"
#: Less probable models stay out of an average, where they would change little but its moments.
_LEAST_SHARE = 1e-3


class Belief(Protocol):
    """A law, with the doubt about it."""

    @property
    def law(self) -> Distribution: ...

    @property
    def leader(self) -> Distribution:
        """A law much like `law` whose quantiles are quick to find."""

    def curves(self, x: Array, discrete: bool) -> Curves: ...


@dataclass(frozen=True, eq=False)
class Choice:
    """What a ranking gives, within the families that the user allows."""

    ranking: Selection
    #: The models that could have been chosen, shortest first.
    rivals: tuple[Model, ...]
    #: The models that make up the law, with their weights.
    parts: tuple[tuple[Model, float], ...]
    law: Distribution

    @property
    def leader(self) -> Distribution:
        best = self.rivals[0].distribution
        return best if best.discrete == self.law.discrete else self.law

    def curves(self, x: Array, discrete: bool) -> Curves:
        return draw_curves(self.rivals, x, discrete)


def choose(ranking: Selection, named: Sequence[str | Family], average: bool) -> Choice:
    """The shortest model, or the posterior mixture. Where families were named, model 0 takes part only if it is one."""
    rivals = ranking.models
    if named and ranking.model0:
        if not lineup(tuple(named)).model0:
            rivals = tuple(model for model in rivals if model.kind != "model0")
        elif not names_candidates(named):
            rivals = (ranking.model0,)
    if not rivals:
        reasons = "; ".join(f"{name}: {reason}" for name, reason in ranking.skipped[:3])
        raise MdlselError(f"no named family can describe these data ({reasons})")
    shares = posteriors([model.total_bits for model in rivals]) if average else np.ones(1)
    shares = shares[shares >= _LEAST_SHARE]
    parts = tuple(zip(rivals, (shares / shares.sum()).tolist(), strict=False))
    return Choice(ranking, rivals, parts, mix(shares, [model.distribution for model, _ in parts]))


def names_candidates(named: Sequence[str | Family]) -> bool:
    """Whether anything but model 0 was named."""
    return any(not isinstance(spec, str) or canonical(spec).replace("-", "") != MODEL_0 for spec in named)
