"""Fit one family: its parameters, their standard errors, and their length in Rissanen's refined code."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from mdlsel.arrays import Array, Real, ignoring_overflow
from mdlsel.coding.criteria import LN2, laplace_nats
from mdlsel.coding.universal import integer_bits
from mdlsel.families.composite import within
from mdlsel.families.distribution import Distribution
from mdlsel.families.family import FREE, Family, Member
from mdlsel.families.fixing import centred, fix, guesses
from mdlsel.families.special import softplus
from mdlsel.fitting.fit import Fit, Neighbourhood, Unfit
from mdlsel.fitting.framing import frame_of, objection, within_bounds
from mdlsel.fitting.likelihood import Likelihood, log_likelihood, log_window
from mdlsel.fitting.newton import Local, stencil
from mdlsel.fitting.surface import Surface, summit
from mdlsel.sample.sample import Sample

_DERIVATIVE_STEP = 1e-5


class Beaten(Exception):
    """A family's likelihood stays below the one that it had to beat."""


@ignoring_overflow()
def fit_family(family: Family, sample: Sample, beat: float = -math.inf) -> Fit:
    """The family at its maximum likelihood.

    Raises `Unfit` with the reason where the family can't describe the sample, and may raise `Beaten` to save work where
    it won't reach the likelihood `beat`.
    """
    family = within_bounds(family, sample)
    if reason := objection(family, sample):
        raise Unfit(reason)
    if not family.free:
        return _stated(family, sample)
    surface, peak = _search(family, sample, beat)
    if any(family.params[name] == "integer" for name in family.free):
        return _with_whole_numbers(family, surface, peak, sample)
    if peak.value < beat and not surface.spaced:
        raise Beaten
    fit = _described(family, surface, peak, sample)
    _check_spike(fit.params, sample)
    return fit


def _stated(family: Family, sample: Sample) -> Fit:
    member = family()
    loglik = log_likelihood(member, sample.fine)
    if not math.isfinite(loglik):
        raise Unfit("it gives some of the values no probability")
    return Fit(family.name, within(member, *sample.bounds), member.params, 0, loglik, 0.0, family=family)


def _search(family: Family, sample: Sample, beat: float) -> tuple[Surface, Local]:
    frame = frame_of(sample)
    if family.chart is not None:
        return summit(family, frame, sample, beat)
    rows = guesses(family, frame)
    values = rows[np.argmax(Likelihood(family, sample.coarse, frame.spread)(list(rows.T[:, :, None])))]
    surface, peak = summit(centred(family, frame, values), frame, sample)
    # The prior is centred on the fit, as the catalogue's are, so that a poor guess costs no bits.
    return summit(centred(family, frame, surface.values(peak.t).tolist()), frame, sample)


def _with_whole_numbers(family: Family, surface: Surface, peak: Local, sample: Sample) -> Fit:
    """The best of the integers next to a fit that took them for real numbers. Each costs its universal code."""
    found = dict(zip(family.params, surface.values(peak.t), strict=True))
    names = [name for name in family.free if family.params[name] == "integer"]
    if not np.isfinite(list(found.values())).all():
        raise Unfit("its parameters leave the range of floating-point numbers")
    fits, nearby = [], [sorted({math.floor(found[name] + 1e-3), math.ceil(found[name] - 1e-3)}) for name in names]
    for whole in itertools.product(*nearby):
        held = fix(family, dict(zip(names, whole, strict=True)))
        if held.free:
            held = centred(held, surface.frame, list({**found, **held.fixed}.values()))
        try:
            fits.append(fit_family(held, sample))
        except Unfit:
            continue
    if not fits:
        raise Unfit("it gives some of the values no probability")
    fit = max(fits, key=lambda each: each.loglik)
    numbers = [fit.params[name] for name in names]
    if family.domain == "integers":  # the first with its sign, and the next by its distance from the first
        numbers = [2 * abs(numbers[0]) + (numbers[0] <= 0), *(later - numbers[0] + 1 for later in numbers[1:])]
    nats = fit.parameter_nats + LN2 * sum(integer_bits(max(number, 1)) for number in numbers)
    errors = {name: fit.std_errors.get(name) for name in family.free}
    return replace(
        fit,
        name=family.name,
        k=len(family.free),
        parameter_nats=nats,
        std_errors=errors,
        family=family,
        fitted_edge=True,
    )


def _described(family: Family, surface: Surface, peak: Local, sample: Sample) -> Fit:
    # Charts put closed forms at 0, and a search ends within rounding of them.
    axes, t, k = surface.family.axes, np.where(np.abs(peak.t) < 3e-7 * (not family.kink), 0, peak.t), len(peak.t)
    points = t + _DERIVATIVE_STEP * stencil(k)[0][: 2 * k + 1]
    columns = surface.params(points)
    table = _table(columns, len(points))
    member = family(*table[0])
    loglik = float(replace(surface, spaced=())(t[None])[0]) if surface.spaced else float(peak.value)
    if (family.cdf or family.name.startswith("scipy:")) and not family.discrete:
        # Others' formulas can give out within the search's last step, which is taken unseen.
        loglik = log_likelihood(member, sample.fine)
    if not (np.isfinite(table[0]).all() and math.isfinite(loglik) and np.isfinite(peak.information).all()):
        raise Unfit("its parameters leave the range of floating-point numbers")
    smooth = np.array([axis.prior != "edge" for axis in axes])
    precision = np.array([axis.precision for axis in axes])
    log_prior = sum(axis.log_prior(each) for axis, each in zip(axes, t.tolist(), strict=True) if axis.prior != "edge")
    if family.domain == "unit":  # [0, 1] has a scale of its own, and data in one corner of it speak against the family
        mean = surface.frame.unit.mean
        log_prior += FREE.log_prior(math.log(mean / (1 - mean)) / 2) - FREE.log_prior(0)
    information = peak.information if smooth.all() else peak.information * np.outer(smooth, smooth)
    nats, covariance = laplace_nats(information, precision, log_prior)
    errors = dict(zip(family.params, _std_errors(information, covariance, table, smooth), strict=True))
    for i in np.flatnonzero(~smooth):
        name = family.free[i]
        errors[name] = width = _edge_width(member, surface, family.sets_lower_end(name), sample)
        # The edge's coordinate got the cost of an undetermined one, which is taken back.
        nats += float(softplus(np.log(sample.spread) - np.log(width) - FREE.log_prior(0))) - axes[i].log_prior(0)
        edge = surface.frame.low if family.sets_lower_end(name) else surface.frame.high
        covariance[i, i] = min(width / (sample.spread if edge.sharp else edge.reach), 1.0)

    @ignoring_overflow()
    def values_at(rows: Array) -> Array:
        return _table(surface.params(np.clip(rows, *surface.box[1:])), len(rows))

    def law_at(point: Array) -> Distribution:
        return within(family(*values_at(point[None])[0]), *sample.bounds)

    @ignoring_overflow()
    def scores(x: Array) -> Array:
        values = family.log_density(x, *columns)
        slopes = (values[1 : k + 1] - values[k + 1 :]) / (2 * _DERIVATIVE_STEP)
        return np.where(np.isfinite(slopes), slopes, 0.0)

    @ignoring_overflow()
    def log_posterior(rows: Array) -> Array:
        view = surface if family.kink else replace(surface, cells=sample.coarse)
        inside = ((rows >= surface.box.low) & (rows <= surface.box.high)).all(1)
        prior = sum(axis.log_prior(rows[:, i]) for i, axis in enumerate(axes) if smooth[i])
        for i in np.flatnonzero(~smooth):  # flat in the bound itself
            edge = surface.frame.low if family.sets_lower_end(family.free[i]) else surface.frame.high
            prior = prior + np.log(np.abs(rows[:, i] if edge.sharp else np.sin(2 * rows[:, i])))
            if not edge.sharp:  # an angle, which covers the cell once in each quarter turn
                inside &= rows[:, i] // (math.pi / 2) == t[i] // (math.pi / 2)
        return np.where(inside, view(rows) + prior, -np.inf)

    return Fit(
        family.name,
        within(member, *sample.bounds),
        member.params,
        k,
        loglik,
        nats,
        {name: errors[name] for name in family.free},
        Neighbourhood(t, covariance, law_at, scores, log_posterior, values_at),
        family,
        fitted_edge=any(math.isfinite(end) and end not in (0, 1) for end in member.support())
        and family.place == (0, 1),
        converged=peak.converged,
    )


def _table(columns: Sequence[Real], rows: int) -> Array:
    table = np.empty((rows, len(columns)))
    for i, column in enumerate(columns):
        table[:, i : i + 1] = column
    return table


def _check_spike(params: Mapping[str, float], sample: Sample) -> None:
    """A heavy-tailed law can put a spike on a repeated value, and then its likelihood has no maximum."""
    location = params.get("location", params.get("loc"))
    if location is not None and params.get("scale", math.inf) < max(sample.step / 20, 1e-9 * sample.spread):
        for value in sample.ties[np.abs(sample.ties - location) <= sample.step + 1e-6 * sample.spread]:
            raise Unfit(f"it collapses onto the repeated value {value:.15g}")


def _std_errors(information: Array, regularised: Array, table: Array, smooth: Array) -> list[float | None]:
    """The delta method on the inverse information. The prior helps only where the data determine nothing."""
    k = len(information)
    covariance = np.linalg.inv(information + np.diag(~smooth + 1e-12))
    ratios = (covariance.diagonal() / regularised.diagonal())[smooth].tolist()
    if not all(0.999 < ratio < 1e3 for ratio in ratios):
        covariance = regularised
    slopes = (table[1 : k + 1] - table[k + 1 :]) / (2 * _DERIVATIVE_STEP) * smooth[:, None]
    size = np.abs(slopes).max(0)
    slopes /= size
    errors = size * np.sqrt(((covariance @ slopes) * slopes).sum(0))
    return [error if 0 < error < math.inf else None for error in errors.tolist()]


def _edge_width(member: Member, surface: Surface, lower: bool, sample: Sample) -> float:
    """How well a bound is known where the density jumps: to one spacing, plus a part of the outermost cell."""
    edge, bound = (surface.frame.low, member.support()[0]) if lower else (surface.frame.high, member.support()[1])
    log_height = member.log_density(np.array([bound]))[0] - log_window(member, sample.window)
    spacing = float(np.exp(-log_height)) / sample.n
    return float(np.clip(spacing + (0 if edge.sharp else edge.reach / math.sqrt(1 + edge.weight)), 1e-307, 1e307))
