"""The bootstrap's correction for optimism, and how much a fit changes from one resample to another.

References
----------
Harrell, Lee and Mark (1996). Multivariable prognostic models. Statistics in Medicine 15.

Efron and Tibshirani (1997). Improvements on cross-validation: the .632+ bootstrap method. Journal
of the American Statistical Association 92.

Riley and Collins (2023). Stability of clinical prediction models developed using statistical or
machine learning methods. Biometrical Journal 65.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from clearwood.arrays import Array, Floats, Ints
from clearwood.data.sample import spread
from clearwood.evaluation.cases import Pieces, scoring_weights
from clearwood.evaluation.datasets import Dataset, FoldResult
from clearwood.evaluation.folds import Fold
from clearwood.learners.learner import Learner
from clearwood.metrics import METRICS, Predictions, Scoring
from clearwood.metrics.classification import bootstrap_errors

# Harrell's correction scores a resample's model on rows of which it learned 63%. That flatters it
# if it all but memorises them, or if most of what it seems to gain over chance is lost on others.
_NEAR_PERFECT, _LEAST_LOSS, _MOSTLY_NOISE = 0.95, 0.02, 0.5
_MOST_CROSSED = 2**22  # probabilities, where each row is paired with each class


class Resample(NamedTuple):
    """What is kept of one fit."""

    result: FoldResult  # of the rows that were not drawn
    scores: Floats  # metric x 3: on the resample, on all the rows, and on those not drawn
    risks: Array  # by row
    predicted: Array


@dataclass(frozen=True, eq=False)
class Resampler:
    """Fits a learner to resamples. It goes to the threads or workers that share them."""

    dataset: Dataset
    learner: Learner
    rows: Ints  # all that can be learned from
    pieces: Pieces | None
    scoring: Scoring
    followed: Ints | None = None  # by row, the class whose probability is its risk

    @property
    def metrics(self) -> list[str]:
        return [name for name, metric in METRICS.items() if metric.applies(self.scoring)]

    def whole(self, seed: Any) -> tuple[Predictions, FoldResult]:
        """What the model of all the rows says of them."""
        result = self.dataset.run_resample(self.learner, self.rows, self.rows, seed)
        return self._predictions(result, scoring_weights(self.dataset.table)), result

    def run(self, job: tuple[Fold, Any]) -> Resample:
        (fold, seed), dataset, count = job, self.dataset, len(self.dataset.table)
        assert fold.train is not None
        weights, train, left_out = scoring_weights(dataset.table), fold.train, fold.test
        if pieces := self.pieces:
            drawn, others = (pieces.counts(part, count) for part in (train, left_out))
            # A case that is drawn twice is still one case, which inner folds do not divide.
            distinct = pieces.counts(np.unique(train), count)
            dataset, left_out = dataset.divided(distinct, weights), pieces.rows[left_out]
            train = np.flatnonzero(drawn).astype(np.int32)
            result = dataset.run_resample(self.learner, train, self.rows, seed, drawn[train])
        else:
            drawn, others = (weights * np.bincount(part, None, count) for part in (train, left_out))
            result = dataset.run_resample(self.learner, train, self.rows, seed)
        tested = [self._predictions(result, each) for each in (drawn, weights, others)]
        scores = np.column_stack([self.scores(each, result.probabilistic) for each in tested])
        at = np.searchsorted(self.rows, left_out)
        return Resample(
            result._replace(probabilities=result.probabilities[at], predicted=result.predicted[at]),
            scores,
            result.probabilities[np.arange(len(self.rows)), self.followed].astype(np.float32),
            result.predicted.astype(np.min_scalar_type(result.probabilities.shape[1])),
        )

    def scores(self, tested: Predictions, probabilistic: bool) -> Floats:
        metrics = (METRICS[name] for name in self.metrics)
        return np.array(
            [
                metric.score(tested, self.scoring)
                if probabilistic or metric.uses != "probabilities"
                else math.nan
                for metric in metrics
            ]
        )

    def _predictions(self, result: FoldResult, weights: Floats) -> Predictions:
        assert self.dataset.table.labels is not None
        labels, weights = self.dataset.table.labels[self.rows], weights[self.rows]
        tested = Predictions.of(
            labels, result.predicted, result.probabilities, weights, rows=self.rows
        )
        return tested if weights.all() else tested.take(weights > 0)


@dataclass(frozen=True, eq=False)
class Optimism:
    """What the resamples showed. :class:`Evaluation` describes each part."""

    table: pd.DataFrame
    selection: "pd.Series[float] | None"
    instability: pd.DataFrame
    why_632: str  # why .632+ stands in for Harrell's correction; empty where it does not
    memorises: bool  # whether the learner fits its own rows almost perfectly

    @classmethod
    def of(
        cls,
        resampler: Resampler,
        own: Predictions,
        whole: FoldResult,
        resamples: Sequence[Resample],
    ) -> Self:
        scores = np.array([each.scores for each in resamples])

        def mean(values: Floats) -> Any:
            """Over the resamples in which a metric is defined."""
            return pd.DataFrame(values, columns=resampler.metrics).mean()

        table = pd.DataFrame(
            {
                "apparent": resampler.scores(own, whole.probabilistic),
                "optimism": mean(scores[..., 0] - scores[..., 1]),
                "out_of_bag": mean(scores[..., 2]),
            }
        ).rename_axis("metric")
        chance = resampler.scores(_crossed(own), whole.probabilistic)
        figures = zip(table.index, table["apparent"], table["out_of_bag"], chance, strict=True)
        table["harrell"] = table["apparent"] - table["optimism"]
        table["632_plus"] = [_632_plus(*each) for each in figures]
        in_bag, auc = mean(scores[..., 0])["auc"], table.loc["auc"]
        memorises = bool(in_bag >= _NEAR_PERFECT and in_bag - auc["out_of_bag"] >= _LEAST_LOSS)
        why, doubt = _why_632(auc, in_bag, memorises, whole.repeats_rows)
        # A slope has no apparent value where the model parts its own rows perfectly.
        harrell = table["harrell"].fillna(table["632_plus"])
        corrected = (table["632_plus"] if why else harrell).copy()
        # Calibration has no .632+. Out of bag, a weak model's slope is far too low.
        calibration = table.index.str.startswith("calibration")
        corrected[calibration] = harrell + doubt * (table["out_of_bag"] - harrell).fillna(0)
        table["corrected"] = [
            float(np.clip(value, *_limits(str(name), own, resampler.scoring)))
            for name, value in corrected.items()
        ]
        risks = own.probabilities[np.arange(len(own)), resampler.followed]
        return cls(
            table, _selection(resamples), _instability(own, risks, resamples), why, memorises
        )

    def centres(self, metric: str) -> set[float]:
        """What an interval covers: estimates that err on the high side, and on the low."""
        names = ["corrected", "out_of_bag", *["harrell"] * (not self.memorises)]
        return {*self.table.loc[metric][names].dropna()} or {math.nan}

    @property
    def notes(self) -> list[str]:
        how = (
            "Each resample repeats the whole fit, and the choice of columns and cuts with it. The "
            "optimism is how much better its model does on it than on all the rows; the mean of "
            "that is taken off the apparent figure (Harrell)."
        )
        if self.why_632:
            auc = METRICS["auc"].text(self.table["harrell"]["auc"])
            how = (
                f"{self.why_632} Harrell's correction, which gives an AUC of {auc}, would flatter "
                "it. So the estimates are .632+, which leans on the rows that each resample left "
                "out; and so does calibration."
            )
        rest = (
            "Curves, counts, figures by class and tests are from the rows that each resample left "
            "out, and are a little pessimistic. Each interval covers their figure too."
        )
        return [how, rest]


def _limits(metric: str, own: Predictions, scoring: Scoring) -> tuple[float, float]:
    return (-1.0, 1.0) if metric in ("kappa", "mcc") else METRICS[metric].limits(own, scoring)


def _crossed(own: Predictions) -> Predictions:
    """Every prediction beside every class, as if the two had nothing to do with each other."""
    totals = own.confusion.sum(axis=1)
    classes = np.flatnonzero(totals)
    some = spread(len(own), max(_MOST_CROSSED // own.n_classes**2, 100))
    crossed, actual = own.take(some.repeat(len(classes))), np.tile(classes, len(some))
    weights = crossed.weights * totals[actual] / totals.sum()
    return replace(crossed, actual=actual.astype(np.int32), weights=weights)


def _632_plus(metric: str, apparent: float, out_of_bag: float, chance: float) -> float:
    if metric.startswith("calibration") or math.isnan(apparent + chance):
        return out_of_bag  # neither is a loss, which chance would bound
    sign = -METRICS[metric].sign
    return sign * bootstrap_errors(sign * apparent, sign * out_of_bag, sign * chance)[1]


def _why_632(auc: Any, in_bag: float, memorises: bool, repeats_rows: bool) -> tuple[str, float]:
    """The reason, if any; and how far calibration moves from Harrell's to that out of bag."""
    apparent, out_of_bag = auc["apparent"], auc["out_of_bag"]
    seen, unseen = (METRICS["auc"].text(each) for each in (in_bag, out_of_bag))
    figures = f"an AUC of {seen} on a resample, and {unseen} on the rows left out of it."
    if memorises:
        return f"The learner fits its own rows almost perfectly: {figures}", 1.0
    # Efron and Tibshirani's relative overfitting rate.
    lost = (apparent - out_of_bag) / (apparent - 0.5) if apparent > 0.5 else 1.0
    if in_bag > 0.5 and lost >= _MOSTLY_NOISE:
        doubt = min((lost - _MOSTLY_NOISE) / (1 - _MOSTLY_NOISE), 1.0)
        return f"Most of what the learner fits is noise: {figures}", doubt
    if not repeats_rows:
        why = "The learner holds rows out for itself, so it was given each drawn row only once."
        return why, 0.5
    return "", 0.0


def _selection(resamples: Sequence[Resample]) -> "pd.Series[float] | None":
    used = [each.result.used for each in resamples if each.result.used is not None]
    if len(used) < len(resamples):
        return None
    shares = pd.DataFrame(used).fillna(False).astype(float).mean()
    return shares.sort_values(ascending=False, kind="stable").rename("share").rename_axis("column")


def _instability(own: Predictions, risks: Floats, resamples: Sequence[Resample]) -> pd.DataFrame:
    low, high = np.quantile([each.risks for each in resamples], [0.025, 0.975], axis=0)
    columns = {
        "risk": risks,
        "low": low.astype(np.float64),
        "high": high.astype(np.float64),
        "movement": sum(np.abs(each.risks - risks) for each in resamples) / len(resamples),
        "changed": sum(each.predicted != own.predicted for each in resamples) / len(resamples),
        "weight": own.weights,
    }
    return pd.DataFrame(columns, pd.Index(own.rows, name="row"))
