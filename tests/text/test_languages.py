import polars as pl
import pytest
import Stemmer
from helpers import tokens

import tidynb as tn
from tidynb._core.shipped import shipped


@pytest.mark.parametrize(
    ("language", "text", "want"),
    [
        ("fr", "L’école d'art qu'il aime jusqu'à aujourd'hui", ["école", "art", "aime", "aujourd'hui"]),
        ("Italian", "L'amico dell’arte c'è, un'isola di O'Neill", ["amico", "arte", "isola", "o'neill"]),
        ("ca", "L'escola d’art, porta'l", ["escola", "art", "porta"]),
        ("el", "της ΕΊΝΑΙ από την Αθήνα", ["αθηνα"]),
    ],
)
def test_a_languages_stop_words_are_removed(language, text, want):
    stop = tn.get_stopwords(language, "snowball" if language in ("fr", "Italian") else "stopwords-iso")
    assert tokens(text, language=language, stopwords=stop) == want
    words = tn.unnest_tokens(pl.DataFrame({"text": [text]}), "word", "text", language=language)
    assert tn.anti_join(words, stop)["word"].to_list() == want


@pytest.mark.parametrize(
    ("language", "text", "want"),
    [
        ("de", "GROSS groß GROẞ", "gross"),
        ("greek", "ΑΘΗΝΑ Αθήνα Ἀθῆνα", "αθηνα"),
        ("el", "ΟΔΟΣ οδός", "οδος"),
        ("tr", "IŞIK ışık", "ışık"),
        ("tr", "İZMİR İzmir", "izmir"),
        ("ar", "كَتَبَ كتب كـتـب", "كتب"),
        ("he", "שָׁלוֹם שלום", "שלום"),
        ("fa", "كتاب کتاب", "کتاب"),
        ("ro-RO", "și şi", "și"),
        ("ru", "ещё еще еще\u0301", "еще"),
    ],
)
@pytest.mark.parametrize("kind", ["words", "regex", "tweets", "ptb"])
def test_one_term_given_the_language(language, text, want, kind):
    assert set(tokens(text, kind, language=language)) == {want}


def test_a_stemmer_implies_its_language_and_a_language_its_stemmer():
    assert tokens("IŞIK", stem="turkish") == Stemmer.Stemmer("turkish").stemWords(["ışık"])
    assert tn.Tokenizer(stem="de") == tn.Tokenizer(stem="German") == tn.Tokenizer(stem=True, language="de")
    assert tn.Tokenizer(stem="de", normalize=False).language is None
    assert pl.select(tn.stem(pl.lit("häuser"), "de")).item() == "haus"


@pytest.mark.parametrize("stemmer", Stemmer.algorithms())
def test_every_stemmer_can_be_named(stemmer):
    assert tn.Tokenizer(stem=stemmer).stem == stemmer


def test_a_language_that_is_unknown_or_lacks_something():
    with pytest.raises(ValueError, match="Did you mean 'french'"):
        tn.Tokenizer(language="frensh")
    with pytest.raises(ValueError, match="no stemmer for Hebrew"):
        tn.Tokenizer(language="he", stem=True)


@pytest.mark.parametrize(
    ("language", "sentences"),
    [
        (None, ["Mr. Hale met Dr. Wu (Fig. 2).", "They left."]),
        (None, ["She said no.", "He left."]),
        (None, ["J. K. Rowling and I. M. Pei met J. A. Smith.", "So did I.", "Ann took vitamin C.", "It helped."]),
        (None, ["The U.S. Army left the U.S.", "Then St. Paul lived on Elm St.", "He saw No. 5, e.g. Chanel."]),
        (None, ["It took 5 ms.", "Then MR. HALE came."]),
        ("de", ["Am 3. Oktober kam z. B. Hr. Weiß bzw. Dr. Roth.", "Es waren 3.", "Sie gingen."]),
        ("fr", ["M. Dupont voit MM. Roy et Blanc, p. 12.", "Il part."]),
        ("es", ["La Sra. Ruiz vive en EE. UU. con el Sr. Gil.", "Ella lee."]),
        ("it", ["Il dott. Rossi e l'avv. Bianchi.", "Basta."]),
        ("pt", ["A Dra. Lima chegou.", "Ela saiu."]),
        ("nl", ["Dhr. Jansen en mevr. De Wit.", "Zij gaan."]),
        ("ru", ["А. С. Пушкин жил на ул. Мойки.", "Он писал."]),
    ],
)
def test_an_abbreviation_ends_no_sentence(language, sentences):
    assert tokens(" ".join(sentences), "sentences", language=language, to_lower=False) == sentences


def test_an_abbreviation_joins_no_rows_and_r_knows_none():
    assert tokens(["Ask Mr.", "Hale"], "sentences") == ["ask mr.", "hale"]
    assert tokens("Mr. Hale", "sentences", normalize=False) == ["mr.", "hale"]


def test_no_sentence_of_a_novel_ends_in_a_title():
    found = tn.unnest_tokens(tn.datasets.austen_books(), "text", "text", "sentences", collapse="book")
    assert not found["text"].str.contains(r"\b(?:mr|mrs|dr)\.$").any()


def test_every_stop_word_is_a_token():
    words = pl.concat([shipped("stopword_lists").select("word"), tn.stop_words().select("word")])
    assert words.filter(tn.Tokenizer().expr("word") != pl.concat_list("word"))["word"].to_list() == []
    assert not words["word"].str.contains(r"ð[^a-z]|ã[^a-zs]|[þø]j|[\u2500-\u257f]").any()


@pytest.mark.parametrize(
    ("language", "text"),
    [("el", "της είναι από"), ("ro", "și şi"), ("de", "dass daß"), ("uk", "від і"), ("polish", "się"), ("ur", "ہے کا")],
)
def test_the_commonest_words_are_on_each_list(language, text):
    sources = shipped("stopword_lists").filter(language=tn.Tokenizer(language=language).language)["source"].unique()
    assert [tokens(text, stopwords=tn.get_stopwords(language, source)) for source in sources] == [[]] * len(sources)


def test_the_lexicons_signs_are_corrected():
    afinn = dict(tn.get_sentiments("afinn").rows())
    assert [afinn[word] for word in ["ominous", "futile", "irresponsible", "exasperated"]] == [-3, -2, -2, -2]
    bing = tn.get_sentiments("bing")
    assert bing.filter(word="envious")["sentiment"].to_list() == ["negative"]
    assert bing["word"].is_unique().all()
