"""Sorting characters into classes, by polars' Unicode tables."""

from collections.abc import Mapping

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from tidynb.text.tokens import Bytes, Positions, starts_character


class CharacterClasses:
    """Gives each byte the class of its character: that of the first pattern to match, else `default`.

    Classes are numbers from 1 to 255.
    """

    def __init__(self, patterns: Mapping[int, str], default: int) -> None:
        matches = [pl.when(pl.first().str.contains(pattern)).then(kind) for kind, pattern in patterns.items()]
        self._classify = pl.coalesce(*matches, default)
        # Filled in as characters turn up: to classify all of Unicode would cost every process half a second.
        self._known = np.zeros(0x110000, np.uint8)
        self._ascii = pa.array(np.resize(self._of_points(np.arange(128, dtype=np.uint32)), 256))

    def of_bytes(self, data: Bytes) -> tuple[Bytes, Positions]:
        """The class of each byte, and where the bytes outside ASCII are."""
        classes = self._ascii.take(data).to_numpy()
        wide = np.flatnonzero(data >= 0x80)
        if len(wide):
            encoded = data[wide]
            points = np.frombuffer(encoded.tobytes().decode().encode("utf-32-le"), np.uint32)
            classes = classes.copy()
            classes[wide] = self._of_points(points).take(np.cumsum(starts_character(encoded)) - 1)
        return classes, wide

    def _of_points(self, points: NDArray[np.uint32]) -> Bytes:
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
