"""From a row per token back to a row per document."""

from typing import cast

import numpy as np
import polars as pl

from tidynb._core.checks import listing
from tidynb._core.counts import document_key, term_counts
from tidynb._core.frames import Columns, F, Foreign, Frame, as_polars, col, cols, comparable, names_of, require_free
from tidynb._engine.codes import encode
from tidynb._engine.lazy import deferred, whole
from tidynb._engine.strings import as_lists, compacted_on_writing


def nest_tokens(
    frame: F | Foreign, output: str, input: str, *, by: Columns, n: str | None = None, documents: Frame | None = None
) -> F:
    """The inverse of `unnest_tokens`: a row per document, as they first appear, with its tokens in a list.

    Any model takes such a column in place of text.

    Parameters
    ----------
    output, input
        The column of lists to make, and the column of tokens. A null token is left out.
    by
        The column, or columns, that identify a document. They are the only others that are kept.
    n
        A column of counts. The lists then hold structs of a token and its count.
    documents
        A table with a row per document. The result is that table, in its order, with the lists. A document that
        has no token left, such as one of stop words, gets an empty list.

    Examples
    --------
    >>> notes = pl.DataFrame({"id": [1, 2], "text": ["Fig jam", "The end"]})
    >>> words = notes.pipe(tn.unnest_tokens, "word", "text").pipe(tn.anti_join, tn.stop_words())
    >>> words.pipe(tn.nest_tokens, "words", "word", by="id", documents=notes)
    shape: (2, 3)
    ┌─────┬─────────┬────────────────┐
    │ id  ┆ text    ┆ words          │
    │ --- ┆ ---     ┆ ---            │
    │ i64 ┆ str     ┆ list[str]      │
    ╞═════╪═════════╪════════════════╡
    │ 1   ┆ Fig jam ┆ ["fig", "jam"] │
    │ 2   ┆ The end ┆ []             │
    └─────┴─────────┴────────────────┘
    """
    table, names = as_polars(frame), names_of(by)
    key = document_key(table, "by", by, input=input, **({} if n is None else {"n": n}))
    token = col(input) if n is None else pl.struct(col(input), term_counts(table, input, n).alias(n))
    listed = None if documents is None else as_polars(documents, "documents").lazy()
    listed_key = key if listed is None else document_key(listed, "documents", by)
    if not isinstance(output, str):
        raise TypeError(f"`output` must be a name for the new column, but got {type(output).__name__}.")
    require_free(names if listed is None else listed.collect_schema(), [output], "nest_tokens")

    def nested(tokens: pl.DataFrame, rows: pl.DataFrame | None) -> pl.DataFrame:
        keys, is_token, values = tokens.select(key.alias("key"), col(input).is_not_null().alias("is"), token.alias("v"))
        distinct, codes = encode(keys)
        firsts = np.empty(len(distinct), np.int64)
        firsts[codes[::-1]] = np.arange(len(codes))[::-1]
        ids = tokens.select(cols(names))[firsts]
        rows = ids[firsts.argsort()] if rows is None else rows.lazy().filter(listed_key.is_not_null()).collect()
        owners = _places(ids, rows.select(cols(names))).take(codes)
        order = np.flatnonzero(is_token.to_numpy())
        order = order.take(np.argsort(owners.take(order), kind="stable"))
        offsets = np.searchsorted(owners.take(order), np.arange(rows.height + 1))
        parts = values.gather(order).to_frame() if n is None else values.gather(order).struct.unnest()
        parts = pl.DataFrame(
            [compacted_on_writing(each, in_lists=True) if each.dtype == pl.String else each for each in parts]
        )
        return rows.with_columns(as_lists(parts.to_series() if n is None else parts.to_struct(), offsets).alias(output))

    needed = table.lazy().select(cols([*names, input, *names_of(n)]))

    def compute() -> pl.DataFrame:
        return nested(whole(needed), None if listed is None else listed.collect())

    if isinstance(table, pl.DataFrame):
        return cast(F, compute())
    no_rows = None if listed is None else pl.DataFrame(schema=listed.collect_schema())
    return cast(F, deferred(compute, nested(pl.DataFrame(schema=needed.collect_schema()), no_rows).schema))


def _places(ids: pl.DataFrame, listed: pl.DataFrame) -> np.ndarray:
    """The row of `listed` that has each row of `ids`."""
    names, keys = listing(ids.columns), [str(place) for place in range(ids.width)]
    dtypes = [comparable(name, ids.schema[name], name, listed.schema[name]) for name in ids.columns]
    ids, listed = (
        each.select(
            col(name).cast(dtype).alias(key) for name, dtype, key in zip(ids.columns, dtypes, keys, strict=True)
        )
        for each in (ids, listed)
    )

    def shown(rows: pl.DataFrame) -> str:
        return listing((row if len(row) > 1 else row[0] for row in rows.unique().sort(keys).iter_rows()), most=5)

    if len(repeated := listed.filter(listed.is_duplicated())):
        raise ValueError(
            f"`documents` must have one row per document, but repeats {names} {shown(repeated)}. "
            "Pass the distinct ids and labels."
        )
    found = ids.join(listed.with_row_index(), on=keys, how="left", maintain_order="left")
    if len(lost := ids.filter(found["index"].is_null())):
        raise ValueError(
            f"`documents` lacks {len(lost):,} of the {names} that have tokens: {shown(lost)}. "
            "Pass the table that they were counted from."
        )
    return found["index"].to_numpy()
