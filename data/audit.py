"""Report on the shipped stop lists and lexicons. Usage: python data/audit.py [folder of manual pages]

It prints the entries that can never equal a token, the words on whose sign the lexicons disagree, and each language's
commonest words that survive each list. The corpus is Debian's manpages-* packages, and for English the novels.
"""

import gzip
import sys
from pathlib import Path

import polars as pl

import tidynb as tn
from tidynb._core.shipped import shipped

FOLDERS = {"no": "nb", "pt": "pt_BR", "zh": "zh_CN"}
COMMONEST = 45


def not_tokens(words):
    table = pl.DataFrame({"word": words})
    return table.filter(tn.Tokenizer().expr("word") != pl.concat_list("word"))["word"].to_list()


def commonest(root, language):
    """Lines that pages share count once."""
    if language == "en":
        texts = tn.datasets.austen_books()["text"]
    else:
        pages = [page for page in (root / FOLDERS.get(language, language)).rglob("*.gz") if not page.is_symlink()]
        texts = pl.Series([gzip.decompress(page.read_bytes()).decode(errors="ignore") for page in pages], dtype=str)
        texts = texts.str.replace_all(r"(?m)^[.'].*\n|\\f[A-Z]|\\\(..|\\", "").str.split("\n").explode().unique()
    words = tn.unnest_tokens(texts.to_frame("text"), "word", "text", language=language)
    words = words if language == "en" else tn.anti_join(words, tn.get_stopwords("en"))
    return tn.count(words.filter(pl.col("word").str.contains(r"^\p{L}")), "word", sort=True).head(COMMONEST)


def main(root):
    for name in ["bing", "afinn"]:
        entries = not_tokens(tn.get_sentiments(name)["word"])
        others = [entry for entry in entries if not entry.replace("-", "").replace(" ", "").isalnum()]
        print(f"{name}: {len(entries) - len(others)} phrases and compounds. Others that aren't tokens: {others}")
    both = tn.get_sentiments("bing").join(tn.get_sentiments("afinn"), on="word")
    print("Signs differ:", both.filter((pl.col("sentiment") == "positive") != (pl.col("value") > 0)).rows())
    print(
        "Listed twice in bing:", tn.count(tn.get_sentiments("bing"), "word").filter(pl.col("n") > 1)["word"].to_list()
    )
    print("stop_words(), not tokens:", not_tokens(tn.stop_words()["word"]))
    for (language,), lists in shipped("stopword_lists").sort("language").group_by("language", maintain_order=True):
        common = commonest(root, language)
        for (source,), rows in lists.group_by("source", maintain_order=True):
            if wrong := not_tokens(rows["word"]):
                print(f"{language}, {source}, not tokens: {wrong}")
            if common.height:
                print(f"{language}, {source}, survive:", *tn.anti_join(common, rows)["word"])


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "/usr/share/man"))
