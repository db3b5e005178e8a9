"""Words of social media posts, with hashtags, mentions, links and emoji kept whole."""

import polars as pl

from tidynb.text.tokens import Tokens
from tidynb.text.words import words

# A link leaves out the punctuation that ends its sentence, and a bracket that it didn't open.
_LINK_START = r"(?i-u:https?://|www\.)"
_LINK = rf"""(?-u:\b){_LINK_START}(?:[^\s<>"“”()]|\([^\s()]*\))*(?:[^\s<>"“”().,;:!?'’\]}}…]|\([^\s()]*\))"""
_PICTURE = r"\p{Extended_Pictographic}[\p{Emoji_Modifier}\uFE0E\uFE0F\U000E0020-\U000E007F]*"
_EMOJI = rf"\p{{Regional_Indicator}}{{2}}|[#*0-9]\uFE0F?\u20E3|{_PICTURE}(?:\u200D{_PICTURE})*"
# Not after a letter or digit, so that "me@example.com" mentions nobody.
_TAG = r"(?-u:\B)[#@][\p{Alphabetic}\d_][\w--\u200D]*"
# While the rest is cut into words, this letter, which has no case, stands in for each of the above.
_STAND_IN = "\ua66e"
_WHOLE = "|".join([_LINK, _EMOJI, _TAG, _STAND_IN])


def tweets(texts: pl.Series, *, to_lower: bool, strip_punct: bool, strip_numeric: bool) -> Tokens:
    whole = Tokens.from_lists(texts.str.extract_all(_WHOLE)).values
    rest = texts.str.replace_all(_WHOLE, f"\n{_STAND_IN}\n")
    if to_lower:
        rest = rest.str.to_lowercase()
        whole = whole.zip_with(whole.str.contains(f"^{_LINK_START}"), whole.str.to_lowercase())
    tokens = words(rest, strip_punct=strip_punct, strip_numeric=strip_numeric)
    return tokens.with_values(tokens.values.scatter((tokens.values == _STAND_IN).arg_true(), whole))
