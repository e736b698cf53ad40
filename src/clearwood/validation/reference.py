"""What stability is measured against: the model's own profile, or one of the rows given."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from clearwood.arrays import Array
from clearwood.data.float32 import as_decimals
from clearwood.data.table import Table
from clearwood.errors import ClearwoodError
from clearwood.learners.profile_bins import level_histogram, normalised
from clearwood.learners.profiling import (
    counted_rows,
    line_totals,
    number_histograms,
    profile_rows,
    score_profile,
)
from clearwood.models.model import Model
from clearwood.models.profile import Profile, Scores
from clearwood.scorers import External
from clearwood.validation.groups import FEWEST_ROWS, NO_VALUE
from clearwood.validation.scoring import Coded, RowsToScore, Scored, score_rows
from clearwood.validation.stability import stability_index


def reference_profile(
    model: Model, batches: Iterable[RowsToScore], positive: int | None, weight_kind: str
) -> Profile:
    try:
        scored = score_rows([model], batches, None, weight_kind)
    except ClearwoodError as error:
        raise ClearwoodError(f"In the reference rows: {error}") from None
    assert scored.drawn.weights is not None
    most, is_counts = profile_rows(len(model.schema.columns)), scored.weight_kind == "counts"
    chosen, weights = counted_rows(scored.drawn.weights, is_counts, most)
    table = Table(model.schema, scored.drawn.values[chosen])
    columns = number_histograms(Table(model.schema, as_decimals(table.values)), weights, model)
    for at, by_row in scored.digests.items():
        codes, found = pd.factorize(by_row)
        digests, codes = found.astype(np.uint32), np.where(codes < 0, np.nan, codes)[chosen]
        columns[at] = level_histogram(
            digests, codes, *normalised(weights), digests, model.used_columns[at]
        )
    if isinstance(model, External):  # which scores only the user's own rows
        scores = _scores_of(scored, np.arange(len(scored)), positive)
    else:
        scores = score_profile(positive, "training", *model.classify(table), weights)
    return Profile(
        columns=tuple(columns[at] for at in range(len(columns))),
        class_shares=scores.means,
        scores=scores,
        lines=line_totals(model, table, weights / weights.sum()),
    )


def first_period_scores(scored: Scored, periods: Coded, positive: int | None) -> Scores | None:
    """For a scorer with no reference: the first period that has rows enough stands in for one."""
    for code, label in enumerate(periods.values):
        rows = np.flatnonzero(periods.codes == code)
        if label != NO_VALUE and scored.evidence(rows) >= FEWEST_ROWS:
            return _scores_of(scored, rows, positive)
    return None


def _scores_of(scored: Scored, rows: Array, positive: int | None) -> Scores:
    is_counts = scored.weight_kind == "counts"
    chosen, weights = counted_rows(scored.weights[rows], is_counts, profile_rows(1))
    (probabilities, predicted), rows = scored.outputs[0], rows[chosen]
    return score_profile(positive, "training", probabilities[rows], predicted[rows], weights)


def nearer_profile(profile: Profile, scored: Scored) -> Profile:
    """The training rows as they were or, if the new rows are more like that, with class weights.

    Such weights may stand for costs, or put right a sample that had too many of a class.
    """
    if profile.reweighted is None:
        return profile
    rows = scored.evidence()

    def distance(each: Profile) -> float:
        return sum(
            stability_index(old.shares, old.rows, new.by_bin / new.by_bin.sum(), rows).psi
            for old, new in zip(each.columns, scored.counts, strict=True)
        )

    return min(profile, profile.reweighted, key=distance)
