"""Parameters as actual code words, for the two-part code (Barron and Cover 1991, 6.6)."""

import math
from collections.abc import Sequence

import numpy as np

from mdlsel.arrays import Array
from mdlsel.coding.criteria import LN2
from mdlsel.coding.universal import integer_bits


def written(
    theta: Array, information: Array, groups: Sequence[slice], penalty: float, ceiling: Array | None = None
) -> tuple[Array, float]:
    """Round each group to multiples of the power of two that pays best. Gives the values, and the words' length.

    A group's word is its exponent and then its multiples, each in the universal code, so Kraft's inequality holds.
    Values stay strictly below their `ceiling`.
    """
    rounded, bits = theta.copy(), 0.0
    for group in (each for each in groups if len(theta[each])):
        own, options = information[group, group], []
        finest = math.floor(-math.log2(max(own.diagonal().max(), 1e-300)) / 2) - 1
        for exponent in range(finest, finest + 8):
            multiples = np.rint(theta[group] / 2.0**exponent)
            if ceiling is not None:
                multiples = np.minimum(multiples, np.ceil(ceiling[group] / 2.0**exponent) - 1)
            error = multiples * 2.0**exponent - theta[group]
            length = sum(_signed_bits(number) for number in (exponent, *multiples))
            options.append((penalty * length + error @ own @ error / (2 * LN2), length, multiples * 2.0**exponent))
        _, length, rounded[group] = min(options, key=lambda option: option[0])
        bits += length
    return rounded, bits


def _signed_bits(number: float) -> float:
    return integer_bits(abs(number) + 1) + (number != 0)
