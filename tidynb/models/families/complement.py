"""Complement naive Bayes: a text belongs to the class whose complement, all other classes, it fits worst."""

from typing import Any

import numpy as np
import polars as pl

from tidynb._core.checks import check_number
from tidynb._engine.arrays import Floats
from tidynb.models.families.terms import N
from tidynb.models.families.text import TextFeature, Weight, with_tokenizer_advice
from tidynb.models.feature import Features
from tidynb.text.tokenizer import WORDS, Tokenizer


@with_tokenizer_advice
def complement(
    column: str,
    *,
    tokenizer: Tokenizer = WORDS,
    alpha: float = 1,
    weight: Weight = "count",
    min_count: int = 1,
) -> Features:
    """Model a column of text by how the other classes use each term (Rennie and others, 2003).

        P(term | not class) = (n in other classes + alpha) / (their tokens + alpha * V)

    That is the `likelihood` in its table, and a term's score is minus its logarithm. It suits classes of
    unequal size. Such scores are not log likelihoods, so this family takes no prior and no other feature,
    unless `tune` gives it a weight. For the arguments, see `multinomial`.

    Examples
    --------
    >>> notes = pl.DataFrame({"kind": ["dry", "sweet"], "text": ["tart fig", "fig fig jam"]})
    >>> tn.naive_bayes(notes, "kind", tn.complement("text")).predict("jam").item()
    'sweet'
    """
    return Features.of(Complement, [column], tokenizer=tokenizer, alpha=alpha, weight=weight, min_count=min_count)


class Complement(TextFeature):
    family = "complement"
    stands_alone = True
    totals = {"in_all_classes": N.sum().over("term"), "other_tokens": N.sum() - N.sum().over("label")}

    def __post_init__(self) -> None:
        super().__post_init__()
        # A term that only one class uses would otherwise score infinity.
        check_number("alpha", self.alpha, strict=True)

    def likelihood(self, vocabulary: int) -> pl.Expr:
        return (pl.col("in_all_classes") - N + self.alpha) / (pl.col("other_tokens") + self.alpha * vocabulary)

    def present(self, likelihood: Floats) -> Floats:
        return -np.log(likelihood)

    def grid(self, *, any_scores: bool) -> dict[str, Any]:
        families = ["multinomial", "complement"][: 1 + any_scores]
        return {"family": families, "weight": list(self.weights), **super().grid(any_scores=any_scores)}
