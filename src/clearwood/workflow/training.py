"""The table that is learned from, and the arguments with which a learner is evaluated on it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from clearwood import checks
from clearwood.data.sample import Sample
from clearwood.data.schema import Schema
from clearwood.data.table import Table
from clearwood.errors import ClearwoodError, counted, suggestion
from clearwood.evaluation.candidates import Candidate, with_inner
from clearwood.evaluation.cases import has_separate_cases, weighted_test, weights_text
from clearwood.evaluation.datasets import Dataset, encode_test
from clearwood.evaluation.plan import group_codes
from clearwood.evaluation.time_order import time_ranks
from clearwood.io import Reading
from clearwood.learners.learner import delegates, generator, learn, unwrapped
from clearwood.learners.nesting import own_setting, own_weight_kind
from clearwood.learners.profiling import profiled
from clearwood.models.history import FitContext, sample_context
from clearwood.models.model import Model
from clearwood.models.text import name_text, shares_text
from clearwood.workflow.learners import cost_table
from clearwood.workflow.options import (
    EstimateOptions,
    LearnOptions,
    TableOptions,
    flag,
    is_path,
)
from clearwood.workflow.reading import (
    column_named,
    column_or_values,
    encode_rows,
    in_time_order,
    read_rows,
)
from clearwood.workflow.remarks import note


@dataclass(frozen=True, kw_only=True, eq=False)
class TrainingData:
    sample: Sample
    notes: tuple[str, ...]  # how it was read
    findings: tuple[checks.Finding, ...] = ()
    groups: Any = None  # each row's
    time: Any = None
    test: Table | None = None
    separate_cases: bool = False  # of the rows to test; see evaluation/cases.py
    executor: Any = None  # for the folds and for bagging's members; partitions have their own
    context: FitContext = field(default_factory=FitContext)  # what the model notes of the table

    @property
    def schema(self) -> Schema:
        return self.sample.table.schema

    def fit(self, candidate: Candidate) -> Model:
        learner, sample = candidate.learner, self.sample
        if delegates(learner):  # it tests models, and must hold rows out as the estimate does
            times = None if self.time is None else time_ranks(self.time, len(sample.table))
            sample = replace(sample, groups=group_codes(self.groups, sample), times=times)
        if self.executor is not None:
            ensemble: Any = unwrapped(learner)
            learner = with_inner(learner, replace(ensemble, executor=self.executor))
        return profiled(learn(learner, sample, generator(candidate.random_state)), sample)

    def dataset(self) -> Dataset:
        return Dataset(
            self.sample.table,
            self.test,
            time=self.time,
            findings=self.findings,
            separate_cases=self.separate_cases,
        )


def read_training(
    data: Any,
    target: Any,
    options: TableOptions,
    how: EstimateOptions,
    client: Any = None,
    rows: Reading | None = None,
) -> TrainingData:
    """Read, encode and check. The columns of the groups and of the time are not learned from.

    ``rows`` are those of ``data``, if they have been read already.
    """
    if is_path(how.test) and is_path(data) and Path(how.test).resolve() == Path(data).resolve():
        raise ClearwoodError(
            f"{flag('test')} names the training file, which would flatter the model. "
            "Leave it out to cross-validate."
        )
    if rows is None:
        rows = read_rows(data, options, target, own_target=True)
    names = list(rows.frame.columns)
    if rows.target is None:
        raise ClearwoodError(
            f"Name the column to predict with {flag('target')}. {suggestion('', names)}"
        )
    rows = replace(rows, target=column_named(rows.target, names, "target"))
    groups = column_or_values(rows.frame, how.groups, "groups")
    time = column_or_values(rows.frame, how.time, "time")
    pairs = (how.groups, groups), (how.time, time)
    reserved = [column.name for name, column in pairs if isinstance(name, str) and name]
    encoded = encode_rows(rows, options, *reserved, check_text=not is_path(data))
    table, findings = checks.checked(encoded)
    # What was left out is said at once. The rest waits until its effect has been measured.
    checks.announce(finding for finding in findings if finding.severity == "warning")
    sample = Sample.of(table)
    missing = int(np.isnan(table.values)[sample.rows].sum())
    notes = describe_table(sample, len(sample), missing)
    if weights := weights_text(sample):
        note(weights)
    roles = {"weight": options.weight, "groups": how.groups, "time": how.time}
    role_of = {name: role for role, name in roles.items() if isinstance(name, str)}
    learned = {rows.target, *table.schema.input_names}
    set_aside = {name: role_of.get(name, "ignore") for name in names if name not in learned}
    training = TrainingData(
        sample=sample,
        notes=(*rows.notes, *notes, *filter(None, [weights])),
        findings=findings,
        separate_cases=has_separate_cases(table, options.weight_kind),
        groups=groups,
        time=in_time_order(time, options),
        executor=client or how.executor,
        context=sample_context(sample, data) | FitContext(set_aside=set_aside),
    )
    return training if how.test is None else _with_test(training, how.test, options)


def with_declarations(options: TableOptions, learners: Iterable[Any]) -> TableOptions:
    """The table is encoded once, so what any estimator declares of it holds for all."""
    for learner in learners:
        nominal = own_setting(learner, "categorical_features")
        nominal = [] if nominal is None else [nominal] if isinstance(nominal, str) else [*nominal]
        ordinal = own_setting(learner, "ordinal_features") or {}
        text = own_setting(learner, "text_features")
        text = [text] if isinstance(text, str) else None if text is None else [*text]
        if not all(isinstance(name, str) for name in (*nominal, *ordinal, *(text or ()))):
            raise ClearwoodError(
                f"{type(learner).__name__} declares columns by position, but this table has "
                "others among them, such as the target. Give their names."
            )
        kind = own_weight_kind(learner) if options.weight_kind == "auto" else options.weight_kind
        options = replace(
            options,
            categorical=(*options.categorical, *nominal),
            ordinal={**ordinal, **options.ordinal},
            text=options.text if text is None else (*(options.text or ()), *text),
            weight_kind=kind,
        )
    return options


def describe_table(sample: Sample, rows: int, missing: int = 0) -> tuple[str, str]:
    """Make two notes on what is learned from, and give them for the report."""
    schema, totals = sample.table.schema, sample.class_totals
    kinds = ", ".join(f"{n:,} {kind}" for kind, n in Counter(schema.kinds.tolist()).most_common())
    size = f"{counted(rows, 'row')} and {counted(len(schema.columns), 'column')} ({kinds})"
    if missing:
        size += f", with {counted(missing, 'missing value')}"
    classes = f"{name_text(schema.target)}: {shares_text(schema, totals / totals.sum())}"
    notes = f"Learning from {size}.", f"Classes of {classes}."
    note("\n".join(notes))
    return notes


def evaluation_arguments(
    training: TrainingData, learning: LearnOptions, how: EstimateOptions
) -> dict[str, Any]:
    """What ``evaluate``, ``compare`` and ``evaluate_sizes`` take for a table that is encoded."""
    passed_on = ("method", "folds", "repeats", "test_size", "cv", "metric", "beta")
    return {
        "X": training.dataset(),
        "y": None,
        **{name: getattr(how, name) for name in passed_on},
        "groups": training.groups,
        "costs": cost_table(learning.costs, training.schema),
        "positive": learning.positive,
        "random_state": learning.seed,
        "n_jobs": learning.n_jobs,
        "executor": training.executor,
    }


def option_settings(
    learning: LearnOptions, how: EstimateOptions, **learners: Any
) -> dict[str, Any]:
    """What a result's settings must also hold, for it to be made again."""
    plain = ("max_leaves", "min_leaf", "monotone", "unknown", "balance", "threshold")
    settings = {
        **learners,
        "set": [f"{key}={value}" for key, value in learning.settings.items()] or None,
        **{name: getattr(learning, name) for name in plain},
        "rising": list(learning.rising) or None,
        "falling": list(learning.falling) or None,
        "groups": how.groups if isinstance(how.groups, str) else None,
        "test": Path(how.test).name if is_path(how.test) else None,
        "random_state": learning.seed,
    }
    return {name: value for name, value in settings.items() if value is not None}


def _with_test(training: TrainingData, data: Any, options: TableOptions) -> TrainingData:
    schema, table = training.schema, training.sample.table
    # As for arrays, a test set may be (X, y), with weights third.
    data, labels, weights = (
        (*data, None)[:3] if isinstance(data, tuple) else (data, schema.target, options.weight)
    )
    # Words in any column are let through. A model that turns out to use it will refuse them.
    rows = read_rows(data, options, labels, schema, unused=schema.names)
    frame = rows.frame
    test, findings = encode_test(table, frame, column_or_values(frame, rows.target, "test"))
    weights = column_or_values(frame, weights, "test")
    test, separate = weighted_test(test, weights, options.weight_kind, table)
    findings = training.findings + findings
    return replace(training, test=test, findings=findings, separate_cases=separate)
