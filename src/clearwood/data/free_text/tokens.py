"""How free text is cut into tokens: words, marks, and the characters of unspaced scripts.

Saved models and exports depend on every range here. The ranges are written out, and accents come
from Python's frozen copy of Unicode 3.2, so that no upgrade changes what a message holds.
"""

import re
from enum import Enum
from functools import cache, lru_cache
from unicodedata import ucd_3_2_0

Ranges = tuple[tuple[int, int], ...]  # of code points, with both ends included


def _ranges(text: str) -> Ranges:
    ends = (each.split("-") for each in text.split())
    return tuple((int(each[0], 16), int(each[-1], 16)) for each in ends)


SPACES = _ranges("0-20 7F-A0 1680 2000-200B 2028-2029 202F 205F 3000 D800-DFFF")
# Soft hyphens, joiners, direction marks, and the styles and skin tones of emoji.
IGNORED = _ranges("AD 640 200C-200F 202A-202E 2060-206F FE00-FE0F FEFF 1F3FB-1F3FF E0000-E01EF")
MARKS = _ranges(
    "21-2F 3A-40 5B-60 7B-7E A1-A9 AB-AC AE-B4 B6-B9 BB-BF D7 F7 37E 387 55A-55F 589-58A 5BE "
    "60C 61B 61F 66A-66D 6D4 964-965 F0B-F14 1360-1368 2010-2027 2030-205E 2070-2BFF 2E00-2E7F "
    "3001-303F FE10-FE1F FE30-FE6F FF01-FF0F FF1A-FF20 FF3B-FF40 FF5B-FF65 FFE0-FFFF "
    "1F000-1F3FA 1F400-1FAFF"
)
# Thai, Lao, Burmese, Khmer, Chinese, Japanese, and Korean, whose words run into their particles.
UNSPACED = _ranges(
    "E01-E30 E32 E3F-E46 E81-EB0 EB2 EBD-EC6 1000-102A 103F-109F 1100-115F 1780-17B5 17D4-17FF "
    "2E80-2FFF 3040-3098 309B-A4CF AC00-D7A3 F900-FAFF FF66-FF9D 20000-3FFFF"
)
# Those scripts' vowel signs and tones, each of which joins the token before it.
SIGNS = _ranges(
    "E31 E33-E3A E47-E4E EB1 EB3-EBC EC8-ECD 102B-103E 1160-11FF 17B6-17D3 3099-309A FF9E-FF9F"
)
ACCENTS = _ranges("300-36F")  # part of a word, but no letters of their own
# In a length, which must not depend on how accents are composed or lines are ended.
UNCOUNTED = _ranges("A D") + ACCENTS + SIGNS + IGNORED
_WITH_VARIANTS = _ranges(
    "41-6FF 900-DFF E50-E59 10A0-10FF 1C90-1CBF 1E00-1FFF 2018-201D 3040-30FF AC00-D7A3 "
    "F900-FB4F FF01-FF9F"
)
_FULL_WIDTH = 0xFF00  # and above
_PLAIN = {"\u0131": "i", "\u2018": "'", "\u2019": "'", "\u201c": '"', "\u201d": '"'} | {
    chr(zero + digit): str(digit) for zero in (0x660, 0x6F0, 0x966, 0xE50) for digit in range(10)
}
JOIN = "\b"  # stands before a sign until the space before it is taken out
DOTTED_I = "i\u0307"  # what a Turkish capital folds to; it is read as i


class Role(Enum):
    SPACE = SPACES
    IGNORED = IGNORED
    ALONE = MARKS + UNSPACED
    SIGN = SIGNS
    LETTER = ()  # or digit: any other character


def character_class(ranges: Ranges, *, braced: bool = False) -> str:
    """Without the brackets: for Python and PostgreSQL, or ``braced`` for RE2, PCRE and ICU."""

    def escaped(point: int) -> str:
        if braced:
            return f"\\x{{{point:x}}}"
        return f"\\u{point:04x}" if point <= 0xFFFF else f"\\U{point:08x}"

    return "".join("-".join(map(escaped, sorted({*ends}))) for ends in ranges)


@cache
def _matcher(ranges: Ranges) -> re.Pattern[str]:
    return re.compile(f"[{character_class(ranges)}]")


@cache
def _roles() -> re.Pattern[str]:
    ranged = [role for role in Role if role.value]
    return re.compile("|".join(f"(?P<{r.name}>[{character_class(r.value)}])" for r in ranged))


def is_among(character: str, ranges: Ranges) -> bool:
    return _matcher(ranges).match(character) is not None


def role_of(character: str) -> Role:
    found = _roles().match(character)
    return Role[str(found.lastgroup)] if found else Role.LETTER


def folded(character: str) -> str:
    """In lower case and ordinary width, with its accents after it. It keeps its role."""
    if character in _PLAIN or not is_among(character, _WITH_VARIANTS):
        return _PLAIN.get(character, character)
    form = "NFKD" if ord(character) >= _FULL_WIDTH else "NFD"
    plain = ucd_3_2_0.normalize(form, character.casefold())  # type: ignore[arg-type]
    role = role_of(character)
    roles = [role, *[Role.SIGN if role is Role.ALONE else role] * (len(plain) - 1)]
    return plain if plain == character or list(map(role_of, plain)) == roles else character


@cache
def variants() -> list[tuple[str, str]]:
    """Each character that folds to something else, with that."""
    characters = (chr(at) for first, last in _WITH_VARIANTS for at in range(first, last + 1))
    return [(each, plain) for each in characters if (plain := folded(each)) != each]


@lru_cache(maxsize=1 << 16)
def spaced(character: str) -> str:
    """What stands for a character in text whose tokens are parted by spaces."""
    match role_of(character):
        case Role.SPACE:
            return " "
        case Role.IGNORED:
            return ""
        case Role.ALONE:
            return f" {folded(character)} "
        case Role.SIGN:
            return f"{JOIN}{folded(character)} "
        case Role.LETTER:
            return folded(character)


def tokens_of(text: str) -> list[str]:
    """The definition, which `kernels.tokens` and the exports follow."""
    parted = " ".join("".join(map(spaced, text)).replace(DOTTED_I, "i").split())
    return parted.replace(f" {JOIN}", "").replace(JOIN, "").split()


def token_spans(text: str) -> list[tuple[int, int]]:
    """Where each of `tokens_of` starts and ends in the text."""
    spans: list[tuple[int, int]] = []
    in_word = False
    for at, character in enumerate(text):
        role = role_of(character)
        if spans and (role is Role.SIGN or (role is Role.LETTER and in_word)):
            spans[-1] = spans[-1][0], at + 1
        elif role is Role.IGNORED:
            if spans and spans[-1][1] == at:  # so that an emoji is not cut from its skin tone
                spans[-1] = spans[-1][0], at + 1
            continue
        elif role is not Role.SPACE:
            spans.append((at, at + 1))
        in_word = role is Role.LETTER
    return spans


def length_of(text: str) -> int:
    """In characters as a reader counts them: an accent or a line break adds nothing."""
    return len(_matcher(UNCOUNTED).sub("", text))
