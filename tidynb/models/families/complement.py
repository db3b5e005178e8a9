"""Complement naive Bayes: a text belongs to the class whose complement, all other classes, it fits worst."""

import numpy as np

from tidynb._arrays import Floats, Ints
from tidynb._checks import check_number
from tidynb.models.feature import Features
from tidynb.models.terms import Counts
from tidynb.models.text import WORDS, TextFeature, Weight
from tidynb.models.text_scoring import Logs
from tidynb.text.tokenizer import Tokenizer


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
    unequal size. Such scores are not log likelihoods, so this family takes no prior and no other feature.
    For the arguments, see `multinomial`.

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

    def __post_init__(self) -> None:
        super().__post_init__()
        # A term that only one class uses would otherwise score infinity.
        check_number("alpha", self.alpha, strict=True)

    def likelihood(self, counts: Counts, n: Floats, term: Ints, label: Ints) -> Floats:
        other_tokens = counts.per_class.sum() - counts.per_class + self.alpha * counts.size
        return (counts.per_term.take(term) - n + self.alpha) / other_tokens.take(label)

    def log_present(self, likelihood: Floats) -> Logs:
        return -np.log(likelihood)
