"""dplyr's verbs for tables of tokens, where polars has no short way to say the same."""

import dataclasses
import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, cast

import polars as pl

from tidynb._checks import check_flag, check_whole, listing, warn
from tidynb._frames import (
    Columns,
    F,
    Foreign,
    Frame,
    Polars,
    as_polars,
    col,
    cols,
    comparable,
    like,
    names_of,
    private,
    require,
    require_free,
    require_numeric,
    within,
)
from tidynb._streaming import deferred, folded, pieces
from tidynb.tables.tallies import merged_counts, sorted_counts
from tidynb.text.languages import lowered
from tidynb.text.normalize import normalized
from tidynb.text.tokens import compacted_on_writing

_PIECE_BYTES = 2**25


def anti_join(frame: F | Foreign, other: Frame, on: Columns | Mapping[str, str] | None = None) -> F:
    """The rows of `frame` that match no row of `other`, in their order. As in dplyr, null matches null.

    Parameters
    ----------
    on
        The columns to match: by default, all that both tables have. A mapping pairs the names in `frame`
        with those in `other`. Text in `other` also matches as a token would spell it: `don’t` matches `don't`.
        Letter case must agree.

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
    keys = [private(f"key{place}") for place in range(len(pairs))]
    right_on = zip(keys, pairs.values(), dtypes, strict=True)
    entries = right.lazy().select(col(name).cast(dtype).alias(key) for key, name, dtype in right_on)
    if pl.String in dtypes:
        tidied = pl.col(pl.String).map_batches(_as_token, pl.String, is_elementwise=True)
        entries = pl.concat([entries, entries.with_columns(tidied)])
    entries = entries.collect().lazy() if isinstance(right, pl.DataFrame) else entries
    if dtypes == [pl.String]:
        check = _Capitals(entries, next(iter(pairs.values())))
        if isinstance(left, pl.DataFrame):
            check(left.select(left_on).to_series())
        else:
            left = left.filter(left_on[0].map_batches(check, pl.Boolean, is_elementwise=True))

    if len(pairs) == 1 and isinstance(right, pl.DataFrame) and not dtypes[0].is_nested():
        # The usual case, a list of stop words, is quicker as a filter.
        listed = entries.collect().to_series().implode()
        return like(frame, left.lazy().filter(~left_on[0].is_in(listed, nulls_equal=True)))
    plan = left.lazy().join(
        entries, left_on=left_on, right_on=keys, how="anti", nulls_equal=True, maintain_order="left"
    )
    return like(frame, plan)


def _as_token(entries: pl.Series) -> pl.Series:
    spelled = normalized(entries.alias("entry")).str.strip_chars()
    return spelled.zip_with((spelled != "").fill_null(False), entries.alias("entry"))


@dataclasses.dataclass
class _Capitals:
    """Warns, once, if lower-case tokens stay that entries with capitals were meant to remove."""

    entries: pl.LazyFrame
    column: str
    is_done: bool = False

    def __call__(self, words: pl.Series) -> pl.Series:
        """True for every row, so that it can be a filter of a lazy frame."""
        words = words.alias("word")
        if not self.is_done:
            listed = self.entries.collect().to_series().drop_nulls().unique()
            lower = lowered(listed, None)
            is_missing = ~lower.is_in(listed.implode())
            distinct = words.drop_nulls().unique() if is_missing.any() else words.clear()
            missed = listed.filter(is_missing & lower.is_in(distinct.implode())).sort()
            was_done, self.is_done = self.is_done, self.is_done or len(missed) > 0 or not is_missing.any()
            if len(missed) and not was_done and (distinct == distinct.str.to_lowercase()).all():
                warn(
                    f"{listing(missed)} in `other` removed nothing, because the table's words are in lower case. "
                    f"Pass other.with_columns(pl.col({self.column!r}).str.to_lowercase())."
                )
        return words.is_null() | True


def count(
    frame: F | Foreign,
    *by: Columns | pl.Expr | Sequence[str | pl.Expr],
    wt: str | pl.Expr | None = None,
    sort: bool = False,
    name: str = "n",
    **named: str | pl.Expr,
) -> F:
    """Count the rows that share each combination of values, sorted by those values.

    Parameters
    ----------
    by, named
        Columns or expressions. A keyword names the result, as in `index=pl.col("line") // 80`.
    wt
        Sum this column or expression instead of counting rows. Nulls and NaNs add nothing.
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
    keys = _keys(table, by, named)
    names = list(schema := table.lazy().select(keys).collect_schema())
    if objects := [key for key in names if schema[key] == pl.Object]:
        raise TypeError(f"{listing(objects)} holds Python objects, which can't be counted. Convert them to strings.")
    check_flag("sort", sort)
    if not isinstance(name, str):
        raise TypeError(f"`name` must be a name for the new column, but got {type(name).__name__}.")
    if name == "n" and name in names:
        name = next("n" * size for size in itertools.count(2) if "n" * size not in names)
        warn(f"The counts are in {name!r}, because 'n' is one of the columns counted. Pass `name=` to choose.")
    require_free(names, [name], "count")

    weight = None if wt is None else private("wt")
    if wt is not None:
        weighted = table.lazy().select(_expression(table, "wt", wt)).collect_schema()
        if len(weighted) != 1:
            raise TypeError(f"`wt` must be one column, but got {wt}.")
        require_numeric(weighted, wt=weighted.names()[0])
        keys.append(_expression(table, "wt", wt).alias(private("wt")))
    # Beside the table's own columns, a constant has a value for every row.
    rows = table.with_columns(keys).select(cols([*names, *names_of(weight)]) or pl.repeat(None, pl.len()))

    def counted(stream: Iterable[pl.DataFrame]) -> pl.DataFrame:
        parts = (sorted_counts(piece, names, weight, name) for piece in stream)
        total = folded(parts, lambda held: merged_counts(held, names, name), len)
        total = total.sort(col(name), descending=True, maintain_order=True) if sort else total
        return total.with_columns(compacted_on_writing(column) for column in total if column.dtype == pl.String)

    if isinstance(rows, pl.DataFrame):
        return cast(F, counted([rows]))
    # polars' own streaming group_by keeps the rows of all but the commonest keys until the end.
    result = sorted_counts(pl.DataFrame(schema=rows.collect_schema()), names, weight, name).schema
    return cast(F, deferred(lambda: counted(pieces(rows, _PIECE_BYTES)), result))


def _keys(table: Polars, by: Sequence[Any], named: Mapping[str, Any]) -> list[pl.Expr]:
    flat = [key for each in by for key in (each if isinstance(each, list | tuple) else [each]) if key is not None]
    distinct = {key if isinstance(key, str) else place: key for place, key in enumerate(flat)}
    keys = [_expression(table, "by", key) for key in distinct.values()]
    keys += [_expression(table, alias, key).alias(alias) for alias, key in named.items()]
    outputs = [output for key in keys for output in table.lazy().select(key).collect_schema()]
    if repeated := {output for output in outputs if outputs.count(output) > 1}:
        raise ValueError(f"Two keys would both be called {listing(repeated)}. Name one with a keyword: key=expression.")
    return keys


def _expression(table: Polars, argument: str, value: str | pl.Expr) -> pl.Expr:
    """A column's name or an expression, once the table is known to have its columns."""
    require(table, **{argument: value.meta.root_names() if isinstance(value, pl.Expr) else [value]})
    return value if isinstance(value, pl.Expr) else col(value)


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
