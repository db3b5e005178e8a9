"""A column of vectors in a blend, such as embeddings. The model keeps one weight for each element and class."""

from typing import Any

import numpy as np
import polars as pl

from tidynb._engine.arrays import Floats, Mask
from tidynb.models.families.numeric import LARGEST
from tidynb.models.feature import Feature, Likelihoods, Scores, only_in_a_blend


def is_vectors(dtype: pl.DataType) -> bool:
    return isinstance(dtype, pl.Array | pl.List) and dtype.inner.is_float()


class Vectors(Feature):
    """Its statistics have a row for each element: its `mean`, and its weight for each class in `by_value`."""

    family = "vectors"

    @property
    def mergeable(self) -> bool:
        return False

    def read(self, column: pl.Series) -> pl.Series:
        if column.null_count() < len(column) and not is_vectors(column.dtype):
            raise TypeError(f"Column {self.column!r} must hold arrays of floats, but it is {column.dtype}.")
        return column

    def matrix(self, values: pl.Series, width: int | None = None) -> tuple[Floats, Mask]:
        """The vectors that aren't null as rows, and which rows those are."""
        present, vectors = values.is_not_null().to_numpy(), values.drop_nulls()
        if vectors.is_empty():
            return np.zeros((0, width or 0)), present
        lengths = (vectors.arr.len() if vectors.dtype == pl.Array else vectors.list.len()).unique().sort().to_list()
        if lengths != [width or lengths[0]] or not lengths[0]:
            raise ValueError(
                f"The vectors in {self.column!r} must all have {width or 'the same number of'} elements, but have "
                f"{' or '.join(map(str, lengths[:5]))}."
            )
        matrix = vectors.explode().cast(pl.Float64).to_numpy().reshape(len(vectors), -1)
        if not (np.abs(matrix) < LARGEST).all():
            raise ValueError(f"A vector in {self.column!r} holds a null, NaN or infinity. Make the whole vector null.")
        return matrix, present

    def aggregate(self, rows: pl.DataFrame, classes: int) -> Any:
        raise only_in_a_blend(self)

    def derive(self, statistics: pl.DataFrame, classes: int) -> "Directions":
        weights = statistics["by_value"].to_numpy().reshape(statistics.height, classes)
        return Directions(self, statistics["mean"].to_numpy(), weights)

    def tables(self, statistics: pl.DataFrame) -> dict[str, pl.DataFrame]:
        return {"": statistics}


class Directions(Likelihoods):
    def __init__(self, feature: Vectors, mean: Floats, weights: Floats) -> None:
        self.feature, self.mean, self.weights = feature, mean, weights

    def table(self) -> pl.DataFrame:
        label, element = np.indices(self.weights.T.shape).reshape(2, -1)
        columns = {
            "label": label,
            "term": pl.Series(element).cast(pl.String),
            "n": None,
            "estimate": self.weights.T.ravel(),
        }
        return pl.DataFrame(columns).cast({"n": pl.Int64})

    def summary(self) -> str:
        return f"{len(self.mean):,} elements"

    def score(self, values: pl.Series, scores: Scores) -> None:
        matrix, present = self.feature.matrix(values, len(self.mean))
        scores.log[:, present] += ((matrix - self.mean) @ self.weights).T
        scores.known += present

    def shown(self, values: pl.Series) -> pl.Series:
        return pl.repeat("(vector)", len(values), eager=True)
