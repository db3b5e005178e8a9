"""The arithmetic of `count`: a plain `group_by`, and a quicker way for large tables of words and ids."""

import math

import numpy as np
import polars as pl

from tidynb._arrays import Ints, digits, factorize, frequencies, take
from tidynb._frames import checked, col, cols, is_text, pull, summed
from tidynb._parallel import parallel_map

_LARGE = 50_000


def tally(rows: pl.DataFrame, names: list[str], wt: str | None, name: str) -> pl.DataFrame:
    """The counts, sorted by `names`."""
    dtypes = [rows.schema[key] for key in names]
    plain = len(names) > 1 and any(map(is_text, dtypes)) and all(is_text(each) or each.is_integer() for each in dtypes)
    if wt is None and plain and rows.height > _LARGE and (counts := _as_numbers(rows, names, name)) is not None:
        return counts
    keys, is_whole = cols(names), wt is None or not (rows.schema[wt].is_float() or rows.schema[wt].is_decimal())
    if wt is None:
        total = pl.len()
    else:
        # Whole numbers are summed with room to spare, so that a total too large for Int64 fails and doesn't wrap.
        total = col(wt).cast(pl.Int128).sum() if is_whole else summed(col(wt).cast(pl.Float64).fill_nan(None))
    plan = rows.lazy().group_by(keys).agg(total.alias(name)) if keys else rows.lazy().select(total.alias(name))
    plan = plan.with_columns(checked(col(name), _fits).cast(pl.Int64)) if is_whole else plan
    return (plan.sort(keys, nulls_last=True) if keys else plan).collect()


def _fits(totals: pl.Series) -> None:
    if totals.dtype == pl.Int128 and totals.cast(pl.Int64, strict=False).has_nulls():
        raise ValueError("A total of `wt` is too large for Int64. Cast the column to pl.Float64.")


def _as_numbers(rows: pl.DataFrame, names: list[str], name: str) -> pl.DataFrame | None:
    """Each row is a number whose digits are the ranks of its keys, so to count the numbers also sorts the keys."""
    keys = parallel_map(lambda key: _ranked(pull(rows, key)), names)
    if (bound := math.prod(len(values) for values, _, _ in keys)) >= 2**63:
        return None
    cells: Ints = np.zeros(rows.height, np.int32 if bound < 2**31 else np.int64)

    def fill(start: int) -> None:
        part = cells[start : start + _LARGE]
        for values, ranks, which in keys:
            part *= len(values)
            part += ranks.take(which[start : start + _LARGE])

    parallel_map(fill, range(0, rows.height, _LARGE))
    distinct, n = frequencies(cells, bound)
    places = digits(distinct, [len(values) for values, _, _ in keys[1:]])
    columns = parallel_map(lambda key: take(keys[key][0], places[key]).alias(names[key]), range(len(keys)))
    return pl.DataFrame([*columns, pl.Series(name, n)])


def _ranked(column: pl.Series) -> tuple[pl.Series, Ints, Ints]:
    """The distinct values in order. Row `i` has `values[ranks[which[i]]]`."""
    if column.head(1000).rle().len() < 100:  # The document or class of a token.
        lengths, values = column.rle().struct.unnest()
        distinct, which = factorize(values)
        which = np.repeat(which, lengths)
    else:
        distinct, which = factorize(column)
    order = distinct.arg_sort(nulls_last=True).to_numpy()
    ranks = np.empty(len(order), np.int32)
    ranks[order] = np.arange(len(order))
    return take(distinct, order), ranks, which
