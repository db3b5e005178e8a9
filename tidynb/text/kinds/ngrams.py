"""Runs of neighbouring tokens: n-grams, skip-grams and shingles."""

import numpy as np
import polars as pl

from tidynb.text.tokens import Positions, Run, Tokens


def room_after(tokens: Tokens) -> Positions:
    """How many tokens there are from each one to the end of its text, or to a null."""
    nulls = tokens.values.is_null().arg_true().to_numpy().astype(np.int64)
    stops = np.sort(np.concatenate([tokens.offsets, nulls, nulls + 1]))
    room = np.repeat(stops[1:], np.diff(stops)) - np.arange(len(tokens.values))
    room[nulls] = 0
    return room


def ngrams(tokens: Tokens, n_min: int, n: int, delimiter: str) -> Tokens:
    """Every run of `n_min` to `n` tokens, by first token and then by length.

    A run that holds a null (a stop word) is left out.
    """
    values, room = tokens.values.fill_null(""), room_after(tokens)
    fits = np.stack([room >= length for length in range(n_min, n + 1)], axis=1)
    cell = np.flatnonzero(fits)
    first = cell // fits.shape[1]
    last = cell - first * (fits.shape[1] - 1) + (n_min - 1)

    # With all the tokens joined into one string, each run is a range of its bytes.
    run, gap = Run.of(values.str.join(delimiter)), len(delimiter.encode())
    starts = np.cumsum(np.append(run.offsets[0], values.str.len_bytes().to_numpy() + gap))
    grams = run.cut(starts.take(first), starts[1:].take(last) - gap)
    return Tokens(grams.values, np.searchsorted(first, tokens.offsets))


def skip_ngrams(tokens: Tokens, n_min: int, n: int, k: int, delimiter: str | None) -> Tokens:
    """As `ngrams`, but a run may skip up to `k` tokens, nulls too, between any two of its own.

    Without a delimiter, each run is a struct with a field for each of its tokens.
    """
    ends = np.repeat(tokens.offsets[1:], np.diff(tokens.offsets))
    # The runs grow a token at a time. `members[j]` holds the position of each run's token j.
    members = [np.flatnonzero(np.arange(len(ends)) + n_min <= ends)]
    firsts, grams = [], []
    for length in range(1, n + 1):
        if length > 1:
            still_needed = max(n_min - length, 0)
            members = _extend(members, ends.take(members[0]) - still_needed, k)
        if length >= n_min:
            parts = pl.DataFrame({str(j): tokens.values.gather(at) for j, at in enumerate(members)})
            if delimiter is None:
                absent = [pl.lit(None, pl.String).alias(str(j)) for j in range(length, n)]
                gram: pl.Expr = pl.when(pl.all_horizontal(pl.all().is_not_null())).then(pl.struct(pl.all(), *absent))
            else:
                gram = pl.concat_str(pl.all(), separator=delimiter)
            grams.append(parts.select(gram).to_series())
            firsts.append(members[0])

    first, values = np.concatenate(firsts), pl.concat(grams)
    if len(grams) > 1:
        order = np.argsort(first, kind="stable")
        first, values = first.take(order), values.gather(order)
    return Tokens(values, np.searchsorted(first, tokens.offsets)).filter(values.is_not_null())


def _extend(members: list[Positions], limits: Positions, k: int) -> list[Positions]:
    """Each run followed by each of its next `k + 1` tokens that lie before its limit."""
    choices = np.minimum(limits - members[-1] - 1, k + 1)
    members = [np.repeat(at, choices) for at in members]
    skipped = np.arange(len(members[0])) - np.repeat(np.cumsum(choices) - choices, choices)
    return [*members, members[-1] + skipped + 1]


def count_ngrams(lengths: Positions, n_min: int, n: int, k: int) -> float:
    """How many runs `skip_ngrams` would make of texts with these many tokens."""
    longest = int(lengths.max(initial=0))
    reach = min(longest, (n - 1) * (k + 1) + 1)
    # places[d]: in how many places a run fits whose last token is d after its first.
    texts_longer_than = np.cumsum(np.bincount(lengths, minlength=1)[::-1])[::-1][1:]
    places = np.cumsum(texts_longer_than[::-1])[::-1][:reach]
    # shapes[d]: how many runs of the current length end d after their first token.
    shapes, total = (np.arange(reach) == 0).astype(np.float64), 0.0
    for length in range(1, n + 1):
        if length >= n_min:
            total += float(shapes @ places)
        before = np.concatenate([[0], np.cumsum(shapes)])[:-1]
        shapes = np.minimum(before - before[np.maximum(np.arange(reach) - k - 1, 0)], 1e200)
    return total
