"""Reading a table of any classifier's predictions, and counting them by true and predicted class."""

import functools

import numpy as np
import polars as pl

from tidynb._core.frames import Polars, checked, col, cols, comparable, is_text, private, require, require_one, summed
from tidynb._core.labels import blank_as_null, check_label_type, check_spelling, warn_unlabelled
from tidynb._engine.lazy import by_batch
from tidynb.evaluate.probabilities import Probabilities, given_probabilities, named_classes

TRUTH, PREDICTED, N, LOSS = (private(name) for name in ("truth", "predicted", "n", "loss"))
#: This floor, which is scikit-learn's, keeps one certain mistake from making the mean log loss infinite.
LEAST_PROBABILITY = 2.0**-52
_BATCH_BYTES = 2**25


def cells(table: Polars, truth: str, estimate: str, by: list[str], *, loss: bool = False) -> pl.LazyFrame:
    """The rows counted by `by`, `TRUTH` and `PREDICTED`, which get one type. `LOSS` is their summed log loss."""
    require(table, by=by)
    schema = require_one(table, truth=truth, estimate=estimate)
    check_label_type(truth, schema[truth])
    if schema[estimate].is_float() and (schema[truth].is_integer() or schema[truth] == pl.Boolean):
        table = table.with_columns(checked(col(estimate), functools.partial(_check_whole, estimate)))
    same = schema[truth] == schema[estimate] or schema[estimate] == pl.Null
    dtype = schema[truth] if same else comparable(truth, schema[truth], estimate, schema[estimate])

    sums = {N: pl.len().cast(pl.Int64)}
    if loss and named_classes(schema, truth).height:
        reads = [truth, *given_probabilities(schema, truth), *{"predicted", "n_known"} & schema.keys()]
        step = functools.partial(_with_loss, truth)
        table = by_batch(table, step, reads=reads, writes=[LOSS, private("listed")], size=_BATCH_BYTES)
        sums |= {LOSS: summed(pl.col(LOSS)), private("listed"): pl.col(private("listed")).any()}
        sums[private("least")] = pl.col(LOSS).min()
    counted = table.lazy().group_by(*cols(by), col(truth).alias(TRUTH), col(estimate).alias(PREDICTED)).agg(**sums)
    counted = counted.with_columns(
        blank_as_null(pl.col(TRUTH), schema[truth]).cast(dtype),
        blank_as_null(pl.col(PREDICTED), schema[estimate]).cast(dtype),
    )
    meant = isinstance(schema[truth], pl.Enum)
    return counted.map_batches(functools.partial(_labelled_cells, truth, is_text(dtype) and not meant))


def _with_loss(truth: str, rows: pl.DataFrame) -> pl.DataFrame:
    found = Probabilities.of(rows, truth)
    losses = pl.Series(LOSS, -np.log(found.of_truth().clip(LEAST_PROBABILITY, 1)))
    return rows.hstack([losses, pl.Series(private("listed"), found.truth >= 0)])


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
