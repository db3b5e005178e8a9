"""Words of social media posts, with hashtags, mentions, links, addresses, emoji and emoticons kept whole."""

import html
import html.entities
from collections.abc import Callable

import polars as pl

from tidynb.text.columns import changed_where
from tidynb.text.tokens import Tokens

# A link leaves out the punctuation that ends its sentence, and a bracket that it didn't open.
_LINK_START = r"(?i-u:https?://|www\.)"
_LINK = rf"""(?-u:\b){_LINK_START}(?:[^\s<>"“”()]|\([^\s()]*\))*(?:[^\s<>"“”().,;:!?'’\]}}…]|\([^\s()]*\))"""
_ADDRESS = r"@?[A-Za-z0-9]+(?:[_.+-][A-Za-z0-9]+)*_?@(?:[\w-]+\.)+\p{L}{2,}"
_PICTURE = r"\p{Extended_Pictographic}[\p{Emoji_Modifier}\uFE0E\uFE0F\U000E0020-\U000E007F]*"
_EMOJI = rf"\p{{Regional_Indicator}}{{2}}|[#*0-9]\uFE0F?\u20E3|{_PICTURE}(?:\u200D{_PICTURE})*"
# A mouth must end its word, or "see:(a)", "re:Play" and "and:/usr" would all have a face.
_EMOTICON = (
    r">?[:;]'?-?(?:(?:\)+|\(+|[\]/\\|*])(?-u:\B)|[DPpOo](?-u:\b))|(?-u:\B)=(?:[()]+(?-u:\B)|[DP](?-u:\b))"
    r"|</?3+(?-u:\b)|\^_+\^|-_+-|>_+<"
)
# Tags may be run together, as in "#a#b". A mention or a number sign after a letter is none: "a@b", "page#2".
_TAG = r"(?:#\p{Alphabetic}|(?-u:\B)[#@][\p{Alphabetic}\d_])[\w--\u200D]*"
# While the rest is cut into words, this letter, which has no case, stands in for each of the above.
_STAND_IN = "\ua66e"
_WHOLE = "|".join([_LINK, _ADDRESS, _EMOJI, _EMOTICON, _TAG, _STAND_IN])
#: The tokens that aren't words, and so have no stem.
NOT_A_WORD = rf"^(?:{_WHOLE})$"


def tweets(texts: pl.Series, words: Callable[[pl.Series], Tokens], lower: Callable[[pl.Series], pl.Series]) -> Tokens:
    """`words` cuts the plain text. `lower` sets the case of all else but links and emoticons."""
    # "<3.5" is a comparison, and no heart.
    texts = texts.str.replace_all(r"<(3+(?:[.,]\d|%))", "< $1")
    marked = texts.str.contains(r"[@#:;=<_\u20E3\p{Extended_Pictographic}\p{Regional_Indicator}\ua66e]|(?i-u:www\.)")
    whole = Tokens.from_lists(texts.filter(marked).str.extract_all(_WHOLE)).values
    whole = whole.zip_with(whole.str.contains(f"^(?:{_LINK_START}|{_EMOTICON})"), lower(whole))
    tokens = words(changed_where(texts, marked, lambda rows: rows.str.replace_all(_WHOLE, f"\n{_STAND_IN}\n")))
    return tokens.with_values(tokens.values.scatter((tokens.values == _STAND_IN).arg_true(), whole))


def unescaped(texts: pl.Series) -> pl.Series:
    """Exports of posts write & as &amp;. Only an entity with its semicolon is read, so a link's "&copy=1" is safe."""
    entities = texts.str.extract_all(r"&#?[A-Za-z0-9]{1,31};").explode().drop_nulls().unique().to_list()
    known = [each for each in entities if each[1] == "#" or each[1:] in html.entities.html5]
    return texts.str.replace_many(known, list(map(html.unescape, known))) if known else texts
