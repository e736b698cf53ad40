"""What a validator asks of a card's columns: why each is in or out, and how they overlap."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from clearwood.arrays import Floats
from clearwood.data.schema import Schema
from clearwood.models.binned.terms import Term
from clearwood.models.scorecard.lines import LEAST_INFORMATION, CardColumn, agreement
from clearwood.models.state import require
from clearwood.models.text import name_text

_OFFSETTING = -0.05  # points that correlate below this correct each other


@dataclass(frozen=True)
class Candidate:
    """A column of the table. Its information value is None where each class has its own points."""

    column: str
    information_value: float | None
    in_card: bool
    reason: str

    @classmethod
    def from_state(cls, schema: Schema, state: Sequence[Any]) -> Self:
        column, value, in_card, reason = state
        require(column in schema.input_names and isinstance(reason, str), "candidate")
        return cls(column, None if value is None else float(value), bool(in_card), reason)


def best_first(candidates: Iterable[Candidate]) -> tuple[Candidate, ...]:
    return tuple(
        sorted(candidates, key=lambda x: (-(x.information_value or 0), not x.in_card, x.column))
    )


def points_correlations(terms: Sequence[Term], pair_weights: Floats) -> Floats:
    """Term x term. With several classes, it is of the differences between their points."""
    weights = [term.weights.sum(axis=1) for term in terms]
    cross = np.diag(np.concatenate(weights) / 2)
    cross[np.tri(len(cross), k=-1, dtype=bool)] = pair_weights
    centred = np.concatenate(
        [
            term.scores - w @ term.scores / (w.sum() or 1.0)
            for term, w in zip(terms, weights, strict=True)
        ]
    )
    if centred.shape[1] > 1:
        centred -= centred.mean(axis=1, keepdims=True)
    members = np.repeat(np.eye(len(terms)), list(map(len, weights)), axis=1)
    covariance = members @ ((cross + cross.T) * (centred @ centred.T)) @ members.T
    spreads = np.sqrt(covariance.diagonal())
    spreads[spreads < 1e-6] = np.inf  # a flat column correlates with nothing
    correlations = (covariance / np.outer(spreads, spreads)).clip(-1, 1)
    np.fill_diagonal(correlations, 1)
    return np.asarray(correlations)


def marked(
    columns: Sequence[CardColumn], slope: float, correlations: Floats
) -> tuple[CardColumn, ...]:
    """With a remark on each column that runs against its event rates, or tells nothing alone."""
    sizes = (x.all_weights.sum(axis=1) for x in columns)
    pairs = zip(columns, sizes, strict=True)
    spreads = np.sqrt([np.cov(x.all_points[:, 0], aweights=rows, ddof=0) for x, rows in pairs])
    result = []
    for entry, own in zip(columns, correlations, strict=True):
        assert entry.positive is not None
        contrary = agreement(slope * entry.all_points[:, 0], entry.all_weights, entry.positive) < 0
        # A word that few messages have may be decisive, though its information value is small.
        if not contrary and (entry.evidence[1] >= LEAST_INFORMATION or entry.column.pattern):
            result.append(entry)
            continue
        remark = "runs against its event rates" if contrary else "little information alone"
        pulls = np.where(own < (0 if contrary else _OFFSETTING), own * spreads, 0)
        offsets = columns[int(pulls.argmin())].column.name if pulls.any() else ""
        remark += f"; offsets {name_text(offsets)}" if offsets else ""
        result.append(replace(entry, remark=remark, offsets=offsets))
    return tuple(result)
