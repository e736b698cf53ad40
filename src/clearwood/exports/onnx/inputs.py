"""The graph's inputs, read as ``predict`` reads them."""

from collections.abc import Mapping
from functools import partial, reduce
from typing import Any

import numpy as np

from clearwood.data.inputs import Input
from clearwood.data.schema import Column, Kind, Schema
from clearwood.exports import reading as tables
from clearwood.exports.onnx.builder import ML, Builder, tensor

_REFUSED = -1  # in place of a level's code


def read_inputs(graph: Builder, schema: Schema, used: tuple[Input, ...]) -> tuple[str, str | None]:
    """Rows x columns as a table holds them, and rows x 1: whether the model refuses the row.

    A column that the model does not use is an input too, so that every column can be given.
    """
    if not schema.named and all(column.kind is Kind.NUMERIC for column in schema.columns):
        matrix = graph.input("X", np.float64, len(schema.input_names), "NaN is missing.")
        places = np.array(list(map(schema.input_names.index, schema.names)), np.int64)
        if not any(each.aliases or each.missing_numbers or each.refuses_missing for each in used):
            return graph.add("Gather", matrix, places, axis=1), None
        values = [graph.add("Gather", matrix, place, axis=1) for place in places[:, None]]
    else:
        values = [graph.input(c.name, _dtype(c), 1, _about(c)) for c in schema.columns]
    readings, refusals = {each.index: each for each in used}, []
    for index, column in enumerate(schema.columns):
        value, reading = values[index], readings.get(index)
        if reading is None:
            if _dtype(column) is object:
                values[index] = graph.cast(_looked_up(graph, value, {"": 0}, object, 0), np.float64)
            continue
        value = (_level if column.has_levels else _number)(graph, reading, value)
        if reading.refuses_missing:
            refusals.append(graph.add("Not", graph.add("Equal", value, value)))
        if reading.refuses_other:
            refusals.append(graph.add("Equal", value, float(_REFUSED)))
            value = graph.add("Where", refusals[-1], np.nan, value)
        values[index] = value
    refused = reduce(partial(graph.add, "Or"), refusals) if refusals else None
    return graph.add("Concat", *values, axis=1), refused


def _dtype(column: Column) -> type:
    """Levels that are numbers or Booleans come as numbers, since those can hold a missing value."""
    if (
        column.kind is Kind.TEXT
        or column.holds_text
        or any(abs(int(level)) > 2**53 for level in column.named_levels)
    ):
        return object
    return np.float64


def _about(column: Column) -> str:
    if _dtype(column) is object:
        return "Text. '' is missing."
    since = "Seconds since midnight" if column.clock else "Seconds since 1970, in UTC"
    what = since if column.kind is Kind.DATE else "A number"
    return f"{what}. NaN is missing."


def _number(graph: Builder, reading: Input, value: str) -> str:
    meant = tables.decimals(reading) | dict.fromkeys(tables.missing_numbers(reading), np.nan)
    if not meant:
        return value
    place = _looked_up(graph, value, {key: at for at, key in enumerate(meant)}, np.float64, -1)
    replaced = graph.add("Gather", np.array(list(meant.values())), place)
    return graph.add("Where", graph.add("Less", place, np.int64(0)), value, replaced)


def _level(graph: Builder, reading: Input, value: str) -> str:
    """The level's code, or NaN where it is missing."""
    column, dtype = reading.column, _dtype(reading.column)
    listed: Mapping[Any, Any]
    if dtype is object:
        listed = tables.levels_by_text(reading)
        missing: list[Any] = tables.untrimmed(tables.missing_texts(reading, listed))
    else:
        listed, missing = tables.levels_by_number(reading), list(reading.missing_numbers)
    unlisted = _REFUSED if reading.refuses_other else column.other
    codes = np.array([*range(len(column.levels)), np.nan, unlisted], np.float64)
    places = dict.fromkeys(missing, len(column.levels))
    places |= {key: column.codes[level] for key, level in listed.items()}
    code = graph.add("Gather", codes, _looked_up(graph, value, places, dtype, len(codes) - 1))
    if dtype is object:
        return code
    return graph.add("Where", graph.add("Equal", value, value), code, np.nan)


def _looked_up(
    graph: Builder, value: str, places: Mapping[Any, int], dtype: type, default: int
) -> str:
    places = places or {0.0: default}  # the operator needs a key
    return graph.add(
        "LabelEncoder",
        value,
        domain=ML,
        keys_tensor=tensor(list(places), dtype),
        values_tensor=tensor(list(places.values()), np.int64),
        default_tensor=tensor([default], np.int64),
    )
