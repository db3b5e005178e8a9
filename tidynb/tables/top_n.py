"""The largest rows of each group."""

import polars as pl

from tidynb._core.checks import check_flag, check_whole
from tidynb._core.frames import (
    Columns,
    F,
    Foreign,
    as_polars,
    col,
    cols,
    like,
    names_of,
    private,
    require,
    within,
)


def top_n(frame: F | Foreign, n: int, wt: str | pl.Expr, *, by: Columns | None = None, with_ties: bool = True) -> F:
    """The `n` rows with the largest `wt`, largest first. Rows where it is null or NaN are left out.

    Parameters
    ----------
    n
        How many rows, in each group. A negative number takes the smallest instead.
    wt
        A column, or an expression such as `pl.col("x").abs()`.
    by
        The columns that make the groups.
    with_ties
        Also keep the rows that tie with the last. Tied rows are ordered by the other columns.

    Examples
    --------
    >>> counts = pl.DataFrame({"word": ["pear", "kiwi", "fig"], "n": [1, 1, 3]})
    >>> counts.pipe(tn.top_n, 2, "n", with_ties=False)
    shape: (2, 2)
    ┌──────┬─────┐
    │ word ┆ n   │
    │ ---  ┆ --- │
    │ str  ┆ i64 │
    ╞══════╪═════╡
    │ fig  ┆ 3   │
    │ kiwi ┆ 1   │
    └──────┴─────┘
    """
    table = as_polars(frame)
    n = check_whole("n", n, least=-(2**62), most=2**62)
    check_flag("with_ties", with_ties)
    schema = require(table, by=by, wt=wt.meta.root_names() if isinstance(wt, pl.Expr) else [wt])
    if isinstance(wt, pl.Expr) and wt.meta.has_multiple_outputs():
        raise TypeError(f"`wt` must be one column, but got {wt}.")
    weight = pl.col(private("weight"))
    plan = table.lazy().with_columns((wt if isinstance(wt, pl.Expr) else col(wt)).alias(private("weight")))
    dtype = plan.collect_schema()[private("weight")]
    if dtype.is_nested() or dtype == pl.Object:
        raise TypeError(f"`wt` must have an order, as numbers do, but it is {dtype}.")
    plan = plan.filter(weight.is_not_nan() if dtype.is_float() else weight.is_not_null())

    groups = cols(names_of(by))
    rest = cols(name for name, dtype in schema.items() if dtype != pl.Object and name not in names_of(by))

    if n > 0:
        plan = plan.filter(weight >= within(weight.top_k(min(n, 2**31)).min(), names_of(by)))
    else:
        plan = plan.filter(weight <= within(weight.bottom_k(min(-n, 2**31)).max(), names_of(by)))
    descending = [False] * len(groups) + [n > 0] + [False] * len(rest)
    plan = plan.sort(*groups, weight, *rest, descending=descending, nulls_last=True, maintain_order=True)
    if not with_ties:
        plan = plan.filter(within(pl.int_range(pl.len()), names_of(by)) < abs(n))
    return like(frame, plan.drop(private("weight")))
