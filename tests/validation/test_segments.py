"""Where a model fails. benchmarks/validation.py has the long simulations."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy.special import expit, logit

import clearwood as cw
from benchmarks.validation import overlap, rows_where, scored_table


def loans(rows, wrong=None, seed=0, times=3.0):
    """The risk is right, except where ``wrong`` says."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "debt": rng.normal(size=rows).round(3),
            "age": rng.integers(18, 80, rows),
            "region": rng.choice(["north", "south", "east", "west"], rows),
            "income": np.where(rng.random(rows) < 0.15, np.nan, rng.lognormal(10, 1, rows).round()),
        }
    )
    X["risk"] = expit(X["debt"] / 2 - 2.2)
    inside = np.zeros(rows, bool) if wrong is None else wrong(X).to_numpy()
    y = rng.random(rows) < X["risk"] * np.where(inside, times, 1)
    return X, y.astype(int).rename("default"), inside


def young_in_the_north(X):
    return (X["age"] <= 40) & (X["region"] == "north")


@pytest.mark.parametrize(
    ("wrong", "times", "text"),
    [
        (young_in_the_north, 3.0, "age <= 40 AND region = north"),
        (lambda X: X["income"].isna(), 3.0, "income is missing"),
        (lambda X: X["age"].between(41, 55), 0.1, "40 < age <= 55"),
    ],
)
def test_a_segment_is_named_with_its_true_figures(wrong, times, text):
    X, y, inside = loans(6_000, wrong, times=times)
    [found] = cw.validate("risk", X, y).segments.to_dict("records")
    assert found["conditions"] == text
    assert found["rows"] == inside.sum()
    assert found["predicted"] == pytest.approx(X["risk"][inside].mean())
    assert found["observed"] == pytest.approx(y[inside].mean())
    assert found["excess"] == pytest.approx((y - X["risk"])[inside].sum())


def test_two_faults_are_two_segments():
    X, y, _ = loans(10_000, lambda X: young_in_the_north(X) | X["income"].isna())
    first, second = cw.validate("risk", X, y).segments["conditions"]
    assert first == "income is missing"
    assert overlap(X, second, young_in_the_north(X).to_numpy()) > 0.9


@pytest.mark.slow
def test_chance_gives_few_segments_and_planted_ones_are_found():
    rng = np.random.default_rng(0)
    nulls = (scored_table(1_000, rng, 10)[:2] for _ in range(40))
    assert sum(len(cw.validate("risk", *table).segments) > 0 for table in nulls) <= 2
    found = 0
    for conditions in (1, 2, 3) * 3:
        X, y, inside = scored_table(10_000, rng, 10, conditions)
        texts = cw.validate("risk", X, y).segments["conditions"]
        found += any(overlap(X, text, inside) >= 0.5 for text in texts)
    assert found >= 8


@pytest.mark.parametrize("wrong", [lambda p: p / 2, lambda p: expit(2 * logit(p) + 2), np.sqrt])
def test_a_model_that_is_off_everywhere_is_said_to_be(wrong):
    X, y, _ = loans(20_000)
    result = cw.validate("risk", X.assign(risk=wrong(X["risk"])), y)
    assert result.segments.empty
    assert "off throughout" in result.verdict


def test_ids_and_the_outcome_are_never_conditions():
    X, y, _ = loans(3_000)
    X, y = X.iloc[order := np.argsort(y, kind="stable")], y.iloc[order]
    X = X.assign(n=range(len(X)), key=[f"k{at}" for at in range(len(X))], paid=1 - y, default=y)
    result = cw.validate("risk", X, y.to_numpy(), sample_weight=pd.Series(1.0, X.index, name="w"))
    assert result.segments.empty
    assert any("leaves out 'paid', 'default'" in note for note in result.notes)


def test_counts_and_sampling_weights_give_the_population_s_rates():
    X, y, inside = loans(12_000, young_in_the_north)
    table = X.assign(default=y, age=X["age"].gt(40).map({True: 60, False: 30}), risk=0.1)
    counts = table.groupby(["age", "region", "risk", "default"]).size().reset_index(name="n")
    [found] = cw.validate("risk", counts, "default", weight="n").segments.to_dict("records")
    assert found["observed"] == pytest.approx(y[inside].mean())
    kept = (y == 1) | (np.arange(len(y)) % 4 == 0)
    sample = X.assign(default=y, w=np.where(y, 1, 4))[kept]
    result = cw.validate("risk", sample, "default", weight="w", weight_kind="sampling", positive=1)
    [found] = result.segments.to_dict("records")
    assert overlap(X, found["conditions"], inside) > 0.8
    assert found["observed"] == pytest.approx(y[inside].mean(), abs=0.05)


def test_points_are_held_to_the_rate_of_the_same_points():
    X, y, inside = loans(6_000, young_in_the_north)
    result = cw.validate("risk", X.assign(risk=(600 - 40 * logit(X["risk"])).round()), y)
    [found] = result.segments.to_dict("records")
    assert overlap(X, found["conditions"], inside) > 0.9
    assert found["predicted"] == pytest.approx(y.mean(), abs=0.01)


def test_of_several_classes_the_one_that_is_missed_is_named():
    X, y, inside = loans(6_000, young_in_the_north)
    y = y.map({1: "bad"}).fillna(pd.Series(np.where(X["debt"] > 0, "slow", "good")))
    y[(y != "bad") & (np.arange(len(y)) % 3 == 0)] = "good"
    model = cw.TreeClassifier(max_leaf_nodes=4).fit(X[["debt"]].assign(debt=X["debt"] > 0), y)
    found = cw.validate(model, X.assign(debt=X["debt"] > 0).drop(columns="risk"), y).segments
    assert found["class"].tolist() == ["bad"]
    assert overlap(X, found["conditions"][0], inside) > 0.9


def test_a_card_fails_by_columns_that_it_never_saw_in_every_form(tmp_path, monkeypatch):
    old, new = loans(3_000, seed=1), loans(6_000, young_in_the_north)
    card = cw.ScorecardClassifier().fit(old[0][["debt"]], old[1])
    table = new[0].drop(columns="risk").assign(default=new[1])
    table.to_csv(path := tmp_path / "new.csv", index=False)
    result = cw.validate(card, path, report=tmp_path / "review.xlsx")
    pd.testing.assert_frame_equal(result.segments, cw.validate(card, table, "default").segments)
    [text] = result.segments["conditions"]
    assert text in str(result)
    assert result.to_dict()["segments"][0]["rows"] == rows_where(table, text).sum()
    sheets = openpyxl.load_workbook(tmp_path / "review.xlsx")
    assert any(text in row for sheet in sheets for row in sheet.values)
    cw.report(result, tmp_path / "review.html")
    assert "age &lt;= 40 AND region = north" in (tmp_path / "review.html").read_text()

    monkeypatch.setattr("clearwood.workflow.validating._MOST_DRAWN", 3_000)
    drawn = cw.validate(card, path)
    assert drawn.segments["rows"][0] == pytest.approx(new[2].sum(), rel=0.2)
    assert any("estimated from 3,000 rows" in note for note in drawn.notes)


def test_too_few_rows_or_no_labels_are_said():
    X, y, _ = loans(100)
    assert cw.validate("risk", X).segments is None
    result = cw.validate("risk", X, y)
    assert result.segments.empty
    assert any("takes 200 labelled rows" in note for note in result.notes)


def test_rows_that_are_too_many_to_search_confirm_what_the_others_show(monkeypatch):
    monkeypatch.setattr("clearwood.validation.segments._FEWEST_KEPT", 4_000)
    monkeypatch.setattr("clearwood.validation.segments._MOST_SEARCHED", 4_000)
    X, y, inside = loans(12_000, young_in_the_north)
    [found] = cw.validate("risk", X, y).segments["conditions"]
    assert overlap(X, found, inside) > 0.9
    assert cw.validate("risk", *loans(12_000)[:2]).segments.empty


def test_one_good_row_in_five_is_not_taken_for_five_witnesses():
    X, y, _ = loans(12_000, young_in_the_north)
    kept = (y == 1) | (np.arange(len(y)) % 5 == 0)
    rows = X.assign(default=y, w=np.where(y, 1, 5))[kept]
    judged, sampled, counted = (
        cw.validate("risk", rows, "default", weight="w", weight_kind=kind).segments
        for kind in ("auto", "sampling", "counts")
    )
    pd.testing.assert_frame_equal(judged.drop(columns="excess"), sampled.drop(columns="excess"))
    assert counted["observed_high"][0] < judged["observed_high"][0]
