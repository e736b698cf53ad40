"""An explanation gives the row's own levels, though the model lists only some."""

import pytest

import clearwood as cw
from tests.tables import mixed_table


@pytest.mark.parametrize("kind", [cw.ScorecardClassifier, cw.CompactTreeClassifier])
def test_a_new_level_and_that_of_an_unused_column_are_named(kind):
    X, y = mixed_table(600, missing=0)
    X["branch"] = "north"
    model = kind().fit(X, y).model_
    rows = X[:2].assign(colour=["teal", "red"], branch="south")
    with pytest.warns(cw.ClearwoodWarning, match="teal"):
        (new, usual), wanted = cw.explain(model, rows), model.predict_proba(rows)
    assert (new.values["colour"], new.values["branch"]) == ("teal", "south")
    assert [new.probabilities.tolist(), usual.probabilities.tolist()] == wanted.tolist()
    assert "colour is teal, which is rare or new, and so counts as (other)." in str(new)
    assert "rare or new" not in str(usual)
