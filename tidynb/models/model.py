"""The fitted model."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any, TypeAlias, cast

import polars as pl

from tidynb._arrays import Floats
from tidynb._checks import PathLike, check_whole, listing
from tidynb._frames import (
    F,
    Foreign,
    Frame,
    Polars,
    as_arrow,
    as_polars,
    cols,
    require,
    require_free,
)
from tidynb._parallel import parallel_map
from tidynb._streaming import at_once, deferred
from tidynb.models import display, reports, scoring
from tidynb.models.count_table import CountColumns, CountTable
from tidynb.models.feature import Feature, Likelihoods
from tidynb.models.posterior import Calibration, posterior, posterior_schema, warn_about
from tidynb.models.priors import Prior, check_prior, prior_shares
from tidynb.models.statistics import Statistics, batches, gather
from tidynb.models.text import TextFeature
from tidynb.models.text_scoring import TextLikelihoods

Texts: TypeAlias = str | Sequence[str | None] | pl.Series


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class NaiveBayes:
    """A fitted model, from `naive_bayes`, `naive_bayes_from_counts` or `load`. It never changes.

    It holds raw counts and moments, so models can be added together, and smoothing changed, without the data.

    Examples
    --------
    >>> model = tn.naive_bayes(tn.datasets.iris(), "species")
    >>> model.label, model.classes
    ('species', ['setosa', 'versicolor', 'virginica'])
    """

    #: The name of the column that it predicts.
    label: str
    #: Each feature, with its `column`, `family` and settings.
    features: tuple[Feature, ...]
    _statistics: Statistics
    _prior: Prior = None
    _count_columns: CountColumns | None = None
    _calibration: Calibration | None = None
    _tuning: pl.DataFrame | None = None

    _shares: Floats = dataclasses.field(init=False)
    _likelihoods: tuple[Likelihoods, ...] = dataclasses.field(init=False)

    def __post_init__(self) -> None:
        classes, tables = self._statistics.classes, self._statistics.tables

        def derive(place: int) -> Likelihoods:
            return self.features[place].derive(tables[place], len(classes))

        vars(self).update(
            _statistics=dataclasses.replace(self._statistics, unlabelled=0),
            _shares=prior_shares(self._prior, classes, self._statistics.sizes, self.features),
            _likelihoods=tuple(parallel_map(derive, range(len(tables)), parallel=sum(map(len, tables)) > 10_000)),
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return NaiveBayes, tuple(getattr(self, field.name) for field in dataclasses.fields(self) if field.init)

    def __repr__(self) -> str:
        return display.as_text(self)

    def _repr_html_(self) -> str:
        return display.as_html(self)

    @property
    def classes(self) -> list[Any]:
        """The classes, in the order of the `prob_` columns."""
        return self._statistics.classes.to_list()

    @property
    def tuning(self) -> pl.DataFrame | None:
        """For a model from `tune`: each candidate's settings and held-out metrics, best first."""
        return None if self._tuning is None else self._tuning.clone()

    # Scoring

    def augment(self, frame: F | Foreign) -> F:
        """The same rows, with `predicted`, a `prob_<class>` for each class, and `n_known`.

        `n_known` counts the tokens and values that were used. Unknown tokens and nulls are skipped.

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
        return cast(F, scoring.augment(self, as_polars(frame)))

    def predict(self, frame: Frame | Texts) -> pl.Series:
        """The most probable class of each row. A model of one text column also takes a string or a list.

        Examples
        --------
        >>> notes = pl.DataFrame({"kind": ["dry", "sweet"], "text": ["tart fig", "fig fig jam"]})
        >>> tn.naive_bayes(notes, "kind", tn.multinomial("text")).predict(["jam", "very tart"]).to_list()
        ['sweet', 'dry']
        """
        return scoring.score(self, self._rows(frame))["predicted"]

    def augment_counts(
        self,
        counts: F | Foreign,
        documents: Frame | None = None,
        *,
        document: str | None = None,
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
        likelihoods = self._only_text("augment_counts")
        fitted = self._count_columns or CountColumns("", "", "n")
        names = CountColumns(document or fitted.document, term or fitted.term, n or fitted.n)
        if not (names.document and names.term):
            raise ValueError("This model was fitted on raw text. Name the columns of `counts`: `document=`, `term=`.")

        def score(rows: pl.DataFrame) -> pl.DataFrame:
            cells = CountTable(rows, names, self.label, documents)
            require_free(cells.rows.columns, posterior_schema(self._statistics.classes), "augment_counts")
            scores = scoring.prior_scores(self, len(cells.rows))
            likelihoods.score_documents(cells.documents(), scores)
            scored = posterior(scores, self._statistics.classes, self._calibration)
            warn_about(scored["predicted"].null_count(), {})
            return cells.rows.hstack(scored)

        table = as_polars(counts, "counts")
        if isinstance(table, pl.DataFrame):
            return cast(F, score(table))
        empty = pl.DataFrame(schema=table.collect_schema())
        rows = CountTable(empty, names, self.label, None).rows if documents is None else as_polars(documents)
        schema = {**rows.collect_schema(), **posterior_schema(self._statistics.classes)}
        return cast(F, deferred(lambda: score(table.collect()), pl.Schema(schema)))

    def explain(self, frame: F | Foreign | Texts) -> F:
        """What each term and value adds to each class's log score: `row`, `label`, `feature`, `term`, `contribution`.

        Each row (from 0) and class starts with the feature "(prior)", and its contributions sum to the log score.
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
        if not isinstance(frame, pl.LazyFrame):
            return cast(F, reports.explain(self, self._rows(frame)))
        rows = self._with_features(frame).lazy().select(cols(feature.column for feature in self.features))
        return cast(F, at_once(rows, functools.partial(reports.explain, self)))

    def _with_features(self, table: Polars) -> Polars:
        if isinstance(first := self.features[0], TextFeature):
            first.require_tokenizer()
        require(table, frame=[feature.column for feature in self.features])
        return table

    def _rows(self, given: Frame | Texts) -> pl.DataFrame:
        """The feature columns of a table, or of plain texts."""
        if isinstance(given, str) or (
            hasattr(given, "__len__") and not isinstance(given, dict | set) and not hasattr(type(given), "columns")
        ):
            column = self._only_text("Scoring a string or a list").feature.column
            texts = (
                given
                if isinstance(given, pl.Series)
                else as_arrow([given] if isinstance(given, str) else given, "`frame`")
            )
            given = pl.Series(column, texts).to_frame()
        table = self._with_features(as_polars(given))
        return (
            table if isinstance(table, pl.DataFrame) else table.select(cols(f.column for f in self.features)).collect()
        )

    def _only_text(self, purpose: str) -> TextLikelihoods:
        first, *others = self._likelihoods
        if others or not isinstance(first, TextLikelihoods):
            raise TypeError(
                f"{purpose} needs a model of one text column, but this one uses "
                f"{listing(feature.column for feature in self.features)}. Pass a table of those to .augment()."
            )
        return first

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
        return pl.DataFrame({"label": self._statistics.classes, "n": self._statistics.sizes, "prior": self._shares})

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
        return reports.named(self, self._likelihoods[self._place(column)].table())

    def _place(self, column: str | None) -> int:
        columns = [feature.column for feature in self.features]
        if column is None and len(columns) == 1:
            return 0
        if column not in columns:
            raise ValueError(
                f"`column` must be one of the model's features, {listing(columns, most=50)}, but got {column!r}. "
                ".tidy() has them all."
            )
        return columns.index(column)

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
        return reports.tidy(self)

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
        return reports.glance(self)

    def top_terms(self, n: int = 10, *, column: str | None = None) -> pl.DataFrame:
        """The `n` words or values that most set each class apart: `label`, `feature`, `term`, `n`, `log_ratio`.

        `log_ratio` compares the term's share in the class with its share in all the others, with half a count
        added to each. `column` limits it to one feature.

        Examples
        --------
        >>> notes = pl.DataFrame({"kind": ["dry", "sweet"], "text": ["the tart, the fig", "the fig, the jam"]})
        >>> tn.naive_bayes(notes, "kind", tn.multinomial("text")).top_terms(1)
        shape: (2, 5)
        ┌───────┬─────────┬──────┬─────┬───────────┐
        │ label ┆ feature ┆ term ┆ n   ┆ log_ratio │
        │ ---   ┆ ---     ┆ ---  ┆ --- ┆ ---       │
        │ str   ┆ str     ┆ str  ┆ i64 ┆ f64       │
        ╞═══════╪═════════╪══════╪═════╪═══════════╡
        │ dry   ┆ text    ┆ tart ┆ 1   ┆ 1.098612  │
        │ sweet ┆ text    ┆ jam  ┆ 1   ┆ 1.098612  │
        └───────┴─────────┴──────┴─────┴───────────┘
        """
        places = range(len(self.features)) if column is None else [self._place(column)]
        return reports.top_terms(self, places, check_whole("n", n))

    # New models

    def __add__(self, other: "NaiveBayes") -> "NaiveBayes":
        """The model of both models' training rows. Their features and settings must be the same.

        It is calibrated only if both are, alike.
        """
        if not isinstance(other, NaiveBayes):
            return NotImplemented
        theirs = dict(zip(other.features, other._statistics.tables, strict=True))
        if self.label != other.label or self._prior != other._prior:
            raise ValueError(
                f"Models can be added only if they agree, but one has label={self.label!r}, prior={self._prior!r} "
                f"and the other label={other.label!r}, prior={other._prior!r}."
            )
        if differing := set(self.features) ^ set(theirs):
            raise ValueError(
                "Models can be added only if their features are the same, but only one of them has "
                f"{' or '.join(sorted(map(display.call, differing)))}. Fit both alike, or use .with_params()."
            )
        self._require_mergeable()
        tables = tuple(theirs[feature] for feature in self.features)
        shared = self._calibration if self._calibration == other._calibration else None
        return self._merged(dataclasses.replace(other._statistics, tables=tables), pl.Schema(), shared)

    def __radd__(self, other: int) -> "NaiveBayes":
        """So that `sum(models)` works."""
        return self if other == 0 else NotImplemented

    def update(self, frame: Frame) -> "NaiveBayes":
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
        table = self._with_features(as_polars(frame))
        schema = require(table, frame=self.label)
        columns = [self.label, *(feature.column for feature in self.features)]
        return self._merged(gather(batches(table, columns), self.label, self.features), schema, self._calibration)

    def _require_mergeable(self) -> None:
        if fixed := [feature.column for feature in self.features if not feature.mergeable]:
            raise ValueError(
                f"The tf_idf weights of {listing(fixed)} depend on all the training rows, so this model can't take "
                "more. Fit it again on all of them."
            )

    def _merged(self, more: Statistics, schema: pl.Schema, calibration: Calibration | None) -> "NaiveBayes":
        statistics = Statistics.merged([self._statistics, more], self.label, self.features)
        statistics.check(self.label, self.features, schema)
        return dataclasses.replace(self, _statistics=statistics, _calibration=calibration, _tuning=None)

    def with_params(self, *, column: str | None = None, **settings: Any) -> "NaiveBayes":
        """The model that other settings would have given: `alpha`, `min_count`, `ddof`, `adjust` or `prior`.

        A setting goes to every feature that has it, or to `column` alone. A calibration was fitted for the old
        settings, so it is dropped.

        Examples
        --------
        >>> notes = pl.DataFrame({"kind": ["dry", "sweet"], "text": ["tart", "jam"]})
        >>> model = tn.naive_bayes(notes, "kind", tn.multinomial("text"))
        >>> model.with_params(alpha=0.5).likelihoods()["likelihood"].to_list()
        [0.25, 0.75, 0.75, 0.25]
        """
        prior = check_prior(settings.pop("prior", self._prior), self.features)
        chosen = self.features if column is None else [self.features[self._place(column)]]
        allowed = dict.fromkeys(name for feature in chosen for name in feature.adjustable)
        if wrong := [name for name in settings if name not in allowed]:
            raise ValueError(
                f"with_params can change {listing([*allowed, 'prior'])} here, but got {listing(wrong)}. "
                "For anything else, fit again."
            )
        features = tuple(feature.adjusted(settings) if feature in chosen else feature for feature in self.features)
        return NaiveBayes(self.label, features, self._statistics, prior, self._count_columns)

    def save(self, path: PathLike) -> None:
        """Write the model, with its tokenizers, to one file for `load`. A failed save leaves an old file whole.

        Examples
        --------
        >>> tn.naive_bayes(tn.datasets.iris(), "species").save(folder / "iris.tidynb")
        """
        from tidynb.models.storage import save

        save(self, path)
