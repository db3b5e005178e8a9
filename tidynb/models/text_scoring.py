"""From a text family's counts to scores, by one sparse product."""

from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from tidynb._arrays import Floats, Ints
from tidynb.models.feature import Scores
from tidynb.models.terms import Counts, Documents, TermLikelihoods, column_sums, entry_rows, with_entries
from tidynb.models.vocabulary import Vocabulary

if TYPE_CHECKING:
    from tidynb.models.text import TextFeature

Logs: TypeAlias = NDArray[np.inexact[Any]]

# Up to this many terms times classes (64 MB), a dense table of weights is quicker to multiply by.
_DENSE_CELLS = 2**23


def log(p: Floats) -> Logs:
    """The logarithm, with the imaginary unit for log(0).

    With alpha = 0 some likelihoods are zero, and infinities can't be subtracted. This way the imaginary part
    of a sum counts its impossible factors, and `real` turns it back.
    """
    return np.log(p) if p.all() else np.log(np.where(p > 0, p, 1)) + 1j * (p == 0)


def real(logs: Logs) -> Floats:
    # Fractional weights leave rounding errors where impossible factors cancel.
    return np.asarray(np.where(logs.imag > 1e-9, -np.inf, logs.real) if np.iscomplexobj(logs) else logs)


def idf(holding: NDArray[np.number[Any]], documents: float) -> Floats:
    """scikit-learn's smoothed idf, and 0 for a term that no document holds."""
    return np.where(holding > 0, np.log((1 + documents) / (1 + holding)) + 1, 0)


class TextLikelihoods(TermLikelihoods):
    """A document's score under a class is `bias + length * base + weights @ delta`.

    `base` is the weight of a term that the class never used, and `delta` what a term's count adds to that.
    So `delta` is as sparse as the counts, however many terms and classes there are.
    """

    def __init__(
        self,
        feature: "TextFeature",
        vocabulary: Vocabulary,
        matrix: csr_array,
        totals: Floats,
        documents: Floats,
    ) -> None:
        """`totals` is what `min_count` is compared with: each term's count, or with tf-idf its documents."""
        self.feature, self.vocabulary = feature, vocabulary
        self._idf = idf(totals, documents.sum()) if feature.weight == "tf_idf" else None
        used = totals > 0
        if feature.min_count > 1:
            used = totals >= feature.min_count
            matrix = with_entries(matrix, matrix.data * np.repeat(used, np.diff(matrix.indptr)))
        self.counts = counts = Counts(matrix, used, documents)

        zeros = np.zeros(len(documents))
        self._bias: Logs = zeros
        self._base: Logs = zeros
        self._delta = matrix
        if not counts.size:
            return
        term, label = entry_rows(matrix), matrix.indices.astype(np.intp)
        seen = feature.likelihood(counts, matrix.data, term, label)
        unseen = feature.likelihood(counts, zeros, np.array([used.argmax()]), np.arange(len(zeros)))
        self._base = feature.log_present(unseen)
        if feature.stands_alone:
            # Its weight for a count of 0 also depends on the term, but that part is the same in every class.
            delta = feature.log_present(seen / feature.likelihood(counts, np.zeros(1), term, label))
        else:
            delta = feature.log_present(seen) - self._base.take(label)
        if (absent := feature.log_absent(unseen)) is not None:
            change = feature.log_absent(seen) - absent.take(label)
            self._bias = counts.size * absent + with_entries(matrix, change).sum(axis=0)
            self._base, delta = self._base - absent, delta - change
        self._delta = with_entries(matrix, delta)

    def likelihood(self, n: Floats, terms: Ints) -> Floats:
        return self.feature.likelihood(self.counts, n, terms, np.arange(len(n))[:, None])

    def score(self, values: pl.Series, scores: Scores) -> None:
        self.score_documents(self.feature.count(values), scores)

    def score_documents(self, documents: Documents, scores: Scores, terms: Ints | None = None) -> None:
        """`terms` are the model's numbers for the documents' terms, if they are known already."""
        terms, used, weights = self._weigh(documents, terms)
        logs = np.outer(self._bias, documents.present)
        if used.any():
            logs = logs + np.outer(self._base, used @ weights) + self._product(weights, terms, used).T
        scores.log += real(logs)
        counted = weights if self.feature.weight == "binary" else documents.matrix
        scores.known += np.ceil(used @ counted).astype(np.int64)

    def _weigh(self, documents: Documents, terms: Ints | None) -> tuple[Ints, Floats, csr_array]:
        """For the documents' terms: their numbers, 1 for those that the model uses, and their weights."""
        terms = self.vocabulary.numbers(documents.vocabulary.terms) if terms is None else terms
        known = np.flatnonzero(terms >= 0)
        used, idf = np.zeros(len(terms)), None if self._idf is None else np.zeros(len(terms))
        used[known] = self.counts.used[terms[known]]
        if idf is not None and self._idf is not None:
            idf[known] = self._idf[terms[known]]
        return terms, used, self.feature.weigh(documents, idf)

    def _product(self, weights: csr_array, terms: Ints, used: Floats) -> Logs:
        delta = self._delta[np.maximum(terms, 0)]
        delta.data *= np.repeat(used, np.diff(delta.indptr))
        if delta.shape[0] * delta.shape[1] <= min(_DENSE_CELLS, 20 * delta.nnz):
            return np.asarray(weights.T @ delta.toarray())
        return np.asarray((weights.T.tocsr() @ delta).toarray())

    def contributions(self, values: pl.Series, classes: int) -> tuple[Ints, pl.Series, Floats]:
        documents = self.feature.count(values)
        terms, used, weights = self._weigh(documents, None)
        order = documents.vocabulary.terms.arg_sort().to_numpy()
        order = order[used[order] > 0]
        cells = weights[order].tocoo()
        rows, terms = cells.col, terms[order][cells.row]
        likelihood = self.counts.dense(terms)
        likelihood = self.likelihood(likelihood, terms) if len(terms) else likelihood
        names, parts = (
            self.vocabulary.terms.gather(terms),
            real(self.feature.log_present(likelihood) * cells.data),
        )
        if (absent := self.feature.log_absent(likelihood)) is None:
            return rows, names, parts
        # All the terms that a text lacks share one part, whose term is null.
        texts = np.flatnonzero(documents.present)
        lacking = real(self._bias[:, None] - column_sums(csr_array(absent), rows, len(values) + 1)[:, texts].toarray())
        return (
            np.concatenate([rows, texts]),
            names.extend_constant(None, len(texts)),
            np.hstack([parts, lacking]),
        )
