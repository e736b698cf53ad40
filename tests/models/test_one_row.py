"""A row given as a dict takes a shorter way, which must end where a frame's does."""

import datetime as dt
import warnings

import numpy as np
import pandas as pd
import pytest

import clearwood as cw
from clearwood.data.conventions import Conventions
from clearwood.errors import ClearwoodError
from tests.tables import mixed_table

ODD_CELLS = {
    "amount": [None, 0, -999, 1e9, np.inf, "0.5", "much", True, np.float64(1), np.float32(0.3)],
    "count": [np.nan, 0, 10**20, np.int64(3), -7, pd.Timedelta(1, "s")],
    "colour": [None, "", "NA", "RED", "rare 3", "teal", "(other)", 1, np.str_("red"), ["red"]],
    "size": [pd.NA, "tiny", "small "],
    "flag": [None, 1, "True", "maybe", np.bool_(True)],
    "day": [
        *(pd.NaT, 5, "soon", "2022-02-30", "2022-06-01", "2022-06-01T12:30", "2022-06-01 23:59:59"),
        *(dt.date(2023, 1, 1), dt.datetime(2023, 1, 1, 5), pd.Timestamp("2023", tz="Asia/Tokyo")),
    ],
}


def table(classes=2):
    X, y = mixed_table(600, classes, missing=0)
    X.loc[:5, "colour"] = [f"rare {at}" for at in range(6)]
    X.loc[::9, "count"] = -7
    X["amount"] = X["amount"].round(1).mask(X.index % 7 == 0)
    Conventions(missing_spellings=("NA", "-999"), spellings={"colour": {"RED": "red"}}).attach(X)
    return X, y


def outcome(predict, rows):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            answer = predict(rows)[0].tolist()
        except ClearwoodError as error:
            answer = str(error)
    return answer, [str(each.message) for each in caught]


@pytest.mark.parametrize(
    ("estimator", "classes"),
    [
        (cw.C45Classifier(), 3),
        (cw.CompactTreeClassifier(unknown="refuse"), 2),
        (cw.ScorecardClassifier(special_values={"count": [-7]}, costs={"a": 3}), 2),
        (cw.AdditiveClassifier(unknown="riskiest"), 2),
        (cw.AdditiveClassifier(), 3),
    ],
    ids=str,
)
def test_a_dict_gets_the_answer_and_warnings_of_a_frame(estimator, classes):
    X, y = table(classes)
    model, records = estimator.fit(X, y).model_, X.to_dict("records")[:40]
    assert [model.predict([row])[0] for row in records] == model.predict(X)[:40].tolist()
    assert np.array_equal(model.predict_proba(records[:19]), model.predict_proba(X)[:19])
    assert all(model.reader._usual_rows([row]) for row in records[6:])

    usual = records[10]
    rows = [usual | {name: cell} for name, cells in ODD_CELLS.items() for cell in cells]
    rows += [usual | {"amount": float(np.float32(tenths / 10))} for tenths in range(-12, 13)]
    rows += [dict.fromkeys(usual), usual | {"note": 1}, dict(list(usual.items())[1:])]
    for row in rows:
        answer, said = outcome(model.predict_proba, [row])
        assert (answer, said) == outcome(model.predict_proba, pd.DataFrame([row])), row
        if not isinstance(answer, str):  # a long frame is read by column, and scored by NumPy
            assert answer == outcome(model.predict_proba, pd.DataFrame([row] * 21))[0], row
