"""A text in a blend. Its parts are all linear in the same views, so the model keeps only their weighted sum."""

import dataclasses
import functools
from collections.abc import Callable, Hashable, Iterator
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from tidynb._engine.arrays import Floats, Ints, take
from tidynb._engine.codes import Index
from tidynb._engine.threads import parallel_map
from tidynb.models.families import terms
from tidynb.models.families.multinomial import Multinomial
from tidynb.models.families.terms import TermCounts
from tidynb.models.families.text import TextLikelihoods, Weight
from tidynb.models.feature import Scores, only_in_a_blend
from tidynb.tables.document_terms import DocumentTerms, entry_rows, sparse_rows, with_entries
from tidynb.tables.views import BIGRAMS, CHARACTERS, VIEWS, WORDS, Spelling, bigrams, sublinear_tf_idf

_ENTRIES_AT_ONCE = 2**16


@dataclasses.dataclass(frozen=True)
class ViewWeights:
    terms: pl.Series
    #: One more than the terms: the last is for any other, which still counts in a document's length.
    idf: Floats
    #: Both terms by classes: what a term adds for each unit of its tf-idf, and for being there at all.
    by_tf_idf: Floats
    by_presence: Floats

    def __reduce__(self) -> tuple[Any, ...]:
        return ViewWeights, (self.terms, self.idf, self.by_tf_idf, self.by_presence)

    @functools.cached_property
    def index(self) -> Index:
        return Index(self.terms)

    def read(self, documents: DocumentTerms) -> tuple[Ints, list[tuple[csr_array, Floats]]]:
        """The code of each of the documents' terms, or -1; and pairs of their values and those terms' weights."""
        codes, counts = self.index.codes(documents.terms), documents.matrix
        values = sublinear_tf_idf(counts, self.idf.take(codes)), with_entries(counts, np.ones(counts.nnz))
        known, weights = np.flatnonzero(codes >= 0), np.zeros((2, len(codes), self.by_tf_idf.shape[1]))
        weights[0, known], weights[1, known] = self.by_tf_idf[codes[known]], self.by_presence[codes[known]]
        return codes, list(zip(values, weights, strict=True))


@dataclasses.dataclass(frozen=True)
class BlendedWeights:
    #: For the reports, which are those of a multinomial model of the words.
    counts: TermCounts
    views: dict[str, ViewWeights]

    def __len__(self) -> int:
        return len(self.counts)


@dataclasses.dataclass(frozen=True)
class BlendedText(Multinomial):
    """Its statistics are `BlendedWeights`."""

    alpha: float = 1
    weight: Weight = "count"
    min_count: int = 1

    family = "blended_text"
    adjustable = ()

    @property
    def mergeable(self) -> bool:
        return False

    def settings(self) -> dict[str, Any]:
        return {"tokenizer": self.tokenizer}

    def cache_keys(self) -> tuple[Hashable, Hashable]:
        return self, self

    def views(self, values: pl.Series) -> dict[str, DocumentTerms]:
        """The words and, where they have an order, the bigrams. `Spelling` gives the characters."""
        is_counted = isinstance(values.dtype, pl.List) and values.dtype.inner == pl.Struct
        has_order = not is_counted and not (self.tokenizer and (self.tokenizer.n or 1) > 1)

        def encode(block: pl.Series) -> list[DocumentTerms]:
            words = self.document_terms(block)
            return [words.summed(), *([bigrams(words)] if has_order else [])]

        found = zip(*parallel_map(encode, self.blocks(values, all_kept=True)), strict=True)
        return dict(zip(VIEWS, map(DocumentTerms.concat, found), strict=False))

    def encoded(self, values: pl.Series, *, summed: bool = True) -> Any:
        return self.views(values)

    def fingerprints(self, data: Any) -> Floats:
        return super().fingerprints(data[WORDS])

    def aggregate(self, rows: pl.DataFrame, classes: int) -> TermCounts:
        raise only_in_a_blend(self)

    def summarize(self, data: Any, labels: csr_array) -> TermCounts:
        raise only_in_a_blend(self)

    def leaving_out(self, data: Any, labels: csr_array) -> Callable[[Ints], TermCounts]:
        raise only_in_a_blend(self)

    def derive(self, statistics: Any, classes: int) -> "BlendedLikelihoods":
        return BlendedLikelihoods(self, statistics)

    def tables(self, statistics: Any) -> dict[str, pl.DataFrame]:
        tables = super().tables(statistics.counts)
        for name, view in statistics.views.items():
            weights = {"by_tf_idf": pl.Series(view.by_tf_idf), "by_presence": pl.Series(view.by_presence)}
            tables[f"-{name}"] = pl.DataFrame({"term": view.terms, "idf": view.idf[:-1], **weights})
            tables[f"-{name}-other"] = pl.DataFrame({"idf": view.idf[-1:]})
        return tables

    def restored(self, tables: dict[str, pl.DataFrame], classes: int) -> Any:
        def view(name: str) -> ViewWeights:
            table, idf = tables[name], pl.concat([tables[name]["idf"], tables[f"{name}-other"]["idf"]]).to_numpy()
            weights = (table[kind].to_numpy().reshape(table.height, classes) for kind in ("by_tf_idf", "by_presence"))
            return ViewWeights(table["term"], idf, *weights)

        views = {name: view(f"-{name}") for name in VIEWS if f"-{name}" in tables or name != BIGRAMS}
        return BlendedWeights(super().restored(tables, classes), views)

    def resumed(self, statistics: Any) -> Any:
        return super().resumed(statistics.counts)


class BlendedLikelihoods(TextLikelihoods):
    feature: BlendedText

    def __init__(self, feature: BlendedText, statistics: BlendedWeights) -> None:
        super().__init__(feature, statistics.counts)
        self.views = statistics.views

    def summary(self) -> str:
        return ", ".join(f"{len(view.terms):,} {name}" for name, view in self.views.items())

    def _read_views(self, values: pl.Series) -> tuple[dict[str, DocumentTerms], Spelling]:
        views = self.feature.views(values)
        if BIGRAMS in self.views and BIGRAMS not in views:
            raise ValueError(f"This blend uses the order of words, which the counts in {self.feature.column!r} lack.")
        spelling = Spelling.of(views[WORDS].terms)
        return views | {CHARACTERS: spelling.of_documents(views[WORDS])}, spelling

    def score(self, values: Any, scores: Scores) -> None:
        (views, spelling), is_known = self._read_views(values), {}
        for name, view in self.views.items():
            codes, pairs = view.read(views[name])
            is_known[name] = codes >= 0
            for matrix, weights in pairs:
                scores.log += (matrix @ weights).T
        # A misspelt word is still known by its pieces.
        is_used = is_known[WORDS] | (spelling.matrix @ is_known[CHARACTERS] > 0)
        scores.known += np.ceil(views[WORDS].matrix @ is_used).astype(np.int64)

    def contributions(self, values: pl.Series, classes: int) -> tuple[Ints, pl.Series, Floats]:
        views, spelling = self._read_views(values)
        terms.check_size(sum(views[name].matrix.nnz for name in self.views if name != CHARACTERS) * classes)
        added: dict[str, Any] = {}
        for name in [each for each in self.views if each != CHARACTERS]:
            pairs = self.views[name].read(views[name])[1]
            added[name] = sum(matrix.data[:, None] * weights[matrix.indices] for matrix, weights in pairs)
        for matrix, weights in self.views[CHARACTERS].read(views[CHARACTERS])[1]:
            per_piece = with_entries(matrix, matrix.data / views[CHARACTERS].matrix.data)
            added[WORDS] += np.vstack([*_credited(views[WORDS].matrix, spelling.matrix, per_piece, weights)])
        rows = np.concatenate([entry_rows(views[name].matrix) for name in added])
        names = pl.concat(take(views[name].terms, views[name].matrix.indices) for name in added)
        logs, order = np.vstack(list(added.values())), names.arg_sort().to_numpy()
        order = order[np.count_nonzero(logs, axis=1)[order] > 0]
        return rows[order], names.gather(order), logs[order].T


def _credited(words: csr_array, spelling: csr_array, per_piece: csr_array, weights: Floats) -> Iterator[Floats]:
    """For each entry of `words`, what its pieces add. Words that share a piece share its credit by their counts."""
    rows, per_piece = entry_rows(words), per_piece.sorted_indices()
    for start in range(0, max(words.nnz, 1), _ENTRIES_AT_ONCE):
        entries = slice(start, start + _ENTRIES_AT_ONCE)
        pieces = spelling[words.indices[entries]]
        entry = entry_rows(pieces)
        values = per_piece[rows[entries][entry], pieces.indices] if pieces.nnz else 0
        shares = pieces.data * words.data[entries][entry] * values
        yield sparse_rows(pieces.indices, pieces.indptr, pieces.shape[1], shares) @ weights
