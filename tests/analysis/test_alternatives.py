"""Impact ratios, the columns that stand in for a group, and models with a smaller gap."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import clearwood as cw
from clearwood.analysis.alternative_search import Search
from clearwood.analysis.alternatives import _gains
from clearwood.data.encode import encode
from clearwood.data.sample import Sample
from clearwood.metrics.impact import impact_ratios

RATIO = ["impact_ratio", "impact_ratio_low", "impact_ratio_high"]


def applicants(rows, gap=1.0, seed=0, groups="aaabbc"):
    """``area`` says nothing of a default, except through the group."""
    rng = np.random.default_rng(seed)
    group = rng.choice([*groups], rows)
    debt, noise, other = rng.normal(size=(3, rows))
    shift = gap * (group == "b")
    X = pd.DataFrame({"debt": debt, "group": group, "area": 2.5 * shift + noise, "other": other})
    return X, (1.6 * debt + 0.8 * shift + rng.logistic(size=rows) > 1).astype(int)


@pytest.fixture(scope="module")
def searched():
    X, y = applicants(3000, groups="ab")
    return X, y, cw.alternatives(cw.ScorecardClassifier(max_lines=20), X, y, by="group")


def test_the_ratios_of_a_validation_are_fairlearns_with_weights_too():
    fairlearn = pytest.importorskip("fairlearn.metrics")
    X, y = applicants(1500)
    model = cw.NaiveBayesClassifier().fit(X[["debt", "area"]], y)
    weights = np.random.default_rng(0).uniform(0.5, 3, 1500)
    result = cw.validate(model, X, y, by="group", sample_weight=weights)
    shares = fairlearn.MetricFrame(
        metrics=fairlearn.selection_rate,
        y_true=y,
        y_pred=1 - model.predict(X),
        sensitive_features=X["group"],
        sample_params={"sample_weight": weights},
    ).by_group
    assert result.groups["impact_ratio"].to_numpy() == pytest.approx(shares / shares.max())
    assert result.proxies[["group", "used"]].to_dict("index") == {
        "area": {"group": "b", "used": True}
    }
    assert result.proxies["auc"]["area"] == pytest.approx(
        roc_auc_score(X["group"] == "b", X["area"], sample_weight=weights), abs=0.02
    )
    assert "The model reads area, which stands in for group." in result.verdict


def test_a_handful_of_lucky_rows_does_not_set_the_standard():
    flagged = np.r_[np.arange(100) < 20, np.arange(100) < 42, np.zeros(4)]
    frame = pd.DataFrame({"risk": 0.1 + 0.8 * flagged, "group": [*"a" * 100, *"b" * 100, *"cccc"]})
    result = cw.validate("risk", frame, flagged.astype(int), by="group")
    assert result.groups["impact_ratio"].tolist() == pytest.approx([1, 0.725, 1.25])


@pytest.mark.parametrize("true", [[0.7] * 6, [0.8, 0.78, 0.75, 0.58], [0.1, 0.05]])
def test_the_intervals_cover_whichever_group_happens_to_lead(true):
    true, rng = np.array(true), np.random.default_rng(0)
    sizes, covered = np.resize([60.0, 400.0], len(true)), []
    for _ in range(600):
        shares = rng.binomial(sizes.astype(int), true) / sizes
        _, low, high = impact_ratios(shares, sizes, sizes > 0).T
        covered.append((low <= true / true.max()) & (true / true.max() <= high))
    assert np.mean(covered, axis=0).min() > 0.93


def test_columns_that_are_noise_do_not_stand_in():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(200, 40))).add_prefix("x")
    frame = frame.assign(town=rng.choice(40, 200).astype(str), risk=rng.random(200))
    result = cw.validate("risk", frame, rng.integers(2, size=200), by=rng.choice([*"abc"], 200))
    assert result.proxies.empty


@pytest.mark.slow
def test_the_table_is_what_the_models_do_on_the_held_out_rows(searched):
    fairlearn = pytest.importorskip("fairlearn.metrics")
    X, y, found = searched
    held, actual = X.iloc[found.held_out], y[found.held_out]
    assert found.table.index[0] == "original"
    for model, (_, row) in zip(found.models, found.table.iterrows(), strict=True):
        accepted = 1 - model.predict(held.drop(columns="group"))
        ratio = fairlearn.demographic_parity_ratio(
            actual, accepted, sensitive_features=held["group"]
        )
        assert row["impact_ratio"] == pytest.approx(ratio)
        assert row["auc"] == pytest.approx(roc_auc_score(actual, model.predict_proba(held)[:, 1]))
        assert accepted.mean() <= found.table["accepted"].iloc[0] + 0.01
    assert found.models[0].rows == 3000 - len(held)


@pytest.mark.parametrize("shift", [0.0, 0.25, 0.6])
def test_a_gain_s_interval_covers_up_to_the_closing_of_the_gap(shift):
    """Group 1's risks are 0.6 higher, and the other model takes ``shift`` off them."""
    rng, covered = np.random.default_rng(0), []
    groups = np.arange(600) % 2
    search = Search(groups, np.ones(2, bool), 1, 0)
    held = Sample.of(encode(groups[:, None], groups))
    old, new = (ndtr(0.3 - gap / 2) / ndtr(0.3 + gap / 2) for gap in (0.6, 0.6 - shift))
    for _ in range(200):
        common, (one, other) = 0.96 * rng.normal(size=600), 0.28 * rng.normal(size=(2, 600))
        before = common + one + 0.6 * (groups - 0.5) < 0.3
        after = common + other + (0.6 - shift) * (groups - 0.5) < 0.3
        gains, high = _gains(search, held, before, after, np.full(2, 300.0))
        covered.append(np.quantile(gains, 0.025) <= new - old <= high)
    assert np.mean(covered) >= 0.92


@pytest.mark.slow
def test_the_gain_holds_on_fresh_rows_and_the_model_can_be_saved(searched, tmp_path):
    *_, found = searched
    cw.save(found.best, tmp_path / "best.json")
    X, y = applicants(20_000, seed=1, groups="ab")
    old, new = (
        cw.validate(model, X, y, by="group")
        for model in (found.models[0], cw.load(tmp_path / "best.json"))
    )
    stated = found.table[found.table["better"]].iloc[0]
    gain = new.groups["impact_ratio"].min() - old.groups["impact_ratio"].min()
    assert 0 < stated["gain_low"] < gain
    assert new.metrics["auc"] > old.metrics["auc"] - 0.02
    assert json.loads(json.dumps(found.to_dict()))["table"][0]["model"] == "original"
    with pytest.raises(cw.ClearwoodError, match="chosen by a search"):
        new.model.script()
    cw.report(found, tmp_path / "report.html")
    assert "compliance with no law" in (tmp_path / "report.html").read_text()


@pytest.mark.slow
def test_without_a_gap_the_command_says_that_none_is_better(cli, tmp_path):
    X, y = applicants(600, gap=0)
    X.assign(y=y).to_csv(tmp_path / "table.csv", index=False)
    flags = "--target", "y", "--by", "group", "--learner", "scorecard", "--accept", "0.8"
    result = cli("alternatives", tmp_path / "table.csv", *flags, "-o", tmp_path / "best.json")
    assert "No alternative is better beyond chance." in result.stdout
    assert not (tmp_path / "best.json").exists()


@pytest.mark.slow
def test_a_pipeline_that_reads_the_group_is_the_original_of_models_that_do_not():
    X, y = applicants(900)
    encoder = make_column_transformer((OneHotEncoder(), ["group"]), remainder="passthrough")
    found = cw.alternatives(
        make_pipeline(encoder, LogisticRegression()), X, y, by="group", tolerance=0.05
    )
    assert "cannot be fitted without group" in found.notes[0]
    assert len(found.models[0].predict(X)) == 900
    assert len(found.models) > 1
    assert not any("group" in model.schema.names for model in found.models[1:])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"by": "grope"}, "no column 'grope'"),
        ({"by": ["a"] * 60}, "no gap to measure"),
        ({"by": "y"}, "names the target"),
        ({"accept": 1.5}, "accept"),
    ],
)
def test_bad_input_is_named(changes, message):
    X, y = applicants(60)
    with pytest.raises(cw.ClearwoodError, match=message):
        cw.alternatives("scorecard", X.assign(y=y), "y", **{"by": "group"} | changes)


@pytest.mark.parametrize(("loss", "advised"), [(0.04, True), (0.3, False)])
def test_no_one_is_advised_to_close_the_gap_by_giving_up_the_ranking(searched, loss, advised):
    tried = pd.DataFrame({"auc": [0.85, 0.85 - loss], "impact_ratio": [0.7, 0.95]})
    found = replace(searched[2], table=searched[2].table.assign(better=False), tried=tried)
    assert ("raise tolerance" in found.verdict) == advised


@pytest.mark.slow
def test_the_group_is_not_read_under_another_name():
    X, y = applicants(400, groups="ab")
    X = X.assign(code=(X["group"] == "b") * 2)
    found = cw.alternatives("bayes", X, y, by=X["group"].to_numpy())
    assert not any({"group", "code"} & set(model.schema.names) for model in found.models)
    assert "The original is fitted without group and code too." in found.notes
