"""The code that names a model. Its lengths meet Kraft's inequality."""

from __future__ import annotations

import math

from mdlsel.families.family import Family
from mdlsel.sample.sample import Sample

#: Model 0's prior probability. The candidates share the rest.
MODEL_0_SHARE = 1 / 3
MODEL_0_BITS = -math.log2(MODEL_0_SHARE)
CANDIDATES_BITS = -math.log2(1 - MODEL_0_SHARE)
#: The weight of a candidate with point masses, beside the plain one.
MASS_WEIGHT = 1 / 16
COUNTS_WEIGHT = 4.0
_BY_RARITY = (1, 1 / 10, 1 / 32)
#: The weight of all sizes of one kind of mixture.
_MIXTURE_WEIGHT = 1 / 4


def family_weight(family: Family, counts: float = COUNTS_WEIGHT) -> float:
    """Halved for each real parameter, and less for a rare family. Counts weigh `counts` times more."""
    rarity, real = 0 if family.parent else family.rarity, sum(family.params[name] != "integer" for name in family.free)
    return (counts if family.discrete else 1) * _BY_RARITY[rarity] / 2.0**real


def counts_weight(sample: Sample) -> float:
    """How much likelier than a rounded measurement a count is, given only how the values were recorded."""
    if not sample.whole:
        return 0.0
    if sample.step > 1 or sample.spread > 300:
        return COUNTS_WEIGHT / 8
    return COUNTS_WEIGHT if sample.spread > 4 else 8 * COUNTS_WEIGHT


def mixture_weight(components: int | None = None) -> float:
    """1/(k(k - 1)) for k components, which adds up to 1. Without a size, the weight of all sizes."""
    return _MIXTURE_WEIGHT / (1 if components is None else components * (components - 1))
