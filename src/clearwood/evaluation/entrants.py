"""What is evaluated: something that learns from one fold's rows and predicts its test rows."""

import time
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from clearwood.arrays import Array, Floats, Ints
from clearwood.data.sample import Sample
from clearwood.data.table import Table
from clearwood.learners.learner import Learner, learn
from clearwood.models.decision import Decision
from clearwood.models.model import Model


class Outcome(NamedTuple):
    """One fold's result. The model itself is dropped, since ten forests would fill memory."""

    probabilities: Floats
    predicted: Ints
    size: int | None
    seconds: float
    kind: str  # the model's, such as "tree"
    probabilistic: bool = True  # False where the probabilities only rank the rows
    decision: Decision | None = None

    @classmethod
    def of(cls, model: Model, probabilities: Floats, seconds: float) -> "Outcome":
        predicted, size = model.decide(probabilities), model.size or None
        return cls(probabilities, predicted, size, seconds, model.kind, decision=model.decision)


class Entrant(Protocol):
    @property
    def table(self) -> Table:
        """The rows to train on."""

    @property
    def test(self) -> Table | None:
        """A separate test set. Without one, test rows are the table's."""

    @property
    def random_state(self) -> Any: ...

    def run(self, train: Array, test: Ints, seed: int) -> Outcome: ...


@dataclass(frozen=True, eq=False)
class LearnerEntrant:
    learner: Learner
    table: Table
    test: Table | None = None
    random_state: Any = 0

    def run(self, train: Array, test: Ints, seed: int) -> Outcome:
        started = time.perf_counter()
        model = learn(self.learner, Sample.of(self.table, train), np.random.default_rng(seed))
        seconds = time.perf_counter() - started
        probabilities = model.probabilities(self.table if self.test is None else self.test, test)
        return Outcome.of(model, probabilities, seconds)
