"""Finding words and phrases among tokens, by wildcards or regular expressions."""

import itertools
import re
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
import polars as pl

from tidynb._engine.codes import encode
from tidynb.text.kinds.patterns import compiled, translated
from tidynb.text.normalize import normalized
from tidynb.text.options import Options, spelled
from tidynb.text.pipeline import tokenize
from tidynb.text.tokens import Positions, Tokens

#: A test for each token in turn, which says of some distinct tokens whether they fit.
Phrase: TypeAlias = Sequence[Callable[[pl.Series], pl.Series]]

# While a pattern is cut into tokens, these rare letters stand in for the wildcards, so that its words stay whole.
_STAND_INS = {"*": "\ua66e", "?": "\ua67f"}


def glob_phrases(pattern: str, options: Options, ignore_case: bool) -> list[Phrase]:
    """The ways to read a pattern in which `*` is any characters and `?` is one."""

    def folded(words: pl.Series) -> pl.Series:
        return spelled(words, True, ignore_case, options.language)

    def test(word: str) -> Callable[[pl.Series], pl.Series]:
        expression = pl.escape_regex(word).replace(_STAND_INS["*"], ".*").replace(_STAND_INS["?"], ".")
        return lambda tokens: folded(tokens).str.contains(f"^{expression}$")

    wild = re.sub(r"\\([*?])|[*?]", lambda found: found[1] or _STAND_INS[found[0]], pattern)
    readings = [tokenize(pl.Series([wild]), options).values]
    if wild != pattern:
        # A wildcard in a script without spaces, or after a decimal point, is only whole if its word isn't cut.
        readings.append(normalized(pl.Series(wild.split())))
    return [[test(word) for word in folded(words)] for words in readings if len(words)]


def regex_phrase(pattern: str, options: Options, ignore_case: bool) -> Phrase:
    """As in quanteda, a space parts the expressions for neighbouring tokens, and each may match anywhere in its own."""

    def test(expression: str) -> Callable[[pl.Series], pl.Series]:
        found = compiled("(?i)" * ignore_case + expression, normalize=True).occurs_in
        return lambda tokens: found(tokens) | found(spelled(tokens, True, ignore_case, options.language))

    compiled(pattern, normalize=True)
    read = translated(pattern, normalize=True)
    if read.has_space_in_group:
        raise ValueError(
            f"`pattern` {pattern!r} has a space inside a group, but each expression sees one token. "
            "Pass each phrase as a pattern of its own, in a list."
        )
    edges = itertools.pairwise([-1, *read.spaces, len(read.pattern)])
    return [test(read.pattern[before + 1 : after]) for before, after in edges if after > before + 1]


def spans(tokens: Tokens, phrases: Sequence[Phrase]) -> tuple[Positions, Positions]:
    """The first token of each match, and the one after its last, in order. No match spans two texts."""
    distinct, codes = encode(tokens.values)
    found = [np.empty((0, 2), np.int64)]
    for phrase in phrases:
        first, *rest = (test(distinct).to_numpy() for test in phrase)
        at = np.flatnonzero(first.take(codes))
        at = at[at + len(rest) < tokens.offsets[np.searchsorted(tokens.offsets, at, side="right")]]
        for offset, fits in enumerate(rest, 1):
            at = at[fits[codes[at + offset]]]
        found.append(np.stack([at, at + len(phrase)], axis=1))
    start, end = np.unique(np.concatenate(found), axis=0).T
    return start, end
