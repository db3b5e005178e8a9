"""Print the peak memory and time of streaming jobs on 200 MB and 2 GB of text. It needs Linux and 4 GB of disk."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import polars as pl
from corpora import growing, newsgroups
from job import megabytes

import tidynb as tn

BIGRAMS = tn.multinomial("text", tokenizer=tn.Tokenizer("ngrams", n=2, n_min=1))


def count(rows):
    words = rows.pipe(tn.unnest_tokens, "word", "text").pipe(tn.anti_join, tn.stop_words())
    return words.pipe(tn.count, "group", "word").collect()


def augment(rows):
    tn.naive_bayes(rows.head(20_000), "group", "text").augment(rows).sink_parquet("scored.parquet")


JOBS = {
    "count by class and word": count,
    "fit, multinomial": lambda rows: tn.naive_bayes(rows, "group", tn.multinomial("text")),
    "fit, Bernoulli": lambda rows: tn.naive_bayes(rows, "group", tn.bernoulli("text")),
    "fit, text and columns": lambda rows: tn.naive_bayes(rows, "group", "text", "size", tn.categorical("part")),
    "augment to Parquet": augment,
    "fit, 1,000 classes": lambda rows: tn.naive_bayes(rows.with_columns(pl.col("id") % 1000), "id", "text"),
    "fit, bigrams that keep growing": lambda rows: tn.naive_bayes(rows, "group", BIGRAMS),
}
IN_EVERY_FILE = ["count by class and word", "fit, multinomial", "augment to Parquet"]
FILES = {"parquet": "Parquet", "csv": "CSV", "default": "Parquet, default row groups", "growing": "Growing"}


def measure(job, path):
    start = time.perf_counter()
    JOBS[job](pl.scan_csv(path) if path.endswith("csv") else pl.scan_parquet(path))
    print(f"{megabytes('VmHWM'):,.0f} MB, {time.perf_counter() - start:.1f} s")


def main(folder):
    posts = newsgroups().with_columns(size=pl.col("text").str.len_bytes(), part=pl.col("id") % 3).lazy()
    for size, times, parts in ("small", 6, 1), ("large", 56, 4):
        pl.concat([posts] * times).sink_parquet(folder / f"{size}.parquet", row_group_size=10_000)
        pl.concat([posts] * times).sink_parquet(folder / f"{size}.default")
        pl.concat([posts] * times).sink_csv(folder / f"{size}.csv")
        pl.concat(growing(seed=seed) for seed in range(parts)).write_parquet(
            folder / f"{size}.growing", row_group_size=10_000
        )
    print("| Job | File | Small | Large |\n|---|---|--:|--:|")
    for job in JOBS:
        kinds = ["growing"] if "growing" in job else ["parquet", "csv", "default"][: 3 if job in IN_EVERY_FILE else 1]
        for kind in kinds:
            commands = (
                [sys.executable, Path(__file__).absolute(), job, f"{size}.{kind}"] for size in ("small", "large")
            )
            cells = [subprocess.check_output(command, cwd=folder, text=True).strip() for command in commands]
            print(f"| {job} | {FILES[kind]} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        measure(*sys.argv[1:])
    else:
        with tempfile.TemporaryDirectory() as scratch:
            main(Path(scratch))
