"""Whether a card would be clearly better than the tree that ``fit`` gives by default.

The tree's estimate has its predictions of held-out rows already, so this takes one card, or up to
three where the card leads. The card learns from fewer rows than the trees did, which errs on the
side of saying nothing.
"""

import math
from dataclasses import replace

import numpy as np

from clearwood.arrays import Array, Floats, Ints
from clearwood.data.inner import fingerprints
from clearwood.data.sample import Sample, spread
from clearwood.data.table import Table
from clearwood.errors import gathering_warnings, in_spelling
from clearwood.evaluation import Evaluation
from clearwood.evaluation.candidates import with_inner
from clearwood.learners.auto.judge import Judge
from clearwood.learners.learner import Learner, generator, learn, unwrapped
from clearwood.metrics import METRICS, Predictions
from clearwood.metrics.intervals import Z
from clearwood.models.choice import CARD, scores_text
from clearwood.models.decision import Decision
from clearwood.workflow.learners import make_candidate
from clearwood.workflow.options import LearnOptions
from clearwood.workflow.training import TrainingData

_MATTERS = 1.0  # in margins: 0.01 of AUC, or 2 points of accuracy
_LEAST_ROOM = 3.0  # in margins: a tree that is nearer to the best possible is not worth a card
_CARDS = 3
_MOST_TRAINED, _MOST_TESTED = 8_000, 20_000  # rows


def card_advice(training: TrainingData, options: LearnOptions, tree: Evaluation) -> str | None:
    """None too where the options shape the tree or its decisions, and so have chosen it."""
    shaping = options.max_leaves, options.min_leaf, options.balance, options.threshold
    if options.settings or any(each is not None for each in shaping) or tree.baseline is None:
        return None
    sample, judge = training.sample, Judge.usual(training.sample.n_classes, tree.scoring)
    some, factors = _some(tree.tested.actual, _MOST_TESTED)
    tested, guessed = (
        replace(each.tested.take(some), weights=each.tested.weights[some] * factors)
        for each in (tree, tree.baseline)
    )
    rows = sample.table.take(tested.rows)
    if _room(rows, tested, judge) < _LEAST_ROOM or (learner := _card(sample, options)) is None:
        return None

    rng, scored = generator(options.seed), np.zeros(len(tested), bool)
    predicted, probabilities = tested.predicted.copy(), tested.probabilities.copy()
    # The last folds come first. In order of time they are the only ones that no row follows.
    parts = np.array_split(np.unique(tested.folds)[::-1], _CARDS)
    parts = [part for part in parts[: 1 if training.time is not None else None] if len(part)]
    for look, folds in enumerate(parts, 1):
        held = np.isin(tested.folds, folds)
        if not held.any() or not len(rest := _outside(sample, tree.tested, folds)):
            break
        with gathering_warnings():
            model = learn(learner, rest, rng)
        probabilities[held], predicted[held] = model.classify(rows, rows.all_rows[held])
        scored |= held
        card = replace(tested, predicted=predicted, probabilities=probabilities).take(scored)
        own, guess = tested.take(scored), guessed.take(scored)
        if (lead := judge.advantage(card, own)[0]) <= 0:
            break
        z = Z * math.sqrt(len(parts) / look)  # to stop early takes more (O'Brien and Fleming)
        if lead > _MATTERS and _is_clearly_better(judge, card, own, guess, z):
            return _advice(judge, card, own)
    return None


def _some(labels: Ints, most: int) -> tuple[Array, Floats]:
    """The positions of about so many entries, and how many entries each stands for.

    Half of the room is shared equally among the classes, so that a rare one keeps its entries.
    """
    factors, counts = np.full(len(labels), float(len(labels) <= most)), np.bincount(labels)
    for code in np.flatnonzero(counts) if len(labels) > most else ():
        room = most * (counts[code] / len(labels) + 1 / np.count_nonzero(counts)) / 2
        kept = np.flatnonzero(labels == code)[spread(counts[code], int(room))]
        factors[kept] = counts[code] / len(kept)
    return (some := np.flatnonzero(factors)), factors[some] / factors[some].mean()


def _room(rows: Table, tree: Predictions, judge: Judge) -> float:
    """The most that any model could lead by: it would give equal rows their own shares of the
    classes. The trees' answers are averaged over equal rows too, as they differ by fold."""
    equal = np.unique(fingerprints(rows), return_inverse=True)[1]

    def averaged(probabilities: Floats) -> Predictions:
        sums = np.column_stack([np.bincount(equal, x * tree.weights) for x in probabilities.T])
        shares = (sums / sums.sum(axis=1, keepdims=True))[equal]
        decided = Decision(judge.scoring.costs).decide(rows.schema, shares)
        return replace(tree, predicted=decided, probabilities=shares)

    certain = np.eye(tree.n_classes)[tree.actual]
    return judge.advantage(averaged(certain), averaged(tree.probabilities))[0]


def _is_clearly_better(
    judge: Judge, card: Predictions, tree: Predictions, guess: Predictions, z: float
) -> bool:
    """A card ranks the rows within a leaf, and may do so well by luck. The log loss must agree."""
    lead, error = Judge([METRICS["log_loss"]], judge.scoring).advantage(card, tree)
    return lead > error and all(judge.clearly_beats(card, other, z) for other in (tree, guess))


def _card(sample: Sample, options: LearnOptions) -> Learner | None:
    """The one that auto would try, if the options allow it."""
    from clearwood.learners.auto.learner import Auto  # which most fits need not wait for

    wrapped = make_candidate("auto", options, sample.schema).learner
    auto = unwrapped(wrapped)
    assert isinstance(auto, Auto)
    card = auto.candidates(sample, draft=True)[0].get(CARD)
    return card and with_inner(wrapped, card)


def _outside(sample: Sample, tested: Predictions, folds: Array) -> Sample:
    """Enough of the rows that these folds did not test, in a table of their own."""
    held = np.isin(tested.folds, folds)
    weights = np.bincount(tested.rows, tested.weights * held, len(sample.table))[sample.rows]
    # Only some of the cases that a row counts may have been held out.
    left = (weights == 0) * sample.weights if tested.cases is None else sample.weights - weights
    if len(rest := sample.reweighted(left)) <= _MOST_TRAINED:
        return rest
    some, factors = _some(rest.labels, _MOST_TRAINED)
    table = sample.table.take(rest.rows[some])
    return Sample(table, table.all_rows, rest.weights[some] * factors)


def _advice(judge: Judge, card: Predictions, tree: Predictions) -> str:
    scores = scores_text(judge.scores(card), judge.scores(tree))
    count = len(card) if card.cases is None else card.unit_cases.sum()
    auto = in_spelling("learner='auto'", "--learner auto")
    return (
        f"A scorecard would be clearly better than this tree: on the same {count:,.0f} held-out "
        f"rows it had {scores}. For the best model that fits on a page, give {auto}."
    )
