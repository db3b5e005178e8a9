"""A progress bar for work over a few seconds: in a terminal or a notebook, and never in a log file."""

import sys
from typing import Any

from tqdm import tqdm

_DELAY_SECONDS = 3


def progress(title: str, total: int, unit: str, items: Any = None) -> Any:
    # With None, tqdm shows it in a terminal only.
    disable = False if "ipykernel" in type(sys.stderr).__module__ else None
    return tqdm(items, title, total, unit=unit, delay=_DELAY_SECONDS, leave=False, disable=disable)
