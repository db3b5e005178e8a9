"""Stop words and sentiment lexicons. All work offline."""

from typing import Literal

import polars as pl

from tidynb._checks import check_choice
from tidynb._shipped import shipped
from tidynb.text.cleaning import normalized

# So that one name serves `stem=` and `get_stopwords`.
_CODES = {
    "arabic": "ar", "chinese": "zh", "danish": "da", "dutch": "nl", "english": "en", "finnish": "fi",
    "french": "fr", "german": "de", "greek": "el", "hindi": "hi", "hungarian": "hu", "italian": "it",
    "japanese": "ja", "korean": "ko", "norwegian": "no", "portuguese": "pt", "romanian": "ro",
    "russian": "ru", "spanish": "es", "swedish": "sv", "turkish": "tr",
}  # fmt: skip
_NOT_SHIPPED = {"nrc": "NRC Emotion Lexicon", "loughran": "Loughran-McDonald dictionary"}


def stop_words() -> pl.DataFrame:
    """tidytext's English stop words: `word` and `lexicon` (SMART, snowball or onix).

    A word has a row for each lexicon that lists it.

    Examples
    --------
    >>> tn.stop_words().pipe(tn.count, "lexicon")
    shape: (3, 2)
    ┌──────────┬─────┐
    │ lexicon  ┆ n   │
    │ ---      ┆ --- │
    │ str      ┆ i64 │
    ╞══════════╪═════╡
    │ SMART    ┆ 571 │
    │ onix     ┆ 404 │
    │ snowball ┆ 174 │
    └──────────┴─────┘
    """
    return shipped("stop_words")


def get_stopwords(
    language: str = "en", source: Literal["snowball", "smart", "stopwords-iso", "nltk"] = "snowball"
) -> pl.DataFrame:
    """One language's stop words: `word` and `lexicon`.

    Parameters
    ----------
    language
        A two-letter code such as "de", or the English name of a widely used language.
    source
        "snowball" has 15 languages, "nltk" 23 and "stopwords-iso" 57. "smart" has English only.

    Examples
    --------
    >>> tn.get_stopwords("de").head(2)
    shape: (2, 2)
    ┌──────┬──────────┐
    │ word ┆ lexicon  │
    │ ---  ┆ ---      │
    │ str  ┆ str      │
    ╞══════╪══════════╡
    │ aber ┆ snowball │
    │ alle ┆ snowball │
    └──────┴──────────┘
    """
    lists = shipped("stopword_lists")
    check_choice("source", source, lists["source"].unique(maintain_order=True).to_list())
    code = _CODES.get(str(language).lower(), str(language).lower())
    # R's stopwords package files Snowball's Irish under "ir".
    code = "ir" if (code, source) == ("ga", "snowball") else code
    sources = lists.filter(language=code)["source"].unique(maintain_order=True).to_list()
    if sources and source not in sources:
        raise ValueError(f"source={source!r} has no stop words for {language!r}. Pass source={sources[0]!r}.")
    check_choice("language", code, lists.filter(source=source)["language"].unique().sort().to_list())
    chosen = lists.filter(source=source, language=code)
    # Spelled as tokens are by default, or a join would miss some Hindi, Persian and Greek words.
    return chosen.select(word=normalized(chosen["word"]), lexicon="source")


def get_sentiments(lexicon: Literal["bing", "afinn"] = "bing") -> pl.DataFrame:
    """An English sentiment lexicon, to join to a table of words.

    "bing" (Hu and Liu, 2004) has `word` and `sentiment`, positive or negative. "afinn" (Nielsen, 2011) has
    `word` and `value`, from -5 to 5.

    Examples
    --------
    >>> words = pl.DataFrame({"word": ["bitter", "plum", "superb"]})
    >>> words.join(tn.get_sentiments("afinn"), on="word", maintain_order="left")
    shape: (2, 2)
    ┌────────┬───────┐
    │ word   ┆ value │
    │ ---    ┆ ---   │
    │ str    ┆ i64   │
    ╞════════╪═══════╡
    │ bitter ┆ -2    │
    │ superb ┆ 5     │
    └────────┴───────┘
    """
    name = str(lexicon).lower()
    if name in _NOT_SHIPPED:
        raise ValueError(
            f"The {_NOT_SHIPPED[name]} isn't shipped, because its licence doesn't allow free redistribution. "
            "Get a copy from its authors, read it into a table with `word` (in lower case) and `sentiment`, and "
            f"join it: words.join(pl.read_csv('{name}.csv'), on='word', maintain_order='left')."
        )
    check_choice("lexicon", name, ["bing", "afinn"])
    return shipped(name)
