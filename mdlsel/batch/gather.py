"""One pass over a table: its rows go to a collector for each column and group."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from mdlsel.arrays import Array
from mdlsel.batch.plan import Counting, Plan
from mdlsel.engine.inputs import check_events, check_values, check_weights, event_ends, interval_ends
from mdlsel.messages import MdlselError, Note
from mdlsel.sample.summary import BATCH_ROWS, Collector, Summary
from mdlsel.tables.options import MAX_GROUPS
from mdlsel.tables.table import Batch, CellError, Kind, Labels, Part, Table, shown

#: Values that may wait unsorted, over all columns and groups, and the fewest that one sample gets of them.
_WAITING_VALUES = 1 << 23
_FEWEST_WAITING = 1 << 15
_HEAD_ROWS = 2000

#: Columns by name. One of text holds codes.
Rows = dict[str, Array]
Key = tuple[str, str | None]


@dataclass
class Gathered:
    """What a pass over a table, or over a part of one, has kept. Those of consecutive parts merge."""

    plan: Plan
    collectors: dict[Key, Collector] = field(default_factory=dict)
    #: Whole rows by group, where the analysis needs them.
    rows: dict[str | None, list[Rows]] = field(default_factory=dict)
    #: The code of each name, in order of appearance, for each column of text.
    codes: dict[str, dict[str, int]] = field(default_factory=dict)
    counting: dict[str, Counting] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)
    kinds: dict[str, Kind] = field(default_factory=dict)
    notes: dict[str, list[Note]] = field(default_factory=dict)
    head: Rows = field(default_factory=dict)
    ungrouped: int = 0

    @property
    def groups(self) -> list[str | None]:
        by = self.plan.request.by
        return [None] if by is None else list(self.codes.get(by, ()))

    def read(self, table: Table, advance: Callable[[], None] = lambda: None) -> None:
        """Take in every row. A fault in one target is kept in `errors`; any other is raised."""
        plan, waiting, values = self.plan, [], 0
        for batch in table.batches(plan.numbers, plan.labels):
            self._take_errors(table)
            waiting.append(self._checked(batch))
            self.head = self.head or {name: column[:_HEAD_ROWS].copy() for name, column in waiting[0].items()}
            values += batch.rows * len(waiting[-1])
            # Rows are dealt to their groups in bulk, or each batch would cost a call for every group.
            if plan.request.by is None or values >= _WAITING_VALUES // 2:
                self._deal(waiting)
                values = 0
            advance()
        self._deal(waiting)
        self._take_errors(table)
        self.kinds = {column.name: column.kind for column in table.columns}
        own = {note for notes in table.column_notes.values() for note in notes}
        common = [note for note in table.notes if note not in own]
        common += [note for name in plan.request.helpers for note in table.column_notes.get(name, ())]
        self.notes = {name: common + table.column_notes.get(name, []) for name in plan.targets}

    def merge(self, later: Gathered, summaries: dict[Key, Summary]) -> None:
        """Take in what `gather_part` returned."""
        for name, codes in later.codes.items():
            self._encode(name, list(codes))
        self.errors = later.errors | self.errors
        for key, summary in summaries.items():
            self._collector(key).add_summary(summary)
        for name, counting in later.counting.items():
            self.counting.setdefault(name, Counting()).merge(counting)
        self.kinds = later.kinds | {name: kind for name, kind in self.kinds.items() if kind != "empty"}
        for name, notes in later.notes.items():
            known = self.notes.setdefault(name, [])
            known += [note for note in notes if all(note.code != other.code for other in known)]
        self.head = self.head or later.head
        self.ungrouped += later.ungrouped

    def cells(self, rows: Rows, target: str) -> tuple[Array, Array | None, Array | None]:
        """A target's values or low ends, its high ends if it is censored, and the weights."""
        request = self.plan.request
        weights = rows[request.weights] if request.weights else None
        if request.interval:
            return rows[request.interval[0]], rows[request.interval[1]], weights
        if request.event:
            return *event_ends(rows[target], rows[request.event]), weights
        return rows[target], None, weights

    def _take_errors(self, table: Table) -> None:
        for name, error in table.errors.items():
            if name in self.plan.request.helpers:
                raise error
            self.errors.setdefault(name, str(error))

    def _checked(self, batch: Batch) -> Rows:
        request, rows = self.plan.request, {}
        checks = {request.weights: check_weights, request.event: check_events}
        for name, values in batch.numbers.items():
            try:
                if name in request.interval[:1]:
                    right = request.interval[1]
                    rows[name], rows[right] = interval_ends(values, batch.numbers[right])
                elif name not in request.interval and name not in self.errors:
                    rows[name] = checks.get(name, check_values)(values)
                    if request.default and name not in request.helpers:
                        self.counting.setdefault(name, Counting()).add(values)
            except CellError as error:
                self.errors[name] = f"{batch.where(error.row)}, column {shown(name)}: {error}"
                if name in request.helpers:
                    raise MdlselError(self.errors[name]) from None
        for name, labels in batch.labels.items():
            rows[name] = self._encode(name, labels.names)[labels.codes]
        return rows

    def _encode(self, column: str, names: list[str]) -> Array:
        """The codes of these names in the whole table, and after them the code of a missing cell."""
        known = self.codes.setdefault(column, {})
        codes = [known.setdefault(name, len(known)) for name in names]
        if column == self.plan.request.by and len(known) > MAX_GROUPS:
            raise MdlselError(f"column {shown(column)} has more than the limit of {MAX_GROUPS:,} groups")
        return np.array([*codes, -1], np.int32)

    def _deal(self, waiting: list[Rows]) -> None:
        """Hand the waiting rows to their samples, and empty the list."""
        if not waiting:
            return
        for group, rows in self._grouped(waiting):
            if self.plan.request.aligned:
                self.rows.setdefault(group, []).append(rows)
                continue
            for target in self.plan.targets:
                if target not in self.errors and (target in rows or self.plan.request.interval):
                    try:
                        self._collector((target, group)).add(*self.cells(rows, target))
                    except MdlselError as error:
                        self.errors[target] = str(error)

    def _grouped(self, waiting: list[Rows]) -> Iterator[tuple[str | None, Rows]]:
        rows, by, groups = joined(waiting), self.plan.request.by, self.groups
        waiting.clear()
        if by is None:
            yield None, rows
            return
        codes = rows.pop(by)
        # numpy sorts 16-bit keys by radix, several times faster.
        order = np.argsort(codes.astype(np.int16) if len(groups) < 1 << 15 else codes, kind="stable")
        ends = np.bincount(codes + 1).cumsum().tolist()
        self.ungrouped += ends[0] if ends else 0
        for group, start, end in zip(groups, ends, ends[1:], strict=False):
            if end > start:
                yield group, {name: column[order[start:end]] for name, column in rows.items()}

    def _collector(self, key: Key) -> Collector:
        if key not in self.collectors:
            request = self.plan.request
            arrays = 1 + bool(request.weights) + bool(request.event or request.interval)
            groups = len(self.codes[request.by]) if request.by else 1
            share = _WAITING_VALUES // (len(self.plan.targets) * groups * arrays)
            self.collectors[key] = Collector(min(BATCH_ROWS, max(_FEWEST_WAITING, share)))
        return self.collectors[key]

    def labelled(self, name: str, column: Array) -> Array | Labels:
        """A column of whole rows as an analysis takes it. Labels keep only the names that occur."""
        if name not in self.codes:
            return column
        used, codes = np.unique(np.append(column, -1), return_inverse=True)
        names = list(self.codes[name])
        return Labels(codes[:-1] - 1, [names[code] for code in used[1:]])


def joined(pieces: list[Rows]) -> Rows:
    """Consecutive rows as one piece, less the columns that failed on the way."""
    if len(pieces) == 1:
        return dict(pieces[0])
    return {name: np.concatenate([piece[name] for piece in pieces]) for name in pieces[-1]}


def gather_part(plan: Plan, part: Part) -> tuple[Gathered, dict[Key, Summary]]:
    """Read one part of a large table, in a worker. Only summaries of bounded size travel back."""
    gathered, summaries = Gathered(plan), {}
    gathered.read(part.open())
    for key in list(gathered.collectors):
        try:
            summaries[key] = gathered.collectors.pop(key).finish().bounded()
        except MdlselError as error:
            gathered.errors.setdefault(key[0], str(error))
    return gathered, summaries
