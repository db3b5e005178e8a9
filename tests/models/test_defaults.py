"""Defaults that must not mislead."""

import numpy as np
import polars as pl
import pytest
from helpers import new, probabilities, training
from numpy.testing import assert_allclose
from polars.testing import assert_frame_equal

import tidynb as tn

RANDOM = np.random.default_rng(0)


@pytest.mark.parametrize(
    ("values", "family"),
    [
        ([0, 1, 1, 0], "categorical"),
        ([1.0, 2.0, None, np.nan] * 10, "categorical"),
        ([0] * 4999 + [7], "categorical"),
        ([0] * 30 + [1, 2, 90, 4], "binned"),
        ([5] * 3000 + RANDOM.normal(size=2000).tolist(), "binned"),
        ([0] * 2000 + RANDOM.normal(size=3000).tolist(), "gaussian"),
        ([1.5, 9.0], "gaussian"),
        ([3] * 40, "gaussian"),
    ],
)
def test_the_family_of_numbers(monkeypatch, values, family):
    monkeypatch.setattr("tidynb.models.statistics.BATCH_BYTES", 20_000)
    frame = pl.DataFrame({"y": np.arange(len(values)) % 2, "x": pl.Series(values, strict=False)})
    assert [tn.naive_bayes(each, "y").features[0].family for each in (frame, frame.lazy())] == [family] * 2


def test_bins_by_hand():
    frame = training(A=[0, 0, 0, 0, 1, 2, None], B=[0, 0, 3, 10, 20, 30])
    model = tn.naive_bayes(frame, "y", tn.binned("x", bins=3))
    assert model.likelihoods().filter(label="A").rows() == [
        ("A", "0", 4, 5 / 9),
        ("A", "1 to 3", 2, 3 / 9),
        ("A", "10 to 30", 0, 1 / 9),
    ]
    a, b = np.array([5, 3, 3, 1, 9]) * 7, np.array([3, 2, 2, 4, 9]) * 6
    assert_allclose(probabilities(model, pl.DataFrame({"x": [-5, 0.1, 6, 1e9, None]}, strict=False))[:, 0], a / (a + b))
    halves = [tn.naive_bayes(frame[start::2], "y", tn.binned("x")) for start in (0, 1)]
    assert_frame_equal(sum(halves).with_params(bins=3).likelihoods(), model.likelihoods())
    assert list(tn.plot_likelihoods(model).data["term"].cat.categories) == ["10 to 30", "1 to 3", "0"]


def test_a_rare_count_does_not_outvote_the_text(labelled):
    train, test = labelled("airline")
    lost = {"text": "you lost my bag, where is my luggage", "retweets": 2}
    both = tn.tune(train, "label", "text", "retweets", "airline")
    for model in [tn.naive_bayes(train, "label", "text", "retweets"), both]:
        assert model.predict(lost | {"airline": None}).item() == "Lost Luggage"
    alone, mixed = (tn.metrics(each.augment(test), "label") for each in (tn.tune(train, "label", "text"), both))
    assert mixed["accuracy"][0] > alone["accuracy"][0] - 0.01
    assert mixed["log_loss"][0] < alone["log_loss"][0] + 0.01


def test_top_terms_have_evidence(labelled):
    top = tn.naive_bayes(labelled("airline")[0], "label", "text").top_terms(5).filter(label="Lost Luggage")
    assert {"bag", "luggage", "lost"} <= set(top["term"])


def test_top_terms_are_ranked_as_bind_log_odds_does(rows, words):
    weights = tn.bind_log_odds(tn.count(words, "kind", "word"), "word", "kind")
    want = tn.top_n(weights, 3, "log_odds_weighted", by="kind")
    found = tn.naive_bayes(rows, "kind", "text").top_terms(3)
    assert found["term"].to_list() == want["word"].to_list()
    assert_allclose(found["log_odds_weighted"], want["log_odds_weighted"])


def rare_and_hard(rows):
    is_rare = RANDOM.random(rows) < 0.06
    words = RANDOM.integers(300, size=(rows, 12)) - 15 * is_rare[:, None] * RANDOM.integers(2, size=(rows, 12))
    texts = [" ".join(f"w{abs(word)}" for word in text) for text in words]
    return pl.DataFrame({"y": np.where(is_rare, "a rare", "common"), "x": texts, "noise": RANDOM.lognormal(0, 3, rows)})


@pytest.mark.parametrize("family", ["multinomial", "complement", "bernoulli"])
def test_tuning_calibrates_each_class_and_lets_noise_fade(family):
    model = tn.tune(rare_and_hard(3000), "y", "x", "noise", grid={"family": family})
    assert probabilities(model, rare_and_hard(3000))[:, 0].mean() == pytest.approx(0.06, abs=0.012)
    assert model.parts()["weight"][1] < 0.2
    assert_allclose(probabilities(model, {"x": "", "noise": None})[0], model.priors()["prior"])


def test_a_tuned_complement_beside_a_column_saves_and_grows(rows, tmp_path):
    model = tn.tune(rows.filter(pl.col("kind") != "a"), "kind", tn.complement("text"), "x", grid={"alpha": 1})
    model.save(tmp_path / "model")
    assert_frame_equal(tn.load(tmp_path / "model").augment(rows), model.augment(rows))
    assert f"held-out accuracy {model.tuning['accuracy'][0]:.3f}" in repr(model)
    grown = model.update(rows.filter(kind="a"))
    assert grown.state.calibration.intercepts == (0, *model.state.calibration.intercepts)
    with pytest.raises(ValueError, match="not likelihoods"):
        model.with_params(alpha=2)


def test_the_best_alpha_is_never_at_an_edge(labelled):
    tuning = tn.tune(labelled("trec")[0], "label", "text").tuning
    alphas = tuning.filter(family=tuning["family"][0], weight=tuning["weight"][0])["alpha"]
    assert alphas.min() < alphas[0] < alphas.max()


def test_copies_of_a_text_share_a_fold_unless_the_user_says_otherwise(rows):
    twice = pl.concat([rows, rows.with_columns(pl.col("text").str.to_uppercase() + "!")]).select("id", "kind", "text")
    assert tn.cross_validate(twice, "kind", "text").n_unique(["id", "fold"]) == rows.height
    assert tn.cross_validate(twice, "kind", "text", group=[]).n_unique(["id", "fold"]) > rows.height
    empty = tn.cross_validate(rows.with_columns(pl.when(pl.col("id") % 2 == 0).then("text")), "kind", "text", folds=4)
    assert empty.filter(pl.col("text").is_null())["fold"].n_unique() == 4


def test_two_classes_have_one_auc_though_probabilities_round_to_one():
    model = tn.naive_bayes(training(A=["fig"], B=["oak"]), "y", tn.multinomial("x"))
    scored = model.augment(new(*("fig " * n for n in (100, 200, 300, 400)))).with_columns(y=pl.Series(list("BABA")))
    assert set(scored["prob_A"]) == {1}
    assert tn.roc_auc(scored, "y")["auc"].to_list() == [0.75, 0.75]


@pytest.mark.parametrize("odd", ["red|blue", "Red, blue", "Total", "red.", '"red"', "ｒｅｄ", "red\u200b"])
def test_a_label_that_is_no_class_is_named(odd):
    frame = pl.DataFrame({"y": ["red", "red", "blue", "blue", odd], "x": [1, 2, 3, 4, 5]})
    for fit in tn.naive_bayes, tn.cross_validate:
        with pytest.raises(ValueError, match=r"has .*pl\.Enum") as error:
            fit(frame, "y")
        assert repr(odd) in str(error.value)
    assert len(tn.naive_bayes(frame.cast({"y": pl.Enum(["red", "blue", odd])}), "y").classes) == 3


def test_marks_that_mean_something():
    classes = ["C", "C#", "C++", "A", "A-", "A+", ".5", "5", "I/O"]
    assert len(tn.naive_bayes(pl.DataFrame({"y": classes * 2, "x": range(18)}), "y").classes) == 9


@pytest.mark.parametrize("fit", [tn.tune, tn.blend])
def test_ten_rows_make_no_model_certain(fit):
    model = fit(training(A=list("abcde"), B=list("fghij")), "y", tn.multinomial("x"))
    assert 0.5 < probabilities(model, ["a"])[0, 0] < 0.99
