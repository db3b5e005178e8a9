"""Keywords in context."""

import functools
from collections.abc import Sequence

import numpy as np
import polars as pl

from tidynb._checks import check_flag, check_whole
from tidynb._frames import Columns, F, Foreign, as_polars, col, like, names_of, only, private, require_free, require_one
from tidynb.text.cleaning import normalized, require_text
from tidynb.text.patterns import backtracking
from tidynb.text.tokenizer import Tokenizer
from tidynb.text.tokens import Positions, Tokens
from tidynb.text.unnest import collapsed

_AS_WRITTEN = Tokenizer(to_lower=False, strip_punct=False)
# While a pattern is cut into tokens, this rare letter stands in for `*`, so that its word stays whole.
_ANY = "\ua66e"
_MATCH = pl.Struct({"position": pl.Int64, "pre": pl.String, "keyword": pl.String, "post": pl.String})


def kwic(
    frame: F | Foreign,
    input: str,
    pattern: str | Sequence[str],
    *,
    window: int = 5,
    regex: bool = False,
    ignore_case: bool = True,
    collapse: Columns | None = None,
) -> F:
    """A row for each use of a word or phrase: the other columns, then `position`, `pre`, `keyword` and `post`.

    As in quanteda, words and punctuation marks each count as a token, and `position` counts them from 1.

    Parameters
    ----------
    pattern
        A word or phrase, or a list of them. A `*` in a word stands for any letters, as in "cherr*".
    window
        The tokens to show on each side.
    regex
        Read each pattern as a regular expression that a whole token must match.
    collapse
        As in `unnest_tokens`: join neighbouring rows first, so that a phrase and its context can span lines.

    Examples
    --------
    >>> notes = pl.DataFrame({"id": [1, 2], "text": ["Black cherry, then smoke.", "Sour cherries"]})
    >>> notes.pipe(tn.kwic, "text", "cherr*", window=2)
    shape: (2, 5)
    ┌─────┬──────────┬───────┬──────────┬────────┐
    │ id  ┆ position ┆ pre   ┆ keyword  ┆ post   │
    │ --- ┆ ---      ┆ ---   ┆ ---      ┆ ---    │
    │ i64 ┆ i64      ┆ str   ┆ str      ┆ str    │
    ╞═════╪══════════╪═══════╪══════════╪════════╡
    │ 1   ┆ 2        ┆ Black ┆ cherry   ┆ , then │
    │ 2   ┆ 2        ┆ Sour  ┆ cherries ┆        │
    └─────┴──────────┴───────┴──────────┴────────┘
    """
    table = as_polars(frame)
    require_one(table, input=input)
    require_text(table, input)
    table = collapsed(table, input, collapse)
    require_free(table.collect_schema().keys() - {input}, _MATCH.to_schema(), "kwic")
    window = check_whole("window", window, least=0, most=1000)
    patterns = names_of(pattern)
    if not patterns or not all(isinstance(each, str) and each.strip() for each in patterns):
        raise ValueError(f"`pattern` must be a word or phrase, or a list of them, but got {pattern!r}.")
    flags = "(?i)" * check_flag("ignore_case", ignore_case)
    patterns = normalized(pl.Series(patterns)).to_list()
    if check_flag("regex", regex):
        phrases = [[each] for each in patterns]
    else:
        # A wildcard in a number, or in a script without spaces, is only whole if it is taken as one token.
        whole = [[pl.escape_regex(each).replace(r"\*", ".*")] for each in patterns if "*" in each and each.strip("* ")]
        phrases = [*map(_phrase, patterns), *whole]
    if regex and (slow := [each for each in patterns if backtracking(each)]):
        raise ValueError(f"`pattern` {slow[0]!r} looks around or refers back, but it only ever sees one token.")
    phrases = [[f"{flags}^(?:{part})$" for part in phrase] for phrase in phrases]

    def search(column: pl.Series) -> pl.Series:
        blocks = _AS_WRITTEN._blocks(column, input)
        return pl.concat(_matches(_AS_WRITTEN._tokens(block), phrases, window) for block in blocks)

    found = col(input).map_batches(search, pl.List(_MATCH), is_elementwise=True).alias(private("match"))
    plan = table.lazy().with_columns(found).drop(only(input)).explode(private("match"))
    return like(frame, plan.unnest(private("match")))


def _phrase(pattern: str) -> list[str]:
    """A regular expression for each token."""
    parts = []
    for piece in pattern.split():
        wild = piece.replace("*", _ANY) if piece.strip("*") else piece
        parts += [pl.escape_regex(token).replace(_ANY, ".*") for token in _AS_WRITTEN._tokens(pl.Series([wild])).values]
    return parts


def _matches(tokens: Tokens, phrases: list[list[str]], window: int) -> pl.Series:
    values, owners = tokens.values, tokens.owners()
    text_start, text_end = tokens.offsets[:-1], tokens.offsets[1:]
    spans = []
    for first, *rest in phrases:
        at = values.str.contains(first).arg_true().to_numpy().astype(np.int64)
        at = at[at + len(rest) < text_end[owners[at]]]
        for offset, part in enumerate(rest, 1):
            at = at[values.gather(at + offset).str.contains(part).to_numpy()]
        spans.append(np.stack([at, at + len(rest) + 1], axis=1))
    start, end = np.unique(np.concatenate(spans), axis=0).T
    text, join = owners[start], functools.partial(_joined, values)
    matches = {
        "position": start - text_start[text] + 1,
        "pre": join(np.maximum(start - window, text_start[text]), start),
        "keyword": join(start, end),
        "post": join(end, np.minimum(end + window, text_end[text])),
    }
    return Tokens(pl.DataFrame(matches).to_struct(), np.searchsorted(start, tokens.offsets)).to_lists()


def _joined(values: pl.Series, starts: Positions, ends: Positions) -> pl.Series:
    offsets = np.cumsum(np.append(0, ends - starts))
    places = np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], ends - starts)
    return Tokens(values.gather(places), offsets).to_lists().list.join(" ")
