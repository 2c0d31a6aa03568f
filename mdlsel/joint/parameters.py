"""A kernel's parameters as one vector, with their prior and the derivatives of the log-likelihood."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special as sp

from mdlsel.arrays import Array
from mdlsel.families.special import logistic_logpdf, logsumexp
from mdlsel.joint.kernel import Boxes, Kernel, Paths, Walk
from mdlsel.joint.rows import Rows

DF_LIMITS = (0.3, 1000.0)
#: The centre and the scale of the logistic prior on ln df, and the scale of that on a log standard deviation.
_DF_PRIOR, _SD_PRIOR = (math.log(5), 0.7), 0.5


@dataclass(frozen=True, eq=False)
class Layout:
    """The vector holds log odds of the weights, means, log sds, correlations, and ln df, as far as they are free.

    Means and sds are in the robust units of `rows`.
    """

    rows: Rows
    components: int = 1
    #: Whether the components share their sds and correlations.
    tied: bool = False
    student: bool = False
    #: Whether only the correlations are free.
    copula: bool = False

    @property
    def d(self) -> int:
        return len(self.rows.names)

    @cached_property
    def pairs(self) -> tuple[Array, ...]:
        return np.triu_indices(self.d, 1)

    @cached_property
    def places(self) -> list[Array]:
        """The indices of the five kinds of parameter. Means, sds and correlations have a line for each component."""
        count, own = self.components, 0 if self.copula else self.d
        shapes = 1 if self.tied else count
        sizes = [count - 1, count * own, shapes * own, shapes * len(self.pairs[0]), int(self.student)]
        odds, means, sds, correlations, df = np.split(np.arange(sum(sizes)), np.cumsum(sizes)[:-1])
        return [odds, means.reshape(count, own), sds.reshape(shapes, own), correlations.reshape(shapes, -1), df]

    @property
    def k(self) -> int:
        return sum(each.size for each in self.places)

    def vector(self, kernel: Kernel) -> Array:
        rows, shapes = self.rows, len(self.places[2])
        parts = [np.log(kernel.weights[1:] / kernel.weights[0])]
        if not self.copula:
            parts += [(kernel.means - rows.centres) / rows.spreads, np.log(kernel.sds[:shapes] / rows.spreads)]
        parts += [kernel.correlations[:shapes, self.pairs[0], self.pairs[1]], np.log([kernel.df] * self.student)]
        return np.concatenate([part.ravel() for part in parts])

    def kernel(self, t: Array) -> Kernel | None:
        """None where the vector is no law."""
        odds, means, sds, correlations, df = (t[each] for each in self.places)
        matrices = np.tile(np.eye(self.d), (self.components, 1, 1))
        i, j = self.pairs
        matrices[:, i, j] = matrices[:, j, i] = correlations
        if not (np.isfinite(t).all() and np.linalg.eigvalsh(matrices).min() > 1e-13 and (np.abs(sds) < 300).all()):
            return None
        if self.copula:
            return Kernel.standard(matrices[0])
        weights = np.exp(np.append(0, odds) - logsumexp(np.append(0, odds)))
        if weights.min() < 1e-16:
            return None
        means, sds = self.rows.centres + self.rows.spreads * means, self.rows.spreads * np.exp(sds)
        freedom = float(np.clip(np.exp(df[0]), *DF_LIMITS)) if self.student else math.inf
        return Kernel(weights, means, np.broadcast_to(sds, means.shape), matrices, freedom)

    def prior(self, kernel: Kernel) -> tuple[float, Array]:
        """The log prior density, and a precision for each coordinate.

        Weights and correlation matrices are uniform, means are Cauchy, and log sds and ln df are logistic. The
        components can be numbered in any order.
        """
        t, count, d = self.vector(kernel), self.components, self.d
        odds, means, sds, correlations, df = self.places
        # The volume of the correlation matrices (Lewandowski, Kurowicka and Joe 2009).
        volume = sum(j * (j * math.log(2) + sp.betaln((j + 1) / 2, (j + 1) / 2)) for j in range(1, d))
        log_prior = math.lgamma(count) + math.lgamma(count + 1) + np.log(kernel.weights).sum()
        log_prior -= np.log(math.pi * (1 + t[means] ** 2)).sum() + len(correlations) * volume
        for index, (centre, scale) in ((sds, (0, _SD_PRIOR)), (df, _DF_PRIOR)):
            log_prior += (logistic_logpdf((t[index] - centre) / scale) - math.log(scale)).sum()
        precision = np.ones(self.k)
        precision[odds], precision[means], precision[correlations] = 0.5, 0.7, d
        return float(log_prior), precision

    def _changes(self, kernel: Kernel, c: int) -> Array:
        """How each coordinate moves a component: its log weight, its whitened mean and covariance, and ln df."""
        d, (odds, means, sds, correlations, df) = self.d, self.places
        inverse, shape = np.linalg.inv(kernel.factors[c]), 0 if self.tied else c
        weight, mean, covariance = np.zeros((1, self.k)), np.zeros((d, self.k)), np.zeros((d, d, self.k))
        weight[0, odds] = (np.arange(1, self.components) == c) - kernel.weights[1:]
        if not self.copula:
            mean[:, means[c]] = inverse * (self.rows.spreads / kernel.sds[c])
            covariance[:, :, sds[shape]] = inverse[:, None] * kernel.factors[c].T
        covariance[:, :, correlations[shape]] = inverse[:, None, self.pairs[0]] * inverse[:, self.pairs[1]]
        covariance = (covariance + covariance.transpose(1, 0, 2))[np.triu_indices(d)]
        return np.vstack([weight, mean, covariance, np.isin(np.arange(self.k), df)])

    def slopes(self, kernel: Kernel, boxes: Boxes, w: Array, curved: bool = True) -> tuple[Array, Array, Array]:
        """The score, the information of exact rows of known components, and what of that is hidden (Louis 1982)."""
        changes = [self._changes(kernel, c) for c in range(self.components)]
        score, counts, hidden = np.zeros(self.k), np.zeros(self.components), np.zeros((self.k, self.k))
        for rows in boxes.batches():
            walk = Walk.through(kernel, boxes.part(rows), points=True)
            total, weights = walk.total, w[rows]
            by_row = np.zeros((self.k, len(weights) if curved else 0))
            for c, (paths, change) in enumerate(zip(walk.paths, changes, strict=True)):
                own = _point_scores(paths, kernel.df)
                weighted = own * (np.exp(paths.log_weight - total[paths.row]) * weights[paths.row])
                sums = weighted.sum(1)
                score, counts[c] = score + sums @ change, counts[c] + sums[0]
                if curved:
                    hidden += change.T @ (weighted @ own.T) @ change
                    by_row += change.T @ np.add.reduceat(weighted, np.flatnonzero(np.diff(paths.row, prepend=-1)), 1)
            if curved:
                hidden -= (by_row / weights) @ by_row.T
        unit = _unit_information(self.d, kernel.df)
        return score, np.sum([n * each.T @ unit @ each for n, each in zip(counts, changes, strict=True)], 0), hidden


def _point_scores(paths: Paths, df: float) -> Array:
    """The derivatives of each point's log-density, in the order of `Layout._changes`."""
    e, d = paths.white, len(paths.white)
    found, pulled = np.zeros((2 + d + d * (d + 1) // 2, e.shape[1])), e
    if df < math.inf:
        q = np.square(e).sum(0)
        pulled = e * ((df + d) / (df + q))
        found[-1] = df / 2 * (sp.psi((df + d) / 2) - sp.psi(df / 2) - np.log1p(q / df) + (q - d) / (df + q))
    found[0], found[1 : d + 1] = 1, pulled
    for line, (i, j) in enumerate(zip(*np.triu_indices(d), strict=True), d + 1):
        found[line] = (pulled[i] * e[j] - 1) / 2 if i == j else pulled[i] * e[j]
    return found


def _unit_information(d: int, df: float) -> Array:
    """Fisher's information of one exact row (Lange, Little and Taylor 1989, appendix B)."""
    diagonal = np.equal(*np.triu_indices(d))
    found = np.diag(np.concatenate([np.ones(d + 1), np.where(diagonal, 0.5, 1), [0]]))
    if df < math.inf:
        variances = d + 1 + np.flatnonzero(diagonal)
        found[1:, 1:] *= (df + d) / (df + d + 2)
        found[np.ix_(variances, variances)] -= 0.5 / (df + d + 2)
        found[-1, variances] = found[variances, -1] = -df / ((df + d + 2) * (df + d))
        # ψ'(df/2) - ψ'((df + d)/2), as a sum with its Euler-Maclaurin remainder.
        a = np.add.outer([df / 2, (df + d) / 2], np.arange(31.0))
        sums = (a[:, :-1] ** -2).sum(1) + np.polyval([-1 / 30, 0, 1 / 6, 1 / 2, 1, 0], 1 / a[:, -1])
        trigammas = (sums[0] - sums[1]) / 4
        found[-1, -1] = df * df * trigammas - df * d * (df + d + 4) / (2 * (df + d) * (df + d + 2))
    return found
