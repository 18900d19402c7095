"""Where parallel work runs: this process, local processes, or a Dask cluster."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError, Executor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cache
from importlib import import_module
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController, threadpool_limits

from silcorr.correlate.data.blocks import cores
from silcorr.correlate.data.errors import InputError, SilcorrError
from silcorr.correlate.data.messages import flag
from silcorr.correlate.data.progress import track

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_PATIENCE_SETTING = "distributed.scheduler.no-workers-timeout"
_PATIENCE = "30s"
"""How long work waits on a cluster that has no worker, unless that setting of Dask's says otherwise."""
_POLL_SECONDS = 1


class ClusterError(SilcorrError):
    """A Dask cluster cannot finish the work that it was given."""


def one_thread() -> AbstractContextManager[object]:
    """Keep linear algebra to one thread, so that sums are added in one order wherever the work runs."""
    limit: AbstractContextManager[object] = _libraries().limit(limits=1, user_api="blas")
    return limit


@cache
def _libraries() -> ThreadpoolController:
    import_module("scipy.optimize")  # it brings its own BLAS, and only loaded libraries are found
    return ThreadpoolController()


@contextmanager
def open_executor(
    workers: int | None = None, scheduler: str | None = None, *, threads: bool = False
) -> Iterator[Executor | None]:
    """A Dask cluster's executor, or `workers` local processes (one a core by default). None for one worker.

    Work that only waits for another program takes `threads` instead of processes.
    """
    if scheduler:
        with _cluster(scheduler) as executor:
            yield executor
    elif (count := workers or cores()) > 1 and threads:
        waiting = ThreadPoolExecutor(count)
        try:
            yield waiting
        finally:
            waiting.shutdown(cancel_futures=True)
    elif count > 1:
        others = set(multiprocessing.active_children())
        pool = ProcessPoolExecutor(count, initializer=_start_worker)
        try:
            yield pool
        except BrokenExecutor as error:
            raise SilcorrError(
                f"A worker process was killed, perhaps for lack of memory. Try fewer {flag('--workers')}."
            ) from error
        except KeyboardInterrupt:
            for worker in set(multiprocessing.active_children()) - others:
                worker.kill()
            raise
        finally:
            pool.shutdown(cancel_futures=True)
    else:
        yield None


def _start_worker() -> None:
    """Keep a worker to one thread, and let it end quietly on Ctrl-C, or at once if its parent is killed."""

    def follow() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threadpool_limits(1)  # a fork has none of its parent's OpenMP threads, and would wait for them for ever
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=follow, daemon=True).start()


@contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError(f"{flag('--scheduler')} needs Dask. Install silcorr with its 'dask' extra.") from error
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from error
    with client:
        yield _ClusterExecutor(client, address)


class _ClusterExecutor(Executor):
    """Dask's own executor would wait for ever for a worker that never comes."""

    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address = client, address

    def map(self, fn: Callable[..., Outcome], *iterables: Iterable[Any], **_: Any) -> Iterator[Outcome]:
        """The outcomes in order. What is left when the client closes is cancelled."""
        from distributed import KilledWorker

        try:
            yield from map(self._result, self._client.map(fn, *iterables, pure=False))
        except KilledWorker as error:
            raise ClusterError(
                f"The workers at {self._address} were killed each time that they ran one task. Give them more memory, "
                "or a longer time limit, and run the command again."
            ) from error
        except CancelledError as error:
            raise ClusterError(f"The Dask scheduler at {self._address} was lost. Run the command again.") from error

    def _result(self, future: Any) -> Any:
        import dask.config
        from dask.utils import parse_timedelta

        patience, seen = parse_timedelta(dask.config.get(_PATIENCE_SETTING, None) or _PATIENCE), time.monotonic()
        while time.monotonic() - seen < patience:
            with suppress(TimeoutError):
                return future.result(_POLL_SECONDS)
            if future.done():
                return future.result()
            with suppress(OSError):  # a lost scheduler has no workers either
                seen = time.monotonic() if self._client.nthreads() else seen
        raise ClusterError(
            f"The Dask cluster at {self._address} has had no worker for {patience:g} s. Start some, and run the "
            f"command again. To wait longer for a batch queue, set Dask's {_PATIENCE_SETTING}."
        )


def map_items(
    work: Callable[[Item], Outcome], items: Sequence[Item], executor: Executor | None, description: str
) -> list[Outcome]:
    """Apply `work` to each item, in order and with a progress bar. Both must pickle for an executor."""
    outcomes = executor.map(work, items) if executor and len(items) > 1 else map(work, items)
    return list(track(outcomes, description, total=len(items)))
