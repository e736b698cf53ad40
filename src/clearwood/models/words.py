"""The words that a model uses: as a frame, and the strongest of a lexicon as a table."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import compress
from typing import TYPE_CHECKING, TypeVar

import numpy as np
import pandas as pd

from clearwood.arrays import Array, Floats
from clearwood.data.lexicon import Lexicon
from clearwood.data.schema import Schema
from clearwood.documents import Cell, Figure, Grid, table_lines
from clearwood.errors import counted
from clearwood.models.text import amount_text, name_text

if TYPE_CHECKING:
    from clearwood.models.model import Model

AnyModel = TypeVar("AnyModel", bound="Model")

_MOST_SHOWN, _FEWEST_BY_CLASS = 30, 3


def without_unused_words(model: AnyModel) -> AnyModel:
    schema, given = model.schema, model.schema.given
    if given == len(schema.columns):
        return model
    schema = schema.with_derived(compress(schema.columns[given:], model.used_columns[given:]))
    texts = tuple(each for each in model.reason_texts if each.column in schema.positions)
    return replace(model.with_schema(schema), reason_texts=texts)


def words_frame(schema: Schema) -> pd.DataFrame:
    frames = [
        pd.DataFrame(
            [(each.source, each.name) for each in schema.columns if each.pattern],
            columns=["column", "condition"],
        )
    ]
    for name, lexicon in schema.lexicons.items():
        order = np.argsort(-_strengths(lexicon).max(axis=1), kind="stable")
        by_class = lexicon.scores.shape[1] > 1
        headings = [f"score_{label}" for label in schema.classes] if by_class else ["score"]
        frame = pd.DataFrame(lexicon.scores[order], columns=headings)
        frame.insert(0, "column", name)
        frame.insert(1, "condition", [lexicon.patterns[at].text(name) for at in order.tolist()])
        frames.append(frame)
    return pd.concat([each for each in frames if len(each)] or frames, ignore_index=True)


def strongest(lexicon: Lexicon) -> Array:
    """The places of the patterns that speak most for each class, class by class."""
    strengths = _strengths(lexicon)
    count, places = max(_MOST_SHOWN // strengths.shape[1], _FEWEST_BY_CLASS), list[int]()
    for code, own in enumerate(strengths.T):
        favouring = np.flatnonzero((strengths.argmax(axis=1) == code) & (own > 0))
        places += favouring[np.argsort(-own[favouring].round(9), kind="stable")[:count]].tolist()
    return np.array(places, np.intp)


def _strengths(lexicon: Lexicon) -> Floats:
    """Pattern x class: its lead over the other classes, the more so the more rows it moves."""
    scores = lexicon.scores
    scores = np.c_[scores, -scores] if scores.shape[1] == 1 else scores.clip(-50)
    leads = scores - scores.mean(axis=1, keepdims=True)
    return np.asarray(leads * lexicon.weights.sum(axis=1, keepdims=True) ** 0.25)


def lexicon_grids(schema: Schema, headings: list[str]) -> Iterator[Grid]:
    """``headings`` are those of the outputs."""
    for name, lexicon in schema.lexicons.items():
        rows: list[list[Cell]] = []
        for at in strongest(lexicon).tolist():
            weight, scores = lexicon.weights[at].sum(), lexicon.scores[at]
            figures = [Figure(score, f"{score:+z.2f}") for score in scores]
            if lexicon.counted:
                figures = [Figure(chance, f"{100 * chance:.3f}%") for chance in np.exp(scores)]
            condition = lexicon.patterns[at].text(name_text(name))
            rows.append([condition, Figure(weight, amount_text(weight)), *figures])
        size = len(lexicon.patterns)
        caption = (
            "A word shows its share of the class's words, and counts each time that it comes."
            if lexicon.counted
            else "Every line that holds adds its score."
        )
        if len(rows) < size:
            caption += f" These are the strongest {len(rows)}; model.words has them all."
        title = f"{name_text(name)}: {counted(size, 'word')}"
        yield Grid(
            title, ["Word", "Times" if lexicon.counted else "Cases", *headings], rows, caption
        )


def lexicon_lines(schema: Schema, headings: list[str]) -> Iterator[str]:
    """The same as text."""
    for grid in lexicon_grids(schema, headings):
        rows = [[cell.text if isinstance(cell, Figure) else cell for cell in r] for r in grid.rows]
        table = table_lines(list(grid.headings), rows, "<" + ">" * (len(headings) + 1))
        yield from ("", grid.title, *table, grid.caption)
