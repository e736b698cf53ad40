"""From the user's choice of method to checked folds, and the words that say what was done."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from clearwood.arrays import Array, Ints
from clearwood.data.frames import as_series
from clearwood.data.sample import Sample
from clearwood.errors import ClearwoodError, counted, listing, option, warn
from clearwood.evaluation.cases import Pieces
from clearwood.evaluation.datasets import Dataset
from clearwood.evaluation.folds import Fold, assign_folds, held_out, resamples
from clearwood.evaluation.time_order import NO_TIME, later_folds, time_ranks
from clearwood.learners.learner import generator
from clearwood.learners.settings import check_choice, check_number, check_whole
from clearwood.learners.sklearn_adapter import RawTable
from clearwood.metrics.differences import TESTS

# Each method's settings, and their defaults.
_METHODS: dict[str, dict[str, Any]] = {
    "cv": {"folds": 10, "repeats": 1},
    "holdout": {"test_size": 1 / 3},
    "subsampling": {"test_size": 1 / 3, "repeats": 10},
    "loo": {},
    "bootstrap": {"repeats": 100},
    "optimism": {"repeats": 200},
}
BOOTSTRAPS = {"bootstrap": "the .632 bootstrap", "optimism": "the bootstrap for optimism"}
_IN_TIME: dict[str, dict[str, Any]] = {"cv": {"folds": 5}, "holdout": _METHODS["holdout"]}
_FEW_ROWS = 2_000  # one round of folds on so few misses plain differences, and more are quick


@dataclass(frozen=True, eq=False)
class Plan:
    method: str  # one of the methods above, "time", "splitter", "test" or "fitted"
    folds: list[Fold]
    description: str
    test_train_ratio: float
    settings: dict[str, Any] = field(default_factory=dict)
    groups: Array | None = None  # each table row's group
    notes: tuple[str, ...] = ()
    pieces: Pieces | None = None  # where counts are divided, folds hold these in place of rows
    times: Array | None = None  # each table row's rank in time, where the folds go by it


def choose_plan(dataset: Dataset, sample: Sample, method: str, options: Mapping[str, Any]) -> Plan:
    """The folds of a separate test set, of time, of the user's ``cv``, or else of the method."""
    cv, groups = options.get("cv"), options.get("groups")
    given = {name: options.get(name) for name in ("folds", "repeats", "test_size")}
    if dataset.test is not None:
        others = {"cv": cv, "groups": groups, "time": dataset.time}
        _refuse_settings("a separate test set", method, **others, **given)
        return _plan_for_test(sample, Sample.of(dataset.test))
    if isinstance(cv, Integral) and given["folds"] is None:  # as scikit-learn reads a number
        cv, given["folds"] = None, cv
    if dataset.time is not None:
        return _plan_in_time(sample, dataset.time, method, groups, cv=cv, **given)
    if cv is None:
        seed = options.get("random_state", 0)
        divide = dataset.separate_cases
        return make_plan(sample, method, groups=groups, random_state=seed, divide=divide, **given)
    _refuse_settings("cv", method, **given)
    if isinstance(cv, str) or not (hasattr(cv, "split") or isinstance(cv, Iterable)):
        raise ClearwoodError(f"cv is {cv!r}. Give a splitter, or a list of (train, test) rows.")
    if not hasattr(cv, "split"):
        return plan_from_splits(sample, cv, "the given list", groups)
    assert isinstance(dataset.table, RawTable)  # only Python callers have splitters
    try:
        splits = list(cv.split(dataset.table.X, dataset.table.labels, groups))
    except ValueError as error:
        raise ClearwoodError(f"{type(cv).__name__} cannot split these rows: {error}") from error
    return plan_from_splits(sample, splits, " ".join(repr(cv).split()), groups)


def make_plan(
    sample: Sample,
    method: str = "cv",
    *,
    groups: Any = None,
    random_state: Any = 0,
    divide: bool = False,
    **given: Any,
) -> Plan:
    """``given`` may hold ``folds``, ``repeats`` and ``test_size``, where None is the default.

    With ``divide``, the folds are those of the table in which each case has a row of its own.
    """
    check_choice("method", method, _METHODS)
    settings = _settings(f"the method {method!r}", _METHODS[method], given)
    codes, extent = group_codes(groups, sample), counted(len(sample), "row")
    if pieces := Pieces.of(sample) if divide and codes is None else None:
        sample, extent = pieces.sample(sample.table), counted(round(pieces.cases.sum()), "case")
    own = None if codes is None else np.unique(codes[sample.rows], return_inverse=True)[1]
    units = np.arange(len(sample)) if own is None else own
    n_units, unit = int(units.max()) + 1, "case" if pieces else "row" if own is None else "group"
    if n_units < 2:
        raise ClearwoodError(f"There is only one {unit}, so none is left to test on. Give more.")
    rng, rows, notes = generator(random_state), sample.rows, []
    repeats = range(settings.get("repeats", 1))

    if method == "cv":
        if settings["folds"] > n_units:
            if given.get("folds") is not None:
                raise ClearwoodError(
                    f"Cannot make {settings['folds']:,} folds of {counted(n_units, unit)}. "
                    f"Give at most {n_units:,} folds, or use the method 'loo'."
                )
            settings["folds"] = n_units
            notes.append(f"There are only {n_units} {unit}s, so there are {n_units} folds, not 10.")
        k = settings["folds"]
        assigned = [assign_folds(sample.labels, own, k, rng) for _ in repeats]
        folds = [Fold(rows[assigned[r] == at], repeat=r) for r in repeats for at in range(k)]
        words, share = f"stratified {k}-fold cross-validation", 1 / k
        words = f"{len(repeats)} rounds of " * (len(repeats) > 1) + words
        notes += _rare_classes(sample, k)
    elif method == "loo":
        if pieces and pieces.cases.max() >= 2:
            raise ClearwoodError(f"Leaving out each of {extent} would take too long. Use 'cv'.")
        ends = np.bincount(units).cumsum()[:-1]
        folds = [Fold(test) for test in np.split(rows[np.argsort(units, kind="stable")], ends)]
        words, share = f"leave-one-{'out' if own is None else 'group-out'} testing", 1 / n_units
    elif method in BOOTSTRAPS:
        labels = sample.labels if method == "optimism" else None
        draws = enumerate(resamples(units, len(repeats), rng, labels))
        folds = [Fold(rows[drawn == 0], rows.repeat(drawn), r) for r, drawn in draws]
        words, share = f"{BOOTSTRAPS[method]}, with {counted(len(folds), 'resample')}", 0.368
    else:
        chosen = [held_out(sample.labels, own, settings["test_size"], rng) for _ in repeats]
        folds = [Fold(rows[tested], repeat=r) for r, tested in enumerate(chosen)]
        share = float(np.mean(chosen))
        words = "a stratified holdout" if len(folds) == 1 else f"{len(folds)} stratified holdouts"
        words += f" of {share:.0%}"

    words += f" of {extent}"
    words += "" if own is None else f" in {n_units:,} groups, each kept whole"
    for note in notes:
        warn(note)
    settings = {"method": method, **settings, "random_state": random_state}
    return Plan(method, folds, words, share / (1 - share), settings, codes, tuple(notes), pieces)


def plan_from_splits(sample: Sample, splits: Any, name: str, groups: Any = None) -> Plan:
    """Folds that the user made: pairs of training and test positions."""
    usable = np.zeros(len(sample.table), np.bool_)
    usable[sample.rows] = True
    folds, codes = [], group_codes(groups, sample)
    for number, pair in enumerate(splits, 1):
        train, test = _split_rows(pair, usable, number)
        if len(shared := np.intersect1d(train, test)):
            raise ClearwoodError(
                f"Split {number} of cv both trains and tests on {counted(len(shared), 'row')}, "
                "which would flatter the model. Keep the two apart."
            )
        if codes is not None and np.isin(codes[test], codes[train]).any():
            raise ClearwoodError(
                f"Split {number} of cv both trains and tests on one of the groups. "
                "Give a splitter that knows of groups, such as GroupKFold, or leave out cv."
            )
        folds.append(Fold(test, train))
    if not folds:
        raise ClearwoodError("cv gave no splits. Give a splitter, or a list of (train, test) rows.")
    words = f"{counted(len(folds), 'split')} of {counted(len(sample), 'row')} by {name}"
    return Plan("splitter", folds, words, _test_train_ratio(folds), {"cv": name}, codes)


def _plan_in_time(sample: Sample, time: Any, method: str, groups: Any, **given: Any) -> Plan:
    if method not in _IN_TIME:
        raise ClearwoodError(
            f"{_spelled('time')} does not go with the method {method!r}. Use 'cv' or 'holdout'."
        )
    settings = _settings(f"{_spelled('time')} and the method {method!r}", _IN_TIME[method], given)
    times, codes = time_ranks(time, len(sample.table)), group_codes(groups, sample)
    ranks = times[sample.rows]
    rows, ranks, notes = sample.rows[ranks != NO_TIME], ranks[ranks != NO_TIME], []
    if untimed := len(sample) - len(rows):
        notes.append(f"The estimate leaves out {counted(untimed, 'row')} with no time.")
    if method == "cv":  # earlier folds would train on too few rows to speak for the model
        starts = np.linspace(0.5, 1, settings["folds"], endpoint=False)
    else:
        starts = np.array([1 - settings["test_size"]])
    folds = later_folds(rows, ranks, starts, None if codes is None else codes[rows])
    if len(folds) < (given["folds"] or 0):
        notes.append(f"Rows of one time stay together, which leaves {counted(len(folds), 'fold')}.")
    for note in notes:
        warn(note)
    words = f"testing on the latest {sum(len(fold.test) for fold in folds):,} of "
    words += counted(len(rows), "row") + f" in {len(folds)} folds" * (len(folds) > 1)
    words += ", after training on earlier ones" + " of other groups" * (codes is not None)
    settings = {"method": method, **settings, "time": getattr(time, "name", None) or True}
    ratio = _test_train_ratio(folds)
    return Plan("time", folds, words, ratio, settings, codes, tuple(notes), times=times)


def _test_train_ratio(folds: list[Fold]) -> float:
    trained = sum(len(fold.train) for fold in folds if fold.train is not None)
    return sum(len(fold.test) for fold in folds) / trained


def _plan_for_test(sample: Sample, test: Sample) -> Plan:
    if not len(test):
        raise ClearwoodError("No test row has a label. Give the test rows' true classes.")
    words = f"a separate test set of {counted(len(test), 'row')}"
    words += f", after training on {len(sample):,}"
    return Plan("test", [Fold(test.rows, sample.rows)], words, len(test) / len(sample))


def plan_without_fitting(plan: Plan, sample: Sample) -> Plan:
    """For models that are fitted already, which folds would only seem to test on unseen rows."""
    if plan.method in ("test", "time", "splitter"):  # the user chose the rows to test
        tested = len(np.unique(np.concatenate([fold.test for fold in plan.folds])))
        return replace(plan, description=f"scoring {counted(tested, 'test row')}, with no new fit")
    words = f"scoring all {counted(len(sample), 'row')}, with no new fit"
    return Plan("fitted", [Fold(sample.rows, sample.rows)], words, 0.0, groups=plan.groups)


def comparison_defaults(
    dataset: Dataset, method: str, significance: str | None, options: Mapping[str, Any]
) -> dict[str, Any]:
    """The options that a comparison sets for itself."""
    options, rows = {**options, "test": dataset.test, "time": dataset.time}, len(dataset.table)
    if dataset.separate_cases:
        rows = round(Sample.of(dataset.table).weights.sum())
    if significance == "5x2cv":
        _refuse_other_splits(method, options)
        return {"folds": 2, "repeats": 5}
    if significance == "delong":
        return {"metric": options.get("metric") or "auc"}
    chosen = any(
        options.get(name) is not None for name in ("folds", "repeats", "cv", "test", "time")
    )
    return {"repeats": 3} if method == "cv" and not chosen and rows <= _FEW_ROWS else {}


def _refuse_other_splits(method: str, options: Mapping[str, Any]) -> None:
    wanted = {"folds": 2, "repeats": 5, "cv": None, "test": None, "time": None}
    given = {name: options[name] for name in wanted if options.get(name) is not None}
    if method != "cv" or any(
        wanted[name] is None or wanted[name] != v for name, v in given.items()
    ):
        raise ClearwoodError(
            "The test '5x2cv' makes its own splits: two folds, five times. Leave out the others."
        )


def _refuse_settings(beside: str, method: str, **given: Any) -> None:
    _settings(beside, {}, given | {"method": None if method == "cv" else method})


def _settings(owner: str, defaults: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    given = {name: value for name, value in given.items() if value is not None}
    for name, value in given.items():
        if name not in defaults and (name, value) != ("repeats", 1):
            users = [method for method, known in _METHODS.items() if name in known]
            hint = f" It is for {listing(users)}." if users else ""
            raise ClearwoodError(f"{_spelled(name)} does not go with {owner}. Leave it out.{hint}")
    settings = {name: given.get(name, default) for name, default in defaults.items()}
    check_whole(_spelled("folds"), settings.get("folds", 2), 2)
    check_whole(_spelled("repeats"), settings.get("repeats", 1), 1)
    check_number(_spelled("test_size"), settings.get("test_size", 0.5), 0, 0.99, above=True)
    return settings


def _spelled(name: str) -> str:
    return option(name).removesuffix("=")


def _split_rows(pair: Any, usable: Array, number: int) -> tuple[Ints, Ints]:
    try:
        train, test = (np.arange(len(usable), dtype=np.int32)[np.asarray(part)] for part in pair)
        train, test = train[usable[train]], np.unique(test[usable[test]])
    except (IndexError, TypeError, ValueError):
        train = test = np.empty(0, np.int32)
    if not (len(train) and len(test)):
        raise ClearwoodError(
            f"Split {number} of cv must be a pair of training and test positions, from 0 to "
            f"{len(usable) - 1:,}, with a labelled row on each side."
        )
    return train, test


def group_codes(groups: Any, sample: Sample) -> Array | None:
    if groups is None:
        return None
    series = as_series(groups)
    if series.shape != (len(sample.table),):
        raise ClearwoodError(f"groups must name a group for each of {len(sample.table):,} rows.")
    codes: Array = pd.factorize(series)[0]
    if len(absent := sample.rows[codes[sample.rows] < 0]):
        raise ClearwoodError(
            f"The group of row {absent[0] + 1:,} is missing ({counted(len(absent), 'row')} in "
            "all). Give every row a group; it may be one of its own."
        )
    return codes


def _rare_classes(sample: Sample, folds: int) -> list[str]:
    counts = np.bincount(sample.labels, minlength=sample.n_classes)
    classes = sample.table.schema.classes
    rare = [label for label, n in zip(classes, counts, strict=True) if 0 < n < folds]
    if not rare:
        return []
    subject = "The class {} has" if len(rare) == 1 else "The classes {} have"
    return [
        f"{subject.format(listing(rare, 5))} fewer rows than the {folds} folds, so some folds "
        "test none. Every row is still tested, and the metrics pool all folds."
    ]


def choose_test(wanted: str | None, metric: str, plan: Plan, plain: bool, one_class: bool) -> str:
    """The test that suits the plan. ``plain`` rows have neither weights nor groups."""
    if len(plan.folds) > 1:
        suitable, needs = ["corrected", "paired", "5x2cv"], "a single test set, such as a holdout"
    else:
        suitable, needs = ["rows"], "several folds, as the method 'cv' has"
        if plain and metric in ("accuracy", "error"):
            suitable.insert(0, "mcnemar")
        if plain and metric == "auc" and one_class:
            suitable.insert(0, "delong")
        if wanted == "mcnemar":
            needs = "the metric 'accuracy', and rows with no weights or groups"
        if wanted == "delong":
            needs = "the metric 'auc', a positive class, and rows with no weights or groups"
    if wanted is None:
        return suitable[0]
    check_choice("significance", wanted, TESTS)
    if wanted not in suitable:
        raise ClearwoodError(f"The test {wanted!r} needs {needs}. Or use {suitable[0]!r}.")
    return wanted
