"""Measures, splits and tuning at their edges, against scikit-learn, scipy and answers worked by hand."""

from math import log

import numpy as np
import polars as pl
import pytest
from helpers import new, probabilities, training
from pytest import approx  # noqa: PT013
from scipy.optimize import minimize_scalar
from scipy.special import expit
from scipy.stats import binomtest, chi2
from sklearn.metrics import matthews_corrcoef

import tidynb as tn

TEXT = tn.multinomial("x")
FRUIT = training(A=["fig"] * 5, B=["kiwi"] * 5)


def pairs(truth, predicted, **columns):
    return pl.DataFrame({"y": list(truth), "predicted": list(predicted), **columns})


@pytest.mark.parametrize(("predicted", "right"), [("abab", 4), ("baba", 0)])
def test_the_interval_when_all_are_right_or_all_wrong(predicted, right):
    overall = tn.confusion_matrix(pairs("abab", predicted), "y").overall
    assert overall.select("accuracy_lower", "accuracy_upper").row(0) == approx(binomtest(right, 4).proportion_ci())


@pytest.mark.parametrize(
    ("truth", "predicted", "want"),
    [
        # Mistakes that balance have statistic 0, as in R's mcnemar.test.
        ("aabb", "abab", 1),
        # Only a and b are confused, once: (1 - 0)² / 1, with one degree of freedom.
        ("aabc", "abbc", chi2.sf(1, 1)),
        ("ab", "ab", None),
    ],
)
def test_mcnemar_with_few_mistakes(truth, predicted, want):
    assert tn.confusion_matrix(pairs(truth, predicted), "y").overall["mcnemar_p_value"].item() == approx(want)


def test_null_predictions_are_one_more_class():
    scored = pairs("aaabbbb", ["a", "a", None, "b", "a", None, None])
    assert tn.metrics(scored, "y")["mcc"].item() == approx(matthews_corrcoef(list("aaabbbb"), list("aa?ba??")))
    assert tn.confusion_matrix(scored, "y").table["n"].to_list() == [2, 0, 1, 1, 1, 2]


def test_no_rows_have_no_measure():
    assert tn.metrics(pairs("a", "a").clear(), "y").row(0) == (0, None, None, None, None, None)


def test_null_probabilities_give_no_class_a_chance():
    scored = pairs("ab", [None, None], prob_a=[None, None]).cast({"prob_a": pl.Float64})
    assert tn.metrics(scored, "y")["log_loss"].item() == approx(52 * log(2))
    with pytest.warns(UserWarning, match="1 rows? ha.* null probabilities"):
        assert tn.roc_auc(pairs("ab", "ab", prob_a=[0.5, None], prob_b=[0.2, 0.8]), "y")["auc"].to_list() == [1, 1]


def test_what_is_left_over_is_not_shared_between_two_classes():
    scored = pairs("abbcc", "aaaaa", prob_a=[0.5, 1, 0.5, 1, 0.5])
    assert tn.metrics(scored, "y")["log_loss"].item() is None


@pytest.mark.parametrize("p", [-0.1, 1.1])
def test_a_probability_just_out_of_range_is_refused(p):
    with pytest.raises(ValueError, match="must hold probabilities"):
        tn.roc_auc(pairs("ab", "ab", prob_a=[p, 0.5]), "y")


def test_whole_floats_are_predicted_classes():
    assert tn.metrics(pairs([1, 2, 3], [1.0, 2.0, 1.0]), "y")["accuracy"].item() == approx(2 / 3)
    with pytest.raises(ValueError, match="Is it a probability"):
        tn.metrics(pairs([True, False], [0.9, 0.1]), "y")


def test_an_enum_keeps_true_classes_that_look_alike():
    scored = pairs(["Spam", "spam"], ["spam", "spam"], prob_spam=[0.2, 0.9]).cast({"y": pl.Enum(["Spam", "spam"])})
    assert tn.metrics(scored, "y")["accuracy"].item() == 0.5
    assert tn.roc_auc(scored, "y")["auc"].item() == 1


@pytest.mark.parametrize("measure", [tn.metrics, tn.roc_auc, tn.roc_curve, tn.pr_curve, tn.calibration_curve])
def test_groups_are_sorted_with_null_last(measure):
    scored = pairs("ababab", "ababab", prob_a=[0.9, 0.1] * 3, g=[None, None, 2, 2, 1, 1])
    assert measure(scored, "y", by="g")["g"].unique(maintain_order=True).to_list() == [1, 2, None]


def test_each_group_keeps_its_own_measures():
    scored = pairs("aaaa", "abaa", prob_a=[0.5, 0.25, 1, 1], g=[None, None, 1, 1])
    assert tn.metrics(scored, "y", by="g").select("g", "accuracy", "log_loss").rows() == [
        (1, 1, 0),
        (None, 0.5, approx(log(8) / 2)),
    ]


def test_ten_bins_and_ten_mistakes_by_default():
    scored = pairs("a" * 12, "b" * 12, prob_a=[0.1] * 11 + [0.95])
    assert tn.calibration_curve(scored, "y").select("bin", "n").rows() == [(1, 11), (10, 1)]
    assert tn.mistakes(scored, "y").height == 10


def test_unlabelled_rows_are_split_as_a_class_and_move_no_other():
    frame = training(A=range(10), B=range(10, 20))
    more = pl.concat([pl.DataFrame({"y": [None] * 10, "x": range(20, 30)}, frame.schema), frame])
    test = tn.partition(more, "y")[1]
    assert tn.count(test, "y").rows() == [("A", 2), ("B", 2), (None, 2)]
    assert test.drop_nulls().equals(tn.partition(frame, "y")[1])


def test_a_share_above_one_is_refused():
    with pytest.raises(ValueError, match="`p`"):
        tn.partition(FRUIT, "y", p=1.5)


def test_an_empty_test_set_names_its_cause():
    with pytest.raises(ValueError, match="one `group`"):
        tn.partition(FRUIT.with_columns(g=1), "y", group="g")
    with pytest.raises(ValueError, match="no class of 'y' has two rows"):
        tn.partition(training(A=[1], B=[2]), "y")


def test_the_smallest_group_goes_to_a_test_set_that_would_be_empty():
    frame = pl.DataFrame({"y": "A", "g": [1] * 30 + [2] * 20})
    assert tn.partition(frame, "y", p=0.98, group="g")[1]["g"].to_list() == [2] * 20


@pytest.mark.parametrize("seed", range(3))
def test_single_rows_make_up_for_a_large_group(seed):
    frame = pl.DataFrame({"y": "A", "g": [0] * 40 + list(range(1, 61))})
    assert tn.partition(frame, "y", p=0.5, group="g", seed=seed)[0].height == 50


def test_the_first_folds_get_the_rows_left_over():
    held_out = tn.cross_validate(FRUIT, "y", TEXT, folds=4)
    assert tn.count(held_out, "fold").rows() == [(1, 3), (2, 3), (3, 2), (4, 2)]


def test_ten_folds_of_ten_rows_leave_one_out():
    held_out = tn.cross_validate(FRUIT, "y", TEXT)
    assert sorted(held_out["fold"]) == list(range(1, 11))
    # Without one A: 4/9 * 5/6 for A, against 5/9 * 1/7 for B.
    assert held_out["prob_A"][0] == approx((4 / 6) / (4 / 6 + 1 / 7))


def test_repeats_are_numbered_from_one_and_overwrite_nothing():
    assert tn.cross_validate(FRUIT, "y", TEXT, folds=2, repeats=2)["repeat"].to_list() == [1] * 10 + [2] * 10
    assert tn.cross_validate(FRUIT.with_columns(repeat=7), "y", TEXT, folds=2)["repeat"].to_list() == [7] * 10
    for name in "repeat", "fold":
        with pytest.raises(ValueError, match=f"overwrite.*'{name}'"):
            tn.cross_validate(FRUIT.with_columns(pl.lit(7).alias(name)), "y", TEXT, folds=2, repeats=2)


def test_the_column_of_folds_is_a_feature_only_when_named():
    frame = FRUIT.with_columns(part=pl.row_index() % 3)
    assert set(tn.cross_validate(frame, "y", folds="part")["n_known"]) == {1}
    assert set(tn.cross_validate(frame, "y", "x", "part", folds="part")["n_known"]) == {2}


def test_cross_validation_refuses_misspelt_categories():
    with pytest.raises(ValueError, match="'Red', 'red'"):
        tn.cross_validate(training(A=["red"] * 2, B=["Red"] * 2), "y", folds=2)


@pytest.mark.parametrize(("prior", "want"), [("uniform", 1 / 2), ({"A": 0.1, "B": 0.4, "C": 0.5}, 1 / 5)])
def test_a_class_that_only_the_held_out_fold_has_gets_no_prior(prior, want):
    frame = training(A=["fig", "fig"], B=["kiwi", "kiwi"], C=[""]).with_columns(part=pl.Series([1, 2, 1, 2, 2]))
    held_out = tn.cross_validate(frame, "y", TEXT, folds="part", prior=prior)
    assert held_out.select("prob_A", "prob_C").row(4) == (approx(want), 0)


def test_a_fold_is_not_among_its_own_bernoulli_documents():
    frame = training(A=["fig", "fig", None, "fig"], B=["", "fig"]).with_columns(part=pl.Series([1, 1, 1, 2, 1, 2]))
    held_out = tn.cross_validate(frame, "y", tn.bernoulli("x"), folds="part")
    # From part 1: 3/4 * (2 + 1) / (2 + 2) for A, against 1/4 * (0 + 1) / (1 + 2) for B.
    assert held_out["prob_A"][3] == approx((9 / 16) / (9 / 16 + 1 / 12))


def test_a_folds_own_words_have_no_part_in_its_idf():
    frame = training(A=["fig oak", "fig new"], B=["oak", "oak"]).with_columns(part=pl.Series([1, 2, 1, 2]))
    held_out = tn.cross_validate(frame, "y", tn.multinomial("x", weight="tf_idf"), folds="part")
    # In part 1 the idf of fig is log(3/2) + 1 and that of oak 1. The held-out text is fig alone, with weight 1.
    fig, oak = np.array([log(1.5) + 1, 1]) / np.hypot(log(1.5) + 1, 1)
    a, b = (fig + 1) / (fig + oak + 2), 1 / 3
    assert held_out["prob_A"][1] == approx(a / (a + b))


def test_the_temperature_has_the_least_penalised_log_loss():
    half = training(A=["fig"] * 4 + ["kiwi", "", ""], B=["kiwi"] * 4 + ["fig", "", ""])
    frame = pl.concat(half.with_columns(part=part) for part in (1, 2))
    model = tn.tune(frame, "y", TEXT, grid={"alpha": 20}, folds="part")

    # Held out, 16 rows have odds 24 to 21 for their class and 4 against. The penalty is log(temperature)² / 8.
    def loss(t):
        gap = log(24 / 21) / np.exp(t)
        return t**2 / 8 - 16 * log(expit(gap)) - 4 * log(expit(-gap))

    temperature = np.exp(minimize_scalar(loss, bounds=(-5, 5)).x)
    assert probabilities(model, new("fig"))[0, 0] == approx(expit(log(28 / 22) / temperature), abs=1e-3)


def test_calibration_leaves_a_row_without_evidence_its_prior():
    model = tn.tune(training(A=["fig"] * 6, B=["kiwi"] * 2), "y", TEXT, grid={"alpha": 1}, folds=2)
    assert probabilities(model, new("oak"))[0] == approx([3 / 4, 1 / 4])


def test_ties_go_to_the_lower_log_loss_and_then_to_the_first():
    # Every alpha is always right, and the less smoothing the surer.
    tuning = tn.tune(FRUIT, "y", TEXT, grid={"alpha": [2, 0.5, 1]}, folds=2, calibrate=False).tuning
    assert tuning["alpha"].to_list() == [0.5, 1, 2]
    tuning = tn.tune(FRUIT, "y", TEXT, grid={"weight": ["count", "binary"]}, folds=2, metric="accuracy").tuning
    assert tuning["weight"].to_list() == ["count", "binary"]


def test_the_default_alphas_include_the_features_own_but_not_zero():
    frame = FRUIT.with_columns(z="x")
    features = tn.categorical("x", alpha=0), tn.categorical("z", alpha=7)
    tuning = tn.tune(frame, "y", *features, folds=2, calibrate=False).tuning
    assert (7.0 in tuning["alpha"], 0.0 in tuning["alpha"]) == (True, False)


def test_the_default_grid_with_a_prior_has_no_complement():
    tuning = tn.tune(FRUIT, "y", TEXT, prior="uniform", folds=2, calibrate=False).tuning
    assert set(tuning["family"]) == {"multinomial"}


def test_the_default_grid_leaves_a_poisson_and_a_bernoulli_as_they_are():
    frame = FRUIT.with_columns(t="x", p=pl.row_index(), g=pl.row_index())
    model = tn.tune(frame, "y", TEXT, tn.bernoulli("t"), tn.poisson("p"), "g", folds=2, calibrate=False)
    assert "family" not in model.tuning.columns
    assert [feature.family for feature in model.features[:3]] == ["multinomial", "bernoulli", "poisson"]


def test_a_setting_that_a_family_lacks_is_null():
    frame = training(A=[1, 2, 3, 4], B=[5, 6, 7, 8])
    tuning = tn.tune(frame, "y", grid={"numeric": ["gaussian", "kde"], "adjust": [1, 2]}, folds=2).tuning
    assert set(tuning.select("numeric", "adjust").rows()) == {("gaussian", None), ("kde", 1), ("kde", 2)}


def test_another_family_keeps_the_features_alpha():
    model = tn.tune(FRUIT, "y", tn.multinomial("x", alpha=3), grid={"family": "bernoulli"}, folds=2)
    assert model.likelihoods()["likelihood"][0] == approx((5 + 3) / (5 + 6))


def test_rows_of_every_class_count_when_the_label_might_be_an_id():
    frame = pl.DataFrame({"y": list(range(21)) * 2, "x": 1})
    assert tn.cross_validate(frame, "y", folds=2).height == 42
