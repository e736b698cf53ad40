from sklearn.utils.estimator_checks import check_estimator

from clearwood import CompactTreeClassifier


def test_it_is_a_scikit_learn_estimator():
    check_estimator(CompactTreeClassifier(), on_skip=None)
