"""How a model was chosen among learners, and what a black box scored on the same rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from clearwood.data.schema import Schema
from clearwood.documents import Cell, Figure, Grid
from clearwood.metrics import METRICS
from clearwood.models.state import State, require

BLACK_BOX, GUESSING = "black box", "guessing"
NOUNS = {
    "compact": "a tree",
    "scorecard": "a card",
    "ripper": "rules",
    BLACK_BOX: "a black box",
    GUESSING: "guessing",
}

Lead = tuple[float, float, float]  # an advantage, and the ends of its 95% interval


@dataclass(frozen=True)
class Choice:
    """All figures are of training rows that were held out from the models that scored them."""

    chosen: str  # the learner's name
    metric: str  # what it was chosen by
    shown: str  # the metric that is quoted beside it, since few can judge a Brier score
    rows: int  # that were held out; 0 where there were too few to hold any out
    scores: Mapping[str, Mapping[str, float]]  # by learner, black box and guessing; then by metric
    leads: Mapping[str, Mapping[str, Lead]]  # of the chosen learner, over each of those
    barred: Mapping[str, str]  # by learner that stayed out: the setting that it cannot obey

    @property
    def runner_up(self) -> str | None:
        rivals = [name for name in self.leads if name not in (BLACK_BOX, GUESSING)]
        return min(rivals, key=lambda name: self.leads[name][self.metric][0], default=None)

    def sentences(self) -> list[str]:
        chose = f"Auto chose {NOUNS[self.chosen]}"
        if self.runner_up is None and self.barred:
            chose += f", since nothing else obeys {' and '.join(sorted({*self.barred.values()}))}"
        if not self.rows:
            return [f"{chose}. There are too few rows to compare models on held-out ones."]
        if self.leads[GUESSING][self.metric][1] <= 0 and self.leads[GUESSING][self.shown][1] <= 0:
            first = f"{chose}, but on {self.rows:,} held-out rows it did not clearly beat guessing."
        elif (rival := self.runner_up) is None:
            first = f"{chose}. On {self.rows:,} held-out rows its {self._score(self.shown)}."
        else:
            lead, low, _ = self.leads[rival][self.metric]
            why = ", a clear lead" if low > 0 else ", a lead that chance could explain"
            both = " and ".join(self._score(metric, rival) for metric in self.scores[rival])
            first = (
                f"{chose} over {NOUNS[rival]}{why if lead > 0 else ' as the simpler of equals'}: "
                f"on {self.rows:,} held-out rows its {both}."
            )
        return [first, self._gain()]

    def _score(self, name: str, rival: str | None = None) -> str:
        metric, own = METRICS[name], self.scores[self.chosen][name]
        against = f" against {metric.text(self.scores[rival][name], own)}" if rival else ""
        return f"{metric.title} was {metric.text(own)}{against}"

    def _gain(self) -> str:
        metric, score = METRICS[self.shown], self.scores[BLACK_BOX][self.shown]
        lead, _, high = self.leads[BLACK_BOX][self.shown]
        gain = "no gain"
        if lead < 0 and metric.text(score) != metric.text(self.scores[self.chosen][self.shown]):
            gain = f"a gain of {metric.difference_text(-lead, score)}"
            gain += " that chance could explain" * (high >= 0)
        return (
            f"A quick black box's {metric.title} was {metric.text(score)}, {gain}. "
            "A tuned one may do better."
        )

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
            "The black box is a small forest, averaged with the readable models."
        )
        return Grid("How it was chosen", ["Learner", *(m.heading for m in metrics)], rows, caption)

    def to_dict(self) -> dict[str, Any]:
        def lead_over(name: str | None, sign: int = 1) -> dict[str, Any] | None:
            if name not in self.leads:
                return None
            return {
                metric: {"value": sign * lead, "interval": sorted(sign * end for end in ends)}
                for metric, (lead, *ends) in self.leads[name].items()
            }

        return {
            "chosen": self.chosen,
            "metric": self.metric,
            "held_out_rows": self.rows,
            "scores": self.scores,
            "runner_up": self.runner_up,
            "lead": lead_over(self.runner_up),
            "black_box_gain": lead_over(BLACK_BOX, -1),
            "barred": self.barred,
        }

    @classmethod
    def from_state(cls, schema: Schema, state: State) -> Self:
        chosen, rows, barred = state["chosen"], state["rows"], dict(state["barred"])
        metrics = list(dict.fromkeys([state["metric"], state["shown"]]))
        scores = {
            name: {metric: float(own[metric]) for metric in metrics}
            for name, own in state["scores"].items()
        }
        leads = {
            name: {metric: _lead(*state["leads"][name][metric]) for metric in metrics}
            for name in scores
            if name != chosen
        }
        require({chosen, *scores, *barred} <= NOUNS.keys() and {*metrics} <= METRICS.keys(), "name")
        require(all(setting.isidentifier() for setting in barred.values()), "setting")
        require(
            type(rows) is int and (not rows or {chosen, BLACK_BOX, GUESSING} <= {*scores}), "choice"
        )
        return cls(chosen, state["metric"], state["shown"], rows, scores, leads, barred)


def _lead(advantage: float, low: float, high: float) -> Lead:
    return float(advantage), float(low), float(high)
