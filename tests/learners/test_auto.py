"""The choice among a tree, a card and rules, on tables whose best model is known."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score

import clearwood as cw
from benchmarks.risk import measure
from benchmarks.tables import DATA, folded_tables
from clearwood.data.encode import encode
from clearwood.data.inner import thinned
from clearwood.data.sample import Sample
from clearwood.learners.auto.trial import Trial
from clearwood.workflow import advising
from tests.exports.engines import assert_agrees


def numbers(rows=900, columns=5, seed=0):
    values = np.random.default_rng(seed).normal(size=(rows, columns))
    return pd.DataFrame(values, columns=list("abcdefghijkl"[:columns]))


def summed(rows=900, seed=0):
    X = numbers(rows, seed=seed)
    return X, X.sum(axis=1) + np.random.default_rng(seed + 100).logistic(size=rows) > 0


def crossed(rows=900, seed=0):
    X = numbers(rows, 3, seed)
    flipped = np.random.default_rng(seed + 100).random(rows) < 0.05
    return X, (X["a"] > 0.5) ^ (X["b"] > -0.3) ^ flipped


def any_of_four(rows=1500):
    """Four rules of three conditions each, which a tree needs over a hundred leaves to repeat."""
    X = (numbers(rows, 12) > 0).map({True: "yes", False: "no"}.get)
    return X, (X == "yes").to_numpy().reshape(rows, 4, 3).all(axis=2).any(axis=1)


@pytest.mark.parametrize(
    ("table", "wanted"), [(summed, "scorecard"), (crossed, "compact"), (any_of_four, "ripper")]
)
def test_it_takes_the_kind_of_model_that_made_the_table(table, wanted, tmp_path):
    X, y = table()
    auto = cw.AutoClassifier().fit(X, y)
    choice = auto.model_.to_dict()["choice"]
    assert auto.chosen_ == choice["chosen"] == wanted
    scores = choice["scores"]
    lead = scores[wanted]["accuracy"] - scores[choice["runner_up"]]["accuracy"]
    assert choice["lead"]["accuracy"]["value"] == pytest.approx(lead)
    assert f"AUC {scores[wanted]['auc']:.3f} against" in auto.describe()

    cw.save(auto, tmp_path / "model")
    assert cw.load(tmp_path / "model").to_dict() == auto.model_.to_dict()
    assert_agrees("sqlite", auto.model_, X.head(50).mask(np.eye(50, X.shape[1], dtype=bool)))
    exec(auto.model_.script(), module := {})
    assert module["build"](X, y).describe() == auto.describe()


@pytest.mark.parametrize("seed", range(3))
def test_of_two_that_are_level_it_takes_the_smaller(seed):
    X = numbers(seed=seed)
    y = (X["a"] > 0) ^ (np.random.default_rng(seed + 100).random(len(X)) < 0.15)
    auto, card = cw.AutoClassifier().fit(X, y), cw.ScorecardClassifier().fit(X, y)
    assert auto.chosen_ == "compact"
    assert auto.model_.size < card.model_.size
    assert auto.feature_importances_[0] == 1


@pytest.mark.parametrize("size", [1, 2, 7])
@pytest.mark.parametrize("table", [summed, any_of_four])
def test_no_model_is_over_the_size(table, size):
    assert cw.AutoClassifier(max_size=size).fit(*table(400)).model_.size <= size


@pytest.mark.slow
def test_on_noise_neither_the_choice_nor_the_estimate_claims_anything():
    X, y = numbers(300, 10), np.random.default_rng(1).random(300) < 0.4
    fitted = cw.fit(X, y, learner="auto")
    assert "did not clearly beat guessing" in str(fitted.model)
    assert fitted.evaluation.intervals["auc"][0] <= 0.5  # which it is, if no fold found a test


@pytest.mark.slow
def test_the_black_box_gains_about_what_boosting_does():
    """Products of many columns are beyond a page."""
    X = numbers(9000, 6)
    y = X["a"] * X["b"] + X["c"] * X["d"] + X["e"] * X["f"] > 0
    training, test = np.s_[:3000], np.s_[3000:]
    auto = cw.AutoClassifier().fit(X[training], y[training])
    boosted = HistGradientBoostingClassifier(random_state=0).fit(X[training], y[training])
    own, theirs = (roc_auc_score(y[test], e.predict_proba(X[test])[:, 1]) for e in (auto, boosted))
    gain = auto.model_.to_dict()["choice"]["black_box_gain"]["auc"]
    assert gain["interval"][0] > 0
    assert gain["value"] == pytest.approx(theirs - own, rel=0.5)


@pytest.mark.parametrize(
    "setting",
    [
        {"bins": {"a": [0.5]}},
        {"monotone": {"a": "peak"}},
        {"special_values": [-9]},
        {"max_points": 3},
        {"max_columns": 1},
    ],
    ids=lambda setting: next(iter(setting)),
)
def test_a_learner_that_cannot_obey_a_setting_stays_out(setting):
    auto = cw.AutoClassifier(**setting).fit(*crossed(300))
    assert auto.chosen_ == "scorecard"
    assert f"nothing else keeps to {next(iter(setting))}" in auto.describe()


def test_a_direction_holds_where_rules_would_have_won():
    X, y = any_of_four()
    X = (X == "yes").astype(int)
    auto = cw.AutoClassifier(monotone={"a": "falling"}).fit(X, y)
    low, high = (auto.predict_proba(X.assign(a=value))[:, 1] for value in (0, 1))
    assert (high <= low + 1e-12).all()


@pytest.mark.filterwarnings("ignore::clearwood.ClearwoodWarning")
@pytest.mark.parametrize("unknown", ["average", "riskiest", "refuse"])
def test_rules_do_not_reward_an_unknown_value(unknown):
    X, y = any_of_four()
    auto = cw.AutoClassifier(unknown=unknown).fit(X, y)
    assert auto.chosen_ == "ripper"
    for value in None, "perhaps":
        row = pd.DataFrame([dict.fromkeys(X, "no") | {"a": value}])
        if unknown == "refuse":
            with pytest.raises(cw.ClearwoodError, match="'a'"):
                auto.predict_proba(row)
        else:
            due = y.mean() if unknown == "average" else auto.predict_proba(X)[:, 1].max()
            assert auto.predict_proba(row)[0, 1] == pytest.approx(due)


def test_a_positive_class_among_several_leaves_the_others_told_apart():
    X = numbers()
    y = np.digitize(X.sum(axis=1), [-1, 1])
    auto = cw.AutoClassifier(positive=1).fit(X, y)
    assert (auto.chosen_, auto.model_.positive_class) == ("scorecard", 1)
    assert auto.score(X, y) > 0.75


def test_it_chooses_by_the_metric_or_the_costs_that_are_given():
    X, y = summed(300)
    for settings, used in ({"metric": "f1"}, {"f1"}), ({"costs": {True: 5}}, {"auc", "cost"}):
        choice = cw.AutoClassifier(**settings).fit(X, y).model_.to_dict()["choice"]
        assert set(choice["lead"]) == used
    with pytest.raises(cw.ClearwoodError, match="needs costs"):
        cw.AutoClassifier(metric="cost").fit(X, y)
    with pytest.raises(cw.ClearwoodError, match=r"metric cannot be 'acuracy'.*'accuracy'"):
        cw.AutoClassifier(metric="acuracy").fit(X, y)


@pytest.mark.filterwarnings("ignore::clearwood.ClearwoodWarning")
@pytest.mark.parametrize(
    "labels", ["a" * 39 + "b", "ab" * 3, "a" * 60 + "bb", "a" * 60 + "bbb", "ab" * 30 + "c"]
)
def test_tiny_tables_and_rare_classes(labels):
    auto = cw.AutoClassifier().fit(numbers(len(labels)), list(labels))
    np.testing.assert_allclose(auto.predict_proba(numbers(5)).sum(axis=1), 1)
    json.dumps(auto.model_.to_dict(), allow_nan=False)


def visits(patients=60):
    """Five nearly equal rows of each patient, whose class is drawn at random."""
    patient, rng = np.arange(5 * patients) // 5, np.random.default_rng(1)
    X = numbers(patients).iloc[patient].reset_index(drop=True) + numbers(len(patient), seed=2) / 100
    return X.assign(patient=patient), (rng.random(patients) < 0.5)[patient]


@pytest.mark.filterwarnings("ignore::clearwood.ClearwoodWarning")
@pytest.mark.parametrize("role", ["groups", "time"])
def test_the_held_out_rows_heed_groups_and_time(role):
    X, y = visits()
    flattered, model = (
        cw.fit(X, y, learner="auto", estimate=False, **{option: "patient"}).model
        for option in ("ignore", role)
    )
    assert flattered.choice.scores["black box"]["auc"] > 0.95
    assert model.choice.scores["black box"]["auc"] < 0.8
    exec(model.script(), module := {})
    assert str(module["build"](X, y)) == str(model)


@pytest.mark.filterwarnings("ignore::clearwood.ClearwoodWarning")
def test_each_fold_of_an_estimate_holds_out_whole_groups(monkeypatch):
    (X, y), shared, run = visits(), [], Trial.run

    def watched(learners, training, held, *others):
        shared.append(np.intersect1d(training.rows // 5, held.rows // 5).size)
        return run(learners, training, held, *others)

    monkeypatch.setattr(Trial, "run", watched)
    cw.evaluate(cw.AutoClassifier(), X[["a", "b"]], y, groups=X["patient"], folds=2)
    assert shared == [0, 0]


def test_made_up_rows_vouch_for_nothing():
    X, y = numbers(400), np.random.default_rng(1).random(400) < 0.15
    resampled = cw.ResampledClassifier(cw.AutoClassifier(costs={True: 2}), method="smote")
    choice = resampled.fit(X, y).model_.to_dict()["choice"]
    assert choice["held_out_rows"] == pytest.approx(len(X) / 3, abs=1)
    assert choice["black_box_gain"].keys() == {"auc", "cost"}
    assert "did not clearly beat guessing" in str(resampled.model_)


def test_counts_choose_as_repeated_rows_do():
    X, y = summed(400)
    rows = X[["a", "b"]].round().assign(y=y)
    counted = rows.value_counts().reset_index()
    first = cw.AutoClassifier().fit(rows[["a", "b"]], rows["y"]).model_
    second = cw.AutoClassifier().fit(counted[["a", "b"]], counted["y"], counted["count"]).model_
    assert first.choice.sentences()[0] == second.choice.sentences()[0]


def test_an_edit_drops_what_was_measured_before_it():
    X, y = summed(300)
    edited = cw.edit(cw.AutoClassifier(min_samples_leaf=40).fit(X, y), X, y, drop=["a"])
    assert "choice" not in edited.to_dict()
    assert "Auto chose" not in edited.describe()


def test_a_long_table_is_thinned_without_losing_its_rare_class():
    y = np.arange(20_000) % 200 == 0
    sample = Sample.of(encode(numbers(len(y), 1), y))
    part = thinned(sample, 1000)
    assert len(part) < 1100
    assert part.class_totals[1] / part.class_totals.sum() == pytest.approx(y.mean(), rel=0.1)
    assert part.labels.sum() == 100


def test_the_command_limits_the_size_and_reports_the_choice(cli, tmp_path):
    X, y = summed(300)
    X.assign(y=y).to_csv(rows := tmp_path / "rows.csv", index=False)
    flags = ["-t", "y", "-l", "auto", "--max-leaves=8", "--no-estimate", "--json"]
    printed = json.loads(cli("fit", rows, *flags, "--report", tmp_path / "report.html").stdout)
    assert printed["size"] <= 8
    assert set(printed["choice"]["black_box_gain"]) == {"auc", "accuracy"}
    assert "How it was chosen" in (tmp_path / "report.html").read_text()


@pytest.mark.slow
@pytest.mark.parametrize(("table", "advised"), [(summed, True), (crossed, False)])
def test_fit_gives_a_tree_and_says_when_a_card_is_clearly_better(table, advised):
    fitted = cw.fit(*table(500))
    assert fitted.model.kind == "tree"
    assert ("learner='auto'" in str(fitted)) == bool(fitted.to_dict()["advice"]) == advised


def test_advice_needs_no_card_where_no_model_could_do_better(monkeypatch):
    monkeypatch.setattr(advising, "learn", lambda *_: pytest.fail("a card was fitted"))
    X = numbers(2000, 2) > 0
    y = (X["a"] & X["b"]) ^ (np.random.default_rng(1).random(len(X)) < 0.2)
    assert cw.fit(X, y).advice is None


@pytest.mark.slow
def test_advice_on_a_long_table_comes_from_some_rows_of_each_class(monkeypatch):
    monkeypatch.setattr(advising, "_MOST_TRAINED", 600)
    monkeypatch.setattr(advising, "_MOST_TESTED", 1500)
    X = numbers(10_500, 12)
    advice = cw.fit(X, X.sum(axis=1) > 5).advice
    assert 1000 < int(re.search(r"same (\S+) held-out", advice)[1].replace(",", "")) <= 1500


@pytest.mark.slow
def test_no_card_is_advised_that_cannot_keep_a_direction():
    X = numbers(200)
    assert cw.fit(X, np.digitize(X.sum(axis=1), [-1, 1]), rising="a").advice is None


@pytest.mark.slow
@pytest.mark.parametrize(
    ("folder", "table", "score", "peer"),
    [("risk", "diabetes", "auc", "logistic"), ("hard", "car", "accuracy", "additive")],
)
def test_it_keeps_up_with_a_larger_model_on_a_public_table(public_data, folder, table, score, peer):
    X, y, folds = folded_tables(folder)[table]
    scores, _, sizes, _ = np.array([measure("auto", X, y, folds == k, score) for k in range(3)]).T
    peers = pd.read_csv(DATA / folder / "peers.csv", index_col=["table", "peer"])
    assert scores.mean() > peers.loc[(table, peer), score] - 0.015
    assert sizes.max() <= 40


def test_members_of_an_ensemble_share_its_levels(tmp_path):
    X, y = summed(200)
    X["place"] = np.where(X["a"] > 0, "north", "south")
    X.loc[:5, "place"] = "east"  # which a bootstrap draws too seldom to name
    bagged = cw.BaggingClassifier(cw.AutoClassifier(), n_estimators=2).fit(X, y)
    assert all(member.schema == bagged.model_.schema for member in bagged.model_.members)


def test_words_that_fit_noise_do_not_win_on_the_held_out_rows():
    rng = np.random.default_rng(0)
    words = ["".join(rng.choice(list("abcdefghij"), 5)) for _ in range(400)]
    X = pd.DataFrame({"note": [" ".join(rng.choice(words, 12)) for _ in range(450)]})
    auto = cw.AutoClassifier(text_features=["note"])
    assert "did not clearly beat guessing" in auto.fit(X, rng.random(len(X)) < 0.5).describe()
    y = X["note"].str.contains("|".join(words[:4]))
    assert auto.fit(X, y).score(X, y) > 0.95
    assert auto.model_.to_dict()["choice"]["scores"][auto.chosen_]["accuracy"] > 0.9
