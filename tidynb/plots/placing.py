"""Placing labels beside their points so that none overlaps another."""

import numpy as np
from numpy.typing import NDArray

from tidynb.plots import style

Places = NDArray[np.float64]

_HEIGHT, _GAP, _DOT = style.SIZE / 72 * 1.25, 0.03, 0.04
# Above, right, left, below, and then the corners.
_SIDES = np.array([(0, 1), (1, 0), (-1, 0), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)])


def place_labels(
    points: Places,
    widths: list[float],
    size: tuple[float, float],
    *,
    avoid: Places,
    dots: int,
    most: int,
    clearance: float = 0,
) -> Places:
    """The centre of each point's label, or NaN where there is no room. All lengths are in inches.

    Earlier points go first, until `most` have labels. Labels stay inside the panel, of this `size`, and off the first
    `dots` points and the points that have labels. They also keep `clearance` from those dots that aren't their own.
    Of its free places, each takes the one that covers least of `avoid`.
    """
    centres = np.full((len(widths), 2), np.nan)
    # Boxes, as their centre and half of their width and height.
    taken = np.hstack([points[:dots], np.full((len(points[:dots]), 2), _DOT)])
    labels = np.empty((0, 4))
    for place, width in enumerate(widths):
        half = np.array([width / 2 + _GAP, _HEIGHT / 2])
        options = points[place] + _SIDES * (half + _DOT + 0.005)
        free = ((options - half >= 0) & (options + half <= size)).all(axis=1) & ~_touches(options, half, taken)
        free &= _covered(options, half + _DOT + clearance, points[:dots][np.arange(len(points[:dots])) != place]) == 0
        # A point under someone else's label would seem to own it.
        if free.any() and not _touches(points[place][None], np.zeros(2), labels)[0]:
            centres[place] = options[free][_covered(options[free], half, avoid).argmin()]
            labels = np.vstack([labels, [*centres[place], *half]])
            taken = np.vstack([taken, labels[-1], [*points[place], _DOT, _DOT]])
            if len(labels) == most:
                break
    return centres


def _touches(centres: Places, half: Places, boxes: Places) -> NDArray[np.bool_]:
    return _covered(centres, half + boxes[:, 2:], boxes[:, :2]) > 0


def _covered(centres: Places, half: Places, points: Places) -> NDArray[np.intp]:
    return np.sum(np.all(np.abs(centres[:, None] - points) < half, axis=2), axis=1)
