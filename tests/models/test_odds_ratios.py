"""A card's odds ratios, against statsmodels and through every change to the card."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import clearwood as cw

BINS = {"age": [40, 60], "smokes": [["no"], ["yes"]]}
ENDS = ["low", "high"]


@pytest.fixture(scope="module")
def rows():
    rng = np.random.default_rng(0)
    age = rng.normal(50, 12, 3000).round()
    X = pd.DataFrame({"age": age, "smokes": rng.choice(["no", "yes"], 3000, p=[0.7, 0.3])})
    odds = 0.8 * (age > 60) - 0.7 * (age <= 40) + 0.9 * (X["smokes"] == "yes") - 1.5
    return X, (odds + rng.logistic(size=3000) > 0).to_numpy(int)


@pytest.fixture(scope="module")
def card(rows):
    return cw.ScorecardClassifier(bins=BINS).fit(*rows).model_


def compared(model):
    """The lines for the young, the old and smokers."""
    lines = model.card.set_index("bin")
    return lines.loc[["up to 40", "over 60", "yes"]]


def regression(X, y, weights=None, **options):
    sm = pytest.importorskip("statsmodels.api")
    lines = np.c_[X["age"] <= 40, X["age"] > 60, X["smokes"] == "yes"].astype(float)
    model = sm.GLM(y, sm.add_constant(lines), sm.families.Binomial(), var_weights=weights)
    fitted = model.fit(**options)
    return np.exp(fitted.params[1:]), np.exp(fitted.conf_int()[1:])


def test_with_given_bins_they_are_those_of_statsmodels(rows, card):
    ratios, ends = regression(*rows)
    assert compared(card)["odds_ratio"].to_numpy() == pytest.approx(ratios, rel=0.12)
    assert compared(card)[ENDS].to_numpy() == pytest.approx(ends, rel=0.02)


def test_sampling_weights_get_the_sandwich_interval_and_counts_are_rows(rows):
    X, y = rows
    weights = np.where(X["smokes"] == "yes", 0.3, 1.5) * np.where(y, 1, 2.5)
    model = cw.ScorecardClassifier(bins=BINS).fit(X, y, weights).model_
    _, ends = regression(X, y, weights, cov_type="HC0")
    assert compared(model)[ENDS].to_numpy() == pytest.approx(ends, rel=0.03)
    counts = np.arange(3000) % 3 + 1
    counted = cw.ScorecardClassifier(bins=BINS).fit(X, y, counts).model_
    _, ends = regression(X, y, counts)
    assert compared(counted)[ENDS].to_numpy() == pytest.approx(ends, rel=0.02)


def test_a_ratio_is_what_the_line_does_to_the_odds_against_the_commonest(card):
    people = pd.DataFrame({"age": [50, 70], "smokes": "no"})
    usual, old = (p[1] / p[0] for p in card.predict_proba(people))
    assert compared(card)["odds_ratio"]["over 60"] == pytest.approx(old / usual)
    commonest = card.card.loc[card.card.groupby("column")["rows"].idxmax()]
    assert (commonest[["odds_ratio", *ENDS]] == 1).all(axis=None)
    assert card.card[card.card["unknown"]][["odds_ratio", *ENDS]].isna().all(axis=None)


def test_chosen_lines_get_wider_intervals_that_a_refit_makes_anew(rows, card):
    edited = cw.edit(card, *rows, bins={"age": [40, 60]})
    widths = [compared(each)["high"] / compared(each)["low"] for each in (card, edited)]
    assert widths[1]["over 60"] > 1.08 * widths[0]["over 60"]
    assert widths[1]["yes"] == pytest.approx(widths[0]["yes"], rel=0.01)
    X, y = rows
    fewer = cw.edit(card, X[:700], y[:700], drop=["age"]).card.set_index("bin")
    assert fewer["high"]["yes"] / fewer["low"]["yes"] > 1.3 * widths[0]["yes"]


def test_they_are_saved_and_an_edit_never_leaves_them_stale(rows, card, tmp_path):
    cw.save(card, tmp_path / "card.json")
    pd.testing.assert_frame_equal(cw.load(tmp_path / "card.json").card, card.card)
    names = ["odds_ratio", *ENDS]
    rebased = cw.edit(card, base_rate=0.03)
    assert compared(rebased)[names].to_numpy() == pytest.approx(compared(card)[names], rel=1e-3)
    line = card.card.index[card.card["bin"] == "yes"][0]
    pinned = compared(cw.edit(card, points={line: card.card["points"][line] - 20}))
    assert pinned["odds_ratio"]["yes"] == pytest.approx(2 * compared(card)["odds_ratio"]["yes"])
    assert pinned[ENDS].isna().all(axis=1).to_dict() == {
        "up to 40": False,
        "over 60": False,
        "yes": True,
    }
    X, y = rows
    blurred = np.where(np.arange(3000) % 2, y, y[::-1])
    assert compared(cw.edit(card, X, blurred, calibrate=True))[ENDS].isna().all(axis=None)


def test_made_up_rows_and_old_files_give_ratios_without_intervals(rows):
    smote = cw.ResampledClassifier(cw.ScorecardClassifier(), method="smote").fit(*rows).model_
    old = (cw.load(path) for path in Path(__file__).parent.glob("version_2/*card*"))
    cards = [model.card for model in (smote, *old) if model.kind == "scorecard"]
    cards = [card for card in cards if "odds_ratio" in card]
    assert len(cards) > 1
    for card in cards:
        assert card["odds_ratio"].notna().any()
        assert card[ENDS].isna().all(axis=None)


@pytest.mark.slow
def test_lines_of_noise_beside_a_real_column_take_in_a_ratio_of_one():
    lines = []
    for seed in range(12):
        rng = np.random.default_rng(seed)
        X = pd.DataFrame(rng.normal(size=(500, 20))).add_prefix("x")
        y = 1.5 * X["x0"] + rng.logistic(size=500) > 1
        lines.append(cw.ScorecardClassifier().fit(X, y).model_.card.assign(seed=seed))
    lines = pd.concat(lines).query("low < high")
    holds_one = (lines["low"] <= 1) & (lines["high"] >= 1)
    assert (lines["column"] != "x0").sum() > 20
    assert holds_one[lines["column"] != "x0"].mean() >= 0.95
    assert lines[~holds_one & (lines["column"] == "x0")]["seed"].nunique() >= 6


def test_the_command_prints_them(cli, card, rows, tmp_path):
    cw.save(card, path := tmp_path / "card.model")
    ratio, low, high = compared(card).loc["yes", ["odds_ratio", *ENDS]]
    printed = " ".join(cli("show", path, "--odds-ratios").stdout.split())
    assert f"yes {ratio:.3g} {low:.3g} to {high:.3g}" in printed
    with pytest.raises(cw.ClearwoodError, match="is for a scorecard"):
        cw.show(cw.NaiveBayesClassifier().fit(*rows), odds_ratios=True)
