"""The code over references and members, -ln Σ e^-nats, and the law that goes with it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mdlsel.arrays import Array
from mdlsel.benchmark import local
from mdlsel.benchmark.grid import LEVELS, NODES, tally
from mdlsel.benchmark.members import PROBE, SMOOTH, Member, Setting, sequence
from mdlsel.benchmark.references import Reference
from mdlsel.benchmark.warp import Warped
from mdlsel.families.distribution import Distribution
from mdlsel.families.special import logsumexp

ONE_FEATURE = 0.35
GROWN = 0.05
MOST_STAGES = 3
BEHIND = 10.0
DEEP = 2


@dataclass(frozen=True, eq=False)
class Tilted:
    """A reference with the average of its members."""

    reference: Reference
    law: Warped
    #: The logarithm of the probability that its code gives the sample.
    evidence: float
    k: float
    #: The leading member of each stage.
    names: tuple[str, ...]

    @cached_property
    def population(self) -> Distribution:
        ratios, law = np.zeros(2), self.law
        for _ in self.names:
            ratios += law.log_ratio(np.array([-3.0, 3.0]) * 2)
            law = law.base  # type: ignore[assignment]
        return self.reference.completed(self.law, ratios)


def search(references: Sequence[Reference], benchmark: str, criterion: str) -> list[Tilted]:
    """The references that matter, tilted, best first."""
    settings = [
        Setting(tally(each.law, each.sample.fine), each.scores(each.law), criterion, each.paid) for each in references
    ]
    starts = [each.log_probability - each.nats for each in references]
    promise = [start + _promise(setting) for start, setting in zip(starts, settings, strict=True)]
    found: list[Tilted] = []
    anchored = False
    for i in np.argsort(-np.array(promise), kind="stable"):
        reference, setting = references[i], settings[i]
        if found and not reference.paid and anchored:
            continue
        if found:
            gained = max(each.evidence for each in found) - max(promise)
            if promise[i] < max(promise) - BEHIND - 3 * max(gained, 0):
                continue
        anchored |= not reference.paid
        members = _members(setting) if benchmark == "auto" else [max(sequence(benchmark, setting), key=_worth)]
        tilt, worth, k, name = _averaged(setting, members)
        found.append(
            Tilted(reference, Warped(reference.law, LEVELS, tilt), starts[i] + worth, reference.k + k, (name,))
        )
    found.sort(key=lambda each: -each.evidence)
    if benchmark != "auto":
        return found[:1]
    return [_refined(found[0], criterion), *found[1:]]


def _worth(member: Member) -> float:
    return member.worth


def _promise(setting: Setting) -> float:
    return max(setting.worth(setting.null), next(PROBE.members(setting)).worth)


def _members(setting: Setting) -> list[Member]:
    smooth = [member for each in SMOOTH for member in each.members(setting)]
    null = setting.member("", setting.null, -math.log(GROWN / 2))
    found = local.scan(setting, setting.null)
    single = local.one_feature(setting, found, -math.log(ONE_FEATURE))
    best = max(smooth, key=_worth)
    if max(single.worth, best.worth) < setting.worth(setting.null) + 1:
        return [*smooth, single]
    members = [*smooth, *local.grow(setting, null, found)]
    if best.worth > setting.worth(setting.null):
        members += local.grow(setting, replace(best, index_nats=best.index_nats - math.log(GROWN)))
    # A feature that stands out is worth no more than fitting it shows.
    if single.worth < setting.worth(setting.null) + 6:
        members.append(single)
    return members


def _averaged(setting: Setting, members: Sequence[Member]) -> tuple[Array, float, float, str]:
    """The tilt of the members' posterior average, their joint worth and effective size, and the leader's name."""
    worths = np.array([member.worth for member in members])
    total = float(logsumexp(worths)) if np.isfinite(worths).any() else 0.0
    kept = [member for member in members if member.worth > total - 7] or members[:1]
    shares = np.exp(np.maximum([member.worth - total for member in kept], -7))
    shares /= shares.sum()
    tilts = np.array([member.tilt - setting.tally.tilted(member.tilt)[1] for member in kept])
    k = shares @ [member.solution.k + (member.solution is setting.null) for member in kept]
    k -= setting.null.k * setting.paid
    return logsumexp(tilts + np.log(shares)[:, None]), total, max(float(k), 0), max(members, key=_worth).name


def _refined(tilted: Tilted, criterion: str) -> Tilted:
    """Tilt a strongly tilted law again. The new grid follows the new law, so that detail is resolved further."""
    cells = tilted.reference.sample.fine
    gain = tilted.evidence - tilted.reference.log_probability + tilted.reference.nats
    while gain > 15 and len(tilted.names) < MOST_STAGES:
        setting = Setting(tally(tilted.law, cells), np.empty((NODES, 0)), criterion, paid=False)
        tilt, gain, k, name = _averaged(setting, _members(setting))
        if gain < 1.5:
            break
        law = Warped(tilted.law, LEVELS, tilt)
        tilted = Tilted(tilted.reference, law, tilted.evidence + gain - 1, tilted.k + k, (*tilted.names, name))
    return tilted
