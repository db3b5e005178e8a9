"""The arithmetic of `count`: a plain `group_by`, and a quicker way for large tables of words and ids."""

import itertools
import math

import numpy as np
import polars as pl

from tidynb._arrays import Ints, digits, factorize, frequencies, take
from tidynb._frames import checked, col, cols, is_text, pull, summed
from tidynb._parallel import parallel_map

_LARGE = 50_000


def sorted_counts(rows: pl.DataFrame, names: list[str], wt: str | None, name: str) -> pl.DataFrame:
    """The counts, sorted by `names`."""
    dtypes = [rows.schema[key] for key in names]
    plain = len(names) > 1 and any(map(is_text, dtypes)) and all(is_text(each) or each.is_integer() for each in dtypes)
    if plain and rows.height > _LARGE and (counts := _as_numbers(rows, names, wt, name)) is not None:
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


def merged_counts(parts: list[pl.DataFrame], names: list[str], name: str) -> pl.DataFrame:
    """One result of `sorted_counts` from those of consecutive pieces."""
    stacked = pl.concat(parts)
    ids = pull(stacked, names[0]) if names else None
    if ids is None or not (ids.dtype.is_integer() and not ids.has_nulls() and ids.is_sorted()):
        return sorted_counts(stacked, names, name, name)
    # The pieces were in the order of their documents, so only a document that two of them share needs adding up.
    shared = ids.gather([end for end in itertools.accumulate(map(len, parts)) if end < len(ids)]).unique().sort()
    bounds = np.stack([ids.search_sorted(shared, "left"), ids.search_sorted(shared, "right")], axis=1)
    spans = [stacked[start:end] for start, end in itertools.pairwise([0, *bounds.ravel().tolist(), len(ids)])]
    spans[1::2] = [sorted_counts(span, names, name, name) for span in spans[1::2]]
    return pl.concat(spans)


def _fits(totals: pl.Series) -> None:
    if totals.dtype == pl.Int128 and totals.cast(pl.Int64, strict=False).has_nulls():
        raise ValueError("A total of `wt` is too large for Int64. Cast the column to pl.Float64.")


def _as_numbers(rows: pl.DataFrame, names: list[str], wt: str | None, name: str) -> pl.DataFrame | None:
    """Each row is a number whose digits are the ranks of its keys, so to count the numbers also sorts the keys.

    None where the numbers or their totals wouldn't fit in 64 bits.
    """
    weights = None if wt is None else pull(rows, wt)
    if weights is not None and not (weights.dtype.is_integer() and weights.cast(pl.Float64).abs().sum() < 2**62):
        return None
    values, ranks = zip(*parallel_map(lambda key: factorize(pull(rows, key), ordered=True), names), strict=True)
    if (bound := math.prod(map(len, values))) >= 2**63:
        return None
    cells: Ints = ranks[0].astype(np.int32 if bound < 2**31 else np.int64, copy=False)
    for distinct_values, rank in zip(values[1:], ranks[1:], strict=True):
        cells *= len(distinct_values)
        cells += rank
    distinct, n = frequencies(cells, bound, None if weights is None else weights.cast(pl.Int64).fill_null(0).to_numpy())
    places = digits(distinct, [len(each) for each in values[1:]])
    columns = parallel_map(lambda key: take(values[key], places[key]).alias(names[key]), range(len(names)))
    return pl.DataFrame([*columns, pl.Series(name, n)])
