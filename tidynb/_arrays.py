"""Where polars Series meet numpy arrays."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray


def factorize(values: pl.Series) -> tuple[pl.Series, NDArray[np.integer[Any]]]:
    """The distinct values, null among them, in order of appearance; and which of them each row has."""
    dtype = values.dtype
    is_coded = isinstance(dtype, pl.Enum | pl.Categorical)
    if not (is_coded or dtype in (pl.String, pl.Boolean, pl.Int32, pl.Int64, pl.Float64)):
        distinct = values.unique(maintain_order=True)
        places = distinct.to_frame("value").with_row_index()
        found = values.to_frame("value").join(places, on="value", nulls_equal=True, maintain_order="left")
        return distinct, found["index"].to_numpy()
    array = values.to_physical().rechunk().to_arrow(compat_level=pl.CompatLevel.newest())
    encoded = array.dictionary_encode(null_encoding="encode")
    distinct = pl.Series(encoded.dictionary)
    return distinct.cat.to(dtype) if is_coded else distinct, encoded.indices.to_numpy()


def take(values: pl.Series, rows: NDArray[np.intp]) -> pl.Series:
    """`values.gather(rows)`. For plain numbers numpy takes half the time."""
    if values.dtype in (pl.Float64, pl.Int64) and not values.has_nulls():
        return pl.Series(values.to_numpy().take(rows))
    return values.rechunk().gather(rows.astype(np.uint32))
