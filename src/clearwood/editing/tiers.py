"""Naming ranges of risk, or proposing them from rows."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise
from numbers import Integral, Real
from string import ascii_uppercase
from typing import Any

import numpy as np

from clearwood.arrays import TIE, Array, Floats
from clearwood.data.sample import Sample
from clearwood.editing.rows import rows_wanted
from clearwood.errors import ClearwoodError, counted, warn
from clearwood.models.model import Model
from clearwood.models.risk_text import class_text
from clearwood.models.text import name_text
from clearwood.models.tiers import Tiers

_EXAMPLE = "{'approve': 0.05, 'refer': 0.15, 'decline': 1}"
_GROUPS = 200  # of about equal weight, from which proposed tiers are put together
_LEAST_SHARE = 0.25  # of an equal share: what a proposed tier holds, where the scores allow
_TOO_SMALL = 1e6  # the price of one that holds less; a log likelihood for each row is under 1


def with_tiers(model: Model, tiers: Any, sample: Sample | None) -> Model:
    """``tiers`` has each name's highest risk, or is how many to propose. ``{}`` removes them."""
    label = class_text(model.schema, model.positive_class)
    if isinstance(tiers, Integral) and not isinstance(tiers, bool):
        made = _proposed(model, int(tiers), sample)
        done = f"Proposed {counted(len(made.names), 'tier')} from the rows given,"
    elif not isinstance(tiers, Mapping):
        raise ClearwoodError(f"tiers is {tiers!r}. Give {_EXAMPLE}, or how many to propose.")
    elif not tiers:
        return replace(model, tiers=None).edited("Removed the tiers.")
    else:
        made, done = _named(model.positive_class, tiers), "Set the tiers"
    ends = zip(made.names, made.limits, strict=True)
    listed = ", ".join(f"{name_text(name)} up to {100 * end:.12g}%" for name, end in ends)
    return replace(model, tiers=made).edited(f"{done} by the risk of {label}: {listed}.")


def _named(positive: int, given: Mapping[Any, Any]) -> Tiers:
    for name, limit in given.items():
        if name is None or not str(name).strip():
            raise ClearwoodError(f"A tier is named {name!r}. Give each a name, as in {_EXAMPLE}.")
        if isinstance(limit, bool) or not isinstance(limit, Real) or not 0 <= float(limit) <= 1:
            raise ClearwoodError(
                f"The tier {name!r} ends at {limit!r}. Give its highest risk, from 0 to 1, such "
                "as 0.05 for 5%."
            )
    ordered = sorted((float(limit), str(name)) for name, limit in given.items())
    for (low, first), (high, second) in pairwise(ordered):
        if low == high:
            raise ClearwoodError(
                f"The tiers {first!r} and {second!r} both end at {low:g}. Give each its own end."
            )
    limits, names = zip(*ordered, strict=True)
    if len(set(names)) < len(names):
        raise ClearwoodError(f"Two of the tiers {list(given)!r} have one name. Rename one.")
    if limits[-1] != 1:
        raise ClearwoodError(
            f"The last tier, {names[-1]!r}, ends at {limits[-1]:g}, so a higher risk would have "
            "no tier. End it at 1, or add a tier that does."
        )
    return Tiers(positive, names, limits)


def _proposed(model: Model, count: int, sample: Sample | None) -> Tiers:
    """Grades from A, the safest, that keep as much as they can of what the risks tell apart."""
    if not 2 <= count <= len(ascii_uppercase):
        raise ClearwoodError(f"tiers is {count}. Ask for 2 to 26, or name them as in {_EXAMPLE}.")
    if sample is None:
        raise rows_wanted(f"Proposing {count} tiers")
    positive = model.positive_class
    risks = model.probabilities(sample.table, sample.rows)[:, positive]
    values, ranks = np.unique(risks, return_inverse=True)
    weights = sample.weights / sample.weights.sum()
    by_row = weights, weights * (sample.labels == positive), weights * risks
    # Place x sum: the weight, the events and the expected events below each distinct risk.
    sums = np.array([np.r_[0, np.bincount(ranks, each).cumsum()] for each in by_row]).T
    inner = np.flatnonzero(np.diff(values) > 4 * TIE) + 1
    if len(inner) > _GROUPS:
        wanted = np.arange(1, _GROUPS) / _GROUPS
        inner = np.unique(inner[sums[inner, 0].searchsorted(wanted).clip(max=len(inner) - 1)])
    edges = np.r_[0, inner, len(values)]
    if len(edges) <= count:
        warn(
            f"The model's risks for these rows allow only {counted(len(edges) - 1, 'tier')}, "
            f"not {count}."
        )
        count = len(edges) - 1
    if len(rising := edges[_rising(sums[edges])]) > count:
        edges = rising
    chosen = edges[_best_cuts(sums[edges], count)]
    limits = [short_between(values[at - 1], values[at]) for at in chosen]
    return Tiers(positive, tuple(ascii_uppercase[:count]), (*limits, 1.0))


def _rising(sums: Floats) -> list[int]:
    """The edges that are left once adjacent groups are pooled until their event rates rise."""

    def rate(start: int, stop: int) -> float:
        weight, events, _ = sums[stop] - sums[start]
        return float(events / (weight or 1.0))

    kept = [0]
    for edge in range(1, len(sums)):
        while len(kept) > 1 and rate(kept[-2], kept[-1]) >= rate(kept[-1], edge) - TIE:
            kept.pop()
        kept.append(edge)
    return kept


def _best_cuts(sums: Floats, count: int) -> Array:
    """The inner edges of the tiers with the least entropy of their mean risks."""
    weight, _, expected = np.moveaxis(sums[None] - sums[:, None], -1, 0)  # start x stop
    risk = (expected / np.where(weight > 0, weight, 1.0)).clip(1e-12, 1 - 1e-12)
    loss = -weight * (risk * np.log(risk) + (1 - risk) * np.log1p(-risk))
    loss += _TOO_SMALL * (weight < _LEAST_SHARE / count)
    loss[np.tril_indices(len(sums))] = np.inf
    best, starts = loss[0], []
    for _ in range(count - 1):
        totals = best[:, None] + loss
        starts.append(totals.argmin(axis=0))
        best = totals.min(axis=0)
    cuts = [len(sums) - 1]
    for start in reversed(starts):
        cuts.append(int(start[cuts[-1]]))
    return np.array(cuts[:0:-1], np.intp)


def short_between(low: float, high: float) -> float:
    """The number with the fewest digits that keeps the lower value apart from the higher."""
    middle = float(low + high) / 2
    rounded = (float(f"{middle:.{digits}g}") for digits in range(1, 17))
    return next((each for each in rounded if low <= each < high - 2 * TIE), middle)
