"""The tables that a model makes about itself."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from tidynb._arrays import Floats, Ints
from tidynb._checks import listing
from tidynb._frames import pull
from tidynb.models.scoring import prior_scores
from tidynb.models.terms import TermLikelihoods, entry_rows
from tidynb.tables.counting import top_n

if TYPE_CHECKING:
    from tidynb.models.model import NaiveBayes

PRIOR = "(prior)"


def named(model: "NaiveBayes", table: pl.DataFrame) -> pl.DataFrame:
    """Class numbers as the labels that they stand for, and counts as integers unless they are weights."""
    if "n" in table.columns and (table["n"] % 1 == 0).all():
        table = table.cast({"n": pl.Int64})
    return table.with_columns(label=model._statistics.classes.gather(table["label"]))


def tidy(model: "NaiveBayes") -> pl.DataFrame:
    tables = []
    for feature, likelihoods in zip(model.features, model._likelihoods, strict=True):
        table = likelihoods.table().rename({"likelihood": "estimate"}, strict=False)
        if "term" not in table.columns:
            table = table.unpivot(index=["label", "n"], variable_name="term", value_name="estimate")
            table = table.sort("label", maintain_order=True)
        names = {"feature": pl.lit(feature.column), "family": pl.lit(feature.family)}
        tables.append(named(model, table).with_columns(**names).select(*names, "label", "term", "n", "estimate"))
    return pl.concat(tables, how="vertical_relaxed")


def glance(model: "NaiveBayes") -> pl.DataFrame:
    row = {
        "n": int(model._statistics.sizes.sum()),
        "n_classes": len(model._statistics.classes),
        "n_features": len(model.features),
        "n_terms": sum(part.counts.size for part in model._likelihoods if isinstance(part, TermLikelihoods)),
        "families": ", ".join(dict.fromkeys(feature.family for feature in model.features)),
    }
    return pl.DataFrame([row])


def top_terms(model: "NaiveBayes", places: Sequence[int], most: int) -> pl.DataFrame:
    tables = []
    for place in places:
        if not isinstance(likelihoods := model._likelihoods[place], TermLikelihoods):
            continue
        counts = likelihoods.counts
        n, term, label = counts.matrix.data, entry_rows(counts.matrix), counts.matrix.indices
        tokens, added = counts.per_class[label], counts.size / 2
        here = (n + 0.5) / (tokens + added)
        elsewhere = (counts.per_term[term] - n + 0.5) / (counts.per_class.sum() - tokens + added)
        table = pl.DataFrame({"term": likelihoods.vocabulary.terms.gather(term), "n": n}).select(
            label=label,
            feature=pl.lit(model.features[place].column),
            term="term",
            n="n",
            log_ratio=np.log(here / elsewhere),
        )
        tables.append(table.filter(pl.col("n") > 0))
    if not tables:
        raise ValueError(
            f"top_terms needs a text or categorical feature, but {listing(model.features[p].column for p in places)} "
            "model numbers. See .likelihoods() for those."
        )
    return named(
        model,
        top_n(pl.concat(tables, how="vertical_relaxed"), most, "log_ratio", by="label", with_ties=False),
    )


def explain(model: "NaiveBayes", frame: pl.DataFrame) -> pl.DataFrame:
    classes, scores = len(model._statistics.classes), prior_scores(model, frame.height)
    # Complement scores have no prior, so theirs is 0.
    prior = scores.log * (not model.features[0].stands_alone) + 0.0
    no_terms = pl.Series(dtype=pl.String).extend_constant(None, frame.height)
    found: list[tuple[str, Ints, pl.Series, Floats]] = [(PRIOR, np.arange(frame.height), no_terms, prior)]
    for feature, likelihoods in zip(model.features, model._likelihoods, strict=True):
        values = feature.read(pull(frame, feature.column))
        found.append((feature.column, *likelihoods.contributions(values, classes)))
        if model._calibration:
            likelihoods.score(likelihoods.prepare(values, {}), scores)

    names, rows, terms, logs = zip(*found, strict=True)
    row, contribution = np.concatenate(rows).astype(np.int64), np.hstack(logs)
    if model._calibration:
        contribution *= model._calibration.factor(scores.known)[row]
    # By row, then by class, then in the order of the features and their terms.
    order = np.argsort((row * classes + np.arange(classes)[:, None]).ravel(), kind="stable")
    label, part = np.divmod(order, max(len(row), 1))
    feature_of = np.repeat(np.arange(len(names)), [len(each) for each in rows])
    table = {
        "row": row[part],
        "label": label,
        "feature": pl.Series(names).gather(feature_of[part]),
        "term": pl.concat(terms).gather(part),
        "contribution": contribution.ravel()[order],
    }
    return named(model, pl.DataFrame(table))
