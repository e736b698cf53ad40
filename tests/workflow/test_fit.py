import pickle
import threading

import numpy as np
import pandas as pd
import pytest

import clearwood as cw
from clearwood.parallel import checkpoint
from clearwood.workflow import fitting


@pytest.fixture(scope="module")
def frame(examples):
    return pd.read_csv(examples / "penguins.csv")


@pytest.fixture(scope="module")
def fitted(frame):
    return cw.fit(frame, "species", learner="cart", max_leaves=4)


def test_the_result_serves_as_a_model(fitted, frame, tmp_path):
    model = fitted.model
    assert (fitted.predict(frame) == model.predict(frame)).all()
    assert (pickle.loads(pickle.dumps(fitted)).predict(frame) == model.predict(frame)).all()
    cw.save(fitted, tmp_path / "m")
    kept = cw.load(tmp_path / "m").estimate.metrics["accuracy"]
    assert kept == fitted.evaluation.metrics["accuracy"]
    assert cw.export(fitted, "sql") == cw.export(model, "sql")
    assert str(cw.explain(fitted, frame[:1])[0]) == str(cw.explain(model, frame[:1])[0])
    assert cw.edit(fitted, prune=[0]).size == 1
    assert cw.validate(fitted, frame, "species").labelled == len(frame)
    cw.report(fitted, tmp_path / "r.html")
    assert "10-fold" in (tmp_path / "r.html").read_text()
    assert "10-fold" in fitted._repr_html_()


def test_an_estimator_takes_the_options_as_its_name_does(frame):
    options = {"max_leaves": 3, "costs": {"Chinstrap": 4}, "balance": "under", "seed": 2}
    estimator = cw.CARTClassifier(categorical_features=["year"])
    by_name = cw.fit(frame, "species", learner="cart", categorical="year", **options)
    by_estimator = cw.fit(frame, "species", learner=estimator, **options)
    assert str(by_estimator) == str(by_name)
    assert by_estimator.model.schema.kinds.tolist()[-1] == "nominal"
    assert estimator.max_leaf_nodes is None
    assert not hasattr(estimator, "model_")


def test_it_fits_the_estimators_model_and_records_it(frame):
    X, y, weights = frame.drop(columns="species"), frame["species"], np.arange(len(frame)) % 3
    own = cw.CARTClassifier(max_leaf_nodes=3, random_state=4).fit(X, y, weights).model_
    options = {"max_leaves": 3, "seed": 4, "weight": weights, "estimate": False}
    model = cw.fit(X, y, learner="cart", **options).model
    assert model.describe() == own.describe()
    assert model.fitted_by == own.fitted_by


def test_the_model_is_saved_and_shown_before_the_estimate(frame, tmp_path):
    def interrupt(model):
        assert cw.load(tmp_path / "m").describe() == model.describe()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cw.fit(frame, "species", learner="bayes", output=tmp_path / "m", on_model=interrupt)
    assert cw.load(tmp_path / "m").estimate is None


@pytest.mark.usefixtures("short_is_long")
def test_a_holdout_beside_the_fit_gives_the_same_result_and_warnings(frame):
    leaking = frame.assign(answer=frame["species"].str.upper()).iloc[::2]
    found = []
    for n_jobs in 1, 2:
        with pytest.warns(cw.ClearwoodWarning) as caught:
            result = cw.fit(leaking, "species", method="holdout", max_leaves=3, n_jobs=n_jobs)
        found.append((str(result), [str(each.message) for each in caught]))
    assert found[0] == found[1]
    assert any("may give the answer away" in message for message in found[0][1])


@pytest.mark.usefixtures("short_is_long")
def test_a_holdout_beside_the_fit_ends_with_it(frame, monkeypatch):
    started = threading.Event()

    def endless(*_, **__):
        started.set()
        while True:
            checkpoint()

    def interrupt(_):
        assert started.wait(60)
        raise KeyboardInterrupt

    monkeypatch.setattr(fitting, "evaluate", endless)
    threads = threading.active_count()
    with pytest.raises(KeyboardInterrupt):
        cw.fit(frame, "species", method="holdout", max_leaves=2, n_jobs=2, on_model=interrupt)
    assert threading.active_count() == threads


@pytest.mark.usefixtures("short_is_long")
@pytest.mark.parametrize("generator", [np.random.default_rng, np.random.RandomState])
def test_a_generator_gives_the_same_fit_and_holdout_on_any_threads(generator):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(300, 3)), columns=list("abc"))
    table = X.assign(y=X.sum(axis=1) + rng.normal(size=len(X)) > 0)
    one, two = (
        cw.fit(table, "y", method="holdout", max_leaves=4, random_state=generator(1), n_jobs=n_jobs)
        for n_jobs in (1, 2)
    )
    assert np.array_equal(one.model.predict_proba(X), two.model.predict_proba(X))
    assert one.evaluation.metrics == two.evaluation.metrics


def test_missing_values_are_counted_in_the_rows_that_are_used(frame, tmp_path):
    used = frame.dropna(subset="sex")
    table = frame.assign(year=frame["year"].mask(frame.index.isin(used.index[:3])))
    with pytest.warns(cw.ClearwoodWarning, match="no label"):
        cw.fit(table, "sex", learner="bayes", estimate=False, report=tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text()
    assert "with 3 missing values" in page
    assert "with no label" in page


def test_a_frames_spelling_of_missing_goes_with_the_model():
    frame = pd.DataFrame({"x": ["1", "2", "lost", "8", "9", "7"], "y": list("aaabbb")})
    fitted = cw.fit(frame, "y", learner="id3", missing="lost", estimate=False)
    assert fitted.model.schema.kinds.tolist() == ["numeric"]
    assert cw.predict(fitted, frame)["prediction"].tolist()[-1] == "b"
    assert frame["x"][2] == "lost"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_leafs": 3}, "Did you mean 'max_leaves'"),
        ({"ignore": "yaer"}, "^ignore: the table has no column 'yaer'"),
        ({"delimiter": ";"}, "this is a frame"),
        ({"seed": 1, "random_state": 2}, "given twice"),
        ({"learner": "bayes", "max_leaves": 3}, "^max_leaves is for trees"),
        ({"learner": cw.CARTClassifier}, "Give a name"),
        ({"costs": 5}, "Give a dict"),
        ({"weight": [1, 2]}, "a value for each"),
    ],
)
def test_a_mistake_is_named_as_python_spells_it(frame, options, message):
    with pytest.raises(cw.ClearwoodError, match=message):
        cw.fit(frame, "species", **options)
