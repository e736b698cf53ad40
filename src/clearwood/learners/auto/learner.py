"""Try each kind of readable model on held-out rows, and fit the best to all of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from clearwood.data.inner import inner_folds
from clearwood.data.sample import Sample
from clearwood.data.schema import Label
from clearwood.errors import ClearwoodError
from clearwood.learners.additive.specials import SpecialValues
from clearwood.learners.auto.trials import Trials, lead
from clearwood.learners.compact.learner import Compact, Draft
from clearwood.learners.ensembles.forest import Forest
from clearwood.learners.learner import Learner, learn
from clearwood.learners.monotone import Monotone, positive_class
from clearwood.learners.scorecard.learner import ScorecardLearner
from clearwood.learners.settings import check_choice, check_number, check_whole
from clearwood.metrics import METRICS, Metric, Predictions, Scoring
from clearwood.models.choice import BLACK_BOX, GUESSING, Choice
from clearwood.models.model import Model
from clearwood.models.unknown import Unknown

TREE, CARD = "compact", "scorecard"
_FOLDS = 3
_FEWEST_CASES = 30  # with fewer, held-out rows cannot tell learners apart
_LEVEL = 0.25  # of a metric's margin: a model that trails by less is level with the best
_FOREST = Forest(n_estimators=32)


@dataclass(frozen=True, kw_only=True)
class Auto:
    delegates: ClassVar = True  # each candidate pools levels and chooses words from its own rows

    max_size: int = 40
    metric: str | None = None
    min_samples_leaf: float = 1
    monotone: Monotone = None
    positive: Label = None
    unknown: Unknown = "average"
    special_values: SpecialValues = None
    bins: Mapping[Any, Sequence[Any]] | None = None
    max_columns: int | None = None
    max_points: int | None = None
    n_jobs: int | None = None

    def __post_init__(self) -> None:
        check_whole("max_size", self.max_size, 1)
        check_choice(
            "metric", self.metric, [None, *(m.name for m in METRICS.values() if m.decides)]
        )
        check_number("min_samples_leaf", self.min_samples_leaf, 0, above=True)
        self._card(self.positive)  # which checks the other settings

    def fit(self, sample: Sample, rng: np.random.Generator) -> Model:
        has_positive = sample.n_classes == 2 or self.positive is not None
        positive = positive_class(sample, self.positive) if has_positive else None
        metric, shown = self._metrics(sample)
        learners, barred = self._candidates(sample)
        trials, chosen = Trials(Scoring(positive, sample.costs)), next(iter(learners))
        own = rng.spawn(1)[0]  # so that the chosen learner gives the model that it would alone
        drafts = {name: _drafted(each) for name, each in learners.items()} | {BLACK_BOX: _FOREST}
        if sample.cases.sum() >= _FEWEST_CASES and np.count_nonzero(sample.class_totals) > 1:
            for fold in inner_folds(sample, _FOLDS, own):
                trials.add(drafts, fold, int(own.integers(2**63)), self.n_jobs)
                chosen, is_clear = _best(trials, list(learners), metric)
                if is_clear:
                    break
        model = learn(learners[chosen], sample, rng)
        choice = _choice(trials, sample, chosen, metric, shown, barred)
        named = model.named_positive if self.positive is None else positive
        notes = (*choice.sentences(), *model.notes)
        return replace(model, choice=choice, notes=notes, named_positive=named)

    def _metrics(self, sample: Sample) -> tuple[Metric, Metric]:
        """The one to choose by, and the one to quote."""
        if self.metric == "cost" and sample.costs is None:
            raise ClearwoodError("metric is 'cost', but there are no costs. Give them too.")
        if self.metric is not None or sample.costs is not None:
            return METRICS[self.metric or "cost"], METRICS[self.metric or "cost"]
        return METRICS["brier"], METRICS["auc" if sample.n_classes == 2 else "accuracy"]

    def _candidates(self, sample: Sample) -> tuple[dict[str, Learner], dict[str, str]]:
        """The learners that obey the settings and, for the others, a setting that they do not."""
        directions = self.monotone.values() if isinstance(self.monotone, Mapping) else ()
        only_card = {
            "bins": bool(self.bins),
            "special_values": self.special_values is not None and len(self.special_values) > 0,
            "max_columns": self.max_columns is not None,
            "max_points": self.max_points is not None,
            "monotone": bool({"peak", "valley"} & set(directions)),
        }
        # Given a positive class among several, a card no longer tells the others apart.
        of_one_class = sample.n_classes == 2 or self.monotone or self.max_points
        card = self._card(self.positive if of_one_class else None)
        if setting := next((name for name, given in only_card.items() if given), None):
            return {CARD: card}, {TREE: setting}
        tree = Compact(
            max_leaf_nodes=self.max_size,
            min_samples_leaf=self.min_samples_leaf,
            monotone=self.monotone,
            positive=self.positive,
            unknown=self.unknown,
        )
        if self.monotone and sample.n_classes > 2 and self.positive is None:
            return {TREE: tree}, {CARD: "monotone"}
        return {TREE: tree, CARD: card}, {}

    def _card(self, positive: Label) -> ScorecardLearner:
        return ScorecardLearner(
            max_lines=self.max_size,
            max_columns=self.max_columns,
            min_samples_bin=None if self.min_samples_leaf == 1 else self.min_samples_leaf,
            bins=self.bins,
            special_values=self.special_values,
            unknown=self.unknown,
            monotone=self.monotone,
            positive=positive,
            max_points=self.max_points,
            n_jobs=self.n_jobs,
        )


def _drafted(learner: Learner) -> Learner:
    return Draft(**vars(learner)) if isinstance(learner, Compact) else learner


def _best(trials: Trials, names: Sequence[str], metric: Metric) -> tuple[str, bool]:
    """The smallest that is level with the best, and whether the others trail it clearly."""
    scoring = trials.scoring
    tested = {name: trials.predictions(trials.probabilities(name)) for name in names}
    scores = {name: metric.sign * metric.score(tested[name], scoring) for name in names}
    best = max(names, key=scores.__getitem__)
    margin = _LEVEL * metric.margin_behind(tested[best], scoring)
    level = [name for name in names if not scores[name] < scores[best] - margin]
    chosen = min(level, key=lambda name: max(trials.size(name), 1))
    others = (tested[name] for name in names if name != chosen)
    return chosen, all(lead(tested[chosen], each, metric, scoring)[1] > 0 for each in others)


def _choice(
    trials: Trials,
    sample: Sample,
    chosen: str,
    metric: Metric,
    shown: Metric,
    barred: Mapping[str, str],
) -> Choice:
    if not trials.held:
        return Choice(chosen, metric.name, shown.name, 0, {}, {}, barred)
    given = {name: trials.probabilities(name) for name in trials.results}
    given[BLACK_BOX] = (given[BLACK_BOX] + given[chosen]) / 2
    shares = sample.class_totals / sample.class_totals.sum()
    given[GUESSING] = np.tile(shares, (len(given[chosen]), 1))
    tested: dict[str, Predictions] = {name: trials.predictions(p) for name, p in given.items()}
    scoring, metrics = trials.scoring, (metric, shown)
    scores = {name: {m.name: m.score(p, scoring) for m in metrics} for name, p in tested.items()}
    leads = {
        name: {m.name: lead(tested[chosen], other, m, scoring) for m in metrics}
        for name, other in tested.items()
        if name != chosen
    }
    rows = round(float(tested[chosen].unit_cases.sum()))
    return Choice(chosen, metric.name, shown.name, rows, scores, leads, barred)
