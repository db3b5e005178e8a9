"""Counts of terms, by document and by class, as sparse matrices with a row per term."""

import dataclasses
import functools
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from tidynb._arrays import Floats, Ints, digits, frequencies
from tidynb._checks import MAX_ROWS
from tidynb.models.feature import Likelihoods
from tidynb.models.vocabulary import Vocabulary
from tidynb.text.tokens import Mask, Tokens


def tally(terms: pl.Series, keys: Ints, width: int, n: Floats) -> tuple[Vocabulary, csr_array]:
    """Group by term and key, and sum `n`. The keys, from 0 to `width`, become the columns."""
    vocabulary, order, starts = Vocabulary.grouping(terms)
    places = keys.astype(np.int32, copy=False).take(order), starts.astype(np.int32 if len(order) < 2**31 else np.int64)
    matrix = csr_array((n.take(order), *places), shape=(len(vocabulary), width))
    matrix.sum_duplicates()
    return vocabulary, matrix


def tally_table(table: pl.DataFrame, n: str = "n", classes: int | None = None) -> tuple[Vocabulary, csr_array]:
    """`tally` for a table of `term`, `label` and a count."""
    labels = table["label"].to_numpy()
    return tally(table["term"], labels, classes or int(labels.max(initial=0)) + 1, table[n].cast(pl.Float64).to_numpy())


def as_table(vocabulary: Vocabulary, **matrices: csr_array) -> pl.DataFrame:
    """The other way round, for matrices of terms by classes that fill the same cells."""
    first = next(iter(matrices.values()))
    keys = {"label": first.indices.astype(np.int32), "term": vocabulary.terms.gather(entry_rows(first))}
    return pl.DataFrame(keys | {name: matrix.data for name, matrix in matrices.items()})


def entry_rows(matrix: csr_array) -> NDArray[np.uint32]:
    return np.repeat(np.arange(matrix.shape[0], dtype=np.uint32), np.diff(matrix.indptr))


def with_entries(matrix: csr_array, entries: NDArray[np.inexact[Any]]) -> csr_array:
    """Other values in the same cells."""
    return csr_array((entries, matrix.indices, matrix.indptr), shape=matrix.shape)


def column_sums(matrix: csr_array, groups: Ints, width: int | None = None) -> csr_array:
    """Add up the columns of each group: from documents to classes. Quickest if the groups are sorted."""
    parts = matrix.data.copy(), groups.astype(matrix.indices.dtype)[matrix.indices], matrix.indptr.copy()
    sums = csr_array(parts, shape=(matrix.shape[0], width or int(groups.max(initial=0)) + 1))
    sums.sum_duplicates()
    return sums


@dataclasses.dataclass(frozen=True)
class Documents:
    """Counts of terms by documents."""

    vocabulary: Vocabulary
    matrix: csr_array
    #: False where the text is null, which is not the same as empty.
    present: Mask

    @classmethod
    def of(cls, tokens: Tokens, present: Mask) -> Self:
        vocabulary, codes = Vocabulary.numbering(tokens.values)
        shape = len(vocabulary), len(present)
        cells: Ints = codes.astype(np.int64) * shape[1]
        cells += tokens.owners()
        distinct, n = frequencies(cells, shape[0] * shape[1])
        terms, texts = digits(distinct, [shape[1]])
        starts = np.searchsorted(terms, np.arange(shape[0] + 1, dtype=terms.dtype)).astype(np.int32)
        return cls(vocabulary, csr_array((n.astype(np.float64), texts.astype(np.int32), starts), shape), present)

    @classmethod
    def concat(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        vocabulary, order, starts = Vocabulary.grouping(pl.concat(part.vocabulary.terms for part in parts))
        # Stack the parts' rows, each part in its own columns, then run together the rows of one term.
        firsts = np.cumsum([0, *(len(part.present) for part in parts)], dtype=np.int32)
        index = np.int32 if sum(part.matrix.nnz for part in parts) < 2**31 else np.int64
        rows = (
            np.concatenate([part.matrix.data for part in parts]),
            np.concatenate([part.matrix.indices + first for part, first in zip(parts, firsts, strict=False)]),
            np.cumsum(np.concatenate([[0], *(np.diff(part.matrix.indptr) for part in parts)]), dtype=index),
        )
        stacked = csr_array(rows, shape=(len(order), firsts[-1]))[order]
        matrix = csr_array((stacked.data, stacked.indices, stacked.indptr[starts]), shape=(len(vocabulary), firsts[-1]))
        return cls(vocabulary, matrix, np.concatenate([part.present for part in parts]))

    def subset(self, which: Ints) -> tuple["Documents", Ints]:
        """Some of the documents with only their own terms, and the numbers that those have here."""
        matrix = self.matrix[:, which]
        terms = np.flatnonzero(np.diff(matrix.indptr))
        return Documents(self.vocabulary.subset(terms), matrix[terms], self.present[which]), terms

    @property
    def occurs(self) -> csr_array:
        """1 where a document holds a term."""
        return with_entries(self.matrix, np.ones(self.matrix.nnz))


@dataclasses.dataclass(frozen=True)
class Counts:
    """Counts of terms by classes, with the margins that the formulas need."""

    matrix: csr_array
    #: The terms that the model uses. The others have no count in `matrix`.
    used: Mask
    #: Per class: the documents whose text isn't null.
    documents: Floats

    @functools.cached_property
    def per_term(self) -> Floats:
        return np.asarray(self.matrix @ np.ones(self.matrix.shape[1]))

    @functools.cached_property
    def per_class(self) -> Floats:
        return np.asarray(self.matrix.sum(axis=0))

    @functools.cached_property
    def size(self) -> int:
        """The size of the vocabulary."""
        return int(np.count_nonzero(self.used))

    def dense(self, terms: Ints) -> Floats:
        """The counts of some terms, as classes by terms."""
        if (size := len(terms) * self.matrix.shape[1]) > MAX_ROWS:
            raise ValueError(
                f"A row for each class and term would make {size:,} rows, and the limit is {MAX_ROWS:,}. "
                "Use .top_terms(), raise `min_count`, or explain fewer rows at a time."
            )
        return np.asarray(self.matrix[terms].T.toarray(order="C"))


class TermLikelihoods(Likelihoods):
    """Likelihoods that come from counts of terms: the words of a text, or the values of a category."""

    vocabulary: Vocabulary
    counts: Counts

    @abstractmethod
    def likelihood(self, n: Floats, terms: Ints) -> Floats:
        """For some terms, from their counts. Both arrays are classes by terms."""

    def summary(self) -> str:
        return f"{self.counts.size:,} term{'s' * (self.counts.size != 1)}"

    def table(self) -> pl.DataFrame:
        terms = self.vocabulary.terms.arg_sort().to_numpy()
        terms = terms[self.counts.used[terms]]
        n = self.counts.dense(terms)
        columns = {
            "label": np.repeat(np.arange(len(n), dtype=np.uint32), len(terms)),
            "term": self.vocabulary.terms.gather(np.tile(terms, len(n))),
            "n": n.ravel(),
            "likelihood": (self.likelihood(n, terms) if len(terms) else n).ravel(),
        }
        return pl.DataFrame(columns)
