"""widyr's verbs: a value for each pair of items, from the features that they share."""

import functools
import itertools
from collections.abc import Callable
from typing import Any, TypeAlias, cast

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from tidynb._core.checks import MAX_ROWS, check_flag
from tidynb._core.counts import check_counts, identifiers
from tidynb._core.frames import F, Foreign, as_polars, checked, col, like, pull, require_numeric, require_one
from tidynb._engine.lazy import at_once
from tidynb._engine.threads import parallel_map
from tidynb.tables.sparse import cast_sparse

Array: TypeAlias = NDArray[Any]
#: From the matrix of items by features: the two matrices to multiply, and the value of a pair from their product.
Measure: TypeAlias = Callable[[csr_array], tuple[csr_array, csr_array, Callable[[Array, Array, Array], Array]]]

_PAIRS_AT_ONCE = 2**20


def pairwise_count(
    frame: F | Foreign,
    item: str,
    feature: str,
    wt: str | None = None,
    *,
    sort: bool = False,
    upper: bool = True,
    diag: bool = False,
) -> F:
    """`item1`, `item2` and `n`: how many features, such as sections, each pair of items, such as words, shares.

    Pairs that share none have no row. A result of over 100 million rows is refused.

    Parameters
    ----------
    wt
        Sum this column of `item1` over the shared features instead, as widyr does. A weight of 0 is absence.
    sort
        Put the largest values first. Otherwise the rows are sorted by the items.
    upper
        Give each pair both ways round. If False, `item1` is the one that comes first in the table.
    diag
        Also pair each item with itself.

    Examples
    --------
    >>> words = pl.DataFrame({"id": [1, 1, 2, 2, 2], "word": ["fig", "jam", "fig", "jam", "oak"]})
    >>> words.pipe(tn.pairwise_count, "word", "id", sort=True, upper=False)
    shape: (3, 3)
    ┌───────┬───────┬─────┐
    │ item1 ┆ item2 ┆ n   │
    │ ---   ┆ ---   ┆ --- │
    │ str   ┆ str   ┆ i64 │
    ╞═══════╪═══════╪═════╡
    │ fig   ┆ jam   ┆ 2   │
    │ fig   ┆ oak   ┆ 1   │
    │ jam   ┆ oak   ┆ 1   │
    └───────┴───────┴─────┘
    """

    def measure(m: csr_array) -> Any:
        return m if wt is not None else _binary(m), _binary(m), lambda product, i, j: product

    return _pairwise(frame, item, feature, {"wt": wt}, "n", measure, sort, upper, diag)


def pairwise_cor(
    frame: F | Foreign,
    item: str,
    feature: str,
    value: str | None = None,
    *,
    sort: bool = False,
    upper: bool = True,
    diag: bool = False,
) -> F:
    """`item1`, `item2` and `correlation`, Pearson's, over all features, for every pair.

    Without `value` an item is in a feature or not, which gives the phi coefficient. The correlation is null for an
    item that is the same in all features. For the other arguments, see `pairwise_count`.

    Examples
    --------
    >>> words = pl.DataFrame({"id": [1, 1, 2, 2, 3], "word": ["fig", "jam", "fig", "jam", "oak"]})
    >>> words.pipe(tn.pairwise_cor, "word", "id", upper=False)
    shape: (3, 3)
    ┌───────┬───────┬─────────────┐
    │ item1 ┆ item2 ┆ correlation │
    │ ---   ┆ ---   ┆ ---         │
    │ str   ┆ str   ┆ f64         │
    ╞═══════╪═══════╪═════════════╡
    │ fig   ┆ jam   ┆ 1.0         │
    │ fig   ┆ oak   ┆ -1.0        │
    │ jam   ┆ oak   ┆ -1.0        │
    └───────┴───────┴─────────────┘
    """

    def measure(m: csr_array) -> Any:
        m = (m if value is not None else _binary(m)).astype(np.float64)
        if len(full := np.flatnonzero(np.diff(m.indptr) == m.shape[1])):
            # An item that is in every feature may be far from zero, where the formula would lose its digits.
            m.data -= np.repeat(np.bincount(full, m.data[m.indptr[full]], m.shape[0]), np.diff(m.indptr))
        n, sums = m.shape[1], m.sum(axis=1)
        squares = n * m.power(2).sum(axis=1) - sums**2
        spread = np.sqrt(np.where(squares > 0, squares, np.nan))
        return (
            m,
            m,
            lambda product, i, j: ((n * product - sums[i] * sums[j]) / (spread[i] * spread[j])).clip(-1, 1),
        )

    return _pairwise(frame, item, feature, {"value": value}, "correlation", measure, sort, upper, diag)


def pairwise_pmi(
    frame: F | Foreign, item: str, feature: str, *, sort: bool = False, upper: bool = True, diag: bool = False
) -> F:
    """`item1`, `item2` and `pmi`, the pointwise mutual information ln(p(1, 2) / (p(1) p(2))), as widyr has it.

    p(1, 2) is the pair's share of all co-occurrences, with each item's own among them, and p(1) the item's share of
    all occurrences. For the arguments, see `pairwise_count`.

    Examples
    --------
    >>> words = pl.DataFrame({"id": [1, 1, 2, 2, 2], "word": ["fig", "jam", "fig", "jam", "oak"]})
    >>> words.pipe(tn.pairwise_pmi, "word", "id", upper=False)
    shape: (3, 3)
    ┌───────┬───────┬───────────┐
    │ item1 ┆ item2 ┆ pmi       │
    │ ---   ┆ ---   ┆ ---       │
    │ str   ┆ str   ┆ f64       │
    ╞═══════╪═══════╪═══════════╡
    │ fig   ┆ jam   ┆ -0.039221 │
    │ fig   ┆ oak   ┆ -0.039221 │
    │ jam   ┆ oak   ┆ -0.039221 │
    └───────┴───────┴───────────┘
    """

    def measure(m: csr_array) -> Any:
        m = _binary(m)
        pairs, share = (m.sum(axis=0) * 1.0) @ m.sum(axis=0), m.sum(axis=1) / max(m.nnz, 1)
        return m, m, lambda product, i, j: np.log(product / pairs / (share[i] * share[j]))

    return _pairwise(frame, item, feature, {}, "pmi", measure, sort, upper, diag)


def pairwise_similarity(
    frame: F | Foreign,
    item: str,
    feature: str,
    value: str | None = None,
    *,
    sort: bool = False,
    upper: bool = True,
    diag: bool = False,
) -> F:
    """`item1`, `item2` and `similarity`: the cosine between their values, such as two books' word counts.

    Without `value`, the rows are counted. For the other arguments, see `pairwise_count`.

    Examples
    --------
    >>> counts = pl.DataFrame({"id": [1, 1, 2], "word": ["fig", "jam", "fig"], "n": [3, 4, 2]})
    >>> counts.pipe(tn.pairwise_similarity, "id", "word", "n")
    shape: (2, 3)
    ┌───────┬───────┬────────────┐
    │ item1 ┆ item2 ┆ similarity │
    │ ---   ┆ ---   ┆ ---        │
    │ i64   ┆ i64   ┆ f64        │
    ╞═══════╪═══════╪════════════╡
    │ 1     ┆ 2     ┆ 0.6        │
    │ 2     ┆ 1     ┆ 0.6        │
    └───────┴───────┴────────────┘
    """

    def measure(m: csr_array) -> Any:
        m = m.astype(np.float64)
        length = np.sqrt(m.power(2).sum(axis=1))
        return m, m, lambda product, i, j: (product / (length[i] * length[j])).clip(-1, 1)

    return _pairwise(frame, item, feature, {"value": value}, "similarity", measure, sort, upper, diag)


def _binary(matrix: csr_array) -> csr_array:
    return csr_array(((matrix.data > 0).astype(np.int64), matrix.indices, matrix.indptr), shape=matrix.shape)


def _pairwise(
    frame: F | Foreign,
    item: str,
    feature: str,
    weights: dict[str, str | None],
    name: str,
    measure: Measure,
    sort: bool,
    upper: bool,
    diag: bool,
) -> F:
    for argument, flag in ("sort", sort), ("upper", upper), ("diag", diag):
        check_flag(argument, flag)
    table = as_polars(frame)
    named = {argument: column for argument, column in weights.items() if column is not None}
    require_numeric(require_one(table, item=item, feature=feature, **named), **named)
    every_pair = name == "correlation"

    def compute(rows: pl.DataFrame) -> pl.DataFrame:
        matrix, items, _ = cast_sparse(rows, item, feature, *named.values())
        left, right, value = measure(matrix)
        right, items = right.T.tocsr(), items.alias("item")
        sizes = np.full(len(items), len(items)) if every_pair else _partners(left, right)
        if (size := sizes.sum() // (1 if upper else 2)) > MAX_ROWS:
            raise ValueError(
                f"The {len(items):,} values of {item!r} would make about {size:,.0f} pairs, and the limit is "
                f"{MAX_ROWS:,}. Keep only the commoner ones, as with .filter(pl.len().over({item!r}) >= 20)"
                f"{', or pass upper=False to halve the pairs' * upper}."
            )
        first_seen = None if upper else pull(rows, item).unique(maintain_order=True).arg_sort().to_numpy()

        def pairs(span: tuple[int, int]) -> pl.DataFrame:
            product = left[slice(*span)] @ right
            if every_pair or product.nnz > product.shape[0] * product.shape[1] // 16:
                dense = product.toarray()
                i, j = np.indices(dense.shape).reshape(2, -1) if every_pair else dense.nonzero()
                products = dense[i, j]
            else:
                cells = product.sorted_indices().tocoo()
                (i, j), products = cells.coords, cells.data
            i = i + span[0]
            keep = (i != j if first_seen is None else first_seen[i] < first_seen[j]) | ((i == j) & diag)
            i, j = i[keep], j[keep]
            values = pl.Series(value(products[keep], i, j), nan_to_null=True)
            return pl.DataFrame({"i": i.astype(np.uint32), "j": j.astype(np.uint32), name: values})

        edges = [0, *(np.flatnonzero(np.diff(np.cumsum(sizes) // _PAIRS_AT_ONCE)) + 1), len(items)]
        result = pl.concat(parallel_map(pairs, list(itertools.pairwise(edges))))
        if sort:
            result = result.sort(name, descending=True, nulls_last=True, maintain_order=True)
        return result.select(item1=pl.lit(items).gather("i"), item2=pl.lit(items).gather("j"), **{name: name})

    # A pair with a negative weight would seem to share nothing.
    values = [checked(col(c), functools.partial(check_counts, c)) if name == "n" else col(c) for c in named.values()]
    inputs = table.lazy().select(identifiers(item), identifiers(feature), *values)
    return cast(F, at_once(like(table, inputs), compute))


def _partners(left: csr_array, right: csr_array) -> Array:
    """About how many items each item shares a feature with."""
    most = np.minimum(_pattern(left) @ np.diff(right.indptr), right.shape[1])
    if most.sum() <= MAX_ROWS:
        return np.asarray(most)
    # That counts a partner once for each shared feature. An even sample of the items says by how much.
    sample = np.argsort(most, kind="stable")[np.linspace(0, len(most) - 1, 402, dtype=np.intp)[1:-1]]
    found = sum((_pattern(left[part]) @ _pattern(right)).nnz for part in np.array_split(sample, 8))
    return np.asarray(most * (found / most[sample].sum() if found else 1))


def _pattern(matrix: csr_array) -> csr_array:
    return csr_array((np.ones(matrix.nnz), matrix.indices, matrix.indptr), shape=matrix.shape)
