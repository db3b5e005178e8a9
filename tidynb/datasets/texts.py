"""Folders of plain text files."""

import codecs
import fnmatch
import os
from collections.abc import Iterator
from pathlib import Path

import polars as pl
import webencodings

from tidynb._checks import PathLike, as_path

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
    paths = sorted(
        (path for path in _visible_files(root) if fnmatch.fnmatchcase(path.name.lower(), pattern.lower())),
        key=lambda path: (path.parent.parts, path.name),
    )
    if not paths:
        raise FileNotFoundError(f"No file below {root} has a name that matches pattern={pattern!r}.")
    rows = [("/".join(path.parent.relative_to(root).parts) or None, path.name, _read(path, codec)) for path in paths]
    # A name from another system may not be valid text.
    rows = [
        (within and os.fsencode(within).decode(errors="replace"), os.fsencode(name).decode(errors="replace"), text)
        for within, name, text in rows
    ]
    table = pl.DataFrame(rows, dict.fromkeys(["folder", "file", "text"], pl.String), orient="row")
    return table.with_columns(pl.col("text").str.replace_all("\r\n?", "\n"))


def _visible_files(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    if (real := folder.resolve()) in above:  # A link back to a folder that is being read.
        return
    with os.scandir(folder) as entries:
        visible = [entry for entry in entries if entry.name[0] != "." and entry.name.lower() not in _LITTER]
    for entry in visible:
        if entry.is_dir():
            yield from _visible_files(Path(entry), above | {real})
        elif entry.is_file():
            yield Path(entry)


def _read(path: Path, codec: webencodings.Encoding) -> str:
    mend = "Pass its `encoding=`, such as 'cp1252' or 'utf-16-le', or leave it out with `pattern=`."
    try:
        text: str = webencodings.decode(path.read_bytes(), codec, errors="strict")[0]
    except UnicodeDecodeError as error:
        raise ValueError(f"{path} is not {error.encoding} text (at byte {error.start:,}). {mend}") from None
    if "\0" in text:
        raise ValueError(f"{path} is not {codec.name} text: it holds null bytes. {mend}")
    return text
