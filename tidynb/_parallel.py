"""Work on slices side by side. numpy, scipy and polars let go of the GIL, so threads are enough."""

import contextlib
import functools
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import polars as pl

T = TypeVar("T")
R = TypeVar("R")

_THREAD = threading.local()


@functools.cache
def _pool(process: int) -> ThreadPoolExecutor:
    # One for good, because the allocator keeps memory aside for every thread that it has seen.
    return ThreadPoolExecutor(pl.thread_pool_size(), thread_name_prefix=__name__)


@contextlib.contextmanager
def free_to_wait() -> Iterator[None]:
    """For a thread that polars started but doesn't compute on."""
    before, _THREAD.is_free = getattr(_THREAD, "is_free", False), True
    try:
        yield
    finally:
        _THREAD.is_free = before


def _may_wait() -> bool:
    """Inside `map_batches`, this may be one of the threads that polars needs for the work, and to wait would hang.

    Python calls the threads that it didn't start dummies.
    """
    return getattr(_THREAD, "is_free", False) or not threading.current_thread().name.startswith("Dummy")


def parallel_map(function: Callable[[T], R], items: Sequence[T], *, parallel: bool = True) -> list[R]:
    """The results in order, on as many threads as polars uses. `function` may call this too."""
    if len(items) <= 1 or not parallel or not _may_wait():
        return [function(item) for item in items]
    futures = [_pool(os.getpid()).submit(function, item) for item in items]
    try:
        # A thread of the pool must not wait for work that is queued behind it, so it takes back what it can.
        is_nested = threading.current_thread().name.startswith(__name__)
        own = {place: function(items[place]) for place, each in enumerate(futures) if is_nested and each.cancel()}
        return [own[place] if place in own else each.result() for place, each in enumerate(futures)]
    finally:
        for each in futures:
            each.cancel()
