"""Models to and from JSON values. A tag, a key that starts with ``$``, marks what JSON lacks."""

import datetime
import math
from contextlib import suppress
from dataclasses import astuple, fields, replace
from decimal import Decimal
from typing import Any, get_args

import numpy as np
import pandas as pd

from clearwood.arrays import Array
from clearwood.data.free_text.patterns import Pattern
from clearwood.data.lexicon import Lexicon
from clearwood.data.limits import MOST_CLASSES, MOST_COLUMNS, MOST_LEVELS
from clearwood.data.schema import Column, Float32Rule, Kind, Label, Schema, WeightKind
from clearwood.errors import ClearwoodError
from clearwood.models.choice import Choice
from clearwood.models.conditions import Condition, Interval, IsMissing, Linear, OneOf
from clearwood.models.correction import Correction, EventRates
from clearwood.models.decision import Decision
from clearwood.models.effect import Effect
from clearwood.models.history import EditRecord, FitRecord, Unrecorded
from clearwood.models.kinds import model_class
from clearwood.models.model import Model
from clearwood.models.profile import Estimate, Profile
from clearwood.models.reasons import ReasonText
from clearwood.models.remarks import REBALANCINGS
from clearwood.models.state import require
from clearwood.models.tiers import Tiers
from clearwood.models.unknown import Unknown

_CONDITIONS = {Interval: "interval", OneOf: "one_of", IsMissing: "is_missing", Linear: "linear"}
_DTYPES = ("|b1", "|u1", "|i1", "<u2", "<i2", "<u4", "<i4", "<i8", "<f4", "<f8")
# Any model may have these.
_OPTIONAL = ("rebalanced", "named_positive", "unknown", "notes")
_DECIDED: dict[str, Any] = {
    "rates": EventRates,
    "correction": Correction,
    "tiers": Tiers,
    "choice": Choice,
}
_COLUMN_FLAGS = ("clock", "duration", "binary", "has_other", "had_text")
_COLUMN_EXTRAS = (*_COLUMN_FLAGS, "spellings")  # saved only where set
_PLAIN = (str, bool, int, float)
# Values that JSON has no type for: the tag, the type, how it is written and how it is read.
_TAGGED: tuple[tuple[str, type, Any, Any], ...] = (
    ("$datetime", datetime.datetime, lambda label: label.isoformat(), pd.Timestamp),
    ("$date", datetime.date, datetime.date.isoformat, datetime.date.fromisoformat),
    ("$time", datetime.time, datetime.time.isoformat, datetime.time.fromisoformat),
    ("$duration", datetime.timedelta, lambda span: pd.Timedelta(span).isoformat(), pd.Timedelta),
    ("$decimal", Decimal, str, Decimal),
    ("$bytes", bytes, bytes.hex, bytes.fromhex),
    ("$float", float, str, float),
    ("$band", pd.Interval, lambda b: [_write_scalar(b.left), _write_scalar(b.right), b.closed],
     lambda parts: pd.Interval(_read_scalar(parts[0]), _read_scalar(parts[1]), parts[2])),
)  # fmt: skip


class Writer:
    def __init__(self) -> None:
        self.pieces: list[bytes] = []  # the arrays, end to end
        self.size = 0

    def write(self, value: Any) -> Any:
        if isinstance(value, Model):
            state = self.write(value._state())
            optional = {name: getattr(value, name) for name in _OPTIONAL}
            state |= {name: given for name, given in optional.items() if given not in (None, ())}
            for name, kept in ("profile", value.profile), ("estimate", value.estimate):
                state |= {name: self.write(kept._state())} if kept else {}
            for name in _DECIDED:
                state |= {name: self.write(vars(given))} if (given := getattr(value, name)) else {}
            if value.reason_texts:
                state["reason_texts"] = [vars(each) for each in value.reason_texts]
            if value.fitted_by:
                state["fitted_by"] = _write_argument(value.fitted_by)
            if value.history:
                state["history"] = [_write_edit(edit) for edit in value.history]
            return {"$model": value.kind, "decision": self.write(vars(value.decision)), **state}
        if isinstance(value, np.ndarray):
            dtype = value.dtype.newbyteorder("<")
            place = {"$array": self.size, "dtype": dtype.str, "shape": list(value.shape)}
            self.pieces.append(value.astype(dtype, copy=False).tobytes())
            self.size += value.nbytes
            return place
        if isinstance(value, Condition):
            parts = {field.name: self.write(getattr(value, field.name)) for field in fields(value)}
            return {"$condition": _CONDITIONS[type(value)], **parts}
        if isinstance(value, Column):
            return value.name
        if isinstance(value, dict):
            return {key: self.write(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.write(item) for item in value]
        return None if value is None else _write_scalar(value)


class Reader:
    def __init__(self, schema: Schema, arrays: bytes) -> None:
        self.schema = schema
        self.arrays = arrays
        self.unread = len(arrays)

    def read(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self.read(item) for item in value]
        if not isinstance(value, dict):
            return value
        parts = {key: self.read(item) for key, item in value.items()}
        if "$model" in parts:
            return self._model(parts)
        if "$array" in parts:
            return self._array(parts["$array"], parts["dtype"], parts["shape"])
        if "$condition" in parts:
            return self._condition(parts)
        return _read_scalar(parts) if "$float" in parts else parts

    def _model(self, parts: dict[str, Any]) -> Model:
        rebalanced, positive = parts.get("rebalanced"), parts.get("named_positive")
        notes, fitted_by = tuple(parts.get("notes", ())), _read_argument(parts.get("fitted_by"))
        history = tuple(map(_read_edit, parts.get("history", ())))
        edits = [sentence for edit in history for sentence in edit.sentences]
        require(fitted_by is None or isinstance(fitted_by, FitRecord), "estimator")
        require(rebalanced is None or rebalanced in REBALANCINGS, "rebalancing")
        require(positive is None or self._is_class(positive), "class")
        require((unknown := parts.get("unknown")) in (None, *get_args(Unknown)), "unknown")
        # A line break in a sentence would end the comment that holds it in an export.
        require(all(sentence.isprintable() for sentence in (*notes, *edits)), "note")
        profile, estimate = parts.get("profile"), parts.get("estimate")
        decided = {
            name: kind.from_state(self.schema, parts[name])
            for name, kind in _DECIDED.items()
            if name in parts
        }
        outputs = {lexicon.scores.shape[1] for lexicon in self.schema.lexicons.values()}
        has_one = parts["$model"] == "additive" and len(self.schema.classes) == 2
        require(not outputs or parts["$model"] in ("additive", "bayes"), "words")
        require(outputs <= {1 if has_one else len(self.schema.classes)}, "words")
        texts = (ReasonText.from_state(self.schema, each) for each in parts.get("reason_texts", ()))
        return replace(
            model_class(parts["$model"])._from_state(self.schema, parts),
            decision=self._decision(**parts["decision"]),
            rebalanced=rebalanced,
            named_positive=positive,
            unknown=unknown,
            notes=notes,
            fitted_by=fitted_by,
            history=history,
            profile=None if profile is None else Profile._from_state(self.schema, profile),
            estimate=None if estimate is None else Estimate._from_state(self.schema, estimate),
            reason_texts=tuple(texts),
            **decided,
        )

    def _is_class(self, code: Any) -> bool:
        return type(code) is int and 0 <= code < len(self.schema.classes)

    def _array(self, offset: int, dtype: str, shape: list[int]) -> Array:
        require(dtype in _DTYPES, "array type")
        require(all(type(number) is int and number >= 0 for number in (offset, *shape)), "shape")
        count = math.prod(shape)
        self.unread -= count * np.dtype(dtype).itemsize  # so no bytes are read many times over
        require(self.unread >= 0, "array size")
        array = np.frombuffer(self.arrays, dtype, count, offset).reshape(shape)
        return array.astype(array.dtype.newbyteorder("="))

    def _decision(self, costs: Any, positive: Any, threshold: Any) -> Decision:
        classes = len(self.schema.classes)
        if costs is not None:
            require(costs.shape == (classes, classes) and np.isfinite(costs).all(), "costs")
        require(positive is None or self._is_class(positive), "class")
        require(math.isfinite(threshold), "threshold")
        return Decision(costs, positive, threshold)

    def _condition(self, parts: dict[str, Any]) -> Condition:
        kind, or_missing = parts["$condition"], bool(parts.get("or_missing"))
        names = parts["columns"] if kind == "linear" else [parts["column"]]
        columns = tuple(self.schema.columns[self.schema.positions[name]] for name in names)
        if kind == "is_missing":
            return IsMissing(columns[0], bool(parts["missing"]))
        require(all(column.has_levels == (kind == "one_of") for column in columns), "condition")
        if kind == "one_of":
            codes = sorted({columns[0].codes[level] for level in parts["levels"]})
            return OneOf(columns[0], tuple(columns[0].levels[code] for code in codes), or_missing)
        if kind == "interval":
            low, high = float(parts["low"]), float(parts["high"])
            require(low < high, "interval")
            return Interval(columns[0], low, high, or_missing)
        *coefficients, threshold = numbers = [
            *map(float, [*parts["coefficients"], parts["threshold"]])
        ]
        require(kind == "linear" and len(coefficients) == len(columns) > 0, "condition")
        require(np.isfinite(numbers).all(), "coefficient")
        return Linear(columns, tuple(coefficients), threshold, bool(parts["above"]), or_missing)


def write_schema(schema: Schema) -> dict[str, Any]:
    return {
        "target": schema.target,
        "classes": [_write_scalar(label) for label in schema.classes],
        "precedence": schema.precedence,
        "named": schema.named,
        "left_out": schema.left_out,
        "gap_spellings": schema.missing_spellings,
        "date_order": schema.date_order,
        "decimal_comma": schema.decimal_comma,
        "percent_columns": schema.percent_columns,
        "column_gaps": schema.missing_by_column,
        "empty_columns": schema.empty_columns,
        "complete_columns": schema.complete_columns,
        "weight_kind": schema.weight_kind,
        "weight": schema.weight,
        "float32_rule": schema.float32_rule,
        "columns": [
            {"name": c.name, "kind": c.kind, "levels": c.levels, "declared": c.declared}
            | {name: value for name in _COLUMN_EXTRAS if (value := getattr(c, name))}
            for c in schema.columns[: schema.given]
        ],
        **({"derived": derived} if (derived := _write_derived(schema)) else {}),
    }


def _write_derived(schema: Schema) -> list[dict[str, Any]]:
    """An entry for each column of a pattern, and one for all the columns of a lexicon."""
    saved: list[dict[str, Any]] = []
    for column in schema.columns[schema.given :]:
        if column.pattern:
            saved.append({"source": column.source, "pattern": astuple(column.pattern)})
        elif (lexicon := column.lexicon) and column.output == 0:
            tables = {"scores": lexicon.scores.tolist(), "weights": lexicon.weights.tolist()}
            patterns = {"patterns": list(map(astuple, lexicon.patterns))}
            saved.append({"source": column.source, **vars(lexicon), **patterns, **tables})
    return saved


def _read_derived(schema: Schema, saved: dict[str, Any]) -> tuple[Column, ...]:
    require((source := saved["source"]) in schema.text_columns, "column of free text")
    if "pattern" in saved:
        return (Column.of_pattern(source, Pattern(*saved["pattern"])),)
    patterns = tuple(Pattern(*each) for each in saved["patterns"])
    scores, weights = (np.array(saved[name], np.float64) for name in ("scores", "weights"))
    size, classes, spread = len(set(patterns)), len(schema.classes), float(saved["spread"])
    require(scores.shape in ((size, 1), (size, classes)) and size == len(patterns), "words")
    require(weights.shape == (size, classes) and (weights >= 0).all() and spread >= 0, "words")
    require(all((np.abs(part) < 1e301).all() for part in (scores, weights, spread)), "words")
    counting = bool(saved["counted"]), int(saved["vocabulary"]), tuple(map(float, saved["totals"]))
    lexicon = Lexicon(patterns, scores, weights, spread, *counting)
    return Column.of_lexicon(source, lexicon)


def read_schema(saved: dict[str, Any]) -> Schema:
    require(0 < len(saved["columns"]) <= MOST_COLUMNS, "number of columns")
    complete, weight = saved.get("complete_columns"), saved.get("weight")
    schema = Schema(
        tuple(map(_read_column, saved["columns"])),
        tuple(_read_scalar(label) for label in saved["classes"]),
        tuple(int(code) for code in saved["precedence"]),
        str(saved["target"]),
        bool(saved["named"]),
        tuple((int(position), str(name)) for position, name in saved["left_out"]),
        tuple(map(str, saved["gap_spellings"])),
        saved["date_order"] and str(saved["date_order"]),
        bool(saved.get("decimal_comma")),
        tuple(map(str, saved.get("percent_columns", ()))),
        tuple((str(name), str(spelling)) for name, spelling in saved.get("column_gaps", ())),
        tuple(map(str, saved.get("empty_columns", ()))),
        None if complete is None else tuple(map(str, complete)),
        saved.get("weight_kind"),
        None if weight is None else str(weight),
        saved["float32_rule"],
    )
    require(schema.weight_kind in (None, *get_args(WeightKind)), "kind of weights")
    require(schema.float32_rule in get_args(Float32Rule), "rule for float32")
    require(2 <= len(set(schema.classes)) == len(schema.classes) <= MOST_CLASSES, "classes")
    require(sorted(schema.precedence) == list(range(len(schema.classes))), "order of classes")
    require(len(set(schema.input_names)) == len(schema.input_names), "column names")
    if derived := [c for each in saved.get("derived", ()) for c in _read_derived(schema, each)]:
        schema = schema.with_derived(derived)
        require(len(schema.positions) == len(schema.columns), "column names")
    return schema


def _read_column(saved: dict[str, Any]) -> Column:
    levels = tuple(saved["levels"])
    flags: dict[str, Any] = {name: bool(saved.get(name)) for name in _COLUMN_FLAGS}
    column = Column(
        str(saved["name"]),
        Kind(saved["kind"]),
        levels,
        bool(saved["declared"]),
        spellings=tuple((text, level) for text, level in saved.get("spellings", ())),
        **flags,
    )
    require(all(isinstance(level, _PLAIN) for level in (*levels, *dict(column.spellings))), "level")
    require(len(column.codes) == len(levels) <= (MOST_LEVELS + 1) * column.has_levels, "levels")
    require(all(level in column.codes for _, level in column.spellings), "spellings")
    require(not column.has_other or (levels and column.kind is Kind.NOMINAL), "levels")
    require(not column.binary or column.kind is Kind.NUMERIC, "kind of column")
    return column


def _write_edit(edit: EditRecord) -> dict[str, Any]:
    effect = edit.effect and vars(edit.effect)
    written = {name: _write_argument(getattr(edit, name)) for name in ("arguments", "context")}
    return vars(edit) | written | {"effect": effect}


def _read_edit(saved: dict[str, Any]) -> EditRecord:
    arguments = _read_argument(saved.get("arguments"))
    require(arguments is None or _are_keywords(arguments), "edit")
    effect = Effect.from_state(saved["effect"]) if saved.get("effect") else None
    sentences, used_rows = tuple(saved["sentences"]), bool(saved.get("used_rows"))
    return EditRecord(sentences, arguments, used_rows, effect, _read_context(saved))


def _write_argument(value: Any) -> Any:
    """A dict goes as pairs, since its keys may be node numbers, labels, or text like a tag."""
    if isinstance(value, FitRecord):
        saved = {"$estimator": value.estimator, "settings": _write_argument(value.settings)}
        return saved | ({"context": _write_argument(value.context)} if value.context else {})
    if isinstance(value, Unrecorded):
        return {"$unrecorded": value.type_name}
    if isinstance(value, dict):
        return {"$dict": [_write_argument(list(pair)) for pair in value.items()]}
    if isinstance(value, list):
        return [_write_argument(item) for item in value]
    try:
        return None if value is None else _write_scalar(value)
    except ClearwoodError:  # the model itself can still be saved
        return {"$unrecorded": type(value).__name__}


def _read_argument(saved: Any) -> Any:
    if isinstance(saved, list):
        return [_read_argument(item) for item in saved]
    if not isinstance(saved, dict):
        return saved
    if "$estimator" in saved:
        name, settings = saved["$estimator"], _read_argument(saved["settings"])
        require(name.isidentifier() and _are_keywords(settings), "estimator")
        return FitRecord(name, settings, _read_context(saved))
    if "$unrecorded" in saved:
        return Unrecorded(str(saved["$unrecorded"]))
    return dict(_read_argument(saved["$dict"])) if "$dict" in saved else _read_scalar(saved)


def _read_context(saved: dict[str, Any]) -> Any:
    context = _read_argument(saved.get("context", {"$dict": []}))
    require(isinstance(context, dict), "context of a fit or an edit")
    return context


def _are_keywords(arguments: Any) -> bool:
    return isinstance(arguments, dict) and all(name.isidentifier() for name in arguments)


def _write_scalar(label: Label) -> Any:
    label = label.item() if isinstance(label, np.number | np.bool_) else label
    if isinstance(label, _PLAIN) and (not isinstance(label, float) or math.isfinite(label)):
        return label
    for tag, kind, write, read in _TAGGED:
        if isinstance(label, kind):
            with suppress(ValueError):
                read(saved := write(label))  # a band across a change of the clocks would not open
                return {tag: saved}
    raise ClearwoodError(
        f"The label {label!r} is a {type(label).__name__}, which a model file cannot hold. "
        "Turn the labels into text, and fit again."
    )


def _read_scalar(saved: Any) -> Label:
    if isinstance(saved, _PLAIN):
        return saved
    [label] = [read(saved[tag]) for tag, _, _, read in _TAGGED if tag in saved]
    return label
