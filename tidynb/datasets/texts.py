"""Folders of plain text files."""

import codecs
import fnmatch
import os
from collections.abc import Iterator
from pathlib import Path

import polars as pl
import webencodings

from tidynb._core.checks import PathLike, as_path

# What Windows and macOS leave in folders, besides names that start with a dot.
_LITTER = {"thumbs.db", "desktop.ini", "__macosx"}


def read_texts(folder: PathLike, *, pattern: str = "*", encoding: str = "utf-8") -> pl.DataFrame:
    """Read every text file below a folder, one to a row, sorted by path. Hidden files are left out.

    The columns are `folder`, the sub-folder (null at the top); `file`, the name; and `text`, with plain
    line feeds.

    Parameters
    ----------
    pattern
        Which file names to read, such as "*.txt", in any letter case.
    encoding
        The files' encoding. A file that starts with a byte-order mark is read as the mark says.

    Examples
    --------
    >>> tn.read_texts(samples / "letters")
    shape: (2, 3)
    ┌────────┬──────────┬──────────────────────┐
    │ folder ┆ file     ┆ text                 │
    │ ---    ┆ ---      ┆ ---                  │
    │ str    ┆ str      ┆ str                  │
    ╞════════╪══════════╪══════════════════════╡
    │ null   ┆ note.txt ┆ No date on this one. │
    │ 2020   ┆ june.txt ┆ Dear Ann,            │
    │        ┆          ┆ The figs are ripe.   │
    └────────┴──────────┴──────────────────────┘
    """
    root = as_path(folder, "folder")
    if not isinstance(pattern, str):
        raise TypeError(f"`pattern` must be one pattern for file names, such as '*.txt', but got {pattern!r}.")
    try:
        "".encode(encoding)
        codec = webencodings.Encoding(encoding, codecs.lookup(encoding))
    except (LookupError, TypeError):
        raise ValueError(f"`encoding` can't be {encoding!r}. Name one such as 'utf-8' or 'cp1252'.") from None
    files = [file for file in _visible_files(root) if fnmatch.fnmatchcase(file[1].lower(), pattern.lower())]
    if not files:
        raise FileNotFoundError(f"No file below {root} has a name that matches pattern={pattern!r}.")
    rows = [
        (_legible("/".join(within)) or None, _legible(name), _read(path, codec)) for within, name, path in sorted(files)
    ]
    table = pl.DataFrame(rows, dict.fromkeys(["folder", "file", "text"], pl.String), orient="row")
    return table.with_columns(pl.col("text").str.replace_all("\r\n?", "\n"))


def _legible(name: str) -> str:
    """A name from another system may not be valid text."""
    return os.fsencode(name).decode(errors="replace")


def _visible_files(
    folder: Path, within: tuple[str, ...] = (), above: frozenset[Path] = frozenset()
) -> Iterator[tuple[tuple[str, ...], str, str]]:
    """The sub-folders, name and path of each."""
    if (real := folder.resolve()) in above:  # A link back to a folder that is being read.
        return
    with os.scandir(folder) as entries:
        visible = [entry for entry in entries if entry.name[0] != "." and entry.name.lower() not in _LITTER]
    for entry in visible:
        if entry.is_dir():
            yield from _visible_files(Path(entry), (*within, entry.name), above | {real})
        elif entry.is_file():
            yield within, entry.name, entry.path


def _read(path: str, codec: webencodings.Encoding) -> str:
    mend = "Pass its `encoding=`, such as 'cp1252' or 'utf-16-le', or leave it out with `pattern=`."
    try:
        with open(path, "rb", buffering=0) as file:
            text: str = webencodings.decode(file.read(), codec, errors="strict")[0]
    except UnicodeDecodeError as error:
        raise ValueError(f"{path} is not {error.encoding} text (at byte {error.start:,}). {mend}") from None
    if "\0" in text:
        raise ValueError(f"{path} is not {codec.name} text: it holds null bytes. {mend}")
    return text
