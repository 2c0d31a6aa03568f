"""Model 0 of several columns: a code over tilts of a few references, each with the mixed moments up to some order."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mdlsel.arrays import Array
from mdlsel.coding.criteria import LN2, parameter_bits
from mdlsel.families.catalogue import CATALOGUE
from mdlsel.families.special import logsumexp
from mdlsel.joint.kernel import Kernel
from mdlsel.joint.laws import Law, Marginal, Placed
from mdlsel.joint.moments import HIGHEST_ORDER, Axis, Solved, sample_moments, solve, terms_up_to
from mdlsel.joint.rows import Rows

_AXIS = Axis(stretched=True)
#: Prior standard deviations of a multiplier: in standard errors for a faint tilt, and as they are for a strong one.
_FAINT, _STRONG = (1.5, 4.0, 16.0), (0.15, 0.5)
#: How the code of a reference's tilts is shared out.
_SHARES = {"all": 0.3, "pair": 0.3, "few": 0.4}
_MOST_FEW = 5
_SOLVED = 4


class Coded(NamedTuple):
    """A law with its likelihood, the bits that describe it, and under a copula the rows' normal scores."""

    name: str
    law: Law
    placed: Placed | None
    loglik: float
    bits: float
    k: float

    @property
    def total_bits(self) -> float:
        return self.bits - self.loglik / LN2

    def longer(self, bits: float) -> Coded:
        return self._replace(bits=self.bits + bits)


class Member(NamedTuple):
    """The indices of some terms, the prior of their multipliers, and the nats that name this choice."""

    terms: Array
    sds: Array
    nats: float


class Moments:
    """The rows' mixed moments under a reference. If that is the true law, they have mean 0 and variance at most 1/n."""

    def __init__(self, reference: Coded, rows: Rows, axis: Axis = _AXIS) -> None:
        self.reference, self.rows, self.axis, self.d = reference, rows, axis, len(rows.names)
        placed = reference.placed or reference.law.place(rows.x, rows.steps)
        self.shares = reference.law.on_cube(placed.boxes)[1]
        terms = terms_up_to(self.d, HIGHEST_ORDER[2])
        self.terms = terms[(terms.sum(1) <= HIGHEST_ORDER[self.d]) | ((terms > 0).sum(1) <= 2)]
        self.orders = self.terms.sum(1)
        self.means = sample_moments(axis, self.terms, self.shares.mapped(axis.place), rows.w)
        self.scores = self.means * math.sqrt(rows.n)

    def guess(self, member: Member) -> float:
        """The evidence in nats, if the log-likelihood were quadratic."""
        v = self.rows.n * member.sds**2
        return float((self.scores[member.terms] ** 2 * v / (1 + v) - np.log1p(v)).sum() / 2) - member.nats

    def solve(self, member: Member, earlier: Solved | None = None) -> Solved | None:
        start = np.zeros(len(member.terms))
        if earlier:
            start[: len(earlier.tilt.multipliers)] = earlier.tilt.multipliers
        return solve(self.axis, self.terms[member.terms], self.means[member.terms], self.rows.n, member.sds, start)

    def tilted(self, solved: Solved, nats: float) -> Coded:
        reference, gain = self.reference, float(self.rows.w @ solved.tilt.log_means(self.shares))
        law = replace(reference.law, tilt=solved.tilt)
        return reference._replace(
            law=law, loglik=reference.loglik + gain, bits=reference.bits + nats / LN2, k=reference.k + solved.k
        )

    def ladders(self) -> Iterator[tuple[bool, list[Member]]]:
        """Members of rising order, over all columns or one pair, for each prior; and whether that is a strong one."""
        pairs = list(itertools.combinations(range(self.d), 2))
        # The reference's own parameters have already taken up most of the first two orders.
        faint = np.where(self.orders <= 2, 0.3, 3 / self.orders) / math.sqrt(self.rows.n)
        priors = [(False, size * faint) for size in _FAINT] + [(True, np.full(len(faint), size)) for size in _STRONG]
        groups = [(tuple(range(self.d)), _SHARES["all"] + _SHARES["pair"] * (self.d == 2))]
        groups += [(pair, _SHARES["pair"] / len(pairs)) for pair in pairs if self.d > 2]
        for (columns, share), (strong, sds) in itertools.product(groups, priors):
            inside, orders = self.terms[:, columns].sum(1) == self.orders, range(3, HIGHEST_ORDER[len(columns)] + 1)
            chances = np.array([1 / (order - 2) for order in orders])
            lengths = -np.log(chances / chances.sum() * share / len(priors))
            indices = (np.flatnonzero(inside & (self.orders <= order)) for order in orders)
            yield strong, [Member(index, sds[index], nats) for index, nats in zip(indices, lengths, strict=True)]

    def sparse(self) -> Iterator[Member]:
        """The few terms that stand out most. Each is named by a code that favours low orders."""
        chances = 0.5 ** np.abs(self.orders - 3.5) / np.bincount(self.orders)[self.orders] * (0.2 + (self.orders > 2))
        names = -np.log(chances / chances.sum())
        order = np.argsort(names - self.scores**2 / 2, kind="stable")
        for count, size in itertools.product(range(1, _MOST_FEW + 1), (3.0, 12.0)):
            nats = names[order[:count]].sum() - math.lgamma(count + 1) + (count + 1) * LN2 - math.log(_SHARES["few"])
            yield Member(order[:count], np.full(count, min(size / math.sqrt(self.rows.n), 1)), float(nats))

    def search(self) -> Coded | None:
        """The best tilt. Its length is that of the code that sums over all the members that were solved."""
        ladders = list(self.ladders())
        members = [*self.sparse(), *(member for _, ladder in ladders for member in ladder)]
        members.sort(key=lambda member: -self.guess(member))
        # One far row can flatter the guess for high orders, so low ones are tried too.
        low = [member for member in members[_SOLVED:] if self.orders[member.terms].max() <= 4]
        found = {id(member): (member, self.solve(member)) for member in (*members[:_SOLVED], *low[:_SOLVED])}
        if self.guess(members[0]) > 0.01 * self.rows.n + 5:
            # The guess is no guide to a strong tilt.
            strong = [ladder for is_strong, ladder in ladders if is_strong]
            best = max(strong[len(_STRONG) :], key=lambda each: max(map(self.guess, each)), default=[])
            for ladder in (*strong[: len(_STRONG)], best):
                found |= {id(member): (member, solved) for member, solved in self.climb(ladder)}
        solutions = [(solved.gain - solved.nats - member.nats, solved) for member, solved in found.values() if solved]
        if not solutions:
            return None
        evidences, (_, solved) = np.array([each[0] for each in solutions]), max(solutions, key=lambda each: each[0])
        return self.tilted(solved, max(solved.gain - float(logsumexp(evidences)), 0))

    def climb(self, ladder: Sequence[Member]) -> Iterator[tuple[Member, Solved]]:
        """Raise the order until three in a row bring no gain, or no grid can follow the density."""
        solved, evidences = None, []
        for member in ladder:
            if not (solved := self.solve(member, solved)):
                return
            yield member, solved
            evidences.append(solved.gain - solved.nats)
            if max(evidences) > max(evidences[-3:]):
                return


def best_tilt(
    best: Moments | None, rivals: Sequence[Coded], others: Sequence[Coded], rows: Rows, alone: bool = False
) -> Coded:
    """The shortest member of model 0's list, at the length of the code that sums over the list.

    Half of that code goes to tilts of the candidates, of which `best` is the first and `rivals` are the rest. The
    `others` are no candidates: a quarter goes to them as they are, and a quarter to their tilts. With `alone`, only
    the best candidate is tilted.
    """
    first = best and best.search()
    if alone and first:
        return first
    # A special case of the candidate would win by being simpler, and that is no sign of misfit.
    plain = [each.longer(2 + max(best.reference.bits - each.bits, 0) if best else 2) for each in others]
    found = [*plain, first.longer(1)] if first else list(plain)
    references = sorted([*(each.longer(1) for each in rivals), *plain], key=lambda each: each.total_bits)
    # Normals that patch a curved law can be a worse start than the one smooth copula that they beat.
    smooth = next((each for each in references if each.law.marginals), None)
    for reference in references[:1] + [each for each in references[1:] if each is smooth]:
        least = min((each.total_bits for each in found), default=math.inf)
        settled = best and best.reference.total_bits < least and len(best.reference.law.kernel.weights) == 1
        if (not settled or reference.total_bits < least + 10) and (tilted := Moments(reference, rows).search()):
            found.append(tilted)
    if not found:
        return flattest(rows, "bic")[0]
    shortest = min(found, key=lambda each: each.total_bits)
    saved = float(logsumexp(np.array([shortest.total_bits - each.total_bits for each in found]) * LN2)) / LN2
    return shortest.longer(-min(saved, shortest.bits))


def flattest(rows: Rows, criterion: str) -> tuple[Coded, bool]:
    """The paper's own estimator: a uniform reference on a box, and the order of least BIC, or AIC.

    The flag says whether the search ended because no grid could integrate the next order.
    """
    first, last = rows.x.min(1), rows.x.max(1)
    margins = np.maximum((last - first) / math.sqrt(rows.n), rows.steps / 2)
    marginals = (Marginal(CATALOGUE["uniform"](*ends)) for ends in zip(first - margins, last + margins, strict=True))
    law = Law(Kernel.standard(np.eye(len(first))), tuple(marginals))
    volume, criterion = np.log(last - first + 2 * margins).sum(), criterion if "aic" in criterion else "bic"
    # The box comes from the rows. Were its ends free, order 2 would beat a true normal by cutting off its tails.
    ends_bits = parameter_bits(criterion, 2 * len(first), rows.n, 0)
    best = Coded("uniform", law, None, -rows.n * float(volume), ends_bits, 0)
    moments, solved, stale = Moments(best, rows, Axis(stretched=False)), None, 0
    for order in range(1, HIGHEST_ORDER[moments.d] + 1):
        index = np.flatnonzero(moments.orders <= order)
        if stale == 3 or len(index) >= min(len(rows.w), rows.n - 1):
            break
        if not (solved := moments.solve(Member(index, np.full(len(index), 1e4), 0), solved)):
            return best, True
        nats = parameter_bits(criterion, len(index), rows.n, 0) * LN2
        tilted = moments.tilted(solved._replace(k=len(index)), nats)
        best, stale = (tilted, 0) if tilted.total_bits < best.total_bits else (best, stale + 1)
    return best, False
