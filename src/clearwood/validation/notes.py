"""What to bear in mind when reading a validation."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from clearwood.data.table import UNLABELLED
from clearwood.errors import counted, listing, option, warn
from clearwood.models.model import Model
from clearwood.models.profile import Profile
from clearwood.models.risk_text import class_text
from clearwood.models.text import name_text, percent_text
from clearwood.scorers import External, ScoreColumn
from clearwood.validation import checks
from clearwood.validation.scoring import Scored
from clearwood.validation.stability import Stability


def decision_notes(model: Model, is_given: bool) -> Iterator[str]:
    """Where a column of scores was cut, since it makes no decisions of its own."""
    if isinstance(model, ScoreColumn):
        at = "a risk of over 50%" if model.cutoff is None else f"a score of {model.cutoff_text}"
        remedy = f" For another cut-off, give {option('threshold')}." * (not is_given)
        event = class_text(model.schema, model.positive_class)
        yield f"Rows are flagged as {event} at {at}.{remedy}"
    elif is_given:
        yield model.decision.describe(model.schema)


def row_notes(model: Model, scored: Scored) -> Iterator[str]:
    if scored.weight_kind == "counts":
        yield f"The weights are read as counts, of {scored.evidence():,.0f} cases in all."
    elif scored.weight_kind == "sampling":
        yield (
            "The weights are read as sampling weights, which carry the evidence of "
            f"{counted(round(scored.evidence()), 'row')}."
        )
    if blank := len(scored.unscored):
        note = f"Left out {counted(blank, 'row')} of {len(scored) + blank:,} with a blank score"
        if len(labels := scored.unscored[scored.unscored != UNLABELLED]):
            event = class_text(model.schema, model.positive_class)
            note += (
                f", of which {percent_text(np.mean(labels == model.positive_class))} were {event}"
            )
        yield f"{note}."
    if scored.unknown_rows:
        rows, columns = counted(scored.unknown_rows, "row"), listing(scored.unknown_columns)
        values = f"a value that training never saw, in {columns}"
        if model.unknown == "refuse":
            yield f"The model would refuse {rows} for {values}. Here that gets the average risk."
        else:
            yield f"{rows.capitalize()} of {len(scored):,} had {values}."


def label_notes(
    model: Model, scored: Scored, bands: Any, wanted: int, level: checks.Check
) -> Iterator[str]:
    labelled = len(scored.labelled)
    if not labelled:
        return
    if unlabelled := len(scored) - labelled:
        yield (
            f"The metrics leave out {counted(unlabelled, 'row')} with no label; stability counts "
            "every row. If one outcome becomes known sooner than another, the observed rates lean "
            "towards it."
        )
    if len(present := np.flatnonzero(np.bincount(scored.labels[scored.labelled]))) == 1:
        message = (
            f"The labelled rows have only one class, {name_text(model.classes[present[0]])}, so "
            "Gini and the other measures of ranking are undefined. Add rows of another class, or "
            "wait for more outcomes."
        )
        warn(message)
        yield message
    if checks.is_evened(model) and not level.passed:
        yield (
            "The model learned from rebalanced classes, so its probabilities rank rows but are not "
            "real rates. Expect its bands and its calibration to be off."
        )
    if len(bands) < wanted and (bands["low"] == bands["high"]).all():
        scores = counted(len(bands), "different score")
        yield f"The model gives these rows only {scores}, so each band is one score."
    if isinstance(model, External):
        yield "How well it ranked when it was built is unknown, so no fall in Gini can be noticed."
    elif model.estimate is None:
        yield (
            f"The model holds no estimate of how good it was{' once edited' * bool(model.edits)}, "
            "so only a steep fall in Gini can be noticed."
        )


def stability_notes(profile: Profile | None, stability: Stability | None) -> Iterator[str]:
    if profile is None or stability is None:
        return
    if profile.scores is None:
        yield (
            "The model was edited, so the scores of its training rows are unknown. To check the "
            f"score's stability, give {option('reference')} with earlier rows."
        )
    elif stability.doubtful or profile.scores.basis == "decisions":
        yield (
            "A model this flexible scores the rows that it learned from unlike any others, so a "
            "change in its score counts as a shift only if a column has shifted too. For a true "
            f"index, give {option('reference')} with earlier rows that it did not learn from."
        )
