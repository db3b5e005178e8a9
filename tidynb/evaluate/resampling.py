"""Cross-validation."""

import dataclasses
import itertools
from collections.abc import Sequence

import numpy as np
import polars as pl

from tidynb._checks import check_whole
from tidynb._frames import Columns, Frame, as_polars, names_of, pull, require, require_free, require_one
from tidynb._labels import class_numbers, classes_of, warn_unlabelled
from tidynb.evaluate.held_out import HeldOut, Training, total
from tidynb.evaluate.splitting import SEED, generator, group_numbers, make_folds
from tidynb.models.feature import Feature, Features
from tidynb.models.inference import Spec, choose_columns, resolve
from tidynb.models.posterior import posterior, posterior_schema, warn_about
from tidynb.models.priors import Prior, check_prior
from tidynb.models.statistics import check_classes, read_labels
from tidynb.models.text import TextFeature

MAX_FOLDS = 1000


def cross_validate(
    frame: Frame,
    label: str,
    *features: Spec,
    folds: int | str = 10,
    repeats: int = 1,
    seed: int = SEED,
    group: Columns | None = None,
    prior: Prior = None,
) -> pl.DataFrame:
    """Score every row with the model of all the other folds: the rows in order, with `fold`, augmented.

    Each fold's result is that of a refit without it, but the text is tokenized once. Pass the result to `metrics`,
    with `by="fold"` to see the spread.

    Parameters
    ----------
    features, prior
        As in `naive_bayes`.
    folds
        How many stratified folds to draw, or the column that holds them.
    repeats
        Draw the folds this many times. Above 1, the rows come once for each, with `repeat`.
    group
        Rows that agree on these columns share a fold.

    Examples
    --------
    >>> held_out = tn.cross_validate(tn.datasets.iris(), "species", folds=3)
    >>> tn.metrics(held_out, "species", by="fold").select("fold", "n", "accuracy")
    shape: (3, 3)
    ┌──────┬─────┬──────────┐
    │ fold ┆ n   ┆ accuracy │
    │ ---  ┆ --- ┆ ---      │
    │ i64  ┆ i64 ┆ f64      │
    ╞══════╪═════╪══════════╡
    │ 1    ┆ 50  ┆ 0.92     │
    │ 2    ┆ 50  ┆ 0.98     │
    │ 3    ┆ 50  ┆ 0.98     │
    └──────┴─────┴──────────┘
    """
    plan = Resampling.of(frame, label, features, folds, repeats, seed, group, prior)
    new = [
        *posterior_schema(plan.training.classes),
        *["fold"] * (folds != "fold"),
        *["repeat"] * (repeats > 1),
    ]
    require_free(plan.rows.columns, new, "cross_validate")
    back = np.argsort(plan.training.order)
    results = []
    for repeat, split in enumerate(plan.splits, 1):
        scores = total(itertools.chain([split.prior(plan.prior, plan.features)], map(split.scores, plan.features)))
        scored = posterior(scores, plan.training.classes, None)[back]
        fold = pull(plan.rows, folds) if isinstance(folds, str) else pl.Series(split.folds[back] + 1, dtype=pl.Int64)
        numbering = {"repeat": pl.lit(repeat, pl.Int64)} if repeats > 1 else {}
        results.append(plan.rows.with_columns(**numbering, fold=fold).hstack(scored))
    result: pl.DataFrame = pl.concat(results)
    warn_about(result["predicted"].null_count(), {})
    return result


@dataclasses.dataclass(frozen=True)
class Resampling:
    """The checked arguments that `cross_validate` and `tune` share."""

    #: The labelled rows.
    rows: pl.DataFrame
    features: tuple[Feature, ...]
    prior: Prior
    training: Training
    splits: list[HeldOut]

    @classmethod
    def of(
        cls,
        frame: Frame,
        label: str,
        specs: Sequence[Spec],
        folds: int | str,
        repeats: int,
        seed: int,
        group: Columns | None,
        prior: Prior,
    ) -> "Resampling":
        table, random = as_polars(frame), generator(seed)
        require(table, group=group)
        repeats = check_whole("repeats", repeats, most=100)
        if isinstance(folds, str):
            require_one(table, folds=folds, label=label)
            if repeats > 1 or group is not None:
                raise ValueError("`folds` names a column, so there is nothing for `repeats` or `group` to draw.")
        else:
            check_whole("folds", folds, least=2, most=MAX_FOLDS)
        chosen = choose_columns(table, label, specs)
        rows = table.lazy().collect()
        classes, labels = read_labels(rows, label)
        check_classes(label, classes, int((labels >= 0).sum()))
        warn_unlabelled(label, int((labels < 0).sum()))
        rows, labels = rows.filter(labels >= 0), labels[labels >= 0]

        features = _features(chosen, rows, label, inferred=not specs, folds=folds, group=group)
        training = Training(rows, classes, labels)
        for feature in features:
            if not isinstance(feature, TextFeature):
                feature.check(training.aggregate(feature), rows.schema[feature.column])
        if isinstance(folds, str):
            drawn = [_given_folds(rows, folds)]
        else:
            groups = group_numbers(rows, group)
            drawn = [make_folds(labels, groups, folds, random) for _ in range(repeats)]
        splits = [HeldOut(training, each[training.order]) for each in drawn]
        return cls(rows, features, check_prior(prior, features), training, splits)


def _features(
    chosen: dict[str, Features | None],
    rows: pl.DataFrame,
    label: str,
    *,
    inferred: bool,
    folds: int | str,
    group: Columns | None,
) -> tuple[Feature, ...]:
    """Unless they were asked for, the columns that make the folds are no features. A text that groups its copies is."""
    if not inferred:
        return resolve(chosen, rows, label)
    features = resolve({name: spec for name, spec in chosen.items() if name != folds}, rows, label)
    features = tuple(each for each in features if isinstance(each, TextFeature) or each.column not in names_of(group))
    if not features:
        raise ValueError("There is no feature besides the columns that make the folds. Name the features.")
    return features


def _given_folds(rows: pl.DataFrame, name: str) -> np.ndarray:
    values = pull(rows, name)
    distinct = classes_of(values)
    if not 2 <= len(distinct) <= MAX_FOLDS:
        raise ValueError(
            f"`folds` column {name!r} must have from 2 to {MAX_FOLDS:,} values, but has {len(distinct):,}."
        )
    numbers = class_numbers(values, distinct)
    if missing := int((numbers < 0).sum()):
        raise ValueError(f"`folds` column {name!r} is null in {missing:,} rows. Give them a fold, or drop them.")
    return numbers
