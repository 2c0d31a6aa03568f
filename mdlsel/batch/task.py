"""One sample's work, from its rows to all that will be printed or written about it."""

from __future__ import annotations

import traceback
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from mdlsel.batch.job import Job, Origin
from mdlsel.engine.inputs import Columns, Reading
from mdlsel.messages import MdlselError, Note
from mdlsel.report.records import json_line
from mdlsel.report.text import bold, notes_block, paragraph, printable, title_of
from mdlsel.sample.summary import Collector

Form = Literal["text", "brief", "json", "csv"]


@dataclass(frozen=True)
class View:
    """The renderings that were asked for."""

    form: Form = "text"
    save: bool = False
    #: 'png', 'svg' or 'pdf'.
    plot: str | None = None


@dataclass(frozen=True)
class Task:
    """A sample, or the reason why it can't be analysed."""

    origin: Origin
    rows: Collector | Columns | None = None
    reading: Reading = field(default_factory=Reading)
    #: What reading the file had to say.
    notes: tuple[Note, ...] = ()
    error: str | None = None


@dataclass(frozen=True)
class Output:
    origin: Origin
    #: A line of JSON, a report, the cells of a brief row, or the columns of a table.
    body: Any = None
    notes: tuple[Note, ...] = ()
    fails: bool = False
    entry: Any = None
    picture: bytes | None = None
    error: str | None = None
    #: The traceback of a fault in mdlsel itself.
    trace: str = ""


def perform(job: Job, view: View, task: Task) -> Output:
    if task.error:
        return Output(task.origin, error=task.error)
    try:
        data = task.reading.sample(task.rows.finish()) if isinstance(task.rows, Collector) else task.rows
        return _rendered(job, view, task, job.analyse(data, task.origin))
    except MdlselError as error:
        return Output(task.origin, error=str(error))
    except MemoryError:
        return Output(task.origin, error="there is not enough memory")
    except Exception as error:  # a bug that one sample meets must not cost the others their results
        return Output(task.origin, error=f"internal error: {error!r}", trace=traceback.format_exc())


def _rendered(job: Job, view: View, task: Task, result: Any) -> Output:
    notes, title = (*result.notes, *task.notes), title_of(*task.origin)
    body: Any
    if view.form == "json":
        record = result.record()
        body = json_line(task.origin._asdict(), record | {"notes": [note._asdict() for note in notes]})
    elif view.form == "text":
        heading = bold(paragraph(printable(title))) + "\n" if title else ""
        body = heading + "\n\n".join(block for block in (*job.show(result), notes_block(notes)) if block)
    else:
        body = job.brief(result) if view.form == "brief" else job.table(result)
    output = Output(task.origin, body, notes, job.fails(result), job.keep(result) if view.save else None)
    return replace(output, picture=job.draw(result, title, view.plot)) if view.plot else output
