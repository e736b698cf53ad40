"""Anything that scores rows, as a :class:`Model`: another library's classifier, or a column."""

from clearwood.scorers.api import as_scorer, columns_read, labels_for, own_model
from clearwood.scorers.column import ScoreColumn
from clearwood.scorers.external import External, classify_rows, has_risks

__all__ = [
    "External",
    "ScoreColumn",
    "as_scorer",
    "classify_rows",
    "columns_read",
    "has_risks",
    "labels_for",
    "own_model",
]
