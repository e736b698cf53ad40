"""What each finding does to an estimate, measured by evaluating again with its remedy applied."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Protocol

import numpy as np

from clearwood.arrays import Array
from clearwood.checks import Effect, Finding
from clearwood.checks.copies import (
    comparable,
    copied_test_rows,
    copy_groups,
    key_groups,
    near_copy_groups,
)
from clearwood.checks.findings import Severity, how_to_drop, how_to_silence, is_silenced
from clearwood.data.table import Table
from clearwood.errors import counted, listing, option
from clearwood.evaluation.candidates import Candidate
from clearwood.evaluation.cases import has_separate_cases
from clearwood.evaluation.datasets import Dataset
from clearwood.evaluation.results import Evaluation
from clearwood.evaluation.verdicts import plainly_better
from clearwood.evaluation.wording import capitalised
from clearwood.learners.sklearn_adapter import RawTable, SklearnLearner
from clearwood.metrics import METRICS
from clearwood.metrics.classification import squared_errors
from clearwood.metrics.predictions import Predictions

_FEW = 30  # rows
_LOST_IN_TIME = 0.2  # of the gain over guessing


class Trials(Protocol):
    """An experiment, and the ways in which it can be run again."""

    @property
    def dataset(self) -> Dataset: ...
    @property
    def metric(self) -> str: ...
    @property
    def shuffles(self) -> bool: ...
    @property
    def has_groups(self) -> bool: ...
    def without(self, candidate: Candidate, columns: list[str]) -> Evaluation: ...
    def in_time(self, candidate: Candidate, column: str) -> Evaluation: ...
    def in_groups(self, candidate: Candidate, groups: Array) -> Evaluation: ...
    def on_rows(self, evaluation: Evaluation, rows: Array) -> Evaluation: ...


def measured_findings(trials: Trials, candidate: Candidate, stated: Evaluation) -> list[Finding]:
    """The serious ones come first."""
    if trials.dataset.misaligned:  # with the wrong labels, no other check means anything
        return list(trials.dataset.misaligned)
    dataset = trials.dataset.prepared_for(candidate)
    if candidate.frozen:  # it learns nothing here, but a column can still hand it the answer
        leaks = [each for each in dataset.findings if each.check == "leak"]
        return _without_suspects(trials, candidate, stated, leaks)
    suspects = [each for each in dataset.findings if each.severity == "serious"]
    findings = [*_without_suspects(trials, candidate, stated, suspects)]
    for finding in dataset.findings:
        if finding.check != "time":
            findings += [finding] * (finding not in suspects)
        elif trials.shuffles:
            findings.append(_out_of_time(trials, candidate, stated, finding))
    if not is_silenced("copies"):
        if dataset.test is not None:
            findings += _copies_in_test(trials, dataset, stated)
        elif stated.method != "time" and not trials.has_groups:
            findings += _copies_across_folds(trials, dataset, candidate, stated)
    return sorted(findings, key=lambda finding: finding.severity != "serious")


def _with_effect(
    finding: Finding, how: str, metric: str, stated: Evaluation, other: Evaluation, mild: Severity
) -> Finding:
    """It is serious if the remedy makes the estimate plainly worse, and otherwise ``mild``."""
    effect = Effect(metric, stated.metrics[metric], other.metrics[metric])
    if math.isnan(effect.stated - effect.remedied):
        return finding
    before, after = (METRICS[metric].text(each) for each in (effect.stated, effect.remedied))
    figures = f"still {after}" if before == after else f"{after}, not {before}"
    name = METRICS[metric].title
    whose = f"its {name}" if finding.seen.endswith(f" {stated.name}.") else f"the {name}"
    return replace(
        finding,
        severity="serious" if plainly_better(stated, other, metric) else mild,
        measured=f"{how}, {whose} is {figures}.",
        effect=effect,
    )


def _without_suspects(
    trials: Trials, candidate: Candidate, stated: Evaluation, suspects: list[Finding]
) -> list[Finding]:
    """All go at once, since each would stand in for another."""
    if not (columns := [each.column for each in suspects if each.column is not None]):
        return suspects
    try:
        other = trials.without(candidate, columns)
    except ValueError:  # a setting of the learner, or a step of a pipeline, needs the column
        return suspects
    how = f"Without {'it' if len(columns) == 1 else listing(columns)}"
    same = np.array_equal(stated.tested.probabilities, other.tested.probabilities)
    mild: Severity = "warning"
    if same and isinstance(candidate.learner, SklearnLearner):  # its pipeline drops them already
        mild = "note"
    return [_with_effect(each, how, trials.metric, stated, other, mild) for each in suspects]


def _out_of_time(
    trials: Trials, candidate: Candidate, stated: Evaluation, finding: Finding
) -> Finding:
    try:
        other = trials.in_time(candidate, str(finding.column))
    except ValueError:  # the earlier rows may be too few to learn from
        return finding
    metric = trials.metric
    finding = _with_effect(finding, "Tested on later rows", metric, stated, other, "note")
    # Folds in time train on fewer rows, which alone costs a little.
    assert stated.baseline is not None
    gain = abs(stated.metrics[metric] - stated.baseline.metrics[metric])
    lost = METRICS[metric].sign * (stated.metrics[metric] - other.metrics[metric])
    if not lost < _LOST_IN_TIME * gain:
        return finding
    seen = f"Ignoring the order of {finding.column!r} hardly flatters the estimate, if at all."
    measured = finding.measured.replace(", not ", ", against ")
    return replace(finding, severity="note", seen=seen, measured=measured)


def _copies_across_folds(
    trials: Trials, dataset: Dataset, candidate: Candidate, stated: Evaluation
) -> Iterator[Finding]:
    """The first way of grouping the rows that lowers the estimate plainly, if any does."""
    related = _related_rows(dataset.table, stated.name, trials.shuffles)
    suspects = (pair for pair in related if _may_flatter(stated.tested, pair[1]))
    for finding, groups in chain(_divided_repeats(trials, dataset, stated.name), suspects):
        if is_silenced("copies", finding.column):
            continue
        other = trials.in_groups(candidate, groups)
        how = "With them kept on one side"
        finding = _with_effect(finding, how, trials.metric, stated, other, "note")
        if finding.severity == "serious":
            yield finding
            return


def _divided_repeats(
    trials: Trials, dataset: Dataset, learner: str
) -> Iterator[tuple[Finding, Array]]:
    """Where the user called the weights counts, though the rows do not look merged."""
    table = dataset.table
    divided = trials.shuffles and dataset.separate_cases and table.values.size
    if divided and not has_separate_cases(table, "auto"):
        remedy = f"Unless each was observed separately, give {option('weight_kind', 'sampling')}."
        seen = f"The cases that one row counts flatter {learner}."
        yield Finding(check="copies", seen=seen, remedy=remedy), table.all_rows


def _related_rows(table: Table, learner: str, by_key: bool) -> Iterator[tuple[Finding, Array]]:
    """The user's own folds may part a customer's rows on purpose, so only copies count there."""
    rows = table.X if isinstance(table, RawTable) else comparable(table)
    remedy = f"name what they share, such as a customer, with {option('groups')}."
    for what, find, advice in (
        ("Copies of rows", copy_groups, f"Remove the duplicate rows, or {remedy}"),
        ("Rows that are copies in most columns", near_copy_groups, capitalised(remedy)),
    ):
        if (groups := table.derived(find.__name__, partial(find, rows))) is not None:
            yield Finding(check="copies", seen=f"{what} flatter {learner}.", remedy=advice), groups
    names = list(map(str, getattr(rows, "columns", table.schema.names)))
    for name, groups in key_groups(rows, names if by_key else ()):
        finding = Finding(
            check="copies",
            column=name,
            seen=f"Rows that share a value of {name!r} flatter {learner}.",
            remedy=f"If new rows will have other values, give that column to {option('groups')} "
            f"and {how_to_drop(name)}; if not, {how_to_silence('copies', name)}.",
        )
        yield finding, groups


def _may_flatter(tested: Predictions, groups: Array) -> bool:
    """Whether some class's copies were predicted better than its other rows, or it has no others.

    This needs no fit, and spares most tables a second evaluation.
    """
    copied = np.bincount(groups)[groups[tested.rows]] > 1
    losses = squared_errors(tested.probabilities, tested.actual)
    for code in np.unique(tested.actual[copied]):
        copies, others = (losses[side & (tested.actual == code)] for side in (copied, ~copied))
        if len(others) < _FEW:
            return True
        error = np.sqrt(copies.var() / len(copies) + others.var() / len(others))
        if others.mean() - copies.mean() > 3 * error:
            return True
    return False


def _copies_in_test(trials: Trials, dataset: Dataset, stated: Evaluation) -> Iterator[Finding]:
    tables = dataset.table, dataset.test_table
    found = copied_test_rows(*(t.X if isinstance(t, RawTable) else comparable(t) for t in tables))
    if found is None:
        return
    copied = found.rows[stated.tested.rows]
    finding = Finding(
        check="copies",
        severity="serious",
        seen=f"{copied.sum():,} of the {counted(len(copied), 'test row')} are copies of training "
        "rows.",
        remedy="Take them out of the test rows, or out of the training rows.",
    )
    if np.count_nonzero(~copied) >= _FEW:
        other = trials.on_rows(stated, ~copied)
        mild: Severity = "warning" if found.beyond_own_repeats else "note"
        finding = _with_effect(finding, "On the others", trials.metric, stated, other, mild)
    elif not found.beyond_own_repeats:
        return
    elif copied.mean() < 0.5:
        finding = replace(finding, severity="warning")
    if finding.severity != "note":
        yield finding
