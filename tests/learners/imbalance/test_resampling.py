import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

import clearwood as cw
from clearwood.data.encode import encode
from clearwood.data.inner import inner_folds
from clearwood.data.sample import Sample
from clearwood.kernels.neighbours import find_nearest
from clearwood.learners.imbalance.resampling import METHODS, Resampled
from tests.tables import mixed_table

RARE = np.array(["a"] * 180 + ["b"] * 20)


def resample(X, y, method):
    return Resampled(None, method).resample(Sample.of(encode(X, y)), np.random.default_rng(0))


@pytest.mark.parametrize(
    ("method", "each", "rows"), [("over", 180, 200), ("under", 20, 40), ("smote", 180, 360)]
)
def test_the_classes_become_equal(method, each, rows):
    sample = resample(mixed_table()[0], RARE, method)
    assert (list(sample.class_totals), len(sample)) == ([each, each], rows)


@pytest.mark.parametrize("method", METHODS)
def test_resampling_stays_inside_the_training_rows(method):
    X = np.random.default_rng(0).normal(size=(200, 5))
    result = cw.evaluate(cw.ResampledClassifier(cw.TreeClassifier(), method=method), X, RARE)
    assert len(result.predictions) == 200
    assert result.metrics["auc"] == pytest.approx(0.5, abs=0.15)


def test_copies_stay_in_one_inner_fold():
    sample = resample(mixed_table()[0], RARE, "over")
    folds = inner_folds(sample, 5, np.random.default_rng(0))
    assert [len(np.intersect1d(one.rows, other.rows)) for one, other in folds] == [0] * 5


@pytest.mark.parametrize("rare", [1, 4])
def test_smote_borrows_nothing_from_other_classes(rare):
    X = pd.DataFrame({"x": [1.0] * rare + [*np.linspace(0, 2, 12)], "c": [*"z" * rare, *"k" * 12]})
    sample = resample(X, ["b"] * rare + ["a"] * 12, "smote")
    assert sample.table.values[sample.labels == 1].tolist() == [[1.0, 1]] * 12


def test_smote_stays_between_neighbours_and_keeps_whole_numbers_whole():
    x = np.r_[np.linspace(20, 80, 180), np.linspace(0, 1, 10), np.linspace(100, 101, 10)]
    new = resample(np.c_[x, np.arange(200)], RARE, "smote").table.values[200:]
    assert (np.abs(np.abs(new[:, 0] - 50.5) - 50) <= 0.5).all()
    assert len(np.unique(new[:, 0])) == 160
    assert not (new[:, 1] % 1).any()


def test_the_nearest_rows_match_brute_force():
    points, nearest = np.random.default_rng(0).normal(size=(50, 3)), np.empty((50, 4), np.intp)
    find_nearest(points, points.T.copy(), np.zeros(3, bool), np.empty(50), nearest)
    assert (nearest == cdist(points, points).argsort()[:, :4]).all()
