"""Where polars Series, Arrow arrays and numpy arrays meet."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tidynb._parallel import parallel_map

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]

# So many rows' working arrays fit the processor's cache.
_CHUNK_ROWS = 2**18
# Fewer rows than this don't repay a trick.
_FEW = 1000
_ODD = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F], np.uint64)


# pyarrow's own conversions from and to numpy import pandas, which costs a script 0.2 s and 30 MB.
def to_arrow(values: pl.Series | NDArray[Any]) -> Any:
    series = values.rechunk() if isinstance(values, pl.Series) else pl.Series(values)
    return series.to_arrow(compat_level=pl.CompatLevel.newest())


def to_numpy(array: Any) -> NDArray[Any]:
    return np.from_dlpack(array)


def take(values: pl.Series, rows: Ints) -> pl.Series:
    """`values.gather(rows)`. For plain numbers numpy takes half the time."""
    if values.dtype in (pl.Float64, pl.Int64) and not values.has_nulls():
        return pl.Series(values.to_numpy().take(rows))
    return values.rechunk().gather(rows.astype(np.uint32, copy=False))


def factorize(values: pl.Series, *, ordered: bool = False) -> tuple[pl.Series, Ints]:
    """The distinct values, null among them, and which of them each row has. If `ordered`, sorted with null last."""
    if len(values) >= _FEW and values.head(_FEW).rle().len() < _FEW / 10:  # Such as the document of each token.
        lengths, repeated = values.rle().struct.unnest()
        distinct, which = factorize(repeated, ordered=ordered)
        return distinct, np.repeat(which, lengths)
    if len(values) < _FEW or values.dtype != pl.String:
        return _sorted(*_encoded(values)) if ordered else _encoded(values)
    starts = range(0, len(values), _CHUNK_ROWS)
    kept, places = zip(
        *parallel_map(lambda start: without_copies(values.slice(start, _CHUNK_ROWS)), starts), strict=True
    )
    distinct, which = _sorted(*_encoded(pl.concat(kept))) if ordered else _encoded(pl.concat(kept))
    result, firsts = np.empty(len(values), which.dtype), np.cumsum([0, *map(len, kept)])

    def fill(chunk: int) -> None:
        which[firsts[chunk] :].take(places[chunk], out=result[starts[chunk] :][:_CHUNK_ROWS], mode="clip")

    parallel_map(fill, range(len(starts)))
    return distinct, result


def _sorted(distinct: pl.Series, which: Ints) -> tuple[pl.Series, Ints]:
    order = distinct.arg_sort(nulls_last=True).to_numpy()
    ranks = np.empty(len(order), np.int32)
    ranks[order] = np.arange(len(order))
    return take(distinct, order), ranks.take(which)


def _encoded(values: pl.Series) -> tuple[pl.Series, Ints]:
    dtype = values.dtype
    is_coded = isinstance(dtype, pl.Enum | pl.Categorical)
    if not (is_coded or dtype in (pl.String, pl.Boolean, pl.Int32, pl.UInt32, pl.Int64, pl.Float64)):
        distinct = values.unique(maintain_order=True)
        places = distinct.to_frame("value").with_row_index()
        found = values.to_frame("value").join(places, on="value", nulls_equal=True, maintain_order="left")
        return distinct, found["index"].to_numpy()
    # pyarrow can encode nulls too, but among string views it turns them into "".
    encoded = to_arrow(values.to_physical()).dictionary_encode()
    distinct, which = pl.Series(encoded.dictionary), pl.Series(encoded.indices)
    if values.has_nulls():
        distinct, which = distinct.extend_constant(None, 1), which.fill_null(len(distinct))
    return distinct.cat.to(dtype) if is_coded else distinct, which.to_numpy()


def without_copies(strings: pl.Series) -> tuple[pl.Series, Ints]:
    """The strings less most of their repeats, and where each of the originals is among those.

    polars stores a string as a 16-byte view, which holds all of a short one. Equal views are equal strings, so whole
    arrays of them can be matched through a hash table that ignores collisions, in a third of the time of a real one.
    """
    strings, rows = strings.rechunk(), np.arange(len(strings), dtype=np.int32)
    if len(strings) < _FEW:
        return strings, rows
    array = to_arrow(strings)
    views = np.frombuffer(array.buffers()[1], "V16")[array.offset :][: len(array)]
    halves, bits = views.view(np.uint64), len(views).bit_length() - 1
    hashes = halves[0::2] * _ODD[0]
    hashes ^= halves[1::2]
    hashes *= _ODD[1]
    hashes >>= np.uint64(64 - bits)
    slots, table = hashes.view(np.int64), np.empty(2**bits, np.int32)
    table[slots] = rows
    stand_in = table.take(slots).astype(np.intp)
    differs = (views.take(stand_in).view(np.uint64) != halves).view(np.uint16) > 0
    if strings.has_nulls():  # The view of a null may be that of any string.
        is_null = strings.is_null().to_numpy()
        differs |= is_null != is_null.take(stand_in)
    np.copyto(stand_in, rows, where=differs)
    kept = np.flatnonzero(stand_in == rows)
    rows[kept] = np.arange(len(kept))
    return take(strings, kept), rows.take(stand_in)


def frequencies(numbers: Ints, bound: int, weights: Ints | None = None) -> tuple[Ints, NDArray[np.int64]]:
    """The distinct numbers, all from 0 and below `bound`, in order; and how often each occurs, or its total weight.

    It may sort `numbers`.
    """
    if weights is None and bound <= min(len(numbers), _CHUNK_ROWS):
        counts = np.bincount(numbers)
        distinct = np.flatnonzero(counts > 0)
        return distinct, counts.take(distinct)
    numbers = numbers.astype(np.int32, copy=False) if bound < 2**31 else numbers
    if weights is None:
        numbers.sort()
    else:
        order = np.argsort(numbers)
        numbers, weights = numbers.take(order), weights.take(order)
    is_first = np.ones(len(numbers) + 1, np.bool_)
    np.not_equal(numbers[1:], numbers[:-1], out=is_first[1:-1])
    edges = np.flatnonzero(is_first)
    return numbers.take(edges[:-1]), np.diff(edges) if weights is None else np.add.reduceat(weights, edges[:-1])


def digits(numbers: Ints, bases: Sequence[int]) -> list[Ints]:
    """What is left of the numbers above their last digits, and then those digits, each in its own base."""
    found = []
    for base in reversed(bases):
        quotient = numbers // base  # Several times as quick as `divmod`.
        found.append(numbers - quotient * base)
        numbers = quotient
    return [numbers, *reversed(found)]
