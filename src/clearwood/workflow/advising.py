"""Whether a card would be clearly better than the tree that ``fit`` gives by default.

The tree's estimate has its predictions of held-out rows already, so this takes one card, or up to
three where the card leads. The card learns from fewer rows than the trees did, which errs on the
side of saying nothing.
"""

from dataclasses import replace

import numpy as np

from clearwood.data.sample import Sample
from clearwood.errors import gathering_warnings, in_spelling
from clearwood.evaluation import Evaluation
from clearwood.learners.auto.judge import Judge, thinned
from clearwood.learners.learner import generator, learn
from clearwood.metrics import Predictions
from clearwood.models.choice import scores_text
from clearwood.workflow.learners import make_candidate
from clearwood.workflow.options import LearnOptions
from clearwood.workflow.training import TrainingData

_MATTERS = 1.0  # in margins: 0.01 of AUC, or 2 points of accuracy
_LEAST_ROOM = 3.0  # in margins: a tree that is nearer to perfect is not worth a card's time
_CARDS, _MOST_ROWS = 3, 8_000


def card_advice(training: TrainingData, options: LearnOptions, tree: Evaluation) -> str | None:
    """None too where the options shape the tree or its decisions, and so have chosen it."""
    shaping = options.max_leaves, options.min_leaf, options.balance, options.threshold
    if options.settings or any(each is not None for each in shaping) or tree.baseline is None:
        return None
    sample, tested = training.sample, tree.tested
    judge = Judge.usual(sample.n_classes, tree.scoring)
    certain = np.eye(sample.n_classes)[tested.actual]
    perfect = replace(tested, predicted=tested.actual, probabilities=certain)
    if tree.scoring.costs is None and judge.advantage(perfect, tested)[0] < _LEAST_ROOM:
        return None

    learner = make_candidate("scorecard", options, training.schema).learner
    rng, scored = generator(options.seed), np.zeros(len(tested), bool)
    predicted, probabilities = tested.predicted.copy(), tested.probabilities.copy()
    # The last folds come first. In order of time they are the only ones that no row follows.
    parts = np.array_split(np.unique(tested.folds)[::-1], _CARDS)
    for folds in parts[: 1 if training.time is not None else None]:
        held = np.isin(tested.folds, folds)
        if not held.any() or not len(rest := _without(sample, tested.take(held))):
            break
        with gathering_warnings():
            model = learn(learner, thinned(rest, _MOST_ROWS, rng), rng)
        probabilities[held], predicted[held] = model.classify(sample.table, tested.rows[held])
        scored |= held
        card = replace(tested, predicted=predicted, probabilities=probabilities).take(scored)
        own, guess = tested.take(scored), tree.baseline.tested.take(scored)
        if (lead := judge.advantage(card, own)[0]) <= 0:
            break
        if lead > _MATTERS and all(judge.clearly_beats(card, other) for other in (own, guess)):
            return _advice(judge, card, own)
    return None


def _without(sample: Sample, held: Predictions) -> Sample:
    """Only some of the cases that a row counts may have been held out."""
    weights = np.bincount(held.rows, held.weights, len(sample.table))[sample.rows]
    return sample.reweighted(
        (weights == 0) * sample.weights if held.cases is None else sample.weights - weights
    )


def _advice(judge: Judge, card: Predictions, tree: Predictions) -> str:
    scores = scores_text(judge.scores(card), judge.scores(tree))
    auto = in_spelling("learner='auto'", "--learner auto")
    return (
        "A scorecard would be clearly better than this tree: on the same "
        f"{card.unit_cases.sum():,.0f} held-out rows it had {scores}. For the best model that fits "
        f"on a page, give {auto}."
    )
