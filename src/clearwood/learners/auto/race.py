"""Learners race on held-out rows. A second fold is run only where the first leaves doubt.

References
----------
- Maron and Moore (1994). Hoeffding races: accelerating model selection search for classification
  and function approximation. NeurIPS.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, cmp_to_key
from itertools import islice
from typing import NamedTuple, Self

import numpy as np

from clearwood.arrays import Floats
from clearwood.data.inner import inner_folds
from clearwood.data.sample import Sample
from clearwood.errors import gathering_warnings
from clearwood.learners.auto.judge import Judge
from clearwood.learners.ensembles.forest import Forest
from clearwood.learners.learner import Learner, generator, learn
from clearwood.metrics import METRICS, Predictions
from clearwood.models.choice import BLACK_BOX, CARD, GUESSING, RULES, Choice
from clearwood.models.decision import Decision
from clearwood.parallel import run_jobs

_PARTS = 3
_FOREST, _FOREST_SHARES = Forest(n_estimators=40), (0.25, 0.5, 0.75, 1.0)


class _Trial(NamedTuple):
    """One learner on one fold."""

    probabilities: Floats  # of the held-out rows
    size: int


@dataclass(frozen=True, eq=False)
class Race:
    sample: Sample
    judge: Judge
    held: tuple[Sample, ...]  # by fold
    trials: Mapping[str, tuple[_Trial, ...]]  # by learner, and for the forest

    @classmethod
    def run(
        cls,
        learners: Mapping[str, Learner],
        sample: Sample,
        judge: Judge,
        rng: np.random.Generator,
        n_jobs: int | None,
    ) -> Self:
        everyone = {**learners, BLACK_BOX: _FOREST}
        race = cls(sample, judge, (), dict.fromkeys(everyone, ()))
        # With several classes or free text a card is as slow as a tree, and one fold takes as long
        # as can be spared.
        folds = 2 if sample.n_classes == 2 and not sample.table.texts else 1
        for training, held in islice(inner_folds(sample, _PARTS, rng), folds):
            worded = _with_words(learners.get(CARD), training)
            jobs = [*((each, worded) for each in learners.values()), (_FOREST, training)]
            shared = held, int(rng.integers(2**63))
            found = run_jobs(_tried, shared, jobs, label="Choosing", n_jobs=n_jobs)
            trials = {
                name: (*race.trials[name], new) for name, new in zip(everyone, found, strict=True)
            }
            race = cls(sample, judge, (*race.held, held), trials)
            first, *others = (race.tested[name] for name in race.ranking(list(learners)))
            if all(judge.clearly_beats(first, other) for other in others):
                break
        return race

    @cached_property
    def tested(self) -> dict[str, Predictions]:
        return {
            name: self._predictions(np.vstack([trial.probabilities for trial in trials]))
            for name, trials in self.trials.items()
        }

    def size(self, name: str) -> int:
        return max(trial.size for trial in self.trials[name])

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
        shares = self.sample.class_totals / self.sample.class_totals.sum()
        tested[GUESSING] = self._predictions(np.tile(shares, (len(chosen), 1)))
        return Choice(
            chosen=ranking[0],
            barred=barred,
            rows=round(float(chosen.unit_cases.sum())),
            runner_up=rival,
            by_size=rival is not None and judge.advantage(chosen, tested[rival])[0] <= 0,
            scores={name: judge.scores(each) for name, each in tested.items()},
            leads={name: judge.leads(chosen, x) for name, x in tested.items() if x is not chosen},
        )

    def _predictions(self, probabilities: Floats) -> Predictions:
        sample = self.sample
        at = sample.rows.searchsorted(np.concatenate([part.rows for part in self.held]))
        weights = np.concatenate([part.weights for part in self.held])
        decided = Decision(sample.costs).decide(sample.schema, probabilities)
        predictions = Predictions.of(sample.labels[at], decided, probabilities, weights)
        if sample.table.cases is None:
            return predictions
        return replace(predictions, cases=sample.cases[at] * weights / sample.weights[at])


def _with_words(card: Learner | None, training: Sample) -> Sample:
    """Words take long to choose, so the readable learners share those of a fold."""
    if not training.table.texts:
        return training
    from clearwood.learners.words.step import with_chosen_words  # slow to import

    return with_chosen_words(card, training)


def _tried(shared: tuple[Sample, int], job: tuple[Learner, Sample]) -> _Trial:
    (held, seed), (learner, training) = shared, job
    with gathering_warnings():  # the fit to all the rows says what there is to say
        model = learn(learner, training, generator(seed))
    return _Trial(model.probabilities(held.table, held.rows), model.size)
