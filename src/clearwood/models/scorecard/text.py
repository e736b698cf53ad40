"""A scorecard as text: how to use it, its lines, and the risk that a total stands for."""

import textwrap
from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import astuple
from itertools import count, groupby, pairwise

import numpy as np

from clearwood.arrays import Array, Floats
from clearwood.documents import table_lines
from clearwood.models.binned.model import BinnedModel
from clearwood.models.risk_text import class_text, fine_risk_text
from clearwood.models.scorecard.lines import CardColumn, Scale
from clearwood.models.softmax import softmax
from clearwood.models.text import amount_text, column_text, event_text, name_text, number_text

_BIN_WIDTH = 52  # a longer list of levels goes on to further lines
_MOST_TOTALS, _TOTALS_ACROSS = 300, 11
_SHOWN_RISKS = 0.0005, 0.99  # beyond these, one total reads much like another
_WIDEST_STEP = 0.2  # log odds, so that the nearest total's risk is within a tenth of the true one
_WAYS = {
    1: "risk only rises",
    -1: "risk only falls",
    2: "one peak of risk",
    -2: "one valley of risk",
}


def scale_sentences(card: BinnedModel, scale: Scale | None) -> list[str]:
    """How to add up a row, and what the total means."""
    if card.positive is None:
        assert scale
        return [
            "Each class has its own points; give positive for a card of one class's risk.",
            "The class with the highest total is the likeliest, and a lead of "
            f"{number_text(scale.pdo)} points makes it twice as likely as another.",
        ]
    event = event_text(card.schema, card.positive)
    if scale:
        points, odds, pdo = map(number_text, astuple(scale))
        two = len(card.classes) == 2
        favoured = event_text(card.schema, 1 - card.positive) if two else "the other classes"
        sentences = [
            f"More points favour {favoured}. At {points} the odds are {odds} to 1 against {event}, "
            f"and they double with every {pdo} points."
        ]
    else:
        sentences = [f"More points favour {event}."]
    sentences.append(f"Risk is the probability of {event}.")
    if len(card.classes) > 2:
        sentences.append("The other classes share the rest as they did in the training rows.")
    return sentences


def rounding_sentences(card: BinnedModel) -> list[str]:
    """Lines such as ``3 to 5`` are the executed ones for any value, once it is rounded up."""
    axes = (term.axes[0] for term in card.terms)
    names = [card.schema.names[axis.column] for axis in axes if axis.whole and len(axis.cuts) > 1]
    return [f"Round up any fraction in {', '.join(map(name_text, names))}."] if names else []


def card_text(
    card: BinnedModel,
    columns: Sequence[CardColumn],
    scale: Scale | None,
    weighted: bool,
    numbered: bool,
) -> str:
    amount = "Weight" if weighted else "Rows"
    base = [f"{points:z.0f}" for points in card.intercept]
    if card.positive is None:
        names = list(map(name_text, card.classes))
        header = ["Line", *names, amount]
        rows = [["Start with", *base, ""]]
    else:
        header = ["Line", "Points", amount, "Event rate"]
        rows = [["Start with", *base, "", ""]]
    labels = (f"[{row}] " * numbered for row in count())
    groups = [list(group) for _, group in groupby(columns, lambda entry: entry.name)]
    for group in groups:
        rows.append([""] * len(header))
        for entry in group:
            rows += _column_rows(entry, len(header), card.unknown_words, labels)
    top, start, *table = table_lines(header, rows, "<" + ">" * (len(header) - 1))
    # A column's heading runs across the table, so it takes the place of an empty row.
    headings = (f"\n{_heading(group[0])}" for group in groups)
    lines = [top, start, *(line if line.strip() else next(headings) for line in table)]
    if not card.terms:
        lines += [
            "",
            "No column earned a place within the limits, so every row has the same total.",
        ]
    if card.positive is not None:
        lines += [
            "",
            *_risk_lines(card, every=scale is None),
            "",
            risk_formula(card),
            cut_off(card),
        ]
    return "\n".join(lines)


def _heading(entry: CardColumn) -> str:
    if entry.column.pattern:
        return f"{name_text(entry.name)} (add every line that holds)"
    notes = [] if entry.positive is None else [f"information value {entry.evidence[1]:.2f}"]
    if entry.direction:
        notes.append(_WAYS[entry.direction])
    if entry.remark:
        notes.append(entry.remark)
    return name_text(entry.column.name) + (f" ({'; '.join(notes)})" if notes else "")


def _column_rows(
    entry: CardColumn, width: int, unknown_words: str, labels: Iterator[str]
) -> list[list[str]]:
    rows, texts = [], entry.texts
    if entry.column.pattern:
        texts = [column_text(entry.column) + (f" ({entry.remark})" if entry.remark else "")]
    texts = [
        f"{text} (set by hand)" if pinned else f"{text} ({unknown_words})" if unknown else text
        for text, unknown, pinned in zip(texts, entry.unknown, entry.pinned, strict=True)
    ]
    for text, points, weight, rates in zip(
        texts, entry.points, entry.rows, entry.rates, strict=True
    ):
        first, *more = textwrap.wrap(
            text,
            _BIN_WIDTH * (1 + bool(entry.column.pattern)),
            subsequent_indent="  ",
            break_long_words=False,
            break_on_hyphens=False,
        )
        rows.append([next(labels) + first, *map(str, points), amount_text(weight)])
        if entry.positive is not None:
            rows[-1].append(f"{rates[0]:.1%}" if weight else "")
        rows += [[rest, *[""] * (width - 1)] for rest in more]
    return rows


def total_range(card: BinnedModel) -> tuple[int, int]:
    """The lowest and the highest total of a card with one output."""
    ends = [(term.scores.min(), term.scores.max()) for term in card.terms]
    low, high = card.intercept + np.reshape(ends, (-1, 2)).sum(axis=0)
    return int(low), int(high)


def shown_totals(card: BinnedModel, every: bool) -> Array:
    """``every`` total that can be reached, if those are few; else round ones and the cut-off."""
    low, high = total_range(card)
    if high - low <= _MOST_TOTALS * every:
        totals = card.intercept
        for term in card.terms:
            totals = np.unique(totals + term.scores)
        return totals.astype(np.int64)
    low, high = _telling_range(card, low, high)
    steps = (first * 10**power for power in count() for first in (1, 2, 5))
    step = next(step for step, wider in pairwise(steps) if wider * abs(card.slope) > _WIDEST_STEP)
    totals, last = np.arange(-(-low // step) * step, high + 1, step), _last_before_cut(card)
    return np.union1d(
        totals if len(totals) else [low], [] if last is None else [last, last + 1]
    ).astype(np.int64)


def _telling_range(card: BinnedModel, low: int, high: int) -> tuple[int, int]:
    """The part of these totals whose risks are not extreme, or else all of them."""
    assert card.positive is not None
    odds = np.log(_SHOWN_RISKS) - np.log1p(np.negative(_SHOWN_RISKS))
    first, last = np.sort((odds - card.offsets[card.positive]) / card.slope).clip(low, high)
    return (int(first), int(last)) if last - first >= 1 else (low, high)


def probabilities_of(card: BinnedModel, totals: Array) -> Floats:
    """Total x class, for a card with one output."""
    return softmax(card.class_scores(totals[:, None].astype(np.float64)))


def _risk_lines(card: BinnedModel, every: bool) -> list[str]:
    totals = shown_totals(card, every)
    risks = probabilities_of(card, totals)[:, card.positive]
    lines = ["Risk by total:"]
    for start in range(0, len(totals), _TOTALS_ACROSS):
        part = slice(start, start + _TOTALS_ACROSS)
        header = ["Total", *(f"{total:>6}" for total in totals[part])]
        row = ["Risk", *map(fine_risk_text, risks[part])]
        lines += [*[""] * (start > 0), *table_lines(header, [row], "<" + ">" * len(row))]
    return lines


def risk_formula(card: BinnedModel) -> str:
    """For the totals between those of the table."""
    assert card.positive is not None
    if not card.slope:
        return "Every total has the same risk."
    others = np.logaddexp.reduce(np.delete(card.offsets, card.positive))
    start = others - card.offsets[card.positive]
    sign = "-" if card.slope > 0 else "+"
    return (
        f"For any total, risk = 1 / (1 + exp({start:z.6g} {sign} {abs(card.slope):.6g} * total))."
    )


def cut_off(card: BinnedModel) -> str:
    """The decision in points, where the positive class is predicted on one side of a total."""
    assert card.positive is not None
    at_low, label = _is_flagged(card, total_range(card)[0]), class_text(card.schema, card.positive)
    if (last := _last_before_cut(card)) is None:
        return f"Predicts {label} at {'every' if at_low else 'no'} total that a row can have."
    side = f"{last} or less" if at_low else f"{last + 1} or more"
    return f"Predicts {label} at a total of {side}."


def _last_before_cut(card: BinnedModel) -> int | None:
    """The highest total that is decided as the lowest is; None if all of them are."""
    low, high = total_range(card)
    at_low = _is_flagged(card, low)
    if at_low == _is_flagged(card, high):
        return None
    return low + bisect(range(low, high), False, key=lambda at: _is_flagged(card, at) != at_low) - 1


def _is_flagged(card: BinnedModel, total: int) -> bool:
    return bool(card.decide(probabilities_of(card, np.array([total])))[0] == card.positive)
