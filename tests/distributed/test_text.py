"""Free text on a cluster: scored like any column, and never learned from without a word of it."""

import pytest

import clearwood as cw
from clearwood import distributed
from tests.distributed.frames import partitioned
from tests.learners.test_words import fitted, messages

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("client")]


def labelled():
    X, y = messages()
    X.loc[:99, "message"] = "no comment"  # so that it is not taken for an id
    return X.assign(label=y)


def test_text_that_is_found_is_left_out_with_the_cause():
    with pytest.warns(cw.ClearwoodWarning, match="Left out 'message'. Free text cannot be learned"):
        model = distributed.fit(cw.NaiveBayesClassifier(), partitioned(labelled()), target="label")
    assert model.schema.names == ("amount",)


@pytest.mark.parametrize("setting", [{"categorical_features": ["message"]}, {"text_features": []}])
def test_a_setting_keeps_it_as_levels(setting):
    estimator = cw.NaiveBayesClassifier(**setting)
    model = distributed.fit(estimator, partitioned(labelled()), target="label")
    assert "no comment" in model.schema.columns[1].levels


@pytest.mark.parametrize(("named", "dropped"), [(["message"], []), (None, ["amount"])])
def test_text_that_is_named_or_alone_is_refused(named, dropped):
    frame = partitioned(labelled().drop(columns=dropped))
    with pytest.raises(cw.ClearwoodError, match="Free text cannot be learned from partitions"):
        distributed.fit(cw.NaiveBayesClassifier(text_features=named), frame, target="label")


@pytest.mark.parametrize("name", ["card", "bayes"])
def test_a_model_with_words_scores_partitions(name):
    model, frame = fitted(name).model_, labelled()
    scored = distributed.predict(model, partitioned(frame, [0, 1, 90])).compute()
    found = scored[model.schema.probability_names].to_numpy()
    assert found == pytest.approx(model.predict_proba(frame), abs=1e-12)
