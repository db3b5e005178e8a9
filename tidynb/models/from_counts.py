"""Fitting a model on a table with a row per document and term."""

from typing import Literal

import numpy as np
import polars as pl

from tidynb._checks import check_choice
from tidynb._frames import Frame, as_polars, require_one
from tidynb._labels import check_label_type
from tidynb.models import families  # noqa: F401
from tidynb.models.count_table import CountColumns, CountTable
from tidynb.models.feature import FAMILIES
from tidynb.models.model import NaiveBayes
from tidynb.models.priors import Prior, check_prior
from tidynb.models.statistics import Statistics, read_labels
from tidynb.models.text import WORDS, TextFeature, Weight
from tidynb.text.tokenizer import Tokenizer


def naive_bayes_from_counts(
    counts: Frame,
    label: str,
    *,
    document: str,
    term: str,
    n: str = "n",
    documents: Frame | None = None,
    family: Literal["multinomial", "bernoulli", "complement"] = "multinomial",
    alpha: float = 1,
    weight: Weight = "count",
    min_count: int = 1,
    prior: Prior = None,
    text: str | None = None,
    tokenizer: Tokenizer | None = None,
) -> NaiveBayes:
    """Fit a text model on counts of your own. It is the model that the same tokens would give from raw text.

    Parameters
    ----------
    label
        The column of classes, in `counts` or in `documents`.
    document, term, n
        The columns of `counts`. Rows that repeat a document and term add up.
    documents
        A table with each document's id and label. With it, documents that have no row in `counts`, such as one
        that held only stop words, still count in the prior.
    family, alpha, weight, min_count
        See `multinomial`.
    prior
        See `naive_bayes`.
    text, tokenizer
        The column of raw text in the tables to be scored, and how the counts were made from it (by default,
        words). With either, `augment` and `predict` work too, besides `augment_counts`.

    Examples
    --------
    >>> counts = pl.DataFrame(
    ...     {"id": [1, 1, 2], "kind": ["dry", "dry", "sweet"], "word": ["tart", "fig", "fig"], "n": [2, 1, 3]}
    ... )
    >>> tn.naive_bayes_from_counts(counts, "kind", document="id", term="word").likelihoods()
    shape: (4, 4)
    ┌───────┬──────┬─────┬────────────┐
    │ label ┆ term ┆ n   ┆ likelihood │
    │ ---   ┆ ---  ┆ --- ┆ ---        │
    │ str   ┆ str  ┆ i64 ┆ f64        │
    ╞═══════╪══════╪═════╪════════════╡
    │ dry   ┆ fig  ┆ 1   ┆ 0.4        │
    │ dry   ┆ tart ┆ 2   ┆ 0.6        │
    │ sweet ┆ fig  ┆ 3   ┆ 0.8        │
    │ sweet ┆ tart ┆ 0   ┆ 0.2        │
    └───────┴──────┴─────┴────────────┘
    """
    text_families = {name: kind for name, kind in FAMILIES.items() if issubclass(kind, TextFeature)}
    check_choice("family", family, text_families)
    table = as_polars(counts, "counts")
    if documents is None or label in (term, n):
        require_one(table, label=label, term=term, n=n)
    tokenizer = tokenizer or (WORDS if text else None)
    feature = text_families[family](text or term, tokenizer, alpha, weight, min_count)
    prior = check_prior(prior, [feature])

    names = CountColumns(document, term, n)
    cells = CountTable(table, names, label, documents)
    labels = cells.labels(label, document)
    check_label_type(label, labels.dtype)
    classes, numbers = read_labels(labels.to_frame(label), label)
    labelled = numbers >= 0
    counted = cells.documents() if labelled.all() else cells.documents().subset(np.flatnonzero(labelled))[0]
    sums = feature.aggregate_documents(counted, numbers[labelled])
    sizes = np.bincount(numbers[labelled], minlength=len(classes))
    statistics = Statistics(classes, sizes, (sums,), int((~labelled).sum()))
    statistics.check(label, [feature], pl.Schema())
    return NaiveBayes(label, (feature,), statistics, prior, names)
