"""The exported module: its public functions, how it reads a row, and the helpers that it needs."""

import ast
import datetime
import inspect
from collections.abc import Iterator
from dataclasses import astuple
from typing import Any

from clearwood.data.free_text.tokens import ACCENTS, UNCOUNTED, Role, character_class
from clearwood.data.inputs import Input
from clearwood.data.schema import Column, Kind, Label, Schema
from clearwood.exports.lowering import check_size, lower, lower_card, lower_votes
from clearwood.exports.names import plain_labels
from clearwood.exports.parts import Reasons, Sum
from clearwood.exports.python import runtime
from clearwood.exports.python.functions import card_functions, deciding, functions, tier_function
from clearwood.exports.python.reasons import reason_functions
from clearwood.exports.reading import folds, patterns_of, spellings, unlisted_level
from clearwood.models.decision import Decision
from clearwood.models.model import Model

_MOST_CELLS = 5_000_000  # leaves or rules, times classes

_MODULE = '''\
"""A classifier exported by Clearwood. It needs only Python's standard library.

A row is a dict from column name to value, in which a missing value is None.
"""

{about}

import datetime
import math
{imports}
CLASSES = [{classes}]
MISSING = math.nan  # so that every comparison with it is false
{tables}

def predict(row):
    """The class of one row."""
    return CLASSES[{decision}]


def predict_proba(row):
    """The probability of each class, in the order of CLASSES."""
    return list(model(read(row)))


def read(row):
    """The values that the model uses, each as a number or a level, or else MISSING."""
{naming}    return {{{inputs}
    }}


{functions}
'''


def to_python(model: Model, reasons: Reasons | None) -> str:
    check_size(model, _MOST_CELLS, "Python", "export to onnx")
    schema = model.schema
    levels = {r.column.name: _as_set(r.column) for r in model.reader.inputs if r.column.has_levels}
    aliases = {r.column.name: repr(found) for r in model.reader.inputs if (found := _aliases(r))}
    calls = {r.column.name: _reading(schema, r) for r in model.reader.inputs}
    texts = [name for name in calls if name in schema.text_columns]
    entries = [f"{name!r}: {call}" for name, call in calls.items()]
    entries += [f"**derived(row, {name!r}, **TEXTS[{name!r}])" for name in texts]
    about = [f"{model.summary}.", *model.remarks]
    part, card = lower(model), lower_card(model)
    if card and isinstance(part, Sum):
        sources = card_functions(schema, part, card)
    else:
        sources = functions(schema, part, "model")
    decision = deciding(schema, model.decision, "predict_proba(row)")
    if (votes := lower_votes(model)) is not None:
        sources += functions(schema, votes, "votes")
        decision = deciding(schema, Decision(), "votes(read(row))")
    if model.tiers:
        sources.insert(0, tier_function(model.tiers))
    if reasons:
        sources += reason_functions(schema, reasons)
    text = _MODULE.format(
        about="\n".join(f"# {line}" for line in about),
        classes=", ".join(map(_label, schema.classes, plain_labels(schema))),
        imports="import re\n" * bool(texts),
        tables=_table("LEVELS", levels) + _table("ALIASES", aliases) + _text_tables(schema, texts),
        decision=decision,
        naming="" if schema.named else f"    row = by_position(row, {len(schema.input_names)})\n",
        inputs="".join(f"\n        {entry}," for entry in entries),
        functions="\n\n\n".join(sources),
    )
    return "\n\n".join([text, *_helpers(text)])


def _table(name: str, by_column: dict[str, str]) -> str:
    lines = [f"    {column!r}: {entry},\n" for column, entry in by_column.items()]
    return f"{name} = {{\n{''.join(lines)}}}\n" if lines else ""


def _text_tables(schema: Schema, names: list[str]) -> str:
    """How text is cut into tokens, and what each column of it is searched for."""
    if not names:
        return ""
    classes = {role.name.lower(): role.value for role in Role if role.value}
    classes |= {"accent": ACCENTS, "uncounted": UNCOUNTED}
    characters = {name: f"r'[{character_class(ranges)}]'" for name, ranges in classes.items()}
    searches = {name: "".join(_search(schema, name)) for name in names}
    return _table("CHARACTERS", characters) + _table("TEXTS", searches)


def _search(schema: Schema, source: str) -> Iterator[str]:
    """The arguments of `runtime.derived`."""
    columns, patterns = (
        [c for c in schema.columns if c.source == source],
        patterns_of(schema, source),
    )
    sizes = {
        kind: sorted({each.number for each in patterns if each.kind == kind})
        for kind in ("prefix", "digits", "length")
    }
    yield f"{{\n        'folds': str.maketrans({folds(patterns)!a}),\n"
    yield f"        'sizes': {sizes},\n        'tests': {{\n"
    yield from (f"            {c.name!r}: {astuple(c.pattern)},\n" for c in columns if c.pattern)
    yield "        },\n"
    if lexicon := schema.lexicons.get(source):
        yield f"        'totals': {[c.name for c in columns if c.lexicon]},\n"
        yield f"        'counted': {lexicon.counted},\n        'scores': {{\n"
        for pattern, scores in zip(lexicon.patterns, lexicon.scores.tolist(), strict=True):
            yield f"            {astuple(pattern)}: {scores},\n"
        yield "        },\n"
    yield "    }"


def _as_set(column: Column) -> str:
    levels = column.named_levels
    return f"{{{', '.join(map(repr, levels))}}}" if levels else "set()"


def _aliases(reading: Input) -> dict[Any, Any]:
    return spellings(reading) if reading.column.has_levels else dict(reading.aliases)


def _label(label: Label, plain: object) -> str:
    if isinstance(label, datetime.datetime):
        return f"datetime.datetime.fromisoformat({label.isoformat(timespec='microseconds')!r})"
    if type(label) in (datetime.date, bytes):
        return repr(label)
    return repr(label if type(label) in (str, bool, int, float) else plain)


def _reading(schema: Schema, reading: Input) -> str:
    column, name = reading.column, repr(reading.column.name)
    read = "time_of_day" if column.clock else "seconds" if column.kind is Kind.DATE else "number"
    read = "unless_blank" if column.kind is Kind.TEXT else read
    arguments = ["row", name]
    missing_values: list[str | float] = [*reading.missing_words]
    if column.has_levels:
        read = "level"
        arguments.append(f"LEVELS[{name}]")
    else:
        missing_values += reading.missing_numbers
    if missing_values:
        arguments.append(f"missing_values={missing_values}")
    if _aliases(reading):
        arguments.append(f"aliases=ALIASES[{name}]")
    if (other := unlisted_level(reading)) is not None:
        arguments.append(f"other={None if reading.refuses_other else other!r}")
    if read == "number" and column.name in schema.percent_columns:
        arguments.append("percent=True")
    call = f"{read}({', '.join(arguments)})"
    return f"required(row, {name}, {call})" if reading.refuses_missing else call


def _helpers(text: str) -> list[str]:
    """The source of each helper that the text calls, or that those call, without annotations."""
    sources = {}
    for node in ast.parse(inspect.getsource(runtime)).body:
        if isinstance(node, ast.FunctionDef):
            for argument in node.args.args:
                argument.annotation = None
            node.returns = None
            sources[node.name] = ast.unparse(node) + "\n"
    needed: list[str] = []
    for name, source in reversed(sources.items()):  # a helper calls only those above it
        if any(f"{name}(" in caller for caller in (text, *needed)):
            needed.append(source)
    return needed[::-1]
