"""Read terms that a user has fixed, such as 'poly(x, 2) + log(dose) + site + dose:site'."""

import re
from collections.abc import Iterator

import numpy as np

from mdlsel.conditional.bases import as_labels
from mdlsel.conditional.design import Bases
from mdlsel.conditional.moves import plain
from mdlsel.conditional.rows import Columns
from mdlsel.conditional.terms import Factor, Term, Terms
from mdlsel.messages import MdlselError, counted
from mdlsel.tables.table import Labels, shown

MOST_LEVELS = 100
_FORMS = "x, x^2, poly(x,2), log(x), spline(x,5), category(x), a:b, linear or constant"


def parse_terms(text: str, option: str, predictors: Columns, bases: Bases) -> Terms:
    """A power brings the lower ones with it, and an interaction its main effects: without them the model would
    depend on where each predictor has its zero."""
    reader = _Reader(text, option, predictors, bases)
    singles: dict[tuple[str, bool], Factor] = {}
    products: dict[frozenset[Factor], Term] = {}
    for term in reader.terms():
        for factor in term:
            old = singles.setdefault((factor.predictor, factor.log), factor)
            if old.form != factor.form and min(old.size, factor.size) != 1:
                raise MdlselError(f"{option} gives {shown(factor.predictor)} two forms; choose one")
            singles[factor.predictor, factor.log] = max(old, factor, key=lambda each: each.size)
        if len(term) > 1:
            products.setdefault(frozenset(term), term)
    return (*((factor,) for factor in singles.values()), *products.values())


class _Reader:
    """Names are matched before anything else, so they may hold spaces and signs."""

    def __init__(self, text: str, option: str, predictors: Columns, bases: Bases) -> None:
        self.rest, self.option, self.predictors, self.bases = text, option, predictors, bases

    def _take(self, pattern: str) -> re.Match[str] | None:
        if match := re.match(rf"\s*(?:{pattern})\s*", self.rest):
            self.rest = self.rest[match.end() :]
        return match

    def _need(self, pattern: str) -> re.Match[str]:
        if match := self._take(pattern):
            return match
        where = shown(self.rest.strip()) if self.rest.strip() else "its end"
        names = ", ".join(map(shown, self.predictors))
        raise MdlselError(f"{self.option} can't be read at {where}; it takes {_FORMS}, for the predictors {names}")

    def _name(self) -> str | None:
        for flags in ("", "i"):
            for name in sorted(self.predictors, key=len, reverse=True):
                if self._take(rf"(?{flags}:{re.escape(name)})(?=\s*(?:$|[,+:^*)]))"):
                    return name
        return None

    def terms(self) -> Iterator[Term]:
        while True:
            before = self.rest
            is_name, self.rest = self._name(), before
            if not is_name and self._take(r"linear\b"):
                yield from ((plain(name, allowed),) for name, allowed in self.bases.ranges.items())
            elif is_name or not self._take(r"constant\b|1\b"):
                term = (self._factor(), *((self._factor(),) if self._take("[:*]") else ()))
                if len(term) == 2 and term[0].predictor == term[1].predictor:
                    raise MdlselError(
                        f"{self.option}: an interaction needs two different predictors; for a square, use ^2"
                    )
                yield term
            if not self.rest:
                return
            self._need("[,+]")

    def _argument(self) -> Factor:
        log = False
        if (name := self._name()) is None:
            self._need(r"(?:log|ln)\(")
            name, log = self._name() or self._need("(?!)")[0], True
            self._need(r"\)")
        return plain(name, self.bases.ranges[name])._replace(log=log)

    def _factor(self) -> Factor:
        before = self.rest
        is_name, self.rest = self._name(), before
        call = None if is_name else self._take(r"(poly|spline|category)\(")
        factor = argument = self._argument()
        if call and call[1] == "category":
            self._need(r"\)")
            factor = factor if factor.form == "category" else factor._replace(form="category", size=0)
        elif call:
            size = int(self._need(r",\s*([1-9]\d{0,2})\s*\)")[1])
            factor = factor._replace(form="spline" if call[1] == "spline" and size > 1 else "power", size=size)
        elif self._take(r"\^|\*\*"):
            factor = factor._replace(form="power", size=int(self._need(r"[1-9]\d{0,2}\b")[0]))
        self._check(factor, argument)
        return factor

    def _check(self, factor: Factor, argument: Factor) -> None:
        values, name = self.predictors[factor.predictor], shown(factor.predictor)
        if isinstance(values, Labels):
            if factor != argument or factor.log:
                raise MdlselError(f"{self.option}: {name} is text, so it has no powers, logarithm or spline")
        elif factor.log and (factor.form == "category" or np.min(values) <= 0):
            raise MdlselError(f"{self.option}: the logarithm of {name} needs positive numbers")
        if factor.form == "category" and len(np.unique(as_labels(values).codes)) > MOST_LEVELS:
            raise MdlselError(f"{self.option}: {name} has over {MOST_LEVELS} categories")
        if not self.bases.exists(factor):
            distinct = counted(self.bases.ranges[factor.predictor].distinct, "distinct value")
            raise MdlselError(f"{self.option}: the {distinct} of {name} can't determine {shown(str(factor))}")
