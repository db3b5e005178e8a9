"""Boundaries from ICU, for the text whose rules tidynb doesn't apply itself."""

import numpy as np
from icu4py.breakers import BaseBreaker

from tidynb._engine.arrays import Bytes
from tidynb.text.tokens import NEWLINE, Positions, starts_character

# Fixed, so that tokens don't depend on the machine. The C locale, for one, splits "u.s.a".
LOCALE = "en_US"


def segment_starts(breaker: type[BaseBreaker], data: Bytes) -> Positions:
    """The byte at which each of ICU's segments starts."""
    lengths = np.fromiter(map(len, breaker(data.tobytes().decode(), LOCALE)), np.int64)
    starts: Positions = np.flatnonzero(starts_character(data))[np.cumsum(lengths) - lengths]
    return starts


def stretches_around(data: Bytes, marked: Positions) -> Positions:
    """The bytes of each stretch between spaces that holds a marked byte, with the space before it.

    A word never spans a space, so these can be joined up and segmented without the rest.
    """
    gaps = np.flatnonzero((data == ord(" ")) | (data == NEWLINE))
    chosen = np.zeros(len(gaps), np.bool_)
    chosen[np.searchsorted(gaps, marked, side="right") - 1] = True
    return np.flatnonzero(np.repeat(chosen, np.diff(gaps, append=len(data))))
