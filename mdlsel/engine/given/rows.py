"""From the columns that a user names to the complete rows of a regression, and to the laws that suit them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mdlsel.arrays import Array, ignoring_overflow
from mdlsel.conditional.formula import MOST_LEVELS
from mdlsel.conditional.laws import LAWS, Law
from mdlsel.conditional.rows import Response, Rows, Values, absent, subset
from mdlsel.engine.inputs import Columns
from mdlsel.engine.settings import MODEL_0
from mdlsel.families.family import Family
from mdlsel.families.spec import parse_family
from mdlsel.messages import MdlselError, Note, counted
from mdlsel.sample.lattice import Lattice, find_lattice, witnesses
from mdlsel.sample.sample import UNLIMITED
from mdlsel.tables.table import Labels, shown
from mdlsel.tables.values import label_of

FEWEST_ROWS = 5
MOST_PREDICTORS = 100
_BINARY_NAMES = ("bernoulli", "binary", "logit")


class Prepared(NamedTuple):
    rows: Rows
    missing: int
    #: Whether the values are whole numbers at a step of 1 or more.
    whole: bool
    notes: list[Note]


def named_laws(specs: Sequence[str | Family]) -> list[Law]:
    """The laws that -f names. None at all means every law that suits the response."""
    found: dict[str, Law] = {}
    for spec in specs:
        word = spec.strip().lower() if isinstance(spec, str) else None
        if word in ("all", "counts"):
            laws = [law for law in LAWS.values() if word == "all" or (law.family.discrete and not law.binary)]
        elif word in _BINARY_NAMES:
            laws = [LAWS["bernoulli"]]
        else:
            laws = [] if word == MODEL_0 else [_law_of(spec)]
        found |= {law.title: law for law in laws}
    return list(found.values())


def _law_of(spec: str | Family) -> Law:
    choices = f"with --given, -f takes {', '.join(LAWS)}"
    try:
        family = parse_family(spec) if isinstance(spec, str) else spec
    except MdlselError as error:
        raise MdlselError(f"{choices}: {error}") from None
    name, fixed = (family.parent or family).name, dict(family.fixed)
    if name == "exponential" and not fixed:
        name, fixed = "gamma", {"shape": 1.0}
    if name not in LAWS:
        hint = "; for logistic regression, name bernoulli" if name in ("logistic", "binomial") else ""
        raise MdlselError(f"{choices}, not {name}{hint}")
    law, channels = LAWS[name], {}
    for channel, shape in enumerate(law.shapes, 1):
        if shape.name in fixed:
            channels[channel] = math.log(fixed.pop(shape.name)) / shape.power
    if fixed:
        raise MdlselError(f"with --given, the {next(iter(fixed))} of {name} follows the predictors and can't be set")
    return replace(law, fixed=channels) if channels else law


def objection(law: Law, data: Prepared) -> str | None:
    """Why the law can't describe this response, if it can't."""
    response = data.rows.response
    observed = response.y[~response.censored]
    lowest = min(observed.min(initial=np.inf), response.high.min())
    highest = max(observed.max(initial=-np.inf), response.low.max())
    if law.binary:
        return (
            None
            if data.whole and np.isin(response.y, (0, 1)).all() and not response.any_censored
            else "the response is not binary"
        )
    if response.labels:
        return "the response is binary"
    if law.family.discrete and not data.whole:
        return "values are not whole numbers at a resolution of 1 or more"
    if law.link == "logit" and (lowest < 0 or highest > 1):
        return "values lie outside [0, 1]"
    if law.link == "log" and lowest < 0:
        return "values are negative"
    if law.link != "identity" and (response.high.min() <= 0 or (law.link == "logit" and response.low.max() >= 1)):
        return "values lie on the edge of its support, at a resolution of 0"
    return None


def prepare(columns: Columns, named: Sequence[Law]) -> Prepared:
    """Leave out incomplete rows and useless predictors, settle the resolution, and sort by the response."""
    reading, notes = columns.reading, []
    for option, used in (
        ("truncate", reading.truncate != UNLIMITED),
        ("bounds", reading.bounds != UNLIMITED),
        ("serial", reading.serial),
    ):
        if used:
            raise MdlselError(f"--{option} is not available with --given")
    if columns.response in columns.names:
        raise MdlselError(f"{shown(str(columns.response))} is the response, so it can't be among --given too")
    if not 0 < len(columns.names) <= MOST_PREDICTORS:
        raise MdlselError(f"--given takes 1 to {MOST_PREDICTORS} predictors, not {len(columns.names)}")
    target = columns.ends[0] if columns.ends else columns.values[str(columns.response)]
    weights = np.ones(len(absent(target))) if columns.weights is None else columns.weights
    gaps = {name: absent(columns.values[name]) for name in columns.names}
    for name in [name for name, gap in gaps.items() if gap.all() and len(gap)]:
        raise MdlselError(f"the predictor {shown(name)} is empty in every row")
    incomplete = np.logical_or.reduce([absent(target), np.isnan(weights), *gaps.values()])
    kept = np.flatnonzero(~incomplete & (weights > 0))
    if missing := int(incomplete.sum()):
        worst = max(gaps, key=lambda name: gaps[name].sum())
        cause = f"; {shown(worst)} is empty in {gaps[worst].sum():,}" if gaps[worst].any() else ""
        notes.append(Note("missing", f"left out {counted(missing, 'row')} with an empty cell{cause}"))
    if (n := float(weights[kept].sum())) < FEWEST_ROWS:
        hint = "" if columns.weights is None else " (weights count as numbers of rows)"
        raise MdlselError(f"too few rows: {counted(n, 'complete row')}, and {FEWEST_ROWS} are needed{hint}")
    if n > 1e15:
        raise MdlselError("the weights add up to over 1e15 rows")
    response, whole = _response(columns, subset(target, kept), kept, weights[kept], named, notes)
    order = np.argsort(response.y, kind="stable")
    predictors = {name: subset(columns.values[name], kept[order]) for name in columns.names}
    useful = {name: values for name, values in predictors.items() if _is_useful(name, values, n, notes)}
    return Prepared(Rows(replace(response.take(order), name=str(columns.response)), useful), missing, whole, notes)


def _is_useful(name: str, values: Values, n: float, notes: list[Note]) -> bool:
    if isinstance(values, Labels):
        levels = len(np.unique(values.codes))
        if levels > min(MOST_LEVELS, max(n / 2, 2)):
            notes.append(
                Note(
                    "predictor",
                    f"{shown(name)} was left out: {levels:,} categories are too many for {counted(n, 'row')} "
                    f"(the limit is half the rows, and {MOST_LEVELS})",
                )
            )
            return False
        constant = levels == 1
    else:
        _check_size(values, f"the predictor {shown(name)}")
        constant = values.min() == values.max()
    if constant:
        notes.append(Note("predictor", f"{shown(name)} was left out: it is constant"))
    return not constant


def _check_size(values: Array, what: str) -> None:
    if (size := np.abs(values).max()) and not 1e-100 < size < 1e100:
        raise MdlselError(f"{what} is of the order of {size:.0e}; with --given, rescale it to between 1e-100 and 1e100")


@ignoring_overflow()
def _response(
    columns: Columns, values: Values, kept: Array, w: Array, named: Sequence[Law], notes: list[Note]
) -> tuple[Response, bool]:
    labels = None
    if isinstance(values, Labels):
        values, labels = _classes(values)
    low, high = (end[kept] for end in columns.ends) if columns.ends else (values, values)
    censored = low < high
    if np.isinf(low).all() or np.isinf(high).all():
        raise MdlselError("every row is censored on the same side, so the data don't say where the values lie")
    y = np.where(censored, np.where(np.isinf(low), high, low) / 2 + np.where(np.isinf(high), low, high) / 2, low)
    _check_size(y, "the response")
    distinct = np.unique(y[~censored])
    if y.min() == y.max():
        raise MdlselError(f"the response is {y[0]:.15g} in every row, so there is nothing to explain")
    two_valued = len(distinct) == 2 and not censored.any()
    if (
        two_valued
        and not labels
        and (any(law.binary for law in named) if named else w.sum() >= 10 or list(distinct) == [0, 1])
    ):
        y, labels = (y == distinct[1]).astype(float), (label_of(distinct[0]), label_of(distinct[1]))
    if labels:
        return Response(y, y - 0.5, y + 0.5, w, censored, 1.0, labels), True
    lattice, stated = find_lattice(witnesses(distinct, w.sum()), w.sum()), columns.reading.resolution
    if stated is not None and stated > lattice.step * (1 + 1e-9):
        y, lattice = np.where(censored, y, np.floor(y / stated + 0.5 + 1e-9) * stated), Lattice(stated)
        notes.append(Note("rounded", f"the values were rounded to multiples of {stated:g}"))
        if y.min() == y.max():
            raise MdlselError(f"at a resolution of {stated:g} the response is the same in every row")
    step = lattice.step if stated is None else stated
    whole = step >= 1 and float(step).is_integer() and bool((y[~censored] % 1 == 0).all())
    return Response(
        y, np.where(censored, low, y - step / 2), np.where(censored, high, y + step / 2), w, censored, step
    ), whole


def _classes(labels: Labels) -> tuple[Array, tuple[str, str]]:
    """The later label of the alphabet is 1, as 'yes' and 'true' are."""
    codes = sorted(np.unique(labels.codes), key=lambda code: labels.names[code].casefold())
    names = [labels.names[code] for code in codes]
    if len(names) != 2:
        listed = ", ".join(map(shown, names[:4])) + (", ..." if len(names) > 4 else "")
        raise MdlselError(f"a response of text needs exactly two labels, and this one has {len(names):,}: {listed}")
    return (labels.codes == codes[1]).astype(float), (names[0], names[1])
