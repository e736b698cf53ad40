"""A scorecard as a page shows it, and the evidence that its reviewer asks for."""

import math
from collections.abc import Iterator

import numpy as np

from clearwood.documents import Block, Cell, Figure, Grid, LiveCard
from clearwood.documents.colours import FAINT, RISK
from clearwood.models.binned.document import effect_pictures, output_names
from clearwood.models.risk_text import fine_risk_text
from clearwood.models.scorecard.lines import CardColumn
from clearwood.models.scorecard.model import Scorecard
from clearwood.models.scorecard.text import (
    cut_off,
    probabilities_of,
    risk_formula,
    shown_totals,
    total_range,
)
from clearwood.models.text import amount_text, column_text, event_text, name_text, number_text

_MOST_IN_MATRIX, _MOST_PAIRS = 12, 40
_SET_ASIDE = {
    "ignore": "ignored on request",
    "weight": "holds the rows' weights",
    "groups": "groups the rows for the estimate",
    "time": "orders the rows for the estimate",
}


def scorecard_blocks(card: Scorecard) -> Iterator[Block]:
    yield from card.constraints
    yield _card_grid(card)
    yield from (f"Note on {column_text(e.column)}: {e.remark}." for e in card.columns if e.remark)
    if card.positive is not None:
        yield _risk_grid(card)
        yield from odds_grid(card)
    yield from effect_pictures(card)


def odds_grid(card: Scorecard) -> Iterator[Grid]:
    assert card.positive is not None
    rows: list[list[Cell]] = []
    for entry, table in zip(card.columns, card.odds_ratios, strict=True):
        for count, at in enumerate(np.flatnonzero(~np.isnan(table[:, 0]))):
            ratio, low, high = (number_text(float(f"{x:.3g}")) for x in np.nan_to_num(table[at]))
            ends = "" if np.isnan(table[at, 1]) else f"{low} to {high}"
            names = "" if count else name_text(entry.name), entry.texts[at]
            ends = "reference" if entry.bins[at] == entry.reference else ends
            rows.append([*names, Figure(table[at, 0], ratio), Figure(table[at, 1], ends)])
    caption = (
        f"What a line's points do to the odds of {event_text(card.schema, card.positive)}, against "
        "the column's commonest line (or lacking a word) and with the other columns held. The "
        "intervals are those of logistic regression on these lines, widened where the lines were "
        "chosen on the same rows. They take the rows to be independent. Points that an edit has "
        "moved, or that copy another model, have none. A ratio need not be a cause."
    )
    if rows:
        headings = "Column", "Line", "Odds ratio", "95% interval"
        yield Grid("Odds ratios", headings, rows, caption, grouped=True)


def _risk_grid(card: Scorecard) -> Grid:
    totals = shown_totals(card, every=card.scale is None)
    probabilities = probabilities_of(card, totals)
    risks, codes = probabilities[:, card.positive], card.decide(probabilities)
    headings = ["Total", "Risk", "", "Predicts"]
    rows: list[list[Cell]] = [
        [
            Figure(total, str(total)),
            Figure(risk, fine_risk_text(risk)),
            _bar(risk),
            name_text(label),
        ]
        for total, risk, label in zip(totals, risks, card.classes[codes].tolist(), strict=True)
    ]
    if card.tiers:
        headings.append("Tier")
        for row, tier in zip(rows, card.tiers(probabilities), strict=True):
            row.append(name_text(tier))
    return Grid("Risk by total", headings, rows, f"{cut_off(card)} {risk_formula(card)}")


def _card_grid(card: Scorecard) -> Grid:
    is_weighted = bool(card.rebalanced) or not math.isclose(card.rows, card.class_totals.sum())
    headings = ["Column", "Line", *output_names(card), "Weight" if is_weighted else "Rows"]
    caption = "Add the points of one line for each column to the base."
    if any(entry.column.pattern for entry in card.columns):
        caption += " Of free text, add every line that holds."
    if card.positive is None:
        headings += [f"{headings[-1]} of {name}" for name in output_names(card)]
    else:
        headings += ["Events", "Non-events", "Event rate", "", "Weight of evidence"]
        headings.append("Information value")
        caption += (
            f" Events are the rows with {event_text(card.schema, card.positive)}. Weight of "
            "evidence is ln(the line's share of the non-events / its share of the events), with "
            "half a row for a side that has none. A column's information value says how well it "
            "parts the classes on its own."
        )
    if is_weighted:
        caption += " Counts are of the weight that it learned from."
    headings.append("Note")
    base: list[Cell] = ["(base)", "every row", *(Figure(x, f"{x:z.0f}") for x in card.intercept)]
    rows = [base + [""] * (len(headings) - len(base))]
    for entry in card.columns:
        rows += _line_rows(card, entry)
    return Grid("Scorecard", headings, rows, caption, grouped=True)


def _line_rows(card: Scorecard, entry: CardColumn) -> Iterator[list[Cell]]:
    for at, (text, weight) in enumerate(zip(entry.texts, entry.rows, strict=True)):
        row: list[Cell] = ["" if at else name_text(entry.name), text]
        row += [*(Figure(each, str(each)) for each in entry.points[at]), _amount(weight)]
        if card.positive is None:
            row += map(_amount, entry.weights[at])
        else:
            events, [rate] = entry.weights[at, card.positive], entry.rates[at]
            (evidence, value), empty = entry.evidence, [""] * 3
            row += _amount(events), _amount(weight - events)
            woe = Figure(evidence[at], f"{evidence[at]:z.3f}")
            row += [Figure(rate, f"{rate:.1%}"), _bar(rate), woe] if weight else empty
            row.append("" if at else Figure(value, f"{value:.2f}"))
        by_rule = card.unknown_words if entry.unknown[at] else ""
        yield [*row, "set by hand" if entry.pinned[at] else by_rule]


def scale_blocks(card: Scorecard) -> Iterator[Block]:
    """The scale, in the terms in which a reviewer works it out again."""
    factor = 1 / abs(card.slope)
    rows: list[list[Cell]] = []
    if card.positive is None:
        caption = "A class's probability = exp(its total / factor), over the sum of that for all."
    else:
        others = np.logaddexp.reduce(np.delete(card.offsets, card.positive))
        offset = float(others - card.offsets[card.positive]) / card.slope
        way, event = "for" if card.slope > 0 else "against", event_text(card.schema, card.positive)
        caption = f"Total = offset + factor * ln(odds {way} {event}). {risk_formula(card)}"
        if card.scale:
            points, odds = card.scale.base_points, card.scale.base_odds
            rows.append(["Anchor", _exact(points), "A total whose odds are stated"])
            rows.append(["Odds at the anchor", _exact(odds), f"To 1 against {event}"])
        low, high = (Figure(end, str(end)) for end in total_range(card))
        rows += [["Lowest total", low, ""], ["Highest total", high, ""]]
        rows.append(["Offset", Figure(offset, f"{offset:z.4f}"), "The total at even odds"])
    doubling = factor * math.log(2)
    rows.append(["Factor", Figure(factor, f"{factor:.4f}"), "Points for one unit of log odds"])
    rows.append(["Points to double the odds", Figure(doubling, f"{doubling:.5g}"), "Factor * ln 2"])
    yield Grid("The scale", ["Quantity", "Value", "Meaning"], rows, caption, explained=True)
    yield LiveCard(card)


def candidate_blocks(card: Scorecard) -> Iterator[Block]:
    """Every column of the table, and how alike the card's own are."""
    rows: list[list[Cell]] = []
    for each in card.candidates:
        value = each.information_value
        figure = "" if value is None else Figure(value, f"{value:.3f}")
        rows.append([name_text(each.column), figure, "in" if each.in_card else "out", each.reason])
    if not rows:
        yield "This card was saved without its reasons for each column. Fit it again for those."
        for name, used in zip(card.schema.names, card.used_columns, strict=True):
            rows.append([name_text(name), "", "in" if used else "out", ""])
    why = "left out before learning: an id, a row counter or the target itself"
    unread = {name: why for _, name in card.schema.left_out}
    if card.fitted_by:
        roles = card.fitted_by.context.get("set_aside", {})
        unread |= {name: _SET_ASIDE.get(role, role) for name, role in roles.items()}
    listed = {each.column for each in card.candidates}
    rows += ([name_text(n), "", "out", reason] for n, reason in unread.items() if n not in listed)
    caption = "Information value is of each column alone, so a strong one may repeat another."
    headings = ["Column", "Information value", "Card", "Why"]
    yield Grid("Candidate columns", headings, rows, caption, explained=True)
    yield from _correlations(card)


def _correlations(card: Scorecard) -> Iterator[Grid]:
    if card.correlations is None or len(card.correlations) < 2:
        return
    names, values = list(map(name_text, card.correlations.index)), card.correlations.to_numpy()
    caption = "Pearson's, between the points that two columns give the training rows."

    def cell(value: float) -> Cell:
        return Figure(value, f"{value:z.2f}") if math.isfinite(value) else ""

    if len(names) <= _MOST_IN_MATRIX:
        numbers = [str(at) for at in range(1, len(names) + 1)]
        rows = [[f"{numbers[at]}. {name}", *map(cell, values[at])] for at, name in enumerate(names)]
        yield Grid("Correlations", ["Column", *numbers], rows, caption)
        return
    pairs = sorted(
        zip(*np.triu_indices(len(names), 1), strict=True),
        key=lambda pair: -abs(np.nan_to_num(values[pair])),
    )
    rows = [[names[i], names[j], cell(values[i, j])] for i, j in pairs[:_MOST_PAIRS]]
    caption += f" These are the strongest {len(rows)} of {len(pairs):,} pairs."
    yield Grid("Correlations", ["Column", "With", "Correlation"], rows, caption)


def _amount(weight: float) -> Figure:
    return Figure(weight, amount_text(weight))


def _exact(number: float) -> Figure:
    return Figure(number, number_text(number))


def _bar(share: float) -> Figure:
    return Figure(share, fine_risk_text(share), bar=[(RISK, share), (FAINT, 1 - share)])
