"""Array types, and the few helpers that every layer shares."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
#: A float, or an array that broadcasts: formulas take one parameter vector or a batch of them alike.
Real: TypeAlias = Any

EMPTY: Array = np.empty(0)


def ignoring_overflow() -> np.errstate:
    """Formulas in log space pass through infinities on purpose. Use as a decorator or with `with`."""
    return np.errstate(all="ignore")


def weighted_quantiles(x: Array, w: Array, shares: Real) -> Array:
    """The first of the sorted values `x` at which the cumulative weight reaches each share."""
    total = np.cumsum(w)
    return x[np.minimum(np.searchsorted(total, np.multiply(shares, total[-1] * (1 - 1e-12))), len(x) - 1)]
