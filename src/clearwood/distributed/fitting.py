"""Which learners run on partitions, and handing each to its own method."""

from dataclasses import dataclass, replace
from typing import Any, NoReturn

import numpy as np

from clearwood.data.sample import Sample
from clearwood.data.text.checks import check_kind, check_spellings
from clearwood.distributed.additive import ClusterSource
from clearwood.distributed.bayes import fit_bayes
from clearwood.distributed.columns import ColumnSpec
from clearwood.distributed.summary import TableSummary, summarize
from clearwood.distributed.tasks import Partitions
from clearwood.distributed.trees import fit_forest, fit_tree
from clearwood.errors import ClearwoodError
from clearwood.learners.additive.rows import SourceLearner
from clearwood.learners.bayes import NaiveBayes
from clearwood.learners.ensembles.bagging import Bagging
from clearwood.learners.ensembles.forest import Forest
from clearwood.learners.imbalance.threshold import Thresholded
from clearwood.learners.learner import Learner, Weighted, pooled_for
from clearwood.learners.nesting import own_setting, own_weight_kind
from clearwood.learners.trees.learner import TreeLearner
from clearwood.models.model import Model

_ABLE = (
    "TreeClassifier, CARTClassifier, ID3Classifier, RandomForestClassifier, "
    "AdditiveClassifier, ScorecardClassifier or NaiveBayesClassifier"
)


def fit(estimator: Any, frame: Any, *, target: Any, weight: Any = None) -> Model:
    """Learn from a Dask frame on the current client, without gathering the table.

    Parameters
    ----------
    estimator : estimator
        A ``TreeClassifier``, ``CARTClassifier``, ``ID3Classifier``, ``RandomForestClassifier``,
        ``AdditiveClassifier``, ``ScorecardClassifier`` or ``NaiveBayesClassifier``.
        It is not changed.
    frame : dask.dataframe.DataFrame
        The table. Every column but ``target`` and ``weight`` is learned from.
    target : str
        The name of the column to predict.
    weight : str, default=None
        The name of a column of weights, which are read as the estimator's `weight_kind` says.

    Returns
    -------
    Model
        An ordinary model, which needs no cluster to predict.

    Examples
    --------
    >>> import dask.dataframe as dd
    >>> from distributed import Client
    >>> from clearwood import NaiveBayesClassifier, distributed
    >>> rows = {"late": ["yes", "no"] * 30, "risk": ["bad", "good"] * 30}
    >>> frame = dd.from_dict(rows, npartitions=2)
    >>> local = {"protocol": "tcp", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    >>> with Client(processes=False, **local):
    ...     model = distributed.fit(NaiveBayesClassifier(), frame, target="risk")
    >>> model.classes.tolist()
    ['bad', 'good']
    """
    learner = learner_of(estimator)
    partitions = Partitions.of(frame)
    spec = column_spec(estimator, partitions, target, weight)
    table = summarize(partitions, spec)
    for column in table.schema.columns:
        if column.name not in {*spec.nominal, *spec.orders}:
            check_kind(column)
            check_spellings(column.name, column.levels, "levels")
    return table.profiled(learn_from(table, learner, estimator._generator()))


def learner_of(estimator: Any) -> Learner:
    """The estimator's learner, once it is known to run on partitions."""
    if isinstance(estimator, type):
        name = estimator.__name__
        raise ClearwoodError(f"{name} is a class, not a classifier. Give {name}() instead.")
    learner: Any = estimator._learner() if hasattr(estimator, "_learner") else None
    check_learner(learner, type(estimator).__name__, _ABLE)
    return learner  # type: ignore[no-any-return]


def column_spec(estimator: Any, partitions: Partitions, target: Any, weight: Any) -> ColumnSpec:
    declared = (own_setting(estimator, f"{kind}_features") for kind in ("categorical", "ordinal"))
    spec = ColumnSpec.of(partitions.names, target, weight, *declared)
    spec = spec.with_text(own_setting(estimator, "text_features"))
    return replace(spec, weight_kind=own_weight_kind(estimator))


def check_learner(learner: Learner, name: str, able: str) -> None:
    """Refuse what needs all rows in one place. ``able`` names the learners that do not."""

    def refuse(what: str, remedy: str) -> NoReturn:
        raise ClearwoodError(f"{what} cannot learn from partitions on a cluster. {remedy}")

    match learner:
        case Thresholded(threshold=str()):
            refuse("A tuned threshold", "Give the threshold as a probability.")
        case Weighted() | Thresholded():
            check_learner(learner.learner, name, able)
        case TreeLearner(pruning="pessimistic") if not learner.growth.c45:
            refuse("pruning='pessimistic'", "Use pruning='reduced_error' or 'cost_complexity'.")
        case Forest(max_bins=None):
            refuse("max_bins=None", "Give a number of bins, up to 256.")
        case Forest(oob_score=True):
            refuse("oob_score=True", "Leave it out, and evaluate on a holdout.")
        case Forest() | NaiveBayes() | SourceLearner():
            pass
        case TreeLearner() if not learner.growth.c45:
            pass
        case Bagging():
            refuse(name, f"Use {able}; or, for a table that fits in memory, executor=client.")
        case _:
            refuse(name, f"Use {able}, or fit it in memory on a sample of the rows.")


def learn_from(table: TableSummary, learner: Learner, rng: np.random.Generator) -> Model:
    """Class weights and costs are applied as in memory, to one row for each class."""
    table = pooled_for(learner, table)
    return _OnCluster(learner, table).fit(table.class_sample, rng)


@dataclass(frozen=True)
class _OnCluster:
    learner: Learner
    table: TableSummary

    def fit(self, sample: Sample, rng: np.random.Generator) -> Model:
        if isinstance(self.learner, Weighted | Thresholded):
            inner = _OnCluster(self.learner.learner, self.table)
            return replace(self.learner, learner=inner).fit(sample, rng)
        if isinstance(self.learner, NaiveBayes):
            return fit_bayes(self.learner, self.table, sample)
        if isinstance(self.learner, SourceLearner):
            return self.learner.fit_source(ClusterSource(self.table, sample), sample)
        if isinstance(self.learner, Forest):
            return fit_forest(self.learner, self.table, sample, rng)
        assert isinstance(self.learner, TreeLearner)
        return fit_tree(self.learner, self.table, sample, rng)
