"""The text that a browser would show for HTML."""

import re

import polars as pl
from selectolax.lexbor import LexborHTMLParser

from tidynb.text.columns import changed_where

# Code, and what a browser shows only if it lacks some feature.
_HIDDEN = ["script", "style", "template", "iframe", "noembed", "noframes", "noscript"]
_HIDDEN += ["audio", "video", "canvas", "datalist", "rp"]
_STYLED_AWAY = '[hidden], [style*="display:none" i], [style*="display: none" i]'
# What goes on both sides of an element that interrupts the text. Any other, such as <b>, may sit in a word.
_BREAKS = {
    "\n\n": "p, h1, h2, h3, h4, h5, h6, blockquote, pre, ul, ol, dl, table, hr, title",
    "\n": "div, li, dt, dd, tr, caption, section, article, aside, header, footer, main, nav, address, figure,"
    " figcaption, form, fieldset, legend, details, summary, dialog, center, menu, option",
    " ": "td, th, img, button, input, select, textarea",
}

# The parser's time grows with the square of the depth. Browsers stop at 512.
MAX_DEPTH = 10_000
_MEANINGFUL = "|".join([*_HIDDEN, "br", *re.findall(r"\w+", " ".join(_BREAKS.values()))])
# An empty element such as <path/>. Outside its <svg>, it would count as one that is never closed.
_EMPTY_ELEMENT = re.compile(rf"<(?!(?:{_MEANINGFUL})\b)[a-z][^<>]*/>", re.IGNORECASE)
_TAGS_AT_ONCE = re.compile(rf"(?:<[^<]*){{1,{MAX_DEPTH // 4}}}")


def _check_depth(html: str) -> None:
    """Parse a few tags at a time, which is quick however they nest, and add up the elements that stay open."""
    depth = 0
    for piece in _TAGS_AT_ONCE.finditer(html):
        node = LexborHTMLParser(f"<body>{piece[0]}".replace("<template", "<div")).body
        while node and (node := node.last_child) and node.last_child:
            depth += 1
        if depth > MAX_DEPTH:
            raise ValueError(f"A text nests its HTML elements over {MAX_DEPTH:,} deep. Is it HTML? Check its end tags.")


def visible_text(texts: pl.Series) -> pl.Series:
    return changed_where(texts, texts.str.contains("[<&]"), lambda rows: pl.Series(map(_visible, rows)))


def _visible(html: str) -> str:
    if html.count("<") > MAX_DEPTH:
        _check_depth(html := _EMPTY_ELEMENT.sub("", html))
    # Before <body>, the parser would end a <noscript> at its first word.
    tree = LexborHTMLParser(f"<body>{html}")
    tree.strip_tags(_HIDDEN)
    for node in reversed(tree.css(_STYLED_AWAY) if "hidden" in html or "none" in html else []):
        if node.tag not in ("html", "body"):  # A page that a script reveals.
            node.decompose()
    for node in tree.css("br"):
        node.insert_after("\n")
    for gap, elements in _BREAKS.items():
        for node in tree.css(elements):
            node.insert_before(gap)
            node.insert_after(gap)
    text = tree.root.text() if tree.root else ""
    # Nested blocks each add a break, where a browser shows one.
    return "\n\n".join(filter(None, (block.strip() for block in text.split("\n\n"))))
