from math import log

import polars as pl
import polars.selectors as cs
import pytest
from helpers import new, training
from polars.testing import assert_frame_equal
from pytest import approx  # noqa: PT013

import tidynb as tn

NOTES = training(A=["the fig the fig"], B=["the the oak"])
MODEL = tn.naive_bayes(NOTES, "y", tn.multinomial("x"))
COUNTS = pl.DataFrame({"id": [2, 2, 1], "y": list("AAB"), "word": ["fig", "oak", "oak"], "n": [2, 1, 1]})


def families(frame, *features):
    return {feature.column: feature.family for feature in tn.naive_bayes(frame, "y", *features).features}


def test_families_are_inferred():
    frame = pl.DataFrame(
        {
            "y": list("AABB"),
            "review": ["tart red cherry", "too much oak here", "a lovely soft wine", "thin and sour"],
            "chinese": ["这款葡萄酒很好喝", "我不喜欢这个味道", "价格太贵了不值得", "果香浓郁口感很好"],
            "honors": ["not enrolled", "enrolled", "not enrolled", "on the list"],
            "flag": [True, False, True, True],
            "price": [1, 2, 3, 4],
        }
    )
    assert list(families(frame).values()) == ["multinomial"] * 2 + ["categorical"] * 2 + ["gaussian"]


def test_a_selector_passes_over_the_label_and_named_columns():
    frame = pl.DataFrame({"y": [0, 1], "a": [1, 2], "b": [1, 2]})
    assert families(frame, tn.kde(cs.numeric()), tn.poisson("a")) == {"b": "kde", "a": "poisson"}


def test_the_tables():
    assert MODEL.likelihoods().filter(label="A").rows() == [
        ("A", "fig", 2, 3 / 7),
        ("A", "oak", 0, 1 / 7),
        ("A", "the", 2, 3 / 7),
    ]
    assert MODEL.likelihoods().schema["n"] == pl.Int64
    assert MODEL.tidy().row(0) == ("x", "multinomial", "A", "fig", 2, 3 / 7)
    assert MODEL.glance().row(0) == (2, 2, 1, 3, "multinomial")
    assert MODEL.top_terms(1).drop("log_odds_weighted").rows() == [
        ("A", "x", "fig", 2, approx(log(2.5 / 5.5 / (0.5 / 4.5)))),
        ("B", "x", "oak", 1, approx(log(1.5 / 4.5 / (0.5 / 5.5)))),
    ]


def test_explain():
    assert MODEL.explain(["", "fig zzz fig"]).filter(label="A").rows() == [
        (0, "A", "(prior)", None, approx(log(0.5))),
        (1, "A", "(prior)", None, approx(log(0.5))),
        (1, "A", "x", "fig", approx(2 * log(3 / 7))),
    ]
    absent = tn.naive_bayes(NOTES, "y", tn.bernoulli("x")).explain("fig").filter(label="A")
    assert absent["contribution"].to_list() == approx([log(1 / 2), log(2 / 3), log(2 / 3 * 1 / 3)])


def test_predict_takes_texts():
    assert MODEL.predict("oak").to_list() == ["B"]
    assert MODEL.predict(pl.Series(["oak", "fig"])).to_list() == MODEL.predict(("oak", "fig")).to_list() == ["B", "A"]
    with pytest.raises(TypeError, match="one text column"):
        tn.naive_bayes(training(A=[1], B=[2]), "y").predict("fig")


def test_with_params_equals_a_refit(rows):
    def fit(alpha=1, min_count=1, ddof=1, adjust=1, prior=None):
        text = tn.multinomial("text", alpha=alpha, min_count=min_count)
        columns = tn.categorical("colour", alpha=alpha), tn.gaussian("x", ddof=ddof), tn.kde("y", adjust=adjust)
        return tn.naive_bayes(rows, "kind", text, *columns, prior=prior)

    settings = {"alpha": 0.1, "min_count": 20, "ddof": 0, "adjust": 2, "prior": "uniform"}
    assert_frame_equal(fit().with_params(**settings).augment(rows), fit(**settings).augment(rows))
    assert [each.alpha for each in fit().with_params(alpha=3, column="colour").features[:2]] == [1, 3]
    with pytest.raises(ValueError, match="'weight'"):
        fit().with_params(weight="binary")


def test_models_that_cannot_be_added():
    with pytest.raises(ValueError, match="alpha=2"):
        MODEL + MODEL.with_params(alpha=2)
    with pytest.raises(ValueError, match="prior='uniform'"):
        MODEL + MODEL.with_params(prior="uniform")
    weighted = tn.naive_bayes(NOTES, "y", tn.multinomial("x", weight="tf_idf"))
    for grow in lambda: weighted + weighted, lambda: weighted.update(NOTES):
        with pytest.raises(ValueError, match="depend on all the training rows"):
            grow()


def test_an_update_may_bring_a_class_and_leaves_the_old_model_alone():
    assert MODEL.update(training(Aa=["tea"])).priors()["label"].to_list() == ["A", "Aa", "B"]
    assert MODEL.classes == ["A", "B"]
    with pytest.raises(ValueError, match="'A', 'a'"):
        MODEL.update(training(a=["tea"]))


def test_a_fit_is_not_refused_for_tokens_that_it_never_holds(monkeypatch, rows):
    monkeypatch.setattr("tidynb.text.pipeline.MAX_ROWS", 200)
    monkeypatch.setattr("tidynb.text.pipeline.BLOCK_BYTES", 200)
    model = tn.naive_bayes(rows, "kind", tn.multinomial("text", tokenizer=tn.Tokenizer("ngrams", n=2, n_min=1)))
    assert model.likelihoods()["n"].sum() == sum(2 * len(text.split()) - 1 for text in rows["text"])


def test_merged_moments_keep_their_digits():
    parts = [tn.naive_bayes(training(A=[1e9 + a], B=[0.0]), "y") for a in (1, 2, 3)]
    assert sum(parts).likelihoods()["sd"][0] == approx(1, rel=1e-12)


def test_the_repr_shows_families_and_users_text_as_written():
    model = tn.naive_bayes(pl.DataFrame({"y": ["<b>x</b>", "b"], "<i>": [1, 2]}), "y")
    assert "<b>x</b>" in repr(model)
    assert "gaussian" in repr(model)
    assert "&lt;b&gt;x&lt;/b&gt;" in model._repr_html_()
    assert "<i>" not in model._repr_html_()


def test_a_count_table_is_scored_by_document():
    model = tn.naive_bayes_from_counts(COUNTS, "y", document="id", term="word")
    scored = model.augment_counts(COUNTS)
    assert scored.select("id", "y", "predicted", "n_known").rows() == [(1, "B", "B", 1), (2, "A", "A", 3)]
    assert scored["prob_A"][0] == approx((2 / 5) / (2 / 5 + 2 / 3))
    assert_frame_equal(model.augment_counts(COUNTS.lazy()).collect(), scored)
    with pytest.raises(ValueError, match="augment_counts"):
        model.augment(new("fig"))
    assert MODEL.augment_counts(COUNTS, document="id", term="word").height == 2


@pytest.mark.parametrize(
    ("counts", "documents", "message"),
    [
        (COUNTS, pl.DataFrame({"id": [1], "y": "B"}), "lacks 1 of the 'id'.*2"),
        (COUNTS, pl.DataFrame({"id": [1, 2, 2], "y": list("BAA")}), "repeats 'id' 2"),
        (COUNTS, pl.DataFrame({"id": [1, 2], "y": list("AB")}), "disagree"),
        (COUNTS.with_columns(id=1), None, "more than one 'y'"),
        (COUNTS.with_columns(n=-1), None, "Column 'n'"),
        (COUNTS.with_columns(id=None), None, "Column 'id'"),
        (COUNTS.drop("y"), None, "'y'"),
    ],
)
def test_count_tables_that_would_lose_or_mislabel_a_document(counts, documents, message):
    with pytest.raises(ValueError, match=message):
        tn.naive_bayes_from_counts(counts, "y", document="id", term="word", documents=documents)


def test_top_terms_of_one_column(rows):
    model = tn.naive_bayes(rows, "kind", "text", "colour")
    assert model.top_terms(column="colour")["feature"].unique().to_list() == ["colour"]
    assert model.top_terms(column="text")["label"].unique_counts().max() == 10


def test_a_model_of_raw_text_must_be_told_both_columns_of_a_count_table(rows, counts):
    model = tn.naive_bayes(rows, "kind", "text")
    for given in {"document": "id"}, {"term": "word"}:
        with pytest.raises(ValueError, match="Name the columns"):
            model.augment_counts(counts, **given)


@pytest.mark.parametrize("label", ["word", "n"])
def test_the_label_of_a_count_table_is_not_its_term_or_count(rows, counts, label):
    with pytest.raises(ValueError, match="two different columns"):
        tn.naive_bayes_from_counts(counts, label, document="id", term="word", documents=rows)


def test_a_family_takes_no_computed_column():
    with pytest.raises(TypeError, match="Compute new columns first"):
        tn.gaussian(pl.col("x").log())


@pytest.mark.parametrize("blocks", [2, 3])
def test_documents_counted_in_a_few_blocks_line_up(monkeypatch, rows, blocks):
    feature = tn.multinomial("text", weight="tf_idf")
    whole = tn.naive_bayes(rows, "kind", feature).likelihoods()
    monkeypatch.setattr("tidynb.text.pipeline.BLOCK_BYTES", rows["text"].str.len_bytes().sum() // blocks)
    assert_frame_equal(tn.naive_bayes(rows, "kind", feature).likelihoods(), whole)
