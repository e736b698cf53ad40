"""The work on one table: its model, what can be undone, its versions and its scores."""

import threading
import uuid
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import wait
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from clearwood.errors import ClearwoodError, counted, gathering_warnings
from clearwood.metrics.registry import METRICS
from clearwood.models.file import load, save
from clearwood.models.model import Model
from clearwood.session import scores as scoring
from clearwood.session.jobs import cancellable
from clearwood.session.leaving import openings_text
from clearwood.session.opening import Opened
from clearwood.session.rivals import Fitting, Rivals
from clearwood.session.state import (
    NEW,
    Begun,
    Moment,
    moved,
    stepped,
    version,
    with_score,
    with_work_kept,
)
from clearwood.session.store import Record, Stale, State, private_folder
from clearwood.session.study import Study, among_latest
from clearwood.session.views import (
    Change,
    Note,
    Scores,
    Setup,
    Status,
    Version,
    VersionComparison,
)

_ORIGINS = {"fitted": "a fitted", "empty": "an empty", "saved": "a saved"}
_MOST_MODELS, _MOST_STUDIES = 16, 2  # in memory
_LONGEST_NAME, _STATE = 80, "state.sqlite"


class Work:
    def __init__(self, opened: Opened) -> None:
        self._opened, self._folder = opened, opened.folder
        self._record, self._lock = Record(self._folder / _STATE), threading.Lock()
        self._rivals = Rivals(private_folder("tables", self._folder.name, "rivals"))
        self._models: dict[str, Model] = {}
        self._starts: dict[str, Begun] = {}
        self._latest: tuple[int, State] = -1, {}

    @property
    def revision(self) -> int:
        """Rises with every change, whoever makes it."""
        return self._record.revision

    @property
    def started(self) -> bool:
        """Whether there is a model."""
        return self._state()[1]["step"] is not None

    def status(self) -> Status:
        """The model in a phrase, its steps, and what can be undone and redone."""
        revision, state = self._state()
        undo, redo = (state[x][-1]["label"] if state[x] else None for x in ("undo", "redo"))
        step, openings = state["step"], self._openings(state)
        steps = self._moment(revision, state, step).steps if step else ()
        return Status(step["summary"] if step else "", undo, redo, steps, openings)

    def undo(self) -> Change:
        """Take back the last edit, start, restoring or forgetting."""
        return self._moved("undo")

    def redo(self) -> Change:
        """Repeat what was last taken back."""
        return self._moved("redo")

    def keep(self, name: str) -> Change:
        """Keep the model as a named version."""
        with self._changing() as now:
            if not 0 < len(name := str(name).strip()) <= _LONGEST_NAME:
                raise ClearwoodError(f"Give the version a name of up to {_LONGEST_NAME} letters.")
            if name in now.state["versions"]:
                raise ClearwoodError(f"There is a version {name!r} already. Choose another name.")
            versions = now.state["versions"] | {name: now.state["step"]}
            state = now.state | {"versions": versions}
            return self._written(now.revision, state, f"Kept the version {name!r}.")

    def restore(self, name: str) -> Change:
        """Go back to a version."""
        with self._changing() as now:
            step, label = version(now.state, name), f"Restored the version {name!r}."
            self._moment(now.revision, now.state, step)  # which finds any fault in its files
            return self._written(now.revision, stepped(now.state, step, label), label)

    def forget(self, name: str) -> Change:
        """Take a version off the list."""
        with self._changing() as now:
            label, versions = f"Forgot the version {name!r}.", dict(now.state["versions"])
            forgotten = {name: version(now.state, name)}
            del versions[name]
            state = stepped(now.state, now.state["step"], label, forgotten=forgotten)
            return self._written(now.revision, state | {"versions": versions}, label)

    def versions(self) -> tuple[Version, ...]:
        """Oldest first."""
        state = self._state()[1]
        own = state["step"]
        return tuple(
            Version(
                name=name,
                summary=step["summary"],
                edits=step["edits"],
                is_current=step["model"] == own["model"],
                value=step["value"] if step["basis"] == own["basis"] else None,
            )
            for name, step in state["versions"].items()
        )

    def compare(self, first: str, second: str | None = None) -> VersionComparison:
        """Two versions on the watched rows, or one and the model as it is."""
        revision, state = self._state()
        steps = version(state, first), version(state, second) if second else state["step"]
        one, other = (self._moment(revision, state, step) for step in steps)
        own, theirs = (scoring.performance(x.study, x.model) for x in (one, other))
        if steps[0]["basis"] != steps[1]["basis"] or len(own.tested) != len(theirs.tested):
            raise ClearwoodError(
                "Those two differ in their target, event, weights or split, so no rows can judge "
                "both. Choose two that were started alike."
            )
        metric, name = scoring.metric_of(one.study, one.model), second or "the current model"
        found = scoring.compared(own, theirs, metric, repr(second) if second else name)
        return VersionComparison(
            metric=METRICS[metric].heading,
            first=first,
            second=name,
            first_value=scoring.watched_score(one.study, one.model),
            second_value=found.value,
            difference=found.difference,
            low=found.low,
            high=found.high,
            beyond_chance=found.beyond_chance,
            verdict=f"{first!r} is {found.verdict[0].lower()}{found.verdict[1:]}",
            only_first=tuple(x for x in one.model.edits if x not in other.model.edits),
            only_second=tuple(x for x in other.model.edits if x not in one.model.edits),
        )

    def scores(self) -> Scores:
        """On the watched rows, beside the automatic model and a black box. It never waits."""
        return self._scores(self._now(), "watch")

    @property
    def pending(self) -> bool:
        """Whether the automatic model or the black box is still being fitted."""
        return self.started and not all(x.future.done() for x in self._fittings(self._now()))

    def wait(self) -> None:
        """Until the automatic model and the black box are fitted."""
        futures = [each.future for each in self._fittings(self._now())]
        cancellable("Fitting the models to compare with", lambda: wait(futures))

    def final(self) -> Scores:
        """Open the test set, and score the model on it. Each opening is counted for good."""
        seen = self.revision
        self.wait()
        with self._changing() as now:
            if now.revision != seen:
                raise Stale
            if not now.study.setup.holdout:
                raise ClearwoodError("Every row was learned from, so there is no test set.")
            state = now.state | {"opened": [*now.state["opened"], now.state["step"]["model"]]}
            self._record.write(now.revision, state)  # before any figure exists
        return self._scores(replace(now, revision=now.revision + 1, state=state), "test")

    def last_final(self) -> Scores | None:
        """What :meth:`final` has given for the model as it is, if anything. It is not counted."""
        return self._last_final(self._now())

    def close(self) -> None:
        """Stop the work in the background. All else has been saved already."""
        self._rivals.close()

    def _last_final(self, now: Moment) -> Scores | None:
        is_open = now.state["step"]["model"] in now.state["opened"]
        return self._scores(now, "test") if is_open else None

    def _scores(self, now: Moment, part: str) -> Scores:
        cautions, count = [], self._openings(now.state)
        splits = {
            start["split"]
            for state in self._states(now.state)
            for start in state["starts"].values()
        }
        if part == "test" and count > 1:
            cautions.append(f"{openings_text(count)} Choices made since the first may flatter it.")
        if part == "test" and len(splits) > 1:
            cautions.append(
                f"This table has been split in {counted(len(splits), 'way')}, so earlier work may "
                "have seen some of these test rows."
            )
        found = scoring.scores(now.study, now.model, part, self._fittings(now), cautions)
        earlier = now.trail[-2:-1] if part == "watch" else []
        return replace(found, before=next(iter(earlier), None))

    def _fittings(self, now: Moment) -> tuple[Fitting, ...]:
        return self._rivals.of(now.study, now.begun.first) if now.study.setup.holdout else ()

    def _states(self, own: State) -> list[State]:
        """With those of the same file as it was read with other options."""
        others = (Record(folder / _STATE).read()[1] for folder in self._opened.others())
        return [own, *(NEW | state for state in others)]

    def _openings(self, own: State) -> int:
        return sum(len(state["opened"]) for state in self._states(own))

    def _state(self) -> tuple[int, State]:
        if (latest := self._latest)[0] != self._record.revision:
            revision, state = self._record.read()
            latest = self._latest = revision, NEW | state
        return latest

    def _now(self) -> Moment:
        revision, state = self._state()
        if state["step"] is None:
            raise ClearwoodError("There is no model yet. Choose a target, and start one.")
        return self._moment(revision, state, state["step"])

    def _moment(self, revision: int, state: State, step: State) -> Moment:
        def begun() -> Begun:
            start = state["starts"][name]
            lists = {key: tuple(start["setup"][key]) for key in ("ignore", "silence")}
            study = Study.of(self._opened, Setup(**start["setup"] | lists))
            findings = tuple(Note(*each) for each in start["findings"])
            return Begun(study, self._model(name), self._file(name), findings)

        found = among_latest(self._starts, name := step["start"], begun, _MOST_STUDIES)
        return Moment(revision, state, found, self._model(step["model"]))

    def _file(self, name: str) -> Path:
        return private_folder("tables", self._folder.name, "models") / f"{name}.model"

    def _model(self, name: str) -> Model:
        return among_latest(self._models, name, lambda: load(self._file(name)), _MOST_MODELS)

    @contextmanager
    def _changing(self) -> Iterator[Moment]:
        """Threads take turns. A change by another process is found when the state is written."""
        with self._lock:
            yield self._now()

    def _written(self, revision: int, state: State, *sentences: str) -> Change:
        self._record.write(revision, state)
        return Change(sentences)

    def _moved(self, source: str) -> Change:
        with self._changing() as now:
            state, label = moved(now.state, source)
            self._moment(now.revision, state, state["step"])
            done = "Undid" if source == "undo" else "Redid"
            return self._written(now.revision, state, f"{done}: {label}")

    def _step(self, study: Study, model: Model, before: State | None) -> State:
        """With the model saved. Without a step ``before``, it is a start."""
        name, setup = uuid.uuid4().hex, study.setup
        value = scoring.watched_score(study, model)
        save(model, self._file(name))
        among_latest(self._models, name, lambda: model, _MOST_MODELS)
        event = scoring.performance(study, model).positive
        return {
            "model": name,
            "start": before["start"] if before else name,
            "summary": model.summary,
            "edits": len(model.edits),
            "value": value,
            "basis": [study.split_key, setup.weight, str(event)],  # of its watched score
        }

    def _begin(self, setup: Setup, saved: Model | None, **noted: Any) -> Change:
        def begun() -> tuple[Study, Model, list[Note], Model]:
            study = Study.of(self._opened, setup)
            model, findings = study.first_model(saved)
            turned = model
            if (
                setup.event
                and model.schema.class_code(setup.event, "event") != model.positive_class
            ):
                turned = study.edited(model, {"positive": setup.event})
            return study, model, findings, turned

        with self._lock, gathering_warnings() as warned:
            latest, state = self._state()
            study, first, findings, model = cancellable("Fitting the model", begun)
            name = (step := self._step(study, first, None))["model"]
            state = with_score(state, step, None)
            if model is not first:
                before, step = step, self._step(study, model, step)
                state = with_score(state, step, before)
            stated = {each.text for each in findings}
            findings += [Note("warning", text) for text in warned if text not in stated]
            start = {
                "setup": asdict(setup),
                "split": study.split_key,
                "findings": [[each.severity, each.text] for each in findings],
            }
            label = f"Started from {_ORIGINS[setup.origin]} model: {model.summary}."
            state = stepped(with_work_kept(state), step, label) | noted
            self._opened.remember()
            change = self._written(
                latest, state | {"starts": state["starts"] | {name: start}}, label
            )
            found = Begun(study, first, self._file(name), tuple(findings))
            among_latest(self._starts, name, lambda: found, _MOST_STUDIES)
        self._fittings(self._now())
        return replace(change, warnings=tuple(warned))

    def _edit(self, arguments: Callable[[Moment], Mapping[str, Any]]) -> Change:
        with self._changing() as now, gathering_warnings() as warned:
            model = cancellable("Editing", lambda: now.study.edited(now.model, arguments(now)))
            if not (sentences := model.history[-1].sentences):
                return Change((), tuple(warned))
            step = self._step(now.study, model, now.state["step"])
            state = with_score(now.state, step, now.state["step"])
            state = stepped(state, step, " ".join(sentences))
            return replace(self._written(now.revision, state, *sentences), warnings=tuple(warned))
