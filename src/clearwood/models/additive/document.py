"""An additive model as a page shows it."""

from collections.abc import Iterator

from clearwood.documents import Block, Cell, Figure, Grid
from clearwood.errors import counted
from clearwood.models.additive.model import Additive
from clearwood.models.additive.text import (
    MERGED,
    omissions,
    ranked_terms,
    start_text,
    summary_lines,
)
from clearwood.models.binned.conditions import term_name
from clearwood.models.binned.document import effect_pictures, output_names
from clearwood.models.text import amount_text
from clearwood.models.words import lexicon_grids

_MOST_LINES = 500


def additive_blocks(model: Additive) -> Iterator[Block]:
    yield start_text(model)
    yield from effect_pictures(model)
    terms, flat = ranked_terms(model)
    rows: list[list[Cell]] = [
        [
            "" if at else term_name(model.schema, term),
            line.name,
            Figure(line.weight, amount_text(line.weight)),
            *(Figure(score, f"{score:+z.2f}") for score in line.scores),
        ]
        for term, _ in terms
        for at, line in enumerate(summary_lines(model, term))
    ]
    if rows:
        headings = "Term", "Bin", "Cases", *output_names(model)
        yield Grid(
            "Term by term", headings, rows[:_MOST_LINES], MERGED + _left_out(rows), grouped=True
        )
    yield from lexicon_grids(model.schema, output_names(model))
    yield from omissions(model, flat)


def _left_out(rows: list[list[Cell]]) -> str:
    hidden = len(rows[_MOST_LINES:])
    return f" {counted(hidden, 'line')} left out here; clearwood show prints all." if hidden else ""
