"""Each row's ln(P(cell)/step) under a law, with its scores and information."""

from collections.abc import Sequence

import numpy as np

from mdlsel.arrays import Array
from mdlsel.conditional.laws import Law, Scored, laplace_cells
from mdlsel.conditional.rows import Response
from mdlsel.families.special import Tails, log_between

#: The value of each channel: one a row, or a single one for all rows.
Channels = Sequence[Array]

#: Gauss rules, each with the widest cell, in standard deviations, that it integrates to about 1e-6.
_RULES = [(reach, *np.polynomial.legendre.leggauss(nodes)) for reach, nodes in ((2e-3, 1), (0.2, 2), (1.2, 4))]
_NUDGE = 1e-6


def of_rows(channels: Channels, rows: Array | slice) -> list[Array]:
    return [values if len(values) == 1 else values[rows] for values in channels]


def tails_before(law: Law, channels: Channels, y: Array) -> Tails:
    """ln P(Y < y) and ln P(Y ≥ y)."""
    return law.family.log_tails(np.ceil(y) - 1 if law.family.discrete else y, *law.params(*channels))


def row_scores(law: Law, response: Response, channels: Channels, kink: float = 1e-12) -> Scored:
    """By Gauss quadrature of the density in narrow cells, and by the tails in wide and censored ones.

    `kink` is the width, in scales, over which the Laplace density is averaged at least.
    """
    n = len(response.y)
    log_p, scores = np.empty(n), [np.empty(n) for _ in channels]
    if law.family.discrete:
        way = np.where(response.censored | (response.step != 1), len(_RULES), 0)
    elif law.name == "laplace":
        way = response.censored * len(_RULES)
    else:
        way = _rules(law, response, channels)
    for index, count in enumerate(np.bincount(way)):
        if not count:
            continue
        rows = slice(None) if count == n else np.flatnonzero(way == index)
        here = of_rows(channels, rows)
        if index == len(_RULES):
            found = _by_tails(law, response.take(rows), here)
        elif law.family.discrete:
            found = law.scored(response.y[rows], *here)
        else:
            middle, width, stretch = (part[rows] for part in response.cells(law.link))
            if law.name == "laplace":
                found = laplace_cells(middle, here[0], here[1], response.step, kink)
            else:
                found = _by_quadrature(law, middle, width, here, *_RULES[index][1:])
            found = found[0] + stretch, found[1]
        if count == n:
            return found
        log_p[rows] = found[0]
        for whole, part in zip(scores, found[1], strict=True):
            whole[rows] = part
    return log_p, scores


def _rules(law: Law, response: Response, channels: Channels) -> Array:
    """The Gauss rule that each row needs, or one beyond the last. A density falls faster far out in its tail."""
    middle, width, _ = response.cells(law.link)
    if not response.step:
        return response.censored * len(_RULES)
    rate = np.sqrt(law.information(*channels)[0])
    if law.link != "identity":  # the density bends within a unit of the link, however large its spread
        rate = np.maximum(rate, 1)
    return np.searchsorted(
        [reach for reach, *_ in _RULES], width * rate * np.maximum(np.abs(middle - channels[0]) * rate / 3, 1)
    )


def _by_quadrature(law: Law, middle: Array, width: Array, channels: Channels, nodes: Array, weights: Array) -> Scored:
    if len(nodes) == 1:
        return law.scored(middle, *channels)
    log_f, scores = law.scored(middle + nodes[:, None] / 2 * width, *channels)
    top = log_f.max(0)
    shares = np.exp(log_f - top) * (weights[:, None] / 2)
    total = shares.sum(0)
    return top + np.log(total), [np.einsum("ij,ij->j", shares, score) / total for score in scores]


def _by_tails(law: Law, response: Response, channels: Channels) -> Scored:
    def log_cells(at: Channels) -> Array:
        return log_between(tails_before(law, at, response.low), tails_before(law, at, response.high))

    log_p, scores = log_cells(channels), []
    for channel, nudge in enumerate(nudges(law, channels, _NUDGE)):
        scores.append((log_cells(nudged(channels, channel, nudge)) - log_p) / nudge)
    return log_p - ~response.censored * np.log(response.step or 1.0), scores


def nudges(law: Law, channels: Channels, size: float) -> list[Array]:
    """For each channel, a step that is small beside what one row can tell."""
    sd = 1 / np.sqrt(law.information(*channels)[0])
    location = size * (sd if law.link == "identity" else np.minimum(sd, 1))
    return [location, *[np.array([size])] * len(law.shapes)]


def nudged(channels: Channels, channel: int, by: Array) -> list[Array]:
    return [values + by if index == channel else values for index, values in enumerate(channels)]


def expected_information(law: Law, response: Response, channels: Channels, scores: Sequence[Array]) -> list[Array]:
    """Each row's information on each channel: less where cells are wide, and the squared score where censored."""
    found = [np.asarray(each, dtype=float) for each in law.information(*channels)]
    if response.step and not law.family.discrete:
        kept = 1 / (1 + found[0] * np.minimum(response.cells(law.link).width, 2 + 2 * response.step) ** 2 / 12)
        found = [each * kept if channel == 0 else each * kept**2 for channel, each in enumerate(found)]
    if response.any_censored:
        found = [np.where(response.censored, score**2, each) for each, score in zip(found, scores, strict=True)]
    return [np.broadcast_to(each, response.y.shape) for each in found]


def observed_information(law: Law, response: Response, channels: Channels) -> list[list[Array]]:
    """Minus each row's second derivatives by every pair of channels, from differences of the scores."""
    centre, found = row_scores(law, response, channels)[1], []
    for channel, nudge in enumerate(nudges(law, channels, 1e-4)):
        scores = row_scores(law, response, nudged(channels, channel, nudge))[1]
        found.append([(before - after) / nudge for before, after in zip(centre, scores, strict=True)])
    return found
