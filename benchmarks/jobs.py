"""What is timed. Each side turns a table into a function to time, and its result into a few numbers to compare."""

import dataclasses
import io
import itertools
import re
from collections.abc import Callable

import numpy as np
import polars as pl

import tidynb as tn

STOP = tn.stop_words()
AS_SKLEARN = tn.Tokenizer("matches", pattern=r"[\p{L}\p{N}_]{2,}", normalize=False)
BIGRAMS = tn.Tokenizer("ngrams", n=2, n_min=1)
GRID = {"alpha": [0.01, 0.1, 1.0]}


@dataclasses.dataclass(frozen=True)
class Job:
    name: str
    corpora: list[str]
    #: From a table to the function that is timed.
    ours: Callable
    #: By name: R code on the table `d`, or a function like `ours`.
    peers: dict = dataclasses.field(default_factory=dict)
    target: float = 2
    stage: str = "rows"
    #: Where the peer's tokens differ from our default: `ours` with the peer's, for the comparison alone.
    check: Callable | None = None


def verb(function, *args, **options):
    return lambda table: lambda: function(table, *args, **options)


def tokens(name, corpora, in_r, target=2, **options):
    peers = {"tidytext": f"unnest_tokens(d, word, text{in_r})"} if in_r is not None else {}
    ours, check = (verb(tn.unnest_tokens, "word", "text", **options, normalize=flag) for flag in (True, False))
    return Job(name, corpora, ours, peers, target, check=check)


def chain(table, weigh, normalize=True):
    counts = tn.count(tn.anti_join(tn.unnest_tokens(table, "word", "text", normalize=normalize), STOP), "id", "word")
    return tn.bind_tf_idf(counts, "word", "id") if weigh else counts


def duckdb(query):
    def peer(table):
        import duckdb

        database = duckdb.connect()
        for name, frame in ("d", table), ("stop", STOP):
            database.from_arrow(frame.to_arrow()).create(name)
        return lambda: database.sql(query).pl()

    return {"DuckDB": peer}


# The same words, as far as RE2 can say them, for text in Latin letters.
SQL_WORD = r"(?:\pL(?:[:.''’‘·]\pL)*|[0-9](?:[,;.''’][0-9])*|_|\xAD)+"
SQL_WORDS = f"(select id, unnest(regexp_extract_all(lower(text), '{SQL_WORD}')) as word from d)"
SQL_CHAIN = f"select id, word, count(*) n from {SQL_WORDS} anti join stop using (word) where word != '_' group by all order by id, word"
R_CHAIN = 'unnest_tokens(d, word, text) |> anti_join(stop_words, by = "word") |> count(id, word)'


def pipeline(family="Multinomial", vectorizer="Count", **options):
    from sklearn import naive_bayes
    from sklearn.feature_extraction import text
    from sklearn.pipeline import Pipeline

    return Pipeline(
        [("words", getattr(text, f"{vectorizer}Vectorizer")(**options)), ("nb", getattr(naive_bayes, f"{family}NB")())]
    )


def texts(table):
    return table["text"].to_list(), table["group"].to_numpy()


def arrays(table):
    return table.drop("group").to_numpy(order="c"), table["group"].to_numpy()


def estimator(name):
    from sklearn import naive_bayes

    return getattr(naive_bayes, name)()


def fit_and_score(name, corpora, feature, make, read, targets, like_peer=None):
    """Two jobs. A fit is timed until the model has made one prediction, and judged by its first hundred."""

    def fit(feature):
        def start(table):
            head = table.head(100).collect() if isinstance(table, pl.LazyFrame) else table.head(100)
            return lambda: tn.naive_bayes(table, "group", feature).augment(head)

        return start

    def score(feature):
        return lambda table: verb(tn.naive_bayes(table, "group", feature).augment)(table)

    def their_fit(table):
        x, y = read(table)
        return lambda: make().fit(x, y).predict_proba(x[:100])

    def their_score(table):
        x, y = read(table)
        return verb(make().fit(x, y).predict_proba)(x)

    for action, ours, theirs, target in zip(
        ["fit", "augment"], [fit, score], [their_fit, their_score], targets, strict=False
    ):
        yield Job(
            f"{action}, {name}",
            corpora,
            ours(feature),
            {"scikit-learn": theirs},
            target,
            check=like_peer and ours(like_peer),
        )


def text_model(name, corpora, family, targets, make=pipeline, **settings):
    like_peer = family(
        "text", **settings | {"tokenizer": tn.Tokenizer(sklearn_bigrams) if "tokenizer" in settings else AS_SKLEARN}
    )
    return fit_and_score(name, corpora, family("text", **settings), make, texts, targets, like_peer)


def sklearn_bigrams(text):
    words = re.findall(r"\b\w\w+\b", text.lower())
    return words + [f"{a} {b}" for a, b in itertools.pairwise(words)]


def one_message(tokenizer):
    return lambda table: verb(tn.naive_bayes(table, "group", tn.multinomial("text", tokenizer=tokenizer)).augment)(
        MESSAGE
    )


MESSAGE = pl.DataFrame({"text": ["My car has a new engine, but the brakes still squeal"]})


def given_folds(table):
    from sklearn.model_selection import PredefinedSplit

    return PredefinedSplit(table["id"].to_numpy() % 10)


def resampled(function, tokenizer=None, **options):
    def start(table):
        table = (
            table.assign(fold=table["id"] % 10)
            if hasattr(table, "assign")
            else table.with_columns(fold=pl.col("id") % 10)
        )
        return verb(
            function, "group", tn.multinomial("text", tokenizer=tokenizer or tn.Tokenizer()), folds="fold", **options
        )(table)

    return start


def their_cross_validation(table):
    from sklearn.model_selection import cross_val_predict

    return verb(cross_val_predict, *texts(table), cv=given_folds(table), method="predict_proba")(pipeline())


def their_search(table):
    from sklearn.model_selection import GridSearchCV

    search = GridSearchCV(pipeline(), {"nb__alpha": GRID["alpha"]}, cv=given_folds(table))
    x, y = texts(table)
    return lambda: [search.fit(x, y).best_score_]


def best_accuracy(*args, **options):
    return [tn.tune(*args, **options).tuning["accuracy"][0]]


def measure(ours, theirs):
    def peer(table):
        from sklearn import calibration, metrics

        y, guess, p = table["group"].to_numpy(), table["predicted"].to_numpy(), table[:, 2:-1].to_numpy()
        return lambda: theirs(metrics, calibration, y, guess, p)

    return {
        "ours": lambda table: lambda: ours(table),
        "peers": {"scikit-learn": peer},
        "corpora": ["1M × 20 reals"],
        "stage": "scored",
    }


def column(function, name):
    return lambda table: function(table, "group").lazy().select(pl.col(name).sum()).collect().row(0)


def chart(name, corpus, stage, draw):
    return Job(
        name,
        [corpus],
        lambda table: lambda: draw(table).save(io.BytesIO(), format="png", verbose=False) or [0],
        stage=stage,
    )


def two_groups(function):
    return lambda table: function(table, "group", "Oregon", "California")


def in_r(options, columns="d[1:4]"):
    """naivebayes on the first four columns, as a fit and its scores of all rows."""
    return {
        "naivebayes": f'predict(naivebayes::naive_bayes(x <- {columns}, factor(d$group), {options}), x, type = "prob")'
    }


def fit_four(family):
    return lambda table: (
        lambda: tn.naive_bayes(table, "group", family([f"column_{i}" for i in range(4)])).augment(table)
    )


BOTH, WINE, SHORT, POSTS = ["newsgroups", "wine × 20"], ["wine × 20"], ["wine × 4"], ["newsgroups"]
REALS, CODES, UNTUNED = ["1M × 20 reals"], ["1M × 20 codes"], ["novels × 5", "growing"]
JOBS = [
    tokens("words", BOTH, "", 10),
    tokens("words", ["Russian", "German", "French"], "", 5),
    tokens("words", [*UNTUNED, "one 50 MB text"], ""),
    tokens("bigrams", BOTH, ', token = "ngrams", n = 2', 10, token="ngrams", n=2),
    *(tokens(kind, SHORT, f', token = "{kind}"', token=kind) for kind in ["skip_ngrams", "characters", "character_shingles", "ptb"]),
    *(tokens(kind, POSTS, f', token = "{kind}"', token=kind) for kind in ["sentences", "lines", "paragraphs", "regex"]),
    tokens("stems", WINE, ') |> mutate(word = SnowballC::wordStem(word)', stem="porter"),
    tokens("matches", WINE, r', token = \(x) stringi::stri_extract_all_regex(tolower(x), "[a-z]+")', token="matches", pattern="[a-z]+"),
    tokens("tweets", WINE, None, token="tweets"),
    tokens("html", POSTS, None, format="html"),
    Job("kwic", WINE, lambda d: lambda: tn.kwic(d, "text", "cherry").lazy().select("keyword"), {"quanteda": 'as.data.frame(quanteda::kwic(quanteda::tokens(d$text, split_hyphens = TRUE), "cherry"))["keyword"]'}),
    Job("words to tf-idf", BOTH, verb(chain, True), {"tidytext": f"{R_CHAIN} |> bind_tf_idf(word, id, n)"}, 20, check=verb(chain, True, False)),
    Job("words to counts", BOTH, verb(chain, False), duckdb(SQL_CHAIN), check=verb(chain, False, False)),
    Job("anti_join", WINE, verb(tn.anti_join, STOP), {"dplyr": 'anti_join(d, stop_words, by = "word")', **duckdb("from d anti join stop using (word) order by d.rowid")}, stage="words"),
    Job("count", POSTS, verb(tn.count, "group", "word"), {"dplyr": "count(d, group, word)", **duckdb('select "group", word, count(*) from d group by all order by all')}, stage="words"),
    Job("top_n", POSTS, verb(tn.top_n, 3, "n", by="id"), {"dplyr": "slice_max(d, n, n = 3, by = id)", **duckdb("from d qualify rank() over (partition by id order by n desc) <= 3 order by id, n desc, word")}, stage="counts"),
    Job("bind_freq", POSTS, verb(tn.bind_freq, "word", "id"), {"dplyr": "mutate(d, freq = n / sum(n), .by = id) |> mutate(total = sum(n), docs = n_distinct(id), .by = word)"}, stage="counts"),
    Job("bind_tf_idf", POSTS, verb(tn.bind_tf_idf, "word", "id"), {"tidytext": "bind_tf_idf(d, word, id, n)"}, stage="counts"),
    Job("bind_bm25", POSTS, verb(tn.bind_bm25, "word", "id"), stage="counts"),
    Job("bind_log_odds", POSTS, verb(tn.bind_log_odds, "word", "id"), stage="counts"),
    *(Job(name, POSTS, verb(getattr(tn, name), "word", "id"), {"widyr": f"widyr::{name}(d, word, id)"}, stage="common") for name in ["pairwise_count", "pairwise_cor", "pairwise_pmi"]),
    Job("pairwise_similarity", POSTS, verb(tn.pairwise_similarity, "word", "id", "n"), {"widyr": "widyr::pairwise_similarity(d, word, id, n)"}, stage="common"),
    Job("cast_sparse", POSTS, lambda d: lambda: [tn.cast_sparse(d, "id", "word", "n").matrix.sum()], {"tidytext": "sum(cast_sparse(d, id, word, n))"}, stage="counts"),
    Job("fit, from counts", POSTS, lambda d: lambda: tn.naive_bayes_from_counts(d, "group", document="id", term="word").priors(), stage="counts"),
    *text_model("multinomial", BOTH, tn.multinomial, [10, 5]),
    *text_model("multinomial", UNTUNED, tn.multinomial, [2, 2]),
    *text_model("Bernoulli", BOTH, tn.bernoulli, [10], lambda: pipeline("Bernoulli")),
    *text_model("complement", BOTH, tn.complement, [10], lambda: pipeline("Complement")),
    *text_model("tf-idf", POSTS, tn.multinomial, [2], lambda: pipeline(vectorizer="Tfidf"), weight="tf_idf"),
    *text_model("words and bigrams", BOTH, tn.multinomial, [15], lambda: pipeline(ngram_range=(1, 2)), tokenizer=BIGRAMS),
    Job("one message", POSTS, one_message(tn.Tokenizer()), {"scikit-learn": lambda d: verb(pipeline().fit(*texts(d)).predict_proba)(MESSAGE["text"].to_list())}, 1, check=one_message(AS_SKLEARN)),
    *fit_and_score("Gaussian", REALS, tn.gaussian(pl.all(), ddof=0), lambda: estimator("GaussianNB"), arrays, [4, 4]),
    *fit_and_score("categorical", CODES, tn.categorical(pl.all()), lambda: estimator("CategoricalNB"), arrays, [2, 2]),
    Job("fit and augment, kernel, 4 columns", REALS, fit_four(tn.kde), in_r("usekernel = TRUE")),
    Job("fit and augment, Poisson, 4 columns", CODES, fit_four(tn.poisson), in_r("usepoisson = TRUE", "as.data.frame(lapply(d[1:4], as.integer))")),
    Job("cross_validate", POSTS, resampled(tn.cross_validate), {"scikit-learn": their_cross_validation}, 25, check=resampled(tn.cross_validate, AS_SKLEARN)),
    Job("tune, 3 candidates", POSTS, resampled(best_accuracy, grid=GRID), {"scikit-learn": their_search}, 50, check=resampled(best_accuracy, AS_SKLEARN, grid=GRID)),
    Job("partition", REALS, lambda d: lambda: [tn.partition(d, "group")[0].height], {"caret": "{rows <- caret::createDataPartition(factor(d$group), p = 0.8)[[1]]; d[-rows, ]; nrow(d[rows, ])}"}),
    Job("metrics", **measure(lambda d: tn.metrics(d, "group").lazy().collect().row(0)[1:], lambda m, c, y, guess, p: [m.accuracy_score(y, guess), m.cohen_kappa_score(y, guess), m.f1_score(y, guess, average="macro"), m.balanced_accuracy_score(y, guess), m.matthews_corrcoef(y, guess), m.log_loss(y, p)])),
    Job("confusion_matrix", **measure(lambda d: tn.confusion_matrix(d, "group").table["n"].to_list(), lambda m, c, y, guess, p: m.confusion_matrix(y, guess).ravel())),
    Job("roc_auc", **measure(column(tn.roc_auc, "auc"), lambda m, c, y, guess, p: [5 * m.roc_auc_score(y, p, multi_class="ovr")])),
    Job("roc_curve", **measure(column(tn.roc_curve, "sensitivity"), lambda m, c, y, guess, p: [sum(m.roc_curve(y == k, p[:, k], drop_intermediate=False)[1].sum() for k in range(5))])),
    Job("pr_curve", **measure(column(tn.pr_curve, "recall"), lambda m, c, y, guess, p: [sum(m.precision_recall_curve(y == k, p[:, k])[1].sum() for k in range(5))])),
    Job("calibration_curve", **measure(column(tn.calibration_curve, "observed"), lambda m, c, y, guess, p: [sum(c.calibration_curve(y == k, p[:, k], n_bins=10)[0].sum() for k in range(5))])),
    chart("plot_top_words", *WINE, "counts", lambda d: tn.plot_top_words(d, by="group")),
    chart("plot_word_comparison", *WINE, "counts", two_groups(tn.plot_word_comparison)),
    chart("plot_word_difference", *WINE, "counts", two_groups(tn.plot_word_difference)),
    *(chart(name, *REALS, "scored", lambda d, name=name: getattr(tn, name)(d, "group")) for name in ["plot_class_balance", "plot_confusion", "plot_roc", "plot_calibration"]),
]  # fmt: skip


def summary(result):
    """A few numbers that stand for a result. peers.R makes the same."""
    if isinstance(result, pl.DataFrame):
        if (probabilities := result.select(pl.selectors.starts_with("prob_"))).width:
            return summary(probabilities.to_numpy())
        last = result[:, -1]
        if last.dtype == pl.String:  # Tokens, whose order matters.
            return [len(last), float(last.str.len_chars().to_numpy() @ (np.arange(len(last)) % 97.0))]
        return [len(last), float(last.abs().sum())]
    if isinstance(result, np.ndarray) and result.ndim == 2:
        return [len(result), *(result @ np.arange(1, result.shape[1] + 1)).sum(keepdims=True), result.max(axis=1).sum()]
    return [float(number) for number in result]
