"""An ordered map over this process, a pool of processes, or a Dask cluster."""

from __future__ import annotations

import os
import signal
import sys
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, Self, TypeVar

from mdlsel.engine.threads import on_one_thread
from mdlsel.messages import MdlselError

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

Item = TypeVar("Item")
Result = TypeVar("Result")

#: Items that are handed out ahead for each worker, so that one slow item doesn't idle the rest.
_AHEAD = 8
#: The seconds to wait for a cluster's scheduler, or for a worker.
_PATIENCE = 30


class ClusterLost(Exception):
    """No further item can be done."""


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


class Workers:
    """Starts its workers when there is first more than one thing to do, and ends them on leaving."""

    def __init__(self, jobs: int, scheduler: str | None = None) -> None:
        self._jobs, self._scheduler = jobs, scheduler
        self._executor: Executor | None = None
        self._client: Any = None
        #: The pool's processes, and those that this process had before.
        self._size = 0
        self._others: set[Any] = set()
        self._death: type[Exception] = RuntimeError

    def __enter__(self) -> Self:
        if self._scheduler:
            self._connect(self._scheduler)
        return self

    def __exit__(self, *exception: object) -> None:
        if self._client:
            self._client.close()  # the scheduler forgets a client's tasks with it
        else:
            self._end_pool()

    def map(
        self, function: Callable[[Item], Result], items: Iterable[Item], lost: Callable[[Item], Result]
    ) -> Iterator[Result]:
        """Results in order, each as soon as it is ready. `lost` stands in for an item that kills its worker."""
        rest = iter(items)
        first = [] if self._scheduler or self._jobs == 1 else list(islice(rest, self._jobs))
        if not self._scheduler and len(first) < 2:
            yield from map(function, chain(first, rest))
            return
        if len(first) > self._size:  # a pool is only small where its items have run out, so it holds no work now
            self._end_pool()
            self._size = len(first)
        if self._scheduler:
            function = on_one_thread(function)  # a cluster's workers may have been started with more
        pending: deque[tuple[Item, Future[Result]]] = deque()
        for item in chain(first, rest):
            pending.append((item, self._submit(function, item)))
            while pending and (len(pending) >= _AHEAD * self._jobs or pending[0][1].done()):
                yield self._oldest(function, pending, lost)
        while pending:
            yield self._oldest(function, pending, lost)

    def _oldest(
        self,
        function: Callable[[Item], Result],
        pending: deque[tuple[Item, Future[Result]]],
        lost: Callable[[Item], Result],
    ) -> Result:
        item, future = pending.popleft()
        if not self._died(future):
            return future.result()
        # A death fails all that a pool holds. Run alone, the item shows whether it was the cause.
        failed = [index for index, (_, other) in enumerate(pending) if self._died(other)]
        died = self._died(alone := self._submit(function, item))
        for index in failed:
            pending[index] = pending[index][0], self._submit(function, pending[index][0])
        return lost(item) if died else alone.result()

    def _died(self, future: Future[Result]) -> bool:
        """Wait for a result, and tell whether its worker died instead."""
        from concurrent.futures import CancelledError, wait

        while self._client and not wait([future], timeout=1).done:
            self._await_workers()
        if future.cancelled() or isinstance(future.exception(), CancelledError):
            raise ClusterLost("the scheduler has dropped the work")
        return isinstance(future.exception(), self._death)

    def _await_workers(self) -> None:
        """A scheduler without workers would keep its tasks for ever."""
        try:
            if self._client.status != "running":
                raise ConnectionError
            self._client.wait_for_workers(1, timeout=_PATIENCE)
        except TimeoutError:
            raise ClusterLost(f"the cluster has had no worker for {_PATIENCE} seconds") from None
        except OSError:
            raise ClusterLost("the connection to the scheduler was lost") from None

    def _submit(self, function: Callable[[Item], Result], item: Item) -> Future[Result]:
        from concurrent.futures import BrokenExecutor

        while True:
            try:
                return (self._executor or self._start_pool()).submit(function, item)
            except BrokenExecutor:
                self._end_pool()

    def _start_pool(self) -> Executor:
        import multiprocessing
        from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

        # A fork inherits the imports, which take longer than a sample does. Only Linux makes it safe.
        context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
        self._others = set(multiprocessing.active_children())
        self._executor, self._death = ProcessPoolExecutor(self._size, context, _follow_parent), BrokenProcessPool
        return self._executor

    def _end_pool(self) -> None:
        if self._executor:
            from multiprocessing import active_children

            for child in set(active_children()) - self._others:
                child.kill()
            # The pool would wait for ever for the rest of a result that was half sent.
            self._executor._result_queue._writer.close()  # type: ignore[attr-defined]
            self._executor.shutdown(cancel_futures=True)
            self._executor = None

    def _connect(self, address: str) -> None:
        import logging

        try:
            from distributed import Client, KilledWorker
        except ImportError:
            raise MdlselError("--scheduler needs the extra `dask`: pip install 'mdlsel[dask]'") from None
        logging.disable(logging.ERROR)  # Dask and its event loop log tracebacks for the faults that get one line here
        warnings.filterwarnings("ignore", "Sending large graph")  # a sample's rows are meant to travel with its task
        try:
            self._client = Client(address, timeout=_PATIENCE, set_as_default=False)
            self._await_workers()
        except (OSError, ValueError, ClusterLost) as error:
            raise MdlselError(f"the scheduler at {address} can't be used: {error}") from None
        self._executor, self._death = self._client.get_executor(pure=False), KilledWorker
        self._jobs = sum(self._client.nthreads().values())


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and don't outlive it, however it ends."""
    import multiprocessing
    import threading

    def watch(parent: Any) -> None:
        parent.join()
        os._exit(2)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, args=[multiprocessing.parent_process()], daemon=True).start()
