"""Penn Treebank tokens: punctuation and the parts of a contraction stand alone."""

import polars as pl

from tidynb.text.columns import spaced
from tidynb.text.tokens import Tokens

# Each rule puts spaces around something. They apply in order, and R's tokens depend on that order.
_RULES = [
    # An opening double quote is written `` and a closing one ''.
    (r'^"', "``"),
    (r'([ (\[{<])"', "$1 `` "),
    # A colon stays inside a time, and a full stop inside the text, where it may end an abbreviation.
    (r"([:,])(\D)", " $1 $2"),
    (r"""([^.])\.([\])}>"']*) *$""", "$1 .$2 "),
    (r"\.\.\.|[,;@#$%&?!]", " $0 "),
    (r"([^'])' ", "$1 ' "),
    (r"--|[\[\](){}<>]", " $0 "),
    (r"^|$", " "),
    (r'"', " '' "),
    (r"([^ '])''", "$1 '' "),
    (r"([^' ])('[smdSMD]?) ", "$1 $2 "),
    (r"([^' ])('ll|'re|'ve|n't|'LL|'RE|'VE|N'T) ", "$1 $2 "),
    (r"(?i)\b(wan)(na) ", " $1 $2 "),
    (r"(?i) ('t)(is|was)\b", " $1 $2 "),
]
# Words that are two or three run together.
_FUSED = ["can not", "d 'ye", "gon na", "got ta", "lem me", "mor 'n", "wha t cha"]


def treebank(texts: pl.Series) -> Tokens:
    texts = spaced(texts)
    for pattern, replacement in _RULES:
        texts = texts.str.replace_all(pattern, replacement)
    for parts in map(str.split, _FUSED):
        groups = "".join(f"({part})" for part in parts)
        apart = " ".join(f"${number + 1}" for number in range(len(parts)))
        texts = texts.str.replace_all(rf"(?i)\b{groups}\b", f" {apart} ")
    return Tokens.from_lists(texts.str.split(" ")).non_empty()
