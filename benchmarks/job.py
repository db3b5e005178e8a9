"""What a job is. Each side turns a table into a function to time, and its result into a few numbers to compare."""

import dataclasses
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl

BOTH, WINE, SHORT, POSTS = ["newsgroups", "wine × 20"], ["wine × 20"], ["wine × 4"], ["newsgroups"]
REALS, CODES, UNTUNED = ["1M × 20 reals"], ["1M × 20 codes"], ["novels × 5", "growing"]


@dataclasses.dataclass(frozen=True)
class Job:
    name: str
    corpora: list[str]
    #: From a table to the function that is timed.
    ours: Callable
    #: By name: R code on the table `d`, or a function like `ours`.
    peers: dict = dataclasses.field(default_factory=dict)
    target: float = 2
    stage: str = "rows"
    #: Where the peer's tokens differ from our default: `ours` with the peer's, for the comparison alone.
    check: Callable | None = None


def verb(function, *args, **options):
    return lambda table: lambda: function(table, *args, **options)


def eager(table):
    """For the steps before the one that is timed."""
    return table.lazy().collect() if isinstance(table, pl.DataFrame | pl.LazyFrame) else pl.from_pandas(table)


def after(prepare, function):
    """Time `function(prepared, table)`, where `prepare` has had the table beforehand."""

    def start(table):
        prepared = prepare(eager(table))
        return lambda: function(prepared, table)

    return start


def summary(result):
    """A few numbers that stand for a result. peers.R makes the same."""
    if isinstance(result, pl.DataFrame):
        if (probabilities := result.select(pl.selectors.starts_with("prob_"))).width:
            return summary(probabilities.to_numpy())
        last = result[:, -1]
        if last.dtype == pl.String:  # Tokens, whose order matters.
            return [len(last), float(last.str.len_chars().to_numpy() @ (np.arange(len(last)) % 97.0))]
        return [len(last), float(last.abs().sum())]
    if isinstance(result, np.ndarray) and result.ndim == 2:
        return [len(result), *(result @ np.arange(1, result.shape[1] + 1)).sum(keepdims=True), result.max(axis=1).sum()]
    return [float(number) for number in result]


def megabytes(field):
    return (
        next(int(line.split()[1]) for line in Path("/proc/self/status").read_text().splitlines() if field in line)
        / 1024
    )
