"""What a model says of itself, and of the table that it learned from."""

import re
from collections.abc import Collection, Iterator
from itertools import chain
from typing import Any, assert_never

import numpy as np

from clearwood.arrays import Floats
from clearwood.data.schema import Column, Schema
from clearwood.documents import (
    Block,
    Cell,
    Detail,
    Document,
    Figure,
    Grid,
    Listing,
    Picture,
    Section,
    plain,
)
from clearwood.errors import counted
from clearwood.models.additive.document import additive_blocks
from clearwood.models.additive.model import Additive
from clearwood.models.bayes.document import bayes_blocks
from clearwood.models.bayes.model import Bayes
from clearwood.models.ensemble.model import Ensemble
from clearwood.models.history_document import (
    edit_blocks,
    estimate_blocks,
    estimate_tiles,
    estimate_verdict,
    rows_blocks,
    saved_warnings,
    script_blocks,
)
from clearwood.models.kinds import is_own
from clearwood.models.model import Model
from clearwood.models.profile import MISSING
from clearwood.models.rules.document import rules_grid
from clearwood.models.rules.model import RuleSet
from clearwood.models.sample_size import few_training_events
from clearwood.models.scorecard.document import candidate_blocks, scale_blocks, scorecard_blocks
from clearwood.models.scorecard.model import Scorecard
from clearwood.models.scorecard.text import cut_off
from clearwood.models.text import name_text, percent_text
from clearwood.models.tiers import tier_grid
from clearwood.models.tree.document import tree_blocks
from clearwood.models.tree.model import Tree

Missing = tuple[Floats, int | None]  # each column's share of missing values; the rows, if known
_MOST_COLUMNS, _MOST_LEVELS, _LONGEST_TITLE = 200, 6, 56
_EDIT = re.compile(r"Edit \d+: ")
_UNTESTED = (
    "This report has no estimate of how the model does on new rows.",
    "Its figures are of the training rows, and so flatter it. For an estimate, run clearwood fit "
    "without --no-estimate; or, in Python, call report with evaluation=clearwood.evaluate(...).",
)


def untested_document(model: Model) -> Document:
    """With no evaluation at hand: all that the model itself has kept."""
    sections = [
        model_section(model),
        *review_sections(model),
        Section("estimate", "How well it does", [Detail(lambda: estimate_blocks(model))]),
        data_section(model, training_missing(model)),
        Section("settings", "To reproduce it", reproducing_blocks(model)),
    ]
    caveat, tiles = estimate_verdict(model) or _UNTESTED, estimate_tiles(model)
    title, warnings = (
        predicting(model.schema),
        [*saved_warnings(model), *few_training_events(model)],
    )
    return Document("Model report", title, sections, tiles=tiles, warnings=warnings, caveat=caveat)


def review_sections(model: Model) -> list[Section]:
    """What follows the model itself. A report leaves out those that have nothing to say."""
    columns: list[Block] = []
    decisions: list[Block] = [Detail(lambda: _decision_blocks(model), str)]
    if isinstance(card := model, Scorecard):
        columns.append(Detail(lambda: candidate_blocks(card)))
        decisions.insert(0, Detail(lambda: [*_cut_off(card), *scale_blocks(card)]))
    return [
        Section("columns", "Why these columns", columns),
        Section("decisions", "From score to decision", decisions),
        Section("edits", "Edits by hand", [Detail(lambda: edit_blocks(model), str)]),
    ]


def reproducing_blocks(model: Model) -> list[Block]:
    is_reviewed = isinstance(model, Scorecard) or bool(model.history)
    return [Detail(lambda: script_blocks(model))] if is_reviewed else []


def _cut_off(card: Scorecard) -> list[str]:
    rule = card.decision.describe(card.schema) or "Predicts the likeliest class."
    return [rule if card.positive is None else f"{rule} {cut_off(card)}"]


def _decision_blocks(model: Model) -> Iterator[Block]:
    if model.tiers:
        yield tier_grid(model)
    rows = [
        [
            name_text(each.column),
            each.line or "any",
            each.code or "",
            "(never given as a reason)" if each.text is None else each.text,
        ]
        for each in model.reason_texts
    ]
    if rows:
        caption = "Any other column that raises a row's risk is named with its value or line."
        yield Grid("Reason codes", ["Column", "Line", "Code", "Wording"], rows, caption)


def model_dict(model: Model) -> dict[str, Any]:
    schema = model.schema
    keys = {
        "kind": model.kind,
        "target": schema.target,
        "classes": schema.classes,
        "columns": {column.name: column.kind for column in schema.columns},
        "left_out": [name for _, name in schema.left_out],
        "size": model.size,
        "edits": model.edits,
        "effects": [
            {"edits": record.sentences, **record.effect.to_dict()}
            for record in model.history
            if record.effect
        ],
        "tiers": model.tiers and dict(zip(model.tiers.names, model.tiers.limits, strict=True)),
        "description": model.describe(),
    }
    if model.choice:
        keys["choice"] = model.choice.to_dict()
    if isinstance(model, Scorecard):
        keys |= {"base": model.base, "card": model.card.to_dict("records")}
    return dict(plain(keys))


def predicting(schema: Schema) -> str:
    """The title of a page."""
    title = f"Predicting {name_text(schema.target)}"
    *others, last = map(name_text, schema.classes)
    longer = f"{title}: {', '.join(others)} or {last}"
    return longer if others and len(longer) <= _LONGEST_TITLE else title


def model_section(model: Model, *, importance: bool = True, printed: bool = True) -> Section:
    """``importance`` is that in training, for a model that has no better measure of it."""
    printing = model.describe if printed else None
    blocks = [Detail(lambda: _model_blocks(model), printing)]
    if importance:  # it is all that a notebook can draw of an ensemble
        in_notebook = str if printed and isinstance(model, Ensemble) else None
        blocks.append(Detail(lambda: _importance(model), in_notebook))
    return Section("model", "The model", blocks)


def _model_blocks(model: Model) -> Iterator[Block]:
    """The one place where a document asks what kind of model it has."""
    if not is_own(model):
        yield Listing(model.describe())
        return
    remarks = (text for text in model.remarks if not _EDIT.match(text))  # edits have a table
    yield from (f"{model.summary}.", *remarks, *model.legend)
    match model:
        case Tree():
            yield from tree_blocks(model)
        case RuleSet():
            yield rules_grid(model)
        case Bayes():
            yield from bayes_blocks(model)
        case Additive():
            yield from additive_blocks(model)
        case Scorecard():
            yield from scorecard_blocks(model)
        case Ensemble():
            yield (
                "No one of its members is the model, so none is drawn here; clearwood explain "
                "shows what decided any one row."
            )
        case _:
            assert_never(model)
    if model.choice and model.choice.rows:
        yield model.choice.grid()


def _importance(model: Model) -> Iterator[Picture]:
    if np.count_nonzero(model.importances > 0) > 1:
        caption = (
            "Measured on the training rows, so a column with many values can rank high by chance. "
            "It shows what the model uses, not what causes what."
        )
        yield Picture("importance", model, caption)


def training_missing(model: Model) -> Missing | None:
    if model.profile is None:
        return None
    return np.array([column.shares[MISSING] for column in model.profile.columns]), None


def data_section(subject: Model | Schema, missing: Missing | None) -> Section:
    def blocks() -> Iterator[Block]:
        if isinstance(subject, Schema):
            return _data_blocks(subject, missing, ())
        used = {each.column.name for each in subject.reader.inputs}
        return chain(rows_blocks(subject), _data_blocks(subject.schema, missing, used))

    return Section("data", "How the data was read", [Detail(blocks)])


def _data_blocks(schema: Schema, missing: Missing | None, used: Collection[str]) -> Iterator[Block]:
    """Only the ``used`` columns' values are quoted, since the others' may be personal."""
    if schema.left_out:
        yield f"Left out: {', '.join(name_text(name) for _, name in schema.left_out)}."
    shown = schema.as_given().columns[:_MOST_COLUMNS]
    headings = ["Column", "Read as", "Levels"]
    rows: list[list[Cell]] = [
        [name_text(c.name), c.kind.value, _levels(c, c.name in used)] for c in shown
    ]
    if missing is not None:
        headings.insert(2, "Missing")
        for row, share in zip(rows, missing[0], strict=False):
            text = percent_text(share)
            if missing[1] is not None:
                text = f"{share * missing[1]:,.0f} ({text})" if share else "0"
            row.insert(2, Figure(share, text))
    cut = len(shown) < schema.given
    caption = f"The first {len(shown):,} of {schema.given:,} columns." if cut else ""
    yield Grid("Columns", headings, rows, caption, explained=True)


def _levels(column: Column, is_used: bool) -> str:
    levels = column.named_levels
    if column.kind == "nominal" and not is_used:
        return counted(len(levels), "level") if levels else "not used"
    between = " < " if column.kind == "ordinal" else ", "
    text = between.join(map(name_text, levels[:_MOST_LEVELS]))
    hidden = len(levels) - _MOST_LEVELS
    return f"{text} (and {hidden:,} more)" if hidden > 0 else text
