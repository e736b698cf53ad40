"""One setup of a table: its three parts, and how models learn from the first.

The arguments of the split and of the fit are plain data, so that a script can make the same calls.
"""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd

from clearwood import checks, editing
from clearwood.arrays import Floats, Ints
from clearwood.checks import RowCheck
from clearwood.data.conventions import Conventions
from clearwood.data.sample import Sample
from clearwood.data.schema import Kind, Schema
from clearwood.data.table import UNLABELLED, Table
from clearwood.data.weights import checked_weights, read_weights
from clearwood.editing.rows import GivenRows, has_learned_from
from clearwood.errors import ClearwoodError, counted, gathering_warnings, listing
from clearwood.evaluation.cases import has_separate_cases
from clearwood.io import Reading, ReadOptions
from clearwood.io.missing import without_missing
from clearwood.learners.settings import check_choice, check_whole
from clearwood.models.model import Model
from clearwood.session.opening import Opened, whole_labels, words_among_numbers
from clearwood.session.splitting import split_rows
from clearwood.session.store import digest
from clearwood.session.views import Note, Setup, Split
from clearwood.workflow.fitting import fit
from clearwood.workflow.options import TableOptions, grouped
from clearwood.workflow.reading import encode_rows

Derived = TypeVar("Derived")

LEARNERS = {"tree": "compact", "card": "scorecard", "additive": "additive", "auto": "auto"}
_EMPTY: dict[str, dict[str, Any]] = {"tree": {"max_leaves": 1}, "card": {"set": {"max_lines": 0}}}
_FEWEST_TO_SPLIT = 30  # with fewer rows, as in a textbook, all are learned from
_MOST_REMEMBERED = 24  # results, of which some have a number for each row


def kind_of(model: Model) -> str:
    return {"tree": "tree", "scorecard": "card", "additive": "additive"}.get(model.kind, "other")


def checked_setup(opened: Opened, setup: Setup, saved: Model | None) -> Setup:
    """With the table's own names. A saved model brings its columns, their kinds and its weights."""
    if saved is not None:
        setup = _of_saved(opened, setup, saved)
    check_choice("learner", setup.learner, LEARNERS)
    check_whole("seed", setup.seed, 0)
    if setup.origin == "empty" and setup.learner not in _EMPTY:
        raise ClearwoodError("Only a tree or a card can start empty. Have this one fitted.")
    roles: dict[str, Any] = {
        role: opened.column(name, role).name
        for role in ("target", "weight", "groups", "time")
        if (name := getattr(setup, role))
    }
    if "target" not in roles:
        raise ClearwoodError("Choose the column to predict.")
    if twice := [name for name in roles.values() if list(roles.values()).count(name) > 1]:
        raise ClearwoodError(f"{twice[0]!r} is chosen for two roles. Give each its own column.")
    ignore, kinds = [opened.column(x, "ignore").name for x in setup.ignore], dict[str, Any]()
    for name, kind in setup.kinds.items():
        column = opened.column(name, "kinds")
        if not isinstance(kind, str):
            kinds[column.name] = list(map(str, kind))
        elif kind not in column.kinds and saved is None:
            raise ClearwoodError(f"{name!r} cannot be {kind!r}. Choose {listing(column.kinds)}.")
        elif kind != column.kind:
            kinds[column.name] = list(column.levels) if kind == "ordinal" else kind
    ignore = [name for name in dict.fromkeys(ignore) if name not in roles.values()]
    roles = {"weight": None, "groups": None, "time": None} | roles
    if setup.holdout is None:
        weight, known = roles["weight"], opened.frame[roles["target"]].notna()
        cases = checked_weights(opened.frame[weight], len(known)) @ known if weight else 0
        roles["holdout"] = bool(max(known.sum(), cases) >= _FEWEST_TO_SPLIT)
    event = None if setup.event in (None, "") else str(setup.event)
    return replace(setup, **roles, event=event, ignore=tuple(ignore), kinds=kinds)


def _of_saved(opened: Opened, setup: Setup, model: Model) -> Setup:
    schema, names = model.schema, list(opened.frame.columns)
    if setup.target and setup.target != schema.target and schema.target in names:
        raise ClearwoodError(
            f"The saved model predicts {schema.target!r}, not {setup.target!r}. "
            "Choose that target, or another model."
        )
    if not schema.named:
        raise ClearwoodError(
            "The saved model learned from an array, and knows no column by name. "
            "Fit it again on a data frame or a file."
        )
    own = [column for column in schema.columns if column.name in names]
    kinds: dict[str, Any] = {c.name: c.kind.value for c in own if c.kind is not Kind.DATE}
    kinds |= {c.name: c.levels for c in own if c.kind is Kind.ORDINAL}
    weight = setup.weight or (schema.weight if schema.weight in names else None)
    return replace(
        setup,
        target=setup.target or schema.target,
        learner=kind_of(model).replace("other", "tree"),
        kinds=kinds,
        ignore=tuple(name for name in names if name not in schema.names),
        weight=weight,
        weight_kind=schema.weight_kind or setup.weight_kind,
    )


@dataclass(frozen=True, eq=False)
class Part:
    """One of the three, ready to be read by model after model."""

    frame: pd.DataFrame
    setup: Setup
    reading: Mapping[str, Any]

    @cached_property
    def inputs(self) -> pd.DataFrame:
        """With levels as codes, in order of appearance, which reads the same and far sooner."""
        options = ReadOptions.of(self.reading.get("missing", {}), ())
        frame = without_missing(self.frame, options, Conventions())[0].copy(deep=False)
        for name, cells in frame.items():
            if isinstance(cells.dtype, pd.StringDtype) and name not in self.reading.get("text", ()):
                codes, levels = pd.factorize(cells)
                frame[name] = pd.Categorical.from_codes(codes, levels)
        return frame

    @property
    def labels(self) -> Any:
        return self.inputs[self.setup.target]

    @property
    def weights(self) -> Any:
        return None if self.setup.weight is None else self.frame[self.setup.weight]

    def table(self, model: Model) -> Table:
        """A value that the model is set to refuse gets the average, so that the row is scored."""
        return model.encode(self.inputs, check=RowCheck(model.reader.expected, refuses=False))

    def sample(self, model: Model) -> Sample:
        """Without the rows of a class that the model does not know."""
        codes, found = pd.factorize(self.labels)
        known = np.array([_class_code(model.schema, label) for label in found.tolist()], np.int32)
        table = replace(self.table(model), labels=known[codes])
        kind = model.schema.weight_kind or self.setup.weight_kind
        return Sample.of(read_weights(self.weights, kind, table))

    @cached_property
    def units(self) -> Ints | None:
        """Each row's group."""
        return None if (name := self.setup.groups) is None else pd.factorize(self.frame[name])[0]

    def probabilities(self, model: Model, classes: Schema) -> Floats:
        """Of every row, in the columns of another model's classes."""
        own = model.probabilities(self.table(model))
        placed = np.zeros((len(own), len(classes.classes)))
        for at, label in enumerate(model.schema.classes):
            placed[:, _class_code(classes, label)] += own[:, at]
        return placed


def _class_code(schema: Schema, label: Any) -> int:
    try:
        return schema.class_code(label, "")
    except ClearwoodError:
        return UNLABELLED


@dataclass(frozen=True, eq=False)
class Study:
    opened: Opened
    setup: Setup
    reading: Mapping[str, Any]  # the options of fit that say what the columns are
    splitting: Mapping[str, Any]  # of split_rows
    learn: Part
    watch: Part
    test: Part
    _results: dict[Hashable, Any] = field(default_factory=dict, init=False)
    _latest: dict[str, tuple[Any, Any]] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, opened: Opened, setup: Setup) -> Self:
        reading, frame = _reading(opened, setup), opened.frame
        splitting: dict[str, Any] = {"groups": setup.groups, "time": setup.time, "seed": setup.seed}
        if setup.time and isinstance(order := setup.kinds.get(setup.time), list):
            splitting["ordinal"] = {setup.time: order}
        if _has_counts(frame, setup, reading):
            reading["weight_kind"], splitting["counts"] = "counts", setup.weight
        given = {name: x for name, x in splitting.items() if x is not None}
        given = given if setup.holdout else {"holdout": False}
        parts = split_rows(frame, target=setup.target, **given)
        learn, watch, test = (Part(each, setup, reading) for each in parts)
        return cls(opened, setup, reading, given, learn, watch if setup.holdout else learn, test)

    @cached_property
    def split_key(self) -> str:
        """The same for studies that have the same rows in each part, and the same target."""
        return digest(self.setup.target, self.splitting)

    @property
    def split(self) -> Split:
        setup, counts = self.setup, self.splitting.get("counts")
        if not setup.holdout:
            rows = len(self.learn.frame)
            text = f"All {rows:,} rows are learned from. None is held out, so no score is a test."
            return Split(rows, 0, 0, text)
        parts = self.learn.frame, self.watch.frame, self.test.frame
        learn, watch, test = (round(x[counts].sum()) if counts else len(x) for x in parts)
        how = f"in order of {setup.time}" if setup.time else "at random within each class"
        how += f" (seed {setup.seed})" * (not setup.time)
        how += f", with each {setup.groups} in only one part" * bool(setup.groups)
        text = (
            f"The {'cases' if counts else 'rows'} are split {how}: {learn:,} to learn from, "
            f"{watch:,} to watch and {test:,} for the final test."
        )
        if not counts and (rest := len(self.opened.frame) - learn - watch - test):
            why = ["no class", *["no time"] * bool(setup.time)]
            why += ["a group that has rows in a later part"] * bool(setup.time and setup.groups)
            text += f" That leaves out {counted(rest, 'row')} with {' or '.join(why)}."
        return Split(learn, watch, test, text)

    @property
    def fitting(self) -> dict[str, Any]:
        """The options with which the first model is fitted."""
        setup = self.setup
        own = {"learner": LEARNERS[setup.learner]}
        own |= {} if setup.event is None else {"positive": setup.event}
        empty = _EMPTY[setup.learner] if setup.origin == "empty" else {}
        return {**own, **empty, **self.reading, "estimate": False}

    def first_model(self, saved: Model | None) -> tuple[Model, list[Note]]:
        """And the findings, which are of the learning rows."""
        if saved is None:
            fitted = fit(self.learn.frame, self.setup.target, **self.fitting)
            model, findings = fitted.model, fitted.findings
        else:
            with checks.silence(*self.setup.silence):
                model, findings = saved, checks.checked(self.sample(saved).table).findings
        return model, [Note(each.severity, str(each)) for each in findings]

    def edited(self, model: Model, arguments: Mapping[str, Any]) -> Model:
        """The session has a score of its own, so the edit is not measured."""
        if odd := {"X", "y", "sample_weight", "measure", "output"} & set(arguments):
            raise ClearwoodError(f"A session edits with its own rows. Leave out {listing(odd)}.")
        learn = self.learn
        rows = {"X": learn.inputs, "y": learn.labels, "sample_weight": learn.weights}
        return editing.edit(model, **rows, **arguments, measure=False)

    def sample(self, model: Model) -> Sample:
        """The learning rows as the model reads them, but with every level of every column."""
        learn = self.learn
        rows = GivenRows(model, learn.inputs, learn.labels, learn.weights, "auto")
        sample = rows.read("", every_column=True)
        return replace(sample, table=sample.table.conform(sample.schema.as_given()))

    def has_seen_all(self, model: Model) -> bool:
        """Whether a saved model learned from this very table, held-out rows included."""

        def whole() -> Sample:
            frame = self.opened.frame.dropna(subset=(target := self.setup.target))
            frame = frame.assign(**{target: whole_labels(frame[target])})
            return Part(frame, self.setup, self.reading).sample(model)

        if self.setup.origin != "saved" or not self.setup.holdout:
            return False
        return has_learned_from(model, self.latest("whole", None, whole))

    def latest(self, name: str, of: Any, build: Callable[[], Derived]) -> Derived:
        """For what is as large as the table: only one result of each name is kept."""
        if (kept := self._latest.get(name)) is None or kept[0] != of:
            kept = self._latest[name] = of, build()
        found: Derived = kept[1]
        return found

    def remembered(self, key: Hashable, build: Callable[[], Derived]) -> Derived:
        """If it is among the latest results."""
        return among_latest(self._results, key, build, _MOST_REMEMBERED)


def among_latest(
    kept: dict[Any, Any], key: Any, build: Callable[[], Derived], most: int
) -> Derived:
    """Two threads may both build a result, and neither waits."""
    found: Derived = build() if (known := kept.get(key)) is None else known
    kept.pop(key, None)
    kept[key] = found
    for old in list(kept)[:-most]:
        kept.pop(old, None)
    return found


def _reading(opened: Opened, setup: Setup) -> dict[str, Any]:
    kinds = {name: kind for name, kind in setup.kinds.items() if name != setup.target}
    ids = [c.name for c in opened.view.columns if c.kind == "id" and c.name not in kinds]
    unused = dict.fromkeys([*setup.ignore, *ids, *filter(None, [setup.groups, setup.time])])
    kinds = {name: kind for name, kind in kinds.items() if name not in unused}
    numeric = [name for name, kind in kinds.items() if kind == "numeric"]
    words = {name: words_among_numbers(opened.frame[name]) for name in numeric}
    options = {
        "ignore": [name for name in unused if name not in (setup.target, setup.weight)],
        "categorical": [name for name, kind in kinds.items() if kind == "nominal"],
        "ordinal": {name: kind for name, kind in kinds.items() if isinstance(kind, list)},
        "missing": {name: found for name, found in words.items() if found},
        "silence": [*setup.silence, *(f"counter:{name}" for name in words if not words[name])],
        "weight": setup.weight,
        "weight_kind": setup.weight and setup.weight_kind != "auto" and setup.weight_kind,
    }
    options = {name: value for name, value in options.items() if value}
    if any("text" in (c.kind, kinds.get(c.name)) for c in opened.view.columns):
        used = (c for c in opened.view.columns if c.name not in (*unused, setup.target))
        options["text"] = [c.name for c in used if kinds.get(c.name, c.kind) == "text"]
    return options


def _has_counts(frame: pd.DataFrame, setup: Setup, reading: Mapping[str, Any]) -> bool:
    """Whether each row stands for separate cases, which the parts must then share."""
    if setup.weight is None:
        return False
    weights = checked_weights(frame[setup.weight], len(frame))
    if setup.groups or setup.time or (weights % 1).any():
        return False
    rows = Reading(frame, (), (), setup.target, Conventions())
    with gathering_warnings():
        table = encode_rows(rows, *grouped(reading, TableOptions), check_text=False)
    return has_separate_cases(table, setup.weight_kind)
