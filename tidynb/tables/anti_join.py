"""Removing the rows that another table lists, such as stop words."""

import dataclasses
from collections.abc import Mapping

import polars as pl

from tidynb._core.checks import listing, warn
from tidynb._core.frames import (
    Columns,
    F,
    Foreign,
    Frame,
    as_polars,
    col,
    comparable,
    like,
    names_of,
    private,
    require,
)
from tidynb.text.languages import lowered
from tidynb.text.normalize import normalized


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
        elif isinstance(right, pl.DataFrame):
            # Most lists have no capital, and then a lazy frame is spared a step in Python.
            check(pl.Series(dtype=pl.String))
        if isinstance(left, pl.LazyFrame) and not check.is_done:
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
