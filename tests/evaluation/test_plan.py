import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clearwood import ClearwoodError, ClearwoodWarning
from clearwood.data.encode import encode
from clearwood.data.sample import Sample
from clearwood.evaluation.plan import make_plan, plan_from_splits

METHODS = ["cv", "holdout", "subsampling", "loo", "bootstrap"]


def sample_of(*counts):
    labels = np.random.default_rng(0).permutation(np.repeat(np.arange(len(counts)), counts))
    return Sample.of(encode(np.zeros((len(labels), 1)), labels))


@given(st.lists(st.integers(5, 40), min_size=2, max_size=4), st.integers(2, 5), st.integers(0, 99))
def test_each_round_tests_every_row_once_and_spreads_each_class(counts, k, seed):
    sample = sample_of(*counts)
    folds = make_plan(sample, folds=k, repeats=2, random_state=seed).folds
    for round_ in (folds[:k], folds[k:]):
        assert sorted(np.concatenate([fold.test for fold in round_])) == list(sample.rows)
        spread = np.array([np.bincount(sample.labels[fold.test]) for fold in round_])
        assert np.ptp(spread, axis=0).max() <= 1
        assert np.ptp(spread.sum(axis=1)) <= 1


def test_a_holdout_trains_on_two_thirds_of_each_class():
    sample = sample_of(90, 30)
    folds = make_plan(sample, "subsampling").folds
    assert all(np.bincount(sample.labels[fold.test]).tolist() == [30, 10] for fold in folds)
    assert len({tuple(fold.test) for fold in folds}) == 10


def test_a_bootstrap_draws_as_many_rows_as_there_are():
    folds = make_plan(sample_of(300, 200), "bootstrap").folds
    assert {len(fold.train) for fold in folds} == {500}
    assert np.mean([len(fold.test) for fold in folds]) / 500 == pytest.approx(0.368, abs=0.01)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("n_groups", [10, 37])
def test_no_group_both_trains_and_tests(method, n_groups):
    sample = sample_of(100, 60)
    groups = np.r_[np.arange(n_groups), np.random.default_rng(1).geometric(0.2, 160) % n_groups][
        :160
    ]
    for fold in make_plan(sample, method, groups=groups).folds:
        trained, tested = set(groups[fold.training_rows(160)]), set(groups[fold.test])
        assert trained
        assert tested
        assert not trained & tested


def test_groups_are_stratified_too():
    labels = np.repeat([0, 1], [240, 60])
    sample = Sample.of(encode(np.zeros((300, 1)), labels))
    folds = make_plan(sample, folds=5, groups=np.arange(300) // 3).folds
    assert all(np.bincount(labels[fold.test]).tolist() == [48, 12] for fold in folds)


def test_adjustments_are_stated():
    with pytest.warns(ClearwoodWarning) as caught:
        plan = make_plan(sample_of(4, 3))
    assert len(plan.folds) == plan.settings["folds"] == 7
    assert "7 folds, not 10" in str(caught[0].message)
    with pytest.warns(ClearwoodWarning, match="class 1 has fewer rows than the 10 folds"):
        assert len(make_plan(sample_of(40, 3)).folds) == 10


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"folds": 21}, "Cannot make 21 folds of 20 rows"),
        ({"folds": 1}, "folds cannot be 1"),
        ({"repeats": 0}, "repeats cannot be 0"),
        ({"method": "boostrap"}, "Did you mean 'bootstrap'"),
        ({"method": "holdout", "test_size": 30}, "test_size cannot be 30"),
        ({"method": "holdout", "repeats": 5}, "It is for 'cv', 'subsampling'"),
        ({"groups": [1, 2]}, "for each of 20 rows"),
        ({"groups": [1] * 20}, "only one group"),
        ({"groups": [1, None] * 10}, "group of row 2 is missing"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(ClearwoodError, match=message):
        make_plan(sample_of(10, 10), **settings)


@pytest.mark.parametrize(
    ("splits", "message"),
    [
        ([([0, 1, 2], [2, 3])], "both trains and tests on 1 row"),
        ([([0, 1], [99])], "from 0 to 19"),
        ([([0, 1], [])], "on each side"),
        ([], "no splits"),
    ],
)
def test_bad_splits_are_refused(splits, message):
    with pytest.raises(ClearwoodError, match=message):
        plan_from_splits(sample_of(10, 10), splits, "a list")
