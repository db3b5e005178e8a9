"""Count, fit and score many files on a Dask cluster. It needs the `dask` extra.

Each file is one task, which runs the single-machine code. Nothing here starts a cluster.
"""

try:
    from tidynb.distributed.jobs import augment, count_tokens, naive_bayes
except ModuleNotFoundError as error:
    error.add_note('tidynb.distributed needs Dask. Install the extra: pip install ".[dask]"')
    raise

__all__ = ["augment", "count_tokens", "naive_bayes"]
