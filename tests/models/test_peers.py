"""The same probabilities as scikit-learn, naivebayes and e1071."""

import numpy as np
import polars as pl
import pytest
from helpers import probabilities, training
from numpy.testing import assert_allclose
from scipy.special import logsumexp

import tidynb as tn

SETTINGS = {
    "count": {},
    "binary": {"weight": "binary"},
    "binary_15": {"weight": "binary", "min_count": 15},
    "tf_idf": {"weight": "tf_idf"},
    "bigrams": {"tokenizer": tn.Tokenizer("ngrams", n=2, n_min=1)},
}


def held_out(rows, *features):
    return probabilities(tn.naive_bayes(rows.head(64), "kind", *features), rows.tail(16))


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize(
    ("family", "name"),
    [
        (f, name)
        for f in ("multinomial", "complement", "bernoulli")
        for name in SETTINGS
        if (f, name) != ("bernoulli", "tf_idf")
    ],
)
def test_text(monkeypatch, rows, sk, family, name, sparse):
    if sparse:
        monkeypatch.setattr("tidynb.models.families.terms.DENSE_CELLS", 0)
        monkeypatch.setattr("tidynb.text.pipeline.BLOCK_BYTES", 100)
    feature = getattr(tn, family)("text", alpha=0.5, **SETTINGS[name])
    assert_allclose(held_out(rows, feature), sk["text"][f"{family} {name}"], rtol=1e-9)


def test_columns_against_scikit_learn(rows, sk):
    assert_allclose(held_out(rows, tn.gaussian("x", "y", ddof=0)), sk["gaussian"], atol=1e-6)
    assert_allclose(held_out(rows, tn.categorical("colour", alpha=0.5)), sk["categorical"], rtol=1e-9)


def test_columns_against_r(rows, r):
    assert_allclose(held_out(rows, "x", "y", "colour"), r["naivebayes"]["mixed"], rtol=1e-9)
    assert_allclose(held_out(rows, "x", "y", "colour"), r["e1071"], rtol=1e-9)
    assert_allclose(held_out(rows, "x", tn.poisson("visits")), r["naivebayes"]["poisson"], rtol=1e-9)


def test_kernel_densities_against_r(rows, r):
    bandwidths = tn.naive_bayes(rows.head(64), "kind", tn.kde("x")).likelihoods()["bandwidth"]
    assert_allclose(bandwidths, r["naivebayes"]["bandwidth"], rtol=1e-9)
    # R reads its densities off a grid: of 65,536 points in the first case, and its usual 512 in the second.
    assert_allclose(held_out(rows, tn.kde("x", "y")), r["naivebayes"]["kde"], atol=2e-4)
    assert_allclose(held_out(rows, tn.kde("y", adjust=2)), r["naivebayes"]["kde_default"], atol=2e-3)


def test_a_kernel_density_is_the_sum_of_its_kernels_even_with_heavy_tails():
    values = np.random.default_rng(0).standard_cauchy(5000)
    model = tn.naive_bayes(training(A=values, B=[0.0, 1.0]), "y", tn.kde("x"))
    x, h = (
        np.concatenate([np.linspace(-9, 9, 50), values[np.abs(values) > 100] + 0.1]),
        model.likelihoods()["bandwidth"][0],
    )
    want = logsumexp(-(((x[:, None] - values) / h) ** 2) / 2, axis=1) - np.log(5000 * h * np.sqrt(2 * np.pi))
    found = model.explain(pl.DataFrame({"x": x})).filter(label="A", feature="x")["contribution"]
    assert_allclose(found, want, atol=2e-3, rtol=1e-6)
