"""Reading a table of any classifier's predictions: the true classes, the predicted ones, the probabilities."""

import functools

import polars as pl

from tidynb._checks import listing, warn
from tidynb._frames import Polars, checked, col, cols, comparable, is_text, private, pull, require, require_one, summed
from tidynb._labels import (
    PROBABILITY_PREFIX,
    blank_as_null,
    check_label_type,
    check_spelling,
    given_probabilities,
    warn_unlabelled,
)

TRUTH, PREDICTED, N, LOSS = (private(name) for name in ("truth", "predicted", "n", "loss"))


def probabilities(schema: pl.Schema, truth: str) -> list[tuple[pl.Expr, pl.Expr, pl.Expr]]:
    """For each `prob_<class>` column: the class in the type of `truth`, whether a row is of it, and the column."""
    found, dtype = [], schema[truth]
    for name in given_probabilities(schema):
        if name == truth:
            continue
        text = pl.Series([name.removeprefix(PROBABILITY_PREFIX)])
        if dtype == pl.Boolean:
            value = text.str.to_lowercase().replace_strict({"true": True, "false": False}, default=None)
        elif dtype.is_temporal():
            value = text.str.strptime(dtype, strict=False)  # type: ignore[arg-type]
        else:
            value = (text.str.strip_suffix(".0") if dtype.is_integer() else text).cast(dtype, strict=False)
        if not value.has_nulls():
            label = pl.lit(value).first()
            found.append((label, col(truth) == label, _checked(name)))
    return found


def labelled(table: pl.DataFrame, truth: str) -> pl.DataFrame:
    """The rows that have a true class, once its spelling is known to be that of the probabilities' names."""
    dtype, columns = table.schema[truth], given_probabilities(table.schema)
    check_label_type(truth, dtype)
    labels = pull(table, truth).to_frame().select(blank_as_null(pl.first(), dtype)).to_series()
    if is_text(dtype) and not isinstance(dtype, pl.Enum):
        classes = pl.Series([name.removeprefix(PROBABILITY_PREFIX) for name in columns], dtype=pl.String)
        distinct = labels.unique().drop_nulls().cast(pl.String)
        check_spelling(truth, distinct.filter(~distinct.is_in(classes.implode())), accepted=classes)
    warn_unlabelled(truth, labels.null_count())
    kept = table.filter(labels.is_not_null()) if labels.has_nulls() else table
    if missing := max((pull(kept, name).null_count() for name in columns), default=0):
        warn(f"{missing:,} rows have null probabilities, which count as 0.")
    return kept


def no_probabilities(schema: pl.Schema, truth: str) -> ValueError:
    return ValueError(
        f"`scored` needs a column of probabilities called prob_<class> for each class of {truth!r}, as "
        f".augment() makes. Its columns are: {listing(schema, most=50)}."
    )


def _checked(name: str) -> pl.Expr:
    def check(p: pl.Series) -> pl.Series:
        p = p.alias("p").cast(pl.Float64).fill_nan(None)
        if len(wrong := p.filter((p < 0) | (p > 1 + 1e-6))):
            raise ValueError(f"Column {name!r} must hold probabilities, from 0 to 1, but holds {wrong[0]}.")
        # A row without a prediction gave no class any chance.
        return p.fill_null(0)

    return col(name).map_batches(check, pl.Float64, is_elementwise=True)


def probability_of_truth(schema: pl.Schema, truth: str) -> tuple[pl.Expr, pl.Expr] | None:
    """The probability that each row gave its true class, and whether that class has a column.

    A class without one has what the others leave: nothing if the model never saw it, or the rest if only one
    of two classes was given.
    """
    if not (found := probabilities(schema, truth)):
        return None
    listed = pl.coalesce(pl.when(is_true).then(p) for _, is_true, p in found)
    total = pl.sum_horizontal(p for _, _, p in found)
    return listed.fill_null(pl.when(total > 0).then(1 - total).otherwise(0)), listed.is_not_null()


def cells(table: Polars, truth: str, estimate: str, by: list[str], *, loss: bool = False) -> pl.LazyFrame:
    """The rows counted by `by`, `TRUTH` and `PREDICTED`, which get one type. `LOSS` is their summed log loss."""
    require(table, by=by)
    schema = require_one(table, truth=truth, estimate=estimate)
    check_label_type(truth, schema[truth])
    if schema[estimate].is_float() and (schema[truth].is_integer() or schema[truth] == pl.Boolean):
        table = table.lazy().with_columns(checked(col(estimate), functools.partial(_check_whole, estimate)))
    same = schema[truth] == schema[estimate] or schema[estimate] == pl.Null
    dtype = schema[truth] if same else comparable(truth, schema[truth], estimate, schema[estimate])

    sums = {N: pl.len().cast(pl.Int64)}
    rows = table.lazy()
    if loss and (found := probability_of_truth(schema, truth)):
        # The floor, which is scikit-learn's, keeps one certain mistake from making the mean infinite.
        rows = rows.with_columns(-found[0].clip(2.0**-52, 1).log().alias(LOSS), found[1].alias(private("listed")))
        sums |= {LOSS: summed(pl.col(LOSS)), private("listed"): pl.col(private("listed")).any()}
        sums[private("least")] = pl.col(LOSS).min()
    counted = rows.group_by(*cols(by), col(truth).alias(TRUTH), col(estimate).alias(PREDICTED)).agg(**sums)
    counted = counted.with_columns(
        blank_as_null(pl.col(TRUTH), schema[truth]).cast(dtype),
        blank_as_null(pl.col(PREDICTED), schema[estimate]).cast(dtype),
    )
    meant = isinstance(schema[truth], pl.Enum)
    return counted.map_batches(functools.partial(_labelled_cells, truth, is_text(dtype) and not meant))


def _check_whole(name: str, estimates: pl.Series) -> None:
    if len(wrong := estimates.filter(estimates % 1 > 0).drop_nans()):
        raise ValueError(f"`estimate` must name predicted classes, but {name!r} holds {wrong[0]}. Is it a probability?")


def _labelled_cells(truth: str, check: bool, counted: pl.DataFrame) -> pl.DataFrame:
    if check:
        true, predicted = (counted[name].drop_nulls().unique() for name in (TRUTH, PREDICTED))
        # A model's own classes are distinct, however alike they look.
        check_spelling(truth, true.filter(~true.is_in(predicted.implode())), accepted=predicted)
    warn_unlabelled(truth, int(counted.filter(pl.col(TRUTH).is_null())[N].sum()))
    return counted.drop_nulls(TRUTH)


def per_class(counted: pl.LazyFrame, by: list[str]) -> pl.LazyFrame:
    """For each group and class, in `TRUTH`: its rows that are right, of it, and called it."""
    right = (pl.col(TRUTH) == pl.col(PREDICTED)).fill_null(False)
    n, zero = pl.col(N).cast(pl.Float64), pl.lit(0.0)
    sides = [
        counted.select(*cols(by), TRUTH, **_margins(n * right, n, zero)),
        counted.drop_nulls(PREDICTED).select(*cols(by), pl.col(PREDICTED).alias(TRUTH), **_margins(zero, zero, n)),
    ]
    return pl.concat(sides).group_by(*cols(by), TRUTH).sum().sort(*cols(by), TRUTH, nulls_last=True)


_MARGINS = [private(name) for name in ("right", "actual", "called")]
RIGHT, ACTUAL, CALLED = map(pl.col, _MARGINS)


def _margins(*values: pl.Expr) -> dict[str, pl.Expr]:
    return dict(zip(_MARGINS, values, strict=True))


def ratio(part: pl.Expr, whole: pl.Expr) -> pl.Expr:
    """Null, not NaN, where it is undefined."""
    return (part / whole).fill_nan(None)
