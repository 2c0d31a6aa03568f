"""The joint candidates: their names, their index code, and their fits."""

from __future__ import annotations

import contextlib
import math
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special as sp

from mdlsel.coding.criteria import LN2, parameter_bits
from mdlsel.engine.candidates import LEAST_GAIN
from mdlsel.engine.joint.rows import Prepared
from mdlsel.engine.ranking import Model, Skipped
from mdlsel.engine.select import Selection, select_sample
from mdlsel.engine.settings import MODEL_0, Settings
from mdlsel.families.family import Family
from mdlsel.fitting.fit import Unfit
from mdlsel.joint.fitting import Fitted, Target, fit_kernel, in_words
from mdlsel.joint.kernel import Kernel
from mdlsel.joint.laws import Law, Marginal, Placed, Scores
from mdlsel.joint.model0 import Coded
from mdlsel.joint.parameters import Layout
from mdlsel.joint.starts import MOST_COMPONENTS, mixture_starts, normal_start, student_start
from mdlsel.messages import MdlselError
from mdlsel.tables.table import shown

INDEPENDENT, COPULA, MIXTURE, TIED = "independent", "gaussian-copula", "normal-mixture", "tied-normal-mixture"
#: Each kind's prior weight. A mixture of k components has 1/(k(k - 1)) of its kind's.
WEIGHTS = {"normal": 4, "student-t": 2, INDEPENDENT: 3, COPULA: 4, MIXTURE: 2, TIED: 1}
#: The criteria under which the weights count.
INDEXED = ("mdl", "two-part")
_ALIASES = {"copula": COPULA, "norm": "normal", "gaussian": "normal", "t": "student-t", "model-0": MODEL_0}
#: Under a copula, a marginal's rivals are tried if they are within so many bits of it on their own.
_RIVAL_BITS, _RIVALS = 8.0, 3
_MOST_ROWS_FOR_RIVALS = 50_000
#: A mixture that is this many bits behind, and gaining too slowly to catch up, is grown no further.
_HOPELESS_BITS = 25


def named_kinds(specs: Sequence[str | Family]) -> tuple[str, ...]:
    """The candidates that -f names, model 0 among them, in their usual spelling."""
    found: list[str] = []
    for spec in specs:
        word = re.sub(r"[_\s]+", "-", (spec if isinstance(spec, str) else spec.name).strip().lower())
        word = _ALIASES.get(word := word.removeprefix("multivariate-"), word)
        sized = re.fullmatch(rf"({MIXTURE}|{TIED})-(\d{{1,6}})", word)
        if sized and not 2 <= int(sized[2]) <= MOST_COMPONENTS:
            raise MdlselError(f"a joint mixture has 2 to {MOST_COMPONENTS} components, not {sized[2]}")
        if not (sized or word in (*WEIGHTS, MODEL_0, "all")):
            raise MdlselError(
                f"with --joint, -f takes {', '.join(WEIGHTS)} or model0, not {shown(word)}; "
                "--marginal names the family of a column"
            )
        found += WEIGHTS if word == "all" else [f"{sized[1]}-{int(sized[2])}" if sized else word]
    return tuple(dict.fromkeys(found))


def kind_of(name: str) -> str:
    return name.rstrip("0123456789").rstrip("-")


def weight_of(name: str) -> float:
    size = int(name.removeprefix(kind_of(name))[1:] or 0)
    return WEIGHTS[kind_of(name)] / (size * (size - 1) if size else 1)


class Candidate(NamedTuple):
    """A law, with the fits of its kernel and of its marginals."""

    coded: Coded
    fitted: Fitted | None
    marginals: tuple[Model, ...] = ()


class _Option(NamedTuple):
    model: Model
    marginal: Marginal
    scores: Scores


class Marginals:
    """Each column's ranking on its own, and the laws that are built on them."""

    def __init__(self, data: Prepared, settings: Settings, families: Sequence[tuple[str, ...]]) -> None:
        self._rows, self._criterion = data.rows, settings.criterion
        self.rankings: list[Selection] = [
            select_sample(sample, Settings(own, settings.criterion))
            for sample, own in zip(data.samples, families, strict=True)
        ]
        self._known: dict[Model, _Option] = {}

    def _option(self, j: int, model: Model) -> _Option:
        if model not in self._known:
            marginal, rows = Marginal(model.distribution), self._rows
            scores = marginal.scores(rows.x[j], rows.steps[j])
            if model.fit.fitted_edge or model.kind == "model0":
                ends, reach = model.distribution.support(), float(-sp.ndtri(0.5 / (rows.n + 1)))
                low, high = np.where(np.isfinite(ends), (-reach, reach), marginal.limits)
                if scores.high.min() < low or scores.low.max() > high:
                    marginal = replace(marginal, limits=(float(low), float(high)))
                    scores = marginal.scores(rows.x[j], rows.steps[j])
            self._known[model] = _Option(model, marginal, scores)
        return self._known[model]

    @cached_property
    def _best(self) -> list[Model]:
        for name, ranking in zip(self._rows.names, self.rankings, strict=True):
            if ranking.best_candidate is None:
                raise Unfit(f"no named family suits {shown(name)}: {ranking.skipped[0].reason}")
        return [ranking.best_candidate or ranking.best for ranking in self.rankings]

    def _under(self, name: str, kernel: Kernel, models: Sequence[Model]) -> Coded:
        """The marginals under a given copula, whose own bits are left out."""
        options = [self._option(j, model) for j, model in enumerate(models)]
        placed, law = Placed.of([each.scores for each in options]), Law(kernel, tuple(e.marginal for e in options))
        loglik = Target.fixed(placed, self._rows.w).loglik(kernel)
        return Coded(name, law, placed, loglik, sum(each.model_bits for each in models), sum(each.k for each in models))

    def _apart(self, models: Sequence[Model]) -> Coded:
        return self._under(INDEPENDENT, Kernel.standard(np.eye(len(models))), models)

    def _joined(self, models: Sequence[Model]) -> Candidate:
        rows, apart = self._rows, self._apart(models)
        assert apart.placed
        covariance = np.cov(apart.placed.boxes.middles, aweights=rows.w, bias=True)
        start = Kernel.standard(covariance / np.sqrt(np.outer(covariance.diagonal(), covariance.diagonal())))
        fitted = fit_kernel(Layout(rows, copula=True), start, placed=apart.placed)
        own = _candidate(COPULA, fitted, self._criterion, apart.placed)
        law = replace(own.coded.law, marginals=apart.law.marginals)
        coded = own.coded.longer(apart.bits)._replace(law=law, k=own.coded.k + apart.k)
        return Candidate(coded, own.fitted, tuple(models))

    def independent(self) -> Candidate:
        return Candidate(self._apart(self._best), None, tuple(self._best))

    def copula(self) -> Candidate:
        """Each column's best law, unless a close rival gives the whole a shorter description."""
        plain, models = self._joined(self._best), self._best
        if len(self._rows.w) > _MOST_ROWS_FOR_RIVALS:
            return plain
        for j, ranking in enumerate(self.rankings):
            rivals = [model for model in ranking.models if model.kind != "model0"][: _RIVALS + 1]
            close = (each for each in rivals if each.total_bits < rivals[0].total_bits + _RIVAL_BITS)
            trials = [[*models[:j], each, *models[j + 1 :]] for each in close]
            models = min(trials, key=lambda each: self._under(COPULA, plain.coded.law.kernel, each).total_bits)
        return plain if models == self._best else self._joined(models)

    def flexible(self) -> Candidate:
        """The copula over the shortest law of each column, which for at least one is its model 0."""
        models = [ranking.best for ranking in self.rankings]
        if all(model.kind != "model0" for model in models):
            raise Unfit("no column needs model 0")
        return self._joined(models)


def _candidate(name: str, fitted: Fitted, criterion: str, placed: Placed | None = None) -> Candidate:
    rows, k = fitted.layout.rows, fitted.layout.k
    if criterion == "two-part":
        fitted = in_words(fitted, placed)
    bits, law = parameter_bits(criterion, k, rows.n, fitted.nats), Law(fitted.kernel)
    if math.isinf(bits):
        raise Unfit(f"aicc needs more than {k + 1} rows for {k} parameters")
    return Candidate(Coded(name, law, placed, fitted.loglik, bits, k), fitted)


class Field:
    """Every kind is fitted, named or not: those that are not candidates serve model 0."""

    def __init__(self, data: Prepared, settings: Settings, marginals: Marginals, named: Sequence[str]) -> None:
        self._rows, self._criterion, self._marginals, self._named = data.rows, settings.criterion, marginals, named
        self.fits: dict[str, Candidate] = {}
        self.skipped: dict[str, str] = {}
        makers = {"normal": self._normal, "student-t": self._student}
        for name, make in (makers | {INDEPENDENT: marginals.independent, COPULA: marginals.copula}).items():
            try:
                self.fits[name] = make()
            except Unfit as reason:
                self.skipped[name] = str(reason)
        for kind in (MIXTURE, TIED):
            self._grow(kind)

    def _normal(self) -> Candidate:
        return _candidate("normal", fit_kernel(Layout(self._rows), normal_start(self._rows)), self._criterion)

    def _student(self) -> Candidate:
        fitted = fit_kernel(Layout(self._rows, student=True), student_start(self._rows))
        return _candidate("student-t", fitted, self._criterion)

    def outcomes(self) -> tuple[list[Candidate], list[Candidate], tuple[Skipped, ...]]:
        """The candidates, shortest first; the other laws; and the candidates that were skipped. Indices are paid."""
        named = self._named or tuple(WEIGHTS)
        listed = [name for name in named if name in WEIGHTS or kind_of(name) not in named]
        names = [name for name in self.fits if name in listed or kind_of(name) in listed]
        skipped = {name: why for name, why in self.skipped.items() if name in listed or kind_of(name) in listed}
        skipped |= {name: why for name in names if "normal" in names and (why := self._repeats(name))}
        candidates = [self._indexed(self.fits[name], listed) for name in names if name not in skipped]
        others = [fit for name, fit in self.fits.items() if name not in names and not self._repeats(name)]
        with contextlib.suppress(Unfit):
            others.append(self._marginals.flexible())
        return (
            sorted(candidates, key=lambda each: each.coded.total_bits),
            [self._indexed(each, tuple(WEIGHTS)) for each in others],
            tuple(Skipped(*each) for each in skipped.items()),
        )

    def _indexed(self, fit: Candidate, among: Sequence[str]) -> Candidate:
        bits = math.log2(sum(map(weight_of, among)) / weight_of(fit.coded.name))
        return fit._replace(coded=fit.coded.longer(bits)) if self._criterion in INDEXED else fit

    def _repeats(self, name: str) -> str | None:
        """Why this fit is no more than the normal's, if it is."""
        fit, normal = self.fits[name], self.fits.get("normal")
        if normal and name == "student-t" and fit.coded.loglik < normal.coded.loglik + LEAST_GAIN:
            return "it reduces to normal"
        if normal and name == COPULA and all(model.name == "normal" for model in fit.marginals):
            return "its marginals are all normal, so it is the same law as normal"
        return None

    def _mixture(self, kind: str, start: Kernel, beat: float) -> Coded:
        name = f"{kind}-{len(start.weights)}"
        layout = Layout(self._rows, len(start.weights), kind == TIED)
        fitted = fit_kernel(layout, start, -math.inf if name in self._named else beat)
        self.fits[name] = _candidate(name, fitted, self._criterion)
        return self.fits[name].coded

    def _leader(self, kind: str) -> Coded | None:
        """The law that a mixture has to beat. A kind that is named need only beat itself."""
        rivals = (fit.coded for name, fit in self.fits.items() if kind not in self._named or kind_of(name) == kind)
        return min(rivals, key=lambda each: each.total_bits, default=None)

    def _grow(self, kind: str) -> None:
        """Add components until two in a row bring no gain, or the mixture clearly won't catch up.

        Where a fit is costly, each size stays as EM left it, and only the best is taken to its maximum.
        """
        wanted = max((int(name.rpartition("-")[2]) for name in self._named if name.startswith(f"{kind}-")), default=0)
        lengths = [self.fits["normal"].coded.total_bits if "normal" in self.fits else math.inf]
        try:
            for start in mixture_starts(self._rows, kind == TIED):
                lengths.append(self._mixture(kind, start, math.inf).total_bits)
                leader = self._leader(kind)
                behind, gain = lengths[-1] - (leader.total_bits if leader else math.inf), lengths[-2] - lengths[-1]
                stalled = min(lengths) < min(lengths[-2:]) or behind > _HOPELESS_BITS + 3 * max(gain, 0)
                if stalled and len(lengths) >= wanted:
                    break
        except Unfit as reason:
            for size in range(len(lengths) + 1, max(wanted, len(lengths) + 1) + 1):
                self.skipped[f"{kind}-{size}"] = str(reason)
        best = self.fits.get(f"{kind}-{np.argmin([math.inf, *lengths[1:]]) + 1}")
        if best and best.fitted and not best.fitted.converged and (leader := self._leader(kind)):
            with contextlib.suppress(Unfit):
                behind = best.coded.total_bits - leader.total_bits
                self._mixture(kind, best.fitted.kernel, best.coded.loglik + behind * LN2)
