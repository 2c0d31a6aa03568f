"""A job over all the samples of some files, to the exit code."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice
from typing import Any

import click

from mdlsel.batch.files import tasks_of, told_once
from mdlsel.batch.job import Job, Origin
from mdlsel.batch.plan import Request
from mdlsel.batch.task import Form, Output, Task, View, perform
from mdlsel.batch.workers import ClusterLost, Workers, usable_cores
from mdlsel.cli import DONE, FAILED, POOR, complain, drop_output
from mdlsel.cli.printing import print_outputs
from mdlsel.cli.progress import Progress
from mdlsel.engine.lineup import lineup
from mdlsel.messages import MdlselError
from mdlsel.report.text import title_of
from mdlsel.tables.options import ReadOptions

#: From this many samples on, each gets a row instead of a report.
_MANY = 5
_PLOT_FORMS = ("png", "svg", "pdf")


@dataclass
class Run:
    job: Job
    request: Request
    options: ReadOptions
    files: tuple[str, ...]
    as_json: bool
    as_csv: bool
    brief: bool | None
    save: str | None
    plot: str | None
    jobs: int | None
    scheduler: str | None
    _status: int = DONE
    _origins: list[Origin] = field(default_factory=list)
    _entries: list[tuple[Origin, Any]] = field(default_factory=list)
    _pictures: dict[str, str] = field(default_factory=dict)

    def finish(self) -> int:
        self._check()
        try:
            with Workers(self.jobs or usable_cores(), self.scheduler) as workers, Progress() as progress:
                tasks = self._tasks(workers, progress)
                first = list(islice(tasks, _MANY))
                view = View(self._form(len(first)), bool(self.save), self.plot and _extension(self.plot))
                tasks = chain(first, tasks) if self.as_json else told_once(chain(first, tasks))
                outputs = workers.map(partial(perform, self.job, view), tasks, _lost)
                print_outputs(view.form, self._kept(outputs, progress), self._origins, len(self.files) > 1)
        except BrokenPipeError:
            drop_output()
            # A gate that was cut short has not passed, and neither has a run whose files were not written.
            return self._status or (FAILED if self.job.gate or self.save or self.plot else DONE)
        except ClusterLost as error:
            waiting = title_of(*self._origins[progress.done]) if progress.done < len(self._origins) else "the next file"
            raise MdlselError(f"{error}; there are no results from {waiting} on") from None
        if afterword := self.job.afterword(self._origins):
            click.echo(f"Note: {afterword}", err=True)
        if self._pictures:
            click.echo(f"Note: each sample has a picture of its own, such as {min(self._pictures.values())}", err=True)
        if self.save and self._entries:
            from mdlsel.store import write

            write(self.save, self._entries, self.request.by)
        return self._status

    def _check(self) -> None:
        """Refuse now what would otherwise fail after the work, or once for every sample."""
        if self.as_json and self.as_csv:
            raise MdlselError("--json and --csv are two forms of the output: use one")
        if self.files.count("-") > 1:
            raise MdlselError("standard input can be read only once")
        if self.plot and _extension(self.plot) not in _PLOT_FORMS:
            raise MdlselError(f"--plot takes a file that ends in .png, .svg or .pdf, not {self.plot!r}")
        if self.plot:
            from mdlsel.report.plot.canvas import check_plotting

            check_plotting()
        if not self.request.aligned:
            lineup(self.job.settings.families)
        for target in filter(None, (self.save, self.plot)):
            if not os.path.isdir(os.path.dirname(target) or "."):
                raise MdlselError(f"{target} can't be written: its folder does not exist")
            if os.path.realpath(target) in map(os.path.realpath, self.files):
                raise MdlselError(f"{target} is being read, so it can't be written")

    def _form(self, samples: int) -> Form:
        if self.as_json:
            return "json"
        if self.as_csv or self.job.tabular:
            return "csv"
        return "brief" if (samples >= _MANY if self.brief is None else self.brief) else "text"

    def _tasks(self, workers: Workers, progress: Progress) -> Iterator[Task]:
        if self.job.stands_alone:
            self._origins.append(Origin())
            yield Task(Origin())
        for done, source in enumerate(self.files, 1):
            tasks = tasks_of(source, self.request, self.options, workers, partial(progress.reading, source))
            self._origins += [task.origin for task in tasks]
            progress.expect(len(self._origins) * len(self.files) // done)
            tasks.reverse()
            while tasks:  # so that the rows of a finished sample can be freed
                yield tasks.pop()

    def _kept(self, outputs: Iterator[Output], progress: Progress) -> Iterator[Output]:
        """The outputs, once their errors, verdicts, models and pictures have been taken care of."""
        for output in outputs:
            with progress.paused():
                if output.error:
                    click.echo(output.trace, err=True, nl=False)
                    complain(": ".join(filter(None, [_place(output), output.error])))
                self._status = max(self._status, FAILED if output.error else POOR if output.fails else DONE)
                if output.entry is not None:
                    named = {part: name for part in ("weights", "event") if (name := getattr(self.request, part))}
                    output.entry["details"] |= named
                    self._entries.append((output.origin, output.entry))
                if self.plot and output.picture:
                    self._write_picture(self.plot, output.origin, output.picture)
                yield output

    def _write_picture(self, target: str, origin: Origin, picture: bytes) -> None:
        """With several samples, each one's name goes before the extension."""
        from mdlsel.tables.writing import replacing

        if len(self._origins) > 1:
            stem, extension = os.path.splitext(target)
            source = os.path.splitext(os.path.basename(origin.source or ""))[0] if len(self.files) > 1 else None
            name = re.sub(r"\W+", "-", "-".join(filter(None, [source, origin.column, origin.group])))[:48].strip("-")
            if not name or name.casefold() in self._pictures:
                name += f".{len(self._pictures) + 1}"
            target = self._pictures[name.casefold()] = f"{stem}-{name}{extension}"
        with replacing(target) as file:
            file.write(picture)


def _place(output: Output) -> str:
    """The sample's title, less the column where the message names it."""
    source, column, group = output.origin
    return title_of(source, None if f"column {column!r}" in str(output.error) else column, group)


def _extension(path: str) -> str:
    return os.path.splitext(path)[1][1:].lower()


def _lost(task: Task) -> Output:
    return Output(task.origin, error="the worker died twice on this sample, perhaps for want of memory")
