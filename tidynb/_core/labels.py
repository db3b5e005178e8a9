"""Class labels: which count as missing, their order, their names, and misspelt ones."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tidynb._core.checks import listing, warn
from tidynb._core.frames import is_text

PROBABILITY_PREFIX = "prob_"


def check_label_type(name: str, dtype: pl.DataType) -> None:
    if dtype.is_nested() or isinstance(dtype, pl.Object | pl.Binary | pl.Duration | pl.Time):
        raise TypeError(f"Column {name!r} is {dtype}, which can't name a class. Make it text or numbers.")


def blank_as_null(values: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    """Blanks and NaNs are how spreadsheets and pandas say "missing"."""
    if is_text(dtype):
        return pl.when(values.cast(pl.String).str.contains(r"\S")).then(values)
    return values.fill_nan(None) if dtype.is_float() else values


def classes_of(labels: pl.Series) -> pl.Series:
    """The distinct labels that aren't missing: in an Enum's order, and otherwise sorted."""
    distinct = labels.alias("label").unique().to_frame()
    return distinct.select(blank_as_null(pl.col("label"), labels.dtype).drop_nulls().sort()).to_series()


def class_codes(labels: pl.Series, classes: pl.Series) -> NDArray[np.int32]:
    """Each label's place among the classes, or -1."""
    if classes.is_empty():
        return np.full(len(labels), -1, np.int32)
    if is_text(classes.dtype):
        places = labels.cast(pl.Enum(classes.cast(pl.String)), strict=False).to_physical().cast(pl.Int32)
    else:
        places = labels.replace_strict(classes, np.arange(len(classes)), default=None, return_dtype=pl.Int32)
    return places.fill_null(-1).to_numpy()


def probability_columns(classes: pl.Series) -> list[str]:
    return [PROBABILITY_PREFIX + name for name in classes.cast(pl.String)]


def check_spelling(name: str, distinct: pl.Series, accepted: pl.Series | None = None) -> None:
    """Refuse values that differ only in letter case or spacing, unless an Enum says that they are meant.

    `accepted` are further values, which may differ so from each other but not from these.
    """
    if not is_text(distinct.dtype) or isinstance(distinct.dtype, pl.Enum):
        return
    values = pl.concat(part.cast(pl.String) for part in (distinct, distinct[:0] if accepted is None else accepted))
    plain = values.str.normalize("NFC").str.replace_all(r"\s+", " ").str.strip_chars().str.to_lowercase()
    if (clash := plain.is_duplicated().head(len(distinct))).any():
        spellings = values.filter(plain == plain.head(len(distinct)).filter(clash).min()).sort()
        raise ValueError(
            f"Column {name!r} has {listing(spellings)}, which differ only in case or spacing. If they are the same, "
            f"use pl.col({name!r}).str.strip_chars().str.to_lowercase() or, in pandas, .str.strip().str.lower(). "
            "If not, cast the column to a pl.Enum."
        )


def warn_unlabelled(label: str, rows: int) -> None:
    if rows:
        warn(f"Left out {rows:,} row{'s' * (rows > 1)} whose {label!r} is null or blank.")


def as_terms(values: pl.Series) -> pl.Series:
    """Values as text, with null for a blank. 2.0 is "2", because pandas turns integers with gaps into floats."""
    value = blank_as_null(pl.first(), values.dtype)
    text = (value.dt.cast_time_unit("us") if values.dtype == pl.Datetime else value).cast(pl.String)
    if values.dtype.is_float() or values.dtype.is_decimal():
        text = text.str.replace(r"(?:\.0+|(\.\d*[1-9])0+)$", "$1").replace("-0", "0")
    return values.to_frame("term").select(text).to_series()
