"""What an edit cost or gained, measured on rows that it did not learn from.

The model before an edit has usually learned from the very rows that come with it, which would
flatter it. So for each fold both sides are fitted on the other rows: the model as it was, and the
model with the edit. The interval is that of the paired difference.
"""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from clearwood.arrays import Floats
from clearwood.data.inner import inner_folds
from clearwood.data.sample import Sample, spread
from clearwood.editing.cards import have_same_lines, relearned_card
from clearwood.editing.relearning import relearned_tree
from clearwood.editing.rows import GivenRows, has_learned_from
from clearwood.errors import ClearwoodError, gathering_warnings, warn
from clearwood.learners.learner import generator
from clearwood.metrics.intervals import FEW_CASES, REFIT_INFLATION, Z, variance
from clearwood.metrics.predictions import Predictions, Scoring
from clearwood.metrics.registry import METRICS, Metric
from clearwood.models.additive.model import Additive
from clearwood.models.effect import Effect
from clearwood.models.model import Model
from clearwood.models.scorecard.model import Scorecard
from clearwood.models.tree.model import Tree

Apply = Callable[[Model, GivenRows, Mapping[str, Any]], Model]

_LINES, _NODES = {"bins", "add", "drop", "monotone"}, {"prune", "split", "grow"}
_RANKING = {*_LINES, *_NODES, "points"}
_DECIDING = {"threshold", "costs", "decide"}
# These change neither the ranking nor anything else that the rows could judge.
_UNMEASURED = {"base_rate", "tiers", "reason_texts"}
_FOLDS, _MOST_TO_FOLD, _MOST_LEAVES_TO_FOLD = 5, 10_000, 500
# Beyond that, it learns from the fewest rows that are enough, and is tested on others.
_FEWEST_TO_LEARN, _FEWEST_OF_A_CLASS, _MOST_TO_TEST, _MOST_ROWS = 6_000, 300, 20_000, 32_000


def measured(
    model: Model, edited: Model, rows: GivenRows, arguments: Mapping[str, Any], apply: Apply
) -> Effect | None:
    """None where the edit came with no rows, or with rows that cannot judge it.

    ``apply`` makes the edit that led from ``model`` to ``edited``, on any model and rows.
    """
    if not rows.given or (name := _metric(edited, arguments)) is None:
        return None
    try:
        sample = rows.read("Measuring an edit", every_column="prune" in arguments)
    except ClearwoodError as error:  # the edit itself needed no rows
        warn(f"The edit was made, but not measured. {error}")
        return None
    is_seen = has_learned_from(model, sample)
    # A recount or a calibration on the rows of the fit has nothing to gain.
    tells = bool(arguments) and not ("calibrate" in arguments and _RANKING.isdisjoint(arguments))
    if is_seen and not (tells and isinstance(model, Tree | Scorecard | Additive)):
        return None
    arguments = {key: value for key, value in arguments.items() if key not in _UNMEASURED}
    refits = is_seen or not _LINES.isdisjoint(arguments)
    with gathering_warnings():
        folds = list(_tested(replace(model, profile=None), sample, arguments, apply, refits))
    if not folds:
        return None
    sides = range(len(folds[0][1]))
    after, *before = (_predictions([(held, each[at]) for held, each in folds]) for at in sides)
    return _effect(name, before, after, edited, refits)


def _metric(edited: Model, arguments: Collection[str]) -> str | None:
    """The one that shows what these edits change. With no arguments, the rows were recounted."""
    if not arguments or not _RANKING.isdisjoint(arguments):
        if len(edited.classes) == 2 or getattr(edited, "positive", None) is not None:
            return "auc"
        return "accuracy" if isinstance(edited, Tree) else "log_loss"
    if "calibrate" in arguments:
        return "log_loss"
    if not _DECIDING.isdisjoint(arguments):
        return "accuracy" if edited.decision.costs is None else "cost"
    return None


def _tested(
    model: Model, sample: Sample, arguments: Mapping[str, Any], apply: Apply, refits: bool
) -> Iterator[tuple[Sample, list[Model]]]:
    """Held-out rows, and what the other rows make of the model: with the edit, then without."""
    for training, held in _folds(model, sample, 2 if "grow" in arguments else _FOLDS):
        try:
            before, start = [model], model
            if refits and isinstance(model, Tree):
                before, start = relearned_tree(model, training, arguments, sample)
            elif refits and isinstance(model, Scorecard | Additive):
                before = [relearned_card(model, training)]
                start = before[0] if _LINES.isdisjoint(arguments) else model
                if "points" in arguments and not have_same_lines(start, model):
                    continue
            yield held, [apply(start, GivenRows.of_fold(model, training), arguments), *before]
        except ClearwoodError:  # such as a line that has no rows in this fold
            continue


def _folds(model: Model, sample: Sample, count: int) -> Iterable[tuple[Sample, Sample]]:
    """Rows to learn from and rows to test on. Many rows are divided once, to keep an edit quick."""
    is_tree = isinstance(model, Tree)
    if len(sample) <= _MOST_TO_FOLD and not (is_tree and model.size > _MOST_LEAVES_TO_FOLD):
        return inner_folds(sample, count, generator(0))
    if is_tree or sample.table.cases is not None:  # equal rows must stay together, or be shared
        return islice(inner_folds(_as_table(sample), 2, generator(0)), 1)
    rarest = np.bincount(sample.labels)[np.flatnonzero(sample.class_totals)].min() / len(sample)
    size = int(min(max(_FEWEST_TO_LEARN, _FEWEST_OF_A_CLASS / rarest), len(sample) / 2, _MOST_ROWS))
    learns = np.zeros(len(sample), bool)
    learns[spread(len(sample), size)] = True
    others = np.flatnonzero(~learns)
    parts = np.flatnonzero(learns), others[spread(len(others), max(size, _MOST_TO_TEST))]
    training, held = (
        replace(sample, rows=sample.rows[x], weights=sample.weights[x]) for x in parts
    )
    return [(_as_table(training), held)]


def _as_table(sample: Sample) -> Sample:
    """Its rows, or some of very many, as a table of their own, so that the others cost nothing."""
    table, chosen = sample.table, spread(len(sample), _MOST_ROWS)
    rows, weights = sample.rows[chosen], sample.weights[chosen]
    part = replace(
        table,
        values=table.values.T.take(rows, axis=1).T,
        texts={name: messages.take(rows) for name, messages in table.texts.items()},
        labels=sample.labels[chosen],
        weights=None if table.weights is None else weights,
    )
    return replace(sample, table=part, rows=part.all_rows, weights=weights)


def _predictions(folds: list[tuple[Sample, Model]]) -> Predictions:
    parts = [
        (held.labels, *model.classify(held.table, held.rows), held.weights, held.rows)
        for held, model in folds
    ]
    actual, probabilities, predicted, weights, rows = map(np.concatenate, zip(*parts, strict=True))
    counts = folds[0][0].table.cases is not None
    pooled = Predictions.of(actual, predicted, probabilities, weights, rows=rows, counts=counts)
    numbers = np.arange(len(folds), dtype=np.int32).repeat([len(held) for held, _ in folds])
    return replace(pooled, folds=numbers)


def _mean_over_folds(
    metric: Metric, predictions: Predictions, scoring: Scoring
) -> tuple[float, Floats]:
    """Its value and each row's influence. Pooling would rank rows by different models' scores."""
    value, terms = 0.0, []
    for fold in predictions.by_fold():
        share = float(fold.weights.sum() / predictions.weights.sum())
        value += share * metric.score(fold, scoring)
        terms.append(share * metric.influence(fold, scoring))
    return value, np.concatenate(terms)


def _effect(
    name: str, before: list[Predictions], after: Predictions, edited: Model, refitted: bool
) -> Effect | None:
    """Where two models stand for the one ``before``, the interval takes in those of both."""
    metric, positive = METRICS[name], getattr(edited, "positive", None)
    scoring = Scoring(
        edited.positive_class if positive is None else positive, edited.decision.costs
    )
    cases = after.class_cases
    own = cases[scoring.positive] if name == "auc" else cases.max()
    if min(own, cases.sum() - own) < FEW_CASES:
        return None
    new, new_terms = _mean_over_folds(metric, after, scoring)
    olds, old_terms = zip(*(_mean_over_folds(metric, x, scoring) for x in before), strict=True)
    halves = Z * np.sqrt([REFIT_INFLATION * variance(after, new_terms - x) for x in old_terms])
    changes = new - np.array(olds)
    low, high = float((changes - halves).min()), float((changes + halves).max())
    if not math.isfinite(low + high):
        return None
    return Effect(name, float(np.mean(olds)), new, low, high, round(cases.sum()), refitted)
