"""Categorical naive Bayes: within a class, each value of a column has its own probability."""

import dataclasses
import functools

import numpy as np
import polars as pl

from tidynb._arrays import Floats, Ints, factorize
from tidynb._checks import check_number
from tidynb._labels import blank_as_null, check_label_type, check_spelling
from tidynb.models.feature import Feature, Features, Scores
from tidynb.models.terms import Counts, TermLikelihoods, tally_table


def categorical(*columns: str | pl.Expr, alpha: float = 1) -> Features:
    """Model columns by how often each class has each value. For a column with V distinct values:

        P(value | class) = (n + alpha) / (the class's values + alpha * V)

    Values of any type are compared as text. One that training never saw is skipped, with a warning.

    Examples
    --------
    >>> wines = pl.DataFrame({"kind": ["dry", "dry", "sweet"], "oaked": [True, False, False]})
    >>> tn.naive_bayes(wines, "kind", tn.categorical("oaked")).likelihoods()
    shape: (4, 4)
    ┌───────┬───────┬─────┬────────────┐
    │ label ┆ term  ┆ n   ┆ likelihood │
    │ ---   ┆ ---   ┆ --- ┆ ---        │
    │ str   ┆ str   ┆ i64 ┆ f64        │
    ╞═══════╪═══════╪═════╪════════════╡
    │ dry   ┆ false ┆ 1   ┆ 0.5        │
    │ dry   ┆ true  ┆ 1   ┆ 0.5        │
    │ sweet ┆ false ┆ 1   ┆ 0.666667   │
    │ sweet ┆ true  ┆ 0   ┆ 0.333333   │
    └───────┴───────┴─────┴────────────┘
    """
    return Features.of(Categorical, columns, alpha=alpha)


def as_terms(values: pl.Series) -> pl.Series:
    """Values as text, with null for a blank. 2.0 is "2", because pandas turns integers with gaps into floats."""
    value = blank_as_null(pl.first(), values.dtype)
    text = (value.dt.cast_time_unit("us") if values.dtype == pl.Datetime else value).cast(pl.String)
    if values.dtype.is_float() or values.dtype.is_decimal():
        text = text.str.replace(r"(?:\.0+|(\.\d*[1-9])0+)$", "$1").replace("-0", "0")
    return values.to_frame("term").select(text).to_series()


@dataclasses.dataclass(frozen=True)
class Categorical(Feature):
    """Its statistics are `term` and `n`."""

    alpha: float

    family = "categorical"
    adjustable = ("alpha",)

    def __post_init__(self) -> None:
        self._settle(alpha=check_number("alpha", self.alpha))

    def read(self, column: pl.Series) -> pl.Series:
        check_label_type(self.column, column.dtype)
        return column

    def aggregate(self, rows: pl.DataFrame) -> pl.DataFrame:
        counts = rows.lazy().group_by("label", term="value").agg(n=pl.len().cast(pl.Int64)).collect()
        return counts.with_columns(as_terms(counts["term"])).drop_nulls()

    def check(self, statistics: pl.DataFrame, dtype: pl.DataType | None) -> None:
        if dtype in (pl.String, pl.Categorical):
            check_spelling(self.column, statistics["term"].unique())
        terms = set() if dtype == pl.String else set(statistics["term"].to_list())
        if terms & {"true", "false"} and terms & {"0", "1"}:
            raise ValueError(f"Column {self.column!r} is Boolean in some rows and 0 or 1 in others. Cast it to one.")

    def derive(self, statistics: pl.DataFrame, classes: int) -> "Shares":
        return Shares(self, statistics, classes)


class Shares(TermLikelihoods):
    def __init__(self, feature: Categorical, statistics: pl.DataFrame, classes: int) -> None:
        self.feature = feature
        self.vocabulary, matrix = tally_table(statistics, "n", classes)
        self.counts = Counts(matrix, np.ones(len(self.vocabulary), np.bool_), np.zeros(classes))

    def likelihood(self, n: Floats, terms: Ints) -> Floats:
        # A class that has no value gives all the same chance, which is the limit as alpha goes to 0.
        alpha = np.where(self.counts.per_class > 0, self.feature.alpha, 1)
        return np.asarray((n + alpha[:, None]) / (self.counts.per_class + alpha * max(self.counts.size, 1))[:, None])

    def prepare(self, values: pl.Series, unseen: dict[str, pl.Series]) -> pl.Series:
        """Each value's number in the vocabulary, or -1."""
        distinct, which = factorize(values)
        terms = as_terms(distinct)
        numbers = self.vocabulary.numbers(terms)
        if len(skipped := terms.filter(numbers < 0).drop_nulls()):
            unseen[self.feature.column] = skipped
        return pl.Series(numbers.astype(np.int32).take(which))

    @functools.cached_property
    def _logs(self) -> Floats:
        """Classes by terms, with a last column of zeros for number -1."""
        terms = np.arange(len(self.vocabulary))
        with np.errstate(divide="ignore"):
            return np.pad(np.log(self.likelihood(self.counts.dense(terms), terms)), [(0, 0), (0, 1)])

    def score(self, values: pl.Series, scores: Scores) -> None:
        numbers = values.to_numpy().astype(np.intp)
        for total, logs in zip(scores.log, self._logs, strict=True):
            total += logs.take(numbers)
        scores.known += numbers >= 0

    def contributions(self, values: pl.Series, classes: int) -> tuple[Ints, pl.Series, Floats]:
        return super().contributions(as_terms(values), classes)
