"""A user's count table, with a row per document and term, as the documents that a text family reads."""

import dataclasses

import numpy as np
import polars as pl

from tidynb._checks import listing
from tidynb._frames import Frame, as_polars, col, comparable, pull, require
from tidynb._labels import blank_as_null, check_label_type
from tidynb.models.families.categorical import as_terms
from tidynb.models.terms import Documents, tally
from tidynb.tables.cells import count_columns, identifiers


@dataclasses.dataclass(frozen=True)
class CountColumns:
    """What the columns of a count table are called."""

    document: str
    term: str
    n: str


class CountTable:
    def __init__(self, counts: Frame, names: CountColumns, label: str, documents: Frame | None) -> None:
        """`rows` gets a row per document: those of `documents`, or else the sorted ids and any labels."""
        table = as_polars(counts, "counts")
        term, document, n = count_columns(table, names.term, names.document, names.n)
        schema = table.collect_schema()
        check_label_type(names.term, schema[names.term])
        labels = [col(label).alias("label")] if label in schema and label != names.document else []
        cells = table.lazy().select(*labels, term=term, id=document, n=n).collect()

        self._labels = _labels_by_document(cells, label, names.document) if labels else None
        if documents is not None:
            self.rows = _listed(documents, names.document)
        elif self._labels is not None:
            self.rows = self._labels.rename({"id": names.document, "label": label})
        else:
            self.rows = cells["id"].unique().sort().to_frame(names.document)

        ids = pull(self.rows, names.document)
        self._id_type = comparable(names.document, cells["id"].dtype, names.document, ids.dtype)
        self._ids = ids.cast(self._id_type).to_frame("id").with_row_index("row")
        cells = cells.cast({"id": self._id_type}).join(self._ids, on="id", how="left", maintain_order="left")
        if cells["row"].has_nulls():
            lost = cells.filter(pl.col("row").is_null())["id"].unique().sort()
            raise ValueError(
                f"`documents` lacks {len(lost):,} of the {names.document!r} in `counts`: {listing(lost, most=5)}. "
                "Pass the table that they were counted from."
            )
        self._cells = cells.filter(pl.col("n") > 0)

    def labels(self, label: str, document: str) -> pl.Series:
        """Each document's label, from either table. Where both have one they must agree."""
        if self._labels is None:
            require(self.rows, label=label)
            return pull(self.rows, label)
        counted = self._ids.join(self._labels.cast({"id": self._id_type}), on="id", how="left", maintain_order="left")
        if label not in self.rows.columns:
            if len(counted) > len(self._labels):
                require(self.rows, documents=label)
            return counted["label"]
        ours, theirs = pull(self.rows, label), counted["label"]
        dtype = comparable(label, ours.dtype, label, theirs.dtype)
        if len(differing := counted["id"].filter(ours.cast(dtype) != theirs.cast(dtype))):
            raise ValueError(
                f"`counts` and `documents` disagree on the {label!r} of {document!r} {listing(differing, most=5)}."
            )
        return ours

    def documents(self) -> Documents:
        terms, rows, n = self._cells["term"], self._cells["row"].to_numpy(), self._cells["n"].cast(pl.Float64)
        terms = as_terms(terms) if terms.dtype.is_float() else terms.cast(pl.String)
        return Documents(*tally(terms, rows, len(self.rows), n.to_numpy()), np.ones(len(self.rows), np.bool_))


def _labels_by_document(cells: pl.DataFrame, label: str, document: str) -> pl.DataFrame:
    check_label_type(label, cells["label"].dtype)
    pairs = cells.lazy().select("id", "label").unique()
    found = pairs.with_columns(blank_as_null(pl.col("label"), cells["label"].dtype)).unique().sort("id").collect()
    if len(mixed := found["id"].filter(found["id"].is_duplicated()).unique().sort()):
        raise ValueError(
            f"A document must have one label, but {document!r} {listing(mixed, most=5)} has more than one {label!r}. "
            "Use an id that is unique across classes."
        )
    return found


def _listed(documents: Frame, document: str) -> pl.DataFrame:
    table = as_polars(documents, "documents")
    require(table, documents=document)
    rows = table.lazy().with_columns(identifiers(document)).collect()
    ids = pull(rows, document)
    if len(repeated := ids.filter(ids.is_duplicated()).unique().sort()):
        raise ValueError(
            f"`documents` must have one row per document, but repeats {document!r} {listing(repeated, most=5)}. "
            "Pass the distinct ids and labels."
        )
    return rows
