"""An explanation in words."""

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING
from unicodedata import east_asian_width

import numpy as np

from clearwood.arrays import Floats
from clearwood.data.table import Table
from clearwood.errors import counted
from clearwood.explanation.paths import Path
from clearwood.models.bayes import Bayes
from clearwood.models.conditions import (
    Condition,
    Linear,
    columns_of,
    holds,
    taking_gaps,
    tested_values,
)
from clearwood.models.model import Model
from clearwood.models.rule_set import RuleSet
from clearwood.models.text import name_text, percent_text, rows_text, shares_text, value_text
from clearwood.models.tree import Tree

if TYPE_CHECKING:
    from clearwood.explanation.rows import Explanation

_MOST_PATHS, _MOST_RULES, _MOST_COLUMNS = 4, 8, 12


def described(explanation: "Explanation", model: Model, values: Floats) -> str:
    schema, row = model.schema, Table(model.schema, values[None])
    verdict = f"{name_text(schema.target)} = {name_text(explanation.prediction)}"
    lines = [f"Prediction: {verdict} ({shares_text(schema, explanation.probabilities)})."]
    lines += model.remarks
    if isinstance(model, Tree):
        body = [*_paths(explanation, model, row), "", _change(explanation, model)]
    elif isinstance(model, RuleSet):
        body = _rule(explanation, model, row)
    else:
        body = _contributions(explanation, model, values)
    return "\n".join([*lines, "", *body])


def _paths(explanation: "Explanation", tree: Tree, row: Table) -> list[str]:
    paths, code = explanation.paths, tree.schema.classes.index(explanation.prediction)
    if not tree.depth:
        return ["The tree is a single leaf, so every row gets this prediction."]
    if len(paths) == 1:
        return ["Its path through the tree:", "", *_steps(paths[0], tree, row, code)]
    gaps = [
        name_text(column.name)
        for path in paths
        for condition in path.conditions
        for column in columns_of(condition)
        if np.isnan(row.column(column.name)[0])
    ]
    lines = [
        f"With no value for {', '.join(dict.fromkeys(gaps))}, the row takes {len(paths):,} paths, "
        "weighted by the training rows that went each way."
    ]
    for number, path in enumerate(paths[:_MOST_PATHS], 1):
        leaf = shares_text(tree.schema, path.probabilities)
        lines += ["", f"Path {number}, weight {percent_text(path.weight)} ({leaf}):"]
        lines += _steps(path, tree, row, code)
    if rest := paths[_MOST_PATHS:]:
        weight = sum(path.weight for path in rest)
        mixed = sum(path.weight * path.probabilities for path in rest) / np.float64(weight)
        shares = shares_text(tree.schema, np.asarray(mixed))
        lines += [
            "",
            f"{counted(len(rest), 'more path')}, weight {percent_text(weight)} ({shares}).",
        ]
    return lines


def _steps(path: Path, tree: Tree, row: Table, code: int) -> list[str]:
    def line(test: str, value: str, node: int) -> list[str]:
        rows = rows_text(tree.rows[node], tree.weights[node])
        return [test, value, rows, percent_text(tree.shares[node, code])]

    lines = [line("(all rows)", "", 0)]
    for condition, node in zip(path.conditions, path.nodes, strict=True):
        lines.append(line(_shown(condition, row), _value(condition, row), node))
    header = ["Condition", "This row", "Training", name_text(tree.schema.classes[code])]
    return _table(header, lines, "<<>>")


def _change(explanation: "Explanation", tree: Tree) -> str:
    if (change := explanation.change) is None:
        if len(np.unique(tree.decide(tree.shares)[tree.is_leaf])) == 1:
            return "No change to the row would alter the prediction: every leaf gives it."
        return "No simple change to the row alters the prediction."
    shares = shares_text(tree.schema, change.probabilities)
    heading = f"The smallest change that would make it {name_text(change.prediction)} ({shares}):"
    return "\n".join([heading, *(f"  {step}" for step in change.steps)])


def _rule(explanation: "Explanation", rules: RuleSet, row: Table) -> list[str]:
    rule = explanation.rule
    assert rule is not None
    at = rules.rules.index(rule)
    if rule.conditions:
        how = "holds" if rules.exclusive else "is the first that holds"
        steps = [[_shown(test, row), _value(test, row)] for test in rule.conditions]
        lines = [f"Rule {at + 1:,} of {rules.size:,} {how}:", f"  {rule}", ""]
        lines += _table(["Condition", "This row"], steps, "<<")
    else:
        lines = [f"No rule holds, so the default decides (rule {at + 1:,}):", f"  {rule}"]
    if rules.exclusive:
        return lines
    # The nearest misses say most about what would have to differ.
    misses = [
        ([test for test in other.premise.conditions if not holds(test, row)[0]], number, other)
        for number, other in enumerate(rules.rules[:at], 1)
        if other.label != rule.label
    ]
    nearest = sorted(misses, key=lambda miss: len(miss[0]))[:_MOST_RULES]
    steps = [
        ["" if place else str(number), "" if place else name_text(other.label), *cells]
        for failed, number, other in nearest
        for place, cells in enumerate((str(taking_gaps(t, False)), _value(t, row)) for t in failed)
    ]
    if steps:
        lines += ["", "Earlier rules for other classes that came nearest to holding:", ""]
        lines += _table(["Rule", "Class", "Needs", "This row"], steps, "><<<")
    return lines


def _contributions(explanation: "Explanation", model: Model, values: Floats) -> list[str]:
    schema, probabilities = model.schema, explanation.probabilities
    code = schema.classes.index(explanation.prediction)
    label = name_text(explanation.prediction)
    parts = np.array([explanation.baseline, *explanation.contributions.values()])
    if explanation.scale == "probability":
        amounts, spec, unit = 100 * parts[:, code], ".1f", "Points"
        heading = f"What each column adds to the probability of {label}, in percentage points:"
        sign, ending = "", []
    else:
        scores = np.where(np.arange(len(probabilities)) == code, -np.inf, parts.sum(axis=0))
        rival = int(scores.argmax())
        other = name_text(schema.classes[rival])
        amounts, spec, unit = parts[:, code] - parts[:, rival], ".2f", "Log odds"
        heading = f"Each column's evidence for {label} (+) or for {other} (-):"
        sign, ending = "+", ["", _odds(amounts.sum(), label, other)]
    start, amounts = amounts[0], amounts[1:]

    def figure(amount: float, sign: str = "+") -> str:
        return format(amount, sign + ("z" + spec if abs(amount) < 1e6 else ".2e"))

    order = np.argsort(-np.abs(amounts), kind="stable")
    shown, rest = np.split(order, [_MOST_COLUMNS + (len(order) == _MOST_COLUMNS + 1)])
    lines = [["(prior)" if isinstance(model, Bayes) else "(baseline)", "", figure(start, sign)]]
    lines += [
        [
            name_text(schema.names[at]),
            value_text(schema.columns[at], values[at]),
            figure(amounts[at]),
        ]
        for at in shown
    ]
    if len(rest):
        lines.append([f"({len(rest):,} other columns)", "", figure(amounts[rest].sum())])
    lines.append(["(total)", "", figure(start + amounts.sum(), sign)])
    return [heading, "", *_table(["Column", "This row", unit], lines, "<<>"), *ending]


def _odds(log_odds: float, label: str, other: str) -> str:
    if log_odds < 0:  # costs or a threshold chose the less likely class
        label, other = other, label
    times = "over a million"
    if abs(log_odds) < math.log(1e6):
        times = f"{float(f'{math.exp(abs(log_odds)):.3g}'):,g}"
    return f"So {label} is {times} times as likely as {other}."


def _shown(condition: Condition, row: Table) -> str:
    """Says "or missing" only where that is why the condition holds."""
    gap = np.isnan(tested_values(condition, row)[0])
    return str(condition if gap else taking_gaps(condition, False))


def _value(condition: Condition, row: Table) -> str:
    value = tested_values(condition, row)[0]
    if isinstance(condition, Linear):
        return "missing" if np.isnan(value) else f"sum {value:.10g}"
    return value_text(condition.column, value)


def _table(header: list[str], lines: Iterable[Sequence[str]], align: str) -> list[str]:
    lines = [header, *lines]
    widths = [max(_width(line[at]) for line in lines) for at in range(len(header))]

    def padded(cell: str, width: int, to: str) -> str:
        return f"{cell:{to}{width - _width(cell) + len(cell)}}"

    return ["  " + "  ".join(map(padded, line, widths, align)).rstrip() for line in lines]


def _width(text: str) -> int:
    return len(text) + sum(east_asian_width(letter) in "WF" for letter in text)
