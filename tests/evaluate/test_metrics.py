from math import log

import polars as pl
import pytest
from numpy.testing import assert_allclose
from polars.testing import assert_frame_equal
from pytest import approx  # noqa: PT013

import tidynb as tn

OVERALL = ["Accuracy", "AccuracyLower", "AccuracyUpper", "AccuracyNull", "AccuracyPValue", "Kappa", "McnemarPValue"]


def pairs(truth, predicted):
    return pl.DataFrame({"y": list(truth), "predicted": list(predicted)})


def test_metrics_are_those_of_scikit_learn(scored, sk):
    assert tn.metrics(scored, "kind").row(0, named=True) == approx({"n": 80, **sk["metrics"]}, rel=1e-9)


def test_metrics_by_group(scored):
    grouped = scored.with_columns(half=pl.row_index() < 30)
    want = pl.concat(tn.metrics(grouped.filter(half=half), "kind") for half in (False, True))
    assert_frame_equal(tn.metrics(grouped, "kind", by="half").drop("half"), want)


@pytest.mark.parametrize("name", ["caret", "caret_two"])
def test_the_report_is_that_of_caret(scored, r, name):
    report = tn.confusion_matrix(
        scored if name == "caret" else scored.select(pl.col("kind", "predicted") == "a"), "kind"
    )
    want = r[name]
    assert report.table.sort("predicted", "truth")["n"].to_list() == [n for row in want["table"] for n in row]
    assert report.overall.row(0)[1:] == approx([want["overall"][key] for key in OVERALL], rel=1e-9)
    by_class = report.by_class if name == "caret" else report.by_class.head(1)
    for column in by_class[:, 1:]:
        assert_allclose(column, want["by_class"][column.name.replace("_", " ").title()], rtol=1e-9)


def test_curves_are_those_of_scikit_learn(scored, sk):
    assert_allclose(tn.roc_auc(scored, "kind")["auc"], sk["auc"], rtol=1e-9)
    roc = tn.roc_curve(scored, "kind").filter(label="b")
    assert_allclose([1 - roc["specificity"], roc["sensitivity"], roc["threshold"]], sk["roc b"], atol=1e-12)
    pr = tn.pr_curve(scored, "kind").filter(label="b").reverse()
    for name, want in zip(["precision", "recall", "threshold"], sk["pr b"], strict=True):
        assert_allclose(pr[name], want[: pr.height])
    bins = tn.calibration_curve(scored, "kind", bins=5).filter(label="b")
    assert_allclose([bins["observed"], bins["probability"]], sk["calibration b"])


def test_a_class_that_is_never_predicted():
    report = tn.confusion_matrix(pairs("abc", "abb"), "y")
    assert report.table.height == 9
    assert report.by_class["precision"].to_list() == [1, 0.5, None]
    assert tn.metrics(pairs("abc", "abb"), "y")["macro_f1"].item() == approx(5 / 9)


def test_null_predictions_are_wrong():
    scored = pairs("abab", ["a", "b", None, None])
    assert tn.metrics(scored, "y").select("n", "accuracy", "kappa").row(0) == (4, 0.5, approx(1 / 3))
    report = tn.confusion_matrix(scored, "y")
    assert (report.overall["accuracy"].item(), report.table["n"].sum()) == (0.5, 4)
    assert "(null)" in repr(report)


def test_rows_without_a_truth_are_left_out():
    with pytest.warns(UserWarning, match="Left out 2 rows"):
        assert tn.metrics(pairs(["a", None, " "], "abb"), "y").row(0) == (1, 1, None, 1, 1, 0)


def test_a_misspelt_truth_is_not_just_wrong():
    with pytest.raises(ValueError, match="'Spam', 'spam'"):
        tn.metrics(pairs(["Spam", "ham"], ["spam", "ham"]), "y")
    with pytest.raises(ValueError, match="'Spam', 'spam'"):
        tn.roc_auc(pl.DataFrame({"y": ["Spam", "ham"], "prob_spam": [0.9, 0.1]}), "y")


def test_log_loss_with_one_column_or_an_unknown_class():
    assert tn.metrics(pairs("ab", "ab").with_columns(prob_a=pl.Series([0.8, 0.4])), "y")["log_loss"].item() == approx(
        -log(0.48) / 2
    )
    unknown = pairs("ac", "aa").with_columns(prob_a=1.0, prob_b=0.0)
    assert tn.metrics(unknown, "y")["log_loss"].item() == approx(52 * log(2) / 2)
    assert tn.metrics(pairs("abc", "abc").with_columns(prob_a=0.2), "y")["log_loss"].item() is None
    assert "log_loss" not in tn.metrics(unknown.with_columns(other="y"), "y", "other").columns


def test_tied_scores_are_one_point():
    scored = pl.DataFrame({"y": list("abab"), "prob_a": [0.5, 0.5, 0.5, 0.1]})
    assert tn.roc_curve(scored, "y")[:, 1:].rows() == [(float("inf"), 0, 1), (0.5, 1, 0.5), (0.1, 1, 0)]
    assert tn.roc_auc(scored.with_columns(g=pl.Series([1, 1, 2, 2])), "y", by="g").rows() == [
        (1, "a", 0.5),
        (2, "a", 1),
    ]
    assert tn.roc_auc(scored.filter(y="a"), "y")["auc"].to_list() == [None]


def test_the_most_confident_mistakes_come_first():
    scored = pairs("aaab", "bbaa").with_columns(prob_a=pl.Series([1e-20, 1e-30, 0.9, 0.7])).with_row_index()
    assert tn.mistakes(scored, "y").select("index", "residual").rows() == [(1, 1), (0, 1), (3, approx(0.7))]


def test_the_html_report_shows_classes_as_written():
    html = tn.confusion_matrix(pairs(["<b>x</b>", "b"], "bb"), "y")._repr_html_()
    assert "&lt;b&gt;x&lt;/b&gt;" in html
    assert "<b>" not in html


def test_tables_that_cannot_be_measured():
    with pytest.raises(ValueError, match="prob_<class>"):
        tn.roc_auc(pairs("ab", "ab"), "y")
    with pytest.raises(ValueError, match="'prob_a' must hold probabilities"):
        tn.roc_auc(pairs("ab", "ab").with_columns(prob_a=80), "y")
    with pytest.raises(ValueError, match="Is it a probability"):
        tn.metrics(pairs([1, 0], [0.9, 0.1]), "y")
    with pytest.raises(TypeError, match="can't be compared"):
        tn.metrics(pairs("ab", [0, 1]), "y")
    with pytest.raises(ValueError, match="up to 2,000"):
        tn.confusion_matrix(pairs(range(2001), range(2001)), "y")
