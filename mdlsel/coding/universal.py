"""Rissanen's (1983) universal code for the integers."""

import math

#: Σ 2^-log*(k) over k ≥ 1, rounded up. The usual 2.865064 is a little too small.
LOG_STAR_SUM = 2.865109


def integer_bits(k: float) -> float:
    """The length of the word for k ≥ 1: log2 k + log2 log2 k + ..., as long as the terms are positive."""
    bits, term = math.log2(LOG_STAR_SUM), math.log2(k)
    while term > 0:
        bits, term = bits + term, math.log2(term)
    return bits
