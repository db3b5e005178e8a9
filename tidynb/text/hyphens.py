"""Joining the words that a line end hyphenated, as in text from a PDF."""

import polars as pl

from tidynb._core.shipped import shipped
from tidynb._engine.strings import lower_case
from tidynb.text.columns import changed_where

_LINE_END = r"[ \t]*(?:\r\n|[\n\r\f])[ \t]*"
_BREAK = f"-{_LINE_END}"
_LETTERS = r"[\p{L}\p{M}]+"


def without_soft_breaks(texts: pl.Series) -> pl.Series:
    """A soft hyphen says outright that its word goes on. This comes before normalizing, which drops it."""
    return texts.str.replace_all(rf"\u00ad{_LINE_END}", "")


def dehyphenated(texts: pl.Series, language: str | None) -> pl.Series:
    """Each broken word on one line: "government" without its hyphen, and "well-known" with it.

    The spelling that the same text uses elsewhere wins. Next comes a word of the English list. Failing both, the
    hyphen stays if each half is a word, or if the second has a capital and the first isn't all capitals.
    """
    known = shipped("english_words")["word"] if language in (None, "en") else pl.Series(dtype=pl.String)
    return changed_where(texts, texts.str.contains(rf"\w{_BREAK}"), lambda rows: _joined(rows, known))


def _joined(texts: pl.Series, known: pl.Series) -> pl.Series:
    line, left, right = pl.col("line"), pl.col("left"), pl.col("right")
    lines = texts.to_frame("line").select(pl.row_index("text"), line.str.split(_BREAK, literal=False)).explode("line")
    is_last = pl.col("text").ne_missing(pl.col("text").shift(-1))
    lines = lines.with_columns(
        left=line.str.extract(f"({_LETTERS})$"), right=line.shift(-1).str.extract(f"^({_LETTERS})")
    )

    # The rest of each text, without the halves of its broken words.
    rest = lower_case(texts.str.replace_all(f"{_LETTERS}(?:{_BREAK}{_LETTERS})+", " "))
    words, compounds = (
        rest.str.extract_all(pattern).to_frame("word").with_row_index("text").explode("word")
        for pattern in (_LETTERS, f"{_LETTERS}-{_LETTERS}")
    )
    used = pl.concat([words, compounds]).select(pl.format("{} {}", "text", "word")).to_series().implode()

    def in_text(word: pl.Expr) -> pl.Expr:
        return pl.format("{} {}", "text", word.str.to_lowercase()).is_in(used)

    def in_list(word: pl.Expr) -> pl.Expr:
        return word.str.to_lowercase().is_in(known.implode())

    are_words = (in_text(left) | in_list(left)) & (in_text(right) | in_list(right))
    is_name = right.str.contains(r"^\p{Lu}") & ~(left + right).str.contains(r"^\p{Lu}+$")
    hyphen = (
        pl.when(is_last)
        .then(pl.lit(""))
        .when(left.is_null() | right.is_null())
        .then(pl.lit("-\n"))
        .when(in_text(left + "-" + right) & ~in_text(left + right))
        .then(pl.lit("-"))
        .when(in_text(left + right) | in_list(left + right) | ~(are_words | is_name))
        .then(pl.lit(""))
        .otherwise(pl.lit("-"))
    )
    pieces = lines.select("text", line + hyphen)
    return pieces.group_by("text", maintain_order=True).agg(line.str.join(""))["line"]
