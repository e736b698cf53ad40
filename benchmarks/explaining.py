"""Shapley values beside shap's, and readable copies beside their teacher.

python -m benchmarks.explaining shapley [ROWS]
python -m benchmarks.explaining copies [FOLDS]
"""

import sys
import warnings
from functools import partial

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import clearwood as cw
from benchmarks.tables import folded_tables, large_table, one_hot, synthetic
from benchmarks.timing import Race, best_of_turns, show_ratio


def for_shap(forest):
    """The very same trees, whose tests must all be cuts, in the form that shap takes."""
    trees = []
    for tree in forest.members:
        first, inner = tree.nodes["first"], ~tree.is_leaf
        left = np.where(inner, first, -1)
        trees.append(
            {
                "children_left": left,
                "children_right": np.where(inner, first + 1, -1),
                "children_default": left,
                "features": np.where(inner, tree.nodes["column"], -2),
                "thresholds": np.append(tree.pool, 0)[tree.nodes["start"]],
                "values": tree.shares[:, [forest.positive_class]] / len(forest.members),
                "node_sample_weight": tree.weights,
            }
        )
    return {"trees": trees}


def headlines(count=50):
    """Forests of ten trees on so many rows, once their values are seen to be shap's."""
    import shap

    tables = {name: large_table(name) for name in ("adult", "letter")}
    for name, (X, y) in (tables | {"synthetic": synthetic(20_000)}).items():
        X = np.asarray(one_hot(X), np.float64)
        for depth in 6, None:
            forest = cw.RandomForestClassifier(n_estimators=10, max_depth=depth).fit(X, y).model_
            peer = shap.TreeExplainer(for_shap(forest))
            rows = X[: count * (20 if depth else 1)]
            sides = partial(cw.contributions, forest), peer.shap_values
            found, wanted = (side(rows[:5]) for side in sides)
            np.testing.assert_allclose(found.iloc[:, :-1], wanted, atol=1e-6)
            ours, theirs = best_of_turns(*(partial(side, rows) for side in sides), turns=2)
            work = f"Shapley values, {name}, {f'depth {depth}' if depth else 'full'}"
            yield Race(work, ours, "shap", theirs)


def shapley(count=50):
    for race in headlines(count):
        show_ratio(*race)


def copies(repeats=3):
    from lightgbm import LGBMClassifier

    results = []
    for name, (X, y, folds) in folded_tables("risk").items():
        X = X.set_axis([f"c{at}" for at in range(X.shape[1])], axis=1)  # names that LightGBM takes
        for fold in range(repeats):
            test = folds == fold
            teacher = LGBMClassifier(n_jobs=1, verbose=-1).fit(X[~test], y[~test])
            copy = cw.distil(teacher, X[~test], n_jobs=1)
            aucs = (roc_auc_score(y[test], m.predict_proba(X[test])[:, 1]) for m in (copy, teacher))
            fidelity = (copy.fidelity[key] for key in ("agreement", "rank_correlation"))
            results.append([name, *aucs, copy.size, *fidelity])
    columns = ["table", "copy", "lightgbm", "size", "agreement", "rank_correlation"]
    by_table = pd.DataFrame(results, columns=columns).groupby("table").mean()
    print(pd.concat([by_table, by_table.mean().to_frame("mean").T]).round(4).to_string())


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    {"shapley": shapley, "copies": copies}[sys.argv[1]](*map(int, sys.argv[2:]))
