"""Token lists, nested counts, row weights, and plain Python input."""

import numpy as np
import polars as pl
import pytest
from helpers import new, probabilities, training
from numpy.testing import assert_allclose
from polars.testing import assert_frame_equal

import tidynb as tn

WORDS = pl.DataFrame(
    {"book": list("babab"), "page": [1, 1, 1, 2, 2], "word": ["fig", "oak", "jam", None, "fig"], "n": [2, 1, 3, 1, 1]}
)


@pytest.fixture(scope="module")
def nested(rows, counts):
    return tn.nest_tokens(counts, "words", "word", by="id", n="n", documents=rows)


def test_multinomial_naive_bayes_in_plain_polars(rows, words):
    n = pl.col("n")
    counts = words.group_by(label="kind", term="word").agg(n=pl.len().cast(pl.Int64))
    cells = counts.select("label").unique().join(counts.select("term").unique(), how="cross")
    cells = cells.join(counts, on=["label", "term"], how="left").fill_null(0).sort("label", "term")
    likelihoods = cells.with_columns(likelihood=(n + 1) / (n + 1).sum().over("label"))
    priors = rows.group_by(label="kind").agg(prior=pl.len() / rows.height)
    tokens = words.join(likelihoods, left_on="word", right_on="term").join(priors, on="label")
    odds = tokens.group_by("id", "label").agg(odds=pl.col("prior").first() * pl.col("likelihood").product())
    posterior = odds.with_columns(p=pl.col("odds") / pl.col("odds").sum().over("id")).sort("id", "label")

    model = tn.naive_bayes(rows, "kind", tn.multinomial("text"))
    assert_frame_equal(model.likelihoods(), likelihoods)
    assert_allclose(probabilities(model, rows).ravel(), posterior["p"])


def test_nest_tokens(convert):
    found = tn.nest_tokens(convert(WORDS), "words", "word", by=["book", "page"]).lazy().collect()
    assert found.rows() == [("b", 1, ["fig", "jam"]), ("a", 1, ["oak"]), ("a", 2, []), ("b", 2, ["fig"])]
    books = pl.DataFrame({"book": list("cab")}, {"book": pl.Enum(list("abc"))})
    found = tn.nest_tokens(convert(WORDS), "words", "word", by="book", n="n", documents=convert(books)).lazy().collect()
    assert found["words"].to_list()[:2] == [[], [{"word": "oak", "n": 1}]]
    assert tn.nest_tokens(WORDS.clear(), "word", "word", by="page").schema == {
        "page": pl.Int64,
        "word": pl.List(pl.String),
    }


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": []}, "identify a document"),
        ({"by": "word"}, "two different columns"),
        ({"by": "page", "n": "book"}, "column of numbers"),
        ({"by": "page", "documents": pl.DataFrame({"page": [1]})}, "lacks 1 of the 'page'"),
        ({"by": "page", "documents": pl.DataFrame({"page": [1, 2, 2]})}, "repeats 'page' 2"),
        ({"by": "page", "documents": pl.DataFrame({"page": [1, 2, None]})}, "has a null"),
        ({"by": "page", "documents": pl.DataFrame({"page": [1, 2], "words": 0})}, "overwrite"),
    ],
)
def test_nesting_that_would_lose_something(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        tn.nest_tokens(WORDS, "words", "word", **options)


def test_nested_counts_go_wherever_text_does(rows, nested, tmp_path, convert):
    def results(frame, column):
        model = tn.naive_bayes(convert(frame[:40]), "kind", column, "x").update(convert(frame[40:]))
        model.save(tmp_path / "model")
        yield tn.load(tmp_path / "model").augment(convert(frame)).lazy().collect()[:, -5:]
        yield model.explain(frame).drop("feature")
        yield tn.cross_validate(convert(frame), "kind", column, "x", folds="colour")[:, -5:]
        yield tn.tune(frame, "kind", column, "x", folds="colour", grid={"weight": ["count", "tf_idf"]}).tuning

    for ours, theirs in zip(results(nested, "words"), results(rows, "text"), strict=True):
        assert_frame_equal(ours, theirs, rel_tol=1e-4)


def test_a_model_of_lists_scores_text_only_if_told_how(rows, nested):
    with pytest.raises(ValueError, match="can't know how to tokenize 'words'"):
        tn.naive_bayes(nested, "kind", "words").predict("fig")
    told = tn.naive_bayes(nested, "kind", tn.multinomial("words", tokenizer=tn.Tokenizer()))
    assert told.predict(rows["text"]).equals(told.predict(nested))
    assert told.predict([text.split() for text in rows["text"]]).equals(told.predict(nested))


@pytest.mark.parametrize(
    ("lists", "message"),
    [
        ([[{"w": "a", "n": -1}], []], "must hold counts"),
        ([[{"w": "a", "n": "1"}], []], "a token and a count"),
        ([[["a"]], []], "can't name"),
    ],
)
def test_lists_that_are_no_tokens(lists, message):
    with pytest.raises((ValueError, TypeError), match=message):
        tn.naive_bayes(pl.DataFrame({"y": [0, 1], "x": lists}), "y", tn.multinomial("x"))


def test_a_document_may_be_keyed_by_several_columns():
    one = WORDS.with_columns(id=pl.format("{}{}", "book", "page"), y=pl.col("page") > 1)
    for bind in [tn.bind_freq, tn.bind_tf_idf, tn.bind_bm25, tn.bind_log_odds]:
        assert_frame_equal(bind(one, "word", ["book", "page"]), bind(one, "word", "id"))
    by_id, by_both = (
        tn.naive_bayes_from_counts(one, "y", document=key, term="word") for key in ["id", ["book", "page"]]
    )
    assert_frame_equal(by_both.augment_counts(one).drop("book", "page"), by_id.augment_counts(one).drop("id"))


def test_weights_by_hand():
    frame = training(A=["fig", "oak"], B=["fig"], C=["zzz"]).with_columns(w=pl.Series([0.5, 1.0, 0.25, 0]))
    model = tn.naive_bayes(frame, "y", wt="w")
    assert model.priors().rows() == [("A", 1.5, pytest.approx(6 / 7)), ("B", 0.25, pytest.approx(1 / 7))]
    assert model.likelihoods()["likelihood"].to_list() == pytest.approx([1.5 / 3.5, 2 / 3.5, 1.25 / 2.25, 1 / 2.25])
    shares = training(A=[1.0, 3.0], B=[5.0, 9.0])
    assert tn.naive_bayes(shares, "y", wt=pl.lit(0.25)).likelihoods()["sd"].to_list() == [1, 2]
    assert tn.cross_validate(frame.with_columns(f=pl.row_index()), "y", "x", folds="f", wt="w").height == 4


@pytest.mark.parametrize("weight", [-1.0, None, np.nan, np.inf])
def test_impossible_weights(weight, convert):
    frame = training(A=[1], B=[2]).with_columns(w=pl.Series([1.0, weight]))
    with pytest.raises(ValueError, match="'w' must hold weights"):
        tn.naive_bayes(convert(frame), "y", wt="w")


def test_augment_takes_a_string_a_dict_or_records(rows):
    model, want = tn.naive_bayes(rows, "kind", "text", "x"), rows.select("text", "x").head(2)
    assert_frame_equal(model.augment(want.to_dicts()), model.augment(want))
    assert_frame_equal(model.augment(want.to_dict(as_series=False)), model.augment(want))
    assert_frame_equal(model.augment(want.row(0, named=True)), model.augment(want[0]))
    assert model.augment([{"text": "zzz"}, {"x": 1}])["n_known"].to_list() == [0, 1]
    text = tn.naive_bayes(rows, "kind", "text")
    assert_frame_equal(text.augment(want["text"][0]), text.augment(want[0].drop("x")))


def test_a_models_features_serve_another_fit(rows):
    model = tn.naive_bayes(rows, "kind", tn.bernoulli("text", alpha=2), "x")
    assert tn.naive_bayes(rows, "kind", model.features).features == model.features
    want = tn.cross_validate(rows, "kind", tn.bernoulli("text", alpha=2), "x")
    assert_frame_equal(tn.cross_validate(rows, "kind", *model.features), want)


def test_booleans_are_zero_and_one():
    for trained, scored in [([True, False], [1, 0]), ([1, 0], [True, False]), ([True, False], [1.0, 0.0])]:
        model = tn.naive_bayes(training(A=trained[:1], B=trained[1:]), "y", tn.categorical("x"))
        assert probabilities(model, new(*scored))[:, 0] == pytest.approx([2 / 3, 1 / 3])
    for dtype, other in [(pl.Boolean, pl.Int64), (pl.Int64, pl.Boolean)]:
        frame = pl.DataFrame({"y": [0, 1, 1], "x": list("aab")}).cast({"y": dtype})
        scored = tn.naive_bayes(frame, "y").augment(frame)
        assert_frame_equal(tn.metrics(scored.cast({"y": other}), "y"), tn.metrics(scored, "y"))
        assert tn.roc_auc(scored.cast({"y": other}), "y")["auc"].to_list() == [0.75, 0.75]


@pytest.mark.parametrize("unseen_class", [False, True])
def test_only_classes_are_classes(rows, unseen_class):
    model = tn.naive_bayes(rows, "kind", "text")
    scored = model.augment(rows.with_columns(prob_rain=0.3))
    scored = scored.filter(pl.col("kind") != "c", pl.col("predicted") != "c") if unseen_class else scored
    highest = pl.max_horizontal("prob_a", "prob_b", "prob_c")
    for changed in [scored, scored.drop("n_known"), scored.select("kind", "predicted", "prob_a", "prob_b", "prob_c")]:
        changed = changed.with_columns(prob_max=highest)
        assert tn.roc_auc(changed, "kind")["label"].to_list() == ["a", "b", "c"]
        assert_frame_equal(tn.metrics(changed, "kind"), tn.metrics(scored, "kind"))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda rows: tn.naive_bayes(rows, "kind", tn.multinomial("text", tokenizer=None)), "`tokenizer` is None"),
        (lambda rows: tn.multinomial("text", stopwords=["a"]), r"tokenizer=tn.Tokenizer\(stopwords=...\)"),
        (lambda rows: tn.bernoulli("text", stem="english"), r"tn.Tokenizer\(stem='english'\)"),
        (lambda rows: tn.naive_bayes(rows, "kind", alpha=2), r"tn.multinomial\('text', alpha=2\)"),
        (lambda rows: tn.cross_validate(rows, "kind", sample_weight="x"), "wt="),
    ],
)
def test_a_misplaced_setting_gets_the_call_to_write(rows, call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call(rows)
