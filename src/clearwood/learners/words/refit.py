"""An additive model with free text, after an edit: its terms are fitted, and then its words."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from clearwood.data.free_text.patterns import Pattern
from clearwood.data.sample import Sample
from clearwood.errors import ClearwoodError
from clearwood.learners.additive.fitting import constant_scores
from clearwood.learners.scorecard.changes import class_weighted
from clearwood.learners.words.lexicons import with_word_scores, with_words_refitted
from clearwood.models.additive.model import Additive


def refitted_with_words(
    model: Additive,
    sample: Sample,
    add: Sequence[str],
    drop: Sequence[str],
    bins: Mapping[Any, Any] | None,
    refit: Callable[..., Additive],
) -> Additive:
    """``add`` and ``drop`` name any columns, words' too. ``refit`` is for a model with no text."""
    schema = model.schema
    of_text = {*schema.text_columns, *schema.names[schema.given :]}
    table = sample.table.conform(sample.schema.as_given())
    sample, bare = replace(sample, table=table), model.with_schema(schema.as_given())
    added, dropped = ([name for name in names if name not in of_text] for names in (add, drop))
    weighted = class_weighted(model, sample)
    used = {schema.names[at] for at in np.flatnonzero(bare.used_columns)}
    if added or bins or used != set(dropped):
        plain = replace(sample, table=replace(table, texts={}))
        bare = refit(bare, plain, add=added, drop=dropped)
    else:
        totals = weighted.class_totals
        start = constant_scores(totals, model.risk_class)
        bare = replace(bare, terms=(), intercept=start, rows=len(sample), class_totals=totals)
    patterns = _patterns(model, weighted, add, drop)
    if not (bare.terms or any(patterns.values())):
        raise ClearwoodError("That would leave no column and no word. Keep one, or add another.")
    return with_words_refitted(bare, weighted, patterns)


def _patterns(
    model: Additive, sample: Sample, add: Sequence[str], drop: Sequence[str]
) -> dict[str, list[Pattern]]:
    """By column of free text, those that the model is to have."""
    schema = model.schema
    kept = {name: list(lexicon.patterns) for name, lexicon in schema.lexicons.items()}
    for name in (*drop, *add):
        column = schema.columns[schema.positions[name]]
        if (source := column.source or name) not in schema.text_columns:
            continue
        own, pattern = kept.setdefault(source, []), column.pattern
        if (name in drop) != (pattern in own if pattern else bool(own)):
            setting, state = ("drop", "does not use") if name in drop else ("add", "uses already")
            raise ClearwoodError(f"{setting} names {name!r}, which the model {state}. Take it out.")
        if name in drop:
            kept[source] = [each for each in own if pattern not in (None, each)]
        elif pattern is None:
            bare = model.with_schema(schema.as_given())
            found = with_word_scores(bare, sample, np.random.default_rng(0)).schema.lexicons
            if source not in found:
                raise ClearwoodError(
                    f"The words of {name!r} tell nothing beside the other columns."
                )
            own += found[source].patterns
        elif sample.table.texts[source].counts([pattern])[sample.rows].nnz:
            own.append(pattern)
        else:
            raise ClearwoodError(f"In no row is it true that {name}. Check the spelling.")
    return kept
