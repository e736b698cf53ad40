"""The rows that candidates are evaluated on, and the fitting and testing of one fold of them."""

import math
import time
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from clearwood.arrays import Array, Floats, Ints
from clearwood.checks import Expected, Finding, RowCheck
from clearwood.data.encode import encode_for
from clearwood.data.sample import Sample, spread
from clearwood.data.table import Table
from clearwood.evaluation.candidates import Candidate
from clearwood.evaluation.importance import FoldImportance, fold_importance
from clearwood.learners.learner import Learner, generator, learn
from clearwood.learners.profiling import histograms, profile_rows
from clearwood.models.decision import Decision
from clearwood.models.model import Model


class FoldResult(NamedTuple):
    """The model itself is dropped, since ten forests would fill memory."""

    probabilities: Floats
    predicted: Ints
    size: int | None
    seconds: float  # to fit
    kind: str  # the model's, such as "tree"
    probabilistic: bool = True  # False where the probabilities only rank the rows
    decision: Decision | None = None
    size_unit: tuple[str, str] | None = None  # None for leaves
    importance: FoldImportance | None = None
    used: dict[str, bool] | None = None  # of a resample: by column, whether its model reads it
    repeats_rows: bool = True  # False where a row that was drawn twice was given once

    @classmethod
    def of(cls, model: Model, probabilities: Floats, seconds: float) -> "FoldResult":
        return cls(
            probabilities=probabilities,
            predicted=model.decide(probabilities),
            size=model.size if model.size_unit else model.size or None,  # a card may be empty
            seconds=seconds,
            kind=model.kind,
            decision=model.decision,
            size_unit=model.size_unit,
        )


@dataclass(frozen=True, eq=False)
class _TestTable(Table):
    """A separate test set. Its values serve the checks; each model reads ``given`` for itself."""

    given: Any = None


def encode_test(training: Table, X: Any, y: Any = None) -> tuple[Table, tuple[Finding, ...]]:
    """A separate test set, checked against the training rows as rows to score would be."""
    schema = training.schema
    some = training.values[spread(len(training), profile_rows(len(schema.columns)))]
    profile = histograms(Table(schema, some), np.ones(len(some)))
    check = RowCheck(Expected.of(schema, np.ones(len(schema.columns), bool), profile))
    # No model is fitted yet. One that uses a column which cannot be read will refuse it.
    test = encode_for(schema, X, y, unused=schema.names, observe=check.observe)
    check.add(test)
    return _TestTable(schema, test.values, test.labels, texts=test.texts, given=X), check.findings()


@dataclass(frozen=True, eq=False)
class Dataset:
    """An encoded table. The functions that evaluate take one in place of ``X`` and ``y``."""

    table: Table
    test: Table | None  # a separate test set
    # The test rows of each fold on which to measure the columns' importance.
    shuffled_rows: int = field(default=0, kw_only=True)
    # Whether the weights of the rows to test count cases that were observed separately.
    separate_cases: bool = field(default=False, kw_only=True)
    time: Any = field(default=None, kw_only=True)  # each row's, to test out of time
    findings: tuple[Finding, ...] = field(default=(), kw_only=True)  # with no effect measured yet
    misaligned: tuple[Finding, ...] = field(default=(), kw_only=True)
    # Those that the folds were made by, as in Sample, so that a learner can heed them too.
    groups: Array | None = field(default=None, kw_only=True)
    times: Array | None = field(default=None, kw_only=True)

    @property
    def test_table(self) -> Table:
        """The table that a fold's test rows are in."""
        return self.table if self.test is None else self.test

    def rows_for(self, model: Model) -> Table:
        """The table of test rows, as the model's ``predict`` would read them."""
        if not isinstance(test := self.test_table, _TestTable):
            return test
        read = model.encode(
            test.given, check=RowCheck(model.reader.expected)
        )  # its findings are known
        return replace(read, labels=test.labels, weights=test.weights)

    def divided(self, trained: Floats, tested: Floats) -> "Dataset":
        """With so many of each row's cases to train on, and so many to test."""
        table, test = (replace(self.table, weights=counts) for counts in (trained, tested))
        return replace(self, table=table, test=test)

    def prepared_for(self, candidate: Candidate) -> "Dataset":
        """The same rows, in the form that the candidate learns from."""
        return self

    def column(self, name: str) -> Any:
        return self.table.column(name)

    def without(self, columns: list[str]) -> "Dataset":
        """With nothing to learn from these columns. They stay, since settings may name them."""
        values = self.table.values.copy(order="K")
        values[:, [self.table.schema.positions[name] for name in columns]] = np.nan
        texts = {name: own for name, own in self.table.texts.items() if name not in columns}
        return replace(self, table=replace(self.table, values=values, texts=texts))

    def sample(self, rows: Array) -> Sample:
        return replace(Sample.of(self.table, rows), groups=self.groups, times=self.times)

    def run_fold(self, learner: Learner, train: Array, test: Ints, seed: Any) -> FoldResult:
        started = time.perf_counter()
        model = learn(learner, self.sample(train), generator(seed))
        seconds = time.perf_counter() - started
        table = self.rows_for(model)
        result = FoldResult.of(model, model.probabilities(table, test), seconds)
        if not self.shuffled_rows:
            return result
        rng = generator(seed)
        if self.separate_cases and table.weights is not None:
            cases = math.ceil(min(table.weights[test].sum(), self.shuffled_rows))
            rows, table = _drawn(table, test, cases, rng), replace(table, weights=None)
        else:
            rows = rng.choice(test, min(len(test), self.shuffled_rows), replace=False)
        # From the training rows, so that one test row will do.
        donors = self.table.take(_drawn(self.table, train, len(rows), rng))
        wide = table.schema.with_derived(model.schema.columns[model.schema.given :])
        table = table.take(rows).conform(wide)
        importance = fold_importance(model, table, table.all_rows, donors.conform(wide).values)
        return result._replace(importance=importance)

    def run_resample(
        self, learner: Learner, train: Array, test: Ints, seed: Any, weights: Floats | None = None
    ) -> FoldResult:
        """``weights`` are those of distinct rows, in place of the table's.

        A row that is drawn twice is one case of twice the weight, so no inner fold divides it.
        """
        sample, started = self.sample(train), time.perf_counter()
        sample = sample if weights is None else sample.reweighted(weights)
        model = learn(learner, sample, generator(seed))
        seconds = time.perf_counter() - started
        result = FoldResult.of(model, model.probabilities(self.table, test), seconds)
        read = {each.column.name for each in model.reader.inputs}
        return result._replace(used={name: name in read for name in self.table.schema.input_names})


def _drawn(table: Table, rows: Array, count: int, rng: np.random.Generator) -> Array:
    """So many of these rows, with replacement and in proportion to their weights."""
    weights = None if table.weights is None else table.weights[rows]
    return rng.choice(rows, count, p=None if weights is None else weights / weights.sum())
