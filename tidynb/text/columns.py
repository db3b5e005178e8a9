"""What happens to text before it is cut: the check of its type, and `normalize=True`."""

import polars as pl

from tidynb._frames import Polars, is_text, pull

# NFC leaves these characters alone whatever surrounds them, and text made of them alone is most text:
# Latin, Greek, Cyrillic, Hebrew and Arabic letters, punctuation, symbols, kana, Han, Hangul and emoji.
NFC_STABLE = (
    r"\x00-\u02ff\u0388-\u0482\u048a-\u052f\u05d0-\u05f4\u061b-\u064a\u2002-\u20c0\u2190-\u2328\u2460-\u27bf"
    r"\u3000-\u3029\u3041-\u3096\u30a0-\u30ff\u4e00-\u9fff\uac00-\ud7a3\ufe0f\uff01-\uffee\U0001f000-\U0001faff"
)


def as_strings(values: pl.Series, name: str) -> pl.Series:
    """A column of text as plain Strings. A column without any value counts as text."""
    if not is_text(values.dtype):
        if values.null_count() < len(values):
            raise _not_text(name, values.dtype)
        return pl.Series(dtype=pl.String).extend_constant(None, len(values))
    return values.alias("").cast(pl.String)


def require_text(frame: Polars, name: str) -> None:
    """Say at once that a column isn't text. A lazy frame would otherwise fail only when collected."""
    dtype = frame.collect_schema()[name]
    if isinstance(frame, pl.DataFrame):
        as_strings(pull(frame, name).drop_nulls().head(1), name)
    elif not (is_text(dtype) or dtype == pl.Null):
        raise _not_text(name, dtype)


def _not_text(name: str, dtype: pl.DataType) -> TypeError:
    return TypeError(
        f"Column {name!r} must hold text, but it is {dtype}. Name another column, or cast this one to pl.String."
    )


def normalized(texts: pl.Series) -> pl.Series:
    """Composed characters (NFC) and straight apostrophes, so that text which looks the same is the same."""
    wide = (texts.str.len_bytes() != texts.str.len_chars()).arg_true()
    if wide.is_empty():
        return texts
    rows = texts.gather(wide).str.replace_many(["’", "‘"], ["'", "'"])
    # To normalize costs more than to tokenize, so only the rows that it might change pay for it.
    unstable = rows.str.contains(f"[^{NFC_STABLE}]").arg_true()
    if not unstable.is_empty():
        rows.scatter(unstable, rows.gather(unstable).str.normalize("NFC"))
    return texts.clone().scatter(wide, rows)
