import numpy as np
import pandas as pd
import pytest

import clearwood as cw

pytestmark = pytest.mark.filterwarnings("ignore::clearwood.ClearwoodWarning")


@pytest.mark.parametrize("risk_of_b", [0.1, 0.6], ids=["alone", "beside a level"])
def test_riskiest_overrides_a_pool_that_was_learned(risk_of_b):
    rng, rows = np.random.default_rng(0), 3000
    shop = rng.choice(["a", "b", "rare"], rows).astype(object)
    debt = rng.integers(2, size=rows)
    risk = np.select([shop == "rare", shop == "b"], [0.6, risk_of_b], 0.1)
    risk[(shop == "a") & (debt == 1)] = 0.95
    shop[shop == "rare"] = [f"shop {at // 2}" for at in range((shop == "rare").sum())]
    X, y = pd.DataFrame({"shop": shop, "debt": debt}), rng.random(rows) < risk
    tree, new = cw.CompactTreeClassifier().fit(X, y).model_, [{"shop": "new", "debt": 1}]
    assert tree.predict_proba(new)[0, 1] == pytest.approx(0.6, abs=0.06)

    edited, common = cw.edit(tree, unknown="riskiest"), X[X["shop"].isin(["a", "b"])]
    assert edited.predict_proba(new)[0, 1] == tree.predict_proba(X)[:, 1].max()
    assert np.array_equal(edited.predict_proba(common), tree.predict_proba(common))
    exec(cw.export(edited, "python"), module := {})
    assert module["predict_proba"](new[0])[True] == pytest.approx(edited.predict_proba(new)[0, 1])
