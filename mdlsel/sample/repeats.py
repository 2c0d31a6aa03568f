"""Values that are repeated more often than a smooth law allows: point masses, and heaps on round numbers."""

import math

import numpy as np

from mdlsel.arrays import Array, weighted_quantiles
from mdlsel.sample.summary import Points

MOST_MASSES = 4
_NEIGHBOURS = 4


def find_masses(points: Points, step: float, heaping: float = 0.0) -> tuple[float, ...]:
    """Values whose count is many times that of the cells on either side, beyond any doubt."""
    x, w = points.x, points.w
    if len(x) < 6:
        return ()
    found = points.heaviest(64)
    if not step and x[0] == 0:
        found = np.union1d(found, [0]).astype(int)  # an exact zero among unrounded amounts is no accident
    if not len(found):
        return ()
    expected = _neighbouring_count(x, w, found, step)
    if heaping:  # a heap is measured against the other heaps
        reach = np.searchsorted(x, np.add.outer(x[found], [-10.5 * heaping, 10.5 * heaping]))
        others = [
            max(w[a:i].max(initial=0), w[i + 1 : b].max(initial=0)) for i, (a, b) in zip(found, reach, strict=True)
        ]
        expected = np.maximum(expected, np.where((found == 0) & (x[0] == 0), 0.5, 1) * others)
    count = w[found]
    if step:
        surprise = count * np.log(count / np.maximum(expected, 1e-3)) - count + expected
        is_mass = (count >= 4 * expected) & (surprise > 8 + math.log(len(x))) & (count >= 5)
    else:
        # Duplicated or weighted rows repeat many values a few times. A mass stands out from those too.
        usual = np.quantile(w if points.recorded is None else w[points.recorded], 0.75)
        is_mass = (count >= 5 * usual) | ((found == 0) & (x[0] == 0))
    # Within the range, where many values are repeated nearly as often, a small crowd is only the grain of the data.
    at_end, common = (found == 0) | (found == len(x) - 1), np.partition(w, -MOST_MASSES - 1)[-MOST_MASSES - 1]
    is_mass &= at_end | (count >= 5 * common) | ((count >= 2 * common) & (count >= 0.03 * w.sum()))
    is_mass &= (count >= 1e-3 * w.sum()) | ((x[found] == 0) & (found == 0))
    chosen = found[is_mass][np.argsort(-count[is_mass], kind="stable")]
    if len(chosen) > 2 * MOST_MASSES:  # so many are the grain of the data, and only the outstanding ones count
        chosen = chosen[w[chosen] > 4 * w[chosen[2 * MOST_MASSES]]]
    chosen = chosen[: min(MOST_MASSES, len(x) - 5)]
    return tuple(float(value) for value in np.sort(x[chosen]))


def _neighbouring_count(x: Array, w: Array, indices: Array, step: float) -> Array:
    """Rows a cell beside each of these values: the most, over both sides and over a few distances."""
    expected = np.zeros(len(indices))
    for side in (-1, 1):
        beside = indices[:, None] + side * np.arange(1, _NEIGHBOURS + 1)
        inside = (beside >= 0) & (beside < len(x))
        beside = np.clip(beside, 0, len(x) - 1)
        distance = np.maximum(np.abs(x[beside] - x[indices, None]), step)
        rate = np.cumsum(w[beside] * inside, axis=1) * step / np.where(distance > 0, distance, np.inf)
        expected = np.maximum(expected, (rate * inside).max(1))
    return expected


def _multiples(x: Array, step: float) -> Array:
    return np.abs(x / step - np.rint(x / step)) < 1e-6


def find_heaping(points: Points, step: float) -> float:
    """The coarsest round step whose multiples hold far more rows than the finer steps explain, or 0."""
    x, w = points.x, points.w
    if len(x) < 12 or w.max() < 3 * w.min() or points.recorded is not None:
        return 0.0
    # One crowded value, such as zero, is a mass and no evidence of heaping.
    w = np.minimum(w, np.partition(w, -3)[-3]) * (x != 0)
    low, high = weighted_quantiles(x, w, [0.05, 0.95])
    used = np.flatnonzero(w > 0)
    x, w, heaping, finer = x[used], w[used], 0.0, step
    rows_x, rows_w, total = x, w, w.sum()
    for power in range(math.floor(math.log10(step)), math.ceil(math.log10(max(high - low, step)))):
        for coarser in (float(f"5e{power}"), float(f"1e{power + 1}")):
            ratio = coarser / finer
            if ratio < 1.5 or abs(ratio - round(ratio)) > 1e-6 or 3 * coarser > high - low:
                continue
            on = _multiples(x, coarser)
            rows, hits, chance = w.sum(), w[on].sum(), 1 / ratio
            excess = hits - rows * chance
            clear = excess > 5 * math.sqrt(rows * chance * (1 - chance)) and excess > 0.15 * rows * (1 - chance)
            if clear and excess > 0.02 * total and np.count_nonzero(on) >= 4:
                x, w, heaping, finer = x[on], w[on], coarser, coarser
    # Heaps far closer together than the rows are only a matter of printed digits.
    if heaping * total <= high - low:
        return 0.0
    # Heaps can also follow steps such as 20 or 25, if only roughly. Rayleigh's test finds such a period.
    for coarser in (float(f"{factor * heaping:.15g}") for factor in (2.5, 2)):
        coherence = abs(rows_w @ np.exp(2j * np.pi * rows_x / coarser)) / total
        if 4 * coarser <= high - low and coherence > max(0.3, 4 / math.sqrt(total)):
            return coarser
    return heaping
