"""Characters as a reader sees them."""

import numpy as np
import polars as pl
from icu4py.breakers import CharacterBreaker

from tidynb.text import icu
from tidynb.text.classes import CharacterClasses, width
from tidynb.text.tokens import NEWLINE, Run, Tokens, starts_character

SPACE, PUNCTUATION, CLUSTERS, PLAIN = range(1, 5)

_CLASSES = CharacterClasses(
    {
        CLUSTERS: r"[\p{GCB=Extend}\p{GCB=ZWJ}\p{GCB=SpacingMark}\p{GCB=Prepend}\p{GCB=RI}"
        r"\p{GCB=L}\p{GCB=V}\p{GCB=T}\p{Unassigned}]",
        SPACE: r"\s",
        PUNCTUATION: r"\p{P}",
    },
    default=PLAIN,
)


def characters(texts: pl.Series, *, strip_space: bool, strip_punct: bool) -> Tokens:
    """Cut texts into grapheme clusters: a letter with its accents is one, and so is an emoji family."""
    run = Run.of(texts)
    data = run.data
    classes, present = _CLASSES.of_bytes(data)
    is_start = starts_character(data)
    if CLUSTERS in present and len(clustering := np.flatnonzero(classes == CLUSTERS)):
        at = icu.stretches_around(data, clustering)
        is_start[at] = False
        is_start[at[icu.segment_starts(CharacterBreaker, data[at])]] = True
    line_feeds = np.flatnonzero(data == NEWLINE)
    is_start[line_feeds] = data[line_feeds - 1] != ord("\r")
    is_start[run.offsets - 1] = True

    edges = np.flatnonzero(is_start)
    starts, ends = edges[:-1], edges[1:]
    keep = run.in_text().take(starts)
    if strip_space or strip_punct:
        first = classes.take(starts)
        # A cluster that only starts with one, such as the keycap emoji on "#", stays.
        alone = (ends - starts == width(data.take(starts))) | (first == SPACE)
        keep &= ~(alone & (((first == SPACE) & strip_space) | ((first == PUNCTUATION) & strip_punct)))
    return run.cut(starts[keep], ends[keep])
