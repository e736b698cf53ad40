"""How far one column's move has changed the mean probabilities.

Rows from the bins that grew are given values from those that shrank, and scored again. For a
scorecard, this is the characteristic analysis: the change in share times the points, by bin.
"""

import numpy as np

from clearwood.arrays import Array, Floats
from clearwood.data.table import Table
from clearwood.errors import ClearwoodError
from clearwood.models.model import Model
from clearwood.models.profile import MISSING, Histogram
from clearwood.models.scorecard.model import Scorecard
from clearwood.validation.scoring import Scored

_MOVED_ROWS = 1_000


def column_effect(model: Model, scored: Scored, at: int, old: Histogram) -> Floats:
    """Of the move among the profile's bins."""
    column, drawn = model.schema.columns[at], scored.drawn
    if old.edges is None:
        digests = scored.digests[at]
        bins = old.digest_bins(np.nan_to_num(digests).astype(np.uint32))
        bins[np.isnan(digests)] = MISSING
        spare = np.append(np.arange(len(column.named_levels)), np.nan)
    else:
        bins, limits = old.bins(drawn.values[:, at]), np.r_[old.low, old.edges, old.high]
        with np.errstate(all="ignore"):
            spare = np.r_[
                np.linspace(limits[:-1], limits[1:], 11)[1:].ravel(), old.specials, np.nan
            ]
    shares = old.shares, scored.counts[at].by_bin
    return _effect(model, drawn, at, bins, shares, (spare, old.bins(spare, column.levels)))


def line_effect(model: Model, scored: Scored, at: int, old: Floats) -> Floats:
    """Of the move among a card's lines."""
    assert isinstance(model, Scorecard)
    [axis] = next(term.axes for term in model.terms if term.axes[0].column == at)
    codes = np.arange(len(model.schema.columns[at].levels))
    numbers = np.r_[axis.cuts, np.nextafter(axis.cuts, np.inf), axis.specials]
    spare = np.append(codes if len(codes) else numbers, np.nan)
    bins, shares = axis.bins(scored.drawn.values[:, at]), (old, scored.lines[at])
    return _effect(model, scored.drawn, at, bins, shares, (spare, axis.bins(spare)))


def _effect(
    model: Model,
    drawn: Table,
    at: int,
    bins: Array,
    shares: tuple[Floats, Floats],
    stand_ins: tuple[Floats, Array],
) -> Floats:
    """``stand_ins`` are values with their bins, for a bin that none of the new rows are in."""
    assert drawn.weights is not None
    old, new = (each / each.sum() for each in shares)
    values, rng, (spare, spare_bins) = drawn.values[:, at], np.random.default_rng(0), stand_ins
    grown, shrunk = np.maximum(new - old, 0), np.maximum(old - new, 0)
    chances = (grown / np.where(new > 0, new, 1.0))[bins] * drawn.weights
    if not (chances.any() and shrunk.any()):
        return np.zeros(len(model.classes))
    before = drawn.values[_in_proportion(chances)]
    after, targets = before.copy(), rng.permutation(_in_proportion(shrunk))
    other = model.schema.columns[at].other
    unnamed = np.array([np.nan if other is None else other])
    for target in np.unique(targets):
        donors = next(filter(len, (values[bins == target], spare[spare_bins == target], unnamed)))
        after[targets == target, at] = rng.choice(donors, np.count_nonzero(targets == target))
    try:
        now, then = (model.probabilities(Table(model.schema, rows)) for rows in (before, after))
    except ClearwoodError:  # another library's classifier may refuse rows that were made up
        return np.full(len(model.classes), np.nan)
    return np.asarray(shrunk.sum() * (now - then).mean(axis=0))


def _in_proportion(amounts: Floats) -> Array:
    """Positions, each as often as its share of the amounts."""
    reach = amounts.cumsum()
    return np.asarray(reach.searchsorted((np.arange(_MOVED_ROWS) + 0.5) / _MOVED_ROWS * reach[-1]))
