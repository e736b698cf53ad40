"""The user's own ``X`` and ``y`` as a dataset, encoded as each candidate needs."""

import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from clearwood.arrays import Array, Floats, Ints
from clearwood.checks import Finding, checked
from clearwood.checks.findings import unannounced
from clearwood.checks.training import alignment_findings
from clearwood.data.encode import declarations, encode, positions_named
from clearwood.data.frames import as_input
from clearwood.data.sample import spread
from clearwood.data.schema import Schema
from clearwood.data.table import Table
from clearwood.data.target import learn_classes, read_classes
from clearwood.data.weights import check_weight_kind, read_weights
from clearwood.errors import ClearwoodError, ClearwoodWarning, suggestion
from clearwood.evaluation.candidates import Candidate, shared_setting
from clearwood.evaluation.cases import has_separate_cases, weighted_test
from clearwood.evaluation.datasets import Dataset, FoldResult, encode_test
from clearwood.learners.learner import Learner, generator
from clearwood.learners.sklearn_adapter import RawTable, SklearnLearner, SklearnModel

# To find which columns another library's model uses: the most columns, rows and cells to try.
_MOST_PROBED, _PROBE_ROWS, _PROBE_CELLS = 300, 300, 2_000_000
_ROUNDING = 1e-6


def as_dataset(
    X: Any, y: Any, candidates: Sequence[Candidate], options: Mapping[str, Any]
) -> Dataset:
    if isinstance(X, Dataset):
        return X
    weights, test, time = (options.get(name) for name in ("sample_weight", "test", "time"))
    if test is not None and (not isinstance(test, tuple | list) or len(test) not in (2, 3)):
        raise ClearwoodError("test must be (X_test, y_test), with weights third if it has any.")
    beside = {"y": y, "sample_weight": weights, "groups": options.get("groups"), "time": time}
    misaligned = alignment_findings(X, **beside)
    misaligned += () if test is None else alignment_findings(test[0], y_test=test[1])

    time_column = None
    if isinstance(time, str):
        time_column = _TimeColumn.find(X, time)
        X, time = time_column.split(X)
    table, test_table, separate = raw_table(X, y), None, False
    asked, weighed = (
        shared_setting("weight_kind", options, candidates),
        Table(table.schema, table.values),
    )
    check_weight_kind(asked)
    if weights is not None:
        weighed = read_weights(weights, asked, _with_values(table, y))
        separate = has_separate_cases(weighed, asked)
        table = replace(table, weights=weighed.weights, weight_kind=weighed.weight_kind)
    if test is not None:
        test_table, separate = _test_table(table.schema, asked, weighed, *test)
    return _RawDataset(
        table,
        test_table,
        y,
        weights,
        time_column,
        time=time,
        misaligned=misaligned,
        separate_cases=separate,
    )


def _test_table(
    schema: Schema, asked: Any, training: Table, X: Any, y: Any, weights: Any = None
) -> tuple[RawTable, bool]:
    rows = _row_count(X)
    table = RawTable(schema, np.empty((rows, 0)), read_classes(schema, y, rows), X=X)
    if weights is None:
        return table, False
    weighed, separate = weighted_test(_with_values(table, y), weights, asked, training)
    return replace(table, weights=weighed.weights, weight_kind=weighed.weight_kind), separate


def _with_values(table: RawTable, y: Any) -> Table:
    """Encoded, for its weights to be judged by; or as it is, if only a pipeline can read it."""
    if not hasattr(table.X, "toarray"):
        with (
            suppress(ClearwoodError),
            warnings.catch_warnings(action="ignore", category=ClearwoodWarning),
        ):
            return encode(table.X, y, check_text=False)
    return table


class _TimeColumn(NamedTuple):
    """The column of X that holds the time, and is not learned from."""

    names: tuple[str, ...]  # of all X's columns
    position: int

    @classmethod
    def find(cls, X: Any, name: str) -> "_TimeColumn":
        names = as_input(X)[1] or ()
        if name not in names:
            hint = suggestion(name, names) if names else "Give each row's time instead."
            raise ClearwoodError(f"time names {name!r}, which is not a column. {hint}")
        return cls(names, names.index(name))

    def split(self, X: Any) -> tuple[Any, Any]:
        frame = as_input(X)[0]
        return frame.drop(columns=frame.columns[self.position]), frame.iloc[:, self.position]

    def by_name(self, categorical: Any, ordinal: Any, text: Any) -> dict[str, Any]:
        """Declarations by position still count this column."""
        nominal, orders = declarations(self.names, categorical, ordinal)
        free = positions_named(self.names, text, "text_features") - {self.position}
        return {
            "text": None if text is None else [self.names[at] for at in sorted(free)],
            "categorical": [self.names[at] for at in sorted(nominal - {self.position})],
            "ordinal": {self.names[at]: orders[at] for at in orders.keys() - {self.position}},
        }

    def left_out_of(self, schema: Schema) -> Schema:
        left_out = [(at, name) for at, name in enumerate(self.names) if name not in schema.names]
        return replace(schema, left_out=tuple(left_out))


def raw_table(X: Any, y: Any) -> RawTable:
    """Encode the labels alone: a pipeline's X may be text or sparse."""
    rows = _row_count(X)
    schema, labels = learn_classes(y, rows)
    return RawTable(schema, np.empty((rows, 0)), labels, X=X)


@dataclass(frozen=True, eq=False)
class _RawDataset(Dataset):
    """The user's own rows, encoded once for all the candidates that declare the same columns."""

    table: RawTable
    test: RawTable | None
    y: Any
    sample_weight: Any
    time_column: _TimeColumn | None
    _encodings: dict[str, Dataset] = field(default_factory=dict, init=False)

    def prepared_for(self, candidate: Candidate) -> Dataset:
        if not isinstance(candidate.learner, SklearnLearner):
            return self._encoded(candidate)
        if not candidate.learner.needs_numbers(self.table.X):
            rows = Dataset(self.table, self.test, findings=self._raw_findings)
        else:
            rows = self._encoded(candidate)
        return _ForeignDataset(
            rows.table, rows.test, findings=rows.findings, separate_cases=self.separate_cases
        )

    @cached_property
    def _raw_findings(self) -> tuple[Finding, ...]:
        """For an estimator that reads X itself, and so may take what is no table."""
        if not isinstance(self.table.X, pd.DataFrame | np.ndarray):
            return ()
        try:
            with warnings.catch_warnings(action="ignore", category=ClearwoodWarning):
                kind = self.table.weight_kind
                table = encode(
                    self.table.X, self.y, self.sample_weight, weight_kind=kind, check_text=False
                )
        except ClearwoodError:
            return ()
        return checked(table, may_leave_out=False).findings

    def _encoded(self, candidate: Candidate) -> Dataset:
        declared = {kind: getattr(candidate, kind) for kind in ("categorical", "ordinal", "text")}
        if self.time_column:
            declared = self.time_column.by_name(**declared)
        with np.printoptions(threshold=2**62):
            key = repr(declared)
        if key not in self._encodings:
            kind = self.table.weight_kind
            table = encode(self.table.X, self.y, self.sample_weight, weight_kind=kind, **declared)
            (table, findings), test = checked(table), None
            if self.test is not None:
                test, in_test = encode_test(table, self.test.X)
                findings += in_test
                test = replace(
                    test,
                    labels=self.test.labels,
                    weights=self.test.weights,
                    weight_kind=self.test.weight_kind,
                )
            if self.time_column:
                table = replace(table, schema=self.time_column.left_out_of(table.schema))
            self._encodings[key] = Dataset(
                table, test, findings=findings, separate_cases=self.separate_cases
            )
        return self._encodings[key]


class _ForeignDataset(Dataset):
    """For a scikit-learn estimator, which is judged by its own ``predict``."""

    def column(self, name: str) -> Any:
        if not isinstance(self.table, RawTable):
            return super().column(name)
        return pd.DataFrame(self.table.X).iloc[:, self._position(name)]

    def without(self, columns: list[str]) -> Dataset:
        """It may refuse missing values, so each of these columns gets one value throughout."""
        table = self.table
        if not isinstance(table, RawTable):
            values = table.values.copy(order="K")
            values[:, [table.schema.positions[name] for name in columns]] = 0
            return replace(self, table=replace(table, values=values))
        frame = pd.DataFrame(table.X).copy()
        for name in columns:
            known = self.column(name).dropna().array
            frame.isetitem(self._position(name), known.take(np.zeros(len(frame), np.intp)))
        X = frame.to_numpy() if isinstance(table.X, np.ndarray) else frame
        return replace(self, table=replace(table, X=X))

    def _position(self, name: str) -> int:
        assert isinstance(self.table, RawTable)
        names = as_input(self.table.X)[1]
        return names.index(name) if names else int(name.removeprefix("x"))

    def run_fold(self, learner: Learner, train: Array, test: Ints, seed: Any) -> FoldResult:
        return self._fitted(learner, train, test, seed)[1]

    def run_resample(
        self, learner: Learner, train: Array, test: Ints, seed: Any, weights: Floats | None = None
    ) -> FoldResult:
        """Rows are repeated, unless the estimator would then test itself on copies."""
        assert isinstance(learner, SklearnLearner)
        rows: _ForeignDataset = self
        if holds_out := _holds_rows_out(learner.estimator, len(train)):
            train = np.unique(train)
        elif weights is not None:
            by_row = np.bincount(train, weights, len(self.table)).astype(np.float64)
            rows = replace(self, table=replace(self.table, weights=by_row))
        model, result = rows._fitted(learner, train, test, seed)
        return result._replace(used=self._used_by(model), repeats_rows=not holds_out)

    @unannounced()
    def _used_by(self, model: SklearnModel) -> dict[str, bool] | None:
        """The columns that change some row's probabilities when they are shuffled."""
        if (probes := self.table.derived("probes", partial(_probes, self.table))) is None:
            return None
        names, table = probes
        kept, *changed = np.split(model.probabilities(table), len(names) + 1)
        moved = np.abs(np.array(changed) - kept).max(axis=(1, 2)) > _ROUNDING
        return dict(zip(names, moved.tolist(), strict=True))

    @unannounced()  # a pipeline may hold one of Clearwood's estimators
    def _fitted(
        self, learner: Learner, train: Array, test: Ints, seed: Any
    ) -> tuple[SklearnModel, FoldResult]:
        assert isinstance(learner, SklearnLearner)
        started = perf_counter()
        model = learner.fit_rows(self.table, train, generator(seed))
        seconds = perf_counter() - started
        (size, size_unit, kind), table = model.inner_size, self.rows_for(model)
        return model, FoldResult(
            probabilities=model.probabilities(table, test),
            predicted=model.own_predictions(table, test),
            size=size,
            seconds=seconds,
            kind=kind,
            probabilistic=hasattr(model.estimator, "predict_proba"),
            size_unit=size_unit,
        )


def _holds_rows_out(estimator: Any, rows: int) -> bool:
    """Whether it, or a part of it, has folds of its own or stops early."""
    from sklearn.base import BaseEstimator

    for part in estimator, *estimator.get_params().values():
        settings = part.get_params(deep=False) if isinstance(part, BaseEstimator) else {}
        stops = settings.get("early_stopping", settings.get("n_iter_no_change"))
        if stops == "auto":  # as scikit-learn's histogram boosting reads it
            stops = rows > 10_000
        if stops or settings.get("cv", "prefit") != "prefit":
            return True
    return False


def _probes(table: Table) -> tuple[list[str], Table] | None:
    """The columns' names, and some rows: as they are, then with each column shuffled in turn."""
    raw = table.X if isinstance(table, RawTable) else table.values
    if not isinstance(raw, pd.DataFrame | np.ndarray) or raw.ndim != 2:
        return None
    frame, columns = pd.DataFrame(raw), raw.shape[1]
    if columns > _MOST_PROBED:
        return None
    some = spread(len(frame), min(_PROBE_ROWS, _PROBE_CELLS // columns**2))
    others, copies = np.random.default_rng(0).permutation(some), np.tile(some, columns + 1)
    turns = np.arange(-1, columns).repeat(len(some))
    probes = frame.iloc[copies].reset_index(drop=True)
    for at in range(columns):
        rows = np.where(turns == at, np.tile(others, columns + 1), copies)
        probes.isetitem(at, frame.iloc[rows, at].array)
    if not isinstance(table, RawTable):
        return list(table.schema.names), Table(table.schema, probes.to_numpy())
    names = list(as_input(raw)[1] or (f"x{at}" for at in range(columns)))
    X = probes.to_numpy() if isinstance(raw, np.ndarray) else probes
    return names, RawTable(table.schema, np.empty((len(probes), 0)), X=X)


def _row_count(data: Any) -> int:
    if not isinstance(data, Mapping):  # whose length counts columns
        with suppress(TypeError, IndexError):
            return int(data.shape[0] if hasattr(data, "shape") else len(data))
        if hasattr(data, "columns"):
            as_input(data)  # which says what to do with a lazy frame
    raise ClearwoodError(
        f"X is a {type(data).__name__}. Give a table that is in memory: a frame or an array."
    )
