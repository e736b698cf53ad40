"""Decision trees for scikit-learn."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from clearwood.arrays import Floats
from clearwood.data.sample import Sample
from clearwood.estimators.base import Classifier
from clearwood.learners.catalog import build
from clearwood.learners.learner import learn, weighted
from clearwood.learners.trees.complexity import PruningPath, pruning_path
from clearwood.learners.trees.learner import TreeLearner
from clearwood.models.decision import cost_matrix
from clearwood.models.impurity import impurity_importance
from clearwood.models.tree import Tree


class BaseTree(Classifier):
    """What every estimator of a single tree has."""

    model_: Tree

    @property
    def feature_importances_(self) -> Floats:
        """Each input column's share of the tree's fall in impurity."""
        check_is_fitted(self)
        return self._per_input_column(impurity_importance(self.model_))


class _CostComplexity(BaseTree):
    def cost_complexity_pruning_path(
        self, X: Any, y: Any, sample_weight: Any = None
    ) -> PruningPath:
        """The alphas at which the unpruned tree loses its weakest links, and what is then left."""
        learner = build(self._name, self._settings())
        assert isinstance(learner, TreeLearner)
        unpruned = replace(learner, pruning=None, ccp_alpha=None, confidence=TreeLearner.confidence)
        sample = Sample.of(self._encode(X, y, sample_weight))
        rng = np.random.default_rng(0)  # growth alone draws nothing
        tree = learn(weighted(unpruned, self.class_weight, self.costs), sample, rng)
        assert isinstance(tree, Tree)
        costs = cost_matrix(tree.schema, self.costs)
        return pruning_path(tree, replace(sample, costs=costs).regrets)


@dataclass(kw_only=True, repr=False, eq=False)
class TreeClassifier(_CostComplexity):
    """A decision tree with every choice open. By default, a full exact Gini tree.

    Parameters
    ----------
    criterion : ``"gini"``, ``"entropy"``, ``"gain_ratio"`` or ``"error"``.
    categorical_splits : ``"subset"`` (two groups of levels) or ``"multiway"`` (a branch for each).
    ordinal_splits : ``"binary"``, ``"multiway"`` or ``"grouped"`` (adjacent levels, by the MDL
        rule). By default, binary beside subsets and multiway beside multiway.
    numeric_splits : ``"binary"`` or ``"multiway"`` (several cuts, by Fayyad and Irani's MDL rule).
    missing : ``"learn"`` sends a gap down the branch that was best in training, and can test for
        gaps; ``"blend"`` sends it down every branch with a share of its weight.
    pruning : ``None``, ``"cost_complexity"``, ``"pessimistic"`` or ``"reduced_error"``.
    ccp_alpha : the cost of a leaf, in misclassification rate. Giving one implies cost-complexity
        pruning; under that pruning, ``None`` chooses it by cross-validation.
    confidence : for pessimistic pruning; lower prunes more.
    max_depth, max_leaf_nodes : limits. Under the second, the best splits are made first.
    min_samples_leaf : the least weight in a leaf; below 1, a share of all the weight.
    min_impurity_decrease : the least gain of a split, times its node's share of the weight.
    random_state : seeds the rows that pruning holds out.
    """

    _name = "tree"

    criterion: str = "gini"
    categorical_splits: str = "subset"
    ordinal_splits: str | None = None
    numeric_splits: str = "binary"
    missing: str = "learn"
    pruning: str | None = None
    ccp_alpha: float | None = None
    confidence: float = 0.25
    max_depth: int | None = None
    max_leaf_nodes: int | None = None
    min_samples_leaf: float = 1
    min_impurity_decrease: float = 0.0
    random_state: Any = 0


@dataclass(kw_only=True, repr=False, eq=False)
class ID3Classifier(BaseTree):
    """Quinlan's ID3: information gain, a branch per level, no pruning. Numbers are cut in two.

    The settings are those of :class:`TreeClassifier`.
    """

    _name = "id3"

    missing: str = "learn"
    max_depth: int | None = None
    max_leaf_nodes: int | None = None
    min_samples_leaf: float = 1


@dataclass(kw_only=True, repr=False, eq=False)
class C45Classifier(BaseTree):
    """Quinlan's C4.5, which grows the trees of Weka's J48: gain ratio, blending, subtree raising.

    The settings are those of :class:`TreeClassifier`, except that ``min_samples_leaf`` need hold
    for only two branches of a test.
    """

    _name = "c45"

    confidence: float = 0.25
    min_samples_leaf: float = 2
    pruning: str | None = "pessimistic"
    max_depth: int | None = None
    max_leaf_nodes: int | None = None


@dataclass(kw_only=True, repr=False, eq=False)
class CARTClassifier(_CostComplexity):
    """Breiman's CART: Gini, two-way tests, and cost-complexity pruning by cross-validation.

    The settings are those of :class:`TreeClassifier`.
    """

    _name = "cart"

    ccp_alpha: float | None = None
    missing: str = "learn"
    max_depth: int | None = None
    max_leaf_nodes: int | None = None
    min_samples_leaf: float = 1
    random_state: Any = 0
