"""An additive model as text: its terms by importance, each as a short table."""

import math
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np

from clearwood.arrays import Floats
from clearwood.data.schema import Column
from clearwood.documents import table_lines
from clearwood.errors import counted
from clearwood.models.binned.conditions import bin_texts, range_text, term_name
from clearwood.models.binned.document import output_names
from clearwood.models.binned.model import BinnedModel
from clearwood.models.binned.terms import Term
from clearwood.models.text import (
    amount_text,
    event_text,
    percent_text,
    shortened,
    unused_sentences,
)
from clearwood.models.words import lexicon_lines

_FLAT = 0.05  # log odds; a term that stays this near 0 is named but not printed
MERGED = "Neighbouring bins with similar effects share a line, which shows their mean."
_STEPS, _MOST_LINES, _LONGEST_BIN = 6, 12, 60


class Line(NamedTuple):
    """One or several bins of a term."""

    name: str
    weight: float
    scores: Floats  # by output


def additive_text(model: BinnedModel) -> str:
    outputs = output_names(model)
    lines = [start_text(model), *[MERGED] * (bool(model.terms) or not model.schema.lexicons)]
    terms, flat = ranked_terms(model)
    for term, share in terms:
        found = summary_lines(model, term)
        rows = [
            [line.name, amount_text(line.weight), *(f"{score:+z.2f}" for score in line.scores)]
            for line in found
        ]
        lines += ["", f"{term_name(model.schema, term)} (importance {percent_text(share)})"]
        lines += table_lines(["Bin", "Cases", *outputs], rows, "<>" + ">" * len(outputs))
    lines += lexicon_lines(model.schema, outputs)
    for sentence in omissions(model, flat):
        lines += ["", sentence]
    return "\n".join(lines)


def omissions(model: BinnedModel, flat: list[Term]) -> list[str]:
    """The terms and the columns that get no table."""
    names = "; ".join(term_name(model.schema, term) for term in flat)
    sentences = [f"Nearly flat, with no effect beyond ±{_FLAT}: {names}."] * bool(flat)
    return [*sentences, *unused_sentences(model.schema, model.used_columns)]


def start_text(model: BinnedModel) -> str:
    if model.positive is None:
        starts = ", ".join(map("{:+z.2f} for {}".format, model.intercept, output_names(model)))
        return f"The classes' scores start at {starts}, and each term adds to them."
    event = event_text(model.schema, model.positive)
    return (
        f"The log odds of {event} start at {model.intercept[0]:+z.2f}, and each term adds to them."
    )


def ranked_terms(model: BinnedModel) -> tuple[list[tuple[Term, float]], list[Term]]:
    """The terms that matter, most important first, with their shares; and the nearly flat ones."""
    amounts = np.array([term.importance for term in model.terms])
    whole = amounts.sum() + sum(lexicon.spread for lexicon in model.schema.lexicons.values())
    shares, shown, flat = amounts / (whole or 1.0), [], []
    for at in np.argsort(-amounts, kind="stable"):
        term = model.terms[at]
        if np.abs(model.slope * term.scores).max() > _FLAT:
            shown.append((term, float(shares[at])))
        else:
            flat.append(term)
    return shown, flat


def summary_lines(model: BinnedModel, term: Term) -> list[Line]:
    """A few lines that give the term's shape, and then what unknown values get."""
    return [*_learned_lines(model, term), *_unknown_lines(model, term)]


def _unknown_lines(model: BinnedModel, term: Term) -> Iterator[Line]:
    """In a pair, only for a column with no term of its own, and as a mean over the other column."""
    alone = {each.axes[0].column for each in model.terms if len(each.axes) == 1}
    for side, axis in enumerate(term.axes):
        if not axis.unknown or (len(term.axes) == 2 and axis.column in alone):
            continue
        column, weights = model.schema.columns[axis.column], term.weights.sum(axis=-1)
        names, scores = bin_texts(column, axis), np.moveaxis(term.scores, side, 0)[axis.unknown[0]]
        name = ", or ".join(names[at] for at in reversed(axis.unknown))
        if len(term.axes) == 2:
            name = "; ".join(name if at == side else "any value" for at in (0, 1))
            scores = np.average(scores, axis=0, weights=weights.sum(axis=side))
        weight = float(weights.take(axis.unknown, axis=side).sum())
        yield Line(f"{shortened(name, _LONGEST_BIN)} ({model.unknown_words})", weight, scores)


def _learned_lines(model: BinnedModel, term: Term) -> list[Line]:
    """Bins with no training rows are left out."""
    columns = [model.schema.columns[axis.column] for axis in term.axes]
    names, weights = list(map(bin_texts, columns, term.axes)), term.weights.sum(axis=-1)
    lines = {
        cell: Line(
            shortened("; ".join(n[at] for n, at in zip(names, cell, strict=True)), _LONGEST_BIN),
            float(weights[cell]),
            term.scores[cell],
        )
        for cell in map(tuple, np.argwhere((weights > 0) & term.known).tolist())
    }
    if len(columns) == 1 and not columns[0].has_levels:
        apart = [line for (at,), line in lines.items() if at < term.axes[0].first]
        return [*_ranges(columns[0], term), *apart]
    most = _MOST_LINES if len(columns) == 1 else _STEPS
    if len(lines) <= most:
        return list(lines.values())
    # Keep those that move the most training rows the farthest.
    ranked = sorted(lines, key=lambda at: -lines[at].weight * np.square(lines[at].scores).sum())
    rest = [lines[cell] for cell in ranked[most - 1 :]]
    others = _mean(counted(len(rest), "other"), rest)
    return [*(lines[cell] for cell in sorted(ranked[: most - 1])), others]


def _ranges(column: Column, term: Term) -> list[Line]:
    """The ordinary bins, merged where they lie in one of a few steps of the term's height."""
    [axis] = term.axes
    scores, weights = term.scores[axis.first :], term.weights[axis.first :].sum(axis=-1)
    step = max(float(np.ptp(scores, axis=0).max()) / _STEPS, _FLAT)
    edges, lines = [-math.inf, *axis.cuts, math.inf], []
    for _, group in groupby(range(len(scores)), lambda at: np.round(scores[at] / step).tolist()):
        run = list(group)
        name = range_text(column, edges[run[0]], edges[run[-1] + 1], axis)
        if weights[run].any():
            lines.append(_mean(name, [Line("", weights[at], scores[at]) for at in run]))
    return lines


def _mean(name: str, lines: list[Line]) -> Line:
    weights = np.array([line.weight for line in lines])
    means = np.average([line.scores for line in lines], axis=0, weights=weights)
    return Line(name, float(weights.sum()), means)
