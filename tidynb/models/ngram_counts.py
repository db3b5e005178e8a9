"""Counting n-grams by class as numbers, so that only the distinct ones are ever spelled out."""

import numpy as np
import polars as pl

from tidynb._arrays import Ints
from tidynb.models.vocabulary import Vocabulary
from tidynb.text.ngrams import room_after
from tidynb.text.tokens import Tokens


def count_by_class(words: Tokens, labels: Ints, n_min: int, n: int, delimiter: str) -> pl.DataFrame | None:
    """`label`, `term` and `n` for the tokens that `ngrams` would make, or None if they don't fit in 63 bits."""
    vocabulary, order, starts = Vocabulary.grouping(words.values.fill_null(""))
    base = max(len(vocabulary), 1)
    if (int(labels.max(initial=0)) + 1) * base**n >= 2**63:
        return None
    codes, room = np.empty(len(order), np.int32), room_after(words)
    codes[order] = np.repeat(np.arange(len(vocabulary), dtype=np.int32), np.diff(starts))

    # A run is a number whose digits are its class and then its words.
    runs, tables = np.repeat(labels.astype(np.int64), np.diff(words.offsets)), []
    for length in range(1, n + 1):
        runs = runs[: max(len(codes) - length + 1, 0)] * base + codes[length - 1 :]
        if length >= n_min:
            rest, times = np.unique(runs[room[: len(runs)] >= length], return_counts=True)
            parts = {}
            for place in reversed(range(length)):
                quotient = rest // base
                parts[str(place)], rest = vocabulary.terms.gather((rest - quotient * base).astype(np.uint32)), quotient
            term = pl.DataFrame(parts).select(pl.concat_str(list(parts)[::-1], separator=delimiter)).to_series()
            tables.append(pl.DataFrame({"label": rest.astype(np.int32), "term": term, "n": times.astype(np.float64)}))
    return pl.concat(tables)
