"""What could make a validation mislead: the checks of a table and of scoring, on the new rows."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import compress

import numpy as np

from clearwood.checks import Finding
from clearwood.checks.findings import how_to_silence, unsilenced
from clearwood.checks.leaks import leak_findings
from clearwood.data.sample import Sample
from clearwood.models.model import Model
from clearwood.validation.groups import FEWEST_ROWS
from clearwood.validation.scoring import Scored


def cautions(model: Model, scored: Scored) -> tuple[Finding, ...]:
    """The serious ones come first. A column that the model does not use cannot mislead."""
    found = [*_training_rows(model, scored), *_leaks(scored), *scored.findings]
    unused = set(compress(model.schema.names, ~model.used_columns))
    return unsilenced(each for each in found if each.column not in unused)


def _training_rows(model: Model, scored: Scored) -> Iterator[Finding]:
    """No other rows fill every bin of the profile exactly as those that it counted."""
    if model.profile is None or scored.profile is not model.profile:
        return
    columns, rows = model.profile.columns, scored.evidence()
    if scored.evidence(scored.labelled) < FEWEST_ROWS or not np.isclose(rows, columns[0].rows):
        return
    # Two halves of a table can have the same counts in a few bins by chance.
    filled = sum(np.count_nonzero(column.shares) - 1 for column in columns)
    pairs = zip(columns, (new.by_bin / new.by_bin.sum() for new in scored.counts), strict=True)
    if filled >= 5 and all(np.allclose(old.shares, new) for old, new in pairs):
        yield Finding(
            check="copies",
            severity="serious",
            seen="These seem to be the rows that the model learned from, which flatter it.",
            remedy="Validate it on rows that it has not seen.",
        )


def _leaks(scored: Scored) -> Iterator[Finding]:
    """Rows whose outcome is known may have a column that was not, when they were first scored."""
    if not len(sample := Sample.of(scored.drawn)):
        return
    for finding in leak_findings(sample):
        silence = how_to_silence("leak", str(finding.column))
        yield replace(
            finding,
            remedy="If it is filled in after the outcome, fit the model again without it; if it "
            f"is known beforehand, {silence}.",
        )
