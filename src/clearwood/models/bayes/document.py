"""A naive Bayes model as tables."""

from collections.abc import Iterator

import numpy as np

from clearwood.documents import Block, Cell, Figure, Grid
from clearwood.documents.colours import class_bar, class_key
from clearwood.models.bayes.model import Bayes
from clearwood.models.bayes.terms import GaussianTerm, LevelTerm
from clearwood.models.bayes.text import normal_text, unused_lines
from clearwood.models.risk_text import class_texts
from clearwood.models.softmax import softmax
from clearwood.models.text import amount_text, name_text, shares_text
from clearwood.models.words import lexicon_grids

_MOST_LEVELS, _MOST_LINES, _MOST_ACROSS = 20, 500, 4


def bayes_blocks(model: Bayes) -> Iterator[Block]:
    yield (
        f"A row starts from the share of each class ({shares_text(model.schema, model.priors)}). "
        "Each of its values then counts as separate evidence, and a missing one is passed over."
    )
    importance = model.importances
    terms = sorted(model.terms, key=lambda term: -importance[term.column])
    if levels := [term for term in terms if isinstance(term, LevelTerm)]:
        yield _levels_grid(model, levels)
    if normals := [term for term in terms if isinstance(term, GaussianTerm)]:
        yield _numbers_grid(model, normals)
    yield from lexicon_grids(model.schema, list(map(name_text, model.schema.classes)))
    yield from unused_lines(model.schema, model.terms)


def _levels_grid(model: Bayes, terms: list[LevelTerm]) -> Grid:
    schema, seen = model.schema, 0
    rows: list[list[Cell]] = []
    for term in terms:
        column, totals = schema.columns[term.column], model.counts.levels[term.column].sum(axis=1)
        seen += int(np.count_nonzero(totals))
        commonest = np.argsort(-totals, kind="stable")[:_MOST_LEVELS]
        codes = np.sort(commonest[totals[commonest] > 0])
        alone = model.corrected(softmax(model.log_priors + term.logs[codes]))
        for code, shares in zip(codes, alone, strict=True):
            bar = class_bar(shares, int(shares.argmax()), model.positive_class)
            words = shares_text(schema, shares)
            rows.append(
                [
                    name_text(column.name),
                    name_text(column.levels[code]),
                    Figure(totals[code], amount_text(totals[code])),
                    Figure(bar[0][1], words, bar=bar),
                    words,
                ]
            )
    rows = rows[:_MOST_LINES]
    caption = "The probabilities that the model gives a row of which only this is known."
    caption += " The most telling columns come first."
    caption += _left_out(seen - len(rows), "levels")
    headings = "Column", "Level", "Cases", "Classes", "Probabilities"
    key = class_key(class_texts(schema), model.positive_class)
    return Grid("What each level says", headings, rows, caption, True, key)


def _numbers_grid(model: Bayes, terms: list[GaussianTerm]) -> Grid:
    schema, present = model.schema, np.flatnonzero(model.priors)
    names = [name_text(schema.classes[code]) for code in present]
    across = len(names) <= _MOST_ACROSS
    rows: list[list[Cell]] = []
    for term in terms:
        column = schema.columns[term.column]
        pairs = zip(term.means[present], term.deviations[present], strict=True)
        normals = [Figure(mean, normal_text(column, mean, deviation)) for mean, deviation in pairs]
        name = name_text(column.name)
        if across:
            rows.append([name, *normals])
        else:
            rows += [[name, label, normal] for label, normal in zip(names, normals, strict=True)]
    caption = "The mean ± standard deviation within each class."
    caption += _left_out(len(rows[_MOST_LINES:]), "lines")
    headings = ["Column", *(names if across else ["Class", "Mean ± deviation"])]
    return Grid("What each number says", headings, rows[:_MOST_LINES], caption)


def _left_out(count: int, noun: str) -> str:
    return f" clearwood show prints all the {noun}, {count:,} more than these." if count else ""
