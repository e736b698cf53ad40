"""Classifiers that people can read, with honest evidence of how good they are."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

# Each name is imported when it is first used, so that the command line starts quickly.
_HOMES = {
    "ClearwoodError": "errors",
    "ClearwoodWarning": "errors",
    "read_table": "data.files",
    "Model": "models.model",
    "load": "models.file",
    "save": "models.file",
    "rank_splits": "learners.trees.ranking",
    "C45Classifier": "estimators.trees",
    "CARTClassifier": "estimators.trees",
    "ID3Classifier": "estimators.trees",
    "TreeClassifier": "estimators.trees",
    "CompactTreeClassifier": "estimators.compact",
    "ObliqueTreeClassifier": "estimators.oblique",
    "NaiveBayesClassifier": "estimators.bayes",
    "FoilClassifier": "estimators.rules",
    "RipperClassifier": "estimators.rules",
    "TreeRulesClassifier": "estimators.rules",
    "AdaBoostClassifier": "estimators.ensembles",
    "BaggingClassifier": "estimators.ensembles",
    "RandomForestClassifier": "estimators.ensembles",
    "ResampledClassifier": "estimators.imbalance",
    "ThresholdClassifier": "estimators.imbalance",
    "Comparison": "evaluation",
    "Evaluation": "evaluation",
    "compare": "evaluation",
    "evaluate": "evaluation",
    "evaluate_sizes": "evaluation",
    "paired_t_test": "evaluation",
    "Explanation": "explanation",
    "explain": "explanation",
    "permutation_importance": "explanation",
    "export": "exports",
    "report": "reporting",
    "plot_tree": "reporting",
    "plot_roc": "reporting",
    "plot_precision_recall": "reporting",
    "plot_lift": "reporting",
    "plot_calibration": "reporting",
    "plot_cost": "reporting",
    "plot_confusion": "reporting",
    "plot_importance": "reporting",
    "plot_sizes": "reporting",
    "plot_comparison": "reporting",
}

__all__ = list(_HOMES)

if TYPE_CHECKING:
    from clearwood.data.files import read_table as read_table
    from clearwood.errors import ClearwoodError as ClearwoodError
    from clearwood.errors import ClearwoodWarning as ClearwoodWarning
    from clearwood.estimators.trees import C45Classifier as C45Classifier
    from clearwood.estimators.trees import CARTClassifier as CARTClassifier
    from clearwood.estimators.trees import ID3Classifier as ID3Classifier
    from clearwood.estimators.trees import TreeClassifier as TreeClassifier
    from clearwood.learners.trees.ranking import rank_splits as rank_splits
    from clearwood.models.file import load as load
    from clearwood.models.file import save as save
    from clearwood.models.model import Model as Model


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("clearwood")
    if name == "distributed":
        return import_module("clearwood.distributed")
    if name not in _HOMES:
        raise AttributeError(f"module 'clearwood' has no attribute {name!r}")
    return getattr(import_module(f"clearwood.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
