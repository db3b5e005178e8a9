"""Tidy text mining and naive Bayes on polars."""

import lazy_loader

# The public API is listed once, in __init__.pyi. Each name is imported on first use.
__getattr__, _, __all__ = lazy_loader.attach_stub(__name__, __file__)
# It needs an extra, so `from tidynb import *` and `help` must not reach for it.
__all__ = [name for name in __all__ if name != "distributed"]


def __dir__() -> list[str]:
    return __all__
