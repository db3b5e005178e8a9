"""Reading a lazy frame in pieces of a size in bytes. polars counts rows, and a row of text may be any size."""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import polars as pl
from polars.io.plugins import register_io_source

from tidynb._frames import cols

T = TypeVar("T")


def pieces(rows: pl.LazyFrame, size: int) -> Iterator[pl.DataFrame]:
    """The rows in order, in one pass, about `size` bytes at a time. There is always a piece, if only an empty one."""
    held, bytes_held = [pl.DataFrame(schema=rows.collect_schema())], 0.0
    for batch in rows.collect_batches():
        # The estimate leaves out the view that each string has.
        batch_bytes = batch.estimated_size() + 16 * batch.height * batch.dtypes.count(pl.String())
        step = math.ceil(batch.height * size / max(batch_bytes, size))
        for part in batch.iter_slices(max(step, 1)):
            if bytes_held >= size * 0.9:
                yield _drained(held)
                bytes_held = 0
            held.append(part)
            bytes_held += batch_bytes * part.height / batch.height
    yield _drained(held)


def _drained(held: list[pl.DataFrame]) -> pl.DataFrame:
    piece = pl.concat(held)
    held.clear()
    return piece


def in_pieces(rows: pl.LazyFrame, size: int) -> pl.LazyFrame:
    """The same lazy frame, but the steps after it see about `size` bytes at a time.

    Tokens take ten times the memory of their text, and polars would tokenize a whole row group on every thread.
    """
    return _source(rows.collect_schema(), lambda narrowed: pieces(narrowed(rows), size))


def deferred(compute: Callable[[], pl.DataFrame], schema: pl.Schema) -> pl.LazyFrame:
    """A lazy frame of what `compute` returns. `pl.defer` would hide our errors inside one of its own."""
    return _source(schema, lambda narrowed: iter([narrowed(compute().lazy()).collect()]))


def _source(
    schema: pl.Schema, read: Callable[[Callable[[pl.LazyFrame], pl.LazyFrame]], Iterator[pl.DataFrame]]
) -> pl.LazyFrame:
    def source(
        columns: list[str] | None, predicate: pl.Expr | None, n_rows: int | None, batch_size: int | None
    ) -> Iterator[pl.DataFrame]:
        def narrowed(rows: pl.LazyFrame) -> pl.LazyFrame:
            rows = rows if n_rows is None else rows.head(n_rows)
            rows = rows if predicate is None else rows.filter(predicate)
            return rows if columns is None else rows.select(cols(columns))

        yield from read(narrowed)

    return register_io_source(source, schema=schema, is_pure=True)


def folded(parts: Iterable[T], merge: Callable[[list[T]], T], size: Callable[[T], int]) -> T:
    """Merge parts as they come: often enough to bound memory, and seldom enough to stay linear."""
    held: list[T] = []
    for part in parts:
        held.append(part)
        if len(held) > 1 and sum(map(size, held[1:])) >= size(held[0]):
            held = [merge(held)]
    return merge(held) if len(held) > 1 else held[0]
