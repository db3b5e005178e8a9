"""What a family of features must know: to aggregate, merge, derive likelihoods and score."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from tidynb._core.frames import private, summed
from tidynb._engine.arrays import Floats, Ints, take
from tidynb.tables.document_terms import entry_rows, sparse_rows

#: Every family by name. A subclass of `Feature` that sets `family` is added when its file is imported.
FAMILIES: dict[str, type["Feature"]] = {}


@dataclasses.dataclass
class Scores:
    """The running total of a slice's log scores, which each feature adds to."""

    #: Classes by rows.
    log: Floats
    #: The tokens and values that were used, per row.
    known: NDArray[np.int64]

    @classmethod
    def zeros(cls, classes: int, rows: int) -> Self:
        return cls(np.zeros((classes, rows)), np.zeros(rows, np.int64))


@dataclasses.dataclass(frozen=True)
class Ladder:
    """The values of a setting, in order, to be tried from `start` towards whichever side does better."""

    rungs: Sequence[float]
    start: Sequence[float]

    def beside(self, value: float) -> list[float]:
        return [rung for rung in self.rungs if rung < value][-1:] + [rung for rung in self.rungs if rung > value][:1]


class Likelihoods(ABC):
    """One feature's likelihoods, ready to use."""

    @abstractmethod
    def table(self) -> pl.DataFrame:
        """The likelihoods for people to read, with the class's code in `label`."""

    def prepare(self, values: Any, unseen: dict[str, pl.Series]) -> Any:
        """What `score` takes, for a whole column at once. Values that training never saw go in `unseen`, by column."""
        return values

    @abstractmethod
    def score(self, values: Any, scores: Scores) -> None:
        """Add the log likelihood of each prepared value under each class. A null adds nothing."""

    @abstractmethod
    def summary(self) -> str:
        """A few words for the model's repr."""

    def contributions(self, values: pl.Series, classes: int) -> tuple[Ints, pl.Series, Floats]:
        """What `score` adds up: each contribution's row, its term, and its size (classes by contributions)."""
        scores = Scores.zeros(classes, len(values))
        self.score(self.prepare(values, {}), scores)
        rows = np.flatnonzero(scores.known)
        return rows, self.shown(values.gather(rows)), scores.log[:, rows]

    def shown(self, values: pl.Series) -> pl.Series:
        return values.cast(pl.String)


@dataclasses.dataclass(frozen=True)
class Feature(ABC):
    """A column and how to model it. The subclass's further fields are its settings.

    Its statistics are raw and unsmoothed. Unless it says otherwise, they are a table with the class's code in `label`.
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

    def suited_to(self, dtype: pl.DataType) -> Self:
        """The feature for a training column of this type."""
        return self

    @abstractmethod
    def read(self, column: pl.Series) -> pl.Series:
        """The column's values, checked, with null for whatever is missing."""

    @abstractmethod
    def aggregate(self, rows: pl.DataFrame, classes: int) -> Any:
        """The statistics of some rows. They have `label`, by which they are sorted, `value` and perhaps `wt`."""

    def merge(self, stacked: pl.DataFrame) -> pl.DataFrame:
        """One table of statistics from several, stacked. This default serves any table of counts `n`."""
        return stacked.group_by(pl.exclude("n")).agg(summed(pl.col("n")))

    def merged(self, parts: Sequence[Any], codes: Sequence[Ints], classes: int) -> Any:
        """The statistics of all the parts' rows. `codes` say what each part's classes are now."""
        tables = [
            part.with_columns(label=new.take(part["label"].to_numpy())) for part, new in zip(parts, codes, strict=True)
        ]
        return self.merge(pl.concat(tables, how="vertical_relaxed"))

    @abstractmethod
    def derive(self, statistics: Any, classes: int) -> Likelihoods:
        """Apply smoothing, floors and the like."""

    def check(self, statistics: Any, dtype: pl.DataType | None) -> None:  # noqa: B027
        """Refuse a fault that only shows once all of the training column has been seen. A sum of models has no type."""

    # Resampling

    def grid(self, *, any_scores: bool) -> dict[str, Any]:
        """What `tune` tries by default: a list or a `Ladder` for each setting.

        With `any_scores`, it may try families whose scores aren't log likelihoods.
        """
        return {}

    def cache_keys(self) -> tuple[Hashable, Hashable]:
        """Features with the same first key share what `encoded` gives, and with the same second their statistics."""
        return (self.family, self.column), (self.family, self.column)

    def encoded(self, values: pl.Series) -> Any:
        """All the training values, in the form that is quickest to aggregate and score again and again."""
        return values

    def fingerprints(self, data: Any) -> Floats | None:
        """Where a value that recurs is a copy, as a text is: a number for each that only copies share, or 0."""
        return None

    def summarize(self, data: Any, labels: csr_array) -> Any:
        """The statistics of encoded data. `labels` is classes by rows, and holds the rows' weights."""
        return self.aggregate(class_rows(labels, take(data, labels.indices)), labels.shape[0])

    def leaving_out(self, data: Any, labels: csr_array) -> Callable[[Ints], Any]:
        """A function for the statistics without some rows."""
        return lambda rows: self.summarize(data, without_rows(labels, rows))

    # Saving

    def tables(self, statistics: Any) -> dict[str, pl.DataFrame]:
        """The statistics as tables, each under the ending of its name in a saved file."""
        return {"": statistics.sort(pl.all())}

    def restored(self, tables: dict[str, pl.DataFrame], classes: int) -> Any:
        return tables[""]

    def resumed(self, statistics: Any) -> Self:
        """The feature to go on with, given statistics that other releases of its libraries may have made."""
        return self

    def settings(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)[1:] if field.compare}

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


def only_in_a_blend(feature: Feature) -> TypeError:
    return TypeError(
        f"No family suits column {feature.column!r} as {feature.family.replace('_', ' ')}, but for tn.blend. "
        "Use that, or name other features."
    )


def label_matrix(labels: Ints, classes: int, weights: Floats | None = None) -> csr_array:
    """Classes by rows, with each row's weight under its class. A row labelled -1, or of weight 0, is under none."""
    shifted = (labels + 1 if weights is None else (labels + 1) * (weights > 0)).astype(np.min_scalar_type(classes))
    order = np.argsort(shifted, kind="stable")
    edges = np.searchsorted(shifted, np.arange(classes + 1, dtype=shifted.dtype), "right", sorter=order)
    order = order[edges[0] :]
    return sparse_rows(order, edges - edges[0], len(labels), None if weights is None else weights.take(order))


def without_rows(labels: csr_array, rows: Ints) -> csr_array:
    is_kept, kept = np.ones(labels.shape[1]), labels.copy()
    is_kept[rows] = 0
    kept.data *= is_kept.take(kept.indices)
    kept.eliminate_zeros()
    return kept


def class_rows(labels: csr_array, values: pl.Series | None = None) -> pl.DataFrame:
    """What `Feature.aggregate` takes. In order of class, sums are quicker and come out the same on every run."""
    columns = {"label": pl.Series(entry_rows(labels)).set_sorted(), "wt": labels.data, "value": values}
    if (labels.data == 1).all():
        del columns["wt"]
    return pl.DataFrame({name: column for name, column in columns.items() if column is not None})


def row_count(rows: pl.DataFrame) -> pl.Expr:
    """How many rows a group stands for."""
    return summed(pl.col("wt")) if "wt" in rows.columns else pl.len().cast(pl.Int64)


def per_class(statistics: pl.DataFrame, name: str, classes: int) -> Floats:
    """A column of the statistics summed by class, with 0 for a class that has no row."""
    return np.bincount(statistics["label"].to_numpy(), statistics[name].to_numpy(), classes).astype(np.float64)
