"""Snowball stemming."""

import polars as pl
import Stemmer

from tidynb._core.checks import listing
from tidynb._core.frames import col
from tidynb._engine.arrays import take
from tidynb._engine.codes import encode
from tidynb.text.columns import as_strings
from tidynb.text.languages import NAMES, language_code

_OLDER_STEMMERS = {"porter": "en", "dutch_porter": "nl"}


def stem(expr: pl.Expr | str, language: str = "english") -> pl.Expr:
    """An expression for the stem of each word. Words should be in lower case.

    Parameters
    ----------
    expr
        A column of words, by name or as an expression.
    language
        An ISO code or English name. "porter" is the default of R's `SnowballC::wordStem`.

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
    language = stemmer_name("language", language)
    words = col(expr) if isinstance(expr, str) else expr
    if not isinstance(words, pl.Expr):
        raise TypeError(f"`expr` must be a column name or a polars expression, but got {type(expr).__name__}.")
    return words.map_batches(
        lambda values: stems(as_strings(values, values.name), language), pl.String, is_elementwise=True
    )


def stemmer_name(argument: str, language: object) -> str:
    """Snowball's name for the stemmer of a language."""
    if isinstance(language, str) and language.lower() in _OLDER_STEMMERS:
        name = language.lower()
    else:
        name = NAMES[language_code(argument, language)]
    if name not in Stemmer.algorithms():
        raise ValueError(
            f"`{argument}`: there is no stemmer for {name.title()}. Choose: {listing(Stemmer.algorithms(), most=80)}."
        )
    return name


def stemmer_language(name: str) -> str:
    return _OLDER_STEMMERS.get(name) or language_code("stem", name)


def stems(words: pl.Series, stemmer: str, unless: str | None = None) -> pl.Series:
    """A word that the pattern `unless` matches stays as it is."""
    distinct, codes = encode(words)
    # A stemmer can't be shared between threads, and its cache is no use on distinct words.
    stemmed = pl.Series(Stemmer.Stemmer(stemmer, 0).stemWords(distinct.fill_null("").to_list()), dtype=pl.String)
    # Porter's algorithm leaves nothing of "s".
    is_kept = (stemmed == "") | (distinct.str.contains(unless).fill_null(False) if unless else False)
    return take(distinct.zip_with(is_kept, stemmed), codes)
