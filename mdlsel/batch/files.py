"""Files to tasks: one for each column and group, in the order of the input."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import NoReturn

from mdlsel.batch.correlation import correlation_notes
from mdlsel.batch.gather import Gathered, gather_part, joined
from mdlsel.batch.job import Origin
from mdlsel.batch.plan import KIND_REASONS, MIXED, Request, make_plan
from mdlsel.batch.task import Task
from mdlsel.batch.workers import Workers
from mdlsel.engine.inputs import Columns
from mdlsel.messages import MdlselError, Note, counted
from mdlsel.sample.summary import Collector
from mdlsel.tables import ReadOptions, open_table
from mdlsel.tables.table import Labels, shown

#: With more columns left out than this, only a file's first sample names them.
_REPEATED_NOTES = 20
_LEFT_OUT = "left-out"


def tasks_of(
    source: str, request: Request, options: ReadOptions, workers: Workers, advance: Callable[[float | None], None]
) -> list[Task]:
    """Read a file once. `advance` is told the share that has been read, or None for a pipe."""
    try:
        return list(_tasks(source, _gather(source, request, options, workers, advance)))
    except MdlselError as error:
        return [Task(Origin(source), error=str(error))]


def told_once(tasks: Iterable[Task]) -> Iterator[Task]:
    """The tasks, of which only the first of each file names the columns that were left out."""
    told = set()
    for task in tasks:
        if task.origin.source in told:
            yield replace(task, notes=tuple(note for note in task.notes if note.code != _LEFT_OUT))
        else:
            told |= set() if task.error else {task.origin.source}
            yield task


def _gather(
    source: str, request: Request, options: ReadOptions, workers: Workers, advance: Callable[[float | None], None]
) -> Gathered:
    with open_table(source, options) as table:
        gathered = Gathered(plan := make_plan(table, request))
        if not (plan.numbers or plan.labels):
            return gathered
        # The cut into parts depends on the file alone, so the number of workers changes no result.
        parts = [] if request.aligned else table.parts()
        if len(parts) < 2:
            gathered.read(table, lambda: advance(table.progress()))
            return gathered
        gathered.notes = {name: list(table.notes) for name in plan.targets}
        for done, result in enumerate(workers.map(partial(gather_part, plan), parts, _part_lost), 1):
            gathered.merge(*result)
            advance(done / len(parts))
        return gathered


def _part_lost(part: object) -> NoReturn:
    raise MdlselError("the worker that was reading a part of the file died")


def _tasks(source: str, gathered: Gathered) -> Iterator[Task]:
    plan, request = gathered.plan, gathered.plan.request
    left_out = _left_out(gathered)
    targets = [name for name in plan.targets if name not in left_out]
    if not targets:
        reasons = "; ".join(f"{shown(name)}: {reason}" for name, reason in list(left_out.items())[:5])
        more = f"; and {len(left_out) - 5:,} more" if len(left_out) > 5 else ""
        hint = "; name one with --column" if set(left_out.values()) - set(KIND_REASONS.values()) else ""
        raise MdlselError("there is no column of numbers to fit" + (f" ({reasons}{more}){hint}" if reasons else ""))
    for name, reason in list(left_out.items()) if request.strict else ():
        # A delimiter at the end of each line makes an empty column without a name.
        if reason == MIXED or (reason == KIND_REASONS["empty"] and not re.fullmatch(r"column\d+", name)):
            del left_out[name]
            yield Task(Origin(source, name), error=f"{reason}, so it can't be checked; mend it, or --exclude it")
    dropped = [Note(_LEFT_OUT, f"column {shown(name)} was left out: {reason}") for name, reason in left_out.items()]
    shared = []
    if gathered.ungrouped:
        rows = counted(gathered.ungrouped, "row")
        shared.append(Note("no-group", f"left out for having no value in {shown(request.by or '')}: {rows}"))
    head = {name: gathered.head[name] for name in targets if name in gathered.head and not request.aligned}
    links = correlation_notes(head, gathered.head.get(request.by) if request.by else None)
    for target in targets:
        error = plan.unknown.get(target) or gathered.errors.get(target)
        if error or not gathered.groups:
            yield Task(Origin(source, target), error=error or f"no row has a value in {shown(request.by or '')}")
            continue
        notes = (*gathered.notes[target], *shared, *([links[target]] if target in links else []))
        for group in gathered.groups:
            task = Task(Origin(source, target, group), reading=request.reading, notes=(*notes, *dropped))
            dropped = dropped if len(dropped) <= _REPEATED_NOTES else []
            if not request.aligned:
                yield replace(task, rows=gathered.collectors.pop((target, group), None) or Collector())
            elif group in gathered.rows:
                yield replace(task, rows=_columns(gathered, target, group))
            else:
                yield replace(task, error="there are no rows to fit")


def _left_out(gathered: Gathered) -> dict[str, str]:
    """The plan's reasons, and those that only the whole column shows."""
    reasons = dict(gathered.plan.left_out)
    # Consecutive whole numbers are the values in a table of frequencies, and where there is nothing else to number.
    may_count = len(gathered.kinds) > 1 and not gathered.plan.request.weights
    for name in gathered.plan.targets if gathered.plan.request.default else ():
        if gathered.kinds[name] != "number":
            reasons[name] = KIND_REASONS[gathered.kinds[name]]
        elif may_count and name not in gathered.errors and name in gathered.counting:
            reason = gathered.counting[name].reason(name)
            reasons |= {name: reason} if reason else {}
    return {name: reasons[name] for name in gathered.kinds or reasons if name in reasons}


def _columns(gathered: Gathered, target: str, group: str | None) -> Columns:
    request = gathered.plan.request
    rows = joined(gathered.rows[group])
    gathered.rows[group] = [rows]
    names = request.given or request.joint
    values = {name: gathered.labelled(name, rows[name]) for name in names}
    weights = rows[request.weights] if request.weights else None
    if request.joint:
        return Columns(values, names, None, weights, None, request.reading)
    low, high, _ = gathered.cells(rows, target)
    response = gathered.labelled(target, rows.get(target, low))
    if isinstance(response, Labels) and high is not None:
        raise MdlselError(f"column {shown(target)} holds text, so it can't be censored")
    ends = None if high is None else (low, high)
    return Columns({target: response} | values, names, target, weights, ends, request.reading)
