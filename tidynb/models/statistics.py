"""All that a model knows of its training rows, and the one operation that builds on it: merge."""

import dataclasses
import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tidynb._arrays import Ints, factorize, take
from tidynb._checks import listing, warn
from tidynb._frames import Polars, cols, comparable, is_text, pull
from tidynb._labels import check_spelling, class_numbers, classes_of, warn_unlabelled
from tidynb._parallel import parallel_map
from tidynb._streaming import folded, pieces
from tidynb.models.feature import Feature

MAX_CLASSES = 10_000
# A lazy frame is read in batches of about this size, so that memory doesn't grow with the input.
BATCH_BYTES = 2**25


@dataclasses.dataclass(frozen=True)
class Statistics:
    #: The distinct labels, in order. A class's number is its place here.
    classes: pl.Series
    #: The rows of each class.
    sizes: NDArray[np.int64]
    #: Each feature's raw statistics.
    tables: tuple[pl.DataFrame, ...]
    #: The rows that were left out because they have no label.
    unlabelled: int = 0

    @classmethod
    def of(cls, frame: pl.DataFrame, label: str, features: Sequence[Feature]) -> Self:
        """Aggregate one batch of rows."""
        classes, numbers = read_labels(frame, label)
        # Sorted by class, each group is one slice: that is quicker, and sums come out the same on every run.
        shifted = (numbers + 1).astype(np.min_scalar_type(len(classes)))
        order = np.argsort(shifted, kind="stable")
        edges = np.searchsorted(shifted, np.arange(len(classes) + 1, dtype=shifted.dtype), "right", sorter=order)
        order, sizes = order[edges[0] :], np.diff(edges)
        labels = np.repeat(np.arange(len(classes), dtype=np.int32), sizes)

        def aggregate(feature: Feature) -> pl.DataFrame:
            values = feature.read(take(pull(frame, feature.column), order))
            return feature.aggregate(class_rows(labels, values))

        tables = tuple(parallel_map(aggregate, features, parallel=len(order) > 10_000))
        return cls(classes, sizes, tables, len(numbers) - len(order))

    @classmethod
    def merged(cls, parts: Sequence[Self], label: str, features: Sequence[Feature]) -> Self:
        """The statistics that all the parts' rows together would give."""
        if len(parts) == 1:
            return parts[0]
        dtype = _label_type(label, [part.classes for part in parts])
        classes = classes_of(pl.concat(part.classes.cast(dtype) for part in parts))
        _check_limit(label, classes)
        places = [class_numbers(part.classes.cast(dtype), classes) for part in parts]
        sizes = np.zeros(len(classes), np.int64)
        np.add.at(sizes, np.concatenate(places), np.concatenate([part.sizes for part in parts]))

        def merge(index: int) -> pl.DataFrame:
            tables = [relabelled(part.tables[index], place) for part, place in zip(parts, places, strict=True)]
            return features[index].merge(pl.concat(tables, how="vertical_relaxed"))

        tables = tuple(parallel_map(merge, range(len(features))))
        return cls(classes, sizes, tables, sum(part.unlabelled for part in parts))

    def check(self, label: str, features: Sequence[Feature], schema: pl.Schema) -> None:
        """Refuse training data that no model should be made of, and say what was left out."""
        check_classes(label, self.classes, int(self.sizes.sum()))
        for feature, table in zip(features, self.tables, strict=True):
            feature.check(table, schema.get(feature.column))
        warn_unlabelled(label, self.unlabelled)
        empty = [
            feature.column
            for feature, table in zip(features, self.tables, strict=True)
            if table.height in table.null_count().row(0)
        ]
        if empty:
            warn(f"There is no value or token in {listing(empty)}, so the model can't use it.")


def class_rows(labels: Ints, values: pl.Series) -> pl.DataFrame:
    """What `Feature.aggregate` takes, from class numbers that are sorted."""
    return pl.DataFrame([pl.Series("label", labels).set_sorted(), values.alias("value")])


def relabelled(table: pl.DataFrame, places: Ints) -> pl.DataFrame:
    return table.with_columns(label=places.astype(np.int32).take(table["label"].to_numpy()))


def read_labels(frame: pl.DataFrame, label: str) -> tuple[pl.Series, NDArray[np.int32]]:
    """The classes, and the number of each row's, or -1."""
    distinct, which = factorize(pull(frame, label))
    classes = classes_of(distinct)
    _check_limit(label, classes)
    return classes, class_numbers(distinct, classes).take(which)


def _check_limit(label: str, classes: pl.Series) -> None:
    if len(classes) > MAX_CLASSES:
        raise ValueError(
            f"`label` {label!r} has {len(classes):,} distinct values, and the limit is {MAX_CLASSES:,} classes. "
            "Is it an id or a measurement? Name the column that holds the class."
        )


def check_classes(label: str, classes: pl.Series, rows: int) -> None:
    _check_limit(label, classes)
    if len(classes) < 2:
        found = f"only one class, {listing(classes)}" if len(classes) else "no labelled row"
        raise ValueError(f"`label` {label!r} has {found}. A model needs rows of two classes or more.")
    check_not_id(label, classes, rows)
    check_spelling(label, classes)


def check_not_id(label: str, classes: pl.Series, rows: int) -> None:
    if len(classes) > max(20, rows / 2) and not isinstance(classes.dtype, pl.Enum):
        raise ValueError(
            f"`label` {label!r} has {len(classes):,} distinct values in {rows:,} rows, so it looks like an id or a "
            "measurement. Name the column that holds the class or, if these are the classes, make it a pl.Enum."
        )


def _label_type(label: str, parts: Sequence[pl.Series]) -> pl.DataType:
    """One type for the labels of all parts. An Enum stays one as long as it can."""
    filled = [part for part in parts if len(part)] or list(parts[:1])
    dtype = filled[0].dtype
    if all(part.dtype == dtype for part in filled):
        return dtype
    enums = [part.dtype.categories for part in filled if isinstance(part.dtype, pl.Enum)]
    if enums and all(is_text(part.dtype) for part in filled):
        levels = pl.concat(enums).unique(maintain_order=True)
        if all(part.cast(pl.String).is_in(levels.implode()).all() for part in filled):
            return pl.Enum(levels)
    for part in filled:
        dtype = comparable(label, dtype, label, part.dtype)
    return dtype


def batch_bytes(columns: int) -> int:
    """Each column of a batch costs a millisecond or two however few its rows, so a wide table gets larger ones."""
    return int(BATCH_BYTES * np.clip(columns / 5, 1, 4))


def batches(table: Polars, columns: Sequence[str], *, whole: bool = False) -> Iterator[pl.DataFrame]:
    """The columns in one pass, as one batch or more."""
    selected = table.select(cols(columns))
    if isinstance(selected, pl.DataFrame) or whole:
        return iter([selected.lazy().collect()])
    return pieces(selected, batch_bytes(len(columns)))


def gather(frames: Iterator[pl.DataFrame], label: str, features: Sequence[Feature]) -> Statistics:
    """Aggregate batch after batch."""
    parts = map(functools.partial(Statistics.of, label=label, features=features), frames)
    if len(first := list(itertools.islice(parts, 2))) == 1:
        tables = (feature.condensed(table) for feature, table in zip(features, first[0].tables, strict=True))
        return dataclasses.replace(first[0], tables=tuple(tables))
    rest = itertools.chain(first, parts)
    del first
    return folded(
        rest,
        functools.partial(Statistics.merged, label=label, features=features),
        lambda part: sum(table.height for table in part.tables),
    )
