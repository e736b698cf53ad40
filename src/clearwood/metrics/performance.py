"""Predictions beside the truth: their metrics, intervals, confusion matrix, curves and bands."""

import math
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from clearwood.arrays import Floats, Ints
from clearwood.data.schema import Label, Schema
from clearwood.errors import ClearwoodError, suggestion
from clearwood.metrics import curves
from clearwood.metrics.bands import risk_bands
from clearwood.metrics.classification import actual_totals, average
from clearwood.metrics.predictions import Predictions, Scoring
from clearwood.metrics.registry import METRICS, Ends


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Performance:
    """How good some predictions are, whatever made them. The methods give their curves.

    An :class:`Evaluation` is one, and so is ``Validation.evaluation``.

    Attributes
    ----------
    metrics : dict of str to float
        Each metric by name; NaN where it is undefined.
    intervals : dict of str to (float, float)
        The 95% interval of each metric that has one.
    confusion : DataFrame
        Actual classes down, and predicted classes across.
    per_class : DataFrame
        The metrics of each class against the rest.
    predictions : DataFrame
        Every test of a row, with its probabilities.
    fold_metrics : DataFrame
        The metrics of each fold by itself.
    name : str
        What made the predictions.
    classes : tuple
        The labels, in the order of the confusion matrix.
    positive : label or None
        The class that precision, recall, specificity, F and AUC are about; None where they are
        means over the classes.
    costs : ndarray of shape (n_classes, n_classes) or None
        What each outcome costs, actual by predicted.
    schema : Schema
        What names the target and its classes. It need have no columns.
    tested : Predictions
        The predictions and the true classes, as arrays.
    scoring : Scoring
        The positive class's position, the costs and the beta.
    probabilistic : bool
        False for scores that only rank the rows, which have no log loss or calibration.
    refitted : bool
        Whether each fold had a model of its own, which widens the intervals.
    repeats : ndarray of int
        The repeat that each fold is of.
    test_train_ratio : float
        A fold's test rows over its training rows.
    real_confusion : ndarray of shape (n_classes, n_classes)
        The confusion matrix in real rows: of rows tested several times, the mean over the tests.

    Examples
    --------
    >>> import numpy as np
    >>> from clearwood.data.schema import Schema
    >>> from clearwood.metrics import Performance, Predictions, Scoring
    >>> risks, actual = np.array([0.1, 0.4, 0.35, 0.8]), np.array([0, 0, 1, 1])
    >>> tested = Predictions.of(actual, (risks > 0.5).astype(int), np.c_[1 - risks, risks])
    >>> schema = Schema(columns=(), classes=("no", "yes"), precedence=(0, 1))
    >>> Performance(name="score", schema=schema, tested=tested, scoring=Scoring(1)).metrics["auc"]
    0.75
    """

    name: str
    schema: Schema
    tested: Predictions
    scoring: Scoring
    probabilistic: bool = True
    repeats: Ints = field(default_factory=lambda: np.zeros(1, np.int32))
    test_train_ratio: float = 0.0
    _scores: dict[str, float] = field(default_factory=dict, init=False)
    _intervals: dict[str, Ends] = field(default_factory=dict, init=False)

    @property
    def classes(self) -> tuple[Label, ...]:
        return self.schema.classes

    @property
    def positive(self) -> Label | None:
        return None if self.scoring.positive is None else self.classes[self.scoring.positive]

    @property
    def costs(self) -> Floats | None:
        """Actual x predicted, in the order of ``classes``."""
        return self.scoring.costs

    @property
    def refitted(self) -> bool:
        return False

    @cached_property
    def metrics(self) -> dict[str, float]:
        metrics = {name: self.score(name) for name in self._names}
        totals = actual_totals(self.tested.confusion)
        for name, values in self._by_class.items():
            metrics[f"macro_{name}"] = average(values)
            metrics[f"weighted_{name}"] = average(values, totals)
        return metrics

    @property
    def intervals(self) -> dict[str, Ends]:
        return {name: self.interval(name) for name in self._names if METRICS[name].interval_rule}

    @property
    def confusion(self) -> pd.DataFrame:
        """Actual classes down, predicted across; summed over repeats, and by weight."""
        cells: Any = self.tested.confusion
        whole = (cells % 1 == 0).all() and cells.sum() < 2**53
        cells = cells.astype(np.int64 if whole else np.float64)
        actual, predicted = (pd.Index(self.classes, name=name) for name in ("actual", "predicted"))
        return pd.DataFrame(cells, actual, predicted)

    @property
    def real_confusion(self) -> Floats:
        items = np.count_nonzero(np.bincount(self.tested.items))
        return self.tested.confusion / (len(self.tested) / items)

    @property
    def per_class(self) -> pd.DataFrame:
        """Each class against the rest, with the number of its rows, or counted cases, tested."""
        tested = self.tested
        if tested.cases is None:
            once = np.unique(tested.rows, return_index=True)[1]
            rows = np.bincount(tested.actual[once], minlength=len(self.classes))
        else:
            rows = np.rint(self._class_counts).astype(np.int64)
        return pd.DataFrame({"rows": rows, **self._by_class}, pd.Index(self.classes, name="class"))

    @property
    def predictions(self) -> pd.DataFrame:
        """Every test of a row, in the rows' order within each repeat. ``row`` counts from 0."""
        tested, labels = self.tested, self.schema.labels
        columns = {
            "row": tested.rows,
            "repeat": self.repeats[tested.folds],
            "fold": tested.folds,
            "weight": tested.weights,
            "actual": labels[tested.actual],
            "prediction": labels[tested.predicted],
            **dict(zip(self.schema.probability_names, tested.probabilities.T, strict=True)),
        }
        return pd.DataFrame(columns).sort_values(["repeat", "row", "fold"], ignore_index=True)

    @property
    def fold_metrics(self) -> pd.DataFrame:
        """The metrics of each fold by itself."""
        metrics = [METRICS[name] for name in self._names if self._is_defined(name)]
        records = [
            {metric.name: metric.score(fold, self.scoring) for metric in metrics}
            for fold in self.tested.by_fold()
        ]
        return pd.DataFrame(records).rename_axis("fold")

    def score(self, metric: str) -> float:
        """One metric of the tested rows alone, which the bootstrap's headline error is not.

        Parameters
        ----------
        metric : str
            A key of ``metrics``.

        Returns
        -------
        float
        """
        if metric not in self._scores and self._is_defined(metric):
            self._scores[metric] = METRICS[metric].score(self.tested, self.scoring)
        return self._scores.get(metric, math.nan)

    def interval(self, metric: str) -> Ends:
        """The 95% interval of one metric; NaN if it has none.

        Parameters
        ----------
        metric : str
            A key of ``metrics``.

        Returns
        -------
        (float, float)
        """
        if METRICS[metric].interval_rule is None:
            return math.nan, math.nan
        if metric not in self._intervals:
            around = partial(METRICS[metric].interval, self.tested, self.scoring)
            ends = [around(centre, self.refitted) for centre in self._centres(metric)]
            self._intervals[metric] = min(low for low, _ in ends), max(high for _, high in ends)
        return self._intervals[metric]

    def interval_text(self, metric: str) -> str:
        """That interval as it is printed, such as ``71.2% to 76.9%``; empty if there is none.

        Parameters
        ----------
        metric : str
            A key of ``metrics``.

        Returns
        -------
        str
        """
        ends = self.interval(metric)
        like, text = self.metrics[metric] or max(map(abs, ends)), METRICS[metric].text
        return "" if math.isnan(ends[0]) else " to ".join(text(end, like) for end in ends)

    def margin_text(self, metric: str) -> str:
        """That interval where there is less room, such as ``±2.9``.

        Parameters
        ----------
        metric : str
            A key of ``metrics``.

        Returns
        -------
        str
        """
        limits = METRICS[metric].limits(self.tested, self.scoring)
        return METRICS[metric].margin_text(self.metrics[metric], *self.interval(metric), limits)

    def bands(self, most: int = 10) -> pd.DataFrame:
        """The rows in bands of risk, with the predicted and the observed rate of each.

        Parameters
        ----------
        most : int, default=10
            The number of bands; fewer where scores are tied.

        Returns
        -------
        DataFrame
            A row for each band, riskiest first.
        """
        return risk_bands(self.tested, self.scoring.positive, most)

    def roc(self, positive: Label | None = None) -> curves.Roc:
        """The ROC curve.

        Parameters
        ----------
        positive : label, default=None
            The class to set against the rest; by default the positive one, or else the rarest.

        Returns
        -------
        Roc
        """
        return curves.roc(self.tested, *self._subject(positive))

    def precision_recall(self, positive: Label | None = None) -> curves.PrecisionRecall:
        """The precision-recall curve.

        Parameters
        ----------
        positive : label, default=None
            The class to set against the rest; by default the positive one, or else the rarest.

        Returns
        -------
        PrecisionRecall
        """
        return curves.precision_recall(self.tested, *self._subject(positive))

    def lift(self, positive: Label | None = None) -> curves.Lift:
        """The gain and lift curves.

        Parameters
        ----------
        positive : label, default=None
            The class to set against the rest; by default the positive one, or else the rarest.

        Returns
        -------
        Lift
        """
        return curves.lift(self.tested, *self._subject(positive))

    def calibration(
        self, positive: Label | None = None, bins: int = 10, *, strategy: str = "uniform"
    ) -> curves.Calibration:
        """The calibration curve.

        Parameters
        ----------
        positive : label, default=None
            The class to set against the rest; by default the positive one, or else the rarest.
        bins : int, default=10
            The number of bins of probability.
        strategy : {"uniform", "quantile"}, default="uniform"
            Whether the bins are equally wide, or hold equally many rows as far as ties allow.

        Returns
        -------
        Calibration
        """
        if isinstance(bins, bool) or not isinstance(bins, int | np.integer) or bins < 1:
            raise ClearwoodError(f"bins cannot be {bins!r}. Give a whole number of 1 or more.")
        if strategy not in (known := ("uniform", "quantile")):
            raise ClearwoodError(f"strategy cannot be {strategy!r}. {suggestion(strategy, known)}")
        return curves.calibration(self.tested, *self._subject(positive), bins, strategy)

    def cost_curve(self, positive: Label | None = None) -> curves.CostCurve:
        """The cost of a row at each threshold.

        Parameters
        ----------
        positive : label, default=None
            The class to set against the rest; by default the positive one, or else the rarest.

        Returns
        -------
        CostCurve
        """
        return curves.cost_curve(self.tested, *self._subject(positive), self.costs)

    def decision_curve(self, positive: Label | None = None) -> curves.DecisionCurve:
        """The net benefit of acting on the model, at each risk from which one might act.

        Parameters
        ----------
        positive : label, default=None
            The class to set against the rest; by default the positive one, or else the rarest.

        Returns
        -------
        DecisionCurve
        """
        return curves.decision_curve(self.tested, *self._subject(positive))

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.name}: accuracy {self.metrics['accuracy']:.1%}>"

    @property
    def _names(self) -> list[str]:
        return [name for name, metric in METRICS.items() if metric.applies(self.scoring)]

    def _is_defined(self, metric: str) -> bool:
        return self.probabilistic or METRICS[metric].uses != "probabilities"

    def _centres(self, metric: str) -> set[float]:
        """The estimates that the interval has to cover."""
        return {self.score(metric)}

    @property
    def _class_counts(self) -> Floats:
        tested = self.tested
        once = np.unique(tested.items, return_index=True)[1]
        counts = np.bincount(tested.actual[once], tested.weights[once], len(self.classes))
        return counts.astype(np.float64)

    @cached_property
    def _by_class(self) -> dict[str, Floats]:
        found = {}
        for metric in (METRICS[name] for name in self._names):
            if metric.of_class and metric.estimate and metric.needs != "positive":
                by_class = metric.estimate(self.tested, self.scoring).by_class
                assert by_class is not None
                found[metric.name] = by_class()
        return found

    def _subject(self, positive: Label | None) -> tuple[int, Label]:
        code = self.scoring.positive
        if positive is not None:
            code = self.schema.class_code(positive, "positive")
        if code is None:
            totals = self.tested.confusion.sum(axis=1)
            code = int(np.where(totals > 0, totals, np.inf).argmin())
        return code, self.classes[code]
