"""Stata's .dta files."""

from typing import Any

import polars as pl
import pyreadstat

from tidynb._checks import PathLike, as_path
from tidynb._frames import pull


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
    @@
    """
    path = as_path(path)
    with path.open("rb") as file:
        try:
            frame, about = pyreadstat.read_dta(file, encoding=encoding, output_format="polars")
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
            raise ValueError(
                f"{path} is damaged, is not a Stata file, or needs another `encoding=` ({error})."
            ) from None
    return frame.with_columns(
        _labelled(pull(frame, name), labels).alias(name) for name, labels in about.variable_value_labels.items()
    )


def _labelled(values: pl.Series, labels: dict[Any, str]) -> pl.Series:
    # The labels of Stata's special missing values, .a to .z, have letters for codes.
    codes = sorted(code for code in labels if not isinstance(code, str))
    if not set(values.drop_nulls().unique()) <= set(codes):
        return values
    names = [labels[code] for code in codes]
    levels = pl.Enum(list(dict.fromkeys(names)))
    return values.cast(pl.Int64).replace_strict(pl.Series(codes, dtype=pl.Int64), names, return_dtype=levels)
