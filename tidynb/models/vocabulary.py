"""Distinct terms, kept in the order of their hashes.

To sort integers is two to four times as quick as to fill a hash table with strings, and a sorted array needs no
index built before it can be searched. Hashes only bring equal terms together: the terms are always compared too.
"""

import dataclasses
import itertools
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tidynb._arrays import Ints, take, without_copies
from tidynb._parallel import parallel_map
from tidynb.text.tokens import Positions

# So many terms are compared and copied while they are still in the processor's cache.
_SPAN = 2**16


def _hashes(terms: pl.Series, low_bits: int) -> NDArray[np.int64]:
    """Hashes whose lowest bits are zero."""
    return terms.hash().to_numpy().view(np.int64) & -(1 << low_bits)


def _firsts(terms: pl.Series) -> Positions:
    """Where each run of equal terms starts."""
    changes = (terms.slice(1) != terms.slice(0, max(len(terms) - 1, 0))).arg_true().to_numpy()
    return np.concatenate([[0], changes + 1], dtype=np.int64)[: len(terms)]


def _distinct(terms: pl.Series, keys: NDArray[np.int64], order: Positions) -> tuple[pl.Series, Positions]:
    """Of terms in the order of their keys, the distinct ones and where each starts. It may rearrange `order`."""
    firsts = _firsts(terms)
    distinct = keys.take(firsts)
    if len(shared := np.unique(distinct[1:][distinct[1:] == distinct[:-1]])):
        # Different terms have one key, and may be interleaved.
        at = np.concatenate([np.arange(*np.searchsorted(keys, [key, key + 1])) for key in shared])
        mixed = pl.DataFrame({"key": keys[at], "term": terms.gather(at), "order": order[at]}).sort(pl.all())
        terms, order[at] = terms.clone().scatter(at, mixed["term"]), mixed["order"].to_numpy()
        firsts = _firsts(terms)
    # Without the `+`, the distinct terms would keep alive the whole text that they were cut from.
    return take(terms, firsts) + "", firsts


@dataclasses.dataclass(frozen=True)
class Vocabulary:
    #: A term's number is its place here.
    terms: pl.Series
    _keys: NDArray[np.int64]
    _low_bits: int

    def __len__(self) -> int:
        return len(self.terms)

    @classmethod
    def grouping(cls, terms: pl.Series) -> tuple[Self, Positions, Positions]:
        """The vocabulary of some terms, none null, and where each occurs.

        Term `i` is at `order[starts[i]:starts[i + 1]]`, in ascending order.
        """
        low_bits, terms = len(terms).bit_length(), terms.alias("term").rechunk()
        keys, order = _hashes(terms, low_bits), np.arange(len(terms))
        if is_shuffled := (keys[1:] < keys[:-1]).any():
            # Each term's place rides in the low bits, because `sort` is several times as quick as `argsort`.
            keys |= order
            keys.sort()
            np.bitwise_and(keys, (1 << low_bits) - 1, out=order)
            keys -= order

        def distinct(span: tuple[int, int]) -> tuple[pl.Series, Positions]:
            at = slice(*span)
            found, firsts = _distinct(take(terms, order[at]) if is_shuffled else terms[at], keys[at], order[at])
            return found, firsts + span[0]

        edges = [0, *np.unique(np.searchsorted(keys, keys[_SPAN::_SPAN])).tolist(), len(keys)]
        parts, places = zip(*parallel_map(distinct, list(itertools.pairwise(edges))), strict=True)
        firsts = np.concatenate(places)
        return cls(pl.concat(parts, rechunk=True), keys.take(firsts), low_bits), order, np.append(firsts, len(terms))

    @classmethod
    def numbering(cls, tokens: pl.Series) -> tuple[Self, Ints]:
        """The vocabulary of tokens that mostly repeat, none null, and the number of each."""
        fewer, places = without_copies(tokens)
        vocabulary, order, starts = cls.grouping(fewer)
        numbers = np.empty(len(order), np.int32)
        numbers[order] = np.repeat(np.arange(len(vocabulary), dtype=np.int32), np.diff(starts))
        return vocabulary, numbers.take(places)

    def subset(self, numbers: Ints) -> "Vocabulary":
        """The terms with these numbers, which ascend."""
        return Vocabulary(self.terms.gather(numbers), self._keys[numbers], self._low_bits)

    def numbers(self, terms: pl.Series) -> Positions:
        """The number of each term, and -1 for one that is null or unknown."""
        keys = _hashes(terms, self._low_bits)
        numbers, places = np.full(len(terms), -1), np.searchsorted(self._keys, keys)
        pending = np.flatnonzero(places < len(self))
        while len(pending := pending[self._keys.take(places[pending]) == keys[pending]]):
            same = self.terms.gather(places[pending]).eq_missing(terms.gather(pending)).to_numpy()
            numbers[pending[same]] = places[pending[same]]
            places += 1
            pending = pending[~same & (places[pending] < len(self))]
        return numbers
