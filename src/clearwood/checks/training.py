"""The checks of a table that is to be learned from."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from clearwood.checks.counters import counter_columns, may_be_measured
from clearwood.checks.findings import Finding, how_to_drop, how_to_silence, is_silenced, unsilenced
from clearwood.checks.leaks import leak_findings
from clearwood.checks.time_order import time_findings
from clearwood.data.encode import encode
from clearwood.data.frames import misalignment
from clearwood.data.sample import Sample
from clearwood.data.table import Table

_DEVIATIONS = 5


class Checked(NamedTuple):
    table: Table  # without its row counters
    findings: tuple[Finding, ...]


def check(
    X: Any,
    y: Any,
    *,
    categorical_features: Any = None,
    ordinal_features: Any = None,
    text_features: Any = None,
) -> tuple[Finding, ...]:
    """Look for what could mislead in a table, as fitting and evaluating do, and fit nothing.

    Parameters
    ----------
    X : DataFrame or array-like of shape (n_rows, n_columns)
        The columns to learn from.
    y : array-like of shape (n_rows,)
        Each row's class.
    categorical_features : list of str or int, default=None
        Columns whose values are only names.
    ordinal_features : dict, default=None
        The levels of a column, in order.
    text_features : list of str or int, default=None
        The columns of free text. None has them found.

    Returns
    -------
    tuple of Finding
        They are not raised as warnings. :func:`evaluate` also measures their effects.

    Examples
    --------
    >>> import pandas as pd
    >>> import clearwood as cw
    >>> X = pd.DataFrame({"term": [12, 24] * 50, "recovered": [0] * 80 + [150] * 20})
    >>> cw.check(X, ["good"] * 80 + ["bad"] * 20)[0].seen
    "Column 'recovered' may give the answer away (alone it gets 100.0% of rows right)."
    """
    table = encode(
        X, y, categorical=categorical_features, ordinal=ordinal_features, text=text_features
    )
    return alignment_findings(X, y=y) + checked(table).findings


def checked(table: Table, *, has_target: bool = True, may_leave_out: bool = True) -> Checked:
    """A scikit-learn estimator reads the user's columns itself, so none can be left out for it."""
    names = table.schema.names
    counters = [at for at in counter_columns(table) if not is_silenced("counter", names[at])]
    if len(counters) == len(names):
        counters = []
    unused = [at for at in counters if not may_be_measured(names[at], table.values[:, at])]
    unused = unused if may_leave_out else []
    findings = [_left_out(names[at]) for at in unused]
    rest = _without(table, unused)
    if has_target:
        sample = Sample.of(rest)
        kept = [names[at] for at in counters if at not in unused]
        findings += [_kept(name) for name in kept if _tells_of_class(sample, name)]
        timed = time_findings(sample)
        leaks = [each for each in leak_findings(sample) if each.column not in kept]
        findings += leaks + [t for t in timed if all(t.column != each.column for each in leaks)]
    return Checked(rest, unsilenced(findings))


def alignment_findings(X: Any, **beside: Any) -> tuple[Finding, ...]:
    """``beside`` holds what is matched to the rows of X by position, by its name."""
    found = filter(None, (misalignment(X, given, name) for name, given in beside.items()))
    return unsilenced(
        Finding(check="alignment", severity="serious", seen=seen, remedy=remedy)
        for seen, remedy in found
    )


def _without(table: Table, indexes: list[int]) -> Table:
    if not indexes:
        return table
    schema = table.schema
    columns = tuple(column for at, column in enumerate(schema.columns) if at not in indexes)
    used = {column.name for column in columns}
    left_out = tuple((at, name) for at, name in enumerate(schema.input_names) if name not in used)
    schema = replace(schema, columns=columns, left_out=left_out)
    return replace(table, schema=schema, values=np.delete(table.values.T, indexes, axis=0).T)


def _tells_of_class(sample: Sample, name: str) -> bool:
    """Whether some class's numbers lie much further from the middle than chance puts them."""
    values = sample.column(sample.table.schema.positions[name])
    sums = np.bincount(sample.labels, values - values.mean())
    return bool(
        (np.abs(sums) > _DEVIATIONS * values.std() * np.bincount(sample.labels) ** 0.5).any()
    )


def _left_out(name: str) -> Finding:
    return Finding(
        check="counter",
        column=name,
        seen=f"Left out {name!r}, whose values only number the rows.",
        remedy=f"If it is a measurement, {how_to_silence('counter', name)} to keep it.",
    )


def _kept(name: str) -> Finding:
    return Finding(
        check="counter",
        column=name,
        severity="serious",
        seen=f"Column {name!r} looks like a row counter, and the rows' order tells their class.",
        remedy=f"If it only numbers the rows, {how_to_drop(name)}; if it is a measurement, "
        f"{how_to_silence('counter', name)}.",
    )
