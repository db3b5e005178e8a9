"""Snowball stemming."""

import polars as pl
import Stemmer

from tidynb._arrays import take, without_copies
from tidynb._checks import check_choice
from tidynb._frames import col
from tidynb.text.cleaning import as_strings


def stem(expr: pl.Expr | str, language: str = "english") -> pl.Expr:
    """An expression for the stem of each word. Words should be in lower case.

    Parameters
    ----------
    expr
        A column of words, by name or as an expression.
    language
        A Snowball stemmer: "english", "french", "russian" and so on. "porter" is the default of R's
        `SnowballC::wordStem`.

    Examples
    --------
    >>> pl.DataFrame({"word": ["running", "cherries"]}).with_columns(stem=tn.stem("word"))
    shape: (2, 2)
    ┌──────────┬────────┐
    │ word     ┆ stem   │
    │ ---      ┆ ---    │
    │ str      ┆ str    │
    ╞══════════╪════════╡
    │ running  ┆ run    │
    │ cherries ┆ cherri │
    └──────────┴────────┘
    """
    check_language("language", language)
    words = col(expr) if isinstance(expr, str) else expr
    if not isinstance(words, pl.Expr):
        raise TypeError(f"`expr` must be a column name or a polars expression, but got {type(expr).__name__}.")
    return words.map_batches(
        lambda values: stems(as_strings(values, values.name), language), pl.String, is_elementwise=True
    )


def check_language(argument: str, language: object) -> None:
    check_choice(argument, language, Stemmer.algorithms())


def stems(words: pl.Series, language: str) -> pl.Series:
    fewer, places = without_copies(words)
    distinct = fewer.drop_nulls().unique()
    # A stemmer can't be shared between threads, and its cache is no use on distinct words.
    stemmed = pl.Series(Stemmer.Stemmer(language, 0).stemWords(distinct.to_list()), dtype=pl.String)
    # Porter's algorithm leaves nothing of "s".
    stemmed = stemmed.zip_with(stemmed != "", distinct)
    return take(fewer.replace_strict(distinct, stemmed, default=None, return_dtype=pl.String), places)
