"""Models saved in format version 1 must open for ever. Never rewrite these files."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import clearwood as cw

FOLDER = Path(__file__).parent / "version_1"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())


@pytest.mark.parametrize("name", EXPECTED)
def test_a_version_1_model_predicts_what_it_did(name):
    model, expected = cw.load(FOLDER / f"{name}.model"), EXPECTED[name]
    rows = pd.read_csv(FOLDER / "rows.csv")
    with pytest.warns(cw.ClearwoodWarning, match="mauve"):
        labels, probabilities = model.predict(rows), model.predict_proba(rows)
    assert (model.size, labels.tolist()) == (expected["size"], expected["labels"])
    np.testing.assert_allclose(probabilities, expected["probabilities"], atol=1e-11)
    assert "for class" in model.describe()
