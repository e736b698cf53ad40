"""Learning a model from a teacher's probabilities, in place of the outcomes.

A row stands once for each class, weighted by the teacher's probability of it. Probabilities vary
far less than outcomes would, so they are more evidence. As in quasi-likelihood, a row counts
1 / dispersion times: the dispersion is how far the teacher is from a first card on held-out rows,
as a share of how far outcomes would be. A smooth teacher is then followed closely, and one that has
learned its rows by heart is treated as no better than the outcomes.

References
----------
Papke, L. E. and Wooldridge, J. M. (1996). Econometric methods for fractional response variables.
    Journal of Applied Econometrics 11.
Tan, S., Caruana, R., Hooker, G. and Lou, Y. (2018). Distill-and-Compare. AIES.
"""

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from clearwood.arrays import Floats
from clearwood.data.sample import Sample
from clearwood.data.table import Table
from clearwood.evaluation.candidates import with_inner
from clearwood.evaluation.folds import held_out
from clearwood.kernels.routing import sum_upwards
from clearwood.learners.additive.learner import AdditiveLearner
from clearwood.learners.auto.learner import Auto
from clearwood.learners.compact.learner import Compact
from clearwood.learners.learner import Learner, learn, pooled_for, unwrapped
from clearwood.learners.scorecard.learner import ScorecardLearner
from clearwood.models.binned.model import BinnedModel
from clearwood.models.impurity import gini
from clearwood.models.model import Model
from clearwood.models.scorecard.model import Scorecard
from clearwood.models.tree.model import Tree

_TAUGHT = Compact, ScorecardLearner, AdditiveLearner
_MOST_EVIDENCE = 500.0  # rows of outcomes that one row of probabilities can be worth
# With more evidence the card comes closer, which shows yet more; with little, it would not.
_ROUNDS, _LITTLE_EVIDENCE = 2, 10.0
_LEAST_GAIN = 0.001  # of all that a tree explains, for each leaf
_PAGE = 40  # leaves
_HELD_OUT, _FEWEST_ROWS = 0.25, 20
_NEGLIGIBLE = 0.01  # of a class's mean probability; with many classes, most are below it


@dataclass(frozen=True, eq=False)
class Teaching:
    """A teacher's probabilities for every row of a table, whose labels are its decisions."""

    table: Table
    probabilities: Floats

    def copy(self, learner: Learner, sample: Sample, rng: np.random.Generator) -> Model:
        """The textbook's learners need one class for each row, and so learn the decisions."""
        learners, evidence = _taught_learners(learner, sample), 1.0
        if not learners:
            return learn(learner, sample, rng)
        if len(sample) >= _FEWEST_ROWS:
            held = held_out(sample.labels, None, _HELD_OUT, rng)
            training, tested = (sample.reweighted(sample.weights * x) for x in (~held, held))
            with warnings.catch_warnings(action="ignore"):  # the last fit gives them again
                for _ in range(_ROUNDS):
                    card = self._fitted(ScorecardLearner(), training, evidence, rng)
                    evidence = self._evidence(card, tested)
                    if evidence < _LITTLE_EVIDENCE:
                        break
                if len(learners) > 1:
                    models = (self._fitted(each, training, evidence, rng) for each in learners)
                    learners = [learners[np.argmin([self._error(x, tested) for x in models])]]
        return self._fitted(learners[-1], sample, evidence, rng)

    def soft(self, sample: Sample) -> Sample:
        """Each row once for each class that the teacher finds possible."""
        shares = self.probabilities[sample.rows]
        places, labels = np.nonzero(shares > _NEGLIGIBLE * shares.mean(axis=0))
        parts = shares[places, labels]
        parts /= np.bincount(places, parts)[places]
        table = replace(
            self.table.take(sample.rows[places]),
            labels=labels.astype(np.int32),
            weights=parts * sample.cases[places],
            weight_kind="counts",
        )
        return Sample.of(table).reweighted(parts * sample.weights[places])

    def _error(self, model: Model, sample: Sample) -> float:
        apart = model.probabilities(self.table, sample.rows) - self.probabilities[sample.rows]
        return float(sample.weights @ (apart**2).sum(axis=1))

    def _evidence(self, model: Model, sample: Sample) -> float:
        """1 / the dispersion. Outcomes would be as far off as the teacher, and vary too."""
        error, shares = self._error(model, sample), self.probabilities[sample.rows]
        variance = float(sample.weights @ (shares * (1 - shares)).sum(axis=1))
        return min(1 + variance / max(error, 1e-300), _MOST_EVIDENCE)

    def _fitted(
        self, learner: Learner, sample: Sample, evidence: float, rng: np.random.Generator
    ) -> Model:
        # Rare levels are pooled first, or the added evidence would make each look common.
        soft = pooled_for(learner, self.soft(sample).narrowed())
        assert soft.table.weights is not None
        table = replace(soft.table, weights=evidence * soft.table.weights)
        model = learn(learner, replace(soft, table=table, weights=evidence * soft.weights), rng)
        model = _with_real_counts(model, sample, evidence)
        return _pruned(model) if isinstance(model, Tree) and model.monotone is None else model


class _CopyingTree(Compact):
    has_soft_labels = True


def _taught_learners(learner: Learner, sample: Sample) -> list[Learner]:
    """The learner, or those that it chooses among, set to follow probabilities."""
    inner = unwrapped(learner)
    choices = inner.candidates(sample)[0].values() if isinstance(inner, Auto) else [inner]
    learners = []
    for each in (each for each in choices if isinstance(each, _TAUGHT)):
        settings: dict[str, Any] = {}
        if isinstance(each, Compact):
            each = _CopyingTree(**vars(each))
            settings["max_leaf_nodes"] = each.max_leaf_nodes or _PAGE
            settings["objective"] = "risk" if each.objective == "auto" else each.objective
        for name in "min_samples_leaf", "min_samples_bin":
            if (least := getattr(each, name, None) or 0) > 1:  # as a share, it holds for real rows
                settings[name] = min(least / sample.cases.sum(), 0.99)
        learners.append(with_inner(learner, replace(each, **settings)))
    return learners


def _pruned(tree: Tree) -> Tree:
    """With so much evidence, any difference beats chance. A leaf must also be worth reading."""
    impurity = tree.weights * gini(tree.counts)
    below = (impurity * tree.is_leaf)[:, None]
    sum_upwards(tree.nodes, below)
    gains = impurity - below[:, 0]
    return tree.pruned(gains < _LEAST_GAIN * gains[0] * (np.array(tree.leaves_below) - 1))


def _with_real_counts(model: Model, sample: Sample, evidence: float) -> Model:
    """Each row counts once again, shared among the classes as the teacher expects."""
    schema = model.schema
    words = {name: replace(x, weights=x.weights / evidence) for name, x in schema.lexicons.items()}
    derived = (
        replace(column, lexicon=words[column.source]) if column.source in words else column
        for column in schema.columns[schema.given :]
    )
    read = sample.schema.weight_kind
    model = replace(model, schema=replace(schema.with_derived(derived), weight_kind=read))
    if isinstance(model, Tree):
        counts, rows = model.counts / evidence, model.tally(sample)[1]
        return replace(model, counts=counts, rows=rows, smoothed=model.learned_shares)
    assert isinstance(model, BinnedModel)
    terms = tuple(replace(term, weights=term.weights / evidence) for term in model.terms)
    totals = model.class_totals / evidence
    model = replace(model, terms=terms, class_totals=totals, rows=len(sample))
    if not isinstance(model, Scorecard):
        return model
    pairs = None if model.pair_weights is None else model.pair_weights / evidence
    return replace(model, pair_weights=pairs, odds_intervals=())  # no outcome vouches for them
