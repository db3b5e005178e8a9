"""The fitted model."""

import dataclasses
import functools
from typing import Any, cast

import numpy as np
import polars as pl

from tidynb._core.checks import PathLike, check_whole, listing
from tidynb._core.frames import Columns, F, Foreign, Frame, as_polars, cols, names_of, require, require_free
from tidynb._core.labels import class_codes
from tidynb._engine.lazy import at_once, deferred, whole
from tidynb.models import display, predict, reports, storage
from tidynb.models.count_table import nested_counts
from tidynb.models.feature import Feature
from tidynb.models.posterior import Calibration, posterior_schema
from tidynb.models.predict import Plain
from tidynb.models.priors import check_prior
from tidynb.models.state import CountColumns, State
from tidynb.models.statistics import Statistics, gather, read_batches, weighted


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class NaiveBayes:
    """A fitted model, from `naive_bayes`, `tune`, `blend` or `load`. It never changes.

    It holds raw counts and moments, so models can be added together, and smoothing changed, without the data.

    Examples
    --------
    >>> model = tn.naive_bayes(tn.datasets.iris(), "species")
    >>> model.label, model.classes
    ('species', ['setosa', 'versicolor', 'virginica'])
    """

    #: Internal: it may change between releases.
    state: State

    def __repr__(self) -> str:
        return display.as_text(self.state)

    def _repr_html_(self) -> str:
        return display.as_html(self.state)

    @property
    def label(self) -> str:
        """The name of the column that it predicts."""
        return self.state.label

    @property
    def features(self) -> tuple[Feature, ...]:
        """Each feature, with its `column`, `family` and settings. Another fit takes them as they are."""
        return self.state.features

    @property
    def classes(self) -> list[Any]:
        """The classes, in the order of the `prob_` columns."""
        return self.state.statistics.classes.to_list()

    @property
    def tuning(self) -> pl.DataFrame | None:
        """For a model from `tune`: each candidate's settings and held-out metrics, best first."""
        return None if self.state.tuning is None else self.state.tuning.clone()

    # Scoring

    def augment(self, frame: F | Foreign | Plain) -> F:
        """The same rows, with `predicted`, a `prob_<class>` for each class, and `n_known`.

        `n_known` counts the tokens and values that were used. Unknown tokens and nulls are skipped. Besides a table it
        takes a dict, a list of dicts or, if the model has one text column, a string or a list of them.

        Examples
        --------
        >>> notes = pl.DataFrame({"kind": ["dry", "sweet"], "text": ["tart fig", "fig fig jam"]})
        >>> model = tn.naive_bayes(notes, "kind", tn.multinomial("text"))
        >>> model.augment(pl.DataFrame({"text": ["jam today", None]}))
        shape: (2, 5)
        ┌───────────┬───────────┬──────────┬────────────┬─────────┐
        │ text      ┆ predicted ┆ prob_dry ┆ prob_sweet ┆ n_known │
        │ ---       ┆ ---       ┆ ---      ┆ ---        ┆ ---     │
        │ str       ┆ str       ┆ f64      ┆ f64        ┆ i64     │
        ╞═══════════╪═══════════╪══════════╪════════════╪═════════╡
        │ jam today ┆ sweet     ┆ 0.375    ┆ 0.625      ┆ 1       │
        │ null      ┆ dry       ┆ 0.5      ┆ 0.5        ┆ 0       │
        └───────────┴───────────┴──────────┴────────────┴─────────┘
        """
        return cast(F, predict.augment(self.state, predict.as_rows(self.state, frame)))

    def predict(self, frame: Frame | Plain) -> pl.Series:
        """The most probable class of each row. It takes what `augment` does.

        Examples
        --------
        >>> notes = pl.DataFrame({"kind": ["dry", "sweet"], "text": ["tart fig", "fig fig jam"]})
        >>> tn.naive_bayes(notes, "kind", tn.multinomial("text")).predict(["jam", "very tart"]).to_list()
        ['sweet', 'dry']
        """
        return predict.score(self.state, predict.collected(self.state, frame))["predicted"]

    def augment_counts(
        self,
        counts: F | Foreign,
        documents: Frame | None = None,
        *,
        document: Columns | None = None,
        term: str | None = None,
        n: str | None = None,
    ) -> F:
        """Score a count table: one row per document, sorted by id, with the columns that `augment` adds.

        Parameters
        ----------
        documents
            A table with a row per document, which is augmented in its own order. With it, documents that have
            no row in `counts` are scored too.
        document, term, n
            The columns of `counts`. By default, those that `naive_bayes_from_counts` was given.

        Examples
        --------
        >>> counts = pl.DataFrame({"id": [1, 2], "kind": ["dry", "sweet"], "word": ["tart", "jam"], "n": [2, 2]})
        >>> tn.naive_bayes_from_counts(counts, "kind", document="id", term="word").augment_counts(counts)
        shape: (2, 6)
        ┌─────┬───────┬───────────┬──────────┬────────────┬─────────┐
        │ id  ┆ kind  ┆ predicted ┆ prob_dry ┆ prob_sweet ┆ n_known │
        │ --- ┆ ---   ┆ ---       ┆ ---      ┆ ---        ┆ ---     │
        │ i64 ┆ str   ┆ str       ┆ f64      ┆ f64        ┆ i64     │
        ╞═════╪═══════╪═══════════╪══════════╪════════════╪═════════╡
        │ 1   ┆ dry   ┆ dry       ┆ 0.9      ┆ 0.1        ┆ 2       │
        │ 2   ┆ sweet ┆ sweet     ┆ 0.1      ┆ 0.9        ┆ 2       │
        └─────┴───────┴───────────┴──────────┴────────────┴─────────┘
        """
        column, fitted = predict.only_text(self.state, "augment_counts"), self.state.count_columns
        fitted = fitted or CountColumns([], "", "n")
        names = CountColumns(names_of(document) or fitted.document, term or fitted.term, n or fitted.n)
        if not (names.document and names.term):
            raise ValueError("This model has seen no count table. Name the columns of `counts`: `document=`, `term=`.")

        def score(table: pl.DataFrame, listed: Frame | None) -> pl.DataFrame:
            rows, lists = nested_counts(table, names, listed, [self.label])
            require_free(rows.columns, posterior_schema(self.state.classes), "augment_counts")
            return rows.hstack(predict.score(self.state, lists.to_frame(column)))

        table = as_polars(counts, "counts")
        if isinstance(table, pl.DataFrame):
            return cast(F, score(table, documents))
        no_rows = None if documents is None else as_polars(documents, "documents").lazy().clear()
        return cast(F, deferred(lambda: score(whole(table), documents), score(table.clear().collect(), no_rows).schema))

    def explain(self, frame: F | Foreign | Plain) -> F:
        """What each term and value adds to each class's log score: `row`, `label`, `feature`, `term`, `contribution`.

        Each row (from 0) and class starts with the feature "(prior)", which includes any calibrated intercept, and its
        contributions sum to the log score.
        A Bernoulli feature's line with a null term stands for all the terms that the text lacks.

        Examples
        --------
        >>> notes = pl.DataFrame({"kind": ["dry", "sweet"], "text": ["tart fig", "fig fig jam"]})
        >>> tn.naive_bayes(notes, "kind", tn.multinomial("text")).explain("jam")
        shape: (4, 5)
        ┌─────┬───────┬─────────┬──────┬──────────────┐
        │ row ┆ label ┆ feature ┆ term ┆ contribution │
        │ --- ┆ ---   ┆ ---     ┆ ---  ┆ ---          │
        │ i64 ┆ str   ┆ str     ┆ str  ┆ f64          │
        ╞═════╪═══════╪═════════╪══════╪══════════════╡
        │ 0   ┆ dry   ┆ (prior) ┆ null ┆ -0.693147    │
        │ 0   ┆ dry   ┆ text    ┆ jam  ┆ -1.609438    │
        │ 0   ┆ sweet ┆ (prior) ┆ null ┆ -0.693147    │
        │ 0   ┆ sweet ┆ text    ┆ jam  ┆ -1.098612    │
        └─────┴───────┴─────────┴──────┴──────────────┘
        """
        rows = predict.as_rows(self.state, frame).select(cols(self.state.columns))
        return cast(F, at_once(rows, functools.partial(reports.explain, self.state)))

    # Reading

    def priors(self) -> pl.DataFrame:
        """Each class's `label`, its training rows `n`, and its `prior`.

        Examples
        --------
        >>> tn.naive_bayes(tn.datasets.iris().head(75), "species").priors()
        shape: (2, 3)
        ┌────────────┬─────┬──────────┐
        │ label      ┆ n   ┆ prior    │
        │ ---        ┆ --- ┆ ---      │
        │ enum       ┆ i64 ┆ f64      │
        ╞════════════╪═════╪══════════╡
        │ setosa     ┆ 50  ┆ 0.666667 │
        │ versicolor ┆ 25  ┆ 0.333333 │
        └────────────┴─────┴──────────┘
        """
        return reports.priors(self.state)

    def likelihoods(self, column: str | None = None) -> pl.DataFrame:
        """One feature's table, sorted by class. `column` may be left out if there is only one.

        Text and categorical features have `label`, `term`, `n` and `likelihood`, for every class and term.
        The others have `label` and `n`, then `mean` and `sd`, with `bandwidth` for a kernel density, or `rate`.

        Examples
        --------
        >>> tn.naive_bayes(tn.datasets.iris(), "species").likelihoods("petal_width")
        shape: (3, 4)
        ┌────────────┬─────┬───────┬──────────┐
        │ label      ┆ n   ┆ mean  ┆ sd       │
        │ ---        ┆ --- ┆ ---   ┆ ---      │
        │ enum       ┆ i64 ┆ f64   ┆ f64      │
        ╞════════════╪═════╪═══════╪══════════╡
        │ setosa     ┆ 50  ┆ 0.246 ┆ 0.105386 │
        │ versicolor ┆ 50  ┆ 1.326 ┆ 0.197753 │
        │ virginica  ┆ 50  ┆ 2.026 ┆ 0.27465  │
        └────────────┴─────┴───────┴──────────┘
        """
        return reports.named(self.state, self.state.likelihoods[self.state.place(column)].table())

    def tidy(self) -> pl.DataFrame:
        """Every estimate in one table: `feature`, `family`, `label`, `term`, `n` and `estimate`.

        `term` is a word or a value, whose estimate is its likelihood, or a parameter such as "mean".

        Examples
        --------
        >>> tn.naive_bayes(tn.datasets.iris(), "species").tidy().head(2)
        shape: (2, 6)
        ┌──────────────┬──────────┬────────┬──────┬─────┬──────────┐
        │ feature      ┆ family   ┆ label  ┆ term ┆ n   ┆ estimate │
        │ ---          ┆ ---      ┆ ---    ┆ ---  ┆ --- ┆ ---      │
        │ str          ┆ str      ┆ enum   ┆ str  ┆ i64 ┆ f64      │
        ╞══════════════╪══════════╪════════╪══════╪═════╪══════════╡
        │ sepal_length ┆ gaussian ┆ setosa ┆ mean ┆ 50  ┆ 5.006    │
        │ sepal_length ┆ gaussian ┆ setosa ┆ sd   ┆ 50  ┆ 0.35249  │
        └──────────────┴──────────┴────────┴──────┴─────┴──────────┘
        """
        return reports.tidy(self.state)

    def glance(self) -> pl.DataFrame:
        """One row: the training rows `n`, `n_classes`, `n_features`, `n_terms` and `families`.

        Examples
        --------
        >>> tn.naive_bayes(tn.datasets.iris(), "species").glance()
        shape: (1, 5)
        ┌─────┬───────────┬────────────┬─────────┬──────────┐
        │ n   ┆ n_classes ┆ n_features ┆ n_terms ┆ families │
        │ --- ┆ ---       ┆ ---        ┆ ---     ┆ ---      │
        │ i64 ┆ i64       ┆ i64        ┆ i64     ┆ str      │
        ╞═════╪═══════════╪════════════╪═════════╪══════════╡
        │ 150 ┆ 3         ┆ 4          ┆ 0       ┆ gaussian │
        └─────┴───────────┴────────────┴─────────┴──────────┘
        """
        return reports.glance(self.state)

    def parts(self) -> pl.DataFrame:
        """What the score adds up: each part's `column`, `terms`, `family` and `weight`.

        For a blend, `accuracy` and `log_loss` are those of the part alone, on held-out rows.

        Examples
        --------
        >>> tn.naive_bayes(tn.datasets.iris(), "species").parts().row(0)
        ('sepal_length', 'values', 'gaussian', 1.0, None, None)
        """
        return reports.parts(self.state)

    def top_terms(self, n: int = 10, *, column: str | None = None) -> pl.DataFrame:
        """The `n` words or values with the most evidence of setting each class apart.

        They are ranked by `log_odds_weighted`, the z-score of `bind_log_odds`, so a word isn't first for being rare.
        `log_ratio` compares the term's share in the class with its share in all the others, with half a count added
        to each. `column` limits it to one feature.

        Examples
        --------
        >>> notes = pl.DataFrame({"kind": ["dry", "sweet"], "text": ["the tart, the fig", "the fig, the jam"]})
        >>> tn.naive_bayes(notes, "kind", tn.multinomial("text")).top_terms(1)
        shape: (2, 6)
        ┌───────┬─────────┬──────┬─────┬───────────┬───────────────────┐
        │ label ┆ feature ┆ term ┆ n   ┆ log_ratio ┆ log_odds_weighted │
        │ ---   ┆ ---     ┆ ---  ┆ --- ┆ ---       ┆ ---               │
        │ str   ┆ str     ┆ str  ┆ i64 ┆ f64       ┆ f64               │
        ╞═══════╪═════════╪══════╪═════╪═══════════╪═══════════════════╡
        │ dry   ┆ text    ┆ tart ┆ 1   ┆ 1.098612  ┆ 0.643773          │
        │ sweet ┆ text    ┆ jam  ┆ 1   ┆ 1.098612  ┆ 0.643773          │
        └───────┴─────────┴──────┴─────┴───────────┴───────────────────┘
        """
        places = range(len(self.features)) if column is None else [self.state.place(column)]
        return reports.top_terms(self.state, places, check_whole("n", n))

    # New models

    def __add__(self, other: "NaiveBayes") -> "NaiveBayes":
        """The model of both models' training rows. Their features and settings must be the same.

        It is calibrated only if both are, alike.
        """
        if not isinstance(other, NaiveBayes):
            return NotImplemented
        self._require_mergeable()
        other._require_mergeable()
        theirs = dict(zip(other.features, other.state.statistics.features, strict=True))
        if self.label != other.label or self.state.prior != other.state.prior:
            raise ValueError(
                f"Models can be added only if they agree, but one has label={self.label!r}, prior={self.state.prior!r} "
                f"and the other label={other.label!r}, prior={other.state.prior!r}."
            )
        if differing := set(self.features) ^ set(theirs):
            raise ValueError(
                "Models can be added only if their features are the same, but only one of them has "
                f"{' or '.join(sorted(map(display.call, differing)))}. Fit both alike, or use .with_params()."
            )
        tables = tuple(theirs[feature] for feature in self.features)
        is_alike = self.state.calibration == other.state.calibration and self.features == other.features
        is_alike = is_alike and self.classes == other.classes
        shared = self.state.calibration if is_alike else None
        return self._merged(dataclasses.replace(other.state.statistics, features=tables), pl.Schema(), shared)

    def __radd__(self, other: int) -> "NaiveBayes":
        """So that `sum(models)` works."""
        return self if other == 0 else NotImplemented

    def update(self, frame: Frame, *, wt: str | pl.Expr | None = None) -> "NaiveBayes":
        """The model of its training rows and these. The vocabulary and the classes may grow. A calibration stays.

        Examples
        --------
        >>> iris = tn.datasets.iris()
        >>> tn.naive_bayes(iris.head(100), "species").update(iris.tail(50)).priors()
        shape: (3, 3)
        ┌────────────┬─────┬──────────┐
        │ label      ┆ n   ┆ prior    │
        │ ---        ┆ --- ┆ ---      │
        │ enum       ┆ i64 ┆ f64      │
        ╞════════════╪═════╪══════════╡
        │ setosa     ┆ 50  ┆ 0.333333 │
        │ versicolor ┆ 50  ┆ 0.333333 │
        │ virginica  ┆ 50  ┆ 0.333333 │
        └────────────┴─────┴──────────┘
        """
        self._require_mergeable()
        table, columns = weighted(as_polars(frame), wt), [self.label, *self.state.columns]
        schema = require(table, frame=columns)
        return self._merged(
            gather(read_batches(table, columns), self.label, self.features), schema, self.state.calibration
        )

    def _require_mergeable(self) -> None:
        self._refuse_blend("take more rows")
        if fixed := [feature.column for feature in self.features if not feature.mergeable]:
            raise ValueError(
                f"The tf_idf weights of {listing(fixed)} depend on all the training rows, so this model can't take "
                "more. Fit it again on all of them."
            )

    def _refuse_blend(self, action: str) -> None:
        if self.state.parts is not None:
            raise ValueError(
                f"A blend can't {action}, because its parts and their weights were fitted on all its rows together. "
                "Call tn.blend again, or use tn.tune, whose models can."
            )

    def _merged(self, more: Statistics, schema: pl.Schema, calibration: Calibration | None) -> "NaiveBayes":
        statistics = Statistics.merged([self.state.statistics, more], self.label, self.features)
        statistics.check(self.label, self.features, schema)
        if calibration:
            intercepts = np.zeros(len(statistics.classes))
            intercepts[class_codes(self.state.classes.cast(statistics.classes.dtype), statistics.classes)] = (
                calibration.intercepts
            )
            calibration = dataclasses.replace(calibration, intercepts=tuple(intercepts.tolist()))
        features = tuple(each.resumed(found) for each, found in zip(self.features, statistics.features, strict=True))
        return NaiveBayes(
            State(self.label, features, statistics, self.state.prior, self.state.count_columns, calibration)
        )

    def with_params(self, *, column: str | None = None, **settings: Any) -> "NaiveBayes":
        """The model that other settings would have given: `alpha`, `min_count`, `ddof`, `adjust`, `bins`, `prior`.

        A setting goes to every feature that has it, or to `column` alone. A calibration was fitted for the old
        settings, so it is dropped.

        Examples
        --------
        >>> notes = pl.DataFrame({"kind": ["dry", "sweet"], "text": ["tart", "jam"]})
        >>> model = tn.naive_bayes(notes, "kind", tn.multinomial("text"))
        >>> model.with_params(alpha=0.5).likelihoods()["likelihood"].to_list()
        [0.25, 0.75, 0.75, 0.25]
        """
        self._refuse_blend("take other settings")
        prior = check_prior(settings.pop("prior", self.state.prior), self.features)
        chosen = self.features if column is None else [self.features[self.state.place(column)]]
        allowed = dict.fromkeys(name for feature in chosen for name in feature.adjustable)
        if wrong := [name for name in settings if name not in allowed]:
            raise ValueError(
                f"with_params can change {listing([*allowed, 'prior'])} here, but got {listing(wrong)}. "
                "For anything else, fit again."
            )
        features = tuple(feature.adjusted(settings) if feature in chosen else feature for feature in self.features)
        return NaiveBayes(State(self.label, features, self.state.statistics, prior, self.state.count_columns))

    def save(self, path: PathLike) -> None:
        """Write the model, with its tokenizers, to one file for `load`. A failed save leaves an old file whole.

        Examples
        --------
        >>> tn.naive_bayes(tn.datasets.iris(), "species").save(folder / "iris.tidynb")
        """
        storage.save(self.state, path)


def load(path: PathLike) -> NaiveBayes:
    """Read a model that `NaiveBayes.save` wrote. The file holds only data, so loading runs no code.

    Examples
    --------
    >>> tn.naive_bayes(tn.datasets.iris(), "species").save(folder / "iris.tidynb")
    >>> tn.load(folder / "iris.tidynb").classes
    ['setosa', 'versicolor', 'virginica']
    """
    return NaiveBayes(storage.load(path))
