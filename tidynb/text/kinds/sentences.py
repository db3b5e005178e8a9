"""Sentences: ICU's, less the breaks that follow an abbreviation."""

import functools

import numpy as np
import polars as pl
from icu4py.breakers import SentenceBreaker

from tidynb.text import icu
from tidynb.text.abbreviations import BY_LANGUAGE, LATIN, Abbreviations
from tidynb.text.columns import spaced
from tidynb.text.lexicons import function_words
from tidynb.text.tokens import Positions, Run, Tokens

_WORD_START = r"(?:^|[^\p{L}\p{M}\d.])"


def sentences(texts: pl.Series, *, strip_punct: bool, abbreviations: str | None) -> Tokens:
    """Cut texts into sentences. A line end is a space, because prose is often wrapped.

    `abbreviations` is the language whose abbreviations to respect.
    """
    run = Run.of(spaced(texts))
    edges = icu.segment_starts(SentenceBreaker, run.data)
    edges = edges[(edges >= run.offsets[0]) & (edges <= run.offsets[-1])]
    if abbreviations:
        edges = np.delete(edges, _unfinished(run.cut(edges[:-1], edges[1:]).values, abbreviations) + 1)
    keep = run.in_text().take(edges[:-1])
    tokens = run.cut(edges[:-1][keep], edges[1:][keep])
    values = tokens.values.str.strip_chars()
    return tokens.with_values(values.str.replace_all(r"\p{P}+", "") if strip_punct else values).non_empty()


def _unfinished(segments: pl.Series, language: str) -> Positions:
    """Which segments end in an abbreviation that doesn't end the sentence. The last of a text ends in a line feed."""
    leading, before_number, either, any_of_them = _endings(language)
    at = segments.str.contains(any_of_them).arg_true()
    if at.is_empty():
        return np.empty(0, np.int64)
    this, following = pl.col("this").str, pl.col("following").str
    # A word with a full stop of its own is an initial, as in "J. A. Smith".
    next_word = following.extract(r"^\W*(\w+\.?)").str.to_lowercase()
    goes_on = (
        this.contains(leading)
        | (this.contains(before_number) & following.contains(r"^[(\[]?(?:[A-Z]?\d|[IVX]{2,}\b)"))
        | (this.contains(either) & ~next_word.is_in(function_words(language).implode()))
    )
    # The letter that ends "JOHN'S." is no initial.
    goes_on &= ~this.contains(r"\w'\w\. *$")
    if language == "en":
        # "So did I." has no initial, but "I. M. Pei" and "V. I. Lenin" have.
        goes_on &= ~this.contains(r"\w,? I\. *$") | following.contains(r"^\p{Lu}\.")
    pairs = pl.DataFrame({"this": segments.gather(at), "following": segments.gather(at + 1)})
    return at.filter(pairs.select(goes_on).to_series()).to_numpy().astype(np.int64)


@functools.cache
def _endings(language: str) -> list[str]:
    """A pattern for the segments that end in each kind of abbreviation, and one for all."""
    own = BY_LANGUAGE.get(language, Abbreviations())
    leading, before_number, either = (
        "|".join(map(pl.escape_regex, f"{ours} {shared}".split()))
        for ours, shared in zip(own[:3], LATIN[:3], strict=True)
    )
    # Initials and U.S. are among the doubtful ones, and so are titles in another case: "ms" is also a unit.
    initial = r"\p{L}" if language in ("de", "ru", "uk") else r"\p{Lu}|v"
    doubtful = rf"(?i:{leading}|{either})|{initial}|(?:\p{{Lu}}\p{{Ll}}?\.-?)+\p{{Lu}}" + r"|\d\d?" * own.ordinals
    kinds = [leading, f"(?i:{before_number})", doubtful]
    return [rf"{_WORD_START}(?:{kind})\. *$" for kind in [*kinds, "|".join(kinds)]]
