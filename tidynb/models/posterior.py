"""From log scores to the columns that `augment` adds."""

import dataclasses
from collections.abc import Callable
from typing import TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tidynb._core.checks import listing, warn
from tidynb._core.labels import probability_columns
from tidynb._engine.arrays import Floats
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


def to_probabilities(scores: Scores, calibration: Calibration | None) -> NDArray[np.intp]:
    """Turn the scores into probabilities in place. Give each row's first best class, or -1 if none is possible."""
    p, top = scores.log, scores.log.max(axis=0)
    best = np.where(np.isneginf(top), -1, p.argmax(axis=0))
    with np.errstate(invalid="ignore"):
        p -= top
    if calibration:
        p *= calibration.factor(scores.known)
    np.exp(p, out=p)
    p /= p.sum(axis=0)
    return best


def posterior(probabilities: Scores, best: NDArray[np.intp], classes: pl.Series) -> pl.DataFrame:
    """`predicted`, a probability per class and `n_known`."""
    table = pl.DataFrame(probabilities.log.T, probability_columns(classes), orient="row")
    predicted = classes.gather(np.maximum(best, 0).astype(np.uint32)).alias("predicted")
    table = pl.DataFrame([predicted, *table, pl.Series("n_known", probabilities.known)])
    return table.with_columns(pl.when(pl.Series(best >= 0)).then(pl.exclude("n_known"))) if (best < 0).any() else table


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
