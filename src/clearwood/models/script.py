"""A model's history as Python on the public names, which fits it again and repeats its edits."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from clearwood.data.free_text.patterns import Pattern
from clearwood.data.schema import Kind, Schema
from clearwood.errors import ClearwoodError
from clearwood.models.edit_context import BY_LINE, BY_NODE
from clearwood.models.history import EditRecord, FitRecord
from clearwood.models.model import Model
from clearwood.models.source import INDENT, Call, Code, Source, comment

_X, _Y, _MODEL, _WEIGHTS = map(Code, ("X", "y", "model", "sample_weight"))
_BY_USE = {"drop": True, "add": False}  # whether the model must be using the columns named
_OF_TUPLES = ("split", "reason_texts")  # which a record holds as lists
_HOLDING_SETTINGS = ("set", "learner", "estimator")

_OPENING = '"""Fits a Clearwood model again, and repeats its edits: ``model = build(X, y)``."""'

_LINES = '''\
def find_line(model, column, text):
    """The number of a line in this card, if it has one. Missing values may have joined it."""
    for number, (name, own) in enumerate(zip(model.card["column"], model.card["bin"])):
        if name == column and own.removesuffix(", or missing") == text.removesuffix(", or missing"):
            return number
    return None


def line(model, column, text):
    """A line goes by its text, since its number differs from card to card."""
    if (number := find_line(model, column, text)) is None:
        raise cw.ClearwoodError(
            f"An edit names the line {text!r} of {column!r}, which the card of these rows lacks. "
            "Name another line in the script, or take that edit out."
        )
    return number'''

_COLUMNS = '''\
def those(model, X, names, used):
    """Those that the model uses, or does not. Other rows may have added or dropped some already."""
    own = {*model.unknown_values(X[:1]).columns, *model.words["condition"]}
    return [name for name in names if (name in own) == used]'''

_NODES = r'''def node(model, *path):
    """The node at the end of these tests. Its number, and their cuts, differ from tree to tree."""

    def uncut(tests):
        return [re.sub(r"^.*? < |(?<= <=) .*|(?<= >) .*| or missing$", "", test) for test in tests]

    paths = {0: []}
    for each in cw.show(model, nodes=True).to_dict()["nodes"][1:]:
        paths[each["node"]] = [*paths[each["parent"]], each["condition"]]
    for form in list, uncut:
        found = [number for number, tests in paths.items() if form(tests) == form(path)]
        if len(found) == 1:
            return found[0]
    raise cw.ClearwoodError(
        f"An edit names the node where {' and '.join(path)}, which the tree of these rows lacks. "
        "Name another node in the script, or take that edit out."
    )'''

_LEVELS = '''\
def present(X, column, levels, model=None):
    """These levels or groups, less any that both the rows and the model lack."""

    def spelled(value):
        return str(value).strip().casefold().removesuffix(".0")

    def kept(entries):
        entries = [kept(x) if isinstance(x, list) else x for x in entries]
        return [x for x in entries if (x if isinstance(x, list) else spelled(x) in known)]

    own = [x.levels for x in model.schema.columns if x.name == column] if model else []
    known = set(map(spelled, [None, *X[column].dropna().unique(), *sum(own, ())]))
    return kept(levels)'''

_HELPERS = {"line": _LINES, "those": _COLUMNS, "node": _NODES, "present": _LEVELS}


def script(model: Model) -> str:
    """Source that defines ``build(X, y)``, and ``read(path)`` if the rows came from a file."""
    fitted, source = _fit_record(model), Source()
    body, parameters = [*_fit_lines(source, fitted, model.schema), ""], ["X", "y"]
    parameters.append("sample_weight=None")
    for number, record in enumerate(model.history, 1):
        own_rows = f"rows_{number}" if _had_other_rows(record, fitted, model.schema) else None
        parameters += [f"{own_rows}=None"] if own_rows else []
        body += [*edit_lines(source, record, model.schema, own_rows), ""]
    functions = ["\n".join([f"def build({', '.join(parameters)}):", *body, "    return model"])]
    if "reading" in fitted.context:
        functions.append("\n".join(_reading_lines(source, fitted, model.schema)))
    functions += helpers(source, body)
    head = [_OPENING, "\n".join(sorted(source.imports)), "import clearwood as cw"]
    if _is_by_name(fitted, model.schema):
        head.append(source.statement("COLUMNS = ", list(model.schema.input_names), depth=0))
    return "\n\n\n".join(["\n\n".join(filter(None, head)), *functions]) + "\n"


def helpers(source: Source, body: Iterable[str]) -> list[str]:
    """The functions that these lines call."""
    code = "\n".join(line for line in body if not line.lstrip().startswith("#"))
    found = [text for name, text in _HELPERS.items() if f"{name}(" in code]
    if _NODES in found:
        source.imports.add("import re")
    return found


_UNSCRIPTED = {
    "distil": "it is a copy: it learned from a teacher",
    "alternatives": "it was chosen by a search over a column of groups",
}


def _fit_record(model: Model) -> FitRecord:
    if model.fitted_by is None:
        raise ClearwoodError(
            "This model has no script, since it does not record what fitted it: it was saved by an "
            "earlier Clearwood or fitted on a cluster, or is a fold's, an ensemble's member or "
            "scikit-learn's own. Fit it again in memory, with a Clearwood estimator."
        )
    if why := _UNSCRIPTED.get(maker := model.fitted_by.estimator):
        raise ClearwoodError(
            f"This model has no script, since {why}, which is not saved with it. To make it again, "
            f"call {maker} as before."
        )
    for record in model.history:
        if record.arguments is None:
            raise ClearwoodError(
                f"This model has no script, since the edit {' '.join(record.sentences)!r} was kept "
                "only as a sentence. Fit the model again, and make that edit with edit."
            )
    return model.fitted_by


def _is_auto(fitted: FitRecord) -> bool:
    """The model's own ``choice`` cannot tell, since an edit drops it."""
    inner = fitted.settings.get("estimator")
    return _is_auto(inner) if isinstance(inner, FitRecord) else fitted.estimator == "AutoClassifier"


def _is_by_name(fitted: FitRecord, schema: Schema) -> bool:
    """If so, the script picks its columns, and X may have others."""
    return schema.named and fitted.context.get("by_name", True)


def _fit_lines(source: Source, fitted: FitRecord, schema: Schema) -> Iterator[str]:
    if schema.weight_kind is not None:
        yield from _weight_lines(source, schema.weight)
    if "reading" in fitted.context:
        yield from _date_lines(source, schema)
    if "random_state" in fitted.settings and fitted.settings["random_state"] is None:
        yield from comment("It was fitted with no seed, so each run gives another model.")
    inputs = Code("X[COLUMNS]") if _is_by_name(fitted, schema) else _X
    silenced = fitted.context.get("silenced", [])
    if (options := fitted.context.get("options")) is not None:
        given = {"missing": _missing(schema, schema.input_names), "silence": silenced}
        if not _is_by_name(fitted, schema):
            given["ignore"] = list(fitted.context.get("set_aside", ()))
        keywords = {**options, **{name: value for name, value in given.items() if value}}
        keywords |= {"weight": _WEIGHTS, "estimate": False}
        for name, role in fitted.context.get("set_aside", {}).items():
            if _is_auto(fitted) and role in ("groups", "time"):  # by which auto held rows out
                keywords[role] = Call("X.get", [name])
        keywords = _with_present_levels(keywords, schema)
        yield from comment("With estimate=True it also keeps an estimate of how good it is.")
        yield source.statement("model = ", Call("cw.fit", (inputs, _Y), keywords)) + ".model"
        return
    yield source.statement("estimator = ", _with_present_levels(fitted, schema))
    if silenced:
        yield source.statement("with ", Call("cw.silence", silenced)) + ":"
    call = Call("estimator.fit", (inputs, _Y, _WEIGHTS))
    yield source.statement("model = ", call, 1 + bool(silenced)) + ".model_"


def _weight_lines(source: Source, name: str | None) -> Iterator[str]:
    remedy = "Give sample_weight"
    if name is not None:
        yield source.statement("if sample_weight is None and ", name) + " in X:"
        yield source.statement("sample_weight = X[", name, 2) + "]"
        remedy += f", or the column {name!r} in X"
    yield f"{INDENT}if sample_weight is None:"
    message = f"The model was fitted with weights. {remedy}."
    yield source.statement("raise ", Call("cw.ClearwoodError", [message]), 2)


def _date_lines(source: Source, schema: Schema) -> Iterator[str]:
    """A file's dates were read as dates, and another reader may leave them as text."""
    order = schema.date_order or ""
    how = {"format": order} if "%" in order else {"dayfirst": True} if "day-" in order else {}
    if names := [c.name for c in schema.columns if c.kind is Kind.DATE and not c.clock]:
        source.imports.add("import pandas as pd")
        yield source.statement("for name in ", names) + ":"
        parsed = Call("pd.to_datetime", [Code("X[name]")], how)
        yield source.statement("X = X.assign(**{name: ", parsed, 2) + "})"


def _missing(schema: Schema, names: tuple[str, ...]) -> list[str] | dict[str, list[str]]:
    """The spellings of missing values, as the option ``missing`` takes them."""
    pairs = dict.fromkeys(pair for pair in schema.missing_by_column if pair[0] in names)
    if schema.missing_spellings:
        return [*dict.fromkeys(schema.missing_spellings), *map("=".join, pairs)]
    return {name: [text for own, text in pairs if own == name] for name, _ in pairs}


def _reading_lines(source: Source, fitted: FitRecord, schema: Schema) -> Iterator[str]:
    keywords = dict(fitted.context["reading"])
    if missing := _missing(schema, (*schema.input_names, schema.target)):
        keywords["missing"] = missing
    yield "def read(path):"
    yield '    """X and y from a file like the one that it learned from: ``build(*read(path))``."""'
    yield source.statement("X = ", Call("cw.read_table", [Code("path")], keywords))
    yield source.statement("return X, X[", schema.target) + "]"


def _had_other_rows(record: EditRecord, fitted: FitRecord, schema: Schema) -> bool:
    """A calibration is usually to newer rows, which could have the same counts."""
    own, trained = record.context.get("rows"), fitted.context.get("rows")
    differ = own is not None and trained is not None and own["used"] != trained["used"]
    differ |= record.context.get("weighted", False) and schema.weight_kind is None
    return record.used_rows and (differ or "calibrate" in (record.arguments or ()))


def edit_lines(
    source: Source, record: EditRecord, schema: Schema, own_rows: str | None
) -> Iterator[str]:
    yield from comment(" ".join(record.sentences))
    yield from _restoring_lines(source, record, schema)
    keywords = {
        name: _by_meaning(name, value, record) for name, value in (record.arguments or {}).items()
    }
    for name in _BY_USE.keys() & keywords:
        keys = keywords[name] if isinstance(keywords[name], list) else [keywords[name]]
        names = [_column_meant(schema, key) for key in keys]
        keywords[name] = Call("those", (_MODEL, _X, names), {"used": _BY_USE[name]})
    rows: list[Code] = []
    if own_rows:
        yield from comment(f"For rows of its own, give {own_rows}=(X, y, sample_weight or None).")
        source.imports.add("import warnings")
        lacking = f"Without {own_rows}, an edit that had rows of its own learns from X and y."
        yield f"{INDENT}if {own_rows} is None:"
        yield f"{INDENT * 2}warnings.warn({json.dumps(lacking)})"
        yield f"{INDENT}X_edit, y_edit, weights = {own_rows} or (X, y, sample_weight)"
        rows, keywords["sample_weight"] = [Code("X_edit"), Code("y_edit")], Code("weights")
    elif record.had_rows:
        rows, keywords["sample_weight"] = [_X, _Y], _WEIGHTS
    keywords = _with_present_levels(keywords, schema, rows[0] if rows else _X, _MODEL)
    yield source.statement("model = ", Call("cw.edit", (_MODEL, *rows), keywords))


def _column_meant(schema: Schema, key: Any) -> str:
    """A column's name, or a word's condition as the model spells it."""
    if not isinstance(key, str) and str(key) not in schema.input_names:
        return str(schema.input_names[key])
    words = ((name, Pattern.parse(name, str(key))) for name in schema.text_columns)
    return next((pattern.text(name) for name, pattern in words if pattern), str(key))


def _with_present_levels(settings: Any, schema: Schema, rows: Code = _X, *model: Code) -> Any:
    """With the levels in ``bins`` and ``split``, at any depth, as a call that drops those that new
    rows lack. They would be refused as slips."""
    if isinstance(settings, FitRecord):
        return replace(settings, settings=_with_present_levels(settings.settings, schema))
    if not isinstance(settings, Mapping) or not schema.named:
        return settings
    nominal = {c.name for c in schema.columns if c.kind is Kind.NOMINAL and not c.declared}

    def levels(name: Any, given: Any) -> Any:
        is_listed = name in nominal and isinstance(given, list)
        return Call("present", (rows, name, given, *model)) if is_listed else given

    def setting(key: str, value: Any) -> Any:
        if key.rpartition("__")[2] == "bins" and isinstance(value, Mapping):
            return {name: levels(name, given) for name, given in value.items()}
        if key == "split" and isinstance(value, Mapping):
            return {at: (x[0], levels(x[0], x[1]), *x[2:]) for at, x in value.items()}
        return _with_present_levels(value, schema) if key in _HOLDING_SETTINGS else value

    return {key: setting(key, value) for key, value in settings.items()}


def _restoring_lines(source: Source, record: EditRecord, schema: Schema) -> Iterator[str]:
    """Other rows give other cuts, so a column whose line is named takes its old ones back."""
    for column, bins in record.context.get("bins", {}).items():
        texts = [text for name, text in record.context["lines"].values() if name == column]
        if bins:
            found = [Call("find_line", (_MODEL, column, text)) for text in texts]
            yield source.statement("if None in ", found) + ":"
            keywords = {"bins": {column: bins}, "sample_weight": _WEIGHTS}
            keywords = _with_present_levels(keywords, schema, _X, _MODEL)
            yield source.statement("model = ", Call("cw.edit", (_MODEL, _X, _Y), keywords), 2)


def _by_meaning(name: str, value: Any, record: EditRecord) -> Any:
    """An argument with each number of a line or a node as a call that finds it again."""
    if name in BY_LINE:
        function, meanings = "line", record.context.get("lines", {})
    elif name in BY_NODE:
        function, meanings = "node", record.context.get("nodes", {})
    else:
        return value

    def found(key: Any) -> Any:
        return Call(function, (_MODEL, *meanings[key])) if key in meanings else key

    if not isinstance(value, Mapping):
        return list(map(found, value)) if isinstance(value, list) else found(value)
    return {
        found(key): tuple(item) if name in _OF_TUPLES and isinstance(item, list) else item
        for key, item in value.items()
    }
