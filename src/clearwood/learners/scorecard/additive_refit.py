"""An additive model with some columns binned anew, added or dropped.

Every term is fitted again from flat, under the learner's priors, and none is pruned or sought. A
pair goes when one of its columns is dropped or binned anew.
"""

from dataclasses import replace

import numpy as np

from clearwood.arrays import Floats
from clearwood.errors import ClearwoodError, listing
from clearwood.learners.additive.bins import Binning
from clearwood.learners.additive.fitting import (
    constant_scores,
    finished_fit,
    fitted_outputs,
    likelihood_of,
    rough_fit,
)
from clearwood.learners.additive.learner import with_averages
from clearwood.learners.additive.posterior import PenalisedTerm
from clearwood.learners.additive.priors import column_basis, pair_basis, pair_factor
from clearwood.learners.additive.rows import CellGrid, LocalSource
from clearwood.learners.additive.solver import solve
from clearwood.learners.additive.tally import Tally
from clearwood.learners.scorecard.changes import Changes
from clearwood.models.additive.model import Additive
from clearwood.models.binned.terms import MISSING, Term


def refitted_terms(model: Additive, changes: Changes, trial: bool) -> Additive:
    sample, gone = changes.sample, {*changes.dropped, *changes.fixed}
    kept = [term for term in model.terms if not gone & {axis.column for axis in term.axes}]
    mains = {term.axes[0].column: term for term in kept if len(term.axes) == 1}
    pairs = [term.axes for term in kept if len(term.axes) == 2]
    old = [term.axes[0].column for term in model.terms if len(term.axes) == 1]
    indices = [
        at
        for at in dict.fromkeys([*old, *changes.added, *changes.fixed])
        if at not in changes.dropped
    ]
    binnings = [
        changes.binning(at, mains[at].axes[0]) if at in mains else changes.binning(at)
        for at in indices
    ]
    sides = [Binning(axis) for pair in pairs for axis in pair]
    rows = LocalSource(sample).binned([each.axis for each in binnings + sides])
    totals, positive = sample.class_totals, model.risk_class
    tally = Tally.of(rows, binnings + sides, len(totals), changes.fixed, model.positive)
    tally = tally.with_missing_placed(changes.placed)
    weights, outputs = [table.sum(axis=1) for table in tally.weights], fitted_outputs(totals)

    terms, joined = [], {}
    for place, index in enumerate(indices):
        binning = binnings[place] if index in mains else tally.binnings[place]
        if index in changes.placed:
            joined[index] = binning.axis.first + changes.placed[index]
        elif index in mains and (line := joined_bin(mains[index])):
            joined[index] = line
        if index not in mains and not trial:
            changes.check_varies(index, weights[place])
        if term := _flat_term(binning, place, weights[place], joined.get(index), len(outputs)):
            terms.append(term)
    for at, axes in enumerate(pairs):
        places = len(binnings) + 2 * at, len(binnings) + 2 * at + 1
        lookups = tuple(np.arange(axis.size) for axis in axes)
        grid = CellGrid(places, tuple(map(len, lookups)), lookups)
        basis = pair_basis(*(pair_factor(x, weights[y]) for x, y in zip(axes, places, strict=True)))
        terms.append(PenalisedTerm.flat(axes, grid, basis, len(outputs)))
    if not terms:
        return model

    likelihood, constant = (
        likelihood_of(rows, tally, totals, positive),
        constant_scores(totals, positive),
    )
    fit, directions = rough_fit(
        likelihood, constant[outputs], terms, weights, changes.directions, positive
    )
    if not fit.converged and not trial:
        fit = solve(likelihood, fit.base, fit.terms, 1)
    fitted = with_averages(
        finished_fit(likelihood, fit, constant, directions), likelihood, totals, positive
    )
    if not fitted.terms:
        names = listing(model.schema.names[at] for at in indices)
        raise ClearwoodError(
            f"These rows' classes cannot be told from {names}. Keep or add another column."
        )
    return replace(
        model,
        schema=changes.schema,
        terms=tuple(_with_missing_joined(term, joined) for term in fitted.terms),
        intercept=fitted.base,
        directions=directions,
    ).without_unused_levels()


def joined_bin(term: Term) -> int | None:
    """The ordinary bin that an earlier edit put the missing values in: it has the same figures."""
    [axis] = term.axes
    same = (term.scores == term.scores[MISSING]) & (term.errors == term.errors[MISSING])
    alike = np.flatnonzero(same.all(axis=1)[axis.first :])
    return axis.first + int(alike[0]) if len(alike) and term.known[MISSING] else None


def _flat_term(
    binning: Binning, place: int, weights: Floats, joined: int | None, outputs: int
) -> PenalisedTerm | None:
    axis = binning.axis
    lines = np.r_[joined or MISSING, 1 : axis.size]
    if not (basis := column_basis(binning, np.bincount(lines, weights).astype(np.float64))):
        return None
    if joined:
        basis = replace(
            basis, matrix=(np.eye(axis.size) if basis.matrix is None else basis.matrix)[lines]
        )
    return PenalisedTerm.flat((axis,), CellGrid((place,), (axis.size,)), basis, outputs)


def _with_missing_joined(term: Term, joined: dict[int, int]) -> Term:
    if len(term.axes) > 1 or (line := joined.get(term.axes[0].column)) is None:
        return term
    lines = np.r_[line, 1 : len(term.scores)]
    return replace(term, scores=term.scores[lines], errors=term.errors[lines])
