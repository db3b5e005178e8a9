"""The two forms that text takes inside a tokenizer: one run of bytes, then one flat list of tokens."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from tidynb._arrays import to_arrow

Bytes: TypeAlias = NDArray[np.uint8]
Mask: TypeAlias = NDArray[np.bool_]
Positions: TypeAlias = NDArray[np.int64]

NEWLINE = ord("\n")

# glibc gives freed memory back to the system once it exceeds twice the largest array freed so far, so each block's
# working arrays would be faulted in afresh, at a third of the total time. One larger array, never touched, ends that.
np.empty(30 * 2**20, np.uint8)

# An Arrow string view is 16 bytes: a 4-byte length, then either the whole string (up to 12 bytes, padded
# with zeros) or its first 4 bytes, a buffer number and an offset. This is also how polars stores strings.
_VIEW, _LENGTH, _INLINE, _PREFIX = 16, 4, 12, 4
_TEXT_IN_VIEW = np.array(
    [bytes(_LENGTH) + b"\xff" * n + bytes(_INLINE - n) for n in [*range(_INLINE + 1), _PREFIX]], "V16"
)
# To mask all the views in one step would take as much memory again.
_AT_ONCE = 2**16
_TOLERATED_WASTE = 1024


@dataclass(frozen=True)
class Tokens:
    """The tokens of several texts. Text `i` owns `values[offsets[i]:offsets[i + 1]]`."""

    values: pl.Series
    offsets: Positions

    @classmethod
    def from_lists(cls, lists: pl.Series) -> Self:
        offsets = np.zeros(len(lists) + 1, np.int64)
        np.cumsum(lists.list.len().fill_null(0).to_numpy(), out=offsets[1:])
        return cls(lists.explode(empty_as_null=False, keep_nulls=False), offsets)

    def to_lists(self, texts: pl.Series | None = None) -> pl.Series:
        """A list for each text, and null where `texts` is."""
        mask = to_arrow(texts.is_null()) if texts is not None and texts.has_nulls() else None
        return pl.Series(pa.LargeListArray.from_arrays(to_arrow(self.offsets), to_arrow(self.values), mask=mask))

    def with_values(self, values: pl.Series) -> "Tokens":
        return Tokens(values, self.offsets)

    def filter(self, keep: pl.Series) -> "Tokens":
        if keep.all():
            return self
        return Tokens(self.values.filter(keep), np.searchsorted(np.flatnonzero(keep.to_numpy()), self.offsets))

    def non_empty(self) -> "Tokens":
        return self.filter(self.values.str.len_bytes() > 0)

    def owners(self) -> NDArray[np.int32]:
        """For each token, the number of its text."""
        return np.repeat(np.arange(len(self.offsets) - 1, dtype=np.int32), np.diff(self.offsets))


@dataclass(frozen=True)
class Run:
    """Several texts as one array of UTF-8 bytes, with a line feed on both sides of each."""

    data: Bytes
    #: Where each text starts, and where one more would.
    offsets: Positions

    @classmethod
    def of(cls, texts: pl.Series) -> Self:
        """Lay out texts that hold no null."""
        array = (texts + "\n").rechunk().to_arrow(compat_level=pl.CompatLevel.oldest())
        _, offsets, data = array.buffers()
        offsets = np.frombuffer(offsets, np.int64)[array.offset : array.offset + len(array) + 1]
        # The margin lets a view, or a look at a neighbour, reach past either end.
        margin = np.full(_VIEW, NEWLINE, np.uint8)
        body = np.frombuffer(data, np.uint8)[offsets[0] : offsets[-1]]
        return cls(np.concatenate([margin, body, margin]), offsets - offsets[0] + _VIEW)

    def in_text(self) -> Mask:
        """False on the line feeds that were added."""
        inside = np.zeros(len(self.data), np.bool_)
        inside[self.offsets[0] : self.offsets[-1]] = True
        inside[self.offsets - 1] = False
        return inside

    def cut(self, starts: Positions, ends: Positions) -> Tokens:
        """The byte ranges as tokens, without a pass over each one's characters."""
        lengths = (ends - starts).astype(np.int32)
        windows: NDArray[np.void] = np.ndarray(len(self.data) - _VIEW + 1, "V16", self.data, strides=(1,))
        views = windows[starts - _LENGTH].view(np.int32)
        for first in range(0, len(starts), _AT_ONCE):
            masks = _TEXT_IN_VIEW.take(lengths[first : first + _AT_ONCE], mode="clip").view(np.int32)
            views[4 * first :][: len(masks)] &= masks
        views[0::4] = lengths
        long = np.flatnonzero(lengths > _INLINE)
        views[3::4][long] = starts[long]
        buffers = [None, pa.py_buffer(views), pa.py_buffer(self.data)]
        values = pl.Series(pa.Array.from_buffers(pa.string_view(), len(starts), buffers))
        return Tokens(values, np.searchsorted(starts, self.offsets))


def starts_character(data: Bytes) -> Mask:
    """False on the second, third and fourth byte of a character."""
    return data.view(np.int8) >= -0x40


def blocks(texts: pl.Series, size: int) -> Iterator[pl.Series]:
    """Consecutive slices of equal size, about `size` bytes. No text is split."""
    ends = np.cumsum(texts.str.len_bytes().fill_null(0).to_numpy() + 1, dtype=np.int64)
    total = int(ends.max(initial=1))
    count = max(round(total / size), 1)
    edges = [0, *(np.flatnonzero(np.diff((ends - 1) * count // total)) + 1).tolist(), len(texts)]
    for start, end in itertools.pairwise(edges):
        yield texts.slice(start, end - start)


def compacted_on_writing(strings: pl.Series) -> pl.Series:
    """The same strings, stored so that a row which is filtered out later never reaches an IPC file or a pickle.

    A filter keeps the whole buffer that the strings point into. polars writes that as it is, unless it is 1,024 bytes
    longer than the strings that remain. So each buffer is padded until that holds for any choice of rows.
    """
    array = to_arrow(strings)
    validity, views, *buffers = array.buffers()
    held, needed = sum(buffer.size for buffer in buffers), int(strings.estimated_size())
    if not held or (len(buffers) == 1 and held >= needed + _TOLERATED_WASTE):
        return strings
    padded = []
    for buffer in buffers:
        data = np.zeros(math.ceil(buffer.size * max(needed / held, 1)) + _TOLERATED_WASTE, np.uint8)
        data[: buffer.size] = np.frombuffer(buffer, np.uint8)
        padded.append(pa.py_buffer(data))
    same = pa.Array.from_buffers(array.type, len(array), [validity, views, *padded], offset=array.offset)
    return pl.Series(strings.name, same)
