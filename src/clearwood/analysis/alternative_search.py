"""The search for readable models that rank almost as well as another, with a smaller gap.

It tries the model's own learner and a card: without the columns that stand in for the group, and
on rows that are weighted to even the groups' event rates out. No model reads the group.

References
----------
Kamiran and Calders (2012). Data preprocessing techniques for classification without
discrimination. Knowledge and Information Systems 33.
"""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from clearwood.arrays import Array, Bools, Floats
from clearwood.data.inner import inner_folds
from clearwood.data.sample import Sample, spread
from clearwood.data.table import Table
from clearwood.errors import ClearwoodError, ClearwoodWarning
from clearwood.evaluation.datasets import Dataset
from clearwood.evaluation.wording import joined
from clearwood.learners.catalog import build, settings_of
from clearwood.learners.imbalance.policy import short_number, threshold_ranges
from clearwood.learners.learner import Learner, generator, learn, unwrapped
from clearwood.metrics import Predictions
from clearwood.metrics.risk import class_auc
from clearwood.models.decision import Decision
from clearwood.models.model import Model
from clearwood.models.text import name_text
from clearwood.parallel import run_jobs

READABLE = {"scorecard": "card", "tree": "tree", "rules": "rules", "additive": "additive model"}
_KEPT_SETTINGS = "monotone", "special_values", "unknown"  # an alternative obeys these too
_STRENGTHS = 0.5, 1.0, 1.5, 2.0, 3.0  # 1 evens the groups' event rates out, and more overshoots
_MOST_DROPPED, _SHORT_CARD = 4, 12
_FOLDS, _FEW_ROWS, _MOST_ROWS = 3, 6_000, 30_000  # on more than a few rows, one fold will do
# Ties can keep a model from accepting the very share that is asked. It may not win by that.
_MOST_ABOVE, _MOST_BELOW = 0.01, 0.05


@dataclass(frozen=True, eq=False)
class Recipe:
    """One way to fit a model."""

    noun: str
    learner: Learner
    dropped: tuple[str, ...] = ()
    strength: float = 0.0
    table: Table | None = (
        None  # the same rows with the groups' column, for an original that needs it
    )

    @property
    def name(self) -> str:
        without = f" without {joined([*map(name_text, self.dropped)])}" if self.dropped else ""
        return self.noun + without + f", reweighted by {self.strength:g}" * bool(self.strength)


@dataclass(frozen=True, eq=False)
class Search:
    """What every fit of a search shares."""

    groups: Array  # by row of the table
    standards: Bools  # by group: whether it is large enough to be compared
    positive: int
    seed: Any

    def fit(self, recipe: Recipe, sample: Sample) -> Model:
        if recipe.dropped:
            table = Dataset(sample.table, None).without(list(recipe.dropped)).table
            sample = replace(sample, table=table)
        if recipe.strength:
            sample = sample.reweighted(sample.weights * self._factors(sample, recipe.strength))
        return learn(recipe.learner, sample, generator(self.seed))

    def _factors(self, sample: Sample, strength: float) -> Floats:
        """They move each group's log odds of the event towards those of all, and keep its size."""
        groups, events = self.groups[sample.rows], sample.labels == self.positive
        overall, count = np.average(events, weights=sample.weights), len(self.standards)
        sizes, seen = (np.bincount(groups, sample.weights * x, count) for x in (1, events))
        rates = (seen + overall) / (sizes + 1)
        aims = expit(logit(rates) + strength * self.standards * (logit(overall) - logit(rates)))
        factors = np.array([(1 - aims) / (1 - rates), aims / rates])
        return np.asarray(factors[events.astype(np.intp), groups])

    def shares(self, sample: Sample, favoured: Array) -> Floats:
        """By group, the share of its weight that is favoured."""
        groups, count = self.groups[sample.rows], len(self.standards)
        sizes, own = (np.bincount(groups, sample.weights * x, count) for x in (1, favoured))
        return np.asarray(own / np.where(sizes > 0, sizes, np.nan))

    def lowest_ratio(self, shares: Floats) -> Any:
        """The least favoured group's share over the most favoured's. The last axis is by group."""
        compared = shares[..., self.standards]
        return np.fmin.reduce(compared, axis=-1) / np.fmax.reduce(compared, axis=-1).clip(1e-12)

    def judged(self, model: Model, held: Sample, accept: float) -> Floats:
        """Its AUC; then each group's share, when it accepts that of all, and ties in proportion."""
        probabilities, predicted = model.classify(held.table, held.rows)
        tested = Predictions.of(held.labels, predicted, probabilities, held.weights)
        _, events, others, places = tested.tally(self.positive)
        tied = events + others
        favoured = ((accept * tied.sum() - (tied.cumsum() - tied)) / tied).clip(0, 1)
        return np.asarray(
            np.r_[class_auc(tested, self.positive), self.shares(held, favoured[places])]
        )

    def trials(
        self, recipes: Sequence[Recipe], sample: Sample, accept: float, n_jobs: int | None
    ) -> pd.DataFrame:
        """Each recipe's ``auc`` and ``impact_ratio`` on inner folds; NaN if it cannot be fitted."""
        kept = np.zeros(len(sample))
        kept[spread(len(sample), _MOST_ROWS)] = 1
        folds = inner_folds(sample.reweighted(sample.weights * kept), _FOLDS, generator(self.seed))
        shared = list(islice(folds, _FOLDS if len(sample) <= _FEW_ROWS else 1)), accept
        with warnings.catch_warnings(action="ignore", category=ClearwoodWarning):
            figures = run_jobs(self._trial, shared, recipes, label="Searching", n_jobs=n_jobs)
        names = pd.Index([recipe.name for recipe in recipes], name="model")
        return pd.DataFrame(figures, names, ["auc", "impact_ratio"])

    def _trial(self, shared: tuple[list[tuple[Sample, Sample]], float], recipe: Recipe) -> Any:
        folds, accept = shared
        if table := recipe.table:
            folds = [(replace(own, table=table), replace(held, table=table)) for own, held in folds]
        try:
            figures = [self.judged(self.fit(recipe, own), held, accept) for own, held in folds]
        except ClearwoodError:  # a setting needs a column that was dropped
            figures = []
        means = pd.DataFrame(figures, columns=range(1 + len(self.standards)), dtype=float).mean()
        return means[0], self.lowest_ratio(means.to_numpy()[1:])

    def accepting(
        self, model: Model, held: Sample, accept: float, most_above: float = _MOST_ABOVE
    ) -> tuple[Model, bool]:
        """With the threshold that accepts that share of these rows, and whether ties allow it."""
        risks = model.probabilities(held.table, held.rows)[:, self.positive]
        low, high = threshold_ranges(risks)
        order = np.argsort(risks)
        below = np.r_[0, held.weights[order].cumsum()] / held.weights.sum()
        excess = below[np.searchsorted(risks[order], (low + high) / 2)] - accept
        best = np.argmin(np.abs(excess) + (excess > most_above))
        threshold = short_number(low[best], high[best])
        decision = Decision(model.decision.costs, self.positive, threshold)
        return replace(model, decision=decision), bool(excess[best] >= -_MOST_BELOW)


def recipes(own: Learner | None, kind: str, positive: Any, proxies: list[str]) -> Iterator[Recipe]:
    """``own`` is the original's learner, whose model is of this kind."""
    inner = unwrapped(own) if own else None
    kept = {name: value for name in _KEPT_SETTINGS if (value := getattr(inner, name, None))}

    def built(name: str, **settings: Any) -> Learner:
        known = settings_of(name)
        return build(name, {k: v for k, v in (kept | settings).items() if k in known})

    bases = [Recipe(READABLE[kind], own)] if own and kind in READABLE else []
    if not bases or kind != "scorecard":
        yield (card := Recipe("card", built("scorecard", positive=positive)))
        bases.append(card)
    first = proxies[:_MOST_DROPPED]
    drops = [*((name,) for name in first), *(tuple(first[:n]) for n in range(2, len(first) + 1))]
    drops += [tuple(proxies)] * (len(proxies) > len(first))
    for base in bases:
        yield from (replace(base, dropped=columns) for columns in drops)
        yield from (replace(base, strength=strength) for strength in _STRENGTHS)
        yield from (replace(base, dropped=columns, strength=1.0) for columns in drops[:1])
    short = built("scorecard", positive=positive, max_lines=_SHORT_CARD)
    others = [Recipe("short card", short)]
    if kind != "tree" and not kept.get("monotone"):  # whose peaks a tree cannot keep to
        others.append(Recipe("tree", built("compact", positive=positive)))
    for other in others:
        yield from (replace(other, dropped=columns) for columns in [(), *drops[:1]])
