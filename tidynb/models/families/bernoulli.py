"""Bernoulli naive Bayes: each term of the vocabulary is in a text or not, and both are evidence."""

from typing import Literal

import numpy as np

from tidynb._arrays import Floats, Ints
from tidynb.models.feature import Features
from tidynb.models.terms import Counts
from tidynb.models.text import WORDS, TextFeature
from tidynb.models.text_scoring import Logs, log
from tidynb.text.tokenizer import Tokenizer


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

    def likelihood(self, counts: Counts, n: Floats, term: Ints, label: Ints) -> Floats:
        # A class whose texts are all null is even odds, which is the limit as alpha goes to 0.
        alpha = np.where(counts.documents > 0, self.alpha, 1)
        return (n + alpha.take(label)) / (counts.documents + 2 * alpha).take(label)

    def log_absent(self, likelihood: Floats) -> Logs:
        return log(1 - likelihood)
