"""A progress bar on standard error, for a terminal only, and only once the work has turned out to be long."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

from mdlsel.report.text import printable

_PATIENCE, _REDRAW = 0.8, 0.1
#: Held while the terminal is written to.
_TERMINAL = threading.RLock()
if sys.platform != "win32":
    # A worker that was forked in the middle of a drawing would inherit the stream's lock, held.
    os.register_at_fork(before=_TERMINAL.acquire, after_in_parent=_TERMINAL.release)


class Progress:
    def __init__(self) -> None:
        self.done = self._total = 0
        #: A label and the share that is done, if that is known. None hides the bar.
        self._state: tuple[str, float | None] | None = None
        self._bar: Any = None
        self._ended = threading.Event()

    def __enter__(self) -> Self:
        if sys.stderr.isatty():
            threading.Thread(target=self._keep_drawing, daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._ended.set()
        with _TERMINAL:
            self._hide()

    def _draw(self, label: str, share: float | None) -> None:
        self._state = label, share

    def reading(self, source: str, share: float | None) -> None:
        self._draw(f"Reading {printable(source)[-30:]}", share)

    def writing(self, target: str, share: float | None) -> None:
        self._draw(f"Writing {printable(target)[-30:]}", share)

    def expect(self, samples: int) -> None:
        self._total = samples
        if self.done >= samples:
            self._state = None
        elif samples == 1:
            self._draw("Fitting", None)
        else:
            self._draw(f"Fitting {self.done + 1:,} of {samples:,}", self.done / samples)

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Make room for one sample's output, and then count the sample."""
        with _TERMINAL:
            self._hide()
        yield
        self.done += 1
        self.expect(self._total)

    def _hide(self) -> None:
        self._state = None
        if self._bar:
            self._bar.stop()

    def _keep_drawing(self) -> None:
        self._ended.wait(_PATIENCE)
        while not self._ended.wait(_REDRAW):
            with _TERMINAL:
                if (state := self._state) and not self._ended.is_set():
                    self._bar = self._bar or _new_bar()
                    self._bar.tasks[0].total = None if state[1] is None else 1
                    self._bar.update(0, description=state[0], completed=state[1] or 0)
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
