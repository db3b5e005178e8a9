"""Scores for every row from a model that never saw its fold, without reading any text twice."""

import dataclasses
import itertools
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any, TypeVar

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from tidynb._arrays import Floats, Ints
from tidynb._frames import pull
from tidynb._parallel import parallel_map
from tidynb.models.feature import Feature, Scores
from tidynb.models.priors import Prior, prior_shares
from tidynb.models.statistics import class_rows
from tidynb.models.terms import Documents, column_sums
from tidynb.models.text import TextFeature
from tidynb.models.text_scoring import TextLikelihoods, idf

T = TypeVar("T")

_MERGED_AT_ONCE = 2**20


def total(parts: Iterable[Scores]) -> Scores:
    """The sum, in new arrays."""
    parts = iter(parts)
    first = next(parts)
    result = Scores(first.log.copy(), first.known.copy())
    for part in parts:
        result.log += part.log
        result.known += part.known
    return result


class Training:
    """Labelled rows, sorted by class, with each column read and each text counted once."""

    def __init__(self, frame: pl.DataFrame, classes: pl.Series, labels: Ints) -> None:
        #: The rows of `frame`, in the order that everything here uses.
        self.order = np.argsort(labels.astype(np.int16), kind="stable")
        self.classes, self.labels, self._frame = classes, labels[self.order], frame
        self._documents: dict[Hashable, Documents] = {}

    def values(self, feature: Feature) -> pl.Series:
        return feature.read(pull(self._frame, feature.column).gather(self.order))

    def documents(self, feature: TextFeature) -> Documents:
        key = feature.column, feature.tokenizer
        if key not in self._documents:
            self._documents[key] = feature.count(self.values(feature), parallel=True)
        return self._documents[key]

    def aggregate(self, feature: Feature) -> pl.DataFrame:
        if isinstance(feature, TextFeature):
            return feature.aggregate_documents(self.documents(feature), self.labels)
        return feature.aggregate(class_rows(self.labels, self.values(feature)))


@dataclasses.dataclass
class HeldOut:
    """One split of the rows into folds. Whatever doesn't depend on a feature's settings is kept for the next."""

    training: Training
    folds: Ints

    def __post_init__(self) -> None:
        self._classes, self._kept = len(self.training.classes), dict[Hashable, Any]()
        order = np.argsort(self.folds, kind="stable")
        self._rows = np.split(order, np.cumsum(np.bincount(self.folds)))[:-1]

    def prior(self, prior: Prior, features: tuple[Feature, ...]) -> Scores:
        """The prior's part of every row's score. A class that only a fold has is impossible in that fold."""
        labels, classes = self.training.labels, self.training.classes
        sizes = np.bincount(labels, minlength=self._classes)
        left = [sizes - np.bincount(labels[rows], minlength=self._classes) for rows in self._rows]
        with np.errstate(divide="ignore"):
            logs = np.log(np.stack([prior_shares(prior, classes, each, features) for each in left], axis=1))
        return Scores(logs.take(self.folds, axis=1), np.zeros(len(labels), np.int64))

    def scores(self, feature: Feature) -> Scores:
        """One feature's part of every row's score."""
        score = self._text_scorer(feature) if isinstance(feature, TextFeature) else self._column_scorer(feature)
        result = Scores.zeros(self._classes, len(self.folds))

        def fill(fold: int) -> None:
            rows = self._rows[fold]
            score(fold, scores := Scores.zeros(self._classes, len(rows)))
            result.log[:, rows], result.known[rows] = scores.log, scores.known

        parallel_map(fill, range(len(self._rows)), parallel=len(self.folds) > 5000)
        return result

    def _per_fold(self, key: Hashable, make: Callable[[int], T]) -> list[T]:
        if key not in self._kept:
            self._kept[key] = parallel_map(make, range(len(self._rows)))
        kept: list[T] = self._kept[key]
        return kept

    def _column_scorer(self, feature: Feature) -> Callable[[int, Scores], None]:
        values, key = self.training.values(feature), (feature.family, feature.column)
        if key not in self._kept:
            self._kept[key] = list(self._other_folds(feature, values))

        def score(fold: int, scores: Scores) -> None:
            likelihoods = feature.derive(self._kept[key][fold], self._classes)
            likelihoods.score(likelihoods.prepare(values.gather(self._rows[fold]), {}), scores)

        return score

    def _other_folds(self, feature: Feature, values: pl.Series) -> Iterator[pl.DataFrame]:
        """For each fold, the others' statistics, merged. To subtract its moments from the whole would lose precision.

        Each class of each fold gets a number of its own, so that one `group_by` serves many folds.
        """
        order, classes, label = np.concatenate(self._rows), self._classes, pl.col("label")
        cells = (self.folds * classes + self.training.labels)[order].astype(np.int32)
        parts = feature.aggregate(class_rows(cells, values.gather(order)))
        step = max(_MERGED_AT_ONCE // max(parts.height, 1), 1)
        for first in range(0, len(self._rows), step):
            folds = np.arange(first, min(first + step, len(self._rows)), dtype=np.int32)
            own = parts["label"].to_numpy() // classes
            fold, row = np.nonzero(folds[:, None] != own)
            stacked = parts[row].with_columns(label=label % classes + folds[fold] * classes)
            merged = feature.merge(stacked).sort("label", maintain_order=True)
            edges = np.searchsorted(merged["label"].to_numpy(), np.append(folds, folds[-1] + 1) * classes)
            merged = merged.with_columns(label % classes)
            yield from (merged[start:end] for start, end in itertools.pairwise(edges))

    def _text_scorer(self, feature: TextFeature) -> Callable[[int, Scores], None]:
        everything, labels = self.training.documents(feature), self.training.labels
        key = feature.column, feature.tokenizer
        held = self._per_fold(("held", key), lambda fold: everything.subset(self._rows[fold]))
        if ("rest", key, feature.weight) not in self._kept and feature.mergeable:
            whole = column_sums(feature.weigh(everything, None), labels, self._classes)

        def count_rest(fold: int) -> tuple[csr_array, Floats, Floats]:
            """The other folds' counts by class, each term's total, and each class's documents."""
            (documents, terms), elsewhere = held[fold], self.folds != fold
            texts = np.bincount(labels[everything.present & elsewhere], minlength=self._classes) * 1.0
            if feature.mergeable:
                # These counts are whole numbers, so subtracting the fold's is exact.
                own = column_sums(feature.weigh(documents, None), labels[self._rows[fold]], self._classes).tocoo()
                matrix = whole - csr_array((own.data, (terms[own.row], own.col)), shape=whole.shape)
                return matrix, matrix @ np.ones(self._classes), texts
            holding = np.diff(everything.matrix.indptr) * 1.0
            holding[terms] -= np.diff(documents.matrix.indptr)
            weights = feature.weigh(everything, idf(holding, texts.sum()))
            weights.data *= elsewhere.take(weights.indices)
            return column_sums(weights, labels, self._classes), holding, texts

        rest = self._per_fold(("rest", key, feature.weight), count_rest)

        def score(fold: int, scores: Scores) -> None:
            documents, terms = held[fold]
            TextLikelihoods(feature, everything.vocabulary, *rest[fold]).score_documents(documents, scores, terms)

        return score
