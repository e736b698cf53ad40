"""Scores for all the words of a text, which naive Bayes or an additive model adds to its own.

References
----------
- McCallum and Nigam (1998). A comparison of event models for naive Bayes text classification.
  AAAI Workshop on Learning for Text Categorization.
- Wang and Manning (2012). Baselines and bigrams. ACL, 90-94.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
from scipy.sparse import csr_array, hstack

from clearwood.arrays import Floats
from clearwood.data.free_text.patterns import Pattern
from clearwood.data.inner import inner_folds
from clearwood.data.lexicon import Lexicon
from clearwood.data.sample import Sample
from clearwood.data.schema import Column
from clearwood.learners.words.regression import Outcomes, Regression
from clearwood.learners.words.vocabulary import Vocabulary, as_evidence
from clearwood.models.additive.model import Additive
from clearwood.models.bayes.model import Bayes
from clearwood.models.bayes.terms import word_logs
from clearwood.models.impurity import entropy
from clearwood.models.softmax import softmax

_FOLDS, _LONG = 3, 20_000  # from so many rows, one of the folds is enough
_PENALTIES = 4.0 ** np.arange(4, -2, -1)
_MOST_PATTERNS = 5000
_LEAST_GAIN, _CLEAR_SHARE = 4.0, 0.2  # in held-out log likelihood; or as a share of the loss
_LEAST_FREEDOM = 0.05  # the prior variance of a pattern that tells nothing alone, against the mean
_ROUGHLY = 0.01  # of the loss: a fit that only informs a choice stops at a step that gains less


def with_word_counts(model: Bayes, sample: Sample) -> Bayes:
    """Multinomial. A rare word counts towards its class's total, and is then forgotten."""
    columns: list[Column] = []
    totals = sample.class_totals
    for name in sample.schema.text_columns:
        if not len(common := Vocabulary.of(sample, name, only_words=True)):
            continue
        split, by_class = sample.table.texts[name].words, _by_class(sample)
        every = split.counts[sample.rows].T @ by_class
        counts, size = common.counts.T @ by_class, int(every.any(axis=1).sum())
        sums = tuple(every.sum(axis=0).tolist())
        lexicon = Lexicon(common.patterns(), counts, counts, 0.0, True, size, sums)
        scores = word_logs(lexicon, model.alpha, totals)
        left = sample.weights @ entropy(softmax(common.counts @ scores + model.log_priors))
        information = max(float(entropy(totals) * totals.sum() - left), 0.0)
        columns += Column.of_lexicon(name, replace(lexicon, scores=scores, spread=information))
    return model.with_schema(model.schema.with_derived(columns))


def with_word_scores(model: Additive, sample: Sample, rng: np.random.Generator) -> Additive:
    """Ridge regression on every pattern, beside the model's terms, if held-out rows bear it out."""
    vocabularies = [Vocabulary.of(sample, name) for name in sample.schema.text_order]
    if not sum(map(len, vocabularies)) or np.count_nonzero(sample.class_totals) < 2:
        return model
    parts = [each.present for each in vocabularies]
    columns = hstack(parts, "csr") if len(parts) > 1 else parts[0]
    evidence = as_evidence(sample)
    outcomes = _outcomes(model, evidence)
    if (penalty := best_penalty(columns, outcomes, evidence, rng)) is None:
        return model
    regression = _regression(columns, outcomes, penalty)
    kept = np.arange(columns.shape[1])
    if len(kept) > _MOST_PATTERNS:
        coefficients = regression.solve(tolerance=_ROUGHLY * outcomes.loss)[1:]
        strengths = np.square(coefficients).sum(axis=1) * np.sqrt(columns.T @ sample.weights)
        kept = np.sort(np.argsort(-strengths.round(9), kind="stable")[:_MOST_PATTERNS])
        regression = Regression(columns[:, kept], outcomes, regression.penalties[kept])
    patterns = {}
    for each in vocabularies:
        patterns[each.source] = each.patterns(kept[(kept >= 0) & (kept < len(each))])
        kept = kept - len(each)
    return _with_fitted(model, sample, patterns, regression)


def with_words_refitted(
    model: Additive, sample: Sample, patterns: Mapping[str, Sequence[Pattern]]
) -> Additive:
    """A model that has no lexicon, with scores for just these patterns, by column of free text."""
    if not any(patterns.values()):
        return model
    parts = [sample.table.texts[name].counts(own)[sample.rows] for name, own in patterns.items()]
    columns, evidence = hstack(parts, "csr").sign().astype(np.float64), as_evidence(sample)
    outcomes = _outcomes(model, evidence)
    penalty = best_penalty(columns, outcomes, evidence, np.random.default_rng(0)) or _PENALTIES[0]
    return _with_fitted(model, sample, patterns, _regression(columns, outcomes, penalty))


def _with_fitted(
    model: Additive, sample: Sample, patterns: Mapping[str, Sequence[Pattern]], fit: Regression
) -> Additive:
    """``patterns`` are those of the regression's columns, in their order."""
    numbers, start, derived = fit.solve(), 0, list[Column]()
    for name, own in patterns.items():
        if not own:
            continue
        part = slice(start, start := start + len(own))
        present = fit.columns if len(own) == len(fit.penalties) else fit.columns[:, part]
        scores = present @ numbers[1:][part]
        centred = scores - np.average(scores, axis=0, weights=sample.weights)
        spread = float(np.average(np.abs(centred).mean(axis=1), weights=sample.weights))
        lexicon = Lexicon(tuple(own), numbers[1:][part], present.T @ _by_class(sample), spread)
        derived += Column.of_lexicon(name, lexicon)
    schema = model.schema.with_derived(derived)
    return replace(model, schema=schema, intercept=model.intercept + numbers[0])


def _outcomes(model: Additive, sample: Sample) -> Outcomes:
    totals = model.totals(sample.table.conform(model.schema), sample.rows)
    return replace(Outcomes.of(sample, model.risk_class), offsets=totals)


def _regression(columns: csr_array, outcomes: Outcomes, penalty: float) -> Regression:
    """A pattern is held less firmly the more it tells alone, as in Wang and Manning's NBSVM."""
    steps = (columns.T @ outcomes.residuals) / (columns.T @ outcomes.curvatures + 1)
    sizes = np.linalg.norm(steps, axis=1) + 1e-9
    return Regression(columns, outcomes, penalty / (sizes / sizes.mean() + _LEAST_FREEDOM))


def best_penalty(
    columns: csr_array, outcomes: Outcomes, sample: Sample, rng: np.random.Generator
) -> float | None:
    """By cross-validation, from the firmest down. None if no penalty beats having no words."""

    def rows_of(part: Sample) -> tuple[csr_array, Outcomes]:
        at = sample.rows.searchsorted(part.rows)
        return columns[at], replace(outcomes[at], weights=part.weights[:, None])

    pairs = islice(inner_folds(sample, _FOLDS, rng), _FOLDS if len(sample) < _LONG else 1)
    folds = [(rows_of(training), rows_of(held)) for training, held in pairs]
    starts: list[Floats | None] = [None] * len(folds)
    losses, without = list[float](), sum(held.loss for _, (_, held) in folds)
    for penalty in _PENALTIES:
        losses.append(0.0)
        for at, (training, (present, held)) in enumerate(folds):
            fit = _regression(*training, penalty)
            numbers = starts[at] = fit.solve(starts[at], _ROUGHLY * fit.outcomes.loss)
            losses[-1] += held.moved(present @ numbers[1:] + numbers[0]).loss
        if losses[-1] > min(losses):
            break
    is_better = min(losses) < without - min(_LEAST_GAIN, _CLEAR_SHARE * without)
    return float(_PENALTIES[np.argmin(losses)]) if is_better else None


def _by_class(sample: Sample) -> Floats:
    """Row x class: the weight."""
    return np.asarray(np.eye(sample.n_classes)[sample.labels] * sample.weights[:, None])
