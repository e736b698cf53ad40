"""Models saved by a release must open for ever. Never rewrite these files."""

import json
from dataclasses import replace
from datetime import date, time
from decimal import Decimal
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest

import clearwood as cw

FOLDER = Path(__file__).parent / "version_1"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())
FOLDER_2 = FOLDER.with_name("version_2")
EXPECTED_2 = json.loads((FOLDER_2 / "expected.json").read_text())
FOLDER_3 = FOLDER.with_name("version_3")
EXPECTED_3 = json.loads((FOLDER_3 / "expected.json").read_text())
LABELS = {
    "date": [date(2020, 1, 1), date(2021, 1, 1)],
    "datetime": [pd.Timestamp("2020-01-01 08:30"), pd.Timestamp("2020-01-01 17:00")],
    "time": [time(8, 30), time(17)],
    "decimal": [Decimal(1), Decimal(2)],
    "bytes": [b"no", b"yes"],
    "band": [pd.Interval(-np.inf, 2.5), pd.Interval(2.5, np.inf)],
}


@pytest.mark.parametrize("name", EXPECTED)
def test_a_version_1_model_predicts_what_it_did(name):
    model, expected = cw.load(FOLDER / f"{name}.model"), EXPECTED[name]
    rows = pd.read_csv(FOLDER / "rows.csv")
    with pytest.warns(cw.ClearwoodWarning, match="mauve"):
        labels, probabilities = model.predict(rows), model.predict_proba(rows)
    assert (model.size, labels.tolist()) == (expected["size"], expected["labels"])
    np.testing.assert_allclose(probabilities, expected["probabilities"], atol=1e-11)
    assert "for class" in model.describe()


@pytest.mark.parametrize("name", LABELS)
def test_version_1_labels_keep_their_type(name):
    model = cw.load(FOLDER / f"labels_{name}.model")
    assert list(model.schema.classes) == LABELS[name]
    assert list(map(type, model.schema.classes)) == list(map(type, LABELS[name]))


def test_a_version_1_model_remembers_how_its_table_was_written():
    schema = cw.load(FOLDER / "habits.model").schema
    assert (schema.left_out, schema.missing_spellings) == (((0, "id"),), ("-999",))
    assert (schema.date_order, schema.percent_columns) == ("day-first", ("rate",))
    assert schema.decimal_comma
    assert cw.load(FOLDER / "resampled.model").rebalanced == "smote"


@pytest.mark.parametrize("name", EXPECTED_2)
def test_a_version_2_model_predicts_what_it_did(name):
    model, expected = cw.load(FOLDER_2 / f"{name}.model"), EXPECTED_2[name]
    rows = pd.read_csv(FOLDER_2 / "rows.csv")
    with pytest.warns(cw.ClearwoodWarning, match="mauve"):
        labels, probabilities = model.predict(rows), model.predict_proba(rows)
    assert (model.size, labels.tolist()) == (expected["size"], expected["labels"])
    np.testing.assert_allclose(probabilities, expected["probabilities"], atol=1e-11)
    assert list(model.edits) == expected["edits"]
    assert "for class" in model.describe()


@pytest.mark.filterwarnings("ignore:.*mauve")
@pytest.mark.parametrize("name", ["scorecard", "scorecard_by_class", "scorecard_by_hand"])
def test_a_version_2_scorecard_gives_the_points_that_it_did(name):
    points = cw.load(FOLDER_2 / f"{name}.model").points(pd.read_csv(FOLDER_2 / "rows.csv"))
    assert points.tolist() == EXPECTED_2[name]["points"]


def test_a_version_2_model_keeps_its_profile_and_estimate():
    model, expected = cw.load(FOLDER_2 / "estimated.model"), EXPECTED_2["estimated"]
    histograms = [model.profile.scores.histogram, *model.profile.columns]
    assert [histogram.shares.tolist() for histogram in histograms] == expected["shares"]
    assert [model.estimate.metrics["auc"], *model.estimate.intervals["auc"]] == expected["auc"]


@pytest.mark.filterwarnings("ignore::clearwood.ClearwoodWarning")
@pytest.mark.parametrize("name", EXPECTED_3)
def test_a_version_3_model_gives_what_it_did(name):
    model, expected = cw.load(FOLDER_3 / f"{name}.model"), dict(EXPECTED_3[name])
    rows = pd.read_csv(FOLDER_3 / "rows.csv")
    np.testing.assert_allclose(model.predict_proba(rows), expected.pop("probabilities"), atol=1e-11)
    answers = {
        "size": lambda: model.size,
        "labels": lambda: model.predict(rows).tolist(),
        "edits": lambda: list(model.edits),
        "words": lambda: model.words["condition"].tolist(),
        "unknown": lambda: model.unknown_values(rows).to_numpy().sum(),
        "points": lambda: model.points(rows).tolist(),
        "low": lambda: pytest.approx(model.card["low"].fillna(0).tolist(), abs=1e-8),
        "reasons": lambda: cw.reasons(model, rows)["reason_1"].fillna("").tolist(),
        "tiers": lambda: model.tier(rows).tolist(),
        "chosen": lambda: model.choice.chosen,
    }
    assert {key: answers[key]() for key in expected} == expected
    assert "for class" in model.describe()


def test_a_version_3_model_keeps_what_rebuilds_it():
    script = cw.load(FOLDER_3 / "shaped.model").script()
    assert all(word in script for word in ("peak", "riskiest", "base_rate=0.1", "R01"))


def test_an_old_card_keeps_its_positive_class_though_another_is_rarer(tmp_path):
    """Format 2 named none where the last class was meant, whatever the weighted totals."""
    card = cw.load(FOLDER_2 / "scorecard_by_class.model")
    card = replace(card, named_positive=None, class_totals=np.array([10.0, 100.0, 100.0]))
    assert card.positive_class == 0
    assert as_format_2(card, tmp_path).positive_class == 2


@pytest.mark.parametrize(
    ("cut", "dtype", "now", "in_format_2"),
    [(0.3, "f4", "low", "low"), (0.3, "f8", "low", "high"), (0.3000003, "f4", "low", "high")],
)
def test_format_2_reads_float32_by_dtype_and_at_short_cuts(cut, dtype, now, in_format_2, tmp_path):
    X, y = pd.DataFrame({"x": [0.1, 0.2, 0.4, 0.5]}), ["low", "low", "high", "high"]
    tree = cw.edit(cw.TreeClassifier().fit(X, y), X, y, split={0: ("x", cut)})
    rows = pd.DataFrame({"x": np.array([cut], "f4").astype(dtype)})
    assert float(rows["x"][0]) > cut
    old = as_format_2(tree, tmp_path)
    cw.save(old, tmp_path / "again")
    answers = [each.predict(rows)[0] for each in (tree, old, cw.load(tmp_path / "again"))]
    assert answers == [now, in_format_2, in_format_2]


def as_format_2(model, folder):
    cw.save(model, folder / "new")
    with ZipFile(folder / "new") as new, ZipFile(folder / "old", "w") as old:
        old.writestr("model.json", json.dumps(json.loads(new.read("model.json")) | {"version": 2}))
        old.writestr("arrays.bin", new.read("arrays.bin"))
    return cw.load(folder / "old")
