"""Measures of predicted probabilities. Each takes every class against the rest."""

from collections.abc import Callable
from typing import Any, NamedTuple, cast

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tidynb._arrays import Floats, Ints, digits
from tidynb._checks import check_whole
from tidynb._frames import (
    Columns,
    F,
    Foreign,
    as_polars,
    cols,
    names_of,
    private,
    require,
    require_free,
    require_one,
    within,
)
from tidynb._labels import given_probabilities
from tidynb._parallel import parallel_map
from tidynb._streaming import at_once
from tidynb.evaluate.predictions import labelled, no_probabilities, probabilities, ratio

HITS, MISSES = pl.col("hits"), pl.col("misses")


class _Rows(NamedTuple):
    """For one class: each row's probability, whether it is of the class, and the number of its group."""

    p: Floats
    hit: NDArray[np.bool_]
    group: Ints | None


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
    found, false_alarms = (within(ratio(n.cum_sum(), n.sum()), ["group"] * bool(groups)) for n in (HITS, MISSES))

    def curve(rows: _Rows) -> pl.DataFrame:
        return _steps(rows, origin=True).select("group", threshold="p", sensitivity=found, specificity=1 - false_alarms)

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

    def area(rows: _Rows) -> pl.DataFrame:
        steps = _steps(rows)
        return steps.group_by("group", maintain_order=True).agg(auc=auc) if groups else steps.select(group=0, auc=auc)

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
    recall, precision = (
        within(ratio(HITS.cum_sum(), whole), ["group"] * bool(groups))
        for whole in (HITS.sum(), (HITS + MISSES).cum_sum())
    )

    def curve(rows: _Rows) -> pl.DataFrame:
        return _steps(rows).select("group", threshold="p", recall=recall, precision=precision)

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

    def curve(rows: _Rows) -> pl.DataFrame:
        which, cells = np.searchsorted(edges, rows.p), np.arange(bins)
        if rows.group is not None:
            cells, which = np.unique(rows.group.astype(np.int64) * bins + which, return_inverse=True)
        n, p, hits = (np.bincount(which, weights, len(cells)) for weights in (None, rows.p, rows.hit))
        group, number = digits(cells, [bins])
        sums = pl.DataFrame({"group": group, "bin": number + 1, "n": n, "p": p, "hits": hits}).filter(n > 0)
        return sums.with_columns(probability=pl.col("p") / pl.col("n"), observed=HITS / pl.col("n"))

    return _by_class(scored, truth, groups, curve, ["bin", "n", "probability", "observed"])


def _by_class(
    scored: F | Foreign, truth: str, groups: list[str], measure: Callable[[_Rows], pl.DataFrame], columns: list[str]
) -> F:
    """Measure each class's probabilities. `measure` gives "group", in order, and then the `columns`."""
    table = as_polars(scored, "scored")
    require(table, by=groups)
    schema = require_one(table, truth=truth)
    require_free(groups, ["label", *columns], "The result")
    if not (classes := probabilities(schema, truth)):
        raise no_probabilities(schema, truth)

    def measured(given: pl.DataFrame) -> pl.DataFrame:
        rows = labelled(given, truth)
        keys = numbers = None
        if groups:
            keys = rows.select(cols(groups)).unique().sort(pl.all(), nulls_last=True)
            places = keys.with_row_index(private("group"))
            found = rows.select(cols(groups)).join(places, cols(groups), nulls_equal=True, maintain_order="left")
            numbers = found[private("group")].to_numpy()

        def one(place: int) -> pl.DataFrame:
            label, is_true, probability = classes[place]
            hit, p = rows.select(is_true.alias("hit"), probability.alias("p"))
            found = measure(_Rows(p.to_numpy(), hit.to_numpy(), numbers))
            return found.with_columns(label.alias("label")).select("group", "label", *columns)

        stacked = pl.concat(parallel_map(one, range(len(classes)), parallel=rows.height > 10_000))
        if keys is None:
            return stacked.drop("group")
        stacked = stacked.sort("group", maintain_order=True)
        return keys[stacked["group"]].hstack(stacked.drop("group"))

    needed = dict.fromkeys([*groups, truth, *given_probabilities(schema)])
    return cast(F, at_once(table.select(cols(needed)), measured))


def _steps(rows: _Rows, *, origin: bool = False) -> pl.DataFrame:
    """The hits and misses at each distinct probability, from the highest down. With `origin`, from infinity."""
    # The bits of a positive float sort as it does, and `sort` is several times as quick as `argsort`.
    keys = ~((rows.p + 0.0).view(np.int64) * 2 + rows.hit)
    group: Ints = np.zeros(len(keys), np.uint32)
    if rows.group is None:
        keys.sort()
    else:
        order = np.lexsort([keys, rows.group])
        keys, group = keys.take(order), rows.group.take(order)
    hit, p = ~keys & 1, (~keys >> 1).view(np.float64)
    is_first = np.ones(len(p), np.bool_)
    is_first[1:] = (p[1:] != p[:-1]) | (group[1:] != group[:-1])
    firsts = np.flatnonzero(is_first)
    hits = np.diff(np.append(0, np.cumsum(hit)).take(np.append(firsts, len(p))))
    steps: dict[str, NDArray[Any]] = {
        "group": group.take(firsts),
        "p": p.take(firsts),
        "hits": hits * 1.0,
        "misses": np.diff(firsts, append=len(p)) - hits * 1.0,
    }
    if origin:
        at = np.flatnonzero(np.diff(steps["group"].astype(np.int64), prepend=-1))
        start: dict[str, Any] = {"group": steps["group"][at], "p": np.inf, "hits": 0, "misses": 0}
        steps = {name: np.insert(values, at, start[name]) for name, values in steps.items()}
    return pl.DataFrame(steps)
