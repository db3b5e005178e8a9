"""Parquet and CSV files as parts of one table."""

import contextlib
import dataclasses
import glob
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import polars as pl

from tidynb._core.checks import PathLike, as_path, listing
from tidynb._core.frames import col, comparable

Paths: TypeAlias = PathLike | Sequence[PathLike]

_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_SUFFIXES = {".parquet", ".pq", *_SEPARATORS}
_ROWS_TO_INFER = 10_000


def expand(paths: Paths) -> list[str]:
    """Every file, by a path that doesn't depend on a worker's folder. An address such as s3://... is left alone."""
    found: list[str] = []
    listed: list[Any] = list(paths) if isinstance(paths, list | tuple) else [paths]
    for given in listed:
        if isinstance(given, str) and "://" in given:
            found.append(given)
            continue
        path = as_path(given, "paths").absolute()
        if path.is_dir():
            visible = (
                each for each in path.rglob("*") if not any(part[0] in "._" for part in each.relative_to(path).parts)
            )
            matches = sorted(str(each) for each in visible if each.suffix.lower() in _SUFFIXES and each.is_file())
        else:
            matches = [str(path)] if path.exists() else sorted(glob.glob(str(path), recursive=True))
        if not matches:
            raise FileNotFoundError(f"`paths` has {given}, which matches no file.")
        found += matches
    if not found:
        raise ValueError("`paths` is empty. Pass a file, a folder, a glob or a list of them.")
    if wrong := [path for path in found if Path(path).suffix.lower() not in _SUFFIXES]:
        raise ValueError(f"{wrong[0]} is not named as a file that can be read: {listing(sorted(_SUFFIXES))}.")
    # A file that two globs match is still one file.
    return list(dict.fromkeys(found))


@dataclasses.dataclass(frozen=True)
class Part:
    path: str
    #: For `pl.scan_csv` or `pl.scan_parquet`.
    options: Mapping[str, Any]
    #: That of all the parts together, once it is known.
    schema: pl.Schema | None = None

    def scan(self) -> pl.LazyFrame:
        options: dict[str, Any] = {"glob": False}
        if separator := _SEPARATORS.get(Path(self.path).suffix.lower()):
            options |= {"separator": separator, "infer_schema_length": _ROWS_TO_INFER, **self.options}
            if self.schema:
                options["schema_overrides"] = {name: kind for name, kind in self.schema.items() if kind != pl.Null}
            rows = pl.scan_csv(self.path, **options)
        else:
            rows = pl.scan_parquet(self.path, **options | dict(self.options))
        if self.schema is None:
            return rows
        return rows.select(col(name).cast(pl.String if kind == pl.Null else kind) for name, kind in self.schema.items())

    def probe(self) -> pl.Schema | None:
        """The file's schema, or None for a CSV file without even a header."""
        with self.named_in_errors():
            try:
                rows = self.scan()
                schema = rows.collect_schema()
            except pl.exceptions.NoDataError:
                return None
            if Path(self.path).suffix.lower() not in _SEPARATORS:
                return schema
            # A column without values is read as text, which says nothing of its type.
            filled = rows.head(_ROWS_TO_INFER).count().collect().row(0, named=True)
            return pl.Schema(
                {name: kind if filled[name] or kind != pl.String else pl.Null() for name, kind in schema.items()}
            )

    @contextlib.contextmanager
    def named_in_errors(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, TypeError, OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            raise ValueError(f"In {self.path}: {error}") from None


def agreed(parts: Sequence[Part], schemas: Sequence[pl.Schema | None]) -> list[Part]:
    """The parts that have columns, all with one schema. The order of columns, and the width of numbers, may vary."""
    known = [(part, schema) for part, schema in zip(parts, schemas, strict=True) if schema is not None]
    if not known:
        raise ValueError(f"Every file is empty, from {parts[0].path} on.")
    first, common = known[0][0].path, dict(known[0][1])
    for part, schema in known[1:]:
        if differing := sorted(common.keys() ^ schema.keys()):
            raise ValueError(f"{part.path} has other columns than {first}: only one of them has {listing(differing)}.")
        for name, dtype in schema.items():
            try:
                if dtype not in (common[name], pl.Null):
                    common[name] = dtype if common[name] == pl.Null else comparable(name, common[name], name, dtype)
            except TypeError:
                raise ValueError(
                    f"In {part.path}, column {name!r} is {dtype}, but it is {common[name]} in the files before, from "
                    f"{first} on. For CSV files, set its type with read_options={{'schema_overrides': ...}}."
                ) from None
    return [dataclasses.replace(part, schema=pl.Schema(common)) for part, _ in known]
