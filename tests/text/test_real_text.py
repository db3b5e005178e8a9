import io
import pickle

import polars as pl
import pytest
from helpers import tokens

import tidynb as tn
from tidynb._r_names import CALLS
from tidynb.text.options import OPTIONS


def written(frame):
    frame.write_ipc(file := io.BytesIO())
    frame.write_ipc_stream(file)
    frame.lazy().sink_ipc(file)
    return file.getvalue() + pickle.dumps(frame)


def notes(rows):
    names = ["zebedeesmithsonian" if row % 100 == 0 else "somebodyelsewhere" for row in range(rows)]
    return pl.DataFrame(
        {"text": [f"Patient {name} came.\nIt was extraordinarily bad, {i}" for i, name in enumerate(names)]}
    )


@pytest.mark.parametrize("rows", [1, 5, 2000])
@pytest.mark.parametrize("kind", [*OPTIONS, str.split])
def test_a_token_that_is_filtered_out_is_not_written(kind, rows, monkeypatch):
    monkeypatch.setattr("tidynb.text.pipeline.BLOCK_BYTES", 50_000)
    options = {"matches": {"pattern": r"\w+"}, "character_shingles": {"n": 15}}.get(kind, {})
    kept = ~pl.col("token").str.contains("z")
    for frame in [notes(rows), notes(rows).lazy()]:
        found = tn.unnest_tokens(frame, "token", "text", kind, **options)
        for result in [found.filter(kept), tn.count(found, "token").filter(kept)]:
            assert b"zebedee" not in written(result.lazy().collect())


def test_nor_is_it_written_from_any_other_table_of_tokens():
    frame, kept = notes(5), ~pl.any_horizontal(pl.col(pl.String).str.contains("zebedee"))
    words = tn.unnest_tokens(frame.with_row_index("id"), "word", "text")
    results = [
        tn.unnest_tokens(frame, "token", "text", stopwords=["zebedeesmithsonian"]),
        tn.unnest_tokens(frame, "token", "text", stem=True).filter(kept),
        tn.unnest_tokens(frame, ["a", "b"], "text", "ngrams").filter(kept),
        frame.select(tn.Tokenizer("ngrams").expr("text")).explode("text").filter(kept),
        tn.kwic(frame, "text", "came").filter(kept),
        frame.select(tn.Tokenizer(stopwords=["zebedeesmithsonian"]).expr("text")),
        tn.nest_tokens(words.filter(kept), "words", "word", by="id"),
        tn.nest_tokens(tn.count(words, "id", "word").filter(kept), "words", "word", by="id", n="n"),
    ]
    assert [b"zebedee" in written(result) for result in results] == [False] * 8


@pytest.mark.parametrize("fit", [tn.naive_bayes, tn.tune, tn.blend])
@pytest.mark.parametrize("rows", [10, 2000])
def test_a_pickled_model_holds_none_of_its_texts(fit, rows):
    feature = tn.multinomial("text", tokenizer=tn.Tokenizer(stem=True))
    assert b"came.\nit" not in pickle.dumps(fit(notes(rows).with_columns(y=pl.row_index() % 2), "y", feature))


@pytest.mark.parametrize(
    ("text", "want"),
    [
        (":( :-) <3 ;P great:D ^_^", [":(", ":-)", "<3", ";P", "great", ":D", "^_^"]),
        ("at 12:30, re:Play see:(a) p<3.5 x<30", ["at", "12", "30", "re:play", "see", "a", "p", "3.5", "x", "30"]),
        ("Jo.B@example.org, @jo@example.social", ["jo.b@example.org", "@jo@example.social"]),
        ("#a#b ＃天気 page#2", ["#a", "#b", "#天気", "page", "2"]),
        ("❤ ❤️", ["❤", "❤"]),
        ("a &amp; b &lt;3 it&#39;s www.a.org?x&copy=1", ["a", "b", "<3", "it's", "www.a.org?x&copy=1"]),
    ],
)
def test_tweets_keep_their_own_things_whole(text, want):
    assert tokens(text, "tweets") == want


def test_ngrams_of_tweets():
    assert tokens("so #happy :)", "tweets", n=2) == ["so #happy", "#happy :)"]
    assert tokens("so #happy 2", "tweets", n=2, n_min=1, strip_numeric=True) == ["so", "so #happy", "#happy"]


@pytest.mark.parametrize("kind", ["ngrams", "skip_ngrams"])
def test_numbers_and_punctuation_in_ngrams(kind):
    options = {"n": 2, "n_min": 2} | ({"k": 0} if kind == "skip_ngrams" else {})
    assert tokens("top 10 red wines", kind, strip_numeric=True, **options) == ["red wines"]
    assert tokens("no, thanks", kind, strip_punct=False, **options) == ["no ,", ", thanks"]


def test_ngrams_into_several_columns(convert):
    frame = pl.DataFrame({"text": ["cup of hot tea", None, "hi"], "id": [1, 2, 3]})
    found = tn.unnest_tokens(convert(frame), ["a", "b"], "text", "ngrams", stopwords=["of"], keep_empty=True)
    assert found.lazy().collect().rows() == [(1, "hot", "tea"), (2, None, None), (3, None, None)]
    assert tn.unnest_tokens(frame[2], ["text", "^b$"], "text", "ngrams", n_min=1).rows() == [("hi", None, 3)]
    with pytest.raises(ValueError, match=r"names 2 columns.*n=2"):
        tn.unnest_tokens(frame, ["a", "b"], "text", "ngrams", n=3)
    with pytest.raises(ValueError, match="overwrite the table's own 'id'"):
        tn.unnest_tokens(frame, ["a", "id"], "text", "ngrams")


@pytest.mark.parametrize(
    "html",
    [
        "<noscript>Enable JavaScript</noscript>hi",
        "<head><noscript><p>Enable</p></noscript></head><video>No video</video>hi",
        "<p hidden>a<b hidden>b</b></p><span style='color: red; display: none'>c</span>hi",
        "<body hidden>hi",
        "<svg>" + "<path d='M0'/>" * 10_001 + "</svg>hi",
        "<path/>" * 10_001 + "hi",
    ],
    ids=range(6),
)
def test_html_gives_what_a_browser_shows(html):
    assert tokens(html, format="html") == ["hi"]


@pytest.mark.parametrize("piece", ["<div>a</b>", "<span><div></span></div>", "<div/>", "<ul><li>"])
def test_html_that_never_closes_is_refused(piece):
    with pytest.raises(ValueError, match="10,000 deep"):
        tokens(piece * 100_000, format="html")


@pytest.mark.parametrize(
    ("text", "want"),
    [
        ("the govern-\nment is well-\r\n known", "the government is well-known"),
        ("data-\ndriven in-\nforma-\ntion, some-\nthing", "data-driven information, something"),
        ("Anglo-\nSaxon GOVERN-\nMENT eﬃ-\ncient", "Anglo-Saxon GOVERNMENT efficient"),
        ("a re-form, to re-\nform", "a re-form, to re-form"),
        ("tokenwise, token-\nwise", "tokenwise, tokenwise"),
        ("well\u00ad\nknown 1990-\n1995 a -\nb", "wellknown 1990- 1995 a - b"),
    ],
)
def test_words_that_a_line_end_broke(text, want):
    assert tokens([None, text, "x"], "paragraphs", dehyphenate=True, to_lower=False) == [want, "x"]


def test_broken_words_across_rows_and_in_other_languages():
    lines = pl.DataFrame({"text": ["die Regie-", "rung"]})
    found = tn.unnest_tokens(lines, "word", "text", collapse=[], dehyphenate=True, language="de")
    assert found["word"].to_list() == ["die", "regierung"]


def test_a_users_word_list_is_normalized_as_tokens_are(convert):
    words = tn.unnest_tokens(pl.DataFrame({"text": ["don’t spill wine"]}), "word", "text")
    listed = pl.DataFrame({"word": ["don’t", "\ufeffwine "]})
    assert tn.anti_join(words, convert(listed))["word"].to_list() == ["spill"]
    assert tn.anti_join(listed, listed).is_empty()
    assert tokens("don't spill wine", stopwords=listed) == ["spill"]


def test_capitals_in_a_word_list_are_pointed_out(convert):
    words, listed = pl.DataFrame({"word": ["acme", "nasa", "fig"]}), pl.DataFrame({"word": ["NASA", "Acme", "Zed"]})
    with pytest.warns(UserWarning, match=r"'Acme', 'NASA' in `other` removed nothing.*to_lowercase"):
        assert tn.anti_join(convert(words), listed).lazy().collect().equals(words)
    assert tn.anti_join(pl.DataFrame({"word": ["Acme", "acme"]}), listed)["word"].to_list() == ["acme"]


@pytest.mark.parametrize(
    ("name", "ours"),
    [("slice_max", "tn.top_n"), ("cast_dtm", "tn.cast_sparse"), ("unnest_ngrams", '"ngrams"'), ("kwik", "tn.kwic")],
)
def test_a_name_from_r_points_to_ours(name, ours):
    with pytest.raises(AttributeError, match=ours):
        getattr(tn, name)
    assert set(" ".join(CALLS).split()).isdisjoint(dir(tn))


def test_habits_from_r_get_the_call_to_write():
    words = pl.DataFrame({"word": ["a"]})
    for call in [lambda: tn.anti_join(words, tn.stop_words), lambda: tn.Tokenizer(stopwords=tn.stop_words)]:
        with pytest.raises(TypeError, match=r"Call it: tn.stop_words\(\)"):
            call()
    for frame in [words.group_by("word"), words.lazy().group_by("word"), words.to_pandas().groupby("word")]:
        with pytest.raises(TypeError, match=r"group_by.*by='book'"):
            tn.count(frame, "word")
