"""From the teacher and the candidate steps to a finished card."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from clearwood.arrays import Array, Floats
from clearwood.learners.additive.averages import averaged
from clearwood.learners.additive.bins import Binning
from clearwood.learners.additive.fitting import (
    Fitted,
    constant_scores,
    fit_terms,
    fitted_outputs,
    likelihood_of,
)
from clearwood.learners.additive.rows import BinnedRows, CellGrid, Likelihood, class_weights
from clearwood.learners.additive.tally import Tally
from clearwood.learners.scorecard.candidates import ColumnSteps
from clearwood.learners.scorecard.points import (
    Lines,
    Points,
    hand_points,
    log_odds,
    scaled_points,
    with_unknown_lines_held,
)
from clearwood.learners.scorecard.selection import CardLimits, chosen_parts
from clearwood.learners.scorecard.sums import (
    AdditiveTeacher,
    CellMoments,
    Imitation,
    OneAgainstRest,
    pair_sums,
)
from clearwood.models.binned.terms import MISSING, Axis, Term
from clearwood.models.binned.unknown import whole_points, with_unknown_bins
from clearwood.models.scorecard.lines import missing_line
from clearwood.models.scorecard.model import Scorecard


@dataclass(frozen=True, eq=False)
class Task:
    """What is predicted: the positive class, as 1, against the rest; or else every class."""

    likelihood: Likelihood
    tally: Tally
    null: Floats  # by output: the scores of the model with no columns
    outputs: Array  # those that are fitted, since their class has rows

    @classmethod
    def of(
        cls,
        rows: BinnedRows,
        binnings: Sequence[Binning],
        fixed: Collection[int],
        totals: Floats,
        positive: int | None,
        placed: Mapping[int, int],
    ) -> "Task":
        if positive is not None:
            rows = OneAgainstRest(rows, positive)
            totals = np.array([np.delete(totals, positive).sum(), totals[positive]])
        tally = Tally.of(rows, binnings, len(totals), fixed, None if positive is None else 1)
        tally = tally.with_missing_placed(placed)
        likelihood = likelihood_of(rows, tally, totals, 1)
        return cls(likelihood, tally, constant_scores(totals, 1), fitted_outputs(totals))

    def teacher(self, directions: Mapping[int, int]) -> Fitted:
        rows, totals = self.likelihood.rows, self.likelihood.totals
        return fit_terms(rows, self.tally, totals, 1, directions, max_pairs=0)

    def widened(self, table: Floats) -> Floats:
        """With zeros for the outputs that were not fitted."""
        return table @ np.eye(len(self.null))[self.outputs]


def teacher_terms(task: Task, smooth: Fitted, fixed: Collection[int]) -> dict[int, Term]:
    """By place in the codes. A fixed column in which the teacher saw nothing has a flat term."""
    axes = [binning.axis for binning in task.tally.binnings]
    places = {axis.column: place for place, axis in enumerate(axes)}
    terms = {
        places[term.axes[0].column]: replace(term, scores=term.scores[:, task.outputs])
        for term in smooth.terms
    }
    for place in sorted({places[index] for index in fixed} - set(terms)):
        zeros = np.zeros((axes[place].size, len(task.outputs)))
        terms[place] = Term((axes[place],), zeros, zeros, task.tally.weights[place])
    return terms


def filled(
    card: Scorecard,
    rows: BinnedRows,
    task: Task,
    teacher: AdditiveTeacher,
    columns: Sequence[ColumnSteps],
    limits: CardLimits,
    max_points: int | None,
) -> tuple[Scorecard, dict[int, Array]]:
    """The empty ``card`` with the lines that earn a place, and their points.

    Also, by each term's place in the codes, its bin for each code.
    """
    moments = CellMoments.of(task.likelihood, teacher, columns)
    parts = chosen_parts(columns, moments, limits)
    if not parts:
        return card, {}
    used = [columns[position] for position in parts]
    owners = np.repeat(np.arange(len(columns)), [len(column.weights) for column in columns])
    lines = Lines(used, list(parts.values()), moments.of_cells(np.isin(owners, list(parts))))
    imitation = Imitation.of(task.likelihood, teacher, used, moments.label_share)
    lines, constant, scores = log_odds(lines, imitation)
    constant, scores = with_unknown_lines_held(lines, constant, scores)
    if max_points:
        points = hand_points(lines, imitation, scores, max_points)
    else:
        points = scaled_points(lines, constant, scores, card.multiplier, card.constant)
    terms = [
        replace(column.term, scores=points.by_line[of_bins])
        for column, of_bins in zip(used, lines.of_bins, strict=True)
    ]
    start = points.offset + points.slope * points.base
    grids = [column.grid for column in used]
    tables = with_average_points(task.likelihood.rows, terms, grids, start, points.slope)
    if not task.likelihood.beats_constant(start, grids, [points.slope * x for x in tables]):
        points = Points(card.intercept[task.outputs], 0 * scores, card.multiplier, card.constant)
        tables = [np.zeros_like(table) for table in tables]
    hessians = imitation.hessians(constant, scores[np.concatenate(lines.of_bins)])
    information = np.split(task.widened(hessians) * points.slope**2, imitation.layout.starts[1:-1])
    weights = class_weights(rows, grids, len(card.classes))

    base, kept = card.intercept.copy(), []
    base[task.outputs] = points.base
    for column, of_bins, table, *by_bin in zip(
        used, lines.of_bins, tables, information, weights, strict=True
    ):
        term, shared, bins = card_term(column, of_bins, task.widened(table), *by_bin)
        if column.fixed or np.ptp(term.scores, axis=0).any():
            kept.append((term, shared, column.place, bins))
        else:  # rounding left it flat
            base += term.scores[0]
    sources = [column.source or "" for column in card.schema.columns]  # words go last, together
    kept.sort(key=lambda x: (sources[x[0].axes[0].column], -round(x[0].importance, 6)))
    lookups = {place: bins for _, _, place, bins in kept}
    card = replace(
        card,
        terms=tuple(term for term, *_ in kept),
        missing_lines=tuple(shared for _, shared, *_ in kept),
        pair_weights=pair_sums(rows, [*lookups], [*lookups.values()])[0] if kept else None,
        intercept=base,
        multiplier=points.slope,
        constant=points.offset,
    )
    return card.with_words_from_zero(), lookups


def with_average_points(
    rows: BinnedRows, terms: Sequence[Term], grids: Sequence[CellGrid], start: Floats, slope: float
) -> list[Floats]:
    """By term, bin x output: the points, with those of the average risk in the unknown bins.

    ``start`` is the log odds of a row with no points but the base.
    """
    exact = averaged(rows, start, [replace(t, scores=slope * t.scores) for t in terms], grids)
    tables = []
    for term, average in zip(terms, exact, strict=True):
        if (unknown := term.axes[0].unknown) and np.ptp(term.scores, axis=0).any():
            whole = whole_points(average.scores[unknown[0]] / slope, term, slope)
            tables.append(with_unknown_bins(term, 0, whole).scores)
        else:
            tables.append(term.scores)
    return tables


def card_term(
    column: ColumnSteps, lines: Array, points: Floats, information: Floats, weights: Floats
) -> tuple[Term, int, Array]:
    """The term, the bin whose line the missing values share, and each fine bin's bin.

    Each array is by fine bin. ``information`` is 1 / the variance of its points.
    """
    first, by_bin = column.axis.first, weights.sum(axis=1)
    # In an ensemble's member, a level may have no rows. It joins the line nearest the average.
    distances = ((points - by_bin @ points / by_bin.sum()) ** 2).sum(axis=1)
    eligible = (by_bin > 0) & (np.arange(len(by_bin)) >= first)
    average = np.lexsort((-by_bin, distances.round(6), ~eligible))[0]
    source = np.arange(len(by_bin))
    source[(by_bin == 0) & column.term.known & (column.axis.groups is not None)] = average
    if column.missing is not None:
        source[[MISSING, column.missing]] = column.missing
    points, lines = points[source], lines[source]

    axis, bins = (
        (column.axis, np.arange(len(by_bin))) if column.fixed else _merged(column.axis, points)
    )
    members = np.arange(axis.size)[:, None] == bins
    alike = first + np.flatnonzero((points[first:] == points[MISSING]).all(axis=1))
    shared = MISSING
    if len(alike) and not (column.fixed and MISSING in column.alone):
        shared = int(bins[alike[np.argmax((lines[alike] == lines[MISSING]) * (1 + by_bin[alike]))]])
    shared = missing_line(axis, column.missing or shared)

    information = information * column.term.known[:, None]
    line_of = np.r_[shared, 1 : axis.size]
    by_line = (line_of[:, None] == line_of[bins]) @ information
    errors = np.divide(1, np.sqrt(by_line), out=np.zeros_like(by_line), where=by_line > 0)
    return Term((axis,), points[members.argmax(axis=1)], errors, members @ weights), shared, bins


def _merged(axis: Axis, points: Floats) -> tuple[Axis, Array]:
    """The axis with the fewest bins that give the same points, and each old bin's new one."""
    bins, ordinary = np.arange(axis.size), points[axis.first :]
    if axis.groups is not None:
        bins[axis.first :] = (
            axis.first + np.unique(ordinary, axis=0, return_inverse=True)[1].ravel()
        )
        return replace(axis, groups=bins[axis.groups]), bins
    changes = np.diff(ordinary, axis=0).any(axis=1)
    bins[axis.first :] = axis.first + np.r_[0, changes.cumsum()]
    return replace(axis, cuts=axis.cuts[changes]), bins
