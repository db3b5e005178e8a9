"""Sorting characters into classes, by polars' Unicode tables."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tidynb._engine.arrays import Bytes, look_up

# Up to this share of bytes may start a longer character in text that is mostly ASCII.
_MOSTLY_ASCII = 0.1


class CharacterClasses:
    """Gives each byte the class of its character: that of the first pattern to match, else `default`.

    Classes are numbers from 1 to 255.
    """

    def __init__(self, patterns: Mapping[int, str], default: int) -> None:
        matches = [pl.when(pl.first().str.contains(pattern)).then(kind) for kind, pattern in patterns.items()]
        self._kinds = list(patterns)
        self._classify = pl.coalesce(*matches, default)
        # Filled in as characters turn up: to classify all of Unicode would cost every process half a second.
        self._known = np.zeros(0x110000, np.uint8)
        up_to_two_bytes = self._of_points(np.arange(0x800, dtype=np.uint32))
        self._ascii = np.resize(up_to_two_bytes[:128], 256)
        first, second = np.divmod(np.arange(2**16), 256)
        points = np.where(first < 0x80, first, (first & 0x1F) << 6 | second & 0x3F)
        #: By a byte and the next: the class of a character of one or two bytes that starts there, and otherwise 0.
        self._pairs = up_to_two_bytes[points] * ((first < 0x80) | (first >> 5 == 0b110))

    def of_bytes(self, data: Bytes) -> tuple[Bytes, set[int]]:
        """The class of each byte, and the classes that may occur outside ASCII. `data` must end in ASCII."""
        is_first = data >= 0xC0
        if is_dense := np.count_nonzero(is_first) > _MOSTLY_ASCII * len(data):
            # Such as Cyrillic, Greek or Arabic: too many characters to decode one by one.
            pairs = data.astype(np.uint16) << 8
            pairs[:-1] |= data[1:]
            classes = look_up(self._pairs, pairs).copy()
            classes[1:] += classes[:-1] * is_first[:-1]
            is_first = data >= 0xE0
        else:
            classes = look_up(self._ascii, data)
        if not len(firsts := np.flatnonzero(is_first)):
            return classes, set(self._kinds if is_dense else [])
        # UTF-8 keeps the top bits of a code point in its first byte, and six more in each of the others.
        lead = data.take(firsts)
        points = (lead & 0x1F).astype(np.uint32) << 6 | data[1:].take(firsts) & 0x3F
        three, four = np.flatnonzero(lead >= 0xE0), np.flatnonzero(lead >= 0xF0)
        points[three] = points[three] << 6 | data[firsts[three] + 2] & 0x3F
        points[four] = (points[four] & 0x7FFF) << 6 | data[firsts[four] + 3] & 0x3F
        found, classes = self._of_points(points), classes if is_dense else classes.copy()
        classes[firsts] = classes[1:][firsts] = found
        classes[firsts[three] + 2], classes[firsts[four] + 3] = found[three], found[four]
        return classes, {kind for kind in self._kinds if is_dense or (found == kind).any()}

    def _of_points(self, points: NDArray[np.integer[Any]]) -> Bytes:
        classes = self._known.take(points)
        if classes.all():
            return classes
        new = np.unique(points[classes == 0])
        characters = pl.DataFrame({"character": list(map(chr, new))})
        self._known[new] = characters.select(self._classify).to_series().to_numpy()
        return self._known.take(points)


def width(first_bytes: Bytes) -> Bytes:
    """How many bytes a character has, from its first."""
    return np.uint8(1) + (first_bytes >= 0xC0) + (first_bytes >= 0xE0) + (first_bytes >= 0xF0)
