"""Where is a Pinot Noir from? First the words of its review, then its price, score and year."""

import polars as pl

import tidynb as tn

wine = tn.datasets.pinot()
word = pl.col("word")

# The words of each review
words = wine.pipe(tn.unnest_tokens, "word", "description").pipe(tn.anti_join, tn.stop_words())
counts = (
    words.filter(~word.is_in(["wine", "pinot"]))
    .pipe(tn.count, "id", "word")
    .pipe(tn.bind_freq, "word", "id")
    .join(wine.select("id", "province"), on="id", maintain_order="left")
)
reviews_with = counts.pipe(tn.count, "word", sort=True)
print(reviews_with.head(10))
tn.plot_top_words(counts, by="province").save("pinot_top_words.png", verbose=False)

# Oregon against California, on the common words that describe a wine
jargon = ["wine", "pinot", "drink", "noir", "vineyard", "palate", "notes", "flavors", "bottling", "bottle", "finish"]
common = words.filter(
    word.str.len_chars() >= 4, word.str.contains("[a-z]"), pl.len().over("word") > 400, ~word.is_in(jargon)
).pipe(tn.count, "province", "word")
tn.plot_word_comparison(common, "province", "Oregon", "California").save("pinot_comparison.png", verbose=False)
difference = tn.plot_word_difference(common, "province", "Oregon", "California")
difference.save("pinot_difference.png", verbose=False)

# Three flags from the review, and three bins from the numbers
flags, bins = ["cherry", "chocolate", "earth"], ["score", "cost", "age"]
wine = wine.with_columns(
    **{flag: pl.col("description").str.contains(flag) for flag in flags},
    score=pl.col("points").bin_intervals([90, 96], labels=["low", "med", "high"]),
    cost=pl.col("price").bin_intervals([16, 41], labels=["low", "med", "high"]),
    age=pl.col("year").bin_intervals([2005, 2011], labels=["old", "recent", "current"]),
)
oregon_given_cherry = tn.conditional_probability(wine, pl.col("province") == "Oregon", given="cherry")
print(f"P(Oregon | cherry) = {oregon_given_cherry:.4f}")

# Some reviews appear twice. In caret's usual split 224 test reviews repeat a training text, which flatters a model of
# the text. `group=` keeps the copies on one side.
train, test = tn.partition(wine, "province", p=0.8, group="description")
candidates = {
    "flags and bins": [*flags, *bins],
    "flags and Gaussians": [*flags, "points", "price", "year"],
    "flags and kernels": [*flags, tn.kde("points", "price", "year")],
    "text": ["description"],
}
models = {name: tn.naive_bayes(train, "province", features) for name, features in candidates.items()}
models["text, tuned"] = tn.tune(train, "province", "description", group="description")

# A Kappa near 0.5 is the usual classroom goal. The columns fall short of it, and the text goes far beyond.
scored = pl.concat(model.augment(test).with_columns(model=pl.lit(name)) for name, model in models.items())
results = tn.metrics(scored, "province", by="model").select("model", "accuracy", "kappa", "log_loss").sort("kappa")
print(results)
