import itertools
import pickle

import numpy as np
import polars as pl
import pytest
from helpers import tokens
from hypothesis import given
from hypothesis import strategies as st

import tidynb as tn
from tidynb.text.kinds.ngrams import count_ngrams


@pytest.mark.parametrize("call", range(13))
def test_options_give_the_tokens_of_r(r, call):
    passage = pl.DataFrame({"chapter": [1] * 8 + [2] * 13, "text": r["passage"]})
    found = tn.unnest_tokens(passage, "token", "text", **r["tokens"][call]["arguments"], normalize=False)
    assert found["token"].to_list() == r["tokens"][call]["tokens"]


def test_porter_stems_are_those_of_r(r):
    assert tokens(r["passage"], stem="porter") == r["porter"]
    assert pl.DataFrame({"w": tokens(r["passage"])}).select(tn.stem("w", "porter"))["w"].to_list() == r["porter"]


def test_short_and_null_texts_have_no_bigram():
    assert tokens(["hi", None, "red fox"], "ngrams", n=2) == ["red fox"]
    assert tokens(["hi", None, "red fox"], "ngrams", n=2, keep_empty=True) == [None, None, "red fox"]


def test_bigrams_span_rows_only_when_collapsed():
    frame = pl.DataFrame({"id": [1, 1, 1, 2, 1], "text": ["red fox", None, "blue hen", "old cat", "big dog"]})
    assert "fox blue" not in tn.unnest_tokens(frame, "pair", "text", "ngrams", n=2)["pair"]
    collapsed = tn.unnest_tokens(frame, "pair", "text", "ngrams", n=2, collapse="id")
    assert collapsed.rows() == [(1, "red fox"), (1, "fox blue"), (1, "blue hen"), (2, "old cat"), (1, "big dog")]
    assert tn.unnest_tokens(frame, "pair", "text", "ngrams", n=2, collapse=[]).shape == (7, 1)


def test_a_stop_word_leaves_a_gap():
    assert tokens("cup of tea", "ngrams", n=2, stopwords=["of"]) == []
    assert tokens("cup of hot tea", "ngrams", n=2, n_min=1, stopwords=["of"]) == ["cup", "hot", "hot tea", "tea"]
    assert tokens("cup of tea", "skip_ngrams", n=2, n_min=2, stopwords=["of"]) == ["cup tea"]


def test_stop_words_go_before_stemming():
    assert tokens("because very running", stopwords=tn.stop_words(), stem=True) == ["run"]


def test_stop_words_are_spelled_as_the_tokens_are():
    assert tokens("Don't stop", stopwords=["DON’T ", None]) == ["stop"]


@given(st.lists(st.text("abs", max_size=7), min_size=1, max_size=4), st.integers(1, 4), st.integers(0, 2), st.data())
def test_skip_grams_are_all_the_close_combinations(texts, n, k, data):
    n_min = data.draw(st.integers(1, n))
    runs = [
        " ".join(text[place] for place in places)
        for text in texts
        for places in sorted(
            (each for size in range(n_min, n + 1) for each in itertools.combinations(range(len(text)), size)),
            key=lambda places: (places[0], len(places)),
        )
        if all(gap <= k + 1 for gap in np.diff(places))
    ]
    found = tokens([" ".join(text) for text in texts], "skip_ngrams", n=n, n_min=n_min, k=k, stopwords=["s"])
    assert found == [run for run in runs if "s" not in run]
    assert count_ngrams(np.array([len(text) for text in texts]), n_min, n, k) == len(runs)


def test_too_many_skip_grams_are_refused_with_their_number():
    # Each of the 8 gaps is 1 to 11 long, 6 on average, so each of the 11**8 shapes fits in 1000 - 48 places.
    with pytest.raises(ValueError, match=f"{11**8 * 952:,} tokens.*100,000,000.*Lower `n` or `k`"):
        tokens("fig " * 1000, "skip_ngrams", n=9, n_min=9, k=10)
    assert tokens("a b", "skip_ngrams", n=30, k=30) == ["a", "a b", "b"]


def test_a_text_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr("tidynb.text.pipeline.MAX_TEXT_BYTES", 5)
    with pytest.raises(ValueError, match="'text' holds a text of 6 bytes"):
        tokens("a text")


def test_tweets():
    text = "RT @Cellar_9: #Pinot2012 rocks😀👨‍👩‍👧 (see https://t.co/AbC?x=1), me@example.com 🇫🇷 👍🏽!"
    assert tokens(text, "tweets") == [
        *["rt", "@cellar_9", "#pinot2012", "rocks", "😀", "👨‍👩‍👧", "see", "https://t.co/AbC?x=1"],
        *["me@example.com", "🇫🇷", "👍🏽"],
    ]
    assert tokens("#running running \ua66e", "tweets", stem=True) == ["#running", "run", "\ua66e"]


def test_html_is_parsed():
    html = "<style>p {}</style><p title='a > b'>Caf&eacute; <b>un</b>likely</p><p>one<br>two<!-- no --> 1 < 2"
    assert tokens(html, format="html") == ["café", "unlikely", "one", "two", "1", "2"]
    assert tokens(html, "paragraphs", format="html") == ["café unlikely", "one two 1 < 2"]


@pytest.mark.parametrize("kind", ["lines", "paragraphs", "sentences", "ptb", "regex"])
@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_line_ends_make_no_difference(kind, end):
    text = "It's\nthe first. Go on.\n\nThe second\n"
    assert tokens(text.replace("\n", end), kind) == tokens(text, kind)


def test_a_keycap_emoji_is_one_character():
    assert tokens("a #️⃣.", "characters") == ["a", "#️⃣"]
    assert tokens("a, b", "characters", strip_punct=False) == ["a", ",", "b"]


@pytest.mark.parametrize(
    ("pattern", "want"),
    [("[a-z]+", ["ann", "met", "bo"]), (r"[A-Z]\w+", ["ann", "bo"]), (r"(?<=met )(\w)+", ["bo"]), (r"\d*", [])],
)
def test_matches(pattern, want):
    assert tokens("Ann met Bo", "matches", pattern=pattern) == want


def test_a_pattern_sees_what_its_author_meant():
    assert tokens("Price 5", "matches", pattern=r"[a-z]+|\p{N}+") == ["price", "5"]
    assert tokens("don’t", "matches", pattern="[a-z’]+") == ["don't"]


def test_html_nested_past_the_limit_is_refused():
    with pytest.raises(ValueError, match="10,000 deep"):
        tokens("<div>" * 100_000, format="html")
    assert len(tokens("<p>a<br><b>b</b>" * 11_000, format="html")) == 22_000


def test_a_function():
    assert tokens(["A-b c", None], lambda text: text.split("-"), stopwords=["a"]) == ["b c"]
    with pytest.raises(TypeError, match="must return a list of strings"):
        tokens("a b", str.upper)


def test_a_tokenizer_is_a_value():
    tokenizer = tn.Tokenizer("ngrams", stopwords=["b", "a"], stem=True)
    same = tn.Tokenizer("ngrams", n=3, n_min=3, stopwords=pl.DataFrame({"w": ["a", "b", "a"]}), stem="english")
    assert {tokenizer, same, pickle.loads(pickle.dumps(tokenizer))} == {tokenizer}
    assert tokenizer != tn.Tokenizer("ngrams")
    with pytest.raises(AttributeError):
        tokenizer.n = 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"token": "word"}, "Did you mean 'words'"),
        ({"n": 2}, "`n` doesn't apply to token='words'"),
        ({"token": "lines", "stem": True}, "`stem` doesn't apply"),
        ({"token": "ngrams", "n": 2, "n_min": 3}, "`n_min` must be from 1 to 2"),
        ({"token": "ngrams", "n": 101}, "`n` must be from 1 to 100"),
        ({"token": "ngrams", "n": 2.5}, "whole number"),
        ({"token": "matches"}, "needs a `pattern`"),
        ({"token": "regex", "pattern": "("}, "not a regular expression"),
        ({"stopwords": "english"}, "get_stopwords"),
        ({"stem": "klingon"}, "`stem` can't be 'klingon'"),
        ({"format": "xml"}, "`format` can't be"),
        ({"to_lower": "no"}, "True or False"),
        ({"token": tn.Tokenizer(), "to_lower": True}, "has its own options"),
    ],
)
def test_wrong_options(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        tokens("a", **options)
