"""Work on slices side by side. numpy, scipy and polars let go of the GIL, so threads are enough."""

import functools
import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import polars as pl

T = TypeVar("T")
R = TypeVar("R")


@functools.cache
def _pool(process: int) -> ThreadPoolExecutor:
    # One for good, because the allocator keeps memory aside for every thread that it has seen.
    return ThreadPoolExecutor(pl.thread_pool_size(), thread_name_prefix=__name__)


def parallel_map(function: Callable[[T], R], items: Sequence[T], *, parallel: bool = True) -> list[R]:
    """The results in order, on as many threads as polars uses. `function` may call this too."""
    if len(items) <= 1 or not parallel:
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
