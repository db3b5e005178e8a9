"""Poisson naive Bayes: within a class, a column counts events that happen at one rate."""

import numpy as np
import polars as pl
from scipy.special import gammaln

from tidynb._core.frames import summed
from tidynb._engine.arrays import Floats
from tidynb.models.families.numeric import NumericFeature, NumericLikelihoods
from tidynb.models.feature import Features, per_class, row_count


def poisson(*columns: str | pl.Expr) -> Features:
    """Model columns of counts by each class's mean, its `rate`.

        P(x | class) = rate ** x * exp(-rate) / x!

    A class that has only zeros is given half an event in all, so that one event can't rule it out.

    Examples
    --------
    >>> visits = pl.DataFrame({"kind": ["new", "new", "loyal"], "visits": [1, 2, 9]})
    >>> tn.naive_bayes(visits, "kind", tn.poisson("visits")).likelihoods()
    shape: (2, 3)
    ┌───────┬─────┬──────┐
    │ label ┆ n   ┆ rate │
    │ ---   ┆ --- ┆ ---  │
    │ str   ┆ i64 ┆ f64  │
    ╞═══════╪═════╪══════╡
    │ loyal ┆ 1   ┆ 9.0  │
    │ new   ┆ 2   ┆ 1.5  │
    └───────┴─────┴──────┘
    """
    return Features.of(Poisson, columns)


class Poisson(NumericFeature):
    """Its statistics are `n` and `total`."""

    family = "poisson"
    discrete = True
    is_density = False

    def read(self, column: pl.Series) -> pl.Series:
        values = super().read(column)
        if len(wrong := values.filter((values < 0) | (values != values.floor()))):
            raise ValueError(
                f"poisson needs counts (whole, and 0 or more), but column {self.column!r} holds {wrong[0]:g}. "
                "Correct it, or use tn.gaussian or tn.kde."
            )
        return values

    def aggregate(self, rows: pl.DataFrame, classes: int) -> pl.DataFrame:
        total = summed(pl.col("value") * pl.col("wt")) if "wt" in rows else pl.col("value").sum()
        return rows.drop_nulls().group_by("label").agg(n=row_count(rows), total=total)

    def merge(self, stacked: pl.DataFrame) -> pl.DataFrame:
        return stacked.group_by("label").agg(summed(pl.col("n")), summed(pl.col("total")))

    def derive(self, statistics: pl.DataFrame, classes: int) -> "Rates":
        return Rates(per_class(statistics, "n", classes), per_class(statistics, "total", classes))


class Rates(NumericLikelihoods):
    def __init__(self, n: Floats, total: Floats) -> None:
        self.n, self.informative = n, bool(total.any())
        rate = np.maximum(total, 0.5 * self.informative) / (n + (n == 0))
        self.rate = np.where(n > 0, rate, total.sum() / (n.sum() or 1))

    def table(self) -> pl.DataFrame:
        return pl.DataFrame({"n": self.n, "rate": self.rate}).with_row_index("label")

    def support(self) -> Floats:
        reach = 4 * np.sqrt(self.rate) + 1
        low, high = max(int((self.rate - reach).min()), 0), int((self.rate + reach).max())
        return np.arange(low, high + 1, (high - low) // 200 + 1, dtype=np.float64)

    def log_density(self, x: Floats) -> Floats:
        top = x.max(initial=0)
        log_factorial = gammaln(np.arange(top + 1) + 1).take(x.astype(np.intp)) if top < len(x) else gammaln(x + 1)
        logs = np.outer(np.log(self.rate), x)
        logs -= self.rate[:, None]
        logs -= log_factorial
        return logs
