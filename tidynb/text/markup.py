"""The text that a browser would show for HTML."""

import polars as pl
from selectolax.lexbor import LexborHTMLParser

_HIDDEN = ["script", "style", "template", "iframe", "noembed", "noframes"]
# What goes on both sides of an element that interrupts the text. Any other, such as <b>, may sit in a word.
_BREAKS = {
    "\n\n": "p, h1, h2, h3, h4, h5, h6, blockquote, pre, ul, ol, dl, table, hr, title",
    "\n": "div, li, dt, dd, tr, caption, section, article, aside, header, footer, main, nav, address, figure,"
    " figcaption, form, fieldset, legend, details, summary, dialog, center, menu, option",
    " ": "td, th, img, button, input, select, textarea",
}


# The parser's time grows with the square of the depth. Browsers stop at 512.
MAX_DEPTH = 10_000
_NESTING_TAG = r"(?i)</?[a-z][a-z0-9]*"
_NEEDS_NO_END = r"(?i)^</?(?:p|br|hr|li|d[dt]|t[rdh]|img|input|meta|link|option|area|col|source|wbr)$"


def _check_depth(html: str) -> None:
    tags = pl.Series([html]).str.extract_all(_NESTING_TAG).explode()
    ends = tags.filter(~tags.str.contains(_NEEDS_NO_END)).str.starts_with("</").cast(pl.Int64)
    if ((1 - 2 * ends).cum_sum() > MAX_DEPTH).any():
        raise ValueError(f"A text nests its HTML elements over {MAX_DEPTH:,} deep. Is it HTML? Check its end tags.")


def visible_text(texts: pl.Series) -> pl.Series:
    marked = texts.str.contains("[<&]").arg_true()
    return texts.clone().scatter(marked, pl.Series(map(_visible, texts.gather(marked)), dtype=pl.String))


def _visible(html: str) -> str:
    if html.count("<") > MAX_DEPTH:
        _check_depth(html)
    tree = LexborHTMLParser(html)
    tree.strip_tags(_HIDDEN)
    for node in tree.css("br"):
        node.insert_after("\n")
    for gap, elements in _BREAKS.items():
        for node in tree.css(elements):
            node.insert_before(gap)
            node.insert_after(gap)
    text = tree.root.text() if tree.root else ""
    # Nested blocks each add a break, where a browser shows one.
    return "\n\n".join(filter(None, (block.strip() for block in text.split("\n\n"))))
