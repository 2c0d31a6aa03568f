"""Infer the resolution: the coarsest lattice, of any step and offset, on which the values lie."""

import math
from typing import NamedTuple

import numpy as np

from mdlsel.arrays import Array, ignoring_overflow

_WITNESSES = 512
_CONVINCING = math.log(1000)  # nats of evidence that a lattice is no accident
_DOUBLE, _SINGLE = 2.0**-52, 2.0**-23


class Lattice(NamedTuple):
    """The points `origin + k·step`, each within `slack`. A step of 0 is no lattice."""

    step: float = 0.0
    origin: float = 0.0
    slack: float = 0.0
    #: Whether the values were rounded once more after they were put on the lattice, and so lie only near it.
    blurred: bool = False

    def misses(self, x: Array) -> Array:
        """Which values lie off the lattice."""
        k = (x - self.origin) / self.step
        return ~(np.abs(k - np.rint(k)) <= self.slack / self.step)


@ignoring_overflow()
def witnesses(x: Array, n: float) -> Array:
    """A few of the sorted distinct values that have the same lattice as all of them.

    The witnesses of two batches together are witnesses of the whole, so a stream needs to keep no more.
    """
    if len(x) <= 2 * _WITNESSES:
        return x
    neighbours = x[len(x) // 2 - _WITNESSES // 2 :][:_WITNESSES]
    chosen = np.union1d(neighbours, x[np.linspace(0, len(x) - 1, _WITNESSES).astype(int)])
    for _ in range(20):
        lattice = find_lattice(chosen, n)
        missed = x[lattice.misses(x)] if lattice.step else x[:0]
        if not len(missed):
            break
        chosen = np.union1d(chosen, missed[:: max(1, len(missed) // 16)])
    return chosen


@ignoring_overflow()
def find_lattice(x: Array, n: float, blurred: bool = False) -> Lattice:
    """The lattice of the sorted distinct values `x`, which stand for `n` rows. With `blurred`, near it will do."""
    if len(x) == 0 or not (size := float(max(-x[0], x[-1]))):
        return Lattice(1.0 if len(x) else 0.0)
    # Ties add to the evidence, but a handful of distinct values stays weak evidence for a coarse step.
    trials = min(n - 1, 3 * (len(x) - 2))
    precisions = [_DOUBLE, _SINGLE] if (x.astype(np.float32) == x).all() else [_DOUBLE]
    found = [_decimal(x, size, precision) for precision in precisions]
    decimal = max(found, key=lambda lattice: lattice.step)
    best = _whole_multiple(x, decimal, trials) if decimal.step else decimal
    # Steps such as 1/60, or an arbitrary offset: exact to the last bits, or to the last printed digit.
    for slack in (*(8 * size * precision for precision in precisions), 0.51 * decimal.step):
        other = _any_step(x, slack, trials) if slack else best
        if other.step > 1.5 * best.step:
            best = other
    if blurred and 0 < best.step == decimal.step and 1.3 * len(x) < n and len(x) < _WITNESSES:
        return _converted(x, decimal.step) or best
    return best


def _converted(x: Array, digit: float) -> Lattice | None:
    """A lattice whose points were rounded to a finer digit, as whole degrees Fahrenheit are in tenths of Celsius."""
    k = np.rint((x - x[0]) / digit)
    if len(x) < 12 or not k[-1] < 20_000 or (least := np.diff(k).min()) < 2:
        return None
    size = 1 << int(16 * k[-1]).bit_length()
    spectrum = np.abs(np.fft.rfft(np.bincount(k.astype(int)), size))
    first = int(size / (least + 1))
    step = size / (first + int(np.argmax(spectrum[first : int(size / least) + 2])))
    phase = np.angle(np.exp(2j * np.pi * k / step).sum()) / (2 * np.pi)
    index = np.rint(k / step - phase)
    # The step that leaves the narrowest band of residuals: one digit wide, or a little more if some were cut short.
    steps = np.polyfit(index, k, 1)[0] + np.linspace(-1.5, 1.5, 301) / max(np.ptp(index), 1)
    widths = np.ptp(k - steps[:, None] * index, axis=1)
    band = max(float(widths.min()), 1.0)
    if band > max(1.01, 0.4 * step) or (len(x) - 2) * math.log(step / band) - math.log(size) < 2 * _CONVINCING:
        return None
    best = steps[widths.argmin()] * digit
    short = (float(f"{best:.{figures}g}") for figures in range(2, 17))
    step = next(each for each in short if np.ptp(x - each * index) < 1.02 * band * digit)
    residuals = x - step * index
    origin, through_zero = (residuals.max() + residuals.min()) / 2, Lattice(step, 0.0, 0.56 * band * digit, True)
    return through_zero._replace(origin=origin) if through_zero.misses(x).any() else through_zero


def _decimal(x: Array, size: float, precision: float) -> Lattice:
    """The coarsest power of ten, up to 1, of which all values are multiples."""
    if (x == np.rint(x)).all():
        return Lattice(1.0 if size <= 2**53 else 0.0, 0.0, 0.0)
    slack = size * precision * (4 if precision == _DOUBLE else 0.6)
    finest = slack * (200 if len(x) < 20 else 5)
    for digits in range(max(1, -math.ceil(math.log10(size))), 300):
        lattice = Lattice(float(f"1e-{digits}"), 0.0, slack)
        if lattice.step < finest:
            break
        if not lattice.misses(x[:8]).any() and not lattice.misses(x).any() and not _swamped(x, lattice.step):
            return lattice
    return Lattice()


def _swamped(x: Array, step: float) -> bool:
    """Whether values only seem to share lattice points because one of them is vastly larger than the rest."""
    gaps = np.diff(x)
    merged = (gaps < step / 2) & (gaps > 1e3 * np.spacing(np.abs(x[1:])))
    return bool(np.count_nonzero(merged) > 1)


def _whole_multiple(x: Array, decimal: Lattice, trials: float) -> Lattice:
    """The coarsest multiple of a decimal step that the values bear out."""
    k = np.rint(x / decimal.step).astype(np.int64)
    factor = int(np.gcd.reduce(np.diff(k))) if len(k) > 1 else 1
    if factor <= 1 or trials * math.log(factor) < _CONVINCING:
        return decimal
    return Lattice(float(f"{factor * decimal.step:.15g}"), float(x[0]), 2 * decimal.slack)


def _any_step(x: Array, slack: float, trials: float) -> Lattice:
    """A step that divides the smallest gap, sharpened over ever longer distances."""
    gaps = np.diff(x)
    gaps = np.sort(gaps[gaps > 4 * slack])
    if len(gaps) < 3 or not np.isfinite(x[-1] - x[0]):
        return Lattice()
    divisors = np.arange(1, 1 + min(200, int(min(gaps[0] / (12 * slack), 1e6))))
    steps = gaps[0] / divisors
    multiples = gaps[1:12, None] / steps
    plausible = (np.abs(multiples - np.rint(multiples)) * steps <= 2 * slack * (1 + multiples / divisors)).all(0)
    distances = np.unique(np.concatenate([gaps, np.abs(x - x[len(x) // 2]), [x[-1] - x[0]]]))
    for step in steps[plausible][:3]:
        known = gaps[0]
        while known < distances[-1]:
            # The count of steps in a distance is certain while the step's error adds up to under a quarter step.
            reach = distances[np.searchsorted(distances, known * step / (8 * slack), side="right") - 1]
            if reach <= known:
                break
            step, known = reach / np.rint(reach / step), reach
        lattice = Lattice(float(step), float(x[0]), 4 * slack)
        chance = math.log(step / (8 * slack)) if step > 8 * slack else 0.0
        evidence = min(trials, len(x) - 2) * chance - math.log(200)
        if known >= distances[-1] and evidence > 2 * _CONVINCING and not lattice.misses(x).any():
            if _swamped(x, step) and slack < 1e-9 * known:
                break
            short = float(f"{step:.6g}")
            return lattice._replace(step=short) if abs(short - step) * known <= 2 * slack * step else lattice
    return Lattice()
