import numpy as np
import polars as pl
import pytest
from helpers import probabilities, training
from numpy.testing import assert_allclose
from polars.testing import assert_frame_equal
from scipy.special import softmax

import tidynb as tn
from tidynb.evaluate.calibration import calibrate
from tidynb.models.feature import Scores

TEXT = tn.multinomial("text")


def test_a_small_class_is_on_both_sides():
    train, test = tn.partition(training(a=range(8), b=[8, 9]), "y", p=0.8)
    assert (train["y"].to_list(), test["y"].to_list()) == (["a"] * 7 + ["b"], ["a", "b"])
    assert tn.partition(training(a=range(10), b=range(100)), "y", p=0.7)[0].height == 77


def test_a_partition_keeps_every_row_in_order(rows):
    frame = rows.with_columns(pl.when(pl.col("id") > 4).then("kind"))
    train, test = tn.partition(frame, "kind")
    assert train["id"].is_sorted()
    assert_frame_equal(pl.concat([train, test]).sort("id"), frame)
    assert train.equals(tn.partition(frame, "kind")[0])
    assert not train.equals(tn.partition(frame, "kind", seed=1)[0])


@pytest.mark.parametrize("groups", [12, 300, 9000])
def test_groups_stay_together_and_classes_balanced(groups):
    random = np.random.default_rng(0)
    frame = pl.DataFrame(
        {
            "y": random.choice(list("aaab"), 12_000),
            "g": random.integers(groups, size=12_000),
            "x": random.random(12_000),
        }
    )
    train, test = tn.partition(frame, "y", group="g")
    assert set(train["g"]).isdisjoint(test["g"])
    assert (tn.count(train, "y")["n"] / tn.count(frame, "y")["n"]).to_list() == pytest.approx([0.8, 0.8], abs=0.06)
    held_out = tn.cross_validate(frame, "y", folds=4, group="g")
    assert held_out.n_unique(["g", "fold"]) == frame["g"].n_unique()
    assert tn.count(held_out.filter(y="b"), "fold")["n"].to_list() == pytest.approx([750] * 4, rel=0.1)


def test_folds_are_stratified_and_repeats_differ(rows):
    held_out = tn.cross_validate(rows, "kind", TEXT, folds=5, repeats=2)
    assert held_out["id"].to_list() == rows["id"].to_list() * 2
    assert set(tn.count(held_out, "repeat", "fold")["n"]) == {16}
    assert (
        tn.count(held_out, "repeat", "kind", "fold")
        .select((pl.col("n").max() - pl.col("n").min()).over("kind"))
        .max()
        .item()
        <= 1
    )
    assert held_out["fold"][:80].to_list() != held_out["fold"][80:].to_list()


def test_a_class_and_a_word_that_only_one_fold_has():
    frame = training(A=["fig", "fig"], B=["kiwi", "kiwi oak"], C=["fig zzz"]).with_columns(
        part=pl.Series(list("uvuvv"))
    )
    held_out = tn.cross_validate(frame, "y", tn.multinomial("x"), folds="part")
    assert held_out.row(4)[3:] == ("v", "A", pytest.approx(2 / 3), pytest.approx(1 / 3), 0, 1)


def test_cross_validation_tokenizes_once(rows):
    seen = []
    tokenizer = tn.Tokenizer(lambda text: seen.append(text) or text.split())
    tn.tune(
        rows,
        "kind",
        tn.multinomial("text", tokenizer=tokenizer),
        folds=3,
        repeats=2,
        grid={"weight": ["count", "tf_idf"]},
    )
    assert len(seen) == rows.height


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folds": 81}, "only 80 rows"),
        ({"folds": 1}, "from 2 to 1,000"),
        ({"folds": 5, "group": "colour"}, "only 4 groups"),
        ({"folds": "colour", "repeats": 2}, "nothing for `repeats`"),
    ],
)
def test_impossible_folds(rows, options, message):
    with pytest.raises(ValueError, match=message):
        tn.cross_validate(rows, "kind", TEXT, **options)


def test_each_candidate_is_scored_as_cross_validation_would(rows):
    grid = {"alpha": [0.1, 9], "weight": ["count", "tf_idf"], "numeric": ["gaussian", "kde"]}
    model = tn.tune(rows, "kind", TEXT, "x", grid=grid, folds=4, calibrate=False, metric="log_loss")
    assert model.tuning.height == 8
    assert model.tuning["log_loss"].is_sorted()
    for place, (alpha, weight, numeric, *found) in enumerate(model.tuning.rows()):
        features = tn.multinomial("text", alpha=alpha, weight=weight), getattr(tn, numeric)("x")
        assert found == pytest.approx(
            tn.metrics(tn.cross_validate(rows, "kind", *features, folds=4), "kind").row(0)[1:]
        )
        if place == 0:
            assert_frame_equal(model.augment(rows), tn.naive_bayes(rows, "kind", *features).augment(rows))


def test_calibration_lowers_the_log_loss_and_still_explains(rows):
    tuned, plain = (tn.tune(rows, "kind", TEXT, "x", grid={"alpha": 0.01}, calibrate=flag) for flag in (True, False))
    assert tuned.tuning["log_loss"][0] < plain.tuning["log_loss"][0]
    sums = tn.count(tuned.explain(rows), "row", "label", wt="contribution")["n"].to_numpy().reshape(-1, 3)
    assert_allclose(softmax(sums, axis=1), probabilities(tuned, rows))


def test_calibration_recovers_a_known_weight_exponent_and_intercepts():
    random = np.random.default_rng(0)
    true, lengths = random.normal(0, 2, (3, 30_000)), random.integers(1, 200, 30_000)
    truth = (true + random.gumbel(size=true.shape)).argmax(axis=0)
    part = Scores((true - [[1], [0], [-1]]) * 3 * lengths**0.5, lengths)
    found = calibrate([part], np.zeros(true.shape), truth, np.ones(len(truth)))
    assert (*found.weights, *found.exponents) == pytest.approx((1 / 3, 0.5), rel=0.1)
    assert found.intercepts == pytest.approx((1, 0, -1), abs=0.05)


def test_tuning_leaves_poisson_counts_alone(rows):
    model = tn.tune(rows, "kind", "x", tn.poisson("visits"), folds=2)
    assert sorted(model.tuning["numeric"]) == ["gaussian", "kde"]
    assert model.features[1].family == "poisson"
    alone = tn.tune(rows, "kind", tn.poisson("visits"), folds=2, grid={"numeric": ["kde"]})
    assert alone.features[0].family == "kde"


def test_the_default_grid_fits_the_features(rows):
    alone, mixed = (
        tn.tune(rows, "kind", TEXT, folds=2).tuning,
        tn.tune(rows, "kind", tn.bernoulli("text"), "x", folds=2).tuning,
    )
    assert (set(alone["family"]), set(alone["weight"])) == (
        {"multinomial", "complement"},
        {"count", "binary", "tf_idf"},
    )
    assert alone["kappa"].is_sorted(descending=True)
    assert mixed.columns[:3] == ["alpha", "numeric", "accuracy"]


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({"alhpa": [1]}, "'alhpa'.*'alpha'"),
        ({"alpha": []}, "no candidate"),
        ({"alpha": range(20_000)}, "limit is 10,000"),
        ({"family": ["kde"]}, "`family` can't be"),
    ],
)
def test_wrong_grids(rows, grid, message):
    with pytest.raises(ValueError, match=message):
        tn.tune(rows, "kind", TEXT, grid=grid)


def test_tuning_on_the_wine_reviews(wine):
    model = tn.tune(wine.filter(set="train"), "province", "description")
    found = tn.metrics(model.augment(wine.filter(set="test")), "province").row(0, named=True)
    assert (found["kappa"] >= 0.95, found["macro_f1"] >= 0.93, found["log_loss"] <= 0.12) == (True,) * 3


def test_tuning_on_newsgroups(newsgroups):
    model = tn.tune(newsgroups.filter(split="train"), "group", "text")
    found = tn.metrics(model.augment(newsgroups.filter(split="test")), "group").row(0, named=True)
    assert (found["accuracy"] >= 0.84, found["log_loss"] <= 0.65) == (True, True)
