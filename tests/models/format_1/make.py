"""How the files in this folder were made. They record format 1, so they must never be made again."""

import json
from pathlib import Path

import polars as pl

import tidynb as tn

HERE = Path(__file__).parent
train = pl.DataFrame(json.loads((HERE.parents[1] / "expected" / "inputs.json").read_text())["rows"]).head(64)
features = {
    "multinomial": [tn.multinomial("text", alpha=0.5, tokenizer=tn.Tokenizer("ngrams", n=2, n_min=1))],
    "bernoulli": [tn.bernoulli("text", alpha=0.5, min_count=15)],
    "complement": [tn.complement("text", alpha=0.5, weight="tf_idf")],
    "gaussian_categorical": ["x", "y", "colour"],
    "poisson": ["x", tn.poisson("visits")],
    "kde": [tn.kde("y", adjust=2)],
}
models = {name: tn.naive_bayes(train, "kind", *each) for name, each in features.items()}
models["tuned"] = tn.tune(train, "kind", tn.multinomial("text"), grid={"alpha": [0.5]})
models["counts"] = tn.naive_bayes_from_counts(
    train.cast({"kind": pl.Enum(list("cba"))})
    .pipe(tn.unnest_tokens, "word", "text")
    .pipe(tn.count, "kind", "id", "word"),
    "kind",
    document="id",
    term="word",
    prior={"a": 0.25, "b": 0.25, "c": 0.5},
    tokenizer=tn.Tokenizer(stopwords=["the"], stem="porter", format="html"),
)
for name, model in models.items():
    if not (path := HERE / f"{name}.tidynb").exists():
        model.save(path)
