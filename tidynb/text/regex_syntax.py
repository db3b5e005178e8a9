r"""Users' regular expressions, which mean what they do in R's stringr (ICU), rewritten for the engines at hand.

polars' engine and the `regex` package each read some of ICU's syntax another way, such as `[:alpha:]`, `\<` and `$`.
So a pattern is parsed here, and written out in the part of the syntax that both share. The forms of Python, PCRE and
polars are taken where ICU has no use for them.
"""

import re
import unicodedata
from collections.abc import Callable

_LINE_ENDS = r"\n\x0b\f\r\x85\u2028\u2029"
_NOT_IN_CRLF = r"(?!(?<=\r)\n)"
_BLANK, _GRAPH = r"\p{Zs}\t", r"[^\s\p{Cc}\p{Cn}]"
#: As Unicode's standard for regular expressions (UTS #18) defines them. Any other name is a Unicode property.
_POSIX = {
    "alpha": r"\p{Alphabetic}", "lower": r"\p{Lowercase}", "upper": r"\p{Uppercase}", "punct": r"\p{P}",
    "digit": r"\p{Nd}", "xdigit": r"\p{Nd}\p{Hex_Digit}", "alnum": r"\p{Alphabetic}\p{Nd}", "space": r"\s",
    "blank": _BLANK, "cntrl": r"\p{Cc}", "graph": _GRAPH, "print": rf"{_GRAPH}\p{{Zs}}", "word": r"\w",
    "ascii": r"\x00-\x7f",
}  # fmt: skip
_CLASSES = {"d": r"\d", "s": r"\s", "w": r"\w", "h": _BLANK, "v": _LINE_ENDS}
_ASCII_CLASSES = {"d": "0-9", "s": r"\t-\r\x20", "w": "0-9A-Z_a-z"}
_CONTROLS = {"a": "\a", "e": "\x1b", "f": "\f", "n": "\n", "r": "\r", "t": "\t"}

_QUOTED = re.compile(r"\\Q(.*?)(?:\\E|\Z)|\\.", re.DOTALL)
_PROPERTY = re.compile(r"\\(?P<p>[pP])(?:\{(?P<name>[^}]+)\}|(?P<letter>[A-Z]))|\[:(?P<posix>\^?[\w =]+):\]")
_CODE = re.compile(r"\\(?:[xuU]\{([0-9A-Fa-f]+)\}|x([0-9A-Fa-f]{1,2})|u([0-9A-Fa-f]{4})|U([0-9A-Fa-f]{8}))")
_REPEAT = re.compile(r"(?:[*+?]|\{(?:\d+,?\d*|,\d+)\})[?+]?")
_GROUP = re.compile(
    r"\((?:\?(?:<?[=!]|[>|]|\(\w+\)|P?<\w+>|(?P<on>[a-zU]*)(?:-(?P<off>[a-zU]+))?(?P<end>[:)]))|(?![?*]))"
)
# PCRE's, which R's own functions take with perl = TRUE: verbs, recursion and \K.
_AS_WRITTEN = re.compile(r"\(\*[A-Z]+\)|\(\?(?:R|\d+|&\w+)\)|\\K")
_REFERENCE = re.compile(r"\\([1-9]\d?)|\\k<(\w+)>|\(\?P=(\w+)\)")


class Translation:
    """Reads a pattern from left to right. A mistake in it is a ValueError."""

    def __init__(self, pattern: str, spell: Callable[[str], str]) -> None:
        """`spell` gives literal text as it will stand in the text that is searched."""
        #: Whether it asks for a capital letter, as `[A-Z]` and `\p{Lu}` do and `\S` doesn't.
        self.has_capital = False
        #: Whether it must go to the `regex` package, though polars might accept it.
        self.backtracks = False
        #: Where it has a space outside any set or group.
        self.spaces: list[int] = []
        self.has_space_in_group = False
        self._spell, self._at, self._flags = spell, 0, [set[str]()]
        self.pattern = _QUOTED.sub(lambda found: found[0] if found[1] is None else _escaped(found[1]), pattern)
        self.source = self._read()

    def _take(self, pattern: re.Pattern[str] | str) -> re.Match[str] | None:
        if found := re.compile(pattern).match(self.pattern, self._at):
            self._at = found.end()
        return found

    def _read(self) -> str:
        parts, text = [], ""
        while self._at < len(self.pattern):
            if self._take(r"\(\?#[^)]*\)") or ("x" in self._flags[-1] and self._take(r"\s+|#.*")):
                continue
            if repeat := self._take(_REPEAT):
                # A possessive repeat, which polars would read as two ordinary ones.
                self.backtracks |= len(repeat[0]) > 1 and repeat[0].endswith("+")
                parts += [self._literal(text[:-1]), f"(?:{self._literal(text[-1])})"] if text else []
                parts.append(self._repeat(repeat[0].replace("{,", "{0,")))
            elif (syntax := self._syntax()) is not None:
                parts += [self._literal(text), syntax]
            else:
                if self.pattern[self._at] == " " and len(self._flags) == 1:
                    self.spaces.append(self._at)
                self.has_space_in_group |= self.pattern[self._at] == " " and len(self._flags) > 1
                text += self._character()
                continue
            text = ""
        return "".join([*parts, self._literal(text)])

    def _repeat(self, repeat: str) -> str:
        """polars' flag U swaps greedy and lazy."""
        if "U" not in self._flags[-1]:
            return repeat
        return repeat[:-1] if len(repeat) > 1 and repeat.endswith("?") else f"{repeat}?"

    def _literal(self, text: str) -> str:
        self.has_capital |= text != text.lower()
        return _escaped(self._spell(text) or text)

    def _syntax(self) -> str | None:
        """Whatever comes next, unless that is a literal character."""
        flags = self._flags[-1]
        if (members := self._class()) is not None:
            return members
        if found := self._take(_REFERENCE):
            return rf"\g<{found[found.lastindex or 0]}>"
        if found := self._take(_AS_WRITTEN):
            self.backtracks = True
            return found[0]
        if found := self._take(r"\\b\{(start|end)\}"):
            return r"\b(?=\w)" if found[1] == "start" else r"\b(?<=\w)"
        if found := self._take(_GROUP):
            return self._group(found)
        if not (found := self._take(r"[.^$|()]|\\[AbBGRXzZ]")):
            return None
        if found[0] == "(":
            raise ValueError(f"the group at position {found.start()} is of an unknown kind")
        if found[0] == ")" and len(self._flags) > 1:
            self._flags.pop()
        at_end = rf"(?=(?:\r\n|[{_LINE_ENDS}])?\z){_NOT_IN_CRLF}"
        meanings = {".": "(?s:.)" if "s" in flags else f"[^{_LINE_ENDS}]", "$": at_end, r"\Z": at_end}
        meanings[r"\R"] = rf"(?:\r\n|[{_LINE_ENDS}])"
        if "m" in flags:
            meanings["^"] = rf"(?:\A|(?<=[{_LINE_ENDS}])(?!\z){_NOT_IN_CRLF})"
            meanings["$"] = rf"(?=[{_LINE_ENDS}]|\z){_NOT_IN_CRLF}"
        if "a" in flags:
            meanings |= {r"\b": r"(?a:\b)", r"\B": r"(?a:\B)"}
        return meanings.get(found[0], found[0])

    def _group(self, found: re.Match[str]) -> str:
        """The flags that change what `.`, `^`, `$` and the classes mean are applied here, and not by the engine."""
        on, off = set(found["on"] or ""), set(found["off"] or "")
        if unknown := (on | off) - set("aimsuUwx"):
            raise ValueError(f"it has the unknown flag {min(unknown)}")
        flags = (self._flags[-1] | on | ({"a"} if "u" in off else set())) - off
        if found["end"] == ")":
            self._flags.pop()
        self._flags.append(flags)
        if not found["end"]:
            return re.sub(r"\?<(?=\w)", "?P<", found[0])
        passed = "".join(sorted(on & set("iw"))) + "-i" * ("i" in off)
        return f"(?{passed}{found['end']}" if passed or found["end"] == ":" else ""

    def _class(self) -> str | None:
        """A set of characters, in any of its notations."""
        if found := self._take(_PROPERTY):
            name = found["name"] or found["letter"] or found["posix"]
            is_negated, name = (found["p"] == "P") != name.startswith("^"), name.removeprefix("^")
            self.has_capital |= bool(re.fullmatch(r"(?i)(?:\w+=|is)?(?:lu|lt|(?:upper|titlecase).*)", name))
            return f"[{'^' * is_negated}" + _POSIX.get(name.lower(), rf"\p{{{name}}}") + "]"
        if found := self._take(r"\\[dDsSwWhHvV]"):
            letter = found[0][1]
            classes = _CLASSES | _ASCII_CLASSES if "a" in self._flags[-1] else _CLASSES
            return f"[{'^' * letter.isupper()}{classes[letter.lower()]}]"
        if not self._take(r"\["):
            return None
        start = self._at
        try:
            return self._set(nested=True)
        except ValueError:
            # As in Python, where a bracket inside a set is a character.
            self._at = start
            return self._set(nested=False)

    def _set(self, *, nested: bool) -> str:
        is_negated, done, members = self._take(r"\^") is not None, "", ""
        while not (members and self._take(r"\]")):
            if self._at == len(self.pattern):
                raise ValueError("a [ is never closed")
            if "x" in self._flags[-1] and self._take(r"\s+"):
                continue
            # Between two sets, one - or & is an operator too.
            single = r"|(?:(?<=[^\\]\])|(?<=\}))(?:-(?=\[)|&(?=\[|\\[pP]))" * nested
            if members and (operator := self._take(rf"(?:--|&&)(?!\]){single}")):
                done, members = f"[{done}[{members}]]{operator[0][0] * 2}", ""
            elif self.pattern[self._at] == "[" and nested and not _PROPERTY.match(self.pattern, self._at):
                self._at += 1
                members += self._set(nested=True)
            elif self.pattern[self._at] == "[" and not _PROPERTY.match(self.pattern, self._at):
                members += self._range()
            else:
                members += self._class() or self._range()
        return f"[{'^' * is_negated}{f'{done}[{members}]' if done else members}]"

    def _range(self) -> str:
        """One character of a set, or a range of them, and whatever they are spelled as."""
        first = last = self._character()
        if self._take(r"-(?![\]\[-]|\\[dDsSwWpP]|\Z)"):
            last = self._character()
        if first > last:
            raise ValueError(f"the range {first}-{last} runs backwards")
        self.has_capital |= first.isupper() or last.isupper()
        members = _escaped(first) + f"-{_escaped(last)}" * (first != last)
        # Ａ-Ｚ are now A-Z. A range such as \x80-\xff only happens to hold a no-break space.
        if self._spell(first) != first and self._spell(last) != last and ord(last) - ord(first) < 1024:
            members += _escaped(self._spell("\0".join(map(chr, range(ord(first), ord(last) + 1)))).replace("\0", ""))
        return members

    def _character(self) -> str:
        if found := self._take(_CODE):
            return chr(int(found[found.lastindex or 0], 16))
        if found := self._take(r"\\0([0-3]?[0-7]{0,2})"):
            return chr(int(found[1] or "0", 8))
        if found := self._take(r"\\c(.)"):
            return chr(ord(found[1]) % 32)
        if found := self._take(r"\\N\{([^}]*)\}"):
            try:
                return unicodedata.lookup(found[1])
            except KeyError:
                raise ValueError(f"no character is called {found[1]}") from None
        if found := self._take(r"(?s)\\([^pPxuUN])"):
            return _CONTROLS.get(found[1], found[1])
        if found := self._take(r"[^\\]"):
            return found[0]
        raise ValueError(f"the escape at position {self._at} is incomplete")


def _escaped(text: str) -> str:
    return "".join(each if each.isascii() and each.isalnum() else rf"\U{ord(each):08x}" for each in text)
