"""Tidy text mining and naive Bayes on polars."""

import lazy_loader

# Once the main thread has ended, polars can no longer be imported.
import polars  # noqa: F401

from tidynb._r_names import advice_for

# The public API is listed once, in __init__.pyi. Each name is imported on first use.
_load, _, _names = lazy_loader.attach_stub(__name__, __file__)
# It needs an extra, so `from tidynb import *` and `help` must not reach for it.
__all__ = [name for name in _names if name != "distributed"]


def __getattr__(name: str) -> object:
    if name not in _names:
        raise AttributeError(f"module 'tidynb' has no attribute {name!r}.{advice_for(name, __all__)}")
    return _load(name)


def __dir__() -> list[str]:
    return __all__
