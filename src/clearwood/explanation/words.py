"""The words that counted in a row's free text, and where they stand in it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from clearwood.arrays import TIE, Floats
from clearwood.data.free_text.patterns import Message, Pattern
from clearwood.data.table import Table
from clearwood.documents import WIDTH, Listing, table_lines
from clearwood.models.explainer import Contributions
from clearwood.models.model import Model
from clearwood.models.text import name_text

_MOST_WORDS = 10
_LONGEST, _CONTEXT = 600, 30  # characters: of a message that is shown whole, and around a word


@dataclass(frozen=True, eq=False)
class Word:
    """A word or other pattern that a row's text has, and that bears on its prediction."""

    column: str
    condition: str  # such as: message has "free"
    contributions: Floats  # by class, against the same text without it
    spans: list[tuple[int, int]]  # where it starts and ends in the text, in characters


def words_of(model: Model, row: Table, contributions: Contributions) -> list[Word]:
    """``row`` is a table of one row, and ``contributions`` are its own."""
    words = []
    for name in model.schema.text_columns:
        message = Message(row.texts[name].strings[0].as_py())
        found = list(_without_each(row, name, message))
        if not found:
            continue
        others = model.contributions(Table(row.schema, np.array([values for *_, values in found])))
        effects = contributions.amounts[0].sum(axis=0) - others.amounts.sum(axis=1)
        for (pattern, index, _), effect in zip(found, effects, strict=True):
            # A tree's test counts on its path even where another test would make up for it.
            if index is not None and contributions.scale == "probability":
                effect = contributions.amounts[0, index]
            if np.ptp(effect) > TIE:
                condition = pattern.text(name_text(name))
                words.append(Word(name, condition, effect.copy(), message.spans(pattern)))
    return words


def _without_each(
    row: Table, name: str, message: Message
) -> Iterator[tuple[Pattern, int | None, Floats]]:
    """Each pattern that the message has, with its own column if any, and the row without it."""
    schema, values = row.schema, row.values[0]
    for index, column in enumerate(schema.columns):
        if column.source == name and column.pattern and values[index]:
            yield column.pattern, index, np.where(np.arange(len(values)) == index, 0, values)
    if lexicon := schema.lexicons.get(name):
        totals = [at for at, _ in schema.score_columns if schema.columns[at].source == name]
        for pattern, scores in zip(lexicon.patterns, lexicon.scores, strict=True):
            if count := message.count(pattern):
                without = values.copy()
                without[totals] -= scores * (count if lexicon.counted else 1)
                yield pattern, None, without


def marked_message(
    text: str, words: Sequence[Word], amounts: Sequence[float], heading: str, unit: str
) -> Listing:
    """The message with its strongest words set in brackets, and then a table of them.

    ``words`` come strongest first, each with its amount.
    """
    shown = list(zip(words, amounts, strict=True))[:_MOST_WORDS]
    signs = np.zeros(len(text))
    for word, amount in shown:
        for start, end in word.spans:
            signs[start:end] += amount
    pieces: list[tuple[str, str]] = [(f"{heading}\n\n", "")]
    pieces += _wrapped(_pieces(text, np.sign(signs), _excerpt(text, [word for word, _ in shown])))
    spec = "+z.2f" if unit == "Log odds" else "+z.1f"
    lines = [[word.condition, format(amount, spec)] for word, amount in shown]
    if rest := amounts[_MOST_WORDS:]:
        lines.append([f"({len(rest):,} more)", format(sum(rest), spec)])
    if lines:
        pieces.append(("\n\n" + "\n".join(table_lines(["Words", unit], lines, "<>")), ""))
    return Listing.of_pieces(pieces)


def _excerpt(text: str, words: Sequence[Word]) -> list[range]:
    """Of a long message: its start, and the surroundings of each word's first place."""
    if len(text) <= _LONGEST:
        return [range(len(text))]
    parts = [range(2 * _CONTEXT)]
    for start, end in sorted(word.spans[0] for word in words if word.spans):
        stop = min(min(end, start + _LONGEST) + _CONTEXT, len(text))
        if start - _CONTEXT <= parts[-1].stop:
            parts[-1] = range(parts[-1].start, max(stop, parts[-1].stop))
        else:
            parts.append(range(start - _CONTEXT, stop))
    return parts


def _pieces(text: str, signs: Floats, parts: list[range]) -> Iterator[tuple[str, str]]:
    """Each with its mark. Nothing in a message may break a line or command a terminal."""
    for part in parts:
        for sign, places in groupby(part, signs.__getitem__):
            piece = "".join(text[at] if text[at].isprintable() else " " for at in places)
            # Where a phrase and its words disagree, the space between them has a sign of its own.
            if sign and (marked := piece.strip()):
                before, _, after = piece.partition(marked)
                yield before, ""
                yield f"[{'+' if sign > 0 else '-'}{marked}]", "for" if sign > 0 else "against"
                yield after, ""
            else:
                yield piece, ""
        if part.stop < len(text):
            yield " ... ", ""


def _wrapped(pieces: Iterator[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """Indented, with lines broken at spaces outside the marks."""
    yield "  ", ""
    used = 0
    for piece, mark in pieces:
        for at, word in enumerate([piece] if mark else piece.split(" ")):
            if at:
                is_full = used + len(word) > WIDTH - 16
                yield "\n  " if is_full else " ", ""
                used = 0 if is_full else used + 1
            yield word, mark
            used += len(word)
