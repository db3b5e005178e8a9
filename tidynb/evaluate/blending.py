"""The most accurate model: naive Bayes and max-margin parts, added up with weights from cross-validation."""

import functools
from collections.abc import Sequence

import numpy as np
import polars as pl

from tidynb._core.frames import Columns, Frame
from tidynb._core.progress import progress
from tidynb._engine.arrays import Ints
from tidynb._engine.threads import parallel_map
from tidynb.evaluate.calibration import calibrate
from tidynb.evaluate.metrics import compared, measured
from tidynb.evaluate.parts import Design, TextDesign, VectorDesign, weighted_sum
from tidynb.evaluate.resampling import Resampling
from tidynb.evaluate.splitting import SEED
from tidynb.models.families.blended import BlendedText
from tidynb.models.families.text import TextFeature
from tidynb.models.families.vectors import Vectors
from tidynb.models.feature import Feature, Scores, without_rows
from tidynb.models.fit import with_family_advice
from tidynb.models.inference import Spec
from tidynb.models.model import NaiveBayes
from tidynb.models.posterior import Calibration
from tidynb.models.priors import Prior
from tidynb.models.state import State
from tidynb.models.statistics import Statistics
from tidynb.text.tokenizer import WORDS, Tokenizer

MAX_CLASSES = 1000
# A few weights, and an intercept for each class, gain nothing from more held-out rows than these.
_ENOUGH_ROWS, _ENOUGH_PER_CLASS = 3600, 40
# The parts of a text say much the same, so none should count in full until it has earned it.
_USUAL_WEIGHT = 0.15
_WITH_PUNCTUATION = Tokenizer(strip_punct=False)


@with_family_advice
def blend(
    frame: Frame,
    label: str,
    *features: Spec,
    folds: int | str = 5,
    seed: int = SEED,
    group: Columns | None = None,
    prior: Prior = None,
    wt: str | pl.Expr | None = None,
) -> NaiveBayes:
    """The most accurate model, calibrated, with nothing to set. It explains itself as the others do, but can't merge.

    A text is seen as words, as bigrams and as pieces of words. Naive Bayes models of each view and linear SVMs of all
    three are added up, with the weights that do best on held-out rows. `model.parts()` lists them.

    Parameters
    ----------
    features
        As in `naive_bayes`, and columns of float arrays of one length, such as embeddings. Of a text family, only the
        `tokenizer` counts. By default, punctuation is kept.
    folds, seed, group, prior, wt
        As in `cross_validate`. Of a large table, only as many folds are scored as make 3,600 rows, and 40 a class.

    Examples
    --------
    >>> lines = tn.datasets.austen_books().filter(pl.col("text") != "").gather_every(100)
    >>> model = tn.blend(lines, "book", "text")
    >>> model.predict("Mr. Darcy bowed").item()
    'Pride & Prejudice'
    >>> model.parts().select("terms", "family").head(2).rows()
    [('words', 'multinomial'), ('words', 'complement')]
    """
    plan = Resampling.of(frame, label, features, folds, 1, seed, group, prior, wt, keep_zeros=False, adapt=_blended)
    training = plan.training
    if len(training.classes) > MAX_CLASSES:
        raise ValueError(
            f"{label!r} has {len(training.classes):,} classes, and blend's limit is {MAX_CLASSES:,}. Use tn.tune."
        )
    designs = {feature: design for feature in plan.features if (design := _design(plan, feature))}
    scored = plan.splits[0].rows
    if not isinstance(folds, str):
        enough = max(_ENOUGH_ROWS, _ENOUGH_PER_CLASS * len(training.classes))
        scored = scored[: np.searchsorted(np.cumsum([len(rows) for rows in scored]), enough) + 1]
    names, parts = _held_out_parts(plan, designs, scored)
    held_out = training.weights * np.isin(np.arange(len(training.truth)), np.concatenate(scored))
    calibrated = functools.partial(calibrate, log_shares=plan.log_prior(None), truth=training.truth, weights=held_out)
    found = calibrated(parts, by_length=False, usual_weight=_USUAL_WEIGHT)
    table = names.with_columns(weight=pl.Series(found.weights))

    statistics, weights, intercepts = [], [], np.array(found.intercepts)
    for feature in plan.features:
        factors = table.filter(column=feature.column)["weight"].to_list()
        if design := designs.get(feature):
            total, intercept = weighted_sum(design.parts(training.labels), factors)
            statistics.append(design.statistics(total))
            intercepts += intercept
        else:
            statistics.append(feature.summarize(training.encoded(feature), training.labels))
        weights.append(1.0 if design else factors[0])
    calibration = Calibration(tuple(weights), (0.0,) * len(weights), tuple(intercepts.tolist()))

    def judged(own: list[Scores]) -> pl.DataFrame:
        fitted = found if own is parts else calibrated(own, by_length=False)
        return measured(fitted.combined(plan.log_prior(plan.prior), own), training.truth, held_out)

    results = compared(parallel_map(judged, [parts, *([part] for part in parts)])).select("accuracy", "log_loss")
    summary = Statistics(training.classes, training.labels.sum(axis=1), tuple(statistics))
    state = State(
        label, plan.features, summary, plan.prior, None, calibration, None, table.hstack(results[1:]), results[0, 0]
    )
    return NaiveBayes(state)


def _blended(feature: Feature) -> Feature:
    if not isinstance(feature, TextFeature):
        return feature
    return BlendedText(feature.column, _WITH_PUNCTUATION if feature.tokenizer is WORDS else feature.tokenizer)


def _design(plan: Resampling, feature: Feature) -> Design | None:
    if isinstance(feature, BlendedText):
        return TextDesign(feature, plan.training.encoded(feature), plan.training.labels)
    if isinstance(feature, Vectors):
        return VectorDesign(feature, plan.training.encoded(feature), plan.training.labels)
    return None


def _held_out_parts(
    plan: Resampling, designs: dict[Feature, Design], folds: Sequence[Ints]
) -> tuple[pl.DataFrame, list[Scores]]:
    """Every part's `column`, `terms` and `family`, and its scores for these folds' rows from all the others."""
    names, parts = [], []
    with progress("Blending", len(folds) * len(designs), "fold") as bar:

        def score(design: Design, rows: Ints) -> dict[tuple[str, str], np.ndarray]:
            fitted = design.parts(without_rows(plan.training.labels, rows))
            scores = {(part.terms, part.family): design.scores(part, rows) for part in fitted}
            bar.update()
            return scores

        for feature in plan.features:
            if (design := designs.get(feature)) is None:
                names.append((feature.column, "values", feature.family))
                parts.append(plan.parts([feature])[feature])
                continue
            by_fold = parallel_map(functools.partial(score, design), folds)
            for name in list(by_fold[0]):
                names.append((feature.column, *name))
                log = np.zeros((len(plan.training.classes), plan.rows.height))
                log[:, np.concatenate(folds)] = np.hstack([scores.pop(name) for scores in by_fold])
                parts.append(Scores(log, design.present.astype(np.int64)))
    return pl.DataFrame(names, ["column", "terms", "family"], orient="row"), parts
