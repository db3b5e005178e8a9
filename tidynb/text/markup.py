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


def visible_text(texts: pl.Series) -> pl.Series:
    marked = texts.str.contains("[<&]").arg_true()
    return texts.clone().scatter(marked, pl.Series(map(_visible, texts.gather(marked)), dtype=pl.String))


def _visible(html: str) -> str:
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
