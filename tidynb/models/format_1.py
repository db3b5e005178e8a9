"""The migration of a saved model from format 1 to format 2."""

import dataclasses
from typing import Any

import polars as pl

from tidynb.text.options import as_tokens
from tidynb.text.pipeline import members
from tidynb.text.tokenizer import Tokenizer


def upgraded(about: dict[str, Any], tables: dict[str, pl.DataFrame]) -> tuple[dict[str, Any], dict[str, pl.DataFrame]]:
    if about["count_columns"]:
        about["count_columns"]["document"] = [about["count_columns"]["document"]]
    if old := about["calibration"]:
        features, temperature = len(about["features"]), [old["temperature"], old["exponent"]]
        neutral = {"weights": [1] * features, "exponents": [0] * features, "intercepts": [0] * len(tables["classes"])}
        about["calibration"] = neutral | {"temperature": temperature}
    about["held_out_accuracy"] = tables["tuning"]["accuracy"][0] if "tuning" in tables else None
    for place, feature in enumerate(about["features"]):
        if "tokenizer" not in feature:
            continue
        # The row of a class whose term was null counted its documents.
        table, n = tables[name := f"feature-{place}"], pl.col("n")
        cells, documents = table.drop_nulls("term"), table.filter(pl.col("term").is_null()).select("label", "n")
        if feature["tokenizer"] and feature["tokenizer"]["normalize"]:
            cells = _respelled(cells, Tokenizer(**feature["tokenizer"]))
        # Two spellings of a term may have shared a document.
        if feature["weight"] == "binary":
            cells = cells.with_columns(n.clip(None, pl.col("label").replace_strict(*documents, default=0.0)))
        if "docs" in cells:
            cells = cells.with_columns(pl.col("docs").sum().over("term").clip(None, documents["n"].sum()))
        tables[name], tables[f"{name}-documents"] = cells, documents
    return about, tables


def _respelled(cells: pl.DataFrame, tokenizer: Tokenizer) -> pl.DataFrame:
    """Its tokens were normalized less. Each term becomes what it would be now, which may be none or several."""
    old = cells["term"].unique()
    new = as_tokens(old, True, tokenizer.to_lower, tokenizer.language).str.replace_all(r"\s+", " ")
    is_changed = new != old.str.strip_chars().str.replace_all(r"\s+", " ")
    if tokenizer.token in ("words", "ngrams", "skip_ngrams") and tokenizer.ngram_delim in (None, " "):
        is_changed |= old.str.contains("'") & (tokenizer.language is not None)
        lists = members(old.filter(is_changed), dataclasses.replace(tokenizer, format="text")).to_lists()
        # An n-gram that now holds a stop word is a null, and is dropped.
        new = lists.list.join(" ", ignore_nulls=False) if tokenizer.n else lists
    else:
        new = new.filter(is_changed)
    changes = pl.DataFrame({"term": old.filter(is_changed), "new": new}).with_columns(new=pl.concat_list("new"))
    cells = cells.join(changes, "term", "left").with_columns(term=pl.coalesce("new", pl.concat_list("term")))
    return cells.drop("new").explode("term").filter(pl.col("term") != "").group_by("label", "term").sum()
