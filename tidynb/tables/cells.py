"""Reading a count table: the rules that every verb and model applies to its documents, terms and counts."""

import functools
from typing import Any, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tidynb._arrays import Ints, factorize
from tidynb._frames import Polars, checked, col, require_numeric, require_one, widened
from tidynb._parallel import parallel_map

Array: TypeAlias = NDArray[Any]


def count_columns(table: Polars, term: str, document: str, n: str) -> tuple[pl.Expr, pl.Expr, pl.Expr]:
    """The term, document and count, checked when the query runs.

    A null term stands for a document without tokens, as `keep_empty=True` leaves it, and counts for nothing.
    """
    schema = require_one(table, term=term, document=document, n=n)
    require_numeric(schema, n=n)
    counts = pl.when(col(term).is_not_null()).then(widened(n, schema[n])).otherwise(0)
    return col(term), identifiers(document), checked(counts, functools.partial(check_counts, n))


def identifiers(name: str) -> pl.Expr:
    """A column that says which document, item or row each value belongs to, so none may be missing."""

    def check(ids: pl.Series) -> None:
        if ids.has_nulls() or (ids.dtype.is_float() and ids.is_nan().any()):
            raise ValueError(
                f"Column {name!r} has a null, so some rows belong to no known {name!r}. Fill or drop them."
            )

    return checked(col(name), check)


def check_counts(name: str, counts: pl.Series) -> None:
    counts = counts if counts.dtype in (pl.Int64, pl.Float64) else counts.cast(pl.Float64)
    wrong = counts.filter(~((counts >= 0) & counts.is_finite()).fill_null(False))
    if len(wrong):
        raise ValueError(
            f"Column {name!r} must hold counts (finite, and 0 or more), but holds "
            f"{'null' if wrong[0] is None else wrong[0]}. Correct or drop those rows."
        )


class Cells:
    """The margins of a count table, each with a value for every row. Rows may repeat a term in a document."""

    def __init__(self, terms: pl.Series, documents: pl.Series, n: pl.Series) -> None:
        (words, self._term), (ids, self._document) = parallel_map(
            factorize, [terms, documents], parallel=len(n) > 10_000
        )
        self.n = n.to_numpy()
        #: How many distinct ones there are.
        self.terms, self.documents = len(words) - words.null_count(), len(ids)
        self._pair = self._term.astype(np.int64) * len(ids) + self._document

    def per_document(self, values: Array) -> Array:
        return _sums(self._document, values)

    @functools.cached_property
    def length(self) -> Array:
        """The count of the row's document."""
        return self.per_document(self.n)

    @functools.cached_property
    def total(self) -> Array:
        """The count of the row's term."""
        return _sums(self._term, self.n)

    @functools.cached_property
    def cell(self) -> Array:
        """The count of the row's term in its document."""
        return self.n if self._repeats is None else _sums(self._repeats[1], self.n)

    @functools.cached_property
    def docs(self) -> Array:
        """How many documents use the row's term."""
        counts = self.cell > 0
        if self._repeats is not None:
            counts &= self._repeats[0].take(self._repeats[1]) == np.arange(len(counts))
        return _sums(self._term, counts.astype(np.int64))

    @functools.cached_property
    def _repeats(self) -> tuple[Ints, Ints] | None:
        """The first row of each cell, and the cell of each row. None if no two rows share one, as after `count`."""
        ordered = np.sort(self._pair)
        if (ordered[1:] != ordered[:-1]).all():
            return None
        return np.unique(self._pair, return_index=True, return_inverse=True)[1:]


def _sums(groups: Ints, values: Array) -> Array:
    """For each row, the sum over its group."""
    sums = np.zeros(int(groups.max(initial=0)) + 1, values.dtype)
    np.add.at(sums, groups, values)
    return sums.take(groups)
