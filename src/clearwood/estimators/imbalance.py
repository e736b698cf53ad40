"""Help with a rare class, for scikit-learn."""

from dataclasses import dataclass
from typing import Any

from sklearn.utils.validation import check_is_fitted

from clearwood.estimators.wrapping import Wrapper
from clearwood.learners.catalog import build
from clearwood.learners.foreign import as_learner
from clearwood.learners.imbalance.resampling import Resampled
from clearwood.learners.imbalance.threshold import Thresholded
from clearwood.learners.learner import Learner, weighted
from clearwood.learners.names import DEFAULT


def _inner(estimator: Any) -> Learner:
    estimator = DEFAULT if estimator is None else estimator
    return build(estimator) if isinstance(estimator, str) else as_learner(estimator)


@dataclass(kw_only=True, repr=False, eq=False)
class ResampledClassifier(Wrapper):
    """Makes the classes equally common in the training rows, then fits ``estimator``.

    Parameters
    ----------
    estimator : any Clearwood or scikit-learn classifier; by default, the compact tree.
    method : ``"over"`` repeats rows of the rarer classes, ``"under"`` drops rows of the commoner
        ones, and ``"smote"`` makes new rows between those of a rarer class.
    k_neighbors : for SMOTE, how many of a row's nearest rows it may be mixed with.
    """

    method: str = "over"
    k_neighbors: int = 5
    random_state: Any = 0

    def _learner(self) -> Learner:
        # Class weights go on afterwards, or resampling would undo them.
        inner = weighted(_inner(self.estimator), self.class_weight, None)
        return weighted(Resampled(inner, self.method, self.k_neighbors), None, self.costs)


@dataclass(kw_only=True, repr=False, eq=False)
class ThresholdClassifier(Wrapper):
    """Predicts the positive class whenever its probability reaches a threshold.

    Parameters
    ----------
    estimator : any Clearwood or scikit-learn classifier; by default, the compact tree.
    positive : the class that you are looking for; by default the dearer to miss, or else the
        one that means yes, or else the rarest.
    threshold : a probability; or a metric to tune it for on five inner folds, one of
        ``"balanced_accuracy"``, ``"f1"``, ``"f2"``, ``"mcc"``, ``"kappa"``, ``"precision"``,
        ``"recall"``, ``"specificity"``, ``"accuracy"`` and ``"cost"``; or ``None`` for the one
        that ``costs`` imply.

    Attributes
    ----------
    threshold_ : the threshold in use; ``None`` where the costs of several classes imply none.
    """

    positive: Any = None
    threshold: float | str | None = None
    random_state: Any = 0

    @property
    def threshold_(self) -> float | None:
        check_is_fitted(self)
        decision = self.model_.decision
        return None if decision.positive is None else decision.threshold

    def _learner(self) -> Learner:
        learner = Thresholded(_inner(self.estimator), self.positive, self.threshold)
        return weighted(learner, self.class_weight, self.costs)
