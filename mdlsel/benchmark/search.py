"""The code over references and members, -ln Σ e^-nats, and the laws that go with it."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mdlsel.arrays import Array
from mdlsel.benchmark import local
from mdlsel.benchmark.grid import continued, tally
from mdlsel.benchmark.members import BACKGROUND, PROBE, SMOOTH, Member, Setting, sequence
from mdlsel.benchmark.references import Builder, Reference
from mdlsel.benchmark.scores import NO_SCORES, scores_on_grid
from mdlsel.benchmark.warp import Warped
from mdlsel.families.distribution import Distribution
from mdlsel.families.special import logsumexp
from mdlsel.fitting.fit import Coded
from mdlsel.messages import MdlselError

#: The prior shares of the member with one local feature, and of each of the three kinds with several.
ONE_FEATURE = 0.42
GROWN = 0.015
MOST_STAGES = 3
#: Further stages have the share of the prior that the members of the first leave over.
STAGE_NATS = 3.5
#: A reference that is this many nats behind, and so many more for each row, is taken no further.
_BEHIND = 12
_BEHIND_A_ROW = 0.01


@dataclass(frozen=True, eq=False)
class Tilted:
    """A reference with the average of its members."""

    reference: Reference
    law: Distribution
    #: The nats by which the members shorten the reference's code.
    worth: float = 0.0
    k: float = 0.0
    #: The leading member of each stage.
    names: tuple[str, ...] = ()
    #: The tilt, near the lower and the upper end of the data.
    edge_ratios: tuple[float, float] = (0.0, 0.0)

    @property
    def evidence(self) -> float:
        return self.reference.evidence + self.worth

    @cached_property
    def population(self) -> Distribution:
        return self.reference.completed(self.law, np.array(self.edge_ratios))

    def further(self, setting: Setting, benchmark: str) -> Tilted:
        """Tilt this law by the members of a list."""
        members = _members(setting) if benchmark == "auto" else [max(sequence(benchmark, setting), key=_worth)]
        tilt, k = _averaged(setting, members)
        law = Warped(self.law, *continued(tilt, setting.tally, self.law.support()))
        worth = float(logsumexp(np.array([each.worth for each in members])))
        low, high = self.edge_ratios + law.log_ratio(np.array([-4.0, 4.0]))
        names = (*self.names, max(members, key=_worth).name)
        return Tilted(self.reference, law, self.worth + worth, self.k + k, names, (low, high))


def tilt_references(
    builder: Builder, candidates: Sequence[Coded], benchmark: str, allows: Callable[[Distribution], bool]
) -> list[Tilted]:
    """The references that matter, tilted, best first. Leaving out the others can only lengthen the code."""

    def prepared(references: list[Reference]) -> list[tuple[Reference, Setting]]:
        usable = [each for each in references if math.isfinite(each.evidence) and allows(each.law)]
        return [(each, _setting(each, builder.criterion)) for each in usable]

    def tilted(reference: Reference, setting: Setting) -> Tilted:
        return Tilted(reference, reference.law).further(setting, benchmark)

    found = [tilted(*pair) for pair in prepared([builder.from_candidate(coded) for coded in candidates[:1]])]
    is_single = [coded.fit.family is not None for coded in candidates]
    if found and is_single[0] and found[0].worth < 0:
        return found
    # The best candidate of the other kind, mixture or single family, and the anchors.
    other = [coded for coded, single in zip(candidates, is_single, strict=True) if single != is_single[0]][:1]
    others = prepared([*map(builder.from_candidate, other), *builder.from_anchors()])
    promise = [reference.evidence + _promise(setting) for reference, setting in others]
    # The probe misses sharp features, which count most where the candidate shows a misfit.
    fits = bool(found) and found[0].worth < 0
    slack = _BEHIND + _BEHIND_A_ROW * builder.sample.n
    needed = max([max(promise, default=0) - slack, *(each.evidence - slack * (1 if fits else 4) for each in found)])
    ranked = np.argsort(-np.array(promise), kind="stable")[: 1 if fits else 2]
    found += [tilted(*others[i]) for i in ranked if promise[i] >= needed]
    if not found:
        raise MdlselError("the resolution is finer than numbers of this size can hold: use --resolution 0")
    found.sort(key=lambda each: -each.evidence)
    if benchmark != "auto":
        return found[:1]
    return [_refined(found[0], builder.criterion), *(each for each in found[1:] if not each.reference.power_tailed)]


def _setting(reference: Reference, criterion: str) -> Setting:
    law, sample = reference.law, reference.sample
    scores = scores_on_grid(reference.scores, law, sample) if reference.scores else NO_SCORES
    return Setting(tally(law, sample.fine), scores, criterion, reference.paid)


def _worth(member: Member) -> float:
    return member.worth


def _promise(setting: Setting) -> float:
    return max(setting.worth(setting.null), next(PROBE.members(setting)).worth)


def _members(setting: Setting) -> list[Member]:
    """The default list. Features are added one by one only where some member shows a misfit."""
    smooth = [member for each in SMOOTH for member in each.members(setting)]
    untilted = setting.worth(setting.null)
    single = local.one_feature(setting, -math.log(ONE_FEATURE))
    best = max(smooth, key=_worth)
    if max(single.worth, best.worth) < untilted:
        return [*smooth, single]
    starts = [setting.member("", setting.null, 0), next(BACKGROUND.members(setting))]
    if best.worth > max(untilted, starts[1].worth):
        starts.append(best)
    starts = [replace(start, index_nats=start.index_nats - math.log(GROWN)) for start in starts]
    fitted = smooth
    for start in reversed(starts):
        fitted = [*fitted, *local.grow(setting, start, max(map(_worth, fitted)))]
    # The price of a feature that was not fitted is too rough to trust where the feature stands out.
    if single.worth > untilted + 6:
        single = replace(single, worth=min(single.worth, max(map(_worth, fitted))))
    return [*fitted, single]


def _averaged(setting: Setting, members: Sequence[Member]) -> tuple[Array, float]:
    """The tilt of the members' average, and its effective number of parameters.

    The posterior gives nearly all to one member, and to one that is smoother than is best for prediction. So the
    weights are e^(s/4), where s is a member's worth plus Akaike's estimate of what it gains on new rows.
    """
    merits = np.array([each.worth + each.solution.gain - each.solution.k for each in members]) / 4
    merits = np.maximum(merits, -1e300)
    kept = np.flatnonzero(merits >= merits.max() - 7).tolist()
    log_shares = merits[kept] - logsumexp(merits[kept])
    tilts = np.array([members[i].tilt - setting.tally.tilted(members[i].tilt)[1] for i in kept])
    k = float(np.exp(log_shares) @ [members[i].k for i in kept])
    return logsumexp(tilts + log_shares[:, None]), k


def _refined(tilted: Tilted, criterion: str) -> Tilted:
    """Tilt a strongly tilted law again. The new grid follows the new law, so that detail is resolved further."""
    gained = tilted.worth
    while gained > 15 and len(tilted.names) < MOST_STAGES:
        setting = Setting(tally(tilted.law, tilted.reference.sample.fine), NO_SCORES, criterion, paid=False)
        further = tilted.further(setting, "auto")
        if (gained := further.worth - tilted.worth) < STAGE_NATS:
            break
        tilted = replace(further, worth=further.worth - STAGE_NATS)
    return tilted
