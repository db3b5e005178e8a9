"""Lazy results, whatever polars pushes down to them."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import tidynb as tn

ODD = pl.col(r"^\^a\$$")
STEPS = {
    "a filter on a kept column": lambda t, new: t.filter(kind="b"),
    "filters on both kinds": lambda t, new: t.filter(pl.col("kind") != "a").filter(pl.col(new) > "b", ODD % 2 == 0),
    "either of two conditions": lambda t, new: t.filter((pl.col("kind") == "a") | (pl.col(new) == "b")),
    "a filter on a column that is then dropped": lambda t, new: t.filter(pl.col(new) > "a", ODD > 9).select("kind"),
    "head": lambda t, new: t.head(33),
    "head, then a filter": lambda t, new: t.head(33).filter(kind="b"),
    "a filter, then a slice": lambda t, new: t.filter(kind="b").slice(3, 9),
    "no rows": lambda t, new: t.filter(kind="none"),
    "one kept column": lambda t, new: t.select(ODD),
    "no column": lambda t, new: t.select(pl.len()),
    "only a count": lambda t, new: tn.count(t),
    "only a row number": lambda t, new: t.with_row_index().select("index"),
    "a join with itself": lambda t, new: t.join(t.select(pl.len()), how="cross", maintain_order="left"),
}


@pytest.fixture(autouse=True)
def _small_pieces(monkeypatch):
    monkeypatch.setattr("tidynb.text.unnest.BATCH_BYTES", 500)
    monkeypatch.setattr("tidynb.models.statistics.BATCH_BYTES", 2000)


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize("verb", ["tokens", "tokens in place", "augment", "count"])
def test_a_lazy_result_can_be_narrowed(rows, verb, step):
    table = rows.select("kind", "text", pl.row_index("^a$"))
    function, new = {
        "tokens": (lambda t: tn.unnest_tokens(t, "word", "text"), "word"),
        "tokens in place": (lambda t: tn.unnest_tokens(t, "text", "text"), "text"),
        "augment": (lambda t: tn.naive_bayes(table, "kind", "text").augment(t), "predicted"),
        "count": (lambda t: tn.count(t, "kind", "text", "^a$"), "text"),
    }[verb]
    assert_frame_equal(STEPS[step](function(table.lazy()), new).collect(), STEPS[step](function(table), new))


def test_a_filter_does_not_see_the_rows_that_have_no_token():
    words = tn.unnest_tokens(pl.LazyFrame({"code": ["1", "n/a"], "text": ["fig", None]}), "word", "text")
    assert words.filter(pl.col("code").cast(pl.Int64) > 0).collect().rows() == [("1", "fig")]


@pytest.mark.parametrize("wanted", [pl.col("id") < 3, pl.col("id").is_in([0, 4, 9]), pl.col("id").is_between(4, 6)])
def test_only_the_rows_that_are_wanted_are_tokenized(wanted):
    seen = []

    def split(text):
        seen.append(text)
        return text.split()

    table = pl.LazyFrame({"id": range(5000), "text": "red fox"})
    words = tn.unnest_tokens(table, "word", "text", split)
    assert words.filter(wanted).filter(word="fox").collect().height == len(seen) == 3
    assert words.head(4).collect().height == 4
    assert len(seen) < 5000


@pytest.mark.parametrize("n", [3, None])
def test_the_worst_mistakes_are_kept_from_piece_to_piece(monkeypatch, scored, n):
    monkeypatch.setattr("tidynb.evaluate.mistakes._BATCH_BYTES", 200)
    assert_frame_equal(tn.mistakes(scored.lazy(), "kind", n=n).collect(), tn.mistakes(scored, "kind", n=n))
