"""Whether a table has enough events for all the columns that a learner may try.

References
----------
Peduzzi, Concato, Kemper, Holford and Feinstein (1996). A simulation study of the number of events
per variable in logistic regression analysis. Journal of Clinical Epidemiology 49.
"""

import numpy as np

from clearwood.arrays import Floats
from clearwood.data.schema import Kind, Schema
from clearwood.errors import counted
from clearwood.models.binned.model import BinnedModel
from clearwood.models.model import Model
from clearwood.models.text import name_text

_EVENTS_PER_PARAMETER = 10


def too_few_events(
    schema: Schema, cases: Floats, positive: int | None, columns: int = 0
) -> list[str]:
    """A warning, or none. ``cases`` is by class; the events are those of the rarer side.

    ``columns`` are those of a table that only a pipeline reads, and the schema therefore lacks.
    """
    parameters = (
        sum(
            max(len(column.named_levels) - 1, 1) if column.kind is Kind.NOMINAL else 1
            for column in schema.columns
        )
        or columns
    )
    if positive is None or len(cases) == 2:
        positive = int(np.where(cases > 0, cases, np.inf).argmin())
    others = float(np.delete(cases, positive).sum())
    events, needed = round(min(cases[positive], others)), _EVENTS_PER_PARAMETER * parameters
    if not 0 < events < needed:
        return []
    which = f"{'not ' * bool(others < cases[positive])}{name_text(schema.classes[positive])}"
    return [
        f"There are too few events for the columns tried: {counted(events, 'case')} of {which} "
        f"for {counted(parameters, 'candidate parameter')}, or {events * 10 // parameters / 10:.1f}"
        f" for each, where the usual least is {_EVENTS_PER_PARAMETER} ({needed:,} events). A "
        "column counts whether or not it was kept. Other rows may well give another model: find "
        "more rows, or choose fewer columns without looking at the outcome."
    ]


def few_training_events(model: Model) -> list[str]:
    """The same of a card or an additive model, whose totals are cases unless it was rebalanced."""
    if not isinstance(model, BinnedModel) or model.rebalanced:
        return []
    return too_few_events(model.schema, model.class_totals, model.positive)
