import hashlib

import polars as pl
import pytest
import regex
from helpers import tokens
from hypothesis import given
from hypothesis import strategies as st
from icu4py.breakers import CharacterBreaker, WordBreaker

import tidynb as tn

AS_WRITTEN = {"to_lower": False, "normalize": False}
# Every word-break class, in one, two, three and four bytes.
MIXED = "aZ19_ .,:;'\"-\n\r\té’·٣бאकि\u0301\u00ad\u200d\u200b\u00a0\u202f中文のカー한กั😀🇫🇷\ufe0f𝐀，"
TEXTS = st.lists(st.text(MIXED, max_size=12), min_size=30, max_size=30)


def by_text(texts, tokenizer):
    return pl.DataFrame({"text": texts}).select(tokenizer.expr("text"))["text"].to_list()


@pytest.mark.parametrize("call", range(14))
def test_tokens_are_those_of_r(expected, call):
    frozen = expected("tokens.json")
    tokenizer = tn.Tokenizer(**frozen["calls"][call]["arguments"], normalize=False)
    assert by_text(frozen["texts"], tokenizer) == frozen["calls"][call]["tokens"]
    assert [tokens(text, tokenizer) for text in frozen["texts"]] == frozen["calls"][call]["tokens"]


@pytest.mark.parametrize("kind", ["words", "ngrams", "sentences"])
@pytest.mark.parametrize("name", ["pinot", "sms", "newsgroups"])
def test_whole_corpora_have_the_digests_of_r(request, corpus, expected, name, kind):
    if name == "sms":
        corpus("sms.tsv")
        texts = tn.datasets.sms_spam()["msg"]
    else:
        texts = request.getfixturevalue({"pinot": "wine"}.get(name, name))[:, 5 if name == "pinot" else 3]
    tokenizer = tn.Tokenizer(kind, n=2 if kind == "ngrams" else None, normalize=False)
    found = tn.unnest_tokens(texts.to_frame("text"), "token", "text", tokenizer)["token"]
    digest = hashlib.sha256((found.str.join("\n").item() + "\n").encode()).hexdigest()
    want = expected("token_digests.csv").filter(corpus=name, token=kind)
    assert (len(found), found.n_unique(), digest) == want.select("tokens", "distinct", "sha256").row(0)


@given(TEXTS)
def test_words_are_those_of_icu(texts):
    def is_word(segment):
        return regex.search(r"[\p{L}\p{Nd}]", segment) or len(regex.findall("[_\u202f]", segment)) > 1

    want = [[segment for segment in WordBreaker(text, "en_US") if is_word(segment)] for text in texts]
    assert by_text(texts, tn.Tokenizer(**AS_WRITTEN)) == want


@given(TEXTS)
def test_words_with_punctuation_are_those_of_icu(texts):
    want = [[each for each in WordBreaker(text, "en_US") if not regex.search(r"\s", each)] for text in texts]
    assert by_text(texts, tn.Tokenizer(strip_punct=False, **AS_WRITTEN)) == want


@given(TEXTS)
def test_characters_are_those_of_icu(texts):
    tokenizer = tn.Tokenizer("characters", strip_non_alphanum=False, **AS_WRITTEN)
    assert by_text(texts, tokenizer) == [list(CharacterBreaker(text, "en_US")) for text in texts]


def test_only_text_that_needs_icu_reaches_it(monkeypatch):
    seen = []
    monkeypatch.setattr("tidynb.text.kinds.words.WordBreaker", lambda *args: seen.append(args[0]) or WordBreaker(*args))
    assert tokens("Rosé булок किताब 東京 wine") == ["rosé", "булок", "किताब", "東京", "wine"]
    assert seen == [" 東京"]


def test_words_of_every_length_survive():
    want = ["x" * size for size in range(1, 40)] + ["é" * size for size in range(1, 20)]
    assert tokens(" ".join(want)) == want


def test_a_curly_apostrophe_is_still_a_stop_word():
    frame = pl.DataFrame({"text": ["We don’t bake, we don't fry"]})
    assert tn.anti_join(tn.unnest_tokens(frame, "word", "text"), tn.stop_words())["word"].to_list() == ["bake", "fry"]


def test_composed_and_decomposed_accents_are_one_term():
    assert tokens("café cafe\u0301 किताब पानी") == ["café", "café", "किताब", "पानी"]


def test_a_narrow_space_loses_no_word():
    assert tokens("10\u202f000 euros", strip_punct=False) == ["10\u202f000", "euros"]


@pytest.mark.parametrize("kind", ["words", "characters", "sentences", "tweets", "ptb"])
@pytest.mark.parametrize("piece", ["x", "\u0301"])
def test_a_million_characters_without_a_space(kind, piece):
    assert "".join(tokens("x" + piece * 1_000_000, kind)) == "x" + piece * 1_000_000
