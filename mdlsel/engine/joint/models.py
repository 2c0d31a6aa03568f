"""Joint fits as the rows of a ranking, and what the mixed moments say is wrong with one."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from mdlsel.arrays import Array, weighted_quantiles
from mdlsel.coding.criteria import data_bits
from mdlsel.engine.joint.candidates import COPULA, Candidate
from mdlsel.engine.joint.rows import Prepared
from mdlsel.engine.ranking import Model
from mdlsel.engine.settings import MODEL_0
from mdlsel.joint.laws import Law
from mdlsel.joint.model import Joint
from mdlsel.joint.model0 import Coded, Moments

_PROBES = 96
_CHECKED_ROWS = 100_000


class Reporter:
    """Everything that it gives is in the user's order of columns."""

    def __init__(self, data: Prepared, penalty: float) -> None:
        self._data, self._rows, self._penalty = data, data.rows, penalty
        self._places = [data.rows.names.index(name) for name in data.names]

    def _model(self, name: str, coded: Coded, first_word: float, **own: Any) -> Model:
        kind = "model0" if name == MODEL_0 else "mixture" if len(coded.law.kernel.weights) > 1 else "family"
        return Model(
            name,
            kind,  # type: ignore[arg-type]
            Joint(self._data.names, self._data.columns, coded.law),
            coded.k,
            loglik=coded.loglik,
            model_bits=self._penalty * (first_word + coded.bits),
            data_bits=data_bits(coded.loglik, self._rows.log_widths),
            **own,
        )

    def candidate(self, candidate: Candidate, first_word: float) -> Model:
        coded, numbers = candidate.coded, self._numbers(candidate)
        extra = self._structure(candidate)
        if candidate.fitted and not candidate.fitted.converged:
            extra["converged"] = False
        return self._model(
            coded.name,
            coded,
            first_word,
            params={name: value for name, (value, _) in numbers.items()},
            std_errors={name: error for name, (_, error) in numbers.items()},
            max_cdf_error=self._cdf_error(coded.law),
            scipy=self._scipy(coded.name, extra, coded.law.kernel.df),
            extra=extra,
            fit=candidate.fitted,
        )

    def model0(self, coded: Coded, fits: Sequence[Candidate], first_word: float) -> Model:
        tilt = coded.law.tilt
        own = [each for each in fits if each.coded.law.kernel is coded.law.kernel]
        extra = {"reference": coded.name, **(self._structure(own[0]) if own else {})}
        params = {"order": tilt.order if tilt else 0, "terms": len(tilt.terms) if tilt else 0}
        return self._model(MODEL_0, coded, first_word, params=params, std_errors={}, extra=extra)

    def _numbers(self, candidate: Candidate) -> dict[str, tuple[float, float | None]]:
        """Named as 'shape[wait]', 'correlation[a,b]', or in a mixture 'mean2[wait]'."""
        names = self._data.names
        found: dict[str, tuple[float, float | None]] = {}
        for name, j in zip(names, self._places, strict=True) if candidate.marginals else ():
            model = candidate.marginals[j]
            found |= {f"{key}[{name}]": (value, model.std_errors.get(key)) for key, value in model.params.items()}
        own_pairs = list(itertools.combinations(range(len(names)), 2))
        pairs = {
            f"[{a},{b}]": own_pairs.index((min(i, j), max(i, j)))
            for (a, i), (b, j) in itertools.combinations(zip(names, self._places, strict=True), 2)
        }
        columns = {f"[{name}]": j for name, j in zip(names, self._places, strict=True)}
        for key, values, errors in candidate.fitted.numbers() if candidate.fitted else ():
            labels = {"weight": {"": 0}, "df": {"": 0}, "correlation": pairs}.get(key, columns)
            lines = self._components(candidate.coded.law) if len(values) > 1 else [0]
            for (number, c), (label, j) in itertools.product(enumerate(lines, 1), labels.items()):
                found[f"{key}{number if len(values) > 1 else ''}{label}"] = float(values[c, j]), float(errors[c, j])
        return found

    def _components(self, law: Law) -> list[int]:
        """In the order of their means in the first column."""
        return np.argsort(law.kernel.means[:, self._places[0]], kind="stable").tolist()

    def _structure(self, candidate: Candidate) -> dict[str, Any]:
        law = candidate.coded.law
        kernel = law.kernel.reordered(np.array(self._places))
        if candidate.marginals:
            keys = ("name", "params", "std_errors", "scipy")
            records = (candidate.marginals[j].record() for j in self._places)
            marginals = [
                {"column": name, **{key: record[key] for key in keys}}
                for name, record in zip(self._data.names, records, strict=True)
            ]
            copula = {"correlation": kernel.correlations[0].tolist()} if candidate.coded.name == COPULA else {}
            return {"marginals": marginals, **copula}
        covariances = kernel.correlations * kernel.sds[:, None] * kernel.sds[..., None]
        spread = "cov" if kernel.df == math.inf else "shape"
        return {
            "components": [
                {"weight": float(kernel.weights[c]), "mean": kernel.means[c].tolist(), spread: covariances[c].tolist()}
                for c in self._components(law)
            ]
        }

    def _scipy(self, name: str, structure: dict[str, Any], df: float) -> tuple[str, dict[str, Any]] | None:
        if name not in ("normal", "student-t"):
            return None
        own = structure["components"][0]
        if name == "normal":
            return "multivariate_normal", {"mean": own["mean"], "cov": own["cov"]}
        return "multivariate_t", {"loc": own["mean"], "shape": own["shape"], "df": df}

    @cached_property
    def _probes(self) -> tuple[Array, Array, Array]:
        """Corners at some rows and along each column alone, with the shares of the rows below and up to them."""
        rows, d = self._rows.thinned(_CHECKED_ROWS), len(self._places)
        corners = [self._rows.thinned(_PROBES).x]
        for j, sample in enumerate(self._data.samples):
            own = np.tile(rows.x.max(1, keepdims=True) + rows.spreads[:, None] * 1e6, _PROBES // 4)
            own[j] = weighted_quantiles(*sample.fine.typical, (np.arange(_PROBES // 4) + 0.5) / (_PROBES // 4))
            corners.append(own)
        ends = np.hstack(corners)
        nearest = [sample.summary.exact.x for sample in self._data.samples]
        for j in np.flatnonzero(rows.steps).tolist():
            inside = ends[j] <= nearest[j][-1]
            ends[j, inside] = nearest[j][np.searchsorted(nearest[j], ends[j, inside])]
        ends = ends + rows.steps[:, None] / 2
        shares = [
            [rows.w @ np.logical_and.reduce([test(rows.x[j], end[j]) for j in range(d)]) / rows.n for end in ends.T]
            for test in (np.less, np.less_equal)
        ]
        return ends, np.array(shares[0]), np.array(shares[1])

    def _cdf_error(self, law: Law) -> float:
        corners, below, through = self._probes
        cdf = law.reference_cdf(corners)
        return float(np.nanmax(np.maximum(through - cdf, cdf - below)))


class Misfit(NamedTuple):
    """A mixed moment of the rows that lies `score` standard errors from the candidate's."""

    #: The degree of the moment in each column that it involves.
    degrees: dict[str, int]
    score: float
    message: str


def misfits(moments: Moments, names: Sequence[str]) -> tuple[Misfit, ...]:
    """The clearest departure in each set of columns. Low orders are easier to read, so they come first if close."""
    found: dict[tuple[int, ...], Misfit] = {}
    strengths = np.abs(moments.scores) * 0.9**moments.orders
    for i in np.argsort(-strengths, kind="stable"):
        score, columns = float(moments.scores[i]), tuple(np.flatnonzero(moments.terms[i]).tolist())
        if abs(score) > 3 and strengths[i] > strengths.max() / 3 and columns not in found:
            degrees = {moments.rows.names[j]: int(moments.terms[i, j]) for j in columns}
            message = _in_words(degrees, score, moments.rows.names[: columns[-1]])
            found[columns] = Misfit({name: degrees[name] for name in names if name in degrees}, score, message)
    return tuple(found.values())[:3]


def _listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _in_words(degrees: dict[str, int], score: float, earlier: Sequence[str]) -> str:
    """Each column is seen given those before it, so the last one of a term is the one whose law is wrong."""
    *others, (name, degree) = degrees.items()
    if not others:
        subject = name + (f" given {_listed(earlier)}" if earlier else "")
        more, side = "more" if score > 0 else "less", "right" if score > 0 else "left"
        faults = {
            1: f"lies {'higher' if score > 0 else 'lower'}",
            2: f"varies {more}",
            3: f"is more skewed to the {side}",
            4: f"is {more} peaked and heavy-tailed",
        }
        return f"{subject} {faults.get(degree, 'has a more uneven shape')} than the model has it"
    feature = {1: "centre", 2: "spread", 3: "skewness"}.get(degree, "shape")
    verb = "bends" if degree == 1 and len(others) == 1 and others[0][1] > 1 else "changes"
    together = " together" * (len(others) > 1)
    return f"the {feature} of {name} {verb} with {_listed(list(dict(others)))}{together} in a way that the model misses"
