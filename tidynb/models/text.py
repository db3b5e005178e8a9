"""What the text families share: counting terms by class, and scoring with one sparse product."""

import dataclasses
from abc import abstractmethod
from typing import Any, ClassVar, Literal, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from tidynb._checks import check_choice, check_number, check_whole
from tidynb._parallel import parallel_map
from tidynb.models.feature import Feature, Floats, Ints, Scores, per_class
from tidynb.models.terms import (
    Counts,
    Documents,
    TermLikelihoods,
    as_table,
    column_sums,
    entry_rows,
    tally,
    tally_table,
    with_entries,
)
from tidynb.models.vocabulary import Vocabulary
from tidynb.text.cleaning import as_strings
from tidynb.text.tokenizer import Tokenizer

Weight: TypeAlias = Literal["count", "binary", "tf_idf"]
Logs: TypeAlias = NDArray[np.inexact[Any]]

WORDS = Tokenizer()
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


@dataclasses.dataclass(frozen=True)
class TextFeature(Feature):
    """Its statistics are `label`, `term` and `n`. The row of a class whose term is null counts its documents.

    With tf-idf weights, `n` is their sum, and `docs` counts the documents that hold the term.
    """

    #: None for a model that was fitted on counts, and so can't know how they were made.
    tokenizer: Tokenizer | None
    alpha: float
    weight: Weight
    min_count: int

    adjustable = ("alpha", "min_count")
    weights: ClassVar[tuple[Weight, ...]] = ("count", "binary", "tf_idf")

    def __post_init__(self) -> None:
        if not isinstance(self.tokenizer, Tokenizer | None):
            raise TypeError(f"`tokenizer` must be a tn.Tokenizer, but got {self.tokenizer!r}. Wrap it in one.")
        check_choice("weight", self.weight, self.weights)
        self._settle(alpha=check_number("alpha", self.alpha), min_count=check_whole("min_count", self.min_count))

    @abstractmethod
    def likelihood(self, counts: Counts, n: Floats, term: Ints, label: Ints) -> Floats:
        """The family's formula, for count `n` of `term` in class `label`. The three broadcast."""

    def log_present(self, likelihood: Floats) -> Logs:
        """What each occurrence of a term adds to the score."""
        return log(likelihood)

    def log_absent(self, likelihood: Floats) -> Logs | None:
        """What a term of the vocabulary adds by not occurring."""
        return None

    @property
    def mergeable(self) -> bool:
        return self.weight != "tf_idf"

    def require_tokenizer(self) -> Tokenizer:
        if self.tokenizer is None:
            raise ValueError(
                "This model was fitted on a count table, so it can't know how to tokenize text. Score counts with "
                ".augment_counts(), or pass `text=` (the column) and `tokenizer=` to naive_bayes_from_counts."
            )
        return self.tokenizer

    def read(self, column: pl.Series) -> pl.Series:
        return as_strings(column, self.column)

    def count(self, texts: pl.Series, *, parallel: bool = False) -> Documents:
        """Tokenize, and count by term and document."""
        blocks = self.require_tokenizer()._blocks(texts, self.column)
        return Documents.concat(parallel_map(self._count_block, blocks, parallel=parallel))

    def _count_block(self, texts: pl.Series) -> Documents:
        tokens = self.require_tokenizer()._tokens(texts)
        return Documents(*tally(tokens.values, tokens.owners(), len(texts)), texts.is_not_null().to_numpy())

    def weigh(self, documents: Documents, idf: Floats | None) -> csr_array:
        """How much each term counts in each document."""
        counts = documents.matrix
        if idf is None:
            return documents.occurs if self.weight == "binary" else counts
        weights = counts.data * np.repeat(idf, np.diff(counts.indptr))
        lengths = np.sqrt(with_entries(counts, weights * weights).sum(axis=0))
        return with_entries(counts, weights / np.where(lengths > 0, lengths, 1).take(counts.indices))

    def aggregate(self, rows: pl.DataFrame) -> pl.DataFrame:
        labels = rows["label"].to_numpy()
        if not self.mergeable:
            return self.aggregate_documents(self.count(rows["value"], parallel=True), labels)
        # Each block of text is boiled down to counts by class while it is still in the cache.
        blocks = self.require_tokenizer()._blocks(rows["value"], self.column)
        pairs = list(zip(blocks, np.split(labels, np.cumsum([len(block) for block in blocks])), strict=False))
        tables = parallel_map(lambda pair: self.aggregate_documents(self._count_block(pair[0]), pair[1]), pairs)
        return self.merge(pl.concat(tables)) if len(tables) > 1 else tables[0]

    def aggregate_documents(self, documents: Documents, labels: Ints) -> pl.DataFrame:
        """The statistics of documents that are already counted."""
        if self.weight == "tf_idf":
            weights = self.weigh(documents, idf(np.diff(documents.matrix.indptr), documents.present.sum()))
            matrices = {"n": weights, "docs": documents.occurs}
        else:
            matrices = {"n": self.weigh(documents, None)}
        per_term = as_table(
            documents.vocabulary, **{name: column_sums(each, labels) for name, each in matrices.items()}
        )
        classes, texts = np.unique(labels[documents.present].astype(np.int32), return_counts=True)
        per_class = pl.DataFrame({"label": classes} | dict.fromkeys(matrices, texts.astype(np.float64)))
        return pl.concat([per_term, per_class], how="diagonal")

    def merge(self, stacked: pl.DataFrame) -> pl.DataFrame:
        vocabulary, matrix = tally_table(stacked.drop_nulls("term"))
        return pl.concat([as_table(vocabulary, n=matrix), super().merge(stacked.filter(pl.col("term").is_null()))])

    def derive(self, statistics: pl.DataFrame, classes: int) -> "TextLikelihoods":
        documents = per_class(statistics.filter(pl.col("term").is_null()), "n", classes)
        cells = statistics.drop_nulls("term")
        vocabulary, matrix = tally_table(cells, "n", classes)
        totals = tally_table(cells, "docs", classes)[1] if self.weight == "tf_idf" else matrix
        return TextLikelihoods(self, vocabulary, matrix, totals @ np.ones(classes), documents)


class TextLikelihoods(TermLikelihoods):
    """A document's score under a class is `bias + length * base + weights @ delta`.

    `base` is the weight of a term that the class never used, and `delta` what a term's count adds to that.
    So `delta` is as sparse as the counts, however many terms and classes there are.
    """

    def __init__(
        self,
        feature: TextFeature,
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
