"""Every family against mpmath, from the centre to tails of e^-2000, at usual and at extreme parameters."""

import math

import mpmath as mp
import numpy as np
import pytest
from exact_laws import exact_tails
from members import FAMILIES, extreme, label, usual

LEVELS = np.array([-2000, -720, -50, -4, -0.3, 0.4, 5, 45, 700, 2000.0])
#: Their references are integrals, which are too slow and too coarse to differentiate.
INTEGRATED = ("skew-normal", "log-series")
#: Their textbook forms lose this many digits for each power of ten between their parameters.
CANCELLING = {"inverse-gaussian": 3, "exponentially-modified-normal": 3}


@np.errstate(all="ignore")
def probes(law, levels):
    x = np.unique(law.at_levels(levels))
    low, high = law.support()
    # Floats hold few digits of a value below 1e-308, and of a distance from a bound.
    clear = np.minimum(x - low, high - x) > 1e-9 * np.abs(x)
    if law.discrete:
        return x[(x < high) & (x < 1e15)]
    sizes = np.log10([np.abs(x), np.abs(x) / law.params.get("scale", 1)])
    return x[clear & (np.abs(sizes) < 306).all(0)]


def exact(law, x):
    """The logarithms of the density and of both tails."""
    x, values, name = mp.mpf(float(x)), [mp.mpf(value) for value in law.values], law.family.name
    tails = exact_tails(name, x, *values)
    side = int(tails[1] < tails[0])
    if name in INTEGRATED:
        density = None
    elif law.discrete:
        before = exact_tails(name, x - 1, *values) if x > law.support()[0] else (0, 1)
        density = abs(tails[side] - before[side])
    else:
        step = abs(x) * mp.mpf(10) ** -20
        density = abs(exact_tails(name, x + step, *values)[side] - tails[side]) / step
    return None if density is None else float(mp.log(density)), side, float(mp.log(tails[side]))


def faults(law, levels=LEVELS):
    digits = 60 + CANCELLING.get(law.family.name, 0) * round(np.ptp(np.log10(np.abs([*filter(None, law.values)]))))
    for x in probes(law, levels):
        with mp.workdps(digits):
            log_density, side, log_tail = exact(law, x)
        if log_tail < -1e6:  # the last float before a cliff
            continue
        # What a change in the last digits of x does to the tail is no fault.
        slope = 0 if law.discrete else math.exp(min(float(law.logpdf(x)) - log_tail + math.log(abs(x)), 40))
        tolerance = 2e-6 + 3e-7 * abs(log_tail) + 1e-14 * slope
        found = {"tail": (law.logsf(x) if side else law.logcdf(x), log_tail), "density": (law.logpdf(x), log_density)}
        for what, (own, true) in found.items():
            if true is not None and not abs(own - true) < tolerance:
                yield f"{label(law)} at {x!r}: the log {what} is {own}, not {true}"


@pytest.mark.parametrize("name", FAMILIES)
def test_density_and_tails_match_mpmath(name):
    assert all(len(probes(law, LEVELS)) >= 1 + 3 * (not law.discrete) for law in usual(name))
    assert [fault for law in usual(name) for fault in faults(law)] == []
    for i, law in enumerate(extreme(name)):
        assert list(faults(law, LEVELS[i % 3 :: 3])) == []
