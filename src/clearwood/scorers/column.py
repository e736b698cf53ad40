"""A column of risks, percentages or points, as a model: which of those it holds, and which way."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from clearwood.arrays import Bools, Floats, Ints
from clearwood.data.binning import distinct
from clearwood.data.columns import read_column
from clearwood.data.conventions import Conventions
from clearwood.data.sample import Sample, spread
from clearwood.data.schema import Column, Kind, Schema
from clearwood.data.table import Table
from clearwood.errors import ClearwoodError, listing, option, warn
from clearwood.metrics.risk import rank_correlation
from clearwood.models.decision import Decision
from clearwood.models.risk_text import class_text
from clearwood.models.text import name_text, number_text
from clearwood.scorers.external import External, named_frame

SCALES = {"risk": "risks", "percent": "percentages", "points": "points"}
DIRECTIONS = "rising", "falling"
_TOPS = {"risk": 1.0, "percent": 100.0}
_PERCENT_NAME = re.compile(r"(?i)%|percent(?!ile)|probab|(^|[\W_])(pct|prob|pd)($|[\W_])")
_SURE = 2.58  # standard errors, for a direction to be more than chance at 1%
_PERCENT_ODDS = 2.0  # percentages are at most so many times off, or they are taken for points
_USUAL_SHARE = 0.1  # flagged by points that have neither a cut-off nor outcomes
_MOST_ROWS = 200_000


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ScoreColumn(External):
    """Points have no scale. They are squeezed between 0 and 1, which keeps only their order."""

    name: str
    scale: str = "risk"  # a key of SCALES
    rising: bool = True  # whether a higher score is a higher risk
    cutoff: float | None = None  # in its own units; None leaves risks to the model's decision
    centre: float = 0.0  # of points
    width: float = 1.0

    @property
    def summary(self) -> str:
        what = f"{SCALES[self.scale]} for {name_text(self.schema.target)}"
        return f"The column {name_text(self.name)}: {what}"

    @property
    def used_columns(self) -> Bools:
        """Itself alone, since the columns that it was made from are unknown."""
        return np.array([name == self.name for name in self.schema.names])

    def classify_rows(self, X: Any) -> tuple[Floats, Ints]:
        return self._classify(read_scores(X, self.name))

    def classify(self, table: Table, rows: Ints | None = None) -> tuple[Floats, Ints]:
        return self._classify(table.column(self.name)[slice(None) if rows is None else rows])

    def risks(self, scores: Floats) -> Floats:
        """The positive class's probability for each score."""
        if self.scale == "points":
            away = (scores - self.centre) / self.width
            risks = 0.5 + away / (2 + 2 * np.abs(away))
        else:
            _check_range(self.name, scores, self.scale)
            risks = scores / _TOPS[self.scale]
        return np.asarray(risks if self.rising else 1 - risks)

    def points(self, risks: Any) -> Any:
        """The points that :meth:`risks` squeezed into these."""
        away = (2 * risks - 1) * (1 if self.rising else -1)
        digits = 8 - math.floor(math.log10(self.width))
        return np.round(self.centre + self.width * away / (1 - np.abs(away)), digits) + 0.0

    def flagging(self, scores: Floats, weights: Floats, share: float) -> Self:
        """With the cut-off that flags the nearest to this share of the rows."""
        values, amounts = distinct(scores, weights)
        below = (amounts.cumsum() - amounts) / amounts.sum()
        flagged = 1 - below if self.rising else below
        return replace(self, cutoff=float(values[np.abs(flagged - share).argmin()]))

    @property
    def cutoff_text(self) -> str:
        cutoff = number_text(float(f"{self.cutoff:.6g}"))
        return f"{cutoff} or more" if self.rising else f"under {cutoff}"

    def _classify(self, scores: Floats) -> tuple[Floats, Ints]:
        positive, probabilities = self.positive_class, np.empty((len(scores), 2))
        probabilities[:, positive] = risks = self.risks(scores)
        probabilities[:, 1 - positive] = 1 - risks
        if self.cutoff is None:
            return probabilities, self.decide(probabilities)
        flagged = (scores >= self.cutoff) == self.rising
        return probabilities, np.where(flagged, positive, 1 - positive).astype(np.int32)


def read_scores(X: Any, name: str) -> Floats:
    """NaN where a cell is blank."""
    frame = named_frame(X)
    if name not in frame:
        raise ClearwoodError(f"The table lacks the column of scores, {name!r}. Add it.")
    remedy = "Give numbers, and leave a cell empty where there is no score."
    if frame[name].dtype.kind in "Mmc":
        raise ClearwoodError(f"The score {name!r} holds {frame[name].dtype} values. {remedy}")
    try:
        scores = read_column(Column(name, Kind.NUMERIC), frame[name])[0]
    except ClearwoodError:
        cells = frame[name].dropna().astype(object)
        texts = cells[pd.to_numeric(cells, errors="coerce").isna()].unique()
        raise ClearwoodError(f"The score {name!r} holds {listing(texts, 3)}. {remedy}") from None
    if np.isinf(scores).any():
        raise ClearwoodError(f"The score {name!r} holds an infinity. {remedy}")
    return scores


def score_column(
    name: str,
    X: Any,
    rows: Table,
    schema: Schema,
    positive: int,
    *,
    scale: str | None,
    direction: str | None,
    threshold: float | None,
) -> ScoreColumn:
    """``rows`` has the scores as its first column, with any labels and weights."""
    scores = rows.values[:, 0]
    weights = np.ones(len(rows)) if rows.weights is None else rows.weights
    if not len(known := np.flatnonzero(~np.isnan(scores) & (weights > 0))):
        raise ClearwoodError(f"The score {name!r} is blank in every row. Name another column.")
    tested = Sample.of(rows, known[spread(len(known), _MOST_ROWS)])
    outcomes = tested.column(0), (tested.labels == positive).astype(np.float64), tested.weights
    trend = _trend(*outcomes)
    scale = scale or ("percent" if name in Conventions.of(X).percent_columns else None)
    found = scale or _scale(scores[known], bool(_PERCENT_NAME.search(name)), outcomes)
    # A risk has a direction by its nature, so only clear evidence turns it round.
    rising = direction == "rising" if direction else trend >= (0 if found == "points" else -_SURE)
    low, centre, high = np.quantile(scores[known[spread(len(known), 10_000)]], [0.01, 0.5, 0.99])
    model = ScoreColumn(
        schema=schema,
        named_positive=positive,
        name=name,
        scale=found,
        rising=rising,
        cutoff=threshold,
        centre=float(centre),
        width=float(high - low) or 1.0,
    )
    if threshold is not None and found in _TOPS and not 0 <= threshold <= _TOPS[found]:
        raise ClearwoodError(
            f"{option('threshold', threshold)} is not among the {SCALES[found]} of {name!r}. Give "
            f"one from 0 to {_TOPS[found]:g}."
        )
    if threshold is not None and found in _TOPS:  # so that another model can be held to it
        risk = float(model.risks(np.array([threshold]))[0])
        model = replace(model, decision=Decision(None, positive, risk))
    if found == "points" and threshold is None:
        share = np.average(outcomes[1], weights=outcomes[2]) if len(tested) else _USUAL_SHARE
        model = model.flagging(scores[known], weights[known], float(share))
    notes = tuple(_reading(model, scale, direction, trend if len(tested) else None))
    if found != "points" and not rising and direction is None:
        warn(" ".join(notes))
    return replace(model, notes=notes)


def _trend(scores: Floats, events: Floats, weights: Floats) -> float:
    """The Mann-Whitney statistic in standard errors: positive where events have higher scores."""
    return rank_correlation(scores, events, weights) * math.sqrt(weights.sum())


def _scale(scores: Floats, is_named: bool, outcomes: tuple[Floats, Floats, Floats]) -> str:
    low, high, whole = scores.min(), scores.max(), not (scores % 1).any()
    if low < 0 or high > 100:
        return "points"
    if high <= 1:  # only 0 and 1 are decisions, and no risks
        return "points" if whole else "risk"
    if is_named:
        return "percent"
    if (whole and high <= 20) or not len(outcomes[0]):
        return "points"
    # Nothing else tells 12% from 12 points: are the rows, and the riskier half, as said?
    values, events, weights = outcomes
    for half in np.ones(len(values), bool), values > np.median(values):
        total = weights[half].sum()
        said, seen = ((weights * each)[half].sum() + 1 for each in (values / 100, events))
        odds = seen / (total + 2 - seen) * (total + 2 - said) / said
        if not 1 / _PERCENT_ODDS < odds < _PERCENT_ODDS:
            return "points"
    return "percent" if _trend(*outcomes) > 0 else "points"


def _check_range(name: str, scores: Floats, scale: str) -> None:
    if len(outside := scores[(scores < 0) | (scores > _TOPS[scale])]):
        raise ClearwoodError(
            f"The score {name!r} holds {number_text(outside[0])}, but {SCALES[scale]} run from 0 "
            f"to {_TOPS[scale]:g}. If that marks a missing score, say so with "
            f"{option('missing')}; if these are points, give {option('scale', 'points')}."
        )


def _reading(
    model: ScoreColumn, scale: str | None, direction: str | None, trend: float | None
) -> Iterator[str]:
    """How the column was read, and on what grounds. With no outcomes, there is no ``trend``."""
    name, event = name_text(model.name), class_text(model.schema, model.positive_class)
    way = f"a higher score means a {'higher' if model.rising else 'lower'} risk of {event}"
    if model.scale != "points" and not model.rising:
        other = class_text(model.schema, 1 - model.positive_class)
        yield f"The column {name} runs backwards: {way}. It is read as the probability of {other}."
        if direction is None:
            yield f"If it was meant as the risk of {event}, give {option('direction', 'rising')}."
        return
    yield f"The column {name} is read as {SCALES[model.scale]}: {way}."
    if scale is None and model.scale == "percent":
        yield f"If they are points, give {option('scale', 'points')}."
    if direction is None and model.scale == "points" and abs(trend or 0) < _SURE:
        why = "Without outcomes that direction is assumed"
        if trend is not None:
            why = "That direction fits these rows best but could be chance, which flatters it"
        yield f"{why}; give it with {option('direction')}."
