"""How the messy files were made, with the release that wrote format 1. They must never be made again."""

import json
from pathlib import Path

import polars as pl

import tidynb as tn

HERE = Path(__file__).parent
train = pl.DataFrame(json.loads((HERE / "messy.json").read_text(encoding="utf-8")))
features = {
    "words": tn.multinomial("text", tokenizer=tn.Tokenizer(stopwords=["the"])),
    "bigrams": tn.complement("text", tokenizer=tn.Tokenizer("ngrams", n=2, n_min=1, stopwords=["the"])),
    "bernoulli": tn.bernoulli("text"),
    "tf_idf": tn.multinomial("text", weight="tf_idf"),
    "pattern": tn.multinomial("text", tokenizer=tn.Tokenizer("regex", pattern=" ")),
}
for name, feature in features.items():
    if not (path := HERE / f"messy_{name}.tidynb").exists():
        tn.naive_bayes(train, "kind", feature).save(path)
