"""What a family of features must know: to aggregate, merge, derive likelihoods and score."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tidynb._arrays import Floats, Ints
from tidynb._frames import private

#: Every family by name. A subclass of `Feature` that sets `family` is added when its file is imported.
FAMILIES: dict[str, type["Feature"]] = {}


@dataclasses.dataclass
class Scores:
    """The running total of a batch's log scores, which each feature adds to."""

    #: Classes by rows.
    log: Floats
    #: The tokens and values that were used, per row.
    known: NDArray[np.int64]

    @classmethod
    def zeros(cls, classes: int, rows: int) -> Self:
        return cls(np.zeros((classes, rows)), np.zeros(rows, np.int64))

    @classmethod
    def concat(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        return cls(np.hstack([part.log for part in parts]), np.concatenate([part.known for part in parts]))


class Likelihoods(ABC):
    """One feature's likelihoods, ready to use."""

    @abstractmethod
    def table(self) -> pl.DataFrame:
        """The likelihoods for people to read, with the class number in `label`."""

    def prepare(self, values: pl.Series, unseen: dict[str, pl.Series]) -> pl.Series:
        """What `score` takes, for a whole column at once. Values that training never saw go in `unseen`, by column."""
        return values

    @abstractmethod
    def score(self, values: pl.Series, scores: Scores) -> None:
        """Add the log likelihood of each prepared value under each class. A null adds nothing."""

    @abstractmethod
    def summary(self) -> str:
        """A few words for the model's repr."""

    def contributions(self, values: pl.Series, classes: int) -> tuple[Ints, pl.Series, Floats]:
        """The parts of `score`: each one's row, its term, and its log likelihoods (classes by parts)."""
        scores = Scores.zeros(classes, len(values))
        self.score(self.prepare(values, {}), scores)
        rows = np.flatnonzero(scores.known)
        return rows, values.gather(rows).cast(pl.String), scores.log[:, rows]


@dataclasses.dataclass(frozen=True)
class Feature(ABC):
    """A column and how to model it.

    Its statistics are a table of raw, unsmoothed figures whose column `label` is the class number. The
    subclass's further fields are its settings.
    """

    column: str

    family: ClassVar[str]
    #: The settings that only `derive` reads, so that they can change without the data.
    adjustable: ClassVar[tuple[str, ...]] = ()
    #: True where scores aren't log likelihoods, so that they can't be added to a prior or another feature.
    stands_alone: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        if "family" in vars(cls):
            FAMILIES[cls.family] = cls

    @property
    def mergeable(self) -> bool:
        return True

    @abstractmethod
    def read(self, column: pl.Series) -> pl.Series:
        """The column's values, checked, with null for whatever is missing."""

    @abstractmethod
    def aggregate(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The statistics of some rows, which have `label` and `value` and are sorted by the first."""

    def condensed(self, statistics: pl.DataFrame) -> pl.DataFrame:
        """What `aggregate` gave, where no `merge` follows. A family may leave its last sums to whichever comes."""
        return statistics

    def merge(self, stacked: pl.DataFrame) -> pl.DataFrame:
        """One table of statistics from several, stacked. This default serves any table of counts `n`."""
        return stacked.group_by(pl.exclude("n")).agg(pl.col("n").sum())

    @abstractmethod
    def derive(self, statistics: pl.DataFrame, classes: int) -> Likelihoods:
        """Apply smoothing, floors and the like."""

    def check(self, statistics: pl.DataFrame, dtype: pl.DataType | None) -> None:  # noqa: B027
        """Refuse a fault in the training column that only shows once all of it has been seen.

        `dtype` is None where the statistics come from models that were added.
        """

    def settings(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)[1:]}

    def adjusted(self, settings: dict[str, Any]) -> Self:
        """A copy with those of the settings that it has."""
        return dataclasses.replace(self, **{name: settings[name] for name in self.adjustable if name in settings})

    def _settle(self, **settings: Any) -> None:
        """Store checked settings, for `__post_init__`."""
        vars(self).update(settings)


@dataclasses.dataclass(frozen=True)
class Features:
    """A family and its settings for some columns, as `gaussian("x", "y")` and its siblings return."""

    template: Feature
    columns: tuple[str | pl.Expr, ...]

    @classmethod
    def of(cls, family: Callable[..., Feature], columns: Sequence[Any], **settings: Any) -> Self:
        template = family(private("template"), **settings)
        flat = [column for item in columns for column in (item if isinstance(item, list | tuple) else [item])]
        if not flat:
            raise ValueError(f"{template.family}() needs a column.")
        for column in flat:
            if not (isinstance(column, str) or (isinstance(column, pl.Expr) and column.meta.is_column_selection())):
                raise TypeError(
                    f"{template.family}() takes column names or selectors, but got {type(column).__name__}. "
                    "Compute new columns first, with .with_columns()."
                )
        return cls(template, tuple(flat))

    def __repr__(self) -> str:
        settings = [f"{name}={value!r}" for name, value in self.template.settings().items()]
        return f"{self.template.family}({', '.join([*map(repr, self.columns), *settings])})"

    def on(self, column: str) -> Feature:
        return dataclasses.replace(self.template, column=column)


def per_class(statistics: pl.DataFrame, name: str, classes: int) -> Floats:
    """A column of the statistics summed by class, with 0 for a class that has no row."""
    return np.bincount(statistics["label"].to_numpy(), statistics[name].to_numpy(), classes).astype(np.float64)
