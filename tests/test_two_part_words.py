"""Kraft's inequality for each code: the words are summed as far as they can be listed, and the rest is bounded."""

import math

import numpy as np
import pytest

from mdlsel.coding import words
from mdlsel.coding.index import CANDIDATES_BITS, MODEL_0_BITS
from mdlsel.coding.universal import LOG_STAR_SUM, integer_bits
from mdlsel.coding.words import SIMPLE, equation, signed_bits, spelled, word, words_near
from mdlsel.engine.lineup import IndexCode, lineup
from mdlsel.engine.two_part.sequences import ANCHOR_BITS, ANCHORS, CHOICE_BITS
from mdlsel.families.catalogue import CATALOGUE

DIGITS = 4
DECADES = range(-2, 3)


def kraft(lengths):
    return math.fsum(2.0**-bits for bits in lengths)


def integer_tail(first):
    """An upper bound on Σ 2^-length over k > first, for 16 ≤ first < 65536.

    The terms fall, so the integral bounds them. Where log* has j + 1 terms, that is (ln 2)^j·Δ ln log^(j-1) k: the
    rest of the range up to 65536 for j = 4, and (ln 2)^j for each range after it.
    """
    fourth = math.log2(math.log2(math.log2(math.log2(first))))
    ln2 = math.log(2)
    return (ln2**4 * (1 - fourth) + ln2**5 / (1 - ln2)) / LOG_STAR_SUM


def test_the_integer_code_meets_krafts_inequality_and_wastes_nothing():
    total = kraft(map(integer_bits, range(1, 60_001))) + integer_tail(60_000)
    assert 0.9999 < total <= 1


def test_signed_integers_take_each_word_once():
    assert sorted(map(signed_bits, range(-500, 500))) == [integer_bits(k) for k in range(1, 1001)]


def decimals(decade, digits):
    mantissas = (m for m in range(10 ** (digits - 1), 10**digits) if m % 10)
    return [float(f"{m}e{decade - digits + 1}") for m in mantissas]


@pytest.mark.parametrize("digits", range(1, 6))
def test_each_precision_takes_exactly_its_share(digits):
    lengths = (words.decimal_bits(m, 0) for m in range(10 ** (digits - 1), 10**digits) if m % 10)
    assert kraft(lengths) == pytest.approx(words.SHARES["decimal"] / (words.USUAL_DIGITS + 1))


def test_longer_decimals_share_one_precisions_worth_by_the_integer_code():
    for extra in (1, 2, 9):
        digits = words.USUAL_DIGITS + extra
        count = 9 * 10 ** (digits - 2)
        total = sum(
            many * count * 2 ** -words.decimal_bits(10 ** (digits - 1) + last, 0)
            for last, many in ((5, 1), (2, 4), (1, 4))
        )
        assert total == pytest.approx(words.SHARES["decimal"] / (words.USUAL_DIGITS + 1) * 2 ** -integer_bits(extra))


def parameter_sum(within):
    """The listed words, and all the share of the decimals that have more digits or lie in other decades."""
    sizes = {
        *SIMPLE,
        *(value for decade in DECADES for digits in range(1, DIGITS + 1) for value in decimals(decade, digits)),
    }
    listed = kraft(word(value, within).bits for value in {0.0, *sizes, *(-size for size in sizes)})
    lengths = (integer_bits(-d) for d in DECADES if d < 0) if within == "probability" else map(signed_bits, DECADES)
    rest = words.SHARES["decimal"] * (1 - kraft(lengths) * DIGITS / (words.USUAL_DIGITS + 1))
    return listed + rest * (1 if within == "positive" else 1 - words.ZERO_SHARE)


@pytest.mark.parametrize("within", ["real", "positive", "probability"])
def test_the_parameter_code_meets_krafts_inequality(within):
    assert 0.75 < parameter_sum(within) <= 1


def test_families_have_room_for_the_words_of_their_limits():
    room = 1 - parameter_sum("positive")
    for family in CATALOGUE.values():
        if family.limits:
            own = room if {"scale", "shape"} & set(family.params.values()) else 1 - parameter_sum("probability")
            assert len(family.limits) * 2**-words.BORDER_BITS <= own, family.name


@pytest.mark.parametrize("specs", [(), ("gamma",), ("counts", "normal-mixture", "gamma(shape=2)", "gamma+mass")])
def test_the_index_code_meets_krafts_inequality(specs):
    listed = lineup(specs)
    code, lengths, rest = IndexCode(listed), [], 0.0
    for entry in listed.entries:
        if entry.family:
            lengths.append(code.bits(entry))
        else:
            lengths += [code.bits(entry, size) for size in range(2, 1001)]
            rest += 1000 * 2 ** -code.bits(entry, 1001)  # the terms fall at least as 1/(k(k - 1)) does
    candidates = kraft(lengths) + rest
    references = 2**-CHOICE_BITS * (candidates + 2 * len(ANCHORS) * 2**-ANCHOR_BITS)
    assert 0.99 < 2**-CANDIDATES_BITS * candidates + 2**-MODEL_0_BITS * references <= 1 + 1e-12


def test_a_digit_costs_its_information_and_no_more():
    lengths = [word(float("2." + "7" * count), "positive").bits for count in range(1, 7)]
    assert np.diff(lengths) == pytest.approx(math.log2(10))


@pytest.mark.parametrize(
    ("value", "within"),
    [(-1.0, "positive"), (0.0, "positive"), (1.5, "probability"), (2.5, "count"), (-1.0, "count"), (math.nan, "real")],
)
def test_a_number_out_of_range_has_no_word(value, within):
    assert word(value, within).bits == math.inf


@pytest.mark.parametrize("centre", [-3.7e-9, 0.99999, 1.4142, 271.828, 1e9 + 0.123, 6.02e200])
def test_words_are_offered_on_both_sides_down_to_the_error(centre):
    error = 1e-12 * abs(centre)
    values = np.array([each.value for each in words_near(centre, error, "real")])
    assert (centre - values[values <= centre]).min() <= error
    assert (values[values >= centre] - centre).min() <= error


def test_simple_values_are_spelled_as_such():
    values = (2.0, 2.35, 0.5, 1 / 3, -math.sqrt(2), math.pi / 2, 1e-7)
    assert [spelled(value) for value in values] == ["2", "2.35", "0.5", "1/3", "-√2", "π/2", "1e-07"]
    assert (equation("sd", 2**0.25), equation("shape", 2.0)) == ("sd² = √2", "shape = 2")
