"""Weights of terms in documents, bound to a count table as new columns."""

from typing import Literal, TypeAlias

import polars as pl

from tidynb._checks import check_choice, check_flag, check_number, check_whole
from tidynb._frames import F, Foreign, Frame, as_polars, checked, like, private, require, require_free, summed
from tidynb.tables.cells import count_columns, identifiers

Documents: TypeAlias = int | Frame | None

# Working columns: the row's term, document and count; then the term's documents, and all documents.
_NAMES = [private(name) for name in ("term", "document", "n", "docs", "documents")]
TERM, DOCUMENT, N, DOCS, DOCUMENTS = map(pl.col, _NAMES)
_WORKING = pl.selectors.starts_with(private(""))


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
    rows = _with_docs(_rows(frame, term, document, n, "bind_freq", ["freq", "total", "docs"]))
    return _bind(frame, rows, freq=_share(N, summed(N).over(DOCUMENT)), total=summed(N).over(TERM), docs=DOCS)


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
    rows = _with_docs(_rows(frame, term, document, n, "bind_tf_idf", ["tf", "idf", "tf_idf"]))
    rows = _with_documents(rows, documents, document)
    if scheme == "tidytext":
        rows = rows.with_columns(
            tf=_share(N, summed(N).over(DOCUMENT)), idf=pl.when(DOCS > 0).then((DOCUMENTS / DOCS).log())
        )
        return _bind(frame, rows, tf_idf=pl.col("tf") * pl.col("idf").fill_null(0))
    rows = rows.with_columns(tf=N.cast(pl.Float64), idf=((1 + DOCUMENTS) / (1 + DOCS)).log() + 1)
    product = pl.col("tf") * pl.col("idf")
    rows = rows.with_columns(tf_idf=product * _cell() * pl.col("idf"))
    return _bind(frame, rows, tf_idf=_share(product, summed(pl.col("tf_idf")).over(DOCUMENT).sqrt()))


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
    rows = _with_documents(_with_docs(_rows(frame, term, document, n, "bind_bm25", ["bm25"])), documents, document)
    idf = ((DOCUMENTS - DOCS + 0.5) / (DOCS + 0.5)).log1p()
    relative_length = _share(summed(N).over(DOCUMENT), summed(N) / DOCUMENTS)
    return _bind(frame, rows, bm25=_share(idf * N * (k1 + 1), _cell() + k1 * (1 - b + b * relative_length)))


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
    rows = _rows(frame, term, document, n, "bind_log_odds", ["log_odds", "log_odds_weighted"])
    sums = {"y1": _cell(), "y": summed(N).over(TERM), "m1": summed(N).over(DOCUMENT)}
    rows = rows.with_columns(total.cast(pl.Float64).alias(private(name)) for name, total in sums.items())
    y1, y, m1 = (pl.col(private(name)) for name in sums)
    a, all_a = (pl.lit(1), TERM.drop_nulls().n_unique()) if uninformative else (y, summed(N))
    here, elsewhere = y1 + a, y - y1 + a
    odds = (here / (m1 + all_a - here)).log() - (elsewhere / (summed(N) - m1 + all_a - elsewhere)).log()
    # A term that is never used, or is the only one, has no odds.
    rows = rows.with_columns(log_odds=odds.fill_nan(None))
    return _bind(frame, rows, log_odds_weighted=pl.col("log_odds") / (1 / here + 1 / elsewhere).sqrt())


def _rows(frame: Frame, term: str, document: str, n: str, function: str, new: list[str]) -> pl.LazyFrame:
    table = as_polars(frame)
    columns = count_columns(table, term, document, n)
    require_free(table.collect_schema(), new, function)
    return table.lazy().with_columns(column.alias(name) for column, name in zip(columns, _NAMES, strict=False))


def _with_docs(rows: pl.LazyFrame) -> pl.LazyFrame:
    cells = pl.struct(document=DOCUMENT, term=TERM, used=N > 0)
    return rows.with_columns(cells.map_batches(_docs, pl.Int64).alias(private("docs")))


def _docs(cells: pl.Series) -> pl.Series:
    """The documents that use each row's term. Rows may repeat a term in a document, so it won't do to count them."""
    rows = cells.struct.unnest()
    docs = pl.col("document").filter(pl.col("used")).n_unique()
    if not any(dtype.is_nested() for dtype in rows.dtypes) and rows.is_sorted(rows.columns):
        # As `count` leaves them, repeats are neighbours, which is quicker to see.
        is_first = pl.any_horizontal(pl.col(name).ne_missing(pl.col(name).shift()) for name in rows.columns)
        rows, docs = rows.with_columns(pl.col("used") & is_first), pl.col("used").sum()
    return rows.lazy().select(docs.over("term").cast(pl.Int64)).collect().to_series()


def _with_documents(rows: pl.LazyFrame, documents: Documents, document: str) -> pl.LazyFrame:
    name, present = private("documents"), DOCUMENT.n_unique().cast(pl.Int64)
    if documents is None:
        return rows.with_columns(present.alias(name))
    if hasattr(type(documents), "columns"):
        table = as_polars(documents, "documents")
        require(table, documents=document)
        total = table.lazy().select(identifiers(document).n_unique().cast(pl.Int64).alias(name))
    else:
        total = pl.LazyFrame({name: [check_whole("documents", documents, most=2**62)]})

    def check(spare: pl.Series) -> None:
        if (spare < 0).any():
            raise ValueError(f"`documents` gives fewer documents than column {document!r} has. Pass them all.")

    rows = rows.join(total, how="cross", maintain_order="left")
    return rows.with_columns((checked(DOCUMENTS - present, check) + present).alias(name))


def _cell() -> pl.Expr:
    """The count of the row's term in its document, over all the rows that repeat them."""
    return summed(N).over(DOCUMENT, TERM)


def _share(part: pl.Expr, whole: pl.Expr) -> pl.Expr:
    return (part / whole).fill_nan(0)


def _bind(frame: F | Foreign, rows: pl.LazyFrame, **weights: pl.Expr) -> F:
    """Add the weights, null where there is no term, and drop the working columns."""
    rows = rows.with_columns(**weights)
    names = rows.collect_schema().names()
    new = [name for name in names[names.index(private("term")) :] if not name.startswith(private(""))]
    return like(frame, rows.with_columns(pl.when(TERM.is_not_null()).then(pl.col(new))).drop(_WORKING))
