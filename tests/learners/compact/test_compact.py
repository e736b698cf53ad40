import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import check_estimator

from clearwood import CompactTreeClassifier
from tests.tables import mixed_table


def test_it_is_a_scikit_learn_estimator():
    check_estimator(CompactTreeClassifier())


@pytest.mark.parametrize("most", [1, 2, 3, 5])
def test_max_leaf_nodes_caps_the_size(most):
    X, y = mixed_table(600, classes=4)
    assert CompactTreeClassifier().fit(X, y).model_.size > 5
    assert CompactTreeClassifier(max_leaf_nodes=most).fit(X, y).model_.size == most


def test_the_order_of_rows_and_columns_does_not_matter():
    X, y = mixed_table(300, classes=3)
    order = np.random.default_rng(0).permutation(len(X))
    shuffled = CompactTreeClassifier().fit(X.iloc[order, ::-1], y.iloc[order])
    assert shuffled.describe() == CompactTreeClassifier().fit(X, y).describe()


def test_leaves_count_real_rows():
    X, y = mixed_table(300, classes=3)
    fitted = CompactTreeClassifier().fit(X, y)
    tree, reached = fitted.model_, pd.DataFrame(fitted.predict_proba(X)).value_counts()
    assert sorted(tree.rows[tree.is_leaf]) == sorted(reached)
