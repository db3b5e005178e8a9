"""Tokens that a pattern separates or matches: lines, paragraphs and the user's own."""

import functools
import re

import polars as pl
import regex

from tidynb.text.tokens import Tokens


def spaced(texts: pl.Series) -> pl.Series:
    """Every kind of white space as a plain space."""
    return texts.str.replace_all("\n", " ", literal=True).str.replace_all(r"[\s--[ ]]", " ")


def lines(texts: pl.Series) -> Tokens:
    unix = texts.str.replace_all(r"[\r\v\f\x85\u2028\u2029]", "\n")
    return Tokens.from_lists(unix.str.split("\n")).non_empty()


def paragraphs(texts: pl.Series, paragraph_break: str) -> Tokens:
    tokens = Tokens.from_lists(texts.str.split(paragraph_break)).non_empty()
    return tokens.with_values(spaced(tokens.values))


def split(texts: pl.Series, pattern: str) -> Tokens:
    """The text between matches."""
    if slow := backtracking(pattern):
        # `split` also returns what each group captured.
        pieces = [slow.split(text)[:: slow.groups + 1] for text in texts]
        return Tokens.from_lists(pl.Series(pieces, dtype=pl.List(pl.String))).non_empty()
    lists = texts.to_frame().select(pl.first().str.split(pattern, literal=False))
    return Tokens.from_lists(lists.to_series()).non_empty()


def matches(texts: pl.Series, pattern: str) -> Tokens:
    """The matches themselves."""
    if slow := backtracking(pattern):
        found = [[match[0] for match in slow.finditer(text)] for text in texts]
        return Tokens.from_lists(pl.Series(found, dtype=pl.List(pl.String))).non_empty()
    return Tokens.from_lists(texts.str.extract_all(pattern)).non_empty()


def spells_capital(pattern: str) -> bool:
    r"""Whether a pattern asks for a capital letter, as `[A-Z]` and `\p{Lu}` do and `\S` doesn't."""
    literal = re.sub(r"\\[pP](?:\{[^}]*\}|.)|\\[xuU]\{?[0-9A-F]+|\\.|\(\?P", "", pattern)
    return literal != literal.lower() or bool(re.search(r"(?i):upper:|\\p\{(?:lu|lt|upper)", pattern))


@functools.lru_cache
def backtracking(pattern: str) -> regex.Pattern[str] | None:
    """None for a pattern that polars can run. One that looks around, as R's may, needs another engine."""
    try:
        pl.Series([""]).str.contains(pattern)
    except pl.exceptions.PolarsError:
        try:
            return regex.compile(pattern)
        except regex.error as error:
            raise ValueError(
                f"`pattern` {pattern!r} is not a regular expression: {error}. "
                "For literal text, pass it through pl.escape_regex()."
            ) from None
    return None
