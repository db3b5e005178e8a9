"""dplyr's verbs for tables of tokens, where polars has no short way to say the same."""

import itertools
from collections.abc import Iterable, Mapping
from typing import cast

import polars as pl

from tidynb._checks import check_flag, check_whole, listing, warn
from tidynb._frames import (
    Columns,
    F,
    Foreign,
    Frame,
    as_polars,
    col,
    cols,
    comparable,
    like,
    names_of,
    private,
    pull,
    require,
    require_free,
    require_numeric,
    require_one,
    within,
)
from tidynb._streaming import deferred, folded, pieces
from tidynb.tables.tallies import merged_counts, sorted_counts

_PIECE_BYTES = 2**25


def anti_join(frame: F | Foreign, other: Frame, on: Columns | Mapping[str, str] | None = None) -> F:
    """The rows of `frame` that match no row of `other`, in their order. As in dplyr, null matches null.

    Parameters
    ----------
    on
        The columns to match: by default, all that both tables have. A mapping pairs the names in `frame`
        with those in `other`.

    Examples
    --------
    >>> words = pl.DataFrame({"word": ["the", "cherry", "and", "plum"]})
    >>> words.pipe(tn.anti_join, tn.stop_words())
    shape: (2, 1)
    ┌────────┐
    │ word   │
    │ ---    │
    │ str    │
    ╞════════╡
    │ cherry │
    │ plum   │
    └────────┘
    """
    left, right = as_polars(frame), as_polars(other, "other")
    ours, theirs = left.collect_schema(), right.collect_schema()
    if on is None:
        on = [name for name in ours if name in theirs]
    pairs = dict(on) if isinstance(on, Mapping) else {name: name for name in names_of(on)}
    if not pairs:
        raise ValueError(
            f"There is no column to match on: `frame` has {listing(ours)} and `other` has {listing(theirs)}. "
            "Pair them with on={'name in frame': 'name in other'}."
        )
    require(left, on=list(pairs))
    require(right, on=list(pairs.values()))
    dtypes = [comparable(a, ours[a], b, theirs[b]) for a, b in pairs.items()]
    left_on = [col(name).cast(dtype) for name, dtype in zip(pairs, dtypes, strict=True)]
    right_on = [col(name).cast(dtype) for name, dtype in zip(pairs.values(), dtypes, strict=True)]

    if len(pairs) == 1 and isinstance(right, pl.DataFrame) and not dtypes[0].is_nested():
        # The usual case, a list of stop words, is quicker as a filter.
        listed = pull(right, *pairs.values()).cast(dtypes[0]).implode()
        return like(frame, left.lazy().filter(~left_on[0].is_in(listed, nulls_equal=True)))
    plan = left.lazy().join(
        right.lazy(), left_on=left_on, right_on=right_on, how="anti", nulls_equal=True, maintain_order="left"
    )
    return like(frame, plan)


def count(frame: F | Foreign, *by: Columns, wt: str | None = None, sort: bool = False, name: str = "n") -> F:
    """Count the rows that share each combination of values, sorted by those values.

    Parameters
    ----------
    wt
        Sum this column instead of counting rows. Nulls and NaNs add nothing.
    sort
        Put the largest counts first.
    name
        The new column. If "n" is one of `by`, the counts go in "nn", as in dplyr.

    Examples
    --------
    >>> pl.DataFrame({"word": ["plum", "fig", "plum"]}).pipe(tn.count, "word", sort=True)
    shape: (2, 2)
    ┌──────┬─────┐
    │ word ┆ n   │
    │ ---  ┆ --- │
    │ str  ┆ i64 │
    ╞══════╪═════╡
    │ plum ┆ 2   │
    │ fig  ┆ 1   │
    └──────┴─────┘
    """
    table = as_polars(frame)
    names = [column for columns in by for column in names_of(columns)]
    schema = require(table, by=names)
    names = list(dict.fromkeys(names))
    if objects := [key for key in names if schema[key] == pl.Object]:
        raise TypeError(f"{listing(objects)} holds Python objects, which can't be counted. Convert them to strings.")
    check_flag("sort", sort)
    if not isinstance(name, str):
        raise TypeError(f"`name` must be a name for the new column, but got {type(name).__name__}.")
    if name == "n" and name in names:
        name = next("n" * size for size in itertools.count(2) if "n" * size not in names)
        warn(f"The counts are in {name!r}, because 'n' is one of the columns counted. Pass `name=` to choose.")
    require_free(names, [name], "count")

    if wt is not None:
        require_numeric(require_one(table, wt=wt), wt=wt)
    rows = table.select(cols(dict.fromkeys([*names, *names_of(wt)])) or pl.repeat(None, pl.len()))

    def counted(stream: Iterable[pl.DataFrame]) -> pl.DataFrame:
        parts = (sorted_counts(piece, names, wt, name) for piece in stream)
        total = folded(parts, lambda held: merged_counts(held, names, name), len)
        return total.sort(col(name), descending=True, maintain_order=True) if sort else total

    if isinstance(rows, pl.DataFrame):
        return cast(F, counted([rows]))
    # polars' own streaming group_by keeps the rows of all but the commonest keys until the end.
    result = sorted_counts(pl.DataFrame(schema=rows.collect_schema()), names, wt, name).schema
    return cast(F, deferred(lambda: counted(pieces(rows, _PIECE_BYTES)), result))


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
