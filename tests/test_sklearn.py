import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import tidynb as tn
from tidynb.sklearn import NaiveBayesClassifier


def held_out(estimator, features, rows):
    return clone(estimator).fit(features[:64], rows["kind"][:64]).predict_proba(features[64:])


def test_texts_tables_arrays_and_sparse_counts(rows, sk, r):
    texts, want = rows["text"].to_list(), sk["text"]["complement count"]
    classifier = NaiveBayesClassifier(family="complement", alpha=0.5)
    assert_allclose(held_out(classifier, texts, rows), want)
    assert_allclose(held_out(make_pipeline(CountVectorizer(), classifier), texts, rows), want)
    scaled = make_pipeline(StandardScaler(), NaiveBayesClassifier(ddof=0))
    assert_allclose(held_out(scaled, rows.select("x", "y").to_numpy(), rows), sk["gaussian"], atol=1e-6)
    assert_allclose(
        held_out(NaiveBayesClassifier([tn.gaussian("x", "y"), "colour"]), rows.to_pandas(), rows), r["e1071"]
    )


def test_a_grid_search_agrees_with_scikit_learns_own(rows):
    texts, labels, alphas = rows["text"].to_numpy(), rows["kind"].to_numpy(), [0.01, 1, 50]
    theirs = GridSearchCV(
        make_pipeline(CountVectorizer(), MultinomialNB()),
        {"multinomialnb__alpha": alphas},
        cv=3,
        scoring="neg_log_loss",
    )
    ours = GridSearchCV(NaiveBayesClassifier(), {"alpha": alphas}, cv=3, scoring="neg_log_loss")
    assert_allclose(*(search.fit(texts, labels).cv_results_["mean_test_score"] for search in (ours, theirs)))
    assert ours.predict(texts).tolist() == theirs.predict(texts).tolist()


def test_misuse():
    with pytest.raises(ValueError, match="sets 'alpha'"):
        NaiveBayesClassifier(alpha=2).fit(2 * np.eye(2), [0, 1])
    with pytest.raises(NotFittedError):
        NaiveBayesClassifier().predict(["fig"])
    with pytest.raises(ValueError, match="expecting 2 features"):
        NaiveBayesClassifier().fit(np.eye(2), [0, 1]).predict(np.eye(3))
