"""Edits that name a word of free text, as a model prints it: ``message has "free"``.

For the length of an edit the model has a column for each such word, so that the word is added,
dropped or split on as any column is.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from clearwood.data.free_text.patterns import Pattern
from clearwood.data.sample import Sample, spread
from clearwood.data.schema import Column, Schema
from clearwood.editing.rows import GivenRows
from clearwood.errors import ClearwoodError, gathering_warnings
from clearwood.learners.profiling import number_histograms, profile_rows
from clearwood.models.additive.model import Additive
from clearwood.models.model import Model
from clearwood.models.profile import Histogram, Profile
from clearwood.models.scorecard.model import Scorecard
from clearwood.models.text import name_text
from clearwood.models.tree.model import Tree
from clearwood.models.words import without_unused_words

_CUT = 0.5  # between lacking a word and having it
_WORDS_TO_ADD, _WORDS_TO_GROW = 10, 40


def with_named_words(
    model: Model, rows: GivenRows, arguments: Mapping[str, Any]
) -> tuple[Model, dict[str, Any]]:
    """The model with a column for each word that the edit may need, and the edit in their names.

    On a card, the name of the free text itself drops all its words, or adds the best.
    """
    schema, named = model.schema, dict(arguments)
    if not schema.text_columns or not isinstance(model, Tree | Scorecard | Additive):
        return model, named
    words = {column.name: column for column in schema.columns[schema.given :]}

    def name_of(key: Any) -> Any:
        column = _word(schema, key)
        return key if column is None else words.setdefault(column.name, column).name

    def chosen(most: int, source: str | None = None) -> list[str]:
        from clearwood.learners.words.choice import chosen_columns

        with gathering_warnings():  # the edit reads the rows again
            sample = rows.read("Choosing words", every_column=True)
        table = sample.table.conform(sample.schema.as_given())
        found = chosen_columns(replace(sample, table=table), most)
        return [words.setdefault(x.name, x).name for x in found if source in (None, x.source)]

    for setting in [each for each in ("add", "drop") if each in arguments]:
        if isinstance(given := arguments[setting], Mapping):
            continue
        named[setting] = []
        for key in given if isinstance(given, Iterable) and not isinstance(given, str) else [given]:
            names = [name_of(key)]
            if isinstance(model, Scorecard) and isinstance(key, str) and key in schema.text_columns:
                used = [schema.names[at] for at in schema.family(schema.positions[key])[1:]]
                if setting == "drop":
                    names = used or names
                elif not used and not (names := chosen(_WORDS_TO_ADD, key)):
                    raise ClearwoodError(
                        f"No word of {key!r} tells more than chance would, beside the other "
                        f"columns. To add one all the same, name it: {_example(key)}."
                    )
            named[setting] += names
    if isinstance(arguments.get("split"), Mapping):
        named["split"] = {}
        for node, test in arguments["split"].items():
            word = _split_word(schema, test)
            named["split"][node] = test if word is None else (name_of(word), _CUT)
    if "grow" in arguments and isinstance(model, Tree):
        chosen(_WORDS_TO_GROW)
    wide = schema.with_derived(words.values())
    if wide.names == schema.names:
        return model, named
    return replace(model.with_schema(wide), profile=_moved(model.profile, schema, wide, {})), named


def _example(column: str) -> str:
    return Pattern("word", "free").text(column)


def _word(schema: Schema, key: Any) -> Column | None:
    if not isinstance(key, str) or key in schema.input_names:
        return None
    for name in schema.text_columns:
        if pattern := Pattern.parse(name, key) or Pattern.parse(name_text(name), key):
            return Column.of_pattern(name, pattern)
    if name := next((name for name in schema.text_columns if key.startswith(f"{name} has")), ""):
        raise ClearwoodError(
            f"{key!r} is no condition on free text. Give one word, or two that follow each other, "
            f"as in {_example(name)}."
        )
    return None


def _split_word(schema: Schema, test: Any) -> str | None:
    """The condition of a split that is one, or that is a column of free text and a word."""
    name, value, *_ = (*test, None, None) if isinstance(test, tuple | list) else (test, None)
    if not isinstance(name, str) or name not in schema.text_columns:
        return name if _word(schema, name) else None
    if not isinstance(value, str):
        raise ClearwoodError(f"{name!r} is free text. Split on a word, as in {_example(name)}.")
    return value if Pattern.parse(name, value) else f'{name} has "{value}"'


def with_words_settled(model: Model, wide: Model, edited: Model, sample: Sample | None) -> Model:
    """``edited`` with only the words that it uses, and with the new ones in its profile."""
    if not model.schema.text_columns:
        return edited
    edited, counted = without_unused_words(edited), dict[str, Histogram]()
    schema = edited.schema
    new = [at for at, c in enumerate(schema.columns) if c.source and c not in model.schema.columns]
    if new and sample is not None:
        drawn = spread(len(sample), profile_rows(len(schema.columns)))
        table = sample.table.take(sample.rows[drawn]).conform(schema)
        found = number_histograms(table, sample.weights[drawn], None, but=range(schema.given))
        counted = {schema.names[at]: found[at] for at in new}
    return replace(edited, profile=_moved(edited.profile, wide.schema, schema, counted))


def _moved(
    profile: Profile | None, old: Schema, new: Schema, counted: Mapping[str, Histogram]
) -> Profile | None:
    """Under other derived columns. One that is not ``counted`` yet has its source's histogram."""
    if profile is None:
        return None
    known = dict(zip(old.names, profile.columns, strict=True)) | dict(counted)
    columns = tuple(known.get(each.name) or known[str(each.source)] for each in new.columns)
    return replace(
        profile, columns=columns, reweighted=_moved(profile.reweighted, old, new, counted)
    )
