"""Awkward text, for the tests of free text and of its exports."""

# ruff: noqa: RUF001

import random
import unicodedata

PIECES = [
    *["free", "FREE", "Free", "freedom", "carefree", "call", "now", "claim", "Claims", "a", "I"],
    *["café", "CAFÉ", "cafe\u0301", "cafe", "cafes", "cafés", "việt", "Vie\u0323\u0302t"],
    *["İstanbul", "istanbul", "ISTANBUL", "ılık", "i\u0307\u0307", "Straße", "STRASSE", "ẞ"],
    *["strasbourg", "ΟΔΟΣ", "οδος", "Привет", "привет", "ﬁne", "fine", "ＦＲＥＥ", "مرحبا", "नमस्ते"],
    *["免费", "免", "费用", "が", "か\u3099", "か", "ｶﾞ", "ガ", "ฟรี", "ที่", "\u0e35", "무료", "무"],
    unicodedata.normalize("NFD", "무료한"),
    *["7", "42", "150p", "2024", "08001234567", "٤٢", "１２３", "£", "$", "%", "_", "*", "?", "."],
    *["'", "’", '"', "\\", "\\u0000", "[", "]", "^", "-", "--", ";", ":x", "{", "/*", "(", "|"],
    *["😀", "👍🏽", "👍", "❤\ufe0f", "❤", "\u200d", "\u00ad", "\u0301", "𠀀", "𐐀", "NULL", "NA"],
    *["\0", "\b", "\x1a", "\n", "\r\n", "\t", "\u00a0", "\u3000", "\u2028", "  ", "\ufeff"],
]


def awkward_texts(count, seed=0, most=14):
    rng = random.Random(seed)
    return [
        "".join(rng.choice(PIECES) + rng.choice(["", " ", " "]) for _ in range(rng.randrange(most)))
        for _ in range(count)
    ]
