"""Sorting characters into classes, by polars' Unicode tables."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tidynb._arrays import to_arrow, to_numpy
from tidynb.text.tokens import Bytes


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
        self._ascii = to_arrow(np.resize(self._of_points(np.arange(128, dtype=np.uint32)), 256))

    def of_bytes(self, data: Bytes) -> tuple[Bytes, set[int]]:
        """The class of each byte, and the classes that occur outside ASCII."""
        classes = to_numpy(self._ascii.take(to_arrow(data)))
        if not len(firsts := np.flatnonzero(data >= 0xC0)):
            return classes, set()
        # UTF-8 keeps the top bits of a code point in its first byte, and six more in each of the others.
        lead = data.take(firsts)
        points = (lead & 0x1F).astype(np.uint32) << 6 | data[1:].take(firsts) & 0x3F
        three, four = np.flatnonzero(lead >= 0xE0), np.flatnonzero(lead >= 0xF0)
        points[three] = points[three] << 6 | data[firsts[three] + 2] & 0x3F
        points[four] = (points[four] & 0x7FFF) << 6 | data[firsts[four] + 3] & 0x3F
        found, classes = self._of_points(points), classes.copy()
        classes[firsts] = classes[1:][firsts] = found
        classes[firsts[three] + 2], classes[firsts[four] + 3] = found[three], found[four]
        return classes, {kind for kind in self._kinds if (found == kind).any()}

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
