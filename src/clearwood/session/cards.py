"""A card's or additive model's columns, and the learning rows on each of their lines."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from clearwood.analysis.columns import BinnedColumn, binned_columns
from clearwood.analysis.merging import LineLimits
from clearwood.arrays import Floats
from clearwood.data.sample import Sample, spread
from clearwood.data.schema import Column, Kind
from clearwood.errors import ClearwoodError
from clearwood.learners.monotone import direction_name
from clearwood.learners.scorecard.additive_refit import joined_bin
from clearwood.learners.scorecard.changes import fit_settings
from clearwood.learners.trees.ranking import rank_columns
from clearwood.models.binned.conditions import bin_texts, term_name
from clearwood.models.binned.model import BinnedModel
from clearwood.models.binned.terms import MISSING, Axis, Term
from clearwood.models.model import Model
from clearwood.models.scorecard.lines import HAS, evidence_of
from clearwood.models.scorecard.model import Scorecard
from clearwood.models.text import event_text
from clearwood.session import words
from clearwood.session.state import Moment
from clearwood.session.study import kind_of
from clearwood.session.views import CardEntry, CardView, Line, figure

_MOST_WORDS, _MOST_RANKED = 40, 50_000
_LIMITS = LineLimits(8, None)  # those of bin_columns

Alone = Mapping[str, BinnedColumn]


def as_binned(model: Model) -> BinnedModel:
    if not isinstance(model, BinnedModel):
        raise ClearwoodError(
            f"Only a card or an additive model has lines, and this is: {model.summary}."
        )
    return model


def binned_alone(model: Model, sample: Sample) -> Alone:
    """Each column as ``bin_columns`` gives it, and the best words of any free text."""
    specials = fit_settings(model).get("special_values")
    if isinstance(model, Scorecard):  # an additive model has scores for thousands already
        sample = words.with_offered_words(sample)
    columns = binned_columns(sample, model.positive_class, None, specials, None, _LIMITS)[0]
    return {each.name: each for each in columns if each.lines.column.kind is not Kind.TEXT}


def main_terms(model: BinnedModel) -> dict[str, Term]:
    names = model.schema.names
    return {names[term.axes[0].column]: term for term in model.terms if len(term.axes) == 1}


def direction_of(model: BinnedModel, name: str) -> str | None:
    way = model.directions.get(model.schema.positions.get(name, -1))
    return direction_name(way) if way else None


def card_view(now: Moment) -> CardView:
    model, alone = as_binned(now.model), binned(now)
    is_by_hand = now.study.setup.origin == "empty"  # then the learner's reasons mean nothing
    schema, terms, entries = model.schema, main_terms(model), []
    reasons = {x.column: x.reason for x in getattr(model, "candidates", ()) if not is_by_hand}
    columns = {x.name: x for x in schema.columns if not x.lexicon}
    for column in ({name: x.lines.column for name, x in alone.items()} | columns).values():
        name, term = column.name, terms.get(column.name)
        entries.append(
            CardEntry(
                name=name,
                kind=words.kind_name(column),
                used=is_used(model, name),
                strength=_gain(now, column)
                if model.positive is None
                else _strength(model, alone.get(name), term),
                lines=tuple(term_lines(model, term) if term else lexicon_lines(model, name)),
                source=name if column.kind is Kind.TEXT else column.source,
                direction=direction_of(model, name),
                reason=reasons.get(name, "").replace(
                    "no room", "the card has its most lines already"
                ),
            )
        )
    outputs = schema.classes if model.positive is None else [schema.classes[model.positive]]
    notes = [*model.constraints, *(x for x in model.remarks if not x.startswith("Edit"))]
    return CardView(
        kind=kind_of(model),
        unit=model.score_unit,
        base=None if model.positive is None else float(model.intercept[0]),
        outputs=tuple(map(str, outputs)),
        measure="information gain" if model.positive is None else "information value",
        meaning=_meaning(model),
        columns=tuple(sorted(entries, key=lambda x: (not x.used, -(x.strength or 0)))),
        pairs=tuple(_pair(model, term) for term in model.terms if len(term.axes) > 1),
        notes=tuple(dict.fromkeys(notes)),
    )


def _meaning(model: BinnedModel) -> str:
    event = event_text(model.schema, model.positive_class)
    if model.positive is None:
        return f"Each class adds up its own {model.score_unit}. Event rates are of {event}."
    way = "lower" if isinstance(model, Scorecard) and model.scale else "higher"
    return f"A higher total means a {way} risk of {event}."


def _strength(model: BinnedModel, alone: BinnedColumn | None, term: Term | None) -> float | None:
    """A word that was not among those binned alone has the same two bins in the model."""
    if alone is not None:
        return figure(alone.information_value)
    return None if term is None else figure(evidence_of(term.weights, model.positive_class)[1])


def _gain(now: Moment, column: Column) -> float | None:
    """Information value is of one class against the rest, and here all classes count alike."""
    known: dict[str, float | None] = now.study.latest("gains", None, dict)
    if column.name not in known and column.kind is not Kind.TEXT:
        drawn = spread(len(sample := now.begun.sample), _MOST_RANKED)
        sample = replace(sample, rows=sample.rows[drawn], weights=sample.weights[drawn])
        ranked = rank_columns(words.column_alone(sample, column))
        known[column.name] = figure(ranked["gain"].iloc[0])
    return known.get(column.name)


def is_used(model: BinnedModel, name: str) -> bool:
    """Free text is used if any of its words is."""
    index = model.schema.positions.get(name)
    return index is not None and bool(
        model.used_columns[[index, *model.schema.family(index)]].any()
    )


def lexicon_lines(model: BinnedModel, name: str) -> Iterator[Line]:
    """The words of an additive model that move its scores most."""
    if (lexicon := model.schema.lexicons.get(name)) is None:
        return
    total, event = model.class_totals.sum(), model.positive_class
    for at in np.argsort(-np.abs(lexicon.scores).max(axis=1), kind="stable")[:_MOST_WORDS]:
        text, points = lexicon.patterns[at].text(name), tuple(lexicon.scores[at].tolist())
        yield _line(text.removeprefix(f"{name} "), lexicon.weights[at], total, event, points=points)


def shared_bin(model: BinnedModel, term: Term) -> int:
    """The bin whose line takes in the missing values."""
    if isinstance(model, Scorecard):
        return model.missing_lines[model.terms.index(term)]
    return joined_bin(term) or MISSING


def lined_bins(column: Column, axis: Axis, shared: int) -> list[int]:
    """Those that have a line, in a card's order. Lacking a word is no line."""
    if column.pattern:
        return [HAS]
    return [*range(axis.first, axis.size), *range(1, axis.first), *[MISSING] * (shared == MISSING)]


def _line(text: str, counts: Floats, total: float, event: int, **others: Any) -> Line:
    rows = float(counts.sum())
    rate = float(counts[event] / rows) if rows else None
    return Line(text, rows, float(rows / total), rate, **others)


def term_lines(model: BinnedModel, term: Term) -> Iterator[Line]:
    """With the rows that the model last learned from."""
    [axis], shared, first = term.axes, shared_bin(model, term), None
    if isinstance(model, Scorecard):
        first = sum(len(each.texts) for each in model.columns[: model.terms.index(term)])
    column = model.schema.columns[axis.column]
    lines = bare_lines(column, axis, shared, term.weights, model.positive_class)
    for place, (at, line) in enumerate(zip(lined_bins(column, axis, shared), lines, strict=True)):
        yield replace(
            line,
            number=None if first is None else first + place,
            points=tuple(term.scores[at].tolist()),
            pinned=(axis.column, at) in getattr(model, "pinned", ()),
        )


def bare_lines(
    column: Column, axis: Axis, shared: int, counts: Floats, event: int
) -> Iterator[Line]:
    """``counts`` is bin x class."""
    texts, ends = bin_texts(column, axis), [-math.inf, *cuts_of(column, axis), math.inf]
    for at in lined_bins(column, axis, shared):
        joined, is_range = at == shared != MISSING, at >= axis.first and axis.groups is None
        is_range = is_range and not column.pattern
        low, high = map(figure, ends[at - axis.first :][:2]) if is_range else (None, None)
        text, own = texts[at] + ", or missing" * joined, counts[at] + counts[MISSING] * joined
        yield _line(text, own, counts.sum(), event, low=low, high=high)


def cuts_of(column: Column, axis: Axis) -> list[float]:
    """Of an ordinal column, the code of the last level on each line."""
    return list((np.floor(axis.cuts) if column.has_levels else axis.cuts).tolist())


def _pair(model: BinnedModel, term: Term) -> CardEntry:
    """With a line for each cell that has rows."""
    first, second = (bin_texts(model.schema.columns[axis.column], axis) for axis in term.axes)
    total, event = term.weights.sum(), model.positive_class
    lines = tuple(
        _line(
            f"{first[i]} and {second[j]}",
            term.weights[i, j],
            total,
            event,
            points=tuple(term.scores[i, j].tolist()),
        )
        for i, j in np.argwhere(term.weights.any(axis=-1))
    )
    return CardEntry(term_name(model.schema, term), "pair", True, None, lines)


def binned(now: Moment) -> Alone:
    model, event = now.model, now.model.positive_class
    return now.study.latest("binned", event, lambda: binned_alone(model, now.begun.sample))
