"""Multinomial naive Bayes: a text is a bag of words drawn from its class's own frequencies."""

from typing import Any

import numpy as np
import polars as pl

from tidynb._engine.arrays import Floats
from tidynb.models.families.terms import N
from tidynb.models.families.text import TextFeature, Weight, with_tokenizer_advice
from tidynb.models.feature import Features
from tidynb.text.tokenizer import WORDS, Tokenizer


@with_tokenizer_advice
def multinomial(
    column: str,
    *,
    tokenizer: Tokenizer = WORDS,
    alpha: float = 1,
    weight: Weight = "count",
    min_count: int = 1,
) -> Features:
    """Model a column of text by how often each class uses each term. For a vocabulary of V terms:

        P(term | class) = (n + alpha) / (all the class's tokens + alpha * V)

    Parameters
    ----------
    column
        Text, lists of tokens, or nested counts from `nest_tokens`.
    tokenizer
        How to cut the text, with any stop words and stemming: `tn.Tokenizer(stopwords=tn.stop_words())`. Lists are
        taken as they are. With them, it says how they were made, so that the model can score text too.
    alpha
        Added to every count, so that one unseen term can't rule a class out.
    weight
        "count" takes every occurrence, "binary" one per document, and "tf_idf" TfidfVectorizer's weights.
    min_count
        Leave out terms with fewer occurrences in all or, with the other two weights, in fewer documents.

    Examples
    --------
    >>> notes = pl.DataFrame({"kind": ["dry", "sweet"], "text": ["tart fig", "fig fig jam"]})
    >>> tn.naive_bayes(notes, "kind", tn.multinomial("text")).likelihoods()
    shape: (6, 4)
    ┌───────┬──────┬─────┬────────────┐
    │ label ┆ term ┆ n   ┆ likelihood │
    │ ---   ┆ ---  ┆ --- ┆ ---        │
    │ str   ┆ str  ┆ i64 ┆ f64        │
    ╞═══════╪══════╪═════╪════════════╡
    │ dry   ┆ fig  ┆ 1   ┆ 0.4        │
    │ dry   ┆ jam  ┆ 0   ┆ 0.2        │
    │ dry   ┆ tart ┆ 1   ┆ 0.4        │
    │ sweet ┆ fig  ┆ 2   ┆ 0.5        │
    │ sweet ┆ jam  ┆ 1   ┆ 0.333333   │
    │ sweet ┆ tart ┆ 0   ┆ 0.166667   │
    └───────┴──────┴─────┴────────────┘
    """
    return Features.of(Multinomial, [column], tokenizer=tokenizer, alpha=alpha, weight=weight, min_count=min_count)


class Multinomial(TextFeature):
    family = "multinomial"
    totals = {"tokens": N.sum().over("label")}

    def likelihood(self, vocabulary: int) -> pl.Expr:
        # Without smoothing, a class that has no token gives every term 0, not 0 / 0.
        return ((N + self.alpha) / (pl.col("tokens") + self.alpha * vocabulary)).fill_nan(0)

    def present(self, likelihood: Floats) -> Floats:
        return np.log(likelihood)

    def grid(self, *, any_scores: bool) -> dict[str, Any]:
        families = ["multinomial", "complement"][: 1 + any_scores]
        return {"family": families, "weight": list(self.weights), **super().grid(any_scores=any_scores)}
