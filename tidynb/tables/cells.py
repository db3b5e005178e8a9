"""Reading a count table: the rules that every verb and model applies to its documents, terms and counts."""

import functools

import polars as pl

from tidynb._frames import Polars, checked, col, require_numeric, require_one, widened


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
