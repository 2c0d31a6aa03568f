"""Barron and Cover's (1991, section VI, Case 3) sequences of functions on the unit interval.

Each takes points u in [0, 1] and a dimension d, and gives one row a point and d columns. The constant is left out.
"""

from collections.abc import Callable

import numpy as np

from mdlsel.arrays import Array


def polynomial(u: Array, d: int) -> Array:
    """The orthonormal Legendre polynomials of degree 1 to d."""
    return np.polynomial.legendre.legvander(2 * u - 1, d)[:, 1:] * np.sqrt(2 * np.arange(1, d + 1) + 1)


def trigonometric(u: Array, d: int) -> Array:
    """√2·cos(πku) for k = 1 to d: orthonormal, and free to differ at the two ends."""
    return np.sqrt(2) * np.cos(np.pi * np.outer(u, np.arange(1, d + 1)))


def spline(u: Array, d: int, order: int = 4) -> Array:
    """The B-splines on equal pieces, but for the first (de Boor's recurrence). Cubic where d allows."""
    order = min(order, d + 1)
    pieces = d + 2 - order
    knots = np.clip(np.arange(1 - order, pieces + order), 0, pieces)
    position = np.clip(u * pieces, 0, np.nextafter(pieces, 0))[:, None]
    values = ((knots[:-1] <= position) & (position < knots[1:])).astype(float)
    for degree in range(1, order):
        rising = (position - knots[:-degree]) / np.maximum(knots[degree:] - knots[:-degree], 1)
        values = (rising * values)[:, :-1] + ((1 - rising) * values)[:, 1:]
    return values[:, 1:]


def histogram(u: Array, d: int) -> Array:
    """The indicators of d + 1 equal bins, but for the first."""
    return spline(u, d, order=1)


BASES: dict[str, Callable[[Array, int], Array]] = {
    basis.__name__: basis for basis in (polynomial, spline, trigonometric, histogram)
}
