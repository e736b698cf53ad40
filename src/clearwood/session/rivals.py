"""The automatic model and the black box. Each is fitted once, and its predictions are kept."""

import threading
from concurrent.futures import Future
from contextvars import Context
from pathlib import Path
from typing import Any, NamedTuple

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

_FEW_ROWS, _MOST_ROWS = 5_000, 100_000
# Learners and their settings, whose probabilities are averaged. On few rows the usual settings
# overfit, and a black box that is easy to beat would flatter the model.
Members = dict[str, dict[str, Any]]
_FOR_MANY: Members = {"gradient-boosting": {}}
_FOR_FEW: Members = {
    "forest": {"min_samples_leaf": 5},
    "gradient-boosting": {"max_leaf_nodes": 8, "learning_rate": 0.05, "n_estimators": 150},
}
_KINDS = {"tree": "tree", "card": "card", "additive": "additive", "auto": "any kind"}

Predicted = dict[str, Floats]  # the probabilities of the rows to "watch" and to "test"


class Fitting(NamedTuple):
    name: str
    kind: str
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
        automatic = self._begun(study, schema, {own: {}}, setup.event, rows, fitted)
        members, kind, note = _FOR_MANY, "boosting", "Gradient boosting"
        if rows < _FEW_ROWS:
            members, kind, note = _FOR_FEW, "forest + boosting", "A forest and boosting, averaged"
        note += f", fitted to {_MOST_ROWS:,} of the {rows:,} learning rows" * (rows > _MOST_ROWS)
        black_box = self._begun(study, schema, members, None, _MOST_ROWS, None)
        unedited = f"What the learner {own!r} fits, with no edits."
        return (
            Fitting("Automatic model", _KINDS[setup.learner], unedited, automatic),
            Fitting("Black box", kind, f"{note}.", black_box),
        )

    def close(self) -> None:
        self._closed.set()

    def _begun(
        self,
        study: Study,
        schema: Schema,
        members: Members,
        event: Any,
        most: int,
        model: Model | None,
    ) -> "Future[Predicted]":
        key = digest(study.split_key, study.reading, schema.classes, members, event)
        path = self._folder / f"{key}.npz"

        def predicted() -> Predicted:
            if path.exists():
                with np.load(path) as kept:
                    return dict(kept)
            with gathering_warnings(), cancelled_by(self._closed):
                models = [model] if model else _fitted(study, members, event, most)
                found = {
                    name: np.mean([part.probabilities(each, schema) for each in models], axis=0)
                    for name, part in {"watch": study.watch, "test": study.test}.items()
                }
                checkpoint()
            with replacing(path) as draft:
                np.savez(draft, watch=found["watch"], test=found["test"])
            return found

        with self._lock:
            if key not in self._futures:  # in a context of its own, apart from the caller's job
                self._futures[key] = Context().run(in_background, predicted)
            return self._futures[key]


def _fitted(study: Study, members: Members, event: Any, most: int) -> list[Model]:
    """As ``fit`` would, which also sets the warning filters of every thread."""
    frame, [reading] = study.learn.frame, grouped(study.reading, TableOptions)
    frame = frame.take(spread(len(frame), most)) if len(frame) > most else frame
    with silence(*reading.silence):
        training = read_training(frame, study.setup.target, reading, EstimateOptions())
    if "gradient-boosting" in members:
        import sklearn.ensemble  # noqa: F401  # a limit holds only for what has been loaded
    options = (LearnOptions(settings=x, positive=event, n_jobs=1) for x in members.values())
    with threadpool_limits(1, "openmp"):  # which leaves the other cores to the edits
        return [
            training.fit(make_candidate(name, each, training.schema))
            for name, each in zip(members, options, strict=True)
        ]
