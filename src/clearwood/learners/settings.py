"""Checks on a learner's settings, so that every one is refused in the same words."""

import math
from collections.abc import Collection, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np

from clearwood.data.schema import Schema
from clearwood.errors import ClearwoodError, suggestion


def check_choice(name: str, value: Any, choices: Collection[Any]) -> None:
    if not (value is None or isinstance(value, str)) or value not in choices:
        raise ClearwoodError(f"{name} cannot be {value!r}. {suggestion(value, choices)}")


def check_flag(name: str, value: Any) -> None:
    if not isinstance(value, bool | np.bool_):
        raise ClearwoodError(f"{name} cannot be {value!r}. Give True or False.")


def check_whole(name: str, value: Any, least: int, *, optional: bool = False) -> None:
    if value is None and optional:
        return
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        wanted = f"a whole number of {least} or more{', or None' if optional else ''}"
        raise ClearwoodError(f"{name} cannot be {value!r}. Give {wanted}.")


def check_number(
    name: str, value: Any, least: float, most: float = math.inf, *, above: bool = False
) -> None:
    """A finite number from ``least`` (or strictly ``above`` it) to ``most``."""
    real = isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
    if not (real and (least < value if above else least <= value) and value <= most):
        wanted = f"above {least:g}" if above else f"of {least:g} or more"
        wanted += f", up to {most:g}" if most < math.inf else ""
        raise ClearwoodError(f"{name} cannot be {value!r}. Give a number {wanted}.")


def check_by_column(name: str, value: Any, entry: str) -> None:
    if value is not None and not isinstance(value, Mapping):
        raise ClearwoodError(f"{name} cannot be {value!r}. Give {{column: {entry}}}.")


def by_column(schema: Schema, name: str, setting: Mapping[Any, Any] | None) -> dict[int, Any]:
    """A setting's entries by the index of their column, which they name or give by position."""
    names, entries = schema.input_names, {}
    for key, entry in (setting or {}).items():
        by_position = isinstance(key, Integral) and 0 <= int(key) < len(names)
        column = names[key] if by_position and str(key) not in names else str(key)
        if column not in names and column not in schema.positions:
            raise ClearwoodError(
                f"{name} names the column {key!r}, which the table does not have. "
                + suggestion(key, names)
            )
        if column not in schema.positions:
            raise ClearwoodError(
                f"{name} names {column!r}, which was left out as an id or a copy of the target. "
                f"Take it out of {name}."
            )
        entries[schema.positions[column]] = entry
    return entries
