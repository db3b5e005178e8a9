"""Rebuild every file in tidynb/datasets/files from the package that it comes from. See README.md here."""

import importlib.resources
import os
import subprocess
import tempfile
from pathlib import Path

import polars as pl
from sklearn.datasets import load_digits, load_iris
from stop_lists import mended

HERE = Path(__file__).parent
FILES = HERE.parent / "tidynb" / "datasets" / "files"
WORD_LIST = Path(os.environ.get("TIDYNB_WORDS", "/usr/share/dict/american-english"))

# README.md states each of these corrections, as the licences ask.
NOT_POSITIVE = ["envious", "enviously", "enviousness"]
WRONG_SIGN = ["exasperated", "futile", "irresponsible", "ominous"]


def from_r():
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["Rscript", HERE / "export.R", folder], check=True)
        tables = {path.stem: pl.read_json(path) for path in Path(folder).glob("*.json")}
    books = pl.Enum(tables["austen_books"]["book"].unique(maintain_order=True))
    bing = tables["bing"].filter(~(pl.col("word").is_in(NOT_POSITIVE) & (pl.col("sentiment") == "positive")))
    return tables | {
        "austen_books": tables["austen_books"].cast({"book": books}),
        "stopword_lists": mended(tables["stopword_lists"]),
        "bing": bing,
    }


def from_scikit_learn():
    iris, digits = load_iris(), load_digits()
    measures = ["sepal_length", "sepal_width", "petal_length", "petal_width"]
    species = pl.Series(iris.target_names[iris.target], dtype=pl.Enum(iris.target_names.tolist()))
    pixels = pl.DataFrame(digits.data, schema=digits.feature_names).cast(pl.Int64)
    return {
        "iris": pl.DataFrame(iris.data, schema=measures).with_columns(species=species),
        "digits": pixels.with_columns(digit=digits.target),
    }


def from_afinn():
    folder = importlib.resources.files("afinn") / "data"
    (FILES / "afinn.LICENSE").write_bytes((folder / "LICENSE").read_bytes())
    scores = (folder / "AFINN-111.txt").read_bytes()
    schema = {"word": pl.String, "value": pl.Int64}
    table = pl.read_csv(scores, separator="\t", has_header=False, quote_char=None, schema=schema)
    value = pl.when(pl.col("word").is_in(WRONG_SIGN)).then(-pl.col("value")).otherwise("value")
    return {"afinn": table.with_columns(value=value)}


def from_debian():
    notice = WORD_LIST.parents[1] / "doc" / "wamerican" / "copyright"
    (FILES / "english_words.LICENSE").write_bytes(notice.read_bytes())
    words = pl.Series("word", WORD_LIST.read_text(encoding="utf-8").split())
    # Names and abbreviations would make a word of nearly every syllable.
    return {"english_words": words.filter(words.str.contains(r"^\p{Ll}+$")).sort().to_frame()}


if __name__ == "__main__":
    for name, table in (from_r() | from_scikit_learn() | from_afinn() | from_debian()).items():
        table.write_parquet(FILES / f"{name}.parquet", compression_level=19, statistics=False)
        print(f"{name}: {table.height:,} rows")
