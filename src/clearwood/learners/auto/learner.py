"""Try each kind of readable model on held-out rows, and fit the best to all of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from clearwood.data.sample import Sample
from clearwood.data.schema import Label
from clearwood.errors import ClearwoodError, option
from clearwood.learners.additive.specials import SpecialValues
from clearwood.learners.auto.holdout import holdout
from clearwood.learners.auto.judge import Judge
from clearwood.learners.auto.rules import GuardedRules
from clearwood.learners.auto.trial import Trial
from clearwood.learners.compact.learner import Compact
from clearwood.learners.compact.search import QUICK
from clearwood.learners.learner import Learner, pooled_for, with_words
from clearwood.learners.monotone import Monotone, positive_class
from clearwood.learners.scorecard.learner import ScorecardLearner
from clearwood.learners.settings import check_choice, check_number, check_whole
from clearwood.metrics import METRICS, Scoring
from clearwood.models.choice import CARD, RULES, TREE, Choice
from clearwood.models.model import Model
from clearwood.models.scorecard.model import Scorecard
from clearwood.models.unknown import Unknown

# Of what a leaf or line usually pays for being read. The page is the user's limit, but with
# nothing to pay it would be filled with steps that follow the teacher's noise.
_BREVITY = 0.3


class _Card(ScorecardLearner):
    brevity = _BREVITY

    def fit(self, sample: Sample, rng: np.random.Generator) -> Scorecard:
        try:
            return super().fit(sample, rng)
        except ClearwoodError as error:  # in the names of the settings that the user gave
            text = str(error).replace("max_lines", "max_size")
            raise ClearwoodError(text.replace("min_samples_bin", "min_samples_leaf")) from None


class _DraftCard(_Card):
    is_draft = True


class _Tree(Compact):
    brevity = _BREVITY


class _DraftTree(_Tree):
    """Nearly as good in half the time, to tell how the tree itself would do."""

    effort = QUICK._replace(least_gain=0.4, most_trees=12, mixed_rows=2_000)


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
        learners, barred = self.candidates(sample)
        trial = self._trial(sample, rng.spawn(1)[0])  # which leaves rng as it is
        ranking = list(learners)
        if trial is not None:
            ranking = trial.ranking([name for name in ranking if trial.size(name) <= self.max_size])
        # Rules cannot be held to a size, and there may be too many only once all rows are in.
        while (model := _fitted(learners[ranking[0]], sample, rng)).size > self.max_size:
            assert trial is not None
            ranking = trial.ranking(ranking[1:])
        barred |= {name: "max_size" for name in learners if name not in ranking}
        choice = trial.choice(ranking, barred) if trial else Choice(ranking[0], barred)
        if self.positive is not None:
            model = replace(model, named_positive=positive_class(sample, self.positive))
        return replace(model, choice=choice, notes=(*model.notes, *choice.sentences()))

    def _trial(self, sample: Sample, rng: np.random.Generator) -> Trial | None:
        """None where there are too few rows."""
        judge, parts = self._judge(sample), holdout(sample, rng)
        if parts is None:
            return None
        least = self.min_samples_leaf
        if least > 1:  # as a share, it binds a draft as it does the last model
            least = min(least / sample.cases.sum(), 0.99)
        drafts, _ = replace(self, min_samples_leaf=least).candidates(sample, draft=True)
        try:
            return Trial.run(drafts, *parts, judge, rng, self.n_jobs)
        except ClearwoodError:
            if len(drafts) > 1:
                raise
            return None  # it lacks the rows for fixed bins, or else the last fit fails too

    def _judge(self, sample: Sample) -> Judge:
        has_positive = sample.n_classes == 2 or self.positive is not None
        positive = positive_class(sample, self.positive) if has_positive else None
        scoring = Scoring(positive, sample.costs)
        if self.metric is None:
            return Judge.usual(sample.n_classes, scoring)
        if not METRICS[self.metric].applies(scoring):
            raise ClearwoodError(
                f"metric is {self.metric!r}, which needs costs. "
                f"Give {option('costs', flag='--cost')}, or another metric."
            )
        return Judge([METRICS[self.metric]], scoring)

    def candidates(
        self, sample: Sample, *, draft: bool = False
    ) -> tuple[dict[str, Learner], dict[str, str]]:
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
        card = self._card(self.positive if of_one_class else None, draft=draft)
        if setting := next((name for name, given in only_card.items() if given), None):
            return {CARD: card}, {TREE: setting, RULES: setting}
        learners: dict[str, Learner] = {}
        learners[TREE] = (_DraftTree if draft else _Tree)(
            max_leaf_nodes=self.max_size,
            min_samples_leaf=self.min_samples_leaf,
            monotone=self.monotone,
            positive=self.positive,
            unknown=self.unknown,
        )
        learners |= {
            CARD: card,
            RULES: GuardedRules(self.unknown, positive_class(sample, self.positive)),
        }
        barred = {RULES: "min_samples_leaf"} if self.min_samples_leaf != 1 else {}
        if self.monotone:
            barred[RULES] = "monotone"
            if sample.n_classes > 2 and self.positive is None:
                barred[CARD] = "monotone"
        return {name: each for name, each in learners.items() if name not in barred}, barred

    def _card(self, positive: Label, *, draft: bool = False) -> ScorecardLearner:
        return (_DraftCard if draft else _Card)(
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


def _fitted(learner: Learner, sample: Sample, rng: np.random.Generator) -> Model:
    """An ensemble has pooled levels and chosen words already, and its members must share them."""
    schema = sample.schema
    if len(schema.columns) > schema.given or any(column.has_other for column in schema.columns):
        return learner.fit(sample, rng)
    return with_words(learner, sample).fit(pooled_for(learner, sample), rng)
