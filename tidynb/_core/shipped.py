"""The tables that ship in the wheel. data/build.py makes them."""

import functools
import importlib.resources

import polars as pl


def shipped(name: str) -> pl.DataFrame:
    # A copy, so that nobody's change in place reaches the next caller.
    return _read(name).clone()


@functools.cache
def _read(name: str) -> pl.DataFrame:
    return pl.read_parquet(importlib.resources.files("tidynb").joinpath(f"datasets/files/{name}.parquet").read_bytes())
