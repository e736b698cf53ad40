"""Shapley values beside shap's, and readable copies beside their teacher.

python -m benchmarks.explaining shapley [ROWS]
python -m benchmarks.explaining copies [FOLDS]
"""

import sys
import warnings

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import clearwood as cw
from benchmarks.tables import folded_tables, large_table, one_hot, synthetic
from benchmarks.timing import best_time, show_ratio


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


def shapley(count=200):
    import shap

    tables = {name: large_table(name) for name in ("adult", "letter")}
    for name, (X, y) in (tables | {"synthetic": synthetic(20_000)}).items():
        X = np.asarray(one_hot(X), np.float64)
        for depth in 6, None:
            forest = cw.RandomForestClassifier(n_estimators=10, max_depth=depth).fit(X, y).model_
            peer, rows = shap.TreeExplainer(for_shap(forest)), X[:count]
            ours, found = best_time(lambda f=forest, x=rows: cw.contributions(f, x))
            theirs, wanted = best_time(lambda p=peer, x=rows: p.shap_values(x), 2)
            apart = np.abs(found.iloc[:, :-1].to_numpy() - wanted).max()
            show_ratio(f"{name}, depth {depth}, apart by {apart:.0e}", ours, "shap", theirs)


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
