import unicodedata

import polars as pl
import pytest
from helpers import tokens
from hypothesis import given
from hypothesis import strategies as st

from tidynb._engine.strings import lower_case
from tidynb.text.normalize import normalized
from tidynb.text.options import OPTIONS

EVERYTHING = pl.Series([chr(point) for point in range(0x30000) if not 0xD800 <= point < 0xE000])
INVISIBLE = "\u00ad\u034f\u061c\u200b\u200c\u200d\u200e\u200f\u202a\u202c\u2060\u2066\u2069\ufe0f\ufeff\U000e0041"
AWKWARD = INVISIBLE + "aie1#' \u202f\u0301\u0307\u02bcŉﬁｶﾞ한\u1161یکक्ก❤👩🏽🏴\U000e0067\U000e007f\u20e3"
STYLES = ["MATHEMATICAL BOLD {}", "MATHEMATICAL SANS-SERIF ITALIC {}", "FULLWIDTH LATIN {}", "CIRCLED LATIN {}"]


@pytest.mark.parametrize(
    ("text", "want"),
    [
        ("won\u00adder\u00adful great\u200e end\ufeff wo\u200brd", ["wonderful", "great", "end", "word"]),
        ("bravo\u202f! पानी\u202fऔर", ["bravo", "पानी", "और"]),
        (
            "eﬃcient ＧＤＰ ｶﾒﾗ 𝐅𝐫𝐞𝐞 ｶﾞｽ ３．１４ ⼈ ﻣﺮﺣﺒﺎ",
            ["efficient", "gdp", "カメラ", "free", "ガス", "3.14", "人", "مرحبا"],
        ),
        ("Acme™ x² ½ ①", ["acme", "x"]),
        ("İzmir i\u0307zmir", ["izmir", "izmir"]),
        ("don\u02bct м\u02bcясо", ["don't", "м'ясо"]),
        ("e\u00ad\u0301", ["é"]),
    ],
)
def test_text_that_reads_the_same_is_the_same(text, want):
    assert tokens(text) == want


@pytest.mark.parametrize(
    "text",
    ["می\u200cخواهم", "क्\u200dष क्\u200cष", "র\u200d্যাব", "👨‍👩‍👧", "❤️‍🔥 🤷🏽‍♀️ #️⃣", "🏴󠁧󠁢󠁳󠁣󠁴󠁿", "ทำ\u200bงาน", "ㅋㅋ 1ª ™²½"],
)
def test_what_spells_stays(text):
    assert normalized(pl.Series([text])).item() == text


def test_an_entity_for_an_invisible_character():
    assert tokens("won&shy;der&#x200b;ful", format="html") == ["wonderful"]


@pytest.mark.parametrize("kind", ["sentences", "lines", "paragraphs", "characters", "regex", "ptb"])
def test_a_byte_order_mark_is_dropped_as_in_r(kind):
    assert tokens("\ufeffHi there", kind, normalize=False) == tokens("Hi there", kind, normalize=False)


def test_every_character_comes_out_composed_and_stays_so():
    once = normalized("a" + EVERYTHING + "b")
    assert once.equals(normalized(once))
    assert once.equals(once.str.normalize("NFC"))


@given(st.lists(st.text(AWKWARD, max_size=8) | st.text(max_size=8), min_size=100, max_size=100))
def test_normalizing_twice_equals_once(texts):
    once = normalized(pl.Series(texts))
    assert normalized(once).to_list() == once.to_list()


def styled(letter, style):
    if not (letter.isascii() and letter.isalpha()):
        return letter
    case = "CAPITAL" if letter.isupper() else "SMALL"
    return unicodedata.lookup(style.format(f"{case} {'LETTER ' * ('LATIN' in style)}{letter.upper()}"))


@pytest.mark.parametrize("kind", OPTIONS)
@given(st.randoms(use_true_random=True))
def test_dressing_a_text_changes_no_token(kind, random):
    text = "Mr. Hale's café, e\u0301h? It cost 1,250.50!\n\n#Wine :-) Мир\r\nwww.a.org"
    dressed = "".join(
        "".join(random.choices(INVISIBLE, k=random.randint(0, 2))) + styled(letter, random.choice(STYLES))
        for letter in text
    )
    pattern = r"\w+" if kind == "matches" else None
    assert tokens(dressed, kind, pattern=pattern) == tokens(text, kind, pattern=pattern)


def test_the_quick_lower_case_is_that_of_polars():
    letters = EVERYTHING.filter(EVERYTHING.str.contains(r"\p{Assigned}"))
    assert lower_case("ω" + letters).equals(("ω" + letters).str.to_lowercase())
