"""What the text families share: counting terms by class, whatever the formula."""

import dataclasses
from abc import abstractmethod
from typing import ClassVar, Literal, TypeAlias

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from tidynb._arrays import Floats, Ints
from tidynb._checks import check_choice, check_number, check_whole
from tidynb._parallel import parallel_map
from tidynb.models.class_counts import count_by_class
from tidynb.models.feature import Feature, per_class
from tidynb.models.terms import (
    Counts,
    Documents,
    as_table,
    column_sums,
    tally_table,
    with_entries,
)
from tidynb.models.text_scoring import Logs, TextLikelihoods, idf, log
from tidynb.text.columns import as_strings
from tidynb.text.pipeline import checked_blocks, members, tokenize
from tidynb.text.tokenizer import WORDS as WORDS
from tidynb.text.tokenizer import Tokenizer

Weight: TypeAlias = Literal["count", "binary", "tf_idf"]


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
        blocks = checked_blocks(texts, self.column, self.require_tokenizer(), all_kept=not self.mergeable)
        return Documents.concat(parallel_map(self._count_block, blocks, parallel=parallel))

    def _count_block(self, texts: pl.Series) -> Documents:
        return Documents.of(tokenize(texts, self.require_tokenizer()), texts.is_not_null().to_numpy())

    def weigh(self, documents: Documents, idf: Floats | None) -> csr_array:
        """How much each term counts in each document."""
        counts = documents.matrix
        if idf is None:
            return documents.occurs if self.weight == "binary" else counts
        weights = np.repeat(idf, np.diff(counts.indptr))
        weights *= counts.data
        lengths = np.sqrt(with_entries(counts, weights * weights).sum(axis=0))
        weights /= np.where(lengths > 0, lengths, 1)[counts.indices]
        return with_entries(counts, weights)

    def aggregate(self, rows: pl.DataFrame) -> pl.DataFrame:
        labels = rows["label"].to_numpy()
        if not self.mergeable:
            return self.aggregate_documents(self.count(rows["value"], parallel=True), labels)
        # Each block of text is boiled down to counts by class while it is still in the cache.
        blocks = checked_blocks(rows["value"], self.column, self.require_tokenizer(), all_kept=False)
        pairs = list(zip(blocks, np.split(labels, np.cumsum([len(block) for block in blocks])), strict=False))
        return pl.concat(parallel_map(lambda pair: self._aggregate_block(*pair), pairs))

    def condensed(self, statistics: pl.DataFrame) -> pl.DataFrame:
        return self.merge(statistics) if self.mergeable else statistics

    def _aggregate_block(self, texts: pl.Series, labels: Ints) -> pl.DataFrame:
        if self.weight == "binary":
            return self.aggregate_documents(self._count_block(texts), labels)
        tokenizer = self.require_tokenizer()
        if tokenizer.n and tokenizer.n_min and not tokenizer.k:
            table = count_by_class(
                members(texts, tokenizer), labels, tokenizer.n_min, tokenizer.n, tokenizer.ngram_delim or ""
            )
        else:
            table = count_by_class(tokenize(texts, tokenizer), labels)
        return _with_documents(table, labels[texts.is_not_null().to_numpy()])

    def aggregate_documents(self, documents: Documents, labels: Ints) -> pl.DataFrame:
        """The statistics of documents that are already counted."""
        rarity = idf(np.diff(documents.matrix.indptr), documents.present.sum()) if self.weight == "tf_idf" else None
        sums = {"n": column_sums(self.weigh(documents, rarity), labels)}
        if rarity is not None:
            sums["docs"] = column_sums(documents.occurs, labels)
        return _with_documents(as_table(documents.vocabulary, **sums), labels[documents.present])

    def merge(self, stacked: pl.DataFrame) -> pl.DataFrame:
        cells, documents = _split(stacked)
        vocabulary, matrix = tally_table(cells)
        return pl.concat([as_table(vocabulary, n=matrix), super().merge(documents)])

    def derive(self, statistics: pl.DataFrame, classes: int) -> TextLikelihoods:
        cells, texts = _split(statistics)
        documents = per_class(texts, "n", classes)
        vocabulary, matrix = tally_table(cells, "n", classes)
        totals = tally_table(cells, "docs", classes)[1] if self.weight == "tf_idf" else matrix
        return TextLikelihoods(self, vocabulary, matrix, totals @ np.ones(classes), documents)


def _split(statistics: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rows of terms, and those that count documents."""
    is_term = statistics["term"].is_not_null()
    return statistics.filter(is_term), statistics.filter(~is_term)


def _with_documents(per_term: pl.DataFrame, labels: Ints) -> pl.DataFrame:
    """Add the rows that count each class's documents."""
    classes, texts = np.unique(labels.astype(np.int32), return_counts=True)
    columns = {"label": classes, "term": pl.Series([None] * len(classes), dtype=pl.String)}
    return pl.concat([per_term, pl.DataFrame(columns | dict.fromkeys(per_term.columns[2:], texts.astype(np.float64)))])
