"""Lines and paragraphs."""

import polars as pl

from tidynb.text.columns import spaced
from tidynb.text.tokens import Tokens


def lines(texts: pl.Series) -> Tokens:
    unix = texts.str.replace_all(r"[\r\v\f\x85\u2028\u2029]", "\n")
    return Tokens.from_lists(unix.str.split("\n")).non_empty()


def paragraphs(texts: pl.Series, paragraph_break: str) -> Tokens:
    tokens = Tokens.from_lists(texts.str.split(paragraph_break)).non_empty()
    return tokens.with_values(spaced(tokens.values))
