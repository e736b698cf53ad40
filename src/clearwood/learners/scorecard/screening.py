"""Why each column of the table is in a card or out of it, for the model's document."""

import math
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from clearwood.arrays import Array, Floats
from clearwood.kernels.additive import Layout
from clearwood.learners.additive.rows import CellGrid, RowBlock, layout_of
from clearwood.learners.scorecard.fitting import Task
from clearwood.models.binned.terms import Axis
from clearwood.models.scorecard.candidates import Candidate, best_first
from clearwood.models.scorecard.lines import LEAST_INFORMATION, CardColumn, evidence_of
from clearwood.models.scorecard.model import Scorecard
from clearwood.models.text import name_text

_BINS = 10  # of equal weight, on which the information value of a column left out is measured
_REPEATS = 0.5  # the correlation of its weights of evidence with the points of one in the card
_MOST_COMPARED = 32  # only so many of the strongest are searched for what they repeat


def screened(
    card: Scorecard,
    task: Task,
    lookups: Mapping[int, Array],
    contrary: Collection[int],
    *,
    full: bool,
) -> tuple[Candidate, ...]:
    """``lookups`` give each term's bins, by its place in the codes. A ``full`` card has no room."""
    names, tally = card.schema.names, task.tally
    axes = {at: each.axis for at, each in enumerate(tally.binnings) if at not in lookups}
    values, evidence = {}, {}
    for place, axis in axes.items() if card.positive is not None else ():
        members = _pooled(axis, tally.weights[place].sum(axis=1))
        weights = members @ tally.weights[place]
        by_line, values[place] = evidence_of(weights, 1)
        if values[place] >= max(LEAST_INFORMATION, _by_chance(weights, tally.cases[place])):
            evidence[place] = by_line @ members
    strongest = sorted(evidence, key=lambda at: -round(values[at], 9))[:_MOST_COMPARED]
    repeated = _repeated(card, task, lookups, {place: evidence[place] for place in strongest})

    found = {each.column: each for each in (in_card(x, "earns its lines") for x in card.columns)}
    candidates = list(found.values())
    for place, axis in axes.items():
        if axis.column >= card.schema.given or names[axis.column] in found:
            continue
        if place in values and place not in evidence:
            reason = "no information"
        elif axis.column in contrary:
            reason = "goes against its direction"
        elif place in repeated:
            reason = repeats(repeated[place])
        else:
            reason = "no room" if full else "adds too little to the others"
        value = round(values[place], 9) if place in values else None
        candidates.append(Candidate(names[axis.column], value, False, reason))
    left_out = (name for _, name in card.schema.left_out)
    candidates += [Candidate(name, None, False, "left out before the fit") for name in left_out]
    return best_first(candidates)


def in_card(entry: CardColumn, reason: str) -> Candidate:
    if entry.column.source is not None:  # one word stands for its column of free text
        return Candidate(entry.column.source, None, True, reason)
    value = None if entry.positive is None else round(entry.evidence[1], 9)
    return Candidate(entry.column.name, value, True, reason)


def repeats(name: str) -> str:
    return f"repeats {name_text(name)}"


def _pooled(axis: Axis, weights: Floats) -> Floats:
    """Line x bin. Levels stay apart; of a great many, those beyond the commonest are pooled."""
    lines, ordinary = np.arange(axis.size), weights[axis.first :]
    if axis.groups is None and len(ordinary) > _BINS:
        middles = (ordinary.cumsum() - ordinary / 2) / (ordinary.sum() or 1.0)
        lines[axis.first :] = axis.first + (middles * _BINS).round(9).astype(np.intp)
    elif axis.groups is not None:
        lines = np.minimum(np.argsort(np.argsort(-weights.round(6), kind="stable")), _BINS**2)
    return np.asarray(np.arange(lines.max() + 1)[:, None] == lines, np.float64)


def _by_chance(weights: Floats, cases: Floats) -> float:
    """Noise has an information value of chi-squared x (1 / events + 1 / others), or 3 SD more."""
    freedom = max(int(weights.any(axis=1).sum()) - 1, 0)
    return float((freedom + 3 * math.sqrt(2 * freedom)) * (1 / cases.sum(axis=0).clip(1e-9)).sum())


def _repeated(
    card: Scorecard, task: Task, lookups: Mapping[int, Array], evidence: Mapping[int, Floats]
) -> dict[int, str]:
    """By place of a column with these weights of evidence: the card's column that it repeats."""
    if not evidence or not lookups:
        return {}
    both = zip(card.terms, lookups.items(), strict=True)
    points = [(place, term.scores[bins, 0]) for term, (place, bins) in both]
    layout = layout_of([CellGrid((place,), (len(x),)) for place, x in evidence.items()])
    sums = np.split(
        task.likelihood.rows.total(_points_by_bin, layout, points), layout.starts[1:-1], 1
    )
    weights = [table.sum(axis=1) for table in task.tally.weights]
    spreads = np.sqrt([np.cov(x, aweights=weights[place], ddof=0) for place, x in points])
    found = {}
    for (place, own), by_bin in zip(evidence.items(), sums, strict=True):
        shares = weights[place] / weights[place].sum()
        centred = own - shares @ own
        covariances = by_bin @ centred / weights[place].sum()
        strengths = np.abs(covariances) / (spreads * math.sqrt(shares @ centred**2)).clip(1e-9)
        if strengths.max() >= _REPEATS:
            found[place] = card.schema.names[card.terms[strengths.round(9).argmax()].axes[0].column]
    return found


def _points_by_bin(block: RowBlock, layout: Layout, points: Sequence[tuple[int, Floats]]) -> Floats:
    amounts = np.array([table.take(block.codes[place]) for place, table in points])
    return block.by_cell(layout, amounts * block.weights)
