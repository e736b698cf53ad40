"""AdaBoost: each member learns from weights that stress the rows that the last one got wrong.

References
----------
- Freund and Schapire (1997). A decision-theoretic generalization of on-line learning and an
  application to boosting. Journal of Computer and System Sciences 55, 119-139.
- Zhu, Zou, Rosset and Hastie (2009). Multi-class AdaBoost. Statistics and Its Interface 2, 349-360.
"""

import math
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from clearwood.arrays import Bools, Floats
from clearwood.data.sample import Sample
from clearwood.errors import warn
from clearwood.learners.drawing import CaseOrder
from clearwood.learners.learner import Learner, unwrapped
from clearwood.learners.settings import check_choice, check_flag, check_number, check_whole
from clearwood.learners.sklearn_adapter import as_learner
from clearwood.learners.trace import record
from clearwood.learners.trees.learner import TreeLearner
from clearwood.learners.trees.presets import tree
from clearwood.models.ensemble.model import Ensemble
from clearwood.models.model import Model
from clearwood.models.softmax import safe_log
from clearwood.parallel import checkpoint, progress

_TRIES = 10  # draws in one round
_LEAST_EFFECTIVE = 0.25  # share of the cases; any less, and members are pruned too hard
_LIGHTEST = 1e-12  # no row falls below this share of its first weight, so none underflows


class Round(NamedTuple):
    """An entry of the trace."""

    member: Model
    weights: Floats  # by row of the sample, as the round began
    wrong: Bools
    error: float
    vote: float | None = None  # None for a member that was turned down
    after: Floats | None = None  # the next round's weights
    rivals: int = 1  # a vote is rate x ln(rivals x (1 - error) / error)
    rate: float = 1.0


@dataclass(frozen=True, kw_only=True)
class AdaBoost:
    MEMBER: ClassVar = "tree"
    takes_many_words: ClassVar = True

    estimator: Any = None  # whatever as_learner takes; a stump by default
    n_estimators: int = 50
    algorithm: str = "samme"
    resample: bool | None = None  # None draws for M1, and passes on the weights for SAMME
    learning_rate: float | None = None  # None is 1, but 0.5 for SAMME over a pruned tree
    voting: str = "hard"
    balanced: bool = False

    def __post_init__(self) -> None:
        check_whole("n_estimators", self.n_estimators, 1)
        check_choice("algorithm", self.algorithm, ("samme", "m1"))
        check_flag("resample", self.resamples)
        if self.learning_rate is not None:
            check_number("learning_rate", self.learning_rate, 0, 1, above=True)
        check_choice("voting", self.voting, ("hard", "soft"))
        check_flag("balanced", self.balanced)

    @staticmethod
    def usual_member(**settings: Any) -> Learner:
        """A stump, unless the settings give it another size."""
        return tree(**settings if "max_leaf_nodes" in settings else {"max_depth": 1} | settings)

    @property
    def resamples(self) -> bool:
        return self.algorithm == "m1" if self.resample is None else self.resample

    @property
    def member(self) -> Learner:
        return self.usual_member() if self.estimator is None else as_learner(self.estimator)

    def fit(self, sample: Sample, rng: np.random.Generator) -> Ensemble:
        schema, present = sample.table.schema, sample.class_totals > 0
        members, votes, totals = self._boost(sample, rng) if present.sum() > 1 else ([], [], None)
        if totals is None or not members:
            prior = tree(max_depth=0).fit(sample, rng)
            return Ensemble(schema=schema, method="AdaBoost", members=(prior,), votes=np.ones(1))
        # A lead in votes estimates the log odds, but strong members overstate it: the surest
        # training row is held to the odds that so many cases could show.
        second, first = np.partition(totals, -2, axis=1)[:, -2:].T
        surest = math.log(2 * sample.class_totals.sum() + 1)
        return Ensemble(
            schema=schema,
            method="AdaBoost",
            members=tuple(members),
            votes=np.array(votes),
            hard=self.voting == "hard",
            sharpness=surest / max(surest, float((first - second).max())),
            # This takes the costs out of the probabilities.
            offsets=safe_log(present / sample.cost_factors),
        )

    def _boost(
        self, sample: Sample, rng: np.random.Generator
    ) -> tuple[list[Model], list[float], Floats]:
        """The members, their votes, and the total vote of each row for each class."""
        learner = self.member
        rows, cases = sample.rows, float(sample.class_totals.sum())
        rivals = 1 if self.algorithm == "m1" else int(np.count_nonzero(sample.class_totals)) - 1
        ordered = CaseOrder.of(sample) if self.resamples or self.balanced else None
        first = weights = self._first_weights(sample)
        rate = self._rate(unwrapped(learner))
        lightest, totals = _LIGHTEST * first, np.zeros((len(rows), sample.n_classes))
        cells = np.arange(0, totals.size, sample.n_classes)
        members: list[Model] = []
        votes: list[float] = []
        with progress("Boosting", self.n_estimators) as advance:
            for own in np.random.default_rng(rng.integers(2**63)).spawn(self.n_estimators):
                # Below full steps, uneven weights count as fewer cases: Kish's effective size.
                effective = cases / float(np.sum(weights**2 / first)) if rate < 1 else 1.0
                effective = max(effective, _LEAST_EFFECTIVE)
                for _ in range(1 if ordered is None else _TRIES):
                    checkpoint()
                    member = learner.fit(
                        self._training(sample, weights, effective, ordered, own), own
                    )
                    if member.size == 1 and effective < 1:  # too few cases to show anything
                        member = learner.fit(
                            self._training(sample, weights, 1.0, ordered, own), own
                        )
                    decided = member.decisions(sample.table, rows)
                    wrong = decided != sample.labels
                    error = float(np.einsum("r,r", weights, wrong)) / cases
                    if error < rivals / (rivals + 1) - 1e-9:
                        break
                    record(Round(member, weights, wrong, error))
                else:
                    self._report_stop(len(members), rivals)
                    break
                # A perfect member is taken to have missed half a case, so its vote is finite.
                odds = rivals * ((1 - error) / error if error else 2 * cases + 1)
                odds **= rate
                members.append(member)
                votes.append(math.log(odds) if error else max([math.log(odds), *votes]))
                np.add.at(totals.reshape(-1), cells + decided, votes[-1])
                if not error:
                    record(Round(member, weights, wrong, error, votes[-1]))
                    break
                before = weights
                weights = np.maximum(weights * np.array([1 / odds, 1.0]).take(wrong), lightest)
                weights *= cases / weights.sum()
                record(Round(member, before, wrong, error, votes[-1], weights, rivals, rate))
                advance(len(members))
        return members, votes, totals

    def _rate(self, learner: Learner) -> float:
        """A pruned tree takes weight for evidence, so full steps make it keep leaves for noise."""
        if self.learning_rate is not None:
            return float(self.learning_rate)
        pruned = isinstance(learner, TreeLearner) and learner.pruning is not None
        return 0.5 if pruned and self.algorithm == "samme" else 1.0

    def _first_weights(self, sample: Sample) -> Floats:
        factors = sample.cost_factors
        if self.balanced:
            factors = factors / np.where(sample.class_totals > 0, sample.class_totals, 1.0)
        return sample.weights * sample.class_scale(factors)[sample.labels]

    def _training(
        self,
        sample: Sample,
        weights: Floats,
        effective: float,
        ordered: CaseOrder | None,
        rng: np.random.Generator,
    ) -> Sample:
        """What one member learns from. The costs are in the weights already."""
        if ordered is not None and self.balanced:
            # Draw the rarest class's number of cases from each other class, by weight, and
            # give each class back the share of the weight that boosting has given it.
            sizes = sample.class_totals
            fewest, shares = sizes[sizes > 0].min(), np.bincount(sample.labels, weights, len(sizes))
            factors = np.divide(fewest, shares, out=np.ones(len(sizes)), where=sizes > fewest)
            weights = ordered.resized(weights, factors, rng) / factors[sample.labels]
            weights *= fewest * np.count_nonzero(sizes) / weights.sum()
        if ordered is not None and self.resamples:
            weights = ordered.bootstrap(weights, rng, balanced=False)
        elif effective < 1:
            weights = weights * effective
        return Sample(sample.table, sample.rows, weights).reweighted(weights)

    def _report_stop(self, members: int, rivals: int) -> None:
        failure = f"no member got under {rivals / (rivals + 1):.0%} of the weight wrong"
        remedy = "Use a stronger estimator" + " or algorithm='samme'" * (self.algorithm == "m1")
        if members:
            warn(f"Boosting stopped after {members} of {self.n_estimators} rounds: {failure}.")
        else:
            warn(f"Boosting gives only the classes' shares, because {failure}. {remedy}.")
