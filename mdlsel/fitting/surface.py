"""A family's likelihood over its coordinates, and the search for its highest point."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from mdlsel.arrays import Array, Real, weighted_quantiles
from mdlsel.families.family import Family
from mdlsel.families.frame import Frame
from mdlsel.fitting.fit import Unfit
from mdlsel.fitting.likelihood import Likelihood
from mdlsel.fitting.newton import STEP, Box, Local, differences, maximise, stencil
from mdlsel.sample.cells import Cells
from mdlsel.sample.sample import Sample

#: A bound this near to the outermost row, as a share of the distance to the next, is falling into a pole.
_POLE = 0.02
_SCAN = 13
_SHARES = np.array([0, 0.01, 0.04, 0.1, 0.2, 0.35, 0.65, 0.8, 0.9, 0.96, 0.99, 1])


@dataclass(frozen=True, eq=False)
class Surface:
    """The log-likelihood of one view of a sample, as a function of the coordinates t."""

    family: Family
    frame: Frame
    cells: Cells
    #: The ends, 0 for the lower and -1 for the upper, whose outermost row counts by the probability beyond it.
    spaced: tuple[int, ...] = ()
    #: The first point of the last call, and the parameters: a search asks for them again, and charts are costly.
    _last: list[Any] = field(default_factory=list, init=False)

    @cached_property
    def _likelihood(self) -> Likelihood:
        cells = self.cells
        for end in self.spaced:
            edge, kept = cells.x[end] + cells.step * (0.5 + end), slice(1, None) if end == 0 else slice(-1)
            low, high = (-np.inf, edge) if end == 0 else (edge, np.inf)
            cells = replace(
                cells,
                x=cells.x[kept],
                w=cells.w[kept],
                low=np.append(cells.low, low),
                high=np.append(cells.high, high),
                censored_w=np.append(cells.censored_w, cells.w[end]),
            )
        return Likelihood(self.family, cells, self.frame.spread)

    @cached_property
    def box(self) -> Box:
        _, scales, low, high = zip(*self.family.axes, strict=True)
        return Box(np.array(scales), np.array(low), np.array(high))

    def params(self, t: Array) -> Sequence[Real]:
        """Columns of parameters, for rows of coordinates."""
        assert self.family.chart is not None
        return self.family.chart(self.frame, *t.T[:, :, None])

    def values(self, t: Array) -> Array:
        """The parameters at one point."""
        params = self._last[1] if self._last and self._last[0] == t.tobytes() else self.params(t[None])
        return np.array([np.ravel(each)[0] for each in params])

    def __call__(self, t: Array) -> Array:
        params = self.params(t)
        self._last[:] = t[0].tobytes(), params
        return self._likelihood(params)

    def climb(self, start: Array, *, beat: float = -np.inf, pinned: int | None = None) -> Local:
        box = self.box
        if pinned is not None:
            held = np.arange(len(start)) == pinned
            box = Box(box.scales, np.where(held, start, box.low), np.where(held, start, box.high))
        abandon = (lambda t: bool(self.poles(t))) if self.family.poles else None
        return maximise(self, differences(self, np.full(len(start), STEP)), start, box, beat=beat, abandon=abandon)

    def promise(self, peak: Local) -> float:
        """What a Newton step would gain on this surface, from the top of one that is nearly the same."""
        free = (peak.t > self.box.low) & (peak.t < self.box.high)
        values = self(peak.t + STEP * stencil(len(free))[0][1 : 2 * len(free) + 1]).reshape(2, -1)
        here = peak._replace(gradient=(values[0] - values[1]) / (2 * STEP))
        return float(here.gradient @ _step(here, free)) / 2

    def poles(self, t: Array) -> tuple[int, ...]:
        """The ends at which a fitted bound has closed in on the outermost row, with a density that rises toward it."""
        values, found = self.values(t), []
        for end, edge, bound in zip(
            (0, -1), (self.frame.low, self.frame.high), self.family.support(*values), strict=True
        ):
            gap = edge.limit - bound
            if edge.sharp and end not in {*self.spaced, *self.family.jumps} and bound and abs(gap) < _POLE * edge.reach:
                further, nearer = self.family.log_density(bound + gap * np.array([2.0, 1.0]), *values)
                found += [] if nearer < further else [end]
        return tuple(found)

    def scan(self, t: Array, axis: int, reach: float, rounds: int) -> tuple[Array, float]:
        """The best place for a corner of the density, among the rows within `reach` (a share of them) and between."""
        places = (self.cells.typical[0] - self.frame.median) / self.frame.spread
        numbers = np.arange(len(places))
        centre, half = float(np.rint(np.interp(t[axis], places, numbers))), max(reach * len(places), 1.0)
        trials, best = np.tile(t, (_SCAN + 1, 1)), 0
        for _ in range(rounds):
            where = np.linspace(max(centre - half, 0), min(centre + half, len(places) - 1), _SCAN)
            where = np.rint(where) if half > 1 else where
            trials[0], trials[1:, axis] = trials[best], np.interp(where, numbers, places)
            values = self(trials)
            best = int(np.argmax(values))
            centre = where[best - 1] if best else float(np.interp(trials[0, axis], places, numbers))
            if half <= _SCAN // 2 and values[best] - np.partition(values, -4)[-4] < 3e-3:
                break
            half = max(half / 5, 1.0) if half > 1 else half / 5
        return trials[best], float(values[best])


def summit(family: Family, frame: Frame, sample: Sample, beat: float = -np.inf) -> tuple[Surface, Local]:
    """The maximum, found in the coarse view and confirmed in the fine one, with the surface that it is the top of."""
    surface = Surface(family, frame, sample.coarse)
    starts = np.array(family.starts or [[0.0] * len(family.axes)], dtype=float)
    if family.kink:
        return _summit_with_kink(surface, starts, sample)
    if not (frame.low.sharp and frame.high.sharp) and any(edges := [axis.prior == "edge" for axis in family.axes]):
        starts = np.concatenate([starts + angle * np.array(edges) for angle in (0, 0.7, 1.2, 1.5)])
    start = starts[np.argmax(surface(starts))] if len(starts) > 1 else starts[0]
    peak = surface.climb(start, beat=beat)
    if peak.value == -np.inf:
        raise Unfit("it gives some of the values no probability")
    if family.climbs > 1:
        start, peak = _highest(surface, starts, start, peak)
    while family.poles and (ends := surface.poles(peak.t)):
        # The likelihood has no maximum there. The outermost spacing does (Cheng and Iles 1987).
        surface = replace(surface, spaced=surface.spaced + ends)
        peak = surface.climb(np.array([start, peak.t])[np.argmax(surface(np.array([start, peak.t])))])
    if sample.fine is not sample.coarse:
        surface = replace(surface, cells=sample.fine)
        value = float(surface(peak.t[None])[0])
        if not abs(value - peak.value) < 3e-4 and not (surface.promise(peak) < 0.003 or value + 50 < beat):
            return surface, surface.climb(peak.t, beat=beat)
        peak = peak._replace(value=value)
    return surface, peak


def _highest(surface: Surface, starts: Array, start: Array, peak: Local) -> tuple[Array, Local]:
    """The best of several climbs, with its start. Each is from the likeliest start that is far from those before."""
    values, climbs = surface(starts), [(start, peak)]
    for _ in range(surface.family.climbs - 1):
        for visited in (climbs[-1][0], climbs[-1][1].t):
            values[np.abs(starts - visited).max(1) < 1.5] = -np.inf
        if values.max() > -np.inf:
            start = starts[np.argmax(values)]
            climbs.append((start, surface.climb(start, beat=max(each.value for _, each in climbs))))
    return max(climbs, key=lambda climb: climb[1].value)


def _summit_with_kink(surface: Surface, starts: Array, sample: Sample) -> tuple[Surface, Local]:
    """Newton's method can't cross a corner, so its place is scanned for, in turn with steps in the rest."""
    axis, frame = surface.family.free.index(surface.family.kink), surface.frame
    places = np.unique(weighted_quantiles(frame.x, frame.shares, _SHARES))
    trials = np.repeat(starts, len(places), axis=0)
    trials[:, axis] = np.tile((places - frame.median) / frame.spread, len(starts))
    trials = np.concatenate([starts, trials])
    peak = surface.climb(trials[np.argmax(surface(trials))], pinned=axis)
    if peak.value == -np.inf:
        raise Unfit("it gives some of the values no probability")
    for _ in range(3):
        t, value = surface.scan(peak.t, axis, 1.0, 2)
        if value < peak.value + 0.002 * math.sqrt(sample.n):
            break
        peak = surface.climb(t, pinned=axis)
    surface, others = replace(surface, cells=sample.fine), np.arange(len(t)) != axis
    # Over a few standard errors, the corner's observed information is the expected one.
    local = differences(surface, np.where(others, STEP, min(3 / math.sqrt(sample.n), 0.5)))
    scanner = surface
    if sample.step * sample.fine.w.max(initial=0) < 0.1 * sample.spread:
        scanner = replace(surface, cells=replace(sample.fine, step=0.0))  # such cells hardly round the corner off
    if (sample.grainy and scanner is surface) or sample.censored or sample.window is not None:
        t = surface.climb(surface.climb(scanner.scan(t, axis, 0.06, 8)[0], pinned=axis).t).t
    for reach in (0.06, 0.01, 0.01, 0.01, 0.01, 0.01):
        peak = local(scanner.scan(t, axis, reach, 8)[0])
        trials = np.clip(peak.t + np.array([_step(peak, others), _step(peak, others | True)]), *surface.box[1:])
        best = int(np.argmax(values := surface(trials)))
        t, gain = trials[best], values[best] - peak.value
        if not gain > 0.01:
            break
    return surface, peak._replace(converged=True, **({"t": t, "value": values[best]} if gain > 0 else {}))


def _step(here: Local, free: Array) -> Array:
    """Newton's step in some of the coordinates."""
    sizes, axes = np.linalg.eigh(np.nan_to_num(here.information) * np.outer(free, free))
    return axes @ np.clip((here.gradient * free) @ axes / np.maximum(np.abs(sizes), 1e-6), -0.5, 0.5)
