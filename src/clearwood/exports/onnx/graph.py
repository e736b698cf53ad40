"""The whole graph: reading the columns, the members' vote, and the decision."""

import numpy as np

from clearwood.data.schema import Column, Kind, Schema
from clearwood.errors import ClearwoodError
from clearwood.exports.onnx.builder import ML, Builder, tensor
from clearwood.exports.onnx.trees import leaf_reached
from clearwood.exports.terms import check_size, plain_labels
from clearwood.models.decision import TIE
from clearwood.models.ensemble import Ensemble
from clearwood.models.model import Model
from clearwood.models.tree import Tree

_MOST_CELLS = 20_000_000  # leaves times classes; a file holds at most 2 GB


def to_onnx(model: Model) -> bytes:
    _check_kind(model)
    check_size(model, _MOST_CELLS, "ONNX", "score with Clearwood itself")
    graph = Builder()
    shares = _probabilities(graph, model, _values(graph, model.schema))
    labels = np.array(plain_labels(model.schema))
    labels = labels.astype(object) if labels.dtype.kind == "U" else labels
    prediction = graph.add("Gather", labels, _decision(graph, model, shares))
    return graph.finish((prediction, shares), labels, model.summary)


def _check_kind(model: Model) -> None:
    if isinstance(model, Ensemble):
        for member in model.members:
            _check_kind(member)
    elif not isinstance(model, Tree):
        raise ClearwoodError(
            f"ONNX is written only for trees and ensembles of trees, not for this "
            f"({model.summary}). Export it to sql or python, or fit a tree."
        )
    elif model.blends:
        raise ClearwoodError(
            "This tree sends a row with a missing value down every branch, and an ONNX tree "
            "follows only one, so they would disagree. Export it to sql or python, or fit a tree "
            "that learns where gaps go, such as cart, compact or forest."
        )


def _values(graph: Builder, schema: Schema) -> str:
    """Rows x columns, as a table holds them: a level is its code, and NaN is missing."""
    if not schema.named and all(column.kind is Kind.NUMERIC for column in schema.columns):
        matrix = graph.input("X", np.float64, len(schema.input_names), "NaN is missing.")
        places = np.array(list(map(schema.input_names.index, schema.names)), np.int64)
        return graph.add("Gather", matrix, places, axis=1)
    inputs = [graph.input(c.name, _dtype(c), 1, _about(c)) for c in schema.columns]
    values = []
    for column, value in zip(schema.columns, inputs, strict=True):
        if column.has_levels:
            value = _code(graph, column, value)
        elif column.kind is Kind.NUMERIC:
            for gap in schema.gap_numbers:
                value = graph.add("Where", graph.add("Equal", value, gap), np.nan, value)
        values.append(value)
    return graph.add("Concat", *values, axis=1)


def _dtype(column: Column) -> type:
    """Levels that are numbers or Booleans come as numbers, since those can hold a gap."""
    numeric = all(not isinstance(level, str) and abs(level) <= 2**53 for level in column.levels)
    return np.float64 if numeric and (column.levels or not column.has_levels) else object


def _about(column: Column) -> str:
    if _dtype(column) is object:
        return "Text. Any that training did not see, such as '', is missing."
    what = "Seconds since 1970, in UTC" if column.kind is Kind.DATE else "A number"
    return f"{what}. NaN is missing."


def _code(graph: Builder, column: Column, value: str) -> str:
    count, dtype = len(column.levels), _dtype(column)
    keys = list(map(str, column.levels)) if dtype is object else list(column.levels)
    place = graph.add(
        "LabelEncoder",
        value,
        domain=ML,
        keys_tensor=tensor(keys or [""], dtype),
        values_tensor=tensor(range(count or 1), np.int64),
        default_tensor=tensor([count], np.int64),
    )
    return graph.add("Gather", np.append(np.arange(count), np.nan), place)


def _probabilities(graph: Builder, model: Model, values: str) -> str:
    if isinstance(model, Tree):
        return graph.add("Gather", model.shares, leaf_reached(graph, model, values))
    assert isinstance(model, Ensemble)
    totals = ""
    for member, vote in zip(model.members, model.votes, strict=True):
        output = _output(graph, member, values, model.hard, float(vote))
        totals = graph.add("Add", totals, output) if totals else output
    if model.sharpness is None or model.offsets is None:
        return graph.add("Div", totals, model.votes.sum())
    scores = graph.add("Add", graph.add("Mul", totals, float(model.sharpness)), model.offsets)
    return graph.add("Softmax", scores, axis=1)


def _output(graph: Builder, member: Model, values: str, hard: bool, vote: float) -> str:
    ballots = vote * np.eye(len(member.classes))
    if isinstance(member, Tree):
        outputs = ballots[member.decide(member.shares)] if hard else vote * member.shares
        return graph.add("Gather", outputs, leaf_reached(graph, member, values))
    shares = _probabilities(graph, member, values)
    if hard:
        return graph.add("Gather", ballots, _decision(graph, member, shares))
    return graph.add("Mul", shares, vote)


def _decision(graph: Builder, model: Model, shares: str) -> str:
    """Class codes, as :meth:`Decision.decide` finds them."""
    decision, order = model.decision, np.array(model.schema.precedence, np.int64)
    scores = shares
    if decision.costs is not None:
        scores = graph.add("MatMul", shares, decision.merits(len(order)))
    if decision.positive is not None:
        share = graph.add("Gather", shares, np.array([decision.positive], np.int64), axis=1)
        reached = graph.add("GreaterOrEqual", share, decision.threshold - TIE)
        is_positive = np.arange(len(order)) == decision.positive
        scores = graph.add("Where", is_positive, graph.add("Where", reached, 2.0, -2.0), scores)
    scores = graph.add("Gather", scores, order, axis=1)
    best = graph.add("ReduceMax", scores, np.array([1], np.int64))
    good = graph.add("GreaterOrEqual", scores, graph.add("Sub", best, TIE))
    first = graph.add("ArgMax", graph.cast(good, np.int32), axis=1, keepdims=0)
    return graph.add("Gather", order, first)
