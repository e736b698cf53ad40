"""A naive Bayes model as a table: a line for each level or number, a column for each class."""

import math
from collections.abc import Sequence

import numpy as np

from clearwood.arrays import Floats
from clearwood.data.schema import Column, Kind, Level, Schema
from clearwood.models.bayes.counts import Counts
from clearwood.models.bayes.terms import GaussianTerm, LevelTerm
from clearwood.models.text import DAY, column_text, name_text, unused_sentences, value_text
from clearwood.models.words import lexicon_lines

_KEY = "A level shows its probability within the class; a number, its mean ± standard deviation."


def bayes_table(
    schema: Schema,
    counts: Counts,
    terms: Sequence[LevelTerm | GaussianTerm],
    corrected: Floats | None = None,
) -> str:
    """``corrected`` is what the priors have become, if an edit has corrected the risks."""
    present = counts.totals > 0
    names = [name_text(label) for label in schema.labels[present].tolist()]
    lines = [["", *names], ["prior", *map(_share, counts.totals[present] / counts.totals.sum())]]
    if corrected is not None:
        lines.append(["corrected prior", *map(_share, corrected[present])])
    for term in terms:
        column = schema.columns[term.column]
        name = name_text(column.name)
        if isinstance(term, GaussianTerm):
            pairs = zip(term.means[present], term.deviations[present], strict=True)
            lines.append([name, *(normal_text(column, *pair) for pair in pairs)])
        else:
            lines += [
                [_event(column, level), *map(_share, np.exp(term.logs[code, present]))]
                for code, level in enumerate((0, 1) if column.binary else column.levels)
                if counts.by_level(term.column, column)[code].any()
            ]
    first, *widths = (max(map(len, cells)) for cells in zip(*lines, strict=True))
    table = [
        "   ".join([head.ljust(first), *map(str.rjust, rest, widths)]) for head, *rest in lines
    ]
    words = lexicon_lines(schema, list(map(name_text, schema.classes)))
    return "\n".join([*table, *["", _KEY] * bool(terms), *unused_lines(schema, terms), *words])


def unused_lines(schema: Schema, terms: Sequence[LevelTerm | GaussianTerm]) -> list[str]:
    used = np.isin(np.arange(len(schema.columns)), [term.column for term in terms])
    used[[schema.positions[name] for name in schema.lexicons]] = True
    used[schema.sources[used]] = True
    return unused_sentences(schema, used, ", being constant or empty")


def _event(column: Column, level: Level) -> str:
    if column.pattern:
        return column_text(column, holds=bool(level))
    return f"{name_text(column.name)} = {name_text(level)}"


def _share(share: float) -> str:
    return "<0.001" if 1e-300 < share < 0.0005 else f"{share:.3f}"


def normal_text(column: Column, mean: float, deviation: float) -> str:
    """Both to the place of the deviation's third digit."""
    if column.kind is Kind.DATE:
        unit, name = (DAY, "days") if deviation >= DAY else (1, "s")
        return f"{value_text(column, mean // unit * unit)} ± {deviation / unit:,.0f} {name}"
    places = 2 - math.floor(math.log10(deviation))
    if abs(places) > 9:
        return f"{mean:.6g} ± {deviation:.3g}"
    return f"{mean:z,.{max(places, 0)}f} ± {deviation:,.{max(places, 0)}f}"
