"""Metrics, bands, checks, groups, periods and two models, against peers and brute force."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

import clearwood as cw
from clearwood.evaluation import delong_test, mcnemar_test
from clearwood.validation import with_estimate


def outcomes(result):
    return {check.name: check.passed for check in result.checks}


def test_metrics_are_those_of_the_model_as_it_is(card, draw):
    X, y = draw(2_000)
    result, risk, bad = cw.validate(card, X, y), card.predict_proba(X)[:, 0], y == "bad"
    assert result.positive == "bad"
    assert result.metrics["gini"] == pytest.approx(2 * metrics.roc_auc_score(bad, risk) - 1)
    assert result.metrics["ks"] == pytest.approx(stats.ks_2samp(risk[bad], risk[~bad]).statistic)
    precision = metrics.average_precision_score(bad, risk)
    assert result.metrics["average_precision"] == pytest.approx(precision)
    assert (result.confusion == metrics.confusion_matrix(y, card.predict(X))).all(axis=None)
    low, high = result.intervals["calibration_slope"]
    assert low < 1 < high
    assert set(outcomes(result).values()) == {True}
    assert f"against {card.estimate.metrics['gini']:.2f} estimated" in result.verdict


def test_bands_hold_what_they_say(card, draw):
    X, y = draw(2_000)
    bands, risk = cw.validate(card, X, y, bands=5).bands, card.predict_proba(X)[:, 0]
    assert len(bands) == 5
    assert bands["rows"].sum() == 2_000
    assert bands["predicted"].is_monotonic_decreasing
    for band in bands.itertuples():
        inside = (risk >= band.low) & (risk <= band.high)
        events = (y[inside] == "bad").sum()
        posterior = stats.beta(events + 0.5, inside.sum() - events + 0.5)
        below = posterior.cdf(risk[inside].mean())
        assert (band.rows, band.events) == (inside.sum(), events)
        assert band.predicted == pytest.approx(risk[inside].mean())
        assert band.lift == pytest.approx(events / inside.sum() / (y == "bad").mean())
        assert band.pvalue == pytest.approx(2 * min(below, 1 - below), abs=0.03)
        assert band.observed_high == pytest.approx(posterior.ppf(0.975))
    assert not bands["off"].any()
    assert cw.validate(card, *draw(5_000, odds=3), bands=5).bands["off"].all()


def test_a_trees_bands_are_its_scores(tree, draw):
    X, y = draw(1_000)
    result = cw.validate(tree, X, y)
    scores, rows = np.unique(tree.predict_proba(X)[:, 0], return_counts=True)
    assert result.bands["predicted"].tolist() == pytest.approx(scores[::-1])
    assert result.bands["rows"].tolist() == rows[::-1].tolist()
    assert "only 6 different scores" in " ".join(result.notes)


def test_certainty_that_comes_true_is_not_off():
    X = pd.DataFrame({"x": np.arange(200.0)})
    y = X["x"] > 150
    result = cw.validate(cw.TreeClassifier().fit(X, y), X, y)
    assert result.bands["pvalue"].tolist() == [1, 1]
    assert result.passed


@pytest.mark.parametrize(
    ("change", "failing", "words"),
    [
        ({"signal": 0.4}, "ranking", "measurably worse"),
        ({"signal": 0.0}, "ranking", "no better than chance"),
        ({"odds": 2.0}, "risk level", "too low"),
        ({"odds": 0.5}, "risk level", "too high"),
    ],
)
def test_a_change_in_the_outcome_fails_its_check(card, draw, change, failing, words):
    result = cw.validate(card, *draw(4_000, **change))
    assert outcomes(result)[failing] is False
    assert outcomes(result)["score stability"]
    assert not result.passed
    assert words in result.verdict


def test_a_trifle_passes_however_many_rows_show_it(card, draw):
    assert cw.validate(card, *draw(100_000, shift=0.1, odds=1.1, signal=0.95)).passed


@pytest.mark.slow
def test_a_model_known_to_be_weak_is_not_failed_for_it(training, draw):
    learner = cw.TreeClassifier()
    model = with_estimate(learner.fit(*training), cw.evaluate(learner, *training, folds=3))
    assert model.estimate.metrics["gini"] < 0.25
    assert sum(not cw.validate(model, *draw(200, seed=seed)).passed for seed in range(1, 41)) <= 2


def test_without_an_estimate_a_steep_fall_still_fails(tree, draw):
    result = cw.validate(tree, *draw(20_000, signal=0.3))
    assert outcomes(result)["ranking"] is False
    assert "its own probabilities imply" in result.verdict


def test_a_rebalanced_model_is_held_to_its_training_rates(training, draw):
    model = cw.ResampledClassifier(cw.TreeClassifier(max_leaf_nodes=8)).fit(*training)
    result = cw.validate(model, *draw(5_000))
    assert result.passed
    assert outcomes(result)["risk level"] is None
    assert "not real rates" in " ".join(result.notes)
    assert outcomes(cw.validate(model, *draw(5_000, odds=2.5)))["risk level"] is False


def test_missing_labels_are_counted_and_left_out(card, draw):
    X, y = draw(1_000)
    result = cw.validate(card, X, y.where(y.index < 700))
    assert (result.rows, result.labelled) == (1_000, 700)
    assert result.metrics == cw.validate(card, X[:700], y[:700]).metrics
    assert result.stability.equals(cw.validate(card, X).stability)
    assert "leave out 300 rows" in " ".join(result.notes)


def test_no_labels_or_few_rows_leave_checks_unjudged(card, draw):
    X = draw(500)[0]
    result = cw.validate(card, X, by="purpose")
    assert (result.metrics, result.bands, result.confusion) == ({}, None, None)
    assert "ranking and risk level went unchecked" in result.verdict
    one = cw.validate(card, X[:2], ["bad", "good"], by="purpose", time="age", against=card)
    assert "none of the checks could be made" in str(one).replace("\n", " ")


def test_mistakes_are_named(card, draw):
    X, y = draw(100)
    with pytest.warns(cw.ClearwoodWarning, match="only one class, good"):
        assert outcomes(cw.validate(card, X, ["good"] * 100))["ranking"] is None
    other = cw.NaiveBayesClassifier().fit(X, y == "bad")
    for message, arguments in {
        "names the class 'fraud'": {"y": y.replace("bad", "fraud")},
        "lacks 1 column.*'debt'": {"X": X.drop(columns="debt")},
        "reference rows.*'debt'": {"reference": X.drop(columns="debt")},
        "no rows": {"X": X[:0], "y": y[:0]},
        "Did you mean 'purpose'": {"by": "purpos"},
        "one value for each": {"time": [1, 2]},
        "needs dates": {"time": "purpose", "period": "month"},
        "bands cannot be 0": {"bands": 0},
        "same classes": {"against": other},
    }.items():
        with pytest.raises(cw.ClearwoodError, match=message):
            cw.validate(card, **{"X": X, "y": y} | arguments)
    with pytest.raises(cw.ClearwoodError, match="has the classes"):
        with_estimate(card, cw.evaluate(other, X, y == "bad", folds=2))


def test_counts_are_repeats_and_sampling_weights_add_no_certainty(card, draw):
    X, y = draw(800)
    weights = np.random.default_rng(0).integers(0, 4, 800)
    weighted = cw.validate(card, X, y, sample_weight=weights)
    repeated = cw.validate(card, X.loc[X.index.repeat(weights)], y.repeat(weights))
    assert weighted.metrics == pytest.approx(repeated.metrics)
    assert weighted.bands["observed"].tolist() == pytest.approx(repeated.bands["observed"].tolist())
    assert weighted.stability["psi"].to_dict() == pytest.approx(repeated.stability["psi"].to_dict())
    assert weighted.weight_kind == "counts"
    for metric in "auc", "accuracy":
        assert weighted.intervals[metric] == pytest.approx(repeated.intervals[metric], abs=0.002)
    assert weighted.bands["pvalue"].tolist() == pytest.approx(repeated.bands["pvalue"].tolist())
    sampled = cw.validate(card, X, y, sample_weight=weights, weight_kind="sampling")
    assert np.ptp(sampled.intervals["auc"]) > 1.3 * np.ptp(weighted.intervals["auc"])
    for scale in 1e-6, 0.7, 2_000:
        scaled = cw.validate(card, X, y, sample_weight=weights * scale)
        assert (scaled.weight_kind, scaled.verdict) == ("sampling", sampled.verdict)
        assert scaled.bands["pvalue"].tolist() == pytest.approx(sampled.bands["pvalue"].tolist())
        pd.testing.assert_frame_equal(scaled.stability, sampled.stability)


def test_several_classes(penguins):
    X, y = (part.sample(frac=1, random_state=0) for part in penguins)  # the sexes alternate
    model = cw.NaiveBayesClassifier().fit(X[::2], y[::2])
    result = cw.validate(model, X[1::2], y[1::2], by="sex", against=cw.TreeClassifier().fit(X, y))
    assert result.positive is None
    assert result.passed
    assert "Bands of confidence" in str(result)
    assert result.bands["events"].sum() == (model.predict(X[1::2]) == y[1::2]).sum()
    assert set(result.distributions["(score)"].index) == set(y)
    assert cw.validate(model, X[y != "Adelie"]).stability.loc["(score)", "shifted"]
    assert "gini" in cw.validate(model, X, y, positive="Gentoo").metrics


def test_each_group_is_its_own_validation(card, draw):
    X, y = draw(3_000)
    X["sex"] = np.where(X["debt"] > 0.3, "m", "f").astype(object)
    X.loc[X.index[X["debt"] < -1][:8], "sex"] = "x"
    X.loc[2_960:, "sex"] = None
    result = cw.validate(card, X, y, by="sex")
    groups, men = result.groups, X["sex"] == "m"
    assert groups.index.tolist() == ["f", "m", "x", "(missing)"]
    assert groups["small"].tolist()[:3] == [False, False, True]
    alone = cw.validate(card, X[men], y[men])
    assert groups.loc["m", "auc"] == alone.metrics["auc"]
    assert tuple(groups.loc["m", ["auc_low", "auc_high"]]) == alone.intervals["auc"]
    flagged = pd.Series(card.predict(X) == "bad").groupby(X["sex"]).mean()
    assert flagged["x"] == 0  # and yet it is too small to be the most favoured
    assert groups.loc["m", "flagged_ratio"] == pytest.approx(flagged["m"] / flagged["f"])
    assert "too few" in str(result)


def test_many_numbers_are_banded_and_ids_refused(card, draw):
    X, y = draw(1_000)
    groups = cw.validate(card, X, y, by="age").groups
    for label, rows in groups["rows"].items():
        assert X["age"].between(*map(int, label.split(" to "))).sum() == rows
    assert len(groups) == 5
    with pytest.raises(cw.ClearwoodError, match="1,000 groups"):
        cw.validate(card, X, y, by=[f"id{row}" for row in range(1_000)])


def test_periods_show_a_change_that_the_pool_hides(card, draw):
    parts = [draw(1_000, seed=n) for n in range(1, 6)] + [draw(1_000, shift=0.8, signal=0.2)]
    X, y = (pd.concat(side, ignore_index=True) for side in zip(*parts, strict=True))
    X["day"] = [pd.Timestamp(2025, 1 + row // 1_000, 1 + row % 28) for row in range(6_000)]
    result = cw.validate(card, X[::-1], y[::-1], time="day")
    assert result.periods.index.tolist() == [f"2025-0{month}" for month in range(1, 7)]
    assert result.periods["shifted"].tolist() == [False] * 5 + [True]
    assert "in 2025-06, a measurable fall" in result.verdict
    quarters = cw.validate(card, X, time=X["day"].astype(str), period="quarter").periods
    assert quarters["rows"].to_dict() == {"2025Q1": 3_000, "2025Q2": 3_000}


def test_two_models_on_the_same_rows(card, tree, draw):
    X, y = draw(3_000)
    result = cw.validate(card, X, y, against=tree)
    ours, theirs, tests = card.predict(X), tree.predict(X), result.against.tests
    delong = delong_test(y == "bad", card.predict_proba(X)[:, 0], tree.predict_proba(X)[:, 0])
    assert tests["auc"].statistic == pytest.approx(delong.statistic, rel=0.01)
    assert tests["accuracy"].pvalue == mcnemar_test(y, ours, theirs).pvalue
    assert result.against.changed.index.tolist() == np.flatnonzero(ours != theirs).tolist()
    refused = y[(ours == "bad") & (theirs == "good")]
    swap = result.against.swaps.loc["bad", "good"]
    assert (swap["rows"], swap["observed"]) == (len(refused), (refused == "bad").mean())
    assert "measurably better than the other model by AUC" in result.verdict
    assert "decide every row alike" in cw.validate(card, X, y, against=card).verdict


def test_cost_is_tested_when_only_the_other_model_has_costs(card, draw):
    X, y = draw(3_000)
    thrifty = cw.ScorecardClassifier(costs={"bad": 10}).fit(X[::2], y[::2])
    result = cw.validate(card, X[1::2], y[1::2], against=thrifty)
    assert list(result.against.tests) == ["auc", "accuracy", "cost", "brier"]
    assert "measurably worse than the other model by cost" in result.verdict
    assert card.summary in result.verdict
    assert thrifty.model_.summary in result.verdict


def test_batches_change_nothing(card, draw, monkeypatch):
    X, y = draw(3_500)
    whole = cw.validate(card, X, y, by="purpose")
    monkeypatch.setattr("clearwood.validation.inputs._BATCH_CELLS", 1)
    assert str(cw.validate(card, X, y, by="purpose")) == str(whole)


@pytest.mark.filterwarnings("ignore::clearwood.ClearwoodWarning")
@pytest.mark.parametrize(
    ("learner", "passed"),
    [(cw.NaiveBayesClassifier(), False), (cw.TreeClassifier(), True)],
    ids=repr,
)
def test_a_model_that_was_always_too_sure_fails_if_its_level_is_off(public_data, learner, passed):
    X = pd.read_csv(public_data / "risk" / "caravan.csv.gz").drop(columns="fold")
    y = X.pop("event")
    result = cw.validate(learner.fit(X[::2], y[::2]), X[1::2], y[1::2])
    assert result.bands["off"].any()
    assert result.passed is outcomes(result)["risk level"] is passed


def test_labels_in_another_order_are_warned_of(card, draw):
    X, y = draw(300)
    with pytest.warns(cw.ClearwoodWarning, match="not aligned"):
        result = cw.validate(card, X, y.sample(frac=1, random_state=0))
    assert result.verdict.startswith("X and y are not aligned")


def test_training_rows_are_not_taken_for_new_ones(tree, training, draw):
    X, y = training
    assert cw.validate(tree, X[::-1], y[::-1]).verdict.startswith("These seem to be the rows")
    assert cw.validate(tree, *draw(len(X))).findings == ()


def test_a_leak_that_the_model_uses_starts_the_verdict(tree, draw):
    (X, y), (new, labels) = draw(400), draw(400, seed=2)
    new = new.assign(recovered=(labels == "bad") * 100)
    with cw.silence("leak"):
        leaking = cw.TreeClassifier().fit(X.assign(recovered=(y == "bad") * 100), y)
        assert cw.validate(leaking, new, labels).findings == ()
    assert cw.validate(leaking, new, labels).verdict.startswith("Column 'recovered' may give")
    assert cw.validate(tree, new, labels).findings == ()


def test_what_predict_warns_of_is_noted_once(training, draw, monkeypatch):
    monkeypatch.setattr("clearwood.validation.inputs._BATCH_CELLS", 1)
    X, y = draw(2_500)
    X = X.assign(purpose=X["purpose"].astype(object).str.upper()).reindex(range(2_503))
    result = cw.validate(cw.NaiveBayesClassifier().fit(*training), X, y.reindex(X.index))
    assert [finding.name for finding in result.findings] == ["levels:purpose", "blanks"]
    assert "Did you mean" in result.notes[0]
    assert "3 rows" in result.notes[1]


def test_swapped_labels_are_suspected(card, draw):
    X, y = draw(500)
    result = cw.validate(card, X, np.where(y == "bad", "good", "bad"))
    assert "labels are not swapped" in result.verdict


def test_the_band_that_the_verdict_names_is_no_stray_row():
    X, y = pd.DataFrame({"x": [0] * 40 + [1] * 40}), [0] * 40 + [0, 1] * 20
    new, labels = pd.DataFrame({"x": [0] + [1] * 200}), [1] + [0] * 180 + [1] * 20
    result = cw.validate(cw.TreeClassifier().fit(X, y), new, labels)
    assert "2 of 2 bands: where it says 50.0%, the rate is 10.0% (200 rows)" in result.verdict


def test_a_single_class_can_still_fail_the_risk_level(card, draw):
    with pytest.warns(cw.ClearwoodWarning, match="only one class"):
        result = cw.validate(card, draw(200)[0], ["bad"] * 200)
    assert (result.passed, outcomes(result)["risk level"]) == (False, False)


def test_the_verdict_names_a_group_that_the_pool_hides(card, draw):
    X, y = draw(4_000)
    shop = np.arange(len(X)) % 8
    healthy = cw.validate(card, X, y, by=shop)
    assert "group is" not in healthy.verdict
    assert not healthy.groups["off"].any()
    y = y.mask(shop == 3, np.random.default_rng(0).choice(["bad", "good"], len(y)))
    result = cw.validate(card, X, y, by=shop)
    assert result.groups.index[result.groups["off"]].tolist() == [3]
    assert "ranks measurably worse where group is 3" in result.verdict
    assert "Where group is 3, it expected a rate of" in result.verdict


@pytest.mark.parametrize(
    "periods",
    [
        ["Dec 2023", "Feb 2024", "Apr 2024"],
        ["March", "April", "August"],
        ["Q4 2023", "Q1 2024", "Q2 2024"],
        ["week 8", "week 9", "week 10"],
        ["12/2023", "1/2024", "10/2024"],
    ],
)
@pytest.mark.parametrize("kind", [list, pd.Categorical])
def test_periods_in_words_go_by_time(tree, draw, periods, kind):
    time = kind(np.repeat([*periods[::-1], " "], 10).tolist())
    found = cw.validate(tree, draw(40)[0], time=time).periods
    assert found["rows"].to_dict() == dict.fromkeys([*periods, "(missing)"], 10)
    assert found.index.tolist()[:3] == periods


def test_periods_of_no_known_order_stay_as_they_come(tree, draw):
    periods = ["05/12/2023", "05/01/2024"]
    with pytest.warns(cw.ClearwoodWarning, match="no known order"):
        result = cw.validate(tree, draw(40)[0], time=np.repeat(periods, 20))
    assert result.periods.index.tolist() == periods


def test_a_few_new_missing_values_are_named_as_the_move(tree, draw):
    X = draw(300)[0]
    X.loc[:11, "debt"] = np.nan
    assert cw.validate(tree, X).stability.loc["debt", "move"] == "missing: 0% to 4%"
