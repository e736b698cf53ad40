"""One learner's evaluation, as plain data."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import pandas as pd

from clearwood.arrays import Floats
from clearwood.checks import Finding
from clearwood.documents import Document, Result
from clearwood.evaluation.optimism import Optimism
from clearwood.metrics import METRICS, Performance, Predictions
from clearwood.metrics.classification import actual_totals, bootstrap_errors, predicted_totals
from clearwood.models.decision import Decision


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Evaluation(Performance, Result):
    """How a learner did on rows that it had not seen. Metrics pool the predictions of all folds.

    :func:`evaluate` makes it. The methods give its curves.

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
    classes : tuple
        The labels, in the order of the confusion matrix.
    positive : label or None
        The class that precision, recall, specificity, F and AUC are about; None where they are
        means over the classes.
    costs : ndarray of shape (n_classes, n_classes) or None
        What each outcome costs, actual by predicted.
    name : str
        The learner's name.
    method : str
        How the rows were split, such as ``"cv"``.
    weight_kind : {"counts", "sampling"} or None
        How the weights were read; None without any.
    size : float or None
        The mean size of a fold's model; None for a black box.
    fit_seconds : float
        The median time to fit a fold's model.
    baseline : Evaluation or None
        That of the best constant guess on the same rows, which itself has none.
    importance : DataFrame or None
        By column, how much the Brier score of test rows rises when it is shuffled
        (``importance``), and the standard error of that (``std``). None in a comparison, on a
        cluster, and for scikit-learn's classifiers.
    shuffled : Evaluation or None
        With ``time``, the evaluation of the same rows in no order; otherwise None.
    verdict : str
        The result in words.
    description : str
        How it was estimated.
    notes : tuple of str
        What to bear in mind, the findings included.
    findings : tuple of Finding
        What the checks found, each with its effect on the estimate where that was measured.
    settings : dict
        The options that were used. Groups, weights and a test set are not kept.
    kind : str
        The models' kind, such as ``"tree"``, ``"rules"`` or ``"constant"``.
    size_unit : (str, str) or None
        What ``size`` counts, singular and plural; None for leaves.
    decisions : tuple of Decision
        How each fold's model turned probabilities into classes, where it is Clearwood's.
    missing : (ndarray, int) or None
        Each column's share of missing values, and the number of rows.
    apparent : dict of str to float, or None
        For ``"optimism"`` and ``"bootstrap"``: each metric of the model of all rows, on those rows.
    selection : Series or None
        For ``"optimism"``: by column, the share of the resamples whose model used it. For another
        library's classifier, a column is used if shuffling it changes a probability.
    instability : DataFrame or None
        For ``"optimism"``, by the row's position: its ``risk`` by the model of all rows; the
        ``low`` and ``high`` ends of its risks by 95% of the resamples' models; their mean distance
        from ``risk`` (``movement``); the share that decide otherwise (``changed``); and its
        ``weight``. With no positive class, the risk is the probability of the predicted one.
    optimism : Optimism or None
        For ``"optimism"``. Its ``table`` has each metric's ``apparent``, ``optimism``,
        ``out_of_bag``, ``harrell``, ``632_plus`` and ``corrected`` figure. ``why_632`` says why
        ``metrics`` has .632+ and not Harrell's, and is otherwise empty.
    trained : Predictions or None
        What ``apparent`` is of.
    class_cases : ndarray or None
        The cases of each class that there were to learn from.
    frozen, prefitted : bool
        Whether one model was tested in every fold; and whether it, or a part of it, was fitted
        beforehand to rows unknown.

    References
    ----------
    Efron (1983). Estimating the error rate of a prediction rule: improvement on cross-validation.
    Journal of the American Statistical Association 78.

    Efron and Tibshirani (1997). Improvements on cross-validation: the .632+ bootstrap method.
    Journal of the American Statistical Association 92.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from clearwood import NaiveBayesClassifier, evaluate
    >>> X, y = load_iris(return_X_y=True)
    >>> result = evaluate(NaiveBayesClassifier(), X, y)
    >>> low, high = result.intervals["accuracy"]
    >>> 0.85 < low < result.metrics["accuracy"] < high
    True
    >>> result.confusion.loc[0].tolist()
    [50, 0, 0]
    """

    method: str
    description: str
    settings: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()
    verdict: str = ""
    kind: str
    size: float | None = None
    size_unit: tuple[str, str] | None = None
    fit_seconds: float = 0.0
    baseline: "Evaluation | None" = None
    importance: pd.DataFrame | None = None
    shuffled: "Evaluation | None" = None
    decisions: tuple[Decision, ...] = ()
    missing: tuple[Floats, int] | None = None
    trained: Predictions | None = None
    optimism: Optimism | None = None
    class_cases: Floats | None = None
    frozen: bool = False
    prefitted: bool = False

    @property
    def weight_kind(self) -> str | None:
        return self.settings.get("weight_kind")

    @property
    def refitted(self) -> bool:
        return len(self.repeats) > 1 and self.kind != "constant" and not self.frozen

    @cached_property
    def apparent(self) -> dict[str, float] | None:
        if self.trained is None:
            return None
        own = replace(self, tested=self.trained)
        return {name: own.score(name) for name in self._names}

    @property
    def selection(self) -> "pd.Series[float] | None":
        return self.optimism.selection if self.optimism else None

    @property
    def instability(self) -> pd.DataFrame | None:
        return self.optimism.instability if self.optimism else None

    @cached_property
    def metrics(self) -> dict[str, float]:
        metrics = super().metrics
        if self.optimism:
            return metrics | dict(self.optimism.table["corrected"].items())
        if self.trained is None or self.method != "bootstrap":
            return metrics
        shares = self.trained.confusion / self.trained.confusion.sum()
        apparent, out_of_bag = METRICS["error"].score(self.trained, self.scoring), metrics["error"]
        chance = float(actual_totals(shares) @ (1 - predicted_totals(shares)))
        error, plus = bootstrap_errors(apparent, out_of_bag, chance)
        return metrics | {
            "accuracy": 1 - error,
            "error": error,
            "error_632_plus": plus,
            "error_apparent": apparent,
            "error_out_of_bag": out_of_bag,
        }

    @property
    def real_confusion(self) -> Floats:
        # The bootstrap has already shared each row's weight among its tests.
        return super().real_confusion if self.trained is None else self.tested.confusion

    @property
    def _class_counts(self) -> Floats:
        return super()._class_counts if self.trained is None else actual_totals(self.real_confusion)

    def _centres(self, metric: str) -> set[float]:
        """A bootstrap's estimate is biased, so its interval covers the out-of-bag one too."""
        if self.optimism:
            return self.optimism.centres(metric)
        centres = super()._centres(metric)
        is_632 = self.method == "bootstrap" and metric in ("accuracy", "error")
        return centres | {self.metrics[metric]} if is_632 else centres

    def document(self) -> Document:
        from clearwood.evaluation.document import evaluation_document  # which imports this class

        return evaluation_document(self)

    def to_dict(self) -> dict[str, Any]:
        from clearwood.evaluation.dicts import result_dict

        return result_dict(self)
