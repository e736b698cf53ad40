"""What needs its rows in memory says so to a Dask frame, and does not compute it."""

import dask.dataframe as dd
import pytest

import clearwood as cw
from tests.tables import mixed_table

CALLS = {
    "fit": lambda card, X, y: cw.fit(X.assign(y=y), "y", learner="auto"),
    "inspect": lambda card, X, y: cw.inspect(X),
    "predict": lambda card, X, y: cw.predict(card, X),
    "bin_columns": lambda card, X, y: cw.bin_columns(X, y),
    "strategy": cw.strategy,
    "edit": lambda card, X, y: cw.edit(card, X, y, calibrate=True),
    "validate": cw.validate,
    "validate a score": lambda card, X, y: cw.validate("amount", X, y),
    "distil": lambda card, X, y: cw.distil(card, X),
    "contributions": lambda card, X, y: cw.contributions(card, X),
    "alternatives": lambda card, X, y: cw.alternatives(card, X, y, by="flag"),
    "optimism": lambda card, X, y: cw.evaluate(card, X, y, method="optimism"),
    "compare": lambda card, X, y: cw.compare(None, X, y),
    "workbench": lambda card, X, y: cw.workbench(X.assign(y=y), "y", browser=False),
}


@pytest.mark.parametrize("name", CALLS)
def test_a_dask_frame_is_refused_with_the_cause(name, tmp_path, monkeypatch):
    monkeypatch.setenv("CLEARWOOD_HOME", str(tmp_path))
    X, y = mixed_table(60)
    card = cw.ScorecardClassifier().fit(X, y)
    with pytest.raises(cw.ClearwoodError, match=r"needs its rows in memory.*clearwood.distributed"):
        CALLS[name](card, dd.from_pandas(X, 2), dd.from_pandas(y, 2))
