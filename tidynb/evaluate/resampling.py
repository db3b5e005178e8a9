"""Cross-validation."""

import collections
import dataclasses
import itertools
from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from tidynb._core.checks import check_whole
from tidynb._core.frames import Columns, Frame, as_polars, col, names_of, pull, require, require_free, require_one
from tidynb._core.labels import blank_as_null, class_codes, classes_of, warn_unlabelled
from tidynb._engine.arrays import Floats, Ints
from tidynb.evaluate.calibration import calibrate
from tidynb.evaluate.held_out import HeldOut, Training
from tidynb.evaluate.splitting import SEED, generator, group_codes, make_folds
from tidynb.models.families.text import TextFeature
from tidynb.models.feature import Feature, Scores
from tidynb.models.fit import with_family_advice
from tidynb.models.inference import Chosen, Spec, check_combination, choose_columns, inferred_columns, resolve
from tidynb.models.posterior import Calibration, posterior, posterior_schema, to_probabilities, warn_about
from tidynb.models.priors import Prior, check_prior
from tidynb.models.profile import profiles
from tidynb.models.statistics import WT, check_classes, read_labels, weighted

MAX_FOLDS = 1000


@with_family_advice
def cross_validate(
    frame: Frame,
    label: str,
    *features: Spec,
    folds: int | str = 10,
    repeats: int = 1,
    seed: int = SEED,
    group: Columns | None = None,
    prior: Prior = None,
    wt: str | pl.Expr | None = None,
) -> pl.DataFrame:
    """Score every row with the model of all the other folds: the rows in order, with `fold`, augmented.

    Each fold's result is that of a refit without it, but the text is tokenized once. Pass the result to `metrics`,
    with `by="fold"` to see the spread.

    Parameters
    ----------
    features, prior, wt
        As in `naive_bayes`. A row of weight 0 is scored all the same.
    folds
        How many stratified folds to draw, or the column that holds them.
    repeats
        Draw the folds this many times. Above 1, the rows come once for each, with `repeat`.
    group
        Rows that agree on these columns share a fold. By default the copies of a text do, because a model that has
        seen one flatters itself on the others. An empty list groups nothing.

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
    plan = Resampling.of(frame, label, features, folds, repeats, seed, group, prior, wt)
    check_combination(plan.features)
    check_prior(plan.prior, plan.features)
    new = [
        *posterior_schema(plan.training.classes),
        *["fold"] * (folds != "fold"),
        *["repeat"] * (repeats > 1),
    ]
    require_free(plan.rows.columns, new, "cross_validate")
    rows, results = plan.rows.drop(WT, strict=False), []
    for repeat, split in enumerate(plan.splits, 1):
        scores = split.scores(plan.features, plan.prior)
        scored = posterior(scores, to_probabilities(scores), plan.training.classes)
        fold = pull(plan.rows, folds) if isinstance(folds, str) else pl.Series(split.folds + 1, dtype=pl.Int64)
        numbering = {"repeat": pl.lit(repeat, pl.Int64)} if repeats > 1 else {}
        results.append(rows.with_columns(**numbering, fold=fold).hstack(scored))
    result: pl.DataFrame = pl.concat(results)
    warn_about(result["predicted"].null_count(), {})
    return result


@dataclasses.dataclass(frozen=True)
class Resampling:
    """The checked arguments that `cross_validate`, `tune` and `blend` share."""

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
        wt: str | pl.Expr | None,
        *,
        keep_zeros: bool = True,
        adapt: Callable[[Feature], Feature] = lambda feature: feature,
    ) -> "Resampling":
        table, random = weighted(as_polars(frame), wt, keep_zeros=keep_zeros), generator(seed)
        require(table, group=group)
        repeats = check_whole("repeats", repeats, most=100)
        if isinstance(folds, str):
            require_one(table, folds=folds, label=label)
            if repeats > 1 or group is not None:
                raise ValueError("`folds` names a column, so there is nothing for `repeats` or `group` to draw.")
        else:
            check_whole("folds", folds, least=2, most=MAX_FOLDS)
        chosen = choose_columns(table, label, specs, wt)
        everything = table.lazy().collect()
        rows = everything.filter(blank_as_null(col(label), everything.schema[label]).is_not_null())
        counted = rows.filter(pl.col(WT) > 0) if WT in rows else rows
        classes = read_labels(counted, label)[0]
        labels = class_codes(pull(rows, label), classes)
        training = Training(rows, classes, labels)
        check_classes(label, classes, training.labels.sum(axis=1))
        warn_unlabelled(label, everything.height - rows.height)

        features = tuple(map(adapt, _features(chosen, counted, label, inferred=not specs, folds=folds, group=group)))
        columns = [feature for feature in features if feature.mergeable and not isinstance(feature, TextFeature)]
        for feature, found in zip(columns, training.statistics(columns).features, strict=True):
            feature.check(found, rows.schema[feature.column])
        if isinstance(folds, str):
            drawn = [_given_folds(rows, folds)]
        else:
            groups = training.copies(features) if group is None else group_codes(rows, group)
            # So few distinct texts are categories, and to hold one out would leave nothing to learn it from.
            if (
                group is None
                and groups is not None
                and not max(folds - 1, len(classes)) <= groups.max() < len(groups) - 1
            ):
                groups = None
            drawn = [
                make_folds(np.where(labels < 0, len(classes), labels), groups, folds, random) for _ in range(repeats)
            ]
        splits = [HeldOut(training, each) for each in drawn]
        return cls(rows, features, check_prior(prior, ()), training, splits)

    # In what follows, the rows come once for each repeat.

    @property
    def truth(self) -> Ints:
        return np.tile(self.training.truth, len(self.splits))

    @property
    def weights(self) -> Floats:
        return np.tile(self.training.weights, len(self.splits))

    def log_prior(self, prior: Prior, takes_prior: bool = True) -> Floats:
        return np.hstack([split.log_prior(prior, takes_prior) for split in self.splits])

    def parts(self, features: Sequence[Feature]) -> dict[Feature, Scores]:
        """Each feature's held-out scores."""
        rows, alike = self.rows.height, collections.defaultdict(list)
        parts = {feature: Scores.zeros(len(self.training.classes), rows * len(self.splits)) for feature in features}
        for feature in features:
            alike[feature.cache_keys()[1]].append(feature)
        for same, (repeat, split) in itertools.product(alike.values(), enumerate(self.splits)):
            own = slice(repeat * rows, (repeat + 1) * rows)
            split.add_scores(same, [Scores(parts[each].log[:, own], parts[each].known[own]) for each in same])
        return parts

    def calibrated(self, parts: Sequence[Scores]) -> Calibration:
        """It is fitted beside the classes' own shares, so that a user's prior still has its whole effect."""
        weights = self.weights / len(self.splits)
        return calibrate(parts, self.log_prior(None), self.truth, weights)


def _features(
    chosen: Chosen,
    rows: pl.DataFrame,
    label: str,
    *,
    inferred: bool,
    folds: int | str,
    group: Columns | None,
) -> tuple[Feature, ...]:
    """Unless they were asked for, the columns that make the folds are no features. A text that groups its copies is."""
    chosen = {name: spec for name, spec in chosen.items() if not inferred or name != folds}
    features = resolve(chosen, rows.schema, profiles(rows, inferred_columns(chosen), label))
    if not inferred:
        return features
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
    numbers = class_codes(values, distinct)
    if missing := int((numbers < 0).sum()):
        raise ValueError(f"`folds` column {name!r} is null in {missing:,} rows. Give them a fold, or drop them.")
    return numbers
