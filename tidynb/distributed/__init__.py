"""Count, fit and score many files on a Dask cluster. It needs the `dask` extra.

Each file is one task, which runs the single-machine code. Nothing here starts a cluster.
"""

from tidynb.distributed.jobs import augment, count_tokens, naive_bayes

__all__ = ["augment", "count_tokens", "naive_bayes"]
