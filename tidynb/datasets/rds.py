"""R's .rds files.

rdata parses the file. The columns are built here, because its route through pandas drops dates and pads
every string to the length of the longest.
"""

import math
import warnings
import zoneinfo
from typing import Any

import numpy as np
import polars as pl
import rdata
import webencodings
from rdata.conversion import convert_char
from rdata.parser import DEFAULT_ALTREP_MAP, CharFlags, RObject, RObjectType

from tidynb._core.checks import PathLike, as_path, listing

_SECONDS = {"secs": 1, "mins": 60, "hours": 3600, "days": 86400, "weeks": 604800}


def read_rds(path: PathLike, *, encoding: str | None = None) -> pl.DataFrame:
    """Read a data frame or tibble that R saved with `saveRDS`.

    Factors become Enums with their levels in order, NA becomes null, and dates, times and durations keep
    their types. Row names that are text go in the column `rowname`.

    Parameters
    ----------
    encoding
        For strings that the file doesn't mark. By default, the file's own encoding, or else UTF-8.

    Examples
    --------
    >>> tn.read_rds(samples / "tibble.rds").select("word", "size", "day")
    shape: (3, 3)
    ┌──────┬───────┬────────────┐
    │ word ┆ size  ┆ day        │
    │ ---  ┆ ---   ┆ ---        │
    │ str  ┆ enum  ┆ date       │
    ╞══════╪═══════╪════════════╡
    │ café ┆ small ┆ 2024-02-29 │
    │ null ┆ null  ┆ null       │
    │ NA   ┆ large ┆ 1969-12-31 │
    └──────┴───────┴────────────┘
    """
    path = as_path(path)
    content = path.read_bytes()
    try:
        with warnings.catch_warnings(action="ignore"):
            parsed = rdata.parser.parse_data(content, extension=".rds", altrep_constructor_dict=_SHORTHANDS)
    except Exception as error:
        raise ValueError(f"{path} is damaged, or is not a file from R's saveRDS ({error!r}).") from error
    try:
        return _Reader(encoding or parsed.extra.encoding or "utf-8").frame(parsed.object)
    except (TypeError, UnicodeError) as error:
        raise ValueError(f"Can't read {path}: {error}") from None


def _deferred_strings(state: RObject) -> tuple[Any, list[RObject]]:
    """R saves `as.character(numbers)` as the numbers. rdata would turn NA into "nan", and 100000L into "1e+05"."""
    info, strings = DEFAULT_ALTREP_MAP[b"deferred_string"](state)
    numbers = _Reader("ascii").vector(state.value[0], "")
    for string, number in zip(strings, numbers, strict=True):
        string.value = None if number is None else _as_character(number).encode()
    return info, strings


def _as_character(number: float) -> str:
    if isinstance(number, int) or not math.isfinite(number):
        return str(number).replace("inf", "Inf").replace("nan", "NaN")
    number = float(f"{number:.15g}") + 0.0
    fixed, scientific = np.format_float_positional(number, trim="-"), np.format_float_scientific(number, trim="-")
    return min(fixed, scientific, key=len)


_SHORTHANDS = {**DEFAULT_ALTREP_MAP, b"deferred_string": _deferred_strings}


def _attributes(value: RObject) -> dict[str, RObject]:
    found, link = {}, value.attributes
    while link is not None and link.tag is not None:
        symbol = link.tag.referenced_object or link.tag
        found[symbol.value.value.decode()], link = link.value
    return found


class _Reader:
    def __init__(self, encoding: str) -> None:
        self.encoding = encoding

    def frame(self, value: RObject) -> pl.DataFrame:
        if "data.frame" not in self.attribute(value, "class"):
            raise TypeError("it holds no data frame. In R, save one with saveRDS(as.data.frame(x), path).")
        names = self.attribute(value, "names")
        columns = [self.column(column, name).alias(name) for name, column in zip(names, value.value, strict=True)]
        if _attributes(value)["row.names"].info.type == RObjectType.STR:
            columns.insert(0, pl.Series("rowname", self.attribute(value, "row.names"), pl.String))
        names = [column.name for column in columns]
        if repeated := sorted({name for name in names if names.count(name) > 1}):
            raise TypeError(f"it has more than one column called {listing(repeated)}. Rename them in R.")
        return pl.DataFrame(dict(zip(names, columns, strict=True)))

    def attribute(self, value: RObject, name: str) -> list[Any]:
        found = _attributes(value).get(name)
        return [] if found is None else self.vector(found, name).to_list()

    def column(self, value: RObject, name: str) -> pl.Series:
        classes = self.attribute(value, "class")
        if "data.frame" in classes:
            return self.frame(value).to_struct()
        if "POSIXlt" in classes or self.attribute(value, "dim")[1:] not in ([], [1]):
            raise TypeError(f"column {name!r} is a matrix or a POSIXlt. In R, make it plain columns or a POSIXct.")
        values = self.vector(value, name)
        if "factor" in classes:
            levels = pl.Series(self.attribute(value, "levels"), dtype=pl.String)
            return levels.cast(pl.Enum(levels.drop_nulls())).gather(values - 1)
        if "integer64" in classes:
            whole = pl.Series(np.asarray(value.value, np.float64).view(np.int64))
            return whole.set(whole == np.iinfo(np.int64).min, None)
        if "Date" in classes:
            return values.floor().cast(pl.Int32, strict=False).cast(pl.Date)
        if "POSIXct" in classes:
            zone = next(
                (name for name in self.attribute(value, "tzone") if name in zoneinfo.available_timezones()), "UTC"
            )
            return _microseconds(values).cast(pl.Datetime("us", "UTC")).dt.convert_time_zone(zone)
        if "difftime" in classes:
            unit = _SECONDS[self.attribute(value, "units")[0]]
            return _microseconds(values.cast(pl.Float64) * unit).cast(pl.Duration("us"))
        return values

    def vector(self, value: RObject, name: str) -> pl.Series:
        match value.info.type:
            case RObjectType.STR:
                return self.strings(value, name)
            case RObjectType.LGL | RObjectType.INT:
                return pl.Series(np.ma.getdata(value.value)).set(pl.Series(np.ma.getmaskarray(value.value)), None)
            case RObjectType.REAL:
                numbers = np.asarray(value.value, np.float64)
                # R's NA is the NaN whose low 32 bits are 1954.
                is_na = np.isnan(numbers) & (numbers.view(np.uint64).astype(np.uint32) == 1954)
                return pl.Series(numbers).set(pl.Series(is_na), None)
            case RObjectType.VEC:
                items = [None if item.value is None else self.column(item, name) for item in value.value]
                if len({item.dtype for item in items if item is not None}) <= 1:
                    return pl.Series(items)
        raise TypeError(f"column {name!r} is of a type that polars lacks, or mixes types. Convert or drop it in R.")

    def strings(self, value: RObject, name: str) -> pl.Series:
        with warnings.catch_warnings(action="ignore"):
            texts = [convert_char(item, default_encoding=self.encoding) for item in value.value]
        for place, item in enumerate(value.value):
            if item.value and item.info.gp & CharFlags.LATIN1:  # R reads these as Windows does, curly quotes and all.
                texts[place] = webencodings.decode(item.value, "windows-1252")[0]
        if any(isinstance(text, bytes) for text in texts):
            raise UnicodeError(
                f"{name!r} holds text that is not {self.encoding}. Pass its `encoding=`, such as 'cp1252'."
            )
        return pl.Series(texts, dtype=pl.String)


def _microseconds(seconds: pl.Series) -> pl.Series:
    return (seconds.cast(pl.Float64) * 1e6).round().cast(pl.Int64, strict=False)
