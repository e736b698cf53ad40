"""Any number of threads gives the same model, the same warnings and the same error."""

import threading
import warnings
from concurrent.futures import CancelledError
from contextlib import suppress
from datetime import date

import numpy as np
import pandas as pd
import pytest

import clearwood as cw
from clearwood.data.binning import Binned
from clearwood.data.encode import encode
from clearwood.data.sample import Sample
from clearwood.errors import warn
from clearwood.learners.compact import rows as compact_rows
from clearwood.learners.trees import grower
from clearwood.learners.trees.grow import Growth
from clearwood.parallel import checkpoint, on_threads, run_jobs, side_by_side

pytestmark = pytest.mark.usefixtures("short_is_long")


def mixed(rows=3000):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(rows, 4)).round(2), columns=list("abcd"))
    X["group"] = rng.choice(["p", "q", "r", None], rows)
    X["day"] = [date(2024, 1, day) for day in rng.integers(1, 29, rows)]
    risk = X["a"] * X["b"] + X["c"] + (X["group"] == "q") + rng.logistic(size=rows) / 2
    return X.assign(d=X["d"].mask(rng.random(rows) < 0.1)), np.where(risk > 0.5, "bad", "good")


def test_jobs_overlap_and_their_warnings_and_first_error_come_in_order():
    last_has_failed = threading.Event()

    def job(number):
        assert number or last_has_failed.wait(60)
        warn(f"job {number}")
        if number == 2:
            last_has_failed.set()
            raise ValueError(number)

    with pytest.warns(match="job") as caught, pytest.raises(ValueError, match="2"), on_threads(2):
        side_by_side(job, range(3), rows=1000)
    assert [str(each.message) for each in caught] == ["job 0", "job 1", "job 2"]


def test_few_rows_and_the_parts_of_a_job_get_no_thread():
    def threads(_, rows):
        with on_threads(4):
            return set(side_by_side(lambda _: threading.get_ident(), range(8), rows))

    assert threads(None, 10) == {threading.get_ident()}
    assert len(threads(None, 1000)) > 1
    assert [len(each) for each in run_jobs(threads, None, [1000] * 2, label="", n_jobs=2)] == [1, 1]


def test_an_interrupt_stops_the_threads_of_other_threads():
    all_started, stopped = threading.Barrier(3), []

    def job(number):
        all_started.wait(60)
        if number == 0:
            raise KeyboardInterrupt
        with suppress(CancelledError):
            while True:
                checkpoint()
        stopped.append(number)

    before = threading.active_count()
    with pytest.raises(KeyboardInterrupt), on_threads(3):
        side_by_side(job, range(3), rows=1000)
    assert (sorted(stopped), threading.active_count()) == ([1, 2], before)


@pytest.mark.parametrize("barred", [[], [2]])
def test_a_tree_of_grafted_branches_is_the_one_that_is_grown_whole(barred, monkeypatch):
    sample, growth = Sample.of(encode(*mixed())), Growth(max_depth=9)
    binned, grafts, graft = Binned.by_quantiles(sample, 32), [], grower.Grower._graft
    monkeypatch.setattr(grower.Grower, "_graft", lambda *given: grafts.append(graft(*given)))
    whole, shared = (
        growth.load(growth.grower(binned, None, histograms=True), sample) for _ in "ab"
    )
    for each in whole, shared:
        each.restart(each.limits, barred)
    whole.finish()
    with on_threads(4):
        shared.finish_on_threads()
    assert len(grafts) > 1
    size, pool, *_ = whole.tree.used.item()
    assert shared.tree.used.item() == whole.tree.used.item()
    for name in "nodes", "counts", "rows", "gains", "pool", "uppers":
        part = slice(pool if name in ("pool", "uppers") else size)
        assert getattr(shared.tree, name)[part].tolist() == getattr(whole.tree, name)[part].tolist()


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        (cw.CompactTreeClassifier, {}),
        (cw.CompactTreeClassifier, {"monotone": {"c": "falling"}, "costs": {"bad": 3}}),
        (cw.CompactTreeClassifier, {"min_samples_leaf": 40, "class_weight": "balanced"}),
        (cw.ScorecardClassifier, {}),
        (cw.AdditiveClassifier, {}),
        pytest.param(cw.AutoClassifier, {}, marks=pytest.mark.slow),
    ],
)
def test_the_same_model_and_warnings(kind, settings, monkeypatch, tmp_path):
    monkeypatch.setattr(compact_rows, "_LONG", 1000)
    X, y = mixed()
    X.insert(2, "row_id", np.arange(len(X)))
    X.insert(0, "spelled", np.resize(["north", "North", "south"], len(X)))
    X.insert(7, "class", y)
    found = []
    for n_jobs in 1, 3:
        with warnings.catch_warnings(record=True, action="always") as caught:
            model = kind(n_jobs=n_jobs, **settings).fit(X, y).model_
        cw.save(model, tmp_path / "model")
        found.append(((tmp_path / "model").read_bytes(), [str(each.message) for each in caught]))
    assert found[0] == found[1]
    assert len(found[0][1]) >= 3
    assert model.size > 3


def test_the_error_is_that_of_the_first_bad_column():
    X, y = mixed(300)
    with pytest.raises(cw.ClearwoodError, match="make column 'b' real"):
        cw.CompactTreeClassifier(n_jobs=4).fit(X.assign(b=1j, group=1j), y)


@pytest.mark.parametrize("places", [[0], [2], [6], [0, 3, 8]])
def test_the_columns_around_an_id_keep_their_values(places):
    X, y = mixed(300)
    with_ids = X.copy()
    for place in places:
        with_ids.insert(place, f"id_{place}", np.arange(len(X)))
    with pytest.warns(cw.ClearwoodWarning, match="like an id"), on_threads(2):
        table = encode(with_ids, y)
    assert np.array_equal(table.values, encode(X, y).values, equal_nan=True)
