"""Work on slices side by side. numpy, scipy and polars let go of the GIL, so threads are enough."""

import collections
import contextlib
import functools
import inspect
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import numpy as np
import polars as pl

T = TypeVar("T")
R = TypeVar("R")

_THREAD = threading.local()
#: For a library call that isn't safe on two threads at once.
one_at_a_time = threading.Lock()


@functools.cache
def _pool(process: int) -> ThreadPoolExecutor:
    # glibc gives freed memory back to the system once it exceeds twice the largest array freed so far, so each slice's
    # working arrays would be faulted in afresh, at a third of the time. One larger array, never touched, ends that.
    np.empty(30 * 2**20, np.uint8)
    # One for good, because the allocator keeps memory aside for every thread that it has seen.
    return ThreadPoolExecutor(pl.thread_pool_size())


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

    The stack of a thread that Python started begins in `threading`.
    """
    frame = inspect.currentframe()
    while frame and frame.f_back:
        frame = frame.f_back
    is_main = threading.get_ident() == threading.main_thread().ident
    return is_main or (frame is not None and frame.f_globals is vars(threading)) or getattr(_THREAD, "is_free", False)


def fulfil(future: Future[R], function: Callable[[], R]) -> None:
    try:
        future.set_result(function())
    except BaseException as error:
        future.set_exception(error)


def parallel_map(function: Callable[[T], R], items: Sequence[T], *, parallel: bool = True) -> list[R]:
    """`[function(item) for item in items]`, on as many threads as polars uses. `function` may call this too."""
    if len(items) <= 1 or not parallel or not _may_wait():
        return [function(item) for item in items]
    futures = [Future[R]() for _ in items]
    pending = collections.deque(zip(futures, items, strict=True))

    def work() -> None:
        with contextlib.suppress(IndexError):
            while True:
                future, item = pending.popleft()
                fulfil(future, functools.partial(function, item))
                if future.exception():
                    pending.clear()

    # The caller works too, so it never waits for work that is queued behind it, nor for a pool that has shut down.
    # One of polars' many threads leaves it to the pool, or the allocator would keep memory aside for each of them.
    callers = 0 if getattr(_THREAD, "is_free", False) else 1
    try:
        for _ in range(min(pl.thread_pool_size(), len(items)) - callers):
            _pool(os.getpid()).submit(work)
    except RuntimeError:
        callers = 1
    if callers:
        work()
    return [future.result() for future in futures]
