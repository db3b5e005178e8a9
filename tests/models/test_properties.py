"""What must hold for any data."""

import pickle

import numpy as np
import polars as pl
import pytest
from helpers import probabilities
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from polars.testing import assert_frame_equal
from scipy.special import softmax

import tidynb as tn

# Small random tables often have a column with nothing in it, or a category that only one part has.
pytestmark = pytest.mark.filterwarnings("ignore:There is no value", "ignore:Column 'c' has values")

TEXT = st.none() | st.lists(st.sampled_from(["fig", "oak", "tea", "a_rather_long_word", "é"]), max_size=5).map(" ".join)
NUMBER = st.none() | st.integers(-40, 40).map(lambda value: value / 4)
SCHEMA = {
    "y": pl.String,
    "t": pl.String,
    "u": pl.String,
    "g": pl.Float64,
    "k": pl.Float64,
    "p": pl.Int64,
    "c": pl.String,
}
MIXED = [
    tn.multinomial("t"),
    tn.bernoulli("u", min_count=2),
    tn.gaussian("g"),
    tn.kde("k"),
    tn.poisson("p"),
    tn.categorical("c"),
]
MERGEABLE = st.sampled_from([MIXED, [tn.complement("t", weight="binary")]])
ANY = MERGEABLE | st.just([tn.multinomial("t", weight="tf_idf", min_count=2)])


@st.composite
def tables(draw):
    labels = ["a", "b", *draw(st.lists(st.sampled_from("abc"), max_size=8))]
    values = st.tuples(
        TEXT, TEXT, NUMBER, NUMBER, st.none() | st.integers(0, 5), st.sampled_from(["x", "y", "z", None])
    )
    return pl.DataFrame([(label, *draw(values)) for label in labels], SCHEMA, orient="row")


def assert_same(model, other, frame):
    assert_frame_equal(model.priors(), other.priors())
    assert_frame_equal(model.tidy(), other.tidy(), check_row_order=False, rel_tol=1e-9)
    assert_allclose(probabilities(model, frame), probabilities(other, frame), atol=1e-6)


@given(tables(), tables(), MERGEABLE, st.integers(2, 20))
def test_any_split_merges_to_the_refit(first, second, features, cut):
    both = pl.concat([first, second])
    refit = tn.naive_bayes(both, "y", *features)
    assert_same(sum([tn.naive_bayes(first, "y", *features), tn.naive_bayes(second, "y", *features[::-1])]), refit, both)
    assert_same(tn.naive_bayes(both[:cut], "y", *features).update(both[cut:]), refit, both)


@given(tables(), ANY, st.integers(0, 99))
def test_order_changes_nothing(frame, features, seed):
    shuffled = frame.sample(fraction=1, shuffle=True, seed=seed).select(frame.columns[::-1])
    assert_same(tn.naive_bayes(shuffled, "y", *features[::-1]), tn.naive_bayes(frame, "y", *features), frame)


@given(tables(), tables(), ANY)
def test_contributions_sum_to_the_score_and_probabilities_to_one(frame, other, features):
    model = tn.naive_bayes(frame, "y", *features)
    sums = tn.count(model.explain(other), "row", "label", wt="contribution")["n"].to_numpy().reshape(other.height, -1)
    assert_allclose(probabilities(model, other), softmax(sums, axis=1), atol=1e-9)
    assert_allclose(probabilities(model, other).sum(axis=1), 1)


@given(
    tables(),
    st.sampled_from(["multinomial", "bernoulli", "complement"]),
    st.sampled_from(["count", "binary", "tf_idf"]),
)
def test_counts_and_raw_text_give_one_model(frame, family, weight):
    frame, weight = (
        frame.with_columns(pl.col("t").fill_null("")).with_row_index("id"),
        "binary" if family == "bernoulli" else weight,
    )
    counts = frame.pipe(tn.unnest_tokens, "word", "t").pipe(tn.count, "y", "word", "id")
    raw = tn.naive_bayes(frame, "y", getattr(tn, family)("t", weight=weight))
    counted = tn.naive_bayes_from_counts(
        counts, "y", document="id", term="word", documents=frame, family=family, weight=weight, text="t"
    )
    assert_same(counted, raw, frame)
    assert_frame_equal(counted.augment_counts(counts, frame), raw.augment(frame))


@given(tables(), ANY)
def test_saving_and_pickling_change_nothing(tmp_path_factory, frame, features):
    model, path = tn.naive_bayes(frame, "y", *features), tmp_path_factory.getbasetemp() / "model"
    model.save(path)
    for copy in tn.load(path), pickle.loads(pickle.dumps(model)):
        assert copy.features == model.features
        assert_frame_equal(copy.augment(frame), model.augment(frame), check_exact=True)


@settings(max_examples=20)
@given(tables(), tables(), tables(), ANY)
def test_each_fold_equals_a_refit_without_it(first, second, third, features):
    frame = pl.concat(part.with_columns(fold=fold) for fold, part in enumerate([first, second, third]))
    held_out = tn.cross_validate(frame, "y", *features, folds="fold")
    for fold in range(3):
        refit = tn.naive_bayes(frame.filter(pl.col("fold") != fold), "y", *features).augment(frame.filter(fold=fold))
        columns = [name for name in refit.columns if name != "predicted"]
        assert_frame_equal(held_out.filter(fold=fold).select(columns), refit.select(columns), abs_tol=1e-6)


def test_a_lazy_frame_is_fitted_batch_by_batch_in_one_pass(monkeypatch, rows):
    monkeypatch.setattr("tidynb.models.statistics.BATCH_BYTES", 200_000)
    big, seen = pl.concat([rows] * 200).sort("kind"), []
    source = big.lazy().map_batches(lambda batch: seen.append(batch.height) or batch, streamable=True)
    features = tn.multinomial("text"), "x", "colour", tn.kde("y"), tn.poisson("visits")
    assert_same(tn.naive_bayes(source, "kind", *features), tn.naive_bayes(big, "kind", *features), rows)
    assert sum(seen) == big.height


@given(tables(), st.sampled_from([(1, 2), (2, 3), (2, 70)]), st.sampled_from(["ngrams", "character_shingles"]))
def test_ngrams_counted_as_numbers_are_the_ngrams(frame, lengths, kind):
    tokenizer = tn.Tokenizer(kind, n_min=lengths[0], n=lengths[1], stopwords=["oak"] if kind == "ngrams" else None)
    found = tn.naive_bayes(frame, "y", tn.multinomial("t", tokenizer=tokenizer)).likelihoods().filter(pl.col("n") > 0)
    assert found[:, :3].rows() == tn.count(tn.unnest_tokens(frame, "term", "t", tokenizer), "y", "term").rows()


def test_terms_whose_hashes_collide_stay_apart(monkeypatch, rows, sk):
    monkeypatch.setattr("tidynb._engine.codes.FEW", 5)
    monkeypatch.setattr("tidynb._engine.codes._hashes", lambda terms, _: terms.str.len_bytes().to_numpy().astype(int))
    model = tn.naive_bayes(rows.head(64), "kind", tn.multinomial("text", alpha=0.5))
    assert_allclose(
        probabilities(model, rows.tail(16).with_columns(pl.col("text") + " zzz zzzzz")), sk["text"]["multinomial count"]
    )


@given(tables(), st.sampled_from(["multinomial", "bernoulli", "complement"]), st.sampled_from(["count", "tf_idf"]))
def test_text_lists_and_nested_counts_give_one_model(frame, family, weight):
    feature = getattr(tn, family)("t", weight="binary" if family == "bernoulli" else weight)
    frame = frame.select(pl.row_index("id"), "y", "t")
    counts = frame.pipe(tn.unnest_tokens, "word", "t").pipe(tn.count, "id", "word")
    nested = tn.nest_tokens(counts, "nested", "word", by="id", n="n", documents=frame)
    raw = tn.naive_bayes(frame, "y", feature)
    for column in [tn.Tokenizer().expr("t"), pl.when(pl.col("t").is_not_null()).then("nested")]:
        model = tn.naive_bayes(other := nested.with_columns(t=column), "y", feature)
        assert_frame_equal(model.tidy(), raw.tidy())
        assert_allclose(probabilities(model, other), probabilities(raw, frame))


@settings(max_examples=20)
@given(tables(), tables(), ANY, st.data())
def test_whole_weights_equal_repeated_rows(first, second, features, data):
    def weighted(part, fold):
        weights = [data.draw(st.integers(int(row < 2), 3)) for row in range(part.height)]
        return part.with_columns(w=pl.Series(weights), fold=fold)

    frame = pl.concat([weighted(first, 0), weighted(second, 1)])
    copies = np.repeat(np.arange(frame.height), frame["w"])
    assert_same(
        tn.naive_bayes(frame.lazy(), "y", *features, wt="w"), tn.naive_bayes(frame[copies], "y", *features), frame
    )
    assert_frame_equal(
        tn.cross_validate(frame, "y", *features, folds="fold", wt="w")[copies].drop("predicted"),
        tn.cross_validate(frame[copies], "y", *features, folds="fold").drop("predicted"),
        abs_tol=1e-6,
    )
