"""The state of the work on one table, which is JSON, and how an action changes it.

| Key | Holds |
| --- | --- |
| ``step`` | The current *step*: a model's file, the start that it comes from, its watched score |
| ``undo``, ``redo`` | Stacks of steps, each with a ``label`` |
| ``versions`` | Steps by name |
| ``starts`` | By its first model: each start's setup and findings |
| ``scores`` | By model: the model before it, and its watched score |
| ``opened`` | The model that was scored each time that the test set was opened. It only grows |
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from clearwood.data.sample import Sample
from clearwood.errors import ClearwoodError, gathering_warnings, suggestion
from clearwood.models.model import Model
from clearwood.session.store import State
from clearwood.session.study import Study
from clearwood.session.views import Note, Step

NEW: State = {"step": None, "undo": [], "redo": [], "opened": []}
NEW |= {"starts": {}, "versions": {}, "scores": {}}
_STARTS = {"fitted": "Fitted.", "empty": "Began empty.", "saved": "Opened as a saved model."}


@dataclass(frozen=True, eq=False)
class Begun:
    """A start, in memory."""

    study: Study
    first: Model
    first_file: Path
    findings: tuple[Note, ...]

    @property
    def sample(self) -> Sample:
        """The learning rows, with every level."""
        with gathering_warnings():  # the start has given them
            return self.study.latest("sample", self.first, lambda: self.study.sample(self.first))


@dataclass(frozen=True, eq=False)
class Moment:
    """One revision. Whatever is shown comes from just one."""

    revision: int
    state: State
    begun: Begun
    model: Model

    @property
    def study(self) -> Study:
        return self.begun.study

    @property
    def trail(self) -> list[float | None]:
        """The watched score at the start, and after each edit since."""
        name, values = self.state["step"]["model"], []
        while name:
            name, value = self.state["scores"][name]
            values.append(value)
        return values[::-1]

    @property
    def steps(self) -> tuple[Step, ...]:
        """Any edits that a saved model came with, the start, and each edit since."""
        texts, (first, *values) = [" ".join(x.sentences) for x in self.model.history], self.trail
        earlier = len(texts) - len(values)
        return (
            *(Step(text, None) for text in texts[:earlier]),
            Step(_STARTS[self.study.setup.origin], first),
            *map(Step, texts[earlier:], values),
        )


def version(state: State, name: str) -> State:
    if name not in (versions := state["versions"]):
        hint = suggestion(name, versions) if versions else "None has been kept."
        raise ClearwoodError(f"There is no version {name!r}. {hint}")
    return dict(versions[name])


def stepped(state: State, step: State, label: str, **more: Any) -> State:
    undo = [{"step": state["step"], "label": label, **more}] if state["step"] else []
    return state | {"step": step, "undo": [*state["undo"], *undo], "redo": []}


def with_work_kept(state: State) -> State:
    """Before a new start, the edited model becomes a version. So does the last that was undone."""
    versions = dict(state["versions"])
    for step in state["step"], *(entry["step"] for entry in state["redo"][:1]):
        if step and step["model"] != step["start"] and step not in versions.values():
            names = (f"Earlier work {number}" for number in range(1, len(versions) + 2))
            versions[next(name for name in names if name not in versions)] = step
    return state | {"versions": versions}


def with_score(state: State, step: State, before: State | None) -> State:
    own = {step["model"]: [before and before["model"], step["value"]]}
    return state | {"scores": state["scores"] | own}


def moved(state: State, source: str) -> tuple[State, str]:
    """With the top of the stack ``"undo"`` or ``"redo"`` made current; and its label."""
    if not state[source]:
        raise ClearwoodError(f"There is nothing to {source}.")
    (*rest, entry), other = state[source], "redo" if source == "undo" else "undo"
    forgotten, versions = entry.get("forgotten", {}), state["versions"]
    kept = {name: step for name, step in versions.items() if forgotten.get(name) != step}
    changed = {
        "step": entry["step"],
        source: rest,
        other: [*state[other], entry | {"step": state["step"]}],
        "versions": forgotten | versions if source == "undo" else kept,
    }
    return state | changed, entry["label"]
