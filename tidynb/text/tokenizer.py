"""The `Tokenizer` value: which options each kind of token takes, and the steps from text to tokens."""

import dataclasses
from collections.abc import Callable, Iterable
from typing import Any, Literal, TypeAlias

import numpy as np
import polars as pl

from tidynb._checks import MAX_ROWS, check_choice, check_flag, check_whole, listing
from tidynb._frames import Frame, as_polars, col, require
from tidynb.text import patterns
from tidynb.text.cleaning import as_strings, normalized
from tidynb.text.markup import visible_text
from tidynb.text.ngrams import count_ngrams, ngrams, skip_ngrams
from tidynb.text.segments import characters, sentences
from tidynb.text.stemming import check_language, stems
from tidynb.text.tokens import Tokens, blocks
from tidynb.text.treebank import treebank
from tidynb.text.tweets import tweets
from tidynb.text.words import words

Kind: TypeAlias = Literal[
    "words", "ngrams", "skip_ngrams", "characters", "character_shingles", "sentences",
    "lines", "paragraphs", "regex", "matches", "ptb", "tweets",
]  # fmt: skip
Splitter: TypeAlias = Callable[[str], Iterable[str]]
StopWords: TypeAlias = Iterable[str] | Frame

MAX_N = 100
MAX_TEXT_BYTES = 500_000_000
# Small enough that a block's working arrays stay in the processor's cache.
_BLOCK_BYTES = 2**21

_WORDLIKE: dict[str, Any] = {"stopwords": None, "stem": None}
_STRIPPED: dict[str, Any] = {"strip_non_alphanum": True, "strip_punct": None}
#: The options of each kind, with R's defaults. Every kind also takes `to_lower`, `normalize` and `format`.
OPTIONS: dict[str, dict[str, Any]] = {
    "words": {"strip_punct": True, "strip_numeric": False, **_WORDLIKE},
    "ngrams": {"n": 3, "n_min": None, "ngram_delim": " ", **_WORDLIKE},
    "skip_ngrams": {"n": 3, "n_min": 1, "k": 1, "ngram_delim": " ", **_WORDLIKE},
    "characters": _STRIPPED,
    "character_shingles": {"n": 3, "n_min": None, **_STRIPPED},
    "sentences": {"strip_punct": False},
    "lines": {},
    "paragraphs": {"paragraph_break": "\n\n"},
    "regex": {"pattern": r"\s+", **_WORDLIKE},
    "matches": {"pattern": None, **_WORDLIKE},
    "ptb": _WORDLIKE,
    "tweets": {"strip_punct": True, "strip_numeric": False, **_WORDLIKE},
}
_COMMON: dict[str, Any] = {"to_lower": True, "normalize": True, "format": "text"}


@dataclasses.dataclass(frozen=True, init=False, repr=False)
class Tokenizer:
    r"""A way to cut text into tokens, as a value that can be compared, reused and saved with a model.

    An option that the kind doesn't take is an error.

    Parameters
    ----------
    token
        "words", "ngrams", "skip_ngrams", "characters", "character_shingles", "sentences", "lines",
        "paragraphs", "regex" (splits at `pattern`), "matches" (extracts `pattern`), "ptb" (Penn Treebank),
        "tweets", or a function from one string to its tokens.
    to_lower
        Put tokens in lower case.
    normalize
        Compose accents (NFC), straighten curly apostrophes and read Windows line ends as plain ones.
        False gives R's tokens.
    n, n_min
        The longest and shortest n-gram. `n` is 3 unless given; `n_min` is `n`, or 1 for skip-grams.
    k
        How many words a skip-gram may leave out between two of its own.
    pattern
        A regular expression, for "regex" and "matches".
    strip_punct, strip_numeric, strip_non_alphanum
        Drop punctuation; numbers; or, from characters, both punctuation and white space.
    ngram_delim, paragraph_break
        What joins the words of an n-gram, and what ends a paragraph.
    stopwords
        Words to drop, or a table with a `word` column. An n-gram that holds one is dropped whole.
    stem
        A Snowball language, or True for English. Stop words go first.
    format
        "html" drops markup and decodes entities.

    Examples
    --------
    >>> tokenizer = tn.Tokenizer(stopwords=tn.stop_words(), stem="english")
    >>> pl.DataFrame({"text": ["The cherries are ripening"]}).select(tokenizer.expr("text"))
    shape: (1, 1)
    ┌─────────────────────┐
    │ text                │
    │ ---                 │
    │ list[str]           │
    ╞═════════════════════╡
    │ ["cherri", "ripen"] │
    └─────────────────────┘
    >>> tn.Tokenizer("ngrams", n=2, n_min=1)
    Tokenizer('ngrams', n=2, n_min=1)
    """

    # An option that the kind doesn't take is None.
    token: Kind | Splitter
    to_lower: bool
    normalize: bool
    n: int | None
    n_min: int | None
    k: int | None
    pattern: str | None
    strip_punct: bool | None
    strip_numeric: bool | None
    strip_non_alphanum: bool | None
    ngram_delim: str | None
    paragraph_break: str | None
    stopwords: tuple[str, ...] | None
    stem: str | None
    format: Literal["text", "html"]

    def __init__(
        self,
        token: Kind | Splitter = "words",
        *,
        to_lower: bool = True,
        normalize: bool = True,
        n: int | None = None,
        n_min: int | None = None,
        k: int | None = None,
        pattern: str | None = None,
        strip_punct: bool | None = None,
        strip_numeric: bool | None = None,
        strip_non_alphanum: bool | None = None,
        ngram_delim: str | None = None,
        paragraph_break: str | None = None,
        stopwords: StopWords | None = None,
        stem: str | bool | None = None,
        format: Literal["text", "html"] = "text",
    ) -> None:
        arguments = locals()
        given = {name: arguments[name] for name in OPTION_NAMES if arguments[name] is not None}
        vars(self).update(dict.fromkeys(OPTION_NAMES), token=token, **_settle(token, given))

    def __repr__(self) -> str:
        usual = _defaults(self.token) | {"n": None, "k": None}
        usual["n_min"] = usual.get("n_min") or self.n
        if "strip_non_alphanum" in usual:
            usual["strip_punct"] = self.strip_non_alphanum
        shown = [
            f"stopwords=<{len(value)} words>" if name == "stopwords" else f"{name}={value!r}"
            for name in OPTION_NAMES
            if (value := getattr(self, name)) != usual.get(name)
        ]
        return f"Tokenizer({', '.join([repr(self.token), *shown])})"

    def expr(self, column: str | pl.Expr) -> pl.Expr:
        """A `List(String)` expression with the tokens of each text. A null text gives a null.

        Examples
        --------
        >>> texts = pl.DataFrame({"text": ["One fig, two figs", ""]})
        >>> texts.select(tn.Tokenizer().expr("text").list.len()).to_series().to_list()
        [4, 0]
        """
        texts = col(column) if isinstance(column, str) else column
        if not isinstance(texts, pl.Expr):
            raise TypeError(f"`column` must be a name or a polars expression, but got {type(column).__name__}.")
        return texts.map_batches(self._lists, pl.List(pl.String), is_elementwise=True)

    def _lists(self, column: pl.Series) -> pl.Series:
        return pl.concat(map(self._block_lists, self._blocks(column, column.name)))

    def _block_lists(self, texts: pl.Series) -> pl.Series:
        return self._tokens(texts).to_lists(texts.is_null() if texts.has_nulls() else None)

    def _blocks(self, column: pl.Series, name: str, *, all_kept: bool = True) -> list[pl.Series]:
        """A column, checked, in the pieces that `_tokens` takes. A model keeps only one piece's tokens at a time."""
        texts = as_strings(column, name)
        is_small = len(texts) < 1000 and texts.estimated_size() < min(_BLOCK_BYTES, MAX_TEXT_BYTES)
        if is_small and not self.n:
            return [texts]
        pieces = list(blocks(texts, _BLOCK_BYTES))
        for held in [texts] if all_kept else pieces:
            self._check_size(held, name)
        return pieces

    def _tokens(self, texts: pl.Series) -> Tokens:
        """All the steps, for one block of Strings."""
        tokens = self._members(texts)
        if not (self.n and self.n_min):
            return tokens
        if self.k:
            return skip_ngrams(tokens, self.n_min, self.n, self.k, self.ngram_delim or "")
        return ngrams(tokens, self.n_min, self.n, self.ngram_delim or "")

    def _members(self, texts: pl.Series) -> Tokens:
        """The tokens before they are joined into n-grams."""
        tokens = self._units(texts)
        if self.stopwords:
            is_stop = tokens.values.is_in(pl.Series(self.stopwords).implode())
            # An n-gram must not close the gap that a stop word leaves, so there it stays as a null.
            tokens = tokens.with_values(tokens.values.set(is_stop, None)) if self.n else tokens.filter(~is_stop)
        if self.stem:
            stemmed = stems(tokens.values, self.stem)
            if self.token == "tweets":
                stemmed = tokens.values.zip_with(tokens.values.str.contains(r"^[#@]|://|(?i)^www\."), stemmed)
            tokens = tokens.with_values(stemmed)
        return tokens

    def _units(self, texts: pl.Series) -> Tokens:
        """The tokens before stop words, stems and n-grams."""
        texts = texts.fill_null("") if texts.has_nulls() else texts
        if self.format == "html":
            texts = visible_text(texts)
        if self.normalize:
            texts = normalized(texts)
        strip_punct, strip_numeric = self.strip_punct is not False, bool(self.strip_numeric)
        match self.token:
            case "words" | "ngrams" | "skip_ngrams":
                tokens = words(self._lowered(texts), strip_punct=strip_punct, strip_numeric=strip_numeric)
                # Where R keeps punctuation, it loses the words that a narrow no-break space joins.
                as_in_r = not (strip_punct or self.normalize)
                return tokens.filter(~tokens.values.str.contains(r"\s")) if as_in_r else tokens
            case "tweets":
                return tweets(texts, to_lower=self.to_lower, strip_punct=strip_punct, strip_numeric=strip_numeric)
            case "lines":
                return patterns.lines(self._lowered(texts))

        # The other kinds keep white space in their tokens, or let a pattern see it.
        pattern = self.pattern or ""
        if self.normalize and "\r" not in (self.paragraph_break or pattern.replace(r"\r", "\r")):
            texts = texts.str.replace_all("\r\n?", "\n")
        match self.token:
            case "characters" | "character_shingles":
                strip_space = bool(self.strip_non_alphanum)
                return characters(self._lowered(texts), strip_space=strip_space, strip_punct=strip_punct)
            case "matches" if not patterns.spells_capital(pattern):
                return patterns.matches(self._lowered(texts), pattern)
            # From here on, where a text is cut depends on its case.
            case "matches":
                tokens = patterns.matches(texts, pattern)
            case "regex":
                tokens = patterns.split(texts, pattern)
            case "paragraphs":
                tokens = patterns.paragraphs(texts, self.paragraph_break or "")
            case "sentences":
                tokens = sentences(texts, strip_punct=strip_punct)
            case "ptb":
                tokens = treebank(texts)
            case function:
                tokens = _apply(function, texts)
        return tokens.with_values(self._lowered(tokens.values))

    def _lowered(self, texts: pl.Series) -> pl.Series:
        return texts.str.to_lowercase() if self.to_lower else texts

    def _check_size(self, texts: pl.Series, name: str) -> None:
        """Refuse a text that is too long, or n-grams too many to hold."""
        sizes = texts.str.len_bytes().fill_null(0).to_numpy().astype(np.int64)
        if sizes.max(initial=0) > MAX_TEXT_BYTES:
            raise ValueError(
                f"Column {name!r} holds a text of {sizes.max():,} bytes, and the limit is {MAX_TEXT_BYTES:,}. "
                "Split it into several rows."
            )
        if not (self.n and self.n_min and (self.k or self.n > self.n_min)):
            return
        n_min, n, k = self.n_min, self.n, self.k or 0
        # A token has a byte at least, so most requests pass without being counted.
        if int(sizes.sum()) * sum((k + 1) ** (length - 1) for length in range(n_min, n + 1)) <= MAX_ROWS:
            return
        lengths = [np.diff(self._units(block).offsets) for block in blocks(texts, _BLOCK_BYTES)]
        if (size := count_ngrams(np.concatenate(lengths), n_min, n, k)) > MAX_ROWS:
            raise ValueError(
                f"{self!r} would make {size:,.0f} tokens of {name!r} at once, and the limit is {MAX_ROWS:,}. "
                f"Lower `n`{' or `k`' if k else ''}, raise `n_min`, or take fewer rows at a time."
            )


OPTION_NAMES = [field.name for field in dataclasses.fields(Tokenizer)][1:]


def _defaults(token: object) -> dict[str, Any]:
    return _COMMON | (_WORDLIKE if callable(token) else OPTIONS[str(token)])


def _settle(token: object, given: dict[str, Any]) -> dict[str, Any]:
    """Every option of the kind, checked, and in one form so that equal tokenizers compare equal."""
    if not callable(token):
        check_choice("token", token, OPTIONS)
    defaults = _defaults(token)
    for name in given:
        if name not in defaults:
            kinds = [kind for kind, options in OPTIONS.items() if name in options]
            raise ValueError(f"`{name}` doesn't apply to token={token!r}. It is for: {listing(kinds)}.")
    options = defaults | given
    check_choice("format", options["format"], ["text", "html"])
    if "strip_non_alphanum" in options and options["strip_punct"] is None:
        options["strip_punct"] = options["strip_non_alphanum"]
    for name in options.keys() & {
        "to_lower",
        "normalize",
        "strip_punct",
        "strip_numeric",
        "strip_non_alphanum",
    }:
        check_flag(name, options[name])
    for name in options.keys() & {"pattern", "ngram_delim", "paragraph_break"}:
        if options[name] is None or (options[name] == "" and name != "ngram_delim"):
            raise ValueError(f"token={token!r} needs a `{name}` that isn't empty.")
        if not isinstance(options[name], str):
            raise TypeError(f"`{name}` must be a string, but got {options[name]!r}.")
        if options["normalize"] and name != "ngram_delim":
            # The text's curly apostrophes will be straight by the time that this sees them.
            options[name] = normalized(pl.Series([options[name]])).item()
    if "pattern" in options:
        patterns.backtracking(options["pattern"])
    if "n" in options:
        n = options["n"] = check_whole("n", options["n"], most=MAX_N)
        options["n_min"] = check_whole("n_min", n if options["n_min"] is None else options["n_min"], most=n)
    if "k" in options:
        options["k"] = check_whole("k", options["k"], least=0, most=MAX_N)
    if options.get("stopwords") is not None:
        options["stopwords"] = _stop_list(options["stopwords"], options["normalize"], options["to_lower"])
    if isinstance(options.get("stem"), bool):
        options["stem"] = "english" if options["stem"] else None
    if options.get("stem") is not None:
        check_language("stem", options["stem"])
    return options


def _stop_list(stopwords: Any, normalize: bool, to_lower: bool) -> tuple[str, ...] | None:
    """The distinct stop words, spelled as the tokens will be."""
    if isinstance(stopwords, str) or not (isinstance(stopwords, Iterable) or hasattr(type(stopwords), "columns")):
        raise TypeError(
            f"`stopwords` must be a list or a table of words, but got {stopwords!r}. "
            "For a language's list, pass tn.get_stopwords('en') or tn.stop_words()."
        )
    if hasattr(type(stopwords), "columns"):
        table = as_polars(stopwords, "stopwords").lazy()
        if len(table.collect_schema()) != 1:
            require(table, stopwords="word")
            table = table.select("word")
        stopwords = table.collect().to_series().alias("word")
    listed = [word for word in stopwords if word is not None]
    if wrong := [word for word in listed if not isinstance(word, str)]:
        raise TypeError(f"`stopwords` must hold strings, but holds {listing(wrong, most=3)}.")
    spelled = pl.Series(listed, dtype=pl.String).str.strip_chars()
    spelled = normalized(spelled) if normalize else spelled
    return tuple((spelled.str.to_lowercase() if to_lower else spelled).unique().sort()) or None


def _apply(function: Splitter, texts: pl.Series) -> Tokens:
    lists = []
    for text in texts:
        result = function(text) if text else []
        tokens = list(result) if isinstance(result, Iterable) and not isinstance(result, str) else [0]
        if not all(issubclass(kind, str) for kind in set(map(type, tokens))):
            raise TypeError(
                f"The `token` function must return a list of strings, but for {listing([text])} "
                f"it returned {listing([result])}."
            )
        lists.append(tokens)
    return Tokens.from_lists(pl.Series(lists, dtype=pl.List(pl.String))).non_empty()
