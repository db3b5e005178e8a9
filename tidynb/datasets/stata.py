"""Stata's .dta files."""

import re
from typing import Any

import polars as pl
import pyreadstat

from tidynb._core.checks import PathLike, as_path
from tidynb._core.frames import col, pull

# Stata counts from 1960.
_DAYS_TO_1970 = 3653


def read_dta(path: PathLike, *, encoding: str | None = None) -> pl.DataFrame:
    """Read a Stata data file. Missing values become null, and dates keep their type.

    A column whose values all have labels becomes an Enum of the labels, in the order of their codes. One that
    labels only some of its values, such as 99 for "refused" among ages, stays numbers.

    Parameters
    ----------
    encoding
        For files from before Stata 14, which don't record theirs. The default is Windows-1252.

    Examples
    --------
    >>> tn.read_dta(samples / "survey.dta").select("word", "size", "day")
    shape: (3, 3)
    ┌──────┬───────┬────────────┐
    │ word ┆ size  ┆ day        │
    │ ---  ┆ ---   ┆ ---        │
    │ str  ┆ enum  ┆ date       │
    ╞══════╪═══════╪════════════╡
    │ café ┆ small ┆ 2024-02-29 │
    │ tea  ┆ null  ┆ null       │
    │ jam  ┆ large ┆ 1969-12-31 │
    └──────┴───────┴────────────┘
    """
    path = as_path(path)
    with path.open("rb") as file:
        try:
            frame, about = pyreadstat.read_dta(
                file, encoding=encoding, output_format="polars", disable_datetime_conversion=True
            )
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
            raise ValueError(
                f"{path} is damaged, is not a Stata file, or needs another `encoding=` ({error})."
            ) from None
    frame = frame.with_columns(
        _typed(name, frame.schema[name], display or "") for name, display in about.original_variable_types.items()
    )
    return frame.with_columns(
        _labelled(pull(frame, name), labels).alias(name) for name, labels in about.variable_value_labels.items()
    )


def _typed(name: str, dtype: pl.DataType, display: str) -> pl.Expr:
    """Stata marks dates only by how they are displayed, and pyreadstat knows few of the ways."""
    if re.match("%-?t?d", display):
        return (col(name).cast(pl.Float64).floor().cast(pl.Int32) - _DAYS_TO_1970).cast(pl.Date)
    if re.match("%-?t[cC]", display):
        return (col(name).cast(pl.Int64) - _DAYS_TO_1970 * 86_400_000).cast(pl.Datetime("ms"))
    return col(name).cast(pl.String if display.endswith("s") else pl.Float64) if dtype == pl.Null else col(name)


def _labelled(values: pl.Series, labels: dict[Any, str]) -> pl.Series:
    # The labels of Stata's special missing values, .a to .z, have letters for codes.
    codes = sorted(code for code in labels if not isinstance(code, str))
    if not set(values.drop_nulls().unique()) <= set(codes):
        return values
    names = [labels[code] for code in codes]
    levels = pl.Enum(list(dict.fromkeys(names)))
    return values.cast(pl.Int64).replace_strict(pl.Series(codes, dtype=pl.Int64), names, return_dtype=levels)
