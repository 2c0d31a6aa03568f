"""Which columns of a table make samples, and why the others don't."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace

import numpy as np

from mdlsel.arrays import Array
from mdlsel.engine.inputs import Reading, check_together
from mdlsel.messages import MdlselError
from mdlsel.tables.table import Table, shown

KIND_REASONS = {"text": "it holds text", "date": "it holds dates or times", "empty": "it is empty"}
MIXED = "it mixes numbers with text"
_KEY_NAME = re.compile(
    r"(?i:|id|idx|index|no\.?|nr|#|row[ _.]?(names?|num(ber)?)?|unnamed: 0|__index_level_\d+__|.*[ _.]id)|.*[a-z]I[dD]"
)


@dataclass(frozen=True)
class Request:
    """The columns that the user named, by their part."""

    columns: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    by: str | None = None
    weights: str | None = None
    event: str | None = None
    interval: tuple[str, ...] = ()
    given: tuple[str, ...] = ()
    joint: tuple[str, ...] = ()
    reading: Reading = field(default_factory=Reading)
    #: Whether a column that may have been meant as numbers is an error, where otherwise it would be left out.
    strict: bool = False
    #: Columns by their part, which are used where a table has them and the user named no other.
    usual: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for part in ("by", "weights", "event"):
            if getattr(self, part) == "":  # as from a shell variable that is not set
                raise MdlselError(f"--{part} takes the name of a column")
        parts = {name: bool(getattr(self, name)) for name in ("weights", "event", "interval", "given", "joint")}
        check_together(**parts, serial=self.reading.serial)
        if len(self.interval) not in (0, 2):
            raise MdlselError("--interval takes the names of two columns: LEFT,RIGHT")
        if len(self.joint) == 1:
            raise MdlselError("--joint takes the names of two or more columns")
        if self.columns and (self.interval or self.joint):
            raise MdlselError(f"--{'interval' if self.interval else 'joint'} names its own columns: leave out --column")

    @property
    def aligned(self) -> bool:
        """Whether the analysis needs whole rows rather than a summary."""
        return bool(self.given or self.joint)

    @property
    def default(self) -> bool:
        """Whether mdlsel picks the columns."""
        return not (self.columns or self.interval or self.joint)

    @property
    def helpers(self) -> list[str]:
        """The columns that every sample depends on."""
        single = [name for name in (self.by, self.weights, self.event) if name is not None]
        return [*single, *self.interval, *self.given, *self.joint]


@dataclass(frozen=True)
class Plan:
    """A request as it applies to one table, with the names that the table has."""

    request: Request
    #: The name of each sample's column. Under --interval and --joint there is one, made of several names.
    targets: tuple[str, ...]
    numbers: tuple[str, ...]
    labels: tuple[str, ...]
    #: Reasons, by column.
    left_out: dict[str, str]
    unknown: dict[str, str]


def make_plan(table: Table, asked: Request) -> Plan:
    single = {part: table.find(name) for part in ("by", "weights", "event") if (name := getattr(asked, part))}
    present = {column.name for column in table.columns}
    single = {part: name for part, name in asked.usual.items() if name in present} | single
    several = {part: tuple(map(table.find, getattr(asked, part))) for part in ("exclude", "interval", "given", "joint")}
    request = replace(asked, **single, **several)  # type: ignore[arg-type]
    helpers, kinds = request.helpers, {column.name: column.kind for column in table.columns}
    if twice := next((name for name in helpers if helpers.count(name) > 1), None):
        raise MdlselError(f"column {shown(twice)} is named twice, and can play only one part")
    targets, left_out, unknown = [], {}, {}
    for name in request.columns:
        try:
            found = table.find(name)
            if found in helpers or found in request.exclude:
                raise MdlselError(f"column {shown(found)} is named by another option too, so it can't be fitted")
            targets.append(found)
        except MdlselError as error:
            targets.append(name)
            unknown[name] = str(error)
    for name, kind in kinds.items() if request.default else ():
        if name in request.exclude:
            left_out[name] = "--exclude names it"
        elif name not in helpers and kind in ("text", "date"):
            left_out[name] = MIXED if name in table.mixed else KIND_REASONS[kind]
        elif name not in helpers:
            targets.append(name)  # one that is empty so far may hold numbers further down
    read = [name for name in targets if name not in unknown]
    texts = [name for name in (*read, *request.given) if request.given and kinds[name] == "text"]
    numbers = [name for name in (*read, *helpers) if name != request.by and name not in texts]
    if composite := request.interval or request.joint:
        targets = [",".join(composite)]
    labels = (*texts, *([request.by] if request.by else []))
    return Plan(request, tuple(dict.fromkeys(targets)), tuple(dict.fromkeys(numbers)), labels, left_out, unknown)


@dataclass
class Counting:
    """Evidence that a column numbers its rows instead of measuring them."""

    possible: bool = True
    ascending: bool = True
    rows: int = 0
    low: float = np.inf
    high: float = -np.inf

    def add(self, values: Array) -> None:
        if not (self.possible and len(values)):
            return
        # Ties are sought in the first batch only: a column without any would be sorted to its end.
        whole = (values == np.floor(values)).all()
        self.possible = bool(whole and (self.rows or np.diff(np.sort(values)).all()))
        if self.possible:
            self.merge(Counting(True, bool((np.diff(values) > 0).all()), len(values), values.min(), values.max()))

    def merge(self, later: Counting) -> None:
        self.possible &= later.possible
        self.ascending &= later.ascending and later.low > self.high
        self.rows += later.rows
        self.low, self.high = min(self.low, later.low), max(self.high, later.high)

    def reason(self, name: str) -> str | None:
        if not self.possible or self.rows < 3:
            return None
        if self.high - self.low + 1 == self.rows and (self.ascending or self.rows >= 12):
            return f"it holds row numbers ({self.low:.0f} to {self.high:.0f}, each once)"
        return "its name and its distinct whole numbers mark it as a key" if _KEY_NAME.fullmatch(name) else None
