"""Print the table of docs/evaluation.md: what `tune` gains on two test sets."""

import os
from pathlib import Path

import polars as pl

import tidynb as tn

wine = tn.datasets.pinot().join(
    pl.read_csv(Path(__file__).parents[1] / "tests/expected/pinot_split.csv"), on="id", maintain_order="left"
)
posts = pl.read_parquet(Path(os.environ["TIDYNB_DATA"]) / "newsgroups.parquet").rename({"split": "set"})
for name, rows, label, text in (
    ("Wine reviews", wine, "province", "description"),
    ("Newsgroups", posts, "group", "text"),
):
    for fit in tn.naive_bayes, tn.tune:
        scored = fit(rows.filter(set="train"), label, text).augment(rows.filter(set="test"))
        found = tn.metrics(scored, label).select("accuracy", "kappa", "macro_f1", "log_loss").row(0)
        print(f"| {name} | `{fit.__name__}` | {' | '.join(f'{each:.3f}' for each in found)} |")
