"""Each learner, and a forest, is fitted once and tested on the same held-out rows.

References
----------
- Akaike (1974). A new look at the statistical model identification. IEEE Transactions on Automatic
  Control 19, 716-723.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from clearwood.arrays import Floats
from clearwood.data.sample import Sample
from clearwood.errors import gathering_warnings
from clearwood.learners.auto.judge import LEVEL, Judge
from clearwood.learners.ensembles.forest import Forest
from clearwood.learners.learner import Learner, generator, learn
from clearwood.metrics import METRICS, Predictions
from clearwood.metrics.intervals import FEW_CASES
from clearwood.models.choice import BLACK_BOX, CARD, GUESSING, RULES, Choice
from clearwood.models.decision import Decision
from clearwood.models.model import Model
from clearwood.parallel import run_jobs

_FOREST, _FOREST_SHARES = Forest(n_estimators=32), (0.25, 0.5, 0.75, 1.0)
_LEAST_PROBABILITY = 1e-4  # so that one row cannot decide between two likelihoods


@dataclass(frozen=True, eq=False)
class Trial:
    training: Sample
    held: Sample
    judge: Judge
    models: Mapping[str, Model]  # by learner, and for the forest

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
        seed = int(rng.integers(2**63))
        models = run_jobs(_fitted, seed, [*jobs.values()], label="Choosing", n_jobs=n_jobs)
        return cls(training, held, judge, dict(zip(jobs, models, strict=True)))

    @cached_property
    def tested(self) -> dict[str, Predictions]:
        return {
            name: self._predictions(model.probabilities(self.held.table, self.held.rows))
            for name, model in self.models.items()
        }

    def size(self, name: str) -> int:
        return max(self.models[name].size, 1)  # a card with no lines is as a single leaf

    def ranking(self, names: list[str]) -> list[str]:
        """First the one to choose, and then the others, from the best.

        Rules must win clearly: each has several conditions, and they rank risks coarsely.
        """
        judge, tested = self.judge, self.tested
        ranked = sorted(names, key=lambda name: judge.advantage(tested[names[0]], tested[name])[0])
        others = [name for name in ranked if name != RULES]
        best, smallest = others[0], min((x for x in names if x != RULES), key=self.size)
        if RULES in names and judge.clearly_beats(tested[RULES], tested[best]):
            return ranked
        first = best if self._is_worth_its_size(best, smallest) else smallest
        return [first, *(name for name in ranked if name != first)]

    def _is_worth_its_size(self, larger: str, smaller: str) -> bool:
        """Lines that fit noise often lead on held-out rows by luck. So a lead that chance could
        explain needs the higher likelihood too, which has all the rows to go by. Within a standard
        error, it must be higher by 1 for each further leaf or line: Akaike's criterion."""
        both = self.tested[larger], self.tested[smaller]
        lead, error = self.judge.advantage(*both)
        if lead <= LEVEL or self.judge.clearly_beats(*both):
            return lead > LEVEL
        needed = 0 if lead > error else self.size(larger) - self.size(smaller)
        return self._log_likelihood(larger) - self._log_likelihood(smaller) > needed

    def _log_likelihood(self, name: str) -> float:
        total = 0.0
        for part in self.training, self.held:
            probabilities = self.models[name].probabilities(part.table, part.rows)
            own = probabilities[np.arange(len(part)), part.labels]
            total += float(part.weights @ np.log(own.clip(_LEAST_PROBABILITY)))
        return total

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


def _fitted(seed: int, job: tuple[Learner, Sample]) -> Model:
    with gathering_warnings():  # the fit to all the rows says what there is to say
        return learn(*job, generator(seed))
