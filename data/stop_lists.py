"""Mends the stop lists of R's stopwords package, so that every entry is a token. audit.py finds what needs it."""

import contextlib
import re

import polars as pl

import tidynb as tn

#: Lists in which some entries were saved in this encoding and read as Latin-1.
SAVED_AS = {"lt": "cp1257", "sk": "cp1250", "hu": "iso8859_2", "tr": "cp1254"}
#: Entries that no rule recovers, and what they stand for. An empty string drops one.
CORRECTED = {
    "en": {"herse”": "herself", "himse”": "himself", "itse”": "itself", "myse”": "myself"},
    "hu": {"ide-ð¾da": "", "ide-оda": "ide-oda"},
    "tg": {"хом?ш": "хомӯш"},
    "th": {"ทําให้": "ทำให้", "สําหรับ": "สำหรับ", "ทํา": "ทำ", "นํา": "นำ"},
    "uk": {"в╡д": "від", "яко╞": "якої", "╙": "є", "╞х": "їх", "╡": "і"},
}
#: Common function words that some of a language's lists lack. They are model-chosen, from audit.py's report.
ADDED = {
    "ca": "l d m n s t ls ns",
    "da": "kan så hver ved",
    "de": "dass daß muß mußte unsere unserem unseren unserer unseres falls",
    "el": "αλλά αντί από αυτά αυτές αυτή αυτήν αυτό αυτοί αυτόν αυτός αυτούς αυτών εάν είμαι είμαστε είναι είσαι είστε "
    "εκείνα εκείνες εκείνη εκείνο εκείνοι εκείνος εκείνους εκείνων ενώ επί ίσως όμως όπως όσο ότι ποιά ποιός ποτέ πότε "
    "πού πώς τότε ή ένα ένας ενός μια μία μιας στα στις στους τους όταν όπου ήταν έχει έχουν μου σου μας σας όχι",
    "es": "si cada puede",
    "fi": "vain sen kaikki",
    "fr": "si être cette comme peut plus ça jusqu lorsqu puisqu quoiqu",
    "hu": "ha",
    "it": "essere può quando viene d m n s t v dell nell sull dall all quest quell dov cos com anch senz",
    "ja": "した って てい",
    "nl": "alleen",
    "pt": "é ser pode",
    "ro": "când l s",
    "ru": "это также которые её ещё",
    "tr": "bir olarak olan olur sonra tarafından",
    "uk": "а або аби без би був буде була були було бути в вже ж же за зі його її їм к коли лише має мене мені може "
    "можна на над нас не ні от ось по під при саме свій себе собі так також там те теж тим то того тому тут у усе усі "
    "все всі ця ці цього через ще щоб я яка яке який які якщо для до",
    # The package's own list was taken from a font's glyphs, and most of its entries are no words.
    "ur": "اب اپنا اپنی اپنے اس اسے اگر ان انہوں انہیں اور ایک آپ بعد بھی بہت پر پھر تا تک تم تو تھا تھی تھیں تھے "
    "جن جو دیا رہا رہی رہے ساتھ سب سکتا سے صرف کا کب کچھ کر کرتا کرتے کرنے کسی کہ کو کوئی کی کیا کیوں کے گا گئی گئے گی "
    "گیا گے لیکن لیے لئے مجھے مگر میرا میری میرے میں نہ نے والا والی والے وہ وہاں ہر ہم ہو ہوا ہوتا ہوں ہوئی ہوئے ہی "
    "جا جب جس نہیں ہیں ہے یا یہ یہاں",
    "zh": "一个",
}
REPLACED = ["ur"]


def sloppy_cp1252(data):
    return "".join(bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in data)


def decoded(words, language):
    """Some lists hold each word twice: as it is, and as UTF-8 that was read as Windows-1252 and lower-cased."""
    garbled = {sloppy_cp1252(word.encode()).lower().strip() for word in words if not word.isascii()}
    for word in words:
        if word in garbled:
            continue
        word = CORRECTED.get(language, {}).get(word, word)
        if language in SAVED_AS:
            with contextlib.suppress(UnicodeError):
                word = word.encode("latin-1").decode(SAVED_AS[language])
        yield word


def spellings(word, language):
    """The word as each tokenizer or keyboard may give it."""
    if language == "el":
        word = re.sub(r"(?<=\w)σ\b", "ς", word)
    if language == "ro":
        return [word, word.translate(str.maketrans("şţ", "șț")), word.translate(str.maketrans("șț", "şţ"))]
    return [word]


def as_tokens(words, language):
    """Each entry's tokens, with the language's rules and without.

    The parts of a hyphenated or elided function word are function words too. Those of a phrase may not be.
    """
    table = pl.DataFrame({"word": words})
    plain = table.select(tn.Tokenizer().expr("word"))["word"]
    is_phrase = (plain.list.len() > 1) & ~table["word"].str.contains(r"^[^\s]+-[^\s]+$")
    own = table.select(tn.Tokenizer(language=language).expr("word"))["word"]
    both = pl.concat([plain.filter(~is_phrase), own.filter(~is_phrase)])
    return both.explode().drop_nulls().unique(maintain_order=True)


def mended(lists):
    # The package files Snowball's Irish under "ir".
    lists = lists.with_columns(pl.col("language").replace("ir", "ga"))
    tables = []
    for (source, language), rows in lists.group_by("source", "language", maintain_order=True):
        listed = [] if language in REPLACED else rows["word"].to_list()
        words = [*decoded(listed, language), *ADDED.get(language, "").split()]
        words = as_tokens([each for word in words for each in spellings(word, language)], language)
        tables.append(words.to_frame().select(source=pl.lit(source), language=pl.lit(language), word="word"))
    return pl.concat(tables)
