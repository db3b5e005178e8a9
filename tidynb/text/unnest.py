"""From a row per text to a row per token."""

import itertools
from typing import Any, Literal, cast

import polars as pl

from tidynb._checks import check_flag, listing
from tidynb._frames import (
    Columns,
    F,
    Foreign,
    Polars,
    as_polars,
    col,
    cols,
    like,
    names_of,
    only,
    private,
    pull,
    require,
    require_free,
    require_one,
)
from tidynb._parallel import parallel_map
from tidynb._streaming import piecewise
from tidynb.text.cleaning import require_text
from tidynb.text.tokenizer import OPTION_NAMES, Kind, Splitter, StopWords, Tokenizer

# Of a lazy frame, for each thread. Tokens take ten times the memory of their text.
_PIECE_BYTES = 2**21


def unnest_tokens(
    frame: F | Foreign,
    output: str,
    input: str,
    token: Kind | Tokenizer | Splitter = "words",
    *,
    drop: bool = True,
    collapse: Columns | None = None,
    keep_empty: bool = False,
    to_lower: bool | None = None,
    normalize: bool | None = None,
    n: int | None = None,
    n_min: int | None = None,
    k: int | None = None,
    pattern: str | None = None,
    strip_punct: bool | None = None,
    strip_numeric: bool | None = None,
    strip_non_alphanum: bool | None = None,
    ngram_delim: str | None = None,
    paragraph_break: str | None = None,
    stopwords: StopWords | None = None,
    stem: str | bool | None = None,
    format: Literal["text", "html"] | None = None,
) -> F:
    """Split a column of text into one row per token, in order, keeping the other columns.

    Parameters
    ----------
    output, input
        The column to make, and the column of text.
    token
        A kind of token, a `Tokenizer`, or a function from one string to its tokens.
    drop
        Drop `input`.
    collapse
        Join the text of neighbouring rows that agree on these columns, with line feeds, so that a token can
        span rows. Only these columns are kept. An empty list joins all rows.
    keep_empty
        Keep one row, with a null token, for a text that has no token.
    to_lower, normalize, n, n_min, k, pattern, strip_punct, strip_numeric, strip_non_alphanum, ngram_delim, \
paragraph_break, stopwords, stem, format
        See `Tokenizer`. By default tokens are normalized and in lower case.

    Examples
    --------
    >>> notes = pl.DataFrame({"id": [1, 2], "text": ["Tart cherry.", "It's full-bodied!"]})
    >>> notes.pipe(tn.unnest_tokens, "word", "text")
    shape: (5, 2)
    ┌─────┬────────┐
    │ id  ┆ word   │
    │ --- ┆ ---    │
    │ i64 ┆ str    │
    ╞═════╪════════╡
    │ 1   ┆ tart   │
    │ 1   ┆ cherry │
    │ 2   ┆ it's   │
    │ 2   ┆ full   │
    │ 2   ┆ bodied │
    └─────┴────────┘
    >>> notes.pipe(tn.unnest_tokens, "pair", "text", "ngrams", n=2)["pair"].to_list()
    ['tart cherry', "it's full", 'full bodied']
    """
    arguments = locals()
    tokenizer = _tokenizer(token, {name: arguments[name] for name in OPTION_NAMES})
    table = as_polars(frame)
    require_one(table, input=input)
    require_text(table, input)
    if not isinstance(output, str):
        raise TypeError(f"`output` must be a name for the new column, but got {type(output).__name__}.")
    check_flag("drop", drop)
    check_flag("keep_empty", keep_empty)

    table = collapsed(table, input, collapse)
    require_free(table.collect_schema().keys() - ({input} if drop else set()), [output], "unnest_tokens")

    def unnest(rows: pl.DataFrame) -> pl.DataFrame:
        def unnest_block(block: tuple[int, pl.Series]) -> pl.DataFrame:
            start, texts = block
            wide = rows.slice(start, len(texts)).with_columns(tokenizer._block_lists(texts).alias(output))
            wide = wide.drop(only(input)) if drop and output != input else wide
            return wide.explode(only(output), empty_as_null=keep_empty, keep_nulls=keep_empty)

        blocks = tokenizer._blocks(pull(rows, input), input)
        starts = itertools.accumulate(map(len, blocks), initial=0)
        return pl.concat(parallel_map(unnest_block, list(zip(starts, blocks, strict=False))))

    size = _PIECE_BYTES * pl.thread_pool_size()
    return cast(F, piecewise(table, unnest, reads=[input], writes=[output], size=size))


def _tokenizer(token: Kind | Tokenizer | Splitter, options: dict[str, Any]) -> Tokenizer:
    given = {name: value for name, value in options.items() if value is not None}
    if not isinstance(token, Tokenizer):
        return Tokenizer(token, **given)
    if given:
        raise ValueError(f"`token` is a Tokenizer, which has its own options. Pass {listing(given)} to it.")
    return token


def collapsed(table: Polars, input: str, collapse: Columns | None) -> Polars:
    """Neighbouring rows that agree on `collapse` as one, with their texts joined."""
    if collapse is None:
        return table
    require(table, collapse=collapse)
    if input in (by := names_of(collapse)):
        raise ValueError(f"`collapse` names the text column {input!r}. Name the columns that identify a text.")
    text = col(input).cast(pl.String)
    joined = pl.when(text.count() > 0).then(text.str.join("\n")).alias(input)
    keys, run = cols(dict.fromkeys(by)), private("run")
    runs = pl.struct(keys).rle_id() if keys else pl.repeat(0, pl.len())
    grouped = table.lazy().group_by(runs.alias(run), maintain_order=True)
    return like(table, grouped.agg(*(key.first() for key in keys), joined).drop(run))
