"""Rough fits of t laws and normal mixtures by EM (Dempster, Laird and Rubin 1977), from many starts at once.

EM sees each box as its middle, which adds step²/12 to a variance. That is taken off at the end (Sheppard 1897).
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mdlsel.arrays import Array
from mdlsel.families.special import logsumexp
from mdlsel.fitting.fit import Unfit
from mdlsel.joint.kernel import Kernel
from mdlsel.joint.rows import Rows

MOST_COMPONENTS = 12
_FEW_ROWS, _MORE_ROWS = 1200, 8000


class _State(NamedTuple):
    """The first axis runs over the starts, and the second over the components."""

    weights: Array
    means: Array
    covariances: Array
    #: Minus infinity for a start that has collapsed.
    loglik: Array

    def best(self, count: int) -> _State:
        order = np.argsort(-self.loglik, kind="stable")[:count]
        return _State(*(each[order] for each in self))


class _Em:
    """Both steps are one matrix product with the rows' powers up to the second."""

    def __init__(self, rows: Rows, tied: bool = False, df: float = math.inf) -> None:
        self.rows, self.tied, self.df, z = rows, tied, df, rows.standard
        self.d, self.rounding = len(z), np.square(rows.steps / rows.spreads) / 12
        self.powers = np.vstack([np.ones(z.shape[1]), z, (z[:, None] * z).reshape(self.d**2, -1)])

    def maximised(self, shares: Array, pulls: Array | None = None) -> _State:
        d, counts = self.d, shares @ self.rows.w + 1e-300
        sums = (shares * self.rows.w if pulls is None else shares * pulls * self.rows.w) @ self.powers.T
        sums = sums[..., 1:] / (sums[..., :1] + 1e-300)
        means, weights = sums[..., :d], counts / self.rows.n
        covariances = sums[..., d:].reshape(*counts.shape, d, d) - means[..., None] * means[..., None, :]
        # The ridge outweighs the rounding error of that difference.
        ridge = 1e-15 + 1e-14 * sums[..., d :: d + 1]
        covariances += np.eye(d) * ridge[..., None]
        if self.tied:
            covariances[:] = (covariances * weights[..., None, None]).sum(1, keepdims=True)
            ridge = (ridge * weights[..., None]).sum(1, keepdims=True)
        thin = 1 / np.linalg.inv(covariances).diagonal(axis1=2, axis2=3)
        covariances += np.eye(d) * np.maximum(2 * self.rounding - thin, 0)[..., None]
        # A few rows can lie close to a plane by chance, and would have any likelihood.
        fewest = 0.9 if self.tied or counts.shape[1] == 1 else 2 * d + 1
        # A variance that is mostly ridge has collapsed onto repeated values.
        sound = (counts >= fewest) & (np.maximum(thin, self.rounding) > 100 * ridge).all(2)
        covariances[~sound] = np.eye(d)
        return _State(weights, means, covariances, np.where(sound.all(1), 0.0, -np.inf))

    def expected(self, state: _State) -> tuple[Array, Array | None, Array]:
        """Each component's share of each row, the rows' weights under a t law, and the log-likelihood."""
        precisions = np.linalg.inv(state.covariances)
        linear = (precisions @ state.means[..., None])[..., 0]
        parts = [(linear * state.means).sum(2, keepdims=True), -2 * linear, precisions.reshape(*linear.shape[:2], -1)]
        q, pulls = np.maximum(np.concatenate(parts, 2) @ self.powers, 0), None
        if self.df < math.inf:
            q, pulls = (self.df + self.d) * np.log1p(q / self.df), (self.df + self.d) / (self.df + q)
        logs = (np.log(state.weights) - np.linalg.slogdet(state.covariances)[1] / 2)[..., None] - q / 2
        top = logs.max(1, keepdims=True)
        shares = np.exp(np.maximum(logs - top, -200))
        total = shares.sum(1, keepdims=True)
        return shares / total, pulls, (top + np.log(total))[:, 0] @ self.rows.w

    def run(self, state: _State, steps: int) -> _State:
        reached = np.full(len(state.loglik), -np.inf)
        for _ in range(steps):
            shares, pulls, loglik = self.expected(state)
            alive, state = state.loglik, self.maximised(shares, pulls)
            state = state._replace(loglik=np.where(np.isfinite(alive + loglik), loglik + state.loglik, -np.inf))
            if not (state.loglik - reached > 2e-6 * self.rows.n).any():
                break
            reached = state.loglik
        return state

    def kernel(self, state: _State) -> Kernel:
        weights, means, covariances, _ = (each[0] for each in state)
        blurred = (np.linalg.inv(covariances).diagonal(axis1=1, axis2=2) * self.rounding).sum(1)
        covariances = covariances - np.minimum(1, 0.8 / blurred)[:, None, None] * np.diag(self.rounding)
        sds, rows = np.sqrt(covariances.diagonal(axis1=1, axis2=2)), self.rows
        correlations = covariances / sds[:, None] / sds[..., None]
        return Kernel(weights, rows.centres + rows.spreads * means, rows.spreads * sds, correlations, self.df)


def normal_start(rows: Rows) -> Kernel:
    """The sample's means and covariances."""
    em = _Em(rows.thinned(_FEW_ROWS))
    mean = rows.standard @ rows.w / rows.n
    centred = rows.standard - mean[:, None]
    covariance = (centred * rows.w) @ centred.T / rows.n
    return em.kernel(_State(np.ones((1, 1)), mean[None, None], covariance[None, None], np.zeros(1)))


def student_start(rows: Rows) -> Kernel:
    em, d = _Em(rows.thinned(_MORE_ROWS), df=4.0), len(rows.names)
    state = em.run(_State(np.ones((1, 1)), np.zeros((1, 1, d)), np.eye(d)[None, None], np.zeros(1)), 40)
    if state.loglik[0] == -np.inf:
        raise Unfit("it collapses onto repeated values")
    return em.kernel(state)


def mixture_starts(rows: Rows, tied: bool) -> Iterator[Kernel]:
    """Mixtures of 2, 3, ... components, each grown from the one before or from scattered centres."""
    few, more = _Em(rows.thinned(_FEW_ROWS), tied), _Em(rows.thinned(_MORE_ROWS), tied)
    state, rng = more.maximised(np.ones((1, 1, len(more.rows.w)))), np.random.default_rng(0)
    for size in range(2, MOST_COMPONENTS + 1):
        starts = [*_splits(few, state), *(_scattered(few.rows, size, rng) for _ in range(5))]
        trials = few.run(few.maximised(np.array(starts)), 12)
        state = more.run(few.run(trials.best(5), 50).best(2), 60).best(1)
        if state.loglik[0] == -np.inf:
            raise Unfit("a component collapses onto a few rows or onto repeated values")
        yield more.kernel(state)


def _splits(em: _Em, state: _State) -> Iterator[Array]:
    """Shares in which a heavy component is cut in two: along each whitened axis, and into its core and its fringe."""
    shares = em.expected(state)[0][0]
    for c in np.argsort(-state.weights[0], kind="stable")[:3]:
        centred = em.rows.standard - state.means[0, c, :, None]
        sizes, axes = np.linalg.eigh(state.covariances[0, c])
        white = axes.T @ centred / np.sqrt(np.abs(sizes))[:, None]
        cuts = [*(white > 0), np.square(white).sum(0) > 1.5 * em.d]
        for cut in cuts + [*(centred > 0)] * (len(shares) == 1):
            yield np.vstack([shares[:c], shares[c + 1 :], shares[c] * cut, shares[c] * ~cut])


def _scattered(rows: Rows, size: int, rng: np.random.Generator) -> Array:
    """Each row goes to the nearest of centres that were drawn far apart (Arthur and Vassilvitskii 2007)."""
    distances = np.empty((0, len(rows.w)))
    for _ in range(size):
        chances = rows.w * (distances.min(0, initial=100) + 1e-12)
        centre = rows.standard[:, rng.choice(len(chances), p=chances / chances.sum())]
        distances = np.vstack([distances, np.square(rows.standard - centre[:, None]).sum(0)])
    return np.exp(-10 * distances - logsumexp(-10 * distances))
