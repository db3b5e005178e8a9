"""Scoring a table with all of a model's features, a slice at a time."""

import math
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from tidynb._frames import Polars, pull, require_free
from tidynb._parallel import parallel_map
from tidynb._streaming import piecewise
from tidynb.models.feature import Scores
from tidynb.models.posterior import Report, posterior, posterior_schema, warn_about
from tidynb.models.statistics import batch_bytes

if TYPE_CHECKING:
    from tidynb.models.model import NaiveBayes

# Rows are scored in slices that fit the processor's cache: this many scores, or bytes of text.
_SLICE_SCORES, _SLICE_BYTES = 2**18, 2**21


def prior_scores(model: "NaiveBayes", rows: int) -> Scores:
    scores = Scores.zeros(len(model._shares), rows)
    with np.errstate(divide="ignore"):
        scores.log += np.log(model._shares)[:, None]
    return scores


def augment(model: "NaiveBayes", table: Polars, report: Report = warn_about) -> Polars:
    model._with_features(table)
    new = posterior_schema(model._statistics.classes)
    require_free(table.collect_schema(), new, "augment")
    return piecewise(
        table,
        lambda rows: rows.hstack(score(model, rows, report)),
        reads=[feature.column for feature in model.features],
        writes=new,
        size=batch_bytes(len(model.features)),
        more_per_row=8 * len(new),
    )


def score(model: "NaiveBayes", frame: pl.DataFrame, report: Report = warn_about) -> pl.DataFrame:
    """The columns that `augment` adds."""
    unseen: dict[str, pl.Series] = {}

    def prepare(place: int) -> pl.Series:
        feature = model.features[place]
        return model._likelihoods[place].prepare(feature.read(pull(frame, feature.column)), unseen)

    columns = parallel_map(prepare, range(len(model.features)), parallel=frame.height > 10_000)
    text = sum(values.estimated_size() for values in columns if values.dtype == pl.String)
    slices = max(frame.height * len(model._shares) / _SLICE_SCORES, text / _SLICE_BYTES, 1)
    step = max(math.ceil(frame.height / math.ceil(slices)), 1)

    def score_slice(start: int) -> pl.DataFrame:
        scores = prior_scores(model, min(step, frame.height - start))
        for likelihoods, values in zip(model._likelihoods, columns, strict=True):
            likelihoods.score(values.slice(start, step), scores)
        return posterior(scores, model._statistics.classes, model._calibration)

    scored = pl.concat(parallel_map(score_slice, range(0, max(frame.height, 1), step)))
    report(scored["predicted"].null_count(), unseen)
    return scored
