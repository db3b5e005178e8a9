"""Many plans, many classes, many folds, and threads at the end of a program."""

import subprocess
import sys
import tracemalloc

import numpy as np
import polars as pl
import pytest
from helpers import training

import tidynb as tn


def python(code, *arguments):
    done = subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True, timeout=300)
    return done.stdout.split() or done.stderr


def peak_bytes(function):
    """Of numpy's arrays."""
    tracemalloc.start()
    try:
        function()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_more_plans_at_once_than_polars_has_blocking_threads(tmp_path):
    code = """
import sys, polars as pl, tidynb as tn
frames = [pl.LazyFrame({"y": ["a", "b"], "text": ["fig", f"oak {i}"]}) for i in range(550)]
counts = pl.collect_all([tn.count(tn.unnest_tokens(frame, "word", "text"), "word") for frame in frames])
model = tn.naive_bayes(frames[0], "y", tn.multinomial("text"))
pl.collect_all([model.augment(frame).sink_parquet(f"{sys.argv[1]}/{i}", lazy=True) for i, frame in enumerate(frames)])
print(sum(map(len, counts)), pl.read_parquet(f"{sys.argv[1]}/*").height)
"""
    assert python(code, tmp_path) == ["1650", "1100"]


def test_calls_after_the_main_thread_has_ended():
    code = """
import atexit, threading, tidynb as tn
def work():
    books = tn.datasets.austen_books()
    print(tn.unnest_tokens(books, "word", "text").height, tn.naive_bayes(books, "book", "text").predict(books).len())
atexit.register(work)
threading.Thread(target=lambda: (threading.main_thread().join(), work())).start()
"""
    assert python(code) == ["725055", "73422"] * 2


def test_families_are_inferred_from_all_the_rows(monkeypatch, rows):
    monkeypatch.setattr("tidynb.models.statistics.BATCH_BYTES", 3000)
    late = pl.concat([rows.with_columns(text=pl.lit(None, pl.String))] * 5 + [rows]).select("kind", "text")
    eager, lazy = tn.naive_bayes(late, "kind"), tn.naive_bayes(late.lazy(), "kind")
    assert (lazy.features[0].family, lazy.likelihoods().rows()) == ("multinomial", eager.likelihoods().rows())
    telltale = late.sort("kind").with_row_index("id")
    for frame in [telltale, telltale.lazy()]:
        with pytest.raises(ValueError, match="looks like an id"):
            tn.naive_bayes(frame, "kind")


def test_memory_is_linear_in_the_classes():
    def work(classes):
        frame = pl.DataFrame({"y": np.arange(3 * classes) % classes, "x": np.arange(3.0 * classes)})
        scored = tn.naive_bayes(frame, "y").augment(frame.head(200))
        assert scored.n_chunks() == 1
        return peak_bytes(lambda: tn.metrics(scored, "y"))

    assert work(4000) < 5 * work(1000)


def test_cross_validation_holds_one_fold_at_a_time():
    books = tn.datasets.austen_books().filter(pl.col("text") != "").gather_every(20)
    few, many = (peak_bytes(lambda n=n: tn.cross_validate(books, "book", "text", folds=n)) for n in (5, 200))
    assert many < 1.5 * few


def test_many_classes_by_many_categories():
    frame = pl.DataFrame({"y": np.arange(80_000) % 2000, "x": np.arange(80_000)})
    scored = tn.naive_bayes(frame, "y", tn.categorical("x")).augment({"x": 2007})
    assert (scored["predicted"][0], scored["prob_7"][0]) == (7, pytest.approx(2 / 2001))


def test_an_explanation_that_is_too_long_is_refused_at_once():
    model = tn.naive_bayes(pl.DataFrame({"y": np.arange(3000) % 1000, "x": np.arange(3000.0)}), "y")
    with pytest.raises(ValueError, match="120,000,000 rows, and the limit"):
        model.explain(pl.DataFrame({"x": np.zeros(60_000)}))


@pytest.mark.parametrize("rows", [1, 2000])
def test_zero_and_minus_zero_are_one_document(rows):
    counts = pl.DataFrame({"id": [0.0, -0.0] * rows, "word": ["a", "b"] * rows, "n": 1})
    assert tn.bind_freq(counts, "word", "id")["freq"][0] == 1 / (2 * rows)
    assert tn.cast_sparse(counts, "id", "word").matrix.shape == (1, 2)
    assert tn.nest_tokens(counts, "words", "word", by="id").height == 1


def test_a_read_only_file_is_not_replaced(tmp_path):
    (path := tmp_path / "model").write_text("mine")
    path.chmod(0o444)
    with pytest.raises(PermissionError, match="read-only"):
        tn.naive_bayes(training(A=[1], B=[2]), "y").save(path)
    assert path.read_text() == "mine"
