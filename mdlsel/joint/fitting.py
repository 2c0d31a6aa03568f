"""A kernel at its maximum likelihood, with the length of its parameters and their standard errors."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from mdlsel.arrays import Array
from mdlsel.coding.criteria import LN2, laplace_nats
from mdlsel.coding.words import Range, word, words_near
from mdlsel.fitting.fit import Unfit
from mdlsel.joint.kernel import Kernel, Walk
from mdlsel.joint.laws import Law, Placed
from mdlsel.joint.parameters import DF_LIMITS, Layout
from mdlsel.joint.rows import Rows, thin

#: The rows on which the information is found, and on which a fit to more rows starts.
_SOME_ROWS = 20_000
#: The points, over all rows, components and steps, that one search may visit.
_WORK = 3e6
#: A search that visits fewer points in a step always runs to its end.
_CHEAP = 10_000
_CLOSE = 1e-4


@dataclass(frozen=True, eq=False)
class Fitted:
    layout: Layout
    kernel: Kernel
    loglik: float
    #: Rissanen's refined length of the parameters, or under `two-part` that of their words.
    nats: float
    #: Of the layout's vector.
    covariance: Array
    converged: bool

    def numbers(self) -> list[tuple[str, Array, Array]]:
        """The weights, means, sds, correlations and df that are free, each with its standard errors."""
        layout, kernel = self.layout, self.kernel
        odds, means, sds, correlations, df = layout.places
        errors, shapes = np.sqrt(np.abs(self.covariance.diagonal())), len(sds)
        found = []
        if len(odds):
            slopes = (np.diag(kernel.weights) - np.outer(kernel.weights, kernel.weights))[:, 1:]
            variances = (slopes @ self.covariance[np.ix_(odds, odds)] * slopes).sum(1)
            found.append(("weight", kernel.weights[:, None], np.sqrt(np.abs(variances))[:, None]))
        if not layout.copula:
            found.append(("mean", kernel.means, errors[means] * layout.rows.spreads))
            found.append(("scale" if len(df) else "sd", kernel.sds[:shapes], errors[sds] * kernel.sds[:shapes]))
        i, j = layout.pairs
        found.append(("correlation", kernel.correlations[:shapes, i, j], errors[correlations]))
        return found + [("df", np.array([[kernel.df]]), errors[df][None] * kernel.df)] * len(df)


@dataclass(frozen=True, eq=False)
class Target:
    """The rows that a kernel is fitted to. Where they lie on its scale can depend on the kernel."""

    place: Callable[[Kernel], Placed]
    w: Array

    @staticmethod
    def plain(rows: Rows) -> Target:
        return Target(lambda kernel: Law(kernel).place(rows.x, rows.steps), rows.w)

    @staticmethod
    def fixed(placed: Placed, w: Array) -> Target:
        return Target(lambda _: placed, w)

    def loglik(self, kernel: Kernel) -> float:
        boxes, offset = self.place(kernel)
        value = float(self.w @ (kernel.log_boxes(boxes) + offset))
        return value if math.isfinite(value) else -math.inf

    def points(self, kernel: Kernel) -> float:
        """About how many points one pass visits."""
        boxes = self.place(kernel).boxes.part(slice(None, None, max(len(self.w) // 40, 1)))
        return sum(len(each.row) for each in Walk.through(kernel, boxes, True).paths) * len(self.w) / len(boxes.low[0])


def fit_kernel(layout: Layout, start: Kernel, beat: float = -math.inf, placed: Placed | None = None) -> Fitted:
    """Newton's method on some of the rows, then on all. A long search ends once it clearly won't reach `beat`.

    `placed` are the rows under a copula's marginals.
    """
    rows = layout.rows
    whole = some = Target.plain(rows) if placed is None else Target.fixed(placed, rows.w)
    if len(rows.w) > _SOME_ROWS:
        kept, w = thin(rows.standard, rows.w, _SOME_ROWS)
        some = Target.plain(replace(rows, x=rows.x[:, kept], w=w))
        if placed is not None:
            some = Target.fixed(Placed(placed.boxes.part(kept), placed.offset[kept]), w)
    checked = layout.kernel(layout.vector(start))
    if checked is None:
        raise Unfit("its correlation matrix is singular")
    start = checked
    if some is not whole and layout.student:
        start = _climb(layout, start, some, some, -math.inf, len(rows.w) / _SOME_ROWS)[0]
    kernel, loglik, information, converged = _climb(layout, start, whole, some, beat, _CLOSE)
    if loglik == -math.inf:
        raise Unfit("it gives some rows no probability")
    log_prior, precision = layout.prior(kernel)
    nats = max(laplace_nats(information, precision, log_prior)[0], 0.0)
    return Fitted(layout, kernel, loglik, nats, _inverse(information, precision / 1000), converged)


def _inverse(information: Array, precision: Array) -> Array:
    matrix = information + np.diag(precision)
    scales = np.outer(*[np.abs(matrix.diagonal()) ** -0.5] * 2)
    sizes, axes = np.linalg.eigh(matrix * scales)
    return (axes / np.maximum(sizes, 1e-15)) @ axes.T * scales


def _climb(
    layout: Layout, kernel: Kernel, target: Target, some: Target, beat: float, close: float
) -> tuple[Kernel, float, Array, bool]:
    points = target.points(kernel)
    loglik, steps = target.loglik(kernel), int(np.clip(_WORK / points, 4, 60))
    for step in range(steps + 1):
        score, complete, hidden = layout.slopes(kernel, some.place(kernel).boxes, some.w)
        if not (np.isfinite(complete).all() and np.isfinite(hidden).all()):
            raise Unfit("it gives some rows no probability")
        t = layout.vector(kernel)
        sizes, axes = np.linalg.eigh(_inverse(complete, np.full(layout.k, 1e-6)))
        # In these coordinates the complete information is 1, and a step of EM is the score itself.
        root = axes * np.sqrt(np.maximum(sizes, 0))
        seen, axes = np.linalg.eigh(np.eye(layout.k) - root.T @ hidden @ root)
        root, information = root @ axes, complete - hidden
        if target is not some:
            if loglik + 5 * layout.k * len(target.w) / len(some.w) < beat:
                return kernel, loglik, information, False
            score = layout.slopes(kernel, target.place(kernel).boxes, target.w, curved=False)[0]
        slope = score @ root
        promise = float(slope @ (slope / np.maximum(np.abs(seen), 0.01))) / 2
        if promise < close + 1e-8 * points or (layout.student and kernel.df == DF_LIMITS[1] and step > 3):
            return kernel, loglik, information, True
        if step == steps or (points > _CHEAP and loglik + 10 * promise + 10 < beat):
            break
        for damping, length in ((0.002, 1), (0.03, 1), (0.2, 1), (1, 1), (1, 0.2), (1, 0.02)):
            trial = layout.kernel(t + np.clip(length * root @ (slope / np.maximum(np.abs(seen), damping)), -2, 2))
            if trial and _sound(layout, trial) and (reached := target.loglik(trial)) > loglik:
                kernel, loglik = trial, reached
                break
        else:
            break
    return kernel, loglik, information, promise < 0.05


def _sound(layout: Layout, kernel: Kernel) -> bool:
    """Whether no component is collapsing: onto a few rows, or to a width that the rows can't show."""
    rows = layout.rows
    if layout.copula:
        return True
    fewest = 0 if layout.components == 1 else 0.5 if layout.tied else 2 * layout.d
    least = np.maximum(rows.steps / 50, 1e-7 * rows.spreads)
    return bool(kernel.weights.min() * rows.n >= fewest and (kernel.sds * kernel.thinness > least).all())


def in_words(fitted: Fitted, placed: Placed | None = None) -> Fitted:
    """The kernel with each parameter rounded to the code word that pays best (Barron and Cover 1991, 6.6).

    They are rounded in turn, and those that are left move to make up for it.
    """
    layout, rows = fitted.layout, fitted.layout.rows
    odds, means, sds, _, df = layout.places
    origin, unit, t = np.zeros(layout.k), np.ones(layout.k), layout.vector(fitted.kernel)
    if not layout.copula:
        origin[means], unit[means], unit[sds] = rows.centres, rows.spreads, rows.spreads
    logs = np.isin(np.arange(layout.k), np.concatenate([odds, sds.ravel(), df]))
    covariance, bits = _inverse(np.linalg.pinv(fitted.covariance, hermitian=True), np.ones(layout.k)), 0.0
    for i in range(layout.k):
        value = float(unit[i] * math.exp(t[i]) if logs[i] else origin[i] + unit[i] * t[i])
        variance = max(covariance[i, i], 1e-30)
        within: Range = "positive" if logs[i] else "real"
        options = []
        error = math.sqrt(variance) * (value if logs[i] else unit[i])
        for each in (*words_near(value, error, within), word(value, within)):
            move = (math.log(each.value / unit[i]) if logs[i] else (each.value - origin[i]) / unit[i]) - t[i]
            options.append((each.bits + move * move / variance / 2 / LN2, each.bits, move))
        for _, own, move in sorted(options):
            if layout.kernel(moved := t + covariance[i] / variance * move):
                t, bits = moved, bits + own
                break
        covariance = covariance - np.outer(covariance[i], covariance[i]) / variance
    kernel = layout.kernel(t) or fitted.kernel
    target = Target.plain(rows) if placed is None else Target.fixed(placed, rows.w)
    return replace(fitted, kernel=kernel, loglik=target.loglik(kernel), nats=bits * LN2)
