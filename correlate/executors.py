"""Where parallel work runs: this process, local processes, or a Dask cluster."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from silcorr.correlate.errors import InputError
from silcorr.correlate.progress import track

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


@contextmanager
def open_executor(workers: int | None = None, scheduler: str | None = None) -> Iterator[Executor | None]:
    """A Dask cluster's executor, or `workers` local processes (one a core by default). None for one worker."""
    if scheduler:
        with _cluster(scheduler) as executor:
            yield executor
    elif (count := workers or os.cpu_count() or 1) > 1:
        pool = ProcessPoolExecutor(count)
        try:
            yield pool
        finally:
            pool.shutdown(cancel_futures=True)
    else:
        yield None


@contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError("--scheduler needs Dask. Install silcorr with its 'dask' extra.") from error
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from error
    with client:
        yield client.get_executor(pure=False)


def map_items(
    work: Callable[[Item], Outcome], items: Sequence[Item], executor: Executor | None, description: str
) -> list[Outcome]:
    """Apply `work` to each item, in order and with a progress bar. Both must pickle for an executor."""
    outcomes = executor.map(work, items) if executor and len(items) > 1 else map(work, items)
    return list(track(outcomes, description, total=len(items)))
