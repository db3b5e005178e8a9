"""From log scores to the columns that `augment` adds."""

import dataclasses
from collections.abc import Callable
from typing import TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tidynb._arrays import Floats
from tidynb._checks import listing, warn
from tidynb._labels import probability_columns
from tidynb.models.feature import Scores


@dataclasses.dataclass(frozen=True)
class Calibration:
    """Divides a row's log scores by `temperature * n_known ** exponent`, which never changes their order.

    Naive Bayes treats tokens as independent, so it is too sure, and more so the longer the text.
    """

    temperature: float = 1.0
    exponent: float = 0.0

    def factor(self, known: NDArray[np.int64]) -> Floats:
        # A row without evidence keeps its prior.
        return np.where(known > 0, 1 / (self.temperature * np.maximum(known, 1) ** self.exponent), 1)


def posterior_schema(classes: pl.Series) -> dict[str, pl.DataType]:
    probabilities = dict.fromkeys(probability_columns(classes), pl.Float64())
    return {"predicted": classes.dtype, **probabilities, "n_known": pl.Int64()}


def best_class(log: Floats, top: Floats) -> NDArray[np.uint32]:
    """The first class with the top score. `argmax` along this axis would copy the scores, and take longer."""
    if len(log) > 32:
        return np.asarray(log.argmax(axis=0), np.uint32)
    best, before = np.zeros(log.shape[1], np.uint8), np.ones(log.shape[1], np.bool_)
    for scores in log[:-1]:
        before &= scores != top
        best += before
    return best.astype(np.uint32)


def posterior(scores: Scores, classes: pl.Series, calibration: Calibration | None) -> pl.DataFrame:
    """`predicted`, a probability per class and `n_known`. The scores are used up."""
    p, top = scores.log, scores.log.max(axis=0)
    impossible = np.isneginf(top)
    predicted = classes.gather(best_class(p, top))
    with np.errstate(invalid="ignore"):
        p -= top
    if calibration:
        p *= calibration.factor(scores.known)
    np.exp(p, out=p)
    p /= p.sum(axis=0)
    table = pl.DataFrame(dict(zip(posterior_schema(classes), [predicted, *p, scores.known], strict=True)))
    if impossible.any():
        return table.with_columns(pl.when(pl.Series(~impossible)).then(pl.exclude("n_known")))
    return table


#: Takes the rows that no class could have, and the values that training never saw, by column.
Report: TypeAlias = Callable[[int, dict[str, pl.Series]], None]


def warn_about(rows: int, unseen: dict[str, pl.Series]) -> None:
    for column in sorted(unseen):
        values = unseen[column].sort()
        warn(f"Column {column!r} has values that training never saw, and they were skipped: {listing(values)}.")
    if rows:
        warn(
            f"Every class has probability zero for {rows:,} row{'s' * (rows > 1)}, so the prediction is null. "
            "Set `alpha` above 0."
        )
