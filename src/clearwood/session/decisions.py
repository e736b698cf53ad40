"""What a model's cut-offs do on the watched rows, and what it says of one typed case."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from clearwood.analysis.strategy import Strategy, strategy_of
from clearwood.arrays import TIE
from clearwood.data.sample import Sample, spread
from clearwood.data.schema import Kind
from clearwood.editing.tiers import short_between
from clearwood.errors import ClearwoodError, gathering_warnings, suggestion
from clearwood.explanation import explain, reasons
from clearwood.models.model import Model
from clearwood.models.scorecard.model import Scorecard
from clearwood.models.text import value_text
from clearwood.session.views import Case, Cutoff, DecisionView, Input, TierRow, figure

_STOPS, _MOST_LEVELS, _MOST_SORTED = 200, 1000, 10_000


def decision_view(model: Model, sample: Sample) -> DecisionView:
    event, costs = model.positive_class, model.decision.costs
    with gathering_warnings() as warned:
        found = strategy_of(model, sample, event, costs)
    table, own = found.table, found.own
    places = np.arange(len(table))
    if len(table) > _STOPS:
        places = np.unique(np.searchsorted(table["accepted"], np.linspace(0, 1, _STOPS)))
    curve = _cutoffs(found, places.clip(0, len(table) - 1))
    [best] = _cutoffs(found, [found.cheapest_place])
    points = None if own.place is None else _cutoffs(found, [own.place])[0].points
    if own.place is None:
        warned.append("The model's decisions are not those of any one cut-off on this risk.")
    other = int(event == 0)
    pair = None if costs is None else (float(costs[event, other]), float(costs[other, event]))
    threshold = model.decision.threshold
    if model.decision.positive is None and costs is not None:
        missed, alarm = (
            costs[event, other] - costs[event, event],
            costs[other, event] - costs[other, other],
        )
        threshold = float(alarm / (missed + alarm)) if missed + alarm > 0 else threshold
    tiers = () if found.tiers is None else found.tiers.itertuples(name=None)
    return DecisionView(
        event=str(found.positive),
        threshold=threshold,
        points=points,
        base_rate=float(table["event_rate"].iloc[-1]),
        now=Cutoff(threshold, own.accepted, figure(own.event_rate), own.cost, points),
        best=best,
        costs=pair,
        curve=curve,
        tiers=tuple(TierRow(name, end, share, figure(rate)) for name, end, share, rate in tiers),
        note=" ".join(warned),
    )


def _cutoffs(found: Strategy, places: Any) -> tuple[Cutoff, ...]:
    """Each threshold is a short number between two risks, so it also serves as a tier's end."""
    risks = found.table["threshold"].to_numpy()

    def threshold(at: int) -> float:
        if at in (0, len(risks) - 1):
            return float(at > 0)
        return short_between(risks[at - 1] + 2 * TIE, risks[at])

    rows = zip(places, found.table.iloc[places].to_dict("records"), strict=True)
    return tuple(
        Cutoff(threshold(at), x["accepted"], figure(x["event_rate"]), x["cost"], x.get("points"))
        for at, x in rows
    )


def cost_table(model: Model, missed: float | None, alarm: float | None) -> dict[Any, Any]:
    """Mistakes among the other classes cost as much as a false alarm."""
    if missed is None and alarm is None:
        return {}
    missed, alarm = (1 if cost is None else cost for cost in (missed, alarm))
    if not (missed or alarm):
        raise ClearwoodError("With both costs 0, no decision is better. Give one a cost.")
    labels = enumerate(model.schema.classes)
    return {label: missed if code == model.positive_class else alarm for code, label in labels}


def inputs(model: Model, sample: Sample) -> Iterator[Input]:
    """Each with its commonest level or its median, among the learning rows."""
    rows = sample.rows[spread(len(sample), _MOST_SORTED)]
    for index, column in enumerate(sample.schema.columns):
        values, example = sample.table.values[:, index][rows], ""
        if column.kind is Kind.TEXT:
            example = _cell_text(sample, index, int(rows[0]))
        elif len(known := values[~np.isnan(values)]) and column.has_levels:
            example = str(column.levels[np.bincount(known.astype(np.intp)).argmax()])
        elif len(known):
            example = value_text(column, float(np.quantile(known, 0.5, method="lower")))
        levels = tuple(map(str, column.named_levels[:_MOST_LEVELS]))
        used = any(each.column.name == column.name for each in model.reader.inputs)
        yield Input(column.name, column.kind.value, levels, used, example)


def example(sample: Sample, index: int) -> dict[str, str]:
    """One of the rows, as it would be typed."""
    row = int(sample.rows[index % len(sample)])
    return {name: _cell_text(sample, at, row) for at, name in enumerate(sample.schema.names)}


def _cell_text(sample: Sample, index: int, row: int) -> str:
    column, value = sample.schema.columns[index], sample.table.values[row, index]
    if np.isnan(value):
        return ""
    if column.kind is Kind.TEXT:
        return str(sample.table.texts[column.name].strings[row].as_py())
    return str(column.levels[int(value)]) if column.has_levels else value_text(column, value)


def case(model: Model, values: Mapping[str, Any]) -> Case:
    names, event = model.schema.input_names, model.positive_class
    for name in values.keys() - set(names):
        raise ClearwoodError(f"The model has no column {name!r}. {suggestion(name, names)}")
    cells = {name: None if str(x := values.get(name)).strip() == "" else x for name in names}
    row = pd.DataFrame([cells], dtype=object)
    with gathering_warnings() as warned:
        [explained], unknown = explain(model, row), model.unknown_values(row).iloc[0]
        has_points = isinstance(model, Scorecard) and model.positive is not None
        try:
            given = reasons(model, row).filter(regex=r"^reason_\d").iloc[0].dropna()
        except ClearwoodError:  # such as an ensemble, which the explanation covers
            given = pd.Series()
        heading, _, body = explained.describe().partition("\n\n")
        return Case(
            prediction=str(explained.prediction),
            event=str(model.schema.classes[event]),
            risk=float(explained.probabilities[event]),
            probabilities=tuple(explained.probabilities.tolist()),
            points=int(model.points(row)[0]) if has_points else None,  # type: ignore[attr-defined]
            tier=None if model.tiers is None else str(model.tier(row)[0]),
            reasons=tuple(given),
            explanation=f"{heading.splitlines()[0]}\n\n{body}",
            unknown=tuple(map(str, unknown.index[unknown])),
            warnings=tuple(warned),
        )
