"""Code words for parameters. They depend neither on the data nor on their number, and meet Kraft's inequality.

A positive number is a decimal, written to any precision, or one of a short list of simple numbers (Barron and Cover
1991, section II and 6.6). Lengths are in bits, and are not rounded up to whole ones.
"""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from mdlsel.coding.universal import integer_bits

#: The numbers that a parameter can be.
Range = Literal["real", "positive", "probability", "count", "integer"]

#: How the code for positive numbers is shared out.
SHARES = {"decimal": 0.6, "whole": 0.28, "fraction": 0.109, "root": 0.004, "fourth root": 0.003, "constant": 0.004}
#: What the codes for real numbers and for probabilities give to 0, and the first to negative numbers.
ZERO_SHARE = 1 / 4
NEGATIVE_SHARE = 1 / 4
#: Up to this many digits, every precision is as likely, so that a parameter costs ½·log2 n and a constant.
USUAL_DIGITS = 7
#: The words of a positive parameter leave a tenth of their code unused. From it, this many bits say that a family
#: lies at one of its up to three limits.
BORDER_BITS = 5.0
_MOST_DIGITS = 16
_LARGEST = 1e300


class Word(NamedTuple):
    value: float
    bits: float


class Simple(NamedTuple):
    """A simple number. Its `square` is the better way to state a fourth root."""

    bits: float
    symbol: str
    square: str = ""


def signed_bits(k: float) -> float:
    """The universal code for any integer, in the order 0, -1, 1, -2, ..."""
    return integer_bits(2 * k + 1 if k >= 0 else -2 * k)


def _simple_numbers() -> dict[float, Simple]:
    """The list is short on purpose: each entry is one more chance of a false discovery."""
    found: dict[float, Simple] = {}

    def add(kind: str, value: float, bits: float, symbol: str, square: str = "") -> None:
        found[value] = Simple(bits - math.log2(SHARES[kind]), symbol, square)

    for k in range(1, 13):
        add("whole", float(k), integer_bits(k), str(k))
    for q in range(2, 11):
        for p in range(1, 6 if q <= 6 else 2):
            if math.gcd(p, q) == 1:
                add("fraction", p / q, integer_bits(p) + integer_bits(q - 1), f"{p}/{q}")
    for rank, k in enumerate((2, 3, 5, 6, 7, 8, 10), 1):
        add("root", math.sqrt(k), integer_bits(rank) + 1, f"√{k}")
        add("root", math.sqrt(1 / k), integer_bits(rank) + 1, f"1/√{k}")
    for rank, k in enumerate((2, 3, 5), 1):
        add("fourth root", k**0.25, integer_bits(rank), f"√√{k}", f"√{k}")
    pi, e = math.pi, math.e
    constants = {"π": pi, "e": e, "2π": 2 * pi, "π/2": pi / 2, "π/4": pi / 4, "1/π": 1 / pi, "1/e": 1 / e}
    constants |= {"√π": math.sqrt(pi), "√e": math.sqrt(e)}
    for rank, (symbol, value) in enumerate(constants.items()):
        add("constant", value, integer_bits(rank // 2 + 1) + 1, symbol)
    return dict(sorted(found.items()))


SIMPLE = _simple_numbers()
_SIMPLE_VALUES = list(SIMPLE)


def decimal_bits(mantissa: int, decade_bits: float) -> float:
    """A decimal is its decade, its number of digits, and those digits, of which the last is not 0.

    The last digit is 5, even or odd, and the word says which. So the precision rises in steps of 0.5, 0.2 and 0.1.
    """
    digits = len(str(mantissa))
    bits = decade_bits - math.log2(SHARES["decimal"] / (USUAL_DIGITS + 1))
    if digits > USUAL_DIGITS:
        bits += integer_bits(digits - USUAL_DIGITS)
    if digits == 1:
        return bits + math.log2(9)
    return bits + math.log2(3 * 9 * 10 ** (digits - 2) * (1 if mantissa % 10 == 5 else 4))


@lru_cache(maxsize=1 << 16)
def word(value: float, within: Range) -> Word:
    """The shortest word for exactly this number. It is infinitely long if the number is out of range."""
    return Word(value, _bits(value, within) if math.isfinite(value) else math.inf)


def _bits(value: float, within: Range) -> float:
    if within in ("count", "integer"):
        if value != round(value) or (value < 0 and within == "count"):
            return math.inf
        return integer_bits(value + 1) if within == "count" else signed_bits(value)
    if value == 0:
        return math.inf if within == "positive" else -math.log2(ZERO_SHARE)
    if (value < 0 and within != "real") or (value > 1 and within == "probability"):
        return math.inf
    size = abs(value)
    mantissa, decade = _digits(size)
    below_one = within == "probability" and size < 1  # then the decades from 0 up need no words
    bits = decimal_bits(mantissa, integer_bits(-decade) if below_one else signed_bits(decade))
    if size in SIMPLE:
        bits = min(bits, SIMPLE[size].bits)
    shares = {"positive": 1.0, "probability": 1 - ZERO_SHARE, "real": 1 - ZERO_SHARE - NEGATIVE_SHARE}
    return bits - math.log2(NEGATIVE_SHARE if value < 0 else shares[within])


def _digits(size: float) -> tuple[int, int]:
    """The digits of the shortest decimal that gives this float, and the power of ten of the first."""
    head, _, power = repr(float(size)).partition("e")
    whole, _, fraction = head.partition(".")
    significant = (whole + fraction).lstrip("0")
    return int(significant.rstrip("0")), int(power or 0) + len(significant) - len(fraction) - 1


def words_near(centre: float, error: float, within: Range) -> list[Word]:
    """The words worth trying for an estimate: its neighbours at each precision down to the error, and simple ones."""
    if not abs(centre) < _LARGEST:
        return []
    if within in ("count", "integer"):
        # A smaller number has a shorter word, and one nearby may make another parameter simple.
        smaller = (centre / (1 + z * error / max(abs(centre), 1)) for z in (0.5, 1, 2, 3))
        values = {float(round(value)) for value in (*smaller, *(centre + offset for offset in range(-2, 3)))}
    else:
        size, sign = abs(centre), math.copysign(1, centre)
        place = bisect_left(_SIMPLE_VALUES, size)
        near = [v for v in _SIMPLE_VALUES[max(place - 8, 0) : place + 8] if abs(v - size) < 6 * error]
        beside = _SIMPLE_VALUES[max(place - 1, 0) : place + 1]
        values = {0.0, 1.0, *(sign * v + 0.0 for v in (*near, *beside, 0.5, 1.0, 2.0, *_neighbours(size, error)))}
    return [found for value in sorted(values) if (found := word(value, within)).bits < math.inf]


def _neighbours(size: float, error: float) -> Iterator[float]:
    if size < 1 / _LARGEST:
        return
    top = math.floor(math.log10(size))
    for power in range(top, top - _MOST_DIGITS, -1):
        for stride in (1,) if power == top else (5, 2, 1):
            step = stride * 10.0**power
            below = math.floor(size / step) * stride
            yield float(f"{below}e{power}")
            yield float(f"{below + stride}e{power}")
            if step < error:
                return


def spelled(value: float) -> str:
    """A word's value as people write it: 2.35, 1/3, -√2."""
    plain = repr(float(value)).removesuffix(".0")
    if abs(value) in SIMPLE and len(plain) > 6:
        return "-" * (value < 0) + SIMPLE[abs(value)].symbol
    return plain


def is_simple(value: float) -> bool:
    return value == 0 or abs(value) in SIMPLE


def coincidence(value: float, distance: float) -> float:
    """About the chance that an arbitrary number of this size lies so near to one that is at least as simple."""
    size = abs(value)
    if not size:
        return distance
    rivals = sum(size / 2 <= other <= 2 * size and each.bits <= SIMPLE[size].bits for other, each in SIMPLE.items())
    return 2 * distance * rivals / (1.5 * size)


def equation(name: str, value: float) -> str:
    """'shape = 2', 'sd² = √2'."""
    square = SIMPLE[value].square if value in SIMPLE else ""
    return f"{name}² = {square}" if square else f"{name} = {spelled(value)}"
