"""How a model was chosen among learners, and what a black box scored on the same rows."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from clearwood.data.schema import Schema
from clearwood.documents import Cell, Figure, Grid
from clearwood.metrics import METRICS
from clearwood.models.state import State, require

TREE, CARD, RULES, BLACK_BOX, GUESSING = "compact", "scorecard", "ripper", "black box", "guessing"
_NOUNS = {TREE: "a tree", CARD: "a card", RULES: "rules", BLACK_BOX: "a black box", GUESSING: ""}

Lead = tuple[float, float, float]  # an advantage, and the ends of its 95% interval


@dataclass(frozen=True)
class Choice:
    """All figures are of training rows that were held out from the models that scored them."""

    chosen: str  # the learner's name
    barred: Mapping[str, str]  # by learner that stayed out: the setting that it cannot obey
    rows: int = 0  # that were held out, if there were enough
    runner_up: str | None = None
    by_size: bool = False  # whether the runner-up was level with it, and larger
    # By learner, black box and guessing; then by each metric that it was chosen by.
    scores: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    leads: Mapping[str, Mapping[str, Lead]] = field(default_factory=dict)  # over each of those

    def sentences(self) -> list[str]:
        chose, rival = f"Auto chose {_NOUNS[self.chosen]}", self.runner_up
        if len(self.barred) == 2:
            settings = " and ".join(sorted(set(self.barred.values())))
            chose += f", since nothing else keeps to {settings}"
        if not self.rows:
            return [f"{chose}. There are too few rows to compare models on held-out ones."]
        if rival is not None:
            chose += f" over {_NOUNS[rival]}"
            if self.by_size:
                chose += ", as the simpler of two that were level"
            elif not self._is_clear(rival):
                chose += ", by a lead that chance could explain"
        scores = scores_text(self.scores[self.chosen], self.scores.get(rival or ""))
        doubt = "" if self._is_clear(GUESSING) else " That did not clearly beat guessing."
        return [f"{chose}. On {self.rows:,} held-out rows it had {scores}.{doubt}", self._gain()]

    def _is_clear(self, over: str) -> bool:
        return any(low > 0 for _, low, _ in self.leads[over].values())

    def _gain(self) -> str:
        """It is quick, so what it gains is the least that a black box would."""
        gains, is_clear = [], False
        for name, (lead, _, high) in self.leads[BLACK_BOX].items():
            metric, like = METRICS[name], self.scores[BLACK_BOX][name]
            gain, nothing = (metric.difference_text(each, like) for each in (-lead, 0))
            if lead < 0 and gain != nothing:
                gains.append(f"{gain} in {metric.title}")
                is_clear |= high < 0
        if not is_clear and not self._is_clear(GUESSING):
            return "A quick black box was not clearly better."
        if not gains:
            return "A quick black box gained nothing, though a tuned one might."
        doubt = "" if is_clear else ", which chance could explain"
        return f"A quick black box gained {' and '.join(gains)}{doubt}; a tuned one may gain more."

    def grid(self) -> Grid:
        metrics = [METRICS[name] for name in self.scores[self.chosen]]
        rows: list[list[Cell]] = [
            [
                name + " (chosen)" * (name == self.chosen),
                *(Figure(own[each.name], each.text(own[each.name])) for each in metrics),
            ]
            for name, own in self.scores.items()
        ]
        caption = (
            f"On {self.rows:,} training rows, held out from models that learned from the others. "
            "The black box is a small forest, blended with the chosen model. These figures made "
            "the choice, so they flatter it a little; an estimate repeats the choice in each fold."
        )
        return Grid("How it was chosen", ["Learner", *(m.heading for m in metrics)], rows, caption)

    def to_dict(self) -> dict[str, Any]:
        def lead_over(name: str | None, sign: int = 1) -> dict[str, Any] | None:
            if name is None or name not in self.leads:
                return None
            return {
                metric: {"value": sign * lead + 0.0, "interval": sorted(sign * x for x in ends)}
                for metric, (lead, *ends) in self.leads[name].items()
            }

        return {
            "chosen": self.chosen,
            "runner_up": self.runner_up,
            "level": self.by_size,
            "held_out_rows": self.rows,
            "scores": self.scores,
            "lead": lead_over(self.runner_up),
            "black_box_gain": lead_over(BLACK_BOX, -1),
            "barred": self.barred,
        }

    @classmethod
    def from_state(cls, schema: Schema, state: State) -> Self:
        chosen, barred, rows, rival = (state[k] for k in ("chosen", "barred", "rows", "runner_up"))
        require(type(rows) is int and all(map(str.isidentifier, barred.values())), "choice")
        names = {*state["scores"], *filter(None, [chosen, rival]), BLACK_BOX, GUESSING}
        require(names | {chosen, *barred} <= _NOUNS.keys(), "learner")
        if not rows:
            return cls(chosen, barred)
        metrics = [METRICS[name].name for name in state["scores"][chosen]]
        scores = {
            name: {metric: float(own[metric]) for metric in metrics}
            for name, own in state["scores"].items()
        }
        leads = {
            name: {metric: _lead(*state["leads"][name][metric]) for metric in metrics}
            for name in scores
            if name != chosen
        }
        require(names == scores.keys(), "learner")
        return cls(chosen, barred, rows, rival, bool(state["by_size"]), scores, leads)


def scores_text(scores: Mapping[str, float], others: Mapping[str, float] | None) -> str:
    """Such as ``AUC 0.810 against 0.774, and accuracy 80.1% against 79.5%``."""
    return (", and " if others else " and ").join(
        f"{METRICS[name].title} {METRICS[name].text(score)}"
        + (f" against {METRICS[name].text(others[name], score)}" if others else "")
        for name, score in scores.items()
    )


def _lead(advantage: float, low: float, high: float) -> Lead:
    return float(advantage), float(low), float(high)
