"""Small inputs that other tools get wrong, with answers worked by hand."""

from math import inf, log, nan

import polars as pl
import pytest
from helpers import new, probabilities, training
from numpy.testing import assert_allclose
from pytest import approx  # noqa: PT013

import tidynb as tn

TEXT = tn.multinomial("x")
FRUIT = training(A=["fig"], B=["kiwi"])
COLOURS = training(A=["red", "red"], B=["blue"] * 3)


def p_of_a(model, *values):
    return model.augment(new(*values))["prob_A"].to_list()


def test_documents_emptied_by_stop_words_still_count():
    frame = training(A=["fig", "the", "of"], B=["kiwi"]).with_row_index("id")
    raw = tn.naive_bayes(frame, "y", tn.bernoulli("x", tokenizer=tn.Tokenizer(stopwords=tn.stop_words())))
    counts = frame.pipe(tn.unnest_tokens, "word", "x").pipe(tn.anti_join, tn.stop_words()).pipe(tn.count, "id", "word")
    counted = tn.naive_bayes_from_counts(counts, "y", document="id", term="word", documents=frame, family="bernoulli")
    for model in raw, counted:
        assert model.priors().rows() == [("A", 3, 0.75), ("B", 1, 0.25)]
        assert model.likelihoods().row(0) == ("A", "fig", 1, approx(2 / 5))
    assert counted.augment_counts(counts, frame)["n_known"].to_list() == [1, 0, 0, 1]


def test_rows_without_evidence_get_the_prior():
    scored = tn.naive_bayes(training(A=["fig", "fig"], B=["kiwi"]), "y", TEXT).augment(new("", None, "zzz"))
    assert scored.select("predicted", "prob_A", "n_known").rows() == [("A", approx(2 / 3), 0)] * 3


def test_unknown_words_are_skipped_alone_or_in_a_batch():
    model = tn.naive_bayes(training(A=["fig fig fig"], B=["kiwi"]), "y", TEXT)
    assert p_of_a(model, "fig plum pear") == [approx(12 / 17)]
    assert p_of_a(model, "kiwi oak", "fig plum pear", "plum")[1] == approx(12 / 17)


def test_a_long_text_does_not_underflow():
    assert p_of_a(tn.naive_bayes(FRUIT, "y", TEXT), "fig " * 1001 + "kiwi " * 1000) == [approx(2 / 3)]


@pytest.mark.parametrize("family", [tn.multinomial, tn.bernoulli])
def test_without_smoothing_the_impossible_is_null(family):
    model = tn.naive_bayes(FRUIT, "y", family("x", alpha=0))
    assert p_of_a(model, "fig", "kiwi") == [1, 0]
    with pytest.warns(UserWarning, match="probability zero for 1 row.*alpha"):
        assert model.augment(new("fig kiwi")).row(0) == ("fig kiwi", None, None, None, 2)


def test_bernoulli_counts_absence_but_not_a_null():
    model = tn.naive_bayes(training(A=["fig", "fig"], B=["fig", ""]), "y", tn.bernoulli("x"))
    assert p_of_a(model, "oak", "", None) == approx([1 / 3, 1 / 3, 1 / 2])
    with_null = tn.naive_bayes(training(A=["fig", "fig", None], B=["fig", ""]), "y", tn.bernoulli("x"))
    assert with_null.likelihoods()["likelihood"].to_list() == [3 / 4, 2 / 4]


def test_min_count_drops_rare_terms_before_smoothing():
    model = tn.naive_bayes(training(A=["fig fig oak"], B=["kiwi kiwi kiwi"]), "y", tn.multinomial("x", min_count=2))
    assert model.likelihoods()["likelihood"].to_list() == approx([3 / 4, 1 / 4, 1 / 5, 4 / 5])
    assert model.augment(new("oak"))["n_known"].item() == 0


def test_priors_go_by_name():
    assert p_of_a(tn.naive_bayes(FRUIT, "y", TEXT, prior={"B": 0.9, "A": 0.1}), "") == [approx(0.1)]
    assert p_of_a(tn.naive_bayes(COLOURS, "y", prior="uniform"), None) == [0.5]


@pytest.mark.parametrize(
    ("prior", "message"),
    [
        ({"A": 0.5, "C": 0.5}, "names 'C'"),
        ({"A": 1}, "lacks 'B'"),
        ({"A": 0.5, "B": 0.6}, "sums to 1.1"),
        ({"A": -1, "B": 2}, "from 0 to 1"),
        ([0.5, 0.5], "mapping by class"),
    ],
)
def test_wrong_priors(prior, message):
    with pytest.raises(ValueError, match=message):
        tn.naive_bayes(FRUIT, "y", TEXT, prior=prior)


def test_an_unseen_category_is_skipped_and_named():
    with pytest.warns(UserWarning, match="'x'.*'green'"):
        assert p_of_a(tn.naive_bayes(COLOURS, "y"), "green") == [approx(0.4)]


@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical, pl.Enum(["red"]), pl.Enum(["grey", "red"])])
def test_categories_match_by_name(dtype):
    assert probabilities(tn.naive_bayes(COLOURS, "y"), new("red").cast(dtype))[0, 0] == approx(5 / 7)


def test_whole_floats_match_integer_categories():
    model = tn.naive_bayes(training(A=[1, 1], B=[2, 2, 2]), "y", tn.categorical("x"))
    assert p_of_a(model, 1.0, nan) == approx([5 / 7, 0.4])


def test_a_column_in_another_case_is_named():
    with pytest.raises(ValueError, match=r"'x'.*'X'"):
        tn.naive_bayes(COLOURS, "y").augment(pl.DataFrame({"X": ["red"]}))


@pytest.mark.parametrize("family", [tn.gaussian, tn.kde])
def test_zero_variance(family):
    assert 0 <= p_of_a(tn.naive_bayes(training(A=[1, 2], B=[9]), "y", family("x")), 9)[0] < 0.01
    assert p_of_a(tn.naive_bayes(training(A=[5], B=[5, 5]), "y", family("x")), 5, 6) == approx([1 / 3, 1 / 3])
    assert p_of_a(tn.naive_bayes(training(A=[0.1] * 3, B=[0.1] * 7), "y", family("x")), 0.1) == approx([0.3])


def test_the_floor_is_a_thousandth_of_the_columns_variance():
    assert tn.naive_bayes(training(A=[1, 2], B=[9]), "y").likelihoods()["sd"].to_list() == approx(
        [0.5**0.5, 0.019**0.5]
    )


@pytest.mark.parametrize("family", [tn.gaussian, tn.kde])
@pytest.mark.parametrize("change", [pl.col("x") * 1e6, pl.col("x") + 1e9])
def test_a_columns_scale_does_not_matter(family, change):
    frame = pl.DataFrame({"y": list("AAABBB"), "x": [1.0, 2, 4, 3, 3, 3], "z": [0.1, 0.1, 0.1, 0.1, 0.2, 0.4]})
    before, after = (
        probabilities(tn.naive_bayes(each, "y", family("x", "z")), each) for each in (frame, frame.with_columns(change))
    )
    assert_allclose(after, before, atol=1e-6)


@pytest.mark.parametrize(("family", "value"), [(tn.gaussian, 45), (tn.kde, 16), (tn.kde, 1000)])
def test_far_from_the_data_the_nearer_class_wins(family, value):
    assert p_of_a(tn.naive_bayes(training(A=[0, 1, 2], B=[10, 11, 12]), "y", family("x")), value)[0] < 1e-9


@pytest.mark.parametrize("missing", [None, nan])
@pytest.mark.parametrize(("family", "centre"), [(tn.gaussian, "mean"), (tn.kde, "mean"), (tn.poisson, "rate")])
def test_missing_numbers(missing, family, centre):
    model = tn.naive_bayes(training(A=[1.0, 3.0, missing], B=[10.0, 12.0]), "y", family("x"))
    assert model.likelihoods().select("n", centre).rows() == [(2, 2), (2, 11)]
    assert p_of_a(model, missing) == [approx(0.6)]


@pytest.mark.parametrize("family", [tn.gaussian, tn.kde, tn.poisson, tn.categorical])
def test_a_class_without_values_is_not_ruled_out(family):
    assert p_of_a(tn.naive_bayes(training(A=[1, 3], B=[None, None]), "y", family("x")), 1) == [approx(0.5)]


def test_a_wild_value_does_not_drown_the_other_features():
    model = tn.naive_bayes(
        pl.DataFrame({"y": list("AABB"), "x": [0, 1, 0, 1], "c": list("uuvv")}), "y", tn.gaussian("x"), "c"
    )
    assert probabilities(model, pl.DataFrame({"x": [999_999_999], "c": "v"}))[0, 1] == approx(0.75)


def test_booleans_and_numbers_are_not_merged_as_four_categories():
    with pytest.raises(ValueError, match="Boolean in some rows"):
        tn.naive_bayes(training(A=[True], B=[False]), "y").update(training(A=[1]))


def test_one_event_does_not_rule_out_a_class_of_zeros():
    assert tn.naive_bayes(training(A=[0, 0], B=[3, 5]), "y", tn.poisson("x")).likelihoods()["rate"].to_list() == [
        0.25,
        4,
    ]


@pytest.mark.parametrize(
    ("feature", "value"),
    [
        (tn.gaussian("x"), inf),
        (tn.kde("x"), -inf),
        (tn.gaussian("x"), "12,5"),
        ("x", "12,5"),
        (tn.poisson("x"), -1),
        (tn.poisson("x"), 0.5),
    ],
)
def test_impossible_numbers_name_the_column(feature, value):
    with pytest.raises((ValueError, TypeError), match="olumn 'x'"):
        tn.naive_bayes(training(A=[value], B=[value]), "y", feature)


def test_empty_rows_are_left_out_and_counted():
    messy = pl.concat([pl.DataFrame({"y": [None, "", " "], "x": [None, "", "green"]}), COLOURS])
    with pytest.warns(UserWarning, match="Left out 3 rows"):
        assert p_of_a(tn.naive_bayes(messy, "y"), "red") == [approx(5 / 7)]


def test_an_empty_column_is_named():
    with pytest.warns(UserWarning, match="no value or token in 'notes'"):
        model = tn.naive_bayes(COLOURS.with_columns(notes=None), "y")
    assert probabilities(model, new("red").with_columns(notes=None))[0, 0] == approx(5 / 7)


def test_spellings_of_one_label():
    frame = pl.DataFrame({"y": ["spam", "Spam", "spam ", "ham"], "x": [1, 2, 3, 4]})
    with pytest.raises(ValueError, match=r"'Spam', 'spam', 'spam '.*to_lowercase.*Enum"):
        tn.naive_bayes(frame, "y")
    assert len(tn.naive_bayes(frame.cast({"y": pl.Enum(frame["y"])}), "y").classes) == 4
    with pytest.raises(ValueError, match="'x' has 'Red', 'red'"):
        tn.naive_bayes(training(A=["red"], B=["Red"]), "y", tn.categorical("x"))


@pytest.mark.parametrize(
    ("labels", "columns"),
    [
        (pl.Series([10, 2], dtype=pl.UInt8), ["prob_2", "prob_10"]),
        (pl.Series([True, False]), ["prob_false", "prob_true"]),
        (pl.Series(["low", "high"], dtype=pl.Enum(["low", "mid", "high"])), ["prob_low", "prob_high"]),
        (pl.Series(["z", "a"], dtype=pl.Categorical), ["prob_a", "prob_z"]),
    ],
)
def test_predictions_have_the_labels_type(labels, columns):
    frame = FRUIT.with_columns(y=labels)
    scored = tn.naive_bayes(frame, "y", TEXT).augment(frame)
    assert scored["predicted"].equals(labels, check_dtypes=True)
    assert scored.columns == ["y", "x", "predicted", *columns, "n_known"]
    assert tn.metrics(scored, "y")["log_loss"].item() == approx(-log(2 / 3))


@pytest.mark.parametrize(
    ("frame", "features", "message"),
    [
        (FRUIT, ["x", "y"], "label 'y' is among the features"),
        (FRUIT.head(1), [], "only one class, 'A'"),
        (FRUIT.head(0), [], "no labelled row"),
        (pl.DataFrame({"y": range(100), "x": 1}), [], "looks like an id"),
        (pl.DataFrame({"y": range(20_000), "x": 1}), [], "limit is 10,000 classes"),
        (FRUIT, [TEXT, "x"], "in two features"),
        (FRUIT.select("y"), [], "no feature"),
        (FRUIT.with_columns(z=1), [tn.complement("x"), "z"], "can't be combined"),
        (FRUIT.with_columns(z=pl.date(2020, 1, 1)), [], "No family suits column 'z'"),
        (FRUIT, [3], "must be a column name"),
    ],
)
def test_models_that_make_no_sense(frame, features, message):
    with pytest.raises((ValueError, TypeError), match=message):
        tn.naive_bayes(frame, "y", *features)


def test_complement_takes_no_prior():
    with pytest.raises(ValueError, match="take no `prior`"):
        tn.naive_bayes(FRUIT, "y", tn.complement("x"), prior="uniform")


def test_augment_overwrites_nothing():
    model = tn.naive_bayes(FRUIT, "y", TEXT)
    with pytest.raises(ValueError, match=r"overwrite.*'predicted'"):
        model.augment(model.augment(FRUIT))
