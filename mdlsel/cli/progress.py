"""A progress bar on standard error, for a terminal only, and only once the work has turned out to be long."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

from mdlsel.report.text import printable

_PATIENCE, _REDRAW = 0.7, 0.1


class Progress:
    """It is drawn when told of progress, not by a thread: workers are forked, and a fork copies held locks."""

    def __init__(self) -> None:
        self._bar: Any = None
        self._due = time.monotonic() + _PATIENCE if sys.stderr.isatty() else float("inf")
        self._done = self._total = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._bar:
            self._bar.stop()

    def reading(self, source: str, share: float | None) -> None:
        self._draw(f"Reading {printable(source)[-30:]}", share)

    def expect(self, samples: int) -> None:
        self._total = samples
        self._fitting()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Make room for one sample's output, and then count the sample."""
        if self._bar:
            self._bar.stop()
            self._due = 0
        yield
        self._done += 1
        self._fitting()

    def _fitting(self) -> None:
        if self._done < self._total:
            self._draw(f"Fitting {self._done + 1:,} of {self._total:,}", self._done / self._total)

    def _draw(self, label: str, share: float | None) -> None:
        if time.monotonic() < self._due:
            return
        self._due = time.monotonic() + _REDRAW
        self._bar = self._bar or _new_bar()
        self._bar.tasks[0].total = None if share is None else 1
        self._bar.update(0, description=label, completed=share or 0)
        self._bar.start()
        self._bar.refresh()


def _new_bar() -> Any:
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    bar.add_task("")
    return bar
