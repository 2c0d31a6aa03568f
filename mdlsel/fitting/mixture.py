"""Mixtures of normals or of lognormals, grown one component at a time (Verbeek, Vlassis and Kröse 2003)."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from mdlsel.arrays import Array, ignoring_overflow, weighted_quantiles
from mdlsel.coding.criteria import laplace_nats
from mdlsel.families.catalogue import CATALOGUE
from mdlsel.families.composite import Mixture, within
from mdlsel.families.distribution import Distribution
from mdlsel.families.family import FREE
from mdlsel.families.special import logsumexp, normal_logpdf
from mdlsel.fitting.fit import Fit, Neighbourhood, Unfit
from mdlsel.fitting.framing import frame_of, objection
from mdlsel.fitting.likelihood import log_likelihood
from mdlsel.fitting.mixture_surface import MixtureSurface, pack, unpack
from mdlsel.fitting.newton import Box, Local, maximise
from mdlsel.sample.cells import Cells
from mdlsel.sample.sample import Sample

MOST_COMPONENTS = 12
_EM_STEPS = 8
_NARROWEST = 1e-6  # of the spread


def grow_mixtures(sample: Sample, logs: bool) -> Iterator[Fit]:
    """The mixtures of 2, 3, ... components, normal in ln x if `logs`. Raises `Unfit` where the next can't be had."""
    with ignoring_overflow():
        grower = _Grower(sample, logs)
        t = np.array([grower.shares @ grower.y, math.log(grower.sd)])
    for size in range(2, MOST_COMPONENTS + 1):
        with ignoring_overflow():
            peak = grower.add_component(t, size)
            fit, t = grower.described(peak), peak.t
        yield fit


class _Grower:
    """The sample on the standardised scale y, on which the components are normal."""

    def __init__(self, sample: Sample, logs: bool) -> None:
        self.sample, self.logs, self.family = sample, logs, CATALOGUE["lognormal" if logs else "normal"]
        if reason := objection(self.family, sample):
            raise Unfit(reason)
        x, w = sample.medium.typical
        if logs and x[0] <= 0 and not sample.step and not sample.censored:
            raise Unfit("it gives no probability to 0")
        y = np.log(np.maximum(x, frame_of(sample).positive.x.min())) if logs else x
        low, self.centre, high = weighted_quantiles(y, w, [0.25, 0.5, 0.75])
        self.shares = w / w.sum()
        self.unit = (high - low) / 1.349 or float(self.shares @ np.abs(y - self.centre))
        self.y = (y - self.centre) / self.unit
        self.sd = math.sqrt(self.shares @ (self.y - self.shares @ self.y) ** 2)
        if not 0 < self.sd < 1e60:
            raise Unfit("its parameters leave the range of floating-point numbers")
        self.medium = self._surface(sample.medium)
        self.fine = self.medium if sample.fine is sample.medium else self._surface(sample.fine)

    def _standardised(self, x: Array) -> Array:
        return ((np.log(np.maximum(x, 0)) if self.logs else x) - self.centre) / self.unit

    def _surface(self, cells: Cells) -> MixtureSurface:
        low, high, w = cells.intervals
        low, high = self._standardised(low), self._standardised(high)
        wide = (high - low > 0.1 * cells.n**-0.25) | (np.arange(len(w)) >= len(cells.x))
        window = None if cells.window is None else self._standardised(cells.window)
        if window is not None:
            window = window[window[:, 1] > window[:, 0]]
        points = self._standardised(cells.x[~wide[: len(cells.x)]])
        return MixtureSurface(points, w[~wide], low[wide], high[wide], w[wide], window)

    def _floor(self, means: Array) -> Array:
        """The least standard deviation at each place: a narrower component would describe one cell, or one heap."""
        grain = max(0.6 * self.sample.step, 0.5 * self.sample.heaping)
        if self.logs:
            grain = np.minimum(grain / np.exp(self.centre + self.unit * means), 0.3)
        return np.maximum(grain / self.unit + 0 * means, _NARROWEST)

    def add_component(self, t: Array, size: int) -> Local:
        if len(self.sample.fine.x) + len(self.sample.fine.low) < 3 * size + 1:
            raise Unfit(f"there are too few distinct values for {size} components")
        for start in self._starts(t)[:3]:
            peak = self._climb(self.medium, start)
            if self.fine is not self.medium and np.isfinite(peak.value):
                error = abs(float(self.fine(peak.t[None])[0]) - peak.value)
                if self._collapsed(peak.t) or not error < 0.005 * math.sqrt(self.sample.n):
                    peak = self._climb(self.fine, start if self._collapsed(peak.t) else peak.t)
            if np.isfinite(peak.value) and np.isfinite(peak.information).all() and not self._collapsed(peak.t):
                return peak
        raise Unfit(f"with {size} components, one of them vanishes or collapses onto a point")

    def _climb(self, surface: MixtureSurface, start: Array) -> Local:
        _, means, log_sds = unpack(start)
        size = len(means)
        scales = np.concatenate([np.ones(size - 1), np.exp(log_sds), np.full(size, 0.5)])
        low = np.concatenate([np.full(size - 1, -40.0), np.full(size, -np.inf), np.log(self._floor(means))])
        high = np.concatenate([np.full(size - 1, 40.0), np.full(size, np.inf), np.full(size, math.log(self.sd) + 8)])
        return maximise(surface, surface.local, start, Box(scales, low, high), abandon=self._collapsed)

    def _collapsed(self, t: Array) -> bool:
        """Whether a component holds under two rows, or has shrunk onto one value."""
        log_weights, means, log_sds = unpack(t)
        cells = self.sample.fine
        if log_weights.min() + math.log(self.sample.n) < math.log(1.5):
            return True
        if log_sds.min() > -2:
            return False
        reach = 3 * np.exp(log_sds)
        ends = self.centre + self.unit * np.array([means - reach, means + reach])
        first, last = np.searchsorted(cells.typical[0], np.exp(ends) if self.logs else ends)
        return bool(((last - first < 2) & (log_sds < -2)).any() or log_sds.min() <= math.log(_NARROWEST) + 1e-9)

    def _starts(self, t: Array) -> Array:
        """Splits of each component, and new components where rows are in excess: best first after a few EM steps."""
        log_weights, means, log_sds = unpack(t)
        weights, sds, y, shares = np.exp(log_weights), np.exp(log_sds), self.y, self.shares
        trials = []
        for j in np.argsort(-weights)[:5]:
            for shift, factors in ((0.7, (0.7, 0.7)), (0.0, (0.6, 1.5))):
                trial = np.array([np.append(each, each[j]) for each in (weights, means, sds)])
                trial[:, [j, -1]] = (
                    [weights[j] / 2] * 2,
                    means[j] + sds[j] * np.array([-shift, shift]),
                    sds[j] * np.array(factors),
                )
                trials.append(trial)
        log_density = logsumexp((log_weights - log_sds)[:, None] + normal_logpdf((y - means[:, None]) / sds[:, None]))
        for weight, mean, sd in self._insertions(log_density):
            trials.append(
                np.array([np.append(weights * (1 - weight), weight), np.append(means, mean), np.append(sds, sd)])
            )
        weights, means, sds = np.array(trials).transpose(1, 0, 2)
        # Nodes stand for many rows, and a component must not mistake one for a spike.
        middles, gaps = y[1:] / 2 + y[:-1] / 2, np.minimum(np.diff(y), 0.05)
        for _ in range(_EM_STEPS):
            z = (y - means[..., None]) / sds[..., None]
            parts = np.exp(np.maximum(-0.5 * z * z, -600)) * (weights / sds)[..., None]
            parts *= shares / parts.sum(1, keepdims=True)
            weights = parts.sum(-1) + 1e-12
            moved, spread = (parts * z).sum(-1) / weights, (parts * z * z).sum(-1) / weights
            means, sds = means + sds * moved, sds * np.sqrt(np.maximum(spread - moved**2, 0))
            sds = np.maximum(np.maximum(sds, self._floor(means)), np.interp(means, middles, gaps))
        starts = pack(weights, means, sds)
        lonely = weights.min(1) * self.sample.n < 1.5
        return starts[np.lexsort((-self.medium(starts), lonely))]

    def _insertions(self, log_density: Array) -> list[tuple[float, float, float]]:
        """The two best of many narrow and wide components, each at about its best weight."""
        y, shares = self.y, self.shares
        places, widths = [], []
        for share in (0.03, 0.1):
            centres = np.linspace(share / 4, 1 - share / 4, 24 if share < 0.1 else 12)
            low, middle, high = weighted_quantiles(y, shares, np.clip(centres + share * np.c_[[-1, 0, 1]], 0, 1))
            places.append(middle)
            widths.append(np.minimum(high - middle, middle - low) + (high - low) / 8)
        mean = np.concatenate(places)
        sd = np.maximum(np.concatenate(widths), self._floor(mean))
        ratio = np.exp(np.minimum(normal_logpdf((y - mean[:, None]) / sd[:, None]) - log_density, 40)) / sd[:, None]
        weight = np.full((len(mean), 1), 0.05)
        for _ in range(3):
            weight = (weight * ratio / (1 + weight * (ratio - 1)) @ shares)[:, None]
        best = np.argsort(-(np.log1p(weight * (ratio - 1)) @ shares))[:2]
        return [(float(np.clip(weight[i, 0], 1e-6, 0.5)), mean[i], sd[i]) for i in best]

    def _law(self, t: Array) -> Distribution:
        log_weights, means, log_sds = unpack(t)
        order = np.argsort(means)
        parts = tuple(self.family(self.centre + self.unit * means[j], self.unit * np.exp(log_sds[j])) for j in order)
        return within(
            Mixture(tuple(np.maximum(np.exp(log_weights[order]), 1e-300).tolist()), parts), *self.sample.bounds
        )

    def described(self, peak: Local) -> Fit:
        """The prior is flat on the weights, and Student's t on each mean and log standard deviation."""
        t, law = peak.t, self._law(peak.t)
        log_weights, means, log_sds = unpack(t)
        size, weights, sds = len(means), np.exp(log_weights), np.exp(log_sds)
        place, width = FREE._replace(scale=0.85 * math.sqrt(max(self.sd, 1.0))), FREE._replace(scale=0.7)
        log_prior = math.lgamma(size) + math.lgamma(size + 1) + log_weights.sum()  # any order of the components will do
        log_prior += float(np.sum(place.log_prior(means) + width.log_prior(log_sds + 0.7 * math.log(size))))
        precision = np.repeat([0.4, place.precision, width.precision], [size - 1, size, size])
        nats, covariance = laplace_nats(peak.information, precision, log_prior)
        slopes = (weights[:, None] * (np.eye(size) - weights))[:, 1:]
        weight_errors = np.sqrt(((slopes @ covariance[: size - 1, : size - 1]) * slopes).sum(1))
        _, mean_errors, log_sd_errors = np.split(np.sqrt(np.diag(covariance)), [size - 1, 2 * size - 1])
        params: dict[str, float] = {}
        errors: dict[str, float] = {}
        for number, j in enumerate(np.argsort(means), 1):
            names = [f"{name}{number}" for name in ("weight", *self.family.params)]
            values = (weights[j], self.centre + self.unit * means[j], self.unit * sds[j])
            sizes = (weight_errors[j], self.unit * mean_errors[j], self.unit * sds[j] * log_sd_errors[j])
            params |= dict(zip(names, map(float, values), strict=True))
            errors |= dict(zip(names, map(float, sizes), strict=True))
        loglik = log_likelihood(law, self.sample.fine)
        if not math.isfinite(loglik + nats):
            raise Unfit("its parameters leave the range of floating-point numbers")

        @ignoring_overflow()
        def scores(x: Array) -> Array:
            none = np.empty(0)
            return np.nan_to_num(
                MixtureSurface(self._standardised(x), np.ones(len(x)), none, none, none, None).scores(t)
            )

        near = Neighbourhood(t, covariance, self._law, scores)
        name = f"{self.family.name}-mixture-{size}"
        return Fit(name, law, params, 3 * size - 1, loglik, max(nats, 0.0), errors, near, converged=peak.converged)
