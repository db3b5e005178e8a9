"""Tokens that the user's pattern separates or matches."""

import dataclasses
import functools
import unicodedata

import polars as pl
import regex

from tidynb.text.normalize import normalized_string
from tidynb.text.regex_syntax import Translation
from tidynb.text.tokens import Tokens


@dataclasses.dataclass(frozen=True)
class Pattern:
    """A regular expression that is ready to run."""

    source: str
    has_capital: bool
    #: For one that polars can't run, because it looks around or refers back.
    backtracking: regex.Pattern[str] | None

    def split(self, texts: pl.Series) -> Tokens:
        """The text between matches."""
        if slow := self.backtracking:
            # `split` also returns what each group captured.
            return _tokens([slow.split(text)[:: slow.groups + 1] for text in texts])
        lists = texts.to_frame().select(pl.first().str.split(self.source, literal=False))
        return Tokens.from_lists(lists.to_series()).non_empty()

    def matches(self, texts: pl.Series) -> Tokens:
        """The matches themselves."""
        if slow := self.backtracking:
            return _tokens([[match[0] for match in slow.finditer(text)] for text in texts])
        return Tokens.from_lists(texts.str.extract_all(self.source)).non_empty()

    def occurs_in(self, texts: pl.Series) -> pl.Series:
        if slow := self.backtracking:
            return pl.Series([slow.search(text) is not None for text in texts], dtype=pl.Boolean)
        return texts.str.contains(self.source)


def _tokens(lists: list[list[str]]) -> Tokens:
    return Tokens.from_lists(pl.Series(lists, dtype=pl.List(pl.String))).non_empty()


def translated(pattern: str, *, normalize: bool) -> Translation:
    """With `normalize`, the pattern's literal text is spelled as normalized text is."""
    try:
        if normalize:
            return Translation(unicodedata.normalize("NFC", pattern), normalized_string)
        return Translation(pattern, str)
    except ValueError as error:
        raise _not_a_pattern(pattern, str(error)) from None


@functools.lru_cache
def compiled(pattern: str, *, normalize: bool) -> Pattern:
    translation = translated(pattern, normalize=normalize)
    try:
        # After an empty match Python tries for a longer one at the same place, unless the pattern is atomic.
        # The flag turns off full case folding, which polars lacks.
        source = translation.source.replace(r"\z", r"\Z")
        regex.compile(source, regex.VERSION1)
        slow = regex.compile(f"(?-f)(?>{source})", regex.VERSION1)
    except regex.error as error:
        raise _not_a_pattern(pattern, str(error).split(" at position")[0]) from None
    is_quick = not translation.backtracks and _runs_in_polars(translation.source)
    return Pattern(translation.source, translation.has_capital, None if is_quick else slow)


def _runs_in_polars(source: str) -> bool:
    try:
        pl.Series([""]).str.contains(source)
    except pl.exceptions.PolarsError:
        return False
    return True


def _not_a_pattern(pattern: str, reason: str) -> ValueError:
    return ValueError(
        f"`pattern` {pattern!r} is not a regular expression: {reason}. "
        "For literal text, pass it through pl.escape_regex()."
    )
