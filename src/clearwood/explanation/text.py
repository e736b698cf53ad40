"""A row's contributions in words."""

import math

import numpy as np

from clearwood.arrays import Floats
from clearwood.data.schema import Schema
from clearwood.data.table import Table
from clearwood.documents import table_lines
from clearwood.models.explainer import Contributions, shown_cell
from clearwood.models.text import name_text

_MOST_COLUMNS = 12


def contrast(
    schema: Schema, contributions: Contributions, row: int, code: int
) -> tuple[Floats, str, str]:
    """By class, the weights that make one amount of a contribution; its sides; and its unit."""
    own, label = np.eye(len(schema.classes))[code], name_text(schema.classes[code])
    if contributions.scale == "probability":
        return 100 * own, f"for {label} (+) or against it (-)", "Points"
    rival = _rival(contributions, row, code)
    sides = f"for {label} (+) or for {name_text(schema.classes[rival])} (-)"
    return own - np.eye(len(own))[rival], sides, "Log odds"


def _rival(contributions: Contributions, row: int, code: int) -> int:
    scores = contributions.baseline + contributions.amounts[row].sum(axis=0)
    return int(np.where(np.arange(len(scores)) == code, -np.inf, scores).argmax())


def contribution_lines(
    table: Table, contributions: Contributions, row: int, code: int
) -> list[str]:
    """A table of what each column does for the class with this code, largest first."""
    schema, values = table.schema, table.values[row]
    label = name_text(schema.classes[code])
    parts = np.array([contributions.baseline, *schema.by_source(contributions.amounts[row])])
    if contributions.scale == "probability":
        amounts, spec, unit = 100 * parts[:, code], ".1f", "Points"
        heading = f"What each column adds to the probability of {label}, in percentage points:"
        sign, ending = "", []
    else:
        rival = _rival(contributions, row, code)
        other = name_text(schema.classes[rival])
        amounts, spec, unit = parts[:, code] - parts[:, rival], ".2f", "Log odds"
        heading = f"Each column's evidence for {label} (+) or for {other} (-):"
        sign, ending = "+", ["", _odds(amounts.sum(), label, other)]
    start, amounts = amounts[0], amounts[1:]

    def figure(amount: float, sign: str = "+") -> str:
        return format(amount, sign + ("z" + spec if abs(amount) < 1e6 else ".2e"))

    order = np.argsort(-np.abs(amounts), kind="stable")
    shown, rest = np.split(order, [_MOST_COLUMNS + (len(order) == _MOST_COLUMNS + 1)])
    lines = [[f"({contributions.baseline_name})", "", figure(start, sign)]]
    lines += [
        [
            name_text(schema.names[at]),
            shown_cell(schema.columns[at], values[at]),
            figure(amounts[at]),
        ]
        for at in shown
    ]
    if len(rest):
        lines.append([f"({len(rest):,} other columns)", "", figure(amounts[rest].sum())])
    lines.append(["(total)", "", figure(start + amounts.sum(), sign)])
    return [heading, "", *table_lines(["Column", "This row", unit], lines, "<<>"), *ending]


def _odds(log_odds: float, label: str, other: str) -> str:
    if log_odds < 0:  # name the likelier class first
        label, other = other, label
    times = "over a million"
    if abs(log_odds) < math.log(1e6):
        times = f"{float(f'{math.exp(abs(log_odds)):.3g}'):,g}"
    return f"So {label} is {times} times as likely as {other}."
