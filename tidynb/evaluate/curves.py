"""Measures of predicted probabilities. Each takes every class against the rest."""

from collections.abc import Callable

import numpy as np
import polars as pl

from tidynb._checks import check_whole, listing, warn
from tidynb._frames import (
    Columns,
    F,
    Foreign,
    Polars,
    as_polars,
    checked,
    col,
    cols,
    comparable,
    is_text,
    like,
    names_of,
    private,
    pull,
    require,
    require_free,
    require_one,
    summed,
    within,
)
from tidynb._labels import (
    PROBABILITY_PREFIX,
    blank_as_null,
    check_label_type,
    check_spelling,
    given_probabilities,
    warn_unlabelled,
)
from tidynb.evaluate.predictions import probabilities, probability_of_truth, ratio

_HIT, _P = private("hit"), private("p")
HITS, MISSES, P = pl.col(private("hits")), pl.col(private("misses")), pl.col(_P)


def roc_curve(scored: F | Foreign, truth: str, *, by: Columns | None = None) -> F:
    """`label`, `threshold`, `sensitivity` and `specificity`, when rows from `threshold` up are called `label`.

    Each class has a point for every distinct value of its `prob_<class>`, after one at infinity.

    Examples
    --------
    >>> scored = pl.DataFrame({"kind": ["a", "a", "b"], "prob_a": [0.9, 0.4, 0.4]})
    >>> tn.roc_curve(scored, "kind")
    shape: (3, 4)
    ┌───────┬───────────┬─────────────┬─────────────┐
    │ label ┆ threshold ┆ sensitivity ┆ specificity │
    │ ---   ┆ ---       ┆ ---         ┆ ---         │
    │ str   ┆ f64       ┆ f64         ┆ f64         │
    ╞═══════╪═══════════╪═════════════╪═════════════╡
    │ a     ┆ inf       ┆ 0.0         ┆ 1.0         │
    │ a     ┆ 0.9       ┆ 0.5         ┆ 1.0         │
    │ a     ┆ 0.4       ┆ 1.0         ┆ 0.0         │
    └───────┴───────────┴─────────────┴─────────────┘
    """
    groups = names_of(by)

    def curve(rows: pl.LazyFrame) -> pl.LazyFrame:
        steps = _steps(rows, groups, origin=True)
        shares = (ratio(within(n.cum_sum(), groups), within(n.sum(), groups)) for n in (HITS, MISSES))
        return steps.select(*cols(groups), threshold=P, sensitivity=next(shares), specificity=1 - next(shares))

    return _by_class(scored, truth, groups, curve, ["threshold", "sensitivity", "specificity"])


def roc_auc(scored: F | Foreign, truth: str, *, by: Columns | None = None) -> F:
    """`label` and `auc`: the chance that a row of the class gets a higher `prob_<class>` than a row of another.

    Ties count half. It is null for a class that is in no row, or in all.

    Examples
    --------
    >>> scored = pl.DataFrame({"kind": ["a", "a", "b"], "prob_a": [0.9, 0.4, 0.4]})
    >>> tn.roc_auc(scored, "kind").rows()
    [('a', 0.75)]
    """
    groups = names_of(by)
    auc = ratio((MISSES * (HITS.cum_sum() - HITS / 2)).sum(), HITS.sum() * MISSES.sum())

    def area(rows: pl.LazyFrame) -> pl.LazyFrame:
        steps = _steps(rows, groups)
        return steps.group_by(cols(groups), maintain_order=True).agg(auc=auc) if groups else steps.select(auc=auc)

    return _by_class(scored, truth, groups, area, ["auc"])


def pr_curve(scored: F | Foreign, truth: str, *, by: Columns | None = None) -> F:
    """`label`, `threshold`, `recall` and `precision`, with a point for every distinct probability.

    Examples
    --------
    >>> scored = pl.DataFrame({"kind": ["a", "a", "b"], "prob_a": [0.9, 0.4, 0.4]})
    >>> tn.pr_curve(scored, "kind")
    shape: (2, 4)
    ┌───────┬───────────┬────────┬───────────┐
    │ label ┆ threshold ┆ recall ┆ precision │
    │ ---   ┆ ---       ┆ ---    ┆ ---       │
    │ str   ┆ f64       ┆ f64    ┆ f64       │
    ╞═══════╪═══════════╪════════╪═══════════╡
    │ a     ┆ 0.9       ┆ 0.5    ┆ 1.0       │
    │ a     ┆ 0.4       ┆ 1.0    ┆ 0.666667  │
    └───────┴───────────┴────────┴───────────┘
    """
    groups = names_of(by)
    found, called = within(HITS.cum_sum(), groups), within((HITS + MISSES).cum_sum(), groups)

    def curve(rows: pl.LazyFrame) -> pl.LazyFrame:
        recall = ratio(found, within(HITS.sum(), groups))
        return _steps(rows, groups).select(*cols(groups), threshold=P, recall=recall, precision=found / called)

    return _by_class(scored, truth, groups, curve, ["threshold", "recall", "precision"])


def calibration_curve(scored: F | Foreign, truth: str, *, bins: int = 10, by: Columns | None = None) -> F:
    """`label`, `bin`, `n`, `probability` and `observed`: do rows given 0.8 turn out to be the class 80% of the time?

    Probabilities go in `bins` of equal width, numbered from 1 and closed on the right. `probability` is their
    mean. Empty bins have no row.

    Examples
    --------
    >>> scored = pl.DataFrame({"kind": ["a", "a", "b"], "prob_a": [0.9, 0.4, 0.2]})
    >>> tn.calibration_curve(scored, "kind", bins=2)
    shape: (2, 5)
    ┌───────┬─────┬─────┬─────────────┬──────────┐
    │ label ┆ bin ┆ n   ┆ probability ┆ observed │
    │ ---   ┆ --- ┆ --- ┆ ---         ┆ ---      │
    │ str   ┆ i64 ┆ i64 ┆ f64         ┆ f64      │
    ╞═══════╪═════╪═════╪═════════════╪══════════╡
    │ a     ┆ 1   ┆ 2   ┆ 0.3         ┆ 0.5      │
    │ a     ┆ 2   ┆ 1   ┆ 0.9         ┆ 1.0      │
    └───────┴─────┴─────┴─────────────┴──────────┘
    """
    groups = names_of(by)
    edges = np.linspace(0, 1, check_whole("bins", bins, most=100_000) + 1)[1:-1]

    def curve(rows: pl.LazyFrame) -> pl.LazyFrame:
        number = P.map_batches(lambda p: pl.Series(np.searchsorted(edges, p) + 1), pl.Int64, is_elementwise=True)
        binned = rows.group_by(*cols(groups), bin=number)
        means = binned.agg(n=pl.len().cast(pl.Int64), probability=summed(P) / pl.len(), observed=pl.col(_HIT).mean())
        return means.sort(*cols(groups), "bin", nulls_last=True)

    return _by_class(scored, truth, groups, curve, ["bin", "n", "probability", "observed"])


def mistakes(scored: F | Foreign, truth: str, estimate: str = "predicted", *, n: int | None = 10) -> F:
    """The `n` most confident mistakes, or all for None, with `residual`: 1 less the true class's probability.

    Examples
    --------
    >>> iris = tn.datasets.iris()
    >>> scored = tn.naive_bayes(iris, "species").augment(iris)
    >>> tn.mistakes(scored, "species", n=2).select("species", "predicted", "residual")
    shape: (2, 3)
    ┌───────────┬────────────┬──────────┐
    │ species   ┆ predicted  ┆ residual │
    │ ---       ┆ ---        ┆ ---      │
    │ enum      ┆ enum       ┆ f64      │
    ╞═══════════╪════════════╪══════════╡
    │ virginica ┆ versicolor ┆ 0.971988 │
    │ virginica ┆ versicolor ┆ 0.956163 │
    └───────────┴────────────┴──────────┘
    """
    table = as_polars(scored, "scored")
    schema = require_one(table, truth=truth, estimate=estimate)
    require_free(schema, ["residual"], "mistakes")
    if not (found := probability_of_truth(schema, truth)):
        raise _no_probabilities(schema, truth)
    dtype = comparable(truth, schema[truth], estimate, schema[estimate])
    wrong = _labelled(table, truth).filter(col(truth).cast(dtype).ne_missing(col(estimate).cast(dtype)))
    # Sorted before the subtraction, which rounds the smallest probabilities to one residual.
    ranked = wrong.with_columns(residual=found[0]).sort("residual", maintain_order=True)
    ranked = ranked.with_columns(residual=1 - pl.col("residual"))
    return like(scored, ranked if n is None else ranked.head(check_whole("n", n)))


def _labelled(table: Polars, truth: str) -> pl.LazyFrame:
    dtype = table.collect_schema()[truth]
    check_label_type(truth, dtype)
    columns = given_probabilities(table.collect_schema())
    classes = pl.Series([name.removeprefix(PROBABILITY_PREFIX) for name in columns], dtype=pl.String)

    def check(labels: pl.Series) -> None:
        if is_text(dtype) and not isinstance(dtype, pl.Enum):
            distinct = labels.unique().cast(pl.String)
            check_spelling(truth, distinct.filter(~distinct.is_in(classes.implode())), accepted=classes)

    rows = table.lazy().filter(checked(blank_as_null(col(truth), dtype), check).is_not_null())
    if isinstance(table, pl.LazyFrame):
        return rows
    kept = rows.collect()
    warn_unlabelled(truth, table.height - kept.height)
    if missing := max((pull(kept, name).null_count() for name in columns), default=0):
        warn(f"{missing:,} rows have null probabilities, which count as 0.")
    return kept.lazy()


def _no_probabilities(schema: pl.Schema, truth: str) -> ValueError:
    return ValueError(
        f"`scored` needs a column of probabilities called prob_<class> for each class of {truth!r}, as "
        f".augment() makes. Its columns are: {listing(schema, most=50)}."
    )


def _by_class(
    scored: F | Foreign,
    truth: str,
    groups: list[str],
    measure: Callable[[pl.LazyFrame], pl.LazyFrame],
    columns: list[str],
) -> F:
    """Measure each class's probabilities, `P`, against whether the rows are of it, `_HIT`."""
    table = as_polars(scored, "scored")
    require(table, by=groups)
    schema = require_one(table, truth=truth)
    require_free(groups, ["label", *columns], "The result")
    rows = _labelled(table, truth)
    parts = [
        measure(rows.select(*cols(groups), hit.alias(_HIT), p.alias(_P))).select(
            *cols(groups), label.alias("label"), *columns
        )
        for label, hit, p in probabilities(schema, truth)
    ]
    if not parts:
        raise _no_probabilities(schema, truth)
    stacked = pl.concat(parts)
    return like(scored, stacked.sort(cols(groups), nulls_last=True, maintain_order=True) if groups else stacked)


def _steps(rows: pl.LazyFrame, groups: list[str], *, origin: bool = False) -> pl.LazyFrame:
    """The hits and misses at each distinct probability, from the highest down."""
    hit = pl.col(_HIT)
    counts = {private("hits"): hit.sum().cast(pl.Float64), private("misses"): (~hit).sum().cast(pl.Float64)}
    steps = rows.group_by(*cols(groups), P).agg(**counts)
    if origin:
        first = steps.unique(cols(groups)) if groups else steps.head(1)
        steps = pl.concat([steps, first.with_columns(HITS * 0, MISSES * 0, P + np.inf)])
    return steps.sort(*cols(groups), P, descending=[False] * len(groups) + [True], nulls_last=True)
