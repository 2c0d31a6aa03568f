"""The sample that models are fitted to: a summary, read at a resolution and within a window."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from mdlsel.arrays import Array, ignoring_overflow, weighted_quantiles
from mdlsel.messages import MdlselError, Note, counted
from mdlsel.sample.cells import Cells
from mdlsel.sample.censoring import closed_up, gap_between_bins, half_filled, pooled_at_the_end, strictly_above
from mdlsel.sample.lattice import Lattice, find_lattice
from mdlsel.sample.quadrature import distinct
from mdlsel.sample.repeats import find_heaping, find_masses
from mdlsel.sample.summary import Points, Summary

FEWEST_ROWS = 3
Limits = tuple[float, float]
UNLIMITED: Limits = (-math.inf, math.inf)


@dataclass(frozen=True, eq=False)
class Sample:
    """One column's rows, in three views of growing detail: `coarse`, `medium` and `fine`."""

    summary: Summary
    step: float = 0.0
    #: Whether the values are whole numbers at a step of 1 or more, so that count families take part.
    whole: bool = False
    window: Array | None = None
    #: Known limits of the law's support.
    bounds: Limits = UNLIMITED
    #: Values that are repeated far more often than a smooth law allows.
    masses: tuple[float, ...] = ()
    #: The round step on which many values heap, or 0.
    heaping: float = 0.0
    #: Rows for each independent row. The weights in the views are divided by it.
    inflation: float = 1.0
    notes: tuple[Note, ...] = field(default=())

    @cached_property
    def _fine_points(self) -> tuple[Points, ...]:
        # Runs of 0.4·√n rows keep the error at a kink below 0.01 nat for any n.
        runs = float(np.clip(2.5 * math.sqrt(self.rows), 640, 16384))
        summary = self.summary
        kinds = (summary.exact, summary.above, summary.below)
        return tuple(points.thinned(runs, growth=1.04, order=2, keep_heaviest=32) for points in kinds)

    @cached_property
    def ties(self) -> Array:
        """The point masses and the values that hold over 5% of the rows. Every view keeps them as they are."""
        exact = self._fine_points[0]
        heaviest = exact.heaviest(20)
        return np.union1d(exact.x[heaviest[exact.w[heaviest] > 0.05 * self.rows]], self.masses)

    @cached_property
    def fine(self) -> Cells:
        """The view that gives every reported figure. It holds small samples row for row."""
        return self._cells(self._fine_points, self.summary.between)

    @cached_property
    def medium(self) -> Cells:
        """The view for mixtures, whose components can be narrow."""
        return self._thinned(runs=64, growth=1.2, order=2)

    @cached_property
    def coarse(self) -> Cells:
        """The view in which smooth families are optimised."""
        return self._thinned(runs=8, growth=1.7, order=4)

    def _thinned(self, runs: int, growth: float, order: int) -> Cells:
        ties = len(self.ties)
        points = tuple(each.thinned(runs, growth=growth, order=order, keep_heaviest=ties) for each in self._fine_points)
        between = _pooled(self.summary.between, 4 * runs)
        if between is self.summary.between and all(a is b for a, b in zip(points, self._fine_points, strict=True)):
            return self.fine
        return self._cells(points, between)

    def _cells(self, points: tuple[Points, ...], between: Array) -> Cells:
        exact, above, below = points
        low = np.concatenate([above.x, np.full(len(below.x), -np.inf), between[:, 0]])
        high = np.concatenate([np.full(len(above.x), np.inf), below.x, between[:, 1]])
        weights = np.concatenate([above.w, below.w, between[:, 2]]) / self.inflation
        return Cells(exact.x, exact.w / self.inflation, self.step, low, high, weights, self.window, self.ties)

    @cached_property
    def censored(self) -> float:
        summary = self.summary
        return float(summary.above.w.sum() + summary.below.w.sum() + summary.between[:, 2].sum())

    @cached_property
    def rows(self) -> float:
        """The total weight of the rows."""
        return float(self.summary.exact.w.sum()) + self.censored

    @property
    def n(self) -> float:
        """The number of independent rows that the sample is worth."""
        return self.rows / self.inflation

    @cached_property
    @ignoring_overflow()
    def spread(self) -> float:
        """A robust standard deviation. It is positive even where the quartiles coincide."""
        x, w = self.medium.typical
        for share, width in ((0.25, 1.349), (0.1, 2.563), (0.01, 4.653), (0.0, 6.0)):
            low, high = weighted_quantiles(x, w, [share, 1 - share]) if share else (x[0], x[-1])
            if high > low:
                return float((high - low) / width)
        return self.step or abs(float(x[0])) or 1.0

    @cached_property
    def extent(self) -> Limits:
        """The narrowest range that meets every row: a law's support has to reach both ends."""
        summary = self.summary
        lowest = np.concatenate([summary.exact.x[:1], summary.below.x[:1], summary.between[:, 1]])
        highest = np.concatenate([summary.exact.x[-1:], summary.above.x[-1:], summary.between[:, 0]])
        return float(lowest.min(initial=np.inf)), float(highest.max(initial=-np.inf))

    @property
    def grainy(self) -> bool:
        """Whether cells are wide beside the distance between neighbouring rows."""
        return self.step * self.n > 0.05 * self.spread

    @property
    def constant(self) -> float | None:
        """The value of all the rows, if they have just one."""
        x = self.summary.exact.x
        return float(x[0]) if len(x) == 1 and not self.censored else None

    def at_heaping(self) -> Sample | None:
        """The same rows, rounded to the step on which they heap. None where they don't."""
        if not self.heaping:
            return None
        summary, lattice, _ = _at_resolution(self.summary, Lattice(self.step), self.heaping)
        limits = UNLIMITED if self.window is None else np.rint(self.window[0] / self.heaping) * self.heaping
        return replace(
            self,
            summary=summary,
            step=self.heaping,
            window=_window((limits[0], limits[1]), self.bounds, lattice),
            masses=find_masses(summary.exact, self.heaping),
            heaping=0.0,
        )

    def without(self, values: tuple[float, ...], cut: bool = True) -> Sample:
        """The other rows. With `cut`, the cells of these values are taken out of the window, where that matters."""
        exact = self.summary.exact
        keep = ~np.isin(exact.x, values)
        rest = Points(exact.x[keep], exact.w[keep], None if exact.recorded is None else exact.recorded[keep])
        sample = replace(self, summary=replace(self.summary, exact=rest), masses=())
        beside_zero = 0 in values and self.step > 1e-3 * np.abs(rest.x).min(initial=np.inf)
        if not (cut and (self.grainy or beside_zero)):
            return sample
        low, high = UNLIMITED if self.window is None else self.window[0]
        cuts = np.add.outer(sorted(values), [-self.step / 2, self.step / 2]).ravel()
        pieces = np.concatenate([[low], cuts, [high]]).reshape(-1, 2)
        return replace(sample, window=pieces[pieces[:, 1] > pieces[:, 0]])


@ignoring_overflow()
def make_sample(
    summary: Summary,
    *,
    resolution: float | None = None,
    truncate: Limits = UNLIMITED,
    bounds: Limits = UNLIMITED,
    serial: bool = False,
) -> Sample:
    """Settle the resolution, the window and the point masses. Raises `MdlselError` where nothing can be fitted."""
    sample, bounds = Sample(summary), (float(bounds[0]), float(bounds[1]))
    _check_rows(sample)
    for option, limits in (("--truncate", truncate), ("--bounds", bounds)):
        _check_within(sample, option, limits)
    # Only plain rows may be moved onto a lattice: limits that the user states refer to the values as they are.
    plain = truncate == bounds == UNLIMITED and not sample.censored and summary.exact.recorded is None
    summary, lattice, notes = _on_lattice(summary, sample.rows, resolution, plain)
    if lattice.step and (pooled := pooled_at_the_end(summary, lattice.step)):
        summary, notes = pooled[0], [*notes, pooled[1]]
    step, exact = lattice.step, summary.exact
    # Without a lattice, only an inferred resolution leaves room for point masses: 0 asks for plain densities.
    heaping = find_heaping(exact, step) if step else 0.0
    masses = find_masses(exact, step, heaping) if step or resolution is None else ()
    if masses and not step:
        step = _nominal_step(exact)
        notes.append(
            Note("resolution", f"the values lie on no lattice, so point masses are priced at a step of {step:g}")
        )
    if 0 < step < 4 * math.ulp(max(map(abs, sample.extent))):  # the outermost cell would have no width
        if resolution:
            raise MdlselError(f"a resolution of {step:g} is finer than these numbers can hold: use 0")
        step, lattice, masses, heaping, notes = 0.0, Lattice(), (), 0.0, []
    whole = lattice.step >= 1 and not lattice.blurred and step.is_integer() and float(lattice.origin).is_integer()
    whole = whole and max(map(abs, sample.extent)) < 2**53
    summary = strictly_above(summary) if whole else summary
    inflation = min(summary.blocks.inflation(), sample.rows / FEWEST_ROWS) if serial else 1.0
    window = _window(truncate, bounds, lattice)
    for end, limit in zip((0, -1), truncate, strict=True):
        if window is not None and 0 < 4 * lattice.step <= sample.spread and half_filled(exact, end, limit, step):
            window[0, end] = math.nextafter(limit, math.inf) if end else limit
            message = (
                f"the cell of the limit {limit:.15g} is half full, so the values were taken to be cut before rounding"
            )
            notes.append(Note("truncation", message))
    return Sample(summary, step, whole, window, bounds, masses, heaping, inflation, tuple(notes))


def _on_lattice(
    summary: Summary, rows: float, resolution: float | None, plain: bool
) -> tuple[Summary, Lattice, list[Note]]:
    if (gap := gap_between_bins(summary)) and resolution in (None, gap):
        closed, note = closed_up(summary, gap)
        return closed, Lattice(gap, float(summary.between[0, 0])), [note]
    if resolution is not None:
        return _at_resolution(summary, find_lattice(summary.witnesses, rows), float(resolution))
    lattice = find_lattice(summary.witnesses, rows, blurred=plain)
    if not lattice.blurred:
        return summary, lattice, []
    points = lattice.origin + lattice.step * np.rint((summary.exact.x - lattice.origin) / lattice.step)
    message = f"the values lie within rounding of steps of {lattice.step:.4g}, as after a change of units"
    note = Note("resolution", f"{message}, and were read as lying on them")
    return replace(summary, exact=Points(*distinct(points + 0.0, summary.exact.w))), lattice, [note]


def _check_rows(sample: Sample) -> None:
    if not sample.rows:
        raise MdlselError("there are no numbers to fit")
    if sample.rows < FEWEST_ROWS:
        if sample.summary.size > sample.rows:
            raise MdlselError(f"the weights count as numbers of rows, and add up to only {sample.rows:.3g}: scale them")
        raise MdlselError(f"too few rows: {counted(sample.rows, 'value')}, and {FEWEST_ROWS} are needed")
    if sample.rows > 1e15:
        raise MdlselError("the weights add up to over 1e15 rows")
    if not np.isfinite(sample.extent).all():
        raise MdlselError("every row is censored on the same side, so the data don't say where the values lie")


def _check_within(sample: Sample, option: str, limits: Limits) -> None:
    low, high = sample.extent
    if low < limits[0] or high > limits[1]:
        raise MdlselError(f"the value {low if low < limits[0] else high:.15g} lies outside the limits of {option}")


def _at_resolution(summary: Summary, found: Lattice, step: float) -> tuple[Summary, Lattice, list[Note]]:
    """Read the values at a stated step. One that is coarser than their own rounds them to it."""
    exact = summary.exact
    if step <= found.step * (1 + 1e-9) or not len(exact.x):
        return summary, Lattice(step, float(summary.witnesses[0]) if len(exact.x) else 0.0), []
    k = np.floor(exact.x / step + 0.5 + 1e-9)
    rounded = k / round(1 / step) if step < 1 and (1 / step).is_integer() else k * step
    note = Note("rounded", f"the values were rounded to multiples of {step:g}")
    return replace(summary, exact=Points(*distinct(rounded + 0.0, exact.w))), Lattice(step), [note]


def _nominal_step(exact: Points) -> float:
    """A power of ten well below the usual distance between neighbours, at which a mass and a density compare."""
    gap = float(np.median(np.diff(exact.x))) if len(exact.x) > 1 else 1.0
    nearest_zero = np.abs(exact.x[exact.x != 0]).min(initial=np.inf)
    return float(f"1e{math.floor(math.log10(max(min(gap / 100, nearest_zero), gap * 1e-8, 1e-307)))}")


def _window(truncate: Limits, bounds: Limits, lattice: Lattice) -> Array | None:
    """The union of the cells that could have been recorded."""
    low, high = truncate
    if lattice.step:
        low = lattice.origin + lattice.step * (np.ceil((low - lattice.origin) / lattice.step - 1e-6) - 0.5)
        high = lattice.origin + lattice.step * (np.floor((high - lattice.origin) / lattice.step + 1e-6) + 0.5)
    # Windows are open above, and a count may equal its bound.
    limits = max(low, bounds[0]), min(high, math.nextafter(bounds[1], math.inf))
    return None if limits == UNLIMITED else np.array([limits], dtype=float)


def _pooled(between: Array, bins: int) -> Array:
    """Fewer intervals: those with nearly the same middle and width become their mean."""
    if len(between) <= 16 * bins:
        return between
    low, high, w = between.T
    place = np.argsort(np.argsort(low + high)) * bins // len(low)
    width = np.argsort(np.argsort(high - low)) * 8 // len(low)
    group = place * 8 + width
    group[[high.argmin(), low.argmax()]] = 8 * bins, 8 * bins + 1  # these two bound the support
    totals = np.bincount(group, w)
    used = totals > 0
    ends = [np.bincount(group, w * end)[used] / totals[used] for end in (low, high)]
    return np.column_stack([*ends, totals[used]])
