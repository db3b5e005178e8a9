"""Bernoulli naive Bayes: each term of the vocabulary is in a text or not, and both are evidence."""

from typing import Literal

import numpy as np
import polars as pl

from tidynb._engine.arrays import Floats
from tidynb.models.families.terms import N
from tidynb.models.families.text import TextFeature, with_tokenizer_advice
from tidynb.models.feature import Features
from tidynb.text.tokenizer import WORDS, Tokenizer


@with_tokenizer_advice
def bernoulli(
    column: str,
    *,
    tokenizer: Tokenizer = WORDS,
    alpha: float = 1,
    weight: Literal["count", "binary"] = "binary",
    min_count: int = 1,
) -> Features:
    """Model a column of text by which terms it holds and which it lacks. With n documents that hold the term:

        P(term | class) = (n + alpha) / (the class's documents + 2 * alpha)

    A term counts once in a document, so `weight="count"` is the same as "binary". For the other arguments, see
    `multinomial`.

    Examples
    --------
    >>> notes = pl.DataFrame({"kind": ["dry", "dry", "sweet"], "text": ["tart fig", "tart", "fig fig"]})
    >>> tn.naive_bayes(notes, "kind", tn.bernoulli("text")).likelihoods()
    shape: (4, 4)
    ┌───────┬──────┬─────┬────────────┐
    │ label ┆ term ┆ n   ┆ likelihood │
    │ ---   ┆ ---  ┆ --- ┆ ---        │
    │ str   ┆ str  ┆ i64 ┆ f64        │
    ╞═══════╪══════╪═════╪════════════╡
    │ dry   ┆ fig  ┆ 1   ┆ 0.5        │
    │ dry   ┆ tart ┆ 2   ┆ 0.75       │
    │ sweet ┆ fig  ┆ 1   ┆ 0.666667   │
    │ sweet ┆ tart ┆ 0   ┆ 0.333333   │
    └───────┴──────┴─────┴────────────┘
    """
    return Features.of(Bernoulli, [column], tokenizer=tokenizer, alpha=alpha, weight=weight, min_count=min_count)


class Bernoulli(TextFeature):
    family = "bernoulli"
    weights = ("binary", "count")

    def __post_init__(self) -> None:
        super().__post_init__()
        self._settle(weight="binary")

    def likelihood(self, vocabulary: int) -> pl.Expr:
        # A class whose texts are all null is even odds, which is the limit as alpha goes to 0.
        return ((N + self.alpha) / (pl.col("documents") + 2 * self.alpha)).fill_nan(0.5)

    def present(self, likelihood: Floats) -> Floats:
        return np.log(likelihood)

    def absent(self, likelihood: Floats) -> Floats:
        return np.log(1 - np.minimum(likelihood, 1))
