"""A card or an additive model with some columns binned anew, added or dropped.

The other columns keep their lines. A card's points then come from ridge logistic regression on
its lines, which is far quicker than the first fit since it needs no teacher and no search.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar, cast

import numpy as np

from clearwood.arrays import Array, Floats
from clearwood.data.sample import Sample
from clearwood.errors import ClearwoodError, warn
from clearwood.learners.additive.bins import Binning
from clearwood.learners.additive.rows import BinnedRows, LocalSource, class_weights
from clearwood.learners.monotone import AUTO, direction_name
from clearwood.learners.scorecard.added import learned_lines
from clearwood.learners.scorecard.additive_refit import refitted_terms
from clearwood.learners.scorecard.changes import Changes, fit_settings
from clearwood.learners.scorecard.fitting import Task
from clearwood.learners.scorecard.fixed_bins import check_least_size, least_cases
from clearwood.learners.scorecard.odds import with_odds_intervals
from clearwood.learners.scorecard.pins import most_points, same_bins, with_points
from clearwood.learners.scorecard.refitted_points import HeldLines, refitted_points
from clearwood.learners.scorecard.screening import in_card, repeats
from clearwood.learners.scorecard.sums import OneAgainstRest, pair_sums
from clearwood.learners.settings import by_column
from clearwood.models.additive.model import Additive
from clearwood.models.binned.conditions import bin_texts
from clearwood.models.binned.terms import MISSING, Axis, Term
from clearwood.models.scorecard.candidates import Candidate, best_first
from clearwood.models.scorecard.lines import HAS, LACKS, missing_line
from clearwood.models.scorecard.model import Scorecard

__all__ = ["refit", "with_points"]

Binned = TypeVar("Binned", Scorecard, Additive)

_FLAT = 1e-3  # scores so near to each other make no difference


def refit(
    model: Binned,
    sample: Sample,
    *,
    bins: Mapping[Any, Sequence[Any]] | None = None,
    add: Sequence[Any] | None = (),
    drop: Sequence[Any] | None = (),
    trial: bool = False,
) -> Binned:
    """The model with these changes, and all that is not pinned fitted to ``sample``.

    ``sample`` has the model's columns, with every level of those that change, and no class
    weights. A ``trial`` only measures a change, on part of the rows: it lets thin lines pass, and
    leaves out the passes that only a model to keep needs.
    """
    if isinstance(model, Additive) and sample.table.texts:
        from clearwood.learners.words.refit import refitted_with_words

        again = partial(refit, bins=bins, trial=trial)
        names = [*(add or ())], [*(drop or ())]
        return refitted_with_words(model, sample, *names, bins, again)  # type: ignore[return-value]
    changes = Changes.of(model, sample, bins, add, drop)
    totals = changes.sample.class_totals
    if np.count_nonzero(totals) < 2 or (model.positive is not None and not totals[model.positive]):
        raise ClearwoodError(
            f"These rows lack a class of {model.schema.target!r}, so no points can be fitted to "
            "them. Give rows with the event and without it."
        )
    fitted: Any
    if isinstance(model, Scorecard):
        fitted = _refitted_card(model, changes, trial)
    else:
        fitted = refitted_terms(model, changes, trial)
    if not trial:
        _check_added(fitted, changes)
    fitted = replace(fitted, rows=len(changes.sample), class_totals=totals)
    return cast(Binned, fitted.with_unknown(model.unknown) if model.unknown else fitted)


def _refitted_card(card: Scorecard, changes: Changes, trial: bool) -> Scorecard:
    sample, most, directions = changes.sample, most_points(card), changes.directions
    old = {term.axes[0].column: term for term in card.terms}
    axes = {at: term.axes[0] for at, term in old.items() if at not in changes.dropped}
    shared = dict(zip(old, card.missing_lines, strict=True))
    for index in changes.added:
        if index >= card.schema.given:
            axes[index], shared[index] = Axis(index, np.array([0.5])), LACKS
            continue
        if index in changes.fixed and directions.get(index) != AUTO:
            continue
        axes[index], line, way = learned_lines(
            changes, index, directions.get(index), small=bool(most)
        )
        shared |= {} if line is None else {index: line}
        directions |= {} if way is None else {index: way}
    for index in changes.fixed:
        axes[index] = changes.given_axis(index)
        shared.pop(index, None)
    if not axes:
        return card

    rows = LocalSource(sample).binned([*axes.values()])
    binnings = [Binning(axis) for axis in axes.values()]
    task = Task.of(
        rows, binnings, changes.fixed, sample.class_totals, card.positive, changes.placed
    )
    columns = []
    for place, (index, axis) in enumerate(axes.items()):
        weights = task.tally.weights[place]
        if index not in shared:
            axis, cases = task.tally.binnings[place].axis, task.tally.cases[place]
            shared[index] = _missing_line(changes, axis, cases)
            if index in changes.fixed and not trial:
                _check_lines(changes, axis, cases.sum(axis=1), shared[index])
        start, pins, level = _carried_over(card, changes, old.get(index), axis, task.outputs)
        pins = {at: x for at, x in pins.items() if at != MISSING or shared[index] == MISSING}
        direction, is_new = directions.get(index, 0), index in changes.fixed or index not in old
        columns.append(
            HeldLines(axis, place, shared[index], direction, weights, start, pins, level, is_new)
        )

    grids = [column.grid for column in columns]
    by_class = task.tally.weights
    few_rows: BinnedRows = rows.thinned()
    if card.positive is not None:
        few_rows = OneAgainstRest(few_rows, card.positive)
        if len(card.classes) > 2:
            by_class = class_weights(rows, grids, len(card.classes))
        elif card.positive == 0:
            by_class = [np.ascontiguousarray(table[:, ::-1]) for table in by_class]
    fitted = refitted_points(
        card, task, few_rows, columns, by_class, most, exact_averages=not trial
    )
    by_hand = {(x.axis.column, at): task.widened(y) for x in columns for at, y in x.pins.items()}
    fitted = replace(
        fitted,
        schema=changes.schema,
        directions=directions,
        pinned=frozenset(by_hand),
        pair_weights=None,
        odds_intervals=(),
    )
    fitted = fitted.with_words_from_zero().with_line_points(by_hand)
    if trial:
        return fitted
    lookups = {place: np.arange(grid.size) for place, grid in enumerate(grids)}
    pairs = pair_sums(rows, [*lookups], [*lookups.values()])[0]
    # Lines that are drawn after seeing the rows are chosen too, if by hand.
    given = by_column(card.schema, "bins", fit_settings(card).get("bins")).keys() - changes.fixed
    fitted = with_odds_intervals(fitted, task.likelihood.rows, lookups, given)
    return replace(fitted, pair_weights=pairs, candidates=_candidates(card, fitted, changes))


def _check_added(model: Scorecard | Additive, changes: Changes) -> None:
    """A column that was added without bins of the user's must make a difference."""
    for term in model.terms:
        index, scores = term.axes[0].column, term.scores[term.known]
        if (
            index not in changes.added
            or index in changes.fixed
            or np.ptp(scores, axis=0).max() > _FLAT
        ):
            continue
        why = "It tells nothing beside the other columns. Leave it out, or give its bins."
        if index >= model.schema.given:
            is_absent = not term.weights[HAS].any()
            why = "No row has it." if is_absent else "It tells nothing beside the other lines."
        elif direction := model.directions.get(index):
            why = (
                f"The rows do not bear out its direction, {direction_name(direction)}. "
                "Leave it out, or fit again without that direction."
            )
        raise ClearwoodError(
            f"{model.schema.names[index]!r} would get the same {model.score_unit} for every value, "
            f"so it was not added. {why}"
        )


def _least_cases(changes: Changes, cases: Floats) -> float:
    return least_cases(fit_settings(changes.model).get("min_samples_bin"), float(cases.sum()))


def _missing_line(changes: Changes, axis: Axis, cases: Floats) -> int:
    """Where the user put them; else their own or, if they are too few, the one most like them."""
    if axis.column in changes.placed:
        return axis.first + changes.placed[axis.column]
    sizes = cases.sum(axis=1)
    filled = axis.first + np.flatnonzero(sizes[axis.first :])
    enough = sizes[MISSING] >= _least_cases(changes, cases) * (1 - 1e-9)
    if enough or MISSING in axis.unknown or not len(filled):
        return missing_line(axis, MISSING)
    distances = (cases[filled] / sizes[filled, None] - cases[MISSING] / sizes[MISSING]) ** 2
    return int(filled[distances.sum(axis=1).argmin()])


def _check_lines(changes: Changes, axis: Axis, cases: Floats, shared: int) -> None:
    schema, joined = changes.sample.schema, None if shared == MISSING else shared
    changes.check_varies(axis.column, np.bincount(np.r_[shared, 1 : axis.size], cases))
    check_least_size(schema, axis, cases, joined, _least_cases(changes, cases))
    column = schema.columns[axis.column]
    for at, text in enumerate(bin_texts(column, axis) if axis.groups is None else ()):
        if at >= axis.first and not cases[at] + cases[MISSING] * (at == shared):
            warn(
                f"No row is on the line {text!r} of {column.name!r}, so it takes the points of its "
                "neighbour. Move the cut, or set its points by hand."
            )


def _carried_over(
    card: Scorecard, changes: Changes, old: Term | None, axis: Axis, outputs: Array
) -> tuple[Floats | None, dict[int, Floats], Floats | None]:
    """From a column's old term: its points, its pins, and the mean points of its other lines."""
    if old is None:
        return None, {}, None
    index, points = axis.column, old.scores[:, outputs]
    kept = {at: at for at in range(axis.size)}
    if index in changes.fixed:
        before, after = card.schema.columns[index], changes.sample.schema.columns[index]
        kept = same_bins((before, old.axes[0]), (after, axis))
    pinned = [at for at in kept if (index, at) in card.pinned]
    free = old.weights.sum(axis=1) * ~np.isin(np.arange(len(points)), pinned)
    if card.missing_lines[card.terms.index(old)] in pinned:
        free[MISSING] = 0
    level = free @ points / free.sum() if pinned and free.any() else None
    return (
        None if index in changes.fixed else points,
        {kept[at]: points[at] for at in pinned},
        level,
    )


def _candidates(old: Scorecard, new: Scorecard, changes: Changes) -> tuple[Candidate, ...]:
    """A card that was saved without its candidates gets none, since most would be lacking."""
    if not old.candidates:
        return ()
    names, found = new.schema.names, {each.column: each for each in old.candidates}
    for entry in new.columns:
        before = found[entry.column.source or entry.column.name]
        is_new = new.schema.positions[entry.column.name] in changes.added and not before.in_card
        found[before.column] = in_card(entry, "added by hand" if is_new else before.reason)
    gone = (new.schema.sources[index] for index in changes.dropped)
    for dropped in (names[index] for index in gone if not new.used_columns[index]):
        found[dropped] = replace(found[dropped], in_card=False, reason="dropped by hand")
        for name, each in found.items():
            if each.reason == repeats(dropped):
                found[name] = replace(each, reason=f"{each.reason}, which was then dropped")
    return best_first(found.values())
