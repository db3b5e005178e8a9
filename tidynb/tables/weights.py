"""Weights of terms in documents, bound to a count table as new columns."""

from collections.abc import Callable
from typing import Literal, TypeAlias, cast

import numpy as np
import polars as pl

from tidynb._checks import check_choice, check_flag, check_number, check_whole
from tidynb._frames import F, Foreign, Frame, as_polars, require, require_free
from tidynb._streaming import at_once
from tidynb.tables.cells import Array, Cells, count_columns, identifiers

Documents: TypeAlias = int | Frame | None


def bind_freq(frame: F | Foreign, term: str, document: str, n: str = "n") -> F:
    """Add `freq`, the row's share of its document; `total`, the term's count; and `docs`, its documents.

    Examples
    --------
    >>> counts = pl.DataFrame({"id": [1, 1, 2], "word": ["fig", "plum", "fig"], "n": [3, 1, 2]})
    >>> counts.pipe(tn.bind_freq, "word", "id")
    shape: (3, 6)
    ┌─────┬──────┬─────┬──────┬───────┬──────┐
    │ id  ┆ word ┆ n   ┆ freq ┆ total ┆ docs │
    │ --- ┆ ---  ┆ --- ┆ ---  ┆ ---   ┆ ---  │
    │ i64 ┆ str  ┆ i64 ┆ f64  ┆ i64   ┆ i64  │
    ╞═════╪══════╪═════╪══════╪═══════╪══════╡
    │ 1   ┆ fig  ┆ 3   ┆ 0.75 ┆ 5     ┆ 2    │
    │ 1   ┆ plum ┆ 1   ┆ 0.25 ┆ 1     ┆ 1    │
    │ 2   ┆ fig  ┆ 2   ┆ 1.0  ┆ 5     ┆ 2    │
    └─────┴──────┴─────┴──────┴───────┴──────┘
    """

    def weigh(cells: Cells) -> dict[str, Array]:
        return {"freq": _share(cells.n, cells.length), "total": cells.total, "docs": cells.docs}

    return _bind(frame, term, document, n, weigh, "bind_freq")


def bind_tf_idf(
    frame: F | Foreign,
    term: str,
    document: str,
    n: str = "n",
    *,
    scheme: Literal["tidytext", "sklearn"] = "tidytext",
    documents: Documents = None,
) -> F:
    """Add `tf`, `idf` and `tf_idf`. With N documents, of which df hold the term:

    - "tidytext": tf = n / the document's length, idf = ln(N / df), and tf_idf is their product.
    - "sklearn": tf = n, idf = ln((1 + N) / (1 + df)) + 1, and each document's products are scaled to unit
      length, as in TfidfVectorizer.

    Parameters
    ----------
    documents
        N, or a table with the `document` column of all documents. Without it, N leaves out those that have
        no row here, such as one that held only stop words.

    Examples
    --------
    >>> counts = pl.DataFrame({"id": [1, 1, 2], "word": ["fig", "plum", "fig"], "n": [3, 1, 2]})
    >>> counts.pipe(tn.bind_tf_idf, "word", "id")
    shape: (3, 6)
    ┌─────┬──────┬─────┬──────┬──────────┬──────────┐
    │ id  ┆ word ┆ n   ┆ tf   ┆ idf      ┆ tf_idf   │
    │ --- ┆ ---  ┆ --- ┆ ---  ┆ ---      ┆ ---      │
    │ i64 ┆ str  ┆ i64 ┆ f64  ┆ f64      ┆ f64      │
    ╞═════╪══════╪═════╪══════╪══════════╪══════════╡
    │ 1   ┆ fig  ┆ 3   ┆ 0.75 ┆ 0.0      ┆ 0.0      │
    │ 1   ┆ plum ┆ 1   ┆ 0.25 ┆ 0.693147 ┆ 0.173287 │
    │ 2   ┆ fig  ┆ 2   ┆ 1.0  ┆ 0.0      ┆ 0.0      │
    └─────┴──────┴─────┴──────┴──────────┴──────────┘
    """
    check_choice("scheme", scheme, ["tidytext", "sklearn"])
    all_documents = _counter(documents, document)

    def as_tidytext(cells: Cells) -> dict[str, Array]:
        tf, idf = _share(cells.n, cells.length), np.log(_share(all_documents(cells), cells.docs, otherwise=np.nan))
        return {"tf": tf, "idf": idf, "tf_idf": np.where(cells.docs > 0, tf * idf, 0)}

    def as_sklearn(cells: Cells) -> dict[str, Array]:
        tf, idf = cells.n.astype(np.float64), np.log((1 + all_documents(cells)) / (1 + cells.docs)) + 1
        norm = np.sqrt(cells.per_document(tf * cells.cell * idf**2))
        return {"tf": tf, "idf": idf, "tf_idf": _share(tf * idf, norm)}

    return _bind(frame, term, document, n, as_tidytext if scheme == "tidytext" else as_sklearn, "bind_tf_idf")


def bind_bm25(
    frame: F | Foreign,
    term: str,
    document: str,
    n: str = "n",
    *,
    k1: float = 1.2,
    b: float = 0.75,
    documents: Documents = None,
) -> F:
    """Add `bm25`, the Okapi weight, with the idf that is never negative:

        bm25 = idf * n * (k1 + 1) / (n + k1 * (1 - b + b * length / mean length))
        idf  = ln(1 + (N - df + 0.5) / (df + 0.5))

    Parameters
    ----------
    k1, b
        How slowly repeats stop counting, and how much a document's length matters.
    documents
        As in `bind_tf_idf`.

    Examples
    --------
    >>> counts = pl.DataFrame({"id": [1, 1, 2], "word": ["fig", "plum", "fig"], "n": [3, 1, 2]})
    >>> counts.pipe(tn.bind_bm25, "word", "id")
    shape: (3, 4)
    ┌─────┬──────┬─────┬──────────┐
    │ id  ┆ word ┆ n   ┆ bm25     │
    │ --- ┆ ---  ┆ --- ┆ ---      │
    │ i64 ┆ str  ┆ i64 ┆ f64      │
    ╞═════╪══════╪═════╪══════════╡
    │ 1   ┆ fig  ┆ 3   ┆ 0.267405 │
    │ 1   ┆ plum ┆ 1   ┆ 0.60997  │
    │ 2   ┆ fig  ┆ 2   ┆ 0.276626 │
    └─────┴──────┴─────┴──────────┘
    """
    k1, b = check_number("k1", k1), check_number("b", b, high=1)
    all_documents = _counter(documents, document)

    def weigh(cells: Cells) -> dict[str, Array]:
        everyone = all_documents(cells)
        idf = np.log((everyone + 1) / (cells.docs + 0.5))  # The same as above, in fewer steps.
        relative_length = cells.length * (everyone / (cells.n.sum() or 1))
        return {"bm25": _share(idf * cells.n * (k1 + 1), cells.cell + k1 * (1 - b + b * relative_length))}

    return _bind(frame, term, document, n, weigh, "bind_bm25")


def bind_log_odds(frame: F | Foreign, term: str, document: str, n: str = "n", *, uninformative: bool = False) -> F:
    """Add `log_odds` and `log_odds_weighted`: how much more a document, or class, uses a term than the rest.

    This is the estimate of Monroe, Colaresi and Quinn (2008), "Fightin' Words". With y the term's count and m
    all counts, in the document (1) and in the others (2), a the term's prior count and A their sum:

        log_odds          = ln((y1 + a) / (m1 + A - y1 - a)) - ln((y2 + a) / (m2 + A - y2 - a))
        log_odds_weighted = log_odds / sqrt(1 / (y1 + a) + 1 / (y2 + a))

    The second is a z-score, so it discounts rare terms.

    Parameters
    ----------
    uninformative
        Take a = 1. By default a is the term's count in the whole table, which also discounts common terms.

    Examples
    --------
    >>> counts = pl.DataFrame({"id": [1, 1, 2], "word": ["fig", "plum", "fig"], "n": [3, 1, 2]})
    >>> counts.pipe(tn.bind_log_odds, "word", "id")
    shape: (3, 5)
    ┌─────┬──────┬─────┬───────────┬───────────────────┐
    │ id  ┆ word ┆ n   ┆ log_odds  ┆ log_odds_weighted │
    │ --- ┆ ---  ┆ --- ┆ ---       ┆ ---               │
    │ i64 ┆ str  ┆ i64 ┆ f64       ┆ f64               │
    ╞═════╪══════╪═════╪═══════════╪═══════════════════╡
    │ 1   ┆ fig  ┆ 3   ┆ -0.559616 ┆ -1.08128          │
    │ 1   ┆ plum ┆ 1   ┆ 0.559616  ┆ 0.456924          │
    │ 2   ┆ fig  ┆ 2   ┆ 0.559616  ┆ 1.08128           │
    └─────┴──────┴─────┴───────────┴───────────────────┘
    """
    check_flag("uninformative", uninformative)

    def weigh(cells: Cells) -> dict[str, Array]:
        y1, y, m1, m = cells.cell, cells.total, cells.length, float(cells.n.sum())
        a, all_a = (1, cells.terms) if uninformative else (y, m)
        here, elsewhere = (y1 + a).astype(np.float64), (y - y1 + a).astype(np.float64)
        # A term that is never used, or is the only one, has no odds.
        with np.errstate(divide="ignore", invalid="ignore"):
            odds = np.log(here / (m1 + all_a - here)) - np.log(elsewhere / (m - m1 + all_a - elsewhere))
            return {"log_odds": odds, "log_odds_weighted": odds / np.sqrt(1 / here + 1 / elsewhere)}

    return _bind(frame, term, document, n, weigh, "bind_log_odds")


def _bind(
    frame: F | Foreign, term: str, document: str, n: str, weigh: Callable[[Cells], dict[str, Array]], function: str
) -> F:
    """Add the weights, with null for a NaN and where there is no term."""
    table = as_polars(frame)
    columns = count_columns(table, term, document, n)

    def bound(rows: pl.DataFrame) -> pl.DataFrame:
        terms, documents, counts = rows.select(each.alias(str(place)) for place, each in enumerate(columns))
        weights = pl.DataFrame(weigh(Cells(terms, documents, counts)), nan_to_null=True)
        require_free(rows.columns, weights.columns, function)
        return rows.hstack(
            weights.select(pl.when(terms.is_not_null()).then(pl.all())) if terms.has_nulls() else weights
        )

    return cast(F, at_once(table, bound))


def _counter(documents: Documents, document: str) -> Callable[[Cells], int]:
    """A function for N. A lazy table of documents isn't collected until there are rows to weigh."""
    if documents is None:
        return lambda cells: cells.documents
    if hasattr(type(documents), "columns"):
        table = as_polars(documents, "documents")
        require(table, documents=document)
        total = table.lazy().select(identifiers(document).n_unique())
    else:
        total = pl.LazyFrame([check_whole("documents", documents, most=2**62)])

    def counted(cells: Cells) -> int:
        given: int = total.collect().item() if cells.documents else 0
        if given < cells.documents:
            raise ValueError(f"`documents` gives fewer documents than column {document!r} has. Pass them all.")
        return given

    return counted


def _share(part: Array | int, whole: Array, otherwise: float = 0) -> Array:
    return np.divide(part, whole, out=np.full(len(whole), otherwise, np.float64), where=whole > 0)
