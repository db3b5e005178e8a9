"""Counting tokens and n-grams by class as numbers, so that only the distinct ones are ever spelled out."""

import numpy as np
import polars as pl

from tidynb._arrays import Ints, digits, frequencies, take
from tidynb.models.vocabulary import Vocabulary
from tidynb.text.kinds.ngrams import ngrams, room_after
from tidynb.text.tokens import Tokens


def count_by_class(words: Tokens, labels: Ints, n_min: int = 1, n: int = 1, delimiter: str = "") -> pl.DataFrame:
    """`label`, `term` and `n` for the tokens that `ngrams` would make. `labels` are sorted, and one for each text."""
    vocabulary, codes = Vocabulary.numbering(words.values.fill_null(""))
    base, first = max(len(vocabulary), 1), int(labels[0]) if len(labels) else 0
    bound = int(labels.max(initial=0)) + 1 - first
    if bound * base**n >= 2**63:
        return count_by_class(ngrams(words, n_min, n, delimiter), labels)
    room = room_after(words) if n > 1 or words.values.has_nulls() else None

    # A run is a number whose digits are its class and then its words.
    runs, tables = np.repeat((labels - first).astype(np.int64), np.diff(words.offsets)), []
    for length in range(1, n + 1):
        runs = runs[: max(len(codes) - length + 1, 0)]
        runs *= base
        runs += codes[length - 1 :]
        if length >= n_min:
            whole = runs if room is None else runs[room[: len(runs)] >= length]
            distinct, times = frequencies(whole, bound * base**length)
            label, *members = digits(distinct, [base] * length)
            parts = pl.DataFrame({str(place): take(vocabulary.terms, each) for place, each in enumerate(members)})
            term = parts.select(pl.concat_str(pl.all(), separator=delimiter)) if length > 1 else parts
            columns = {"label": label.astype(np.int32) + first, "term": term.to_series(), "n": times.astype(np.float64)}
            tables.append(pl.DataFrame(columns))
    return pl.concat(tables)
