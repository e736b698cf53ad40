"""Keeping a model's profile true once it is edited, so that it can be validated."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from clearwood.editing.rows import GivenRows, has_learned_from
from clearwood.errors import ClearwoodError
from clearwood.learners.profiling import profiled
from clearwood.models.binned.model import BinnedModel
from clearwood.models.model import Model


def reprofiled(model: Model, edited: Model, rows: GivenRows, arguments: Collection[str]) -> Model:
    """``edited`` with its final scores of the rows given, so this follows every step of an edit."""
    if (old := edited.profile) is None or old.scores is not None or not rows.given:
        return edited
    is_binned, names = isinstance(edited, BinnedModel), set(arguments)
    if not (is_binned or names & {"calibrate", "base_rate"}):
        return edited
    try:
        sample = rows.read("Counting the scores")
    except ClearwoodError:  # the edit itself needed no rows
        return edited
    is_seen = has_learned_from(model, sample)
    refitted = is_binned and (not names or bool(names & {"bins", "add", "drop", "monotone"}))
    places = edited.schema.places_in(model.schema)
    stale = (places < 0) | (model.used_columns[places] != edited.used_columns)
    if refitted and not is_seen:
        stale |= edited.used_columns
    elif is_seen and edited.rates is not None:  # they are counted at the population's rate too
        stale |= edited.used_columns & (refitted | (edited.schema.level_counts == 0))
    counted = profiled(edited, sample, keep=np.flatnonzero(~stale).tolist())
    if refitted or is_seen:
        return counted
    assert counted.profile is not None
    return replace(edited, profile=replace(old, scores=counted.profile.scores))
