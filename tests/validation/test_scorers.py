"""Other libraries' classifiers, and columns of scores."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from scipy.special import logit
from sklearn import metrics
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import clearwood as cw
from clearwood.metrics.significance import delong_test

NUMBERS = ["debt", "arrears"]


@pytest.fixture(scope="module")
def linear(training):
    return LogisticRegression().fit(training[0][NUMBERS], training[1])


@pytest.fixture(scope="module")
def scored(draw, linear):
    def rows(count, seed=1, **changes):
        X, y = draw(count, seed, **changes)
        risk = linear.predict_proba(X[NUMBERS])[:, 0]
        points = np.round(600 - 30 * logit(risk) + 10 * X["noise0"])
        return X[[*NUMBERS, "purpose"]].assign(risk=risk, points=points), y

    return rows


def auc(y, risks):
    return pytest.approx(metrics.roc_auc_score(y == "bad", risks))


def test_lightgbm_gets_its_own_columns_from_a_frame_or_a_file(draw, training, tmp_path):
    def typed(X):
        return X.astype({"purpose": "category"}).rename(columns={"debt": "the debt"})

    settings = {"n_estimators": 10, "num_leaves": 4, "verbose": -1, "n_jobs": 1}
    model = LGBMClassifier(**settings).fit(typed(training[0]), training[1])
    X, y = draw(600, shift=1.0)
    risks, table = model.predict_proba(typed(X))[:, 0], typed(X).iloc[:, ::-1].assign(outcome=y)
    table.to_csv(path := tmp_path / "new.csv", index=False)
    for data in table, path:
        result = cw.validate(model, data, "outcome", reference=typed(training[0]))
        assert result.metrics["auc"] == auc(y, risks)
        assert result.metrics["brier"] == pytest.approx(np.mean(((y == "bad") - risks) ** 2))
        assert result.stability.index[result.stability["shifted"]].tolist() == [
            "(score)",
            "the debt",
        ]
        assert result.stability["effect"].iloc[1] > 0.03


def test_a_pipeline_is_called_whole_and_keeps_its_own_threshold(draw, training):
    columns = make_column_transformer((OneHotEncoder(), ["purpose"]), (StandardScaler(), NUMBERS))
    X, y = draw(500)
    for last in (
        cw.NaiveBayesClassifier(),
        FixedThresholdClassifier(LogisticRegression(), threshold=0.8),
    ):
        model = make_pipeline(columns, last).fit(*training)
        result = cw.validate(model, X, y)
        assert result.metrics["auc"] == auc(y, model.predict_proba(X)[:, 0])
        assert result.metrics["accuracy"] == pytest.approx(np.mean(model.predict(X) == y))


def test_a_pipeline_for_texts_takes_them_as_they_are():
    texts, y = pd.Series(["win cash", "see you", "win now", "you too"] * 10), [1, 0] * 20
    model = make_pipeline(CountVectorizer(), LogisticRegression()).fit(texts, y)
    assert cw.validate(model, texts, y).metrics["auc"] == 1


@pytest.mark.filterwarnings("error")
def test_a_model_of_an_array_gets_no_column_that_has_another_use(draw, training):
    model = LogisticRegression().fit(training[0][NUMBERS].to_numpy(), training[1])
    X, y = draw(500)
    expected = auc(y, model.predict_proba(X[NUMBERS].to_numpy())[:, 0])
    table = X[["purpose", *NUMBERS]].assign(outcome=y, w=2)
    assert cw.validate(model, table, "outcome", by="purpose", weight="w").metrics["auc"] == expected
    assert cw.validate(model, X[NUMBERS], y, by="arrears").metrics["auc"] == expected
    assert cw.validate(model, X[NUMBERS].to_numpy(), y.to_numpy()).metrics["auc"] == expected
    with pytest.raises(cw.ClearwoodError, match="fitted on 2 columns and takes them by position"):
        cw.validate(model, table, "outcome")


class Fixed:
    classes_ = ("good", "bad")

    def __init__(self, answer):
        self.predict_proba = lambda X: answer(len(X))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (Fixed(lambda n: 1 / 0), "raised ZeroDivisionError"),
        (Fixed(lambda n: np.full((n, 2), np.nan)), "returned NaN for 50 rows"),
        (Fixed(lambda n: np.full(n, 0.5)), r"the shape \(50,\)"),
        (Fixed(lambda n: np.full((n, 2), 0.2)), "do not add up to 1"),
        (Fixed(lambda n: np.tile([2, -1], (n, 1))), "outside 0 to 1"),
        (LogisticRegression(), "not fitted"),
        (make_pipeline(StandardScaler(), LogisticRegression()), "not fitted"),
        (LinearRegression().fit([[0], [1]], [0, 1]), "predict_proba"),
        (LogisticRegression().fit([[0], [1]], [0, 1]), "other classes.*0, 1.*'bad'"),
        (
            LogisticRegression().fit(pd.DataFrame({"z": [0, 1]}), ["bad", "good"]),
            "lacks 1 col.*'z'",
        ),
        ("rsk", "no column 'rsk'.*'risk'"),
        ("purpose", "The score 'purpose' holds"),
    ],
)
def test_what_cannot_score_says_why(scored, model, message):
    X, y = scored(50)
    for call in cw.validate, cw.permutation_importance:
        with pytest.raises(cw.ClearwoodError, match=message):
            call(model, X, y)


def test_classes_in_another_order_keep_their_probabilities(scored):
    X, y = scored(100)
    model = Fixed(lambda n: np.c_[1 - X["risk"], X["risk"]])
    assert cw.validate(model, X, y).metrics["auc"] == auc(y, X["risk"])


def test_a_pickle_is_never_opened(cli, scored, linear, tmp_path):
    (path := tmp_path / "vendor.bin").write_bytes(pickle.dumps(linear))
    with pytest.raises(cw.ClearwoodError, match="is a pickle, which Clearwood never opens"):
        cw.validate(path, *scored(50))


def test_risks_percentages_and_the_model_itself_agree(scored, linear):
    X, y = scored(1_000)
    expected = cw.validate(linear, X, y, threshold=0.3).metrics
    assert expected["recall"] == pytest.approx(np.mean(X["risk"][y == "bad"] >= 0.3))
    assert cw.validate("risk", X, y, threshold=0.3).metrics == pytest.approx(expected)
    percent = cw.validate("score", X.assign(score=100 * X["risk"]), y, threshold=30)
    assert percent.metrics == pytest.approx(expected)
    assert "read as percentages" in percent.verdict
    ranks = cw.validate("score", X.assign(score=100 * X["risk"].rank(pct=True)), y)
    assert ranks.model.scale == "points"


@pytest.mark.parametrize(("sign", "words"), [(1, "lower risk of bad"), (-1, "higher risk of bad")])
def test_points_rank_either_way_and_claim_no_calibration(scored, sign, words):
    X, y = scored(1_000)
    X["points"] *= sign
    result = cw.validate("points", X, y, by="purpose", threshold=sign * 620.5)
    assert result.metrics["auc"] == auc(y, -sign * X["points"])
    assert result.confusion["bad"].sum() == (sign * X["points"] < 620.5).sum()
    assert words in result.verdict
    assert "calibration is not checked" in result.verdict
    assert result.checks[1].passed is None
    assert np.isnan(result.metrics["brier"])
    assert result.groups[["predicted", "brier"]].isna().all(axis=None)
    assert result.bands["low"].min() == X["points"].min()
    assert result.bands["high"].max() == X["points"].max()


def test_a_backwards_or_useless_score_is_not_flattered_in_silence(scored):
    X, y = scored(1_000)
    X = X.assign(safety=1 - X["risk"], noise=np.random.default_rng(0).random(len(X)))
    with pytest.warns(cw.ClearwoodWarning, match="runs backwards"):
        turned = cw.validate("safety", X, y)
    assert turned.metrics["auc"] == auc(y, X["risk"])
    assert "runs backwards" in turned.verdict
    assert cw.validate("safety", X, y, direction="rising").checks[0].passed is False
    for noise in X["noise"], 1 - X["noise"]:
        assert cw.validate("noise", X.assign(noise=noise), y).metrics["auc"] == auc(y, noise)
    useless = cw.validate("noise", X, y, scale="points")
    assert "could be chance, which flatters it" in useless.verdict
    assert not useless.passed


def test_blank_scores_are_counted_and_left_out(scored):
    X, y = scored(500)
    X.loc[:39, "risk"], weights = np.nan, 1.0 + np.arange(500) % 3
    result = cw.validate("risk", X, y, sample_weight=weights)
    assert (result.rows, result.unscored_rows) == (460, 40)
    assert any("40 rows of 500 with a blank score" in note for note in result.notes)
    expected = metrics.roc_auc_score(y[40:] == "bad", X["risk"][40:], sample_weight=weights[40:])
    assert result.metrics["auc"] == pytest.approx(expected)


def test_a_score_is_of_one_class_among_several(scored):
    X, y = scored(500)
    three = y.mask((y == "good") & (X["arrears"] > 0), "late")
    with pytest.raises(cw.ClearwoodError, match="positive"):
        cw.validate("risk", X, three)
    result = cw.validate("risk", X, three, positive="bad", against="points")
    assert result.metrics["auc"] == auc(y, X["risk"])
    assert result.against.evaluation.metrics["auc"] == auc(y, -X["points"])


def test_two_scales_are_compared_at_equal_shares(scored):
    X, y = scored(2_000)
    challenge = cw.validate("points", X, y, against="risk", threshold=620).against
    ours = X["points"] < 620
    theirs = X["risk"].rank(ascending=False) <= ours.sum()
    swaps = challenge.swaps.set_index("swap")
    for name, rows in ("in", theirs & ~ours), ("out", ours & ~theirs):
        assert swaps["rows"][name] == rows.sum()
        assert swaps["observed"][name] == pytest.approx(np.mean(y[rows] == "bad"))
    assert challenge.changed.index.tolist() == np.flatnonzero(ours != theirs).tolist()
    test = delong_test((y == "bad").to_numpy(), -X["points"].to_numpy(), X["risk"].to_numpy())
    assert challenge.tests["auc"].statistic == pytest.approx(test.statistic, rel=0.01)
    assert "brier" not in challenge.tests


def test_a_card_is_held_against_a_column_in_a_file(draw, card, tmp_path):
    X, y = draw(500)
    table = X.assign(outcome=y, old=card.predict_proba(X)[:, 0], ours=card.points(X))
    table.to_csv(path := tmp_path / "new.csv", index=False)
    assert cw.validate(card, path, against="old", threshold=0.25).against.changed.empty
    assert cw.validate("ours", path, against=card).against.changed.empty


def test_without_a_reference_periods_are_held_to_the_first(scored):
    parts = [scored(400, seed, shift=shift) for seed, shift in enumerate((0, 0, 1))]
    X, y = (pd.concat(each, ignore_index=True) for each in zip(*parts, strict=True))
    result = cw.validate("points", X, y, time=np.repeat([1, 2, 3], 400))
    assert result.periods["shifted"].tolist() == [False, False, True]
    assert result.checks[2].passed is False
    unlabelled = cw.validate("points", parts[2][0], reference=parts[0][0], direction="falling")
    assert [check.passed for check in unlabelled.checks] == [None, None, False, None]


def test_importance_shuffles_the_columns_of_any_classifier(draw, training):
    own = cw.NaiveBayesClassifier().fit(*training)

    class Wrapped:
        classes_, predict_proba = own.classes_, staticmethod(own.predict_proba)

    ours, theirs = (
        cw.permutation_importance(m, *draw(200), metric="auc") for m in (own, Wrapped())
    )
    pd.testing.assert_frame_equal(ours, theirs)


def test_the_command_needs_no_model(cli, scored, tmp_path):
    X, y = scored(500)
    X.assign(outcome=y).to_csv(path := tmp_path / "scored.csv", index=False)
    flags = "-t", "outcome", "--score", "points", "--against", "risk", "--threshold", 620, "--json"
    result = json.loads(cli("validate", path, *flags).stdout)
    assert result["metrics"]["auc"] == auc(y, -X["points"])
    reading = {"column": "points", "scale": "points", "direction": "falling", "threshold": 620}
    assert result["score"] == reading
    assert result["against"]["score"]["scale"] == "risk"
    with pytest.raises(cw.ClearwoodError, match="Name the outcome's column"):
        cw.validate("points", path)


def test_a_pipeline_is_said_to_read_only_the_columns_that_change_its_answers(draw):
    X, y = draw(1_500)
    X = X[NUMBERS].assign(area=X["debt"] + X["noise0"], sex=np.where(X["debt"] > 0, "m", "f"))
    steps = [("passthrough", NUMBERS), (OneHotEncoder(), ["sex"])]
    for count in 1, 2:
        model = make_pipeline(make_column_transformer(*steps[:count]), LogisticRegression())
        result = cw.validate(model.fit(X, y), X, y, by="sex")
        assert result.proxies["used"].to_dict() == {"debt": True, "area": False}
        assert (
            result.reads_group == ("The model reads sex itself." in result.verdict) == (count == 2)
        )
        assert "The model reads debt, which stands in for sex." in result.verdict


def test_messages_are_not_printed_as_groups(scored):
    X, y = scored(100)
    notes = [f"The client asked us to call back about loan {at} on another day" for at in y.index]
    with pytest.raises(cw.ClearwoodError, match="'note' is free text"):
        cw.validate("risk", X.assign(note=notes), y, by="note")
