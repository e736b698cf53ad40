"""The automatic model and the black box. Each is fitted once, and its predictions are kept."""

import threading
from concurrent.futures import Future
from contextvars import Context
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

from clearwood.arrays import Floats
from clearwood.checks import silence
from clearwood.data.sample import spread
from clearwood.data.schema import Schema
from clearwood.errors import gathering_warnings
from clearwood.models.model import Model
from clearwood.parallel import cancelled_by, checkpoint
from clearwood.session.jobs import in_background
from clearwood.session.store import digest
from clearwood.session.study import LEARNERS, Study
from clearwood.workflow.learners import make_candidate
from clearwood.workflow.options import EstimateOptions, LearnOptions, TableOptions, grouped
from clearwood.workflow.training import read_training
from clearwood.writing import replacing

_FEWEST_BOOSTED = 5_000  # on fewer rows, untuned boosting overfits and a forest does better
_MOST_ROWS = 100_000

Predicted = dict[str, Floats]  # the probabilities of the rows to "watch" and to "test"


@dataclass(frozen=True)
class Fitting:
    name: str
    note: str
    future: "Future[Predicted]"


class Rivals:
    def __init__(self, folder: Path) -> None:
        self._folder, self._lock, self._closed = folder, threading.Lock(), threading.Event()
        self._futures: dict[str, Future[Predicted]] = {}

    def of(self, study: Study, first: Model) -> tuple[Fitting, Fitting]:
        """``first`` is the model that the study began with. Those not yet fitted are begun."""
        setup, rows, schema = study.setup, len(study.learn.frame), first.schema
        own, fitted = LEARNERS[setup.learner], first if setup.origin == "fitted" else None
        automatic = self._begun(study, schema, own, setup.event, rows, fitted)
        learner, note = "gradient-boosting", "Gradient boosting"
        if rows < _FEWEST_BOOSTED:
            learner, note = "forest", "A random forest"
        note += f", fitted to {_MOST_ROWS:,} of the {rows:,} learning rows" * (rows > _MOST_ROWS)
        black_box = self._begun(study, schema, learner, None, _MOST_ROWS, None)
        kind = "additive model" if setup.learner == "additive" else setup.learner
        return (
            Fitting("Automatic model", f"The {kind} as it is fitted with no edits.", automatic),
            Fitting("Black box", f"{note}.", black_box),
        )

    def close(self) -> None:
        self._closed.set()

    def _begun(
        self, study: Study, schema: Schema, learner: str, event: Any, most: int, model: Model | None
    ) -> "Future[Predicted]":
        key = digest(study.split_key, study.reading, schema.classes, learner, event)
        path = self._folder / f"{key}.npz"

        def predicted() -> Predicted:
            if path.exists():
                with np.load(path) as kept:
                    return dict(kept)
            with gathering_warnings(), cancelled_by(self._closed):
                rival = model or _fitted(study, learner, event, most)
                parts = {"watch": study.watch, "test": study.test}
                found = {name: part.probabilities(rival, schema) for name, part in parts.items()}
                checkpoint()
            with replacing(path) as draft:
                np.savez(draft, watch=found["watch"], test=found["test"])
            return found

        with self._lock:
            if key not in self._futures:  # in a context of its own, apart from the caller's job
                self._futures[key] = Context().run(in_background, predicted)
            return self._futures[key]


def _fitted(study: Study, learner: str, event: Any, most: int) -> Model:
    """As ``fit`` would, which also sets the warning filters of every thread."""
    frame, [reading] = study.learn.frame, grouped(study.reading, TableOptions)
    frame = frame.take(spread(len(frame), most)) if len(frame) > most else frame
    with silence(*reading.silence):
        training = read_training(frame, study.setup.target, reading, EstimateOptions())
    candidate = make_candidate(learner, LearnOptions(positive=event, n_jobs=1), training.schema)
    if learner == "gradient-boosting":
        import sklearn.ensemble  # noqa: F401  # a limit holds only for what has been loaded
    with threadpool_limits(1, "openmp"):  # which leaves the other cores to the edits
        return training.fit(candidate)
