"""Each learner, and a forest, is fitted once and tested on the same held-out rows."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, cmp_to_key
from typing import NamedTuple, Self

import numpy as np

from clearwood.arrays import Floats
from clearwood.data.sample import Sample
from clearwood.errors import gathering_warnings
from clearwood.learners.auto.judge import Judge
from clearwood.learners.ensembles.forest import Forest
from clearwood.learners.learner import Learner, generator, learn
from clearwood.metrics import METRICS, Predictions
from clearwood.metrics.intervals import FEW_CASES
from clearwood.models.choice import BLACK_BOX, CARD, GUESSING, RULES, Choice
from clearwood.models.decision import Decision
from clearwood.parallel import run_jobs

_FOREST, _FOREST_SHARES = Forest(n_estimators=32), (0.25, 0.5, 0.75, 1.0)


class _Outcome(NamedTuple):
    probabilities: Floats  # of the held-out rows
    size: int


@dataclass(frozen=True, eq=False)
class Trial:
    held: Sample
    judge: Judge
    outcomes: Mapping[str, _Outcome]  # by learner, and for the forest

    @classmethod
    def run(
        cls,
        learners: Mapping[str, Learner],
        training: Sample,
        held: Sample,
        judge: Judge,
        rng: np.random.Generator,
        n_jobs: int | None,
    ) -> Self:
        worded = _with_words(learners.get(CARD), training)
        jobs = {name: (learner, worded) for name, learner in learners.items()}
        jobs[BLACK_BOX] = _FOREST, training
        shared = held, int(rng.integers(2**63))
        found = run_jobs(_tested, shared, [*jobs.values()], label="Choosing", n_jobs=n_jobs)
        return cls(held, judge, dict(zip(jobs, found, strict=True)))

    @cached_property
    def tested(self) -> dict[str, Predictions]:
        return {name: self._predictions(x.probabilities) for name, x in self.outcomes.items()}

    def size(self, name: str) -> int:
        return self.outcomes[name].size

    def ranking(self, names: list[str]) -> list[str]:
        """First the smallest that is level with the best, and then the others, from the best.

        Rules must win clearly: each has several conditions, and they rank risks coarsely.
        """
        judge, tested = self.judge, self.tested
        worse = cmp_to_key(lambda a, b: judge.advantage(tested[b], tested[a])[0])
        ranked = sorted(names, key=worse)
        able = [name for name in ranked if name != RULES]
        if RULES in names and judge.clearly_beats(tested[RULES], tested[able[0]]):
            return ranked
        level = [x for x in names if x in able and not judge.beats(tested[able[0]], tested[x])]
        first = min(level, key=lambda name: max(self.size(name), 1))
        return [first, *(name for name in ranked if name != first)]

    def choice(self, ranking: list[str], barred: Mapping[str, str]) -> Choice:
        judge, chosen, rival = self.judge, self.tested[ranking[0]], next(iter(ranking[1:]), None)
        tested = {name: self.tested[name] for name in ranking}
        # A forest alone ranks noisy risks worse than a card does, and would pass for no gain.
        apart = self.tested[BLACK_BOX].probabilities - chosen.probabilities
        blends = (self._predictions(chosen.probabilities + x * apart) for x in _FOREST_SHARES)
        tested[BLACK_BOX] = min(
            blends, key=lambda each: METRICS["brier"].score(each, judge.scoring)
        )
        # The held-out rows' own shares: where time has changed them, any model would beat the old.
        shares = self.held.class_totals / self.held.class_totals.sum()
        tested[GUESSING] = self._predictions(np.tile(shares, (len(chosen), 1)))
        return Choice(
            chosen=ranking[0],
            barred=barred,
            rows=round(float(self.held.cases.sum())),
            runner_up=rival,
            by_size=rival is not None and judge.advantage(chosen, tested[rival])[0] <= 0,
            scores={name: judge.scores(each) for name, each in tested.items()},
            leads={name: judge.leads(chosen, x) for name, x in tested.items() if x is not chosen},
        )

    def _predictions(self, probabilities: Floats) -> Predictions:
        held = self.held
        decided = Decision(held.costs).decide(held.schema, probabilities)
        predictions = Predictions.of(held.labels, decided, probabilities, held.weights)
        if held.groups is not None:
            groups, units = np.unique(held.groups[held.rows], return_inverse=True)
            if len(groups) >= FEW_CASES:  # fewer give no variance to speak of
                return replace(predictions, units=units)
        return predictions if held.table.cases is None else replace(predictions, cases=held.cases)


def _with_words(card: Learner | None, training: Sample) -> Sample:
    """Words take long to choose, so the readable learners share them."""
    if not training.table.texts:
        return training
    from clearwood.learners.words.step import with_chosen_words  # slow to import

    return with_chosen_words(card, training)


def _tested(shared: tuple[Sample, int], job: tuple[Learner, Sample]) -> _Outcome:
    (held, seed), (learner, training) = shared, job
    with gathering_warnings():  # the fit to all the rows says what there is to say
        model = learn(learner, training, generator(seed))
    return _Outcome(model.probabilities(held.table, held.rows), model.size)
