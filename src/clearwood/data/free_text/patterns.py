"""What a model can ask of a message: a word, a pair of them, a prefix, digits, or a length."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal, Self, get_args
from unicodedata import ucd_3_2_0

from clearwood.data.free_text.tokens import (
    ACCENTS,
    MARKS,
    Role,
    character_class,
    is_among,
    length_of,
    role_of,
    token_spans,
    tokens_of,
)

PatternKind = Literal["length", "digits", "word", "prefix", "pair"]
KINDS: tuple[PatternKind, ...] = get_args(PatternKind)
_WORDING = re.compile(
    r"is over (?P<length>[1-9][0-9]{0,8}) characters|has a digit|"
    r"has (?P<digits>[1-9][0-9]?) digits in a row|"
    r"has (?P<prefix>a word starting )?(?P<quote>[\"'])(?P<words>.+)(?P=quote)"
)
_DIGITS = re.compile("[0-9]+")
_FINAL_SIGMA = re.compile(r"(?<=\w)\u03c3\b")
_ACCENT = re.compile(f"[{character_class(ACCENTS)}]")


@dataclass(frozen=True, order=True)
class Pattern:
    """``value`` is a token, two with a space between, a token's first letters, or a number."""

    kind: PatternKind
    value: str

    def __post_init__(self) -> None:
        if self.kind in ("digits", "length"):
            number = "[1-9][0-9]?" if self.kind == "digits" else "[1-9][0-9]{0,8}"
            valid = re.fullmatch(number, self.value) is not None
        else:
            tokens = self.value.split(" ")
            valid = self.kind in KINDS and len(tokens) == 1 + (self.kind == "pair")
            valid = valid and tokens_of(self.value) == tokens
            valid = valid and not (self.kind == "prefix" and is_among(self.value, MARKS + ACCENTS))
        if not valid:
            raise ValueError(f"{self.kind!r} and {self.value!r} make no pattern of text")

    @classmethod
    def parse(cls, column: str, text: str) -> Self | None:
        """The pattern that `text` words as `Pattern.text` does, in any case; None if none."""
        found = text.startswith(column) and _WORDING.fullmatch(text[len(column) :].strip())
        if not found:
            return None
        if found["length"]:
            return cls("length", found["length"])
        if found["words"] is None:
            return cls("digits", found["digits"] or "1")
        tokens = tokens_of(found["words"])
        kind: PatternKind = "prefix" if found["prefix"] else "pair" if tokens[1:] else "word"
        try:
            return cls(kind, " ".join(tokens))
        except ValueError:
            return None

    @property
    def number(self) -> int:
        """Of digits in a row, of characters, or of a prefix's letters."""
        return len(_ACCENT.sub("", self.value)) if self.kind == "prefix" else int(self.value)

    @property
    def shown(self) -> str:
        """The value as people write it."""
        text = self.value
        if self.kind == "pair":
            first, second = text.split(" ")
            opens = role_of(first[0]) is Role.LETTER or first in ",;!?)"
            text = text if opens and role_of(second[0]) is Role.LETTER else first + second
        text = ucd_3_2_0.normalize("NFC", text)
        return text if self.kind == "prefix" else _FINAL_SIGMA.sub("\u03c2", text)

    def text(self, column: str, holds: bool = True) -> str:
        """The condition, or its opposite, on a column of that name."""
        if self.kind == "length":
            return f"{column} is {'over' if holds else 'at most'} {self.value} characters"
        if self.kind == "digits":
            what = "a digit" if self.value == "1" else f"{self.value} digits in a row"
        else:
            what = f"'{self.shown}'" if '"' in self.value else f'"{self.shown}"'
            what = f"a word starting {what}" if self.kind == "prefix" else what
        return f"{column} {'has' if holds else 'lacks'} {what}"


class Message:
    """One text, and the patterns in it. `counting` does the same for a whole column."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens = tokens_of(text)

    def count(self, pattern: Pattern) -> int:
        """How often a word or a pair occurs; for the other kinds, 1 or 0."""
        match pattern.kind:
            case "word":
                return self._words[pattern.value]
            case "pair":
                return self._pairs[pattern.value]
            case "prefix":
                start = f" {pattern.value}"
                at = self._joined.find(start)
                while at >= 0 and not _starts(self._joined[at : at + len(start) + 1], start):
                    at = self._joined.find(start, at + 1)
                return at >= 0
            case "digits":
                return self._longest_number >= pattern.number
            case "length":
                return length_of(self.text) > pattern.number

    def spans(self, pattern: Pattern) -> list[tuple[int, int]]:
        """Where the tokens that make the pattern start and end in the text."""
        if pattern.kind == "length" or not self.count(pattern):
            return []
        places, tokens = self._places, pattern.value.split(" ")
        if pattern.kind == "pair":
            starts = (at for at in self._positions[tokens[0]] if self.tokens[at : at + 2] == tokens)
            return [(places[at][0], places[at + 1][1]) for at in starts]
        if pattern.kind == "digits":
            tokens = [word for word in self._words if _most_digits(word) >= pattern.number]
        elif pattern.kind == "prefix":
            tokens = [word for word in self._words if _starts(word, pattern.value)]
        return sorted(places[at] for token in tokens for at in self._positions[token])

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        positions = defaultdict(list)
        for at, token in enumerate(self.tokens):
            positions[token].append(at)
        return positions

    @cached_property
    def _words(self) -> Counter[str]:
        return Counter(self.tokens)

    @cached_property
    def _pairs(self) -> Counter[str]:
        return Counter(map(" ".join, pairwise(self.tokens)))

    @cached_property
    def _joined(self) -> str:
        return " ".join(["", *self._words])

    @cached_property
    def _longest_number(self) -> int:
        return _most_digits(self._joined)

    @cached_property
    def _places(self) -> Sequence[tuple[int, int]]:
        return token_spans(self.text)


def _most_digits(text: str) -> int:
    """The length of the longest run of them."""
    return max(map(len, _DIGITS.findall(text)), default=0)


def _starts(token: str, prefix: str) -> bool:
    """An accent that follows belongs to the prefix's last letter, and makes it another."""
    return token.startswith(prefix) and not _ACCENT.match(token, len(prefix))
