"""Words of free text, each of which a session treats as a column of its own."""

from dataclasses import replace

import numpy as np

from clearwood.data.free_text.patterns import Pattern
from clearwood.data.sample import Sample
from clearwood.data.schema import Column, Kind, Schema
from clearwood.data.table import Table
from clearwood.editing.splits import column_named
from clearwood.errors import ClearwoodError
from clearwood.learners.words.choice import chosen_columns

CUT = 0.5  # between lacking a word and having it
_OFFERED = 20  # words, beside a card's columns


def kind_name(column: Column) -> str:
    return "word" if column.pattern else column.kind.value


def typed_word(source: Column, text: str) -> Column:
    """From ``free``, or as a model prints it: ``message has "free"`` or ``has a digit``."""
    if source.kind is not Kind.TEXT:
        raise ClearwoodError(f"{source.name!r} is not free text, so it has no words.")
    name, text = source.name, text.strip()
    for wording in text, f"{name} {text}", f"{name} has {text}", f'{name} has "{text}"':
        if pattern := Pattern.parse(name, wording):
            return Column.of_pattern(name, pattern)
    raise ClearwoodError(f"{text!r} is not a word. Give one, or two that follow each other.")


def column_or_word(schema: Schema, name: str) -> Column:
    for source in schema.text_columns if name not in schema.positions else ():
        if pattern := Pattern.parse(source, str(name)):
            return Column.of_pattern(source, pattern)
    return column_named(schema, name)


def with_offered_words(sample: Sample) -> Sample:
    """With a column for each of the words that tell most."""
    if not sample.schema.text_columns:
        return sample
    words = chosen_columns(sample, _OFFERED, filled_to=_OFFERED)
    return replace(sample, table=sample.table.under(sample.schema.with_derived(words)))


def column_alone(sample: Sample, column: Column) -> Sample:
    """One column or word of these rows, as a table of their own, so that the rest cost nothing."""
    table = sample.table
    if column.pattern is not None:
        counts = table.texts[str(column.source)].counts([column.pattern])
        values = (counts.toarray()[sample.rows, 0] > 0).astype(np.float64)
    else:
        values = sample.column(index := table.schema.positions[column.name])
        column = table.schema.columns[index]
    own = Table(
        replace(table.schema, columns=(column,), left_out=()),
        values[:, None],
        sample.labels,
        None if table.weights is None else sample.weights,
        weight_kind=table.weight_kind,
    )
    return Sample(own, own.all_rows, sample.weights)
